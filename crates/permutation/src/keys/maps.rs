//! Applies all moves to a packed key: by an [`ImageTable`], or field by field if that table would
//! outgrow the cache.

use strata_core::space::Key;
use strata_kit::coordinates::{BitFields, ImageTable, Map};

use crate::model::fields::Fields;
use crate::model::{Model, Move};

const MAX_TABLE_BYTES: usize = 1 << 20;

/// True if the table for `moves` moves and keys of `key_bytes` bytes is small enough to use.
pub fn have_table(fields: &BitFields, moves: usize, key_bytes: usize) -> bool {
    fields.codes() * moves * key_bytes <= MAX_TABLE_BYTES
}

/// The table of `moves`, legal or not, if it is small enough.
pub fn table<K: Key>(model: &Model, fields: &Fields, moves: &[Move]) -> Option<ImageTable<K>> {
    have_table(fields, moves.len(), size_of::<K>()).then(|| {
        let map = |action| fields.map(model, action, |_, value| Some(value));
        ImageTable::new(fields, &moves.iter().map(map).collect::<Vec<Map>>())
    })
}

/// Appends the image of `key` under each of `moves`.
pub fn apply_without_table<K: Key>(
    model: &Model,
    fields: &Fields,
    moves: &[Move],
    key: K,
    out: &mut Vec<K>,
) {
    let indexes = fields.unpack(key);
    for action in moves {
        // A piece stays in its orbit, and so keeps its index unless it is twisted.
        let arrive =
            |(slot, (&from, &twist)): (usize, (&u16, &u8))| match indexes[usize::from(from)] {
                index if twist == 0 => index,
                index => {
                    let value = model.twisted(fields.alphabet(slot)[index as usize], twist.into());
                    fields.index(slot, value).expect("an alphabet has all twists of a piece")
                }
            };
        out.push(fields.pack_from(action.from.iter().zip(&*action.twist).enumerate().map(arrive)));
    }
}
