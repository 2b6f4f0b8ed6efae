//! What the searches in memory and in files both need of a space and of its bits.

use std::ops::Range;

use std::collections::BTreeSet;

use strata_core::bits::bits_of;
use strata_core::error::Result;
use strata_core::space::{DenseVectors, Layout, Ranked, RowSymmetry, Rows, Stabilisers, StartRows};

use crate::bfs::MAX_ANTIPODES;

/// A borrowed [`Dense`](strata_core::space::Dense).
#[derive(Clone, Copy)]
pub enum SpaceRef<'a> {
    Rows(&'a dyn Rows),
    Ranked(&'a dyn Ranked),
}

impl<'a> SpaceRef<'a> {
    pub fn layout(self) -> Layout {
        match self {
            Self::Rows(rows) => rows.layout(),
            Self::Ranked(ranked) => Layout::flat(ranked.ranks()),
        }
    }

    /// The bits of the starts, ascending.
    pub fn starts(self) -> Vec<u64> {
        let mut bits = match self {
            Self::Rows(rows) => rows.starts(),
            Self::Ranked(ranked) => ranked.starts(),
        };
        bits.sort_unstable();
        bits.dedup();
        bits
    }

    /// See [`Rows::start_rows`].
    pub fn start_rows(self, threads: usize) -> Result<Option<StartRows<'a>>> {
        if let Self::Rows(rows) = self { rows.start_rows(threads) } else { Ok(None) }
    }

    pub fn vectors(self) -> Option<&'a dyn DenseVectors> {
        match self {
            Self::Rows(rows) => rows.vectors(),
            Self::Ranked(ranked) => ranked.vectors(),
        }
    }

    pub fn describe(self, side: usize, bit: u64) -> String {
        match self {
            Self::Rows(rows) => rows.describe(side, bit),
            Self::Ranked(ranked) => ranked.describe(bit),
        }
    }

    /// Up to [`MAX_ANTIPODES`] of the states that `bits` stand for.
    pub fn antipodes(self, side: usize, bits: &[u64]) -> Vec<String> {
        let mut states = BTreeSet::new();
        for &bit in bits {
            match self.symmetry() {
                _ if states.len() >= MAX_ANTIPODES => break,
                Some(symmetry) => states.extend(symmetry.describe_class(side, bit)),
                None => states.extend([self.describe(side, bit)]),
            }
        }
        states.into_iter().take(MAX_ANTIPODES).collect()
    }

    pub fn symmetry(self) -> Option<&'a dyn RowSymmetry> {
        if let Self::Rows(rows) = self { rows.symmetry() } else { None }
    }

    pub fn stabilisers(self) -> Option<&'a dyn Stabilisers> {
        match self {
            Self::Rows(rows) => rows.stabilisers(),
            Self::Ranked(ranked) => ranked.stabilisers(),
        }
    }
}

/// The bits that are set in `now` and not in `before`, ascending. Both begin at the word `first`.
pub fn new_bits<'a>(
    first: usize,
    now: &'a [u64],
    before: &'a [u64],
) -> impl Iterator<Item = u64> + 'a {
    bits_of(first, now.iter().zip(before).map(|(now, before)| now & !before))
}

/// Sets a bit, and returns whether it is new.
pub fn set_bit(words: &mut [u64], bit: u64) -> bool {
    use bitvec::prelude::*;
    !words[(bit / 64) as usize].view_bits_mut::<Lsb0>().replace(bit as usize % 64, true)
}

pub fn has_bit(words: &[u64], bit: u64) -> bool {
    words.get((bit / 64) as usize).is_some_and(|word| word >> (bit % 64) & 1 == 1)
}

/// Divides a range into ranges of `length`, of which the last may be shorter.
pub fn chunks(all: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    all.clone().step_by(length).map(move |first| first..all.end.min(first + length))
}
