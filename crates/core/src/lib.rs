//! What every other crate of Strata builds on. It knows neither a puzzle nor an engine.
//!
//! | Module | Holds |
//! |---|---|
//! | [`space`] | The traits by which a puzzle describes its states to an engine |
//! | [`layer_table`] | What a search has found |
//! | [`rank`] | Permutations, combinations, multisets and mixed radices, to and from ranks |
//! | [`group`] | Permutation groups: stabiliser chains, orbits, parity and automorphisms |
//! | [`machine`] | Threads, mapped memory, cancellation, and the choice of instruction set |
//! | [`error`] | Everything that can go wrong |
//! | [`text`] | The text of the files that users bring |

pub mod bits;
pub mod error;
#[cfg(any(test, feature = "testing"))]
pub mod fuzz;
pub mod group;
pub mod layer_table;
pub mod machine;
pub mod rank;
pub mod space;
pub mod text;
