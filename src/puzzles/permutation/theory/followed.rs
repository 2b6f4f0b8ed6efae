//! A stabiliser chain that follows the distinct pieces of a state.

use std::collections::BTreeMap;

use num_bigint::BigUint;

use super::contents;
use crate::group::{Chain, Permutation};
use crate::puzzles::permutation::PermutationPuzzle;
use crate::puzzles::permutation::model::{Model, Move, State, Value};

/// A chain that follows the pieces of one state.
pub struct Followed {
    pub chain: Chain,
    pub points: Points,
    /// The slots of that state whose pieces have no like in their orbit.
    pub slots: Vec<usize>,
    /// Whether those pieces determine the state.
    pub decisive: bool,
}

/// The points on which the group acts: a slot with a twist, for each way of telling twists apart.
pub struct Points {
    /// The first point of each slot and number of twists.
    first: BTreeMap<(usize, u16), usize>,
    degree: usize,
}

impl Points {
    fn new(puzzle: &PermutationPuzzle, state: &[Value]) -> Option<Self> {
        let (model, mut first, mut degree) = (&puzzle.model, BTreeMap::new(), 0);
        for orbit in &puzzle.orbits {
            let kinds =
                contents(model, state, orbit).into_keys().map(|kind| model.kinds[kind].twists);
            let mut moduli: Vec<u16> = kinds.chain([model.set_of(orbit[0]).twists]).collect();
            moduli.sort_unstable();
            moduli.dedup();
            for (&slot, &modulus) in
                orbit.iter().flat_map(|slot| moduli.iter().map(move |m| (slot, m)))
            {
                first.insert((slot, modulus), degree);
                degree += usize::from(modulus);
            }
        }
        (degree < usize::from(u16::MAX)).then_some(Self { first, degree })
    }

    fn of(&self, model: &Model, slot: usize, value: Value) -> u16 {
        let (kind, twist) = model.split(value);
        self.first[&(slot, model.kinds[kind].twists)] as u16 + twist
    }

    /// The slot and the twist of a point.
    pub fn place(&self, point: u16) -> (usize, u16) {
        let within = |(&(slot, modulus), &first): (&(usize, u16), &usize)| {
            point
                .checked_sub(first as u16)
                .filter(|&twist| twist < modulus)
                .map(|twist| (slot, twist))
        };
        self.first.iter().find_map(within).expect("a point below the degree")
    }

    pub fn permutation(&self, action: &Move) -> Permutation {
        let mut images = vec![0; self.degree];
        for (&(slot, modulus), &to) in &self.first {
            let from = self.first[&(action.from[slot].into(), modulus)];
            for twist in 0..usize::from(modulus) {
                images[from + twist] =
                    (to + (twist + usize::from(action.twist[slot])) % usize::from(modulus)) as u16;
            }
        }
        images
    }
}

impl Followed {
    /// The slots and the points in `goal` of the pieces that are followed from `start`. None of them
    /// may have left its orbit.
    pub fn images(
        &self,
        puzzle: &PermutationPuzzle,
        start: &State,
        goal: &State,
    ) -> (Vec<usize>, Vec<u16>) {
        let model = &puzzle.model;
        let place = |&slot: &usize| {
            let orbit = puzzle
                .orbits
                .iter()
                .find(|orbit| orbit.binary_search(&slot).is_ok())
                .expect("every slot");
            let same = |&&to: &&usize| model.split(goal[to]).0 == model.split(start[slot]).0;
            *orbit.iter().find(same).expect("no piece is stranded")
        };
        let places: Vec<usize> = self.slots.iter().map(place).collect();
        let images: Vec<u16> =
            places.iter().map(|&slot| self.points.of(model, slot, goal[slot])).collect();
        (places, images)
    }

    pub fn new(
        puzzle: &PermutationPuzzle,
        state: &[Value],
        at_most: Option<&BigUint>,
    ) -> Option<Self> {
        let (model, points) = (&puzzle.model, Points::new(puzzle, state)?);
        let (mut slots, mut decisive) = (Vec::new(), true);
        for orbit in &puzzle.orbits {
            let counts = contents(model, state, orbit);
            slots.extend(orbit.iter().filter(|&&slot| counts[&model.split(state[slot]).0] == 1));
            let alike: Vec<_> = counts.iter().filter(|&(_, &count)| count > 1).collect();
            decisive &=
                alike.len() <= 1 && alike.iter().all(|&(&kind, _)| model.kinds[kind].twists == 1);
        }
        let base: Vec<u16> =
            slots.iter().map(|&slot| points.of(model, slot, state[slot])).collect();
        let generators: Vec<_> =
            puzzle.generators.iter().map(|action| points.permutation(action)).collect();
        let chain = Chain::new(points.degree, &generators, &base, at_most)?;
        Some(Self { chain, points, slots, decisive })
    }
}

/// The first followed piece that cannot be put in its place once those before it are.
pub fn unplaceable(
    puzzle: &PermutationPuzzle,
    followed: &Followed,
    start: &State,
    goal: &State,
) -> Option<String> {
    let model = &puzzle.model;
    let (places, images) = followed.images(puzzle, start, goal);
    let placed = followed.chain.places(&images).err()?;
    let which = format!("the piece that belongs in {}", model.slot_name(places[placed]));
    let twisted =
        if model.set_of(places[placed]).twists > 1 { " with the right twist" } else { "" };
    let earlier: Vec<String> = places[..placed].iter().map(|&slot| model.slot_name(slot)).collect();
    Some(match placed {
        0 => format!("No sequence of moves brings {which} there{twisted}."),
        _ => format!(
            "Solve one position at a time. These can all be made right: {}. But no sequence of moves that \
             leaves them right brings {which} there{twisted}. A stabiliser chain lists all that such sequences can do.",
            earlier.join(", ")
        ),
    })
}
