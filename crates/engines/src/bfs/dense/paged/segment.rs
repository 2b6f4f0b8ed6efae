//! A *segment*: the compressed form of some adjacent rows. As a file it has their codes, and then an
//! index of them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crossbeam::queue::SegQueue;
use serde::{Deserialize, Serialize};
use strata_core::error::{Error, Result};
use strata_core::machine::memory::Mapped;
use strata_store::{DataFile, DataWriter, Files, RunDir};

/// Smaller pieces are collected before they are written.
const WRITE_BYTES: usize = 256 << 10;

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
}

/// A segment as the manifest describes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredSegment {
    file: u64,
    pub rows: Range<usize>,
    /// The length and the CRC-32 of the index.
    index: (u64, u32),
}

/// The memory of segments that are gone. Using it again saves the system from clearing new pages.
pub type SpareBuffers = SegQueue<Mapped<u8>>;

pub struct Segment {
    pub rows: Range<usize>,
    /// The codes and the index, if they are kept in memory. Then only a checkpoint makes the file.
    memory: Option<(Mapped<u8>, usize, Arc<SpareBuffers>)>,
    file: OnceLock<DataFile>,
    index: (u64, u32),
}

impl Drop for Segment {
    fn drop(&mut self) {
        if let Some((buffer, _, spare)) = self.memory.take() {
            spare.push(buffer);
        }
    }
}

impl StoredSegment {
    /// The segment and its index. Its rows must be among those that are `own`.
    pub fn open(&self, files: &Files, own: &Range<usize>) -> Result<(Segment, Vec<RowEntry>)> {
        let (file, rows) = (files.get(self.file)?, self.rows.clone());
        let fits = !rows.is_empty() && own.start <= rows.start && rows.end <= own.end;
        let Some(codes) = file.bytes().checked_sub(self.index.0).filter(|_| fits) else {
            return Err(files.bad_manifest("a segment does not fit its file or its layer"));
        };
        let mut index = vec![0; self.index.0 as usize];
        file.read_at(codes, &mut index)?;
        let is_intact = crc32fast::hash(&index) == self.index.1;
        let plain = is_intact.then(|| zstd::decode_all(&index[..]).ok()).flatten();
        let plain = plain
            .filter(|plain| Some(plain.len()) == rows.len().checked_mul(size_of::<RowEntry>()));
        let entries: Vec<RowEntry> =
            bytemuck::pod_collect_to_vec(&plain.ok_or_else(|| file.mismatch())?);
        if entries.iter().map(|entry| u64::from(entry.length)).sum::<u64>() != codes
            || codes > u32::MAX.into()
        {
            return Err(file.mismatch());
        }
        Ok((Segment { rows, memory: None, file: file.into(), index: self.index }, entries))
    }

    /// Reads the file and checks it, in little memory.
    pub fn verify(&self, files: &Files) -> Result<()> {
        let (_, entries) = self.open(files, &self.rows)?;
        let (file, mut rest, mut offset) = (files.get(self.file)?, &entries[..], 0);
        while !rest.is_empty() {
            let mut bytes = 0;
            let has_room = |entry: &&RowEntry| {
                (bytes < WRITE_BYTES).then(|| bytes += entry.length as usize).is_some()
            };
            let some;
            (some, rest) = rest.split_at(rest.iter().take_while(has_room).count());
            let mut codes = vec![0; bytes];
            file.read_at(offset, &mut codes)?;
            offset += bytes as u64;
            let mut codes = &codes[..];
            for entry in some {
                let code =
                    codes.split_off(..entry.length as usize).expect("their lengths were added up");
                (RowEntry::of(code, entry.count) == *entry)
                    .then_some(())
                    .ok_or_else(|| file.mismatch())?;
            }
        }
        Ok(())
    }
}

impl Segment {
    pub fn in_memory(&self) -> Option<&[u8]> {
        self.memory.as_ref().map(|(bytes, length, _)| &bytes[..*length])
    }

    /// Only for a segment that is not in memory.
    pub fn read(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        self.file.get().expect("a segment is in memory or in a file").read_at(offset, into)
    }

    /// The error for a code of this segment that is not what was written.
    pub fn damage(&self) -> Error {
        match self.file.get().filter(|_| self.memory.is_none()) {
            Some(file) => file.mismatch(),
            None => Error::Inconsistent("a row has changed in memory".into()),
        }
    }

    /// Writes the file, unless there is one.
    pub fn store(&self, run: &RunDir) -> Result<(StoredSegment, DataFile)> {
        if let (None, Some(bytes)) = (self.file.get(), self.in_memory()) {
            let mut writer = run.create_file()?;
            writer.write(bytes)?;
            let file = writer.finish()?;
            self.file.get_or_init(|| file);
        }
        let file = self.file.get().expect("a segment is in memory or in a file").clone();
        Ok((StoredSegment { file: file.id(), rows: self.rows.clone(), index: self.index }, file))
    }
}

/// Where new segments go, and how long they get.
pub struct SegmentPlace<'a> {
    pub run: &'a RunDir,
    pub is_in_memory: bool,
    pub spare: Arc<SpareBuffers>,
    /// A segment ends with the first row that takes it to this many bytes.
    pub bytes: usize,
    /// The most bytes of a row.
    pub row_bytes: usize,
}

impl SegmentPlace<'_> {
    /// A segment also ends with this many rows, so that its index is short.
    const MOST_ROWS: usize = 1 << 15;
}

/// Makes the segments of ascending rows.
pub struct SegmentWriter<'a> {
    place: SegmentPlace<'a>,
    first_row: usize,
    entries: Vec<RowEntry>,
    length: usize,
    /// The open segment in memory, or else its file and what has not been written to that yet.
    memory: Option<Mapped<u8>>,
    file: Option<DataWriter>,
    pending: Vec<u8>,
    finished: Vec<Segment>,
}

impl<'a> SegmentWriter<'a> {
    pub fn new(place: SegmentPlace<'a>, first_row: usize) -> Self {
        let (entries, memory, file, pending, finished) = Default::default();
        Self { place, first_row, entries, length: 0, memory, file, pending, finished }
    }

    /// Adds the next rows, whose `codes` follow one another.
    pub fn add(&mut self, entries: &[RowEntry], mut codes: &[u8]) -> Result<()> {
        let mut taken = 0;
        for &entry in entries {
            self.entries.push(entry);
            taken += entry.length as usize;
            if self.length + taken >= self.place.bytes
                || self.entries.len() == SegmentPlace::MOST_ROWS
            {
                self.append(
                    codes.split_off(..std::mem::take(&mut taken)).expect("a code for each entry"),
                )?;
                self.close()?;
            }
        }
        self.append(codes)
    }

    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        let SegmentPlace { bytes: usual, row_bytes, is_in_memory, .. } = self.place;
        if is_in_memory {
            let most = usual + row_bytes + 2 * size_of::<RowEntry>() * SegmentPlace::MOST_ROWS;
            let memory = self.memory.take().or_else(|| self.place.spare.pop());
            let memory = memory.map_or_else(|| Mapped::buffer(most), Ok)?;
            self.memory.insert(memory)[self.length..][..bytes.len()].copy_from_slice(bytes);
        } else if self.pending.len() + bytes.len() < WRITE_BYTES {
            self.pending.extend_from_slice(bytes);
        } else {
            self.write(bytes)?;
        }
        self.length += bytes.len();
        Ok(())
    }

    /// Writes what is pending, and then `bytes`.
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let file = self.file.take().map_or_else(|| self.place.run.create_file(), Ok)?;
        let file = self.file.insert(file);
        [&self.pending[..], bytes]
            .into_iter()
            .filter(|bytes| !bytes.is_empty())
            .try_for_each(|bytes| file.write(bytes))?;
        self.pending.clear();
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        if self.entries.is_empty() {
            return Ok(());
        }
        let index = zstd::bulk::compress(bytemuck::cast_slice(&self.entries), 1)
            .expect("memory for an index");
        self.append(&index)?;
        if !self.place.is_in_memory {
            self.write(&[])?;
        }
        let rows = self.first_row..self.first_row + self.entries.len();
        self.finished.push(Segment {
            rows: rows.clone(),
            memory: self
                .memory
                .take()
                .map(|memory| (memory, self.length, Arc::clone(&self.place.spare))),
            file: self
                .file
                .take()
                .map(DataWriter::finish)
                .transpose()?
                .map_or_else(OnceLock::new, OnceLock::from),
            index: (index.len() as u64, crc32fast::hash(&index)),
        });
        self.entries.clear();
        (self.first_row, self.length) = (rows.end, 0);
        Ok(())
    }

    /// The files of the finished segments, from number `first` on.
    pub fn files(&self, first: usize) -> impl Iterator<Item = DataFile> {
        self.finished[first..].iter().filter_map(|segment| segment.file.get().cloned())
    }

    pub fn finish(mut self) -> Result<Vec<Segment>> {
        self.close().map(|()| self.finished)
    }
}
