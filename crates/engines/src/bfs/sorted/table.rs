//! Look-ups in the layers of a count that has kept them all. They change nothing.

use std::ops::Range;

use strata_core::error::Result;
use strata_core::machine::threads;
use strata_core::space::{Key, Space};
use strata_store::Files;

use super::SortedState;
use super::bucket::Bucket;
use super::lookup::{SetReader, TakeRecords};
use super::set::RecordSet;

/// The fewest states that are worth a thread.
const TASK_STATES: usize = 1 << 12;

pub struct SortedTable(SortedState);

impl SortedTable {
    pub fn open<K: Key>(
        space: &dyn Space<Key = K>,
        mut state: SortedState,
        files: &Files,
    ) -> Result<Self> {
        state.attach(space, files)?;
        if state.kept().count() != state.depth as usize {
            return Err(files.bad_manifest("it lacks some of its layers"));
        }
        Ok(Self(state))
    }

    /// The depth of each of some single `states` of `space`, if it is among those `wanted`.
    pub fn depths<K: Key>(
        &self,
        space: &dyn Space<Key = K>,
        states: &[K],
        wanted: Range<u32>,
        threads: usize,
    ) -> Result<Vec<Option<u32>>> {
        let mut order: Vec<usize> = (0..states.len()).collect();
        order.sort_by(|&a, &b| states[a].cmp(&states[b]));
        let task_states = states.len().div_ceil(threads).max(TASK_STATES);
        let found = threads::map(threads, order.chunks(task_states), |places| {
            let (mut left, mut found) = (places.to_vec(), Vec::new());
            let mut reader = SetReader::new(space.payload_mask());
            for layer in self.0.layers_at(wanted.clone()).rev() {
                if left.is_empty() {
                    break;
                }
                let keys: Vec<K> = left.iter().map(|&at| states[at]).collect();
                let mut is_there = reader.contains(&self.0.kept().get(layer)?, &keys)?.into_iter();
                let depth = self.0.depth_of(layer);
                found.extend(
                    left.extract_if(.., |_| is_there.next() == Some(true)).map(|at| (at, depth)),
                );
            }
            Ok(found)
        })?;
        let mut depths = vec![None; states.len()];
        found.into_iter().flatten().for_each(|(at, depth)| depths[at] = Some(depth));
        Ok(depths)
    }

    /// Moves that cost nothing divide a depth into several layers.
    fn buckets(&self, depth: u32) -> Result<Vec<Bucket>> {
        let mut buckets = Vec::new();
        for layer in self.0.layers_at(depth..depth + 1) {
            buckets.extend_from_slice(&self.0.kept().get(layer)?.buckets);
        }
        Ok(buckets)
    }

    pub fn records(&self, depth: u32) -> Result<u64> {
        Ok(self.buckets(depth)?.iter().map(|bucket| bucket.records).sum())
    }

    /// The records that have these `numbers` among those of one depth.
    pub fn records_at<K: Key>(
        &self,
        space: &dyn Space<Key = K>,
        depth: u32,
        numbers: &[u64],
        threads: usize,
    ) -> Result<Vec<K>> {
        let (buckets, mut order) = (self.buckets(depth)?, Vec::from_iter(0..numbers.len()));
        order.sort_unstable_by_key(|&at| numbers[at]);
        let found =
            threads::map(threads, order.chunks(order.len().div_ceil(threads).max(1)), |order| {
                let ascending = Vec::from_iter(order.iter().map(|&at| numbers[at]));
                SetReader::new(space.payload_mask()).records_at(&buckets, &ascending)
            })?;
        let mut records = vec![K::zeroed(); numbers.len()];
        order.into_iter().zip(found.concat()).for_each(|(at, record)| records[at] = record);
        Ok(records)
    }

    /// Hands `take` the records of one depth. Returns whether it wanted them all.
    pub fn for_each_block<K: Key>(
        &self,
        space: &dyn Space<Key = K>,
        depth: u32,
        take: &mut TakeRecords<K>,
    ) -> Result<bool> {
        let all = RecordSet { buckets: self.buckets(depth)? };
        SetReader::new(space.payload_mask()).for_each_block(&all, take)
    }
}
