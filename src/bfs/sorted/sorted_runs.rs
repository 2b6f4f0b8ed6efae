//! Sets that stand for their union, and are merged when they grow too many to read at once.

use serde::{Deserialize, Serialize};

use super::Context;
use super::block::Life;
use super::cursor::Cursor;
use super::pass::{Codec, Pass, on_disk};
use super::set::Set;
use crate::cluster::Pausable;
use crate::space::Key;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SortedRuns {
    pub sets: Vec<Set>,
    /// Further sets, which are being made one.
    pub merging: Vec<Set>,
    cursor: Cursor,
}

impl SortedRuns {
    pub fn of(sets: Vec<Set>) -> Self {
        Self { sets, ..Self::default() }
    }

    pub fn all_sets(&mut self) -> impl Iterator<Item = &mut Set> {
        self.sets.iter_mut().chain(&mut self.merging).chain([&mut self.cursor.harvest.written])
    }

    /// Finishes the merge, if there is one. `edit` sees each batch before it is written.
    pub fn merge<K: Key>(
        &mut self,
        context: Context<K>,
        codecs: &mut [Codec],
        life: Life,
        edit: &(dyn Fn(&mut Vec<K>) + Sync),
    ) -> Pausable<()> {
        if self.merging.len() > context.budget.fan_in {
            // It was begun with more memory.
            self.sets.append(&mut self.merging);
            self.cursor = Cursor::default();
        }
        if !self.merging.is_empty() {
            let plus = on_disk(&self.merging);
            let pass = Pass::new(context, "merging", &plus);
            let merged = pass.write(&mut self.cursor, codecs, life, &|batch, _| edit(batch))?;
            self.sets.push(merged.written);
            self.merging.clear();
        }
        Ok(())
    }

    /// Unites the smallest sets until at most `most` are left.
    pub fn reduce<K: Key>(
        &mut self,
        context: Context<K>,
        codecs: &mut [Codec],
        most: usize,
    ) -> Pausable<()> {
        loop {
            self.merge(context, codecs, Life::Spill, &|_| {})?;
            let Some(excess @ 1..) = self.sets.len().checked_sub(most) else { return Ok(()) };
            self.sets.sort_by_cached_key(|set| std::cmp::Reverse(set.records()));
            self.merging =
                self.sets.split_off(self.sets.len() - (excess + 1).min(context.budget.fan_in));
        }
    }
}
