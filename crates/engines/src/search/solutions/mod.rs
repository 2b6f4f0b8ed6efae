//! Counts the shortest solutions, once a breadth-first search has found one.
//!
//! Every path from a start to a goal that has the optimal length is a shortest solution. So the layers
//! of the search serve only to keep the count small, and may hold states that lie on no such path.
//! Under symmetry, a key carries the paths to all states of its class.

mod counter;
mod merge;
mod runs;

use num_bigint::BigUint;
use serde::{Deserialize, Serialize};

pub use counter::MoveGraph;
use counter::{CountContext, PathCount};

use crate::bfs::sorted::SortedEngine;
use crate::bfs::{Advance, LayerSearch, Progress, Resumable, Totals};
use strata_cluster::JointlyPausable;
use strata_core::error::{Error, Result};
use strata_core::machine::Resources;
use strata_core::space::Key;
use strata_store::{DataFile, RunDir};

/// A search that has kept its layers up to a solution.
pub trait ShortestPaths {
    /// Finds the states of those layers that lie on shortest solutions. It may pause.
    fn mark(&mut self, progress: &Progress) -> JointlyPausable<()>;

    fn graph(&self) -> &dyn MoveGraph;

    /// Says of each of some ascending `states` whether a solution of that `length` may have it at
    /// `depth`. At the last depth, this must hold for goals alone.
    fn filter(&self, depth: u32, length: u32, states: &[u64]) -> Result<Vec<bool>>;
}

impl<K: Key> ShortestPaths for SortedEngine<'_, K> {
    fn mark(&mut self, progress: &Progress) -> JointlyPausable<()> {
        let space = self.space().clone();
        let are_goals = |states: &[K]| {
            let goal = space.capabilities().goal;
            Ok(states
                .iter()
                .map(|&state| goal.is_some_and(|goal| goal.goal_in(state).is_some()))
                .collect())
        };
        SortedEngine::mark(self, &are_goals, progress)
    }

    fn graph(&self) -> &dyn MoveGraph {
        self.space()
    }

    fn filter(&self, depth: u32, _length: u32, states: &[u64]) -> Result<Vec<bool>> {
        self.marked_at(depth as usize)?(&bytemuck::pod_collect_to_vec(states))
    }
}

/// A search for a solution whose checkpoints can be stored as a `C`.
pub trait SolutionSearch<C>: Resumable<C> + ShortestPaths {}

impl<C, S: Resumable<C> + ShortestPaths> SolutionSearch<C> for S {}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint<C> {
    pub search: C,
    pub count: PathCount,
}

pub struct SolutionCount<'a, C> {
    search: Box<dyn SolutionSearch<C> + 'a>,
    directory: &'a RunDir,
    resources: Resources,
    count: PathCount,
}

impl<'a, C> SolutionCount<'a, C> {
    pub fn open(
        search: Box<dyn SolutionSearch<C> + 'a>,
        directory: &'a RunDir,
        resources: Resources,
        saved: Option<PathCount>,
    ) -> Result<Self> {
        let mut count = saved.unwrap_or_default();
        count.attach(&directory.files())?;
        Ok(Self { search, directory, resources, count })
    }
}

impl<C> LayerSearch for SolutionCount<'_, C> {
    fn advance(&mut self, progress: &Progress) -> JointlyPausable<Advance> {
        self.search.advance(progress)
    }

    fn deepest(&mut self) -> Result<Vec<String>> {
        self.search.deepest()
    }

    fn finish(&mut self, length: Option<u32>, progress: &Progress) -> JointlyPausable<Totals> {
        let mut solutions = BigUint::ZERO;
        if let Some(length) = length {
            self.search.mark(progress)?;
            let Self { ref search, directory, resources, .. } = *self;
            let filter = &|depth, states: &[u64]| search.filter(depth, length, states);
            let means =
                CountContext { graph: search.graph(), filter, directory, resources, progress };
            solutions = self.count.count(length, &means)?;
            if solutions == BigUint::ZERO {
                return Err(Error::Inconsistent("the count has lost the solution".into()).into());
            }
        }
        Ok(Totals { solutions: Some(solutions), ..Totals::default() })
    }
}

impl<C: From<Checkpoint<C>>> Resumable<C> for SolutionCount<'_, C> {
    fn checkpoint(&mut self) -> Result<(C, Vec<DataFile>)> {
        let (search, mut files) = self.search.checkpoint()?;
        files.extend(self.count.files());
        Ok((Checkpoint { search, count: self.count.clone() }.into(), files))
    }
}
