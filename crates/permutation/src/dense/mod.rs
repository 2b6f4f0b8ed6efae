//! Chooses a puzzle's encoding for the dense engine. Stored runs depend on the choice, so it depends
//! on the puzzle alone.

mod chain_ranking;
mod cosets;
mod decomposition;
mod encoding;
mod product;
mod ranked;
mod row_count;
mod row_plan;
mod row_symmetry;
mod rows;
mod shares;
mod splits;
#[cfg(test)]
mod tests;
mod twins;
mod views;
mod word_ranks;

use std::sync::{Arc, OnceLock};

use num_traits::ToPrimitive;
use strata_core::error::Result;
use strata_core::machine::Resources;
use strata_core::machine::cancel::CancelToken;
use strata_core::space::{Dense, DenseShape};
use strata_kit::Encoding;
use strata_kit::coordinates::{Footprint, Product};
use strata_kit::instance::DenseEncoding;

use crate::analysed::Analysed;
use crate::model::fields::Fields;
pub use chain_ranking::ChainRanking;
use ranked::Arrangements;
use row_plan::{FEW_BITS, MAX_BITS_PER_STATE, RowPlan};
use rows::PermutationRows;
pub use shares::placements;
use splits::Splitter;
pub use splits::linked_orbits;

/// No larger space has rows.
const MAX_STATES: f64 = (1u64 << 56) as f64;

enum Choice {
    Coordinates(Box<Product>),
    /// Rows of piece orders if they are full enough, and otherwise ranks.
    PieceOrders(Arc<RowPlan>),
    Nothing,
}

#[derive(Clone)]
pub struct Encodings {
    puzzle: Analysed,
    choice: Arc<OnceLock<Choice>>,
}

/// An upper bound on the states, unless they are too many for rows.
fn states_for_rows(puzzle: &Analysed) -> Option<f64> {
    puzzle.states_at_most()?.to_f64().filter(|&states| states <= MAX_STATES)
}

impl Encodings {
    pub fn new(puzzle: Analysed) -> Self {
        Self { puzzle, choice: Arc::default() }
    }

    /// The order of the symmetry group that the chosen encoding uses.
    pub fn symmetry_order(&self) -> usize {
        match self.choice() {
            Choice::Coordinates(product) => product.space.symmetry_order(),
            Choice::PieceOrders(plan) => plan.shape().map_or(1, |shape| shape.symmetry_order),
            Choice::Nothing => 1,
        }
    }

    fn choice(&self) -> &Choice {
        self.choice.get_or_init(|| self.choose())
    }

    fn choose(&self) -> Choice {
        let (puzzle, product) = (&self.puzzle, self.product().map(Box::new));
        // Only rows of coordinates can test many states against a mask at once.
        if puzzle.cosets().is_some()
            || puzzle.options.starts_at_goal_set
            || puzzle.options.counts_matches && product.is_some()
        {
            return product.map_or(Choice::Nothing, Choice::Coordinates);
        }
        let plan = Arc::new(RowPlan::new(puzzle));
        let is_better = |product: &Product| {
            if puzzle.options.encoding != Encoding::Compact {
                let rival = plan.nanos_if_full(shares::arrangements(puzzle));
                return rival.is_none_or(|nanos| product.split.nanos() < nanos);
            }
            let rival = plan.footprint().map(|footprint| (false, footprint));
            let both = rival.into_iter().chain([(true, product.split.footprint())]);
            Footprint::best(both.collect(), |pair| pair.1).is_some_and(|best| best.0)
        };
        match product {
            Some(product) if is_better(&product) => Choice::Coordinates(product),
            _ => Choice::PieceOrders(plan),
        }
    }

    /// Rows of coordinates, if they are full enough or the only rows.
    fn product(&self) -> Option<Product> {
        let puzzle = &self.puzzle;
        let states =
            states_for_rows(puzzle).filter(|_| puzzle.options.encoding != Encoding::Rotations)?;
        if let Some(product) = cosets::product(puzzle, states) {
            return Some(product);
        }
        let fields = Fields::of_states(puzzle, &puzzle.starts);
        let candidate = Splitter::new(puzzle, &fields, states)?.choose()?;
        let is_full_enough = candidate.split.bits() <= FEW_BITS.max(MAX_BITS_PER_STATE * states);
        (is_full_enough || puzzle.cosets().is_some())
            .then(|| product::product(puzzle, fields, candidate))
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
        match self.choice() {
            Choice::Coordinates(product) => product.clone().build(resources, cancel),
            Choice::PieceOrders(plan) => Ok(match PermutationRows::new(plan, resources, cancel)? {
                Some(rows) => Some(Dense::Rows(Box::new(rows))),
                None => self.ranked(),
            }),
            Choice::Nothing => Ok(None),
        }
    }

    fn shape(&self, _resources: Resources) -> Result<Option<DenseShape>> {
        Ok(match self.choice() {
            Choice::Coordinates(product) => Some(product.shape()),
            Choice::PieceOrders(plan) => plan.shape().or_else(|| Some(self.ranked()?.shape())),
            Choice::Nothing => None,
        })
    }
}
