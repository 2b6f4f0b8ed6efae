//! Bandaging, as ksolve's `Block` defines it: a move must move all pieces of a block, or none.
//!
//! A move moves the pieces in the slots that it permutes or twists, and each power of a generator
//! is tested by itself. A move and its inverse move the same slots, so bandaging never makes a
//! graph directed.

use std::collections::{BTreeMap, BTreeSet};

use super::algorithm::Turn;
use super::model::{Model, Value};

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

/// Bandages the pieces of `kinds` together.
pub fn add_block(model: &mut Model, kinds: Vec<usize>) -> Result<(), String> {
    let values = model.values();
    let bandaging = &mut model.bandaging;
    bandaging.value_masks.resize(values, 0);
    let mut mask = 0;
    for kind in kinds.iter().map(|&kind| &model.kinds[kind]) {
        let first = usize::from(kind.first);
        if bandaging.value_masks[first] == 0 {
            let used = bandaging.block_masks.iter().fold(mask, |used, block| used | block);
            let bit = Kinds::checked_shl(1, used.count_ones())
                .ok_or(format!("the blocks may hold at most {} pieces together", Kinds::BITS))?;
            bandaging.value_masks[first..][..kind.twists.into()].fill(bit);
        }
        mask |= bandaging.value_masks[first];
    }
    if !bandaging.block_masks.contains(&mask) {
        bandaging.block_masks.push(mask);
        bandaging.blocks.push(kinds);
    }
    Ok(())
}

/// The slots whose pieces a power of a named move moves. Empty if the puzzle has no blocks.
pub fn moved_slots(model: &Model, turn: Turn) -> Vec<usize> {
    if model.bandaging.is_empty() {
        return Vec::new();
    }
    let (base, action) = (&model.moves[turn.named].action, turn.action(model));
    if action == model.identity() {
        return Vec::new();
    }
    // A piece that a power brings back to its slot has passed every slot of its cycle.
    let mut turned = vec![false; model.slots()];
    for &first in model.bandaging.turned_in_place.get(&turn.named).into_iter().flatten() {
        let mut slot = first;
        while !std::mem::replace(&mut turned[slot], true) {
            slot = base.from[slot].into();
        }
    }
    let is_moved = |&slot: &usize| {
        turned[slot] || usize::from(action.from[slot]) != slot || action.twist[slot] != 0
    };
    (0..model.slots()).filter(is_moved).collect()
}

impl Bandaging {
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn contains(&self, kind: usize) -> bool {
        self.blocks.iter().any(|block| block.contains(&kind))
    }

    /// The first block that a move of `slots` would split in `state`. A kind with several identical
    /// pieces counts as moved if any of them moves.
    #[inline]
    pub fn split_block(&self, state: &[Value], slots: &[usize]) -> Option<usize> {
        let moved =
            slots.iter().fold(0, |moved, &slot| moved | self.value_masks[usize::from(state[slot])]);
        self.block_masks.iter().position(|&block| moved & block != 0 && moved & block != block)
    }
}
