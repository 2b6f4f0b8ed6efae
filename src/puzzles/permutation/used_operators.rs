//! Used-operator bits, as in Korf's frontier search: each record notes the moves that generated it,
//! so that its expansion can skip the moves that lead to states already generated. Moves that would
//! put a piece in a forbidden slot are skipped too.
//!
//! After a move m, the move n is redundant if m·n is a single move or the identity. That holds for
//! the inverse of m, and in the half-turn metric for every power of the same generator. There is
//! one bit for each distinct set of redundant moves.

use std::collections::HashSet;

use super::PermutationPuzzle;
use super::compiled_move::CompiledMove;
use super::fields::Fields;
use super::maps;
use crate::bits::ones;
use crate::coordinates::{ImageTable, SLOTS_AT_ONCE};
use crate::space::{Graph, Key};

/// A set of moves, with one bit for each.
type MoveSet = u64;

/// The most used-operator bits in a record. More would cost more on disk than they save.
const MAX_BITS: usize = 8;

pub struct UsedOperators {
    /// The moves that each bit makes redundant, and the mask of the bit that each move sets in its
    /// successor.
    redundant: Vec<MoveSet>,
    bit_of_move: Vec<u64>,
    /// For each code of each slot, the moves that take it where it is forbidden.
    illegal: Vec<MoveSet>,
}

impl UsedOperators {
    /// `None` if the puzzle is directed, bandaged or too large, or if the bits would need a wider
    /// key type.
    pub fn new(puzzle: &PermutationPuzzle, fields: &Fields) -> Option<Self> {
        let (model, moves) = (&*puzzle.model, &puzzle.moves);
        if puzzle.graph == Graph::Directed
            || !(1..=64).contains(&moves.len())
            || !model.bandaging.is_empty()
            || puzzle.cosets().is_some()
            || model.slots() > SLOTS_AT_ONCE
        {
            return None;
        }
        let identity = model.identity();
        let within_one_move: HashSet<_> = moves.iter().chain([&identity]).collect();
        let (mut redundant, mut bit_of_move) = (Vec::new(), Vec::new());
        for first in moves {
            let set = set_of(
                moves.iter().map(|second| within_one_move.contains(&model.product(first, second))),
            );
            if !redundant.contains(&set) {
                redundant.push(set);
            }
            bit_of_move.push(1 << redundant.iter().position(|&known| known == set)?);
        }
        let words = |bits: u32| bits.div_ceil(64).next_power_of_two() as usize;
        let key_words = words(fields.bits() + redundant.len() as u32);
        if redundant.len() > MAX_BITS
            || key_words > words(fields.bits()).min(8)
            || !maps::have_table(fields, moves.len(), 8 * key_words)
        {
            return None;
        }

        let forbids = |from: usize, value| {
            let breaks = |&(slot, kind): &(usize, usize), from_slots: &[u16]| {
                usize::from(from_slots[slot]) == from && kind == model.split(value).0
            };
            set_of(
                moves
                    .iter()
                    .map(|action| model.illegal.iter().any(|rule| breaks(rule, &action.from))),
            )
        };
        let illegal = (0..model.slots())
            .flat_map(|slot| fields.alphabet(slot).iter().map(move |&value| forbids(slot, value)));
        Some(Self { redundant, bit_of_move, illegal: illegal.collect() })
    }

    pub fn bits(&self) -> u32 {
        self.redundant.len() as u32
    }

    /// Appends the successors of `record` by the legal moves that its used-operator bits do not
    /// rule out. Each successor carries the bit of the move that generated it.
    #[inline(always)]
    pub fn successors<K: Key>(
        &self,
        fields: &Fields,
        (moves, compiled_moves): (&ImageTable<K>, &[CompiledMove<K>]),
        record: K,
        out: &mut Vec<K>,
    ) {
        let (used_bits, mut banned) = (record.bits_from(0), 0);
        for (bit, redundant) in self.redundant.iter().enumerate() {
            banned |= (used_bits >> bit & 1) * redundant;
        }
        let mut offsets = [0; SLOTS_AT_ONCE];
        for (code, offset) in fields.all_codes(&record).zip(&mut offsets) {
            (*offset, banned) = ((code * compiled_moves.len()) as u32, banned | self.illegal[code]);
        }
        for by in ones(!banned & MoveSet::MAX >> (64 - compiled_moves.len())).map(|by| by as usize)
        {
            out.push(
                compiled_moves[by].apply(moves, &offsets, record)
                    | K::placed(self.bit_of_move[by], 0),
            );
        }
    }
}

fn set_of(members: impl Iterator<Item = bool>) -> MoveSet {
    (0..).zip(members).map(|(at, is_member): (u32, _)| MoveSet::from(is_member) << at).sum()
}
