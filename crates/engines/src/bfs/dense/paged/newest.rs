//! Reads the latest layer out of compressed arrays.

use std::ops::Range;

use strata_core::error::Result;
use strata_core::machine::cpu::Isa;
use strata_core::machine::memory::Mapped;
use strata_core::machine::threads::Core;
use strata_core::space::NewestLayer;
use strata_store::BLOCK_BYTES;

use super::reader::CodeReader;
use super::side::Side;
use super::writer::Storage;
use crate::bfs::dense::codec::Codec;

/// What one array has and the other lacks, or all that it has if that is a single layer.
pub struct Gain<'a> {
    pub now: &'a Side,
    pub before: Option<&'a Side>,
    pub storage: &'a Storage<'a>,
    pub row_words: usize,
}

/// One thread's means of reading a [`Gain`].
pub struct GainReader {
    buffer: Mapped<u8>,
    codec: Codec,
    /// A row of each array.
    rows: [Vec<u64>; 2],
}

impl Gain<'_> {
    fn rows(&self, words: Range<usize>) -> Range<usize> {
        words.start / self.row_words..words.end / self.row_words
    }

    /// The own rows that may have gained a state.
    pub fn changed_rows(&self) -> impl Iterator<Item = usize> + Send {
        self.now.index.own.clone().filter(|&row| self.now.index.stats.changed[row])
    }

    /// A reader that takes about so many `rows` from a file at once.
    pub fn reader(&self, rows: usize) -> Result<GainReader> {
        let bytes = rows * Codec::most_bytes(self.row_words);
        Ok(GainReader {
            buffer: Mapped::in_small_pages(bytes.next_multiple_of(BLOCK_BYTES) + 2 * BLOCK_BYTES)?,
            codec: Codec::new(Isa::best(), self.row_words),
            rows: [0, 1].map(|_| vec![0; self.row_words]),
        })
    }

    /// Passes the new bits of each of some own `rows` to `take`.
    pub fn visit(
        &self,
        reader: &mut GainReader,
        rows: &[usize],
        mut take: impl FnMut(usize, &[u64]),
    ) -> Result<()> {
        let (GainReader { buffer, codec, rows: [now, old] }, core) = (reader, Core::OWN);
        let mut codes = CodeReader::new(self.storage, &core, None, buffer);
        for &row in rows {
            for side in [self.now].into_iter().chain(self.before) {
                codes.request_once(&side.segments, row, side.index.places[row]);
            }
        }
        for &row in rows {
            if !codes.decode_next(codec, now)? {
                now.fill(0);
            }
            if self.before.is_some() && codes.decode_next(codec, old)? {
                now.iter_mut().zip(&*old).for_each(|(word, old)| *word &= !old);
            }
            take(row, now);
        }
        Ok(())
    }
}

impl NewestLayer for Gain<'_> {
    fn may_meet(&self, words: Range<usize>) -> bool {
        self.now.index.stats.changed[self.rows(words)].contains(&true)
    }

    fn read(&self, words: Range<usize>, into: &mut [u64]) -> Result<()> {
        let rows = self.rows(words);
        let changed = Vec::from_iter(rows.clone().filter(|&row| self.now.index.stats.changed[row]));
        into.fill(0);
        self.visit(&mut self.reader(changed.len())?, &changed, |row, bits| {
            into[(row - rows.start) * self.row_words..][..self.row_words].copy_from_slice(bits);
        })
    }

    fn is_in_files(&self) -> bool {
        true
    }
}
