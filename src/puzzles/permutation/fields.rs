//! Packs a state into a key: one bit field for each slot, with slot 0 in the most significant bits.

use std::collections::BTreeSet;

use super::PermutationPuzzle;
use super::model::{State, Value};
use crate::space::Key;

/// The position of each slot's bit field in a key. A field holds a *code*: the index of the slot's
/// value in its orbit's alphabet, which lists the values that can occur in that orbit.
#[derive(Clone)]
pub struct Fields {
    slots: Vec<Field>,
    /// The values of each orbit, ascending.
    alphabets: Vec<Vec<Value>>,
    bits: u32,
    codes: usize,
}

#[derive(Clone, Copy, Default)]
struct Field {
    offset: u32,
    mask: u64,
    orbit: usize,
    first_code: usize,
}

impl Field {
    #[inline(always)]
    fn code(&self, words: &[u64]) -> usize {
        let (bytes, offset): (&[u8], _) = (bytemuck::cast_slice(words), self.offset as usize);
        let byte = (offset / 8).min(bytes.len() - 8);
        let word: u64 = bytemuck::pod_read_unaligned(&bytes[byte..byte + 8]);
        (word.wrapping_shr((offset - 8 * byte) as u32) & self.mask) as usize
    }
}

impl Fields {
    pub fn new(puzzle: &PermutationPuzzle) -> Self {
        let model = &*puzzle.model;
        let (mut slots, mut alphabets) = (vec![Field::default(); model.slots()], Vec::new());
        for (at, orbit) in puzzle.orbits.iter().enumerate() {
            let states = puzzle.starts.iter().chain(&puzzle.goals);
            let kinds: BTreeSet<usize> =
                states.flat_map(|s| orbit.iter().map(|&slot| model.split(s[slot]).0)).collect();
            let kinds = kinds.into_iter().map(|kind| &model.kinds[kind]);
            let alphabet: Vec<Value> =
                kinds.flat_map(|kind| kind.first..kind.first + kind.twists).collect();
            let mask = alphabet.len().next_power_of_two() as u64 - 1;
            orbit
                .iter()
                .for_each(|&slot| slots[slot] = Field { mask, orbit: at, ..Field::default() });
            alphabets.push(alphabet);
        }
        let mut bits = 0;
        for field in slots.iter_mut().rev().filter(|field| field.mask > 0) {
            field.offset = bits;
            bits += field.mask.count_ones();
        }
        let mut codes = 0;
        for field in &mut slots {
            field.first_code = codes;
            codes += alphabets[field.orbit].len();
        }
        Self { slots, alphabets, bits, codes }
    }

    /// Shifts all fields up, to leave the lowest `payload_bits` bits free for a payload.
    pub fn above(mut self, payload_bits: u32) -> Self {
        self.slots.iter_mut().for_each(|field| field.offset += payload_bits);
        Self { bits: self.bits + payload_bits, ..self }
    }

    pub fn slots(&self) -> usize {
        self.slots.len()
    }

    /// The number of codes of all slots together.
    pub fn codes(&self) -> usize {
        self.codes
    }

    /// The number of codes of the slots before `slot`. Adding it to a code of `slot` numbers the
    /// codes of all slots consecutively.
    #[inline(always)]
    pub fn first_code(&self, slot: usize) -> usize {
        self.slots[slot].first_code
    }

    pub fn bits(&self) -> u32 {
        self.bits
    }

    pub fn alphabet(&self, slot: usize) -> &[Value] {
        &self.alphabets[self.slots[slot].orbit]
    }

    #[inline(always)]
    pub fn code<K: Key>(&self, key: &K, slot: usize) -> usize {
        self.slots[slot].code(bytemuck::cast_slice(std::slice::from_ref(key)))
    }

    /// The code of each slot, as [`first_code`](Self::first_code) numbers them.
    #[inline(always)]
    pub fn all_codes<K: Key>(&self, key: &K) -> impl Iterator<Item = usize> {
        let words: &[u64] = bytemuck::cast_slice(std::slice::from_ref(key));
        self.slots.iter().map(
            #[inline(always)]
            move |field| field.first_code + field.code(words),
        )
    }

    pub fn offset(&self, slot: usize) -> u32 {
        self.slots[slot].offset
    }

    pub fn width(&self, slot: usize) -> u32 {
        self.slots[slot].mask.count_ones()
    }

    pub fn put<K: Key>(&self, key: &mut K, slot: usize, value: Value) -> Option<()> {
        let code = self.alphabet(slot).binary_search(&value).ok()?;
        key.or_bits(code as u64, self.slots[slot].offset);
        Some(())
    }

    pub fn pack<K: Key>(&self, state: &[Value]) -> Option<K> {
        let mut key = K::zeroed();
        state.iter().enumerate().try_for_each(|(slot, &value)| self.put(&mut key, slot, value))?;
        Some(key)
    }

    pub fn unpack<K: Key>(&self, key: K) -> State {
        (0..self.slots.len()).map(|slot| self.alphabet(slot)[self.code(&key, slot)]).collect()
    }
}
