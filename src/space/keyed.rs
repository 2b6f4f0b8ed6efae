//! Spaces whose states are packed keys.
//!
//! The engine handles *records*. Most often a record is the key of one state. A space may also
//! set the low bits aside as a *payload*: a mask with one bit for each of several states that share
//! the rest of the key. Records of one key then merge by OR, and are subtracted by AND NOT.
//!
//! Or the payload is a *trail*: a mask of the ways in which the one state was reached. Trails merge
//! by OR too, and spare the moves that lead back (Korf's frontier search).

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::{Graph, Key, Wide};
use crate::machine::cpu::Isa;

/// A state space for the sorted engine.
///
/// The engine calls only the methods that end in `_all` for every record. They are compiled anew
/// for each space, so mark the methods that they call `#[inline(always)]`.
pub trait Space: Sync {
    type Key: Key;

    /// The records of depth 0, in any order.
    fn starts(&self) -> Vec<Self::Key>;

    /// Appends every record one move away from `record`, whose own states may be left out. Repeats
    /// only cost time. Under symmetry, all states of a class must get one and the same key.
    fn successors(&self, record: Self::Key, out: &mut Vec<Self::Key>);

    /// The states of a record as users write them.
    fn describe(&self, record: Self::Key) -> Vec<String>;

    fn graph(&self) -> Graph {
        Graph::Directed
    }

    /// About the most successors that a record has, from which buffers are sized.
    fn branching(&self) -> usize {
        64
    }

    /// How many low bits of a record are payload: fewer than 64. Only a trail may be empty.
    fn payload_bits(&self) -> u32 {
        0
    }

    /// Whether the payload is a trail. The graph must then be reversible, and the successors of a
    /// record must leave out *every* state of the layer before, which the engine no longer subtracts.
    fn has_trails(&self) -> bool {
        false
    }

    /// Whether keys stand for classes under a symmetry, whose number is worth reporting.
    fn has_classes(&self) -> bool {
        false
    }

    /// How many states and classes a record stands for. `scratch` is free to use.
    fn tally(&self, _record: Self::Key, _scratch: &mut Vec<Self::Key>) -> Tally {
        Tally { states: 1, classes: 1 }
    }

    /// One goal among the states of `record`, as a record of its own.
    fn goal_in(&self, _record: Self::Key) -> Option<Self::Key> {
        None
    }

    /// The states of `record` whose lower bound on the distance to a goal is at most `moves`. A
    /// bound that overestimates breaks a proof; a weak one only costs time.
    fn within(&self, record: Self::Key, _moves: u32) -> Option<Self::Key> {
        Some(record)
    }

    /// The space that leads from the goals to the starts by the inverse moves, with the same keys.
    fn reversed(&self) -> Option<Box<dyn Space<Key = Self::Key>>> {
        None
    }

    /// The record of one state as users write it, unless no start can lead there.
    fn key_of(&self, _state: &str) -> Option<Self::Key> {
        None
    }

    /// Each move from `state` and its result, by the plain rules. A name ends with whatever parts it
    /// from the next.
    fn named_moves(&self, _state: &str) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Appends the successors of all `records`, and if `moves` is given only those that are
    /// [`within`](Self::within) that. Returns how many of them, from the first on, have ascending
    /// keys of `records` and so need no sorting. A wrong number only costs time.
    fn expand_all(
        &self,
        records: &[Self::Key],
        moves: Option<u32>,
        out: &mut Vec<Self::Key>,
    ) -> usize {
        Isa::best().run(
            #[inline(always)]
            || {
                for &record in records {
                    let first = out.len();
                    self.successors(record, out);
                    if let Some(moves) = moves {
                        retain_within(self, out, first, moves);
                    }
                }
            },
        );
        0
    }

    /// Cuts `records` down to what is within `moves` of a goal.
    fn prune_all(&self, records: &mut Vec<Self::Key>, moves: u32) {
        Isa::best().run(
            #[inline(always)]
            || retain_within(self, records, 0, moves),
        );
    }

    /// The sum of the tallies of `records`.
    fn tally_all(&self, records: &[Self::Key]) -> Tally {
        Isa::best().run(
            #[inline(always)]
            || {
                let (mut sum, mut scratch) = (Tally::default(), Vec::new());
                for &record in records {
                    sum += self.tally(record, &mut scratch);
                }
                sum
            },
        )
    }

    /// The first goal in `records`.
    fn goal_in_all(&self, records: &[Self::Key]) -> Option<Self::Key> {
        records.iter().find_map(|&record| self.goal_in(record))
    }
}

#[inline(always)]
fn retain_within<S: Space + ?Sized>(
    space: &S,
    records: &mut Vec<S::Key>,
    first: usize,
    moves: u32,
) {
    let mut kept = first;
    for at in first..records.len() {
        if let Some(record) = space.within(records[at], moves) {
            records[kept] = record;
            kept += 1;
        }
    }
    records.truncate(kept);
}

/// A number of states, and the number of classes that they form under symmetry.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub states: u64,
    pub classes: u64,
}

impl AddAssign for Tally {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.states += other.states;
        self.classes += other.classes;
    }
}

/// A space with keys of one of the widths for which the sorted engine is compiled.
pub enum AnySpace {
    Words1(Box<dyn Space<Key = u64>>),
    Words2(Box<dyn Space<Key = u128>>),
    Words4(Box<dyn Space<Key = Wide<4>>>),
    Words8(Box<dyn Space<Key = Wide<8>>>),
    Words32(Box<dyn Space<Key = Wide<32>>>),
    Words160(Box<dyn Space<Key = Wide<160>>>),
}

impl AnySpace {
    pub const MAX_BITS: u32 = <Wide<160>>::BITS;
}

/// `$space`, which is generic in its key, with the narrowest key that has `$bits` bits, if any does.
macro_rules! any_space {
    ($bits:expr, $space:expr) => {
        match u32::div_ceil($bits, 64) {
            0..=1 => Some($crate::space::AnySpace::Words1(Box::new($space))),
            2 => Some($crate::space::AnySpace::Words2(Box::new($space))),
            3..=4 => Some($crate::space::AnySpace::Words4(Box::new($space))),
            5..=8 => Some($crate::space::AnySpace::Words8(Box::new($space))),
            9..=32 => Some($crate::space::AnySpace::Words32(Box::new($space))),
            33..=160 => Some($crate::space::AnySpace::Words160(Box::new($space))),
            _ => None,
        }
    };
}
pub(crate) use any_space;

/// Evaluates `$body` with `$space` bound to the space inside an [`AnySpace`].
macro_rules! with_space {
    ($any:expr, $space:ident => $body:expr) => {
        match $any {
            $crate::space::AnySpace::Words1($space) => $body,
            $crate::space::AnySpace::Words2($space) => $body,
            $crate::space::AnySpace::Words4($space) => $body,
            $crate::space::AnySpace::Words8($space) => $body,
            $crate::space::AnySpace::Words32($space) => $body,
            $crate::space::AnySpace::Words160($space) => $body,
        }
    };
}
pub(crate) use with_space;
