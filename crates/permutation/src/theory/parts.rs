//! How many values a part of the state can have.

use num_bigint::BigUint;
use num_traits::ToPrimitive;
use strata_core::group::{Permutation, StabiliserChain};

use super::invariants::Span;
use super::{Theory, factorial};
use crate::model::{Move, Puzzle, Value, contents};

/// The most points for which the order of a part's group is computed.
const MAX_CHAIN_POINTS: usize = 64;

/// The pieces in one orbit of slots, with or without their twists.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Part {
    pub orbit: usize,
    pub has_twists: bool,
}

impl Part {
    /// The parts of a whole state.
    pub fn all(puzzle: &Puzzle) -> Vec<Self> {
        (0..puzzle.moves.orbits.len()).map(|orbit| Self { orbit, has_twists: true }).collect()
    }

    fn slots(self, puzzle: &Puzzle) -> &[usize] {
        &puzzle.moves.orbits[self.orbit]
    }

    fn shown(self, twists: u16) -> usize {
        if self.has_twists { twists.into() } else { 1 }
    }

    fn twists(self, puzzle: &Puzzle) -> usize {
        self.shown(puzzle.model.set_of(self.slots(puzzle)[0]).twists)
    }

    /// The number of ways to arrange and twist the pieces that `state` has here.
    pub(super) fn arrangements(self, puzzle: &Puzzle, state: &[Value]) -> BigUint {
        let (model, slots) = (&puzzle.model, self.slots(puzzle));
        contents(model, state, slots).into_iter().fold(
            factorial(slots.len()),
            |ways, (kind, count)| {
                ways / factorial(count)
                    * BigUint::from(self.shown(model.kinds[kind].twists)).pow(count as u32)
            },
        )
    }
}

/// The order of the group as it acts on some `parts`, unless they are too large.
pub fn order_on(puzzle: &Puzzle, parts: &[Part]) -> Option<f64> {
    let on_points = |action: &Move| {
        let mut images = Vec::new();
        for part in parts {
            let (slots, twists, first) = (part.slots(puzzle), part.twists(puzzle), images.len());
            images.extend((0..slots.len() * twists).map(|point| {
                let (slot, twist) = (slots[point / twists], point % twists);
                let from = slots.binary_search(&action.from[slot].into()).expect("the same orbit");
                (first + from * twists + (twist + usize::from(action.twist[slot])) % twists) as u16
            }));
        }
        images.into()
    };
    let points = parts.iter().map(|part| part.slots(puzzle).len() * part.twists(puzzle)).sum();
    (points <= MAX_CHAIN_POINTS).then_some(())?;
    let generators: Vec<Permutation> = puzzle.moves.generators.iter().map(on_points).collect();
    StabiliserChain::new(points, &generators, &[], None)?.order().to_f64()
}

impl Theory {
    /// The arrangements of some `parts` of `state` that the invariants allow.
    pub(super) fn allowed_arrangements(
        &self,
        puzzle: &Puzzle,
        state: &[Value],
        parts: &[Part],
    ) -> BigUint {
        let shown = |part: &Part| (2 * part.orbit..).take(1 + usize::from(part.has_twists));
        let entries = Vec::from_iter(parts.iter().flat_map(shown));
        let restrict = |vector: &Vec<usize>| Vec::from_iter(entries.iter().map(|&at| vector[at]));
        let changes =
            Vec::from_iter(self.free_invariant_changes(puzzle, state).iter().map(restrict));
        let moduli = restrict(&self.moduli);
        let all: BigUint = parts.iter().map(|part| part.arrangements(puzzle, state)).product();
        all * Span::order_of(&moduli, changes) / moduli.into_iter().product::<BigUint>()
    }

    /// An upper bound on the values that the moves give to some `parts` of the first start. It is
    /// exact if the group is full, or if their pieces are few and distinct.
    pub fn values_at_most(&self, puzzle: &Puzzle, parts: &[Part]) -> f64 {
        let allowed = self.allowed_arrangements(puzzle, &puzzle.starts[0], parts);
        let order = if self.is_full() { None } else { order_on(puzzle, parts) };
        allowed.to_f64().into_iter().chain(order).fold(f64::INFINITY, f64::min)
    }
}
