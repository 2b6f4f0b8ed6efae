//! Enumerates the connected shapes (fixed polyominoes or polyhexes) of a given size, by
//! Redelmeier's method (1981): a shape grows from its first cell in reading order, and each cell on
//! its border is either taken or ruled out permanently.

use super::MAX_CELLS;
use crate::lattice::{Lattice, Point};

/// The first cell. No other is above it, or to its left in its row.
const ORIGIN: (i8, i8) = (1, MAX_CELLS as i8 + 1);

/// Cells and border together are at most this many.
const MAX_SEEN: usize = 3 * MAX_CELLS + 4;

/// A shape in one orientation, and the cells by which it may grow.
#[derive(Clone)]
pub struct Shape {
    lattice: Lattice,
    size: u8,
    untried_count: u8,
    cells: [(i8, i8); MAX_CELLS],
    untried: [(i8, i8); MAX_SEEN],
    /// For each row, the columns that are taken, untried or ruled out.
    seen: [u64; MAX_CELLS + 2],
}

impl Shape {
    pub fn empty(lattice: Lattice) -> Self {
        let mut seen = [0; _];
        (seen[0], seen[1]) = (u64::MAX, (2 << ORIGIN.1) - 1);
        let (cells, untried) = ([ORIGIN; _], [ORIGIN; _]);
        Self { lattice, size: 0, untried_count: 1, cells, untried, seen }
    }

    /// The cells, in axial coordinates.
    pub fn points(&self) -> impl ExactSizeIterator<Item = Point> + Clone + '_ {
        self.cells[..usize::from(self.size)]
            .iter()
            .map(|&(row, column)| (row.into(), column.into()))
    }

    /// Removes the last untried cell from this shape's list, and returns the shape with that cell
    /// added.
    fn next_child(&mut self) -> Option<Self> {
        self.untried_count = self.untried_count.checked_sub(1)?;
        let mut child = self.clone();
        let (row, column) = self.untried[usize::from(self.untried_count)];
        child.cells[usize::from(child.size)] = (row, column);
        child.size += 1;
        for step in self.lattice.steps() {
            let next = (row + step.0 as i8, column + step.1 as i8);
            let seen = &mut child.seen[next.0 as usize];
            child.untried[usize::from(child.untried_count)] = next;
            child.untried_count += u8::from(*seen >> next.1 & 1 == 0);
            *seen |= 1 << next.1;
        }
        Some(child)
    }

    /// The shapes of `size` cells that grow from this smaller one. Different shapes of the same
    /// size never grow into the same shape.
    pub fn grown(self, size: usize) -> impl Iterator<Item = Self> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            loop {
                match stack.last_mut()?.next_child() {
                    Some(child) if usize::from(child.size) == size => return Some(child),
                    Some(child) => stack.push(child),
                    None => drop(stack.pop()),
                }
            }
        })
    }

    /// True if this orientation is the canonical one among all rotations and reflections.
    ///
    /// Each orientation takes its rows and its columns from two of the shape's *axes*: row, column
    /// and, on the hexagonal lattice, minus their sum. The extent and the centre of mass along each
    /// axis nearly always decide, so the cells themselves are compared only in a tie.
    pub fn is_canonical(&self) -> bool {
        let along = |axis: usize, (row, column): Point| {
            [row, -row, column, -column, -row - column, row + column][axis]
        };
        let mut profiles = [0; 6];
        for axis in (0..self.lattice.directions()).step_by(2) {
            let values = self.points().map(|point| along(axis, point));
            let (low, high, sum) = values
                .fold((i32::MAX, i32::MIN, 0), |(low, high, sum), value| {
                    (low.min(value), high.max(value), sum + value)
                });
            let (extent, size) = ((high - low) << 16, i32::from(self.size));
            profiles[axis] = extent + sum - size * low;
            profiles[axis + 1] = extent + size * high - sum;
        }
        let image = |(rows, columns): (usize, usize)| {
            let low = |axis| self.points().map(|point| along(axis, point)).min().unwrap_or(0);
            let (top, left, mut image) = (low(rows), low(columns), [0_u32; MAX_CELLS]);
            for point in self.points() {
                image[(along(rows, point) - top) as usize] |= 1 << (along(columns, point) - left);
            }
            image
        };
        let others: &[(usize, usize)] = match self.lattice {
            Lattice::Square => &[(1, 2), (0, 3), (1, 3), (2, 0), (2, 1), (3, 0), (3, 1)],
            #[rustfmt::skip]
            Lattice::Hex => &[(2, 0), (0, 4), (4, 0), (2, 4), (4, 2), (1, 3), (3, 1), (1, 5), (5, 1), (3, 5), (5, 3)],
        };
        let (own, profile) =
            ((profiles[0], profiles[2]), |at: &(usize, usize)| (profiles[at.0], profiles[at.1]));
        others.iter().all(|other| own <= profile(other))
            && others.iter().all(|other| own < profile(other) || image((0, 2)) <= image(*other))
    }
}
