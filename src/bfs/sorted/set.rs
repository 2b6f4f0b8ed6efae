//! A set of states on disk, and how sets are cut into ranges of keys for the threads.

use serde::{Deserialize, Serialize};

use super::bucket::Bucket;
use super::reader::KeyRange;
use crate::error::Result;
use crate::space::Key;

/// Ascending records with distinct keys, in buckets that follow one another.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Set {
    pub buckets: Vec<Bucket>,
}

impl Set {
    pub fn records(&self) -> u64 {
        self.buckets.iter().map(|bucket| bucket.records).sum()
    }

    /// Orders buckets that were gathered from several ranges of keys.
    pub fn sort<K: Key>(&mut self) {
        self.buckets.sort_by_cached_key(|bucket| bucket.first.get::<K>());
    }
}

/// Ascending records with distinct keys, wherever they are.
#[derive(Clone, Copy)]
pub enum Source<'a, K> {
    Memory(&'a [K]),
    Disk(&'a Set),
}

impl<K: Key> Source<'_, K> {
    pub fn records(&self) -> u64 {
        match self {
            Self::Memory(records) => records.len() as u64,
            Self::Disk(set) => set.records(),
        }
    }

    /// Appends up to about `count` evenly spread records, each with the number that it stands for.
    fn sample(&self, count: usize, out: &mut Vec<(K, u64)>) -> Result<()> {
        let stride = self.records().div_ceil(count as u64).max(1);
        match self {
            Self::Memory(records) => {
                out.extend(
                    records.chunks(stride as usize).map(|part| (part[0], part.len() as u64)),
                );
            }
            Self::Disk(set) => {
                let mut samples: Vec<(K, u64)> = Vec::new();
                for bucket in &set.buckets {
                    for entry in bucket.read_index::<K>()? {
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

/// Cuts all keys into at most `parts` ranges that hold ever fewer records of `sources`, so that workers
/// end together. The cuts come from the records themselves, so it does not matter how skewed the keys are.
pub fn partition<K: Key>(
    sources: &[Source<K>],
    parts: usize,
    payload: K,
) -> Result<Vec<KeyRange<K>>> {
    let mut samples = Vec::new();
    if parts > 1 {
        sources.iter().try_for_each(|source| source.sample(8 * parts, &mut samples))?;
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
