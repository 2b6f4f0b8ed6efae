//! The dense search itself, without checkpoints: it fills one array from the other, layer by layer.

use strata_cluster::{JointlyPausable, Peers};
use strata_core::error::Error;

use super::contiguous::ContiguousArrays;
use crate::bfs::{MAX_ANTIPODES, Progress};

pub struct DenseBfs {
    pub arrays: ContiguousArrays,
    /// The number of layers found.
    pub layers: u32,
    /// The number of destination words that the unfinished layer has swept.
    pub done: usize,
    /// The population of each side after its latest layer.
    pub totals: [u64; 2],
    /// The states that those bits stand for, which are more if the rows are reduced by symmetry.
    pub weighted_totals: [u64; 2],
    /// In a bipartite layout, the first bits of the next layer.
    pub preview: Vec<u64>,
    /// The side and some bits of the last layer that was not empty.
    pub deepest: (usize, Vec<u64>),
}

impl DenseBfs {
    pub fn new(arrays: ContiguousArrays) -> Self {
        Self {
            arrays,
            layers: 0,
            done: 0,
            totals: [0; 2],
            weighted_totals: [0; 2],
            preview: Vec::new(),
            deepest: (0, Vec::new()),
        }
    }

    /// The side of the destination.
    pub fn side(&self) -> usize {
        self.layers as usize % 2
    }

    /// Finds the next layer, and returns the number of its states in all processes.
    pub fn next_layer(&mut self, peers: &Peers, progress: &Progress) -> JointlyPausable<u64> {
        let (side, bipartite) = (self.side(), self.arrays.space().layout().bipartite);
        let mut sample = if self.layers == 0 {
            self.arrays.seed()?
        } else {
            let is_finished =
                self.arrays.fill(side, self.totals[side], &mut self.done, progress)?;
            peers.pause_if_any(!is_finished)?;
            std::mem::take(&mut self.preview)
        };

        let earlier_side = if bipartite { side } else { 1 - side };
        let (filled, before) = (self.arrays.population(side), self.totals[earlier_side]);
        let lost = || Error::Inconsistent("a bit array lost states".into());
        let bits = filled.checked_sub(before).ok_or_else(lost)?;
        if !sample.first().into_iter().chain(sample.last()).all(|&bit| self.arrays.has(side, bit)) {
            return Err(lost().into());
        }
        if !bipartite && self.layers > 0 {
            sample = self.arrays.first_new_bits(side, bits.min(MAX_ANTIPODES as u64) as usize);
        }
        let weighted = self.arrays.weighted_population(side);
        let states = peers
            .sum(weighted.checked_sub(self.weighted_totals[earlier_side]).ok_or_else(lost)?)?;
        if states > 0 {
            self.arrays.share(side, peers)?;
            sample.truncate(MAX_ANTIPODES);
            self.deepest = (side, sample);
        }

        (self.totals[side], self.weighted_totals[side]) = (filled, weighted);
        (self.layers, self.done) = (self.layers + 1, 0);
        if bipartite && states > 0 {
            self.preview = self.arrays.preview(1 - side)?;
        }
        Ok(states)
    }
}
