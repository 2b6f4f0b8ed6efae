//! Pattern databases: tables of distances in an abstraction of a puzzle, which serve as heuristics.
//! A puzzle defines its abstractions. Here they are searched, and their tables are cached.

mod cached;
mod distances;

pub use cached::{CachedTables, OpenTables};
