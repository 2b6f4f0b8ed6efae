//! Masks: the pieces and twists that a `?` in a start or goal says do not matter.
//!
//! The pieces of a set that a state does not name become identical, and so its distance is that to
//! the nearest state with the named pieces in place.

use std::sync::Arc;

use crate::model::relabelling::Relabelling;
use crate::model::{Model, Piece, State, Value, WILDCARD};

/// A slot of a state as it was typed.
#[derive(Clone, Copy)]
pub struct Entry {
    /// An untwisted value. `None` stands for `?`, here and in `twist`.
    pub piece: Option<Value>,
    pub twist: Option<u16>,
}

impl Entry {
    pub fn of(model: &Model, value: Value) -> Self {
        let twist = model.split(value).1;
        Self { piece: Some(value - twist), twist: Some(twist) }
    }
}

/// What matters of each kind.
#[derive(Clone, PartialEq, Eq)]
pub struct Mask(Vec<Shown>);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Shown {
    piece: bool,
    twist: bool,
}

const ALL: Shown = Shown { piece: true, twist: true };

impl Mask {
    /// The mask of `entries`, and one of the states that they stand for. That state has the solved
    /// pieces in the `anchor` slots, if it can.
    pub fn read(
        model: &Model,
        entries: &[Entry],
        anchor: &[usize],
    ) -> Result<(Self, State), String> {
        let (mut shown, mut state) = (vec![None; model.kinds.len()], model.solved.clone());
        let mut place = |slot: usize, piece: Value| {
            let (Entry { piece: named, twist }, kind) = (entries[slot], model.kind_of(piece));
            let now = Shown { piece: named.is_some(), twist: twist.is_some() || kind.twists == 1 };
            state[slot] = twist.map_or(piece, |twist| model.twisted(kind.first, twist));
            let of = model.of_set(&model.sets[kind.set]);
            match shown[model.split(piece).0].replace(now) {
                Some(before) if before != now => Err(format!(
                    "the pieces numbered {}{of} are identical, so a ? must hide the same of all of them",
                    kind.label
                )),
                _ if !now.piece && model.has_rule_for(model.split(piece).0) => Err(format!(
                    "piece {}{of} decides which moves are allowed, by Illegal or Block, so it must be named",
                    kind.label
                )),
                _ => Ok(()),
            }
        };
        for set in &model.sets {
            let (mut unused, of) = (model.solved[set.slots.clone()].to_vec(), model.of_set(set));
            let (named, mut open): (Vec<usize>, Vec<usize>) =
                set.slots.clone().partition(|&slot| entries[slot].piece.is_some());
            for (slot, piece) in
                named.into_iter().filter_map(|slot| Some((slot, entries[slot].piece?)))
            {
                let Some(at) = unused.iter().position(|&other| model.kind_of(other).first == piece)
                else {
                    return Err(format!(
                        "piece {}{of} is there too often",
                        model.kind_of(piece).label
                    ));
                };
                unused.remove(at);
                place(slot, piece)?;
            }
            let twists =
                |at: usize| entries[open[at]].twist.map(|_| model.kind_of(unused[at]).twists);
            if set.twists > 1 && (0..open.len()).any(|at| twists(at) != twists(0)) {
                return Err(format!(
                    "the twists of the pieces{of} that are not named must all matter, as in ?+0, or none of them"
                ));
            }
            open.sort_by_key(|slot| !anchor.contains(slot));
            for slot in open {
                let at = unused.iter().position(|&piece| piece == model.solved[slot]).unwrap_or(0);
                place(slot, unused.remove(at))?;
            }
        }
        Ok((Self(shown.into_iter().map(|shown| shown.unwrap_or(ALL)).collect()), state))
    }

    pub fn hides_nothing(&self) -> bool {
        self.0.iter().all(|&shown| shown == ALL)
    }

    /// A kind of which `other` shows something that this mask hides.
    pub fn lacks(&self, other: &Self) -> Option<usize> {
        let lacks =
            |(own, other): (&Shown, &Shown)| other.piece && !own.piece || other.twist && !own.twist;
        self.0.iter().zip(&other.0).position(lacks)
    }

    /// True if the piece of a `kind` and its twist both matter.
    pub fn shows(&self, kind: usize) -> bool {
        self.0[kind] == ALL
    }

    pub fn relabelling(&self, model: &Arc<Model>) -> Relabelling {
        Relabelling::of_pieces(model, |value| {
            let (piece, shown) = (model.piece(value), self.0[model.split(value).0]);
            Piece {
                label: if shown.piece { piece.label } else { WILDCARD },
                twists: if shown.twist { piece.twists } else { 1 },
                ..piece
            }
        })
    }
}
