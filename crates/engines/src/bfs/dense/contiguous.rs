//! Bit arrays that are each one slice: in memory or, for a space without rows, in memory-mapped
//! files.

use std::ops::Range;

use strata_cluster::Peers;
use strata_core::bits::set_bits;
use strata_core::error::Result;
use strata_core::machine::cpu::Isa;
use strata_core::machine::threads;
use strata_core::space::NewestLayer;
use strata_store::{DataFile, RunDir};

use super::array::Array;
use super::arrays::{SpaceRef, has_bit, new_bits, set_bit};
use super::classes::BitSum;
use super::stored::{self, StoredArray};
use crate::bfs::{MAX_ANTIPODES, Progress};

/// A thread takes this many words at a time when it sums over new bits.
const SUM_TASK_WORDS: usize = 1 << 12;

/// One layer's work.
pub struct Step<'a> {
    /// The side of the destination.
    pub side: usize,
    pub source: &'a [u64],
    /// This process's own words of the destination.
    pub destination: &'a mut [u64],
    /// The population of the source, and of the destination after the layer before.
    pub populations: [u64; 2],
    /// The number of destination words swept so far.
    pub done: &'a mut usize,
}

/// A way to fill the destination from the source.
pub trait Sweep {
    /// True if the swept words are final and the others can be recomputed, so that a checkpoint
    /// needs only the swept words.
    fn is_in_order(&self) -> bool;

    fn space(&self) -> SpaceRef<'_>;

    /// The words of `side` that this process fills, counts and stores.
    fn own_words(&self, side: usize) -> Range<usize> {
        0..self.space().layout().words(side) as usize
    }

    /// Exchanges what the last step to `side` found with the other processes.
    fn share(&mut self, _side: usize, _array: &mut [u64], _peers: &Peers) -> Result<()> {
        Ok(())
    }

    /// The number of states that the set bits stand for, if the rows are reduced by symmetry.
    fn weighted_population(&self, _side: usize) -> Option<u64> {
        None
    }

    /// Updates the sweep's statistics after bits within `words` were set from outside, by seeding
    /// or loading.
    fn recount(&mut self, _side: usize, _array: &[u64], _words: Range<usize>) {}

    /// For each row, whether the last step to `side` may have added to it. `None` stands for all.
    fn changed_rows(&self, _side: usize) -> Option<&[bool]> {
        None
    }

    /// Fills the destination until it is complete or a checkpoint is due. Returns the number of
    /// newly set bits.
    fn step(&mut self, step: Step, progress: &Progress) -> Result<u64>;

    /// Whether the layer of so many `bits` that `side` has just gained is better pushed than stepped from.
    fn is_sparse(&self, _side: usize, _bits: u64) -> bool {
        false
    }

    /// Does a whole step to `side` from the bits of a sparse `layer`, and returns those of the next. If it
    /// cannot, it changes nothing.
    fn push(&mut self, _side: usize, _layer: &[u64], _destination: &mut [u64]) -> Option<Vec<u64>> {
        None
    }

    /// The first `MAX_ANTIPODES` bits that a step would set. Only a bipartite layout needs this,
    /// since there the new bits cannot be told from the old ones afterwards.
    fn preview(&self, _side: usize, _source: &[u64], _destination: &[u64]) -> Result<Vec<u64>> {
        Ok(Vec::new())
    }
}

/// The two bit arrays, and the sweep that fills one from the other. Both begin empty.
pub struct ContiguousArrays {
    pub sweep: Box<dyn Sweep>,
    threads: usize,
    sides: [Array; 2],
    populations: [u64; 2],
    /// The bits of the newest layer, ascending, if that is sparse.
    sparse_layer: Option<Vec<u64>>,
}

impl ContiguousArrays {
    /// The arrays are mapped files if a run directory is given for them.
    pub fn new(sweep: Box<dyn Sweep>, files_in: Option<&RunDir>, threads: usize) -> Result<Self> {
        let side = |side| Array::empty(sweep.space().layout().words(side), files_in);
        Ok(Self {
            sides: [side(0)?, side(1)?],
            populations: [0; 2],
            sparse_layer: None,
            sweep,
            threads,
        })
    }

    /// The bits that `side` has and the other lacks, ascending.
    pub fn new_bits(&self, side: usize) -> impl Iterator<Item = u64> {
        let (now, before) = (&self.sides[side], &self.sides[1 - side]);
        let (own, newest) = (self.sweep.own_words(side), self.newest(side));
        let length = if newest.changed.is_some() { newest.row_words } else { own.len().max(1) };
        let firsts =
            own.step_by(length).filter(move |&first| newest.may_meet(first..first + length));
        firsts.flat_map(move |first| {
            new_bits(first, &now[first..][..length], &before[first..][..length])
        })
    }

    /// The first `count` of those, which must be the newest layer.
    pub fn first_new_bits(&self, side: usize, count: usize) -> Vec<u64> {
        match &self.sparse_layer {
            Some(layer) => layer[..count].to_vec(),
            None => self.new_bits(side).take(count).collect(),
        }
    }

    /// The layer that `side` has just gained.
    pub fn newest(&self, side: usize) -> Gain<'_> {
        let layout = self.space().layout();
        Gain {
            now: &self.sides[side],
            before: (!layout.bipartite).then_some(&self.sides[1 - side][..]),
            changed: self.sweep.changed_rows(side),
            row_words: layout.row_words as usize,
        }
    }

    pub fn space(&self) -> SpaceRef<'_> {
        self.sweep.space()
    }

    pub fn population(&self, side: usize) -> u64 {
        self.populations[side]
    }

    /// The number of states that the set bits stand for.
    pub fn weighted_population(&self, side: usize) -> u64 {
        self.sweep.weighted_population(side).unwrap_or(self.populations[side])
    }

    pub fn has(&self, side: usize, bit: u64) -> bool {
        has_bit(&self.sides[side], bit)
    }

    pub fn share(&mut self, side: usize, peers: &Peers) -> Result<()> {
        self.sweep.share(side, &mut self.sides[side], peers)
    }

    /// Puts this process's starts into side 0, and returns the first of them in ascending order.
    pub fn seed(&mut self) -> Result<Vec<u64>> {
        let (space, own) = (self.sweep.space(), self.sweep.own_words(0));
        let by_rows = space.start_rows(self.threads)?.map(|start_rows| {
            let row_words = space.layout().row_words as usize;
            let task_words = SUM_TASK_WORDS.next_multiple_of(row_words);
            let tasks = own
                .clone()
                .step_by(task_words)
                .zip(self.sides[0][own.clone()].chunks_mut(task_words));
            threads::map(self.threads, tasks, |(first, words)| {
                let rows = (first / row_words..).zip(words.chunks_mut(row_words));
                rows.for_each(|(row, bits)| start_rows(row, bits));
                Ok(Isa::best().population(words))
            })
        });
        if let Some(populations) = by_rows {
            self.populations[0] = populations?.iter().sum();
            self.sweep.recount(0, &self.sides[0], own.clone());
            return Ok(set_bits(own.start, &self.sides[0][own]).take(MAX_ANTIPODES).collect());
        }
        let mut starts = self.space().starts();
        starts.retain(|start| own.contains(&((start / 64) as usize)));
        for &start in &starts {
            if set_bit(&mut self.sides[0], start) {
                let word = (start / 64) as usize;
                self.sweep.recount(0, &self.sides[0], word..word + 1);
                self.populations[0] += 1;
            }
        }
        Ok(starts)
    }

    /// Fills `side` from the word `done` on, until that is finished or a checkpoint is due. `before`
    /// is its population after its last layer. Returns whether it is finished.
    pub fn fill(
        &mut self,
        side: usize,
        before: u64,
        done: &mut usize,
        progress: &Progress,
    ) -> Result<bool> {
        let [destination, source] =
            self.sides.get_disjoint_mut([side, 1 - side]).expect("two sides");
        let destination = &mut destination[self.sweep.own_words(side)];
        let (populations, words) = ([self.populations[1 - side], before], destination.len());
        let pushed =
            self.sparse_layer.take().and_then(|layer| self.sweep.push(side, &layer, destination));
        if let Some(layer) = &pushed {
            (self.populations[side], *done) = (populations[0] + layer.len() as u64, words);
        } else {
            self.populations[side] +=
                self.sweep.step(Step { side, source, destination, populations, done }, progress)?;
        }
        let gained = self.populations[side].saturating_sub(populations[0]);
        if *done == words && self.sweep.is_sparse(side, gained) {
            self.sparse_layer = Some(pushed.unwrap_or_else(|| self.new_bits(side).collect()));
        }
        Ok(*done == words)
    }

    /// A sum over the [`new_bits`](Self::new_bits).
    pub fn sum_over_newest(&self, side: usize, sum: &BitSum) -> Result<u64> {
        let newest = self.newest(side);
        let row_words = self.space().layout().row_words as usize;
        let task_words = SUM_TASK_WORDS.next_multiple_of(row_words);
        let own = self.sweep.own_words(side);
        let sums = threads::map(self.threads, own.clone().step_by(task_words), |first| {
            let rows = first / row_words..own.end.min(first + task_words) / row_words;
            let (mut bits, mut so_far) = (vec![0; row_words], 0);
            for row in rows.filter(|&row| (sum.has_row)(row)) {
                newest.read(row * row_words..(row + 1) * row_words, &mut bits)?;
                if bits.iter().any(|&word| word != 0) {
                    so_far += (sum.of_row)(row, &bits);
                }
            }
            Ok(so_far)
        })?;
        Ok(sums.iter().sum())
    }

    pub fn preview(&self, side: usize) -> Result<Vec<u64>> {
        self.sweep.preview(side, &self.sides[1 - side], &self.sides[side])
    }

    /// Writes a side to a file. For an unfinished layer, `done` is the number of words swept so far.
    pub fn store(
        &mut self,
        side: usize,
        done: Option<usize>,
        run: &RunDir,
    ) -> Result<(StoredArray, DataFile)> {
        let mut words = self.sweep.own_words(side);
        if let (Some(done), true) = (done, self.sweep.is_in_order()) {
            words.end = words.start + done;
        }
        self.sides[side].store(words, done.is_none(), run, self.threads)
    }

    pub fn load(
        &mut self,
        side: usize,
        stored: &StoredArray,
        done: Option<usize>,
        run: &RunDir,
    ) -> Result<()> {
        let (array, own) = (&mut self.sides[side], self.sweep.own_words(side));
        if stored.words > own.len() {
            return Err(stored::wrong_size(&run.files()));
        }
        array.load(own.start, stored, &run.files(), done.is_none(), self.threads)?;
        self.populations[side] = stored.segments.iter().map(|&(_, population)| population).sum();
        self.sweep.recount(side, array, own.start..own.start + stored.words);
        Ok(())
    }

    /// The file that the side lives in, if it is not in memory.
    pub fn file(&self, side: usize) -> Option<&DataFile> {
        self.sides[side].file.as_ref()
    }

    /// Moves the destination to a new file, and leaves the old one as it is.
    pub fn move_to_new_file(&mut self, side: usize, run: &RunDir) -> Result<()> {
        let mut copy = Array::empty(self.sides[side].len() as u64, Some(run))?;
        copy.copy_from_slice(&self.sides[side]);
        self.sides[side] = copy;
        Ok(())
    }
}

impl Drop for ContiguousArrays {
    fn drop(&mut self) {
        self.sides.iter_mut().for_each(|side| side.free_pages(self.threads));
    }
}

/// What one array has and the other lacks, or in a bipartite layout all that it has.
#[derive(Clone, Copy)]
pub struct Gain<'a> {
    now: &'a [u64],
    before: Option<&'a [u64]>,
    changed: Option<&'a [bool]>,
    row_words: usize,
}

impl NewestLayer for Gain<'_> {
    fn may_meet(&self, words: Range<usize>) -> bool {
        let rows = words.start / self.row_words..words.end / self.row_words;
        self.changed.is_none_or(|changed| changed[rows].contains(&true))
    }

    fn read(&self, words: Range<usize>, into: &mut [u64]) -> Result<()> {
        into.copy_from_slice(&self.now[words.clone()]);
        if let Some(before) = self.before {
            into.iter_mut().zip(&before[words]).for_each(|(word, before)| *word &= !before);
        }
        Ok(())
    }
}
