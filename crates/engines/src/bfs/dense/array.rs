//! A contiguous bit array, in memory or in a memory-mapped file.

use std::ops::{Deref, DerefMut, Range};

use strata_core::error::Result;
use strata_core::machine::cpu::Isa;
use strata_core::machine::memory::Mapped;
use strata_core::machine::threads;
use strata_store::{DataFile, Files, RunDir};

use super::stored::StoredArray;

pub struct Array {
    words: Mapped<u64>,
    pub file: Option<DataFile>,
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

    /// Loads `stored` into this empty array from the word `first` on, and verifies its checksums.
    /// With `in_place`, which promises that the array stays unchanged, a file-backed array maps the
    /// checkpoint's file instead of copying it.
    pub fn load(
        &mut self,
        first: usize,
        stored: &StoredArray,
        files: &Files,
        in_place: bool,
        threads: usize,
    ) -> Result<()> {
        let (file, segment_words) = (stored.file(files)?, stored.segment_words);
        let words = first..first + stored.words;
        if self.file.is_some() && in_place && file.bytes() == 8 * self.len() as u64 {
            *self = Self::map(file.clone())?;
        } else {
            let segments = self[words.clone()].chunks_mut(segment_words).enumerate();
            threads::map(threads, segments, |(at, segment)| {
                file.read_at((8 * at * segment_words) as u64, bytemuck::cast_slice_mut(segment))
            })?;
        }
        if self.summarise(words, segment_words, threads)? != stored.segments {
            return Err(file.mismatch());
        }
        Ok(())
    }

    /// Writes some `words` to a file. With `in_place`, which promises that they stay
    /// unchanged, a file-backed array flushes its own file instead of making a copy.
    pub fn store(
        &self,
        words: Range<usize>,
        in_place: bool,
        run: &RunDir,
        threads: usize,
    ) -> Result<(StoredArray, DataFile)> {
        let segment_words = StoredArray::segment_words(self.len());
        let segments = self.summarise(words.clone(), segment_words, threads)?;
        let file = if in_place && let Some(file) = &self.file {
            file.flush(&self.words)?;
            file.clone()
        } else {
            let mut writer = run.create_file()?;
            writer.write(bytemuck::cast_slice(&self[words.clone()]))?;
            writer.finish()?
        };
        Ok((StoredArray { file: file.id(), words: words.len(), segment_words, segments }, file))
    }

    pub fn free_pages(&mut self, threads: usize) {
        self.words.free_pages(threads);
    }

    fn summarise(
        &self,
        words: Range<usize>,
        segment_words: usize,
        threads: usize,
    ) -> Result<Vec<(u32, u64)>> {
        threads::map(threads, self[words].chunks(segment_words), |segment| {
            Ok((crc32fast::hash(bytemuck::cast_slice(segment)), Isa::best().population(segment)))
        })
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
