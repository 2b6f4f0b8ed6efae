//! Pattern databases: tables of distances in an abstraction of a puzzle, which serve as heuristics.
//!
//! A puzzle asks [`Tables`] for each table by name. That finds it open, reads it from the cache on
//! disk, or builds it, so the puzzle never touches the disk. A table is built in one of three ways:
//!
//! | The puzzle has | Built by | Used by |
//! |---|---|---|
//! | Moves that permute points | [`abstraction`], which also searches with the tables | Permutation puzzles |
//! | A dense space for the abstraction | A BFS of that space | Sliding tiles |
//! | A builder of its own | That [`Builder`] | The crystal |
//!
//! A [`TreeSource`] offers IDA* several sets of tables, from small to large.

pub mod abstraction;
mod distances;
mod source;
mod tables;

pub use distances::InMemoryBfs;
pub use source::{TableSet, TreeSource};
pub use tables::{Builder, OpenTables, PatternTable, Tables};
