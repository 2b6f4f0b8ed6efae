//! Which moves are worth making from a state, by the moves that led to it and by its pieces.
//!
//! After a move m, the move n leads to nothing new if m·n is a move or does nothing: the inverse,
//! and in the half metric every other power. A trail has a bit for each such set of useless moves.

use std::collections::HashSet;

use super::PermutationPuzzle;
use super::fields::Fields;
use super::maps::{self, Maps, SLOTS_AT_ONCE};
use super::recipe::Recipe;
use crate::bits::ones;
use crate::space::{Graph, Key};

/// A set of moves is one word.
type Moves = u64;

/// Longer trails cost more on disk than they save.
const MAX_BITS: usize = 8;

pub struct UsedOperators {
    /// The moves that each bit rules out, and the trail that each move leaves.
    useless: Vec<Moves>,
    left_by: Vec<u64>,
    /// For each code of each slot, the moves that take it where it is forbidden.
    illegal: Vec<Moves>,
}

impl UsedOperators {
    /// `None` if the puzzle is directed, bandaged or too large, or trails would make its keys wider.
    pub fn new(puzzle: &PermutationPuzzle, fields: &Fields) -> Option<Self> {
        let (model, moves) = (&*puzzle.model, &puzzle.moves);
        if puzzle.graph == Graph::Directed
            || !(1..=64).contains(&moves.len())
            || !model.bandaging.is_empty()
            || model.slots() > SLOTS_AT_ONCE
        {
            return None;
        }
        let identity = model.identity();
        let (short, mut useless, mut left_by) =
            (moves.iter().chain([&identity]).collect::<HashSet<_>>(), Vec::new(), Vec::new());
        for first in moves {
            let set =
                set_of(moves.iter().map(|second| short.contains(&model.product(first, second))));
            if !useless.contains(&set) {
                useless.push(set);
            }
            left_by.push(1 << useless.iter().position(|&known| known == set)?);
        }
        let words = |bits: u32| bits.div_ceil(64).next_power_of_two() as usize;
        let key_words = words(fields.bits() + useless.len() as u32);
        if useless.len() > MAX_BITS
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
        Some(Self { useless, left_by, illegal: illegal.collect() })
    }

    pub fn bits(&self) -> u32 {
        self.useless.len() as u32
    }

    /// Appends the results of the legal moves that the trail of `record` allows.
    #[inline(always)]
    pub fn follow<K: Key>(
        &self,
        fields: &Fields,
        (moves, recipes): (&Maps<K>, &[Recipe<K>]),
        record: K,
        out: &mut Vec<K>,
    ) {
        let (trail, mut banned) = (record.bits_from(0), 0);
        for (bit, useless) in self.useless.iter().enumerate() {
            banned |= (trail >> bit & 1) * useless;
        }
        let mut shares = [0; SLOTS_AT_ONCE];
        for (code, share) in fields.all_codes(&record).zip(&mut shares) {
            (*share, banned) = ((code * recipes.len()) as u32, banned | self.illegal[code]);
        }
        for by in ones(!banned & Moves::MAX >> (64 - recipes.len())).map(|by| by as usize) {
            out.push(recipes[by].apply(moves, &shares, record) | K::placed(self.left_by[by], 0));
        }
    }
}

fn set_of(members: impl Iterator<Item = bool>) -> Moves {
    (0..).zip(members).map(|(at, is_member): (u32, _)| Moves::from(is_member) << at).sum()
}
