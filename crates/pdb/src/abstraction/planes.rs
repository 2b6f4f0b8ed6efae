//! Finds a layer of a table 64 blocks at a time, which pays once the last layer is large.
//!
//! A *plane* has a bit for each entry of some blocks, in one word for each stripe. Transposed, it has a
//! word for each entry of a block, with a bit for each of the blocks. A move then takes whole words from
//! one place to another.

use super::layout::{STRIPE_BYTES, STRIPE_CODE_BITS};

pub const BLOCKS: usize = u64::BITS as usize;

/// The bits of the codes of a stripe.
#[derive(Clone, Copy)]
pub struct Codes {
    /// The lowest bit of each code, in each half of a stripe.
    low_bits: [u64; 2],
    /// 2 if a code has four bits, and otherwise 0.
    second_shift: u32,
}

impl Codes {
    pub fn new(entry_bits: u32) -> Self {
        let all: u128 =
            (0..STRIPE_CODE_BITS).step_by(entry_bits as usize).map(|bit| 1 << bit).sum();
        Self { low_bits: [all as u64, (all >> 64) as u64], second_shift: entry_bits - 2 }
    }

    /// The lowest bit of each entry of `stripe` that has this `code`.
    #[inline(always)]
    pub fn matches(self, stripe: [u8; STRIPE_BYTES], code: u8) -> [u64; 2] {
        let words = bytemuck::cast::<_, [u64; 2]>(stripe).map(u64::from_le);
        let half = |at: usize| {
            let mut differs = words[at] ^ (self.low_bits[at] * u64::from(code));
            differs |= differs >> 1;
            !(differs | differs >> self.second_shift) & self.low_bits[at]
        };
        [half(0), half(1)]
    }
}

/// The words of 64 blocks, or of 64 places in a stripe once it is transposed.
#[derive(Default)]
pub struct Plane {
    pub words: Vec<u64>,
    stripes: usize,
}

impl Plane {
    pub fn clear(&mut self, stripes: usize) {
        self.stripes = stripes.next_multiple_of(4);
        self.words.clear();
        self.words.resize(BLOCKS * self.stripes, 0);
    }

    /// The word of a transposed plane that has the entry at a bit `offset` of a block. The two halves of
    /// a stripe take turns.
    #[inline(always)]
    pub fn place(&self, offset: u32) -> u32 {
        (offset % 64 + offset / 64 % 2) * self.stripes as u32 + offset / 128
    }

    /// Makes the block number `at` the entries of `block` that have this `code`.
    #[inline(always)]
    pub fn load(&mut self, at: usize, block: &[u8], codes: Codes, code: u8) {
        for (word, &stripe) in self.words[at * self.stripes..].iter_mut().zip(block.as_chunks().0) {
            let [low, high] = codes.matches(stripe, code);
            *word = low | high << 1;
        }
    }

    /// Gives `code` to the unreached entries of `block` that the block number `at` has.
    #[inline(always)]
    pub fn store(&self, at: usize, block: &mut [u8], codes: Codes, [unreached, code]: [u8; 2]) {
        for (&word, stripe) in self.words[at * self.stripes..].iter().zip(block.as_chunks_mut().0) {
            let ([low, high], change) =
                (codes.matches(*stripe, unreached), u64::from(unreached ^ code));
            let changes = [(low & word) * change, (high & word >> 1) * change].map(u64::to_le);
            let before: [u64; 2] = bytemuck::cast(*stripe);
            *stripe = bytemuck::cast([before[0] ^ changes[0], before[1] ^ changes[1]]);
        }
    }

    /// Transposes the 64 by 64 bits of each stripe.
    #[inline(always)]
    pub fn transpose(&mut self) {
        for half in [32, 16, 8, 4, 2, 1] {
            let mask = u64::MAX / ((1 << half) + 1);
            for pair in self.words.chunks_exact_mut(2 * half * self.stripes) {
                let (first, second) = pair.split_at_mut(half * self.stripes);
                for (a, b) in first.iter_mut().zip(second) {
                    let swapped = (*a >> half ^ *b) & mask;
                    (*a, *b) = (*a ^ swapped << half, *b ^ swapped);
                }
            }
        }
    }
}
