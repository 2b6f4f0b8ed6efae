//! A *segment*: the compressed form of some adjacent rows. It is in a file, in memory, or in both.
//!
//! A file has the codes of one or more segments, and then an index of their rows. In memory a segment
//! is a list of *pieces*, each of whole rows.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use serde::{Deserialize, Serialize};
use strata_core::error::{Error, Result};
use strata_core::machine::arena::Lease;
use strata_store::{BLOCK_BYTES, DataFile, Files};

/// A file is verified in parts of about this size.
const VERIFY_BYTES: usize = 256 << 10;

/// The most rows that are given one file, so that its index is short.
pub const MAX_SEGMENT_ROWS: usize = 1 << 15;

/// What the index holds of a row. An empty row has no code, and all three are 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct RowEntry {
    pub length: u32,
    pub count: u32,
    /// The CRC-32 of the code.
    pub checksum: u32,
}

impl RowEntry {
    pub fn of(code: &[u8], count: u32) -> Self {
        Self { length: code.len() as u32, count, checksum: crc32fast::hash(code) }
    }

    pub fn matches(self, code: &[u8]) -> bool {
        Self::of(code, self.count) == self
    }
}

/// A file as the manifest describes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredSegment {
    pub file: u64,
    pub rows: Range<usize>,
    /// The length and the CRC-32 of the index.
    pub index: (u64, u32),
}

pub struct SegmentFile {
    pub data: DataFile,
    pub stored: StoredSegment,
}

#[derive(Clone)]
pub struct Segment {
    pub rows: Range<usize>,
    /// The length of its codes.
    pub bytes: usize,
    /// Its file, and where its codes begin there. Without one, all its pieces are loaded.
    pub file: Option<(Arc<SegmentFile>, usize)>,
    /// If it has a place in memory: for each multiple of the piece size, the rows that begin between
    /// that offset and the next. A piece is loaded when it is first needed.
    pub pieces: Option<Arc<[Piece]>>,
}

pub struct Piece {
    pub rows: Range<usize>,
    /// Its range of the segment's codes.
    pub codes: Range<usize>,
    /// Its memory, and where the codes begin there. They have been checked.
    pub memory: OnceLock<(Lease, usize)>,
    /// Held by the thread that loads it.
    pub loading: Mutex<()>,
}

impl Piece {
    pub fn new(rows: Range<usize>, codes: Range<usize>) -> Self {
        Self { rows, codes, memory: OnceLock::new(), loading: Mutex::new(()) }
    }

    /// Some of the segment's `codes`, if the piece is loaded.
    pub fn get(&self, codes: Range<usize>) -> Option<&[u8]> {
        let (lease, first) = self.memory.get()?;
        Some(&lease[first + codes.start - self.codes.start..][..codes.len()])
    }
}

impl Segment {
    /// The one of ascending `segments` that has `row`.
    pub fn with_row(segments: &[Self], row: usize) -> usize {
        segments.partition_point(|segment| segment.rows.end <= row)
    }

    pub fn pieces(&self) -> &[Piece] {
        self.pieces.as_deref().unwrap_or_default()
    }

    /// The memory that it has now.
    pub fn loaded_bytes(&self) -> usize {
        self.pieces().iter().filter_map(|piece| Some(piece.memory.get()?.0.len())).sum()
    }

    /// About the memory that it has once all its pieces are loaded.
    pub fn whole_bytes(&self, piece_bytes: usize) -> usize {
        match self.file {
            Some(_) if self.bytes > 0 => self.bytes + (self.bytes / piece_bytes + 2) * BLOCK_BYTES,
            _ => self.loaded_bytes(),
        }
    }

    /// The error for a code of this segment that is not what was written.
    pub fn damage(&self) -> Error {
        match &self.file {
            Some((file, _)) => file.data.mismatch(),
            None => Error::Inconsistent("a row has changed in memory".into()),
        }
    }
}

impl StoredSegment {
    /// The segment and its index. Its rows must be among those that are `own`.
    pub fn open(&self, files: &Files, own: &Range<usize>) -> Result<(Segment, Vec<RowEntry>)> {
        let (data, rows) = (files.get(self.file)?, self.rows.clone());
        let fits = !rows.is_empty() && own.start <= rows.start && rows.end <= own.end;
        let Some(codes) = data.bytes().checked_sub(self.index.0).filter(|_| fits) else {
            return Err(files.bad_manifest("a segment does not fit its file or its layer"));
        };
        let mut index = vec![0; self.index.0 as usize];
        data.read_at(codes, &mut index)?;
        let is_intact = crc32fast::hash(&index) == self.index.1;
        let plain = is_intact.then(|| zstd::decode_all(&index[..]).ok()).flatten();
        let plain = plain
            .filter(|plain| Some(plain.len()) == rows.len().checked_mul(size_of::<RowEntry>()));
        let entries: Vec<RowEntry> =
            bytemuck::pod_collect_to_vec(&plain.ok_or_else(|| data.mismatch())?);
        if entries.iter().map(|entry| u64::from(entry.length)).sum::<u64>() != codes
            || codes > u32::MAX.into()
        {
            return Err(data.mismatch());
        }
        let file = Some((Arc::new(SegmentFile { data, stored: self.clone() }), 0));
        Ok((Segment { rows, bytes: codes as usize, file, pieces: None }, entries))
    }

    /// Reads the file and checks it, in little memory.
    pub fn verify(&self, files: &Files) -> Result<()> {
        let (_, entries) = self.open(files, &self.rows)?;
        let (file, mut code) = (files.get(self.file)?, Vec::new());
        let mut reader = file.reader(VERIFY_BYTES);
        entries.into_iter().try_for_each(|entry| {
            reader.read(entry.length as usize, &mut code)?;
            entry.matches(&code).then_some(()).ok_or_else(|| file.mismatch())
        })
    }
}
