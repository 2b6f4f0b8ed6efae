//! A pass: all workers stream a combination of sets, each taking a range of keys at a time.
//!
//! When a checkpoint is due, every stream ends early. The pass records the remaining ranges in its
//! [`PassCursor`] and pauses. The next call, in this session or a later one, does the rest.

use strata_cluster::{Halt, LocalPause, Pausable};
use strata_core::error::Result;
use strata_core::machine::threads;
use strata_core::space::{Key, Tally};

use super::PassContext;
use super::block::{BlockKind, Decoder, Encoder};
use super::bucket::BucketWriter;
use super::cursor::{PassCursor, PassResult};
use super::keys::StoredKey;
use super::set::{RecordSet, Source, partition};
use super::stream::Stream;

/// Ranges per worker: enough to even out the load, and few enough to keep the buckets large.
const RANGES_PER_WORKER: usize = 6;

/// Expansion writes no file per range, so it can share its work out finely.
const EXPANDED_RANGES_PER_WORKER: usize = 32;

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

/// A pass over the states that are in some source of `plus`, in none of `minus`, and in `intersect`
/// if that is given.
pub struct Pass<'a, K: Key> {
    pub context: PassContext<'a, K>,
    /// What the progress display calls it.
    pub name: &'static str,
    pub plus: &'a [Source<'a, K>],
    pub minus: &'a [Source<'a, K>],
    pub intersect: Option<Source<'a, K>>,
    /// Whether the work on a record is far more than reading it.
    pub is_expansion: bool,
}

type Consume<'c, W, K> = dyn Fn(&mut W, &mut Stream<K>) -> Result<PassResult> + Sync + 'c;
pub type Pick<'p, K> = dyn Fn(&[K]) -> Result<Option<K>> + Sync + 'p;
type Edit<'e, K> = dyn Fn(&mut Vec<K>, &mut PassResult) -> Result<()> + Sync + 'e;

impl<'a, K: Key> Pass<'a, K> {
    pub fn new(context: PassContext<'a, K>, name: &'static str, plus: &'a [Source<'a, K>]) -> Self {
        Self { context, name, plus, minus: &[], intersect: None, is_expansion: false }
    }

    /// Calls `consume` with the stream of each remaining range. If `consume` returns before the end
    /// of a stream, that range counts as done. A completed pass resets the cursor.
    pub fn run<W: Send>(
        &self,
        cursor: &mut PassCursor,
        workers: &mut [W],
        consume: &Consume<W, K>,
    ) -> Pausable<PassResult> {
        let PassContext { budget, payload, progress, .. } = self.context;
        let sources = [self.plus, self.minus, self.intersect.as_slice()].concat();
        let records = sources.iter().map(Source::records).sum();
        progress.begin(self.name, records, cursor.read);
        // Each range decodes, from each set on disk, a block that extends beyond the range, so no range
        // should be small.
        let on_disk = sources.iter().filter(|source| matches!(source, Source::Disk(_))).count();
        let (least_blocks, per_worker) = match self.is_expansion {
            true => (1, EXPANDED_RANGES_PER_WORKER),
            false => (2 + 2 * on_disk, RANGES_PER_WORKER),
        };
        let least = least_blocks * budget.block_records;
        let most = if workers.len() == 1 { 1 } else { per_worker * workers.len() };
        let ranges =
            partition(&sources, (records as usize / least).clamp(1, most), payload, workers.len())?;
        let ranges = cursor.clip(ranges);

        let parts = threads::share(workers, progress.until_pause(&ranges), |worker, &range| {
            let mut stream = Stream::new(self.context, self.plus, self.minus, range);
            if let Some(intersect) = self.intersect {
                stream = stream.without(Stream::new(self.context, self.plus, &[intersect], range));
            }
            Ok((consume(worker, &mut stream)?, stream.paused_at().map(|from| range.from(from))))
        })?;
        let untouched = ranges[parts.len()..].iter().copied();
        let is_paused =
            cursor.set_remaining(parts.iter().filter_map(|part| part.1).chain(untouched));
        parts.into_iter().for_each(|(result, _)| cursor.result.add::<K>(result));
        if is_paused {
            cursor.read = progress.done();
            return Err(Halt::Paused(LocalPause));
        }
        let mut result = std::mem::take(cursor).result;
        result.written.sort();
        Ok(result)
    }

    /// Writes the states as a new set. `edit` sees each batch first.
    pub fn write(
        &self,
        cursor: &mut PassCursor,
        codecs: &mut [Codec],
        kind: BlockKind,
        edit: &Edit<K>,
    ) -> Pausable<PassResult> {
        self.run(cursor, codecs, &|Codec { encoder, decoder }, stream| {
            let mut writer = BucketWriter::new(self.context, encoder, kind);
            let (mut batch, mut result) = (Vec::new(), PassResult::default());
            while let Some(records) = stream.next(decoder)? {
                records.clone_into(&mut batch);
                let (first, before) = (batch[0], (result.tally, result.found.clone()));
                edit(&mut batch, &mut result)?;
                if self.context.progress.has_failed() {
                    (result.tally, result.found) = before;
                    stream.pause_at(first);
                    break;
                }
                writer.write(&batch)?;
            }
            Ok(PassResult { written: RecordSet { buckets: writer.finish()? }, ..result })
        })
    }

    /// The sum of what `tally` gives for each record.
    pub fn count(
        &self,
        cursor: &mut PassCursor,
        codecs: &mut [Codec],
        tally: &(dyn Fn(K) -> Tally + Sync),
    ) -> Pausable<Tally> {
        let counted = self.run(cursor, codecs, &|codec, stream| {
            let mut result = PassResult::default();
            while let Some(batch) = stream.next(&mut codec.decoder)? {
                batch.iter().for_each(|&record| result.tally += tally(record));
            }
            Ok(result)
        })?;
        Ok(counted.tally)
    }

    /// The least record that `pick` finds in a batch.
    pub fn find(
        &self,
        cursor: &mut PassCursor,
        codecs: &mut [Codec],
        pick: &Pick<K>,
    ) -> Pausable<Option<K>> {
        let searched = self.run(cursor, codecs, &|codec, stream| {
            while let Some(batch) = stream.next(&mut codec.decoder)? {
                if let Some(record) = pick(batch)? {
                    let found = Some(StoredKey::new(record));
                    return Ok(PassResult { found, ..PassResult::default() });
                }
            }
            Ok(PassResult::default())
        })?;
        Ok(searched.found.map(|record| record.get()))
    }
}

pub fn on_disk<K: Key>(sets: &[RecordSet]) -> Vec<Source<'_, K>> {
    sets.iter().map(Source::Disk).collect()
}
