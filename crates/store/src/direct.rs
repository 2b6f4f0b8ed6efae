//! Large transfers that go straight between a data file and memory. They take a fraction of the
//! processor time of the page cache, and leave no second copy there.

use std::fs::File;
use std::ops::Range;

use strata_core::error::Result;

use super::{DataFile, disk};

/// A direct transfer begins and ends at a multiple of this, both in the file and in memory.
pub const BLOCK_BYTES: usize = 4096;

/// A shorter read goes through the page cache. It costs the disk as much as a long one, so a second
/// read of its blocks is worth saving.
const LEAST_DIRECT_BYTES: usize = 16 << 10;

impl DataFile {
    /// Reads from `offset` on into `blocks`, as far as the file goes. Both must begin at a block.
    pub fn read_blocks(&self, offset: usize, blocks: &mut [u8]) -> Result<()> {
        let bytes = blocks.len().min((self.bytes() as usize).saturating_sub(offset));
        if blocks.len() < LEAST_DIRECT_BYTES {
            return self.read_at(offset as u64, &mut blocks[..bytes]);
        }
        disk::read_direct(self.path(), offset as u64, blocks, bytes)
    }
}

/// The whole blocks that hold some `bytes` of a file.
pub fn blocks_around(bytes: Range<usize>) -> Range<usize> {
    bytes.start / BLOCK_BYTES * BLOCK_BYTES..bytes.end.next_multiple_of(BLOCK_BYTES)
}

/// A data file that is being written from front to back, through a buffer of whole blocks.
pub struct DirectWriter {
    file: File,
    handle: DataFile,
    /// The bytes at the beginning of the buffer that are not in the file yet.
    pending: usize,
}

impl DirectWriter {
    pub(super) fn create(handle: DataFile) -> Result<Self> {
        Ok(Self { file: disk::create_direct(handle.path())?, handle, pending: 0 })
    }

    /// Every call needs the same `buffer`, which must begin at a block.
    pub fn write(&mut self, mut bytes: &[u8], buffer: &mut [u8]) -> Result<()> {
        while !bytes.is_empty() {
            let some;
            (some, bytes) = bytes.split_at(bytes.len().min(buffer.len() - self.pending));
            buffer[self.pending..][..some.len()].copy_from_slice(some);
            self.pending += some.len();
            if self.pending == buffer.len() {
                self.flush(buffer)?;
            }
        }
        Ok(())
    }

    /// True if writing so many more `bytes` would wait for the disk.
    pub fn would_flush(&self, bytes: usize, buffer: &[u8]) -> bool {
        self.pending + bytes >= buffer.len()
    }

    fn flush(&mut self, buffer: &mut [u8]) -> Result<()> {
        let blocks = &mut buffer[..self.pending.next_multiple_of(BLOCK_BYTES)];
        blocks[self.pending..].fill(0);
        let offset = self.handle.bytes();
        self.handle.grow(std::mem::take(&mut self.pending) as u64, BLOCK_BYTES as u64)?;
        disk::write_direct(&self.file, offset, blocks, self.handle.path())
    }

    /// Closes the file. It is synced only if a checkpoint comes to need it.
    pub fn finish(mut self, buffer: &mut [u8]) -> Result<DataFile> {
        if self.pending > 0 {
            self.flush(buffer)?;
            disk::truncate(&self.file, self.handle.bytes(), self.handle.path())?;
        }
        disk::close(self.file, self.handle.path()).map(|()| self.handle)
    }
}
