//! The moves on packed keys. A key has one bit field per disc, which holds its peg. It is the key of the
//! move tables, whose moves would be slower to try.

use std::marker::PhantomData;

use strata_core::space::{Graph, Key, MoveId, Vector};
use strata_kit::coordinates::{Expansion, PlainRules, SymmetricKeys, Values};

use super::{Hanoi, State, play, tables, write};

pub struct TopDiscs<K> {
    hanoi: Hanoi,
    /// The width of each field.
    bits: u32,
    key: PhantomData<K>,
}

impl<K> TopDiscs<K> {
    pub fn new(hanoi: Hanoi, bits: u32) -> Self {
        Self { hanoi, bits, key: PhantomData }
    }
}

impl<K: Key> Expansion for TopDiscs<K> {
    type Key = K;
    type Rules = Hanoi;

    fn rules(&self) -> &Hanoi {
        &self.hanoi
    }

    fn branching(&self) -> usize {
        64
    }

    #[inline(always)]
    fn push_moves(&self, key: K, out: &mut Vec<K>) {
        let peg = |disc: u32| key.bits_from(disc * self.bits) & ((1 << self.bits) - 1);
        self.hanoi.each_move((0..self.hanoi.discs as u32).map(peg), |disc, from, to| {
            out.push(key ^ K::placed(from ^ to, disc as u32 * self.bits))
        });
    }

    fn reversed(&self) -> Option<Self> {
        let Hanoi { starts, goals, .. } = self.hanoi.clone();
        let graph = self.hanoi.graph.reversed();
        Some(Self::new(Hanoi { starts: goals, goals: starts, graph, ..self.hanoi }, self.bits))
    }

    fn predecessors(&self, keys: &SymmetricKeys, key: K) -> Option<Vec<K>> {
        let mut found = Vec::new();
        self.reversed()?.push_moves(key, &mut found);
        keys.canonicalise(&mut found);
        Some(found)
    }

    fn restricted(&self, moves: &[usize]) -> Option<Self> {
        let graph = self.hanoi.graph.restricted(moves);
        Some(Self::new(Hanoi { graph, ..self.hanoi.clone() }, self.bits))
    }
}

impl PlainRules for Hanoi {
    type State = State;

    fn graph(&self) -> Graph {
        self.graph.kind()
    }

    fn starts(&self) -> Vec<State> {
        self.starts.clone()
    }

    fn goals(&self) -> Vec<State> {
        self.goals.clone()
    }

    fn coordinates(&self, state: &State) -> Option<Values> {
        Some(tables::coordinates(state))
    }

    fn state(&self, coordinates: Values) -> State {
        tables::state(&coordinates)
    }

    fn moves(&self, state: &State) -> Vec<(MoveId, State)> {
        let pegs = self.pegs as MoveId;
        let play = |id: MoveId| Some((id, play(state, (id / pegs) as u8, (id % pegs) as u8)?));
        self.graph.moves().filter_map(|id| play(id as MoveId)).collect()
    }

    fn costs(&self) -> Option<&[u32]> {
        self.graph.costs()
    }

    fn read(&self, text: &str) -> Option<State> {
        Hanoi::read(self, text).ok()
    }

    fn write(&self, state: &State) -> String {
        write(state)
    }

    fn vector(&self, state: &State) -> Vector {
        state.iter().map(|&peg| peg.into()).collect()
    }

    fn state_of(&self, vector: &[u32]) -> Option<State> {
        Some(vector.iter().map(|&peg| peg as u8).collect())
    }

    fn move_name(&self, _state: &State, id: MoveId) -> String {
        self.graph.name(id as usize)
    }
}
