//! Gathers the successors of a layer as sorted *spills* on disk, and a last buffer per worker.

use super::block::{Encoder, Life};
use super::bucket::BucketWriter;
use super::cursor::{Cursor, Harvest};
use super::pass::{Codec, Pass};
use super::records;
use super::set::{Set, Source};
use super::{Budget, Context};
use crate::error::Result;
use crate::machine::memory::Mapped;
use crate::machine::threads;
use crate::space::{Key, Space};

/// Expansion writes no file per range, so it can share its work out finely.
const RANGES_PER_WORKER: usize = 32;

/// One worker's successors, of which any may be repeats.
pub struct Gatherer<K> {
    buffer: Mapped<K>,
    scratch: Mapped<u64>,
    filled: usize,
    is_sorted: bool,
    pub spills: Vec<Set>,
}

impl<K: Key> Gatherer<K> {
    pub fn new(records: usize) -> Result<Self> {
        Ok(Self {
            buffer: Mapped::zeroed(records)?,
            scratch: Mapped::zeroed(records * Budget::scratch_bytes::<K>() / 8)?,
            filled: 0,
            is_sorted: true,
            spills: Vec::new(),
        })
    }

    pub fn add(
        &mut self,
        mut records: &[K],
        context: Context<K>,
        encoder: &mut Encoder,
    ) -> Result<()> {
        while !records.is_empty() {
            if self.filled == self.buffer.len() {
                self.spill(context, encoder)?;
            }
            let (now, later) = records.split_at(records.len().min(self.buffer.len() - self.filled));
            self.buffer[self.filled..][..now.len()].copy_from_slice(now);
            (self.filled, self.is_sorted, records) = (self.filled + now.len(), false, later);
        }
        Ok(())
    }

    pub fn clear(&mut self) {
        self.filled = 0;
    }

    fn sort(&mut self, payload: K) -> &[K] {
        if !std::mem::replace(&mut self.is_sorted, true) {
            self.filled =
                records::sort(&mut self.buffer[..self.filled], &mut self.scratch, payload);
        }
        &self.buffer[..self.filled]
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
) -> Result<()> {
    let mut workers: Vec<_> = std::iter::zip(workers.0, workers.1).collect();
    let layer = [Source::Disk(layer)];
    let pass =
        Pass { ranges_per_worker: RANGES_PER_WORKER, ..Pass::new(context, "expanding", &layer) };
    pass.run(cursor, &mut workers, &|(codec, gatherer), stream| {
        let mut successors = Vec::new();
        while let Some(batch) = stream.next(&mut codec.decoder)? {
            for states in batch.chunks(context.budget.step_records) {
                successors.clear();
                space.expand_all(states, moves, &mut successors);
                gatherer.add(&successors, context, &mut codec.encoder)?;
            }
        }
        Ok(Harvest::default())
    })?;
    Ok(())
}

/// The buffers that hold anything, in order.
pub fn sorted<K: Key>(gatherers: &mut [Gatherer<K>], payload: K) -> Result<Vec<Source<'_, K>>> {
    let busy: Vec<_> = gatherers.iter_mut().filter(|gatherer| gatherer.filled > 0).collect();
    threads::map(busy.len().max(1), busy, |gatherer| Ok(Source::Memory(gatherer.sort(payload))))
}

/// Turns the buffers into spills, for a checkpoint.
pub fn spill_all<K: Key>(
    context: Context<K>,
    codecs: &mut [Codec],
    gatherers: &mut [Gatherer<K>],
) -> Result<()> {
    let busy: Vec<_> = gatherers.iter_mut().filter(|gatherer| gatherer.filled > 0).collect();
    threads::share(codecs, busy, |codec, gatherer| gatherer.spill(context, &mut codec.encoder))?;
    Ok(())
}
