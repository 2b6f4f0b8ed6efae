//! Deadlock detection: dead cells and frozen boxes. `docs/sokoban.md` explains why the pruning is
//! sound.

use super::level::{Cell, Level};

/// The push distance of a cell from which a box cannot reach the goals.
pub const UNREACHABLE: u16 = u16::MAX;

/// For each cell and the wall, the fewest pushes that take a lone box from there to any of `goals`,
/// if the player may stand wherever there is floor.
pub fn push_distances(level: &Level, goals: &[Cell]) -> Vec<u16> {
    let mut distances = vec![UNREACHABLE; level.cells() + 1];
    goals.iter().for_each(|&goal| distances[usize::from(goal)] = 0);
    let (mut queue, mut done) = (goals.to_vec(), 0);
    while let Some(&cell) = queue.get(done) {
        for (direction, &from) in level.next[usize::from(cell)].iter().enumerate() {
            let can_push = level.next[usize::from(from)][direction] != level.wall();
            if can_push && distances[usize::from(from)] == UNREACHABLE {
                distances[usize::from(from)] = distances[usize::from(cell)] + 1;
                queue.push(from);
            }
        }
        done += 1;
    }
    distances
}

/// True if a box at `cell` cannot usefully be pushed along any axis: on each axis, one neighbour is
/// `solid` or both are dead.
#[inline]
pub fn is_blocked(level: &Level, nearest: &[u16], solid: &[bool], cell: Cell) -> bool {
    let axes = level.next[usize::from(cell)].as_chunks::<2>().0;
    axes.iter().map(|ends| ends.map(usize::from)).fold(true, |blocked, [a, b]| {
        blocked & (solid[a] | solid[b] | (nearest[a] & nearest[b] == UNREACHABLE))
    })
}

/// The boxes that block one another permanently. `solid` marks the wall and `boxes`, and is restored
/// before returning.
pub fn frozen_boxes(
    level: &Level,
    nearest: &[u16],
    solid: &mut [bool],
    boxes: &[Cell],
) -> Vec<Cell> {
    let mut settled = false;
    while !std::mem::replace(&mut settled, true) {
        for &cell in boxes {
            if solid[usize::from(cell)] && !is_blocked(level, nearest, solid, cell) {
                (solid[usize::from(cell)], settled) = (false, false);
            }
        }
    }
    let restore = |&cell: &Cell| std::mem::replace(&mut solid[usize::from(cell)], true);
    boxes.iter().copied().filter(restore).collect()
}

/// Detects a freeze deadlock: returns a frozen box that is not on a goal.
pub fn frozen(level: &Level, nearest: &[u16], solid: &mut [bool], boxes: &[Cell]) -> Option<Cell> {
    frozen_boxes(level, nearest, solid, boxes)
        .into_iter()
        .find(|&cell| nearest[usize::from(cell)] != 0)
}
