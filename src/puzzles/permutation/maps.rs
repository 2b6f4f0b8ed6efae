//! Moves, or symmetries, applied to a key.
//!
//! A map takes each slot's value to a field of its own in the result. So one table lookup a slot
//! gives that slot's *share* of all images, and they are ORed together by vectors. Where that table
//! would outgrow the cache, each image is put together field by field.

use super::fields::Fields;
use super::model::{Model, Move, Value};
use crate::space::Key;

const MAX_TABLE_BYTES: usize = 1 << 20;

/// The slots that are looked up together, and the words of the images that then stay in registers.
pub const SLOTS_AT_ONCE: usize = 64;
const WORDS_AT_ONCE: usize = 16;

/// A move, and the renaming after it.
pub type Map = (Move, Option<Vec<Value>>);

pub struct Maps<K> {
    pub maps: Vec<Map>,
    /// For each slot and code, its share of each image; and where each slot's part begins.
    table: Vec<K>,
    firsts: Vec<usize>,
}

/// What a map makes of the `value` that it brings to `slot`.
pub fn image(model: &Model, (action, names): &Map, slot: usize, value: Value) -> Value {
    let value = model.twisted(value, action.twist[slot].into());
    names.as_ref().map_or(value, |names| names[usize::from(value)])
}

/// Whether so many maps get a table, with keys of so many bytes.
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
                    let share = &mut table[firsts[from] + code * maps.len() + at];
                    // A value that only a goal has may have no image, and then never occurs.
                    let _ = fields.put(share, slot, image(model, map, slot, value));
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
            self.apply_slowly(model, fields, key, &mut out[first..]);
            return out.truncate(first + count);
        }
        let images = bytemuck::cast_slice_mut::<K, u64>(&mut out[first..])
            .as_chunks_mut::<WORDS_AT_ONCE>()
            .0;
        let (table, mut shares) =
            (bytemuck::cast_slice::<K, u64>(&self.table), [0u32; SLOTS_AT_ONCE]);
        for (group, firsts) in self.firsts.chunks(SLOTS_AT_ONCE).enumerate() {
            for ((slot, first), share) in (group * SLOTS_AT_ONCE..).zip(firsts).zip(&mut shares) {
                *share = ((first + fields.code(&key, slot) * count) * words) as u32;
            }
            for (part, images) in images.iter_mut().enumerate() {
                let (table, mut sums) = (&table[part * WORDS_AT_ONCE..], *images);
                for &share in &shares[..firsts.len()] {
                    for (sum, word) in
                        sums.iter_mut().zip(&table[share as usize..][..WORDS_AT_ONCE])
                    {
                        *sum |= word;
                    }
                }
                *images = sums;
            }
        }
        out.truncate(first + count);
    }

    /// What some `slots` add to the image under one map. For each slot, `shares` has the number of
    /// maps times its code, as [`Fields::first_code`] numbers them. There must be a table.
    #[inline(always)]
    pub fn apply_one(&self, shares: &[u32; SLOTS_AT_ONCE], slots: &[[u8; 4]], map: usize) -> K {
        let (table, mut image) = (&self.table[map..], K::zeroed());
        let share = |slot: u8| table[shares[usize::from(slot) % SLOTS_AT_ONCE] as usize];
        for &[a, b, c, d] in slots {
            image = image | share(a) | share(b) | share(c) | share(d);
        }
        image
    }

    fn apply_slowly(&self, model: &Model, fields: &Fields, key: K, images: &mut [K]) {
        let state = fields.unpack(key);
        for (map, packed) in self.maps.iter().zip(images) {
            for (slot, &from) in map.0.from.iter().enumerate() {
                let value = image(model, map, slot, state[usize::from(from)]);
                fields.put(packed, slot, value).expect("a move keeps pieces in their orbit");
            }
        }
    }
}
