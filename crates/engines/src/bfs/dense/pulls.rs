//! Pull-based expansion of rows: each destination row ORs in the source rows that have a move into
//! it. One such OR is a *pull*.
//!
//! A full destination row is skipped. So is a source row that gained no state in the last layer,
//! since its states were pulled before.

use std::ops::Range;

use strata_core::bits::ones;
use strata_core::machine::cpu::Isa;
use strata_core::rank::shuffle::Shuffle;
use strata_core::space::{Edge, EdgeTable, Layout, RowMaps, Rows};

use super::puller::{ListedRow, PreparedRows};

/// A row is nearly full if it lacks at most one in this many of its states.
const NEARLY_FULL: u32 = 16;

/// More changed flags than this are packed into bits, which fit a cache better.
const CACHED_FLAGS: usize = 1 << 17;

/// A row with at most this many edges is listed edge by edge, without such bits.
const FEW_EDGES: usize = 4;

/// The unchanged rows are pulled too if they are at most one in this many.
const FEW: usize = 32;

/// The population count and the changed flag of each row of one array.
pub struct RowStats {
    pub counts: Vec<u32>,
    /// Whether the row may have gained a state in its side's latest layer.
    pub changed: Vec<bool>,
}

impl RowStats {
    pub fn new(rows: u64) -> Self {
        Self { counts: vec![0; rows as usize], changed: vec![false; rows as usize] }
    }

    /// The memory that the statistics of both sides take.
    pub fn bytes(layout: Layout) -> u64 {
        layout.rows.iter().sum::<u64>() * (size_of::<u32>() + size_of::<bool>()) as u64
    }

    /// Recounts a row whose history is unknown, and marks it as changed unless it is empty.
    pub fn recount(&mut self, row: usize, bits: &[u64]) {
        self.counts[row] = Isa::best().population(bits) as u32;
        self.changed[row] = self.counts[row] > 0;
    }

    /// The number of states that some `rows` of a `side` of `space` stand for.
    pub fn states(&self, space: &dyn Rows, side: usize, rows: Range<usize>) -> u64 {
        let Some(symmetry) = space.symmetry() else { return population(&self.counts[rows]) };
        let weighted = self.counts[rows.clone()].iter().zip(&symmetry.weights(side)[rows]);
        weighted.map(|(&count, &weight)| u64::from(count) * u64::from(weight)).sum()
    }

    pub fn changed_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.changed.len()).filter(|&row| self.changed[row])
    }
}

pub fn population(counts: &[u32]) -> u64 {
    counts.iter().copied().map(u64::from).sum()
}

/// A summary of the changed rows of the source, which makes listing faster.
#[derive(Default)]
pub struct Changes {
    packed_flags: Vec<u64>,
    /// True if so many rows have changed that it is cheaper to pull the others too.
    is_everywhere: bool,
    /// If few rows have changed, these are the only ones that can need a pull, ascending.
    neighbours: Option<Vec<usize>>,
}

impl Changes {
    pub fn new(space: &dyn Rows, source: &RowStats) -> Self {
        // Sums of bytes are quicker than sums of words.
        let count = |flags: &[bool]| flags.iter().map(|&flag| u8::from(flag)).sum::<u8>() as usize;
        let (rows, changed) =
            (source.changed.len(), source.changed.chunks(128).map(count).sum::<usize>());
        let mut this = Self::default();
        if rows - changed <= rows / FEW && matches!(space.row_maps(), RowMaps::Columns(_)) {
            this.is_everywhere = true;
        } else if rows > CACHED_FLAGS && space.most_edges() > FEW_EDGES {
            let pack = |flags: &[bool]| {
                flags.iter().rev().fold(0, |word, &flag| 2 * word + u64::from(flag))
            };
            this.packed_flags = source.changed.chunks(64).map(pack).collect();
        }
        if space.has_opposite_edges() && changed * space.most_edges() <= rows / 4 {
            let (mut neighbours, mut edges) = (Vec::from_iter(source.changed_rows()), Vec::new());
            neighbours.iter().for_each(|&row| space.edges(0, row as u32, &mut edges));
            neighbours.extend(edges.iter().map(|edge| edge.row as usize));
            neighbours.sort_unstable();
            neighbours.dedup();
            this.neighbours = Some(neighbours);
        }
        this
    }

    /// The rows among `rows` that can need a pull.
    pub fn candidates(&self, rows: Range<usize>) -> impl Iterator<Item = usize> {
        let (few, all) = match &self.neighbours {
            Some(all) => {
                let place = |first| all.partition_point(|&row| row < first);
                (&all[place(rows.start)..place(rows.end)], 0..0)
            }
            None => (&[][..], rows),
        };
        few.iter().copied().chain(all)
    }
}

/// The pulls that some rows need.
#[derive(Default)]
pub struct PullBatch {
    pub edges: Vec<Edge>,
    /// Each row that needs a pull, in ascending order, with its range of `edges`.
    pub rows: Vec<ListedRow>,
}

impl PullBatch {
    pub fn clear(&mut self) {
        self.edges.clear();
        self.rows.clear();
    }

    /// Keeps only the `wanted` ones among the pulls of `row`, which must have been listed last.
    /// Returns whether it has later ones.
    #[inline(always)]
    pub fn keep(&mut self, row: usize, wanted: Range<usize>) -> bool {
        let Some((_, own)) = self.rows.last_mut().filter(|last| last.0 == row) else {
            return false;
        };
        let Range { start, end } = *own;
        *own = end.min(start + wanted.start)..end.min(start + wanted.end);
        own.end < end
    }
}

/// Lists the pulls of one layer. Each thread has a copy.
#[derive(Clone, Copy)]
pub struct RowExpander<'a> {
    space: &'a dyn Rows,
    table: Option<&'a EdgeTable>,
    /// Whether a row also pulls the same row of the source, which has all its states so far.
    pulls_itself: bool,
    has_few_edges: bool,
    full: u32,
    side: usize,
    source: &'a RowStats,
    packed_flags: &'a [u64],
    pulls_all: bool,
}

impl<'a> RowExpander<'a> {
    /// `side` is that of the destination.
    pub fn new(rows: &'a PreparedRows, side: usize, source: &'a RowStats) -> Self {
        let space = &*rows.space;
        Self {
            space,
            table: space.edge_table(side),
            pulls_itself: !space.layout().bipartite,
            has_few_edges: space.most_edges() <= FEW_EDGES,
            full: rows.row_states(),
            side,
            source,
            packed_flags: &[],
            pulls_all: false,
        }
    }

    /// The same, with only the pulls that moves make.
    pub fn of_moves(rows: &'a PreparedRows, side: usize, source: &'a RowStats) -> Self {
        Self { pulls_itself: false, ..Self::new(rows, side, source) }
    }

    pub fn knowing(self, changes: &'a Changes) -> Self {
        let pulls_all = changes.is_everywhere && self.pulls_itself;
        Self { packed_flags: &changes.packed_flags, pulls_all, ..self }
    }

    /// Adds to `batch` the pulls of `row`, whose population is `count`.
    #[inline(always)]
    pub fn list(&self, row: usize, count: u32, PullBatch { edges, rows }: &mut PullBatch) {
        if count == self.full {
            return;
        }
        let (begin, RowStats { counts, changed }) = (edges.len(), self.source);
        if let Some(table) = self.table.filter(|_| !self.pulls_itself && self.has_few_edges) {
            for edge in table.of(row).iter().filter(|edge| changed[edge.row as usize]) {
                edges.push(*edge);
            }
            return rows.extend((edges.len() > begin).then_some((row, begin..edges.len())));
        }
        edges.push(Edge { row: row as u32, shuffle: Shuffle::default() });
        match self.table {
            _ if self.pulls_itself && counts[row] == self.full => {}
            Some(table) => edges.extend_from_slice(table.of(row)),
            None => self.space.edges(self.side, row as u32, edges),
        }
        if self.pulls_all {
            return rows.push((row, begin..edges.len()));
        }
        let (listed, mut kept) =
            (&mut edges[begin..], usize::from(self.pulls_itself && changed[row]));
        let is_needed = |edge: &Edge| {
            let row = edge.row as usize;
            let packed = self.packed_flags.get(row / 64);
            packed.map_or_else(|| changed[row], |word| word >> (row % 64) & 1 == 1)
        };
        // The flags are read before any edge moves, so that their cache misses overlap.
        for first in (1..listed.len()).step_by(64) {
            let some = &listed[first..listed.len().min(first + 64)];
            let needed =
                some.iter().rev().fold(0, |mask, edge| 2 * mask + u64::from(is_needed(edge)));
            if kept == first && needed.count_ones() as usize == some.len() {
                kept += some.len();
                continue;
            }
            for at in ones(needed) {
                listed[kept] = listed[first + at as usize];
                kept += 1;
            }
        }
        edges.truncate(begin + kept);
        if kept > 0 {
            rows.push((row, begin..edges.len()));
        }
    }

    /// True if the first few pulls of `row` are likely to fill it.
    #[inline(always)]
    pub fn is_nearly_full(&self, row: usize) -> bool {
        self.pulls_itself && self.source.counts[row] >= self.full - self.full / NEARLY_FULL
    }

    /// Whether `row` has a new state, now that its population has gone from `before` to `count`.
    #[inline(always)]
    pub fn has_gained(&self, row: usize, before: u32, count: u32) -> bool {
        count != if self.pulls_itself { self.source.counts[row] } else { before }
    }
}
