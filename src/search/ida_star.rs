//! IDA* (Korf, 1985): depth-first searches under an increasing cost bound, on one thread. It has no
//! layers, so each step of the layer loop is one iteration.

use serde::{Deserialize, Serialize};

use crate::bfs::{Advance, Layer, LayerSearch, Progress, Resumable};
use crate::cluster::{ALONE, JointlyPausable};
use crate::error::Result;
use crate::space::{DepthFirst, Iteration, TreeCursor};
use crate::store::DataFile;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    cost_bound: u32,
    /// The number of trees that this iteration has finished. `cursor` is its position in the next
    /// tree.
    trees_done: usize,
    cursor: TreeCursor,
}

pub struct IdaStar {
    /// One for each pair of a start and a goal.
    trees: Vec<Box<dyn DepthFirst>>,
    state: Checkpoint,
}

impl IdaStar {
    pub fn open(trees: Vec<Box<dyn DepthFirst>>, saved: Option<Checkpoint>) -> Self {
        Self { trees, state: saved.unwrap_or_default() }
    }
}

impl LayerSearch for IdaStar {
    fn advance(&mut self, progress: &Progress) -> JointlyPausable<Advance> {
        let Checkpoint { cost_bound, trees_done, cursor } = &mut self.state;
        progress.begin("searching depth first", self.trees.len() as u64, *trees_done as u64);
        while let Some(tree) = self.trees.get(*trees_done) {
            match tree.iterate(*cost_bound, cursor, &|| progress.is_due()) {
                Iteration::Solved(solution) => return Ok(Advance::Solved(solution)),
                Iteration::Paused => ALONE.pause_if_any(true)?,
                Iteration::Exhausted => *trees_done += 1,
            }
        }
        let Some(next) = cursor.least_cut_off else { return Ok(Advance::Layer(Layer::default())) };
        self.state = Checkpoint { cost_bound: next, ..Checkpoint::default() };
        Ok(Advance::Restart { proved: Some(next) })
    }
}

impl<C: From<Checkpoint>> Resumable<C> for IdaStar {
    fn checkpoint(&mut self) -> Result<(C, Vec<DataFile>)> {
        Ok((self.state.clone().into(), Vec::new()))
    }
}
