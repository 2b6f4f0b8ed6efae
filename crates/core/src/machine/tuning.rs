//! The sizes of the engines' units of work. They change the speed, and never a result.

use std::time::Duration;

#[derive(Debug)]
pub struct Tuning {
    /// The minimum time between two checkpoints within a layer, since each one splits the files
    /// into smaller ones.
    pub min_slice: Duration,
    /// No iteration of iterative deepening is abandoned before it has this many states, a fraction
    /// of a second's work.
    pub free_states: u64,
    /// The words that a thread takes at a time: of rows in memory (one huge page), of rows in files,
    /// and of an array without rows.
    pub row_task_words: usize,
    pub paged_task_words: usize,
    pub state_task_words: usize,
    /// The most states of a layer that are expanded one by one, and not by rows.
    pub pushed_states: u64,
    /// The least bytes of rows in a task of the paged sweep, before they are compressed.
    pub segment_bytes: u64,
    /// The most bytes that a worker of that sweep reads or writes at once.
    pub transfer_bytes: u64,
    /// A disk is fastest with many requests at once. So the sweep has up to this many more workers
    /// than threads.
    pub waiting_workers: usize,
    /// The memory of the buffer through which a checkpoint is read.
    pub reader_bytes: u64,
    /// The fewest words of a bit array in a block of a distance table, and in one of its files.
    pub table_block_words: usize,
    pub table_part_words: usize,
    /// The most layers that wait on disk to be merged into such a file.
    pub pending_layers: usize,
    /// In a count of solutions: the most bytes that a thread sorts at once, and those of a block.
    pub count_buffer_bytes: usize,
    pub count_block_bytes: usize,
    /// For tests: the arrays are files even if they fit in memory, and only so many bytes of their
    /// compressed rows stay there.
    pub forced_arena_bytes: Option<u64>,
}

impl Tuning {
    pub const DEFAULT: Self = Self {
        min_slice: Duration::from_millis(100),
        free_states: 1 << 19,
        row_task_words: 1 << 18,
        paged_task_words: 1 << 15,
        state_task_words: 1 << 12,
        pushed_states: 1 << 16,
        segment_bytes: 256 << 10,
        transfer_bytes: 1 << 20,
        waiting_workers: 8,
        reader_bytes: 2 << 20,
        table_block_words: 1 << 10,
        table_part_words: 1 << 16,
        pending_layers: 128,
        count_buffer_bytes: 128 << 20,
        count_block_bytes: 16 << 10,
        forced_arena_bytes: None,
    };

    /// So small that tiny puzzles pause within layers, page their rows and take several iterations.
    #[cfg(any(test, feature = "testing"))]
    pub const TINY: Self = Self {
        min_slice: Duration::ZERO,
        free_states: 1 << 7,
        row_task_words: 1 << 9,
        paged_task_words: 1 << 6,
        state_task_words: 1 << 4,
        pushed_states: 1 << 3,
        segment_bytes: 1 << 12,
        transfer_bytes: 1 << 12,
        waiting_workers: 0,
        reader_bytes: 0,
        table_block_words: 1 << 4,
        table_part_words: 1 << 8,
        pending_layers: 3,
        count_buffer_bytes: 1 << 10,
        count_block_bytes: 1 << 6,
        forced_arena_bytes: None,
    };

    #[cfg(any(test, feature = "testing"))]
    pub const PAGED: Self = Self { forced_arena_bytes: Some(1 << 20), ..Self::DEFAULT };

    #[cfg(any(test, feature = "testing"))]
    pub const TINY_PAGED: Self = Self { forced_arena_bytes: Some(32 << 10), ..Self::TINY };
}
