//! Which rows a row must pull from, and the pulling: a row ORs in the rows that lead to it.
//!
//! A full row is skipped, and so is a source row that gained nothing in the last layer, since what it
//! holds was pulled before.

use std::ops::Range;

use super::kernel::{self, Pull};
use crate::machine::cpu::Isa;
use crate::rank::shuffle::{Shuffle, Shuffles};
use crate::space::{Edge, EdgeTable, Layout, Rows};

/// Source rows are fetched about this many words, and at least two rows, before they are read.
const AHEAD_WORDS: usize = 256;

/// What is known of each row of one array.
pub struct Notes {
    pub counts: Vec<u32>,
    /// Whether the row may have gained a state in its side's latest layer.
    pub changed: Vec<bool>,
}

impl Notes {
    pub fn new(rows: u64) -> Self {
        Self { counts: vec![0; rows as usize], changed: vec![false; rows as usize] }
    }

    /// The memory that the notes on both sides take.
    pub fn bytes(layout: Layout) -> u64 {
        layout.rows.iter().sum::<u64>() * (size_of::<u32>() + size_of::<bool>()) as u64
    }

    /// Takes note of a row whose history is unknown.
    pub fn survey(&mut self, row: usize, bits: &[u64]) {
        self.counts[row] = Isa::best().population(bits) as u32;
        self.changed[row] = self.counts[row] > 0;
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
pub struct Batch {
    pub edges: Vec<Edge>,
    /// Each row that needs any, ascending, and its part of `edges`.
    pub rows: Vec<(usize, Range<usize>)>,
    /// The edges of one row, where there is no table of them.
    found: Vec<Edge>,
}

impl Batch {
    pub fn clear(&mut self) {
        self.edges.clear();
        self.rows.clear();
    }
}

/// All that a thread needs to know during one layer.
#[derive(Clone, Copy)]
pub struct Puller<'a> {
    space: &'a dyn Rows,
    table: Option<&'a EdgeTable>,
    shuffles: &'a Shuffles,
    pub isa: Isa,
    bipartite: bool,
    full: u32,
    side: usize,
    source: &'a Notes,
    /// Whether each row is found from nothing, and not from what it held before.
    afresh: bool,
}

impl<'a> Puller<'a> {
    /// `side` is that of the destination.
    pub fn new(space: &'a dyn Rows, side: usize, source: &'a Notes, afresh: bool) -> Self {
        let (shuffles, bipartite) = (space.shuffles(), space.layout().bipartite);
        Self {
            space,
            table: space.edge_table(side),
            shuffles,
            isa: Isa::best(),
            bipartite,
            full: shuffles.row_states(),
            side,
            source,
            afresh,
        }
    }

    /// Adds to `batch` the pulls of `row`, whose population is `count`.
    #[inline(always)]
    pub fn list(&self, row: usize, count: u32, Batch { edges, rows, found }: &mut Batch) {
        if count == self.full {
            return;
        }
        let (begin, Notes { counts, changed }) = (edges.len(), self.source);
        let others = match self.table {
            _ if !self.bipartite && counts[row] == self.full => &[],
            Some(table) => table.of(row),
            None => {
                found.clear();
                self.space.edges(self.side, row as u32, found);
                &found[..]
            }
        };
        // What the row held before lies in its own source row or, if it has none, in all the others.
        let renews = self.afresh && others.iter().any(|edge| changed[edge.row as usize]);
        if !self.bipartite && (changed[row] || renews && counts[row] > 0) {
            edges.push(Edge { row: row as u32, shuffle: Shuffle::default() });
        }
        for &edge in others {
            if changed[edge.row as usize]
                || renews && self.bipartite && counts[edge.row as usize] > 0
            {
                edges.push(edge);
            }
        }
        if edges.len() > begin {
            rows.push((row, begin..edges.len()));
        }
    }

    /// Pulls the `own` part of `edges` from `source` into `row`, and fetches the `next` row meanwhile.
    #[inline(always)]
    pub fn pull(
        &self,
        source: &[u64],
        edges: &[Edge],
        own: Range<usize>,
        row: &mut [u64],
        mut next: Option<&[u64]>,
    ) {
        let row_words = row.len();
        let source = |at: usize| &source[edges[at].row as usize * row_words..][..row_words];
        let lead = AHEAD_WORDS.div_ceil(row_words).max(2);
        for at in own {
            let ahead = source((at + lead).min(edges.len() - 1));
            let ahead = [ahead, next.take().unwrap_or(ahead)];
            kernel::pull(
                self.isa,
                self.shuffles,
                row,
                Pull { source: source(at), shuffle: edges[at].shuffle, ahead },
            );
        }
    }

    /// Whether `row` has a new state, now that its population has gone from `before` to `count`.
    #[inline(always)]
    pub fn has_gained(&self, row: usize, before: u32, count: u32) -> bool {
        count != if self.bipartite { before } else { self.source.counts[row] }
    }
}
