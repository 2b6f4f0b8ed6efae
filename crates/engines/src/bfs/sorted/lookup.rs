//! Reads a set without a pass: single blocks for look-ups, or all of them in order.

use strata_core::error::Result;
use strata_core::space::Key;

use super::block::Decoder;
use super::bucket::{Bucket, Entry};
use super::set::RecordSet;

/// Takes a block's records, and returns whether it wants more.
pub type TakeRecords<'a, K> = dyn FnMut(&[K]) -> Result<bool> + 'a;

/// `payload` is the mask of the payload bits, which must stand for states.
pub struct SetReader<K> {
    payload: K,
    decoder: Decoder,
    bytes: Vec<u8>,
    records: Vec<K>,
}

impl<K: Key> SetReader<K> {
    pub fn new(payload: K) -> Self {
        Self { payload, decoder: Decoder::new(), bytes: Vec::new(), records: Vec::new() }
    }

    fn read(&mut self, bucket: &Bucket, offset: u64, block: (usize, Entry<K>)) -> Result<()> {
        self.bytes.resize(block.1.bytes as usize, 0);
        bucket.file().read_at(offset, &mut self.bytes)?;
        bucket.decode_block(block, &self.bytes, self.payload, &mut self.decoder, &mut self.records)
    }

    pub fn for_each_block(&mut self, set: &RecordSet, take: &mut TakeRecords<K>) -> Result<bool> {
        for bucket in &set.buckets {
            let mut offset = 0;
            for (number, entry) in bucket.read_index::<K>()?.into_iter().enumerate() {
                self.read(bucket, offset, (number, entry))?;
                if !take(&self.records)? {
                    return Ok(false);
                }
                offset += u64::from(entry.bytes);
            }
        }
        Ok(true)
    }

    /// The records of some `buckets` that have these ascending `numbers`. No block is read twice.
    pub fn records_at(&mut self, buckets: &[Bucket], mut numbers: &[u64]) -> Result<Vec<K>> {
        let (mut found, mut first) = (Vec::with_capacity(numbers.len()), 0);
        for bucket in buckets {
            if numbers.first().is_none_or(|&next| next >= first + bucket.records) {
                first += bucket.records;
                continue;
            }
            let mut offset = 0;
            for (block, entry) in bucket.read_index::<K>()?.into_iter().enumerate() {
                let end = first + u64::from(entry.records);
                let (wanted, later) =
                    numbers.split_at(numbers.partition_point(|&number| number < end));
                if !wanted.is_empty() {
                    self.read(bucket, offset, (block, entry))?;
                    found.extend(
                        wanted.iter().map(|&number| self.records[(number - first) as usize]),
                    );
                }
                (numbers, first, offset) = (later, end, offset + u64::from(entry.bytes));
            }
        }
        Ok(found)
    }

    /// Whether `set` has each of the ascending single `states`. No block is read twice.
    pub fn contains(&mut self, set: &RecordSet, mut states: &[K]) -> Result<Vec<bool>> {
        let (payload, mut found) = (self.payload, Vec::with_capacity(states.len()));
        for (at, bucket) in set.buckets.iter().enumerate() {
            let end = set.buckets.get(at + 1).map(|next| next.first.get());
            let mut own = split_before(&mut states, end, payload);
            if own.is_empty() {
                continue;
            }
            let (index, mut offset) = (bucket.read_index::<K>()?, 0);
            for (number, &entry) in index.iter().enumerate() {
                let wanted =
                    split_before(&mut own, index.get(number + 1).map(|next| next.first), payload);
                if !wanted.is_empty() {
                    self.read(bucket, offset, (number, entry))?;
                    found.extend(wanted.iter().map(|&state| has(&self.records, state, payload)));
                }
                offset += u64::from(entry.bytes);
            }
            found.extend(own.iter().map(|_| false));
        }
        found.extend(states.iter().map(|_| false));
        Ok(found)
    }
}

/// Takes the `states` whose keys come before that of the record `end`, or all if there is none.
fn split_before<'a, K: Key>(states: &mut &'a [K], end: Option<K>, payload: K) -> &'a [K] {
    let before = |end: K| states.partition_point(|&state| state < end & !payload);
    states.split_off(..end.map_or(states.len(), before)).expect("within the slice")
}

/// Whether the ascending `records` have a single `state`.
pub fn has<K: Key>(records: &[K], state: K, payload: K) -> bool {
    let at = records.partition_point(|&record| record < state & !payload);
    records.get(at).is_some_and(|&record| record & (state | !payload) == state)
}
