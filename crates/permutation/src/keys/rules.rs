//! The puzzle on unpacked states, for finding paths and for look-ups.

use std::sync::Arc;

use strata_core::space::{Graph, Key, MoveId, Solution, ValueMask, Vector};
use strata_kit::coordinates::{PlainRules, SymmetricKeys, Values, key_of};

use super::recoded::Recoding;
use crate::model::State;
use crate::model::fields::Fields;
use crate::notation::algorithm;
use crate::opened::{OpenPuzzle, forbidden};

pub struct Rules {
    pub puzzle: OpenPuzzle,
    pub fields: Fields,
    /// What keys hold in the place of those fields, if anything.
    pub recoding: Option<Arc<dyn Recoding>>,
}

impl Rules {
    /// In a directed graph, the keys of the classes with a move to `key`.
    pub fn predecessors<K: Key>(&self, keys: &SymmetricKeys, key: K) -> Option<Vec<K>> {
        if self.graph() != Graph::Directed {
            return None;
        }
        let (model, state) = (&self.puzzle.model, self.state(keys.fields().unpack(key)));
        let undo = |action| key_of(self, keys, &model.apply(&state, &model.inverse(action)));
        Some(self.puzzle.moves.actions.iter().filter_map(undo).collect())
    }
}

impl PlainRules for Rules {
    type State = State;

    fn graph(&self) -> Graph {
        self.puzzle.moves.graph
    }

    fn starts(&self) -> Vec<State> {
        let is_listed =
            self.puzzle.options.starts_at_goal_set && self.puzzle.goal_list_bytes().is_some();
        if is_listed { self.puzzle.listed_goals().to_vec() } else { self.puzzle.starts.clone() }
    }

    fn goals(&self) -> Vec<State> {
        self.puzzle.goals.clone()
    }

    fn goal_masks(&self) -> Vec<ValueMask> {
        self.puzzle
            .goal_set
            .iter()
            .flat_map(|masks| masks.iter())
            .map(|mask| self.fields.mask(mask))
            .collect()
    }

    fn coordinates(&self, state: &State) -> Option<Values> {
        match &self.recoding {
            Some(recoding) => recoding.coordinates(state),
            None => self.fields.coordinates(&self.puzzle.representative(state)),
        }
    }

    fn state(&self, coordinates: Values) -> State {
        match &self.recoding {
            Some(recoding) => recoding.state(&coordinates),
            None => self.fields.state(&coordinates),
        }
    }

    fn moves(&self, state: &State) -> Vec<(MoveId, State)> {
        (0..self.puzzle.moves.actions.len())
            .filter_map(|at| Some((at as MoveId, self.puzzle.play(state, at)?)))
            .collect()
    }

    fn multiplicities(&self) -> Option<&[usize]> {
        Some(&self.puzzle.moves.multiplicities[..]).filter(|all| all.iter().any(|&ways| ways > 1))
    }

    fn costs(&self) -> Option<&[u32]> {
        self.puzzle.moves.costs.as_deref()
    }

    fn read(&self, text: &str) -> Option<State> {
        self.puzzle.read_state("", text).ok()
    }

    fn write(&self, state: &State) -> String {
        self.puzzle.write_start(state)
    }

    fn list_entry(&self, state: &State) -> String {
        self.puzzle.write(state)
    }

    fn vector(&self, state: &State) -> Vector {
        self.puzzle.vector(state)
    }

    fn state_of(&self, vector: &[u32]) -> Option<State> {
        Some(self.puzzle.state_of(vector))
    }

    fn move_name(&self, _state: &State, id: MoveId) -> String {
        self.puzzle.moves.names[id as usize].clone()
    }

    fn reword(&self, solution: Solution) -> Solution {
        let number = |name: String| {
            self.puzzle.moves.names.iter().position(|known| *known == name).expect("a move's name")
        };
        let moves = algorithm::split(&solution.moves).into_iter().map(number).collect();
        let moves = forbidden::in_allowed_order(&self.puzzle, moves);
        let start = self.read(&solution.start).expect("a state that the puzzle has written");
        self.puzzle.solution(&start, &moves)
    }
}
