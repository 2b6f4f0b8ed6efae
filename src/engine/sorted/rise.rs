//! The bounds under which `solve` searches, one *round* after another.
//!
//! A round under any bound above the optimum ends at a shortest solution, so the bounds only decide
//! the cost. The first round has none, which is all that a small puzzle needs. After that the
//! step adapts, so that each round is two to four times the size of the last. A round that took a
//! risk, by a long step or with no bound, is given up when it outgrows its allowance.

use serde::{Deserialize, Serialize};

/// Any round may have this many states: a fraction of a second's work. Unit tests allow far fewer,
/// so that their small graphs take several rounds.
const FREE_STATES: u64 = if cfg!(test) { 1 << 7 } else { 1 << 19 };

/// A risky round may be this many times the size of the last.
const GROWTH: u64 = 8;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rise {
    /// No solution is shorter, by a round of `proof_states` states.
    proved: u32,
    proof_states: u64,
    step: u32,
    unbounded: bool,
    /// The states of this round so far.
    states: u64,
    /// The length of every solution modulo 2, if that is known. A step is then two moves.
    #[serde(default)]
    parity: Option<u32>,
}

impl Rise {
    pub fn new(parity: Option<u32>) -> Self {
        Self { proved: 0, proof_states: 0, step: 1, unbounded: true, states: 0, parity }
    }

    pub fn bound(&self) -> Option<u32> {
        // The highest bound still prunes what leads to no goal at all.
        let step = if self.unbounded { u32::MAX } else { self.step };
        let moves = if self.parity.is_some() {
            step.saturating_sub(1).saturating_mul(2).saturating_add(1)
        } else {
            step
        };
        let least = self.least_length(self.proved);
        (!self.unbounded || self.proved > 0).then(|| least.saturating_add(moves))
    }

    /// The least length from `bound` on that a solution can have.
    fn least_length(&self, bound: u32) -> u32 {
        bound.saturating_add(self.parity.map_or(0, |parity| (bound ^ parity) & 1))
    }

    /// Takes note of a layer without a goal. Returns whether a new round begins, and with it any
    /// newly proved bound. An empty layer in a round with no bound is the end: there is no solution.
    pub fn after_layer(&mut self, states: u64) -> Option<Option<u32>> {
        self.states = self.states.saturating_add(states);
        if states > 0 {
            let is_risky = self.unbounded || self.step > 1;
            if !is_risky || self.states <= FREE_STATES.max(self.proof_states.saturating_mul(GROWTH))
            {
                return None;
            }
            if !std::mem::take(&mut self.unbounded) {
                self.step = (self.step / 4).max(1);
            }
            self.states = 0;
            return Some(None);
        }
        self.proved = self.least_length(self.bound().filter(|&bound| bound < u32::MAX)?);
        let (now, before) = (std::mem::take(&mut self.states), self.proof_states);
        // A long step that gains nothing suggests that the bound no longer prunes.
        self.unbounded = now > 0 && now == before && self.step >= 4;
        if now / 2 < before || now < FREE_STATES / GROWTH / GROWTH {
            self.step = self.step.saturating_mul(2);
        } else if now / 4 > before {
            self.step = (self.step / 2).max(1);
        }
        self.proof_states = now;
        Some(Some(self.proved))
    }
}
