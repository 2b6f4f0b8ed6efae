//! What a puzzle tells an engine. The two sides meet here and nowhere else.
//!
//! | Trait | A state is | Engine |
//! |---|---|---|
//! | [`Space`] | a packed [`Key`] | sorted |
//! | [`Rows`] | a bit in a row that moves as a whole | dense |
//! | [`Ranked`] | a rank | dense, one state at a time |
//! | [`Family`] | a whole level | survey |
//!
//! Each method says which wrong answer breaks a count and which only costs time.

mod dense;
mod family;
mod key;
mod keyed;
mod path;
mod patterns;
mod shuffle;
pub mod tree;

pub use dense::{Dense, DenseKind, DenseShape, Edge, EdgeTable, Layout, Ranked, Rows};
pub use family::{Champion, Family, Finding, PartSearch, Record};
pub use key::{Key, Wide};
pub use keyed::{AnySpace, Space, Tally};
pub(crate) use keyed::{any_space, with_space};
pub use path::spell;
pub use patterns::Patterns;
pub use shuffle::{Classes, Pull, Shuffle, Shuffles};

use serde::{Deserialize, Serialize};

/// Where a state that is reached again can lie. Claiming too much breaks the counts, and claiming
/// too little only costs time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Graph {
    /// Some move cannot be undone, so it can lie in any earlier layer.
    Directed,
    /// Every move can be undone by a move, so it lies in the last two layers.
    Reversible,
    /// Reversible, and all paths from the starts to one state have the same parity, so it lies in
    /// the last layer but one.
    Bipartite,
}

/// A way from a start to a goal, in the puzzle's own notation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Solution {
    pub start: String,
    pub moves: String,
    pub length: u32,
}
