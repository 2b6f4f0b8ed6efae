//! State spaces that are given by guarded rules over variables: SAS+ and PSVN files.
//!
//! | Module | Job |
//! |---|---|
//! | `model` | Variables, rules and axioms, and their plain meaning |
//! | `template` | Rules whose results are not all determined, and the inverses of rules |
//! | `notation` | States, goals and moves as text |
//! | `formats` | The two readers |
//! | `analysis` | What the rules show before a search: which facts can hold together, and whether moves can be undone |
//! | `keys` | The space for the sorted engine |
//!
//! `open.rs` applies the user's options to a file, `instance.rs` hands the result to the engines, and
//! `permuting.rs` hands a file that only permutes to the permutation puzzles.

mod analysis;
mod formats;
mod instance;
mod keys;
mod model;
mod notation;
mod open;
mod permuting;
mod template;

pub use open::{open_psvn, open_sas};
pub use permuting::OpenPermutations;
