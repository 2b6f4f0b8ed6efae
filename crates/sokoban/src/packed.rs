//! A level as a space for the sorted engine. A record holds the set of boxes. In the move metric,
//! its payload has one bit per player cell. In the push metric, it has one normalised player
//! position: the lowest cell that the player can walk to.

use std::sync::Arc;

use strata_core::space::{
    AnySpace, Capabilities, Goal, Key, MoveId, Moves, Multiplicity, Payload, Pruning, Space, Tally,
    Vector, any_space,
};
use strata_kit::packing::{self, MAX_STRETCH, Packing};

use super::Sokoban;
use super::generator::{Move, MoveGenerator, SearchDirection};
use super::heuristic::MatchingHeuristic;
use super::level::board::{Board, flood};
use super::level::{Cell, State};
use super::lurd::{self, Metric};

/// What a space shares with its reverse.
struct Shared {
    puzzle: Sokoban,
    heuristic: Option<MatchingHeuristic>,
    packing: Packing,
}

struct SokobanSpace<K> {
    shared: Arc<Shared>,
    search_direction: SearchDirection,
    /// The boxes of a solved state, if there is one.
    goal: Option<K>,
}

/// With a `heuristic`, dead cells need no bits.
pub fn packing(puzzle: &Sokoban, heuristic: Option<&MatchingHeuristic>) -> Packing {
    let floor = puzzle.level.cells();
    let is_live = |&cell: &Cell| !heuristic.is_some_and(|heuristic| heuristic.is_dead(cell));
    let live: Vec<Cell> = (0..floor as Cell).filter(is_live).collect();
    // Choose the longest stretch whose key type is no wider than that of a short stretch.
    let [least, most] = if puzzle.metric == Metric::Moves { [16, MAX_STRETCH] } else { [0, 0] };
    let stretches = (least.min(floor as u32)..=most.min(floor as u32)).rev();
    let packings = stretches.map(|stretch| Packing::new(live.clone(), floor, stretch));
    packings
        .min_by_key(|packing| packing.width().div_ceil(64).next_power_of_two())
        .expect("a stretch")
}

/// With a `heuristic`, deadlocked states are pruned.
pub fn space(puzzle: Sokoban, heuristic: Option<MatchingHeuristic>) -> AnySpace {
    let packing = packing(&puzzle, heuristic.as_ref());
    let (width, level) = (packing.width(), puzzle.level.clone());
    let shared = Arc::new(Shared { puzzle, heuristic, packing });
    any_space!(width, {
        let goal =
            if level.walled_in.is_none() { shared.packing.set_of(&level.goals) } else { None };
        SokobanSpace { shared, search_direction: SearchDirection::Forward, goal }
    })
    .expect("a level has no more cells than a key has bits")
}

impl<K: Key> SokobanSpace<K> {
    fn generator(&self) -> MoveGenerator<'_> {
        MoveGenerator::new(
            &self.shared.puzzle.level,
            self.shared.heuristic.as_ref(),
            self.search_direction,
        )
    }

    /// The space that pulls where this one pushes, and the other way round.
    fn opposite(&self) -> Self {
        let search_direction = match self.search_direction {
            SearchDirection::Forward => SearchDirection::Backward,
            SearchDirection::Backward => SearchDirection::Forward,
        };
        Self { shared: Arc::clone(&self.shared), search_direction, goal: self.goal }
    }

    /// `None` for a state that is pruned.
    fn key(&self, state: &State) -> Option<K> {
        let Shared { puzzle, heuristic, packing } = &*self.shared;
        let mut generator = self.generator();
        generator.set_boxes(state.boxes.iter().copied());
        if heuristic.is_some() && self.goal.is_none() || generator.deadlocked_box().is_some() {
            return None;
        }
        let player = if puzzle.metric == Metric::Moves {
            state.player
        } else {
            generator.normalised_player(state.player)
        };
        Some(packing.set_of::<K>(&state.boxes)? | packing.player_at(player))
    }

    /// A function that loads a record's boxes into a move generator, unless they are loaded
    /// already.
    fn box_loader(&self) -> impl FnMut(&mut MoveGenerator, K) {
        let mut loaded = None;
        move |generator, boxes| {
            if loaded.replace(boxes) != Some(boxes) {
                generator.set_boxes(self.shared.packing.cells_of(bytemuck::cast_slice(&[boxes])));
            }
        }
    }
}

impl<K: Key> SokobanSpace<K> {
    fn expand_pruned(&self, records: &[K], max_distance: Option<u32>, out: &mut Vec<K>) -> usize {
        let Shared { puzzle, packing, .. } = &*self.shared;
        let (mut generator, mut load_boxes, mut found) =
            (self.generator(), self.box_loader(), Vec::new());
        let bit = |cell| packing.bit_of::<K>(cell).expect("no box goes to a dead cell");
        let payload = K::placed((1 << packing.payload_bits) - 1, 0);
        for &record in records {
            let (boxes, players) = packing.split(record);
            load_boxes(&mut generator, boxes);
            players.for_each(|player| {
                generator.moves(puzzle.metric, player, max_distance, &mut found)
            });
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

impl<K: Key> Space for SokobanSpace<K> {
    type Key = K;

    fn starts(&self) -> Vec<K> {
        let Sokoban { level, starts, metric, .. } = &self.shared.puzzle;
        let solved = |player| self.key(&State { boxes: level.goals.clone(), player });
        let mut keys: Vec<K> = match self.search_direction {
            SearchDirection::Forward => starts.iter().filter_map(|start| self.key(start)).collect(),
            SearchDirection::Backward => {
                let (mut board, mut region, mut keys) = (Board::new(level), Vec::new(), Vec::new());
                board.set_boxes(level.goals.iter().copied());
                for cell in 0..level.wall() {
                    if board.solid[usize::from(cell)] {
                        continue;
                    }
                    keys.extend(solved(cell));
                    // By pushes, all cells that the player can walk to are one state.
                    if *metric != Metric::Moves {
                        flood(level, &mut board.solid, cell, [false, true], &mut region);
                    }
                }
                keys
            }
        };
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    fn predecessors(&self, state: K) -> Option<Vec<K>> {
        let mut found = Vec::new();
        self.opposite().successors(state, &mut found);
        Some(found)
    }

    fn successors(&self, record: K, out: &mut Vec<K>) {
        self.expand_all(&[record], out);
    }

    fn describe(&self, record: K) -> Vec<String> {
        self.list_entries(record)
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
            costs: None,
        }
    }
}

impl<K: Key> Multiplicity for SokobanSpace<K> {
    fn tally(&self, record: K, _scratch: &mut Vec<K>) -> Tally {
        self.shared.packing.tally(record)
    }
}

impl<K: Key> Goal for SokobanSpace<K> {
    fn goal_in(&self, record: K) -> Option<K> {
        let (boxes, mut players) = self.shared.packing.split(record);
        let player = players.next().filter(|_| Some(boxes) == self.goal)?;
        Some(boxes | self.shared.packing.player_at(player))
    }

    fn reversed(&self) -> Option<Box<dyn Space<Key = K>>> {
        Some(Box::new(self.opposite()))
    }
}

impl<K: Key> Pruning for SokobanSpace<K> {
    fn retain_within(&self, records: &mut Vec<K>, max_distance: u32) {
        let (mut generator, mut load_boxes) = (self.generator(), self.box_loader());
        records.retain(|&record| {
            load_boxes(&mut generator, self.shared.packing.split(record).0);
            generator.heuristic_value() <= max_distance
        });
    }

    fn expand_within(&self, records: &[K], max_distance: u32, out: &mut Vec<K>) -> usize {
        self.expand_pruned(records, Some(max_distance), out)
    }
}

impl<K: Key> Moves for SokobanSpace<K> {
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

    fn vector(&self, state: &State) -> Vector {
        state.vector(&self.shared.puzzle.level)
    }

    fn state_of(&self, vector: &[u32]) -> Option<State> {
        let (boxes, player) = packing::read_vector(vector)?;
        Some(State { boxes: boxes.map(|cell| cell as Cell).collect(), player: player as Cell })
    }

    fn states(&self, record: K) -> Vec<State> {
        let packing = &self.shared.packing;
        let (boxes, players) = packing.split(record);
        let boxes: Vec<_> = packing.cells_of(bytemuck::cast_slice(&[boxes])).collect();
        players.map(|player| State { boxes: boxes.clone(), player }).collect()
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
