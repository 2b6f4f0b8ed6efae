//! The square and the hexagonal lattice.
//!
//! Both have *axial* coordinates, in which every pair of integers is a cell. A hexagonal board is
//! *drawn* in every second column, with each row half a cell to the right of the one above.

/// A row and a column.
pub type Point = (i32, i32);

/// The most neighbours that a cell has.
pub const MAX_DIRECTIONS: usize = 6;

/// Direction `d ^ 1` is the opposite of `d`. The square lattice has the first four.
const STEPS: [Point; MAX_DIRECTIONS] = [(0, -1), (0, 1), (-1, 0), (1, 0), (-1, 1), (1, -1)];
const LETTERS: &str = "lrudns";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lattice {
    Square,
    Hex,
}

impl Lattice {
    pub const NAMES: [&str; 2] = ["square", "hex"];

    pub fn named(name: &str) -> Self {
        if name == "hex" { Self::Hex } else { Self::Square }
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn directions(self) -> usize {
        match self {
            Self::Square => 4,
            Self::Hex => 6,
        }
    }

    /// The step in each direction, in axial coordinates.
    pub fn steps(self) -> &'static [Point] {
        &STEPS[..self.directions()]
    }

    /// The lower-case letter of each direction.
    pub fn letters(self) -> &'static str {
        &LETTERS[..self.directions()]
    }

    /// Where an axial point, or step, is drawn.
    pub fn drawn(self, (row, column): Point) -> Point {
        match self {
            Self::Square => (row, column),
            Self::Hex => (row, 2 * column + row),
        }
    }

    /// The inverse of [`drawn`](Self::drawn).
    pub fn axial(self, (row, column): Point) -> Point {
        match self {
            Self::Square => (row, column),
            Self::Hex => (row, (column - row) / 2),
        }
    }

    /// The drawn neighbour of the drawn `point`.
    pub fn beside(self, point: Point, direction: usize) -> Point {
        let step = self.drawn(STEPS[direction]);
        (point.0 + step.0, point.1 + step.1)
    }
}
