//! The position of a pass. It is not generic in the key, so a manifest can store it directly.

use serde::{Deserialize, Serialize};
use strata_core::space::{Key, Tally};

use super::keys::{KeyRange, StoredKey};
use super::set::RecordSet;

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
