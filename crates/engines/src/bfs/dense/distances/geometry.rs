//! How a distance table divides the bit arrays: into *blocks* of whole rows, which are read and
//! checked one by one, and into *parts* of adjacent blocks, which are files.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use strata_core::machine::Tuning;
use strata_core::space::Layout;

use crate::bfs::dense::arrays::chunks;

/// The most parts of a side, which keeps the manifest small.
const MAX_PARTS: usize = 128;

/// No space has longer rows than this.
const MAX_BLOCK_WORDS: usize = 1 << 20;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Geometry {
    pub layout: Layout,
    pub block_words: usize,
    part_blocks: usize,
}

/// The words of one side that a part covers.
#[derive(Debug, Clone)]
pub struct Span {
    pub side: usize,
    pub words: Range<usize>,
}

impl Geometry {
    pub fn new(layout: Layout, tuning: &Tuning) -> Self {
        let block_words = tuning.table_block_words.next_multiple_of(layout.row_words as usize);
        let part_words =
            (layout.words(0) as usize).div_ceil(MAX_PARTS).max(tuning.table_part_words);
        Self { layout, block_words, part_blocks: part_words.div_ceil(block_words) }
    }

    /// False if no run can have stored this geometry with so many `parts`.
    pub fn is_sound(&self, parts: usize) -> bool {
        let Layout { rows, row_words, .. } = self.layout;
        (1..=MAX_BLOCK_WORDS).contains(&self.block_words)
            && (self.block_words as u64).checked_rem(row_words) == Some(0)
            && (1..=u32::MAX as usize).contains(&self.part_blocks)
            && rows.iter().all(|rows| rows.checked_mul(64 * row_words).is_some())
            && (0..self.sides()).map(|side| self.parts_of(side)).sum::<usize>() == parts
    }

    /// In a bipartite layout each side has its own states. Otherwise the table has only side 0.
    pub fn sides(&self) -> usize {
        1 + usize::from(self.layout.bipartite)
    }

    fn part_words(&self) -> usize {
        self.part_blocks * self.block_words
    }

    fn parts_of(&self, side: usize) -> usize {
        (self.layout.words(side) as usize).div_ceil(self.part_words())
    }

    pub fn spans(self) -> impl Iterator<Item = Span> {
        (0..self.sides()).flat_map(move |side| {
            let all = 0..self.layout.words(side) as usize;
            chunks(all, self.part_words()).map(move |words| Span { side, words })
        })
    }

    /// The words of each block of a part.
    pub fn blocks(&self, span: &Span) -> impl Iterator<Item = Range<usize>> + use<> {
        chunks(span.words.clone(), self.block_words)
    }

    /// The number of the part that has a bit, of its block there, and of the bit within the block.
    pub fn place(&self, side: usize, bit: u64) -> [u32; 3] {
        let (block, bit) =
            (bit as usize / (64 * self.block_words), bit as usize % (64 * self.block_words));
        let part = side * self.parts_of(0) + block / self.part_blocks;
        [part as u32, (block % self.part_blocks) as u32, bit as u32]
    }

    /// The side of the states at `depth`, and the *value* that stands for it there. The value 0 is
    /// that of a state which was not reached.
    pub fn value(&self, depth: u32) -> (usize, u32) {
        (depth as usize % self.sides(), depth / self.sides() as u32 + 1)
    }

    pub fn depth(&self, side: usize, value: u32) -> Option<u32> {
        value.checked_sub(1)?.checked_mul(self.sides() as u32)?.checked_add(side as u32)
    }
}
