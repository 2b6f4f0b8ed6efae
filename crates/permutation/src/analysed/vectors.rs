//! States as vectors. The entry of a slot numbers the values of its set: the pieces in the order of
//! their labels, and each with all its twists.

use std::collections::BTreeMap;

use strata_core::space::{Factor, PieceKind, Vector, VectorForm};
use strata_kit::coordinates::{MoveNotation, Values};
use strata_kit::vectors::VectorRules;

use crate::analysed::Analysed;
use crate::model::fields::Fields;
use crate::model::{Model, State, Value, contents};

pub struct Numbering {
    /// The entry of each value, and for each set the value of each entry.
    entries: Vec<u32>,
    values: Vec<Vec<Value>>,
}

impl Numbering {
    fn new(model: &Model) -> Self {
        let mut kinds: Vec<_> = model.kinds.iter().collect();
        kinds.sort_by_key(|kind| kind.label);
        let (mut entries, mut values) =
            (vec![0; model.values()], vec![Vec::new(); model.sets.len()]);
        for kind in kinds {
            for value in kind.values() {
                entries[usize::from(value)] = values[kind.set].len() as u32;
                values[kind.set].push(value);
            }
        }
        Self { entries, values }
    }
}

impl VectorRules for Analysed {
    fn move_names(&self) -> Vec<String> {
        self.moves.names.clone()
    }

    fn play_all(&self, vector: &[u32], after: &mut [u32], legal: &mut [bool]) {
        let (model, entries) = (&*self.model, &self.numbering().entries);
        let results = after.chunks_mut(vector.len()).zip(&self.moves.actions);
        let has_twists = model.sets.iter().any(|set| set.twists > 1);
        legal.fill(true);
        if !has_twists && !model.is_restricted() && self.cosets().is_none() {
            for (result, action) in results {
                result
                    .iter_mut()
                    .zip(&*action.from)
                    .for_each(|(entry, &from)| *entry = vector[usize::from(from)]);
            }
            return;
        }
        let (state, mut next) = (self.state_of(vector), State::new());
        for (at, (result, action)) in results.enumerate() {
            model.apply_into(&state, action, &mut next);
            legal[at] = !self.is_blocked(&state, at) && model.illegal_slot(&next).is_none();
            if let Some(cosets) = self.cosets() {
                next = cosets.representative(&next);
            }
            result
                .iter_mut()
                .zip(&next)
                .for_each(|(entry, &value)| *entry = entries[usize::from(value)]);
        }
    }

    fn is_unreachable(&self, vector: &[u32]) -> bool {
        let state = self.state_of(vector);
        self.starts.iter().all(|start| self.reason_between(start, &state).is_some())
    }

    fn random_vector(&self, random: &mut fastrand::Rng) -> Option<Vector> {
        Some(self.vector(&self.random_state(random)?))
    }
}

impl Analysed {
    pub fn random_state(&self, random: &mut fastrand::Rng) -> Option<State> {
        Some(self.representative(&self.theory().random_state(self, random)?))
    }

    fn numbering(&self) -> &Numbering {
        self.derived.numbering.get_or_init(|| Numbering::new(&self.model))
    }

    pub fn vector(&self, state: &[Value]) -> Vector {
        let entries = &self.numbering().entries;
        state.iter().map(|&value| entries[usize::from(value)]).collect()
    }

    /// The state by which a search knows a valid vector.
    pub fn state_of(&self, vector: &[u32]) -> State {
        let mut state = State::with_capacity(vector.len());
        for (set, values) in self.model.sets.iter().zip(&self.numbering().values) {
            state.extend(vector[set.slots.clone()].iter().map(|&entry| values[entry as usize]));
        }
        self.cosets().map(|cosets| cosets.representative(&state)).unwrap_or(state)
    }

    pub fn form(&self) -> VectorForm {
        let model = &*self.model;
        let sets: Vec<Vec<usize>> =
            model.sets.iter().map(|set| set.slots.clone().collect()).collect();
        let is_alike = |orbit: &Vec<usize>| {
            let first = contents(model, &self.starts[0], orbit);
            let in_cosets =
                self.cosets().into_iter().flat_map(|cosets| cosets.neighbours(&self.starts[0]));
            (self.starts.iter().cloned().chain(in_cosets))
                .all(|state| contents(model, &state, orbit) == first)
        };
        let orbits =
            if self.moves.orbits.iter().all(is_alike) { &self.moves.orbits } else { &sets };
        let is_twisted = |&slot: &usize| {
            self.moves.generators.iter().any(|action| action.twist[slot] != 0)
                || self.starts.iter().any(|start| model.split(start[slot]).1 != 0)
        };
        // The representative of a coset may be twisted by the subgroup's renaming.
        let has_twists = |slots: &[usize]| self.cosets().is_some() || slots.iter().any(is_twisted);
        VectorForm {
            is_signed: false,
            valid: sets.iter().map(|slots| self.factor(slots, true)).collect(),
            reachable: orbits.iter().map(|slots| self.factor(slots, has_twists(slots))).collect(),
        }
    }

    fn factor(&self, slots: &[usize], has_twists: bool) -> Factor {
        let by_entry = |(kind, copies): (usize, usize)| {
            let kind = &self.model.kinds[kind];
            let first = self.numbering().entries[usize::from(kind.first)];
            (first, PieceKind { first, twists: kind.twists.into(), copies })
        };
        let kinds: BTreeMap<u32, PieceKind> =
            contents(&self.model, &self.starts[0], slots).into_iter().map(by_entry).collect();
        Factor::Pieces { entries: slots.to_vec(), kinds: kinds.into_values().collect(), has_twists }
    }
}

/// A puzzle whose states are given as coordinates.
pub struct InCoordinates {
    pub puzzle: Analysed,
    pub fields: Fields,
}

impl MoveNotation for InCoordinates {
    fn write(&self, state: &[u32]) -> String {
        self.puzzle.write(&self.fields.state(state))
    }

    fn vector(&self, state: &[u32]) -> Vector {
        let entries = &self.puzzle.numbering().entries;
        let entry = |(slot, &at): (usize, &u32)| {
            entries[usize::from(self.fields.alphabet(slot)[at as usize])]
        };
        state.iter().enumerate().map(entry).collect()
    }

    fn coordinates(&self, vector: &[u32]) -> Option<Values> {
        self.fields.coordinates(&self.puzzle.state_of(vector))
    }
}
