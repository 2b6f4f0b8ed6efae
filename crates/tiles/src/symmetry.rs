//! The reflections and rotations of the board that are symmetries of a search.

use strata_kit::grid::Grid;

use super::rules::Board;

/// A map of the board onto itself, with the renaming of the tiles under which it fixes some board.
#[derive(Clone)]
pub struct BoardSymmetry {
    /// For each cell, the cell whose tile it gets.
    sources: Vec<usize>,
    pub names: Vec<u16>,
}

impl BoardSymmetry {
    /// `None` if the map with these `sources` moves the blank of `fixed`.
    fn fixing(fixed: &Board, sources: Vec<usize>) -> Option<Self> {
        let mut names = vec![0; fixed.len()];
        fixed
            .iter()
            .zip(&sources)
            .for_each(|(&tile, &from)| names[usize::from(fixed[from])] = tile);
        (names[0] == 0).then_some(Self { sources, names })
    }

    pub fn transposition(grid: Grid, fixed: &Board) -> Option<Self> {
        (grid.rows == grid.columns).then_some(())?;
        Self::fixing(fixed, (0..grid.cells()).map(|cell| grid.transpose(cell)).collect())
    }

    /// All that fix the first of the ascending `starts` and keep the others, with the identity first.
    /// The board must not be a line.
    pub fn all(grid: Grid, starts: &[Board]) -> Vec<Self> {
        let symmetry = |number: usize| {
            let source = |cell: usize| {
                let (row, column) =
                    grid.place(if number & 4 == 0 { cell } else { grid.transpose(cell) });
                let row = if number & 2 == 0 { row } else { grid.rows - 1 - row };
                row * grid.columns
                    + if number & 1 == 0 { column } else { grid.columns - 1 - column }
            };
            Self::fixing(&starts[0], (0..grid.cells()).map(source).collect())
        };
        let maps = if grid.rows == grid.columns { 8 } else { 4 };
        (0..maps).filter_map(symmetry).filter(|symmetry| symmetry.keeps(starts)).collect()
    }

    /// `board` with its tiles in their new cells, but with their old names.
    pub fn moved(&self, board: &[u16]) -> Board {
        self.sources.iter().map(|&from| board[from]).collect()
    }

    pub fn apply(&self, board: &[u16]) -> Board {
        self.sources.iter().map(|&from| self.names[usize::from(board[from])]).collect()
    }

    /// Whether it maps some ascending `boards` to themselves.
    pub fn keeps(&self, boards: &[Board]) -> bool {
        boards.iter().all(|board| boards.binary_search(&self.apply(board)).is_ok())
    }

    /// Whether it is its own inverse.
    pub fn is_involution(&self) -> bool {
        self.sources.iter().enumerate().all(|(cell, &from)| self.sources[from] == cell)
    }
}
