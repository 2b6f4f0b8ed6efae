//! Two pieces that need not be told apart, since parity says which is which.

use strata_core::bits::ones;

use crate::model::{Move, Puzzle, State, Value, contents, parity_in};

/// The most other orbits whose parities are tried together with that of the twins' orbit.
const MAX_LINKED: usize = 10;

/// Orbits whose parities have the same sum in all reachable states.
#[derive(Clone)]
pub struct ParityRule {
    orbits: Vec<usize>,
    sum: usize,
}

impl ParityRule {
    /// A rule that exchanging two pieces in the orbit of this `kind` would break, if there is one.
    pub fn find(puzzle: &Puzzle, kind: usize) -> Option<Self> {
        let (model, orbits, first) = (&*puzzle.model, &puzzle.moves.orbits, &puzzle.starts[0]);
        let has_parity = |&at: &usize| {
            let pieces = contents(model, first, &orbits[at]);
            let is_alike = |start: &State| contents(model, start, &orbits[at]) == pieces;
            pieces.len() == orbits[at].len()
                && pieces.len() > 1
                && puzzle.starts.iter().all(is_alike)
        };
        let own = orbits.iter().position(|orbit| contents(model, first, orbit).contains_key(&kind));
        let own = own.filter(has_parity)?;
        let others = (0..orbits.len()).filter(|&at| at != own).filter(has_parity).take(MAX_LINKED);
        let usable = Vec::from_iter([own].into_iter().chain(others));

        // Each change that a move makes, or that leads to another start, has a bit for each of those.
        let change = |parity: &dyn Fn(&[usize]) -> usize| {
            usable.iter().rev().fold(0, |bits, &at| 2 * bits + parity(&orbits[at]) as u32)
        };
        let of_move = |action: &Move| change(&|orbit| action.parity_on(orbit));
        let of_start = |start: &State| {
            change(&|orbit| parity_in(model, start, orbit) ^ parity_in(model, first, orbit))
        };
        let changes =
            puzzle.moves.generators.iter().map(of_move).chain(puzzle.starts.iter().map(of_start));
        let changes = std::collections::BTreeSet::from_iter(changes);
        let is_kept = |subset: &u32| {
            changes.iter().all(|change| (change & subset).count_ones().is_multiple_of(2))
        };
        let subset = (1..1 << usable.len()).step_by(2).find(is_kept)?;
        let rule = Self { orbits: ones(subset).map(|at| usable[at as usize]).collect(), sum: 0 };
        Some(Self { sum: rule.sum_in(puzzle, first), ..rule })
    }

    fn sum_in(&self, puzzle: &Puzzle, state: &[Value]) -> usize {
        let parity = |&at: &usize| parity_in(&puzzle.model, state, &puzzle.moves.orbits[at]);
        self.orbits.iter().map(parity).sum::<usize>() % 2
    }

    pub fn holds_in(&self, puzzle: &Puzzle, state: &[Value]) -> bool {
        self.sum_in(puzzle, state) == self.sum
    }
}
