//! Coordinates for the sorted engine.

use std::sync::{Arc, OnceLock};

use super::{ClassGroup, Coordinates, ImageTable, Map, MoveNotation, SymmetricKeys, Values};
use crate::machine::cpu::Isa;
use crate::space::{
    AnySpace, Capabilities, Goal, Graph, Key, MoveId, Moves, Multiplicity, Space, Tally, Vector,
    any_space,
};

#[derive(Clone)]
pub struct KeyedCoordinates {
    /// If the search has goals, the symmetries must map goals to goals.
    pub space: Coordinates,
    pub goals: Vec<Values>,
    pub graph: Graph,
    pub counted: Option<ClassGroup>,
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
    /// The inverse of each move, if all have one.
    inverses: OnceLock<Option<ImageTable<K>>>,
}

impl<K: Key> Packed<K> {
    fn new(given: KeyedCoordinates) -> Self {
        let Coordinates { fields, moves, symmetries, .. } = &given.space;
        Self {
            moves: ImageTable::new(fields, moves),
            keys: SymmetricKeys::new(fields, symmetries.clone(), given.counted.clone()),
            goals: given.goals.iter().map(|goal| fields.pack(goal)).collect(),
            inverses: OnceLock::new(),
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
        self.list_entries(key)
    }

    fn predecessors(&self, key: K) -> Option<Vec<K>> {
        let fields = &self.given.space.fields;
        let invert = || {
            let inverses = self.given.space.moves.iter().map(|map| map.inverse(fields));
            Some(ImageTable::new(fields, &inverses.collect::<Option<Vec<Map>>>()?))
        };
        let mut found = Vec::new();
        self.inverses.get_or_init(invert).as_ref()?.apply_allowed(fields, key, &mut found, |_| {});
        self.keys.canonicalise(&mut found);
        Some(found)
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

    fn vector(&self, state: &Values) -> Vector {
        self.given.notation.vector(state)
    }

    fn state_of(&self, vector: &[u32]) -> Option<Values> {
        self.given.notation.coordinates(vector)
    }

    fn states(&self, key: K) -> Vec<Values> {
        self.keys.class(self.any_state(key)).into_iter().collect()
    }

    fn any_state(&self, key: K) -> Values {
        self.given.space.fields.unpack(key)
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
