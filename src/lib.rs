//! Strata counts the states of a puzzle at every distance, also when they outgrow memory.
//!
//! Sliding tiles and permutation puzzles need no Rust: the `strata` command takes them by name or
//! from a file. For anything else, implement [`Puzzle`].
//!
//! # A puzzle
//!
//! Pack a state into an integer, and say where one move leads. Here a row of ten lamps starts dark,
//! and a move switches one lamp:
//!
//! ```
//! use std::time::Duration;
//!
//! use strata::{Count, Engine, Format, Graph, Puzzle};
//!
//! struct Lamps(u32);
//!
//! impl Puzzle for Lamps {
//!     type State = u64;
//!
//!     fn name(&self) -> String {
//!         format!("{} lamps", self.0)
//!     }
//!
//!     fn starts(&self) -> Vec<u64> {
//!         vec![0]
//!     }
//!
//!     fn successors(&self, lit: u64, out: &mut Vec<u64>) {
//!         out.extend((0..self.0).map(|lamp| lit ^ 1 << lamp));
//!     }
//!
//!     // The rest is optional. Moves that can be undone save looking at old layers.
//!     fn graph(&self) -> Graph {
//!         Graph::Reversible
//!     }
//!
//!     // With a bound on the states, each is a bit of an array. Without one they are sorted on disk.
//!     fn ranks(&self) -> Option<u64> {
//!         Some(1 << self.0)
//!     }
//! }
//!
//! # let scratch = tempfile::tempdir()?;
//! # let folder = scratch.path();
//! // Lighting k lamps takes k moves, so the layers are the binomial coefficients.
//! let table = Count::new(Lamps(10)).directory(folder.join("all")).run()?;
//! assert_eq!(table.layers(), [1, 10, 45, 120, 210, 252, 210, 120, 45, 10, 1]);
//! assert_eq!(table.antipodes(), ["1023"]);
//! assert!(table.is_complete() && table.states() == 1024);
//!
//! // A run checkpoints by itself. The same count resumes it after a crash, or takes it deeper.
//! let count = || Count::new(Lamps(40)).engine(Engine::Sorted).directory(folder.join("deep"));
//! assert_eq!(count().max_depth(1).run()?.export(Format::Bfile), "0 1\n1 40\n");
//! assert_eq!(count().max_depth(3).run()?.layers(), [1, 40, 780, 9880]);
//!
//! // It takes what the machine has, unless it is told less.
//! let modest = count().memory(64 << 20).threads(2).checkpoint_every(Duration::from_secs(60));
//! assert_eq!(modest.max_depth(4).run()?.layers()[4], 91_390);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Further
//!
//! With `default-features = false` the crate leaves out the command line and all that it needs.
//!
//! The encoders of [`rank`] number permutations, combinations and the like without gaps, which
//! makes good states for [`Puzzle::ranks`]. The `examples` folder has Lights Out, and sliding tiles
//! on boards without end.

// The command line is all that reaches the built-in puzzles and the solvers.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

pub mod rank;

mod bits;
mod check;
#[cfg(feature = "cli")]
mod cli;
mod cluster;
mod engine;
mod error;
#[cfg(test)]
mod fuzz;
mod group;
mod job;
mod library;
mod machine;
mod puzzles;
mod report;
mod space;
mod store;

pub use job::EngineKind as Engine;
pub use library::{Count, Error, Puzzle, State, Table};
pub use report::Format;
pub use space::Graph;

/// The entry point of the `strata` binary, and no part of the library's interface.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as command_line;
