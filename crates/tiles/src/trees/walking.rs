//! IDA* for the `multi` metric, with Takahashi's walking distance.
//!
//! A shortest solution changes its axis with every move. So there is a tree for each axis of the first
//! move, and in it the number of moves that are left to each axis is known.

use std::collections::BTreeSet;
use std::hint::select_unpredictable;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use strata_core::error::Result;
use strata_core::machine::cpu::Isa;
use strata_core::space::{Expander, MoveId, Nodes, SearchTree, Solution};
use strata_kit::grid::{Direction, Grid, StraightMove};
use strata_pdb::{TableSet, Tables, TreeSource};

use super::walking_table::{Axis, Entry, MAX_CELLS, MAX_LINES, WalkingTable, bound};
use crate::Tiles;
use crate::rules::{self, Board, Metric, Rules};

/// The most pairs of a start and a goal.
const MAX_PAIRS: usize = 64;

/// The tables are read for so many nodes before their children are made.
const NODES_AT_ONCE: usize = 64;

pub struct WalkingTrees<'a>(&'a Tiles);

/// The vertical and the horizontal axis of a board whose goal has its blank in a cell.
fn axes(grid: Grid, goal_blank: usize) -> [Axis; 2] {
    let (row, column) = grid.place(goal_blank);
    [
        Axis { lines: grid.rows, line_length: grid.columns, goal_blank: row },
        Axis { lines: grid.columns, line_length: grid.rows, goal_blank: column },
    ]
}

impl<'a> WalkingTrees<'a> {
    /// Whether they serve these `rules`, with so many `pairs` of a start and a goal.
    pub fn apply_to(rules: Rules, pairs: usize) -> bool {
        let Grid { rows, columns } = rules.grid;
        let fits = rows * columns <= MAX_CELLS && rows.max(columns) <= MAX_LINES;
        fits && pairs <= MAX_PAIRS && rules.metric == Metric::Multi && !rules.is_line()
    }

    pub fn new(tiles: &'a Tiles) -> Option<Self> {
        Self::apply_to(tiles.rules, tiles.starts.len() * tiles.goals.len()).then_some(Self(tiles))
    }

    /// Each of these has a table.
    fn axes(&self) -> BTreeSet<Axis> {
        self.0.goal_blanks().into_iter().flat_map(|blank| axes(self.0.rules.grid, blank)).collect()
    }
}

impl TreeSource for WalkingTrees<'_> {
    fn heuristic(&self) -> &'static str {
        "walking"
    }

    fn is_preferred(&self) -> bool {
        self.0.prefers_trees()
    }

    fn family(&self) -> u64 {
        0
    }

    fn least_memory(&self) -> u64 {
        self.axes().into_iter().map(Axis::table_bytes).sum()
    }

    fn table_set(&self, number: usize) -> Option<TableSet> {
        (number == 0).then(|| TableSet { bytes: self.least_memory(), ..TableSet::default() })
    }

    fn table_names(&self, _number: usize) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn trees(&self, _number: usize, tables: &Tables) -> Result<Vec<Box<dyn SearchTree + '_>>> {
        let build = || Vec::from_iter(self.axes().into_iter().map(WalkingTable::new).map(Arc::new));
        let tables = tables.memo().get(self.axes(), build);
        let tree =
            |start, goal, axis| Box::new(WalkingTree::new(self.0, &tables, start, goal, axis)) as _;
        let pairs = self.0.solvable_pairs();
        Ok(pairs.flat_map(|(start, goal)| [0, 1].map(|axis| tree(start, goal, axis))).collect())
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Node {
    /// Four bits for each cell: the goal cell of its tile, XORed with that of the blank.
    board: u64,
    /// The entry for the axis of the next move, and for the other one.
    entries: [Entry; 2],
    /// Twice the cell of the blank, plus the axis of the next move.
    turn: u64,
}

/// A move, seen as the last step of its blank. The moves of one way are listed from the shortest up.
#[derive(Clone, Copy, Default)]
struct Slide {
    /// For each value of a cell, the number in the table of the step past that tile.
    steps: [u8; MAX_CELLS],
    /// The cells of all tiles that slide, and the rotation of the board that moves them.
    cells: u64,
    rotation: u32,
    /// The offset on the board of the last of those cells.
    offset: u32,
    is_shortest: bool,
    next_turn: u8,
    id: MoveId,
}

struct WalkingTree<'a> {
    tiles: &'a Tiles,
    start: &'a Board,
    /// For each axis.
    tables: [Arc<WalkingTable>; 2],
    /// The moves of each turn. They are one fewer than the lines of its axis.
    slides: [[Slide; MAX_LINES - 1]; 2 * MAX_CELLS],
    goal: u64,
    root: [u64; 3],
}

impl<'a> WalkingTree<'a> {
    fn new(
        tiles: &'a Tiles,
        tables: &[Arc<WalkingTable>],
        start: &'a Board,
        goal: &Board,
        first_axis: usize,
    ) -> Self {
        let (grid, blank, goal_blank) = (tiles.rules.grid, rules::blank(start), rules::blank(goal));
        let tables = axes(grid, goal_blank).map(|axis| {
            Arc::clone(tables.iter().find(|table| table.axis == axis).expect("one for each axis"))
        });
        let line = |cell: usize, axis: usize| <[usize; 2]>::from(grid.place(cell))[axis];
        let mut slides = [[Slide::default(); MAX_LINES - 1]; 2 * MAX_CELLS];
        for (turn, slides) in slides.iter_mut().enumerate().take(2 * grid.cells()) {
            let (blank, axis, mut slides) = (turn / 2, turn % 2, slides.iter_mut());
            for way in [0, 1] {
                let step =
                    |value: usize| tables[axis].step_number(way, line(value ^ goal_blank, axis));
                let (mut cells, mut last) = (0, blank);
                for (count, cell) in (1..).zip(grid.ray(blank, Direction::ALL[2 * axis + way])) {
                    cells |= 15 << (4 * cell);
                    *slides.next().expect("no more than the lines") = Slide {
                        steps: std::array::from_fn(step),
                        cells,
                        rotation: 4 * (last + MAX_CELLS - cell) as u32,
                        offset: 4 * cell as u32,
                        is_shortest: count == 1,
                        next_turn: (2 * cell + 1 - axis) as u8,
                        id: (4 * count + 2 * axis + way) as MoveId,
                    };
                    last = cell;
                }
            }
        }

        let homes = super::cells_on(goal, start);
        let entry = |axis: usize| {
            let tiles = homes.iter().enumerate().filter(|&(cell, _)| cell != blank);
            let lines = tiles.map(|(cell, &home)| (line(cell, axis), line(home, axis)));
            tables[axis].entry(lines, line(blank, axis))
        };
        let pack = |homes: &[usize]| {
            homes.iter().rev().fold(0, |board, home| board << 4 | (home ^ goal_blank) as u64)
        };
        let root = Node {
            board: pack(&homes),
            entries: [entry(first_axis), entry(1 - first_axis)],
            turn: (2 * blank + first_axis) as u64,
        };
        let goal = pack(&Vec::from_iter(0..grid.cells()));
        Self { tiles, start, tables, slides, goal, root: bytemuck::cast(root) }
    }

    /// Expands `parents`, which begin with number `first`. All have their next move on one axis.
    #[inline(always)]
    fn expand_some(
        &self,
        first: u32,
        parents: &[Node],
        moves_left: u32,
        children: &mut Nodes,
    ) -> usize {
        let table = &*self.tables[parents[0].turn as usize % 2];
        let slides = |node: &Node| &self.slides[node.turn as usize % (2 * MAX_CELLS)];
        let moves = (table.axis.lines - 1).min(MAX_LINES - 1);
        // Each move is noted, and is kept or not without a branch.
        let (mut notes, mut kept) = ([(0, 0u16, 0u16); NODES_AT_ONCE * (MAX_LINES - 1)], 0);
        for (parent, node) in (0..).zip(parents) {
            let mut entry = 0;
            for (number, slide) in (0..).zip(&slides(node)[..moves]) {
                let before = select_unpredictable(slide.is_shortest, node.entries[0], entry);
                entry = table
                    .after(before, slide.steps[(node.board >> slide.offset) as usize % MAX_CELLS]);
                notes[kept % notes.len()] = (entry, parent, number);
                kept += usize::from(bound(entry) <= moves_left / 2);
            }
        }
        let move_of = |&(entry, parent, number): &(Entry, u16, u16)| {
            let node = &parents[usize::from(parent)];
            let slide = &slides(node)[usize::from(number) % (MAX_LINES - 1)];
            let board =
                node.board & !slide.cells | (node.board & slide.cells).rotate_left(slide.rotation);
            let child =
                Node { board, entries: [node.entries[1], entry], turn: slide.next_turn.into() };
            (child, (first + u32::from(parent), slide.id))
        };
        for (child, link) in notes[..kept].iter().map(move_of) {
            if moves_left > 0 || child.board == self.goal {
                children.words.extend(bytemuck::cast::<_, [u64; 3]>(child));
                children.links.push(link);
            }
        }
        parents.len() * moves
    }
}

impl SearchTree for WalkingTree<'_> {
    fn root(&self) -> &[u64] {
        &self.root
    }

    fn next_length(&self, at_least: u32) -> u32 {
        let [first, second] = bytemuck::cast::<_, Node>(self.root).entries.map(bound);
        // Only the vertical tree has the solution of no moves.
        let least = (self.root[2] % 2) as u32;
        at_least.max(least).max((2 * first).saturating_sub(1)).max(2 * second)
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(self)
    }

    fn solution(&self, path: &[MoveId]) -> Option<Solution> {
        let slide = |&id: &MoveId| StraightMove {
            direction: Direction::ALL[id as usize % 4],
            count: id as usize / 4,
        };
        let is_solved = !path.is_empty() || self.root[0] == self.goal;
        is_solved.then(|| self.tiles.solution_by(self.start, path.iter().map(slide)))?
    }
}

impl Expander for &WalkingTree<'_> {
    fn expand(&mut self, parents: &[u64], moves_left: u32, children: &mut Nodes) -> u64 {
        let parents = bytemuck::cast_slice::<u64, Node>(parents).chunks(NODES_AT_ONCE);
        Isa::best().run(
            #[inline(always)]
            || {
                let mut generated = 0;
                for (first, parents) in (0..).step_by(NODES_AT_ONCE).zip(parents) {
                    generated += self.expand_some(first, parents, moves_left, children) as u64;
                }
                generated
            },
        )
    }
}
