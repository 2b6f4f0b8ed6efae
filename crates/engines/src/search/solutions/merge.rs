//! Merges sorted runs, and adds up the counts of equal states.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use strata_core::error::Result;

use super::runs::{Records, Run};

/// Compares two keys as integers.
pub fn compare(a: &[u64], b: &[u64]) -> Ordering {
    a.iter().rev().cmp(b.iter().rev())
}

/// A run with its next block, which has so many `bytes`, and its next record there.
struct Head {
    run: Run,
    block: Records,
    bytes: u64,
    next: usize,
    key_words: usize,
}

impl Head {
    fn new(run: Run, key_words: usize) -> Result<Option<Box<Self>>> {
        let head =
            |(block, bytes)| Box::new(Self { run: run.clone(), block, bytes, next: 0, key_words });
        Ok(run.peek(key_words)?.map(head))
    }

    fn key(&self) -> &[u64] {
        &self.block.keys[self.next * self.key_words..][..self.key_words]
    }

    /// Goes on to the next record, and returns whether there is one.
    fn advance(&mut self) -> Result<bool> {
        self.next += 1;
        self.run.skip_record();
        if self.next == self.block.counts.len() {
            self.run.skip_block(self.bytes);
            let Some((block, bytes)) = self.run.peek(self.key_words)? else { return Ok(false) };
            (self.block, self.bytes, self.next) = (block, bytes, 0);
        }
        Ok(true)
    }
}

/// The head with the lowest key is the greatest, since the heap gives that first.
impl Ord for Head {
    fn cmp(&self, other: &Self) -> Ordering {
        compare(other.key(), self.key())
    }
}

impl PartialOrd for Head {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Head {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Head {}

pub struct Merge(BinaryHeap<Box<Head>>);

impl Merge {
    pub fn new(runs: Vec<Run>, key_words: usize) -> Result<Self> {
        let heads = runs.into_iter().filter_map(|run| Head::new(run, key_words).transpose());
        heads.collect::<Result<_>>().map(Self)
    }

    /// The next states, up to `most` of them, each with the sum of all its counts.
    pub fn take(&mut self, most: usize) -> Result<Records> {
        let mut merged = Records::default();
        while let Some(mut head) = self.0.peek_mut() {
            let is_same = !merged.keys.is_empty() && merged.keys.ends_with(head.key());
            if !is_same && merged.counts.len() == most {
                break;
            }
            let next = head.next;
            let count = std::mem::take(&mut head.block.counts[next]);
            match merged.counts.last_mut().filter(|_| is_same) {
                Some(sum) => *sum += count,
                None => {
                    merged.keys.extend_from_slice(head.key());
                    merged.counts.push(count);
                }
            }
            match head.advance() {
                Ok(true) => {}
                ended => {
                    // The heap must not compare a head that has no record.
                    head.next = 0;
                    PeekMut::pop(head);
                    ended?;
                }
            }
        }
        Ok(merged)
    }

    /// What is left of the runs.
    pub fn into_runs(self) -> Vec<Run> {
        self.0.into_iter().map(|head| head.run).collect()
    }

    pub fn is_done(&self) -> bool {
        self.0.is_empty()
    }
}
