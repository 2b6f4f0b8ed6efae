//! A puzzle whose count follows the moves backward from its goals.

use strata_core::error::{Result, refuse};
use strata_core::space::{AnySpace, VectorForm};

use crate::instance::Capabilities;
use crate::{Definition, Instance, Purpose};

/// The goals of the puzzle must also be its starts, so that its keys and vectors are made for them.
pub struct ToGoal {
    puzzle: Box<dyn Instance>,
    definition: Definition,
}

impl ToGoal {
    pub fn new(puzzle: Box<dyn Instance>) -> Self {
        Self { definition: Definition { to_goal: true, ..puzzle.definition().clone() }, puzzle }
    }
}

impl Instance for ToGoal {
    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn keyed(&self, purpose: Purpose) -> Result<AnySpace> {
        if purpose.has_goals() {
            return self.puzzle.keyed(purpose);
        }
        let Some(reversed) = self.puzzle.keyed(Purpose::Bidirectional)?.reversed() else {
            refuse!("{} cannot be searched from its goals", self.definition.name);
        };
        Ok(reversed)
    }

    fn vector_form(&self) -> VectorForm {
        let form = self.puzzle.vector_form();
        // What the goals reach need not be what reaches them.
        VectorForm { reachable: form.valid.clone(), ..form }
    }

    fn memory_held(&self) -> u64 {
        self.puzzle.memory_held()
    }

    fn capabilities(&self) -> Capabilities<'_> {
        let Capabilities { notation, solvability, .. } = self.puzzle.capabilities();
        Capabilities { notation, solvability, ..Capabilities::default() }
    }
}
