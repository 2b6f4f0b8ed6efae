//! Queries on a search that has kept all its layers.

use super::SortedEngine;
use super::keys::KeyRange;
use super::set::Source;
use super::stream::Stream;
use crate::bfs::Progress;
use crate::error::Result;
use crate::space::{Key, Solution, Space};

/// The records that are turned into text at a time.
const LISTED_RECORDS: usize = 64;

type Take<'a, K> = dyn FnMut(&dyn Space<Key = K>, &[K]) -> Result<bool> + 'a;

impl<K: Key> SortedEngine<'_, K> {
    /// Hands the states of the kept layer number `depth` to `take` in batches, until it returns `false`.
    pub fn list(
        &mut self,
        depth: usize,
        take: &mut dyn FnMut(Vec<String>) -> Result<bool>,
    ) -> Result<()> {
        self.read_layer(depth, &mut |space, batch| {
            for records in batch.chunks(LISTED_RECORDS) {
                if !take(records.iter().flat_map(|&record| space.describe(record)).collect())? {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }

    /// Passes the records of the layer at `depth` to `take` in batches, until it returns `false`.
    pub(super) fn read_layer(&mut self, depth: usize, take: &mut Take<K>) -> Result<()> {
        let (progress, budget) = (Progress::default(), self.budget);
        let layer = self.state.kept().get(depth)?;
        let (layer, everything) = (Source::Disk(&layer), KeyRange { from: K::zeroed(), to: None });
        let mut stream = Stream::new(self.context(&progress, &budget), &[layer], &[], everything);
        while let Some(batch) = stream.next(&mut self.codecs[0].decoder)?
            && take(&*self.space, batch)?
        {}
        Ok(())
    }

    /// A shortest path from `state` to one of the search's starts, if `state` is in a layer. The
    /// graph must be reversible, and its records must have no payload.
    pub fn path_to_start(&mut self, state: &str) -> Result<Option<Solution>> {
        let key = self.space.capabilities().paths.and_then(|paths| paths.key_of_text(state));
        let Some(key) = key else { return Ok(None) };
        let mut path = Vec::new();
        let mut candidates = vec![key];
        for depth in (0..self.state.kept().count()).rev() {
            if let Some(key) = self.first_in(depth, &candidates)? {
                path.push(key);
                candidates.clear();
                self.space.successors(key, &mut candidates);
            }
        }
        (!path.is_empty()).then(|| self.solution(Some(state), &path)).transpose()
    }

    /// The first of `keys` that the layer at `depth` holds. Each costs the reading of one block.
    fn first_in(&mut self, depth: usize, keys: &[K]) -> Result<Option<K>> {
        let (progress, budget) = (Progress::default(), self.budget);
        let layer = self.state.kept().get(depth)?;
        let (context, layer) = (self.context(&progress, &budget), Source::Disk(&layer));
        for &key in keys {
            let mut stream = Stream::new(context, &[layer], &[], KeyRange { from: key, to: None });
            if stream.next(&mut self.codecs[0].decoder)?.is_some_and(|batch| batch[0] == key) {
                return Ok(Some(key));
            }
        }
        Ok(None)
    }
}
