//! Reads the latest layer out of compressed arrays.

use std::ops::Range;

use strata_core::error::Result;
use strata_core::machine::cpu::Isa;
use strata_core::space::NewestLayer;

use super::side::{Codes, Side};
use crate::bfs::dense::arrays::new_bits;
use crate::bfs::dense::codec::Codec;

/// What one array has and the other lacks, or in a bipartite layout all that it has.
pub struct Gain<'a> {
    pub now: &'a Side,
    pub before: Option<&'a Side>,
    pub row_words: usize,
}

impl Gain<'_> {
    fn rows(&self, words: Range<usize>) -> Range<usize> {
        words.start / self.row_words..words.end / self.row_words
    }

    /// The bits of one `row`, ascending.
    pub fn bits_in(&self, row: usize) -> Result<Vec<u64>> {
        let (first, mut words) = (row * self.row_words, vec![0; self.row_words]);
        self.read(first..first + self.row_words, &mut words)?;
        Ok(new_bits(first, &words, &vec![0; self.row_words]).collect())
    }
}

impl NewestLayer for Gain<'_> {
    fn may_meet(&self, words: Range<usize>) -> bool {
        self.now.stats.changed[self.rows(words)].contains(&true)
    }

    fn read(&self, words: Range<usize>, into: &mut [u64]) -> Result<()> {
        let read = |side: &Side| {
            let mut codes = Codes::default();
            for row in self.rows(words.clone()) {
                if self.now.stats.changed[row] {
                    codes.request(side, row, 8 * words.len());
                } else {
                    codes.skip();
                }
            }
            codes.read().map(|()| codes)
        };
        let (now, before) = (read(self.now)?, self.before.map(read).transpose()?);
        let (mut codec, mut old) =
            (Codec::new(Isa::best(), self.row_words), vec![0; self.row_words]);
        for (at, row) in into.chunks_mut(self.row_words).enumerate() {
            now.decode(at, &mut codec, row)?;
            if let Some(before) = &before {
                before.decode(at, &mut codec, &mut old)?;
                row.iter_mut().zip(&old).for_each(|(word, old)| *word &= !old);
            }
        }
        Ok(())
    }

    fn is_in_files(&self) -> bool {
        true
    }
}
