//! The records of the published level: one for each set of occupied cells.
//!
//! From the most significant bit down, a record holds the core's mask, the cells outside the core,
//! and the payload. The payload has a bit for each of the 17 points, which is set if that point is
//! the player in one of the record's states. The points outside the core are numbered first, by
//! cell, and then the others by their bit in the mask.
//!
//! The k cells outside the core take 4k + 15 bits in Elias-Fano coding: the low 3 bits of each
//! cell, and above those a word in which the ith cell sets the bit i + cell / 8.

use std::array::from_fn;
use std::hint::select_unpredictable as select;

use strata_core::bits::ones;

use super::Beta;
use super::board::{self, BOARD, CELLS, MASK_BITS, POINTS};
use super::level::State;

pub const PAYLOAD: u128 = (1 << POINTS) - 1;
const MASK_OFFSET: u32 = 128 - MASK_BITS;

pub struct Keys {
    symmetry: bool,
    /// Padded to 128 entries, so that a seven-bit index needs no bounds check.
    cells: [Cell; 128],
    /// The points for each value of a mask's diagonal, lower triangle and upper triangle.
    parts: [Vec<Part>; 3],
    outside: u128,
}

struct Cell {
    alone: Occupied,
    /// The cells whose points are numbered before this one's.
    earlier: u128,
    transposed: u8,
}

/// The cell of each point, with padding so that whole vectors can be copied in.
pub type Points = [u8; 48];

/// The points of the core that one field of a mask encodes.
struct Part {
    cells: u128,
    transposed: u128,
    /// Their cells, in the order of their bits.
    points: [u8; 16],
    count: usize,
}

impl Part {
    /// A part for each value of the `bits` bits from `offset` on in a mask.
    fn table(offset: u32, bits: u32) -> Vec<Self> {
        let cell_of: Vec<usize> = (offset..offset + bits)
            .filter_map(|bit| (0..CELLS).find(|&cell| board::mask_of(cell) == 1 << bit))
            .collect();
        let part = |value: u32| {
            let cells: Vec<usize> = ones(value).map(|bit| cell_of[bit as usize]).collect();
            Self {
                cells: set_of(cells.iter().copied()),
                transposed: set_of(cells.iter().map(|&cell| BOARD.transpose(cell))),
                points: from_fn(|i| cells.get(i).map_or(0, |&cell| cell as u8)),
                count: cells.len(),
            }
        };
        (0..1 << bits).map(part).collect()
    }
}

/// A set of occupied cells, in the forms that move generation and the heuristic need.
#[derive(Clone, Copy, Default)]
pub struct Occupied {
    pub cells: u128,
    pub transposed: u128,
    pub mask: u32,
    /// The signature for Hβ. The bits from [`NORTH_WEST`] up count the points in the 3×3 north-west
    /// corner.
    pub signature: u64,
}

pub const NORTH_WEST: u64 = 1 << 56;

impl Occupied {
    #[inline(always)]
    fn toggled(self, point: &Self, signature: u64) -> Self {
        let (cells, transposed) = (self.cells ^ point.cells, self.transposed ^ point.transposed);
        Self { cells, transposed, mask: self.mask ^ point.mask, signature }
    }
}

pub fn set_of(cells: impl IntoIterator<Item = usize>) -> u128 {
    cells.into_iter().map(|cell| 1 << cell).sum()
}

impl Keys {
    /// Without `beta`, signatures are not kept.
    pub fn new(symmetry: bool, beta: Option<&Beta>) -> Self {
        let cell = |cell: usize| Cell {
            alone: Occupied {
                cells: 1 << cell,
                transposed: 1 << BOARD.transpose(cell),
                mask: board::mask_of(cell),
                signature: beta.map_or(0, |beta| beta.weight(cell))
                    + u64::from(cell / 11 < 3 && cell % 11 < 3) * NORTH_WEST,
            },
            earlier: set_of(
                (0..CELLS).filter(|&c| (board::mask_of(c), c) < (board::mask_of(cell), cell)),
            ),
            transposed: BOARD.transpose(cell) as u8,
        };
        Self {
            symmetry,
            cells: from_fn(|at| cell(at % CELLS)),
            parts: [Part::table(0, 5), Part::table(5, 10), Part::table(15, 10)],
            outside: set_of((0..CELLS).filter(|&cell| board::mask_of(cell) == 0)),
        }
    }

    /// The record of one state.
    pub fn key(&self, state: &State) -> u128 {
        let points = state.crystals.iter().chain([&state.player]);
        self.pack(points.fold(Occupied::default(), |set, &cell| self.with(set, cell)), state.player)
    }

    #[inline(always)]
    fn cell(&self, cell: usize) -> &Cell {
        &self.cells[cell % 128]
    }

    #[inline(always)]
    pub fn with(&self, set: Occupied, cell: usize) -> Occupied {
        let point = &self.cell(cell).alone;
        set.toggled(point, set.signature + point.signature)
    }

    #[inline(always)]
    pub fn without(&self, set: Occupied, cell: usize) -> Occupied {
        let point = &self.cell(cell).alone;
        set.toggled(point, set.signature - point.signature)
    }

    /// The payload bit of `player`. In a set that is its own transpose, a player and its mirror
    /// image share one.
    #[inline(always)]
    pub fn player_bit(&self, cells: u128, player: usize, is_symmetric: bool) -> u128 {
        let player =
            if is_symmetric { player.min(self.cell(player).transposed.into()) } else { player };
        u128::from(1u32 << (cells & self.cell(player).earlier).count_ones())
    }

    #[inline(always)]
    pub fn is_symmetric(&self, set: Occupied) -> bool {
        self.symmetry && set.cells == set.transposed
    }

    /// Of a state and its transpose, the record holds the one with the larger mask, as Hα does.
    #[inline(always)]
    pub fn pack(&self, set: Occupied, player: usize) -> u128 {
        let plain = (set.mask, set.cells, player);
        let turned =
            (board::transpose_mask(set.mask), set.transposed, self.cell(player).transposed.into());
        let turn =
            self.symmetry & ((turned.0 > plain.0) | (turned.0 == plain.0) & (turned.1 > plain.1));
        let (mask, cells, player) = select(turn, turned, plain);

        let (mut high, mut low, mut rest) = (0u64, 0u64, cells & self.outside);
        let count = POINTS - mask.count_ones();
        for i in 0..count {
            let cell = rest.trailing_zeros();
            rest &= rest - 1;
            high |= 1 << (i + cell / 8);
            low |= u64::from(cell % 8) << (3 * i);
        }
        let outside = u128::from(high) << (3 * count) | u128::from(low);
        u128::from(mask) << MASK_OFFSET
            | outside << POINTS
            | self.player_bit(cells, player, self.is_symmetric(set))
    }

    /// The mask of the core of a record.
    #[inline(always)]
    pub fn mask(record: u128) -> u32 {
        (record >> MASK_OFFSET) as u32
    }

    /// Returns the occupied cells of a record, and writes the cell of each point to `points`.
    #[inline(always)]
    pub fn unpack(&self, record: u128, points: &mut Points) -> Occupied {
        let mask = Self::mask(record);
        let count = POINTS - mask.count_ones();
        let outside = record << MASK_BITS >> (MASK_BITS + POINTS);
        let (mut high, mut low) = ((outside >> (3 * count)) as u64, outside as u64);
        let mut set = Occupied::default();
        for i in 0..count {
            let cell = 8 * (high.trailing_zeros() - i) as usize + low as usize % 8;
            (high, low) = (high & (high - 1), low >> 3);
            points[i as usize % 32] = cell as u8;
            set = self.with(set, cell);
        }
        let ((upper, lower, diagonal), mut listed) = (board::fields(mask), count as usize);
        for (parts, value) in self.parts.iter().zip([diagonal, lower, upper]) {
            let part = &parts[value];
            (set.cells, set.transposed) =
                (set.cells | part.cells, set.transposed | part.transposed);
            points[listed % 32..][..16].copy_from_slice(&part.points);
            listed += part.count;
        }
        set.mask = mask;
        set
    }
}
