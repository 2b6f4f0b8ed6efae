//! A *task* of the sweep makes one segment of the destination: it reads what its rows need, computes
//! them in *batches*, and writes them.
//!
//! The source rows of a batch are decompressed just before they are pulled, a *window* of them at a
//! time, so that they are still in the processor's cache.

use std::ops::Range;

use strata_core::error::{Error, Result};
use strata_core::machine::memory::Mapped;
use strata_core::machine::threads::Core;
use strata_core::space::Edge;

use super::reader::{CodeReader, Stored};
use super::remote::Remote;
use super::segment::{RowEntry, Segment};
use super::side::{Place, RowIndex};
use super::sizes::Sizes;
use super::writer::{SegmentWriter, Storage};
use crate::bfs::dense::codec::{Codec, Effort};
use crate::bfs::dense::puller::{ListedRow, PreparedRows, Scratch};
use crate::bfs::dense::pulls::{Changes, PullBatch, RowExpander};

/// What a row of the destination is made of beside its pulls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// It gains the same row of the source.
    Total,
    /// It loses that row, and its own contents from the layer before.
    Layer,
    /// It loses only those contents, since the source has no state in common with it.
    BipartiteLayer,
}

/// What all tasks of a layer share.
#[derive(Clone, Copy)]
pub struct Computation<'a> {
    pub rows: &'a PreparedRows,
    pub expander: RowExpander<'a>,
    pub changes: &'a Changes,
    pub storage: &'a Storage<'a>,
    pub sizes: &'a Sizes,
    pub rule: Rule,
    pub effort: Effort,
}

/// Adjacent rows of the destination, with their part of its index.
pub struct Task<'a> {
    pub rows: Range<usize>,
    pub places: &'a mut [Place],
    pub counts: &'a mut [u32],
    pub changed: &'a mut [bool],
}

/// The rows that a task reads.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub source: Stored<'a>,
    /// The layer that the task replaces, if that is subtracted.
    pub older: &'a [Segment],
    pub remote: Option<&'a Remote>,
}

/// One worker's memory.
pub struct Worker {
    pub writer: SegmentWriter,
    pub buffer: Mapped<u8>,
    plan: Plan,
    kernel: Kernel,
}

struct Kernel {
    codec: Codec,
    /// The rows of a batch, and then those of a window.
    rows: Mapped<u64>,
    scratch: Scratch,
    edges: Vec<Edge>,
    listed: Vec<ListedRow>,
}

/// The next batches. They are planned together so that their reads can be.
#[derive(Default)]
struct Plan {
    batches: Vec<Batch>,
    /// The rows that need pulls.
    listed: Vec<usize>,
    windows: Vec<Window>,
    pulls: Vec<Pull>,
    listing: PullBatch,
    /// The source rows of the windows of the latest batch, and a hash table of places in that list.
    sources: Vec<u32>,
    recent: Vec<u32>,
}

struct Batch {
    rows: Range<usize>,
    listed: Range<usize>,
    windows: Range<usize>,
}

struct Window {
    sources: usize,
    pulls: Range<usize>,
}

/// Once it is in a window, the edge has the number of its source there.
#[derive(Clone, Copy)]
struct Pull {
    /// Among the listed rows of the batch.
    destination: u32,
    edge: Edge,
}

impl Computation<'_> {
    /// Adds the pulls of `row` to `listing`, unless it can gain nothing.
    pub fn list(&self, source: &RowIndex, row: usize, listing: &mut PullBatch) {
        let known = if self.rule == Rule::Total { source.stats.counts[row] } else { 0 };
        self.expander.list(row, known, listing);
    }

    /// Whether a row reads the same row of the source, and its own earlier contents.
    pub fn bases(&self, has_pulls: bool) -> [bool; 2] {
        match self.rule {
            Rule::Total => [true, false],
            Rule::Layer => [has_pulls; 2],
            Rule::BipartiteLayer => [false, has_pulls],
        }
    }
}

impl Plan {
    fn clear(&mut self) {
        self.batches.clear();
        self.listed.clear();
        self.windows.clear();
        self.pulls.clear();
    }

    /// Plans a batch that begins at row `first`, and asks for all that it reads.
    fn add_batch<'a>(
        &mut self,
        how: Computation,
        task: &Task,
        first: usize,
        inputs: Inputs<'a>,
        reader: &mut CodeReader<'a>,
    ) {
        let (first_listed, first_window, first_pull) =
            (self.listed.len(), self.windows.len(), self.pulls.len());
        let mut end =
            task.rows.end.min(first + how.sizes.planned_requests.max(how.sizes.batch_rows));
        self.listing.clear();
        for row in how.changes.candidates(first..end) {
            how.list(inputs.source.index, row, &mut self.listing);
            if self.listing.rows.len() == how.sizes.batch_rows {
                end = row + 1;
                break;
            }
        }
        self.listed.extend(self.listing.rows.iter().map(|listed| listed.0));
        for (destination, (_, edges)) in (0..).zip(&self.listing.rows) {
            self.pulls.extend(
                self.listing.edges[edges.clone()].iter().map(|&edge| Pull { destination, edge }),
            );
        }
        // The transposing kernel needs many pulls with the same map at once.
        if how.rows.has_column_maps() && self.pulls.len() - first_pull > how.sizes.window_rows {
            self.pulls[first_pull..]
                .sort_unstable_by_key(|pull| (pull.edge.shuffle.words, pull.destination));
        }
        self.add_windows(first_pull, how.sizes.window_rows);
        self.sources.iter().for_each(|&row| reader.request(inputs.source, row as usize));

        let mut listed = self.listed[first_listed..].iter().peekable();
        for row in first..end {
            let [in_source, in_older] = how.bases(listed.next_if_eq(&&row).is_some());
            if in_source {
                reader.request(inputs.source, row);
            }
            if in_older {
                let place = if inputs.older.is_empty() {
                    Place::default()
                } else {
                    task.places[row - task.rows.start]
                };
                reader.request_once(inputs.older, row, place);
            }
        }
        let (listed, windows) = (first_listed..self.listed.len(), first_window..self.windows.len());
        self.batches.push(Batch { rows: first..end, listed, windows });
    }

    /// Divides the pulls from `first` on into windows. Pulls from one row mostly share its place.
    fn add_windows(&mut self, mut first: usize, window_rows: usize) {
        self.sources.clear();
        self.recent.resize((4 * window_rows).next_power_of_two(), 0);
        while first < self.pulls.len() {
            let (before, mut end) = (self.sources.len(), first);
            for Pull { edge, .. } in &mut self.pulls[first..] {
                let hash = edge.row.wrapping_mul(0x9e37_79b9) >> (32 - self.recent.len().ilog2());
                let at = &mut self.recent[hash as usize];
                if (*at as usize) < before || self.sources.get(*at as usize) != Some(&edge.row) {
                    if self.sources.len() - before == window_rows {
                        break;
                    }
                    *at = self.sources.len() as u32;
                    self.sources.push(edge.row);
                }
                (edge.row, end) = (*at - before as u32, end + 1);
            }
            self.windows.push(Window { sources: self.sources.len() - before, pulls: first..end });
            first = end;
        }
    }
}

impl Worker {
    /// The memory for each pull that is planned.
    pub const PULL_BYTES: usize = size_of::<(Pull, Edge, ListedRow)>() + CodeReader::REQUEST_BYTES;

    pub fn new(rows: &PreparedRows, sizes: &Sizes) -> Result<Self> {
        let kernel = Kernel {
            codec: Codec::new(rows.isa, rows.row_words),
            rows: Mapped::zeroed((sizes.batch_rows + sizes.window_rows) * rows.row_words)?,
            scratch: Scratch::default(),
            edges: Vec::new(),
            listed: Vec::new(),
        };
        let (writer, buffer) =
            (SegmentWriter::new(sizes)?, Mapped::in_small_pages(sizes.buffer_bytes())?);
        Ok(Self { writer, buffer, plan: Plan::default(), kernel })
    }

    pub fn run(
        &mut self,
        how: Computation,
        mut task: Task,
        inputs: Inputs,
        core: &Core,
    ) -> Result<Segment> {
        let Self { writer, buffer, plan, kernel } = self;
        let mut reader = CodeReader::new(how.storage, core, inputs.remote, buffer);
        let mut first = task.rows.start;
        writer.begin(first);
        while first < task.rows.end {
            plan.clear();
            while first < task.rows.end
                && reader.pending().max(plan.pulls.len()) < how.sizes.planned_requests
            {
                plan.add_batch(how, &task, first, inputs, &mut reader);
                first = plan.batches[plan.batches.len() - 1].rows.end;
            }
            for batch in &plan.batches {
                kernel.pull(how, plan, batch, &mut reader)?;
                let mut listed = plan.listed[batch.listed.clone()].iter().zip(0..).peekable();
                for row in batch.rows.clone() {
                    let found = listed.next_if(|(listed, _)| **listed == row).map(|(_, at)| at);
                    let before = (how.rule == Rule::Total).then(|| inputs.source.index.entry(row));
                    let (place, count) = match (found, before) {
                        (Some(at), _) => kernel.finish_row(how, at, &mut reader, writer)?,
                        (None, Some(entry)) => {
                            (writer.add_code(reader.next()?, entry), entry.count)
                        }
                        (None, None) => (writer.add_code(&[], RowEntry::default()), 0),
                    };
                    task.set(row, place, count, before.map_or(0, |entry| entry.count))?;
                    writer.flush_if_full(how.storage, core)?;
                }
            }
        }
        writer.finish(how.storage, core)
    }
}

impl Task<'_> {
    /// Of its `count` of states, so many were known `before`.
    fn set(&mut self, row: usize, place: Place, count: u32, before: u32) -> Result<()> {
        let at = row - self.rows.start;
        (self.places[at], self.counts[at], self.changed[at]) = (place, count, count > before);
        (count >= before)
            .then_some(())
            .ok_or_else(|| Error::Inconsistent("a row lost states".into()))
    }
}

impl Kernel {
    /// Does all pulls of a `batch`.
    fn pull(
        &mut self,
        how: Computation,
        plan: &Plan,
        batch: &Batch,
        reader: &mut CodeReader,
    ) -> Result<()> {
        let row_words = how.rows.row_words;
        let (found, sources) = self.rows.split_at_mut(how.sizes.batch_rows * row_words);
        let found = &mut found[..batch.listed.len() * row_words];
        found.fill(0);
        for window in &plan.windows[batch.windows.clone()] {
            for source in sources.chunks_exact_mut(row_words).take(window.sources) {
                if !reader.decode_next(&mut self.codec, source)? {
                    source.fill(0);
                }
            }
            self.edges.clear();
            self.listed.clear();
            for pulls in
                plan.pulls[window.pulls.clone()].chunk_by(|a, b| a.destination == b.destination)
            {
                let first = self.edges.len();
                self.edges.extend(pulls.iter().map(|pull| pull.edge));
                self.listed.push((pulls[0].destination as usize, first..self.edges.len()));
            }
            let mut puller = how.rows.puller(sources, (0, found), &mut self.scratch);
            puller.pull(&self.listed, &self.edges, |_, _| {});
            puller.finish(|_, _| {});
        }
        Ok(())
    }

    /// Applies the rule to the listed row `at` of the batch, and writes it. Returns its place and count.
    fn finish_row(
        &mut self,
        how: Computation,
        at: usize,
        reader: &mut CodeReader,
        writer: &mut SegmentWriter,
    ) -> Result<(Place, u32)> {
        let (isa, row_words) = (how.rows.isa, how.rows.row_words);
        let (found, base) = self.rows.split_at_mut(how.sizes.batch_rows * row_words);
        let (bits, base) = (&mut found[at * row_words..][..row_words], &mut base[..row_words]);
        for _ in how.bases(true).into_iter().filter(|&is_read| is_read) {
            if reader.decode_next(&mut self.codec, base)? {
                let words = bits.iter_mut().zip(&*base);
                isa.run(
                    #[inline(always)]
                    || match how.rule {
                        Rule::Total => words.for_each(|(word, old)| *word |= old),
                        Rule::Layer | Rule::BipartiteLayer => {
                            words.for_each(|(word, old)| *word &= !old)
                        }
                    },
                );
            }
        }
        let count = isa.population(bits) as u32;
        Ok((writer.add_row(&mut self.codec, bits, count, how.effort), count))
    }
}
