//! Decides which source rows are held in memory, decompressed. A sweep knows which rows it will need next, so the cache
//! keeps those, and depends neither on the order of the rows nor on the operating system's page
//! cache.

use std::ops::Range;

use crate::bfs::dense::pulls::{PullBatch, RowExpander};

/// Markers in `slot_of`: the row is not cached, or is about to be given a slot.
const ABSENT: u32 = u32::MAX;
const WANTED: u32 = u32::MAX - 1;

/// A chunk replaces at most one in `TURNOVER` slots, and lists at most `EDGES_PER_SLOT` edges for
/// each slot.
const TURNOVER: usize = 8;
const EDGES_PER_SLOT: usize = 2;

/// To choose which rows to keep, the cache looks this many rows ahead for each slot.
const HORIZON: usize = 2;

/// Which row is in which slot. It is planned ahead of the slots' contents.
pub struct RowCache {
    slots: usize,
    slot_of: Vec<u32>,
    /// The row in each occupied slot, whether that row is protected from eviction, and whether it
    /// has yet to be loaded.
    row_in: Vec<u32>,
    stays: Vec<bool>,
    is_missing: Vec<bool>,
}

impl RowCache {
    /// The overhead of a slot in bytes: its entries here, and its share of a chunk's edges and
    /// rows.
    pub const SLOT_BYTES: usize = 16 + EDGES_PER_SLOT * 64;

    pub fn new(slots: usize, rows: usize) -> Self {
        let (slot_of, is_missing) = (vec![ABSENT; rows], vec![false; slots]);
        Self { slots, slot_of, row_in: Vec::new(), stays: Vec::new(), is_missing }
    }

    pub fn clear(&mut self) {
        self.row_in.drain(..).for_each(|row| self.slot_of[row as usize] = ABSENT);
    }

    /// Lists in `chunk` the pulls of as many `rows` as the cache can serve, and at least one, and
    /// removes those rows from the range. The edges of this *chunk* then refer to cache slots.
    pub fn plan(&mut self, expander: RowExpander, rows: &mut Range<usize>, chunk: &mut PullBatch) {
        let (slots, max_missing) = (self.slots, self.slots / TURNOVER);
        chunk.clear();
        self.stays.clear();
        self.stays.resize(self.row_in.len(), false);
        let (mut wanted, mut needed) = (Vec::new(), 0);
        for row in rows.clone() {
            let first = chunk.edges.len();
            expander.list(row, 0, chunk);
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
                expander.list(row, 0, &mut later);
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
        for (row, slot) in wanted.into_iter().zip(evicted.chain(taken..slots)) {
            match self.row_in.get_mut(slot) {
                Some(old) => self.slot_of[std::mem::replace(old, row) as usize] = ABSENT,
                None => self.row_in.push(row),
            }
            (self.slot_of[row as usize], self.is_missing[slot]) = (slot as u32, true);
        }
    }

    /// The row that must be loaded into `slot`, if this is the first call since it got that slot.
    pub fn take_missing(&mut self, slot: u32) -> Option<usize> {
        std::mem::take(&mut self.is_missing[slot as usize])
            .then(|| self.row_in[slot as usize] as usize)
    }
}
