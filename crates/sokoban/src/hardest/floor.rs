//! A shape, prepared for the backward search: sets of cells are bit masks, and moves are tables.

use strata_core::bits::ones;

use super::MAX_CELLS;
use super::shapes::Shape;
use crate::drawing::Drawing;
use crate::lattice::{Lattice, Point};

/// A mask has fewer bits than this. Arrays of this length need no bounds checks.
const SLOTS: usize = 32;

/// Maps a set of cells to the union of those cells' masks, with one look-up table for each half of
/// the set.
pub struct Unions {
    split: u32,
    halves: [[u32; 1 << MAX_CELLS.div_ceil(2)]; 2],
}

impl Unions {
    const EMPTY: Self = Self { split: 0, halves: [[0; _]; 2] };

    #[inline(always)]
    fn fill(&mut self, masks: &[u32]) {
        self.split = masks.len().div_ceil(2) as u32;
        for (table, masks) in self.halves.iter_mut().zip(masks.chunks(self.split as usize)) {
            for (bit, mask) in masks.iter().enumerate() {
                let (without, with) = table.split_at_mut(1 << bit);
                with.iter_mut().zip(without).for_each(|(with, without)| *with = *without | mask);
            }
        }
    }

    #[inline(always)]
    pub fn of(&self, cells: u32) -> u32 {
        let entry = |half: usize, at: u32| self.halves[half][at as usize % self.halves[0].len()];
        entry(0, cells & ((1 << self.split) - 1)) | entry(1, cells >> self.split)
    }
}

pub struct Floor {
    lattice: Lattice,
    pub all: u32,
    /// The cells from which a box can be pulled.
    pub pullable: u32,
    /// The number of *niches*: dead ends that no box can enter or be pushed from, so that they
    /// matter only as the player's start.
    pub niches: u32,
    pub neighbours: Unions,
    /// Maps a set of boxes to the cells from which the player can pull one of them.
    pub pullers: Unions,
    /// For each cell of the player, the cells from which it can pull a box. For each of those,
    /// `back` has the mask of the cell that the player backs into.
    ahead: [u32; SLOTS],
    back: [[u32; SLOTS]; SLOTS],
    /// The mask of the cell at each point, while a shape is being laid out.
    masks: [[u32; 2 * MAX_CELLS + 2]; MAX_CELLS + 2],
}

impl Floor {
    pub fn new(lattice: Lattice) -> Self {
        Self {
            lattice,
            all: 0,
            pullable: 0,
            niches: 0,
            neighbours: Unions::EMPTY,
            pullers: Unions::EMPTY,
            ahead: [0; _],
            back: [[0; _]; _],
            masks: [[0; _]; _],
        }
    }

    #[inline(always)]
    pub fn lay_out(&mut self, shape: &Shape) {
        let size = shape.points().len();
        for ((row, column), cell) in shape.points().zip(0..) {
            self.masks[row as usize][column as usize] = 1 << cell;
        }
        let (mut neighbours, mut pullers) = ([0; SLOTS], [0; SLOTS]);
        for (cell, (row, column)) in shape.points().enumerate() {
            let mask =
                |step: Point| self.masks[(row + step.0) as usize][(column + step.1) as usize];
            let mut ahead = 0;
            for &[one, other] in self.lattice.steps().as_chunks::<2>().0 {
                let (one, other) = (mask(one), mask(other));
                neighbours[cell] |= one | other;
                let is_line = u32::from(one != 0 && other != 0);
                ahead |= (one | other) * is_line;
                for (pulled, back) in [(one, other), (other, one)] {
                    // A wall goes to the last slot, which no cell has.
                    let slot = (pulled | 1 << (SLOTS - 1)).trailing_zeros() as usize;
                    self.back[cell][slot] = back;
                    pullers[slot] |= is_line << cell;
                }
            }
            self.ahead[cell] = ahead;
        }
        shape.points().for_each(|(row, column)| self.masks[row as usize][column as usize] = 0);

        self.all = (1 << size) - 1;
        self.pullable = self.ahead[..size].iter().fold(0, |all, ahead| all | ahead);
        let is_end = |&cell: &u32| neighbours[cell as usize].is_power_of_two();
        self.niches = ones(self.all & !self.pullable).filter(is_end).count() as u32;
        self.neighbours.fill(&neighbours[..size]);
        self.pullers.fill(&pullers[..size]);
    }

    /// Each pull from the cell `player`: the boxes after it, and the mask of the player, which is
    /// empty if a box stands in the way.
    #[inline(always)]
    pub fn pulls(&self, boxes: u32, player: u32) -> impl Iterator<Item = (u32, u32)> {
        let slot = player as usize % SLOTS;
        ones(boxes & self.ahead[slot]).map(move |pulled| {
            (boxes ^ 1 << pulled ^ 1 << player, self.back[slot][pulled as usize % SLOTS] & !boxes)
        })
    }
}

/// A board with a character at each axial point of `cells`, and walls all round.
pub fn draw(lattice: Lattice, cells: &[(Point, u8)]) -> Drawing {
    // Corners look better filled, although the square lattice does not need them.
    let corners = [(-1, -1), (-1, 1), (1, -1), (1, 1)];
    let corners = if lattice == Lattice::Square { &corners[..] } else { &[] };
    let around = |&((row, column), _): &(Point, u8)| {
        let steps = lattice.steps().iter().chain(corners);
        steps.map(move |step| ((row + step.0, column + step.1), b'#'))
    };
    let all = cells.iter().flat_map(around).chain(cells.iter().copied());
    let all: Vec<_> = all.map(|(point, mark)| (lattice.drawn(point), mark)).collect();
    let corner =
        all.iter().fold((i32::MAX, i32::MAX), |low, (at, _)| (low.0.min(at.0), low.1.min(at.1)));
    let mut drawing = Drawing::default();
    for ((row, column), mark) in all {
        drawing.set((row - corner.0, column - corner.1), mark);
    }
    drawing
}
