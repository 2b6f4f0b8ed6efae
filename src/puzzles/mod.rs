//! The puzzles. Each turns a [`Definition`] into an [`Instance`], which gives the engines their
//! state spaces. No puzzle accesses the disk. A new puzzle needs a module here and a line in the
//! [`CATALOGUE`].

mod batch;
mod blocks;
pub mod by_tables;
mod catalogue;
mod crystal;
mod definition;
mod drawings;
#[cfg(test)]
mod fuzz;
mod grid;
mod hanoi;
pub mod instance;
mod items;
mod matrices;
mod options;
mod packing;
mod pegs;
mod permutation;
pub mod picture;
mod random_states;
mod sokoban;
mod tiles;
mod upgrade;

pub use batch::{batch, open};
pub use catalogue::{CATALOGUE, CatalogueEntry, is_collection, is_file, levels, range};
pub use definition::{
    Classes, Definition, Encoding, Levels, STANDARD_INPUT, decode, escape_controls,
};
pub use grid::split_words;
pub use instance::{Evidence, Instance, Purpose, Replay, TableNeeds, steps};
pub use items::is_error_value;
pub use options::{read_state, read_states};
pub use permutation::{was_misread, with_helpers};
pub use random_states::random_states;
pub use sokoban::open_level;
pub use upgrade::upgrade;

use std::sync::Arc;

use crate::error::Result;
use definition::file_name;
use options::{choose, read_size};

/// Opens a puzzle that a program has defined, with any options.
pub type Opener = Arc<dyn Fn(Definition) -> Result<Arc<dyn Instance>> + Send + Sync>;

/// Opens a definition by its `custom` opener, or else from the catalogue.
pub fn open_with(custom: Option<&Opener>, definition: Definition) -> Result<Arc<dyn Instance>> {
    match custom {
        Some(open) => open(definition),
        None => Ok(open(definition)?.into()),
    }
}
