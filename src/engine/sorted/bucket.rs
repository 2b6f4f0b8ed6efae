//! A bucket: one file of ascending records, as blocks followed by an index of them.
//!
//! The manifest holds the checksum of the index, and the index that of each block.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::Context;
use super::block::{Encoder, Life};
use crate::error::{Error, Result};
use crate::space::Key;
use crate::store::{DataFile, DataWriter, RunDir};

/// What the index says of one block.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Entry<K> {
    pub first: K,
    pub records: u32,
    pub bytes: u32,
    pub crc32: u32,
}

#[derive(Clone)]
pub struct Bucket<K> {
    pub file: DataFile,
    pub first: K,
    pub records: u64,
    blocks: u32,
    index_crc32: u32,
}

/// A bucket as the manifest describes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredBucket {
    file: u64,
    #[serde(with = "hex::serde")]
    first: Vec<u8>,
    records: u64,
    blocks: u32,
    index_crc32: u32,
}

impl<K: Key> Bucket<K> {
    pub fn load(stored: &StoredBucket, run: &RunDir) -> Result<Self> {
        let StoredBucket { records, blocks, index_crc32, .. } = *stored;
        let first = bytemuck::try_pod_read_unaligned(&stored.first)
            .map_err(|_| run.bad_manifest("its keys are not those of its puzzle"))?;
        Ok(Self { file: run.file(stored.file)?, first, records, blocks, index_crc32 })
    }

    pub fn stored(&self) -> StoredBucket {
        let Self { records, blocks, index_crc32, .. } = *self;
        let first = bytemuck::bytes_of(&self.first).to_vec();
        StoredBucket { file: self.file.id(), first, records, blocks, index_crc32 }
    }

    pub fn read_index(&self) -> Result<Vec<Entry<K>>> {
        let damaged = || Error::damaged(self.file.path(), "its index does not match its checksum");
        let length = u64::from(self.blocks) * size_of::<Entry<K>>() as u64;
        let offset = self.file.bytes().checked_sub(length).ok_or_else(damaged)?;
        let mut index = vec![Entry::zeroed(); self.blocks as usize];
        self.file.read_at(offset, bytemuck::cast_slice_mut(&mut index))?;
        if crc32fast::hash(bytemuck::cast_slice(&index)) != self.index_crc32 {
            return Err(damaged());
        }
        Ok(index)
    }
}

/// Writes ascending records with distinct keys to as many buckets as they need.
pub struct BucketWriter<'a, K: Key> {
    context: Context<'a, K>,
    encoder: &'a mut Encoder,
    life: Life,
    block: Vec<K>,
    index: Vec<Entry<K>>,
    file: Option<DataWriter>,
    buckets: Vec<Bucket<K>>,
}

impl<'a, K: Key> BucketWriter<'a, K> {
    pub fn new(context: Context<'a, K>, encoder: &'a mut Encoder, life: Life) -> Self {
        let block = Vec::with_capacity(context.budget.block_records);
        Self { context, encoder, life, block, index: Vec::new(), file: None, buckets: Vec::new() }
    }

    pub fn write(&mut self, mut records: &[K]) -> Result<()> {
        let full = self.context.budget.block_records;
        while !records.is_empty() {
            let (now, later) = records.split_at(records.len().min(full - self.block.len()));
            self.block.extend_from_slice(now);
            records = later;
            if self.block.len() == full {
                self.end_block()?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Bucket<K>>> {
        self.end_block()?;
        self.end_bucket()?;
        Ok(self.buckets)
    }

    fn end_block(&mut self) -> Result<()> {
        let Some(&first) = self.block.first() else { return Ok(()) };
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(self.context.run.create_file()?),
        };
        let packed = self.encoder.encode(&self.block, self.context.payload, self.life);
        file.write(packed)?;
        let (records, bytes) = (self.block.len() as u32, packed.len() as u32);
        self.index.push(Entry { first, records, bytes, crc32: crc32fast::hash(packed) });
        self.block.clear();
        if self.index.len() == self.context.budget.bucket_blocks {
            self.end_bucket()?;
        }
        Ok(())
    }

    fn end_bucket(&mut self) -> Result<()> {
        let Some(mut file) = self.file.take() else { return Ok(()) };
        let index = bytemuck::cast_slice(&self.index);
        file.write(index)?;
        self.buckets.push(Bucket {
            file: file.finish(),
            first: self.index[0].first,
            records: self.index.iter().map(|entry| u64::from(entry.records)).sum(),
            blocks: self.index.len() as u32,
            index_crc32: crc32fast::hash(index),
        });
        self.index.clear();
        Ok(())
    }
}
