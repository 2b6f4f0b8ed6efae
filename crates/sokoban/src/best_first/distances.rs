//! The pushes that take a lone box to each goal. Where the box cuts the floor in parts, they depend on
//! the part in which the player is, its *side*. Boxes that are frozen on goals count as walls.

use crate::level::board::flood;
use crate::level::{Cell, Level};
use crate::matching::NEVER;

const NO_SIDE: u8 = u8::MAX;

pub struct Distances {
    cells: usize,
    goals: usize,
    /// For each cell of a box and of the player, the player's side.
    sides: Vec<u8>,
    /// The first row of each cell, which has a row for each side, with the pushes to each goal.
    first_rows: Vec<usize>,
    pushes: Vec<i32>,
}

impl Distances {
    pub fn new(level: &Level, frozen: &[Cell]) -> Self {
        const SOLID: u8 = NO_SIDE - 1;
        let (cells, goals, mut queue) = (level.cells() + 1, level.goals.len(), Vec::new());
        let mut open = vec![NO_SIDE; cells];
        frozen.iter().chain([&level.wall()]).for_each(|&cell| open[usize::from(cell)] = SOLID);
        let (mut sides, mut first_rows) = (open.repeat(cells - 1), vec![0]);
        for (cell, sides) in sides.chunks_mut(cells).enumerate() {
            let mut count = 0;
            sides[cell] = SOLID;
            for &next in level.next[cell].iter().filter(|_| open[cell] != SOLID) {
                if sides[usize::from(next)] == NO_SIDE {
                    flood(level, sides, next, [NO_SIDE, count], &mut queue);
                    count += 1;
                }
            }
            // A player who is walled off from the box has a side of its own, where it stays put.
            sides.iter_mut().for_each(|side| *side = count.min(*side));
            first_rows.push(first_rows[cell] + usize::from(count) + 1);
        }
        let mut this = Self {
            cells,
            goals,
            sides,
            pushes: vec![NEVER; first_rows[cells - 1] * goals],
            first_rows,
        };
        for (number, &goal) in level.goals.iter().enumerate() {
            let rows = this.first_rows[usize::from(goal)]..this.first_rows[usize::from(goal) + 1];
            let mut found = Vec::from_iter(rows.map(|row| (goal, row)));
            found.iter().for_each(|&(_, row)| this.pushes[row * goals + number] = 0);
            let mut done = 0;
            while let Some(&(cell, row)) =
                found.get(done).filter(|_| open[usize::from(goal)] != SOLID)
            {
                for (direction, &from) in level.next[usize::from(cell)].iter().enumerate() {
                    let behind = level.next[usize::from(from)][direction];
                    if [from, behind].iter().all(|&at| open[usize::from(at)] != SOLID)
                        && this.row(cell, from) == row
                    {
                        let earlier = this.row(from, behind);
                        if this.pushes[earlier * goals + number] == NEVER {
                            this.pushes[earlier * goals + number] =
                                this.pushes[row * goals + number] + 1;
                            found.push((from, earlier));
                        }
                    }
                }
                done += 1;
            }
        }
        this
    }

    /// The number of the row of a box in `cell`.
    #[inline]
    pub fn row(&self, cell: Cell, player: Cell) -> usize {
        self.first_rows[usize::from(cell)]
            + usize::from(self.sides[usize::from(cell) * self.cells + usize::from(player)])
    }

    #[inline]
    pub fn pushes(&self, row: usize) -> &[i32] {
        &self.pushes[row * self.goals..][..self.goals]
    }

    pub fn rows(&self) -> usize {
        self.first_rows[self.cells - 1]
    }

    pub fn bytes(&self) -> u64 {
        (self.sides.len() + 4 * self.pushes.len() + 8 * self.cells) as u64
    }
}
