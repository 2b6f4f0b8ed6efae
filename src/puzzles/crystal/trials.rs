//! The commands of a batch of records, on their way through the bound.

use super::board::POINTS;

/// The records whose commands are tried together.
pub const BATCH: usize = 32;
const MAX_TRIALS: usize = BATCH * 4 * POINTS as usize;

/// A walk of the player of one record of a batch. An exchange has only its `to`.
#[derive(Clone, Copy, Default)]
#[repr(align(4))]
pub struct Trial {
    pub record: u8,
    pub from: u8,
    pub to: u8,
}

pub struct Trials {
    all: [Trial; MAX_TRIALS],
    passes: [bool; MAX_TRIALS],
    count: usize,
}

impl Trials {
    pub fn new() -> Self {
        Self { all: [Trial::default(); MAX_TRIALS], passes: [false; MAX_TRIALS], count: 0 }
    }

    /// Adds each of `trials` whose bit is `wanted`.
    #[inline(always)]
    pub fn push_some(&mut self, trials: [Trial; 4], wanted: u8) {
        let (room, mut added) = (&mut self.all[self.count..][..4], 0);
        for (bit, trial) in trials.into_iter().enumerate() {
            room[added] = trial;
            added += usize::from(wanted >> bit & 1);
        }
        self.count += added;
    }

    /// Nothing waits for a look-up until all are under way, so their cache misses overlap.
    #[inline(always)]
    pub fn retain(&mut self, is_kept: impl Fn(Trial) -> bool) {
        for (&trial, passes) in self.all[..self.count].iter().zip(&mut self.passes) {
            *passes = is_kept(trial);
        }
        let mut kept = 0;
        for at in 0..self.count {
            self.all[kept] = self.all[at];
            kept += usize::from(self.passes[at]);
        }
        self.count = kept;
    }

    #[inline(always)]
    pub fn take(&mut self) -> &[Trial] {
        &self.all[..std::mem::take(&mut self.count)]
    }
}
