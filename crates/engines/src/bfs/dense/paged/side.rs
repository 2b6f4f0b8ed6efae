//! One compressed bit array. Its segments hold only this process's rows, while its row statistics
//! cover the rows of all processes.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use strata_cluster::out_of_step;
use strata_core::error::Result;
use strata_core::machine::cpu::Isa;
use strata_core::machine::memory::Mapped;
use strata_store::Files;

use super::segment::{RowEntry, Segment, StoredSegment};
use crate::bfs::dense::codec::Codec;
use crate::bfs::dense::pulls::RowStats;

/// Two codes are read together if at most this many bytes lie between them.
const GAP_BYTES: usize = 8 << 10;

pub struct Side {
    pub own: Range<usize>,
    pub stats: RowStats,
    /// The length and the checksum of each row's code.
    codes: Vec<(u32, u32)>,
    /// Where each own row begins in its segment.
    offsets: Vec<u32>,
    /// Ascending. In an unfinished layer, these have the rows that are not done yet.
    pub segments: VecDeque<Arc<Segment>>,
}

impl Side {
    /// The memory of each row, beside its statistics.
    pub const ROW_BYTES: u64 = 12;

    pub fn empty(rows: usize, own: Range<usize>) -> Self {
        let (stats, offsets) = (RowStats::new(rows as u64), vec![0; own.len()]);
        Self { own, stats, codes: vec![(0, 0); rows], offsets, segments: VecDeque::new() }
    }

    pub fn rows(&self) -> usize {
        self.codes.len()
    }

    pub fn entry(&self, row: usize) -> RowEntry {
        let (length, checksum) = self.codes[row];
        RowEntry { length, count: self.stats.counts[row], checksum }
    }

    pub fn set(&mut self, row: usize, entry: RowEntry, has_changed: bool) {
        self.codes[row] = (entry.length, entry.checksum);
        (self.stats.counts[row], self.stats.changed[row]) = (entry.count, has_changed);
    }

    /// Makes all own rows empty, and returns the segments that they had.
    pub fn clear(&mut self) -> Vec<Arc<Segment>> {
        self.own.clone().for_each(|row| self.set(row, RowEntry::default(), false));
        self.segments.drain(..).collect()
    }

    /// Takes `segments` as those of the array. Their rows must have been [`set`](Self::set).
    pub fn adopt(&mut self, segments: impl IntoIterator<Item = Arc<Segment>>) {
        self.segments = segments.into_iter().collect();
        for segment in &self.segments {
            let mut offset = 0;
            for row in segment.rows.clone() {
                self.offsets[row - self.own.start] = offset;
                offset += self.codes[row].0;
            }
        }
    }

    /// Opens segments that follow one another, and sets their rows, which all count as changed.
    pub fn open(&mut self, stored: &[StoredSegment], files: &Files) -> Result<Vec<Arc<Segment>>> {
        if stored.windows(2).any(|pair| pair[0].rows.end != pair[1].rows.start) {
            return Err(files.bad_manifest("the segments of a layer do not follow one another"));
        }
        let open = |stored: &StoredSegment| {
            let (segment, entries) = stored.open(files, &self.own)?;
            segment
                .rows
                .clone()
                .zip(entries)
                .for_each(|(row, entry)| self.set(row, entry, entry.count > 0));
            Ok(Arc::new(segment))
        };
        stored.iter().map(open).collect()
    }

    /// The words of one of the own rows.
    pub fn row(&self, row: usize, row_words: usize) -> Result<Vec<u64>> {
        let (mut codes, mut words) = (Codes::default(), vec![0; row_words]);
        codes.request(self, row, 0);
        codes.read()?;
        codes.decode(0, &mut Codec::new(Isa::best(), row_words), &mut words).map(|()| words)
    }
}

/// The codes of some rows: first as the reads that they need, and then as bytes.
#[derive(Default)]
pub struct Codes {
    codes: Vec<Code>,
    /// Each read's segment, its offset there, and its range of `buffer`.
    reads: Vec<(Arc<Segment>, usize, Range<usize>)>,
    /// The length that the reads and the codes of other processes need.
    length: usize,
    /// The allocator would keep buffers that threads have freed, so this is a mapping.
    buffer: Option<Mapped<u8>>,
}

struct Code {
    entry: RowEntry,
    /// `None` if the row is empty, or belongs to another process.
    segment: Option<Arc<Segment>>,
    /// Where it begins: in its segment if that is in memory, and otherwise in the buffer.
    start: usize,
}

impl Codes {
    pub fn clear(&mut self) {
        self.codes.clear();
        self.reads.clear();
        self.length = 0;
    }

    /// Adds a row that stands for none.
    pub fn skip(&mut self) {
        self.codes.push(Code { entry: RowEntry::default(), segment: None, start: 0 });
    }

    /// Adds a `row` of `side`. While the buffer is below `spare` bytes, gaps may be read with it.
    pub fn request(&mut self, side: &Side, row: usize, spare: usize) {
        let (entry, mut start) = (side.entry(row), self.length);
        let length = entry.length as usize;
        if length == 0 {
            return self.skip();
        }
        if !side.own.contains(&row) {
            self.length += length;
            return self.codes.push(Code { entry, segment: None, start });
        }
        let segment =
            &side.segments[side.segments.partition_point(|segment| segment.rows.end <= row)];
        let offset = side.offsets[row - side.own.start] as usize;
        if segment.in_memory().is_some() {
            start = offset;
        } else {
            let last = self
                .reads
                .last_mut()
                .filter(|last| Arc::ptr_eq(&last.0, segment) && last.2.end == start);
            let gap =
                last.as_ref().and_then(|(_, first, range)| offset.checked_sub(first + range.len()));
            match last.zip(gap) {
                Some(((_, _, range), gap)) if gap == 0 || gap <= GAP_BYTES && start < spare => {
                    start += gap;
                    range.end = start + length;
                }
                _ => self.reads.push((Arc::clone(segment), offset, start..start + length)),
            }
            self.length = start + length;
        }
        self.codes.push(Code { entry, segment: Some(Arc::clone(segment)), start });
    }

    /// Reads the own rows.
    pub fn read(&mut self) -> Result<()> {
        if self.buffer.as_ref().map_or(0, |buffer| buffer.len()) < self.length {
            self.buffer = Some(Mapped::in_small_pages(2 * self.length)?);
        }
        let (mut reads, buffer) =
            (self.reads.drain(..), self.buffer.as_deref_mut().unwrap_or_default());
        reads.try_for_each(|(segment, offset, range)| {
            segment.read(offset as u64, &mut buffer[range])
        })
    }

    /// The place for the code of a row of another process.
    pub fn foreign(&mut self, at: usize) -> &mut [u8] {
        &mut self.buffer.as_deref_mut().unwrap_or_default()[self.codes[at].start..]
            [..self.codes[at].entry.length as usize]
    }

    pub fn entry(&self, at: usize) -> RowEntry {
        self.codes[at].entry
    }

    /// The code that was added as number `at`, once its checksum has been verified.
    pub fn get(&self, at: usize) -> Result<&[u8]> {
        let Code { entry, segment, start } = &self.codes[at];
        let memory = segment.as_ref().and_then(|segment| segment.in_memory());
        let code = &memory.or(self.buffer.as_deref()).unwrap_or_default()[*start..]
            [..entry.length as usize];
        if memory.is_some() || crc32fast::hash(code) == entry.checksum {
            Ok(code)
        } else {
            Err(self.damage(at))
        }
    }

    pub fn decode(&self, at: usize, codec: &mut Codec, row: &mut [u64]) -> Result<()> {
        match self.get(at)? {
            [] => row.fill(0),
            code => codec.decode(code, row).ok_or_else(|| self.damage(at))?,
        }
        Ok(())
    }

    fn damage(&self, at: usize) -> strata_core::error::Error {
        self.codes[at].segment.as_ref().map_or_else(out_of_step, |segment| segment.damage())
    }
}
