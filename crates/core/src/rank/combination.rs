//! Subsets by the combinatorial number system.

use super::{
    Encoder, Index, MAX_ELEMENTS, RankError, binomial, check_unrank, check_width, overflow,
};

/// The subsets of `k` elements of `0..n`, each written in ascending order.
///
/// Ranks are colexicographic (the largest element decides first), so they do not depend on `n`.
#[derive(Debug, Clone)]
pub struct Combinations<I = u64> {
    n: usize,
    k: usize,
    count: I,
    /// A table with one line per position i. Its entry `gap` is C(i + gap, i + 1), which the
    /// element `i + gap` adds to the rank in that position.
    terms: Vec<I>,
}

impl<I: Index> Combinations<I> {
    /// All C(n, k) subsets; there is none if k > n.
    ///
    /// # Errors
    /// If C(n, k) does not fit `I`, or `n` is above [`MAX_ELEMENTS`].
    pub fn new(n: usize, k: usize) -> Result<Self, RankError> {
        if n > MAX_ELEMENTS {
            return Err(RankError::TooManyElements);
        }
        if k > n {
            return Ok(Self { n, k, count: I::zero(), terms: Vec::new() });
        }
        let count = binomial(n, k)
            .ok_or_else(|| overflow::<I>(format!("combinations of {k} out of {n} elements")))?;
        let gaps = n - k + 1;
        let mut terms = vec![I::zero(); k * gaps];
        for at in (0..terms.len()).filter(|at| at % gaps != 0) {
            terms[at] = terms[at - 1] + if at < gaps { I::one() } else { terms[at - gaps] };
        }
        Ok(Self { n, k, count, terms })
    }

    fn line(&self, position: usize) -> &[I] {
        let gaps = self.n - self.k + 1;
        &self.terms[position * gaps..][..gaps]
    }
}

impl<I: Index> Encoder for Combinations<I> {
    type Index = I;

    fn count(&self) -> I {
        self.count
    }

    fn width(&self) -> usize {
        self.k
    }

    fn rank(&self, object: &[usize]) -> Result<I, RankError> {
        check_width(self, object)?;
        for (position, &value) in object.iter().enumerate() {
            let cause = match position.checked_sub(1) {
                _ if value >= self.n => "is out of range",
                Some(before) if value <= object[before] => "is not above the element before it",
                _ => continue,
            };
            return Err(RankError::Element { position, value, cause });
        }
        Ok(object
            .iter()
            .enumerate()
            .fold(I::zero(), |rank, (i, &value)| rank + self.line(i)[value - i]))
    }

    fn unrank(&self, mut rank: I, object: &mut [usize]) -> Result<(), RankError> {
        check_unrank(self, rank, object)?;
        for (position, value) in object.iter_mut().enumerate().rev() {
            let line = self.line(position);
            let gap = line.partition_point(|&term| term <= rank) - 1;
            rank = rank - line[gap];
            *value = position + gap;
        }
        Ok(())
    }
}
