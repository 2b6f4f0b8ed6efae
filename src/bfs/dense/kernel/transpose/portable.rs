//! The vectors of the transposing kernel in plain Rust, which the compiler may vectorise.

use bytemuck::{Pod, Zeroable, cast};

use super::Vector;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Portable([u64; 2]);

impl Vector for Portable {
    type Words = [u64; 2];

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }

    #[inline(always)]
    fn delta_swap<const SHIFT: i32>(mut self, mut other: Self, mask: u8) -> (Self, Self) {
        for (high, low) in self.0.iter_mut().zip(&mut other.0) {
            let delta = (*high >> SHIFT ^ *low) & u64::from_ne_bytes([mask; 8]);
            (*high, *low) = (*high ^ delta << SHIFT, *low ^ delta);
        }
        (self, other)
    }

    #[inline(always)]
    fn zip(self, other: Self) -> (Self, Self) {
        let (inputs, mut zipped): ([[u8; 16]; 2], _) = ([cast(self), cast(other)], [0u8; 32]);
        for (at, byte) in zipped.iter_mut().enumerate() {
            *byte = inputs[at % 2][at / 2];
        }
        cast::<_, [Self; 2]>(zipped).into()
    }

    #[inline(always)]
    fn from_low_words(word: impl Fn(usize) -> u64) -> Self {
        Self([word(0), 0])
    }
}
