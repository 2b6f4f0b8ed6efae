//! Decides whether the gaps in a level's outer wall matter.
//!
//! An *opening* is a floor cell next to a point that the drawing does not cover. The search treats
//! such points as walls. That changes no result as long as the player cannot get to an opening.

use std::collections::{HashSet, VecDeque};

use super::board::{Board, flood};
use super::{Cell, Level, State};

/// Limits the search below, in states and in cells visited. A level that needs more is refused.
const MAX_STATES: usize = 20_000;
const MAX_CELL_VISITS: usize = 1 << 22;

/// An opening that the player can get to from `start`, or one for which that is undecided.
pub fn reachable_opening(level: &Level, start: &State) -> Option<Cell> {
    let first = *level.openings.first()?;
    let mut is_opening = vec![false; level.cells()];
    level.openings.iter().for_each(|&cell| is_opening[usize::from(cell)] = true);

    let most_states = MAX_STATES.min(MAX_CELL_VISITS / level.cells() / (1 + start.boxes.len() / 8));
    let mut seen = HashSet::from([start.clone()]);
    let mut queue = VecDeque::from([start.clone()]);
    while let Some(mut state) = queue.pop_front() {
        for cell in walkable_cells(level, &state) {
            if is_opening[usize::from(cell)] {
                return Some(cell);
            }
            state.player = cell;
            for direction in 0..level.lattice.directions() {
                let ahead = level.next[usize::from(cell)][direction];
                if state.boxes.binary_search(&ahead).is_err() {
                    continue;
                }
                // The player would follow a box that it pushes out through an opening.
                let beyond = level.lattice.beside(level.point(ahead), direction);
                if is_opening[usize::from(ahead)] && level.is_outside(beyond) {
                    return Some(ahead);
                }
                queue
                    .extend(level.step(&state, direction).filter(|next| seen.insert(next.clone())));
            }
        }
        if seen.len() > most_states {
            return Some(first);
        }
    }
    None
}

/// The cells that the player can walk to without a push, the nearest first.
fn walkable_cells(level: &Level, state: &State) -> Vec<Cell> {
    let (mut board, mut cells) = (Board::new(level), Vec::new());
    board.set_boxes(state.boxes.iter().copied());
    flood(level, &mut board.solid, state.player, [false, true], &mut cells);
    cells
}
