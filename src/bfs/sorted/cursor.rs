//! The position of a pass. It is not generic in the key, so a manifest can store it directly.

use serde::{Deserialize, Serialize};

use super::reader::KeyRange;
use super::set::RecordSet;
use crate::space::{Key, Tally};

/// The bytes of a record.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredKey(#[serde(with = "hex::serde")] Vec<u8>);

impl StoredKey {
    pub fn new<K: Key>(key: K) -> Self {
        Self(bytemuck::bytes_of(&key).to_vec())
    }

    pub fn get<K: Key>(&self) -> K {
        let (mut key, length) = (K::zeroed(), self.0.len().min(size_of::<K>()));
        bytemuck::bytes_of_mut(&mut key)[..length].copy_from_slice(&self.0[..length]);
        key
    }

    /// Compares two records of one width as integers.
    pub fn compare(&self, other: &Self) -> std::cmp::Ordering {
        self.0.iter().rev().cmp(other.0.iter().rev())
    }
}

/// Records of one width, with no allocation for each. They are stored as a list of [`StoredKey`].
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "Vec<StoredKey>")]
pub struct StoredKeys {
    key_bytes: usize,
    bytes: Vec<u8>,
}

impl StoredKeys {
    pub fn push<K: Key>(&mut self, key: K) {
        self.key_bytes = size_of::<K>();
        self.bytes.extend_from_slice(bytemuck::bytes_of(&key));
    }

    pub fn iter<K: Key>(&self) -> impl DoubleEndedIterator<Item = K> + ExactSizeIterator {
        self.bytes.chunks_exact(size_of::<K>()).map(bytemuck::pod_read_unaligned)
    }
}

impl From<Vec<StoredKey>> for StoredKeys {
    fn from(keys: Vec<StoredKey>) -> Self {
        let key_bytes = keys.first().map_or(0, |key| key.0.len());
        Self { key_bytes, bytes: keys.into_iter().flat_map(|key| key.0).collect() }
    }
}

impl Serialize for StoredKeys {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.bytes.chunks(self.key_bytes.max(1)).map(hex::encode))
    }
}

/// The result of a pass over some ranges of keys.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PassResult {
    pub written: RecordSet,
    pub tally: Tally,
    /// The least record that was sought and found.
    pub found: Option<StoredKey>,
}

impl PassResult {
    /// Adds the result for other, disjoint ranges of keys.
    pub fn add<K: Key>(&mut self, other: Self) {
        self.written.buckets.extend(other.written.buckets);
        self.tally += other.tally;
        self.found =
            self.found.take().into_iter().chain(other.found).min_by_key(StoredKey::get::<K>);
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct PassCursor {
    /// The remaining ranges of keys, ascending. Empty if the pass has not begun.
    left: Vec<(StoredKey, Option<StoredKey>)>,
    /// The records that have been read, for the display.
    pub read: u64,
    #[serde(rename = "harvest")]
    pub result: PassResult,
}

impl PassCursor {
    /// The parts of `ranges` that are left.
    pub fn clip<K: Key>(&self, ranges: Vec<KeyRange<K>>) -> Vec<KeyRange<K>> {
        if self.left.is_empty() {
            return ranges;
        }
        let overlaps = |(from, to): &(StoredKey, Option<StoredKey>)| {
            let left = KeyRange { from: from.get(), to: to.as_ref().map(StoredKey::get) };
            ranges.iter().filter_map(move |range| range.overlap(left))
        };
        self.left.iter().flat_map(overlaps).collect()
    }

    /// Records the ascending `ranges` that remain, and returns whether there are any.
    pub fn set_remaining<K: Key>(&mut self, ranges: impl Iterator<Item = KeyRange<K>>) -> bool {
        self.left.clear();
        for range in ranges {
            let end = range.to.map(StoredKey::new);
            match self.left.last_mut() {
                Some((_, to)) if to.as_ref().map(StoredKey::get) == Some(range.from) => *to = end,
                _ => self.left.push((StoredKey::new(range.from), end)),
            }
        }
        !self.left.is_empty()
    }
}
