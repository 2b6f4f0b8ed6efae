//! Ranges of keys, and keys in the form that a manifest stores.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use strata_core::space::Key;

/// The half-open range of keys `from..to`. Neither end has a payload.
#[derive(Debug, Clone, Copy)]
pub struct KeyRange<K> {
    pub from: K,
    pub to: Option<K>,
}

impl<K: Key> KeyRange<K> {
    pub fn from(self, from: K) -> Self {
        Self { from, ..self }
    }

    pub fn overlap(self, other: Self) -> Option<Self> {
        let (from, to) = (self.from.max(other.from), self.to.into_iter().chain(other.to).min());
        to.is_none_or(|to| from < to).then_some(Self { from, to })
    }

    /// The indices of the ascending `items` whose `record` is within the range.
    pub fn within<T>(&self, items: &[T], record: impl Fn(&T) -> K) -> Range<usize> {
        let below = |key: K| items.partition_point(|item| record(item) < key);
        let (from, to) = (below(self.from), self.to.map_or(items.len(), below));
        // The ends could cross only if the items of a forged file were out of order.
        from.min(to)..to
    }

    /// The indices of the ascending `groups`, each given by its `first` record, that may overlap
    /// the range.
    pub fn overlapping<T>(&self, groups: &[T], first: impl Fn(&T) -> K) -> Range<usize> {
        let within = self.within(groups, first);
        within.start.saturating_sub(1)..within.end
    }
}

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
