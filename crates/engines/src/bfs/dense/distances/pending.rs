//! Layers that wait on disk to be merged into a part. A thread writes one file for each layer, and a
//! part's share of that is an *extent*: for each block that is not empty, its number, the length of
//! its code, and the code.

use serde::{Deserialize, Serialize};
use strata_core::error::Result;
use strata_core::machine::cpu::Isa;
use strata_store::{DataFile, DataReader, DataWriter, Files, RunDir};

use crate::bfs::dense::codec::{Codec, Effort};

const WRITE_BYTES: usize = 128 << 10;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredExtent {
    value: u32,
    file: u64,
    start: u64,
    bytes: u64,
    crc32: u32,
}

pub struct Extent {
    pub stored: StoredExtent,
    pub file: DataFile,
    slice: DataFile,
}

impl Extent {
    pub fn open(stored: StoredExtent, files: &Files) -> Result<Self> {
        let file = files.get(stored.file)?;
        let slice = file.slice(stored.start, stored.bytes);
        let slice = slice.ok_or_else(|| files.bad_manifest("a layer does not fit its file"))?;
        Ok(Self { stored, file, slice })
    }
}

/// Writes the extents of one thread and one layer.
#[derive(Default)]
pub struct ExtentWriter {
    file: Option<DataWriter>,
    unwritten: Vec<u8>,
    /// Where the open extent begins, and its checksum so far.
    start: u64,
    checksum: crc32fast::Hasher,
    /// The number of the part of each closed extent.
    closed: Vec<(usize, StoredExtent)>,
}

impl ExtentWriter {
    pub fn add(
        &mut self,
        block: u32,
        states: &[u64],
        codec: &mut Codec,
        run: &RunDir,
    ) -> Result<()> {
        let (first, count) = (self.unwritten.len(), Isa::best().population(states) as usize);
        if count == 0 {
            return Ok(());
        }
        self.unwritten.extend([0; 8]);
        codec.encode(states, count, Effort::Small, &mut self.unwritten);
        let header = [block, (self.unwritten.len() - first - 8) as u32];
        self.unwritten[first..][..8].copy_from_slice(bytemuck::cast_slice(&header));
        self.checksum.update(&self.unwritten[first..]);
        if self.unwritten.len() >= WRITE_BYTES { self.write(run) } else { Ok(()) }
    }

    fn write(&mut self, run: &RunDir) -> Result<()> {
        let file = self.file.take().map_or_else(|| run.create_file(), Ok)?;
        self.file.insert(file).write(&self.unwritten)?;
        self.unwritten.clear();
        Ok(())
    }

    /// Ends the extent of a `part`, whose states get `value`.
    pub fn close(&mut self, part: usize, value: u32) {
        let end = self.file.as_ref().map_or(0, DataWriter::bytes) + self.unwritten.len() as u64;
        let start = std::mem::replace(&mut self.start, end);
        let crc32 = std::mem::take(&mut self.checksum).finalize();
        if start < end {
            self.closed
                .push((part, StoredExtent { value, file: 0, start, bytes: end - start, crc32 }));
        }
    }

    /// Each extent with the number of its part.
    pub fn finish(mut self, run: &RunDir) -> Result<Vec<(usize, Extent)>> {
        if !self.unwritten.is_empty() {
            self.write(run)?;
        }
        let Some(file) = self.file.map(DataWriter::finish).transpose()? else {
            return Ok(Vec::new());
        };
        let extent = |(part, stored): (usize, StoredExtent)| {
            let slice = file.slice(stored.start, stored.bytes).expect("it has been written");
            (
                part,
                Extent {
                    stored: StoredExtent { file: file.id(), ..stored },
                    file: file.clone(),
                    slice,
                },
            )
        };
        Ok(self.closed.into_iter().map(extent).collect())
    }
}

/// What this reads is verified only once [`finish`](Self::finish) has returned `Ok`.
pub struct ExtentReader<'a> {
    extent: &'a Extent,
    reader: DataReader,
    checksum: crc32fast::Hasher,
    /// The number and the length of the next block.
    next: Option<[u32; 2]>,
}

impl<'a> ExtentReader<'a> {
    pub fn new(extent: &'a Extent, buffer_bytes: usize) -> Result<Self> {
        let (reader, checksum) = (extent.slice.reader(buffer_bytes), crc32fast::Hasher::new());
        let mut this = Self { extent, reader, checksum, next: None };
        this.read_header(&mut Vec::new()).map(|()| this)
    }

    fn read_header(&mut self, bytes: &mut Vec<u8>) -> Result<()> {
        self.next = None;
        if self.reader.bytes_left() > 0 {
            self.reader.read(8, bytes)?;
            self.checksum.update(bytes);
            self.next = Some(bytemuck::pod_read_unaligned(bytes));
        }
        Ok(())
    }

    /// If the extent has the `block`, puts that into `states` and returns its value. `bytes` is free to
    /// use.
    pub fn read(
        &mut self,
        block: u32,
        states: &mut [u64],
        codec: &mut Codec,
        bytes: &mut Vec<u8>,
    ) -> Result<Option<u32>> {
        let Some([_, length]) = self.next.filter(|next| next[0] == block) else { return Ok(None) };
        self.reader.read((length as usize).min(Codec::most_bytes(states.len())), bytes)?;
        self.checksum.update(bytes);
        codec.decode(bytes, states).ok_or_else(|| self.extent.slice.mismatch())?;
        self.read_header(bytes).map(|()| Some(self.extent.stored.value))
    }

    pub fn finish(self) -> Result<()> {
        let is_intact = self.next.is_none() && self.checksum.finalize() == self.extent.stored.crc32;
        is_intact.then_some(()).ok_or_else(|| self.extent.slice.mismatch())
    }
}
