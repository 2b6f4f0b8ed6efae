//! The answer of a solver.

use serde::{Deserialize, Serialize};
use strata_core::space::Solution;

/// What a solver has found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Outcome {
    /// A shortest solution, which has been replayed.
    Solved(Solution),
    /// There is no solution, for this reason.
    Unsolvable(String),
    /// The search was given up at its time limit.
    GivenUp {
        /// No solution is shorter than this.
        lower_bound: u32,
    },
}
