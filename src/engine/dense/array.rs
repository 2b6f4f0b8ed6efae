//! A bit array in memory or in a file, and its one stored form.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use super::population;
use crate::error::{Context, Error, Result};
use crate::machine::cpu::Isa;
use crate::machine::memory::Mapped;
use crate::machine::threads;
use crate::store::{DataFile, RunDir};

/// Segments are this long at least, and so few at most that the manifest stays small.
const MIN_SEGMENT_WORDS: usize = 1 << 19;
const MAX_SEGMENTS: usize = 1024;

/// An array as the manifest describes it. The file holds its words and nothing else.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredArray {
    file: u64,
    segment_words: usize,
    /// The CRC-32 and the population of each segment.
    segments: Vec<(u32, u64)>,
}

pub struct Array {
    words: Mapped<u64>,
    file: Option<DataFile>,
}

impl Array {
    /// An array of zeros, which is a file in `run` if that is given.
    pub fn empty(words: u64, run: Option<&RunDir>) -> Result<Self> {
        match run {
            Some(run) => Self::map(run.name_file(8 * words)),
            None => Ok(Self { words: Mapped::zeroed(words as usize)?, file: None }),
        }
    }

    fn map(file: DataFile) -> Result<Self> {
        Ok(Self { words: file.map()?, file: Some(file) })
    }

    /// Maps or reads a stored array of `words` words, and checks all of it.
    pub fn load(
        stored: &StoredArray,
        words: u64,
        run: &RunDir,
        mapped: bool,
        threads: usize,
    ) -> Result<Self> {
        let (file, segment_words) = (run.file(stored.file)?, stored.segment_words);
        if file.bytes() != 8 * words || segment_words == 0 {
            return Err(run.bad_manifest("its bit array has the wrong size"));
        }
        let mut array = if mapped { Self::map(file.clone())? } else { Self::empty(words, None)? };
        if !mapped {
            threads::map(threads, array.chunks_mut(segment_words).enumerate(), |(at, segment)| {
                file.read_at((8 * at * segment_words) as u64, bytemuck::cast_slice_mut(segment))
            })?;
        }
        if array.summarise(segment_words, threads)? != stored.segments {
            return Err(Error::damaged(file.path(), "its checksums do not match"));
        }
        Ok(array)
    }

    /// Brings the array into a file, which is its own if it has one.
    pub fn store(&self, run: &RunDir, threads: usize) -> Result<(StoredArray, DataFile)> {
        let segment_words = self.len().div_ceil(MAX_SEGMENTS).max(MIN_SEGMENT_WORDS);
        let segments = self.summarise(segment_words, threads)?;
        let file = if let Some(file) = &self.file {
            self.words.flush().context("write", file.path())?;
            file.clone()
        } else {
            let mut writer = run.create_file()?;
            writer.write(bytemuck::cast_slice(self))?;
            writer.finish()
        };
        Ok((StoredArray { file: file.id(), segment_words, segments }, file))
    }

    fn summarise(&self, segment_words: usize, threads: usize) -> Result<Vec<(u32, u64)>> {
        threads::map(threads, self.chunks(segment_words), |segment| {
            let checksum = crc32fast::hash(bytemuck::cast_slice(segment));
            Ok((
                checksum,
                Isa::best().run(
                    #[inline(always)]
                    || population(segment),
                ),
            ))
        })
    }

    pub fn is_file(&self) -> bool {
        self.file.is_some()
    }

    pub fn assert_writable(&self) {
        let committed = self.file.as_ref().is_some_and(DataFile::is_committed);
        assert!(!committed, "a layer would overwrite the checkpoint");
    }
}

impl Deref for Array {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        &self.words
    }
}

impl DerefMut for Array {
    fn deref_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }
}
