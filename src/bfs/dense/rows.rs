//! The sweep over rows in memory. A thread owns the rows that it writes, so there are no atomics.

use std::ops::Range;

use super::arrays::new_bits;
use super::contiguous::{Step, Sweep};
use super::pulls::{PullBatch, RowExpander, RowStats, population};
use crate::bfs::{MAX_ANTIPODES, Progress};
use crate::error::Result;
use crate::machine::{Resources, threads};
use crate::space::{Layout, Rows};

/// Edges are listed for this many rows at a time.
const BATCH_ROWS: usize = 256;

pub struct RowSweep {
    space: Box<dyn Rows>,
    threads: usize,
    task_words: usize,
    sides: [RowStats; 2],
}

impl RowSweep {
    pub fn new(space: Box<dyn Rows>, resources: Resources) -> Self {
        Self {
            sides: space.layout().rows.map(RowStats::new),
            space,
            threads: resources.threads,
            task_words: resources.tuning.row_task_words,
        }
    }

    fn row_words(&self) -> usize {
        self.space.shuffles().row_words()
    }
}

impl Sweep for RowSweep {
    const IS_IN_ORDER: bool = true;

    fn layout(&self) -> Layout {
        self.space.layout()
    }

    fn starts(&self) -> Vec<u64> {
        self.space.starts()
    }

    fn describe(&self, side: usize, bit: u64) -> String {
        self.space.describe(side, bit)
    }

    fn recount(&mut self, side: usize, array: &[u64], words: Range<usize>) {
        let row_words = self.row_words();
        for row in words.start / row_words..words.end.div_ceil(row_words) {
            self.sides[side].recount(row, &array[row * row_words..][..row_words]);
        }
    }

    fn changed(&self, side: usize) -> impl Iterator<Item = Range<usize>> {
        let words = self.row_words();
        self.sides[side].changed_rows().map(move |row| row * words..(row + 1) * words)
    }

    fn step(&mut self, step: Step, progress: &Progress) -> Result<u64> {
        let row_words = self.row_words();
        let [own, other] =
            self.sides.get_disjoint_mut([step.side, 1 - step.side]).expect("two sides");
        let expander = RowExpander::new(&*self.space, step.side, other, false);
        let (rows, passed) = (self.task_words.div_ceil(row_words), *step.done / row_words);
        progress.begin("pulling rows", own.counts.len() as u64, passed as u64);

        let stats =
            own.counts[passed..].chunks_mut(rows).zip(own.changed[passed..].chunks_mut(rows));
        let tasks =
            step.destination[*step.done..].chunks_mut(rows * row_words).zip(stats).enumerate();
        let mut batches: Vec<PullBatch> = (0..self.threads).map(|_| PullBatch::default()).collect();
        let tasks = progress.until_pause(tasks);
        let gains =
            threads::share(&mut batches, tasks, |kept, (task, (bits, (counts, changed)))| {
                // The workers' batches are adjacent in memory, so using them in place would cause
                // false sharing.
                let (first, before, mut batch) =
                    (passed + task * rows, population(counts), std::mem::take(kept));
                changed.fill(false);
                expander.isa.run(
                    #[inline(always)]
                    || {
                        for begin in (0..counts.len()).step_by(BATCH_ROWS) {
                            batch.clear();
                            for (row, &count) in
                                (first + begin..).zip(&counts[begin..]).take(BATCH_ROWS)
                            {
                                expander.list(row, count, &mut batch);
                            }
                            for (row, edges) in &batch.rows {
                                let at = row - first;
                                let (bits, later) = bits[at * row_words..].split_at_mut(row_words);
                                expander.pull(
                                    step.source,
                                    &batch.edges,
                                    edges.clone(),
                                    bits,
                                    later.get(..row_words),
                                );
                                let count = expander.isa.population(bits) as u32;
                                changed[at] = expander.has_gained(*row, counts[at], count);
                                counts[at] = count;
                            }
                        }
                    },
                );
                progress.add(counts.len());
                *kept = batch;
                Ok(population(counts) - before)
            })?;
        *step.done = step.destination.len().min(*step.done + gains.len() * rows * row_words);
        Ok(gains.iter().sum())
    }

    fn preview(&self, side: usize, source: &[u64], destination: &[u64]) -> Vec<u64> {
        let (expander, row_words) =
            (RowExpander::new(&*self.space, side, &self.sides[1 - side], false), self.row_words());
        let (mut found, mut batch, mut trial) =
            (Vec::new(), PullBatch::default(), vec![0; row_words]);
        for (row, (before, &count)) in
            destination.chunks(row_words).zip(&self.sides[side].counts).enumerate()
        {
            batch.clear();
            expander.list(row, count, &mut batch);
            if !batch.rows.is_empty() {
                trial.copy_from_slice(before);
                expander.pull(source, &batch.edges, 0..batch.edges.len(), &mut trial, None);
                found.extend(
                    new_bits(row * row_words, &trial, before).take(MAX_ANTIPODES - found.len()),
                );
            }
            if found.len() == MAX_ANTIPODES {
                break;
            }
        }
        found
    }
}
