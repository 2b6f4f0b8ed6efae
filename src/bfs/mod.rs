//! Breadth-first search, one layer at a time, on two engines: [`dense`] bit arrays, and [`sorted`]
//! files with delayed duplicate detection. An engine only advances by a layer. The loop in `layers.rs`
//! decides when to checkpoint and when to stop.

pub mod dense;
mod layers;
mod progress;
pub mod sorted;
mod table;

pub use layers::{Ending, Host, Limits, search};
pub use progress::Progress;
pub use table::{End, RunState, Table};

use crate::cluster::{ALONE, JointlyPausable, Peers};
use crate::error::Result;
use crate::space::{HardestOfSize, Solution, Tally};
use crate::store::{DataFile, RunDir};

/// The most states of the deepest layer that a result lists.
pub const MAX_ANTIPODES: usize = 1000;

/// Where an engine works.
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
    /// Finds the next layer. The first one is that of the starts. If a checkpoint falls due on the
    /// way, it pauses, and goes on from there when it is called again.
    fn advance(&mut self, progress: &Progress) -> JointlyPausable<Advance>;

    /// Up to [`MAX_ANTIPODES`] states of the last layer that `advance` found to hold any, as far as
    /// this process has them.
    fn deepest(&mut self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Whether it needs a commit now: since the next layer would overwrite the last checkpoint, or
    /// since that checkpoint left something out.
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

    /// Whether [`Tally::classes`] is worth reporting.
    fn has_classes(&self) -> bool {
        false
    }

    /// The number of distinct keys in all layers, if the engine was asked to count them. It may pause.
    fn count_keys(&mut self, _meter: &Progress) -> JointlyPausable<Option<u64>> {
        Ok(None)
    }
}

/// A search whose checkpoints can be stored as a `C`.
pub trait Resumable<C>: LayerSearch {
    /// What is needed to go on from here, and the files that it refers to.
    fn checkpoint(&mut self) -> Result<(C, Vec<DataFile>)>;
}

pub enum Advance {
    Layer(Layer),
    /// The layers so far are void, and the search begins again under another bound. They may have
    /// `proved` that no solution is shorter than some length.
    Again {
        proved: Option<u32>,
    },
    /// A search that has no layers has found a shortest solution.
    Solved(Solution),
}

#[derive(Default)]
pub struct Layer {
    pub tally: Tally,
    /// A shortest way to a goal, if the engine looks for goals and this layer holds one.
    pub solution: Option<Solution>,
    /// The hardest level of the layer, if it is one of levels.
    pub hardest: Option<HardestOfSize>,
}
