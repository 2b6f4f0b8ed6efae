//! Tells from a key which moves would put a piece where `Illegal` forbids it, a few slots at a time.

use strata_core::space::Key;

use super::used_operators::{MoveSet, set_of};
use crate::model::Puzzle;
use crate::model::fields::Fields;

/// Adjacent slots share a table as long as they have at most so many bits.
const MAX_BITS: u32 = 10;

/// What the pieces in some adjacent slots allow.
pub struct Restriction {
    offset: u32,
    /// The legal moves for each value of the key's bits from that offset on.
    legal: Vec<MoveSet>,
}

impl Restriction {
    /// The puzzle must have at most 64 moves.
    pub fn all(puzzle: &Puzzle, fields: &Fields) -> Vec<Self> {
        let (model, mut all) = (&*puzzle.model, Vec::<Self>::new());
        for from in (0..fields.len()).rev().filter(|_| !model.illegal.is_empty()) {
            let legal =
                |&value| {
                    let breaks = |&(slot, kind): &(usize, usize), sources: &[u16]| {
                        usize::from(sources[slot]) == from && kind == model.split(value).0
                    };
                    !set_of(
                        puzzle.moves.actions.iter().map(|action| {
                            model.illegal.iter().any(|rule| breaks(rule, &action.from))
                        }),
                    )
                };
            let mut own = Vec::from_iter(fields.alphabet(from).iter().map(legal));
            if own.iter().all(|&legal| legal == MoveSet::MAX) {
                continue;
            }
            own.resize(1 << fields.width(from), MoveSet::MAX);
            let offset = fields.offset(from);
            let has_room = |below: &&mut Self| {
                below.offset + below.legal.len().ilog2() == offset
                    && below.legal.len() * own.len() <= 1 << MAX_BITS
            };
            match all.last_mut().filter(has_room) {
                Some(below) => {
                    below.legal = own
                        .iter()
                        .flat_map(|high| below.legal.iter().map(move |low| high & low))
                        .collect()
                }
                None => all.push(Self { offset, legal: own }),
            }
        }
        all
    }

    #[inline(always)]
    pub fn legal_moves<K: Key>(&self, key: K) -> MoveSet {
        self.legal[key.bits_from(self.offset) as usize & (self.legal.len() - 1)]
    }
}
