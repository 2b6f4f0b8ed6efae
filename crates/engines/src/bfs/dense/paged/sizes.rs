//! How the paged sweep divides its memory, and its rows.

use std::ops::Range;

use strata_cluster::PARCEL_BYTES;
use strata_core::machine::Resources;
use strata_core::space::{Layout, RowKind};
use strata_store::BLOCK_BYTES;

use super::segment::{MAX_SEGMENT_ROWS, RowEntry, Segment};
use super::side::RowIndex;
use super::task::Worker;
use crate::bfs::dense::codec::Codec;
use crate::bfs::dense::puller::PreparedRows;

/// The workers get up to one part in this many of the memory, and their unfinished segments of a disk
/// budget.
const WORKER_SHARE: u64 = 8;
const BUDGET_SHARE: u64 = 16;

/// One part in this many of the arena stays free, for the gaps between its leases and for the segments
/// that tasks still hold after they have lost their place.
const SLACK_SHARE: usize = 16;

/// The arena gets full. So it leaves these bytes and one part in this many of the memory to all that is
/// only estimated, such as the ends of huge pages.
const MARGIN_BYTES: u64 = 4 << 20;
const MARGIN_SHARE: u64 = 256;

/// A layer has about this many segments, or this many for each thread. It has more if they would be
/// longer than [`LONG_SEGMENT_BYTES`], and fewer if the memory has less than [`SEGMENT_MEMORY`] for each.
const SEGMENTS: u64 = 512;
const SEGMENTS_PER_THREAD: u64 = 16;
const LONG_SEGMENT_BYTES: u64 = 64 << 20;
const SEGMENT_MEMORY: u64 = 32 << 10;
/// Even under a small disk budget, so that little of it goes to partly used blocks.
const LEAST_FILE_BYTES: u64 = 64 << 10;
const MAX_SEGMENTS: u64 = 8192;
const MAX_SEGMENT_BYTES: u64 = 1 << 30;

/// What the lists of segments, the manifest and the plan of a sweep take for each segment of a layer.
const BOOKKEEPING_BYTES: u64 = 2048;

const SMALL_TRANSFER_BYTES: usize = 128 << 10;
const LEAST_TRANSFER_BYTES: usize = 16 << 10;

/// A worker's stack, and the compressor of an index.
const THREAD_BYTES: u64 = 128 << 10;

/// The transposing kernel is given about this many pulls of blocks at once.
const WINDOW_PULLS: usize = 4096;

#[derive(Debug, Clone, Copy)]
pub struct Sizes {
    /// The most bytes of a row's code.
    pub row_bytes: usize,
    pub segment_rows: usize,
    /// A power of two, and no less than a row.
    pub piece_bytes: usize,
    /// About the most that a worker reads or writes at once.
    pub transfer_bytes: usize,
    /// The most rows of a batch, and of a window.
    pub batch_rows: usize,
    pub window_rows: usize,
    /// A worker plans batches until they read so many rows.
    pub planned_requests: usize,
    /// There are more workers than threads if the memory allows, since some wait for the disk.
    pub workers: usize,
    /// The memory for segments.
    pub arena_bytes: usize,
    /// The memory of all that. It exceeds the capacity if not even the smallest workers fit.
    pub memory: u64,
    /// The most disk that a sweep takes beside the bits of two arrays.
    pub disk_overhead: u64,
}

impl Sizes {
    pub fn new(
        layout: Layout,
        most_edges: usize,
        kind: RowKind,
        capacity: u64,
        resources: Resources,
    ) -> Self {
        let Resources { threads, tuning, processes, .. } = resources;
        let (rows, row_words) = (layout.rows[0].max(layout.rows[1]), layout.row_words as usize);
        let (own_rows, row_bytes) =
            (rows.div_ceil(processes as u64).max(1), Codec::most_bytes(row_words));

        let cached_rows = (tuning.paged_task_words / 2).div_ceil(row_words);
        let (batch_rows, window_rows) = match kind {
            RowKind::Shuffles => (cached_rows, cached_rows),
            RowKind::Columns { blocks, .. } => (
                PreparedRows::good_task_rows(kind, most_edges).max(cached_rows),
                (WINDOW_PULLS / blocks).clamp(1, 8 * cached_rows),
            ),
        };
        let mut sizes = Self {
            row_bytes,
            segment_rows: 0,
            piece_bytes: 0,
            transfer_bytes: tuning.transfer_bytes as usize,
            batch_rows,
            window_rows,
            planned_requests: 0,
            workers: threads + tuning.waiting_workers,
            arena_bytes: 0,
            memory: 0,
            disk_overhead: 0,
        };
        let index_bytes = 2 * RowIndex::ROW_BYTES * rows + tuning.reader_bytes;
        let left = capacity.saturating_sub(index_bytes);
        let kernel_bytes = PreparedRows::scratch_bytes(kind, layout.row_words);
        let workers_bytes = loop {
            sizes.divide_rows(own_rows, left, resources);
            let worker = sizes.worker_bytes(row_words, most_edges, processes);
            let bytes =
                sizes.workers as u64 * worker + (sizes.workers - threads) as u64 * kernel_bytes;
            if bytes <= left / WORKER_SHARE || !sizes.shrink(threads) {
                break bytes;
            }
        };

        let segments = own_rows.div_ceil(sizes.segment_rows as u64);
        let server =
            if processes > 1 { sizes.buffer_bytes() + processes * PARCEL_BYTES } else { 0 };
        let fixed = index_bytes + workers_bytes + segments * BOOKKEEPING_BYTES + server as u64;
        let arrays = 3 * (own_rows * row_bytes as u64 + segments * BLOCK_BYTES as u64);
        let unused = capacity.saturating_sub(fixed);
        let arena = (unused - unused / MARGIN_SHARE - MARGIN_BYTES.min(unused / 2))
            .min(tuning.forced_arena_bytes.unwrap_or(arrays));
        let in_flight = sizes.workers.min(segments as usize) as u64 * sizes.segment_file_bytes();
        Self {
            arena_bytes: arena as usize,
            memory: fixed + arena,
            disk_overhead: 2 * (own_rows + sizes.index_bytes(own_rows as usize)) + in_flight,
            ..sizes
        }
    }

    /// Sets all that follows from the buffers and the number of workers.
    fn divide_rows(&mut self, own_rows: u64, memory: u64, resources: Resources) {
        let (row_bytes, threads) = (self.row_bytes as u64, resources.threads as u64);
        let array = own_rows * row_bytes;
        let in_budget = resources.disk.unwrap_or(u64::MAX) / BUDGET_SHARE / self.workers as u64;
        let bytes = (array / SEGMENTS.max(SEGMENTS_PER_THREAD * threads))
            .min(LONG_SEGMENT_BYTES)
            .max(resources.tuning.segment_bytes)
            .min(in_budget.max(array / (4 * SEGMENTS)).max(LEAST_FILE_BYTES))
            .max(array / (memory / SEGMENT_MEMORY).clamp(SEGMENTS / 8, MAX_SEGMENTS))
            .min(MAX_SEGMENT_BYTES);
        self.segment_rows =
            bytes.div_ceil(row_bytes).clamp(1, own_rows.min(MAX_SEGMENT_ROWS as u64)) as usize;
        self.batch_rows = self.batch_rows.min(self.segment_rows);
        self.piece_bytes = (self.transfer_bytes / 2).max(self.row_bytes).next_power_of_two();
        self.planned_requests = self.transfer_bytes / 256;
    }

    fn worker_bytes(&self, row_words: usize, most_edges: usize, processes: usize) -> u64 {
        let rows =
            (self.batch_rows + self.window_rows) * row_words + Codec::scratch_words(row_words);
        let pulls = 2 * self.planned_requests + self.batch_rows * (most_edges + 2);
        let reading = self.buffer_bytes() * processes.min(2);
        let writing = self.piece_bytes
            + 2 * self.row_bytes
            + self.transfer_bytes
            + 2 * self.segment_rows * size_of::<RowEntry>();
        THREAD_BYTES + (8 * rows + pulls * Worker::PULL_BYTES + reading + writing) as u64
    }

    /// Makes the workers take less: by halving their rows or their buffers, whichever are larger, and
    /// once those are small by dropping the workers that only wait. False if nothing is left to shrink.
    fn shrink(&mut self, threads: usize) -> bool {
        let rows = self.batch_rows.max(self.window_rows);
        let can_halve_buffers = self.transfer_bytes > LEAST_TRANSFER_BYTES;
        let has_large_rows = rows * self.row_bytes > 4 * self.transfer_bytes;
        if self.transfer_bytes <= SMALL_TRANSFER_BYTES && self.workers > threads {
            self.workers -= (self.workers - threads).div_ceil(4);
        } else if rows > 1 && (has_large_rows || !can_halve_buffers) {
            self.batch_rows = self.batch_rows.min(rows / 2);
            self.window_rows = self.window_rows.min(rows / 2);
        } else if can_halve_buffers {
            self.transfer_bytes /= 2;
        } else {
            return false;
        }
        true
    }

    /// The buffer of a reader.
    pub fn buffer_bytes(&self) -> usize {
        self.transfer_bytes.max(self.row_bytes).next_multiple_of(BLOCK_BYTES) + 2 * BLOCK_BYTES
    }

    /// What the segments may take of the arena.
    pub fn cache_bytes(&self) -> usize {
        self.arena_bytes - self.arena_bytes / SLACK_SHARE
    }

    /// The most that the files of so many `rows` take beside their codes.
    pub fn index_bytes(&self, rows: usize) -> u64 {
        (rows * size_of::<RowEntry>() + rows.div_ceil(self.segment_rows) * BLOCK_BYTES) as u64
    }

    /// The most that a checkpoint adds to the disk for a `segment`. Any two adjacent files that it
    /// writes hold more than the codes of a full segment, and each ends in a partly used block.
    pub fn unsaved_bytes(&self, segment: &Segment) -> u64 {
        if segment.file.is_some() {
            return 0;
        }
        let (codes, rows) = (segment.bytes, segment.rows.len());
        // The entries of empty rows compress to nearly nothing.
        let index = rows.min(codes / 2) * size_of::<RowEntry>();
        let blocks = (2 * BLOCK_BYTES * codes).div_ceil(self.segment_rows * self.row_bytes)
            + (2 * BLOCK_BYTES * rows).div_ceil(MAX_SEGMENT_ROWS);
        (codes + index + blocks) as u64
    }

    /// The most that the file of a segment takes.
    pub fn segment_file_bytes(&self) -> u64 {
        (self.segment_rows * self.row_bytes) as u64 + self.index_bytes(self.segment_rows)
    }

    /// The rows of the segments of a side, from row `first` on. They end at the same rows in every
    /// layer, so a sweep never pauses within a segment that has no file.
    pub fn segments(
        &self,
        own: Range<usize>,
        first: usize,
    ) -> impl Iterator<Item = Range<usize>> + use<> {
        let length = self.segment_rows;
        let starts = (first - (first - own.start) % length..own.end).step_by(length);
        starts
            .map(move |start| start.max(first)..own.end.min(start + length))
            .filter(|rows| !rows.is_empty())
    }
}
