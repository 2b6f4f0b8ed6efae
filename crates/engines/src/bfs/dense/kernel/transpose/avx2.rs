//! The vectors of the transposing kernel in AVX2.
#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable};

use super::{Batch, Columns, Transposer, Vector, Words};

pub fn pull(
    transposer: &Transposer,
    source: &[u64],
    destination: &mut [u64],
    batch: Batch,
    columns: &mut Columns,
) {
    assert!(transposer.isa.has_avx2());
    transposer.isa.run(
        #[inline(always)]
        || transposer.pull_with::<Avx2>(source, destination, batch, columns),
    );
}

/// Only [`pull`] uses this type, and only once it has made sure that the processor has AVX2.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Avx2(__m256i);

impl Vector for Avx2 {
    type Words = [u64; 4];

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        // SAFETY: the processor has AVX2, as the type says.
        Self(unsafe { _mm256_or_si256(self.0, other.0) })
    }

    #[inline(always)]
    fn delta_swap<const SHIFT: i32>(self, other: Self, mask: u8) -> (Self, Self) {
        // SAFETY: the processor has AVX2, as the type says.
        unsafe {
            let differences = _mm256_xor_si256(_mm256_srli_epi64::<SHIFT>(self.0), other.0);
            let delta = _mm256_and_si256(differences, _mm256_set1_epi8(mask as i8));
            (
                Self(_mm256_xor_si256(self.0, _mm256_slli_epi64::<SHIFT>(delta))),
                Self(_mm256_xor_si256(other.0, delta)),
            )
        }
    }

    #[inline(always)]
    fn zip(self, other: Self) -> (Self, Self) {
        // SAFETY: the processor has AVX2, as the type says.
        unsafe {
            (
                Self(_mm256_unpacklo_epi8(self.0, other.0)),
                Self(_mm256_unpackhi_epi8(self.0, other.0)),
            )
        }
    }

    #[inline(always)]
    fn gather(words: &Words, indexes: &[u16]) -> Self {
        // SAFETY: the processor has AVX2, as the type says.
        Self(unsafe { gather(words, bytemuck::pod_read_unaligned(bytemuck::cast_slice(indexes))) })
    }
}

/// A broadcast needs only a load unit. The compiler would turn these into slower insertions.
#[target_feature(enable = "avx2")]
#[inline]
fn gather(words: &Words, indexes: u64) -> __m256i {
    let broadcast = |at: u32| {
        let index = u64::from((indexes >> (16 * at)) as u16);
        let word: __m256i;
        // SAFETY: `words` has an entry for every `u16`, and the instruction only reads that one.
        unsafe {
            asm!(
                "vpbroadcastq {word}, qword ptr [{words} + 8 * {index}]",
                word = lateout(ymm_reg) word,
                words = in(reg) words,
                index = in(reg) index,
                options(readonly, nostack, preserves_flags),
            );
        }
        word
    };
    let first = _mm256_blend_epi32::<0xf0>(broadcast(0), broadcast(1));
    _mm256_unpacklo_epi8(first, _mm256_blend_epi32::<0xf0>(broadcast(2), broadcast(3)))
}
