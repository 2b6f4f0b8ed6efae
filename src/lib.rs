//! Strata enumerates state spaces that outgrow memory: it counts the states of a puzzle at every
//! distance, and proves that no solution is shorter than a bound.
//!
//! The engines are used through the `strata` command. The library offers the encoders of [`rank`],
//! which number permutations, combinations, multisets and mixed radices without gaps.

pub mod rank;

mod bits;
mod cli;
mod engine;
mod error;
mod job;
mod machine;
mod puzzles;
mod report;
mod space;
mod store;

/// The entry point of the `strata` binary, and no part of the library's interface.
#[doc(hidden)]
pub use cli::main as command_line;
