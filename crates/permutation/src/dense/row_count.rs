//! Estimates how many rows a puzzle has, without listing them.
//!
//! Two independent random walks of n steps over R rows collide, that is, visit the same row, at
//! about n²/R pairs of steps. So a few times √R steps are enough to estimate R, as in the birthday
//! problem.

use std::hash::BuildHasher;
use std::ops::RangeInclusive;

use rustc_hash::FxBuildHasher;

use super::decomposition::Decomposition;
use super::row_symmetry::{RowSymmetry, canonicalise};
use crate::analysed::Analysed;
use crate::model::{Move, State};

/// The walks double in length until they have this many collisions, which gives R to within about a
/// tenth.
const ENOUGH_COLLISIONS: usize = 1000;
const FIRST_STEPS: usize = 1 << 11;

/// The limit on a walk's steps times the puzzle's slots. That much work takes a tenth of a second.
const MAX_SLOT_STEPS: usize = 1 << 23;
const MAX_STEPS: usize = 1 << 17;

/// The row keys whose stabilisers are sampled.
const STABILISER_SAMPLES: usize = 1 << 11;

/// The factor by which an estimate may be wrong.
const TOLERANCE: f64 = 1.3;

struct Walk<'a> {
    puzzle: &'a Analysed,
    moves: &'a [Move],
    random: fastrand::Rng,
    row_key: State,
    next: State,
}

impl Walk<'_> {
    /// The walk stays in place at random, and whenever its move is forbidden. That makes its
    /// stationary distribution uniform over the row keys.
    fn step(&mut self) {
        let (model, at) = (&*self.puzzle.model, self.random.usize(..=self.moves.len()));
        if let Some(action) = self.moves.get(at)
            && !self.puzzle.is_blocked(&self.row_key, at)
        {
            model.apply_into(&self.row_key, action, &mut self.next);
            if model.illegal_slot(&self.next).is_none() {
                std::mem::swap(&mut self.row_key, &mut self.next);
            }
        }
    }

    /// By Burnside's lemma, the share of the row keys that are the least of their class.
    fn share_of_least(&mut self, symmetries: &[RowSymmetry]) -> f64 {
        let stabiliser = |_| {
            self.step();
            canonicalise(&self.puzzle.model, symmetries, &mut self.row_key.clone()).1
        };
        let sum: usize = (0..STABILISER_SAMPLES).map(stabiliser).sum();
        sum as f64 / (STABILISER_SAMPLES * symmetries.len()) as f64
    }

    /// Takes `steps` more steps, and returns the hashes of the visited row keys in ascending order.
    fn visit(&mut self, steps: usize) -> Vec<u64> {
        let step = |_| {
            self.step();
            FxBuildHasher.hash_one(&self.row_key)
        };
        let mut hashes: Vec<u64> = (0..steps).map(step).collect();
        hashes.sort_unstable();
        hashes
    }
}

/// Estimates the number of rows, erring on the high side. `None` if the number of row keys is above
/// `range`, whose start must be their number if every row were full.
pub fn estimate(
    puzzle: &Analysed,
    decomposition: &Decomposition,
    symmetries: &[RowSymmetry],
    range: RangeInclusive<usize>,
) -> Option<usize> {
    let moves: Vec<Move> =
        puzzle.moves.actions.iter().map(|action| decomposition.on_row_keys(action)).collect();
    let start = decomposition.row_key(&puzzle.model, &puzzle.starts[0]);
    let mut walks = [1, 2].map(|seed| Walk {
        puzzle,
        moves: &moves,
        random: fastrand::Rng::with_seed(seed),
        row_key: start.clone(),
        next: State::new(),
    });
    // Burn-in: the first steps depend on the start, and are discarded.
    walks.iter_mut().for_each(|walk| drop(walk.visit(FIRST_STEPS)));

    let most_steps = (MAX_SLOT_STEPS / puzzle.model.slots().max(1)).min(MAX_STEPS);
    let mut steps = FIRST_STEPS;
    let rows = loop {
        let [first, second] = walks.each_mut().map(|walk| walk.visit(steps));
        let visits = |row: &u64| {
            second.partition_point(|other| other <= row)
                - second.partition_point(|other| other < row)
        };
        let collisions: usize = first.iter().map(visits).sum();
        if collisions >= ENOUGH_COLLISIONS || 2 * steps > most_steps {
            break (steps as f64).powi(2) / collisions as f64;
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
    let share = if symmetries.is_empty() { 1.0 } else { walks[0].share_of_least(symmetries) };
    let most = *range.end() as f64;
    (rows / TOLERANCE <= most).then(|| (rows.min(most) * share).ceil() as usize)
}
