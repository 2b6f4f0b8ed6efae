//! IDA* (Korf, 1985): depth-first searches under an increasing cost bound, on one thread. It has no
//! layers, so each step of the layer loop is one iteration.

use serde::{Deserialize, Serialize};

use super::{Advance, Engine, Layer, Meter};
use crate::error::{Error, Result};
use crate::space::tree::{Cursor, DepthFirst, Iteration};
use crate::store::DataFile;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    cost_bound: u32,
    /// The number of trees that this iteration has finished, and its place in the next.
    trees_done: usize,
    cursor: Cursor,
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

impl Engine for IdaStar {
    fn advance(&mut self, meter: &Meter) -> Result<Advance> {
        let Checkpoint { cost_bound, trees_done, cursor } = &mut self.state;
        meter.begin("searching depth first", self.trees.len() as u64, *trees_done as u64);
        while let Some(tree) = self.trees.get(*trees_done) {
            match tree.iterate(*cost_bound, cursor, &|| meter.is_due()) {
                Iteration::Solved(solution) => return Ok(Advance::Solved(solution)),
                Iteration::Paused => return Err(Error::Paused),
                Iteration::Exhausted => *trees_done += 1,
            }
        }
        let Some(next) = cursor.least_cut_off else { return Ok(Advance::Layer(Layer::default())) };
        self.state = Checkpoint { cost_bound: next, ..Checkpoint::default() };
        Ok(Advance::Again { proved: Some(next) })
    }

    fn checkpoint(&mut self) -> Result<(super::Checkpoint, Vec<DataFile>)> {
        Ok((super::Checkpoint::IdaStar(self.state.clone()), Vec::new()))
    }
}
