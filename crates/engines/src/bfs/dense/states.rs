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
use strata_core::machine::cpu::{Isa, prefetch};
use strata_core::machine::{Resources, memory, threads};
use strata_core::space::Ranked;

use super::arrays::{SpaceRef, chunks};
use super::contiguous::{Step, Sweep};
use crate::bfs::Progress;

/// Enough states for their cache misses to overlap.
const BATCH_STATES: usize = 128;

/// Smaller arrays gain nothing from prefetching.
const CACHED_WORDS: usize = 1 << 20;

/// So many words at a time are searched for the frontier.
const SCANNED_WORDS: usize = 256;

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

#[derive(Clone, Copy)]
struct LayerArrays<'a> {
    source: &'a [u64],
    destination: &'a [AtomicU64],
    /// Whether several threads set bits. Doing so atomically takes a fifth of a quick space's time.
    is_shared: bool,
}

impl LayerArrays<'_> {
    fn visited(&self, rank: u64) -> bool {
        self.source[(rank / 64) as usize] >> (rank % 64) & 1 == 1
    }

    /// Whether the state is visited, or is already in the next layer.
    fn has_found(&self, rank: u64) -> bool {
        let at = (rank / 64) as usize;
        (self.source[at] | self.destination[at].load(Relaxed)) >> (rank % 64) & 1 == 1
    }

    /// The states of the frontier in a word. Other threads set only bits that the source lacks, so they
    /// cannot disturb this.
    fn frontier(&self, at: usize) -> u64 {
        self.source[at] & !self.destination[at].load(Relaxed)
    }

    /// Sets `bits` in a word of the destination, and returns what that held.
    #[inline(always)]
    fn set(&self, at: usize, bits: u64) -> u64 {
        let word = &self.destination[at];
        if self.is_shared {
            return word.fetch_or(bits, Relaxed);
        }
        let before = word.load(Relaxed);
        word.store(before | bits, Relaxed);
        before
    }

    /// Adds a state to the destination, and returns 1 if it was not there.
    #[inline(always)]
    fn add(&self, rank: u64) -> u64 {
        !self.set((rank / 64) as usize, 1 << (rank % 64)) >> (rank % 64) & 1
    }

    /// Adds the new states that an expanded batch shows, and returns their number.
    #[inline(always)]
    fn add_new(self, RankBatch { ranks, successors, ends }: &mut RankBatch, backward: bool) -> u64 {
        let (successors, mut found) = (&mut successors[..], 0);
        if backward {
            successors.iter().for_each(|&rank| prefetch(&self.source[(rank / 64) as usize]));
            let mut begin = 0;
            for (&rank, &end) in ranks.iter().zip(&*ends) {
                if successors[begin..end].iter().any(|&next| self.visited(next)) {
                    found += self.add(rank);
                }
                begin = end;
            }
            return found;
        }
        if self.source.len() > CACHED_WORDS {
            for &rank in &*successors {
                prefetch(&self.source[(rank / 64) as usize]);
                prefetch(&self.destination[(rank / 64) as usize]);
            }
        }
        // Whether a successor is known is a coin toss, so they are sifted without a branch.
        let mut kept = 0;
        for at in 0..successors.len() {
            let next = successors[at];
            successors[kept] = next;
            kept += usize::from(!self.has_found(next));
        }
        for &next in &successors[..kept] {
            found += self.add(next);
        }
        found
    }
}

impl StateSweep {
    pub fn new(space: Box<dyn Ranked>, resources: Resources) -> Self {
        Self { space, threads: resources.threads, task_words: resources.tuning.state_task_words }
    }

    /// Expands the batch, which holds frontier states or, if `backward`, unvisited states. Returns
    /// the number of new states.
    fn flush(&self, batch: &mut RankBatch, arrays: LayerArrays, backward: bool) -> u64 {
        batch.successors.clear();
        batch.ends.clear();
        self.space.expand_all(&batch.ranks, &mut batch.successors, &mut batch.ends);
        let found = Isa::best().run(
            #[inline(always)]
            || arrays.add_new(batch, backward),
        );
        batch.ranks.clear();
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
        let arrays = LayerArrays {
            source: step.source,
            destination: memory::as_atomic(step.destination),
            is_shared: self.threads > 1,
        };
        let passed = *step.done;
        progress.begin("expanding", step.source.len() as u64, passed as u64);

        let tasks = progress.until_pause(step.source[passed..].chunks(self.task_words).enumerate());
        let found = threads::map(self.threads, tasks, |(task, words)| {
            // A copy of the arrays can stay in registers.
            let (mut batch, mut found, arrays) = (RankBatch::default(), 0, arrays);
            let (first, mut busy) = (passed + task * self.task_words, [0; SCANNED_WORDS]);
            for some in chunks(first..first + words.len(), SCANNED_WORDS) {
                // In a deep search most words have no work, so those with some are listed without a branch.
                let mut listed = 0;
                for at in some {
                    busy[listed % SCANNED_WORDS] = at;
                    listed += usize::from(backward | (arrays.frontier(at) != 0));
                }
                for &at in &busy[..listed] {
                    let frontier = arrays.frontier(at);
                    if frontier != 0 {
                        arrays.set(at, frontier);
                        found += u64::from(frontier.count_ones());
                    }
                    let states = ones(if backward { !arrays.source[at] } else { frontier });
                    let states = states.map(|bit| 64 * at as u64 + u64::from(bit));
                    batch.ranks.extend(states.filter(|&rank| rank < ranks));
                    if batch.ranks.len() >= BATCH_STATES {
                        found += self.flush(&mut batch, arrays, backward);
                    }
                }
            }
            progress.add(words.len());
            Ok(found + self.flush(&mut batch, arrays, backward))
        })?;
        *step.done = step.source.len().min(passed + found.len() * self.task_words);
        Ok(found.iter().sum())
    }
}
