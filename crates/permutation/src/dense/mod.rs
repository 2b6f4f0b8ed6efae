//! Chooses a puzzle's encoding for the dense engine. Stored runs depend on the choice, so it depends
//! on the puzzle alone.

mod chain_ranking;
mod decomposition;
mod encoding;
mod product;
mod ranked;
mod row_count;
mod rows;
mod shares;

use std::sync::{Arc, OnceLock};

use num_traits::ToPrimitive;
use strata_core::error::Result;
use strata_core::machine::Resources;
use strata_core::machine::cancel::CancelToken;
use strata_core::space::{Dense, DenseShape};
use strata_kit::Encoding;
use strata_kit::instance::DenseEncoding;

use crate::analysed::Analysed;
use crate::dense::chain_ranking::ChainRanking;
use crate::dense::product::Candidate;
use crate::dense::ranked::Arrangements;
use crate::dense::rows::{FEW_BITS, MAX_BITS_PER_STATE, PermutationRows};
use crate::dense::shares::arrangements;

#[derive(Clone)]
pub struct Encodings {
    puzzle: Analysed,
    candidate: Arc<OnceLock<Option<Candidate>>>,
}

impl Encodings {
    pub fn new(puzzle: Analysed) -> Self {
        Self { puzzle, candidate: Arc::default() }
    }

    /// The order of the symmetry group that the chosen encoding uses.
    pub fn symmetry_order(&self) -> usize {
        self.candidate().map_or(1, |candidate| candidate.symmetries.len().max(1))
    }

    /// Rows of coordinates, if they are full enough and faster than rows of piece orders.
    fn candidate(&self) -> Option<&Candidate> {
        self.candidate.get_or_init(|| self.choose_candidate()).as_ref()
    }

    fn choose_candidate(&self) -> Option<Candidate> {
        if self.puzzle.options.encoding == Encoding::Rotations {
            return None;
        }
        let candidate = Candidate::choose(&self.puzzle)?;
        let states = self.puzzle.states_at_most()?.to_f64()?;
        let is_full_enough = candidate.split.bits() <= FEW_BITS.max(MAX_BITS_PER_STATE * states);
        let is_faster = || {
            let rival = PermutationRows::count_nanos(&self.puzzle, arrangements(&self.puzzle));
            rival.is_none_or(|nanos| candidate.split.nanos < nanos)
        };
        (self.puzzle.cosets().is_some() || is_full_enough && is_faster()).then_some(candidate)
    }

    /// The encoding for puzzles whose rows would be mostly empty: ranking by the stabiliser chain if
    /// possible, and otherwise by the arrangement of each orbit.
    fn ranked(&self) -> Option<Dense> {
        Some(Dense::Ranked(match ChainRanking::new(&self.puzzle) {
            Some(ranking) => Box::new(ranking),
            None => Box::new(Arrangements::new(&self.puzzle)?),
        }))
    }
}

impl DenseEncoding for Encodings {
    fn build(&self, resources: Resources, cancel: &CancelToken) -> Result<Option<Dense>> {
        match self.candidate() {
            Some(candidate) => candidate.product(&self.puzzle).build(resources, cancel),
            None if self.puzzle.cosets().is_some() => Ok(None),
            None => Ok(match PermutationRows::new(&self.puzzle, resources, cancel)? {
                Some(rows) => Some(Dense::Rows(Box::new(rows))),
                None => self.ranked(),
            }),
        }
    }

    fn shape(&self, _resources: Resources) -> Result<Option<DenseShape>> {
        Ok(match self.candidate() {
            Some(candidate) => Some(candidate.product(&self.puzzle).shape()),
            None if self.puzzle.cosets().is_some() => None,
            None => PermutationRows::shape(&self.puzzle).or_else(|| Some(self.ranked()?.shape())),
        })
    }
}
