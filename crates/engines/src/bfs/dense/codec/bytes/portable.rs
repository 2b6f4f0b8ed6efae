//! Chunks of the byte code in plain words.

use std::array;

use bytemuck::{Pod, Zeroable, cast};
use strata_core::bits::ones;

use super::{Chunk, NibbleTables};

const LOW_BITS: u64 = 0x0101_0101_0101_0101;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Portable([u64; 8]);

impl Portable {
    fn map(self, byte: impl Fn(usize) -> u8) -> Self {
        cast(cast::<_, [u8; 64]>(self).map(|value| byte(value.into())))
    }

    /// The mask of the bytes in which `test` sets the lowest bit.
    fn mask(self, test: impl Fn(u64) -> u64) -> u64 {
        let gather =
            |word| ((test(word) & LOW_BITS).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        u64::from_le_bytes(self.0.map(gather))
    }
}

/// 1 in each byte that is not zero.
fn nonzero_bytes(word: u64) -> u64 {
    let low = 0x7f * LOW_BITS;
    (((word & low) + low) | word) >> 7 & LOW_BITS
}

impl Chunk for Portable {
    fn or(self, other: Self) -> Self {
        Self(array::from_fn(|at| self.0[at] | other.0[at]))
    }

    fn equal(self, value: u8) -> u64 {
        !self.mask(|word| nonzero_bytes(word ^ (u64::from(value) * LOW_BITS)))
    }

    fn plane(self, bit: u8) -> u64 {
        self.mask(|word| word >> bit.trailing_zeros())
    }

    fn from_plane(mask: u64, bit: u8) -> Self {
        let spread = |byte| nonzero_bytes((u64::from(byte) * LOW_BITS) & 0x8040_2010_0804_0201);
        Self(mask.to_le_bytes().map(|byte| spread(byte) * u64::from(bit)))
    }

    fn by_nibbles(self, [low, high]: &NibbleTables) -> Self {
        self.map(|byte| low[byte % 16] + high[byte / 16])
    }

    fn look_up(self, table: &[u8; 32]) -> Self {
        self.map(|byte| table[byte % 32])
    }

    fn compress(self, mask: u64, packed: &mut [u8; 64]) {
        let bytes: [u8; 64] = cast(self);
        ones(mask).zip(packed).for_each(|(at, packed)| *packed = bytes[at as usize % 64]);
    }

    fn expand(packed: &[u8; 64], mask: u64) -> Self {
        let mut bytes = [0u8; 64];
        ones(mask).zip(packed).for_each(|(at, &packed)| bytes[at as usize % 64] = packed);
        cast(bytes)
    }
}
