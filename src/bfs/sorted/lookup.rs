//! Queries on a search that has kept all its layers.

use super::block::Decoder;
use super::keys::KeyRange;
use super::set::{RecordSet, Source};
use super::stream::Stream;
use super::{PassContext, SortedEngine};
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
        let (mut candidates, progress, budget) = (vec![key], Progress::default(), self.budget);
        let context = self.context(&progress, &budget);
        for depth in (0..self.state.kept().count()).rev() {
            let layer = self.state.kept().get(depth)?;
            if let Some(key) = first_in(context, &layer, &candidates, &mut self.codecs[0].decoder)?
            {
                path.push(key);
                candidates.clear();
                self.space.successors(key, &mut candidates);
            }
        }
        (!path.is_empty()).then(|| self.solution(Some(state), &path)).transpose()
    }
}

/// The first of `keys` that a set without payloads holds. Each costs the reading of a block or two.
pub(super) fn first_in<K: Key>(
    context: PassContext<K>,
    set: &RecordSet,
    keys: &[K],
    decoder: &mut Decoder,
) -> Result<Option<K>> {
    for &key in keys {
        let to = Some(key.wrapping_add(K::placed(1, 0))).filter(|&to| to > key);
        let mut stream =
            Stream::new(context, &[Source::Disk(set)], &[], KeyRange { from: key, to });
        if stream.next(decoder)?.is_some() {
            return Ok(Some(key));
        }
    }
    Ok(None)
}
