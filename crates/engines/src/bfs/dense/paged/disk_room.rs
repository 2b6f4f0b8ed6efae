//! Keeps a sweep within the disk: by how hard it compresses, and by pausing for a commit, which frees
//! the files that only the last checkpoint needs.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use strata_core::error::Result;
use strata_store::RunDir;

use super::PagedEngine;
use super::segment::Segment;
use super::sizes::Sizes;
use super::task::Rule;
use crate::bfs::dense::codec::Effort;

/// The disk is ample if it has room for so many arrays: two for the sweep, and a margin.
const AMPLE_ARRAYS: f64 = 2.3;

pub struct DiskRoom<'a> {
    pub effort: Effort,
    run: &'a RunDir,
    sizes: Sizes,
    /// The most that the run may hold.
    bytes: u64,
    /// What a checkpoint would have to write.
    unsaved: AtomicU64,
    /// The most that a task can write, and that the whole sweep can.
    task_bytes: u64,
    layer_bytes: u64,
}

impl<'a> DiskRoom<'a> {
    pub fn measure(engine: &PagedEngine<'a>) -> Result<Self> {
        let (run, side, sizes) = (engine.site.run, engine.side(), &engine.sizes);
        let free = strata_store::free_space(run.view().path())?;
        let bytes = run.held_bytes().saturating_add(free).min(run.data_budget());
        let (source, destination) = (&engine.sides[1 - side], &engine.sides[side]);
        let all = source.segments.iter().chain(&destination.segments).chain(&engine.written);

        // The next two layers must fit side by side, and are taken to grow as the last one did. An
        // array of all states so far may be far larger in the fast code than it was in the small one.
        let [last, before] = engine.latest_bytes.map(|bytes| bytes as f64);
        let raw = (destination.index.own.len() * sizes.row_bytes) as f64;
        let grown = last * (last / before.max(1.0)).max(1.0).powi(2);
        let coming = if engine.rule() == Rule::Total { raw } else { raw.min(grown) };
        let effort =
            if AMPLE_ARRAYS * coming < bytes as f64 { Effort::Fast } else { Effort::Small };

        let index = &source.index;
        let source_bytes = if index.own.len() == index.rows() { last as u64 } else { u64::MAX };
        let codes = source_bytes.saturating_mul(engine.rows.space.most_edges() as u64 + 1);
        // A row that is not empty has a code of some bytes, and an entry of twelve.
        let index_bytes =
            sizes.index_bytes(destination.index.own.len()).min(codes.saturating_mul(4));
        Ok(Self {
            effort,
            run,
            sizes: *sizes,
            bytes,
            unsaved: all.map(|segment| sizes.unsaved_bytes(segment)).sum::<u64>().into(),
            task_bytes: sizes.segment_file_bytes(),
            layer_bytes: codes.saturating_add(index_bytes),
        })
    }

    /// Whether the sweep should commit before it has so many `tasks` under way.
    pub fn is_short(&self, tasks: u64) -> bool {
        // One task more covers the last file of each list of segments.
        let coming = ((tasks + 1) * self.task_bytes).min(self.layer_bytes);
        self.run.held_bytes() + self.unsaved.load(Relaxed) + coming > self.bytes
    }

    /// A `new` segment has taken the place of some `old` ones.
    pub fn replace(&self, old: &[Segment], new: &Segment) {
        self.unsaved.fetch_add(self.sizes.unsaved_bytes(new), Relaxed);
        self.unsaved.fetch_sub(old.iter().map(|old| self.sizes.unsaved_bytes(old)).sum(), Relaxed);
    }
}
