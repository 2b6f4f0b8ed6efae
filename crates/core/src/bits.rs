//! Bit twiddling that hot loops share.

use num_traits::PrimInt;

/// The positions of the set bits of an unsigned `word`, ascending.
#[inline(always)]
pub fn ones<T: PrimInt>(word: T) -> Ones<T> {
    Ones(word)
}

pub struct Ones<T>(T);

impl<T: PrimInt> Iterator for Ones<T> {
    type Item = u32;

    #[inline(always)]
    fn next(&mut self) -> Option<u32> {
        if self.0.is_zero() {
            return None;
        }
        let position = self.0.trailing_zeros();
        self.0 = self.0 & (self.0 - T::one());
        Some(position)
    }
}
