//! One compressed bit array. Its segments hold only this process's rows, while its index covers the
//! rows of all processes.

use std::ops::Range;
use std::sync::Arc;

use strata_core::error::Result;
use strata_store::Files;

use super::segment::{Piece, RowEntry, Segment, StoredSegment};
use crate::bfs::dense::pulls::RowStats;

/// Where a row's code lies in its segment, and its checksum.
#[derive(Clone, Copy, Default, bytemuck::Zeroable)]
pub struct Place {
    pub offset: u32,
    pub length: u32,
    pub checksum: u32,
}

impl Place {
    pub fn new(offset: usize, entry: RowEntry) -> Self {
        Self { offset: offset as u32, length: entry.length, checksum: entry.checksum }
    }

    pub fn codes(self) -> Range<usize> {
        self.offset as usize..self.offset as usize + self.length as usize
    }

    pub fn entry(self, count: u32) -> RowEntry {
        RowEntry { length: self.length, count, checksum: self.checksum }
    }
}

/// What is known of each row.
pub struct RowIndex {
    pub own: Range<usize>,
    pub stats: RowStats,
    pub places: Vec<Place>,
}

pub struct Side {
    pub index: RowIndex,
    /// Ascending. In an unfinished layer, these have the rows that are not done yet.
    pub segments: Vec<Segment>,
}

impl RowIndex {
    /// The memory of each row, beside its statistics.
    pub const ROW_BYTES: u64 = size_of::<Place>() as u64;

    pub fn rows(&self) -> usize {
        self.places.len()
    }

    pub fn entry(&self, row: usize) -> RowEntry {
        self.places[row].entry(self.stats.counts[row])
    }

    pub fn set(&mut self, row: usize, place: Place, count: u32, has_changed: bool) {
        self.places[row] = place;
        (self.stats.counts[row], self.stats.changed[row]) = (count, has_changed);
    }

    /// The pieces of a `segment`, none of which is loaded.
    pub fn pieces_of(&self, segment: &Segment, piece_bytes: usize) -> Arc<[Piece]> {
        let places = &self.places[segment.rows.clone()];
        let first_at = |number: usize| {
            let at = places.partition_point(|place| (place.offset as usize) < number * piece_bytes);
            (
                segment.rows.start + at,
                places.get(at).map_or(segment.bytes, |place| place.offset as usize),
            )
        };
        let piece = |number| {
            let (first, end) = (first_at(number), first_at(number + 1));
            Piece::new(first.0..end.0, first.1..end.1)
        };
        (0..segment.bytes.div_ceil(piece_bytes)).map(piece).collect()
    }

    /// Opens segments that follow one another, and sets their rows, which all count as changed.
    pub fn open(&mut self, stored: &[StoredSegment], files: &Files) -> Result<Vec<Segment>> {
        if stored.windows(2).any(|pair| pair[0].rows.end != pair[1].rows.start) {
            return Err(files.bad_manifest("the segments of a layer do not follow one another"));
        }
        let open = |stored: &StoredSegment| {
            let ((segment, entries), mut offset) = (stored.open(files, &self.own)?, 0);
            for (row, entry) in segment.rows.clone().zip(entries) {
                self.set(row, Place::new(offset, entry), entry.count, entry.count > 0);
                offset += entry.length as usize;
            }
            Ok(segment)
        };
        stored.iter().map(open).collect()
    }
}

impl Side {
    pub fn empty(rows: usize, own: Range<usize>) -> Self {
        let (stats, places) = (RowStats::new(rows as u64), bytemuck::zeroed_vec(rows));
        Self { index: RowIndex { own, stats, places }, segments: Vec::new() }
    }
}
