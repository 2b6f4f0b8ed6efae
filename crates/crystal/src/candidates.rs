//! The candidate moves of a batch of records, which are collected and then pruned by the heuristic.

use super::board::POINTS;

/// The number of records that are expanded together.
pub const BATCH: usize = 32;
const MAX_CANDIDATES: usize = BATCH * 4 * POINTS as usize;

/// A move by the player of one record of a batch. An exchange does not use `from`.
#[derive(Clone, Copy, Default)]
#[repr(align(4))]
pub struct CandidateMove {
    pub record: u8,
    pub from: u8,
    pub to: u8,
}

pub struct CandidateMoves {
    all: [CandidateMove; MAX_CANDIDATES],
    passes: [bool; MAX_CANDIDATES],
    count: usize,
}

impl CandidateMoves {
    pub fn new() -> Self {
        Self {
            all: [CandidateMove::default(); MAX_CANDIDATES],
            passes: [false; MAX_CANDIDATES],
            count: 0,
        }
    }

    /// Adds each of `candidates` whose bit is set in `wanted`.
    #[inline(always)]
    pub fn push_some(&mut self, candidates: [CandidateMove; 4], wanted: u8) {
        let (slots, mut added) = (&mut self.all[self.count..][..4], 0);
        for (bit, candidate) in candidates.into_iter().enumerate() {
            slots[added] = candidate;
            added += usize::from(wanted >> bit & 1);
        }
        self.count += added;
    }

    /// Starts all table look-ups before using any result, so that their cache misses overlap.
    #[inline(always)]
    pub fn retain(&mut self, is_kept: impl Fn(CandidateMove) -> bool) {
        for (&candidate, passes) in self.all[..self.count].iter().zip(&mut self.passes) {
            *passes = is_kept(candidate);
        }
        let mut kept = 0;
        for at in 0..self.count {
            self.all[kept] = self.all[at];
            kept += usize::from(self.passes[at]);
        }
        self.count = kept;
    }

    #[inline(always)]
    pub fn take(&mut self) -> &[CandidateMove] {
        &self.all[..std::mem::take(&mut self.count)]
    }
}
