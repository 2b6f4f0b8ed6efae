//! The kernel for rows of piece orders, which a move reorders by a [`Shuffle`].

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;

use strata_core::machine::cpu::Isa;
use strata_core::rank::shuffle::{Shuffle, Shuffles};

/// One row that is to be ORed into another.
#[derive(Clone, Copy)]
pub struct Pull<'a> {
    pub source: &'a [u64],
    /// The destination bit for the piece orders `s` is read from the source bit for `s∘σ`.
    pub shuffle: Shuffle,
    /// Rows of the same length that are needed soon, and are prefetched meanwhile.
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(dead_code))]
    pub ahead: [&'a [u64]; 2],
}

/// ORs the reordered source into `row`.
#[inline(always)]
pub fn pull(isa: Isa, shuffles: &Shuffles, row: &mut [u64], pull: Pull) {
    #[cfg(target_arch = "x86_64")]
    if isa.has_avx512() && shuffles.block_words() == avx512::BLOCK_WORDS {
        return avx512::pull(isa, shuffles, row, pull);
    } else if isa.has_avx2() {
        return avx2::pull(isa, shuffles, row, pull);
    }
    #[cfg(target_arch = "aarch64")]
    if isa.has_neon() && pull.shuffle != Shuffle::default() {
        return neon::pull(shuffles, row, pull);
    }
    let _ = isa;
    pull_portable(shuffles, row, pull);
}

fn pull_portable(shuffles: &Shuffles, row: &mut [u64], Pull { source, shuffle, .. }: Pull) {
    if shuffle == Shuffle::default() {
        return row.iter_mut().zip(source).for_each(|(word, from)| *word |= from);
    }
    let (map, block_words) = (shuffles.word_map(shuffle), shuffles.block_words());
    for (block, words) in row.chunks_exact_mut(block_words).enumerate() {
        let (bits, bytes, from) = shuffles.block_source(shuffle, block);
        let source = &source[from * block_words..][..block_words];
        for (word, &from) in words.iter_mut().zip(map) {
            *word |= bits.reorder_bits(bytes.reorder_bytes(source[from as usize]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use strata_core::rank::shuffle::Classes;

    #[test]
    fn a_pull_moves_each_state_as_sigma_does_on_every_instruction_set() {
        let mut random = fastrand::Rng::with_seed(2);
        for (pieces, twins) in (2..=14).flat_map(|pieces| [(pieces, false), (pieces, true)]) {
            let classes = Classes::new(pieces, twins).unwrap();
            let shuffles = Shuffles::new(classes);
            // Each class is left in order half of the time, to reach every special case.
            let mut draw = |always: bool| {
                classes.sizes.map(|size| {
                    let mut order: Vec<usize> = (0..size).collect();
                    if always || random.bool() {
                        random.shuffle(&mut order);
                    }
                    order
                })
            };
            let bit = |o: &[Vec<usize>; 3]| shuffles.bit([&o[0], &o[1], &o[2]]) as usize;
            for _ in 0..40 {
                let sigma = draw(false);
                let mut source = vec![0u64; shuffles.row_words()];
                let (mut before, mut expected) = (source.clone(), source.clone());
                for _ in 0..50 {
                    let (state, old) = (draw(true), bit(&draw(true)));
                    let moved = [0, 1, 2].map(|c| sigma[c].iter().map(|&i| state[c][i]).collect());
                    source[bit(&moved) / 64] |= 1 << (bit(&moved) % 64);
                    expected[bit(&state) / 64] |= 1 << (bit(&state) % 64);
                    before[old / 64] |= 1 << (old % 64);
                    expected[old / 64] |= 1 << (old % 64);
                    assert_eq!(bit(&shuffles.orders(old as u64)), old);
                }
                let shuffle = shuffles.shuffle([&sigma[0], &sigma[1], &sigma[2]]);
                for isa in Isa::all() {
                    let mut row = before.clone();
                    pull(
                        isa,
                        &shuffles,
                        &mut row,
                        Pull { source: &source, shuffle, ahead: [&source; 2] },
                    );
                    assert!(row == expected, "{classes:?} {sigma:?} {isa:?}");
                }
            }
        }
    }
}
