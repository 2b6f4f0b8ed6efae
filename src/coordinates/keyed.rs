//! Coordinates for the sorted engine.

use std::sync::Arc;

use super::{Coordinates, Counted, ImageTable, SymmetricKeys, Values};
use crate::machine::cpu::Isa;
use crate::space::{
    AnySpace, Capabilities, Goal, Graph, Key, MoveId, Moves, Multiplicity, Space, Tally, any_space,
};

/// States and moves as users write them.
pub trait MoveNotation: Send + Sync {
    fn write(&self, state: &[u32]) -> String;

    fn read(&self, _text: &str) -> Option<Values> {
        None
    }

    fn move_name(&self, _state: &[u32], number: usize) -> String {
        number.to_string()
    }

    /// The text between two move names in a solution.
    fn separator(&self) -> &'static str {
        " "
    }
}

#[derive(Clone)]
pub struct KeyedCoordinates {
    /// If the search has goals, the symmetries must map goals to goals.
    pub space: Coordinates,
    pub goals: Vec<Values>,
    pub graph: Graph,
    pub counted: Counted,
    pub notation: Arc<dyn MoveNotation>,
}

impl KeyedCoordinates {
    /// The most bits in a state.
    pub const MAX_BITS: u32 = 256;

    /// `None` if a state takes more than [`MAX_BITS`](Self::MAX_BITS).
    pub fn into_space(self) -> Option<AnySpace> {
        any_space!(up to 256 bits: self.space.fields.bits(), Packed::new(self))
    }
}

struct Packed<K> {
    given: KeyedCoordinates,
    moves: ImageTable<K>,
    keys: SymmetricKeys,
    goals: Vec<K>,
}

impl<K: Key> Packed<K> {
    fn new(given: KeyedCoordinates) -> Self {
        let Coordinates { fields, moves, symmetries, .. } = &given.space;
        Self {
            moves: ImageTable::new(fields, moves),
            keys: SymmetricKeys::new(fields, symmetries.clone(), given.counted.clone()),
            goals: given.goals.iter().map(|goal| fields.pack(goal)).collect(),
            given,
        }
    }
}

impl<K: Key> Space for Packed<K> {
    type Key = K;

    fn starts(&self) -> Vec<K> {
        self.given.space.starts.iter().filter_map(|start| self.key_of(start)).collect()
    }

    fn branching(&self) -> usize {
        self.given.space.moves.len() + 1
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
                    self.moves.apply_allowed(&self.given.space.fields, key, out, |_| {});
                }
            },
        );
        self.keys.canonicalise(&mut out[first..]);
        0
    }

    fn describe(&self, key: K) -> Vec<String> {
        let class = self.keys.class(self.given.space.fields.unpack(key));
        class.iter().map(|state| self.write(state)).collect()
    }

    fn graph(&self) -> Graph {
        self.given.graph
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
        self.keys.has_classes()
    }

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
        let KeyedCoordinates { space, goals, .. } = &self.given;
        let reversed = Coordinates {
            fields: space.fields.clone(),
            moves: space
                .moves
                .iter()
                .map(|map| map.inverse(&space.fields))
                .collect::<Option<_>>()?,
            starts: goals.clone(),
            symmetries: Vec::new(),
        };
        let goals = space.starts.clone();
        Some(Box::new(Self::new(KeyedCoordinates { space: reversed, goals, ..self.given.clone() })))
    }
}

impl<K: Key> Moves for Packed<K> {
    type State = Values;

    fn separator(&self) -> &'static str {
        self.given.notation.separator()
    }

    fn start_states(&self) -> Vec<Values> {
        self.given.space.starts.clone()
    }

    fn read(&self, text: &str) -> Option<Values> {
        self.given.notation.read(text)
    }

    fn write(&self, state: &Values) -> String {
        self.given.notation.write(state)
    }

    fn key_of(&self, state: &Values) -> Option<K> {
        Some(self.keys.canonical(self.given.space.fields.pack(state)))
    }

    fn moves(&self, state: &Values) -> Vec<(MoveId, Values)> {
        let Coordinates { fields, moves, .. } = &self.given.space;
        (0..).zip(moves).filter_map(|(id, map)| Some((id, map.apply(fields, state)?))).collect()
    }

    fn move_name(&self, state: &Values, id: MoveId) -> String {
        self.given.notation.move_name(state, id as usize)
    }
}
