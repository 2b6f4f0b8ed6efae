//! Keys that hold other coordinates than the pieces in the slots: those of a coset, or a base image.

use std::sync::Arc;

use strata_core::space::{AnySpace, Key, Payload, any_space};
use strata_kit::coordinates::{Coordinates, Expansion, ImageTable, Packed, SymmetricKeys, Values};

use super::rules::Rules;
use super::used_operators::Redundancy;
use crate::coset_coordinates::CosetCoordinates;
use crate::model::fields::Fields;
use crate::model::{State, Value};
use crate::opened::OpenPuzzle;

/// Coordinates of a puzzle's states, with a map for each of its moves.
pub trait Recoding: Send + Sync {
    fn space(&self) -> &Coordinates;

    /// `None` if `state` is known to be unreachable.
    fn coordinates(&self, state: &[Value]) -> Option<Values>;

    fn state(&self, coordinates: &[u32]) -> State;
}

impl Recoding for CosetCoordinates {
    fn space(&self) -> &Coordinates {
        &self.space
    }

    fn coordinates(&self, state: &[Value]) -> Option<Values> {
        self.coordinates(state)
    }

    fn state(&self, coordinates: &[u32]) -> State {
        self.state(coordinates)
    }
}

pub fn of_cosets(puzzle: &OpenPuzzle, cosets: &Arc<CosetCoordinates>) -> AnySpace {
    let keys = SymmetricKeys::new(
        &cosets.space.fields,
        cosets.symmetries(puzzle),
        cosets.class_group(puzzle),
    );
    space(puzzle, Arc::clone(cosets) as _, keys, None)
}

/// With a `redundancy` there may be no symmetry, and the fields must leave room for its bits.
pub fn space(
    puzzle: &OpenPuzzle,
    recoding: Arc<dyn Recoding>,
    keys: SymmetricKeys,
    redundancy: Option<Redundancy>,
) -> AnySpace {
    let bits = keys.fields().bits();
    any_space!(up to 256 bits: bits, Packed::new(RecodedMoves::new(puzzle, recoding, redundancy), keys))
        .expect("longer keys have no coordinates")
}

struct RecodedMoves<K> {
    rules: Rules,
    recoding: Arc<dyn Recoding>,
    table: ImageTable<K>,
    redundancy: Option<Redundancy>,
}

impl<K: Key> RecodedMoves<K> {
    fn new(
        puzzle: &OpenPuzzle,
        recoding: Arc<dyn Recoding>,
        redundancy: Option<Redundancy>,
    ) -> Self {
        let Coordinates { fields, moves, .. } = recoding.space();
        Self {
            rules: Rules {
                puzzle: puzzle.clone(),
                fields: Fields::new(puzzle),
                recoding: Some(Arc::clone(&recoding)),
            },
            table: ImageTable::new(fields, moves).with_fewer_look_ups(),
            recoding,
            redundancy,
        }
    }
}

impl<K: Key> Expansion for RecodedMoves<K> {
    type Key = K;
    type Rules = Rules;

    fn rules(&self) -> &Rules {
        &self.rules
    }

    fn branching(&self) -> usize {
        self.recoding.space().moves.len() + 1
    }

    #[inline(always)]
    fn push_moves(&self, key: K, out: &mut Vec<K>) {
        let first = out.len();
        self.table.apply(key, out);
        if let Some(redundancy) = &self.redundancy {
            redundancy.drop_redundant(key, first, out);
        }
    }

    fn payload(&self) -> Payload {
        self.redundancy.as_ref().map_or(Payload::None, Redundancy::payload)
    }

    fn predecessors(&self, keys: &SymmetricKeys, key: K) -> Option<Vec<K>> {
        self.rules.predecessors(keys, key)
    }

    /// Only a search without goals has these keys.
    fn reversed(&self) -> Option<Self> {
        None
    }
}
