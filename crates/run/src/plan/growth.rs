//! Predicts the layers of a count from its first few, for the choice of engine.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};
use strata_core::space::{Graph, Key, Space};
use strata_engines::bfs::dense::paged::RandomGrowth;

/// The limits on the sample: a number of successors, which takes a millisecond or two, and their
/// size in bytes.
const MAX_SUCCESSORS: usize = 30_000;
const MAX_BYTES: usize = 1 << 20;

/// The first layers of a count.
#[derive(Clone)]
pub struct Growth {
    /// The number of states up to each depth.
    totals: Vec<f64>,
    is_exhausted: bool,
    pub successors_per_state: f64,
    /// Under symmetry, how many states share a key.
    pub states_per_key: f64,
    pub key_bytes: usize,
    pub graph: Graph,
}

impl Growth {
    pub fn sample<K: Key>(space: &dyn Space<Key = K>, max_depth: Option<u32>) -> Self {
        let budget = MAX_SUCCESSORS.min(MAX_BYTES / size_of::<K>());
        let (mut seen, mut layer) = (FxHashSet::default(), space.starts());
        let (mut totals, mut states) = (Vec::new(), 0.0);
        let (mut expanded, mut generated) = (0, 0);
        'layers: loop {
            layer.retain(|key| seen.insert(FxBuildHasher.hash_one(bytemuck::bytes_of(key))));
            if layer.is_empty() {
                break;
            }
            states += space.count_states(&layer).states as f64;
            totals.push(states);
            if max_depth.is_some_and(|depth| totals.len() > depth as usize) {
                break;
            }
            let mut successors = Vec::new();
            for &key in &layer {
                let before = successors.len();
                space.expand_all(&[key], &mut successors);
                expanded += 1;
                generated += successors.len() - before;
                if generated > budget && totals.len() > 1 {
                    break 'layers;
                }
            }
            layer = successors;
        }
        Self {
            is_exhausted: layer.is_empty(),
            successors_per_state: generated as f64 / f64::from(expanded.max(1)),
            states_per_key: states / seen.len().max(1) as f64,
            key_bytes: size_of::<K>(),
            graph: space.graph(),
            totals,
        }
    }

    /// The number of states that are reachable, if the sample has found them all.
    pub fn all_states(&self) -> Option<f64> {
        self.is_exhausted.then(|| self.totals.last().copied().unwrap_or(0.0))
    }

    /// How many times as many states each of the last sampled depths has within it as the one before.
    fn rate(&self) -> f64 {
        self.totals.last_chunk().map_or(f64::INFINITY, |&[third, _, last]| (last / third).sqrt())
    }

    /// The bits for each state that two arrays of single layers would take, if the paged engine is
    /// likely to change over to those.
    pub fn widest_layers(&self) -> Option<f64> {
        RandomGrowth::at_rate(self.rate()).widest_layers().filter(|_| self.graph.is_reversible())
    }

    /// The logarithm of the number of states within `depth`, interpolated between the sampled
    /// depths.
    fn log_total(&self, depth: f64) -> f64 {
        let [below, above] = [depth.floor(), depth.ceil()].map(|at| self.totals[at as usize].ln());
        below + (above - below) * depth.fract()
    }

    /// The predicted number of states within `depth`, if the space were infinite.
    ///
    /// The model is that each doubling of the depth multiplies the increase of the logarithm by the
    /// same factor as the last sampled doubling. That factor is 2 where the layers grow
    /// exponentially, as in most groups, and 1 where they grow polynomially, as in the Tower of
    /// Hanoi with three pegs.
    pub fn states_within(&self, depth: f64) -> f64 {
        let last = self.totals.len().saturating_sub(1) as f64;
        if self.totals.is_empty() {
            return 0.0;
        }
        if depth <= last || last == 0.0 || self.is_exhausted {
            return self.log_total(depth.min(last)).exp();
        }
        let [quarter, half, whole] = [0.25, 0.5, 1.0].map(|share| self.log_total(share * last));
        let factor = ((whole - half) / (half - quarter)).clamp(1.001, 2.0);
        let doublings = (depth / last).log2();
        (whole + (whole - half) * factor * (factor.powf(doublings) - 1.0) / (factor - 1.0)).exp()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exponential_and_polynomial_growth_are_both_extrapolated() {
        let laws: [fn(f64) -> f64; 2] = [|depth| 3f64.powf(depth), |depth| depth.max(1.0).powi(3)];
        for law in laws {
            let growth = Growth {
                totals: (0..=8).map(|depth| law(depth.into())).collect(),
                is_exhausted: false,
                successors_per_state: 1.0,
                states_per_key: 1.0,
                key_bytes: 8,
                graph: Graph::Reversible,
            };
            assert!((growth.states_within(30.0) / law(30.0) - 1.0).abs() < 0.05);
        }
    }
}
