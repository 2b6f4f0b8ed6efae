//! `pext` and `pdep` for processors that lack them or are slow at them: a byte at a time, by tables.

use crate::bits::ones;

/// A mask with no more bits is quicker to take a bit at a time.
const FEW_BITS: u32 = 8;

/// For each byte of a mask, the result for each byte of a word.
type Table = [[u8; 256]; 256];

static EXTRACTED: Table = table(true);
static DEPOSITED: Table = table(false);

const fn table(extracts: bool) -> Table {
    let (mut table, mut entry) = ([[0; 256]; 256], 256);
    // Each entry follows from that of the mask without its lowest bit.
    while entry < 256 * 256 {
        let (mask, word) = (entry / 256, entry % 256);
        let (lowest, rest) = (mask & !(mask - 1), mask & (mask - 1));
        table[mask][word] = match extracts {
            true => table[rest][word] << 1 | (word & lowest != 0) as u8,
            false => table[rest][word >> 1] | (lowest * (word & 1)) as u8,
        };
        entry += 1;
    }
    table
}

#[inline(always)]
pub fn extract(word: u64, mask: u64) -> u64 {
    if mask.count_ones() <= FEW_BITS {
        return (0..)
            .zip(ones(mask))
            .fold(0, |packed, (at, bit): (u32, _)| packed | (word >> bit & 1) << at);
    }
    let (mut packed, mut at) = (0, 0);
    for (word, mask) in word.to_le_bytes().into_iter().zip(mask.to_le_bytes()) {
        packed |= u64::from(EXTRACTED[usize::from(mask)][usize::from(word)]) << at;
        at += mask.count_ones();
    }
    packed
}

#[inline(always)]
pub fn deposit(mut packed: u64, mask: u64) -> u64 {
    if mask.count_ones() <= FEW_BITS {
        return (0..)
            .zip(ones(mask))
            .fold(0, |word, (at, bit): (u32, _)| word | (packed >> at & 1) << bit);
    }
    u64::from_le_bytes(mask.to_le_bytes().map(|mask| {
        let byte = DEPOSITED[usize::from(mask)][usize::from(packed as u8)];
        packed >>= mask.count_ones();
        byte
    }))
}
