//! Chunks of the byte code in AVX-512, where one instruction compresses or expands one.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, cast};

use super::{Chunk, Class, Decoder, Encoder, NibbleTables, Stream};

pub fn encode(encoder: &mut Encoder, stream: Stream, classes: &[Class], scratch: &mut [u64]) {
    #[target_feature(enable = "avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi2,popcnt")]
    fn compiled(encoder: &mut Encoder, stream: Stream, classes: &[Class], scratch: &mut [u64]) {
        super::encode_with::<Avx512>(encoder, stream, classes, scratch);
    }
    assert!(encoder.isa.has_avx512());
    // SAFETY: an `Isa` reports AVX-512 only on a processor that has these features.
    unsafe { compiled(encoder, stream, classes, scratch) }
}

pub fn decode(
    decoder: &mut Decoder,
    words: &mut [u64],
    classes: &[Class],
    scratch: &mut [u64],
) -> Option<()> {
    #[target_feature(enable = "avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi2,popcnt")]
    fn compiled(
        decoder: &mut Decoder,
        words: &mut [u64],
        classes: &[Class],
        scratch: &mut [u64],
    ) -> Option<()> {
        super::decode_with::<Avx512>(decoder, words, classes, scratch)
    }
    assert!(decoder.isa.has_avx512());
    // SAFETY: an `Isa` reports AVX-512 only on a processor that has these features.
    unsafe { compiled(decoder, words, classes, scratch) }
}

/// Only the two functions above use this type, once they have made sure of the processor's features.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Avx512(__m512i);

impl Chunk for Avx512 {
    #[inline(always)]
    fn or(self, other: Self) -> Self {
        // SAFETY: the processor has AVX-512, as the type says.
        Self(unsafe { _mm512_or_si512(self.0, other.0) })
    }

    #[inline(always)]
    fn equal(self, value: u8) -> u64 {
        // SAFETY: the processor has AVX-512, as the type says.
        unsafe { _mm512_cmpeq_epi8_mask(self.0, _mm512_set1_epi8(value as i8)) }
    }

    #[inline(always)]
    fn plane(self, bit: u8) -> u64 {
        // SAFETY: the processor has AVX-512, as the type says.
        unsafe { _mm512_test_epi8_mask(self.0, _mm512_set1_epi8(bit as i8)) }
    }

    #[inline(always)]
    fn from_plane(mask: u64, bit: u8) -> Self {
        // SAFETY: the processor has AVX-512, as the type says.
        Self(unsafe { _mm512_maskz_set1_epi8(mask, bit as i8) })
    }

    #[inline(always)]
    fn by_nibbles(self, &[low, high]: &NibbleTables) -> Self {
        // SAFETY: the processor has AVX-512, as the type says.
        Self(unsafe {
            // Each table is repeated, so the bits above a nibble do not matter.
            _mm512_add_epi8(
                _mm512_permutexvar_epi8(self.0, cast([low; 4])),
                _mm512_permutexvar_epi8(_mm512_srli_epi16::<4>(self.0), cast([high; 4])),
            )
        })
    }

    #[inline(always)]
    fn look_up(self, table: &[u8; 32]) -> Self {
        // SAFETY: the processor has AVX-512, as the type says.
        Self(unsafe { _mm512_permutexvar_epi8(self.0, cast([*table; 2])) })
    }

    #[inline(always)]
    fn compress(self, mask: u64, packed: &mut [u8; 64]) {
        // SAFETY: the processor has AVX-512, as the type says.
        *packed = cast(unsafe { _mm512_maskz_compress_epi8(mask, self.0) });
    }

    #[inline(always)]
    fn expand(packed: &[u8; 64], mask: u64) -> Self {
        // SAFETY: the processor has AVX-512, as the type says.
        Self(unsafe { _mm512_maskz_expand_epi8(mask, cast(*packed)) })
    }
}
