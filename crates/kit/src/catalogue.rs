//! How code that knows no puzzle opens one.

use std::sync::Arc;

use strata_core::error::Result;

use crate::costs;
use crate::definition::Definition;
use crate::instance::{Instance, Open};

/// Opens a puzzle that a program has defined, with any options.
pub type Opener = Arc<dyn Fn(Definition) -> Result<Arc<dyn Instance>> + Send + Sync>;

/// The built-in puzzles and the kinds of puzzle file.
#[derive(Clone, Copy)]
pub struct Catalogue {
    pub open: Open,
    /// Restates a definition that a run of format 1 or 2 holds, so that it keeps its meaning.
    pub upgrade: fn(&mut Definition),
    /// True if release 0.1.0 read the definition's file as another puzzle.
    pub was_misread: fn(&Definition) -> bool,
}

impl Catalogue {
    /// Opens a definition by its `custom` opener, or else from the catalogue.
    pub fn open_with(
        self,
        custom: Option<&Opener>,
        definition: Definition,
    ) -> Result<Arc<dyn Instance>> {
        match custom {
            Some(open) => {
                let has_costs = !definition.costs.is_empty();
                let puzzle = open(definition)?;
                costs::check_taken(&*puzzle, has_costs).map(|()| puzzle)
            }
            None => Ok((self.open)(definition)?.into()),
        }
    }
}
