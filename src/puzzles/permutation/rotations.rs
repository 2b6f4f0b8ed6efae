//! The rotations of the whole puzzle that its file names, and those of them that are symmetries of a
//! search.
//!
//! A rotation acts on a state by rotating it, and then renaming the pieces so that the first start
//! maps to itself. This preserves all distances if it also maps the moves, the starts and the
//! forbidden (slot, kind) pairs to themselves, and likewise the goals if the search has any.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::PermutationPuzzle;
use super::fields::Fields;
use super::model::{Model, Move, State, Value, is_rotation};
use crate::coordinates::Map;

/// A larger group of rotations cannot be that of a solid, and is not used.
const MAX_ROTATIONS: usize = 240;

/// A move of all slots followed by a renaming of the values.
#[derive(Clone)]
pub struct Symmetry {
    pub action: Move,
    pub names: Vec<Value>,
}

impl Symmetry {
    /// A value that occurs only in a goal may have no image.
    pub fn to_map(&self, model: &Model, fields: &Fields) -> Map {
        fields.map(model, &self.action, |_, value| Some(self.names[usize::from(value)]))
    }

    pub fn apply(&self, model: &Model, state: &[Value]) -> State {
        model
            .apply(state, &self.action)
            .iter()
            .map(|&value| self.names[usize::from(value)])
            .collect()
    }
}

/// The group that `generators` generate, unless it is too large to be that of a solid.
pub fn rotation_group(model: &Model, generators: &[&Move]) -> Option<IndexSet<Move>> {
    let (mut rotations, mut next) = (IndexSet::from([model.identity()]), 0);
    while let Some(rotation) = rotations.get_index(next).cloned() {
        rotations.extend(generators.iter().map(|generator| model.product(&rotation, generator)));
        if rotations.len() > MAX_ROTATIONS {
            return None;
        }
        next += 1;
    }
    Some(rotations)
}

/// The rotations that are symmetries, with the identity first. Empty if there is no other.
pub fn symmetries(puzzle: &PermutationPuzzle, has_goals: bool) -> Vec<Symmetry> {
    if !puzzle.model.bandaging.is_empty() {
        return Vec::new();
    }
    let model = &*puzzle.model;
    let named = model.moves.iter().filter(|named| is_rotation(&named.name));
    let generators: Vec<&Move> = named.map(|named| &named.action).collect();
    let Some(rotations) = rotation_group(model, &generators) else { return Vec::new() };

    let moves: HashSet<&Move> = puzzle.moves.iter().collect();
    let holds = |symmetry: &Symmetry| {
        let (turn, back) = (&symmetry.action, model.inverse(&symmetry.action));
        let keeps = |states: &[State]| {
            states.iter().all(|s| states.binary_search(&symmetry.apply(model, s)).is_ok())
        };
        let forbids = |&(slot, kind): &(usize, usize)| {
            let renamed = model.split(symmetry.names[usize::from(model.kinds[kind].first)]).0;
            model.illegal.contains(&(back.from[slot].into(), renamed))
        };
        moves
            .iter()
            .all(|action| moves.contains(&model.product(&model.product(&back, action), turn)))
            && keeps(&puzzle.starts)
            && (!has_goals || keeps(&puzzle.goals))
            && model.illegal.iter().all(forbids)
    };
    let candidates = rotations.into_iter().filter_map(|action| {
        Some(Symmetry {
            names: renaming(model, &model.apply(&puzzle.starts[0], &action), &puzzle.starts[0])?,
            action,
        })
    });
    let symmetries: Vec<_> = candidates.filter(holds).collect();
    if symmetries.len() > 1 { symmetries } else { Vec::new() }
}

/// The renaming of the values that turns `from` into `to` and commutes with twisting, if there is
/// one. Both states hold every kind, so the renaming is surjective, and therefore a bijection.
pub fn renaming(model: &Model, from: &[Value], to: &[Value]) -> Option<Vec<Value>> {
    let mut names = vec![None; model.values()];
    let twists = |value| model.kind_of(value).twists;
    for (&from, &to) in from.iter().zip(to) {
        if twists(from) != twists(to) {
            return None;
        }
        for by in 0..twists(from) {
            let name = model.twisted(to, by);
            if *names[usize::from(model.twisted(from, by))].get_or_insert(name) != name {
                return None;
            }
        }
    }
    names.into_iter().collect()
}
