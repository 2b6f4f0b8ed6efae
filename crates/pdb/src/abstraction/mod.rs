//! Pattern databases and search trees for any puzzle whose moves permute *points*.
//!
//! A point is a slot together with what it holds, and a state is one point for each slot. An
//! abstraction labels the points, so that states with the same labels look alike. It consists of four
//! coordinates with move tables. Two select a row of the table, of which
//! symmetry leaves one for each class, and two an entry of that row.

mod builder;
mod coordinate;
mod database;
mod layout;
mod perfect_hash;
mod planes;
mod rows;
mod sequences;
mod tree;

pub use database::{Database, MAX_IMAGES};
pub use layout::{Layout, table_bytes};
pub use sequences::{MAX_MOVES, Sequences};
pub use tree::{PatternTree, Position};

use strata_core::group::Permutation;

/// The most values of a coordinate, and the most symmetries.
pub const MAX_COORDINATE: usize = 1 << 16;
pub const MAX_SYMMETRIES: usize = 128;

pub struct PointSpace {
    /// The slot of each point.
    pub slots: Vec<u16>,
    pub moves: Vec<Permutation>,
    pub goal: Vec<u16>,
    /// They fix the goal, and the identity comes first. What they do to the moves is a group.
    pub symmetries: Vec<Symmetry>,
    /// If the states form a group and every move has an inverse: what inversion does.
    pub inversion: Option<Symmetry>,
}

/// What a map of the states does to the points, and the move that each move becomes.
pub struct Symmetry {
    pub points: Permutation,
    pub moves: Vec<u8>,
}

#[derive(Clone)]
pub struct Abstraction {
    /// For each coordinate, the label of each point. The moves must act on the labels of each.
    pub labels: [Vec<u16>; 4],
    /// A subgroup of the symmetries, with the identity first. It must act on the labels of the first
    /// two coordinates together, and on each of the others alone.
    pub symmetries: Vec<usize>,
    /// The symmetries under which a state is looked up.
    pub images: Vec<usize>,
    /// The bits of an entry: 2 or 4.
    pub entry_bits: u32,
}
