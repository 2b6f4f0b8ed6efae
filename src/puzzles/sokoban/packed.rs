//! A level as a space for the sorted engine. A record's set is its boxes. By moves its players are
//! cells in a payload, and by pushes its one player is the first cell that it can walk to.

use std::sync::Arc;

use super::Sokoban;
use super::bound::Bound;
use super::level::{Cell, State};
use super::lurd::{self, Metric};
use super::mover::{Move, Mover, Way};
use crate::puzzles::packing::{MAX_STRETCH, Packing};
use crate::space::{
    AnySpace, Capabilities, Goal, Key, MoveId, Moves, Multiplicity, Payload, Pruning, Space, Tally,
    any_space,
};

/// What a space shares with its reverse.
struct Shared {
    puzzle: Sokoban,
    bound: Option<Bound>,
    packing: Packing,
}

struct Packed<K> {
    shared: Arc<Shared>,
    way: Way,
    /// The boxes of a solved state, if there is one.
    goal: Option<K>,
}

/// With a `bound`, dead cells need no bits.
pub fn packing(puzzle: &Sokoban, bound: Option<&Bound>) -> Packing {
    let floor = puzzle.level.cells();
    let is_live = |&cell: &Cell| !bound.is_some_and(|bound| bound.is_dead(cell));
    let live: Vec<Cell> = (0..floor as Cell).filter(is_live).collect();
    // The longest stretch that needs no wider key than a short one does.
    let [least, most] = if puzzle.metric == Metric::Moves { [16, MAX_STRETCH] } else { [0, 0] };
    let stretches = (least.min(floor as u32)..=most.min(floor as u32)).rev();
    let packings = stretches.map(|stretch| Packing::new(live.clone(), floor, stretch));
    packings
        .min_by_key(|packing| packing.width().div_ceil(64).next_power_of_two())
        .expect("a stretch")
}

/// With a `bound`, states that cannot lead to a goal are left out.
pub fn space(puzzle: Sokoban, bound: Option<Bound>) -> AnySpace {
    let packing = packing(&puzzle, bound.as_ref());
    let (width, level) = (packing.width(), puzzle.level.clone());
    let shared = Arc::new(Shared { puzzle, bound, packing });
    any_space!(width, {
        let goal = shared.packing.set_of(&level.goals).filter(|_| level.walled_in.is_none());
        Packed { shared, way: Way::Push, goal }
    })
    .expect("a level has no more cells than a key has bits")
}

impl<K: Key> Packed<K> {
    fn mover(&self) -> Mover<'_> {
        Mover::new(&self.shared.puzzle.level, self.shared.bound.as_ref(), self.way)
    }

    /// `None` for a state that is pruned.
    fn key(&self, state: &State) -> Option<K> {
        let Shared { puzzle, bound, packing } = &*self.shared;
        let mut mover = self.mover();
        mover.place(state.boxes.iter().copied());
        if bound.is_some() && self.goal.is_none() || mover.lost_box().is_some() {
            return None;
        }
        let player =
            if puzzle.metric == Metric::Moves { state.player } else { mover.corner(state.player) };
        Some(packing.set_of::<K>(&state.boxes)? | packing.player_at(player))
    }

    /// A function that tells a mover the boxes of a record, unless it has them.
    fn placer(&self) -> impl FnMut(&mut Mover, K) {
        let mut placed = None;
        move |mover, boxes| {
            if placed.replace(boxes) != Some(boxes) {
                mover.place(self.shared.packing.cells_of(bytemuck::cast_slice(&[boxes])));
            }
        }
    }
}

impl<K: Key> Packed<K> {
    fn expand_pruned(&self, records: &[K], moves: Option<u32>, out: &mut Vec<K>) -> usize {
        let Shared { puzzle, packing, .. } = &*self.shared;
        let (mut mover, mut place, mut found) = (self.mover(), self.placer(), Vec::new());
        let bit = |cell| packing.bit_of::<K>(cell).expect("no box goes to a dead cell");
        let payload = K::placed((1 << packing.payload_bits) - 1, 0);
        for &record in records {
            let (boxes, players) = packing.split(record);
            place(&mut mover, boxes);
            players.for_each(|player| mover.moves(puzzle.metric, player, moves, &mut found));
            // Most walks stay within the stretch, and go into one record.
            let mut walked = record & !payload;
            for Move { player, shift } in found.drain(..) {
                let boxes = shift.map_or(boxes, |[from, to]| boxes ^ bit(from) ^ bit(to));
                match boxes | packing.player_at(player) {
                    next if next | payload == record | payload => walked = walked | next,
                    next => out.push(next),
                }
            }
            out.extend((walked & payload != K::zeroed()).then_some(walked));
        }
        0
    }
}

impl<K: Key> Space for Packed<K> {
    type Key = K;

    fn starts(&self) -> Vec<K> {
        let Sokoban { level, starts, .. } = &self.shared.puzzle;
        if self.way == Way::Push {
            return starts.iter().filter_map(|start| self.key(start)).collect();
        }
        let solved = |player| self.key(&State { boxes: level.goals.clone(), player });
        (0..level.wall()).filter(|&cell| !level.is_goal(cell)).filter_map(solved).collect()
    }

    fn successors(&self, record: K, out: &mut Vec<K>) {
        self.expand_all(&[record], out);
    }

    fn describe(&self, record: K) -> Vec<String> {
        let Shared { puzzle, packing, .. } = &*self.shared;
        let (boxes, players) = packing.split(record);
        let boxes: Vec<_> = packing.cells_of(bytemuck::cast_slice(&[boxes])).collect();
        players.map(|player| puzzle.level.write(&State { boxes: boxes.clone(), player })).collect()
    }

    fn branching(&self) -> usize {
        let level = &self.shared.puzzle.level;
        level.lattice.directions()
            * (level.goals.len() + self.shared.packing.payload_bits as usize).max(1)
    }

    fn payload(&self) -> Payload {
        self.shared.packing.payload()
    }

    fn expand_all(&self, records: &[K], out: &mut Vec<K>) -> usize {
        self.expand_pruned(records, None, out)
    }

    fn capabilities(&self) -> Capabilities<'_, K> {
        Capabilities {
            multiplicity: Some(self),
            goal: Some(self),
            pruning: Some(self),
            paths: Some(self),
        }
    }
}

impl<K: Key> Multiplicity for Packed<K> {
    fn tally(&self, record: K, _scratch: &mut Vec<K>) -> Tally {
        self.shared.packing.tally(record)
    }
}

impl<K: Key> Goal for Packed<K> {
    fn goal_in(&self, record: K) -> Option<K> {
        let (boxes, mut players) = self.shared.packing.split(record);
        let player = players.next().filter(|_| Some(boxes) == self.goal)?;
        Some(boxes | self.shared.packing.player_at(player))
    }

    fn reversed(&self) -> Option<Box<dyn Space<Key = K>>> {
        Some(Box::new(Self { shared: self.shared.clone(), way: Way::Pull, goal: self.goal }))
    }
}

impl<K: Key> Pruning for Packed<K> {
    fn retain_within(&self, records: &mut Vec<K>, max_distance: u32) {
        let (mut mover, mut place) = (self.mover(), self.placer());
        records.retain(|&record| {
            place(&mut mover, self.shared.packing.split(record).0);
            mover.least_pushes() <= max_distance
        });
    }

    fn expand_within(&self, records: &[K], max_distance: u32, out: &mut Vec<K>) -> usize {
        self.expand_pruned(records, Some(max_distance), out)
    }
}

impl<K: Key> Moves for Packed<K> {
    type State = State;

    fn separator(&self) -> &'static str {
        ""
    }

    fn start_states(&self) -> Vec<State> {
        self.shared.puzzle.starts.clone()
    }

    fn read(&self, text: &str) -> Option<State> {
        self.shared.puzzle.level.read_state(text).ok()
    }

    fn write(&self, state: &State) -> String {
        self.shared.puzzle.level.write(state)
    }

    fn key_of(&self, state: &State) -> Option<Self::Key> {
        self.key(state)
    }

    fn moves(&self, state: &State) -> Vec<(MoveId, State)> {
        let Sokoban { level, metric, .. } = &self.shared.puzzle;
        (0..).zip(lurd::moves(level, *metric, state)).map(|(id, (_, next))| (id, next)).collect()
    }

    fn move_name(&self, state: &State, id: MoveId) -> String {
        let Sokoban { level, metric, .. } = &self.shared.puzzle;
        lurd::moves(level, *metric, state).swap_remove(id as usize).0
    }
}
