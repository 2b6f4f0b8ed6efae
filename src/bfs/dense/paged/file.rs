//! A bit array in a file that is read and written by rows, each with its own checksum. The file
//! holds only this process's rows, while the row statistics cover the rows of all processes.

use std::ops::Range;

use crate::bfs::dense::pulls::{RowStats, population};
use crate::bfs::dense::stored::{self, StoredArray};
use crate::error::Result;
use crate::store::{DataFile, OpenFile, RunDir};

pub struct RowFile {
    file: OpenFile,
    pub own: Range<usize>,
    pub row_words: usize,
    pub stats: RowStats,
    /// The CRC-32 of each row as it was written.
    pub checksums: Vec<u32>,
}

pub struct Writer<'a> {
    file: &'a OpenFile,
    first_row: usize,
    row_words: usize,
}

impl Writer<'_> {
    pub fn write(&self, first: usize, words: &[u64]) -> Result<()> {
        self.file.write((first - self.first_row) * self.row_words, words)
    }
}

pub fn checksum(words: &[u64]) -> u32 {
    crc32fast::hash(bytemuck::cast_slice(words))
}

impl RowFile {
    pub fn empty(run: &RunDir, rows: usize, own: Range<usize>, row_words: usize) -> Result<Self> {
        let file = run.name_file(8 * (own.len() * row_words) as u64).open()?;
        let checksums = vec![checksum(&vec![0; row_words]); rows];
        Ok(Self { file, own, row_words, stats: RowStats::new(rows as u64), checksums })
    }

    pub fn data(&self) -> &DataFile {
        self.file.data()
    }

    pub fn rows(&self) -> usize {
        self.checksums.len()
    }

    /// Whether `words` are what was written to the rows from `first` on.
    pub fn holds(&self, first: usize, words: &[u64]) -> bool {
        let written = &self.checksums[first..][..words.len() / self.row_words];
        words.chunks(self.row_words).map(checksum).eq(written.iter().copied())
    }

    /// Fills `into` with the rows from `first` on, and checks them.
    pub fn read(&self, first: usize, into: &mut [u64]) -> Result<()> {
        self.file.read((first - self.own.start) * self.row_words, into)?;
        if self.holds(first, into) { Ok(()) } else { Err(stored::mismatch(self.data())) }
    }

    /// A writer that threads can share, and the row statistics and checksums that they must keep up
    /// to date.
    pub fn parts(&mut self) -> (Writer<'_>, &mut RowStats, &mut [u32]) {
        let writer =
            Writer { file: &self.file, first_row: self.own.start, row_words: self.row_words };
        (writer, &mut self.stats, &mut self.checksums)
    }

    pub fn row(&self, row: usize) -> Result<Vec<u64>> {
        let mut words = vec![0; self.row_words];
        if self.stats.counts[row] > 0 {
            self.read(row, &mut words)?;
        }
        Ok(words)
    }

    /// Writes a row, and recomputes its statistics and checksum.
    pub fn put(&mut self, row: usize, words: &[u64]) -> Result<()> {
        self.recount(row, words);
        self.parts().0.write(row, words)
    }

    fn recount(&mut self, row: usize, words: &[u64]) {
        self.stats.recount(row, words);
        self.checksums[row] = checksum(words);
    }

    /// Makes the file durable, and describes its first `rows` rows without reading them.
    pub fn store(&self, rows: usize) -> Result<StoredArray> {
        self.file.sync()?;
        let (row_words, row_bytes) = (self.row_words, 8 * self.row_words as u64);
        let segment_rows =
            StoredArray::segment_words(self.own.len() * row_words).div_ceil(row_words);
        let segment = |(checksums, counts): (&[u32], &[u32])| {
            let mut whole = crc32fast::Hasher::new();
            for &row in checksums {
                whole.combine(&crc32fast::Hasher::new_with_initial_len(row, row_bytes));
            }
            (whole.finalize(), population(counts))
        };
        let segments = self.checksums[self.own.start..][..rows]
            .chunks(segment_rows)
            .zip(self.stats.counts[self.own.start..][..rows].chunks(segment_rows));
        Ok(StoredArray {
            file: self.file.data().id(),
            words: rows * row_words,
            segment_words: segment_rows * row_words,
            segments: segments.map(segment).collect(),
        })
    }

    /// Loads `stored` into this empty array, with zeros after the finished rows. The checkpoint's
    /// file is used in place, unless it holds only the finished rows.
    pub fn load(&mut self, stored: &StoredArray, run: &RunDir) -> Result<()> {
        let (files, rows, row_words) = (run.files(), self.own.len(), self.row_words);
        let file = stored.file(&files)?;
        if stored.words > rows * row_words || !stored.words.is_multiple_of(row_words) {
            return Err(stored::wrong_size(&files));
        }
        let in_place = file.bytes() == self.file.data().bytes();
        if in_place {
            self.file = file.open()?;
        }
        stored.read(&files, row_words, &mut |first, words| {
            (self.own.start + first / row_words..)
                .zip(words.chunks(row_words))
                .for_each(|(row, words)| self.recount(row, words));
            if in_place { Ok(()) } else { self.file.write(first, words) }
        })?;

        if !in_place {
            return Ok(());
        }
        // A crash may have left anything in the other rows.
        let (mut found, zeros) = (vec![0; row_words], vec![0; row_words]);
        for first in (stored.words..rows * row_words).step_by(row_words) {
            self.file.read(first, &mut found)?;
            if found != zeros {
                self.file.write(first, &zeros)?;
            }
        }
        Ok(())
    }
}
