//! The geometry of the published level, on which its keys and its heuristic depend.
//!
//! Cells count from 0 in reading order. The *core* is the 5×5 square in the middle, and a *mask*
//! has a bit for each of its cells: the diagonal in bits 0 to 4, the lower triangle in the next ten
//! and the upper triangle in the top ten. So transposing a mask only exchanges two fields.

use strata_kit::grid::Grid;

use super::level::Level;

pub const BOARD: Grid = Grid { rows: 11, columns: 11 };
pub const CELLS: usize = BOARD.cells();
pub const EXIT: usize = CELLS - 1;
pub const GATES: [usize; 2] = [EXIT - 11, EXIT - 1];

/// The player and the 16 crystals.
pub const POINTS: u32 = 17;

pub const MASK_BITS: u32 = 25;

/// The bit in a mask of the core's `row` and `column`, which count from 0.
pub const fn core_bit(row: usize, column: usize) -> u32 {
    let bit = if row == column {
        row
    } else if row > column {
        5 + row * (row - 1) / 2 + column
    } else {
        15 + column * (column - 1) / 2 + row
    };
    1 << bit
}

/// The bit in a mask of a cell of the board, or 0 outside the core.
pub const fn mask_of(cell: usize) -> u32 {
    match BOARD.place(cell) {
        (row @ 3..=7, column @ 3..=7) => core_bit(row - 3, column - 3),
        _ => 0,
    }
}

/// The upper triangle, the lower triangle and the diagonal of a mask.
#[inline(always)]
pub const fn fields(mask: u32) -> (usize, usize, usize) {
    (mask as usize >> 15, mask as usize >> 5 & 1023, mask as usize & 31)
}

#[inline(always)]
pub const fn transpose_mask(mask: u32) -> u32 {
    let (upper, lower, diagonal) = fields(mask);
    (lower << 15 | upper << 5 | diagonal) as u32
}

/// The targets: the perimeter of the core.
pub fn targets() -> impl Iterator<Item = usize> {
    let on_edge = |line: usize| line == 3 || line == 7;
    (0..CELLS).filter(move |&cell| mask_of(cell) != 0 && (on_edge(cell / 11) || on_edge(cell % 11)))
}

/// Whether `level` has this geometry, wherever its crystals and its player start.
pub fn fits(level: &Level) -> bool {
    level.grid == BOARD
        && level.targets.iter().copied().eq(targets())
        && level.gates.iter().eq(&GATES)
        && level.exit == EXIT
        && level.start.crystals.len() + 1 == POINTS as usize
}
