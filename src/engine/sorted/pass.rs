//! A pass: all workers stream a combination of sets, each taking a range of keys at a time.

use super::Context;
use super::block::{Decoder, Encoder, Life};
use super::bucket::BucketWriter;
use super::reader::KeyRange;
use super::set::{Set, Source, partition};
use super::stream::Stream;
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

/// The states that are in some source of `plus` and in none of `minus`.
pub struct Pass<'a, K: Key> {
    pub context: Context<'a, K>,
    /// What the progress display calls it.
    pub name: &'static str,
    pub plus: &'a [Source<'a, K>],
    pub minus: &'a [Source<'a, K>],
}

impl<'a, K: Key> Pass<'a, K> {
    /// Gives `consume` the stream of each range, and returns its results in the order of the keys.
    pub fn run<W: Send, R: Send>(
        &self,
        workers: &mut [W],
        consume: impl Fn(&mut W, Stream<'a, K>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.run_in(RANGES_PER_WORKER, workers, consume)
    }

    /// [`run`](Self::run) with up to `ranges` ranges for each worker.
    pub fn run_in<W: Send, R: Send>(
        &self,
        ranges: usize,
        workers: &mut [W],
        consume: impl Fn(&mut W, Stream<'a, K>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let Context { budget, payload, meter, .. } = self.context;
        let sources = [self.plus, self.minus].concat();
        let records = sources.iter().map(Source::records).sum();
        meter.begin(self.name, records);
        // Each range decodes a block of each source that reaches beyond it, so none should be small.
        let least = (2 + 2 * sources.len()) * budget.block_records;
        let most = if workers.len() == 1 { 1 } else { ranges * workers.len() };
        let ranges = partition(&sources, (records as usize / least).clamp(1, most), payload)?;
        threads::share(workers, ranges, |worker, range: KeyRange<K>| {
            consume(worker, Stream::new(self.context, self.plus, self.minus, range))
        })
    }

    /// The number of records.
    pub fn count(&self, codecs: &mut [Codec]) -> Result<u64> {
        let counts = self.run(codecs, |codec, mut stream| {
            let mut records = 0;
            while let Some(batch) = stream.next(&mut codec.decoder)? {
                records += batch.len() as u64;
            }
            Ok(records)
        })?;
        Ok(counts.iter().sum())
    }

    /// Writes the states as a new set. `edit` sees each batch first, with a note for its range.
    pub fn write<N: Default + Send>(
        &self,
        codecs: &mut [Codec],
        life: Life,
        edit: impl Fn(&mut Vec<K>, &mut N) + Sync,
    ) -> Result<(Set<K>, Vec<N>)> {
        let parts = self.run(codecs, |Codec { encoder, decoder }, mut stream| {
            let mut writer = BucketWriter::new(self.context, encoder, life);
            let (mut batch, mut note) = (Vec::new(), N::default());
            while let Some(records) = stream.next(decoder)? {
                records.clone_into(&mut batch);
                edit(&mut batch, &mut note);
                writer.write(&batch)?;
            }
            Ok((writer.finish()?, note))
        })?;
        let (buckets, notes): (Vec<_>, _) = parts.into_iter().unzip();
        Ok((Set { buckets: buckets.concat() }, notes))
    }
}

pub fn on_disk<K: Key>(sets: &[Set<K>]) -> Vec<Source<'_, K>> {
    sets.iter().map(Source::Disk).collect()
}

/// Unites the smallest of `sets` until at most `most` are left, so that one pass can read them all.
pub fn reduce<K: Key>(
    context: Context<K>,
    codecs: &mut [Codec],
    sets: &mut Vec<Set<K>>,
    most: usize,
) -> Result<()> {
    while sets.len() > most {
        sets.sort_by_cached_key(|set| std::cmp::Reverse(set.records()));
        let smallest =
            sets.split_off(sets.len() - (sets.len() - most + 1).min(context.budget.fan_in));
        let pass = Pass { context, name: "merging", plus: &on_disk(&smallest), minus: &[] };
        sets.push(pass.write(codecs, Life::Spill, |_, ()| {})?.0);
    }
    Ok(())
}
