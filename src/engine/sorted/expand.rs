//! Gathers the successors of a layer as sorted *spills* on disk, and a last buffer per worker.

use super::Context;
use super::block::{Encoder, Life};
use super::bucket::BucketWriter;
use super::pass::{Codec, Pass};
use super::records;
use super::set::{Set, Source};
use crate::error::Result;
use crate::machine::memory::Mapped;
use crate::machine::threads;
use crate::space::{Key, Space};

/// Expansion writes no file per range, so it can share its work out finely.
const RANGES_PER_WORKER: usize = 32;

/// The bytes of states that are expanded at a time; their successors should stay in the cache.
const STEP_BYTES: usize = 2048;

/// One worker's successors, of which any may be repeats.
pub struct Gatherer<K> {
    buffer: Mapped<K>,
    filled: usize,
    spills: Vec<Set<K>>,
}

impl<K: Key> Gatherer<K> {
    pub fn new(records: usize) -> Result<Self> {
        Ok(Self { buffer: Mapped::zeroed(records)?, filled: 0, spills: Vec::new() })
    }

    pub fn add(
        &mut self,
        mut records: &[K],
        context: Context<K>,
        encoder: &mut Encoder,
    ) -> Result<()> {
        while !records.is_empty() {
            if self.filled == self.buffer.len() {
                let sorted = records::sort(&mut self.buffer, context.payload);
                let mut writer = BucketWriter::new(context, encoder, Life::Spill);
                writer.write(&self.buffer[..sorted])?;
                self.spills.push(Set { buckets: writer.finish()? });
                self.filled = 0;
            }
            let (now, later) = records.split_at(records.len().min(self.buffer.len() - self.filled));
            self.buffer[self.filled..][..now.len()].copy_from_slice(now);
            (self.filled, records) = (self.filled + now.len(), later);
        }
        Ok(())
    }
}

/// Adds the successors of `layer`, pruned if `moves` is given, to the gatherers.
pub fn expand<K: Key>(
    context: Context<K>,
    space: &dyn Space<Key = K>,
    layer: &Set<K>,
    moves: Option<u32>,
    workers: (&mut [Codec], &mut [Gatherer<K>]),
) -> Result<()> {
    let mut workers: Vec<_> = std::iter::zip(workers.0, workers.1).collect();
    let pass = Pass { context, name: "expanding", plus: &[Source::Disk(layer)], minus: &[] };
    pass.run_in(RANGES_PER_WORKER, &mut workers, |(codec, gatherer), mut stream| {
        let mut successors = Vec::new();
        while let Some(batch) = stream.next(&mut codec.decoder)? {
            for states in batch.chunks(STEP_BYTES.div_ceil(size_of::<K>())) {
                successors.clear();
                space.expand_all(states, moves, &mut successors);
                gatherer.add(&successors, context, &mut codec.encoder)?;
            }
        }
        Ok(())
    })?;
    Ok(())
}

/// What the gatherers held: their spills, and their buffers in order.
pub type Gathered<'a, K> = (Vec<Set<K>>, Vec<Source<'a, K>>);

/// Empties the gatherers.
pub fn collect<K: Key>(gatherers: &mut [Gatherer<K>], payload: K) -> Result<Gathered<'_, K>> {
    let spills = gatherers.iter_mut().flat_map(|gatherer| gatherer.spills.drain(..)).collect();
    let buffers: Vec<&mut [K]> = gatherers
        .iter_mut()
        .filter(|gatherer| gatherer.filled > 0)
        .map(|gatherer| &mut gatherer.buffer[..std::mem::take(&mut gatherer.filled)])
        .collect();
    let sorted = threads::map(buffers.len().max(1), buffers, |buffer| {
        let length = records::sort(buffer, payload);
        Ok(Source::Memory(&buffer[..length]))
    })?;
    Ok((spills, sorted))
}
