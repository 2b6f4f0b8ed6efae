//! Bandaging, as ksolve's `Block` defines it: a move must move all pieces of a block, or none.
//!
//! A move moves the pieces in the slots that it permutes or twists, and each power of a generator
//! is tested by itself. A move and its inverse move the same slots, so bandaging never makes a
//! graph directed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A set of bandaged kinds, with one bit for each.
type Kinds = u128;

#[derive(Debug, Clone, Default)]
pub struct Bandaging {
    /// The kinds in each block.
    pub blocks: Vec<Vec<usize>>,
    /// For a named move, the slots that it turns although their set has only one orientation. Files
    /// bandage a piece to a centre in this way.
    pub turned_in_place: BTreeMap<usize, BTreeSet<usize>>,
    block_masks: Vec<Kinds>,
    /// The bit of each value's kind, or 0 if that kind is in no block.
    value_masks: Vec<Kinds>,
}

impl Bandaging {
    /// Bandages the pieces of `kinds` together. A model has so many `values`, of which each kind has a range.
    pub fn add_block(
        &mut self,
        kinds: Vec<usize>,
        values: usize,
        values_of: impl Fn(usize) -> Range<usize>,
    ) -> Result<(), String> {
        self.value_masks.resize(values, 0);
        let mut mask = 0;
        for range in kinds.iter().map(|&kind| values_of(kind)) {
            let first = range.start;
            if self.value_masks[first] == 0 {
                let used = self.block_masks.iter().fold(mask, |used, block| used | block);
                let bit = Kinds::checked_shl(1, used.count_ones()).ok_or(format!(
                    "the blocks may hold at most {} pieces together",
                    Kinds::BITS
                ))?;
                self.value_masks[range].fill(bit);
            }
            mask |= self.value_masks[first];
        }
        if !self.block_masks.contains(&mask) {
            self.block_masks.push(mask);
            self.blocks.push(kinds);
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn contains(&self, kind: usize) -> bool {
        self.blocks.iter().any(|block| block.contains(&kind))
    }

    /// The first block that a move of `slots` would split in `state`. A kind with several identical
    /// pieces counts as moved if any of them moves.
    #[inline]
    pub fn split_block(&self, state: &[u16], slots: &[usize]) -> Option<usize> {
        let moved =
            slots.iter().fold(0, |moved, &slot| moved | self.value_masks[usize::from(state[slot])]);
        self.block_masks.iter().position(|&block| moved & block != 0 && moved & block != block)
    }
}
