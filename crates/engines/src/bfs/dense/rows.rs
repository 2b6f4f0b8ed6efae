//! The sweep over rows in memory. A thread owns the rows that it writes, so there are no atomics.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use strata_cluster::{Part, Peers};
use strata_core::error::Result;
use strata_core::machine::{Resources, threads};
use strata_core::space::Rows;

use super::arrays::{SpaceRef, new_bits};
use super::contiguous::{Step, Sweep};
use super::halo::Halo;
use super::puller::{PreparedRows, Scratch};
use super::pulls::{Changes, PullBatch, RowExpander, RowStats, population};
use super::push;
use crate::bfs::{MAX_ANTIPODES, Progress};

/// Edges are listed for this many rows at a time.
const BATCH_ROWS: usize = 256;

/// The pulls of a nearly full row before it is first counted. Each later round doubles their number.
const FIRST_ROUND_PULLS: usize = 4;

/// The fewest tasks for each thread in a layer, so that all threads finish together.
const TASKS_PER_THREAD: usize = 2;

/// A thread looks for the first bits of the next layer in this many rows at a time.
const PREVIEW_ROWS: usize = 256;

pub struct RowSweep {
    rows: PreparedRows,
    task_rows: usize,
    /// The most states of a layer that is pushed.
    pushed_states: u64,
    sides: [RowStats; 2],
    workers: Vec<Worker>,
    /// The rows of each side that this process fills.
    own: [Range<usize>; 2],
    halo: Option<Halo>,
}

#[derive(Default)]
struct Worker {
    batch: PullBatch,
    scratch: Scratch,
}

/// Adjacent rows of the destination, which one thread fills.
struct Task<'a> {
    prepared: &'a PreparedRows,
    expander: RowExpander<'a>,
    source: &'a [u64],
    /// The number of the first row.
    first: usize,
    bits: &'a mut [u64],
    counts: &'a mut [u32],
    changed: &'a mut [bool],
}

impl Task<'_> {
    /// A nearly full row takes its pulls in rounds, and drops out once it is full.
    fn fill(&mut self, changes: &Changes, worker: &mut Worker) {
        self.changed.fill(false);
        let mut rows =
            Vec::from_iter(changes.candidates(self.first..self.first + self.counts.len()));
        let mut pulls = 0..FIRST_ROUND_PULLS;
        while !rows.is_empty() {
            rows = self.prepared.isa.run(
                #[inline(always)]
                || self.round(&rows, pulls.clone(), worker),
            );
            pulls = pulls.end..2 * pulls.end;
        }
    }

    /// Does these `pulls` of the nearly full `rows`, and all of the others. Returns those with more.
    #[inline(always)]
    fn round(&mut self, rows: &[usize], pulls: Range<usize>, worker: &mut Worker) -> Vec<usize> {
        let (Worker { batch, scratch }, mut unfinished) = (worker, Vec::new());
        let Self { prepared, expander, source, first, .. } = *self;
        let mut puller = prepared.puller(source, (first, self.bits), scratch);
        let mut recount = |counts: &mut [u32], row: usize, bits: &[u64]| {
            let (at, count) = (row - first, prepared.isa.population(bits) as u32);
            self.changed[at] = expander.has_gained(row, counts[at], count);
            counts[at] = count;
        };
        for rows in rows.chunks(BATCH_ROWS) {
            batch.clear();
            for &row in rows {
                expander.list(row, self.counts[row - first], batch);
                if expander.is_nearly_full(row) && batch.keep(row, pulls.clone()) {
                    unfinished.push(row);
                }
            }
            puller.pull(&batch.rows, &batch.edges, |row, bits| recount(self.counts, row, bits));
        }
        puller.finish(|row, bits| recount(self.counts, row, bits));
        unfinished
    }
}

impl RowSweep {
    pub fn new(space: Box<dyn Rows>, resources: Resources, part: Part) -> Self {
        let halo = (!part.is_single_process()).then(|| Halo::new(&*space, part));
        let own = space.layout().rows.map(|rows| part.share_of(rows as usize));
        let (layout, rows) = (space.layout(), PreparedRows::new(space));
        let mut task_rows = resources.tuning.row_task_words.div_ceil(rows.row_words);
        if let good @ 1.. = PreparedRows::good_task_rows(rows.kind(), rows.space.most_edges()) {
            let fair = own[0].len().div_ceil(TASKS_PER_THREAD * resources.threads).max(1);
            task_rows = good.clamp(task_rows, 8 * task_rows).min(fair);
        }
        let workers = (0..resources.threads).map(|_| Default::default()).collect();
        let pushed_states =
            if halo.is_none() { push::most_states(&*rows.space, resources) } else { 0 };
        Self {
            sides: layout.rows.map(RowStats::new),
            rows,
            task_rows,
            pushed_states,
            workers,
            own,
            halo,
        }
    }
}

impl Sweep for RowSweep {
    fn is_in_order(&self) -> bool {
        true
    }

    fn space(&self) -> SpaceRef<'_> {
        SpaceRef::Rows(&*self.rows.space)
    }

    fn own_words(&self, side: usize) -> Range<usize> {
        self.own[side].start * self.rows.row_words..self.own[side].end * self.rows.row_words
    }

    fn share(&mut self, side: usize, array: &mut [u64], peers: &Peers) -> Result<()> {
        let Some(halo) = &self.halo else { return Ok(()) };
        halo.exchange(peers, &self.rows, side, array, &mut self.sides[side])
    }

    fn weighted_population(&self, side: usize) -> Option<u64> {
        let (space, stats) = (&*self.rows.space, &self.sides[side]);
        space.symmetry().map(|_| stats.states(space, side, self.own[side].clone()))
    }

    fn recount(&mut self, side: usize, array: &[u64], words: Range<usize>) {
        let row_words = self.rows.row_words;
        for row in words.start / row_words..words.end.div_ceil(row_words) {
            self.sides[side].recount(row, &array[row * row_words..][..row_words]);
        }
    }

    fn changed_rows(&self, side: usize) -> Option<&[bool]> {
        Some(&self.sides[side].changed)
    }

    fn step(&mut self, step: Step, progress: &Progress) -> Result<u64> {
        let (prepared, rows, row_words) = (&self.rows, self.task_rows, self.rows.row_words);
        let [own, other] =
            self.sides.get_disjoint_mut([step.side, 1 - step.side]).expect("two sides");
        let changes = &Changes::new(&*prepared.space, other);
        let expander = RowExpander::new(prepared, step.side, other).knowing(changes);
        let (all, done) = (&self.own[step.side], *step.done / row_words);
        progress.begin("pulling rows", all.len() as u64, done as u64);

        let (passed, end) = (all.start + done, all.end);
        let counts = own.counts[passed..end].chunks_mut(rows);
        let stats = counts.zip(own.changed[passed..end].chunks_mut(rows));
        let tasks =
            step.destination[*step.done..].chunks_mut(rows * row_words).zip(stats).enumerate();
        let tasks = progress.until_pause(tasks);
        let gains =
            threads::share(&mut self.workers, tasks, |kept, (task, (bits, (counts, changed)))| {
                // The workers are adjacent in memory, so using them in place would cause false sharing.
                let (mut worker, before) = (std::mem::take(kept), population(counts));
                let mut task = Task {
                    prepared,
                    expander,
                    source: step.source,
                    first: passed + task * rows,
                    bits,
                    counts,
                    changed,
                };
                task.fill(changes, &mut worker);
                progress.add(task.counts.len());
                *kept = worker;
                Ok(population(task.counts) - before)
            })?;
        *step.done = step.destination.len().min(*step.done + gains.len() * rows * row_words);
        Ok(gains.iter().sum())
    }

    fn is_sparse(&self, side: usize, bits: u64) -> bool {
        // Pushing a state takes about as long as pulling a word.
        let words = || self.sides[side].changed_rows().count() * self.rows.row_words;
        (1..=self.pushed_states).contains(&bits) && bits <= words() as u64
    }

    fn push(&mut self, side: usize, layer: &[u64], destination: &mut [u64]) -> Option<Vec<u64>> {
        push::push(&*self.rows.space, layer, destination, &mut self.sides[side])
    }

    fn preview(&self, side: usize, source: &[u64], destination: &[u64]) -> Result<Vec<u64>> {
        let expander = RowExpander::new(&self.rows, side, &self.sides[1 - side]);
        let (prepared, counts, so_far) =
            (&self.rows, &self.sides[side].counts, AtomicUsize::new(0));
        let first_bits = |rows: Range<usize>| {
            let (mut found, mut batch) = (Vec::new(), PullBatch::default());
            for row in rows {
                batch.clear();
                expander.list(row, counts[row], &mut batch);
                let Some(listed) = batch.rows.first() else { continue };
                let (first, trial) =
                    (row * prepared.row_words, prepared.pull_row(source, listed, &batch.edges));
                found.extend(
                    new_bits(first, &trial, &destination[first..])
                        .take(MAX_ANTIPODES - found.len()),
                );
                if found.len() == MAX_ANTIPODES {
                    break;
                }
            }
            so_far.fetch_add(found.len(), Relaxed);
            Ok(found)
        };
        let own = &self.own[side];
        let tasks =
            own.clone().step_by(PREVIEW_ROWS).map(|first| first..own.end.min(first + PREVIEW_ROWS));
        let tasks = tasks.take_while(|_| so_far.load(Relaxed) < MAX_ANTIPODES);
        let mut found = threads::map(self.workers.len(), tasks, first_bits)?.concat();
        found.truncate(MAX_ANTIPODES);
        Ok(found)
    }
}
