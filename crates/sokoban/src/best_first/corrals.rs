//! PI-corrals: areas that the player cannot reach, and whose boxes can only be pushed inward, all from
//! where the player can stand now. If a corral is unsolved, some such push must come before any other
//! push of those boxes. It can as well be the very next push, since the player can step back after it.

use crate::deadlock::UNREACHABLE;
use crate::level::board::flood;
use crate::level::{Cell, Level};

/// What a cell is to the player. The last two are for the corral that is being examined.
pub const FREE: u8 = 0;
pub const REACHED: u8 = 1;
pub const BOX: u8 = 2;
pub const WALL: u8 = 3;
const INSIDE: u8 = 4;
const FENCE: u8 = 5;

/// The cell of a box, and a direction.
pub type Push = (Cell, usize);

#[derive(Default)]
pub struct Corrals {
    marks: Vec<u8>,
    is_examined: Vec<bool>,
    queue: Vec<Cell>,
    fence: Vec<Cell>,
    pushes: Vec<Push>,
}

impl Corrals {
    /// Replaces `pushes` by those of an unsolved PI-corral, if one has fewer. `nearest` tells the dead
    /// cells.
    pub fn restrict(
        &mut self,
        level: &Level,
        nearest: &[u16],
        marks: &[u8],
        boxes: &[Cell],
        pushes: &mut Vec<Push>,
    ) {
        self.is_examined.clear();
        self.is_examined.resize(marks.len(), false);
        for &seed in boxes.iter().flat_map(|&cell| &level.next[usize::from(cell)]) {
            if marks[usize::from(seed)] == FREE && !self.is_examined[usize::from(seed)] {
                self.marks.clear();
                self.marks.extend_from_slice(marks);
                if self.examine(level, nearest, seed) && self.pushes.len() < pushes.len() {
                    pushes.clone_from(&self.pushes);
                }
            }
        }
    }

    /// Takes a box or the area around a free cell into the corral. Returns whether that is unsolved.
    fn take(&mut self, level: &Level, nearest: &[u16], cell: Cell) -> bool {
        if self.marks[usize::from(cell)] == BOX {
            self.marks[usize::from(cell)] = FENCE;
            self.fence.push(cell);
            return nearest[usize::from(cell)] != 0;
        }
        flood(level, &mut self.marks, cell, [FREE, INSIDE], &mut self.queue);
        let mut is_unsolved = false;
        for at in 0..self.queue.len() {
            let inside = usize::from(self.queue[at]);
            is_unsolved |= nearest[inside] == 0;
            for next in level.next[inside] {
                is_unsolved |=
                    self.marks[usize::from(next)] == BOX && self.take(level, nearest, next);
            }
        }
        is_unsolved
    }

    /// Grows a corral from `seed` until it is a PI-corral, and lists its pushes. False if it cannot
    /// become one, or is solved.
    fn examine(&mut self, level: &Level, nearest: &[u16], seed: Cell) -> bool {
        self.fence.clear();
        self.pushes.clear();
        let (mut is_unsolved, mut done) = (self.take(level, nearest, seed), 0);
        self.queue.iter().for_each(|&cell| self.is_examined[usize::from(cell)] = true);
        while let Some(&cell) = self.fence.get(done) {
            for direction in 0..level.lattice.directions() {
                let [behind, to] =
                    [direction ^ 1, direction].map(|side| level.next[usize::from(cell)][side]);
                let mark = |cell: Cell| self.marks[usize::from(cell)];
                let obstacle = match (mark(behind), mark(to)) {
                    (WALL | FENCE | INSIDE, _) | (_, WALL | FENCE) => continue,
                    _ if nearest[usize::from(to)] == UNREACHABLE => continue,
                    (_, BOX) => to,
                    (BOX | FREE, _) => behind,
                    (_, REACHED) => return false,
                    (_, to_mark) => {
                        self.pushes.push((cell, direction));
                        if to_mark == INSIDE {
                            continue;
                        }
                        to
                    }
                };
                is_unsolved |= self.take(level, nearest, obstacle);
            }
            done += 1;
        }
        is_unsolved
    }
}
