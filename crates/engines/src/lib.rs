//! The searches. They know a puzzle only through the traits of [`strata_core::space`].
//!
//! [`bfs`] has the layer loop and the two engines under it: dense bit arrays, and sorted files with
//! delayed duplicate detection. [`search`] builds the solvers on that loop.
//! `docs/internals/engines.md` follows a state through each.

pub mod bfs;
pub mod search;
