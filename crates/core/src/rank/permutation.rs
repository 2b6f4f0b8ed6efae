//! Permutations by their Lehmer code: each element's position among those not yet used.

use super::{Encoder, Index, RankError, check_unrank, check_width, overflow};

/// Whether a permutation is a product of an even or an odd number of exchanges.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Parity {
    /// An even number, as for the identity.
    Even,
    /// An odd number.
    Odd,
}

/// The permutations of `0..n`, or those of one parity, in lexicographic order.
#[derive(Debug, Clone)]
pub struct Permutations<I = u64> {
    n: usize,
    parity: Option<Parity>,
    count: I,
}

impl<I: Index> Permutations<I> {
    /// All n! permutations.
    ///
    /// # Errors
    /// If n! does not fit `I`: above n = 12, 20 and 34 for `u32`, `u64` and `u128`.
    pub fn new(n: usize) -> Result<Self, RankError> {
        Self::build(n, None)
    }

    /// The permutations of one parity: half of them, once n ≥ 2.
    ///
    /// # Errors
    /// If their number does not fit `I`.
    pub fn with_parity(n: usize, parity: Parity) -> Result<Self, RankError> {
        Self::build(n, Some(parity))
    }

    fn build(n: usize, parity: Option<Parity>) -> Result<Self, RankError> {
        let none_is_odd = n < 2 && parity == Some(Parity::Odd);
        let one = if none_is_odd { I::zero() } else { I::one() };
        let count = (least_radix(parity)..=n)
            .try_fold(one, |count, radix| count.checked_mul(&I::of(radix)))
            .ok_or_else(|| overflow::<I>(format!("permutations of {n} elements")))?;
        Ok(Self { n, parity, count })
    }
}

/// The smallest radix whose digit is part of the rank. The digits of a Lehmer code sum to the
/// number of inversions, so a fixed parity determines the digit of radix 2.
fn least_radix(parity: Option<Parity>) -> usize {
    if parity.is_some() { 3 } else { 2 }
}

impl<I: Index> Encoder for Permutations<I> {
    type Index = I;

    fn count(&self) -> I {
        self.count
    }

    fn width(&self) -> usize {
        self.n
    }

    fn rank(&self, object: &[usize]) -> Result<I, RankError> {
        check_width(self, object)?;
        let (mut unused, mut rank, mut inversions) = ((1u64 << self.n) - 1, I::zero(), 0);
        for (position, &value) in object.iter().enumerate() {
            if value >= self.n || unused >> value & 1 == 0 {
                let cause = if value >= self.n { "is out of range" } else { "is repeated" };
                return Err(RankError::Element { position, value, cause });
            }
            unused ^= 1 << value;
            let digit = (unused & ((1 << value) - 1)).count_ones() as usize;
            let radix = self.n - position;
            if radix >= least_radix(self.parity) {
                rank = rank * I::of(radix) + I::of(digit);
            }
            inversions += digit;
        }
        match self.parity {
            Some(parity) if inversions % 2 != parity as usize => Err(RankError::Parity),
            _ => Ok(rank),
        }
    }

    fn unrank(&self, mut rank: I, object: &mut [usize]) -> Result<(), RankError> {
        check_unrank(self, rank, object)?;
        object.fill(0);
        for radix in least_radix(self.parity)..=self.n {
            object[self.n - radix] = (rank % I::of(radix)).small();
            rank = rank / I::of(radix);
        }
        if let (Some(parity), 2..) = (self.parity, self.n) {
            object[self.n - 2] = (object.iter().sum::<usize>() + parity as usize) % 2;
        }
        for position in (0..self.n).rev() {
            let digit = object[position];
            for later in &mut object[position + 1..] {
                *later += usize::from(*later >= digit);
            }
        }
        Ok(())
    }
}
