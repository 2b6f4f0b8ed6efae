//! Every state's distance from the starts.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use super::error::{Result, invalid};
use super::options::{Options, option_methods};
use super::problem::Problem;
use crate::machine::Resources;
use crate::run::{self, Distances, Task};
use crate::space::Solution;

/// A count that keeps every layer.
#[must_use = "nothing is counted until `run` is called"]
pub struct DistanceCount {
    problem: Problem,
    options: Options,
    max_depth: Option<u32>,
}

impl Problem {
    /// A count that gives a [`DistanceTable`].
    pub fn distances(&self) -> DistanceCount {
        DistanceCount { problem: self.clone(), options: Options::default(), max_depth: None }
    }
}

impl DistanceCount {
    option_methods!();

    /// Stops after this depth.
    pub fn max_depth(mut self, depth: u32) -> Self {
        self.max_depth = Some(depth);
        self
    }

    /// Starts or resumes the count. Without a [`directory`](Self::directory), the table is deleted
    /// when it is dropped, unless it has been [saved](DistanceTable::save).
    pub fn run(self) -> Result<DistanceTable> {
        let mut request = self.problem.request(Task::Count, false)?;
        request.job.distances = true;
        let request = self.options.apply_to_new(request, self.max_depth)?;
        let (_, run) = run::complete(&request)?;
        let path = run.path().to_owned();
        run.close()?;
        let distances = Distances::open(&path, Some(Arc::clone(&request.puzzle)))?;
        Ok(DistanceTable { distances: Some(distances), is_temporary: request.is_temporary() })
    }
}

/// The layers of a count, on disk, opened for questions. One process at a time can have a table open.
pub struct DistanceTable {
    /// Missing only while it is dropped.
    distances: Option<Distances>,
    is_temporary: bool,
}

impl DistanceTable {
    /// Opens the run directory of a count that kept its distances.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        Ok(Self {
            distances: Some(Distances::open(directory.as_ref(), None)?),
            is_temporary: false,
        })
    }

    fn distances(&self) -> &Distances {
        self.distances.as_ref().expect("it is taken only on drop")
    }

    /// The number of states at each depth, from 0.
    pub fn layers(&self) -> &[u64] {
        &self.distances().table().layers
    }

    /// The distance of a state, or `None` if it is in no layer. The moves must be reversible.
    pub fn get(&self, state: &str) -> Result<Option<u32>> {
        Ok(self.path(state)?.map(|path| path.length))
    }

    /// A shortest path from a state to the count's starts, or `None` if it is in no layer. The moves
    /// must be reversible.
    pub fn path(&self, state: &str) -> Result<Option<Solution>> {
        let state = self.distances().canonical(state)?;
        Ok(self.distances().path_to_start(&state, Resources::new(None, None))?)
    }

    /// Hands the states at `depth` to `visit` in batches, until it breaks.
    pub fn layer(
        &self,
        depth: usize,
        mut visit: impl FnMut(Vec<String>) -> ControlFlow<()>,
    ) -> Result<()> {
        Ok(self.distances().list(depth, &mut |states| Ok(visit(states).is_continue()))?)
    }

    /// Copies the table to a new or empty directory, which [`open`](Self::open) then reads.
    pub fn save(&self, directory: impl AsRef<Path>) -> Result<()> {
        if directory.as_ref().starts_with(self.distances().directory().view().path()) {
            invalid!("{} lies within the table's own directory", directory.as_ref().display());
        }
        Ok(self.distances().directory().copy_to(directory.as_ref())?)
    }
}

impl Drop for DistanceTable {
    fn drop(&mut self) {
        if let (Some(distances), true) = (self.distances.take(), self.is_temporary) {
            // What a failure leaves behind is listed among the default runs.
            let _ = distances.into_directory().discard();
        }
    }
}
