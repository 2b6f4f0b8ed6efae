//! A level as a space for A*. A move is a walk and a push. A state is the player's cell, and then those
//! of the boxes, ascending. If only pushes count, the player stands on the lowest cell within reach.

mod conflicts;
mod corrals;
mod distances;
mod packing_order;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use strata_core::error::Result;
use strata_core::machine::Resources;
use strata_core::space::{BestFirst, Cost, Estimate, Poll, Solution, cost};

use super::Sokoban;
use super::deadlock::{self, UNREACHABLE, is_blocked, push_distances};
use super::level::{Cell, Level};
use super::lurd::{self, Metric};
use super::matching::{MAX_MATCHED, Matching, NEVER};
use crate::level::board::{Board, flood};
use conflicts::{Conflict, Conflicts};
use corrals::{BOX, Corrals, FREE, Push, REACHED, WALL};
use distances::Distances;

/// The tables for one set of frozen boxes take the square of the cells in bytes.
const MAX_CELLS: usize = 1024;

/// The most memory for those tables, if there is plenty.
const MAX_DISTANCE_BYTES: u64 = 256 << 20;

/// Groups of one more box are looked for once there has been an expansion for so many of their
/// placements, which takes about as long.
const PLACEMENTS_PER_EXPANSION: u64 = 40;

/// The order of the goals is worked out after this many expansions for each.
const EXPANSIONS_PER_GOAL: u64 = 64;

impl Sokoban {
    pub(super) fn suits_a_star(&self) -> bool {
        self.level.goals.len() <= MAX_MATCHED && self.level.cells() <= MAX_CELLS
    }
}

/// The boxes that are frozen on goals, with the distances around them.
type Frozen = (Vec<Cell>, Rc<Distances>);

pub struct Pushes<'a> {
    puzzle: &'a Sokoban,
    level: &'a Level,
    nearest: Vec<u16>,
    open_floor: Rc<Distances>,
    by_frozen: FxHashMap<Vec<Cell>, Rc<Distances>>,
    max_distance_bytes: u64,
    conflicts: Conflicts,
    earlier_goals: Vec<u64>,
    corrals: Corrals,
    /// The state that was expanded last: its boxes and its pushes.
    board: Board,
    pushes: Vec<Push>,
    player: Cell,
    /// What its successors' estimates start from, once one is wanted.
    analysis: Option<(Frozen, Matching)>,
    groups: [Vec<Conflict>; 2],
    marks: [Vec<u8>; 2],
    queue: Vec<Cell>,
}

impl<'a> Pushes<'a> {
    pub fn new(puzzle: &'a Sokoban, memory: u64) -> Self {
        let (level, start) = (&puzzle.level, &puzzle.starts[0]);
        let open_floor = Rc::new(Distances::new(level, &[]));
        let matching = Matching::new(start.boxes.len(), |at| {
            open_floor.pushes(open_floor.row(start.boxes[at], start.player))
        });
        // Any potentials give a lower bound. These limits keep all sums within 16 bits.
        let potentials = Vec::from_iter(
            matching.goal_potentials().iter().map(|potential| (*potential).clamp(-1000, 1000)),
        );
        let (by_frozen, earlier_goals, corrals, pushes, groups, marks, queue) = Default::default();
        Self {
            puzzle,
            level,
            nearest: push_distances(level, &level.goals),
            conflicts: Conflicts::new(level, &open_floor, &potentials),
            open_floor,
            by_frozen,
            max_distance_bytes: MAX_DISTANCE_BYTES.min(memory / 8),
            earlier_goals,
            corrals,
            board: Board::new(level),
            pushes,
            player: 0,
            analysis: None,
            groups,
            marks,
            queue,
        }
    }

    fn load(&mut self, player: Cell, boxes: &[Cell]) {
        self.board.set_boxes(boxes.iter().copied());
        (self.player, self.analysis) = (player, None);
    }

    /// Marks where `player` can go, and lists those cells in the queue, the nearest first.
    fn walk(&mut self, which: usize, player: Cell) {
        let marks = &mut self.marks[which];
        marks.clear();
        marks.extend(self.board.solid.iter().map(|&is_solid| if is_solid { BOX } else { FREE }));
        marks[self.level.cells()] = WALL;
        flood(self.level, marks, player, [FREE, REACHED], &mut self.queue);
    }

    fn append_state(&mut self, player: Cell, out: &mut Vec<u16>) {
        if self.puzzle.breaks_ties {
            out.push(player);
        } else {
            self.walk(1, player);
            out.extend(self.queue.iter().min());
        }
        let first = out.len();
        out.extend_from_slice(&self.board.boxes);
        out[first..].sort_unstable();
    }

    /// `None` if a box is frozen off the goals.
    fn frozen(&mut self) -> Option<Frozen> {
        let mut frozen = deadlock::frozen_boxes(
            self.level,
            &self.nearest,
            &mut self.board.solid,
            &self.board.boxes,
        );
        if frozen.iter().any(|&cell| self.nearest[usize::from(cell)] != 0) {
            return None;
        }
        frozen.sort_unstable();
        if !self.by_frozen.contains_key(&frozen) {
            if self.by_frozen.len() as u64 * self.open_floor.bytes() > self.max_distance_bytes {
                self.by_frozen.clear();
            }
            self.by_frozen.insert(frozen.clone(), Rc::new(Distances::new(self.level, &frozen)));
        }
        let distances = Rc::clone(&self.by_frozen[&frozen]);
        Some((frozen, distances))
    }

    fn matching(&self, distances: &Distances, player: Cell) -> Matching {
        Matching::new(self.board.boxes.len(), |at| {
            distances.pushes(distances.row(self.board.boxes[at], player))
        })
    }

    /// The frozen boxes and the matching of the loaded state. This also finds the state's groups.
    fn analyse(&mut self) -> Option<(Frozen, Matching)> {
        let (boxes, found) = (&self.board.boxes, &mut self.groups[0]);
        found.clear();
        for (at, &cell) in boxes.iter().enumerate() {
            self.conflicts.find(
                cell,
                &boxes[at + 1..],
                |cell| self.board.solid[usize::from(cell)],
                found,
            );
        }
        let frozen = self.frozen()?;
        let matching = self.matching(&frozen.1, self.player);
        Some((frozen, matching))
    }

    /// The estimate for the boxes as they stand, from the cost of their matching and from `groups[1]`.
    fn combine(&mut self, matched: i32, player: Cell) -> Option<Estimate> {
        let penalty =
            self.conflicts.penalty(&mut self.groups[1], player).filter(|_| matched < NEVER)?;
        let mut pushes = matched.max(
            penalty
                + self
                    .conflicts
                    .bound(self.board.boxes.iter().map(|&cell| self.open_floor.row(cell, player))),
        );
        if self.level.lattice.directions() == 4 {
            // On a square grid, all solutions have one parity.
            pushes += (pushes - matched) % 2;
        }
        let goals = self.level.goals.iter().enumerate();
        let filled: u64 =
            goals.map(|(at, &goal)| u64::from(self.board.solid[usize::from(goal)]) << at).sum();
        let in_order = self
            .earlier_goals
            .iter()
            .enumerate()
            .filter(|&(at, earlier)| filled >> at & 1 == 1 && earlier & !filled == 0);
        let priority =
            (in_order.count() as u32) << 20 | ((1 << 20) - 1 - pushes.min((1 << 20) - 1) as u32);
        Some(Estimate {
            remaining: cost(pushes as u32, if self.puzzle.breaks_ties { pushes as u32 } else { 0 }),
            priority,
        })
    }
}

impl BestFirst for Pushes<'_> {
    fn starts(&mut self) -> Vec<(Vec<u16>, Estimate)> {
        let starts = &self.puzzle.starts;
        let estimated = |start: &super::State| {
            self.load(start.player, &start.boxes);
            let (mut state, (_, matching)) = (Vec::new(), self.analyse()?);
            self.append_state(start.player, &mut state);
            self.groups.swap(0, 1);
            Some((state, self.combine(matching.cost, start.player)?))
        };
        starts.iter().filter_map(estimated).collect()
    }

    fn is_goal(&self, state: &[u16]) -> bool {
        state[1..] == self.level.goals
    }

    fn expand(&mut self, state: &[u16], successors: &mut Vec<u16>, costs: &mut Vec<Cost>) {
        let (level, player) = (self.level, state[0]);
        self.load(player, &state[1..]);
        self.walk(0, player);
        self.pushes.clear();
        for (&cell, direction) in self.board.boxes.iter().flat_map(|cell| {
            (0..level.lattice.directions()).map(move |direction| (cell, direction))
        }) {
            let [behind, to] = [direction ^ 1, direction]
                .map(|side| usize::from(level.next[usize::from(cell)][side]));
            if self.marks[0][behind] == REACHED
                && !self.board.solid[to]
                && self.nearest[to] != UNREACHABLE
            {
                self.pushes.push((cell, direction));
            }
        }
        let mut steps = Vec::new();
        if self.puzzle.breaks_ties {
            steps.resize(level.cells() + 1, u32::MAX - 1);
            steps[usize::from(player)] = 0;
            for &cell in &self.queue[1..] {
                let nearest = level.next[usize::from(cell)]
                    .iter()
                    .map(|&next| steps[usize::from(next)])
                    .min();
                steps[usize::from(cell)] = nearest.unwrap_or(0) + 1;
            }
        } else {
            // The walk to a corral may be a detour, so this holds only if walking is free.
            self.corrals.restrict(
                level,
                &self.nearest,
                &self.marks[0],
                &self.board.boxes,
                &mut self.pushes,
            );
        }
        for at in 0..self.pushes.len() {
            let (from, direction) = self.pushes[at];
            let (number, around) =
                (state[1..].partition_point(|&cell| cell < from), level.next[usize::from(from)]);
            self.board.shift(number, around[direction]);
            self.append_state(from, successors);
            self.board.shift(number, from);
            costs.push(match (steps.get(usize::from(around[direction ^ 1])), self.puzzle.metric) {
                (None, _) => cost(1, 0),
                (Some(walk), Metric::Pushes) => cost(1, walk + 1),
                (Some(walk), Metric::Moves) => cost(walk + 1, 1),
            });
        }
    }

    fn estimate(&mut self, successor: usize) -> Option<Estimate> {
        let ((frozen, distances), before) = self.analysis.take().or_else(|| self.analyse())?;
        let (from, direction) = self.pushes[successor];
        let (number, to) = (
            self.board.boxes.partition_point(|&cell| cell < from),
            self.level.next[usize::from(from)][direction],
        );
        self.board.shift(number, to);
        let mut estimate = || {
            let [parents, own] = &mut self.groups;
            own.clear();
            own.extend(
                parents.iter().filter(|conflict| !conflict.cells.map(Cell::from).contains(&from)),
            );
            self.conflicts.find(
                to,
                &self.board.boxes,
                |cell| self.board.solid[usize::from(cell)],
                own,
            );
            // Any newly frozen boxes include the one that has moved.
            let now = if is_blocked(self.level, &self.nearest, &self.board.solid, to) {
                Some(self.frozen()?)
            } else {
                None
            };
            let matching = match now.filter(|now| now.0 != frozen) {
                Some((_, distances)) => self.matching(&distances, from),
                // The player has walked around the other boxes, and so is on the same side of each.
                None => before.with_moved(number, |at| {
                    distances.pushes(distances.row(self.board.boxes[at], from))
                }),
            };
            self.combine(matching.cost, from)
        };
        let estimate = estimate();
        self.board.shift(number, from);
        self.analysis = Some(((frozen, distances), before));
        estimate
    }

    fn strengthen(&mut self, expansions: u64, resources: Resources, poll: Poll) -> Result<bool> {
        let level = self.level;
        let is_small = level.cells() <= conflicts::MAX_CELLS;
        if is_small
            && self.earlier_goals.is_empty()
            && expansions >= EXPANSIONS_PER_GOAL * level.goals.len() as u64
        {
            self.earlier_goals = packing_order::earlier_goals(level, &self.puzzle.starts[0].boxes);
            return Ok(true);
        }
        if !is_small || self.conflicts.size >= conflicts::MAX_BOXES.min(level.goals.len()) {
            return Ok(false);
        }
        let live = Vec::from_iter(
            (0..level.wall()).filter(|&cell| self.nearest[usize::from(cell)] != UNREACHABLE),
        );
        let placements = conflicts::placements(live.len(), self.conflicts.size + 1);
        if placements > expansions * PLACEMENTS_PER_EXPANSION
            || placements * conflicts::PLACEMENT_BYTES > resources.working_memory()
        {
            return Ok(false);
        }
        self.conflicts.grow(level, &self.open_floor, &live, resources.threads, poll).map(|()| true)
    }

    fn knowledge(&self) -> Vec<u8> {
        serde_json::to_vec(&(&self.earlier_goals, &self.conflicts)).expect("plain data")
    }

    fn restore(&mut self, knowledge: &[u8]) -> bool {
        let read = serde_json::from_slice::<(_, Conflicts)>(knowledge).ok();
        let read = read.filter(|(_, conflicts)| conflicts.is_of_same_level(&self.conflicts));
        read.map(|read| (self.earlier_goals, self.conflicts) = read).is_some()
    }

    fn bytes(&self) -> u64 {
        (self.by_frozen.len() as u64 + 1) * self.open_floor.bytes() + self.conflicts.bytes()
    }

    fn solution(&self, path: &[&[u16]]) -> Solution {
        let Sokoban { level, metric, starts, .. } = self.puzzle;
        let from = |start: &super::State| {
            let (mut state, mut moves) = (start.clone(), String::new());
            for next in &path[1..] {
                let (letters, after) = lurd::moves(level, Metric::Pushes, &state)
                    .into_iter()
                    .find(|(_, after)| after.boxes == next[1..])?;
                (state, moves) = (after, moves + &letters);
            }
            let length = if *metric == Metric::Moves { moves.len() } else { path.len() - 1 };
            Some(Solution::new(level.write(start), moves, length as u32))
        };
        let is_first = |start: &&super::State| {
            start.boxes == path[0][1..] && (!self.puzzle.breaks_ties || start.player == path[0][0])
        };
        starts.iter().filter(is_first).find_map(from).expect("the path begins at a start")
    }
}
