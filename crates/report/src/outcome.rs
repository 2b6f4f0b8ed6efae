//! The answer of a solver.

use serde::{Deserialize, Serialize};
use strata_core::space::Solution;
use strata_kit::Instance;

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

/// A move on each line, and the cost as a comment, as Fast Downward writes its plans.
pub fn plan(puzzle: &dyn Instance, solution: &Solution) -> String {
    let kind = if solution.cost.is_some() { "general" } else { "unit" };
    let comment = format!("; cost = {} ({kind} cost)", solution.depth());
    let lines = puzzle.notation().split_moves(&solution.moves).into_iter().chain([comment]);
    lines.map(|line| line + "\n").collect()
}
