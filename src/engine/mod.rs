//! Breadth-first search, one layer at a time. An engine only advances by a layer; the loop in
//! `layers.rs` decides when to checkpoint and when to stop.

pub mod dense;
pub mod ida_star;
mod layers;
mod meter;
pub mod sorted;
pub mod survey;
mod table;
#[cfg(test)]
mod tests;

pub use layers::{Host, Limits, search};
pub use meter::Meter;
pub use table::{End, RunState, Table};

use serde::{Deserialize, Serialize};

use crate::cluster::{ALONE, Peers};
use crate::error::{Error, Result};
use crate::space::{Record, Solution, Tally};
use crate::store::{DataFile, Files, RunDir};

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

pub trait Engine {
    /// Finds the next layer. The first one is that of the starts. If a checkpoint falls due on the
    /// way, it returns [`Error::Paused`], and goes on from there when it is called again.
    fn advance(&mut self, meter: &Meter) -> Result<Advance>;

    /// Up to [`MAX_ANTIPODES`] states of the last layer that `advance` found to hold any, as far as
    /// this process has them.
    fn deepest(&mut self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// What is needed to go on from here, and the files that it refers to.
    fn checkpoint(&mut self) -> Result<(Checkpoint, Vec<DataFile>)>;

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
    fn count_keys(&mut self, _meter: &Meter) -> Result<Option<u64>> {
        Ok(None)
    }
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
    pub record: Option<Record>,
}

/// An engine's part of the manifest.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Checkpoint {
    Dense(Box<dense::Checkpoint>),
    Sorted(Box<sorted::State>),
    Meet(Box<sorted::meet::Checkpoint>),
    Survey(survey::Checkpoint),
    IdaStar(ida_star::Checkpoint),
}

impl Checkpoint {
    /// Whether the engine stands after the layers of `table`.
    pub fn follows(&self, table: &Table) -> bool {
        let found = match self {
            Self::Dense(arrays) => arrays.layers_found(),
            Self::Sorted(state) => state.layers_found(),
            Self::Meet(both) => both.layers_found(),
            Self::Survey(sizes) if !sizes.agrees_with(&table.records) => return false,
            Self::Survey(sizes) => sizes.layers_found(),
            Self::IdaStar(_) => 0,
        };
        // An engine may have counted the empty layer, and the table has not.
        found == table.layers.len() as u64
            || table.end.is_some() && found == table.layers.len() as u64 + 1
    }

    /// Reads all that the checkpoint relies on, and returns what is wrong.
    pub fn verify(&mut self, files: &Files) -> Vec<Error> {
        match self {
            Self::Dense(arrays) => arrays.verify(files),
            Self::Sorted(state) => state.verify(files),
            Self::Meet(both) => both.sides.iter_mut().flat_map(|side| side.verify(files)).collect(),
            Self::Survey(_) | Self::IdaStar(_) => Vec::new(),
        }
    }
}
