//! What the dense search needs of its two bit arrays, wherever they are kept.

use super::stored::StoredArray;
use crate::bfs::Progress;
use crate::bits::ones;
use crate::error::Result;
use crate::space::{Layout, Ranked, RowSymmetry, Rows, Stabilisers};
use crate::store::{DataFile, RunDir};

/// A borrowed [`Dense`](crate::space::Dense).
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

    pub fn describe(self, side: usize, bit: u64) -> String {
        match self {
            Self::Rows(rows) => rows.describe(side, bit),
            Self::Ranked(ranked) => ranked.describe(bit),
        }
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

/// The two bit arrays, and the operation that fills one from the other. Both begin empty. In a
/// cluster, all arguments and results refer to this process's rows only.
pub trait Arrays {
    fn space(&self) -> SpaceRef<'_>;

    /// The number of set bits.
    fn population(&self, side: usize) -> u64;

    /// The number of states that those bits stand for, if the rows are reduced by symmetry.
    fn weighted_population(&self, side: usize) -> Option<u64>;

    fn has(&self, side: usize, bit: u64) -> Result<bool>;

    /// Puts the starts into side 0, and returns them in ascending order.
    fn seed(&mut self) -> Result<Vec<u64>>;

    /// Fills `side` from the word `done` on, until that is finished or a checkpoint is due. `before`
    /// is its population after its last layer. Returns whether it is finished.
    fn fill(
        &mut self,
        side: usize,
        before: u64,
        done: &mut usize,
        progress: &Progress,
    ) -> Result<bool>;

    /// Makes `side` the source of the next layer.
    fn publish(&mut self, _side: usize) -> Result<()> {
        Ok(())
    }

    /// The first `count` bits that `side` has and the other side lacks. Only for a layout that is
    /// not bipartite.
    fn newest(&self, side: usize, count: usize) -> Result<Vec<u64>>;

    /// A sum over the bits that `side` has and the other side lacks. Only for a layout that is not
    /// bipartite.
    fn sum_over_newest(&self, side: usize, sum: &BitSum) -> Result<u64>;

    /// The first `MAX_ANTIPODES` bits that `fill` would set. Only a bipartite layout needs this,
    /// since there the new bits cannot be told from the old ones afterwards.
    fn preview(&mut self, side: usize) -> Result<Vec<u64>>;

    /// Writes a side to a file. For an unfinished layer, `done` is the number of words swept so
    /// far.
    fn store(
        &mut self,
        side: usize,
        done: Option<usize>,
        run: &RunDir,
    ) -> Result<(StoredArray, DataFile)>;

    fn load(
        &mut self,
        side: usize,
        stored: &StoredArray,
        done: Option<usize>,
        run: &RunDir,
    ) -> Result<()>;

    /// The file that the side lives in, if it is not in memory.
    fn file(&self, side: usize) -> Option<&DataFile>;

    /// Moves the destination to a new file, and leaves the old one as it is.
    fn move_to_new_file(&mut self, side: usize, run: &RunDir) -> Result<()>;
}

/// A sum with a term for each bit of some rows.
pub struct BitSum<'a> {
    pub has_row: &'a (dyn Fn(usize) -> bool + Sync),
    pub term: &'a (dyn Fn(u64) -> u64 + Sync),
}

/// The bits that are set in `now` and not in `before`, ascending. Both begin at the word `first`.
pub fn new_bits<'a>(
    first: usize,
    now: &'a [u64],
    before: &'a [u64],
) -> impl Iterator<Item = u64> + 'a {
    let words = now.iter().zip(before).map(|(now, before)| now & !before);
    (first as u64..)
        .zip(words)
        .flat_map(|(at, word)| ones(word).map(move |bit| 64 * at + u64::from(bit)))
}

/// Sets a bit, and returns whether it is new.
pub fn set_bit(words: &mut [u64], bit: u64) -> bool {
    use bitvec::prelude::*;
    !words[(bit / 64) as usize].view_bits_mut::<Lsb0>().replace(bit as usize % 64, true)
}

pub fn has_bit(words: &[u64], bit: u64) -> bool {
    words.get((bit / 64) as usize).is_some_and(|word| word >> (bit % 64) & 1 == 1)
}
