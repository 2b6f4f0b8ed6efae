//! The sweep for spaces without rows: one state at a time, in batches with their bits prefetched.
//!
//! The destination still holds the visited set of the layer before, so the frontier is the source
//! minus the destination. The sweep is direction-optimising. While the frontier is small, it
//! expands the frontier states (top-down). Once fewer states are unvisited than are in the
//! frontier, each unvisited state looks for a visited neighbour instead (bottom-up), unless the
//! graph is directed.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use strata_core::bits::ones;
use strata_core::error::Result;
use strata_core::machine::cpu::prefetch;
use strata_core::machine::{Resources, memory, threads};
use strata_core::space::Ranked;

use super::arrays::SpaceRef;
use super::contiguous::{Step, Sweep};
use crate::bfs::Progress;

/// Enough states for their cache misses to overlap.
const BATCH_STATES: usize = 64;

pub struct StateSweep {
    space: Box<dyn Ranked>,
    threads: usize,
    task_words: usize,
}

#[derive(Default)]
struct RankBatch {
    ranks: Vec<u64>,
    successors: Vec<u64>,
    ends: Vec<usize>,
}

struct LayerArrays<'a> {
    source: &'a [u64],
    destination: &'a [AtomicU64],
}

impl LayerArrays<'_> {
    fn visited(&self, rank: u64) -> bool {
        self.source[(rank / 64) as usize] >> (rank % 64) & 1 == 1
    }

    /// Adds a state to the destination, and returns 1 if it was not there.
    fn add(&self, rank: u64) -> u64 {
        let (word, bit) = (&self.destination[(rank / 64) as usize], 1 << (rank % 64));
        u64::from(word.load(Relaxed) & bit == 0 && word.fetch_or(bit, Relaxed) & bit == 0)
    }
}

impl StateSweep {
    pub fn new(space: Box<dyn Ranked>, resources: Resources) -> Self {
        Self { space, threads: resources.threads, task_words: resources.tuning.state_task_words }
    }

    /// Expands the batch, which holds frontier states or, if `backward`, unvisited states. Returns
    /// the number of new states.
    fn flush(&self, batch: &mut RankBatch, arrays: &LayerArrays, backward: bool) -> u64 {
        let RankBatch { ranks, successors, ends } = batch;
        successors.clear();
        ends.clear();
        self.space.expand_all(ranks, successors, ends);
        for &rank in &*successors {
            prefetch(&arrays.source[(rank / 64) as usize]);
            if !backward {
                prefetch(&arrays.destination[(rank / 64) as usize]);
            }
        }
        let mut found = 0;
        if backward {
            let mut begin = 0;
            for (&rank, &end) in ranks.iter().zip(&*ends) {
                if successors[begin..end].iter().any(|&next| arrays.visited(next)) {
                    found += arrays.add(rank);
                }
                begin = end;
            }
        } else {
            for &next in successors.iter().filter(|&&next| !arrays.visited(next)) {
                found += arrays.add(next);
            }
        }
        ranks.clear();
        found
    }
}

impl Sweep for StateSweep {
    fn is_in_order(&self) -> bool {
        false
    }

    fn space(&self) -> SpaceRef<'_> {
        SpaceRef::Ranked(&*self.space)
    }

    fn step(&mut self, step: Step, progress: &Progress) -> Result<u64> {
        let (ranks, [visited, before]) = (self.space.ranks(), step.populations);
        let backward =
            self.space.graph().is_reversible() && ranks - visited < visited.saturating_sub(before);
        let arrays =
            LayerArrays { source: step.source, destination: memory::as_atomic(step.destination) };
        let passed = *step.done;
        progress.begin("expanding", step.source.len() as u64, passed as u64);

        let tasks = progress.until_pause(step.source[passed..].chunks(self.task_words).enumerate());
        let found = threads::map(self.threads, tasks, |(task, words)| {
            let (mut batch, mut found) = (RankBatch::default(), 0);
            for (at, &word) in (passed + task * self.task_words..).zip(words) {
                // Other threads set only bits that the source lacks, so they cannot disturb this.
                let frontier = word & !arrays.destination[at].load(Relaxed);
                if frontier != 0 {
                    arrays.destination[at].fetch_or(frontier, Relaxed);
                    found += u64::from(frontier.count_ones());
                }
                let states = ones(if backward { !word } else { frontier });
                let states = states.map(|bit| 64 * at as u64 + u64::from(bit));
                batch.ranks.extend(states.filter(|&rank| rank < ranks));
                if batch.ranks.len() >= BATCH_STATES {
                    found += self.flush(&mut batch, &arrays, backward);
                }
            }
            progress.add(words.len());
            Ok(found + self.flush(&mut batch, &arrays, backward))
        })?;
        *step.done = step.source.len().min(passed + found.len() * self.task_words);
        Ok(found.iter().sum())
    }
}
