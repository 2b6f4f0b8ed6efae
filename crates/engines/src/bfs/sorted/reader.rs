//! Reads the blocks of a set that may hold a range of keys.

use std::ops::Range;

use strata_core::error::Result;
use strata_core::space::Key;

use super::PassContext;
use super::block::Decoder;
use super::bucket::{Bucket, Entry};
use super::keys::KeyRange;

pub struct BlockReader<'a, K: Key> {
    context: PassContext<'a, K>,
    range: KeyRange<K>,
    /// The buckets that have not been opened yet.
    buckets: &'a [Bucket],
    open: Option<&'a Bucket>,
    index: Vec<Entry<K>>,
    /// The blocks of the open bucket that are still to come, and where the first of them lies.
    blocks: Range<usize>,
    offset: u64,
    /// Whole blocks that were read ahead, of which `used` bytes have been decoded.
    bytes: Vec<u8>,
    used: usize,
}

impl<'a, K: Key> BlockReader<'a, K> {
    pub fn new(context: PassContext<'a, K>, buckets: &'a [Bucket], range: KeyRange<K>) -> Self {
        let buckets = &buckets[range.overlapping(buckets, |bucket| bucket.first.get())];
        let (index, bytes) = (Vec::new(), Vec::new());
        Self { context, range, buckets, open: None, index, blocks: 0..0, offset: 0, bytes, used: 0 }
    }

    /// Decodes the next block into `records`, and returns its part within the range. That may be
    /// empty; `None` is the end.
    pub fn next(
        &mut self,
        decoder: &mut Decoder,
        records: &mut Vec<K>,
    ) -> Result<Option<Range<usize>>> {
        while self.blocks.is_empty() {
            let Some(bucket) = self.buckets.split_off_first() else { return Ok(None) };
            (self.open, self.index) = (Some(bucket), bucket.read_index()?);
            self.blocks = self.range.overlapping(&self.index, |entry| entry.first);
            let skipped = &self.index[..self.blocks.start];
            self.offset = skipped.iter().map(|entry| u64::from(entry.bytes)).sum();
        }
        let bucket = self.open.expect("a bucket has blocks left");
        if self.used == self.bytes.len() {
            let length = self.request();
            self.bytes.clear();
            self.bytes.reserve_exact(length);
            self.bytes.resize(length, 0);
            self.used = 0;
            bucket.file().read_at(self.offset, &mut self.bytes)?;
        }

        let (number, entry) = (self.blocks.start, self.index[self.blocks.start]);
        let block = &self.bytes[self.used..][..entry.bytes as usize];
        bucket.decode_block((number, entry), block, self.context.payload, decoder, records)?;
        self.blocks.start += 1;
        self.used += block.len();
        self.offset += block.len() as u64;
        Ok(Some(self.range.within(records, |&record| record)))
    }

    /// The length of the next read: as many blocks as the budget allows, and at least one.
    fn request(&self) -> usize {
        let mut length = 0;
        for entry in &self.index[self.blocks.clone()] {
            if length > 0 && length + entry.bytes as usize > self.context.budget.read_bytes {
                break;
            }
            length += entry.bytes as usize;
        }
        length
    }
}
