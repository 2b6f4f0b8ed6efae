//! Breadth-first search, one layer at a time. An engine only advances by a layer; the loop in
//! `layers.rs` decides when to checkpoint and when to stop.

pub mod dense;
mod layers;
mod meter;
pub mod sorted;
#[cfg(test)]
mod tests;

pub use layers::{End, Host, Limits, RunState, Table, search};
pub use meter::Meter;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::space::{Solution, Tally};
use crate::store::DataFile;

/// The most states of the deepest layer that a result lists.
pub const MAX_ANTIPODES: usize = 1000;

pub trait Engine {
    /// Finds the next layer. The first one is that of the starts.
    fn advance(&mut self, meter: &Meter) -> Result<Layer>;

    /// Up to [`MAX_ANTIPODES`] states of the last layer that `advance` found to hold any.
    fn deepest(&mut self) -> Result<Vec<String>>;

    /// What is needed to go on after the last layer, and the files that it refers to.
    fn checkpoint(&mut self) -> Result<(Checkpoint, Vec<DataFile>)>;

    /// Whether the next layer overwrites the last checkpoint, unless this layer is committed first.
    fn must_commit(&self) -> bool {
        false
    }

    /// Whether [`Tally::classes`] is worth reporting.
    fn has_classes(&self) -> bool {
        false
    }

    /// The number of distinct keys in all layers, if the engine was asked to count them.
    fn count_keys(&mut self, _meter: &Meter) -> Result<Option<u64>> {
        Ok(None)
    }
}

#[derive(Default)]
pub struct Layer {
    pub tally: Tally,
    /// A shortest way to a goal, if the engine looks for goals and this layer holds one.
    pub solution: Option<Solution>,
    /// The new bound, if the search has begun again with a higher one and this is its first layer.
    pub raised: Option<u32>,
}

/// An engine's part of the manifest.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Checkpoint {
    Dense(dense::Checkpoint),
    Sorted(sorted::Checkpoint),
    Meet([sorted::Checkpoint; 2]),
}
