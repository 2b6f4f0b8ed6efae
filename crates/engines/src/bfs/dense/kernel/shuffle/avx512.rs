//! The shuffling kernel in AVX-512 with GFNI: 512 states per step, whose bits one instruction reorders.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::cast;
use strata_core::machine::cpu::{Isa, prefetch};
use strata_core::rank::shuffle::{BLOCKS, Shuffle, Shuffles};

use super::Pull;

type Vector = [u64; 8];

/// The only block length that this kernel supports, that of four pieces: three vectors, whose words
/// are reordered within the registers. Longer blocks need gather instructions, and then take twice
/// as long as in AVX2.
pub const BLOCK_WORDS: usize = 24;

#[inline(always)]
pub fn pull(isa: Isa, shuffles: &Shuffles, row: &mut [u64], pull: Pull) {
    assert!(isa.has_avx512());
    // SAFETY: an `Isa` reports AVX-512 only on a processor that has these features.
    unsafe { pull_row(shuffles, row, pull) }
}

#[target_feature(enable = "avx512f,avx512bw,gfni")]
fn pull_row(shuffles: &Shuffles, row: &mut [u64], pull: Pull) {
    let map: [u32; BLOCK_WORDS] =
        shuffles.word_map(pull.shuffle).try_into().expect("a block of that length");
    let map: [__m256i; 3] = cast(map);
    type Row = [[Vector; 3]; BLOCKS];
    let whole = |row| bytemuck::from_bytes::<Row>(bytemuck::cast_slice::<u64, u8>(row));
    let (source, ahead) = (whole(pull.source), [whole(pull.ahead[0]), whole(pull.ahead[1])]);
    let row: &mut Row = bytemuck::from_bytes_mut(bytemuck::cast_slice_mut(row));
    let wide = |part: usize| _mm512_cvtepu32_epi64(map[part]);
    let map = [wide(0), wide(1), wide(2)];
    for (block, vectors) in row.iter_mut().enumerate() {
        let (reorder, from) = block_source(shuffles, pull.shuffle, block);
        let [first, second, third]: [__m512i; 3] = cast(source[from]);
        for (part, vector) in vectors.iter_mut().enumerate() {
            prefetch(&ahead[0][block][part]);
            prefetch(&ahead[1][block][part]);
            let in_third = _mm512_test_epi64_mask(map[part], _mm512_set1_epi64(16));
            let found = _mm512_permutex2var_epi64(first, map[part], second);
            or_into(
                vector,
                reorder(_mm512_mask_permutexvar_epi64(found, in_third, map[part], third)),
            );
        }
    }
}

/// The reordering within each word of `block`, and the block that its words come from.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,gfni")]
fn block_source(
    shuffles: &Shuffles,
    shuffle: Shuffle,
    block: usize,
) -> (impl Fn(__m512i) -> __m512i, usize) {
    let (bits, bytes, from) = shuffles.block_source(shuffle, block);
    let (bytes, bits) =
        (_mm512_broadcast_i32x4(cast(bytes.bytes)), _mm512_set1_epi64(cast(bits.matrix)));
    (
        move |vector| _mm512_gf2p8affine_epi64_epi8::<0>(_mm512_shuffle_epi8(vector, bytes), bits),
        from,
    )
}

#[inline]
#[target_feature(enable = "avx512f")]
fn or_into(vector: &mut Vector, bits: __m512i) {
    *vector = cast(_mm512_or_si512(cast(*vector), bits));
}
