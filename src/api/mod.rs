//! The public API, and the hidden items that only the `strata` command and the Python package may use.

mod cayley;
mod check;
#[cfg(feature = "cluster")]
mod cluster;
mod collection;
mod collection_pass;
mod collection_run;
mod count;
mod custom;
mod distances;
mod error;
mod files;
mod hardest_levels;
mod info;
mod move_tables;
mod options;
mod pending;
mod problem;
mod prove;
mod puzzle_options;
mod runs;
mod snapshot;
mod solver;
mod table;
mod triangle;
mod vectors;

pub use check::{Check, Checked};
#[cfg(feature = "cluster")]
pub use cluster::Cluster;
pub use collection::{Collection, catalogue};
pub use count::Count;
pub use custom::{Custom, Goal, Heuristic, Notation, Puzzle, State, Symmetry};
pub use distances::{DistanceCount, DistanceTable};
pub use error::{Error, ErrorKind};
pub use hardest_levels::HardestLevels;
pub use info::Info;
pub use move_tables::MoveTables;
pub use options::Options;
pub use problem::Problem;
pub use prove::{Proof, Prove};
pub use puzzle_options::PuzzleOptions;
pub use runs::{Resumed, RunDir};
pub use solver::{Answer, Solver, SolverBuilder};
pub use table::{HardestLevel, Table};

/// For the `strata` command and the Python package, which are released with the library. Like every
/// `#[doc(hidden)]` item, these are no part of its interface, and may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use super::collection_pass::{CollectionPass, ReadFile};
    pub use super::collection_run::{CollectionFolder, CollectionItem, StoredCommand};
    pub use super::files::{
        MAX_FILE_BYTES, OutputFile, TableCache, read_input, take_file_system_warnings, with_helpers,
    };
    pub use super::options::{MAX_THREADS, MIN_DISK, MIN_MEMORY};
    pub use super::pending::Pending;
    pub use super::snapshot::Snapshot;
    pub use super::triangle::Triangle;
    pub use crate::error::StopReason;
    pub use crate::store::forget_inherited_locks;
}
