//! The order in which the goals are best filled. It only breaks ties, so it need not be right.

use super::distances::Distances;
use crate::level::{Cell, Level};
use crate::matching::NEVER;

/// For each goal, the goals that should be filled before it, as bits. From the solved state, boxes are
/// taken off in rounds: in each, those that could have come from the cell of a box of `start`, past
/// the boxes that are left.
pub fn earlier_goals(level: &Level, start: &[Cell]) -> Vec<u64> {
    let (mut left, mut earlier) =
        (Vec::from_iter(0..level.goals.len()), vec![0; level.goals.len()]);
    while !left.is_empty() {
        let can_be_last = |&goal: &usize| {
            let others = Vec::from_iter(
                left.iter().filter(|&&other| other != goal).map(|&other| level.goals[other]),
            );
            let distances = Distances::new(level, &others);
            let sources = start.iter().filter(|&&cell| !level.is_goal(cell));
            let mut rows = sources.flat_map(|&cell| {
                level.next[usize::from(cell)].map(|player| distances.row(cell, player))
            });
            rows.any(|row| distances.pushes(row)[goal] < NEVER)
        };
        let (last, rest): (Vec<usize>, Vec<usize>) = left.iter().copied().partition(can_be_last);
        last.iter().for_each(|&goal| earlier[goal] = rest.iter().map(|other| 1 << other).sum());
        left = if last.is_empty() { Vec::new() } else { rest };
    }
    earlier
}
