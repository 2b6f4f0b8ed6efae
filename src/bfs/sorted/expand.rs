//! Gathers the successors of a layer as sorted *spills* on disk, and a last buffer per worker.

use std::ops::Range;

use super::block::{Encoder, Life};
use super::bucket::BucketWriter;
use super::cursor::{Cursor, PassResult};
use super::pass::{Codec, Pass};
use super::records;
use super::set::{Set, Source};
use super::{Budget, Context};
use crate::cluster::Pausable;
use crate::error::Result;
use crate::machine::memory::Mapped;
use crate::machine::threads;
use crate::space::{Key, Space};

/// Expansion writes no file per range, so it can share its work out finely.
const RANGES_PER_WORKER: usize = 32;

/// One worker's successors, of which any may be repeats.
pub struct Gatherer<K> {
    /// It has `loose` records at its front. At its back, from the end down, it has an ascending `run`,
    /// which counts twice towards its size, so that the two can be merged in place.
    buffer: Mapped<K>,
    loose: usize,
    run: usize,
    scratch: Mapped<u64>,
    /// Where the records are once they have been sorted. None is added after that.
    sorted: Option<Range<usize>>,
    pub spills: Vec<Set>,
}

impl<K: Key> Gatherer<K> {
    pub fn new(records: usize) -> Result<Self> {
        let scratch = Mapped::zeroed(records * Budget::scratch_bytes::<K>() / 8)?;
        Ok(Self {
            buffer: Mapped::zeroed(records)?,
            loose: 0,
            run: 0,
            scratch,
            sorted: None,
            spills: Vec::new(),
        })
    }

    fn room(&self) -> usize {
        self.buffer.len() - self.loose - 2 * self.run
    }

    fn is_empty(&self) -> bool {
        self.loose + self.run == 0
    }

    pub fn add(
        &mut self,
        mut records: &[K],
        context: Context<K>,
        encoder: &mut Encoder,
    ) -> Result<()> {
        assert!(self.sorted.is_none());
        while !records.is_empty() {
            if self.room() == 0 {
                self.spill(context, encoder)?;
            }
            let (now, later) = records.split_at(records.len().min(self.room()));
            self.buffer[self.loose..][..now.len()].copy_from_slice(now);
            (self.loose, records) = (self.loose + now.len(), later);
        }
        Ok(())
    }

    /// Adds records to the run, and returns whether they fit there.
    fn extend_run(&mut self, records: &[K], payload: K) -> bool {
        let end = self.buffer.len() - self.run;
        let keys = self.buffer.get(end).into_iter().chain(records).map(|&record| record | payload);
        let fits = 2 * records.len() <= self.room() && keys.is_sorted_by(|a, b| a < b);
        if fits {
            self.buffer[..end]
                .iter_mut()
                .rev()
                .zip(records)
                .for_each(|(slot, &record)| *slot = record);
            self.run += records.len();
        }
        fits
    }

    pub fn clear(&mut self) {
        (self.loose, self.run, self.sorted) = (0, 0, None);
    }

    fn sort(&mut self, payload: K) -> &[K] {
        let sorted = self.sorted.get_or_insert_with(|| {
            let end = self.buffer.len() - self.run;
            let (front, run) = self.buffer.split_at_mut(end);
            let loose = records::sort(&mut front[..self.loose], &mut self.scratch, payload);
            records::unite_in_place(front, loose, run, payload)
        });
        &self.buffer[sorted.clone()]
    }

    fn spill(&mut self, context: Context<K>, encoder: &mut Encoder) -> Result<()> {
        let mut writer = BucketWriter::new(context, encoder, Life::Spill);
        writer.write(self.sort(context.payload))?;
        self.spills.push(writer.finish()?);
        self.clear();
        Ok(())
    }
}

/// Adds the successors of `layer`, pruned if `moves` is given, to the gatherers.
pub fn expand<K: Key>(
    context: Context<K>,
    space: &dyn Space<Key = K>,
    layer: &Set,
    moves: Option<u32>,
    cursor: &mut Cursor,
    workers: (&mut [Codec], &mut [Gatherer<K>]),
) -> Pausable<()> {
    let mut workers: Vec<_> = std::iter::zip(workers.0, workers.1).collect();
    let layer = [Source::Disk(layer)];
    let pass =
        Pass { ranges_per_worker: RANGES_PER_WORKER, ..Pass::new(context, "expanding", &layer) };
    pass.run(cursor, &mut workers, &|(codec, gatherer), stream| {
        let mut successors = Vec::new();
        while let Some(batch) = stream.next(&mut codec.decoder)? {
            for states in batch.chunks(context.budget.step_records) {
                successors.clear();
                let ascending = space.expand(states, moves, &mut successors);
                let (run, others) = successors.split_at(ascending);
                let loose =
                    if gatherer.extend_run(run, context.payload) { others } else { &successors };
                gatherer.add(loose, context, &mut codec.encoder)?;
            }
        }
        Ok(PassResult::default())
    })?;
    Ok(())
}

/// The buffers that hold anything, in order.
pub fn sorted<K: Key>(gatherers: &mut [Gatherer<K>], payload: K) -> Result<Vec<Source<'_, K>>> {
    let busy: Vec<_> = gatherers.iter_mut().filter(|gatherer| !gatherer.is_empty()).collect();
    threads::map(busy.len().max(1), busy, |gatherer| Ok(Source::Memory(gatherer.sort(payload))))
}

/// Turns the buffers into spills, for a checkpoint.
pub fn spill_all<K: Key>(
    context: Context<K>,
    codecs: &mut [Codec],
    gatherers: &mut [Gatherer<K>],
) -> Result<()> {
    let busy: Vec<_> = gatherers.iter_mut().filter(|gatherer| !gatherer.is_empty()).collect();
    threads::share(codecs, busy, |codec, gatherer| gatherer.spill(context, &mut codec.encoder))?;
    Ok(())
}
