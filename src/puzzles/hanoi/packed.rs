//! The space for the sorted engine. A key has one bit field per disc, which holds its peg. It is the
//! key of the move tables, whose moves would be slower to try.

use std::marker::PhantomData;

use super::{Hanoi, State, play, tables, write};
use crate::coordinates::SymmetricKeys;
use crate::machine::cpu::Isa;
use crate::space::{
    Capabilities, Goal, Graph, Key, MoveId, Moves, Multiplicity, Space, Tally, Vector,
};

pub struct PackedHanoi<K> {
    hanoi: Hanoi,
    bits: u32,
    keys: SymmetricKeys,
    key: PhantomData<K>,
}

impl<K: Key> PackedHanoi<K> {
    pub fn new(hanoi: Hanoi, keys: SymmetricKeys) -> Self {
        Self { bits: keys.fields().width(0), hanoi, keys, key: PhantomData }
    }

    #[inline(always)]
    fn pegs(&self, key: K) -> impl Iterator<Item = u64> {
        (0..self.hanoi.discs as u32)
            .map(move |disc| key.bits_from(disc * self.bits) & ((1 << self.bits) - 1))
    }
}

impl<K: Key> Space for PackedHanoi<K> {
    type Key = K;

    fn starts(&self) -> Vec<K> {
        self.hanoi.starts.iter().filter_map(|start| self.key_of(start)).collect()
    }

    fn successors(&self, key: K, out: &mut Vec<K>) {
        self.expand_all(&[key], out);
    }

    fn expand_all(&self, keys: &[K], out: &mut Vec<K>) -> usize {
        let first = out.len();
        Isa::best().run(
            #[inline(always)]
            || {
                for &key in keys {
                    self.hanoi.each_move(self.pegs(key), |disc, from, to| {
                        out.push(key ^ K::placed(from ^ to, disc as u32 * self.bits))
                    });
                }
            },
        );
        self.keys.canonicalise(&mut out[first..]);
        0
    }

    fn describe(&self, key: K) -> Vec<String> {
        self.list_entries(key)
    }

    fn graph(&self) -> Graph {
        Graph::Reversible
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

impl<K: Key> Multiplicity for PackedHanoi<K> {
    fn tally(&self, key: K, _scratch: &mut Vec<K>) -> Tally {
        self.keys.tally(&[key])
    }

    fn tally_all(&self, keys: &[K]) -> Tally {
        self.keys.tally(keys)
    }
}

impl<K: Key> Goal for PackedHanoi<K> {
    fn goal_in(&self, key: K) -> Option<K> {
        let is_goal = |goal: &State| self.pegs(key).eq(goal.iter().map(|&peg| u64::from(peg)));
        self.hanoi.goals.iter().any(is_goal).then_some(key)
    }

    fn reversed(&self) -> Option<Box<dyn Space<Key = K>>> {
        let hanoi = Hanoi {
            starts: self.hanoi.goals.clone(),
            goals: self.hanoi.starts.clone(),
            ..self.hanoi.clone()
        };
        let keys = SymmetricKeys::new(self.keys.fields(), Vec::new(), None);
        Some(Box::new(Self::new(hanoi, keys)))
    }
}

impl<K: Key> Moves for PackedHanoi<K> {
    type State = State;

    fn start_states(&self) -> Vec<State> {
        self.hanoi.starts.clone()
    }

    fn read(&self, text: &str) -> Option<State> {
        self.hanoi.read(text).ok()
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

    fn states(&self, key: K) -> Vec<State> {
        let class = self.keys.class(self.keys.fields().unpack(key));
        class.iter().map(|coordinates| tables::state(coordinates)).collect()
    }

    fn any_state(&self, key: K) -> State {
        self.pegs(key).map(|peg| peg as u8).collect()
    }

    fn key_of(&self, state: &State) -> Option<Self::Key> {
        Some(self.keys.canonical(self.keys.fields().pack(&tables::coordinates(state))))
    }

    fn moves(&self, state: &State) -> Vec<(MoveId, State)> {
        let pegs = self.hanoi.pegs as MoveId;
        let play = |id: MoveId| Some((id, play(state, (id / pegs) as u8, (id % pegs) as u8)?));
        (0..pegs * pegs).filter_map(play).collect()
    }

    fn move_name(&self, _state: &State, id: MoveId) -> String {
        let pegs = self.hanoi.pegs as MoveId;
        format!("{}-{}", id / pegs + 1, id % pegs + 1)
    }
}
