//! The 24 orders of four pieces, as 3 cosets of 8.
//!
//! The labels form the pairs {0, 1} and {2, 3}. An order's *coset* says which position holds the
//! partner of the first label. Its *element* says which of the 8 labellings with those pairs it is.
//! Where a move takes the pairs does not depend on their labels, so it takes a coset to a coset.

use crate::rank::{Encoder, Permutations};

/// The sources of the 8 orders of one coset under one σ.
pub struct Quad {
    /// The coset that they all come from.
    pub coset: usize,
    /// The source of each of the 8 elements, followed by the same numbers plus 8, which makes a
    /// byte shuffle for two words.
    pub bytes: [u8; 16],
    /// The same permutation applied to the bits of a byte, as lookup tables for its low and its
    /// high nibble.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub nibbles: [[u8; 16]; 2],
    /// The same bit permutation as a matrix for GFNI. The matrix's last byte selects output bit 0.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub matrix: [u8; 8],
}

impl Quad {
    #[inline(always)]
    pub fn reorder_bytes(&self, word: u64) -> u64 {
        let bytes = word.to_le_bytes();
        u64::from_le_bytes(std::array::from_fn(|i| bytes[usize::from(self.bytes[i] % 8)]))
    }

    #[inline(always)]
    pub fn reorder_bits(&self, word: u64) -> u64 {
        const LOWEST_BITS: u64 = 0x0101_0101_0101_0101;
        (0..8).fold(0, |moved, i| moved | (word >> self.bytes[i] & LOWEST_BITS) << i)
    }
}

/// Extends an order of fewer than four pieces to four, by appending the missing labels in ascending
/// order.
pub fn padded(order: &[usize]) -> [usize; 4] {
    std::array::from_fn(|i| order.get(i).copied().unwrap_or(i))
}

/// For each coset: the position of the first label's partner, and those of the other pair.
const PAIRS: [[usize; 3]; 3] = [[1, 2, 3], [2, 1, 3], [3, 1, 2]];

/// The coset and the element of an order.
pub fn split(order: [usize; 4]) -> (usize, usize) {
    let partner = |pairs: &[usize; 3]| order[pairs[0]] == order[0] ^ 1;
    let coset = PAIRS.iter().position(partner).expect("an order holds every label");
    (coset, 2 * order[0] + order[PAIRS[coset][1]] % 2)
}

/// The order with that coset and element.
pub fn join(coset: usize, element: usize) -> [usize; 4] {
    let first = element / 2;
    let other = (!first & 2) + element % 2;
    let mut order = [first; 4];
    for (position, label) in PAIRS[coset].into_iter().zip([first ^ 1, other, other ^ 1]) {
        order[position] = label;
    }
    order
}

/// A [`Quad`] for each σ, by its rank, and for each coset. The source of an order also has its labels
/// changed to these `names`, which must keep the two pairs.
pub fn tables(names: [usize; 4]) -> Vec<[Quad; 3]> {
    assert_eq!(names[0] ^ 1, names[1], "a renaming keeps the pairs");
    let sigmas = Permutations::<u32>::new(4).expect("24 fits");
    let quads = |rank| {
        let mut sigma = [0; 4];
        sigmas.unrank(rank, &mut sigma).expect("a rank below the count");
        std::array::from_fn(|coset| {
            let source = |element| split(sigma.map(|from| names[join(coset, element)[from]]));
            let bytes: [u8; 16] = std::array::from_fn(|i| (source(i % 8).1 + i / 8 * 8) as u8);
            let reorder = |byte: usize| (0..8).map(|i| (byte as u8 >> bytes[i] & 1) << i).sum();
            let nibbles = [0, 4].map(|shift| std::array::from_fn(|value| reorder(value << shift)));
            Quad {
                coset: source(0).0,
                bytes,
                nibbles,
                matrix: std::array::from_fn(|i| 1 << bytes[7 - i]),
            }
        })
    };
    (0..sigmas.count()).map(quads).collect()
}
