//! The cache of source rows in memory. A sweep knows which rows it will need next, so the cache
//! keeps those, and depends neither on the order of the rows nor on the operating system's page
//! cache.

use std::ops::Range;

use crate::bfs::dense::pulls::{PullBatch, RowExpander};
use crate::error::Result;
use crate::machine::memory::Mapped;

/// Markers in `slot_of`: the row is not cached, or is about to be given a slot.
const ABSENT: u32 = u32::MAX;
const WANTED: u32 = u32::MAX - 1;

/// A chunk replaces at most one in `TURNOVER` slots, and lists at most `EDGES_PER_SLOT` edges for
/// each slot.
const TURNOVER: usize = 8;
const EDGES_PER_SLOT: usize = 2;

/// A chunk reads at most this many words, since a layer pauses only between chunks.
const CHUNK_WORDS: usize = 1 << 28;

/// To choose which rows to keep, the cache looks this many rows ahead for each slot.
const HORIZON: usize = 2;

/// Rows that are adjacent both in their file and in the cache are read together, up to this many
/// words at a time.
const REQUEST_WORDS: usize = 1 << 17;

pub struct RowCache {
    pub words: Mapped<u64>,
    row_words: usize,
    slot_of: Vec<u32>,
    /// The row in each occupied slot, and whether that row is protected from eviction.
    row_in: Vec<u32>,
    stays: Vec<bool>,
    /// The rows that the last chunk lacks, ascending, and their slots, which ascend too.
    missing: Vec<(u32, u32)>,
}

impl RowCache {
    /// The overhead of a slot in bytes: its entries here, and its share of a chunk's edges and
    /// rows.
    pub const SLOT_BYTES: usize = 16 + EDGES_PER_SLOT * 64;

    pub fn new(slots: usize, rows: usize, row_words: usize) -> Result<Self> {
        let (words, slot_of) = (Mapped::zeroed(slots * row_words)?, vec![ABSENT; rows]);
        Ok(Self {
            words,
            row_words,
            slot_of,
            row_in: Vec::new(),
            stays: Vec::new(),
            missing: Vec::new(),
        })
    }

    pub fn clear(&mut self) {
        self.row_in.drain(..).for_each(|row| self.slot_of[row as usize] = ABSENT);
    }

    /// Lists in `chunk` the pulls of as many `rows` as the cache can serve, and at least one, and
    /// removes those rows from the range. The chunk's edges then refer to cache slots, some of
    /// which must still be read.
    pub fn plan(
        &mut self,
        expander: RowExpander,
        counts: &[u32],
        rows: &mut Range<usize>,
        max_missing: usize,
        chunk: &mut PullBatch,
    ) {
        let slots = self.words.len() / self.row_words;
        let max_missing = max_missing.min(slots / TURNOVER).min(CHUNK_WORDS / self.row_words);
        chunk.clear();
        self.stays.clear();
        self.stays.resize(self.row_in.len(), false);
        let (mut wanted, mut needed) = (Vec::new(), 0);
        for row in rows.clone() {
            let first = chunk.edges.len();
            expander.list(row, counts[row], chunk);
            let is_full = wanted.len() > max_missing
                || needed + chunk.edges.len() - first > slots
                || chunk.edges.len() > EDGES_PER_SLOT * slots;
            if is_full && first > 0 && chunk.edges.len() > first {
                chunk.rows.pop();
                chunk.edges.truncate(first);
                break;
            }
            for edge in &chunk.edges[first..] {
                if self.slot_of[edge.row as usize] == ABSENT {
                    self.slot_of[edge.row as usize] = WANTED;
                    wanted.push(edge.row);
                    needed += 1;
                }
                needed += usize::from(self.keep(edge.row));
            }
            rows.start = row + 1;
        }

        if self.row_in.len() + wanted.len() > slots {
            let mut later = PullBatch::default();
            for row in rows.clone().take(HORIZON * slots) {
                later.clear();
                expander.list(row, counts[row], &mut later);
                if needed + later.edges.len() > slots {
                    break;
                }
                needed += later.edges.iter().filter(|edge| self.keep(edge.row)).count();
            }
        }
        self.assign_slots(wanted, slots);
        chunk.edges.iter_mut().for_each(|edge| edge.row = self.slot_of[edge.row as usize]);
    }

    /// Protects a cached row from eviction. Returns true if it is cached and was not protected
    /// before.
    fn keep(&mut self, row: u32) -> bool {
        let stays = self.stays.get_mut(self.slot_of[row as usize] as usize);
        stays.is_some_and(|stays| !std::mem::replace(stays, true))
    }

    fn assign_slots(&mut self, mut wanted: Vec<u32>, slots: usize) {
        wanted.sort_unstable();
        let taken = self.row_in.len();
        let evicted = (0..taken)
            .filter(|&slot| !self.stays[slot])
            .take((taken + wanted.len()).saturating_sub(slots));
        self.missing.clear();
        for (row, slot) in wanted.into_iter().zip(evicted.chain(taken..slots)) {
            match self.row_in.get_mut(slot) {
                Some(old) => self.slot_of[std::mem::replace(old, row) as usize] = ABSENT,
                None => self.row_in.push(row),
            }
            self.slot_of[row as usize] = slot as u32;
            self.missing.push((row, slot as u32));
        }
    }

    /// The reads that the last chunk needs: each is a first row, and the buffer for it and the rows
    /// that follow. No read crosses a boundary of the `own` rows.
    pub fn requests(&mut self, own: &Range<usize>) -> Vec<(usize, &mut [u64])> {
        let (mut rest, mut passed, row_words) = (&mut self.words[..], 0, self.row_words);
        let runs = self.missing.chunk_by(|a, b| {
            (a.0 + 1, a.1 + 1) == *b && ![own.start, own.end].contains(&(b.0 as usize))
        });
        let request = |run: &[(u32, u32)]| {
            let (row, slot) = (run[0].0 as usize, run[0].1 as usize);
            let (buffer, later) = std::mem::take(&mut rest)[(slot - passed) * row_words..]
                .split_at_mut(run.len() * row_words);
            (rest, passed) = (later, slot + run.len());
            (row, buffer)
        };
        runs.flat_map(|run| run.chunks(REQUEST_WORDS.div_ceil(row_words))).map(request).collect()
    }
}
