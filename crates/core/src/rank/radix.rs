//! Mixed-radix numbers, for independent digits such as orientations or the peg of each disc.

use num_traits::NumCast;

use super::{Encoder, Index, RankError, check_unrank, check_width, overflow};

/// The sequences whose digit `i` is below `radices[i]`, in lexicographic order.
#[derive(Debug, Clone)]
pub struct MixedRadix<I = u64> {
    radices: Vec<usize>,
    count: I,
}

impl<I: Index> MixedRadix<I> {
    /// All sequences; there is none if a radix is 0.
    ///
    /// # Errors
    /// If the product of the radices does not fit `I`.
    pub fn new(radices: &[usize]) -> Result<Self, RankError> {
        let times = |count: I, &radix: &usize| count.checked_mul(&<I as NumCast>::from(radix)?);
        let count = if radices.contains(&0) {
            I::zero()
        } else {
            (radices.iter().try_fold(I::one(), times))
                .ok_or_else(|| overflow::<I>(format!("numbers with the radices {radices:?}")))?
        };
        Ok(Self { radices: radices.to_vec(), count })
    }
}

impl<I: Index> Encoder for MixedRadix<I> {
    type Index = I;

    fn count(&self) -> I {
        self.count
    }

    fn width(&self) -> usize {
        self.radices.len()
    }

    fn rank(&self, object: &[usize]) -> Result<I, RankError> {
        check_width(self, object)?;
        let digits = || object.iter().zip(&self.radices);
        if let Some(position) = digits().position(|(digit, radix)| digit >= radix) {
            let cause = "is not below its radix";
            return Err(RankError::Element { position, value: object[position], cause });
        }
        Ok(digits().fold(I::zero(), |rank, (&digit, &radix)| rank * I::of(radix) + I::of(digit)))
    }

    fn unrank(&self, mut rank: I, object: &mut [usize]) -> Result<(), RankError> {
        check_unrank(self, rank, object)?;
        for (digit, &radix) in object.iter_mut().zip(&self.radices).rev() {
            *digit = (rank % I::of(radix)).small();
            rank = rank / I::of(radix);
        }
        Ok(())
    }
}
