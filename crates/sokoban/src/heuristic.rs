//! The minimum-matching heuristic: every box needs a goal of its own, and at least as many pushes
//! to get there as it would need with no other box on the board.

use super::deadlock::{UNREACHABLE, push_distances};
use super::level::{Cell, Level};
use super::matching::{MAX_MATCHED, Matching, NEVER};

pub struct MatchingHeuristic {
    /// The pushes from each cell to the nearest goal. A cell with none is *dead*.
    pub nearest: Vec<u16>,
    goals: usize,
    /// The pushes from each cell to each goal. Empty if there are more than [`MAX_MATCHED`] boxes,
    /// and each then takes its nearest goal.
    costs: Vec<i32>,
}

impl MatchingHeuristic {
    pub fn new(level: &Level) -> Self {
        let goals = level.goals.len();
        let mut costs = vec![0; if goals <= MAX_MATCHED { level.cells() * goals } else { 0 }];
        if goals <= MAX_MATCHED {
            for (number, &goal) in level.goals.iter().enumerate() {
                for (row, distance) in costs.chunks_mut(goals).zip(push_distances(level, &[goal])) {
                    row[number] = if distance == UNREACHABLE { NEVER } else { distance.into() };
                }
            }
        }
        Self { nearest: push_distances(level, &level.goals), goals, costs }
    }

    pub fn is_dead(&self, cell: Cell) -> bool {
        self.nearest[usize::from(cell)] == UNREACHABLE
    }

    /// There must be as many `boxes` as goals.
    pub fn matching(&self, boxes: &[Cell]) -> Matching {
        Matching::new(if self.costs.is_empty() { 0 } else { boxes.len() }, |at| self.row(boxes[at]))
    }

    /// True if the heuristic value of `boxes` is at most `max_distance`. `before` is the matching
    /// of a position that differs only in box `moved`, and is updated incrementally.
    pub fn is_within(
        &self,
        before: &Matching,
        boxes: &[Cell],
        moved: usize,
        max_distance: u32,
    ) -> bool {
        self.value(before, boxes) <= max_distance
            || !self.costs.is_empty()
                && self.value(&before.with_moved(moved, |at| self.row(boxes[at])), boxes)
                    <= max_distance
    }

    /// The pushes that `boxes` need under a `matching`, or `u32::MAX` if one cannot get to its goal.
    pub fn value(&self, matching: &Matching, boxes: &[Cell]) -> u32 {
        if self.costs.is_empty() {
            return boxes.iter().map(|&cell| u32::from(self.nearest[usize::from(cell)])).sum();
        }
        let sum = matching.cost_with(|at| self.row(boxes[at]));
        if sum >= NEVER { u32::MAX } else { sum as u32 }
    }

    fn row(&self, cell: Cell) -> &[i32] {
        &self.costs[usize::from(cell) * self.goals..][..self.goals]
    }
}
