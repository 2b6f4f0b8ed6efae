//! The search tree of a board, with additive pattern databases.
//!
//! Every move changes the distance of one group by exactly 1. So a table holds only the second bit of
//! each distance, which tells whether it went up or down. A board is also looked up in a mirror image,
//! if one keeps the goal's blank in its place. Those are its two *views*.

use std::sync::Arc;

use strata_core::machine::cpu::{Isa, prefetch};
use strata_core::space::{Expander, MoveId, Nodes, SearchTree, Solution};
use strata_kit::grid::{Direction, Grid};
use strata_pdb::PatternTable;

use super::automaton::{Automaton, REDUNDANT};
use super::placements::{MAX_CELLS, Placements, Regions, column};

/// Gives the solution that makes some moves, if they solve the position.
type Finish<'a> = dyn Fn(&[Direction]) -> Option<Solution> + Sync + 'a;

/// In a table of cells: off the board.
const NO_CELL: u8 = u8::MAX;

/// The pattern database of one group. A tile is known by its goal cell.
pub struct Database {
    pub tiles: Vec<usize>,
    pub placements: Arc<Placements>,
    pub table: PatternTable,
    /// The bit of the goal.
    pub goal: usize,
}

/// The occupied cells, the column and the distance of a group, in one word of a node.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(8))]
struct Group {
    occupied: u32,
    column: u16,
    distance: u16,
}

/// The first word of a node. The groups of each view follow.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(8))]
struct Head {
    /// The state of the automaton, above a byte with the blank's cell.
    path: u32,
    /// The sum of the distances of each view.
    sums: [u16; 2],
}

/// The occupied cells and the column of a group whose tiles are in these `cells`.
pub fn place(cells: &[usize]) -> (u32, u16) {
    let mut order = Vec::from_iter(0..cells.len() as u8);
    order.sort_by_key(|&tile| cells[usize::from(tile)]);
    (cells.iter().map(|cell| 1 << cell).sum(), column(&order))
}

impl Database {
    #[inline(always)]
    fn second_bit(&self, bit: usize) -> u16 {
        u16::from(self.table[bit / 8] >> (bit % 8) & 1)
    }

    /// The group with its whole distance, which is found by walking to the goal.
    fn look_up(&self, grid: Grid, cells: &[usize], mut blank: u32) -> Group {
        let colour = |cells: &[usize]| {
            cells.iter().map(|&cell| cell / grid.columns + cell % grid.columns).sum::<usize>()
        };
        let (placements, first) = (&*self.placements, place(cells));
        let bit = |(occupied, column), blank| {
            placements.bit(placements.regions(occupied).row(blank), column)
        };
        let (mut state, mut distance) = (first, 0);
        let mut remainder = 2 * self.second_bit(bit(state, blank))
            + (colour(cells) + colour(&self.tiles)) as u16 % 2;
        while bit(state, blank) != self.goal {
            (remainder, distance) = ((remainder + 3) % 4, distance + 1);
            let mut successors =
                placements.slides(placements.regions(state.0).row(blank)).map(|(from, to)| {
                    let (occupied, map) = placements.slide(state.0, from, to);
                    ((occupied, placements.maps.sources[map][usize::from(state.1)]), from)
                });
            let is_nearer =
                |&(state, blank): &_| self.second_bit(bit(state, blank)) == remainder / 2;
            let nearer = successors.find(is_nearer).expect("the goal is reachable");
            drop(successors);
            (state, blank) = nearer;
        }
        Group { occupied: first.0, column: first.1, distance }
    }
}

pub struct TileTree<'a> {
    databases: Arc<Vec<Vec<Database>>>,
    /// The place in `databases` of those for this goal.
    own: usize,
    automaton: Arc<Automaton>,
    /// For each view, the image of each cell.
    views: Vec<[u8; MAX_CELLS]>,
    /// For each cell and direction, the next cell.
    steps: [[u8; 4]; MAX_CELLS],
    root: Vec<u64>,
    solution: Box<Finish<'a>>,
}

/// The identity, and a reflection that keeps `blank` in its place if there is one.
fn views(grid: Grid, blank: usize) -> Vec<[u8; MAX_CELLS]> {
    let (last_row, last_column) = (grid.rows - 1, grid.columns - 1);
    let image = |reflection: usize, cell: usize| {
        let (row, column) = grid.place(cell % grid.cells());
        let places = [
            (row, column),
            (last_row - row, column),
            (row, last_column - column),
            (column, row),
            (last_column - column, last_row - row),
        ];
        places[reflection].0 * grid.columns + places[reflection].1
    };
    let reflections = 0..if grid.rows == grid.columns { 5 } else { 3 };
    let kept = reflections.filter(|&reflection| image(reflection, blank) == blank).take(2);
    kept.map(|reflection| std::array::from_fn(|cell| image(reflection, cell) as u8)).collect()
}

impl<'a> TileTree<'a> {
    /// `cells` has, for each cell of the goal, the cell in which its tile starts. The goal must be
    /// reachable.
    pub fn new(
        grid: Grid,
        (cells, goal_blank): (&[usize], usize),
        (databases, own): (Arc<Vec<Vec<Database>>>, usize),
        automaton: Arc<Automaton>,
        solution: Box<Finish<'a>>,
    ) -> Self {
        let (views, blank) = (views(grid, goal_blank), cells[goal_blank]);
        let (mut root, mut sums) = (vec![0], [0; 2]);
        for (view, sum) in views.iter().zip(&mut sums) {
            for database in &databases[own] {
                let seen = |&tile: &usize| usize::from(view[cells[usize::from(view[tile])]]);
                let group = database.look_up(
                    grid,
                    &Vec::from_iter(database.tiles.iter().map(seen)),
                    view[blank].into(),
                );
                *sum += group.distance;
                root.push(bytemuck::cast(group));
            }
        }
        root[0] = bytemuck::cast(Head { path: blank as u32, sums });
        let steps = std::array::from_fn(|cell| {
            let step = |direction| grid.ray(cell % grid.cells(), direction).next();
            Direction::ALL.map(|direction| step(direction).map_or(NO_CELL, |to| to as u8))
        });
        Self { databases, own, automaton, views, steps, root, solution }
    }
}

impl SearchTree for TileTree<'_> {
    fn root(&self) -> &[u64] {
        &self.root
    }

    fn next_length(&self, at_least: u32) -> u32 {
        let [first, second] = bytemuck::cast::<_, Head>(self.root[0]).sums.map(u32::from);
        let length = at_least.max(first).max(second);
        length + ((length ^ first) & 1)
    }

    fn expander(&self) -> Box<dyn Expander + '_> {
        Box::new(Batch {
            tree: self,
            databases: &self.databases[self.own],
            children: Vec::new(),
            probes: Vec::new(),
        })
    }

    fn solution(&self, path: &[MoveId]) -> Option<Solution> {
        (self.solution)(&Vec::from_iter(path.iter().map(|&by| Direction::ALL[by as usize])))
    }
}

#[derive(Clone, Copy)]
struct Child {
    head: Head,
    /// For each view, the group that has moved, and its word in the node.
    groups: [Group; 2],
    words: [u8; 2],
    parent: u16,
    direction: u8,
    /// The cell to which a tile has slid.
    filled: u8,
}

/// A look-up in flight.
struct Probe<'a> {
    database: &'a Database,
    regions: &'a Regions,
    blank: u32,
    bit: usize,
}

struct Batch<'a> {
    tree: &'a TileTree<'a>,
    databases: &'a [Database],
    children: Vec<Child>,
    probes: Vec<Probe<'a>>,
}

impl Expander for Batch<'_> {
    fn expand(&mut self, parents: &[u64], moves_left: u32, nodes: &mut Nodes) -> u64 {
        Isa::best().run(
            #[inline(always)]
            || {
                self.list(parents);
                let generated = self.children.len() as u64;
                for view in 0..self.tree.views.len() {
                    self.prune(parents, view % 2, moves_left);
                }
                let words = self.tree.root.len();
                for child in &self.children {
                    let first = nodes.words.len();
                    nodes
                        .words
                        .extend_from_slice(&parents[usize::from(child.parent) * words..][..words]);
                    let node = &mut nodes.words[first..];
                    for view in 0..2 {
                        node[usize::from(child.words[view])] = bytemuck::cast(child.groups[view]);
                    }
                    // This also repairs the word that a missing view has overwritten.
                    node[0] = bytemuck::cast(child.head);
                    nodes.links.push((child.parent.into(), child.direction.into()));
                }
                generated
            },
        )
    }
}

impl Batch<'_> {
    #[inline(always)]
    fn list(&mut self, parents: &[u64]) {
        let TileTree { automaton, steps, root, .. } = self.tree;
        let blank: Head = bytemuck::Zeroable::zeroed();
        let empty = Child {
            head: blank,
            groups: Default::default(),
            words: [0; 2],
            parent: 0,
            direction: 0,
            filled: 0,
        };
        self.children.resize(4 * parents.len() / root.len(), empty);
        let (children, mut count) = (&mut self.children[..], 0);
        for (parent, node) in (0..).zip(parents.chunks_exact(root.len())) {
            let Head { path, sums } = bytemuck::cast(node[0]);
            let (cells, states) =
                (steps[path as usize % MAX_CELLS], automaton.0[path as usize >> 8]);
            for (direction, (cell, state)) in (0..).zip(cells.into_iter().zip(states)) {
                let head = Head { path: state << 8 | u32::from(cell), sums };
                children[count] = Child { head, parent, direction, filled: path as u8, ..empty };
                count += usize::from((cell != NO_CELL) & (state != REDUNDANT));
            }
        }
        self.children.truncate(count);
    }

    /// Moves the tile in one view of each child, and drops those that are then too far from the goal.
    #[inline(always)]
    fn prune(&mut self, parents: &[u64], view: usize, moves_left: u32) {
        let (cells, words, count) =
            (&self.tree.views[view], self.tree.root.len(), self.databases.len());
        self.probes.clear();
        for child in &mut self.children {
            let [from, to] = [child.head.path as u8, child.filled]
                .map(|cell| u32::from(cells[usize::from(cell) % MAX_CELLS]));
            let first = 1 + view * count;
            let groups: &[Group] = bytemuck::cast_slice(
                &parents[usize::from(child.parent) * words + first..][..count],
            );
            let mut number = 0;
            for (at, group) in groups.iter().enumerate().skip(1) {
                number =
                    std::hint::select_unpredictable(group.occupied >> from & 1 == 1, at, number);
            }
            let (group, database) = (groups[number], &self.databases[number]);
            let (occupied, map) = database.placements.slide(group.occupied, from, to);
            let column = database.placements.maps.sources[map][usize::from(group.column)];
            (child.groups[view], child.words[view]) =
                (Group { occupied, column, ..group }, (first + number) as u8);
            let regions = database.placements.regions(occupied);
            prefetch(regions);
            self.probes.push(Probe { database, regions, blank: from, bit: 0 });
        }
        for (probe, child) in self.probes.iter_mut().zip(&self.children) {
            probe.bit = probe
                .database
                .placements
                .bit(probe.regions.row(probe.blank), child.groups[view].column);
            prefetch(&probe.database.table[probe.bit / 8]);
        }
        let (children, mut kept) = (&mut self.children[..], 0);
        for (at, probe) in self.probes.iter().enumerate() {
            let (before, sum) = (children[at].groups[view].distance, children[at].head.sums[view]);
            let saving = 2 * (((before + 1) >> 1 ^ probe.database.second_bit(probe.bit)) & 1);
            children[kept] = children[at];
            children[kept].groups[view].distance = before + 1 - saving;
            children[kept].head.sums[view] = sum + 1 - saving;
            kept += usize::from(u32::from(sum + 1 - saving) <= moves_left);
        }
        self.children.truncate(kept);
    }
}
