//! What group theory says before any search: how many states there are, and which cannot be reached.
//!
//! Each orbit of slots has two *invariants* that add up along a sequence of moves: the parity of
//! its permutation, and the sum of its twists. The group of most puzzles is *full*: it contains
//! every element that the invariants allow. Then the invariants alone decide reachability, even
//! with identical pieces. Otherwise a stabiliser chain decides it, provided that in each orbit all
//! pieces outside its base are identical. Group theory does not model `Illegal` and `Block`, so
//! with those it can only prove that a state is unreachable.

mod invariants;
mod parts;
mod reach;
mod stabiliser_chain;

use std::sync::Arc;

use num_bigint::BigUint;
use strata_core::group::{self, Permutation};

use super::model::{Move, State, Value, contents};
use crate::model::Puzzle;
pub use invariants::InvariantTest;
use invariants::Span;
pub use parts::{Part, order_on};
pub use reach::ReachTest;
pub use stabiliser_chain::PieceChain;
use stabiliser_chain::sifting_failure;

pub struct Theory {
    /// The modulus of each invariant. Each orbit has two entries: its parity, then its sum of
    /// twists.
    moduli: Vec<usize>,
    /// The invariants of each generator.
    invariants: Vec<Vec<usize>>,
    /// An upper bound on `order`: the number of elements whose invariants the moves can produce.
    order_bound: Option<BigUint>,
    order: Option<BigUint>,
    /// Whether the moves give every permutation of the one orbit that they move.
    is_symmetric_group: bool,
    /// The stabiliser chain whose base begins with the unique pieces of the first start.
    pub piece_chain: Option<Arc<PieceChain>>,
    memory: Option<u64>,
}

fn factorial(n: usize) -> BigUint {
    (1..=n).product()
}

/// True if the puzzle has no twists and one non-trivial orbit, and its group is provably a giant:
/// the alternating or symmetric group on that orbit.
fn is_giant(puzzle: &Puzzle) -> bool {
    let moving: Vec<_> = puzzle.moves.orbits.iter().filter(|orbit| orbit.len() > 1).collect();
    // Any element will do for the proof, so a few products stand in for very many generators.
    let (all, mut random) = (&puzzle.moves.generators, fastrand::Rng::with_seed(1));
    let mut subproduct = |_| {
        let factors = all.iter().filter(|_| random.bool());
        factors.fold(puzzle.model.identity(), |so_far, next| puzzle.model.product(&so_far, next))
    };
    let few = if all.len() > 256 { &Vec::from_iter((0..12).map(&mut subproduct)) } else { all };
    let generators: Vec<Permutation> = few.iter().map(|action| (*action.from).clone()).collect();
    puzzle.model.sets.iter().all(|set| set.twists == 1)
        && matches!(moving[..], [orbit] if group::provably_contains_alternating(&generators, orbit.len()))
}

impl Theory {
    pub fn bytes(&self) -> u64 {
        self.piece_chain.as_ref().map_or(0, |piece_chain| piece_chain.chain.bytes())
    }

    /// A stabiliser chain is left out if the job's `memory` cannot hold it.
    pub fn new(puzzle: &Puzzle, memory: Option<u64>) -> Self {
        let twists = |orbit: &[usize]| usize::from(puzzle.model.set_of(orbit[0]).twists);
        let moduli: Vec<usize> = puzzle
            .moves
            .orbits
            .iter()
            .flat_map(|orbit| [orbit.len().min(2), twists(orbit)])
            .collect();
        let of_move = |action: &Move| {
            let sum = |orbit: &[usize]| {
                orbit.iter().map(|&slot| usize::from(action.twist[slot])).sum::<usize>()
            };
            let both = |orbit: &Vec<usize>| [action.parity_on(orbit), sum(orbit) % twists(orbit)];
            puzzle.moves.orbits.iter().flat_map(both).collect()
        };
        let invariants: Vec<Vec<usize>> = puzzle.moves.generators.iter().map(of_move).collect();
        let everything = |orbit: &Vec<usize>| {
            factorial(orbit.len()) * BigUint::from(twists(orbit)).pow(orbit.len() as u32)
        };
        let order_bound = Span::new(&moduli, &invariants).map(|span| {
            puzzle.moves.orbits.iter().map(everything).product::<BigUint>() * span.chain.order()
                / moduli.iter().copied().product::<BigUint>()
        });
        // A group that is known to be full needs no chain.
        let giant = is_giant(puzzle);
        let piece_chain = if giant {
            None
        } else {
            PieceChain::new(puzzle, &puzzle.starts[0], order_bound.as_ref(), memory)
        };
        let order = if giant {
            order_bound.clone()
        } else {
            piece_chain.as_ref().map(|piece_chain| piece_chain.chain.order())
        };
        let is_symmetric_group = giant && invariants.iter().flatten().any(|&parity| parity != 0);
        Self {
            moduli,
            invariants,
            order_bound,
            order,
            is_symmetric_group,
            piece_chain: piece_chain.map(Arc::new),
            memory,
        }
    }

    pub fn order(&self) -> Option<BigUint> {
        self.order.clone()
    }

    pub fn is_full(&self) -> bool {
        self.order.is_some() && self.order == self.order_bound
    }

    /// The invariant vectors of the generators, and those of the changes that leave `state` as it
    /// is: exchanging identical pieces, and twisting a piece by an amount that it does not show.
    fn free_invariant_changes(&self, puzzle: &Puzzle, state: &[Value]) -> Vec<Vec<usize>> {
        let mut vectors = self.invariants.clone();
        let mut add = |at: usize, value: usize| {
            let unit = (0..self.moduli.len()).map(|other| if other == at { value } else { 0 });
            if !value.is_multiple_of(self.moduli[at]) {
                vectors.push(unit.collect());
            }
        };
        for (at, orbit) in puzzle.moves.orbits.iter().enumerate() {
            let counts = contents(&puzzle.model, state, orbit);
            add(2 * at, usize::from(counts.len() < orbit.len()));
            counts.keys().for_each(|&kind| add(2 * at + 1, puzzle.model.kinds[kind].twists.into()));
        }
        vectors
    }

    /// The number of ways to arrange and twist the pieces of `state`, each within its own orbit.
    fn arrangements(puzzle: &Puzzle, state: &[Value]) -> BigUint {
        Part::all(puzzle).iter().map(|part| part.arrangements(puzzle, state)).product()
    }

    /// Calls `work` on the stabiliser chain whose base begins with the unique pieces of `state`.
    /// `None` if that chain is not available.
    fn with_piece_chain<R>(
        &self,
        puzzle: &Puzzle,
        state: &State,
        work: impl FnOnce(&PieceChain) -> R,
    ) -> Option<R> {
        let first = self.piece_chain.as_deref()?;
        if *state == puzzle.starts[0] {
            return Some(work(first));
        }
        PieceChain::new(puzzle, state, Some(&first.chain.order()), self.memory).as_ref().map(work)
    }

    /// The number of states that `state` reaches if nothing is forbidden.
    fn component_size(&self, puzzle: &Puzzle, state: &State) -> Option<BigUint> {
        if self.is_full() {
            return Some(self.allowed_arrangements(puzzle, state, &Part::all(puzzle)));
        }
        self.with_piece_chain(puzzle, state, |pieces| {
            pieces.determines_state.then(|| pieces.chain.base_image_count(pieces.slots.len()))
        })?
    }

    pub fn states(&self, puzzle: &Puzzle) -> Option<BigUint> {
        if puzzle.model.is_restricted() {
            return None;
        }
        // Count each connected component once. Whenever the size of a component is known,
        // membership in it can be decided too.
        let mut counted: Vec<&State> = Vec::new();
        let mut total = BigUint::ZERO;
        for start in &puzzle.starts {
            if counted.iter().all(|other| self.unsolvability_reason(puzzle, other, start).is_some())
            {
                total += self.component_size(puzzle, start)?;
                counted.push(start);
            }
        }
        Some(total)
    }

    pub fn states_at_most(&self, puzzle: &Puzzle) -> BigUint {
        let rough = |start| {
            [self.order(), self.order_bound.clone()]
                .into_iter()
                .flatten()
                .fold(Self::arrangements(puzzle, start), BigUint::min)
        };
        puzzle
            .starts
            .iter()
            .map(|start| self.component_size(puzzle, start).unwrap_or_else(|| rough(start)))
            .sum()
    }

    /// One of the states that the only start can reach, drawn uniformly.
    pub fn random_state(&self, puzzle: &Puzzle, random: &mut fastrand::Rng) -> Option<State> {
        let ([start], false) = (&puzzle.starts[..], puzzle.model.is_restricted()) else {
            return None;
        };
        if let Some(PieceChain { chain, points, .. }) = self.piece_chain.as_deref() {
            let action = points.action(&puzzle.model, &chain.random_element(random));
            return Some(puzzle.model.apply(start, &action));
        }
        // A full group without a chain is a giant, which reaches at least half of all arrangements.
        while self.is_full() {
            let mut state = start.clone();
            for orbit in &puzzle.moves.orbits {
                let mut sources = orbit.clone();
                random.shuffle(&mut sources);
                orbit.iter().zip(sources).for_each(|(&slot, source)| state[slot] = start[source]);
            }
            if self.is_symmetric_group || self.unsolvability_reason(puzzle, start, &state).is_none()
            {
                return Some(state);
            }
        }
        None
    }

    /// Why no moves lead from `start` to `goal`, if theory shows that.
    pub fn unsolvability_reason(
        &self,
        puzzle: &Puzzle,
        start: &State,
        goal: &State,
    ) -> Option<String> {
        orbit_mismatch(puzzle, start, goal)
            .or_else(|| self.broken_invariant(puzzle, start, goal))
            .or_else(|| {
                self.with_piece_chain(puzzle, start, |piece_chain| {
                    sifting_failure(puzzle, piece_chain, start, goal)
                })?
            })
    }
}

fn orbit_name(puzzle: &Puzzle, orbit: &[usize]) -> String {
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

/// Describes a piece that would have to leave its orbit to get from `start` to `goal`, if there is
/// one.
fn orbit_mismatch(puzzle: &Puzzle, start: &State, goal: &State) -> Option<String> {
    puzzle.moves.orbits.iter().find_map(|orbit| {
        let [before, after] = [start, goal].map(|state| contents(&puzzle.model, state, orbit));
        let (&kind, _) = before.iter().find(|&(kind, count)| after.get(kind).unwrap_or(&0) < count)?;
        Some(format!(
            "The moves never mix {} with the others. The start has a piece {} there that the goal needs elsewhere.",
            orbit_name(puzzle, orbit),
            puzzle.model.piece_name(puzzle.model.kinds[kind].label)
        ))
    })
}
