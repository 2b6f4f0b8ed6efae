//! Files of states with their numbers of paths.
//!
//! A file is blocks, each after its length and its CRC-32. A block is records: the words of a key, the
//! length of the count in bytes, and the count. The checksums begin from a random *salt* that the
//! manifest holds.

use std::collections::VecDeque;

use num_bigint::BigUint;
use serde::{Deserialize, Serialize};
use strata_core::error::Result;
use strata_store::{DataFile, DataWriter, Files, RunDir};

/// Ascending records with distinct keys, of which the first may have been read.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Run {
    files: VecDeque<RunFile>,
    /// Where the next block begins in the first file, and how many of its records have been read.
    offset: u64,
    skipped: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct RunFile {
    file: u64,
    /// Missing only between the reading of a manifest and [`Run::attach`].
    #[serde(skip)]
    handle: Option<DataFile>,
    salt: u32,
}

impl RunFile {
    fn handle(&self) -> &DataFile {
        self.handle.as_ref().expect("a count attaches its runs when it opens")
    }
}

fn checksum(salt: u32, offset: u64, block: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(salt ^ offset as u32);
    hasher.update(block);
    hasher.finalize()
}

/// Some states, each of the same number of words, with their counts.
#[derive(Default)]
pub struct Records {
    pub keys: Vec<u64>,
    pub counts: Vec<BigUint>,
}

impl Run {
    pub fn attach(&mut self, files: &Files) -> Result<()> {
        self.files
            .iter_mut()
            .try_for_each(|own| files.get(own.file).map(|file| own.handle = Some(file)))
    }

    pub fn files(&self) -> impl Iterator<Item = DataFile> {
        self.files.iter().map(|own| own.handle().clone())
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// About how many bytes are left.
    pub fn bytes(&self) -> u64 {
        self.files().map(|file| file.bytes()).sum::<u64>().saturating_sub(self.offset)
    }

    /// The unread records of the next block, and the block's length. They stay unread.
    pub fn peek(&self, key_words: usize) -> Result<Option<(Records, u64)>> {
        let Some(own) = self.files.front() else { return Ok(None) };
        let (file, mut header) = (own.handle(), [0u32; 2]);
        let part = |start: u64, bytes: u64| file.slice(start, bytes).ok_or_else(|| file.mismatch());
        part(self.offset, 8)?.read_at(0, bytemuck::cast_slice_mut(&mut header))?;
        let place = part(self.offset + 8, header[0].into())?;
        let mut block = vec![0; header[0] as usize];
        place.read_at(0, &mut block)?;
        let is_intact = checksum(own.salt, self.offset, &block) == header[1];
        let records = is_intact.then(|| parse(&block, key_words, self.skipped)).flatten();
        Ok(Some((records.ok_or_else(|| file.mismatch())?, 8 + place.bytes())))
    }

    /// Marks one more record of the next block as read.
    pub fn skip_record(&mut self) {
        self.skipped += 1;
    }

    /// Marks the next block, which has so many `bytes`, as read.
    pub fn skip_block(&mut self, bytes: u64) {
        (self.offset, self.skipped) = (self.offset + bytes, 0);
        if self.files.pop_front_if(|own| own.handle().bytes() <= self.offset).is_some() {
            self.offset = 0;
        }
    }

    /// Reads the next block.
    pub fn next_block(&mut self, key_words: usize) -> Result<Option<Records>> {
        let Some((records, bytes)) = self.peek(key_words)? else { return Ok(None) };
        self.skip_block(bytes);
        Ok(Some(records))
    }
}

/// The records of a block after the `skipped` ones, of which there must be one.
fn parse(mut block: &[u8], key_words: usize, mut skipped: usize) -> Option<Records> {
    let mut records = Records::default();
    while !block.is_empty() {
        let key = block.split_off(..key_words.checked_mul(8)?)?;
        let length = u32::from_le_bytes(block.split_off(..4)?.try_into().ok()?);
        let count = block.split_off(..length as usize)?;
        if skipped > 0 {
            skipped -= 1;
            continue;
        }
        records.keys.extend(key.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)));
        records.counts.push(BigUint::from_bytes_le(count));
    }
    (!records.counts.is_empty()).then_some(records)
}

/// Writes a file that continues a run.
pub struct RunWriter<'a> {
    directory: &'a RunDir,
    block_bytes: usize,
    file: Option<DataWriter>,
    salt: u32,
    /// The open block, after space for its header.
    block: Vec<u8>,
}

impl<'a> RunWriter<'a> {
    pub fn new(directory: &'a RunDir, block_bytes: usize) -> Self {
        Self { directory, block_bytes, file: None, salt: fastrand::u32(..), block: vec![0; 8] }
    }

    pub fn add(&mut self, key: &[u64], count: &BigUint) -> Result<()> {
        let count = count.to_bytes_le();
        self.block.extend_from_slice(bytemuck::cast_slice(key));
        self.block.extend((count.len() as u32).to_le_bytes().into_iter().chain(count));
        if self.block.len() >= self.block_bytes { self.end_block() } else { Ok(()) }
    }

    fn end_block(&mut self) -> Result<()> {
        let (header, records) = self.block.split_at_mut(8);
        if records.is_empty() {
            return Ok(());
        }
        let file = self.file.take().map_or_else(|| self.directory.create_file(), Ok)?;
        let fields = [records.len() as u32, checksum(self.salt, file.bytes(), records)];
        header.copy_from_slice(bytemuck::cast_slice(&fields));
        self.file.insert(file).write(&self.block)?;
        self.block.truncate(8);
        Ok(())
    }

    /// Appends the records to `run`, all of whose keys are lower.
    pub fn finish(mut self, run: &mut Run) -> Result<()> {
        self.end_block()?;
        let own = |file: DataFile| RunFile { file: file.id(), handle: Some(file), salt: self.salt };
        run.files.extend(self.file.map(DataWriter::finish).transpose()?.map(own));
        Ok(())
    }
}
