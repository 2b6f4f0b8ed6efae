//! Bit twiddling that hot loops share.

use num_traits::PrimInt;

/// The positions of the set bits of an unsigned `word`, ascending.
#[inline(always)]
pub fn ones<T: PrimInt>(word: T) -> Ones<T> {
    Ones(word)
}

pub struct Ones<T>(T);

impl<T: PrimInt> Iterator for Ones<T> {
    type Item = u32;

    #[inline(always)]
    fn next(&mut self) -> Option<u32> {
        if self.0.is_zero() {
            return None;
        }
        let position = self.0.trailing_zeros();
        self.0 = self.0 & (self.0 - T::one());
        Some(position)
    }
}

/// The set bits of `words`, ascending, numbered as if those began at the word `first`.
pub fn bits_of(first: usize, words: impl Iterator<Item = u64>) -> impl Iterator<Item = u64> {
    (first as u64..)
        .zip(words)
        .flat_map(|(at, word)| ones(word).map(move |bit| 64 * at + u64::from(bit)))
}

/// The same for a slice.
pub fn set_bits(first: usize, words: &[u64]) -> impl Iterator<Item = u64> {
    bits_of(first, words.iter().copied())
}
