//! The stored form of an uncompressed bit array: a file of its words, and a checksum for each segment of them.

use serde::{Deserialize, Serialize};
use strata_core::error::{Error, Result};
use strata_core::machine::cpu::Isa;
use strata_store::{DataFile, Files};

/// The minimum length of a segment, and the maximum number of segments, which keeps the manifest
/// small.
const MIN_SEGMENT_WORDS: usize = 1 << 19;
const MAX_SEGMENTS: usize = 1024;

/// The words that are read at a time.
const PIECE_WORDS: usize = 1 << 16;

/// An array as the manifest describes it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredArray {
    pub file: u64,
    /// The number of valid words: all of them, or those that an unfinished layer has completed.
    pub words: usize,
    pub segment_words: usize,
    /// The CRC-32 and the population of each segment.
    pub segments: Vec<(u32, u64)>,
}

impl StoredArray {
    /// How long the segments of an array of `words` words should be.
    pub fn segment_words(words: usize) -> usize {
        words.div_ceil(MAX_SEGMENTS).max(MIN_SEGMENT_WORDS)
    }

    /// The array's file. Fails if the file or the list of segments does not fit the array's length.
    pub fn file(&self, files: &Files) -> Result<DataFile> {
        let file = files.get(self.file)?;
        let segments = (self.segment_words > 0).then(|| self.words.div_ceil(self.segment_words));
        if file.bytes() / 8 < self.words as u64 || segments != Some(self.segments.len()) {
            return Err(wrong_size(files));
        }
        Ok(file)
    }

    /// Reads the file and checks it, in little memory.
    pub fn verify(&self, files: &Files) -> Result<()> {
        self.read(files, 1, &mut |_, _| Ok(()))
    }

    /// Reads and checks the file, and passes the words to `take` in pieces of whole rows, each with
    /// the index of its first word. The words are verified only once this has returned `Ok`.
    pub fn read(
        &self,
        files: &Files,
        row_words: usize,
        take: &mut dyn FnMut(usize, &[u64]) -> Result<()>,
    ) -> Result<()> {
        let (file, mut buffer) =
            (self.file(files)?, vec![0; PIECE_WORDS.next_multiple_of(row_words)]);
        let mut found = vec![(crc32fast::Hasher::new(), 0); self.segments.len()];
        for mut at in (0..self.words).step_by(buffer.len()) {
            let length = buffer.len().min(self.words - at);
            file.read_at(8 * at as u64, bytemuck::cast_slice_mut(&mut buffer[..length]))?;
            let mut words = &buffer[..length];
            take(at, words)?;
            while !words.is_empty() {
                let (checksum, population) = &mut found[at / self.segment_words];
                let part;
                (part, words) =
                    words.split_at(words.len().min(self.segment_words - at % self.segment_words));
                checksum.update(bytemuck::cast_slice(part));
                *population += Isa::best().population(part);
                at += part.len();
            }
        }
        let found =
            found.into_iter().map(|(checksum, population)| (checksum.finalize(), population));
        if found.eq(self.segments.iter().copied()) { Ok(()) } else { Err(file.mismatch()) }
    }
}

pub fn wrong_size(files: &Files) -> Error {
    files.bad_manifest("its bit array has the wrong size")
}

pub fn other_layout(files: &Files) -> Error {
    files.bad_manifest("its array layout does not match the puzzle")
}

pub fn other_ranks(files: &Files) -> Error {
    files.bad_manifest("its bit array does not match how the puzzle ranks its states")
}
