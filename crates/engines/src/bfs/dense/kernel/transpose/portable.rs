//! The vectors of the transposing kernel in plain Rust, which the compiler may vectorise.

use bytemuck::{Pod, Zeroable};

use super::{Vector, Words};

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
        // Each byte of the low half of a word goes to twice its place.
        let spread = |word: u64| {
            let pairs = (word & 0xffff) | (word & 0xffff_0000) << 16;
            (pairs | pairs << 8) & 0x00ff_00ff_00ff_00ff
        };
        let zip =
            |a: u64, b: u64| Self([0, 32].map(|half| spread(a >> half) | spread(b >> half) << 8));
        (zip(self.0[0], other.0[0]), zip(self.0[1], other.0[1]))
    }

    #[inline(always)]
    fn gather(words: &Words, indexes: &[u16]) -> Self {
        let low = |at: usize| Self([words.0[usize::from(indexes[at])], 0]);
        low(0).zip(low(1)).0
    }
}
