//! Coordinates for the sorted engine.

use std::sync::{Arc, OnceLock};

use strata_core::space::{AnySpace, Graph, Key, MoveId, Vector, any_space};

use super::{
    ClassGroup, Coordinates, Expansion, ImageTable, Map, MoveNotation, Packed, PlainRules,
    SymmetricKeys, Values,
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
        let keys = self.keys();
        any_space!(up to 256 bits: self.space.fields.bits(), Packed::new(ByImageTable::new(self), keys))
    }

    pub fn keys(&self) -> SymmetricKeys {
        SymmetricKeys::new(&self.space.fields, self.space.symmetries.clone(), self.counted.clone())
    }

    /// The inverse of each move, if all have one.
    pub fn inverse_moves(&self) -> Option<Vec<Map>> {
        self.space.moves.iter().map(|map| map.inverse(&self.space.fields)).collect()
    }
}

impl PlainRules for KeyedCoordinates {
    type State = Values;

    fn graph(&self) -> Graph {
        self.graph
    }

    fn starts(&self) -> Vec<Values> {
        self.space.starts.clone()
    }

    fn goals(&self) -> Vec<Values> {
        self.goals.clone()
    }

    fn coordinates(&self, state: &Values) -> Option<Values> {
        Some(state.clone())
    }

    fn state(&self, coordinates: Values) -> Values {
        coordinates
    }

    fn moves(&self, state: &Values) -> Vec<(MoveId, Values)> {
        let Coordinates { fields, moves, .. } = &self.space;
        (0..).zip(moves).filter_map(|(id, map)| Some((id, map.apply(fields, state)?))).collect()
    }

    fn read(&self, text: &str) -> Option<Values> {
        self.notation.read(text)
    }

    fn write(&self, state: &Values) -> String {
        self.notation.write(state)
    }

    fn vector(&self, state: &Values) -> Vector {
        self.notation.vector(state)
    }

    fn state_of(&self, vector: &[u32]) -> Option<Values> {
        self.notation.coordinates(vector)
    }

    fn move_name(&self, state: &Values, id: MoveId) -> String {
        self.notation.move_name(state, id as usize)
    }

    fn separator(&self) -> &'static str {
        self.notation.separator()
    }
}

/// Makes all moves at once, through one table.
struct ByImageTable<K> {
    given: KeyedCoordinates,
    moves: ImageTable<K>,
    inverses: OnceLock<Option<ImageTable<K>>>,
}

impl<K: Key> ByImageTable<K> {
    fn new(given: KeyedCoordinates) -> Self {
        let moves = ImageTable::new(&given.space.fields, &given.space.moves).with_fewer_look_ups();
        Self { given, moves, inverses: OnceLock::new() }
    }
}

impl<K: Key> Expansion for ByImageTable<K> {
    type Key = K;
    type Rules = KeyedCoordinates;

    fn rules(&self) -> &KeyedCoordinates {
        &self.given
    }

    fn branching(&self) -> usize {
        self.given.space.moves.len() + 1
    }

    #[inline(always)]
    fn push_moves(&self, key: K, out: &mut Vec<K>) {
        self.moves.apply_allowed(key, out, |_| {});
    }

    fn predecessors(&self, keys: &SymmetricKeys, key: K) -> Option<Vec<K>> {
        let (fields, mut found) = (&self.given.space.fields, Vec::new());
        let invert =
            || Some(ImageTable::new(fields, &self.given.inverse_moves()?).with_fewer_look_ups());
        self.inverses.get_or_init(invert).as_ref()?.apply_allowed(key, &mut found, |_| {});
        keys.canonicalise(&mut found);
        Some(found)
    }

    fn reversed(&self) -> Option<Self> {
        let KeyedCoordinates { space, goals, .. } = &self.given;
        let reversed = Coordinates {
            fields: space.fields.clone(),
            moves: self.given.inverse_moves()?,
            starts: goals.clone(),
            symmetries: Vec::new(),
        };
        let goals = space.starts.clone();
        Some(Self::new(KeyedCoordinates { space: reversed, goals, ..self.given.clone() }))
    }
}
