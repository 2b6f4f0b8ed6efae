//! The one place that chooses how `solve` searches.

use serde::{Deserialize, Serialize};

use super::{EngineKind, Order};
use crate::puzzles::Puzzle;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    IdaStar,
    /// Breadth-first iterative deepening: proofs of increasing cost bounds, until one is refuted.
    IterativeDeepening,
    Bidirectional,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::IdaStar => "IDA*",
            Self::IterativeDeepening => "breadth-first iterative deepening",
            Self::Bidirectional => "bidirectional BFS",
        }
    }

    /// The method that the user's choice of heuristic or engine calls for, if any.
    pub fn required(order: &Order, puzzle: &dyn Puzzle) -> Option<Self> {
        let is_sorted = order.engine == Some(EngineKind::Sorted);
        let heuristic = puzzle.definition().heuristic.as_deref();
        if order.insists_on_heuristic && heuristic.is_some() {
            let is_depth_first = heuristic == puzzle.tree_heuristic() && !is_sorted;
            return Some(if is_depth_first { Self::IdaStar } else { Self::IterativeDeepening });
        }
        is_sorted.then(|| Self::breadth_first(puzzle))
    }

    /// The fastest method for the puzzle.
    pub fn best(puzzle: &dyn Puzzle) -> Self {
        let definition = puzzle.definition();
        if puzzle.tree_heuristic().is_none() {
            Self::breadth_first(puzzle)
        } else if definition.starts.iter().any(|start| definition.goals.contains(start)) {
            // A solved position should not wait for the pattern databases.
            Self::Bidirectional
        } else {
            Self::IdaStar
        }
    }

    /// The better of the two breadth-first methods. Runs of format 1 store no method, and use this.
    pub fn breadth_first(puzzle: &dyn Puzzle) -> Self {
        if puzzle.has_useful_bound() { Self::IterativeDeepening } else { Self::Bidirectional }
    }

    pub fn heuristic(self, puzzle: &dyn Puzzle) -> Option<&str> {
        match self {
            Self::IdaStar => puzzle.tree_heuristic(),
            Self::IterativeDeepening => puzzle.definition().heuristic.as_deref(),
            Self::Bidirectional => None,
        }
    }
}
