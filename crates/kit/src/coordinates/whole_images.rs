//! Finds the least image of a short key under a small group, by computing all its images whole.
//! Adjacent fields are looked up together, as one *digit* of up to a byte.

use std::hint::select_unpredictable as select;

use strata_core::space::Key;

use super::symmetries::Least;
use super::{BitFields, Map};

const DIGIT_BITS: u32 = 8;

/// The images that one look-up gives.
const LANES: usize = 2;

pub struct WholeImages<K> {
    /// The offset, the mask and the first table entry of each digit.
    digits: Vec<(u32, u64, usize)>,
    /// For each group of [`LANES`] symmetries: the contribution of each value of each digit.
    tables: Vec<Vec<[K; LANES]>>,
    order: usize,
}

impl<K: Key> WholeImages<K> {
    pub fn new(fields: &BitFields, symmetries: &[Map]) -> Self {
        let mut members: Vec<Vec<usize>> = Vec::new();
        let bits = |digit: &[usize]| digit.iter().map(|&at| fields.width(at)).sum::<u32>();
        for at in (0..fields.len()).rev().filter(|&at| fields.width(at) > 0) {
            match members.last_mut() {
                Some(digit) if bits(digit) + fields.width(at) <= DIGIT_BITS => digit.push(at),
                _ => members.push(vec![at]),
            }
        }
        let (mut digits, mut entries) = (Vec::new(), 0);
        for digit in &members {
            digits.push((fields.offset(digit[0]), (1 << bits(digit)) - 1, entries));
            entries += 1 << bits(digit);
        }
        let mut tables =
            vec![vec![[K::zeroed(); LANES]; entries]; symmetries.len().div_ceil(LANES)];
        for (number, symmetry) in symmetries.iter().enumerate() {
            for (to, from) in symmetry.from.iter().map(|&from| from as usize).enumerate() {
                let Some(digit) = members.iter().position(|digit| digit.contains(&from)) else {
                    continue;
                };
                let (offset, mask, first) = digits[digit];
                for (digit, entry) in (0..=mask).zip(&mut tables[number / LANES][first..]) {
                    let value =
                        digit >> (fields.offset(from) - offset) & ((1 << fields.width(from)) - 1);
                    let image = symmetry.values[fields.codes_of(from)].get(value as usize);
                    entry[number % LANES]
                        .or_bits(image.map_or(0, |&image| image.into()), fields.offset(to));
                }
            }
        }
        Self { digits, tables, order: symmetries.len() }
    }

    /// The least image of `key`, and how it came about.
    #[inline(always)]
    pub fn least(&self, key: K) -> (K, Least) {
        let (mut best, mut least) = (!K::zeroed(), Least { symmetry: 0, stabiliser: 0 });
        for (group, table) in self.tables.iter().enumerate() {
            let mut images = [K::zeroed(); LANES];
            for &(offset, mask, first) in &self.digits {
                let part = table[first + (key.bits_from(offset) & mask) as usize];
                (0..LANES).for_each(|lane| images[lane] = images[lane] | part[lane]);
            }
            for (symmetry, image) in (group * LANES..self.order).zip(images) {
                let is_less = image < best;
                least.stabiliser = select(is_less, 1, least.stabiliser + u16::from(image == best));
                least.symmetry = select(is_less, symmetry as u16, least.symmetry);
                best = select(is_less, image, best);
            }
        }
        (best, least)
    }
}
