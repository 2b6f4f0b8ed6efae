//! The boxes on a level's floor, and where the player can walk among them. The plain rules, which are
//! `Level::step` and `lurd`, share none of this, so that they can check the searches.

use super::{Cell, Level};

pub struct Board {
    pub boxes: Vec<Cell>,
    /// Marks the boxes and the wall.
    pub solid: Vec<bool>,
}

impl Board {
    /// The floor without boxes.
    pub fn new(level: &Level) -> Self {
        let solid = (0..=level.cells()).map(|cell| cell == level.cells()).collect();
        Self { boxes: Vec::new(), solid }
    }

    pub fn set_boxes(&mut self, boxes: impl IntoIterator<Item = Cell>) {
        self.boxes.drain(..).for_each(|cell| self.solid[usize::from(cell)] = false);
        self.boxes.extend(boxes);
        self.boxes.iter().for_each(|&cell| self.solid[usize::from(cell)] = true);
    }

    /// Puts the box with this `number` on another cell.
    #[inline]
    pub fn shift(&mut self, number: usize, to: Cell) {
        let from = std::mem::replace(&mut self.boxes[number], to);
        (self.solid[usize::from(from)], self.solid[usize::from(to)]) = (false, true);
    }
}

/// What a flood fill keeps for each cell.
pub trait Mark: Copy + PartialEq {
    /// The mark of a cell after the flood has come to it.
    #[inline(always)]
    fn flooded(self, [unmarked, mark]: [Self; 2]) -> Self {
        if self == unmarked { mark } else { self }
    }
}

impl Mark for u8 {}

impl Mark for bool {
    /// There is no third mark to keep, so the store need not wait for the load.
    #[inline(always)]
    fn flooded(self, [_, mark]: [Self; 2]) -> Self {
        mark
    }
}

/// Gives `mark` to the cells that can be walked to from `from`, over those that are `unmarked`. Lists them
/// in `region`, the nearest first, and returns their number. `region` needs an entry for each of `marks`.
#[inline]
pub fn flood_into<M: Mark>(
    level: &Level,
    marks: &mut [M],
    from: Cell,
    [unmarked, mark]: [M; 2],
    region: &mut [Cell],
) -> usize {
    let (mut done, mut size, directions) = (0, 1, level.lattice.directions());
    (region[0], marks[usize::from(from)]) = (from, mark);
    while done < size {
        for &next in &level.next[usize::from(region[done])][..directions] {
            let own = &mut marks[usize::from(next)];
            region[size] = next;
            size += usize::from(*own == unmarked);
            *own = own.flooded([unmarked, mark]);
        }
        done += 1;
    }
    size
}

/// The same, and leaves only those cells in `region`.
#[inline]
pub fn flood<M: Mark>(
    level: &Level,
    marks: &mut [M],
    from: Cell,
    change: [M; 2],
    region: &mut Vec<Cell>,
) {
    region.resize(level.cells() + 1, 0);
    let size = flood_into(level, marks, from, change, region);
    region.truncate(size);
}
