//! The puzzles that users can name, and the files that they can bring. A new puzzle needs a line in
//! [`ENTRIES`].

mod batch;
mod entries;
#[cfg(test)]
mod fuzz;
mod upgrade;

pub use batch::{batch, open};
pub use entries::{CatalogueEntry, ENTRIES, is_collection, is_file, levels, range};
use strata_kit::Catalogue;

pub const CATALOGUE: Catalogue =
    Catalogue { open, upgrade: upgrade::upgrade, was_misread: strata_permutation::was_misread };
