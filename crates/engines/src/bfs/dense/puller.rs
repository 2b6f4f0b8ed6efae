//! Performs listed pulls, with the kernel that the space's rows need.

use std::ops::Range;

use strata_core::machine::cpu::Isa;
use strata_core::rank::shuffle::Shuffles;
use strata_core::space::{BlockSource, ColumnMaps, Edge, NO_COLUMN, RowKind, RowMaps, Rows};

use super::buckets::{Buckets, Operands};
use super::kernel::shuffle::{self, Pull};
use super::kernel::transpose::{BATCH_PULLS, RowPair, Transposer};

/// Source rows are prefetched about this many words, and at least two rows, before they are read.
const AHEAD_WORDS: usize = 256;

/// A task should fill this many batches for each column map, since its last one is partly empty.
const BATCHES_PER_MAP: usize = 8;

/// A row that needs pulls, and its range in a list of edges.
pub type ListedRow = (usize, Range<usize>);

/// A space with the tables of its kernel.
pub struct PreparedRows {
    pub space: Box<dyn Rows>,
    pub isa: Isa,
    pub row_words: usize,
    transposer: Option<Transposer>,
}

/// One thread's working memory.
#[derive(Default)]
pub struct Scratch {
    buckets: Option<Buckets>,
    /// The rows that have pulls in the buckets.
    unfinished: Vec<usize>,
}

impl PreparedRows {
    pub fn new(space: Box<dyn Rows>) -> Self {
        let isa = Isa::best();
        let transposer = match space.row_maps() {
            RowMaps::Shuffles(_) => None,
            RowMaps::Columns(maps) => Some(Transposer::new(isa, maps)),
        };
        Self { row_words: space.layout().row_words as usize, space, isa, transposer }
    }

    /// The memory of the kernel's tables and of the threads' scratch space.
    pub fn bytes(kind: RowKind, row_words: u64, threads: usize) -> u64 {
        let RowKind::Columns { maps, blocks } = kind else { return 0 };
        Transposer::bytes(maps, row_words / blocks as u64)
            + threads as u64 * Self::scratch_bytes(kind, row_words)
    }

    /// The memory of a [`Scratch`].
    pub fn scratch_bytes(kind: RowKind, row_words: u64) -> u64 {
        let RowKind::Columns { maps, blocks } = kind else { return 0 };
        Buckets::bytes(maps, row_words / blocks as u64)
    }

    pub fn kind(&self) -> RowKind {
        self.space.row_maps().kind()
    }

    pub fn has_column_maps(&self) -> bool {
        self.transposer.is_some()
    }

    /// The most bytes of rows that the kernel can address, since it numbers their blocks in 32 bits.
    pub fn addressable_bytes(kind: RowKind, row_words: u64) -> u64 {
        let blocks = if let RowKind::Columns { blocks, .. } = kind { blocks } else { 1 };
        u64::from(u32::MAX) * 8 * (row_words / blocks as u64)
    }

    /// How many states a row holds.
    pub fn row_states(&self) -> u32 {
        match self.space.row_maps() {
            RowMaps::Shuffles(shuffles) => shuffles.row_states(),
            RowMaps::Columns(maps) => (maps.blocks() * maps.columns) as u32,
        }
    }

    /// The fewest rows with which a task uses the kernel well.
    pub fn good_task_rows(kind: RowKind, most_edges: usize) -> usize {
        let RowKind::Columns { maps, blocks } = kind else { return 0 };
        (BATCHES_PER_MAP * BATCH_PULLS * maps).div_ceil(blocks * most_edges.max(1))
    }

    /// A puller into `destination`, which holds the rows from `first` on.
    #[inline(always)]
    pub fn puller<'a>(
        &'a self,
        source: &'a [u64],
        (first, destination): (usize, &'a mut [u64]),
        scratch: &'a mut Scratch,
    ) -> Puller<'a> {
        Puller { rows: self, source, destination, first, scratch }
    }

    /// What the pulls of one row give.
    pub fn pull_row(&self, source: &[u64], listed: &ListedRow, edges: &[Edge]) -> Vec<u64> {
        let (mut bits, mut scratch) = (vec![0; self.row_words], Scratch::default());
        let mut puller = self.puller(source, (listed.0, &mut bits), &mut scratch);
        puller.pull(std::slice::from_ref(listed), edges, |_, _| {});
        puller.finish(|_, _| {});
        bits
    }
}

pub struct Puller<'a> {
    rows: &'a PreparedRows,
    source: &'a [u64],
    destination: &'a mut [u64],
    first: usize,
    scratch: &'a mut Scratch,
}

impl Puller<'_> {
    /// Pulls into the `listed` rows. Each is passed to `done` once it has all its pulls, which may
    /// be as late as [`finish`](Self::finish).
    #[inline(always)]
    pub fn pull(
        &mut self,
        listed: &[ListedRow],
        edges: &[Edge],
        mut done: impl FnMut(usize, &[u64]),
    ) {
        let shuffles = match self.rows.space.row_maps() {
            RowMaps::Shuffles(shuffles) => shuffles,
            RowMaps::Columns(maps) => return self.collect(maps, listed, edges),
        };
        let row_words = self.rows.row_words;
        for (row, own) in listed {
            let rest = &mut self.destination[(row - self.first) * row_words..];
            let (bits, later) = rest.split_at_mut(row_words);
            let rows = (self.source, &mut *bits, later.get(..row_words));
            pull_shuffled(self.rows.isa, shuffles, edges, own.clone(), rows);
            done(*row, bits);
        }
    }

    #[inline(always)]
    fn collect(&mut self, maps: &ColumnMaps, listed: &[ListedRow], edges: &[Edge]) {
        let transposer = self.rows.transposer.as_ref().expect("made for column maps");
        let Scratch { buckets, unfinished } = &mut *self.scratch;
        let buckets = buckets.get_or_insert_with(|| Buckets::new(transposer.maps()));
        let mut operands =
            Operands { transposer, source: self.source, destination: self.destination };
        for (row, own) in listed {
            let destination = (row - self.first) as u32;
            for edge in &edges[own.clone()] {
                let Some(sources) = maps.block_sources.get(usize::from(edge.shuffle.words)) else {
                    let pull = RowPair { source: edge.row, destination };
                    buckets.add(edge.shuffle.words, pull, &mut operands);
                    continue;
                };
                let blocks = sources.len() as u32;
                for (destination, &BlockSource { block, map }) in
                    (destination * blocks..).zip(sources)
                {
                    if block != NO_COLUMN {
                        let source = edge.row * blocks + u32::from(block);
                        buckets.add(map, RowPair { source, destination }, &mut operands);
                    }
                }
            }
            unfinished.push(*row);
        }
    }

    #[inline(always)]
    pub fn finish(self, mut done: impl FnMut(usize, &[u64])) {
        let Self { rows, source, destination, first, scratch } = self;
        if let (Some(transposer), Some(buckets)) = (&rows.transposer, &mut scratch.buckets) {
            buckets.finish(&mut Operands { transposer, source, destination });
        }
        for row in scratch.unfinished.drain(..) {
            done(row, &destination[(row - first) * rows.row_words..][..rows.row_words]);
        }
    }
}

/// Pulls `edges[own]` from `source` into `row`, and prefetches the `next` row meanwhile.
#[inline(always)]
fn pull_shuffled(
    isa: Isa,
    shuffles: &Shuffles,
    edges: &[Edge],
    own: Range<usize>,
    (source, row, mut next): (&[u64], &mut [u64], Option<&[u64]>),
) {
    let row_words = row.len();
    let source = |at: usize| &source[edges[at].row as usize * row_words..][..row_words];
    let lead = AHEAD_WORDS.div_ceil(row_words).max(2);
    for at in own {
        let ahead = source((at + lead).min(edges.len() - 1));
        let ahead = [ahead, next.take().unwrap_or(ahead)];
        let pull = Pull { source: source(at), shuffle: edges[at].shuffle, ahead };
        shuffle::pull(isa, shuffles, row, pull);
    }
}
