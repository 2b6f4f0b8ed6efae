//! Puzzles of a user's own.

mod behaviour;
mod claims;
mod instance;
mod rules;
mod spaces;
mod traits;

use std::sync::Arc;

pub use traits::{Batches, Goal, Heuristic, Notation, Puzzle, State, Symmetry};

use instance::CustomInstance;
use rules::{BatchMethods, Rules};
use strata_kit::{Definition, Instance, Opener};

/// A [`Puzzle`] of your own, with those of the optional traits that it implements. Turn it into a
/// [`Problem`](crate::Problem) with `into`. `examples/custom_puzzle.rs` uses them all.
#[must_use]
pub struct Custom<P: Puzzle>(Rules<P>);

impl<P: Puzzle> Custom<P> {
    /// The puzzle with none of the optional traits yet.
    pub fn new(puzzle: P) -> Self {
        Self(Rules::new(puzzle))
    }

    /// Uses the puzzle's [`Goal`].
    pub fn with_goal(self) -> Self
    where
        P: Goal,
    {
        Self(Rules { goal_among: Some(P::goal_among), goals: self.0.puzzle.goals(), ..self.0 })
    }

    /// Uses the puzzle's [`Heuristic`], and its [`Goal`].
    pub fn with_heuristic(self) -> Self
    where
        P: Heuristic,
    {
        Self(Rules { heuristic: Some(P::heuristic), ..self.with_goal().0 })
    }

    /// Uses the puzzle's [`Symmetry`].
    pub fn with_symmetry(self) -> Self
    where
        P: Symmetry,
    {
        Self(Rules { images: Some(P::images), ..self.0 })
    }

    /// Uses the puzzle's [`Notation`].
    pub fn with_notation(self) -> Self
    where
        P: Notation,
    {
        Self(Rules { move_name: P::move_name, parse: P::parse, ..self.0 })
    }

    /// Uses the puzzle's [`Batches`].
    pub fn with_batches(self) -> Self
    where
        P: Batches,
    {
        let size = self.0.puzzle.batch_size();
        let batches = BatchMethods { size, successors: P::successors_of_all, failure: P::failure };
        Self(Rules { batches: Some(batches), ..self.0 })
    }

    /// Tests what [`Puzzle::graph`] claims on some thousands of states: all those near the starts, and a
    /// few at each greater depth. A sample can miss a rare exception. It ends where the puzzle reports a
    /// [failure](Batches::failure).
    ///
    /// # Errors
    ///
    /// If some states refute the claim. The message shows them.
    pub fn test_graph(&self) -> Result<(), crate::Error> {
        Ok(claims::test(&self.0)?)
    }

    /// Its definition with no options, the instance of that, and the way to open others.
    pub(super) fn open(self) -> (Definition, Arc<dyn Instance>, Opener) {
        let (rules, given) =
            (Arc::new(self.0), Definition { symmetry: true, ..Definition::default() });
        let instance = CustomInstance::new(&rules, rules.puzzle.starts(), true);
        let open = move |given| Ok(Arc::new(CustomInstance::open(&rules, given)?) as _);
        (given, Arc::new(instance), Arc::new(open))
    }
}
