//! Estimates how many rows a puzzle has, without listing them.
//!
//! Two independent random walks over R rows, of n steps each, are in the same row at about n²/R
//! pairs of steps. So a few times √R steps give R, as in the birthday problem.

use std::hash::BuildHasher;
use std::ops::RangeInclusive;

use rustc_hash::FxBuildHasher;

use super::PermutationPuzzle;
use super::division::Division;
use super::model::{Move, State};
use crate::puzzles::instance::Size;

/// The walks double in length until they meet this often, which gives R to within about a tenth.
const ENOUGH_MEETINGS: usize = 1000;
const FIRST_STEPS: usize = 1 << 11;

/// No walk moves more slots than this, which takes a tenth of a second.
const MAX_SLOT_STEPS: usize = 1 << 23;
const MAX_STEPS: usize = 1 << 17;

/// How far off an estimate may be.
const TOLERANCE: f64 = 1.3;

struct Walk<'a> {
    puzzle: &'a PermutationPuzzle,
    moves: &'a [Move],
    random: fastrand::Rng,
    pattern: State,
}

impl Walk<'_> {
    /// The hashes of the rows after each of so many further steps, ascending.
    fn visit(&mut self, steps: usize) -> Vec<u64> {
        let (model, mut next) = (&*self.puzzle.model, State::new());
        let step = |_| {
            // Staying put at times, and at a forbidden move, makes all rows equally likely.
            let at = self.random.usize(..=self.moves.len());
            if let Some(action) = self.moves.get(at)
                && !self.puzzle.is_blocked(&self.pattern, at)
            {
                model.apply_into(&self.pattern, action, &mut next);
                if model.illegal_slot(&next).is_none() {
                    std::mem::swap(&mut self.pattern, &mut next);
                }
            }
            FxBuildHasher.hash_one(&self.pattern)
        };
        let mut hashes: Vec<u64> = (0..steps).map(step).collect();
        hashes.sort_unstable();
        hashes
    }
}

/// The number of rows, rather too many than too few. `None` if it is above `range`, whose start is
/// the number of rows that the states would fill.
pub fn estimate(
    puzzle: &PermutationPuzzle,
    division: &Division,
    range: RangeInclusive<usize>,
) -> Option<usize> {
    let moves: Vec<Move> = puzzle.moves.iter().map(|action| division.on_patterns(action)).collect();
    let start = division.divide(&puzzle.model, &puzzle.starts[0]).0;
    let mut walks = [1, 2].map(|seed| Walk {
        puzzle,
        moves: &moves,
        random: fastrand::Rng::with_seed(seed),
        pattern: start.to_vec(),
    });
    // The first steps only lead away from the start.
    walks.iter_mut().for_each(|walk| drop(walk.visit(FIRST_STEPS)));

    let most_steps = (MAX_SLOT_STEPS / puzzle.model.slots().max(1)).min(MAX_STEPS);
    let mut steps = FIRST_STEPS;
    let rows = loop {
        let [first, second] = walks.each_mut().map(|walk| walk.visit(steps));
        let visits = |row: &u64| {
            second.partition_point(|other| other <= row)
                - second.partition_point(|other| other < row)
        };
        let meetings: usize = first.iter().map(visits).sum();
        if meetings >= ENOUGH_MEETINGS || 2 * steps > most_steps {
            break (steps as f64).powi(2) / meetings as f64;
        }
        steps *= 2;
    };

    // In most puzzles every row is full, or half full because of parity. Then the number is exact.
    let full_rows = *range.start() as f64;
    let rows = if puzzle.states().is_none() {
        rows * TOLERANCE
    } else {
        let exact =
            [full_rows, 2.0 * full_rows].into_iter().find(|&exact| rows <= exact * TOLERANCE);
        exact.unwrap_or(rows * TOLERANCE)
    };
    (rows / TOLERANCE <= *range.end() as f64).then(|| (rows.ceil() as usize).min(*range.end()))
}
