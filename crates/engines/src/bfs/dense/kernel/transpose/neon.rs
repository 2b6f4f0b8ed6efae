//! The vectors of the transposing kernel in NEON.
#![allow(unsafe_code)]

use std::arch::aarch64::*;

use bytemuck::{Pod, Zeroable, cast};

use super::{Vector, Words};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Neon(uint8x16_t);

impl Vector for Neon {
    type Words = [u64; 2];

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        // SAFETY: every AArch64 target with the standard library has NEON.
        Self(unsafe { vorrq_u8(self.0, other.0) })
    }

    #[inline(always)]
    fn delta_swap<const SHIFT: i32>(self, other: Self, mask: u8) -> (Self, Self) {
        // SAFETY: every AArch64 target with the standard library has NEON.
        unsafe {
            let mask = vdupq_n_u8(mask);
            (
                Self(vbslq_u8(mask, self.0, vshlq_n_u8::<SHIFT>(other.0))),
                Self(vbslq_u8(mask, vshrq_n_u8::<SHIFT>(self.0), other.0)),
            )
        }
    }

    #[inline(always)]
    fn zip(self, other: Self) -> (Self, Self) {
        // SAFETY: every AArch64 target with the standard library has NEON.
        unsafe { (Self(vzip1q_u8(self.0, other.0)), Self(vzip2q_u8(self.0, other.0))) }
    }

    #[inline(always)]
    fn gather(words: &Words, indexes: &[u16]) -> Self {
        let low = |at: usize| cast::<_, Self>([words.0[usize::from(indexes[at])], 0]);
        low(0).zip(low(1)).0
    }
}
