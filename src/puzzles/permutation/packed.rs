//! Permutation puzzles for the sorted engine: a state is a bit-packed key, and under symmetry
//! reduction each class is represented by its smallest key.

use std::collections::BTreeSet;

use super::compiled_move::CompiledMove;
use super::fields::Fields;
use super::maps::{Map, Maps, image};
use super::model::{State, Value};
use super::symmetry::RotationSymmetry;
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
    /// Each slot that has forbidden pieces, with a flag for each code that is true if the code is
    /// forbidden there.
    illegal: Vec<(usize, Vec<bool>)>,
    goals: Vec<K>,
    /// The used-operator bits, if records carry them, and the compiled form of each move.
    used_operators: Option<(UsedOperators, Vec<CompiledMove<K>>)>,
}

impl<K: Key> Packed<K> {
    /// If `used_operators` is given, `symmetries` must be empty, and `fields` must leave the low
    /// bits of the key free for the used-operator bits.
    pub fn new(
        puzzle: PermutationPuzzle,
        fields: Fields,
        symmetries: Vec<RotationSymmetry>,
        used_operators: Option<UsedOperators>,
    ) -> Self {
        let model = &*puzzle.model;
        let moves = puzzle.moves.iter().map(|action| (action.clone(), None)).collect();
        let symmetries = symmetries
            .into_iter()
            .map(|RotationSymmetry { action, names }| (action, Some(names)))
            .collect();
        let forbidden = |slot| {
            fields
                .alphabet(slot)
                .iter()
                .map(|&v| model.illegal.contains(&(slot, model.split(v).0)))
                .collect()
        };
        let slots: BTreeSet<usize> = model.illegal.iter().map(|rule| rule.0).collect();
        let compile_moves = || {
            (0..)
                .zip(&puzzle.moves)
                .map(|(map, action)| CompiledMove::new(&fields, action, map))
                .collect()
        };
        let mut this = Self {
            moves: Maps::new(model, &fields, moves),
            symmetries: Maps::new(model, &fields, symmetries),
            illegal: slots.into_iter().map(|slot| (slot, forbidden(slot))).collect(),
            goals: Vec::new(),
            used_operators: used_operators.map(|operators| (operators, compile_moves())),
            fields,
            puzzle,
        };
        // If the search has goals, the symmetries map goals to goals, so the canonical key of each
        // goal's class is in this list.
        this.goals = this.puzzle.goals.iter().filter_map(|goal| this.fields.pack(goal)).collect();
        this
    }

    fn key(&self, state: &[Value]) -> Option<K> {
        let reachable = |(slot, value): (usize, &Value)| self.fields.alphabet(slot).contains(value);
        let symmetric_key = |symmetry: &Map| {
            let turned = symmetry.0.from.iter().enumerate();
            let image: State = turned
                .map(|(slot, &from)| {
                    image(&self.puzzle.model, symmetry, slot, state[usize::from(from)])
                })
                .collect();
            self.fields.pack::<K>(&image)
        };
        if !state.iter().enumerate().all(reachable) {
            return None;
        }
        self.symmetries.maps.iter().map(symmetric_key).chain([self.fields.pack(state)]).min()?
    }

    /// Removes the successors that bandaging blocks. `out[first..]` must hold one successor of
    /// `key` for each move.
    fn drop_blocked(&self, key: K, first: usize, out: &mut Vec<K>) {
        let (state, mut kept) = (self.fields.unpack(key), first);
        for at in (0..self.puzzle.moves.len()).filter(|&at| !self.puzzle.is_blocked(&state, at)) {
            out[kept] = out[first + at];
            kept += 1;
        }
        out.truncate(kept);
    }

    /// Calls `work` on the images of `key` under the symmetries, which are appended to `scratch`
    /// for the duration of the call.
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
        if let Some((used_operators, compiled_moves)) = &self.used_operators {
            return used_operators.successors(
                &self.fields,
                (&self.moves, compiled_moves),
                key,
                out,
            );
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
        self.used_operators.as_ref().map_or(Payload::None, |(used_operators, _)| {
            Payload::UsedOperators(used_operators.bits())
        })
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

    /// By the orbit-stabiliser theorem, the size of a class is the number of symmetries divided by
    /// the number that fix one of its states.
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
