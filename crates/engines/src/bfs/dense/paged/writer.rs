//! Makes segments, in memory while there is room and otherwise in files.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use strata_core::error::Result;
use strata_core::machine::arena::{Arena, Lease};
use strata_core::machine::memory::Mapped;
use strata_core::machine::threads::Core;
use strata_store::{DirectWriter, RunDir};

use super::segment::{Piece, RowEntry, Segment, SegmentFile, StoredSegment};
use super::side::{Place, RowIndex};
use super::sizes::Sizes;
use crate::bfs::dense::codec::{Codec, Effort};

/// Where all workers keep their segments.
pub struct Storage<'a> {
    pub run: &'a RunDir,
    pub arena: Arc<Arena>,
    pub piece_bytes: usize,
    /// How much of the arena new segments may still take.
    pub spare: AtomicUsize,
}

impl Storage<'_> {
    fn lease_spare(&self, bytes: usize) -> Option<Lease> {
        let pages = bytes.next_multiple_of(Arena::PAGE_BYTES);
        self.spare.fetch_update(Relaxed, Relaxed, |spare| spare.checked_sub(pages)).ok()?;
        self.arena.lease(bytes)
    }

    /// Drops a `segment`, whose memory new ones may then take.
    pub fn release(&self, segment: Segment) {
        let bytes = segment.loaded_bytes();
        drop(segment);
        self.spare.fetch_add(bytes, Relaxed);
    }
}

/// One worker's means of making a segment.
pub struct SegmentWriter {
    first_row: usize,
    entries: Vec<RowEntry>,
    /// The codes of the unfinished piece, its first row, and its offset.
    piece: Vec<u8>,
    piece_start: (usize, usize),
    /// The finished pieces, or else the file that has them.
    pieces: Vec<Piece>,
    file: Option<DirectWriter>,
    blocks: Mapped<u8>,
}

impl SegmentWriter {
    pub fn new(sizes: &Sizes) -> Result<Self> {
        Ok(Self {
            first_row: 0,
            entries: Vec::new(),
            piece: Vec::with_capacity(sizes.piece_bytes + 2 * sizes.row_bytes),
            piece_start: (0, 0),
            pieces: Vec::new(),
            file: None,
            blocks: Mapped::in_small_pages(sizes.transfer_bytes)?,
        })
    }

    pub fn begin(&mut self, first_row: usize) {
        (self.first_row, self.piece_start) = (first_row, (first_row, 0));
        self.entries.clear();
    }

    /// Adds the next row, which has so many set bits.
    pub fn add_row(&mut self, codec: &mut Codec, row: &[u64], count: u32, effort: Effort) -> Place {
        let first = self.piece.len();
        if count > 0 {
            codec.encode(row, count as usize, effort, &mut self.piece);
        }
        self.add_entry(first, RowEntry::of(&self.piece[first..], count))
    }

    /// Adds the next row as it is coded already.
    pub fn add_code(&mut self, code: &[u8], entry: RowEntry) -> Place {
        let first = self.piece.len();
        self.piece.extend_from_slice(code);
        self.add_entry(first, entry)
    }

    fn add_entry(&mut self, first: usize, entry: RowEntry) -> Place {
        self.entries.push(entry);
        Place::new(self.piece_start.1 + first, entry)
    }

    /// Call this after each row.
    pub fn flush_if_full(&mut self, storage: &Storage, core: &Core) -> Result<()> {
        let is_full =
            self.piece_start.1 % storage.piece_bytes + self.piece.len() >= storage.piece_bytes;
        if is_full { self.flush(storage, core) } else { Ok(()) }
    }

    fn flush(&mut self, storage: &Storage, core: &Core) -> Result<()> {
        let end = (self.first_row + self.entries.len(), self.piece_start.1 + self.piece.len());
        let start = std::mem::replace(&mut self.piece_start, end);
        if self.file.is_none() {
            if let Some(mut lease) = storage.lease_spare(self.piece.len()) {
                lease[..self.piece.len()].copy_from_slice(&self.piece);
                let piece = Piece::new(start.0..end.0, start.1..end.1);
                self.pieces.push(Piece { memory: (lease, 0).into(), ..piece });
                self.piece.clear();
                return Ok(());
            }
            self.file = Some(storage.run.create_direct_file()?);
        }
        let (file, blocks) = (self.file.as_mut().expect("just created"), &mut self.blocks);
        let mut write = |codes: &[u8]| match file.would_flush(codes.len(), blocks) {
            true => core.lend_during(|| file.write(codes, blocks)),
            false => file.write(codes, blocks),
        };
        for piece in self.pieces.drain(..) {
            write(piece.get(piece.codes.clone()).expect("it was made in memory"))?;
            let (lease, _) = piece.memory.into_inner().expect("it was made in memory");
            storage.spare.fetch_add(lease.len(), Relaxed);
        }
        write(&self.piece)?;
        self.piece.clear();
        Ok(())
    }

    pub fn finish(&mut self, storage: &Storage, core: &Core) -> Result<Segment> {
        if !self.piece.is_empty() {
            self.flush(storage, core)?;
        }
        let (rows, bytes) =
            (self.first_row..self.first_row + self.entries.len(), self.piece_start.1);
        let Some(file) = self.file.take() else {
            return Ok(Segment {
                rows,
                bytes,
                file: None,
                pieces: Some(self.pieces.drain(..).collect()),
            });
        };
        let file = core.lend_during(|| self.close(file, rows.clone()))?;
        Ok(Segment { rows, bytes, file: Some((file, 0)), pieces: None })
    }

    /// Ends a `file` with the index of its `rows`.
    fn close(&mut self, mut file: DirectWriter, rows: Range<usize>) -> Result<Arc<SegmentFile>> {
        let index = zstd::bulk::compress(bytemuck::cast_slice(&self.entries), 1)
            .expect("memory for an index");
        file.write(&index, &mut self.blocks)?;
        let (data, index) =
            (file.finish(&mut self.blocks)?, (index.len() as u64, crc32fast::hash(&index)));
        Ok(Arc::new(SegmentFile { stored: StoredSegment { file: data.id(), rows, index }, data }))
    }

    /// Gives adjacent `segments` that are only in memory one file.
    pub fn save(&mut self, segments: &mut [Segment], index: &RowIndex, run: &RunDir) -> Result<()> {
        let rows = segments[0].rows.start..segments[segments.len() - 1].rows.end;
        self.entries.clear();
        self.entries.extend(rows.clone().map(|row| index.entry(row)));
        let mut file = run.create_direct_file()?;
        for piece in segments.iter().flat_map(Segment::pieces) {
            file.write(
                piece.get(piece.codes.clone()).expect("it was made in memory"),
                &mut self.blocks,
            )?;
        }
        let (file, mut offset) = (self.close(file, rows)?, 0);
        for segment in segments {
            segment.file = Some((Arc::clone(&file), offset));
            offset += segment.bytes;
        }
        Ok(())
    }
}
