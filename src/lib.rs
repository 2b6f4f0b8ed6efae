//! Strata counts the states of a puzzle at every distance, finds optimal solutions, and proves that
//! none is shorter, also when the states outgrow memory.
//!
//! # Built-in puzzles and files
//!
//! A [`Problem`] is a puzzle with its moves, starts and goals. Every job starts from one:
//!
//! ```
//! use strata::{Check, Checked, Problem};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let folder = scratch.path();
//! let cube = Problem::builtin("cube3")?.metric("half")?;
//! assert_eq!(cube.info()?.states.as_deref(), Some("43252003274489856000"));
//! assert_eq!(cube.count().max_depth(3).run()?.layers(), [1, 18, 243, 3240]);
//!
//! // A solver keeps its tables, and serves any number of positions.
//! let (solver, position) = (cube.solver().memory(1 << 30).build()?, cube.after("R U F")?);
//! assert_eq!(solver.solve(&position)?.solution().unwrap().moves, "F' U' R'");
//!
//! // A certificate lets anyone check a proof without trusting the search.
//! assert!(position.prove(3).certificate(folder.join("three.cert")).run()?.is_proved());
//! assert!(matches!(Check::new(folder.join("three.cert")).run()?, Checked::Valid(_)));
//!
//! let distances = Problem::builtin("tiles:2x3")?.distances().run()?;
//! assert_eq!(distances.get("45-/123")?, Some(21));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Problem::from_file`] reads the files that the `strata` command does, and [`Collection`] those
//! with many levels or positions.
//!
//! # Long jobs
//!
//! Every job checkpoints by itself. It reports to an [`Observer`] and prints nothing, and a
//! [`CancelToken`] stops it with its work saved. The same job resumes it, and so does [`RunDir`]:
//!
//! ```
//! use strata::{CancelToken, ErrorKind, Event, Problem, Resumed, RunDir};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let folder = scratch.path();
//! let token = CancelToken::new();
//! let count = Problem::builtin("tiles:3x3")?.count().directory(folder).cancel_token(&token);
//! let count = count.observer(move |event: Event| {
//!     if let Event::Layer { depth: 20, .. } = event {
//!         token.cancel();
//!     }
//! });
//! assert_eq!(count.run().unwrap_err().kind(), ErrorKind::Cancelled);
//!
//! let Resumed::Table(table) = RunDir::open(folder)?.resume()? else { unreachable!() };
//! assert_eq!(table.states(), 181_440);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # A puzzle of your own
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
//! To solve it and prove bounds, also implement [`Goal`], and for speed [`Heuristic`] and [`Symmetry`].
//! [`Custom`] puts those together, as `examples/custom_puzzle.rs` shows. The encoders of [`rank`] number
//! permutations, combinations and the like without gaps, which makes good states for [`Puzzle::ranks`].
//!
//! # Features
//!
//! `cli`, which is on by default, builds the `strata` command. It includes `cluster`, for runs on
//! several machines. With `default-features = false` the library has everything else.

#![warn(missing_docs)]
#![cfg_attr(
    not(feature = "cli"),
    allow(dead_code, reason = "parts of `api` serve only the command")
)]

#[cfg(feature = "cli")]
pub mod command;
pub mod rank;

mod api;
mod catalogue;
#[cfg(test)]
mod crashes;
#[cfg(test)]
mod fuzz_stored;

pub use api::*;
pub use catalogue::CatalogueEntry;
pub use strata_check::Established;
pub use strata_core::error::StopReason;
pub use strata_core::machine::cancel::CancelToken;
pub use strata_core::space::{Graph, Solution};
pub use strata_engines::search::Method;
pub use strata_kit::vectors::Neighbors;
pub use strata_kit::{Classes, Replay};
pub use strata_report::compare::Comparison;
pub use strata_report::{Format, Outcome, Scale};
pub use strata_run::observer::{Activity, Event, Observer};
pub use strata_run::{DamagedFile, Engine, RunStatus, Stage, Task, Verification};

/// The Rust programs of the manual are tests too.
#[cfg(doctest)]
#[doc = include_str!("../docs/guide.md")]
#[doc = include_str!("../docs/library.md")]
#[doc = include_str!("../docs/distances.md")]
struct Manual;
