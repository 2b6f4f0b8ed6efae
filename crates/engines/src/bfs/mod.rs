//! Breadth-first search, one layer at a time, on two engines: [`dense`] bit arrays, and [`sorted`]
//! files with delayed duplicate detection. An engine only advances by a layer. The loop in `layers.rs`
//! decides when to checkpoint and when to stop.

pub mod dense;
mod layers;
mod progress;
mod run_state;
pub mod sorted;

pub use layers::{Ending, Limits, SearchHost, search};
pub use progress::Progress;
pub use run_state::RunState;

use num_bigint::BigUint;
use strata_cluster::{ALONE, JointlyPausable, Peers};
use strata_core::error::Result;
use strata_core::space::{HardestOfSize, Solution, Tally};
use strata_store::{DataFile, RunDir};

/// The most states of the deepest layer that a result lists.
pub const MAX_ANTIPODES: usize = 1000;

/// The most bytes of their text, of which every checkpoint holds a copy.
const MAX_ANTIPODE_BYTES: usize = 1 << 20;

/// How many states like those that were `found` are kept.
fn most_antipodes(found: &[String]) -> usize {
    (MAX_ANTIPODE_BYTES / found.first().map_or(1, |state| state.len().max(1)))
        .clamp(1, MAX_ANTIPODES)
}

/// The run directory and the peer processes of an engine.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub run: &'a RunDir,
    pub peers: &'a Peers,
}

impl<'a> Site<'a> {
    pub fn alone(run: &'a RunDir) -> Self {
        Self { run, peers: &ALONE }
    }
}

pub type Export<'a> = dyn FnMut(usize, &[u8]) -> Result<()> + 'a;

/// A search that the layer loop can drive.
pub trait LayerSearch {
    /// Finds the next layer; the first layer holds the starts. If a checkpoint falls due meanwhile,
    /// the search pauses, and the next call resumes it.
    fn advance(&mut self, progress: &Progress) -> JointlyPausable<Advance>;

    /// Up to [`MAX_ANTIPODES`] of this process's states in the last non-empty layer.
    fn deepest(&mut self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Whether the engine needs a commit now, either because the next layer would overwrite the
    /// last checkpoint, or because that checkpoint left out some work.
    fn must_commit(&self) -> bool {
        false
    }

    /// The width of the records that [`export`](Self::export) gives.
    fn key_bytes(&self) -> usize {
        0
    }

    /// Hands the records of all kept layers to `take` in order: a depth, and some of its records.
    fn export(&mut self, _take: &mut Export) -> Result<()> {
        Ok(())
    }

    /// The cost of each layer that [`export`](Self::export) gives, if the moves have costs.
    fn layer_costs(&self) -> Option<&[u32]> {
        None
    }

    /// The nodes that a search without layers has generated.
    fn nodes(&self) -> Option<u64> {
        None
    }

    /// Does the work that follows the last layer. It may pause. `solution_length` is given if that
    /// layer holds a goal.
    fn finish(
        &mut self,
        _solution_length: Option<u32>,
        _progress: &Progress,
    ) -> JointlyPausable<Totals> {
        Ok(Totals::default())
    }
}

/// What a search counts after its last layer, if it was asked to.
#[derive(Default)]
pub struct Totals {
    /// The distinct keys in all layers, as [`Multiplicity::tally_key`](strata_core::space::Multiplicity::tally_key)
    /// counts them.
    pub keys: Option<Tally>,
    /// The shortest solutions.
    pub solutions: Option<BigUint>,
    /// The solutions themselves.
    pub listed: Vec<Solution>,
}

/// A search whose checkpoints can be stored as a `C`.
pub trait Resumable<C>: LayerSearch {
    /// The checkpoint from which to resume, and the files that it refers to.
    fn checkpoint(&mut self) -> Result<(C, Vec<DataFile>)>;
}

pub enum Advance {
    Layer(Layer),
    /// No state has any of the next so many costs, and the search goes on.
    EmptyLayers(u32),
    /// The search discards its layers and restarts under another cost bound. The last iteration may
    /// have `proved` that no solution is shorter than some length.
    Restart {
        proved: Option<u32>,
    },
    /// A search without layers, such as IDA*, has found a shortest solution.
    Solved(Solution),
}

#[derive(Default)]
pub struct Layer {
    pub tally: Tally,
    /// A shortest path to a goal, if the engine looks for goals and this layer holds one.
    pub solution: Option<Solution>,
    /// In a hardest-level search, the hardest level of this layer's size.
    pub hardest: Option<HardestOfSize>,
}
