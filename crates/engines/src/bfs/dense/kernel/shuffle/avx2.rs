//! The shuffling kernel in AVX2: 256 states per step. It avoids `array::map`, which is not inlined here.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::cast;
use strata_core::machine::cpu::{Isa, prefetch};
use strata_core::rank::shuffle::{BLOCKS, Shuffle, Shuffles};

use super::Pull;

type Vector = [u64; 4];

#[inline(always)]
pub fn pull(isa: Isa, shuffles: &Shuffles, row: &mut [u64], pull: Pull) {
    assert!(isa.has_avx2());
    // SAFETY: an `Isa` reports AVX2 only on a processor that has it.
    unsafe { pull_row(shuffles, row, pull) }
}

#[inline]
#[target_feature(enable = "avx2")]
fn pull_row(shuffles: &Shuffles, row: &mut [u64], pull: Pull) {
    let Pull { source, shuffle, ahead } = pull;
    let (row, ahead) = (row.as_chunks_mut().0, [ahead[0].as_chunks().0, ahead[1].as_chunks().0]);
    if let Ok(row) = <&mut [Vector; BLOCKS]>::try_from(&mut *row) {
        return pull_short_row(shuffles, row, pull);
    }
    if shuffle == Shuffle::default() {
        return or_into(row, ahead, source.as_chunks().0, |&vector: &Vector| cast(vector));
    }

    let words = shuffles.block_words();
    let map: &[[u32; 4]] = shuffles.word_map(shuffle).as_chunks().0;
    for block in 0..BLOCKS {
        let (reorder, from) = block_source(shuffles, shuffle, block);
        let source = &source[from * words..][..words];
        let row = &mut row[block * map.len()..][..map.len()];
        let ahead = [&ahead[0][block * map.len()..], &ahead[1][block * map.len()..]];
        let gather = |from: &[u32; 4]| -> __m256i {
            // SAFETY: every entry of a word map is below `block_words`, the length of `source`.
            let read = |at: usize| unsafe { *source.get_unchecked(from[at] as usize) };
            let word = |at: usize| _mm256_set1_epi64x(read(at) as i64);
            // Broadcasts and blends leave the shuffle unit to `reorder`.
            let low = _mm256_blend_epi32::<0x0c>(word(0), word(1));
            _mm256_blend_epi32::<0xf0>(low, _mm256_blend_epi32::<0xc0>(word(2), word(3)))
        };
        match shuffle {
            Shuffle { words: 0, .. } => {
                or_into(row, ahead, source.as_chunks().0, |&vector: &Vector| reorder(cast(vector)));
            }
            Shuffle { bits: 0, bytes: 0, .. } => or_into(row, ahead, map, gather),
            _ => or_into(row, ahead, map, |from| reorder(gather(from))),
        }
    }
}

/// The case in which a block is a single vector, so that one instruction reorders its words.
#[inline]
#[target_feature(enable = "avx2")]
fn pull_short_row(shuffles: &Shuffles, row: &mut [Vector; BLOCKS], pull: Pull) {
    let whole = |row| <[u64]>::as_chunks::<4>(row).0.first_chunk::<BLOCKS>().expect("a whole row");
    let (source, ahead, shuffle) = (whole(pull.source), whole(pull.ahead[0]), pull.shuffle);
    for line in 0..BLOCKS.div_ceil(2) {
        prefetch(&ahead[2 * line]);
    }
    if shuffle == Shuffle::default() {
        for (vector, &from) in row.iter_mut().zip(source) {
            *vector = cast(_mm256_or_si256(cast(*vector), cast(from)));
        }
        return;
    }
    let map: [u32; 4] = shuffles.word_map(shuffle).try_into().expect("one vector");
    let lows = _mm256_slli_epi64::<1>(_mm256_cvtepu32_epi64(cast(map)));
    let halves = _mm256_or_si256(_mm256_shuffle_epi32::<0xa0>(lows), _mm256_set1_epi64x(1 << 32));
    for (block, vector) in row.iter_mut().enumerate() {
        let (reorder, from) = block_source(shuffles, shuffle, block);
        let moved = reorder(_mm256_permutevar8x32_epi32(cast(source[from]), halves));
        *vector = cast(_mm256_or_si256(cast(*vector), moved));
    }
}

/// The reordering within each word of `block`, and the block that its words come from.
#[inline]
#[target_feature(enable = "avx2")]
fn block_source(
    shuffles: &Shuffles,
    shuffle: Shuffle,
    block: usize,
) -> (impl Fn(__m256i) -> __m256i, usize) {
    let (bits, bytes, from) = shuffles.block_source(shuffle, block);
    let twice = |table: [u8; 16]| _mm256_broadcastsi128_si256(cast(table));
    let (bytes, low, high) = (twice(bytes.bytes), twice(bits.nibbles[0]), twice(bits.nibbles[1]));
    let reorder = move |vector| {
        let vector = _mm256_shuffle_epi8(vector, bytes);
        let nibble = |vector| _mm256_and_si256(vector, _mm256_set1_epi8(15));
        _mm256_or_si256(
            _mm256_shuffle_epi8(low, nibble(vector)),
            _mm256_shuffle_epi8(high, nibble(_mm256_srli_epi16::<4>(vector))),
        )
    };
    (reorder, from)
}

#[inline]
#[target_feature(enable = "avx2")]
fn or_into<T>(
    row: &mut [Vector],
    ahead: [&[Vector]; 2],
    inputs: &[T],
    load: impl Fn(&T) -> __m256i,
) {
    for (((vector, input), first), second) in row.iter_mut().zip(inputs).zip(ahead[0]).zip(ahead[1])
    {
        prefetch(first);
        prefetch(second);
        *vector = cast(_mm256_or_si256(cast(*vector), load(input)));
    }
}
