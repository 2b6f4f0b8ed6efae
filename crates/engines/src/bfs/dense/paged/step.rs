//! A *step*: some adjacent rows of the destination, which are read for, computed and written
//! together.

use std::ops::Range;

use strata_core::error::Result;
use strata_core::machine::threads;

use super::cache::RowCache;
use super::segment::RowEntry;
use super::side::{Codes, Side};
use crate::bfs::dense::codec::{Codec, Effort};
use crate::bfs::dense::puller::{ListedRow, PreparedRows, Scratch};
use crate::bfs::dense::pulls::{PullBatch, RowExpander};

/// What a row or an edge costs a step beside its code, in bytes.
const ROW_OVERHEAD: usize = 64;
const EDGE_OVERHEAD: usize = 8;

#[derive(Default)]
pub struct Step {
    pub rows: Range<usize>,
    /// The edges refer to cache slots.
    pulls: PullBatch,
    /// The source rows that the cache lacks, ascending, each with its slot; and their codes.
    pub loads: Vec<(usize, usize)>,
    pub sources: Codes,
    /// For each row, what it is made of beside its pulls. In a bipartite layout that is the layer
    /// before last, which is subtracted. Otherwise a row without pulls is copied from the source.
    bases: Codes,
}

/// Divides the rows that a layer has left into steps.
pub struct StepPlanner {
    cache: RowCache,
    /// The rows that are in no step yet. Those before `unplanned` are in `chunk`, from `next` on.
    rows: Range<usize>,
    unplanned: Range<usize>,
    chunk: PullBatch,
    next: usize,
    step_bytes: usize,
}

impl StepPlanner {
    pub fn new(cache: RowCache, step_bytes: usize) -> Self {
        Self {
            cache,
            rows: 0..0,
            unplanned: 0..0,
            chunk: PullBatch::default(),
            next: 0,
            step_bytes,
        }
    }

    /// Begins with these `rows` of a layer, and an empty cache.
    pub fn begin(&mut self, rows: Range<usize>) {
        self.cache.clear();
        self.chunk.clear();
        (self.rows, self.unplanned, self.next) = (rows.clone(), rows, 0);
    }

    /// The rows that are in no step yet.
    pub fn rows_left(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// Makes the empty `step` the next one of `side`. There must be rows left.
    pub fn plan(&mut self, rows: &PreparedRows, side: usize, sides: &[Side; 2], step: &mut Step) {
        let (source, bipartite) = (&sides[1 - side], rows.space.layout().bipartite);
        if self.rows.start == self.unplanned.start {
            let expander = RowExpander::new(rows, side, &source.stats, !bipartite);
            self.cache.plan(expander, &mut self.unplanned, &mut self.chunk);
            self.next = 0;
        }
        let (first, mut read, mut written) = (self.rows.start, 0, 0);
        while self.rows.start < self.unplanned.start && read.max(written) < self.step_bytes {
            let row = self.rows.start;
            let listed = self.chunk.rows.get(self.next).filter(|listed| listed.0 == row);
            if let Some((_, own)) = listed {
                let (edges, before) = (&self.chunk.edges[own.clone()], step.pulls.edges.len());
                step.pulls.rows.push((row, before..before + edges.len()));
                step.pulls.edges.extend_from_slice(edges);
                for slot in edges.iter().map(|edge| edge.row) {
                    if let Some(missing) = self.cache.take_missing(slot) {
                        step.loads.push((missing, slot as usize));
                        read += source.entry(missing).length as usize + ROW_OVERHEAD;
                    }
                }
                read += edges.len() * EDGE_OVERHEAD;
                self.next += 1;
            }
            // What the layer before last had is no part of this one.
            let is_listed = listed.is_some();
            if is_listed == bipartite {
                step.bases.request(
                    &sides[if bipartite { side } else { 1 - side }],
                    row,
                    self.step_bytes / 2,
                );
            } else {
                step.bases.skip();
            }
            let copied = if bipartite { 0 } else { source.entry(row).length as usize };
            written +=
                ROW_OVERHEAD + if is_listed { Codec::most_bytes(rows.row_words) } else { copied };
            self.rows.start += 1;
        }
        step.rows = first..self.rows.start;
        step.loads.sort_unstable();
        step.loads.iter().for_each(|&(row, _)| step.sources.request(source, row, self.step_bytes));
    }
}

/// One thread's working memory.
pub struct Worker {
    codec: Codec,
    rows: Vec<u64>,
    base: Vec<u64>,
    scratch: Scratch,
}

impl Worker {
    pub fn new(rows: &PreparedRows) -> Self {
        let (codec, base) = (Codec::new(rows.isa, rows.row_words), vec![0; rows.row_words]);
        Self { codec, rows: Vec::new(), base, scratch: Scratch::default() }
    }
}

/// Adjacent rows in compressed form.
#[derive(Default)]
pub struct Encoded {
    pub entries: Vec<RowEntry>,
    pub codes: Vec<u8>,
}

impl Encoded {
    pub fn add(&mut self, codec: &mut Codec, row: &[u64], count: u64, effort: Effort) {
        let first = self.codes.len();
        if count > 0 {
            codec.encode(row, count as usize, effort, &mut self.codes);
        }
        self.entries.push(RowEntry::of(&self.codes[first..], count as u32));
    }
}

/// What all steps of a layer share.
#[derive(Clone, Copy)]
pub struct Computation<'a> {
    pub rows: &'a PreparedRows,
    pub effort: Effort,
    /// How many rows a thread takes at a time.
    pub task_rows: usize,
}

impl Step {
    /// Lets go of the segments, and keeps the buffers.
    pub fn clear(&mut self) {
        self.pulls.clear();
        self.loads.clear();
        self.sources.clear();
        self.bases.clear();
    }

    pub fn read(&mut self) -> Result<()> {
        self.sources.read().and_then(|()| self.bases.read())
    }

    /// Decompresses the source rows into their slots of the `cache`.
    pub fn load(&self, how: Computation, cache: &mut [u64], workers: &mut [Worker]) -> Result<()> {
        // The slots ascend with the rows.
        let (mut slots, mut passed) = (cache.chunks_mut(how.rows.row_words), 0);
        let mut slots: Vec<&mut [u64]> = (self.loads.iter())
            .map(|&(_, slot)| {
                slots.nth(slot - std::mem::replace(&mut passed, slot + 1)).expect("a slot")
            })
            .collect();
        threads::share(
            workers,
            slots.chunks_mut(how.task_rows).enumerate(),
            |worker, (task, slots)| {
                (task * how.task_rows..)
                    .zip(slots)
                    .try_for_each(|(at, slot)| self.sources.decode(at, &mut worker.codec, slot))
            },
        )
        .map(drop)
    }

    /// Computes and compresses the rows.
    pub fn compute(
        &self,
        how: Computation,
        cache: &[u64],
        workers: &mut [Worker],
    ) -> Result<Vec<Encoded>> {
        let listed = &self.pulls.rows;
        let tasks = listed.len().div_ceil(how.task_rows).max(1);
        let first_row = |task: usize| match listed.get(task * how.task_rows) {
            _ if task == 0 => self.rows.start,
            first => first.map_or(self.rows.end, |first| first.0),
        };
        threads::share(workers, 0..tasks, |worker, task| {
            let own = listed.chunks(how.task_rows).nth(task).unwrap_or_default();
            self.compute_rows(how, cache, worker, first_row(task)..first_row(task + 1), own)
        })
    }

    fn compute_rows(
        &self,
        Computation { rows: prepared, effort, .. }: Computation,
        cache: &[u64],
        Worker { codec, rows: found, base, scratch }: &mut Worker,
        rows: Range<usize>,
        listed: &[ListedRow],
    ) -> Result<Encoded> {
        let (isa, row_words) = (prepared.isa, prepared.row_words);
        found.clear();
        found.resize(listed.len() * row_words, 0);
        let packed: Vec<ListedRow> =
            listed.iter().map(|listed| listed.1.clone()).enumerate().collect();
        let mut puller = prepared.puller(cache, (0, found), scratch);
        puller.pull(&packed, &self.pulls.edges, |_, _| {});
        puller.finish(|_, _| {});

        let mut encoded = Encoded::default();
        encoded.codes.reserve(listed.len() * Codec::most_bytes(row_words));
        let mut found = listed.iter().zip(found.chunks_mut(row_words)).peekable();
        for (row, at) in rows.clone().zip(rows.start - self.rows.start..) {
            let Some((_, bits)) = found.next_if(|(listed, _)| listed.0 == row) else {
                encoded.codes.extend_from_slice(self.bases.get(at)?);
                encoded.entries.push(self.bases.entry(at));
                continue;
            };
            if self.bases.entry(at).count > 0 {
                self.bases.decode(at, codec, base)?;
                isa.run(
                    #[inline(always)]
                    || bits.iter_mut().zip(&*base).for_each(|(word, old)| *word &= !old),
                );
            }
            encoded.add(codec, bits, isa.population(bits), effort);
        }
        Ok(encoded)
    }
}
