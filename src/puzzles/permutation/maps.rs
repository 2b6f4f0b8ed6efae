//! Applies moves or symmetries, both called *maps*, to a packed key.
//!
//! A map sends the value of each slot to a separate field of the result. So one table lookup per
//! slot gives that slot's contribution to the images under all maps, and the contributions are ORed
//! together with SIMD. If that table would outgrow the cache, each image is built field by field
//! instead.

use super::fields::Fields;
use super::model::{Model, Move, Value};
use crate::space::Key;

const MAX_TABLE_BYTES: usize = 1 << 20;

/// How many slots are looked up in one batch, and how many words of the images stay in registers
/// during the batch.
pub const SLOTS_AT_ONCE: usize = 64;
const WORDS_AT_ONCE: usize = 16;

/// A move, and optionally a renaming of the values that is applied after it.
pub type Map = (Move, Option<Vec<Value>>);

pub struct Maps<K> {
    pub maps: Vec<Map>,
    /// `table` holds, for each slot and code, the contribution to the image under each map.
    /// `firsts` holds the index in `table` of each slot's first entry.
    table: Vec<K>,
    firsts: Vec<usize>,
}

/// The twisted and renamed form of `value`, when a map moves it to `slot`.
pub fn image(model: &Model, (action, names): &Map, slot: usize, value: Value) -> Value {
    let value = model.twisted(value, action.twist[slot].into());
    names.as_ref().map_or(value, |names| names[usize::from(value)])
}

/// True if the lookup table for `maps` maps and keys of `key_bytes` bytes is small enough to use.
pub fn have_table(fields: &Fields, maps: usize, key_bytes: usize) -> bool {
    fields.codes() * maps * key_bytes <= MAX_TABLE_BYTES
}

impl<K: Key> Maps<K> {
    pub fn new(model: &Model, fields: &Fields, maps: Vec<Map>) -> Self {
        let firsts: Vec<usize> =
            (0..model.slots()).map(|slot| fields.first_code(slot) * maps.len()).collect();
        if !have_table(fields, maps.len(), size_of::<K>()) {
            return Self { maps, table: Vec::new(), firsts };
        }
        let mut table = vec![K::zeroed(); fields.codes() * maps.len() + WORDS_AT_ONCE];
        for (at, map) in maps.iter().enumerate() {
            for (slot, from) in map.0.from.iter().map(|&from| usize::from(from)).enumerate() {
                for (code, &value) in fields.alphabet(from).iter().enumerate() {
                    let entry = &mut table[firsts[from] + code * maps.len() + at];
                    // A value that occurs only in a goal may have no image. Its entry is then never
                    // looked up.
                    let _ = fields.put(entry, slot, image(model, map, slot, value));
                }
            }
        }
        Self { maps, table, firsts }
    }

    /// Appends the image of `key` under each map.
    #[inline(always)]
    pub fn apply(&self, model: &Model, fields: &Fields, key: K, out: &mut Vec<K>) {
        let (first, count, words) = (out.len(), self.maps.len(), size_of::<K>() / 8);
        out.resize(
            first + (count * words).next_multiple_of(WORDS_AT_ONCE).div_ceil(words),
            K::zeroed(),
        );
        if self.table.is_empty() {
            self.apply_without_table(model, fields, key, &mut out[first..]);
            return out.truncate(first + count);
        }
        let images = bytemuck::cast_slice_mut::<K, u64>(&mut out[first..])
            .as_chunks_mut::<WORDS_AT_ONCE>()
            .0;
        let (table, mut offsets) =
            (bytemuck::cast_slice::<K, u64>(&self.table), [0u32; SLOTS_AT_ONCE]);
        for (group, firsts) in self.firsts.chunks(SLOTS_AT_ONCE).enumerate() {
            for ((slot, first), offset) in (group * SLOTS_AT_ONCE..).zip(firsts).zip(&mut offsets) {
                *offset = ((first + fields.code(&key, slot) * count) * words) as u32;
            }
            for (part, images) in images.iter_mut().enumerate() {
                let (table, mut sums) = (&table[part * WORDS_AT_ONCE..], *images);
                for &offset in &offsets[..firsts.len()] {
                    for (sum, word) in
                        sums.iter_mut().zip(&table[offset as usize..][..WORDS_AT_ONCE])
                    {
                        *sum |= word;
                    }
                }
                *images = sums;
            }
        }
        out.truncate(first + count);
    }

    /// The contribution of `slots` to the image under one map. For each slot, `offsets` holds its
    /// code, as [`Fields::first_code`] numbers them, times the number of maps. The lookup table
    /// must exist.
    #[inline(always)]
    pub fn apply_one(&self, offsets: &[u32; SLOTS_AT_ONCE], slots: &[[u8; 4]], map: usize) -> K {
        let (table, mut image) = (&self.table[map..], K::zeroed());
        let part = |slot: u8| table[offsets[usize::from(slot) % SLOTS_AT_ONCE] as usize];
        for &[a, b, c, d] in slots {
            image = image | part(a) | part(b) | part(c) | part(d);
        }
        image
    }

    fn apply_without_table(&self, model: &Model, fields: &Fields, key: K, images: &mut [K]) {
        let state = fields.unpack(key);
        for (map, packed) in self.maps.iter().zip(images) {
            for (slot, &from) in map.0.from.iter().enumerate() {
                let value = image(model, map, slot, state[usize::from(from)]);
                fields.put(packed, slot, value).expect("a move keeps pieces in their orbit");
            }
        }
    }
}
