//! The interface between puzzles and engines. They know each other only through these traits.
//!
//! | Trait | A state is | Used by |
//! |---|---|---|
//! | [`Space`] | a packed [`Key`] | the sorted engine |
//! | [`Rows`] | a bit in a row that moves as a whole | the dense engine |
//! | [`Ranked`] | a rank | the dense engine, one state at a time |
//! | [`SearchTree`] | a node | IDA* |
//! | [`BestFirst`] | some words | A* |
//! | [`Family`] | a whole level | the hardest-level search |
//!
//! A [`Space`] is enough to count. It gains the rest by small traits: [`Multiplicity`] for symmetry,
//! [`Goal`], [`Heuristic`], [`Costs`] and [`Moves`]. Each method says which wrong answer breaks a result, and which
//! only costs time.

mod any;
mod best_first;
mod dense;
mod edges;
mod family;
mod key;
mod keyed;
mod memo;
mod sets;
mod tree;
mod vectors;

pub use any::{AnySpace, any_space, with_space};
pub use best_first::{BestFirst, Cost, Estimate, Poll, cost};
pub use dense::{
    Dense, DenseKind, DenseShape, DenseVectors, Layout, NewestLayer, Ranked, RowCounter, RowKind,
    RowSymmetry, Rows, Stabilisers, StartRows,
};
pub use edges::{BlockSource, ColumnMaps, Edge, EdgeTable, NO_COLUMN, RowMaps};
pub use family::{Candidate, Family, HardestOfSize, PartResult, PartSearch};
pub use key::{Key, Wide};
pub use keyed::{
    ByCost, Capabilities, Costs, FromGoals, Goal, Heuristic, Listing, MAX_COST, MayPass, MoveId,
    Moves, Multiplicity, Paths, Payload, Pruning, SOLUTION_BYTES, Space, Tally,
};
pub use memo::Memo;
pub use sets::{Matching, StateSet, ValueMask};
pub use tree::{Expander, Nodes, SearchTree, Wanted, one_sided_path, two_sided_move};
pub use vectors::{Factor, PieceKind, Vector, VectorForm, VectorRanking};

use serde::{Deserialize, Serialize};

/// The kind of state graph, which decides the layers in which a duplicate can lie. Claiming too
/// much breaks the counts, and claiming too little only costs time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Graph {
    /// Some move cannot be undone, so a duplicate can lie in any earlier layer.
    Directed,
    /// Every move can be undone by a move, so a duplicate lies in one of the last two layers.
    Reversible,
    /// Reversible, and all paths from the starts to one state have the same parity, so a duplicate
    /// lies in the second-to-last layer.
    Bipartite,
    /// All paths from the starts to one state have the same length, as when each move adds a piece. So no
    /// duplicate lies in an earlier layer, and no move can be undone.
    Graded,
}

impl Graph {
    /// Whether every move can be undone by a move.
    pub fn is_reversible(self) -> bool {
        matches!(self, Self::Reversible | Self::Bipartite)
    }
}

/// A path from a start to a goal, in the puzzle's own notation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Solution {
    /// The start that it begins at.
    pub start: String,
    /// Its moves.
    pub moves: String,
    /// Its length in the puzzle's metric.
    pub length: u32,
    /// The sum of the costs of its moves, if the moves have costs. The solution is then optimal in cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<u32>,
}

impl Solution {
    /// The `moves` from `start`, which have that `length`.
    pub fn new(start: String, moves: String, length: u32) -> Self {
        Self { start, moves, length, cost: None }
    }

    /// What the search has minimised: the cost if the moves have costs, and otherwise the length.
    pub fn depth(&self) -> u32 {
        self.cost.unwrap_or(self.length)
    }
}
