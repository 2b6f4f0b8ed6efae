//! Chunks of the byte code in AVX2. Byte shuffles compress and expand them, so they need no
//! `pext` or `pdep`.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, cast};

use super::{Chunk, Class, Decoder, Encoder, NibbleTables, Stream};

pub fn encode(encoder: &mut Encoder, stream: Stream, classes: &[Class], scratch: &mut [u64]) {
    assert!(encoder.isa.has_avx2());
    encoder.isa.run(
        #[inline(always)]
        || super::encode_with::<Avx2>(encoder, stream, classes, scratch),
    );
}

pub fn decode(
    decoder: &mut Decoder,
    words: &mut [u64],
    classes: &[Class],
    scratch: &mut [u64],
) -> Option<()> {
    assert!(decoder.isa.has_avx2());
    decoder.isa.run(
        #[inline(always)]
        || super::decode_with::<Avx2>(decoder, words, classes, scratch),
    )
}

/// For each mask of a word's bytes, the shuffle that compresses it.
static SHUFFLES: [[u8; 8]; 256] = {
    let (mut shuffles, mut at) = ([[0; 8]; 256], 0usize);
    while at < 256 * 8 {
        let (mask, byte) = (at / 8, at % 8);
        if mask >> byte & 1 == 1 {
            shuffles[mask][(mask % (1 << byte)).count_ones() as usize] = byte as u8;
        }
        at += 1;
    }
    shuffles
};

/// Only the two functions above use this type, once they have made sure that the processor has AVX2.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Avx2([__m256i; 2]);

impl Avx2 {
    #[inline(always)]
    fn map(self, half: impl Fn(__m256i) -> __m256i) -> Self {
        Self([half(self.0[0]), half(self.0[1])])
    }

    /// The highest bit of each byte.
    #[inline(always)]
    fn signs(self) -> u64 {
        // SAFETY: the processor has AVX2, as the type says.
        cast(unsafe { [_mm256_movemask_epi8(self.0[0]), _mm256_movemask_epi8(self.0[1])] })
    }

    /// Expands the first bytes of each of two `lanes` to the places that are `chosen` by being -1.
    #[inline(always)]
    fn expand_lanes(lanes: [[u8; 16]; 2], chosen: __m256i) -> __m256i {
        // SAFETY: the processor has AVX2, as the type says.
        unsafe {
            // Each place gets the sum up to it, whose complement is the number of its byte.
            let mut sums = _mm256_add_epi8(chosen, _mm256_slli_epi64::<8>(chosen));
            sums = _mm256_add_epi8(sums, _mm256_slli_epi64::<16>(sums));
            sums = _mm256_add_epi8(sums, _mm256_slli_epi64::<32>(sums));
            sums =
                _mm256_add_epi8(sums, _mm256_shuffle_epi8(sums, cast([[[0x80u8; 8], [7; 8]]; 2])));
            let shuffle = _mm256_xor_si256(_mm256_and_si256(sums, chosen), _mm256_set1_epi8(-1));
            _mm256_shuffle_epi8(_mm256_set_m128i(cast(lanes[1]), cast(lanes[0])), shuffle)
        }
    }
}

/// Where a `byte` goes among those under `mask`. The minimum only saves a bounds check.
#[inline(always)]
fn packed_place(mask: u64, byte: usize) -> usize {
    ((mask & !(u64::MAX << byte)).count_ones() as usize).min(byte)
}

impl Chunk for Avx2 {
    #[inline(always)]
    fn or(self, other: Self) -> Self {
        // SAFETY: the processor has AVX2, as the type says.
        Self(unsafe {
            [_mm256_or_si256(self.0[0], other.0[0]), _mm256_or_si256(self.0[1], other.0[1])]
        })
    }

    #[inline(always)]
    fn equal(self, value: u8) -> u64 {
        self.map(
            #[inline(always)]
            // SAFETY: the processor has AVX2, as the type says.
            |half| unsafe { _mm256_cmpeq_epi8(half, _mm256_set1_epi8(value as i8)) },
        )
        .signs()
    }

    #[inline(always)]
    fn plane(self, bit: u8) -> u64 {
        self.map(
            #[inline(always)]
            // SAFETY: the processor has AVX2, as the type says.
            |half| unsafe { _mm256_sll_epi16(half, _mm_cvtsi32_si128(bit.leading_zeros() as i32)) },
        )
        .signs()
    }

    #[inline(always)]
    fn from_plane(mask: u64, bit: u8) -> Self {
        let byte_of_mask: Self =
            cast([[0u8; 8], [1; 8], [2; 8], [3; 8], [4; 8], [5; 8], [6; 8], [7; 8]]);
        byte_of_mask.map(
            #[inline(always)]
            // SAFETY: the processor has AVX2, as the type says.
            |half| unsafe {
                let own = cast([0x8040_2010_0804_0201u64; 4]);
                let found = _mm256_and_si256(_mm256_shuffle_epi8(cast([mask; 4]), half), own);
                _mm256_and_si256(_mm256_cmpeq_epi8(found, own), _mm256_set1_epi8(bit as i8))
            },
        )
    }

    #[inline(always)]
    fn by_nibbles(self, &[low, high]: &NibbleTables) -> Self {
        self.map(
            #[inline(always)]
            // SAFETY: the processor has AVX2, as the type says.
            |half| unsafe {
                let (nibble, above) = (_mm256_set1_epi8(15), _mm256_srli_epi16::<4>(half));
                _mm256_add_epi8(
                    _mm256_shuffle_epi8(cast([low; 2]), _mm256_and_si256(half, nibble)),
                    _mm256_shuffle_epi8(cast([high; 2]), _mm256_and_si256(above, nibble)),
                )
            },
        )
    }

    #[inline(always)]
    fn look_up(self, table: &[u8; 32]) -> Self {
        let [low, high]: NibbleTables = cast(*table);
        self.map(
            #[inline(always)]
            // SAFETY: the processor has AVX2, as the type says.
            |half| unsafe {
                _mm256_blendv_epi8(
                    _mm256_shuffle_epi8(cast([low; 2]), half),
                    _mm256_shuffle_epi8(cast([high; 2]), half),
                    _mm256_slli_epi16::<3>(half),
                )
            },
        )
    }

    #[inline(always)]
    fn compress(self, mask: u64, packed: &mut [u8; 64]) {
        if mask == 0 {
            return;
        }
        let words: [[u8; 8]; 8] = cast(self);
        for (word, &bytes) in words.iter().enumerate() {
            let shuffle = SHUFFLES[usize::from((mask >> (8 * word)) as u8)];
            // SAFETY: the processor has AVX2, as the type says.
            let kept = unsafe { _mm_shuffle_epi8(cast([bytes, [0; 8]]), cast([shuffle, [0; 8]])) };
            packed[packed_place(mask, 8 * word)..][..8]
                .copy_from_slice(&cast::<_, [[u8; 8]; 2]>(kept)[0]);
        }
    }

    #[inline(always)]
    fn expand(packed: &[u8; 64], mask: u64) -> Self {
        let lane =
            |first: usize| *packed[packed_place(mask, first)..].first_chunk().expect("16 bytes");
        let Self([low, high]) = Self::from_plane(mask, u8::MAX);
        Self([
            Self::expand_lanes([lane(0), lane(16)], low),
            Self::expand_lanes([lane(32), lane(48)], high),
        ])
    }
}
