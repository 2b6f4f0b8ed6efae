//! A set of states on disk, and how sets are cut into ranges of keys for the threads.

use serde::{Deserialize, Serialize};
use strata_core::error::Result;
use strata_core::machine::threads;
use strata_core::space::Key;

use super::bucket::Bucket;
use super::keys::KeyRange;

const SAMPLES_PER_RANGE: usize = 48;

/// It pays to wake a thread for reading the indexes of so many buckets, or for deleting them.
const BUCKETS_PER_THREAD: usize = 8;

/// Ascending records with distinct keys, in buckets that follow one another.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RecordSet {
    pub buckets: Vec<Bucket>,
}

impl RecordSet {
    pub fn records(&self) -> u64 {
        self.buckets.iter().map(|bucket| bucket.records).sum()
    }

    /// Drops the buckets on up to so many `threads`, since deleting a file takes time for each of its pages.
    pub fn delete(self, threads: usize) -> Result<()> {
        let threads = self.buckets.len().div_ceil(BUCKETS_PER_THREAD).clamp(1, threads);
        threads::drop_all(threads, self.buckets)
    }

    /// Sorts buckets that were written for several ranges of keys.
    pub fn sort(&mut self) {
        self.buckets.sort_by(|a, b| a.first.compare(&b.first));
    }
}

/// Ascending records with distinct keys, in memory or on disk.
#[derive(Clone, Copy)]
pub enum Source<'a, K> {
    Memory(&'a [K]),
    Disk(&'a RecordSet),
}

impl<K: Key> Source<'_, K> {
    pub fn records(&self) -> u64 {
        match self {
            Self::Memory(records) => records.len() as u64,
            Self::Disk(set) => set.records(),
        }
    }

    /// Appends a record for about every `stride`, each with the number of records that it represents.
    fn sample(&self, stride: u64, threads: usize, out: &mut Vec<(K, u64)>) -> Result<()> {
        match self {
            Self::Memory(records) => {
                // Sources are alike, so each begins its samples elsewhere.
                let skipped = (out.len() as u64).wrapping_mul(0x9e37_79b9) % stride;
                let (first, rest) = records.split_at(records.len().min(skipped as usize + 1));
                let parts = first.chunks(first.len().max(1)).chain(rest.chunks(stride as usize));
                out.extend(parts.map(|part| (part[0], part.len() as u64)));
            }
            Self::Disk(set) => {
                let mut samples: Vec<(K, u64)> = Vec::new();
                for buckets in set.buckets.chunks(BUCKETS_PER_THREAD * threads) {
                    let threads = buckets.len().div_ceil(BUCKETS_PER_THREAD);
                    for entry in threads::map(threads, buckets, Bucket::read_index::<K>)?.concat() {
                        match samples.last_mut() {
                            Some((_, weight)) if *weight < stride => {
                                *weight += u64::from(entry.records)
                            }
                            _ => samples.push((entry.first, entry.records.into())),
                        }
                    }
                }
                out.append(&mut samples);
            }
        }
        Ok(())
    }
}

/// Partitions the keys into at most `parts` ranges with decreasing numbers of records from
/// `sources`, so that the workers finish together. The boundaries are sampled from the records, so
/// skewed keys do no harm.
pub fn partition<K: Key>(
    sources: &[Source<K>],
    parts: usize,
    payload: K,
    threads: usize,
) -> Result<Vec<KeyRange<K>>> {
    let mut samples = Vec::new();
    if parts > 1 {
        let records = sources.iter().map(Source::records).sum::<u64>();
        let stride = records.div_ceil((SAMPLES_PER_RANGE * parts) as u64).max(1);
        sources.iter().try_for_each(|source| source.sample(stride, threads, &mut samples))?;
    }
    samples.sort_unstable();
    let total = samples.iter().map(|&(_, weight)| weight).sum::<u64>() as f64;
    let after = |ranges: usize| total * (1.0 - (1.0 - ranges as f64 / parts as f64).powi(2));

    let (mut ranges, mut from, mut passed) = (Vec::new(), K::zeroed(), 0);
    for (record, weight) in samples {
        let key = record & !payload;
        if passed as f64 >= after(ranges.len() + 1) && key > from {
            ranges.push(KeyRange { from, to: Some(key) });
            from = key;
        }
        passed += weight;
    }
    ranges.push(KeyRange { from, to: None });
    Ok(ranges)
}
