//! Keys that hold the coordinates of a coset.

use std::sync::Arc;

use strata_core::space::{AnySpace, Key, any_space};
use strata_kit::coordinates::{Coordinates, Expansion, ImageTable, Packed, SymmetricKeys};

use super::rules::Rules;
use crate::coset_coordinates::CosetCoordinates;
use crate::model::fields::Fields;
use crate::opened::OpenPuzzle;

pub fn space(puzzle: &OpenPuzzle, cosets: &Arc<CosetCoordinates>) -> AnySpace {
    let fields = &cosets.space.fields;
    let keys = SymmetricKeys::new(fields, cosets.symmetries(puzzle), cosets.class_group(puzzle));
    any_space!(up to 256 bits: fields.bits(), Packed::new(CosetMoves::new(puzzle, cosets), keys))
        .expect("longer keys have no coordinates")
}

struct CosetMoves<K> {
    rules: Rules,
    cosets: Arc<CosetCoordinates>,
    table: ImageTable<K>,
}

impl<K: Key> CosetMoves<K> {
    fn new(puzzle: &OpenPuzzle, cosets: &Arc<CosetCoordinates>) -> Self {
        let Coordinates { fields, moves, .. } = &cosets.space;
        Self {
            rules: Rules {
                puzzle: puzzle.clone(),
                fields: Fields::new(puzzle),
                cosets: Some(Arc::clone(cosets)),
            },
            cosets: Arc::clone(cosets),
            table: ImageTable::new(fields, moves),
        }
    }
}

impl<K: Key> Expansion for CosetMoves<K> {
    type Key = K;
    type Rules = Rules;

    fn rules(&self) -> &Rules {
        &self.rules
    }

    fn branching(&self) -> usize {
        self.cosets.space.moves.len() + 1
    }

    #[inline(always)]
    fn push_moves(&self, key: K, out: &mut Vec<K>) {
        self.table.apply(&self.cosets.space.fields, key, out);
    }

    fn predecessors(&self, keys: &SymmetricKeys, key: K) -> Option<Vec<K>> {
        self.rules.predecessors(keys, key)
    }

    /// Only a search without goals has these keys.
    fn reversed(&self) -> Option<Self> {
        None
    }
}
