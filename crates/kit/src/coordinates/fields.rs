//! Packs coordinates into a key: one bit field for each, with the first in the most significant bits.

use std::ops::Range;

use strata_core::space::Key;

use super::Values;

/// The size of each coordinate, and the place of its field. The values of all coordinates together
/// are also numbered consecutively, by their *codes*.
#[derive(Clone)]
pub struct BitFields {
    fields: Vec<Field>,
    bits: u32,
    codes: usize,
}

#[derive(Clone, Copy)]
struct Field {
    offset: u32,
    size: u32,
    mask: u64,
    first_code: usize,
}

impl Field {
    #[inline(always)]
    fn value(&self, words: &[u64]) -> usize {
        let (bytes, offset): (&[u8], _) = (bytemuck::cast_slice(words), self.offset as usize);
        let byte = (offset / 8).min(bytes.len() - 8);
        let word: u64 = bytemuck::pod_read_unaligned(&bytes[byte..byte + 8]);
        (word.wrapping_shr((offset - 8 * byte) as u32) & self.mask) as usize
    }
}

#[inline(always)]
fn words<K: Key>(key: &K) -> &[u64] {
    bytemuck::cast_slice(std::slice::from_ref(key))
}

impl BitFields {
    /// Each size must be at least 1.
    pub fn new(sizes: impl IntoIterator<Item = u32>) -> Self {
        let (mut codes, mut bits) = (0, 0);
        let field = |size: u32| {
            codes += size as usize;
            let mask = u64::from(size).next_power_of_two() - 1;
            Field { offset: 0, size, mask, first_code: codes - size as usize }
        };
        let mut fields: Vec<Field> = sizes.into_iter().map(field).collect();
        for field in fields.iter_mut().rev().filter(|field| field.mask > 0) {
            field.offset = bits;
            bits += field.mask.count_ones();
        }
        Self { fields, bits, codes }
    }

    /// Shifts all fields up, to leave the lowest `payload_bits` bits free for a payload.
    pub fn above(mut self, payload_bits: u32) -> Self {
        self.fields.iter_mut().for_each(|field| field.offset += payload_bits);
        Self { bits: self.bits + payload_bits, ..self }
    }

    /// The fields that join adjacent ones into up to `most_bits`, and which of these each one joins.
    pub fn joined(&self, most_bits: u32) -> (Self, Vec<Range<usize>>) {
        let mut groups: Vec<(Range<usize>, u32, u32)> = Vec::new();
        for at in (0..self.len()).rev() {
            match groups.last_mut().filter(|(_, bits, _)| bits + self.width(at) <= most_bits) {
                Some((members, bits, size)) => {
                    (members.start, *size, *bits) =
                        (at, self.size(at) << *bits, *bits + self.width(at));
                }
                None => groups.push((at..at + 1, self.width(at), self.size(at))),
            }
        }
        groups.reverse();
        let joined = Self::new(groups.iter().map(|group| group.2));
        let payload_bits = self.bits - joined.bits;
        (joined.above(payload_bits), groups.into_iter().map(|group| group.0).collect())
    }

    /// The number of coordinates.
    #[expect(clippy::len_without_is_empty, reason = "no caller treats an empty state apart")]
    pub fn len(&self) -> usize {
        self.fields.len()
    }

    pub fn bits(&self) -> u32 {
        self.bits
    }

    /// The number of codes.
    pub fn codes(&self) -> usize {
        self.codes
    }

    /// The code of the value 0 of a coordinate.
    #[inline(always)]
    pub fn first_code(&self, at: usize) -> usize {
        self.fields[at].first_code
    }

    pub fn codes_of(&self, at: usize) -> Range<usize> {
        self.first_code(at)..self.first_code(at) + self.size(at) as usize
    }

    pub fn size(&self, at: usize) -> u32 {
        self.fields[at].size
    }

    pub fn offset(&self, at: usize) -> u32 {
        self.fields[at].offset
    }

    pub fn width(&self, at: usize) -> u32 {
        self.fields[at].mask.count_ones()
    }

    #[inline(always)]
    pub fn value<K: Key>(&self, key: &K, at: usize) -> usize {
        self.fields[at].value(words(key))
    }

    /// The code of the value of one coordinate.
    #[inline(always)]
    pub fn code<K: Key>(&self, key: &K, at: usize) -> usize {
        self.fields[at].first_code + self.value(key, at)
    }

    /// The code of each coordinate's value.
    #[inline(always)]
    pub fn all_codes<K: Key>(&self, key: &K) -> impl Iterator<Item = usize> {
        let words = words(key);
        self.fields.iter().map(
            #[inline(always)]
            move |field| field.first_code + field.value(words),
        )
    }

    /// Puts the codes of each of `keys` into `codes`, one key after the other.
    #[inline(always)]
    pub fn fill_codes<K: Key>(&self, keys: &[K], codes: &mut [u32]) {
        for (at, &field) in self.fields.iter().enumerate() {
            for (key, codes) in keys.iter().zip(codes.chunks_exact_mut(self.fields.len())) {
                codes[at] = (field.first_code + field.value(words(key))) as u32;
            }
        }
    }

    pub fn pack<K: Key>(&self, values: &[u32]) -> K {
        self.pack_from(values.iter().copied())
    }

    #[inline(always)]
    pub fn pack_from<K: Key>(&self, values: impl Iterator<Item = u32>) -> K {
        // The fields descend, so the word that they are in and the one above it can stay in registers.
        let (mut key, mut word, mut pair) = (K::zeroed(), self.bits as usize / 64, 0u128);
        let words: &mut [u64] = bytemuck::cast_slice_mut(std::slice::from_mut(&mut key));
        let mut store =
            |word: usize, bits: u64| words.get_mut(word).into_iter().for_each(|word| *word = bits);
        for (field, value) in self.fields.iter().zip(values).filter(|(field, _)| field.mask > 0) {
            if field.offset as usize / 64 < word {
                store(word + 1, (pair >> 64) as u64);
                (word, pair) = (word - 1, pair << 64);
            }
            pair |= u128::from(value) << (field.offset % 64);
        }
        store(word + 1, (pair >> 64) as u64);
        store(word, pair as u64);
        key
    }

    pub fn unpack<K: Key>(&self, key: K) -> Values {
        self.unpack_words(words(&key))
    }

    #[inline]
    pub fn unpack_words(&self, words: &[u64]) -> Values {
        self.fields.iter().map(|field| field.value(words) as u32).collect()
    }
}
