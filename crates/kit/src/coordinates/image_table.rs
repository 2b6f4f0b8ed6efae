//! Applies many maps to a key at once.
//!
//! A map sends the value of each coordinate to a separate field of the result. So one table lookup
//! per coordinate gives its contribution to the images under all maps, and the contributions are
//! ORed together with SIMD.

use std::ops::BitOr;

use strata_core::space::Key;

use super::{BitFields, FORBIDDEN, Map};

/// How many coordinates are looked up in one batch, and how many words of the images stay in
/// registers during the batch.
pub const SLOTS_AT_ONCE: usize = 64;
const WORDS_AT_ONCE: usize = 16;

/// Joined coordinates have at most so many bits, and their table so many bytes.
const MAX_JOINED_BITS: u32 = 8;
const MAX_JOINED_BYTES: usize = 256 << 10;

/// ORs a row of one table into a row of another. Rows have this `length`.
fn or_row<T: Copy + BitOr<Output = T>>(
    table: &mut [T],
    row: usize,
    other: &[T],
    its_row: usize,
    length: usize,
) {
    for (own, &more) in table[row * length..][..length].iter_mut().zip(&other[its_row * length..]) {
        *own = *own | more;
    }
}

pub struct ImageTable<K> {
    fields: BitFields,
    maps: usize,
    /// For each code, its contribution to the image under each map.
    table: Vec<K>,
    /// For each code, a bit for each map that it forbids. Empty if none is ever forbidden.
    forbidden: Vec<u64>,
}

impl<K: Key> ImageTable<K> {
    pub fn new(fields: &BitFields, maps: &[Map]) -> Self {
        let mut table = vec![K::zeroed(); fields.codes() * maps.len() + WORDS_AT_ONCE];
        let (mask_words, mut forbidden) = (maps.len().div_ceil(64), Vec::new());
        for (at, map) in maps.iter().enumerate() {
            for (to, &from) in map.from.iter().enumerate() {
                for code in fields.codes_of(from as usize) {
                    if map.values[code] == FORBIDDEN {
                        forbidden.resize(fields.codes() * mask_words, 0);
                        forbidden[code * mask_words + at / 64] |= 1 << (at % 64);
                    } else {
                        let entry = &mut table[code * maps.len() + at];
                        entry.or_bits(map.values[code].into(), fields.offset(to));
                    }
                }
            }
        }
        Self { fields: fields.clone(), maps: maps.len(), table, forbidden }
    }

    /// The same with one look-up for several adjacent coordinates, as far as the table stays in the cache.
    /// It cannot [`apply_one`](Self::apply_one).
    pub fn with_fewer_look_ups(self) -> Self {
        let Self { fields, maps, .. } = &self;
        let fits = |(joined, _): &(BitFields, _)| {
            joined.codes() * maps * size_of::<K>() <= MAX_JOINED_BYTES
        };
        let found = (2..=MAX_JOINED_BITS).rev().map(|bits| fields.joined(bits)).find(fits);
        let Some((joined, groups)) = found.filter(|(joined, _)| joined.len() < fields.len()) else {
            return self;
        };
        let mask_words = self.forbidden.len() / fields.codes();
        let mut table = vec![K::zeroed(); joined.codes() * maps + WORDS_AT_ONCE];
        let mut forbidden = vec![0; joined.codes() * mask_words];
        for (group, members) in groups.into_iter().enumerate() {
            for (mut values, code) in (0..).zip(joined.codes_of(group)) {
                for at in members.clone().rev() {
                    let value: usize = values % (1 << fields.width(at));
                    values >>= fields.width(at);
                    // No key has a value beyond the size of its coordinate.
                    let Some(own) = fields.codes_of(at).nth(value) else { break };
                    or_row(&mut table, code, &self.table, own, *maps);
                    or_row(&mut forbidden, code, &self.forbidden, own, mask_words);
                }
            }
        }
        Self { fields: joined, maps: *maps, table, forbidden }
    }

    /// Appends the image of `key` under each map. That of a forbidden map is meaningless.
    #[inline(always)]
    pub fn apply(&self, key: K, out: &mut Vec<K>) {
        let fields = &self.fields;
        let (first, count, words) = (out.len(), self.maps, size_of::<K>() / 8);
        out.resize(
            first + (count * words).next_multiple_of(WORDS_AT_ONCE).div_ceil(words),
            K::zeroed(),
        );
        let images = bytemuck::cast_slice_mut::<K, u64>(&mut out[first..])
            .as_chunks_mut::<WORDS_AT_ONCE>()
            .0;
        let (table, mut offsets) =
            (bytemuck::cast_slice::<K, u64>(&self.table), [0u32; SLOTS_AT_ONCE]);
        let mut codes = fields.all_codes(&key);
        for passed in (0..fields.len()).step_by(SLOTS_AT_ONCE) {
            let offsets = &mut offsets[..SLOTS_AT_ONCE.min(fields.len() - passed)];
            for (offset, code) in offsets.iter_mut().zip(&mut codes) {
                *offset = (code * count * words) as u32;
            }
            for (part, images) in images.iter_mut().enumerate() {
                let (table, mut sums) = (&table[part * WORDS_AT_ONCE..], *images);
                for &offset in &*offsets {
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

    /// A bit for each of the 64 maps from `64 * word` on, which is set if `key` allows that map.
    #[inline(always)]
    pub fn allowed(&self, key: K, word: usize) -> u64 {
        let all = u64::MAX >> (64 * (word + 1)).saturating_sub(self.maps);
        if self.forbidden.is_empty() {
            return all;
        }
        let words = self.maps.div_ceil(64);
        self.fields
            .all_codes(&key)
            .fold(all, |left, code| left & !self.forbidden[code * words + word])
    }

    /// The contribution of some coordinates to the image under one map. For each coordinate,
    /// `offsets` holds its code times the number of maps.
    #[inline(always)]
    pub fn apply_one(&self, offsets: &[u32; SLOTS_AT_ONCE], slots: &[[u8; 4]], map: usize) -> K {
        let (table, mut image) = (&self.table[map..], K::zeroed());
        let part = |slot: u8| table[offsets[usize::from(slot) % SLOTS_AT_ONCE] as usize];
        for &[a, b, c, d] in slots {
            image = image | part(a) | part(b) | part(c) | part(d);
        }
        image
    }

    /// Appends the image of `key` under each map that it allows, and calls `note` with the number of
    /// that map.
    #[inline(always)]
    pub fn apply_allowed(&self, key: K, out: &mut Vec<K>, mut note: impl FnMut(usize)) {
        let (first, mut kept) = (out.len(), out.len());
        self.apply(key, out);
        for word in 0..self.maps.div_ceil(64) {
            for bit in strata_core::bits::ones(self.allowed(key, word)) {
                out[kept] = out[first + 64 * word + bit as usize];
                kept += 1;
                note(64 * word + bit as usize);
            }
        }
        out.truncate(kept);
    }
}
