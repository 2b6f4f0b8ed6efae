//! Pull-based expansion of rows: each destination row ORs in the source rows that have a move into
//! it. One such OR is a *pull*.
//!
//! A full destination row is skipped. So is a source row that gained no state in the last layer,
//! since its states were pulled before.

use std::ops::Range;

use super::puller::{ListedRow, PreparedRows};
use crate::machine::cpu::Isa;
use crate::rank::shuffle::Shuffle;
use crate::space::{Edge, EdgeTable, Layout, Rows};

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

    /// The number of states that some `rows` of `space` stand for.
    pub fn states(&self, space: &dyn Rows, rows: Range<usize>) -> u64 {
        let Some(symmetry) = space.symmetry() else { return population(&self.counts[rows]) };
        let weighted = self.counts[rows.clone()].iter().zip(&symmetry.weights()[rows]);
        weighted.map(|(&count, &weight)| u64::from(count) * u64::from(weight)).sum()
    }

    pub fn changed_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.changed.len()).filter(|&row| self.changed[row])
    }
}

pub fn population(counts: &[u32]) -> u64 {
    counts.iter().copied().map(u64::from).sum()
}

/// The pulls that some rows need.
#[derive(Default)]
pub struct PullBatch {
    pub edges: Vec<Edge>,
    /// Each row that needs a pull, in ascending order, with its range of `edges`.
    pub rows: Vec<ListedRow>,
    /// Scratch space for the edges of one row, if the space has no edge table.
    found: Vec<Edge>,
}

impl PullBatch {
    pub fn clear(&mut self) {
        self.edges.clear();
        self.rows.clear();
    }
}

/// Lists the pulls of one layer. Each thread has a copy.
#[derive(Clone, Copy)]
pub struct RowExpander<'a> {
    space: &'a dyn Rows,
    table: Option<&'a EdgeTable>,
    bipartite: bool,
    full: u32,
    side: usize,
    source: &'a RowStats,
    /// Whether each row is computed from zero, instead of being added to its previous contents.
    from_scratch: bool,
}

impl<'a> RowExpander<'a> {
    /// `side` is that of the destination.
    pub fn new(
        rows: &'a PreparedRows,
        side: usize,
        source: &'a RowStats,
        from_scratch: bool,
    ) -> Self {
        let space = &*rows.space;
        Self {
            space,
            table: space.edge_table(side),
            bipartite: space.layout().bipartite,
            full: rows.row_states(),
            side,
            source,
            from_scratch,
        }
    }

    /// Adds to `batch` the pulls of `row`, whose population is `count`.
    #[inline(always)]
    pub fn list(&self, row: usize, count: u32, PullBatch { edges, rows, found }: &mut PullBatch) {
        if count == self.full {
            return;
        }
        let (begin, RowStats { counts, changed }) = (edges.len(), self.source);
        let others = match self.table {
            _ if !self.bipartite && counts[row] == self.full => &[],
            Some(table) => table.of(row),
            None => {
                found.clear();
                self.space.edges(self.side, row as u32, found);
                &found[..]
            }
        };
        // A row computed from zero must regain its old states. They are in the same row of the
        // source or, in a bipartite layout, come from all the rows that lead to it.
        let recomputes = self.from_scratch && others.iter().any(|edge| changed[edge.row as usize]);
        if !self.bipartite && (changed[row] || recomputes && counts[row] > 0) {
            edges.push(Edge { row: row as u32, shuffle: Shuffle::default() });
        }
        for &edge in others {
            if changed[edge.row as usize]
                || recomputes && self.bipartite && counts[edge.row as usize] > 0
            {
                edges.push(edge);
            }
        }
        if edges.len() > begin {
            rows.push((row, begin..edges.len()));
        }
    }

    /// Whether `row` has a new state, now that its population has gone from `before` to `count`.
    #[inline(always)]
    pub fn has_gained(&self, row: usize, before: u32, count: u32) -> bool {
        count != if self.bipartite { before } else { self.source.counts[row] }
    }
}
