//! Builds a distance table by a backward breadth-first search, 512 masks at a time.
//!
//! The low 9 bits of a mask pick one of 512 *lanes* and the other 16 a *row*. For each of the 49
//! cells of the player, a row holds a vector with one bit per lane, which is set if that state is
//! within the current distance. Whether a ray contains a point is then a vector too, so one scan
//! along a line of the grid tries one direction for all cells of the line and all lanes. A walk
//! changes the mask by a constant, so its result is another row's vector, shifted.

use std::array::from_fn;

use strata_core::bits::ones;
use strata_core::error::Result;
use strata_core::machine::cancel::CancelToken;
use strata_core::machine::cpu::{Isa, prefetch};
use strata_core::machine::memory::Mapped;
use strata_core::machine::threads;
use strata_kit::grid::Direction;

use super::{ABSTRACT, Slot, TABLE_BYTES, first_entry, interior_bit};
use crate::board::{self, MASK_BITS, POINTS};

const LANE_BITS: u32 = 9;
const LANES: usize = 1 << LANE_BITS;
const WORDS: usize = LANES / 64;
const CELLS: usize = ABSTRACT.cells();
const ROWS: usize = 1 << (MASK_BITS - LANE_BITS);
const ROW_WORDS: usize = CELLS * WORDS;

/// The number of rows that share an upper triangle. They form one task, and one contiguous part of
/// the table.
const TASK_ROWS: usize = ROWS >> 10;

/// A shifted vector reaches up to this far beyond the array, in lanes that are then ignored.
const MARGIN: usize = WORDS;
const ARRAY_WORDS: usize = ROWS * ROW_WORDS + 2 * MARGIN;

/// Two arrays of rows, a seed byte for each mask, and the status of each row.
pub const SCRATCH_BYTES: usize = 2 * 8 * ARRAY_WORDS + (1 << MASK_BITS) + (4 << 20);

type Vector = [u64; WORDS];
type Row = [Vector; CELLS];

/// The distances to the goal: the targets filled, and the player in the south-east corner.
pub fn direct(threads: usize, cancel: &CancelToken) -> Result<Mapped<u8>> {
    let mut seeds = vec![u8::MAX; 1 << MASK_BITS];
    seeds[board::targets().map(board::mask_of).sum::<u32>() as usize] = 0;
    BackwardSearch::new(CELLS - 1, seeds).run(threads, cancel)
}

/// The distances to the goal along paths on which the player first visits the north-west corner.
pub fn by_corner(direct: &[u8], threads: usize, cancel: &CancelToken) -> Result<Mapped<u8>> {
    let (corner, mut seeds) = (Slot::of(0), vec![0; 1 << MASK_BITS]);
    threads::map(threads, seeds.chunks_mut(1 << 15).enumerate(), |(upper, seeds)| {
        for (mask, seed) in ((upper as u32) << 15..).zip(seeds) {
            *seed = direct[corner.entry(mask.max(board::transpose_mask(mask)))];
        }
        Ok(())
    })?;
    BackwardSearch::new(0, seeds).run(threads, cancel)
}

/// A cell on a line, with the walk from it to the cell before it in the scan.
#[derive(Clone, Copy)]
struct LineCell {
    cell: usize,
    interior: bool,
    walk: Option<Walk>,
}

#[derive(Clone, Copy)]
struct Walk {
    /// The bits of a row's number that decide whether the walk is legal: those of the starting cell
    /// and of the cells ahead. Of these bits, exactly `own` must be set.
    deciding: usize,
    own: usize,
    /// The offset of the resulting states, in rows and in words of the array.
    rows: isize,
    words: isize,
    /// How far their lanes are rotated within each word.
    rotation: u32,
}

struct BackwardSearch {
    seed_cell: usize,
    /// For each mask, the distance at which it joins the search with the player in `seed_cell`.
    seeds: Vec<u8>,
    /// For each row, a bit for each distance among its seeds.
    seed_distances: Vec<u128>,
    /// Each line of the grid in each direction, listed from the far end of that direction
    /// backwards.
    lines: Vec<[LineCell; 7]>,
    walks: Vec<Walk>,
    slots: [Slot; CELLS],
    bits: [u32; CELLS],
    /// The lanes in which each cell has a point, as far as the low bits of the mask decide that.
    lanes_with: [Vector; CELLS],
    /// Entry n has the lanes with fewer than n points.
    lanes_below: Vec<Vector>,
}

#[derive(Clone, Copy, Default)]
struct RowStatus {
    changed: bool,
    full: bool,
}

fn lanes(holds: impl Fn(u32) -> bool) -> Vector {
    from_fn(|word| (0..64).map(|bit| u64::from(holds(64 * word as u32 + bit)) << bit).sum())
}

#[inline(always)]
fn each(lane_words: impl Fn(usize) -> u64) -> Vector {
    let mut vector = [0; WORDS];
    for (at, word) in vector.iter_mut().enumerate() {
        *word = lane_words(at);
    }
    vector
}

fn line(last: usize, direction: Direction) -> [LineCell; 7] {
    let backward = Direction::ALL[direction as usize ^ 1];
    let cells: Vec<usize> = [last].into_iter().chain(ABSTRACT.ray(last, backward)).collect();
    from_fn(|at| {
        let from = interior_bit(cells[at]) as isize;
        let walk = at.checked_sub(1).map(|before| {
            let to = interior_bit(cells[before]) as isize;
            let change = |shift: u32, mask: isize| (to >> shift & mask) - (from >> shift & mask);
            let deciding: u32 = cells[..=at].iter().map(|&cell| interior_bit(cell)).sum();
            let (rows, cell) = (change(LANE_BITS, -1), cells[before] as isize);
            Walk {
                deciding: deciding as usize >> LANE_BITS,
                own: from as usize >> LANE_BITS,
                rows,
                words: rows * ROW_WORDS as isize + cell * WORDS as isize + change(6, 7),
                rotation: change(0, 63).rem_euclid(64) as u32,
            }
        });
        LineCell { cell: cells[at], interior: from != 0, walk }
    })
}

impl Walk {
    #[inline(always)]
    fn is_legal_in(&self, row: usize) -> bool {
        row & self.deciding == self.own
    }

    #[inline(always)]
    fn result<'a>(&self, array: &'a [u64], row: usize) -> &'a Vector {
        let first = (MARGIN + row * ROW_WORDS).wrapping_add_signed(self.words);
        array[first..].first_chunk().expect("the margin covers every shift")
    }
}

impl BackwardSearch {
    fn new(seed_cell: usize, seeds: Vec<u8>) -> Self {
        let ends = |direction| {
            let is_last = move |&cell: &usize| ABSTRACT.ray(cell, direction).next().is_none();
            (0..CELLS).filter(is_last).map(move |last| line(last, direction))
        };
        let lines: Vec<_> = Direction::ALL.into_iter().flat_map(ends).collect();
        let distances =
            |row: &[u8]| row.iter().fold(0, |all, &d| all | 1u128.unbounded_shl(d.into()));
        let low_bit = |cell| interior_bit(cell) % LANES as u32;
        Self {
            seed_cell,
            seed_distances: seeds.chunks(LANES).map(distances).collect(),
            seeds,
            walks: lines.as_flattened().iter().filter_map(|line_cell| line_cell.walk).collect(),
            lines,
            slots: from_fn(Slot::of),
            bits: from_fn(interior_bit),
            lanes_with: from_fn(|cell| lanes(|lane| lane & low_bit(cell) == low_bit(cell))),
            lanes_below: (0..=POINTS + 1).map(|n| lanes(|lane| lane.count_ones() < n)).collect(),
        }
    }

    fn run(&self, threads: usize, cancel: &CancelToken) -> Result<Mapped<u8>> {
        let mut table = Mapped::zeroed(TABLE_BYTES)?;
        threads::map(threads, table.chunks_mut(2 << 20), |part| {
            part.fill(u8::MAX);
            Ok(())
        })?;
        let side =
            || Mapped::zeroed(ARRAY_WORDS).map(|bits| (bits, vec![RowStatus::default(); ROWS]));
        let (mut source, mut destination): (_, (Mapped<u64>, _)) = (side()?, side()?);
        let seeded = self.seed_distances.iter().fold(0, |all, row| all | row);

        for distance in 0..u8::MAX {
            let rows: &mut [Row] =
                bytemuck::cast_slice_mut(&mut destination.0[MARGIN..][..ROWS * ROW_WORDS]);
            let mut rest = &mut table[..];
            let parts = (0..1024)
                .map(|upper| rest.split_off_mut(..first_entry(upper + 1) - first_entry(upper)));
            let tasks =
                rows.chunks_mut(TASK_ROWS).zip(destination.1.chunks_mut(TASK_ROWS)).zip(parts);
            threads::map(threads, tasks.enumerate(), |(upper, ((rows, statuses), part))| {
                cancel.check()?;
                let part = part.expect("the parts add up to the table");
                let layer =
                    Layer { search: self, distance, source: &source.0, statuses: &source.1 };
                Isa::best().run(
                    #[inline(always)]
                    || layer.fill(upper, rows, statuses, part),
                );
                Ok(())
            })?;
            std::mem::swap(&mut source, &mut destination);
            if source.1.iter().all(|status| !status.changed)
                && seeded.unbounded_shr(distance.into()) == 0
            {
                break;
            }
        }
        Ok(table)
    }
}

/// One step of the backward search: the new states at `distance` are those with a move into
/// `source`.
struct Layer<'a> {
    search: &'a BackwardSearch,
    distance: u8,
    source: &'a [u64],
    statuses: &'a [RowStatus],
}

impl Layer<'_> {
    /// Brings the rows with one upper triangle up to date, and their `part` of the table.
    #[inline(always)]
    fn fill(&self, upper: usize, rows: &mut [Row], statuses: &mut [RowStatus], part: &mut [u8]) {
        for (number, (row, status)) in (upper * TASK_ROWS..).zip(rows.iter_mut().zip(statuses)) {
            let before = &self.source[MARGIN + number * ROW_WORDS..][..ROW_WORDS];
            let before: &Row = bytemuck::from_bytes(bytemuck::cast_slice(before));
            let was = self.statuses[number];
            *status = RowStatus { changed: false, ..was };
            if was.full || !self.may_gain(number) {
                if was.changed {
                    *row = *before;
                }
                continue;
            }
            self.prefetch(number + 1);
            let full = self.pull(number, before, row);
            *status = RowStatus { changed: row != before, full };
            if status.changed && board::fields((number << LANE_BITS) as u32).1 <= upper {
                self.record(number, before, row, part);
            }
        }
    }

    #[inline(always)]
    fn is_seeded(&self, row: usize) -> bool {
        self.search.seed_distances[row].unbounded_shr(self.distance.into()) & 1 == 1
    }

    #[inline(always)]
    fn may_gain(&self, row: usize) -> bool {
        let leads_to_change = |walk: &Walk| {
            walk.is_legal_in(row) && self.statuses[row.wrapping_add_signed(walk.rows)].changed
        };
        self.statuses[row].changed
            || self.is_seeded(row)
            || self.search.walks.iter().any(leads_to_change)
    }

    #[inline(always)]
    fn prefetch(&self, row: usize) {
        for walk in &self.search.walks {
            if walk.rows != 0 && row < ROWS && walk.is_legal_in(row) {
                prefetch(walk.result(self.source, row));
            }
        }
    }

    /// Sets `row` to `before` plus all states with a move into the source. Returns true if the row
    /// then has all its valid states.
    #[inline(always)]
    fn pull(&self, number: usize, before: &Row, row: &mut Row) -> bool {
        let search = self.search;
        // The lanes with at least 0, 1 and 2 points outside the core.
        let point_limit = (POINTS + 1 - number.count_ones()) as usize;
        let outside = [0, 1, 2].map(|least| &search.lanes_below[point_limit - least]);
        let has_point = |cell: usize| {
            let high_bit = search.bits[cell] as usize >> LANE_BITS;
            let in_row = if number & high_bit == high_bit { u64::MAX } else { 0 };
            each(|i| search.lanes_with[cell][i] & in_row)
        };

        *row = *before;
        for line in &search.lines {
            // Looking ahead from the current cell: `clear` has the lanes with no point, `first`
            // those whose nearest point is in the source, and `rim` those with a rim cell in the
            // source.
            let (mut clear, mut first, mut rim) = ([u64::MAX; WORDS], [0; WORDS], [0; WORDS]);
            for &LineCell { cell, interior, ref walk } in line {
                let enough = outside[if interior { 1 } else { 2 }];
                let mut onward = each(|i| rim[i] & enough[i]);
                if let Some(walk) = walk.as_ref().filter(|walk| walk.is_legal_in(number)) {
                    let result = walk.result(self.source, number);
                    onward = each(|i| onward[i] | result[i].rotate_right(walk.rotation));
                }
                row[cell] = each(|i| row[cell][i] | first[i] | clear[i] & onward[i]);
                if interior {
                    let point = has_point(cell);
                    first = each(|i| before[cell][i] | first[i] & !point[i]);
                    clear = each(|i| clear[i] & !point[i]);
                } else {
                    rim = each(|i| rim[i] | before[cell][i]);
                }
            }
        }
        if self.is_seeded(number) {
            let seeds = &search.seeds[number * LANES..][..LANES];
            let joining = lanes(|lane| seeds[lane as usize] == self.distance);
            row[search.seed_cell] = each(|i| row[search.seed_cell][i] | joining[i]);
        }

        let mut missing = [0; WORDS];
        for (cell, vector) in row.iter_mut().enumerate() {
            let (point, enough) = (has_point(cell), outside[usize::from(search.bits[cell] == 0)]);
            let valid = each(|i| point[i] & enough[i]);
            *vector = each(|i| vector[i] & valid[i]);
            missing = each(|i| missing[i] | valid[i] & !vector[i]);
        }
        missing == [0; WORDS]
    }

    /// Writes the distance of the states that a row has gained.
    #[inline(always)]
    fn record(&self, number: usize, before: &Row, row: &Row, part: &mut [u8]) {
        let first_mask = (number << LANE_BITS) as u32;
        let (upper, lower, _) = board::fields(first_mask);
        // Each lower triangle has 32 lanes, and those above `upper` are not stored.
        let stored_lanes = (32 * (upper + 1 - lower)).min(LANES);
        for word in 0..stored_lanes.div_ceil(64) {
            let stored = u64::MAX >> (64 * (word + 1)).saturating_sub(stored_lanes);
            for cell in 0..CELLS {
                for bit in ones(row[cell][word] & !before[cell][word] & stored) {
                    let entry = self.search.slots[cell].entry(first_mask + 64 * word as u32 + bit);
                    part[entry - first_entry(upper)] = self.distance;
                }
            }
        }
    }
}
