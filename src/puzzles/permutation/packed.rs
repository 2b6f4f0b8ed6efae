//! Permutation puzzles for the sorted engine: a state is a bit-packed key, and under symmetry
//! reduction each class is represented by its smallest key.

use std::collections::BTreeSet;

use super::compiled_move::CompiledMove;
use super::fields::Fields;
use super::maps;
use super::model::{State, Value};
use super::used_operators::UsedOperators;
use super::{PermutationPuzzle, algorithm, forbidden};
use crate::coordinates::{ImageTable, SymmetricKeys};
use crate::machine::cpu::Isa;
use crate::space::{
    Capabilities, Goal, Graph, Key, MoveId, Moves, Multiplicity, Payload, Solution, Space, Tally,
    Vector,
};

pub struct Packed<K> {
    puzzle: PermutationPuzzle,
    fields: Fields,
    table: Option<ImageTable<K>>,
    keys: SymmetricKeys,
    /// Each slot that has forbidden pieces, with a flag for each index in its alphabet that is true
    /// if that piece is forbidden there.
    illegal: Vec<(usize, Vec<bool>)>,
    goals: Vec<K>,
    has_equal_moves: bool,
    /// The used-operator bits, if records carry them, and the compiled form of each move.
    used_operators: Option<(UsedOperators, Vec<CompiledMove<K>>)>,
}

impl<K: Key> Packed<K> {
    /// If `used_operators` is given, `fields` must leave the low bits of the key free for them.
    pub fn new(
        puzzle: PermutationPuzzle,
        fields: Fields,
        keys: SymmetricKeys,
        used_operators: Option<UsedOperators>,
    ) -> Self {
        let model = &*puzzle.model;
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
        Self {
            table: maps::table(model, &fields, &puzzle.moves),
            keys,
            illegal: slots.into_iter().map(|slot| (slot, forbidden(slot))).collect(),
            // If the search has goals, the symmetries map goals to goals, so the canonical key of
            // each goal's class is in this list.
            goals: puzzle.goals.iter().filter_map(|goal| fields.key_of(goal)).collect(),
            has_equal_moves: puzzle.multiplicities.iter().any(|&ways| ways > 1),
            used_operators: used_operators.map(|operators| (operators, compile_moves())),
            fields,
            puzzle,
        }
    }

    fn key(&self, state: &[Value]) -> Option<K> {
        let coordinates = self.fields.coordinates(&self.puzzle.representative(state))?;
        self.keys.act_on(&coordinates).then(|| self.keys.canonical(self.fields.pack(&coordinates)))
    }

    /// Appends the legal successors of `key`, before any reduction by cosets or by symmetry.
    #[inline(always)]
    fn push_moves(&self, key: K, out: &mut Vec<K>) {
        let (puzzle, first) = (&self.puzzle, out.len());
        match (&self.table, &self.used_operators) {
            (Some(table), Some((used_operators, compiled_moves))) => {
                return used_operators.successors(&self.fields, (table, compiled_moves), key, out);
            }
            (Some(table), None) => table.apply(&self.fields, key, out),
            (None, _) => {
                maps::apply_without_table(&puzzle.model, &self.fields, &puzzle.moves, key, out)
            }
        }
        if !puzzle.model.bandaging.is_empty() {
            self.drop_blocked(key, first, out);
        }
        if !self.illegal.is_empty() {
            let mut kept = first;
            for at in first..out.len() {
                let (next, mut legal) = (out[at], true);
                for (slot, forbidden) in &self.illegal {
                    legal &= !forbidden[self.fields.value(&next, *slot)];
                }
                out[kept] = next;
                kept += usize::from(legal);
            }
            out.truncate(kept);
        }
    }

    /// Removes the successors that bandaging blocks. `out[first..]` must hold one successor of
    /// `key` for each move.
    fn drop_blocked(&self, key: K, first: usize, out: &mut Vec<K>) {
        let (state, mut kept) = (self.fields.state_of(key), first);
        for at in (0..self.puzzle.moves.len()).filter(|&at| !self.puzzle.is_blocked(&state, at)) {
            out[kept] = out[first + at];
            kept += 1;
        }
        out.truncate(kept);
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

    fn successors(&self, key: K, out: &mut Vec<K>) {
        self.expand_all(&[key], out);
    }

    #[inline(never)]
    fn expand_all(&self, keys: &[K], out: &mut Vec<K>) -> usize {
        let first = out.len();
        Isa::best().run(
            #[inline(always)]
            || {
                for &key in keys {
                    self.push_moves(key, out);
                }
            },
        );
        if self.puzzle.cosets().is_some() {
            for key in &mut out[first..] {
                let state = self.puzzle.representative(&self.fields.state_of(*key));
                *key =
                    self.fields.key_of(&state).expect("the subgroup keeps pieces in their orbit");
            }
        }
        match &self.used_operators {
            Some((used_operators, _)) => used_operators.canonicalise(&self.keys, &mut out[first..]),
            None => drop(self.keys.canonicalise(&mut out[first..])),
        }
        0
    }

    fn describe(&self, key: K) -> Vec<String> {
        self.list_entries(key)
    }

    fn append_moves(&self, key: K, out: &mut Vec<K>) {
        if !self.has_equal_moves {
            return self.successors(key, out);
        }
        for (id, next) in self.moves(&self.any_state(key)) {
            let ways = self.puzzle.multiplicities[id as usize];
            out.extend(self.key(&next).into_iter().cycle().take(ways));
        }
    }

    fn predecessors(&self, key: K) -> Option<Vec<K>> {
        let mut found = Vec::new();
        if self.puzzle.graph == Graph::Directed {
            let (model, state) = (&self.puzzle.model, self.any_state(key));
            let undo = |action| self.key(&model.apply(&state, &model.inverse(action)));
            found.extend(self.puzzle.moves.iter().filter_map(undo));
        } else {
            self.successors(key, &mut found);
        }
        Some(found)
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
    fn tally(&self, key: K, _scratch: &mut Vec<K>) -> Tally {
        self.keys.tally(&[key])
    }

    fn tally_all(&self, keys: &[K]) -> Tally {
        self.keys.tally(keys)
    }
}

impl<K: Key> Goal for Packed<K> {
    fn goal_in(&self, key: K) -> Option<K> {
        self.goals.contains(&key).then_some(key)
    }

    fn reversed(&self) -> Option<Box<dyn Space<Key = K>>> {
        let keys = SymmetricKeys::new(&self.fields, Vec::new(), None);
        Some(Box::new(Self::new(self.puzzle.reversed(), self.fields.clone(), keys, None)))
    }
}

impl<K: Key> Moves for Packed<K> {
    type State = State;

    fn start_states(&self) -> Vec<State> {
        self.puzzle.starts.clone()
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

    fn states(&self, key: K) -> Vec<State> {
        let class = self.keys.class(self.fields.unpack(key));
        class.iter().map(|coordinates| self.fields.state(coordinates)).collect()
    }

    fn any_state(&self, key: K) -> State {
        self.fields.state_of(key)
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

    fn reword(&self, solution: Solution) -> Solution {
        let number = |name: String| {
            self.puzzle.names.iter().position(|known| *known == name).expect("a move's name")
        };
        let moves = algorithm::split(&solution.moves).into_iter().map(number).collect();
        let moves = self.puzzle.write_solution(&forbidden::in_allowed_order(&self.puzzle, moves));
        Solution { moves, ..solution }
    }
}
