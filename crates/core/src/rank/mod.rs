//! Ranking and unranking: minimal perfect hash functions for combinatorial objects.

mod combination;
mod multiset;
mod permutation;
mod radix;
pub mod shuffle;

pub use combination::Combinations;
pub use multiset::Multisets;
pub use permutation::{Parity, Permutations};
pub use radix::MixedRadix;

use num_traits::PrimInt;

/// The most elements that a combination draws from, or that a multiset holds.
pub const MAX_ELEMENTS: usize = 1 << 20;

/// A one-to-one map between sequences of `width()` numbers and the ranks below `count()`.
pub trait Encoder {
    /// The integer type of a rank.
    type Index: Index;

    /// How many objects there are.
    fn count(&self) -> Self::Index;

    /// How many numbers make one object.
    fn width(&self) -> usize;

    /// The rank of `object`.
    ///
    /// # Errors
    /// If `object` is not one of this encoder's objects.
    fn rank(&self, object: &[usize]) -> Result<Self::Index, RankError>;

    /// Writes the object of that rank into `object`.
    ///
    /// # Errors
    /// If `rank` is `count()` or more, or `object` does not have the length `width()`.
    fn unrank(&self, rank: Self::Index, object: &mut [usize]) -> Result<(), RankError>;
}

/// The integer types of a rank: `u32`, `u64` and `u128`. The count itself must fit the type.
pub trait Index: sealed::Arithmetic + std::fmt::Debug + std::fmt::Display + Send + Sync {}

mod sealed {
    pub trait Arithmetic: super::PrimInt + Into<u128> {
        const BITS: u32;
        /// Converts a number that is known to fit.
        fn of(small: usize) -> Self;
        /// Converts back a number that is known to fit.
        fn small(self) -> usize;
    }
}

macro_rules! index {
    ($($integer:ty),*) => {$(
        impl Index for $integer {}
        impl sealed::Arithmetic for $integer {
            const BITS: u32 = <$integer>::BITS;
            fn of(small: usize) -> Self {
                small as Self
            }
            fn small(self) -> usize {
                self as usize
            }
        }
    )*};
}
index!(u32, u64, u128);

/// Why an encoder could not be made, or refused an argument.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RankError {
    /// The number of objects does not fit the index type.
    #[error(
        "there are too many {space} for a {bits}-bit index; use a wider index or fewer elements"
    )]
    Overflow {
        /// The objects, in words.
        space: String,
        /// The width of the index type.
        bits: u32,
    },
    /// More than [`MAX_ELEMENTS`] elements.
    #[error("an encoder takes at most {MAX_ELEMENTS} elements")]
    TooManyElements,
    /// A slice has the wrong length.
    #[error("expected {expected} elements, found {found}")]
    Length {
        /// The encoder's width.
        expected: usize,
        /// The slice's length.
        found: usize,
    },
    /// An element cannot stand where it does.
    #[error("element {position} is {value}, which {cause}")]
    Element {
        /// Its position, from 0.
        position: usize,
        /// Its value.
        value: usize,
        /// What is wrong with it.
        cause: &'static str,
    },
    /// A permutation has the other parity.
    #[error("the permutation has the wrong parity for this encoder")]
    Parity,
    /// A rank is too large.
    #[error("rank {rank} is out of range: there are {count} objects")]
    Rank {
        /// The rank that was given.
        rank: u128,
        /// The encoder's count.
        count: u128,
    },
}

fn overflow<I: Index>(space: String) -> RankError {
    RankError::Overflow { space, bits: I::BITS }
}

fn check_width(encoder: &impl Encoder, object: &[usize]) -> Result<(), RankError> {
    if object.len() == encoder.width() {
        return Ok(());
    }
    Err(RankError::Length { expected: encoder.width(), found: object.len() })
}

fn check_unrank<E: Encoder>(encoder: &E, rank: E::Index, out: &[usize]) -> Result<(), RankError> {
    if rank >= encoder.count() {
        return Err(RankError::Rank { rank: rank.into(), count: encoder.count().into() });
    }
    check_width(encoder, out)
}

/// `value * times / over`, where that is a whole number. `None` only if the result overflows.
fn scale<I: Index>(value: I, times: usize, over: usize) -> Option<I> {
    let (quotient, remainder) = (value / I::of(over), value % I::of(over));
    let rest = remainder.small() as u64 * times as u64 / over as u64;
    quotient.checked_mul(&I::of(times))?.checked_add(&I::of(rest as usize))
}

/// C(n, k) for k ≤ n ≤ [`MAX_ELEMENTS`], or `None` if it does not fit.
fn binomial<I: Index>(n: usize, k: usize) -> Option<I> {
    (0..k.min(n - k)).try_fold(I::one(), |value, i| scale(value, n - i, i + 1))
}
