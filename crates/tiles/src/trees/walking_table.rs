//! The table of Takahashi's walking distance for one axis. It knows only how many tiles of each goal line
//! are in each line, and gives the number of moves along the axis that this needs.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// The largest boards. A board has a word, with four bits for each cell.
pub const MAX_CELLS: usize = 16;
pub const MAX_LINES: usize = 5;

/// For each line and each goal line, four bits with the number of such tiles.
type Counts = u128;

fn one_tile(line: usize, goal_line: usize) -> Counts {
    1 << (4 * (line * MAX_LINES + goal_line))
}

/// The counts, and the line of the blank.
type Position = (Counts, usize);

/// A position of a table: the index of its first step, above [`BOUND_BITS`] with its distance.
pub type Entry = u32;
const BOUND_BITS: u32 = 6;

pub fn bound(entry: Entry) -> u32 {
    entry % (1 << BOUND_BITS)
}

/// An axis, as its table sees it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Axis {
    pub lines: usize,
    pub line_length: usize,
    /// The line in which the goal has its blank.
    pub goal_blank: usize,
}

impl Axis {
    fn most_positions(self) -> usize {
        match (self.lines, self.line_length) {
            (5, 3) => 352_560,
            (5, _) => 11_010,
            (4, 4) => 24_964,
            _ => 4_324,
        }
    }

    /// The most memory that the table takes, also while it is built.
    pub fn table_bytes(self) -> u64 {
        // An `IndexSet` keeps a hash beside each position, and up to 21 bytes in its index.
        let (listed, building) = (size_of::<(u64, Position)>() + 21, 24);
        (self.most_positions() * (listed + 2 * self.lines * size_of::<Entry>() + building)) as u64
    }

    /// The position after the blank has gone one line `way` 0 or 1, past a tile of `goal_line`.
    fn step(self, (counts, blank): Position, way: usize, goal_line: usize) -> Option<Position> {
        let from = (blank + 2 * way).checked_sub(1).filter(|&from| from < self.lines)?;
        let taken = one_tile(from, goal_line);
        (counts & (15 * taken) != 0).then(|| (counts - taken + one_tile(blank, goal_line), from))
    }
}

pub struct WalkingTable {
    pub axis: Axis,
    positions: IndexSet<Position, FxBuildHasher>,
    /// For each position, each way and each goal line, the entry after that step.
    steps: Vec<Entry>,
    bounds: Vec<u8>,
}

impl WalkingTable {
    pub fn new(axis: Axis) -> Self {
        let (Axis { lines, line_length, goal_blank }, most) = (axis, axis.most_positions());
        let full: Counts =
            (0..lines).map(|line| line_length as Counts * one_tile(line, line)).sum();
        let mut positions = IndexSet::with_capacity_and_hasher(most, FxBuildHasher);
        positions.insert((full - one_tile(goal_blank, goal_blank), goal_blank));
        let mut steps = Vec::with_capacity(most * 2 * lines);
        while let Some(&position) = positions.get_index(steps.len() / (2 * lines)) {
            steps.extend((0..2 * lines).map(|at| {
                let next = axis.step(position, at / lines, at % lines);
                next.map_or(u32::MAX, |next| positions.insert_full(next).0 as u32)
            }));
        }
        let mut table =
            Self { axis, positions, bounds: distances(&steps, lines), steps: Vec::new() };
        for step in steps.iter_mut().filter(|step| **step != u32::MAX) {
            *step = table.entry_at(*step as usize);
        }
        table.steps = steps;
        table
    }

    fn entry_at(&self, number: usize) -> Entry {
        ((number * 2 * self.axis.lines) as u32) << BOUND_BITS | u32::from(self.bounds[number])
    }

    /// The entry of a board from which the goal can be reached. Each of its `tiles` is given by its line and
    /// its goal line.
    pub fn entry(&self, tiles: impl Iterator<Item = (usize, usize)>, blank: usize) -> Entry {
        let counts = tiles.map(|(line, goal_line)| one_tile(line, goal_line)).sum();
        self.entry_at(self.positions.get_index_of(&(counts, blank)).expect("the goal is reachable"))
    }

    /// The number of the step `way` 0 or 1, past a tile of `goal_line`.
    pub fn step_number(&self, way: usize, goal_line: usize) -> u8 {
        (way * self.axis.lines + goal_line) as u8
    }

    #[inline(always)]
    pub fn after(&self, entry: Entry, step_number: u8) -> Entry {
        self.steps[(entry >> BOUND_BITS) as usize + usize::from(step_number)]
    }
}

/// The distance of each position from position 0, where a move is any number of `steps` one way.
fn distances(steps: &[u32], lines: usize) -> Vec<u8> {
    let (mut bounds, mut layer) = (vec![u8::MAX; steps.len() / (2 * lines)], vec![0u32]);
    bounds[0] = 0;
    while let Some(&first) = layer.first() {
        let (distance, mut next) = (bounds[first as usize] + 1, Vec::new());
        for way in [0, 1] {
            let after = |&number: &u32| &steps[(2 * number as usize + way) * lines..][..lines];
            let mut ends = layer.clone();
            while !ends.is_empty() {
                ends =
                    ends.iter().flat_map(after).copied().filter(|&end| end != u32::MAX).collect();
                ends.sort_unstable();
                ends.dedup();
                for &end in &ends {
                    if bounds[end as usize] == u8::MAX {
                        bounds[end as usize] = distance;
                        next.push(end);
                    }
                }
            }
        }
        layer = next;
    }
    bounds
}

#[test]
fn no_table_is_larger_than_its_memory_allows_for() {
    let shapes =
        (2..=MAX_LINES).flat_map(|lines| (2..=MAX_LINES).map(move |length| (lines, length)));
    for (lines, line_length) in shapes.filter(|(lines, length)| lines * length <= MAX_CELLS) {
        // The number of positions does not depend on the line of the goal's blank.
        let table = WalkingTable::new(Axis { lines, line_length, goal_blank: lines - 1 });
        assert!(table.positions.len() <= table.axis.most_positions());
        assert!(table.bounds.iter().all(|&bound| bound < 1 << BOUND_BITS));
    }
}
