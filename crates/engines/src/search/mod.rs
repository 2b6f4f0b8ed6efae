//! The searches for a shortest solution, the choice between them, and the search for hardest levels.
//! Each runs under the layer loop of `bfs`, and so checkpoints and resumes like a count.

pub mod a_star;
pub mod bidirectional;
mod checkpoint;
pub mod hardest_level;
pub mod ida_star;
pub mod iterative_deepening;
pub mod keyed;
mod method;
pub mod solutions;
#[cfg(test)]
mod tests;
pub mod to_table;

pub use checkpoint::Checkpoint;
pub use method::{Method, SolverFacts};
