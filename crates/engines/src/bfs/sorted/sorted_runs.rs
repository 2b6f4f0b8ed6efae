//! The sorted runs of an external merge sort. They stand for their union, and are merged when they
//! become too many to read at once.

use serde::{Deserialize, Serialize};
use strata_cluster::Pausable;
use strata_core::space::Key;

use super::PassContext;
use super::block::BlockKind;
use super::cursor::PassCursor;
use super::pass::{Codec, Pass, on_disk};
use super::set::RecordSet;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SortedRuns {
    pub sets: Vec<RecordSet>,
    /// The runs that are being merged into one. They are not in `sets`.
    pub merging: Vec<RecordSet>,
    cursor: PassCursor,
}

impl SortedRuns {
    pub fn of(sets: Vec<RecordSet>) -> Self {
        Self { sets, ..Self::default() }
    }

    pub fn all_sets(&mut self) -> impl Iterator<Item = &mut RecordSet> {
        self.sets.iter_mut().chain(&mut self.merging).chain([&mut self.cursor.result.written])
    }

    /// Finishes the merge, if there is one. `edit` sees each batch before it is written.
    pub fn merge<K: Key>(
        &mut self,
        context: PassContext<K>,
        codecs: &mut [Codec],
        kind: BlockKind,
        edit: &(dyn Fn(&mut Vec<K>) + Sync),
    ) -> Pausable<()> {
        if self.merging.len() > context.budget.fan_in {
            // The merge was begun in a session with more memory, so it is abandoned.
            self.sets.append(&mut self.merging);
            self.cursor = PassCursor::default();
        }
        if !self.merging.is_empty() {
            let plus = on_disk(&self.merging);
            let pass = Pass::new(context, "merging", &plus);
            let merged = pass.write(&mut self.cursor, codecs, kind, &|batch, _| {
                edit(batch);
                Ok(())
            })?;
            self.sets.push(merged.written);
            self.merging.clear();
        }
        Ok(())
    }

    /// Merges the smallest runs until at most `most` are left.
    pub fn reduce<K: Key>(
        &mut self,
        context: PassContext<K>,
        codecs: &mut [Codec],
        most: usize,
    ) -> Pausable<()> {
        loop {
            self.merge(context, codecs, BlockKind::Transient, &|_| {})?;
            let Some(excess @ 1..) = self.sets.len().checked_sub(most) else { return Ok(()) };
            sort_largest_first(&mut self.sets);
            self.merging =
                self.sets.split_off(self.sets.len() - (excess + 1).min(context.budget.fan_in));
        }
    }
}

fn sort_largest_first(sets: &mut [RecordSet]) {
    sets.sort_by_cached_key(|set| std::cmp::Reverse(set.records()));
}
