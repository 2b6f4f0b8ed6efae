//! What an array holds: all states so far, or a single layer.
//!
//! In a reversible graph, the successors of a layer lie in the next one, in itself and in the one
//! before. So two layers are all that a search needs. They are far smaller than all states so far
//! in a deep space, and somewhat larger in one that fills within a few layers. A search can change
//! over to single layers at any time, but never back.

use serde::{Deserialize, Serialize};

/// Arrays that hold less than this share of all states are small either way.
const NEGLIGIBLE_SHARE: f64 = 1e-4;

/// Single layers take more work to subtract, so they must be smaller by this factor.
const WORTHWHILE: f64 = 0.95;

/// The most layers that are predicted.
const MAX_LAYERS: usize = 10_000;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Contents {
    /// In a layout that is not bipartite, the first layer that was stored alone.
    pub first_single: Option<u32>,
    /// The states of the last two layers.
    latest: [u64; 2],
}

impl Contents {
    pub fn add_layer(&mut self, states: u64) {
        self.latest = [self.latest[1], states];
    }

    /// Whether single layers would be smaller, now that so many of `all` states are `found`.
    pub fn favours_layers(&self, found: u64, all: f64) -> bool {
        let [before, last, found] =
            [self.latest[0], self.latest[1], found].map(|states| states as f64 / all);
        if found < NEGLIGIBLE_SHARE || before == 0.0 {
            return false;
        }
        let growth =
            RandomGrowth { rate: -(-last / (1.0 - found + last)).ln_1p() / before, last, found };
        growth.widest_layers().is_some()
    }
}

/// A model of a search in which each state has `rate` successors, drawn at random. The other figures
/// are shares of all states. Real rates fall with the depth, so real layers are narrower.
#[derive(Clone, Copy)]
pub struct RandomGrowth {
    rate: f64,
    last: f64,
    found: f64,
}

impl RandomGrowth {
    /// A search whose first layers are each so many times as large as the one before.
    pub fn at_rate(rate: f64) -> Self {
        Self { rate, last: NEGLIGIBLE_SHARE, found: NEGLIGIBLE_SHARE }
    }

    /// The entropy of the two widest layers in bits for each state, if it is worth storing layers.
    pub fn widest_layers(self) -> Option<f64> {
        let Self { rate, mut last, mut found } = self;
        let (mut layers, mut totals) = (0f64, 0f64);
        for _ in 0..MAX_LAYERS {
            let next = (1.0 - found) * -(-rate * last).exp_m1();
            layers = layers.max(entropy(last) + entropy(next));
            totals = totals.max(entropy(found) + entropy(found + next));
            if next < last && next < NEGLIGIBLE_SHARE {
                break;
            }
            (last, found) = (next, found + next);
        }
        (layers < WORTHWHILE * totals).then_some(layers)
    }
}

/// The bits of information in each bit of an array, of which this `share` is set.
pub fn entropy(share: f64) -> f64 {
    if share > 0.0 && share < 1.0 {
        -share * share.log2() - (1.0 - share) * (1.0 - share).log2()
    } else {
        0.0
    }
}
