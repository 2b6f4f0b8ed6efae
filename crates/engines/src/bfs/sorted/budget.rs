//! Divides the memory limit. Nothing else in the sorted engine chooses a size.

use std::time::Duration;

use strata_core::error::{Error, Result};
use strata_core::machine::Resources;
use strata_core::space::{Key, Space};

use super::bucket::{Entry, max_block_records};

/// The number of blocks, per process, that may be queued for the next round.
pub const QUEUED_BLOCKS: usize = 8;

/// A worker's stack, its zstd contexts, and its blocks on the way in and out.
const WORKER_BYTES: usize = 5 << 18;

/// The most bytes of successors at a time, unless one record has more.
const STEP_BYTES: usize = 128 << 10;

/// Where a space asks for larger steps, their successors get at most one part in this many of the memory.
const BATCH_SHARE: usize = 8;

/// A safety margin for each worker, since the figures here are estimates. Without it, a job limited
/// to 32 MiB has gone 1% over.
const MARGIN_BYTES: usize = 3 << 19;

/// Larger sort buffers save no time, since a spill is cheap beside the sort before it.
const MAX_BUFFER_BYTES: usize = 1 << 30;

/// A sort cannot pause, so a buffer gets this many bytes for each second of a time limit. They take
/// about a twentieth of a second to sort and spill.
const BUFFER_BYTES_PER_SECOND: usize = 8 << 20;

/// The limits on [`Budget::fan_in`]. The lower limit allows two sorted runs in addition to the
/// earlier layers.
const FAN_IN: (usize, usize) = (6, 128);

#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pub workers: usize,
    /// The number of successors that a worker buffers before it sorts and spills them.
    pub buffer_records: usize,
    /// The most sets that a worker reads at once.
    pub fan_in: usize,
    /// The most records in a block, and the most blocks in a bucket.
    pub block_records: usize,
    pub bucket_blocks: usize,
    /// The bytes that a reader asks for at a time.
    pub read_bytes: usize,
    /// The records that a merge hands on at a time.
    pub batch_records: usize,
    /// The records that are expanded at a time; their successors should stay in the cache.
    pub step_records: usize,
}

impl Budget {
    /// The bytes of scratch space that the sort needs for each record.
    pub fn scratch_bytes<K>() -> usize {
        if size_of::<K>() == 8 { 8 } else { 0 }
    }

    /// Uses fewer workers than threads if the memory is too small for more.
    pub fn new<K: Key>(space: &dyn Space<Key = K>, resources: Resources) -> Result<Self> {
        let (record, memory) = (size_of::<K>(), resources.working_memory() as usize);
        let shares = if resources.processes > 1 { resources.processes } else { 0 };
        let mut budget = Self {
            workers: 1,
            buffer_records: 0,
            fan_in: FAN_IN.0,
            block_records: max_block_records(record),
            bucket_blocks: ((32 << 10) / size_of::<Entry<K>>()).max(128),
            read_bytes: 128 << 10,
            batch_records: ((16 << 10) / record).max(16),
            step_records: (8192 / record).min(STEP_BYTES / (space.branching() * record)).max(1),
        };
        if let Some(wanted) = space.batch_size() {
            let affordable =
                memory / resources.threads / BATCH_SHARE / (space.branching() * record);
            budget.step_records = wanted.min(affordable.max(budget.step_records)).max(1);
        }
        // A vector's capacity may be twice its length.
        let worker = WORKER_BYTES + 2 * budget.step_records * space.branching() * record;
        let merge = budget.batch_records * record;
        let block = budget.block_records * record;
        let reader = budget.read_bytes.max(block) + block + merge;
        let reader = reader + budget.bucket_blocks * size_of::<Entry<K>>();
        // A worker fills a block for each process, and a worker of each sends one stream here.
        let worker = worker + shares * (block + budget.bucket_blocks * size_of::<Entry<K>>());
        let queues = shares * QUEUED_BLOCKS * block;
        let memory = memory.saturating_sub(queues);

        // Every worker also merges from the buffer of every other.
        let spare = |workers: usize| (memory / workers).saturating_sub(worker + workers * merge);
        let readers = FAN_IN.0 * reader * 3 / 2;
        let enough = |&workers: &usize| spare(workers) >= readers;
        budget.workers = (1..=resources.threads).rev().find(enough).ok_or_else(|| {
            let least = resources.mebibytes_for((queues + worker + merge + readers) as u64);
            Error::OutOfResources(format!("the sorted engine needs `memory()` {least}MiB or more"))
        })?;
        let spare = spare(budget.workers);
        budget.fan_in = (spare / 3 / reader).clamp(FAN_IN.0, FAN_IN.1);
        let rest = spare - budget.fan_in * reader;
        budget.buffer_records = (rest - (rest / 4).min(MARGIN_BYTES)).min(MAX_BUFFER_BYTES)
            / (record + Self::scratch_bytes::<K>());
        Ok(budget)
    }

    /// Shrinks the sort buffers, so that sorting them delays a stop by only a small fraction of
    /// `time`.
    pub fn within<K>(self, time: Option<Duration>) -> Self {
        let Some(time) = time else { return self };
        let bytes = (time.as_secs() as usize).max(2).saturating_mul(BUFFER_BYTES_PER_SECOND);
        Self { buffer_records: self.buffer_records.min(bytes / size_of::<K>()), ..self }
    }
}
