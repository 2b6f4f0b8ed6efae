//! The memory and the disk that a dense search takes.

use indicatif::BinaryBytes;

use super::paged::PagedArrays;
use super::puller::PreparedRows;
use super::pulls::RowStats;
use crate::error::{Error, Result};
use crate::machine::Resources;
use crate::space::{DenseKind, DenseShape};

pub struct Requirements {
    /// Whether the arrays are files, because they do not fit in memory or are shared.
    pub in_files: bool,
    /// How many rows of those files are in memory at a time.
    pub(super) cached_rows: usize,
    pub memory: u64,
    /// Worst-case disk use in bytes, including checkpoints.
    pub disk: u64,
}

impl Requirements {
    pub fn of(shape: DenseShape, resources: Resources) -> Result<Self> {
        let DenseShape { layout, table_bytes, kind, .. } = shape;
        let tables = match kind {
            DenseKind::Rows { kind, .. } => {
                let kernel = PreparedRows::bytes(kind, layout.row_words, resources.threads);
                table_bytes + RowStats::bytes(layout) + kernel
            }
            DenseKind::Ranked { .. } => table_bytes,
        };
        let is_alone = resources.processes == 1;
        let (capacity, in_memory) = (resources.working_memory(), tables + layout.bytes());
        // Each checkpoint of an unfinished destination is written while the previous one is still
        // needed.
        let (memory, cached_rows, arrays) = match kind {
            _ if in_memory <= capacity && is_alone => (in_memory, 0, 3),
            DenseKind::Ranked { .. } => (0, 0, 4),
            DenseKind::Rows { most_edges, .. } => {
                let (bytes, cached_rows) = PagedArrays::sizes(
                    layout,
                    most_edges,
                    capacity.saturating_sub(tables),
                    resources,
                );
                (
                    if is_alone { in_memory.min(tables + bytes) } else { tables + bytes },
                    cached_rows,
                    2,
                )
            }
        };
        if memory > capacity {
            let least = BinaryBytes(Resources::memory_for(memory));
            return Err(Error::OutOfResources(format!(
                "the dense engine needs `memory()` {least} or more"
            )));
        }
        let (memory, disk) = (
            Resources::memory_for(memory),
            (layout.bytes() / 2).div_ceil(resources.processes as u64).saturating_mul(arrays),
        );
        Ok(Self { in_files: in_memory > capacity || !is_alone, cached_rows, memory, disk })
    }
}
