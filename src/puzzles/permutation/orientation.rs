//! Rotations of the whole puzzle, which change how it is held and not how far it is from a goal.
//!
//! A state always describes the puzzle as it is held, so that a solution can be played as printed.
//! After a rotation the goals are rotated too. Then the pieces are renamed so that the rotated
//! solved state reads as the solved state again, as if the faces were named after their new places.

use indexmap::IndexSet;

use super::mask::Mask;
use super::model::{Model, Move, State, Value};
use super::rotations;
use crate::error::{Result, refuse};

#[derive(Clone)]
pub struct Orientation {
    /// Generators of the group of rotations.
    rotations: Vec<Move>,
    /// Slots that no move disturbs, so that their pieces show which way a goal must be held.
    anchor: Vec<usize>,
    /// True on a cube whose anchor takes the place of fixed centres. There a scramble without any
    /// rotation can change the orientation too, as `L` does on the 2x2x2.
    pub follows_anchor: bool,
}

/// The states to be reached, and what matters of them.
#[derive(Clone, PartialEq, Eq)]
pub struct Goals {
    pub states: Vec<State>,
    pub mask: Option<Mask>,
}

/// The slots that none of `actions` moves or twists.
pub fn fixed_slots(model: &Model, actions: &[Move]) -> Vec<usize> {
    let fixes = |action: &Move, slot: usize| {
        usize::from(action.from[slot]) == slot && action.twist[slot] == 0
    };
    (0..model.slots()).filter(|&slot| actions.iter().all(|action| fixes(action, slot))).collect()
}

impl Orientation {
    pub fn new<'a>(
        rotations: impl Iterator<Item = &'a Move>,
        anchor: Vec<usize>,
        follows_anchor: bool,
    ) -> Self {
        let distinct: IndexSet<&Move> = rotations.collect();
        Self { rotations: distinct.into_iter().cloned().collect(), anchor, follows_anchor }
    }

    /// The slots whose pieces a state must have in place, or else it is held another way.
    pub fn followed_slots(&self) -> &[usize] {
        if self.follows_anchor { &self.anchor } else { &[] }
    }

    pub fn agree_on_anchor(&self, first: &[Value], second: &[Value]) -> bool {
        self.anchor.iter().all(|&slot| first[slot] == second[slot])
    }

    /// Expresses `state` and `goals` in the puzzle's current orientation, given the net `rotation`
    /// of the moves that led to `state`. The returned goals are sorted.
    pub fn align(
        &self,
        model: &Model,
        state: State,
        rotation: &Move,
        goals: &Goals,
    ) -> (State, Goals) {
        let group = std::cell::LazyCell::new(|| {
            rotations::rotation_group(model, &self.rotations.iter().collect::<Vec<_>>())
        });
        let rotate = |target: &State| {
            let rotated = model.apply(target, rotation);
            if self.agree_on_anchor(&rotated, &state) {
                return rotated;
            }
            let mut others = group.iter().flatten().map(|other| model.apply(target, other));
            others.find(|other| self.agree_on_anchor(other, &state)).unwrap_or(rotated)
        };
        // `Illegal` refers to pieces by name, so a puzzle that uses it never renames its pieces.
        let names = if model.illegal.is_empty() {
            rotations::renaming(model, &rotate(&model.solved), &model.solved)
        } else {
            None
        };
        let rename = |state: State| match &names {
            Some(names) => state.iter().map(|&value| names[usize::from(value)]).collect(),
            None => state,
        };
        let mut states: Vec<State> = goals.states.iter().map(|goal| rename(rotate(goal))).collect();
        states.sort();
        states.dedup();
        let mask = match (&goals.mask, &names) {
            (Some(mask), Some(names)) => Some(mask.renamed(model, names)),
            (mask, _) => mask.clone(),
        };
        (rename(state), Goals { states, mask })
    }

    /// Like [`align`](Self::align), for several starts, which must all lead to the same goals. Both
    /// results are sorted.
    pub fn align_all(
        &self,
        model: &Model,
        starts: Vec<State>,
        rotation: &Move,
        goals: &Goals,
    ) -> Result<(Vec<State>, Goals)> {
        let (mut starts, mut goals): (Vec<State>, Vec<Goals>) =
            starts.into_iter().map(|start| self.align(model, start, rotation, goals)).unzip();
        goals.dedup();
        if goals.len() > 1 {
            refuse!(
                "the starts are held in different orientations, so the goal differs between them; \
                 give one `start()` at a time"
            );
        }
        starts.sort();
        starts.dedup();
        Ok((starts, goals.remove(0)))
    }
}
