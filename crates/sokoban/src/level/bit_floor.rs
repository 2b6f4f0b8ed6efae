//! Flood fills of a floor of up to 64 cells, with a bit for each.
//!
//! Cells are numbered in reading order, and a step keeps that order. So a step of any set of cells is one
//! `pext` and one `pdep`.

use strata_core::machine::cpu::Isa;

use super::{Cell, Level};
use crate::lattice::MAX_DIRECTIONS;

pub struct BitFloor {
    /// For each direction, the cells that have a neighbour there.
    has_neighbour: [u64; MAX_DIRECTIONS],
    directions: usize,
}

impl BitFloor {
    /// `None` if the floor is too large, or the processor would be slower at this than at a list of cells.
    pub fn new(level: &Level) -> Option<Self> {
        let cells = |direction: usize| {
            let all =
                (0..level.cells()).filter(|&cell| level.next[cell][direction] != level.wall());
            all.map(|cell| 1 << cell).sum()
        };
        (level.cells() <= 64 && Isa::best().has_fast_pext()).then(|| Self {
            has_neighbour: std::array::from_fn(cells),
            directions: level.lattice.directions(),
        })
    }

    /// The cells that the `player` can walk to among these `boxes`.
    pub fn region(&self, boxes: &[Cell], player: Cell) -> u64 {
        Isa::best().specialise(
            #[inline(always)]
            |isa| {
                let free = boxes.iter().fold(u64::MAX, |free, &cell| free & !(1 << cell));
                let (mut region, mut before) = (1 << player, 0);
                while region != before {
                    before = region;
                    // Opposite directions are adjacent.
                    for &[forth, back] in self.has_neighbour[..self.directions].as_chunks().0 {
                        let [ahead, behind] =
                            [isa.extract(region, forth), isa.extract(region, back)];
                        region |= (isa.deposit(ahead, back) | isa.deposit(behind, forth)) & free;
                    }
                }
                region
            },
        )
    }
}
