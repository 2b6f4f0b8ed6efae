//! Families of levels, among which the hardest of each size is sought.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::error::Result;

/// Searches one part and adds its result to a finding. Parts are given in ascending order.
pub type PartSearch<'a> = Box<dyn FnMut(u64, &mut PartResult) + Send + 'a>;

/// The levels of each size, in numbered parts that are searched one by one.
pub trait Family: Sync {
    /// The sizes, in cells, that can be searched.
    fn sizes(&self) -> RangeInclusive<u32>;

    /// How many parts a size has. Checkpoints count parts, so their order is a stored format.
    fn parts(&self, cells: u32) -> u64;

    /// The approximate peak memory of one searcher, in bytes.
    fn searcher_bytes(&self, cells: u32) -> u64;

    /// A searcher for levels of `cells` cells. It may skip levels that cannot beat its own finding,
    /// or the findings of the `smaller` sizes.
    fn searcher(&self, cells: u32, smaller: &[PartResult]) -> PartSearch<'_>;

    /// The hardest level of `cells` cells, from the findings of all sizes up to that one.
    fn hardest_level(&self, cells: u32, findings: &[PartResult]) -> Result<HardestOfSize>;
}

/// The result of searching some parts. It does not depend on the order in which they are added.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PartResult {
    pub shapes: u64,
    /// The hardest level in each of two classes of levels, which the family defines.
    #[serde(rename = "champions")]
    pub hardest: [Option<Candidate>; 2],
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Candidate {
    /// The optimal length in the metric, and in a second one that breaks ties.
    pub lengths: [u32; 2],
    pub level: String,
}

impl PartResult {
    pub fn longest(&self, class: usize) -> u32 {
        self.hardest[class].as_ref().map_or(0, |candidate| candidate.lengths[0])
    }

    pub fn enter(&mut self, class: usize, candidate: Candidate) {
        self.hardest[class] = self.hardest[class].take().max(Some(candidate));
    }

    pub fn add(&mut self, other: Self) {
        self.shapes = self.shapes.saturating_add(other.shapes);
        for (own, other) in self.hardest.iter_mut().zip(other.hardest) {
            *own = own.take().max(other);
        }
    }
}

/// The longest optimal solution among the levels with a given number of cells.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HardestOfSize {
    pub cells: u32,
    pub longest: u32,
    /// Of the levels that attain it, one that is hardest in the other metric.
    pub level: String,
    pub moves: String,
    /// The number of shapes of this size, up to rotation and reflection.
    pub shapes: u64,
    /// The level's optimal length in each metric, under names such as `fewest_moves`.
    #[serde(flatten)]
    pub lengths: BTreeMap<String, u32>,
}
