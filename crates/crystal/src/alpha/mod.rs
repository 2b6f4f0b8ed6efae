//! The heuristic Hα, a pattern database: exact distances in the 7×7 abstraction, whose rim stands
//! for everything outside the core.
//!
//! A table has [`SLOTS`] bytes for each mask whose upper triangle is at least its lower one; other
//! masks are looked up transposed. The first 24 bytes are for a player on the rim, and the rest for
//! a player on each of the mask's points in order. Keys sort by mask, so a sweep of a layer reads
//! the tables nearly in sequence.

mod build;

use std::array::from_fn;

use strata_core::error::Result;
use strata_kit::grid::Grid;
use strata_pdb::{PatternTable, Tables};

use super::board::{self, BOARD, CELLS, POINTS, core_bit};

const ABSTRACT: Grid = Grid { rows: 7, columns: 7 };
const RIM: usize = 24;
const SLOTS: usize = RIM + POINTS as usize;
const TABLE_BYTES: usize = first_entry(1024);

/// Where the masks with the upper triangle `upper` begin.
const fn first_entry(upper: usize) -> usize {
    upper * (upper + 1) / 2 * 32 * SLOTS
}

/// How to find an abstract cell among the slots of a mask.
#[derive(Clone, Copy)]
struct Slot {
    first: u32,
    /// The bits of the mask whose points come before this cell.
    earlier: u32,
}

impl Slot {
    fn of(cell: usize) -> Self {
        match interior_bit(cell) {
            0 => Self {
                first: (0..cell).filter(|&c| interior_bit(c) == 0).count() as u32,
                earlier: 0,
            },
            bit => Self { first: RIM as u32, earlier: bit - 1 },
        }
    }

    /// The index of this slot in a table. The upper triangle of `mask` must be at least its lower
    /// one.
    #[inline(always)]
    fn entry(self, mask: u32) -> usize {
        first_slot(mask) + self.among(mask)
    }

    #[inline(always)]
    fn among(self, mask: u32) -> usize {
        (self.first + (mask & self.earlier).count_ones()) as usize
    }
}

#[inline(always)]
fn first_slot(mask: u32) -> usize {
    first_entry(mask as usize >> 15) + (mask as usize & 0x7fff) * SLOTS
}

/// The entries of one table for one mask: a distance for each cell of the player.
#[derive(Clone, Copy)]
pub struct Distances<'a> {
    /// The table from the mask's first slot on.
    entries: &'a [u8],
    mask: u32,
    slots: &'a [Slot; 128],
}

impl Distances<'_> {
    #[inline(always)]
    pub fn get(&self, player: usize) -> u32 {
        self.entries[self.slots[player % 128].among(self.mask)].into()
    }
}

/// The bit in a mask of an abstract cell, or 0 on the rim.
fn interior_bit(cell: usize) -> u32 {
    match ABSTRACT.place(cell) {
        (row @ 1..=5, column @ 1..=5) => core_bit(row - 1, column - 1),
        _ => 0,
    }
}

pub struct Alpha {
    /// The distances to the goal, and those by way of the north-west corner.
    pub tables: [PatternTable; 2],
    /// The slot of each cell of the board, and that of its transpose. Padded to 128 entries, so
    /// that a seven-bit index needs no bounds check.
    slots: [[Slot; 128]; 2],
}

impl Alpha {
    pub const DISK: u64 = 2 * TABLE_BYTES as u64;
    pub const BUILD_MEMORY: u64 = (TABLE_BYTES + build::SCRATCH_BYTES) as u64;

    pub fn open(tables: &Tables) -> Result<Self> {
        let direct = tables.mapped("crystal-direct-1", TABLE_BYTES, &build::direct)?;
        let by_corner = &|threads, cancel: &_| build::by_corner(&direct, threads, cancel);
        let by_corner = tables.mapped("crystal-by-corner-1", TABLE_BYTES, by_corner)?;
        Ok(Self::of_tables(direct, by_corner))
    }

    /// Builds the tables, whatever the cache holds.
    #[cfg(test)]
    pub fn build() -> Result<Self> {
        let cancel = &Default::default();
        let direct = build::direct(2, cancel)?.into_read_only()?;
        let by_corner = build::by_corner(&direct, 2, cancel)?.into_read_only()?;
        Ok(Self::of_tables(direct.into(), by_corner.into()))
    }

    fn of_tables(direct: PatternTable, by_corner: PatternTable) -> Self {
        let slot = |cell| {
            let (row, column) = BOARD.place(cell);
            Slot::of((row.clamp(2, 8) - 2) * ABSTRACT.columns + column.clamp(2, 8) - 2)
        };
        let slots = [
            from_fn(|cell| slot(cell % CELLS)),
            from_fn(|cell| slot(BOARD.transpose(cell % CELLS))),
        ];
        Self { tables: [direct, by_corner], slots }
    }

    /// `north_west` says whether a point lies in the first three rows and columns.
    #[inline(always)]
    pub fn of(&self, mask: u32, north_west: bool) -> Distances<'_> {
        let transposed = board::transpose_mask(mask);
        let (mask, slots) = (mask.max(transposed), &self.slots[usize::from(transposed > mask)]);
        Distances {
            entries: &self.tables[usize::from(north_west)][first_slot(mask)..],
            mask,
            slots,
        }
    }

    /// For each table: how many entries are finite, counted up to transposition, and the largest.
    #[cfg(test)]
    pub fn finite_entries_and_maximum(&self) -> [(u64, u8); 2] {
        self.tables.each_ref().map(|table| {
            let finite = |entries: &[u8]| entries.iter().filter(|&&d| d != u8::MAX).count() as u64;
            // A mask that is its own transpose holds each state off the diagonal twice.
            let symmetric = (0..1u32 << 15).map(|low| low >> 5 << 15 | low);
            let above = (0..49).filter(|cell| cell / 7 < cell % 7);
            let twice = symmetric.filter(|mask| mask.count_ones() <= POINTS).flat_map(|mask| {
                let present = move |&cell: &usize| interior_bit(cell) & !mask == 0;
                above.clone().filter(present).map(move |cell| table[Slot::of(cell).entry(mask)])
            });
            let largest = table.iter().map(|&d| d.wrapping_add(1)).max().unwrap() - 1;
            (finite(table) - finite(&twice.collect::<Vec<u8>>()), largest)
        })
    }
}
