//! How the paged sweep divides its memory.

use strata_core::machine::Resources;
use strata_core::space::Layout;

use super::cache::RowCache;
use super::side::Side;
use crate::bfs::dense::codec::Codec;

/// A step has buffers of five times its size: two for its source rows and the gaps between them, one
/// for its earlier contents, and two for its result.
const BUFFERS_PER_STEP: u64 = 5;

/// The buffers get about one part in this many of the memory, and of a disk budget.
const BUFFER_SHARE: u64 = 4;
const BUDGET_SHARE: u64 = 16;

/// A layer has at most about this many segments, unless they would be longer than this.
const SEGMENTS: u64 = 512;
const MAX_SEGMENT_BYTES: u64 = 1 << 30;

/// Segments stay in memory only if the cache still holds one in this many of the own rows.
const LEAST_CACHED_SHARE: u64 = 4;

#[derive(Debug, Clone, Copy)]
pub struct Sizes {
    /// The most bytes of codes that a step reads for its sources, and the most that it writes.
    pub step_bytes: usize,
    pub segment_bytes: usize,
    /// How many rows the cache holds.
    pub slots: usize,
    /// Whether the segments stay in memory until a checkpoint needs them.
    pub is_in_memory: bool,
    /// The memory of all that. It exceeds the capacity if the sources of a single row do not fit.
    pub memory: u64,
    /// What the steps that are under way may still write.
    pub bytes_in_flight: u64,
    /// The most disk that a sweep takes beside the bits of two arrays.
    pub disk_overhead: u64,
}

impl Sizes {
    pub fn new(layout: Layout, most_edges: usize, capacity: u64, resources: Resources) -> Self {
        let Resources { threads, tuning, processes, disk, .. } = resources;
        let (rows, row_words) = (layout.rows[0].max(layout.rows[1]), layout.row_words as usize);
        let (row_bytes, sources) = (Codec::most_bytes(row_words) as u64, most_edges as u64 + 1);
        let own_rows = rows.div_ceil(processes as u64);
        let buffers = BUFFERS_PER_STEP * tuning.steps_in_flight as u64;
        let step_bytes = (capacity / BUFFER_SHARE / buffers)
            .min(disk.unwrap_or(u64::MAX) / BUDGET_SHARE / buffers)
            .min(tuning.step_bytes * threads as u64)
            .min(own_rows * row_bytes)
            .max(2 * row_bytes);
        let segment_bytes = (own_rows * row_bytes / SEGMENTS)
            .clamp(step_bytes.min(MAX_SEGMENT_BYTES), MAX_SEGMENT_BYTES);

        let task_words = tuning.paged_task_words.next_multiple_of(row_words);
        let worker = 8 * (task_words + row_words + Codec::scratch_words(row_words)) as u64;
        let fixed = tuning.reader_bytes
            + (2 * Side::ROW_BYTES + 4) * rows
            + threads as u64 * worker
            + buffers * step_bytes
            + tuning.steps_in_flight as u64 * (sources * row_bytes).saturating_sub(2 * step_bytes);
        let slot = 8 * layout.row_words + RowCache::SLOT_BYTES as u64;
        let (left, arrays) =
            (capacity.saturating_sub(fixed), 2 * (own_rows * row_bytes + segment_bytes));
        // A checkpoint of segments in memory writes them all before it frees those of the last one.
        let is_in_memory = tuning.forced_slots.is_none()
            && disk.is_none_or(|budget| budget / 2 >= arrays)
            && left >= arrays + (own_rows / LEAST_CACHED_SHARE).max(sources) * slot;
        let arrays = if is_in_memory { arrays } else { 0 };
        let slots = ((left - arrays) / slot).min(tuning.forced_slots.unwrap_or(rows)).max(sources);
        let bytes_in_flight = (2 * tuning.steps_in_flight as u64 + 3) * 2 * step_bytes;
        let row_overhead = row_bytes - 8 * layout.row_words + Side::ROW_BYTES;
        Self {
            bytes_in_flight,
            disk_overhead: 2 * (own_rows * row_overhead + bytes_in_flight + 2 * segment_bytes),
            step_bytes: step_bytes as usize,
            segment_bytes: segment_bytes as usize,
            slots: slots as usize,
            is_in_memory,
            memory: fixed + arrays + slots * slot,
        }
    }
}
