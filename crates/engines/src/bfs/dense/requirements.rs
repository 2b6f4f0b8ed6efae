//! The memory and the disk that a dense search takes.

use strata_core::error::{Error, Result};
use strata_core::machine::Resources;
use strata_core::space::{DenseKind, DenseShape};

use super::paged::Sizes;
use super::puller::PreparedRows;
use super::pulls::RowStats;

/// The share of two raw arrays that the two largest compressed ones take: of single layers in a
/// bipartite layout, and otherwise of all states so far. From tiles and pancakes.
const COMPRESSED_LAYERS: f64 = 0.52;
const COMPRESSED_TOTALS: f64 = 0.9;

/// Short rows compress less well, by about so many words each.
const ROW_OVERHEAD_WORDS: f64 = 7.0;

pub struct Requirements {
    /// Whether the arrays are not whole in this process's memory: because they do not fit it, or
    /// would need checkpoints beyond the disk budget.
    pub in_files: bool,
    /// Whether the paged engine fits the memory.
    pub can_page: bool,
    pub memory: u64,
    /// Worst-case disk use in bytes, including checkpoints.
    pub disk: u64,
    /// The least disk budget that is likely to do for a count to the end.
    pub least_disk: u64,
    /// The most disk that the paged engine takes beside the bits of two arrays.
    pub paging_overhead: u64,
}

fn table_bytes(shape: DenseShape, resources: Resources) -> u64 {
    let DenseKind::Rows { kind, .. } = shape.kind else { return shape.table_bytes };
    let kernel = PreparedRows::bytes(kind, shape.layout.row_words, resources.threads);
    shape.table_bytes + RowStats::bytes(shape.layout) + kernel
}

/// The memory that the arrays and the tables may take.
fn capacity(shape: DenseShape, resources: Resources) -> u64 {
    let DenseKind::Rows { kind, .. } = shape.kind else { return resources.working_memory() };
    resources.working_memory().min(PreparedRows::addressable_bytes(kind, shape.layout.row_words))
}

impl Requirements {
    pub fn of(shape: DenseShape, resources: Resources) -> Result<Self> {
        let (layout, tables) = (shape.layout, table_bytes(shape, resources));
        let (capacity, whole) = (capacity(shape, resources), tables + layout.bytes());
        let array = (layout.bytes() / 2).div_ceil(resources.processes as u64);
        let sizes = Self::paged_sizes(shape, resources);
        let paged = sizes.map(|sizes| tables + sizes.memory);
        let paging_overhead = sizes.map_or(0, |sizes| sizes.disk_overhead);
        // Each checkpoint of an unfinished destination is written while the previous one is still
        // needed, which makes three arrays.
        let is_over_budget = resources.disk.is_some_and(|budget| budget / 3 < array);
        let can_page = paged.is_some_and(|paged| paged <= capacity);
        let is_forced =
            resources.tuning.forced_arena_bytes.is_some() && (can_page || paged.is_none());
        let in_files = whole > capacity || can_page && is_over_budget || is_forced;
        let (memory, arrays) = match paged {
            _ if !in_files => (whole, 3),
            None => (0, 4),
            Some(paged) => (if can_page { paged } else { paged.min(whole) }, 2),
        };
        if memory > capacity {
            let least = resources.mebibytes_for(memory);
            return Err(Error::OutOfResources(format!(
                "the dense engine needs `memory()` {least}MiB or more"
            )));
        }
        let disk = array.saturating_mul(arrays);
        let share = if layout.bipartite { COMPRESSED_LAYERS } else { COMPRESSED_TOTALS };
        let share = (share + ROW_OVERHEAD_WORDS / layout.row_words as f64).min(1.0);
        let least_disk = if paged.is_some() { (2.0 * array as f64 * share) as u64 } else { disk };
        Ok(Self {
            in_files,
            can_page,
            memory: Resources::memory_for(memory),
            disk,
            least_disk,
            paging_overhead,
        })
    }

    /// How the paged engine would divide its memory, if the space has rows.
    pub fn paged_sizes(shape: DenseShape, resources: Resources) -> Option<Sizes> {
        let DenseKind::Rows { most_edges, kind } = shape.kind else { return None };
        let capacity = capacity(shape, resources).saturating_sub(table_bytes(shape, resources));
        Some(Sizes::new(shape.layout, most_edges, kind, capacity, resources))
    }
}
