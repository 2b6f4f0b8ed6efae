//! Breadth-first iterative deepening (Zhou and Hansen's BFIDA*): sorted searches under an increasing
//! cost bound, until one reaches a goal.
//!
//! An iteration under any cost bound above the optimum ends at a shortest solution, so the choice
//! of bounds only affects the time. The first iteration has no bound, which suffices for a small
//! puzzle. After that the increment adapts, so that each iteration is two to four times the size of
//! the last. A *risky* iteration, one with an increment above 1 or with no bound, is abandoned when
//! it grows too large.

use serde::{Deserialize, Serialize};
use strata_cluster::JointlyPausable;
use strata_core::error::Result;
use strata_core::machine::Tuning;
use strata_core::space::{Key, Space};
use strata_store::DataFile;

use super::solutions::{MoveGraph, ShortestPaths};
use crate::bfs::sorted::{Budget, SortedEngine, SortedState, SortedTask};
use crate::bfs::{Advance, LayerSearch, Progress, Resumable, Site};

/// A risky iteration may be this many times the size of the last.
const GROWTH: u64 = 8;

/// The stored form of any sorted search. Only iterative deepening has a schedule.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    #[serde(flatten)]
    pub bfs: SortedState,
    #[serde(rename = "rise")]
    schedule: Option<Schedule>,
}

impl From<SortedState> for Checkpoint {
    fn from(bfs: SortedState) -> Self {
        Self { bfs, schedule: None }
    }
}

/// Chooses the cost bounds.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Schedule {
    /// The lower bound proved so far, by an iteration of `proof_states` states.
    proved: u32,
    proof_states: u64,
    step: u32,
    unbounded: bool,
    /// The states of this iteration so far.
    states: u64,
    /// The length of every solution modulo 2, if that is known. A step is then two moves.
    #[serde(default)]
    parity: Option<u32>,
}

/// What follows a layer without a goal.
enum Next {
    /// The next layer, or the end of the search if this one is empty.
    Continue,
    /// A new iteration, since this one has grown too large.
    GiveUp,
    /// A new iteration, since this one has shown that no solution is shorter than this.
    Proved(u32),
}

impl Schedule {
    fn new(parity: Option<u32>) -> Self {
        Self { proved: 0, proof_states: 0, step: 1, unbounded: true, states: 0, parity }
    }

    fn cost_bound(&self) -> Option<u32> {
        // Even the highest cost bound prunes the states from which the heuristic shows no goal to
        // be reachable.
        let step = if self.unbounded { u32::MAX } else { self.step };
        let moves = match self.parity {
            Some(_) => step.saturating_sub(1).saturating_mul(2).saturating_add(1),
            None => step,
        };
        let least = self.least_length(self.proved);
        (!self.unbounded || self.proved > 0).then(|| least.saturating_add(moves))
    }

    /// The smallest length of at least `bound` that has the parity of a solution.
    fn least_length(&self, bound: u32) -> u32 {
        bound.saturating_add(self.parity.map_or(0, |parity| (bound ^ parity) & 1))
    }

    /// Decides what follows a layer of `states` states. No iteration is abandoned before it has
    /// `free_states` states.
    fn after_layer(&mut self, states: u64, free_states: u64) -> Next {
        self.states = self.states.saturating_add(states);
        if states > 0 {
            let is_risky = self.unbounded || self.step > 1;
            if !is_risky || self.states <= free_states.max(self.proof_states.saturating_mul(GROWTH))
            {
                return Next::Continue;
            }
            if !std::mem::take(&mut self.unbounded) {
                self.step = (self.step / 4).max(1);
            }
            self.states = 0;
            return Next::GiveUp;
        }
        // An iteration that is exhausted without a cost bound proves that there is no solution.
        let Some(bound) = self.cost_bound().filter(|&bound| bound < u32::MAX) else {
            return Next::Continue;
        };
        self.proved = self.least_length(bound);
        let (now, before) = (std::mem::take(&mut self.states), self.proof_states);
        // If a large increment adds no states, the cost bound probably no longer prunes.
        self.unbounded = now > 0 && now == before && self.step >= 4;
        if now / 2 < before || now < free_states / GROWTH / GROWTH {
            self.step = self.step.saturating_mul(2);
        } else if now / 4 > before {
            self.step = (self.step / 2).max(1);
        }
        self.proof_states = now;
        Next::Proved(self.proved)
    }
}

pub struct IterativeDeepening<'a, K: Key> {
    bfs: SortedEngine<'a, K>,
    schedule: Schedule,
    free_states: u64,
}

impl<'a, K: Key> IterativeDeepening<'a, K> {
    /// `parity` is the length of every solution modulo 2, if that is known.
    pub fn open(
        space: Box<dyn Space<Key = K>>,
        site: Site<'a>,
        budget: Budget,
        tuning: &Tuning,
        parity: Option<u32>,
        saved: Option<Checkpoint>,
    ) -> Result<Self> {
        let (state, schedule) = saved.map(|saved| (saved.bfs, saved.schedule)).unzip();
        let schedule = match schedule {
            None => Schedule::new(parity),
            Some(saved) => {
                saved.ok_or_else(|| site.run.files().bad_manifest("it has no cost bound"))?
            }
        };
        let task = SortedTask {
            seeks_goal: true,
            cost_bound: schedule.cost_bound(),
            ..SortedTask::default()
        };
        let bfs = SortedEngine::open(space, site, budget, task, state)?;
        Ok(Self { bfs, schedule, free_states: tuning.free_states })
    }
}

impl<K: Key> LayerSearch for IterativeDeepening<'_, K> {
    fn advance(&mut self, progress: &Progress) -> JointlyPausable<Advance> {
        let layer = self.bfs.next_layer(progress)?;
        if layer.solution.is_some() {
            return Ok(Advance::Layer(layer));
        }
        let proved = match self.schedule.after_layer(layer.tally.states, self.free_states) {
            Next::Continue => return Ok(Advance::Layer(layer)),
            Next::GiveUp => None,
            Next::Proved(bound) => Some(bound),
        };
        self.bfs.restart(self.schedule.cost_bound());
        Ok(Advance::Restart { proved })
    }
}

impl<K: Key, C: From<Checkpoint>> Resumable<C> for IterativeDeepening<'_, K> {
    fn checkpoint(&mut self) -> Result<(C, Vec<DataFile>)> {
        let (bfs, files) = self.bfs.stored()?;
        Ok((Checkpoint { bfs, schedule: Some(self.schedule.clone()) }.into(), files))
    }
}

/// The last iteration has every shortest solution, since its cost bound is above their length.
impl<K: Key> ShortestPaths for IterativeDeepening<'_, K> {
    fn mark(&mut self, progress: &Progress) -> JointlyPausable<()> {
        ShortestPaths::mark(&mut self.bfs, progress)
    }

    fn graph(&self) -> &dyn MoveGraph {
        self.bfs.graph()
    }

    fn filter(&self, depth: u32, length: u32, states: &[u64]) -> Result<Vec<bool>> {
        self.bfs.filter(depth, length, states)
    }
}
