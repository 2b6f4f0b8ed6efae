//! A pass: all workers stream a combination of sets, each taking a range of keys at a time.
//!
//! When a checkpoint is due, every stream ends early. The pass notes in its [`Cursor`] what is left
//! and pauses; called again, in this process or a later one, it does the rest.

use super::Context;
use super::block::{Decoder, Encoder, Life};
use super::bucket::BucketWriter;
use super::cursor::{Cursor, PassResult, StoredKey};
use super::set::{Set, Source, partition};
use super::stream::Stream;
use crate::cluster::{Halt, LocalPause, Pausable};
use crate::error::Result;
use crate::machine::threads;
use crate::space::Key;

/// Ranges per worker: enough to even out the load, and few enough to keep the buckets large.
const RANGES_PER_WORKER: usize = 6;

/// A worker's zstd contexts.
pub struct Codec {
    pub encoder: Encoder,
    pub decoder: Decoder,
}

impl Codec {
    pub fn new() -> Self {
        Self { encoder: Encoder::new(), decoder: Decoder::new() }
    }
}

/// The states that are in some source of `plus`, in none of `minus`, and in `also` if that is given.
pub struct Pass<'a, K: Key> {
    pub context: Context<'a, K>,
    /// What the progress display calls it.
    pub name: &'static str,
    pub plus: &'a [Source<'a, K>],
    pub minus: &'a [Source<'a, K>],
    pub also: Option<Source<'a, K>>,
    pub ranges_per_worker: usize,
}

type Consume<'c, W, K> = dyn Fn(&mut W, &mut Stream<K>) -> Result<PassResult> + Sync + 'c;
type Edit<'e, K> = dyn Fn(&mut Vec<K>, &mut PassResult) + Sync + 'e;

impl<'a, K: Key> Pass<'a, K> {
    pub fn new(context: Context<'a, K>, name: &'static str, plus: &'a [Source<'a, K>]) -> Self {
        Self { context, name, plus, minus: &[], also: None, ranges_per_worker: RANGES_PER_WORKER }
    }

    /// Gives `consume` the stream of each range that is left. It may leave a stream early, and then
    /// has no more use for that range. At the end the cursor is as new.
    pub fn run<W: Send>(
        &self,
        cursor: &mut Cursor,
        workers: &mut [W],
        consume: &Consume<W, K>,
    ) -> Pausable<PassResult> {
        let Context { budget, payload, progress, .. } = self.context;
        let sources = [self.plus, self.minus, self.also.as_slice()].concat();
        let records = sources.iter().map(Source::records).sum();
        progress.begin(self.name, records, cursor.read);
        // Each range decodes a block of each source that reaches beyond it, so none should be small.
        let least = (2 + 2 * sources.len()) * budget.block_records;
        let most = if workers.len() == 1 { 1 } else { self.ranges_per_worker * workers.len() };
        let ranges = partition(&sources, (records as usize / least).clamp(1, most), payload)?;
        let ranges = cursor.clip(ranges);

        let parts = threads::share(workers, progress.until_pause(&ranges), |worker, &range| {
            let mut stream = Stream::new(self.context, self.plus, self.minus, range);
            if let Some(also) = self.also {
                stream = stream.without(Stream::new(self.context, self.plus, &[also], range));
            }
            Ok((consume(worker, &mut stream)?, stream.rest().map(|from| range.from(from))))
        })?;
        let untouched = ranges[parts.len()..].iter().copied();
        let is_paused = cursor.leave(parts.iter().filter_map(|part| part.1).chain(untouched));
        parts.into_iter().for_each(|(harvest, _)| cursor.harvest.add::<K>(harvest));
        if is_paused {
            cursor.read = progress.done();
            return Err(Halt::Paused(LocalPause));
        }
        let mut harvest = std::mem::take(cursor).harvest;
        harvest.written.sort::<K>();
        Ok(harvest)
    }

    /// Writes the states as a new set. `edit` sees each batch first.
    pub fn write(
        &self,
        cursor: &mut Cursor,
        codecs: &mut [Codec],
        life: Life,
        edit: &Edit<K>,
    ) -> Pausable<PassResult> {
        self.run(cursor, codecs, &|Codec { encoder, decoder }, stream| {
            let mut writer = BucketWriter::new(self.context, encoder, life);
            let (mut batch, mut harvest) = (Vec::new(), PassResult::default());
            while let Some(records) = stream.next(decoder)? {
                records.clone_into(&mut batch);
                edit(&mut batch, &mut harvest);
                writer.write(&batch)?;
            }
            Ok(PassResult { written: writer.finish()?, ..harvest })
        })
    }

    /// The number of records.
    pub fn count(&self, cursor: &mut Cursor, codecs: &mut [Codec]) -> Pausable<u64> {
        let counted = self.run(cursor, codecs, &|codec, stream| {
            let mut harvest = PassResult::default();
            while let Some(batch) = stream.next(&mut codec.decoder)? {
                harvest.tally.states += batch.len() as u64;
            }
            Ok(harvest)
        })?;
        Ok(counted.tally.states)
    }

    /// The least record that `pick` finds in a batch.
    pub fn find(
        &self,
        cursor: &mut Cursor,
        codecs: &mut [Codec],
        pick: &(dyn Fn(&[K]) -> Option<K> + Sync),
    ) -> Pausable<Option<K>> {
        let searched = self.run(cursor, codecs, &|codec, stream| {
            while let Some(batch) = stream.next(&mut codec.decoder)? {
                if let Some(record) = pick(batch) {
                    let found = Some(StoredKey::new(record));
                    return Ok(PassResult { found, ..PassResult::default() });
                }
            }
            Ok(PassResult::default())
        })?;
        Ok(searched.found.map(|record| record.get()))
    }
}

pub fn on_disk<K: Key>(sets: &[Set]) -> Vec<Source<'_, K>> {
    sets.iter().map(Source::Disk).collect()
}
