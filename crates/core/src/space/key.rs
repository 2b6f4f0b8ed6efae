//! Unsigned integers of any width, into which puzzles pack their states.

use std::cmp::Ordering;
use std::fmt::Debug;
use std::ops::{BitAnd, BitOr, BitXor, Not};

use bytemuck::{Pod, Zeroable};

#[cfg(target_endian = "big")]
compile_error!("keys and bit arrays are stored as they lie in memory, which must be little-endian");

/// An unsigned integer of whole 64-bit words.
pub trait Key:
    Pod
    + Ord
    + Debug
    + Send
    + Sync
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
{
    const BITS: u32 = 8 * size_of::<Self>() as u32;

    /// `value << offset`. No set bit may fall off the end.
    fn placed(value: u64, offset: u32) -> Self;

    /// The low 64 bits of `self >> offset`.
    fn bits_from(self, offset: u32) -> u64;

    /// `*self |= value << offset`, without touching the other words.
    #[inline(always)]
    fn or_bits(&mut self, value: u64, offset: u32) {
        let words: &mut [u64] = bytemuck::cast_slice_mut(std::slice::from_mut(self));
        let (word, pair) = (offset as usize / 64, u128::from(value) << (offset % 64));
        words[word] |= pair as u64;
        if let Some(above) = words.get_mut(word + 1) {
            *above |= (pair >> 64) as u64;
        }
    }

    fn wrapping_add(self, other: Self) -> Self;

    fn wrapping_sub(self, other: Self) -> Self;

    fn leading_zeros(self) -> u32;
}

macro_rules! primitive_key {
    ($($integer:ty),*) => {$(
        impl Key for $integer {
            #[inline(always)]
            fn placed(value: u64, offset: u32) -> Self {
                Self::from(value) << offset
            }
            #[inline(always)]
            fn bits_from(self, offset: u32) -> u64 {
                (self >> offset) as u64
            }
            #[inline(always)]
            fn wrapping_add(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            #[inline(always)]
            fn wrapping_sub(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
            #[inline(always)]
            fn leading_zeros(self) -> u32 {
                self.leading_zeros()
            }
        }
    )*};
}
primitive_key!(u64, u128);

/// An integer of `N` words, the least significant first.
#[derive(Debug, Clone, Copy, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Wide<const N: usize>([u64; N]);

/// Arithmetic on keys of up to this many words is inlined. On wider ones a call costs little beside
/// the loop, and inlining it makes the build much slower.
const MAX_INLINED_WORDS: usize = 8;

impl<const N: usize> Wide<N> {
    /// The result of `operation`, which is inlined only for a narrow key.
    #[inline(always)]
    fn apply<R>(operation: impl FnOnce() -> R) -> R {
        #[inline(never)]
        fn call<R>(operation: impl FnOnce() -> R) -> R {
            operation()
        }
        if N <= MAX_INLINED_WORDS { operation() } else { call(operation) }
    }

    /// Combines the words from the least significant up, passing a carry along.
    #[inline(always)]
    fn carry(mut self, other: Self, step: impl Fn(u64, u64, bool) -> (u64, bool)) -> Self {
        Self::apply(
            #[inline(always)]
            || {
                let mut carry = false;
                for i in 0..N {
                    (self.0[i], carry) = step(self.0[i], other.0[i], carry);
                }
            },
        );
        self
    }
}

impl<const N: usize> Key for Wide<N> {
    #[inline(always)]
    fn placed(value: u64, offset: u32) -> Self {
        let mut key = Self::zeroed();
        if N > MAX_INLINED_WORDS {
            key.or_bits(value, offset);
            return key;
        }
        // Selecting each word lets a narrow key stay in registers.
        let (word, pair) = (offset as usize / 64, u128::from(value) << (offset % 64));
        for i in 0..N {
            key.0[i] = match i.wrapping_sub(word) {
                0 => pair as u64,
                1 => (pair >> 64) as u64,
                _ => 0,
            };
        }
        key
    }

    #[inline(always)]
    fn bits_from(self, offset: u32) -> u64 {
        let word = offset as usize / 64;
        let above = self.0.get(word + 1).copied().unwrap_or(0);
        ((u128::from(above) << 64 | u128::from(self.0[word])) >> (offset % 64)) as u64
    }

    #[inline(always)]
    fn wrapping_add(self, other: Self) -> Self {
        self.carry(other, u64::carrying_add)
    }

    #[inline(always)]
    fn wrapping_sub(self, other: Self) -> Self {
        self.carry(other, u64::borrowing_sub)
    }

    #[inline(always)]
    fn leading_zeros(self) -> u32 {
        let top = Self::apply(|| self.0.iter().rposition(|&word| word != 0).unwrap_or(0));
        64 * (N - 1 - top) as u32 + self.0[top].leading_zeros()
    }
}

impl<const N: usize> PartialEq for Wide<N> {
    /// For a narrow key this has no branch, and no call of `memcmp`.
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        if N > MAX_INLINED_WORDS {
            return self.0 == other.0;
        }
        (0..N).fold(0, |differing, i| differing | (self.0[i] ^ other.0[i])) == 0
    }
}

impl<const N: usize> Ord for Wide<N> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        Self::apply(
            #[inline(always)]
            || self.0.iter().rev().cmp(other.0.iter().rev()),
        )
    }
}

impl<const N: usize> PartialOrd for Wide<N> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }

    /// For a narrow key, the borrow out of a subtraction, which has no branch for a sort to mispredict.
    #[inline(always)]
    fn lt(&self, other: &Self) -> bool {
        if N > MAX_INLINED_WORDS {
            return self.cmp(other).is_lt();
        }
        (0..N).fold(false, |borrow, i| self.0[i].borrowing_sub(other.0[i], borrow).1)
    }
}

macro_rules! bitwise {
    ($($operator:ident $method:ident),*) => {$(
        impl<const N: usize> $operator for Wide<N> {
            type Output = Self;
            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for i in 0..N {
                    self.0[i] = self.0[i].$method(other.0[i]);
                }
                self
            }
        }
    )*};
}
bitwise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl<const N: usize> Not for Wide<N> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self([u64::MAX; N])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_key_places_bits_as_a_narrow_one_does() {
        for offset in 0..448 {
            let (narrow, wide) = (Wide::<8>::placed(!2, offset), Wide::<32>::placed(!2, offset));
            assert!(wide.0[..8] == narrow.0 && wide.0[8..] == [0; 24]);
        }
    }

    #[test]
    fn two_words_behave_as_u128() {
        let wide = bytemuck::cast::<u128, Wide<2>>;
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let a = random.u128(..).unbounded_shr(random.u32(0..=128));
            let b = a ^ random.u128(..).unbounded_shr(random.u32(0..=128));
            let offset = random.u32(0..128);
            assert_eq!(wide(a).cmp(&wide(b)), a.cmp(&b));
            assert_eq!(wide(a) < wide(b), a < b);
            assert_eq!(wide(a).wrapping_add(wide(b)), wide(a.wrapping_add(b)));
            assert_eq!(wide(a).wrapping_sub(wide(b)), wide(a.wrapping_sub(b)));
            assert_eq!(wide(a) & !wide(b) | wide(a) ^ wide(b), wide(a & !b | a ^ b));
            assert_eq!(wide(a).leading_zeros(), a.leading_zeros());
            let mut set = wide(b);
            set.or_bits(a as u64, offset);
            assert_eq!(set, wide(b | u128::from(a as u64) << offset));
            assert_eq!(wide(a).bits_from(offset), (a >> offset) as u64);
            assert_eq!(Wide::placed(a as u64, offset), wide(u128::from(a as u64) << offset));
        }
    }
}
