//! Checks that the layers contain every state on any solution shorter than the cost bound, and no
//! goal.
//!
//! Each worker expands part of a layer and collects the successors that the heuristic does not
//! prune. Whenever its buffer is full, and at the end of the layer, it sorts them and removes those
//! that are in the next layer or in the nearest earlier ones, as in delayed duplicate detection.
//! The rest go to a backlog, which all layers share. When the backlog is full, and at the very end,
//! one sweep over the layers must find every key in it. Without the backlog, each layer of a deep
//! proof would have to read all earlier layers.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::file::{Block, Certificate};
use super::lookup::{Claim, Lookup};
use super::{CheckOptions, Checked, Failure, HeuristicCache, NEVER, Rules, on_threads, require};

/// A worker's memory apart from its buffer: its stack, its heuristic cache and a block or two.
const WORKER_BYTES: usize = 5 << 20;

/// The minimum size of a worker's buffer or of the backlog, and the largest size that is useful.
const MIN_BUFFER_BYTES: usize = 1 << 19;
const MAX_BUFFER_BYTES: usize = 4 << 30;

/// The least memory in which the layers can be checked.
pub const MIN_BYTES: usize = WORKER_BYTES + 2 * MIN_BUFFER_BYTES;

/// The backlog gets this fraction of the memory.
const BACKLOG_SHARE: usize = 8;

/// If moves are reversible, every successor is in one of this many layers.
const NEAR_LAYERS: usize = 3;

/// Earlier layers are searched immediately, instead of through the backlog, as long as that takes
/// at most this many comparisons per successor. Opening a layer counts as `LAYER_COST` comparisons.
const COMPARISONS_PER_KEY: usize = 64;
const LAYER_COST: usize = 1024;

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// The search that the layers are said to be.
#[derive(Clone, Copy)]
pub struct Bounded<'a> {
    pub starts: &'a [Vec<u16>],
    pub bound: Option<u32>,
    pub layer_costs: &'a [u32],
}

/// Returns the number of states in the layers. `means.memory` is for this check alone.
pub fn check(
    certificate: &Certificate,
    rules: &dyn Rules,
    search: Bounded,
    means: CheckOptions,
) -> Checked<u64> {
    let (bits, payload) = rules.key_bits();
    require(bits <= 64 * certificate.key_words && payload < 64, "its keys are too narrow")?;
    let costs = search.layer_costs;
    let are_ascending = costs.is_sorted() && costs.first().is_none_or(|&first| first == 0);
    require(
        costs.len() == certificate.layers() && are_ascending,
        "the costs of its layers are out of order",
    )?;
    let check = match certificate.key_words {
        1 => check_with::<1>,
        2 => check_with::<2>,
        4 => check_with::<4>,
        8 => check_with::<8>,
        32 => check_with::<32>,
        160 => check_with::<160>,
        _ => return Err(Failure::Rejected("its keys have an unknown width".into())),
    };
    check(certificate, rules, search, means)
}

fn check_with<const N: usize>(
    certificate: &Certificate,
    rules: &dyn Rules,
    search: Bounded,
    means: CheckOptions,
) -> Checked<u64> {
    let limited = |bytes: usize| bytes.clamp(MIN_BUFFER_BYTES, MAX_BUFFER_BYTES);
    let backlog_bytes = limited(means.memory / BACKLOG_SHARE);
    let memory = means.memory.saturating_sub(backlog_bytes);
    let layers = certificate.layers();
    let widest = (0..layers).map(|depth| certificate.layer(depth).len()).max().unwrap_or(1);
    let threads = means.threads.min(widest).min(memory / (2 * WORKER_BYTES)).max(1);
    let buffer_bytes = limited((memory / threads).saturating_sub(WORKER_BYTES));

    // A sweep needs one more byte for each claim.
    let backlog_capacity = backlog_bytes / (size_of::<Claim<N>>() + 1);
    let backlog = Mutex::new(Vec::with_capacity(backlog_capacity));
    let new_worker = |_| {
        Ok(Mutex::new(Worker::<N> {
            certificate,
            rules,
            search,
            is_cancelled: means.is_cancelled,
            backlog: &backlog,
            lookup: Lookup::new(certificate, rules.key_bits().1)?,
            cost: 0,
            depth: 0,
            wanted: Vec::with_capacity(buffer_bytes / size_of::<[u64; N]>()),
            cache: HeuristicCache::default(),
        }))
    };
    let workers: Vec<_> = (0..threads).map(new_worker).collect::<Checked<_>>()?;
    let worker = |number: usize| workers[number].lock().expect("a check does not panic");

    worker(0).begin(0);
    search.starts.iter().try_for_each(|start| worker(0).add(start))?;
    worker(0).flush()?;
    let (costs, mut states, mut reported) = (rules.costs(), 0, Instant::now());
    require(!costs.is_empty(), "its moves have no costs")?;
    for depth in 0..layers {
        let layer = certificate.layer(depth);
        let parts: Vec<_> = layer.chunks(layer.len().div_ceil(threads)).collect();
        let expand = |part: usize| {
            let expand_at = |_, &cost: &u32| worker(part).expand(depth, cost, parts[part]);
            costs.iter().try_fold(0, expand_at)
        };
        let counts = on_threads(parts.len(), expand)?;
        states += counts.iter().sum::<u64>();
        if reported.elapsed() >= PROGRESS_INTERVAL {
            (means.say)(&format!("layer {depth} of {layers}: {states} states so far"));
            reported = Instant::now();
        }
    }
    worker(0).clear_backlog(&mut backlog.lock().expect("a check does not panic"))?;
    Ok(states)
}

struct Worker<'a, const N: usize> {
    certificate: &'a Certificate,
    rules: &'a dyn Rules,
    search: Bounded<'a>,
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
    backlog: &'a Mutex<Vec<Claim<N>>>,
    lookup: Lookup<'a, N>,
    /// The cost at which the states of `wanted` are generated, and the last layer of no greater cost, or
    /// else the number of layers. Each must be in a layer no deeper.
    cost: u64,
    depth: usize,
    /// The keys that are still to be looked up. Like the backlog, this buffer is emptied when it
    /// reaches its capacity, and never grows.
    wanted: Vec<[u64; N]>,
    cache: HeuristicCache,
}

impl<const N: usize> Worker<'_, N> {
    /// The states that follow are generated at this `cost`.
    fn begin(&mut self, cost: u64) {
        let costs = self.search.layer_costs;
        let within = costs.partition_point(|&own| u64::from(own) <= cost);
        let is_beyond = costs.last().is_none_or(|&last| u64::from(last) < cost);
        (self.cost, self.depth) = (cost, if is_beyond { within } else { within - 1 });
    }

    /// Expands all states of `blocks` by the moves of one `cost`, and returns the number of those states.
    fn expand(&mut self, depth: usize, cost: u32, blocks: &[Block]) -> Checked<u64> {
        self.begin(u64::from(self.search.layer_costs[depth]) + u64::from(cost));
        let (rules, mut keys, mut states, mut result) = (self.rules, Vec::new(), 0, Ok(()));
        for &block in blocks {
            if (self.is_cancelled)() {
                return Err(Failure::Cancelled);
            }
            self.lookup.reader.read(block, &mut keys)?;
            for key in keys.chunks(N) {
                let unpacked = rules.unpack(key, &mut |state| {
                    states += 1;
                    if !rules.is_valid(state) {
                        result = require(false, "a key is not a valid state of the puzzle");
                    } else if rules.is_goal(state) {
                        result = require(false, "a layer holds a goal");
                    } else {
                        rules.moves_at(cost, state, &mut |_, next| {
                            if result.is_ok() {
                                result = self.add(next);
                            }
                        });
                    }
                });
                require(unpacked.is_some(), "a key is not a valid state of the puzzle")?;
                std::mem::replace(&mut result, Ok(()))?;
            }
        }
        self.flush().map(|()| states)
    }

    fn add(&mut self, state: &[u16]) -> Checked {
        let estimate = self.rules.heuristic(state, &mut self.cache);
        if estimate == NEVER
            || self
                .search
                .bound
                .is_some_and(|bound| self.cost + u64::from(estimate) >= bound.into())
        {
            return Ok(());
        }
        let mut key = [0; N];
        self.rules.pack(state, &mut key).ok_or_else(|| self.missing(self.depth, state))?;
        self.wanted.push(key);
        if self.wanted.len() < self.wanted.capacity() { Ok(()) } else { self.flush() }
    }

    fn missing(&self, depth: usize, state: &[u16]) -> Failure {
        let state = self.rules.draw(state);
        Failure::Rejected(format!(
            "a state at depth {depth} is neither pruned nor in a layer up to that depth: {state}"
        ))
    }

    /// Empties `wanted`: each key is found in a layer, or goes to the backlog.
    fn flush(&mut self) -> Checked {
        self.wanted.sort_unstable();
        self.wanted.dedup();
        let mut comparisons = COMPARISONS_PER_KEY * self.wanted.len();
        let mut unsearched = self.certificate.layers().min(self.depth + 1);
        for searched in 0.. {
            comparisons = comparisons.saturating_sub(self.wanted.len() + LAYER_COST);
            if self.wanted.is_empty() {
                return Ok(());
            }
            if unsearched == 0 {
                return Err(self.missing_key(Claim { key: self.wanted[0], depth: self.depth }));
            }
            if searched >= NEAR_LAYERS && comparisons == 0 {
                break;
            }
            unsearched -= 1;
            self.lookup.remove_found(unsearched, &mut self.wanted)?;
        }
        let mut backlog = self.backlog.lock().expect("a check does not panic");
        while let Some(key) = self.wanted.pop() {
            if backlog.len() == backlog.capacity() {
                self.clear_backlog(&mut backlog)?;
            }
            backlog.push(Claim { key, depth: self.depth });
        }
        Ok(())
    }

    fn clear_backlog(&mut self, backlog: &mut Vec<Claim<N>>) -> Checked {
        self.lookup.sweep(backlog)?;
        match backlog.iter().min_by_key(|claim| claim.depth) {
            Some(&claim) => Err(self.missing_key(claim)),
            None => Ok(()),
        }
    }

    fn missing_key(&self, Claim { key, depth }: Claim<N>) -> Failure {
        let mut failure = Failure::Rejected("a state is missing".into());
        self.rules.unpack(&key, &mut |state| failure = self.missing(depth, state));
        failure
    }
}
