//! The shuffling kernel in NEON: 128 states per step.
#![allow(unsafe_code)]

use std::arch::aarch64::*;

use bytemuck::cast;
use strata_core::machine::cpu::prefetch;
use strata_core::rank::shuffle::Shuffles;

use super::Pull;

pub fn pull(shuffles: &Shuffles, row: &mut [u64], pull: Pull) {
    // SAFETY: every AArch64 target with the standard library has NEON.
    unsafe { pull_row(shuffles, row, pull) }
}

#[target_feature(enable = "neon")]
fn pull_row(shuffles: &Shuffles, row: &mut [u64], Pull { source, shuffle, ahead }: Pull) {
    let (map, words) = (shuffles.word_map(shuffle).as_chunks::<2>().0, shuffles.block_words());
    for (block, row) in row.chunks_exact_mut(words).enumerate() {
        let (bits, bytes, from) = shuffles.block_source(shuffle, block);
        let [bytes, low, high]: [uint8x16_t; 3] =
            cast([bytes.bytes, bits.nibbles[0], bits.nibbles[1]]);
        let source = &source[from * words..][..words];
        for ahead in ahead {
            ahead[block * words..][..words].iter().step_by(8).for_each(prefetch);
        }
        for (pair, from) in row.as_chunks_mut::<2>().0.iter_mut().zip(map) {
            let gathered = cast([source[from[0] as usize], source[from[1] as usize]]);
            let moved = vqtbl1q_u8(gathered, bytes);
            let reordered = vorrq_u8(
                vqtbl1q_u8(low, vandq_u8(moved, vdupq_n_u8(15))),
                vqtbl1q_u8(high, vshrq_n_u8::<4>(moved)),
            );
            *pair = cast(vorrq_u8(cast(*pair), reordered));
        }
    }
}
