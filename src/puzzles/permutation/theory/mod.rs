//! What group theory says before any search: how many states there are, and which cannot be reached.
//!
//! Each orbit of slots has two *invariants* that add up along a sequence of moves: the parity of
//! its permutation, and the sum of its twists. Most puzzles are *full*: they can do everything that
//! these allow. Then the invariants decide all, even with pieces that are alike. Otherwise a
//! stabiliser chain decides, as long as the pieces that it does not follow are all alike within
//! each orbit. `Illegal` and `Block` are beyond theory, which then only ever says no.

mod followed;
mod invariants;
mod placings;

pub use placings::Placings;

use std::collections::BTreeMap;

use num_bigint::BigUint;

use super::PermutationPuzzle;
use super::model::{Model, Move, State, Value};
use crate::group::{self, Permutation};
use followed::{Followed, unplaceable};
use invariants::{Span, parity};

pub struct Theory {
    /// The number of values of each invariant: two entries for each orbit.
    moduli: Vec<usize>,
    /// The invariants of each generator.
    invariants: Vec<Vec<usize>>,
    /// The order of the group of all elements with the invariants that the moves allow.
    at_most: Option<BigUint>,
    order: Option<BigUint>,
    /// The chain whose base begins with the distinct pieces of the first start.
    followed: Option<Followed>,
}

/// The kinds in some slots of a state, and how often each occurs.
pub fn contents(model: &Model, state: &[Value], slots: &[usize]) -> BTreeMap<usize, usize> {
    let mut counts = BTreeMap::new();
    slots.iter().for_each(|&slot| *counts.entry(model.split(state[slot]).0).or_default() += 1);
    counts
}

fn factorial(n: usize) -> BigUint {
    (1..=n).product()
}

/// Whether the moves have one orbit and no twists, and can be shown to make all its even permutations.
fn is_giant(puzzle: &PermutationPuzzle) -> bool {
    let moving: Vec<_> = puzzle.orbits.iter().filter(|orbit| orbit.len() > 1).collect();
    let generators: Vec<Permutation> =
        puzzle.generators.iter().map(|action| action.from.clone()).collect();
    puzzle.model.sets.iter().all(|set| set.twists == 1)
        && matches!(moving[..], [orbit] if group::shows_alternating(&generators, orbit.len()))
}

impl Theory {
    pub fn bytes(&self) -> u64 {
        self.followed.as_ref().map_or(0, |followed| followed.chain.bytes())
    }

    pub fn new(puzzle: &PermutationPuzzle) -> Self {
        let twists = |orbit: &[usize]| usize::from(puzzle.model.set_of(orbit[0]).twists);
        let moduli: Vec<usize> =
            puzzle.orbits.iter().flat_map(|orbit| [orbit.len().min(2), twists(orbit)]).collect();
        let of_move = |action: &Move| {
            let sum = |orbit: &[usize]| {
                orbit.iter().map(|&slot| usize::from(action.twist[slot])).sum::<usize>()
            };
            let both = |orbit: &Vec<usize>| {
                [parity(orbit, |slot| action.from[slot].into()), sum(orbit) % twists(orbit)]
            };
            puzzle.orbits.iter().flat_map(both).collect()
        };
        let invariants: Vec<Vec<usize>> = puzzle.generators.iter().map(of_move).collect();
        let everything = |orbit: &Vec<usize>| {
            factorial(orbit.len()) * BigUint::from(twists(orbit)).pow(orbit.len() as u32)
        };
        let at_most = Span::new(&moduli, &invariants).map(|span| {
            puzzle.orbits.iter().map(everything).product::<BigUint>() * span.chain.order()
                / moduli.iter().copied().product::<BigUint>()
        });
        // A group that is known to be full needs no chain.
        let giant = is_giant(puzzle);
        let followed =
            (!giant).then(|| Followed::new(puzzle, &puzzle.starts[0], at_most.as_ref())).flatten();
        let order = if giant {
            at_most.clone()
        } else {
            followed.as_ref().map(|followed| followed.chain.order())
        };
        Self { moduli, invariants, at_most, order, followed }
    }

    pub fn order(&self) -> Option<BigUint> {
        self.order.clone()
    }

    fn is_full(&self) -> bool {
        self.order.is_some() && self.order == self.at_most
    }

    /// The invariants of the moves, and those of the changes that `state` does not show.
    fn unseen(&self, puzzle: &PermutationPuzzle, state: &[Value]) -> Vec<Vec<usize>> {
        let mut vectors = self.invariants.clone();
        let mut add = |at: usize, value: usize| {
            let unit = (0..self.moduli.len()).map(|other| if other == at { value } else { 0 });
            vectors.extend((!value.is_multiple_of(self.moduli[at])).then(|| unit.collect()));
        };
        for (at, orbit) in puzzle.orbits.iter().enumerate() {
            let counts = contents(&puzzle.model, state, orbit);
            add(2 * at, usize::from(counts.len() < orbit.len()));
            counts.keys().for_each(|&kind| add(2 * at + 1, puzzle.model.kinds[kind].twists.into()));
        }
        vectors
    }

    /// The arrangements of each orbit's pieces within it.
    fn arrangements(puzzle: &PermutationPuzzle, state: &[Value]) -> BigUint {
        let of_orbit = |orbit: &Vec<usize>| {
            contents(&puzzle.model, state, orbit).into_iter().fold(
                factorial(orbit.len()),
                |ways, (kind, count)| {
                    ways / factorial(count)
                        * BigUint::from(puzzle.model.kinds[kind].twists).pow(count as u32)
                },
            )
        };
        puzzle.orbits.iter().map(of_orbit).product()
    }

    /// Runs `work` on the chain that follows the pieces of `state`.
    fn following<R>(
        &self,
        puzzle: &PermutationPuzzle,
        state: &State,
        work: impl FnOnce(&Followed) -> R,
    ) -> Option<R> {
        let first = self.followed.as_ref()?;
        if *state == puzzle.starts[0] {
            return Some(work(first));
        }
        Followed::new(puzzle, state, Some(&first.chain.order())).as_ref().map(work)
    }

    /// The number of states that `state` reaches if nothing is forbidden.
    fn component(&self, puzzle: &PermutationPuzzle, state: &State) -> Option<BigUint> {
        if self.is_full() {
            let span = Span::new(&self.moduli, &self.unseen(puzzle, state))?;
            let all: BigUint = self.moduli.iter().copied().product();
            return Some(Self::arrangements(puzzle, state) * span.chain.order() / all);
        }
        self.following(puzzle, state, |f| f.decisive.then(|| f.chain.arrangements(f.slots.len())))?
    }

    pub fn states(&self, puzzle: &PermutationPuzzle) -> Option<BigUint> {
        if puzzle.model.is_restricted() {
            return None;
        }
        // Wherever a component's size is known, so is whether a state lies in it.
        let (mut apart, mut total): (Vec<&State>, _) = (Vec::new(), BigUint::ZERO);
        for start in &puzzle.starts {
            if apart.iter().all(|other| self.unsolvability_reason(puzzle, other, start).is_some()) {
                total += self.component(puzzle, start)?;
                apart.push(start);
            }
        }
        Some(total)
    }

    pub fn states_at_most(&self, puzzle: &PermutationPuzzle) -> BigUint {
        let rough = |start| {
            [self.order(), self.at_most.clone()]
                .into_iter()
                .flatten()
                .fold(Self::arrangements(puzzle, start), BigUint::min)
        };
        puzzle
            .starts
            .iter()
            .map(|start| self.component(puzzle, start).unwrap_or_else(|| rough(start)))
            .sum()
    }

    /// Why no moves lead from `start` to `goal`, if theory shows that.
    pub fn unsolvability_reason(
        &self,
        puzzle: &PermutationPuzzle,
        start: &State,
        goal: &State,
    ) -> Option<String> {
        stranded(puzzle, start, goal)
            .or_else(|| self.broken_invariant(puzzle, start, goal))
            .or_else(|| {
                self.following(puzzle, start, |followed| {
                    unplaceable(puzzle, followed, start, goal)
                })?
            })
    }
}

fn orbit_name(puzzle: &PermutationPuzzle, orbit: &[usize]) -> String {
    let set = puzzle.model.set_of(orbit[0]);
    let of = puzzle.model.of_set(set);
    if orbit.len() == set.slots.len() {
        return format!("the pieces{of}");
    }
    let numbers: Vec<_> =
        orbit.iter().map(|slot| (slot - set.slots.start + 1).to_string()).collect();
    format!(
        "the pieces in position{} {}{of}",
        if orbit.len() > 1 { "s" } else { "" },
        numbers.join(", ")
    )
}

/// A piece that would have to leave its orbit.
fn stranded(puzzle: &PermutationPuzzle, start: &State, goal: &State) -> Option<String> {
    puzzle.orbits.iter().find_map(|orbit| {
        let [before, after] = [start, goal].map(|state| contents(&puzzle.model, state, orbit));
        let (&kind, _) = before.iter().find(|&(kind, count)| after.get(kind).unwrap_or(&0) < count)?;
        Some(format!(
            "The moves never mix {} with the others. The start has a piece {} there that the goal needs elsewhere.",
            orbit_name(puzzle, orbit),
            puzzle.model.kinds[kind].label
        ))
    })
}
