//! Boards of up to 16 cells as search trees for IDA*, with additive pattern databases.

use super::notation;
use super::patterns::{self, Database, GROUPS, MAX_CELLS};
use super::rules::{self, Board, Rules};
use crate::error::Result;
use crate::puzzles::grid::Direction;
use crate::space::{MoveId, SearchTree, Solution, Tables};

/// One look-up of a board in every database.
#[derive(Clone, Copy, Default)]
struct Lookup {
    indices: [u32; GROUPS],
    distances: [u8; GROUPS],
    sum: u8,
}

/// How a look-up numbers the tiles and the cells.
struct Indexing {
    /// For each tile, its group and its offset in that group's index.
    fields: [(usize, u32); MAX_CELLS],
    cells: [u32; MAX_CELLS],
}

#[derive(Clone, Copy)]
pub struct Node {
    /// Four bits for each cell: its tile, identified by its goal cell. The blank is 0.
    tiles: u64,
    blank: u8,
    previous_blank: u8,
    /// The look-ups of the board and of its transpose. If transposition does not fix the blank's
    /// goal cell, the second repeats the first.
    lookups: [Lookup; 2],
}

pub struct TileTree {
    databases: Vec<Database>,
    indexings: [Indexing; 2],
    /// For each cell of the blank: how many moves it has, and the cells that they lead to.
    neighbours: [(u8, [u8; 4]); MAX_CELLS],
    rules: Rules,
    start: Board,
    goal: Board,
}

impl TileTree {
    /// `goal` must be reachable from `start`.
    pub fn new(rules: Rules, start: &Board, goal: &Board, tables: &dyn Tables) -> Result<Self> {
        let (grid, goal_blank) = (rules.grid, rules::blank(goal));
        let databases = patterns::open(grid, goal_blank, patterns::WITHOUT_BLANK, tables)?;
        let symmetric = grid.rows == grid.columns && grid.transpose(goal_blank) == goal_blank;
        let indexings = [false, symmetric].map(|transposed| {
            let seen = |cell: usize| if transposed { grid.transpose(cell) } else { cell };
            let mut fields = [(0, 0); MAX_CELLS];
            for (group, database) in databases.iter().enumerate() {
                for (at, &tile) in (0..).zip(&database.tiles) {
                    fields[seen(tile)] = (group, 4 * at);
                }
            }
            Indexing { fields, cells: std::array::from_fn(|cell| seen(cell) as u32) }
        });
        let mut neighbours = [(0, [0; 4]); MAX_CELLS];
        for (cell, (count, cells)) in neighbours.iter_mut().enumerate().take(grid.cells()) {
            for (_, to) in rules.blank_moves(cell) {
                cells[usize::from(*count)] = to as u8;
                *count += 1;
            }
        }
        Ok(Self {
            databases,
            indexings,
            neighbours,
            rules,
            start: start.clone(),
            goal: goal.clone(),
        })
    }

    /// A look-up after `tile` has slid from one cell to another.
    #[inline(always)]
    fn after_slide(
        &self,
        indexing: &Indexing,
        mut lookup: Lookup,
        tile: usize,
        [from, to]: [usize; 2],
    ) -> Lookup {
        let (group, offset) = indexing.fields[tile];
        lookup.indices[group] ^= (indexing.cells[from] ^ indexing.cells[to]) << offset;
        let distance = self.databases[group].distances[lookup.indices[group] as usize];
        lookup.sum =
            lookup.sum - std::mem::replace(&mut lookup.distances[group], distance) + distance;
        lookup
    }
}

impl SearchTree for TileTree {
    type Node = Node;

    fn root(&self) -> Node {
        let blank = rules::blank(&self.start);
        let (mut tiles, mut lookups) = (0, [Lookup::default(); 2]);
        for (cell, tile) in self.start.iter().enumerate().filter(|&(cell, _)| cell != blank) {
            let home = self.goal.iter().position(|other| other == tile).expect("the same tiles");
            tiles |= (home as u64) << (4 * cell);
            for (lookup, indexing) in lookups.iter_mut().zip(&self.indexings) {
                let (group, offset) = indexing.fields[home];
                lookup.indices[group] |= indexing.cells[cell] << offset;
            }
        }
        for lookup in &mut lookups {
            for (group, database) in self.databases.iter().enumerate() {
                lookup.distances[group] = database.distances[lookup.indices[group] as usize];
            }
            lookup.sum = lookup.distances.iter().sum();
        }
        Node { tiles, blank: blank as u8, previous_blank: u8::MAX, lookups }
    }

    #[inline(always)]
    fn heuristic(&self, node: &Node) -> u32 {
        node.lookups[0].sum.max(node.lookups[1].sum).into()
    }

    #[inline(always)]
    fn is_goal(&self, node: &Node) -> bool {
        node.lookups[0].sum == 0
    }

    #[inline(always)]
    fn move_count(&self, node: &Node) -> MoveId {
        self.neighbours[usize::from(node.blank) % MAX_CELLS].0.into()
    }

    #[inline(always)]
    fn child(&self, node: &Node, by: MoveId) -> Option<Node> {
        let hole = usize::from(node.blank) % MAX_CELLS;
        let blank = self.neighbours[hole].1[by as usize % 4];
        if blank == node.previous_blank {
            return None;
        }
        let from = usize::from(blank) % MAX_CELLS;
        let tile = node.tiles >> (4 * from) & 15;
        let slide = |at: usize| {
            self.after_slide(&self.indexings[at], node.lookups[at], tile as usize, [from, hole])
        };
        Some(Node {
            tiles: node.tiles ^ tile << (4 * from) ^ tile << (4 * hole),
            blank,
            previous_blank: node.blank,
            lookups: [slide(0), slide(1)],
        })
    }

    fn solution(&self, path: &[MoveId]) -> Solution {
        let directions = path.iter().scan(rules::blank(&self.start), |blank, &by| {
            let (slide, to) = self.rules.blank_moves(*blank).nth(by as usize)?;
            *blank = to;
            Some(slide.direction)
        });
        Solution {
            start: notation::write(self.rules.grid, &self.start),
            moves: directions.map(Direction::letter).collect(),
            length: path.len() as u32,
        }
    }
}
