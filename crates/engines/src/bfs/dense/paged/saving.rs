//! Gives files to the segments that are only in memory: for a checkpoint, or to make room.

use strata_core::error::Result;
use strata_core::machine::threads;

use super::PagedEngine;
use super::segment::{MAX_SEGMENT_ROWS, Segment};

/// The engine's lists of segments.
#[derive(Clone, Copy)]
pub enum List {
    Source,
    /// The destination ahead of the sweep, and behind it.
    Older,
    Written,
}

impl PagedEngine<'_> {
    /// Saves the segments that are `wanted`, by their list and their place there. Short ones share a
    /// file.
    pub(super) fn save(&mut self, wanted: impl Fn(List, usize) -> bool) -> Result<()> {
        let (side, most_bytes) = (self.side(), self.sizes.segment_rows * self.sizes.row_bytes);
        let [destination, source] =
            self.sides.get_disjoint_mut([side, 1 - side]).expect("two sides");
        let mut files = Vec::new();
        for (list, mut rest, index) in [
            (List::Source, &mut source.segments[..], &source.index),
            (List::Older, &mut destination.segments[..], &destination.index),
            (List::Written, &mut self.written[..], &destination.index),
        ] {
            let all = rest.len();
            while let Some(first_row) = rest.first().map(|first| first.rows.start) {
                let mut bytes = 0;
                let joins = |(at, segment): &(usize, &Segment)| {
                    bytes += segment.bytes;
                    let fits =
                        bytes <= most_bytes && segment.rows.end - first_row <= MAX_SEGMENT_ROWS;
                    segment.file.is_none() && wanted(list, *at) && fits
                };
                let count = (all - rest.len()..).zip(&*rest).take_while(joins).count();
                let segments = rest.split_off_mut(..count.max(1)).expect("they were counted");
                files.extend((count > 0).then_some((segments, index)));
            }
        }
        let run = self.site.run;
        threads::share_cores(
            self.cores,
            &mut self.workers,
            files,
            |worker, (segments, index), core| {
                core.lend_during(|| worker.writer.save(segments, index, run))
            },
        )
        .map(drop)
    }

    /// Divides the arena. The source comes first, since a sweep reads each of its rows several times.
    /// What it leaves is for the destination, before and behind the sweep. Returns whether it fits.
    pub(super) fn make_room(&mut self) -> Result<bool> {
        let (side, capacity, piece_bytes) =
            (self.side(), self.sizes.cache_bytes(), self.sizes.piece_bytes);
        let source = self.sides[1 - side].segments.iter();
        let wanted: usize = source.map(|segment| segment.whole_bytes(piece_bytes)).sum();
        let mut spare = capacity.saturating_sub(wanted);

        // Those that have no file stay first, since it would take a write to drop them.
        let (older, written) = (&self.sides[side].segments, &self.written);
        let mut order = Vec::from_iter(older.iter().chain(written).enumerate());
        order.sort_by_key(|(_, segment)| segment.file.is_some());
        let mut dropped = vec![false; order.len()];
        for (at, segment) in order {
            match spare.checked_sub(segment.loaded_bytes()) {
                Some(rest) => spare = rest,
                None => dropped[at] = true,
            }
        }
        let first_written = older.len();
        self.save(|list, at| match list {
            List::Source => wanted > capacity,
            List::Older => dropped[at],
            List::Written => dropped[first_written + at],
        })?;
        let segments = self.sides[side].segments.iter_mut().chain(&mut self.written);
        segments.zip(dropped).filter(|pair| pair.1).for_each(|(segment, _)| segment.pieces = None);
        *self.storage.spare.get_mut() = spare;
        Ok(wanted <= capacity)
    }
}
