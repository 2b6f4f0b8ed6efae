//! Decides which segments of the source have a place in memory as a sweep goes on.
//!
//! If they do not all fit, the sweep is divided into *epochs*. A sample of each epoch's rows shows
//! how often it needs each segment. At the beginning of an epoch, the places go to the segments that
//! will be needed most and soonest. The rows of the others are read whenever they are needed.

use std::ops::Range;
use std::sync::Arc;

use strata_core::error::Result;
use strata_core::machine::threads;

use super::reader::Stored;
use super::segment::Segment;
use super::side::RowIndex;

/// The sweep passes as many rows as fit in memory in this many epochs. It has at least twice as many.
const EPOCHS_PER_FILLING: usize = 8;

/// A use counts this much less for each epoch that it is away, and not at all after so many.
const DISCOUNT: f32 = 0.85;
const HORIZON: usize = 16;

/// Loading a segment costs as much as this many reads of each of its rows alone.
const LOAD_COST: f32 = 0.6;

/// The sample has about so many rows for each segment.
const SAMPLES_PER_SEGMENT: usize = 16;

/// Lists the source rows that a row of the destination needs.
pub type Needs<'a> = dyn Fn(&mut dyn Iterator<Item = usize>, &mut dyn FnMut(usize)) + Sync + 'a;

pub struct Residency<'a> {
    index: &'a RowIndex,
    /// Tasks keep the list that they began with, and so its memory.
    segments: Arc<Vec<Segment>>,
    piece_bytes: usize,
    capacity: usize,
    /// For each epoch that has not begun, the last one first: its first row, and for some segments how
    /// often it needs each of their rows.
    epochs: Vec<(usize, Vec<(usize, f32)>)>,
}

impl<'a> Residency<'a> {
    /// All segments get a place.
    pub fn of_all(index: &'a RowIndex, mut segments: Vec<Segment>, piece_bytes: usize) -> Self {
        for segment in segments.iter_mut().filter(|segment| segment.pieces.is_none()) {
            segment.pieces = Some(index.pieces_of(segment, piece_bytes));
        }
        Self {
            index,
            segments: Arc::new(segments),
            piece_bytes,
            capacity: usize::MAX,
            epochs: Vec::new(),
        }
    }

    /// Only `capacity` bytes of the segments get a place, while the sweep does these `rows`. All must
    /// have files.
    pub fn of_some(
        (index, segments): (&'a RowIndex, Vec<Segment>),
        (piece_bytes, capacity): (usize, usize),
        rows: Range<usize>,
        needs: &Needs,
        threads: usize,
    ) -> Result<Self> {
        let bytes: usize = segments.iter().map(|segment| segment.bytes).sum();
        let count = (EPOCHS_PER_FILLING * bytes.div_ceil(capacity.max(1)).max(2))
            .min(segments.len())
            .max(1);
        let epoch_rows = index.own.len().div_ceil(count).max(1);
        let samples = SAMPLES_PER_SEGMENT * segments.len() / count;
        let source = Stored { index, segments: &segments };
        let mut epochs = threads::map(threads, rows.clone().step_by(epoch_rows), |first| {
            Ok((first, demand(source, first..rows.end.min(first + epoch_rows), samples, needs)))
        })?;
        epochs.reverse();
        Ok(Self { index, segments: Arc::new(segments), piece_bytes, capacity, epochs })
    }

    /// The segments for a task that begins at `row`. The calls must be in the order of the rows.
    pub fn at(&mut self, row: usize) -> Arc<Vec<Segment>> {
        let waiting = self.epochs.partition_point(|epoch| epoch.0 > row);
        if waiting < self.epochs.len() {
            self.epochs.truncate(waiting + 1);
            self.choose();
            self.epochs.pop();
        }
        self.current()
    }

    pub fn current(&self) -> Arc<Vec<Segment>> {
        Arc::clone(&self.segments)
    }

    pub fn into_segments(self) -> Vec<Segment> {
        Arc::unwrap_or_clone(self.segments)
    }

    fn choose(&mut self) {
        let segments = Arc::make_mut(&mut self.segments);
        let cost = |segment: &Segment| if segment.pieces.is_some() { 0.0 } else { -LOAD_COST };
        let mut gains = Vec::from_iter(segments.iter().map(cost).enumerate());
        for (away, (_, uses)) in self.epochs.iter().rev().take(HORIZON).enumerate() {
            let weight = DISCOUNT.powi(away as i32);
            uses.iter().for_each(|&(segment, uses)| gains[segment].1 += weight * uses);
        }
        gains.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
        let mut room = self.capacity;
        for (number, gain) in gains {
            let segment = &mut segments[number];
            match room.checked_sub(segment.whole_bytes(self.piece_bytes)).filter(|_| gain >= 0.0) {
                Some(rest) => {
                    room = rest;
                    if segment.pieces.is_none() {
                        segment.pieces = Some(self.index.pieces_of(segment, self.piece_bytes));
                    }
                }
                None => segment.pieces = None,
            }
        }
    }
}

/// The segments that some `rows` need most, each with the uses of each of its rows.
fn demand(source: Stored, rows: Range<usize>, samples: usize, needs: &Needs) -> Vec<(usize, f32)> {
    let (mut random, stride) =
        (fastrand::Rng::with_seed(rows.start as u64), rows.len().div_ceil(samples.max(1)));
    let mut sample =
        rows.clone().step_by(stride).map(|first| random.usize(first..rows.end.min(first + stride)));
    let mut hits = vec![0u32; source.segments.len()];
    needs(&mut sample, &mut |row| {
        if source.index.own.contains(&row) {
            hits[Segment::with_row(source.segments, row)] += 1;
        }
    });
    let uses = |(number, (&hits, segment)): (usize, (&u32, &Segment))| {
        (number, hits as f32 * stride as f32 / segment.rows.len() as f32)
    };
    let mut all = Vec::from_iter(
        hits.iter().zip(source.segments).enumerate().map(uses).filter(|pair| pair.1 > 0.0),
    );
    // However many moves there are, the list is no longer than the sample.
    if all.len() > samples {
        all.select_nth_unstable_by(samples, |a, b| b.1.total_cmp(&a.1));
        all.truncate(samples);
    }
    all.shrink_to_fit();
    all
}
