//! Disjoint additive pattern databases for proofs: for each group of tiles, the fewest moves *of those
//! tiles* that bring them to their goal cells. No move counts in two groups, so the sum of the
//! distances is an admissible heuristic.
//!
//! A tile is identified by its goal cell, so the tables depend only on the board and on the blank's
//! goal cell. An index lists the cell of each tile of the group, at four bits each. The blank's cell
//! is in the lowest four bits, since only then can a table be checked entry by entry.

use strata_core::bits::ones;
use strata_core::error::Result;
use strata_core::space::{Graph, Ranked};
use strata_kit::grid::Grid;
use strata_pdb::{PatternTable, Tables};

pub const MAX_CELLS: usize = 16;

/// An index of this many tiles and the blank makes a table of 16 MiB, which is built in a second.
const GROUP_TILES: usize = 5;

/// The 6-6-3 partition of Felner, Korf and Hanan, for a blank in the last cell.
pub const SIX_SIX_THREE: [usize; 15] = [0, 4, 5, 8, 9, 12, 6, 7, 10, 11, 13, 14, 1, 2, 3];

const TABLE_BYTES: u64 = 16 << 20;
pub const DISK: u64 = 3 * TABLE_BYTES;

/// The tables, and the arrays and buffers of a search.
pub const BUILD_MEMORY: u64 = 5 * TABLE_BYTES;

pub struct Database {
    /// The goal cells of the group's tiles.
    pub tiles: Vec<usize>,
    pub distances: PatternTable,
}

/// The databases for a goal with its blank in the cell `blank`.
pub fn open(grid: Grid, blank: usize, tables: &Tables) -> Result<Vec<Database>> {
    let database = |tiles: &[usize]| {
        let cells: String = tiles.iter().map(|cell| format!("{cell:x}")).collect();
        let name = format!("tiles-{}x{}-{blank:x}-{cells}-blank-1", grid.rows, grid.columns);
        let distances =
            tables.distances(&name, &|| Box::new(PatternSpace::new(grid, tiles, blank)))?;
        Ok(Database { tiles: tiles.to_vec(), distances })
    };
    cells_by_group(grid, blank).chunks(GROUP_TILES).map(database).collect()
}

/// The cells other than `blank`, in an order that makes compact groups.
fn cells_by_group(grid: Grid, blank: usize) -> Vec<usize> {
    if (grid.rows, grid.columns) != (4, 4) {
        let mut cells: Vec<usize> = (0..grid.cells()).filter(|&cell| cell != blank).collect();
        cells.sort_by_key(
            |&cell| if grid.columns > grid.rows { grid.transpose(cell) } else { cell },
        );
        return cells;
    }
    // The partition is reflected so that its unused corner is the one nearest to the blank. That
    // corner then takes the place of the blank's cell in its group.
    let flip = if blank / 4 < 2 { 12 } else { 0 } | if blank % 4 < 2 { 3 } else { 0 };
    SIX_SIX_THREE.map(|cell| if cell ^ flip == blank { 15 ^ flip } else { cell ^ flip }).to_vec()
}

/// The abstract space of one pattern database. A rank holds the cells of the group's tiles, above
/// that of the blank. Moves of other tiles are free, so the blank can be anywhere in its region.
struct PatternSpace {
    grid: Grid,
    tiles: Vec<usize>,
    blank: usize,
    board: u32,
    first_column: u32,
}

impl PatternSpace {
    fn new(grid: Grid, tiles: &[usize], blank: usize) -> Self {
        let first_column = (0..grid.rows).map(|row| 1 << (row * grid.columns)).sum();
        Self { grid, tiles: tiles.to_vec(), blank, board: (1 << grid.cells()) - 1, first_column }
    }

    fn neighbours(&self, cells: u32) -> u32 {
        let sideways = (cells << 1 & !self.first_column) | (cells & !self.first_column) >> 1;
        (sideways | cells << self.grid.columns | cells >> self.grid.columns) & self.board
    }

    fn region(&self, blank: u32, occupied: u32) -> u32 {
        let mut region = 1 << blank;
        loop {
            let grown = region | self.neighbours(region) & !occupied;
            if grown == std::mem::replace(&mut region, grown) {
                return region;
            }
        }
    }

    /// The blanks that stand for the region around `blank`.
    fn blanks(&self, blank: u32, occupied: u32) -> impl Iterator<Item = u64> {
        ones(self.region(blank, occupied)).map(u64::from)
    }
}

impl Ranked for PatternSpace {
    fn ranks(&self) -> u64 {
        16 << (4 * self.tiles.len())
    }

    /// Most ranks are not valid states, so the engine must not generate their neighbours.
    fn graph(&self) -> Graph {
        Graph::Directed
    }

    fn starts(&self) -> Vec<u64> {
        let index = self.tiles.iter().rev().fold(0, |index, &cell| index << 4 | cell as u64);
        let occupied = self.tiles.iter().map(|cell| 1 << cell).sum();
        self.blanks(self.blank as u32, occupied).map(|blank| index << 4 | blank).collect()
    }

    fn successors(&self, rank: u64, out: &mut Vec<u64>) {
        let cells =
            || (1..=self.tiles.len()).map(|tile| (4 * tile, (rank >> (4 * tile) & 15) as u32));
        let occupied = cells().map(|(_, cell)| 1 << cell).sum();
        let region = self.region(rank as u32 & 15, occupied);
        for (offset, from) in cells().filter(|_| region.trailing_zeros() == rank as u32 & 15) {
            for to in ones(self.neighbours(1 << from) & region) {
                let moved = rank & !15 ^ u64::from(from ^ to) << offset;
                out.extend(
                    self.blanks(from, occupied ^ 1 << from ^ 1 << to).map(|blank| moved | blank),
                );
            }
        }
    }

    fn describe(&self, rank: u64) -> String {
        format!("{rank:x}")
    }
}
