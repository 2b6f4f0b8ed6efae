//! Chooses a puzzle's encoding for the dense engine. Stored runs depend on the choice, so it depends
//! on the puzzle alone.

use num_traits::ToPrimitive;

use super::PermutationPuzzle;
use super::product::Candidate;
use super::ranked::Arrangements;
use super::rows::{FEW_BITS, MAX_BITS_PER_STATE, PermutationRows};
use super::shares::arrangements;
use super::theory::ChainRanking;
use crate::error::Result;
use crate::machine::Resources;
use crate::machine::cancel::CancelToken;
use crate::puzzles::Encoding;
use crate::puzzles::instance::{DenseEncoding, Size};
use crate::space::{Dense, DenseShape};

impl PermutationPuzzle {
    /// Rows of coordinates, if they are full enough and faster than rows of piece orders.
    pub(super) fn candidate(&self) -> Option<&Candidate> {
        self.derived.candidate.get_or_init(|| self.choose_candidate()).as_ref()
    }

    fn choose_candidate(&self) -> Option<Candidate> {
        if self.definition.encoding == Encoding::Rotations {
            return None;
        }
        let candidate = Candidate::choose(self)?;
        let states = self.states_at_most()?.to_f64()?;
        let is_full_enough = candidate.split.bits() <= FEW_BITS.max(MAX_BITS_PER_STATE * states);
        let is_faster = || {
            let rival = PermutationRows::count_nanos(self, arrangements(self));
            rival.is_none_or(|nanos| candidate.split.nanos < nanos)
        };
        (self.cosets().is_some() || is_full_enough && is_faster()).then_some(candidate)
    }

    /// The encoding for puzzles whose rows would be mostly empty: ranking by the stabiliser chain if
    /// possible, and otherwise by the arrangement of each orbit.
    fn ranked(&self) -> Option<Dense> {
        Some(Dense::Ranked(match ChainRanking::new(self) {
            Some(ranking) => Box::new(ranking),
            None => Box::new(Arrangements::new(self)?),
        }))
    }
}

impl DenseEncoding for PermutationPuzzle {
    fn build(&self, resources: Resources, cancel: &CancelToken) -> Result<Option<Dense>> {
        match self.candidate() {
            Some(candidate) => candidate.product(self).build(resources, cancel),
            None if self.cosets().is_some() => Ok(None),
            None => Ok(match PermutationRows::new(self, resources, cancel)? {
                Some(rows) => Some(Dense::Rows(Box::new(rows))),
                None => self.ranked(),
            }),
        }
    }

    fn shape(&self, _resources: Resources) -> Result<Option<DenseShape>> {
        Ok(match self.candidate() {
            Some(candidate) => Some(candidate.product(self).shape()),
            None if self.cosets().is_some() => None,
            None => PermutationRows::shape(self).or_else(|| Some(self.ranked()?.shape())),
        })
    }
}
