//! Move generation for one configuration of the boxes and any cell of the player. Sorted records
//! come in runs that share their boxes, so whatever depends only on the boxes is computed once per
//! run.

use strata_core::bits::ones;

use super::deadlock::{self, is_blocked};
use super::heuristic::MatchingHeuristic;
use super::level::{Cell, Level};
use super::lurd::Metric;
use super::matching::Matching;
use crate::level::bit_floor::BitFloor;
use crate::level::board::{Board, flood_into};

pub struct Move {
    pub player: Cell,
    /// The old and the new cell of the box that moves, if one does.
    pub shift: Option<[Cell; 2]>,
}

/// Forward search pushes boxes. Backward search, as used in bidirectional BFS, pulls them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SearchDirection {
    Forward,
    Backward,
}

pub struct MoveGenerator<'a> {
    level: &'a Level,
    /// With a heuristic, moves into a deadlock are pruned.
    heuristic: Option<&'a MatchingHeuristic>,
    search_direction: SearchDirection,
    board: Board,
    bit_floor: Option<BitFloor>,
    matching: Option<Matching>,
    /// The cells of the latest flood fill, with one spare entry.
    region: Vec<Cell>,
    /// The cell of each box that the player can reach, and the side of the box on which the player
    /// stands.
    sides: Vec<(Cell, usize)>,
}

impl<'a> MoveGenerator<'a> {
    pub fn new(
        level: &'a Level,
        heuristic: Option<&'a MatchingHeuristic>,
        search_direction: SearchDirection,
    ) -> Self {
        let region = vec![0; level.cells() + 1];
        Self {
            level,
            heuristic,
            search_direction,
            board: Board::new(level),
            bit_floor: BitFloor::new(level),
            matching: None,
            region,
            sides: Vec::new(),
        }
    }

    pub fn set_boxes(&mut self, boxes: impl Iterator<Item = Cell>) {
        self.board.set_boxes(boxes);
        self.matching = None;
    }

    /// A box that stands on a dead cell or is frozen off the goals.
    pub fn deadlocked_box(&mut self) -> Option<Cell> {
        let heuristic = self.heuristic?;
        let dead = self.board.boxes.iter().copied().find(|&cell| heuristic.is_dead(cell));
        dead.or_else(|| {
            deadlock::frozen(
                self.level,
                &heuristic.nearest,
                &mut self.board.solid,
                &self.board.boxes,
            )
        })
    }

    /// The heuristic value, in pushes.
    pub fn heuristic_value(&mut self) -> u32 {
        let Some(heuristic) = self.heuristic else { return 0 };
        heuristic.value(
            self.matching.get_or_insert_with(|| heuristic.matching(&self.board.boxes)),
            &self.board.boxes,
        )
    }

    /// The normalised player position: the lowest cell that `player` can walk to, which represents
    /// the whole region.
    pub fn normalised_player(&mut self, player: Cell) -> Cell {
        if let Some(floor) = &self.bit_floor {
            return floor.region(&self.board.boxes, player).trailing_zeros() as Cell;
        }
        let size = self.flood(player);
        self.region[..size].iter().fold(player, |first, &cell| {
            self.board.solid[usize::from(cell)] = false;
            first.min(cell)
        })
    }

    /// Lists the cells that `player` can walk to, marks them solid, and returns their number.
    fn flood(&mut self, player: Cell) -> usize {
        flood_into(self.level, &mut self.board.solid, player, [false, true], &mut self.region)
    }

    /// Appends the moves of cost 1 from `player` whose result has h ≤ `max_distance`.
    pub fn moves(
        &mut self,
        metric: Metric,
        player: Cell,
        max_distance: Option<u32>,
        out: &mut Vec<Move>,
    ) {
        let level = self.level;
        let beside = |cell: Cell, direction: usize| level.next[usize::from(cell)][direction];
        let mut sides = std::mem::take(&mut self.sides);
        if metric == Metric::Moves {
            let may_walk =
                max_distance.is_none_or(|max_distance| self.heuristic_value() <= max_distance);
            for direction in 0..level.lattice.directions() {
                let next = beside(player, direction);
                if !self.board.solid[usize::from(next)] {
                    out.extend(may_walk.then_some(Move { player: next, shift: None }));
                } else if next != level.wall() {
                    sides.push((next, direction ^ 1));
                }
            }
        } else if let Some(floor) = &self.bit_floor {
            let region = floor.region(&self.board.boxes, player);
            for &cell in &self.board.boxes {
                let is_reached = |side| region.unbounded_shr(beside(cell, side).into()) & 1;
                let reached: u64 =
                    (0..level.lattice.directions()).map(|side| is_reached(side) << side).sum();
                sides.extend(ones(reached).map(|side| (cell, side as usize)));
            }
        } else {
            // The player can get to a cell that is free now and solid after the flood.
            let all = |&cell: &Cell| (0..level.lattice.directions()).map(move |side| (cell, side));
            let stand = |&(cell, side): &(Cell, usize)| usize::from(beside(cell, side));
            sides.extend(
                self.board.boxes.iter().flat_map(all).filter(|side| !self.board.solid[stand(side)]),
            );
            let size = self.flood(player);
            sides.retain(|side| self.board.solid[stand(side)]);
            self.region[..size]
                .iter()
                .for_each(|&cell| self.board.solid[usize::from(cell)] = false);
        }
        for (from, side) in sides.drain(..) {
            let (to, player) = match self.search_direction {
                SearchDirection::Forward => (beside(from, side ^ 1), from),
                SearchDirection::Backward => (beside(from, side), beside(beside(from, side), side)),
            };
            let entered =
                if self.search_direction == SearchDirection::Forward { to } else { player };
            if !self.board.solid[usize::from(entered)]
                && !self.heuristic.is_some_and(|heuristic| heuristic.is_dead(to))
            {
                out.extend(self.try_shift(metric, [from, to], player, max_distance));
            }
        }
        self.sides = sides;
    }

    /// The move that takes a box from `from` to `to` and leaves the player at `player`, unless it
    /// is pruned.
    fn try_shift(
        &mut self,
        metric: Metric,
        [from, to]: [Cell; 2],
        player: Cell,
        max_distance: Option<u32>,
    ) -> Option<Move> {
        if max_distance.is_some() && self.matching.is_none() {
            self.heuristic_value();
        }
        let number =
            self.board.boxes.iter().position(|&cell| cell == from).expect("a box is there");
        self.board.shift(number, to);
        // Pulls are not pruned: boxes that were pulled from the goals can be pushed back there.
        let is_useful = self
            .heuristic
            .filter(|_| self.search_direction == SearchDirection::Forward)
            .is_none_or(|heuristic| {
                let (level, nearest) = (self.level, &heuristic.nearest);
                // Any new freeze deadlock includes the box that has moved.
                let freezes = is_blocked(level, nearest, &self.board.solid, to)
                    && deadlock::frozen(level, nearest, &mut self.board.solid, &self.board.boxes)
                        .is_some();
                let is_within = |(max_distance, before)| {
                    heuristic.is_within(before, &self.board.boxes, number, max_distance)
                };
                !freezes && max_distance.zip(self.matching.as_ref()).is_none_or(is_within)
            });
        let player = is_useful
            .then(|| if metric == Metric::Moves { player } else { self.normalised_player(player) });
        self.board.shift(number, from);
        player.map(|player| Move { player, shift: Some([from, to]) })
    }
}
