//! Search trees for IDA* on boards of up to 32 cells, and the groups of tiles of their pattern databases.

mod automaton;
mod placements;
mod tree;
mod walking;
mod walking_table;

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::hash::BuildHasher;
use std::sync::Arc;

use strata_core::error::Result;
use strata_core::space::{ColumnMaps, SearchTree, Solution, Wanted};
use strata_kit::grid::{Direction, Grid, StraightMove};
use strata_pdb::{TableSet, Tables, TreeSource};

use super::rules::{self, Board, Metric};
use super::{Tiles, notation, patterns};
use automaton::Automaton;
pub use placements::MAX_CELLS;
use placements::{GroupRows, Placements, binomial};
use tree::{Database, TileTree, place};
pub use walking::WalkingTrees;

/// The most pairs of a start and a goal, each of which is a tree.
const MAX_PAIRS: usize = 1024;

/// For each set of tables: the tiles of a group, the most cells for which that is not too many, and the
/// strength, as measured on the 15-puzzle.
const SETS: [(usize, usize, f64); 4] =
    [(4, MAX_CELLS, 1.0), (6, MAX_CELLS, 15.0), (7, 20, 50.0), (8, 16, 300.0)];

/// A set of half of the cells leaves at most about this many regions on average.
const REGIONS: f64 = 3.3;

/// The time to build a table, for each row and for each of its bytes.
const ROW_NANOS: f64 = 15_000.0;
const BYTE_NANOS: f64 = 100.0;

pub struct TileTrees<'a> {
    tiles: &'a Tiles,
    wanted: Wanted,
    /// The cells in which a goal has its blank.
    blanks: Vec<usize>,
}

impl Tiles {
    pub(super) fn has_search_trees(&self) -> bool {
        self.rules.metric == Metric::Single
            && !self.rules.is_line()
            && self.rules.grid.cells() <= MAX_CELLS
            && self.starts.len() * self.goals.len() <= MAX_PAIRS
    }

    /// Up to 12 cells, a bidirectional BFS is quick.
    fn prefers_trees(&self) -> bool {
        self.rules.grid.cells() > 12
    }

    /// The cells in which a goal has its blank, ascending.
    fn goal_blanks(&self) -> Vec<usize> {
        Vec::from_iter(BTreeSet::from_iter(self.goals.iter().map(|goal| rules::blank(goal))))
    }

    /// Each start with each goal that it can reach.
    fn solvable_pairs(&self) -> impl Iterator<Item = (&Board, &Board)> {
        let pairs =
            self.starts.iter().flat_map(|start| self.goals.iter().map(move |goal| (start, goal)));
        pairs.filter(|(start, goal)| self.rules.invariant(start) == self.rules.invariant(goal))
    }

    /// The solution that makes these `moves`, unless it passes a goal on its way.
    fn solution_by(
        &self,
        start: &Board,
        moves: impl Iterator<Item = StraightMove>,
    ) -> Option<Solution> {
        let (mut board, mut names) = (start.clone(), Vec::new());
        for slide in moves {
            if !names.is_empty() && self.goals.contains(&board) {
                return None;
            }
            board = self.rules.play(&board, slide)?;
            names.push(notation::name(slide));
        }
        let separator = if self.rules.metric == Metric::Single { "" } else { " " };
        Some(Solution::new(self.write(start), names.join(separator), names.len() as u32))
    }
}

/// For each cell of `other`, the cell that its tile has on `board`.
fn cells_on(board: &Board, other: &Board) -> Vec<usize> {
    let cell = |tile| board.iter().position(|own| own == tile).expect("the same tiles");
    other.iter().map(cell).collect()
}

/// The goal cells of the tiles of each group.
fn groups(grid: Grid, blank: usize, size: usize) -> Vec<Vec<usize>> {
    let (row, column) = grid.place(blank);
    // The partitions are for a blank in the last cell. They are reflected so that this corner is the
    // nearest to the blank, and then it takes the place of the blank's cell in its group.
    let reflect = |cell: usize| {
        let (down, across) = grid.place(cell);
        let down = if 2 * row < grid.rows { grid.rows - 1 - down } else { down };
        down * grid.columns
            + if 2 * column < grid.columns { grid.columns - 1 - across } else { across }
    };
    let mut cells = Vec::from_iter(0..grid.cells() - 1);
    match (grid.rows, grid.columns, size) {
        (4, 4, 6) => cells = patterns::SIX_SIX_THREE.to_vec(),
        // Korf and Felner, "Disjoint pattern database heuristics".
        (5, 5, 6) => {
            cells = vec![
                0, 1, 2, 5, 6, 7, 3, 4, 8, 9, 13, 14, 10, 11, 15, 16, 20, 21, 12, 17, 18, 19, 22,
                23,
            ]
        }
        _ if grid.columns > grid.rows => cells.sort_by_key(|&cell| grid.transpose(cell)),
        _ => {}
    }
    let cell =
        |&cell: &usize| reflect(if reflect(cell) == blank { grid.cells() - 1 } else { cell });
    let group = |cells: &[usize]| {
        let mut group = Vec::from_iter(cells.iter().map(cell));
        group.sort_unstable();
        group
    };
    cells.chunks(size).map(group).collect()
}

fn table_name(grid: Grid, blank: usize, tiles: &[usize]) -> String {
    let cells: u32 = tiles.iter().map(|cell| 1 << cell).sum();
    format!("tiles-{}x{}-{blank}-{cells:x}-regions-1", grid.rows, grid.columns)
}

impl<'a> TileTrees<'a> {
    pub fn new(tiles: &'a Tiles, wanted: Wanted) -> Self {
        Self { tiles, wanted, blanks: tiles.goal_blanks() }
    }

    fn grid(&self) -> Grid {
        self.tiles.rules.grid
    }

    /// Each blank with each of its groups.
    fn groups(&self, set: usize) -> impl Iterator<Item = (usize, Vec<usize>)> {
        let of_blank = move |&blank: &usize| {
            groups(self.grid(), blank, SETS[set].0).into_iter().map(move |group| (blank, group))
        };
        self.blanks.iter().flat_map(of_blank)
    }

    /// The databases for each of the blanks.
    fn open(&self, set: usize, tables: &Tables) -> Result<Vec<Vec<Database>>> {
        let (mut by_size, mut all) = (HashMap::new(), Vec::new());
        all.resize_with(self.blanks.len(), Vec::new);
        for (blank, tiles) in self.groups(set) {
            let placements = Arc::clone(match by_size.entry(tiles.len()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    new.insert(Arc::new(Placements::new(self.grid(), tiles.len())))
                }
            });
            let (occupied, column) = place(&tiles);
            let goal = placements.bit(placements.regions(occupied).row(blank as u32), column);
            let rows = || Box::new(GroupRows { placements: Arc::clone(&placements), goal }) as _;
            let table = tables.second_bits(&table_name(self.grid(), blank, &tiles), &rows)?;
            all[self.blanks.partition_point(|&other| other < blank)].push(Database {
                tiles,
                placements,
                table,
                goal,
            });
        }
        Ok(all)
    }
}

impl TreeSource for TileTrees<'_> {
    fn heuristic(&self) -> &'static str {
        "patterns"
    }

    fn is_preferred(&self) -> bool {
        self.tiles.prefers_trees()
    }

    fn family(&self) -> u64 {
        rustc_hash::FxBuildHasher.hash_one((self.grid().rows, self.grid().columns, &self.blanks))
    }

    fn table_set(&self, number: usize) -> Option<TableSet> {
        let cells = self.grid().cells();
        let &(_, _, strength) =
            SETS.get(number).filter(|set| cells <= set.1 && (number == 0 || cells > set.0 + 2))?;
        let (mut set, mut largest) = (TableSet { strength, ..TableSet::default() }, 0);
        for (_, tiles) in self.groups(number) {
            let regions =
                1.0 + (REGIONS - 1.0) * (2.0 * tiles.len() as f64 / cells as f64).powf(1.5);
            let rows = binomial(cells, tiles.len()) as f64 * regions;
            let bytes = rows * 8.0 * ColumnMaps::words_for((1..=tiles.len()).product()) as f64;
            set.bytes += (bytes + 16.0 * rows) as u64;
            set.build_nanos += rows * ROW_NANOS + bytes * BYTE_NANOS;
            largest = largest.max(bytes as u64);
        }
        // The search for a table takes two arrays of its size.
        Some(TableSet { build_memory: set.bytes + 3 * largest, ..set })
    }

    fn table_names(&self, number: usize) -> Result<Vec<String>> {
        Ok(self
            .groups(number)
            .map(|(blank, tiles)| table_name(self.grid(), blank, &tiles))
            .collect())
    }

    fn trees(&self, number: usize, tables: &Tables) -> Result<Vec<Box<dyn SearchTree + '_>>> {
        let memo = tables.memo();
        let databases = memo.try_get(self.table_names(number)?, || self.open(number, tables))?;
        // The automaton takes three times as long to build for each move of its longest paths.
        let longest = match number {
            _ if self.wanted == Wanted::All => 2,
            0 => 7,
            _ if self.grid().cells() <= 16 => 9,
            _ => 11,
        };
        let automaton = memo.get(longest, || Automaton::new(longest));
        let tree = |(start, goal): (_, &Board)| {
            let (cells, blank) = (cells_on(start, goal), rules::blank(goal));
            let own = (Arc::clone(&databases), self.blanks.partition_point(|&other| other < blank));
            let solution = Box::new(move |directions: &[Direction]| {
                let moves =
                    directions.iter().map(|&direction| StraightMove { direction, count: 1 });
                self.tiles.solution_by(start, moves)
            });
            let automaton = Arc::clone(&automaton);
            Box::new(TileTree::new(self.grid(), (&cells, blank), own, automaton, solution)) as _
        };
        Ok(self.tiles.solvable_pairs().map(tree).collect())
    }
}
