//! Permutations of a multiset: arrangements of pieces of which some are identical.

use super::{
    Encoder, Index, MAX_ELEMENTS, RankError, binomial, check_unrank, check_width, overflow, scale,
};

/// The sequences in which each symbol `s` occurs `copies[s]` times, in lexicographic order.
#[derive(Debug, Clone)]
pub struct Multisets<I = u64> {
    copies: Vec<usize>,
    width: usize,
    count: I,
}

impl<I: Index> Multisets<I> {
    /// All arrangements of the multiset.
    ///
    /// # Errors
    /// If their number does not fit `I`, or the copies add up to more than [`MAX_ELEMENTS`].
    pub fn new(copies: &[usize]) -> Result<Self, RankError> {
        let (mut width, mut count) = (0usize, I::one());
        for &alike in copies {
            width = width.saturating_add(alike);
            if width > MAX_ELEMENTS {
                return Err(RankError::TooManyElements);
            }
            count = binomial(width, alike)
                .and_then(|places| count.checked_mul(&places))
                .ok_or_else(|| overflow::<I>(format!("arrangements of the multiset {copies:?}")))?;
        }
        Ok(Self { copies: copies.to_vec(), width, count })
    }

    /// Calls `work` on a scratch copy of `copies`, which is on the stack unless there are many
    /// symbols.
    fn with_copies<R>(&self, work: impl FnOnce(&mut [usize]) -> R) -> R {
        match [0; 32].get_mut(..self.copies.len()) {
            Some(left) => {
                left.copy_from_slice(&self.copies);
                work(left)
            }
            None => work(&mut self.copies.clone()),
        }
    }
}

/// Given `count` arrangements of `length` pieces, the number that begin with any of `pieces`
/// particular pieces.
fn share<I: Index>(count: I, pieces: usize, length: usize) -> I {
    scale(count, pieces, length).expect("a part is no larger than the whole")
}

impl<I: Index> Encoder for Multisets<I> {
    type Index = I;

    fn count(&self) -> I {
        self.count
    }

    fn width(&self) -> usize {
        self.width
    }

    fn rank(&self, object: &[usize]) -> Result<I, RankError> {
        check_width(self, object)?;
        self.with_copies(|left| {
            let (mut rank, mut count) = (I::zero(), self.count);
            for (position, &value) in object.iter().enumerate() {
                let Some(alike @ 1..) = left.get(value).copied() else {
                    let cause = "occurs more often than in the multiset";
                    return Err(RankError::Element { position, value, cause });
                };
                let length = self.width - position;
                rank = rank + share(count, left[..value].iter().sum(), length);
                count = share(count, alike, length);
                left[value] -= 1;
            }
            Ok(rank)
        })
    }

    fn unrank(&self, mut rank: I, object: &mut [usize]) -> Result<(), RankError> {
        check_unrank(self, rank, object)?;
        self.with_copies(|left| {
            let mut count = self.count;
            for (position, value) in object.iter_mut().enumerate() {
                *value = 0;
                loop {
                    let beginning = share(count, left[*value], self.width - position);
                    if rank < beginning {
                        count = beginning;
                        break;
                    }
                    rank = rank - beginning;
                    *value += 1;
                }
                left[*value] -= 1;
            }
        });
        Ok(())
    }
}
