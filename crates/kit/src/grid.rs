//! Rectangular boards, and moves on them written as U, D, L and R.

use strata_core::error::{Result, refuse};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

impl Direction {
    pub const ALL: [Self; 4] = [Self::Up, Self::Down, Self::Left, Self::Right];

    pub fn letter(self) -> char {
        ['U', 'D', 'L', 'R'][self as usize]
    }
}

/// A board whose cells are numbered from 0 in reading order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Grid {
    pub rows: usize,
    pub columns: usize,
}

impl Grid {
    pub const fn cells(self) -> usize {
        self.rows * self.columns
    }

    /// The row and the column of `cell`, from 0.
    pub const fn place(self, cell: usize) -> (usize, usize) {
        (cell / self.columns, cell % self.columns)
    }

    /// The number of `cell` on the transposed board.
    pub const fn transpose(self, cell: usize) -> usize {
        cell % self.columns * self.rows + cell / self.columns
    }

    /// The cells beyond `cell` in `direction`, the nearest first.
    pub fn ray(self, cell: usize, direction: Direction) -> impl Iterator<Item = usize> {
        let (row, column) = self.place(cell);
        let (length, step) = match direction {
            Direction::Up => (row, -(self.columns as isize)),
            Direction::Down => (self.rows - 1 - row, self.columns as isize),
            Direction::Left => (column, -1),
            Direction::Right => (self.columns - 1 - column, 1),
        };
        (1..=length as isize).map(move |steps| cell.wrapping_add_signed(steps * step))
    }
}

/// Splits a typed board into rows at line ends, `/` or `|`, and drops blank rows.
pub fn split_rows(text: &str) -> impl Iterator<Item = &str> {
    let rows = text.split(['/', '|', '\n', '\r']);
    rows.map(str::trim).filter(|row| !row.is_empty())
}

/// The words of a row: between spaces, commas, semicolons or brackets.
pub fn split_words(row: &str) -> impl Iterator<Item = &str> {
    row.split(|c: char| c.is_whitespace() || ",;[]()".contains(c)).filter(|word| !word.is_empty())
}

/// A direction and a repeat count, such as `R2`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StraightMove {
    pub direction: Direction,
    pub count: usize,
}

/// The largest repeat count, which is the number of cells of the longest board.
const MAX_COUNT: usize = 1024;

/// Reads moves such as `URDL`, `u r2, d`.
pub fn read_straight_moves(text: &str) -> Result<Vec<StraightMove>> {
    let mut moves = Vec::new();
    let mut characters = text.chars().zip(1..).peekable();
    while let Some((character, place)) = characters.next() {
        if character.is_whitespace() || character == ',' {
            continue;
        }
        let named = |direction: &Direction| direction.letter() == character.to_ascii_uppercase();
        let Some(direction) = Direction::ALL.into_iter().find(named) else {
            refuse!("character {place} of the moves is {character:?}; a move is U, D, L or R");
        };
        let digits = std::iter::from_fn(|| characters.next_if(|next| next.0.is_ascii_digit()));
        let digits: String = digits.map(|(digit, _)| digit).collect();
        let Ok(count @ 1..=MAX_COUNT) = (if digits.is_empty() { Ok(1) } else { digits.parse() })
        else {
            refuse!("character {place} of the moves has the count {digits}; use 1 to {MAX_COUNT}");
        };
        moves.push(StraightMove { direction, count });
    }
    Ok(moves)
}
