//! Search trees for IDA*, with heuristics that are derived from the moves: pattern databases, or gaps.

mod adjacency;
mod canonical;
mod choice;
mod gaps;
mod labelling;
mod parts;
mod patterns;
mod points;
mod sample;
#[cfg(test)]
mod tests;

use strata_core::group::Permutation;
use strata_core::space::{Memo, MoveId, Solution, Wanted};
use strata_kit::instance::Heuristics;
use strata_pdb::TreeSource;

use super::model::{MoveSet, State};
use crate::opened::{OpenPuzzle, forbidden};
use gaps::Gaps;
use patterns::Patterns;

/// The most pairs of a start and a goal, each of which is a tree.
const MAX_PAIRS: usize = 1024;

/// The names of the heuristics that apply, of which the first is the default.
pub fn names(puzzle: &OpenPuzzle) -> &'static [&'static str] {
    if Gaps::apply_to(puzzle) { &["none", "patterns", "gaps"] } else { &["none", "patterns"] }
}

impl Heuristics for OpenPuzzle {
    fn is_only_for_trees(&self) -> bool {
        self.definition.heuristic.is_some()
    }

    fn trees(&self, wanted: Wanted, memo: &Memo) -> Option<Box<dyn TreeSource + '_>> {
        let named = self.definition.heuristic.as_deref();
        if named != Some("patterns")
            && let Some(gaps) = Gaps::new(self, wanted, memo)
            && (named.is_some() || gaps.is_preferred())
        {
            return Some(Box::new(gaps));
        }
        Some(Box::new(Patterns::new(self, wanted, memo).filter(|_| named != Some("gaps"))?))
    }
}

/// A start and a goal.
#[derive(Clone, Copy)]
struct Pair<'a> {
    puzzle: &'a OpenPuzzle,
    wanted: Wanted,
    start: &'a State,
    goal: &'a State,
}

impl<'a> Pair<'a> {
    /// `None` if they are too many.
    fn all(puzzle: &'a OpenPuzzle, wanted: Wanted) -> Option<Vec<Self>> {
        let from =
            |start| puzzle.goals.iter().map(move |goal| Self { puzzle, wanted, start, goal });
        (puzzle.starts.len() * puzzle.goals.len() <= MAX_PAIRS)
            .then(|| puzzle.starts.iter().flat_map(from).collect())
    }

    fn may_be_solvable(&self) -> bool {
        self.puzzle.reason_between(self.start, self.goal).is_none()
    }

    /// The parity of all solutions, if every move is an odd permutation of an orbit of distinct pieces.
    fn parity(&self) -> Option<u32> {
        let (model, MoveSet { actions, orbits, .. }) = (&self.puzzle.model, &*self.puzzle.moves);
        let of_orbit = |orbit: &Vec<usize>| {
            if !actions.iter().all(|action| action.parity_on(orbit) == 1) {
                return None;
            }
            let mut homes = vec![None; model.kinds.len()];
            for &slot in orbit {
                if homes[model.split(self.goal[slot]).0].replace(slot).is_some() {
                    return None;
                }
            }
            let home =
                |slot: usize| homes[model.split(self.start[slot]).0].expect("the same pieces");
            Some(Permutation::<u16>::on_orbit(orbit, home).parity() as u32)
        };
        self.puzzle.cosets().is_none().then(|| orbits.iter().find_map(of_orbit))?
    }

    /// The solution that makes these `moves`, if they end in the goal, and pass through no goal after
    /// the start.
    fn solution(&self, moves: &[MoveId]) -> Option<Solution> {
        let (puzzle, mut state) = (self.puzzle, self.start.clone());
        let ordered =
            forbidden::in_allowed_order(puzzle, moves.iter().map(|&by| by as usize).collect());
        for (at, &by) in ordered.iter().enumerate() {
            if at > 0
                && self.wanted == Wanted::All
                && puzzle.goals.contains(&puzzle.representative(&state))
            {
                return None;
            }
            state = puzzle.play(&state, by)?;
        }
        if puzzle.representative(&state) != *self.goal
            || self.wanted == Wanted::All && !canonical::is_listed(puzzle, moves)
        {
            return None;
        }
        Some(Solution::new(
            puzzle.write_start(self.start),
            puzzle.write_solution(&ordered),
            moves.len() as u32,
        ))
    }
}
