//! Permutation puzzles for the sorted engine.

use std::collections::BTreeSet;

use super::fields::Fields;
use super::maps::{Map, Maps, image};
use super::model::{State, Value};
use super::recipe::Recipe;
use super::symmetry::Symmetry;
use super::used_operators::UsedOperators;
use super::{PermutationPuzzle, notation};
use crate::space::{
    Capabilities, Goal, Graph, Key, MoveId, Moves, Multiplicity, Payload, Space, Tally,
};

pub struct Packed<K> {
    puzzle: PermutationPuzzle,
    fields: Fields,
    moves: Maps<K>,
    symmetries: Maps<K>,
    /// The slots with forbidden pieces, and whether each code is one.
    illegal: Vec<(usize, Vec<bool>)>,
    goals: Vec<K>,
    /// With a recipe for each move.
    trails: Option<(UsedOperators, Vec<Recipe<K>>)>,
}

impl<K: Key> Packed<K> {
    /// `trails` go only with no symmetries, and with fields that lie above them.
    pub fn new(
        puzzle: PermutationPuzzle,
        fields: Fields,
        symmetries: Vec<Symmetry>,
        trails: Option<UsedOperators>,
    ) -> Self {
        let model = &*puzzle.model;
        let moves = puzzle.moves.iter().map(|action| (action.clone(), None)).collect();
        let symmetries = symmetries
            .into_iter()
            .map(|Symmetry { action, names }| (action, Some(names)))
            .collect();
        let forbidden = |slot| {
            fields
                .alphabet(slot)
                .iter()
                .map(|&v| model.illegal.contains(&(slot, model.split(v).0)))
                .collect()
        };
        let slots: BTreeSet<usize> = model.illegal.iter().map(|rule| rule.0).collect();
        let recipes = || {
            (0..)
                .zip(&puzzle.moves)
                .map(|(map, action)| Recipe::new(&fields, action, map))
                .collect()
        };
        let mut this = Self {
            moves: Maps::new(model, &fields, moves),
            symmetries: Maps::new(model, &fields, symmetries),
            illegal: slots.into_iter().map(|slot| (slot, forbidden(slot))).collect(),
            goals: Vec::new(),
            trails: trails.map(|trails| (trails, recipes())),
            fields,
            puzzle,
        };
        // Where the goals matter they are symmetric, so the key of each one's class is among these.
        this.goals = this.puzzle.goals.iter().filter_map(|goal| this.fields.pack(goal)).collect();
        this
    }

    fn key(&self, state: &[Value]) -> Option<K> {
        let reachable = |(slot, value): (usize, &Value)| self.fields.alphabet(slot).contains(value);
        let mirrors = |symmetry: &Map| {
            let turned = symmetry.0.from.iter().enumerate();
            let image: State = turned
                .map(|(slot, &from)| {
                    image(&self.puzzle.model, symmetry, slot, state[usize::from(from)])
                })
                .collect();
            self.fields.pack::<K>(&image)
        };
        state.iter().enumerate().all(reachable).then_some(())?;
        self.symmetries.maps.iter().map(mirrors).chain([self.fields.pack(state)]).min()?
    }

    /// `out` has one successor of `key` for each move, from `first` on. Removes the blocked ones.
    fn drop_blocked(&self, key: K, first: usize, out: &mut Vec<K>) {
        let (state, mut kept) = (self.fields.unpack(key), first);
        for at in (0..self.puzzle.moves.len()).filter(|&at| !self.puzzle.is_blocked(&state, at)) {
            out[kept] = out[first + at];
            kept += 1;
        }
        out.truncate(kept);
    }

    /// The images of `key` under the symmetries, which are put into `scratch` for the while.
    #[inline(always)]
    fn with_images<R>(&self, key: K, scratch: &mut Vec<K>, work: impl FnOnce(&[K]) -> R) -> R {
        let first = scratch.len();
        self.symmetries.apply(&self.puzzle.model, &self.fields, key, scratch);
        let result = work(&scratch[first..]);
        scratch.truncate(first);
        result
    }
}

impl<K: Key> Space for Packed<K> {
    type Key = K;

    fn starts(&self) -> Vec<K> {
        self.puzzle.starts.iter().filter_map(|start| self.key(start)).collect()
    }

    fn branching(&self) -> usize {
        self.puzzle.moves.len() + 1
    }

    #[inline(always)]
    fn successors(&self, key: K, out: &mut Vec<K>) {
        if let Some((trails, recipes)) = &self.trails {
            return trails.follow(&self.fields, (&self.moves, recipes), key, out);
        }
        let first = out.len();
        self.moves.apply(&self.puzzle.model, &self.fields, key, out);
        if !self.puzzle.model.bandaging.is_empty() {
            self.drop_blocked(key, first, out);
        }
        if !self.illegal.is_empty() {
            let mut kept = first;
            for at in first..out.len() {
                let (next, mut legal) = (out[at], true);
                for (slot, forbidden) in &self.illegal {
                    legal &= !forbidden[self.fields.code(&next, *slot)];
                }
                out[kept] = next;
                kept += usize::from(legal);
            }
            out.truncate(kept);
        }
        if self.has_classes() {
            for at in first..out.len() {
                let next = out[at];
                out[at] =
                    self.with_images(next, out, |images| images.iter().copied().fold(next, K::min));
            }
        }
    }

    fn describe(&self, key: K) -> Vec<String> {
        let class: BTreeSet<K> = self.with_images(key, &mut Vec::new(), |images| {
            images.iter().copied().chain([key]).collect()
        });
        class.into_iter().map(|key| self.puzzle.write(&self.fields.unpack(key))).collect()
    }

    fn graph(&self) -> Graph {
        self.puzzle.graph
    }

    fn payload(&self) -> Payload {
        self.trails
            .as_ref()
            .map_or(Payload::None, |(trails, _)| Payload::UsedOperators(trails.bits()))
    }

    fn capabilities(&self) -> Capabilities<'_, K> {
        Capabilities {
            multiplicity: Some(self),
            goal: Some(self),
            pruning: None,
            paths: Some(self),
        }
    }
}

impl<K: Key> Multiplicity for Packed<K> {
    fn has_classes(&self) -> bool {
        !self.symmetries.maps.is_empty()
    }

    /// A class is as large as the group of symmetries, divided by those that fix one of its states.
    #[inline(always)]
    fn tally(&self, key: K, scratch: &mut Vec<K>) -> Tally {
        let size =
            |images: &[K]| images.len() / images.iter().filter(|&&image| image == key).count();
        Tally {
            states: if self.has_classes() {
                self.with_images(key, scratch, size) as u64
            } else {
                1
            },
            classes: 1,
        }
    }
}

impl<K: Key> Goal for Packed<K> {
    fn goal_in(&self, key: K) -> Option<K> {
        self.goals.contains(&key).then_some(key)
    }

    fn reversed(&self) -> Option<Box<dyn Space<Key = K>>> {
        Some(Box::new(Self::new(self.puzzle.reversed(), self.fields.clone(), Vec::new(), None)))
    }
}

impl<K: Key> Moves for Packed<K> {
    type State = State;

    fn start_states(&self) -> Vec<State> {
        self.puzzle.starts.clone()
    }

    fn read(&self, text: &str) -> Option<State> {
        notation::read(&self.puzzle.model, text).ok()
    }

    fn write(&self, state: &State) -> String {
        self.puzzle.write(state)
    }

    fn key_of(&self, state: &State) -> Option<Self::Key> {
        self.key(state)
    }

    fn moves(&self, state: &State) -> Vec<(MoveId, State)> {
        (0..self.puzzle.moves.len())
            .filter_map(|at| Some((at as MoveId, self.puzzle.play(state, at)?)))
            .collect()
    }

    fn move_name(&self, _state: &State, id: MoveId) -> String {
        self.puzzle.names[id as usize].clone()
    }
}
