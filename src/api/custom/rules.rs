//! A user's puzzle with those of the optional traits that it has been given.

use std::sync::Arc;

use strata_core::error::{Error, Result};

use super::traits::Puzzle;

/// A method of a puzzle that takes a state.
type OfState<P, R> = fn(&P, <P as Puzzle>::State) -> R;
type Images<P> = fn(&P, <P as Puzzle>::State, &mut Vec<<P as Puzzle>::State>);
type MoveName<P> = fn(&P, <P as Puzzle>::State, usize) -> String;
type Parse<P> = fn(&P, &str) -> Option<<P as Puzzle>::State>;
type GoalAmong<P> = fn(&P, &[<P as Puzzle>::State]) -> Option<<P as Puzzle>::State>;
type SuccessorsOfAll<P> = fn(&P, &[<P as Puzzle>::State], &mut Vec<<P as Puzzle>::State>);

/// The methods of [`Batches`](super::Batches).
pub struct BatchMethods<P: Puzzle> {
    pub size: usize,
    pub successors: SuccessorsOfAll<P>,
    pub failure: fn(&P) -> Option<String>,
}

pub struct Rules<P: Puzzle> {
    pub puzzle: P,
    pub batches: Option<BatchMethods<P>>,
    pub goal_among: Option<GoalAmong<P>>,
    pub goals: Option<Vec<P::State>>,
    pub heuristic: Option<OfState<P, u32>>,
    pub images: Option<Images<P>>,
    pub move_name: MoveName<P>,
    pub parse: Parse<P>,
}

pub type SharedRules<P> = Arc<Rules<P>>;

impl<P: Puzzle> Rules<P> {
    pub fn new(puzzle: P) -> Self {
        Self {
            puzzle,
            batches: None,
            goal_among: None,
            goals: None,
            heuristic: None,
            images: None,
            move_name: |_, _, index| index.to_string(),
            parse: |_, _| None,
        }
    }

    pub fn successors(&self, state: P::State) -> Vec<P::State> {
        let mut successors = Vec::new();
        self.puzzle.successors(state, &mut successors);
        successors
    }

    pub fn successors_of_all(&self, states: &[P::State]) -> Vec<P::State> {
        let mut out = Vec::new();
        match &self.batches {
            Some(batches) => (batches.successors)(&self.puzzle, states, &mut out),
            None => states.iter().for_each(|&state| self.puzzle.successors(state, &mut out)),
        }
        out
    }

    /// Fails once the puzzle has reported a failure.
    pub fn check(&self) -> Result<()> {
        let failure = self.batches.as_ref().and_then(|batches| (batches.failure)(&self.puzzle));
        failure.map_or(Ok(()), |cause| Err(Error::Input(cause)))
    }

    /// Empty without symmetry.
    pub fn images(&self, state: P::State) -> Vec<P::State> {
        let mut images = Vec::new();
        self.images.inspect(|append| append(&self.puzzle, state, &mut images));
        images
    }

    pub fn is_goal(&self, state: P::State) -> bool {
        self.goal_among(&[state]).is_some()
    }

    pub fn goal_among(&self, states: &[P::State]) -> Option<P::State> {
        self.goal_among?(&self.puzzle, states)
    }

    /// The states that `text` may stand for: those of `known` that are described so, or else what it
    /// is parsed as.
    pub fn read(&self, text: &str, known: &[P::State]) -> Vec<P::State> {
        let found: Vec<_> =
            known.iter().copied().filter(|&state| self.puzzle.describe(state) == text).collect();
        if found.is_empty() {
            (self.parse)(&self.puzzle, text).into_iter().collect()
        } else {
            found
        }
    }
}
