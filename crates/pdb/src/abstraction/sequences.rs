//! Canonical sequences of moves: of those with the same effect, a search tries few.
//!
//! A solution grows from its beginning and from its end, which are its two *sides*. On each, a move
//! is forbidden after certain others, also if moves that commute with it lie between them. Each
//! forbidden pair must have an equal that is shorter, or whose first move on that side has a lower
//! number. Whatever it leads to is then found under that earlier move, as with sleep sets.

use std::collections::HashMap;

use strata_core::bits::ones;

pub type MoveSet = u128;
pub const MAX_MOVES: usize = MoveSet::BITS as usize;

pub struct Sequences {
    pub all: MoveSet,
    /// For each move, those that commute with it, and on each side those that may come next.
    commuting: [MoveSet; MAX_MOVES],
    next: [[MoveSet; MAX_MOVES]; 2],
}

impl Sequences {
    /// `is_forbidden` takes a side, and two moves in the order in which that side gets them.
    pub fn new(
        moves: usize,
        commute: impl Fn(usize, usize) -> bool,
        is_forbidden: impl Fn(usize, usize, usize) -> bool,
    ) -> Self {
        let sets = |has: &dyn Fn(usize, usize) -> bool| {
            std::array::from_fn(|one| {
                (0..moves)
                    .filter(|&other| one < moves && has(one, other))
                    .map(|other| 1 << other)
                    .sum()
            })
        };
        Self {
            all: (0..moves).map(|by| 1 << by).sum(),
            commuting: sets(&commute),
            next: [0, 1].map(|side| sets(&|first, second| !is_forbidden(side, first, second))),
        }
    }

    /// The moves that are allowed on a side after one of the `allowed` ones.
    #[inline(always)]
    pub fn after(&self, side: usize, allowed: MoveSet, by: usize) -> MoveSet {
        (allowed | !self.commuting[by % MAX_MOVES]) & self.next[side % 2][by % MAX_MOVES]
    }

    /// The number of canonical sequences of each length up to `longest`.
    pub fn counts(&self, longest: usize) -> Vec<f64> {
        let (mut ways, mut counts) = (HashMap::from([(self.all, 1.0)]), vec![1.0]);
        for _ in 0..longest {
            let mut next = HashMap::new();
            for (&allowed, count) in &ways {
                for by in ones(allowed) {
                    *next.entry(self.after(0, allowed, by as usize)).or_default() += count;
                }
            }
            counts.push(next.values().sum());
            ways = next;
        }
        counts
    }
}

#[cfg(test)]
#[test]
fn the_cube_has_the_known_numbers_of_canonical_sequences() {
    // Korf, "Finding optimal solutions to Rubik's Cube using pattern databases", table 1.
    let commute = |a: usize, b: usize| a / 6 == b / 6;
    let sequences = Sequences::new(18, commute, |_, a, b| commute(a, b) && b / 3 <= a / 3);
    assert_eq!(sequences.counts(5), [1.0, 18.0, 243.0, 3240.0, 43254.0, 577368.0]);
}
