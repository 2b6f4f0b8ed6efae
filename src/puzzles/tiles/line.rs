//! A board of one row or column, where the tiles keep their order and only the blank's cell changes.

use super::{Tiles, rules};
use crate::space::{Graph, Ranked};

pub struct Line {
    tiles: Tiles,
    /// The order of the tiles in each component.
    orders: Vec<Vec<u16>>,
    cells: u64,
}

impl Line {
    pub fn new(tiles: Tiles) -> Self {
        Self { orders: tiles.components(), cells: tiles.rules.grid.cells() as u64, tiles }
    }
}

impl Ranked for Line {
    fn ranks(&self) -> u64 {
        self.orders.len() as u64 * self.cells
    }

    fn graph(&self) -> Graph {
        self.tiles.graph()
    }

    fn starts(&self) -> Vec<u64> {
        let rank = |board: &rules::Board| {
            let order = self.orders.binary_search(&rules::order(board)).expect("a start's order");
            order as u64 * self.cells + rules::blank(board) as u64
        };
        self.tiles.starts.iter().map(rank).collect()
    }

    fn successors(&self, rank: u64, out: &mut Vec<u64>) {
        let blank = rank % self.cells;
        out.extend(
            self.tiles.rules.blank_moves(blank as usize).map(|(_, to)| rank - blank + to as u64),
        );
    }

    fn describe(&self, rank: u64) -> String {
        let mut board = self.orders[(rank / self.cells) as usize].clone();
        board.insert((rank % self.cells) as usize, 0);
        self.tiles.write(&board)
    }
}
