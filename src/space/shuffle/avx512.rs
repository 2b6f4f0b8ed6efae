//! The row kernel in AVX-512 with GFNI: 512 states per step, whose bits one instruction reorders.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::cast;

use super::{BLOCKS, Pull, Shuffle, Shuffles};
use crate::machine::cpu::{Isa, prefetch};

type Vector = [u64; 8];

/// Shorter blocks are as quick in AVX2.
pub const LEAST_BLOCK_WORDS: usize = 24;

#[inline(always)]
pub fn pull(isa: Isa, shuffles: &Shuffles, row: &mut [u64], pull: Pull) {
    assert!(isa.has_avx512());
    // SAFETY: an `Isa` reports AVX-512 only on a processor that has these features.
    unsafe { pull_row(shuffles, row, pull) }
}

#[target_feature(enable = "avx512f,avx512bw,gfni")]
fn pull_row(shuffles: &Shuffles, row: &mut [u64], Pull { source, shuffle, ahead }: Pull) {
    let (words, map) = (shuffles.block_words, shuffles.word_map(shuffle));
    if let Ok(&map) = <&[u32; 24]>::try_from(map) {
        return pull_short_blocks(shuffles, row, Pull { source, shuffle, ahead }, cast(map));
    }

    for block in 0..BLOCKS {
        let (reorder, from) = block_source(shuffles, shuffle, block);
        let source = &source[from * words..][..words];
        let row = &mut row[block * words..][..words];
        let ahead = [&ahead[0][block * words..][..words], &ahead[1][block * words..][..words]];
        // The last vector may overlap the one before it, which does no harm to an OR.
        for at in (0..words).step_by(8).map(|at| at.min(words - 8)) {
            prefetch(&ahead[0][at]);
            prefetch(&ahead[1][at]);
            let found = if shuffle.words == 0 {
                cast(*eight(source, at))
            } else {
                // SAFETY: every entry of a word map is below `block_words`, the length of `source`.
                unsafe {
                    _mm512_i32gather_epi64::<8>(cast(*eight(map, at)), source.as_ptr().cast())
                }
            };
            or_into(row[at..].first_chunk_mut().expect("a whole vector"), reorder(found));
        }
    }
}

/// Blocks of three vectors, whose words are reordered within the registers.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,gfni")]
fn pull_short_blocks(shuffles: &Shuffles, row: &mut [u64], pull: Pull, map: [__m256i; 3]) {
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

#[inline(always)]
fn eight<T>(items: &[T], at: usize) -> &[T; 8] {
    items[at..].first_chunk().expect("a whole vector")
}

#[inline]
#[target_feature(enable = "avx512f")]
fn or_into(vector: &mut Vector, bits: __m512i) {
    *vector = cast(_mm512_or_si512(cast(*vector), bits));
}
