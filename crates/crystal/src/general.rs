//! The sorted engine's space for any crystal level, with the heuristic `distance`.
//!
//! A record holds a set of occupied cells. A player is numbered by its position in that set, in
//! reading order.

use std::marker::PhantomData;

use strata_core::space::{
    AnySpace, Capabilities, Goal, Key, MoveId, Moves, Multiplicity, Payload, Pruning, Space, Tally,
    Vector, any_space,
};
use strata_kit::grid::Direction;
use strata_kit::packing::{MAX_STRETCH, Packing};

use super::Crystal;
use super::level::{Level, State};
use super::transposition::Comparison;

struct GeneralSpace<K> {
    crystal: Crystal,
    packing: Packing,
    targets: Vec<usize>,
    is_sealed: bool,
    key: PhantomData<K>,
}

pub fn space(crystal: Crystal) -> AnySpace {
    let Level { grid, start, targets, .. } = &crystal.level;
    let points = start.crystals.len() + 1;
    let cells = (0..grid.cells() as u16).collect();
    let packing = Packing::new(cells, points, MAX_STRETCH.min(points as u32));
    let targets = targets.iter().copied().collect();
    let is_sealed = crystal.level.is_sealed();
    any_space!(
        packing.width(),
        GeneralSpace { crystal, packing, targets, is_sealed, key: PhantomData }
    )
    .expect("a level has no more cells than a key has bits")
}

impl<K: Key> GeneralSpace<K> {
    /// The record in which the first of `points` is the player.
    fn key(&self, points: &[usize]) -> K {
        let plain = self.pack(points, |cell| cell);
        if self.crystal.transposition.shares_keys() {
            plain.min(self.transposed(points))
        } else {
            plain
        }
    }

    fn transposed(&self, points: &[usize]) -> K {
        self.pack(points, |cell| self.crystal.level.grid.transpose(cell))
    }

    fn pack(&self, points: &[usize], turn: impl Fn(usize) -> usize) -> K {
        let player = turn(points[0]);
        let earlier = points.iter().filter(|&&cell| turn(cell) < player).count();
        let bits = points.iter().filter_map(|&cell| self.packing.bit_of(turn(cell) as u16));
        bits.fold(self.packing.player_at(earlier as u16), K::bitor)
    }

    fn key_of_state(&self, state: &State) -> K {
        self.key(
            &[state.player].into_iter().chain(state.crystals.iter().copied()).collect::<Vec<_>>(),
        )
    }

    /// Calls `visit` with each state of `record`, both as a record of its own and as a list of
    /// points with the player first.
    fn each_state(&self, record: K, mut visit: impl FnMut(K, &mut [usize])) {
        let (set, players) = self.packing.split(record);
        let mut points: Vec<usize> =
            self.packing.cells_of(bytemuck::cast_slice(&[set])).map(usize::from).collect();
        for player in players {
            points.swap(0, player.into());
            visit(set | self.packing.player_at(player), &mut points);
            points.swap(0, player.into());
        }
    }

    /// The heuristic `distance`. A walk moves one point by one cell, and an exchange moves none.
    /// Some point must get to the exit. If the exit is behind gates, each target needs a point
    /// first, and two more moves follow.
    fn heuristic(&self, points: &[usize]) -> u32 {
        let Level { grid, gates, exit, .. } = &self.crystal.level;
        let nearest = |&cell: &usize| {
            let (row, column) = grid.place(cell);
            let places = points.iter().map(|&point| grid.place(point));
            places.map(|at| at.0.abs_diff(row) + at.1.abs_diff(column)).min().unwrap_or(0) as u32
        };
        let must_open = self.is_sealed && points[0] != *exit && !gates.contains(&points[0]);
        let filling = must_open.then(|| self.targets.iter().map(nearest).sum::<u32>() + 2);
        nearest(exit).max(filling.unwrap_or(0))
    }

    fn expand(&self, record: K, max_distance: Option<u32>, out: &mut Vec<K>) {
        let Level { grid, gates, exit, .. } = &self.crystal.level;
        self.each_state(record, |_, points| {
            let player = points[0];
            let is_open = self.targets.iter().all(|target| points[1..].contains(target));
            for direction in Direction::ALL.into_iter().filter(|_| player != *exit) {
                let ray = || {
                    grid.ray(player, direction).take_while(|cell| is_open || !gates.contains(cell))
                };
                let Some(step) = ray().next() else { continue };
                let crystal = ray().find_map(|cell| points.iter().position(|&at| at == cell));
                match crystal {
                    Some(crystal) => points.swap(0, crystal),
                    None => points[0] = step,
                }
                if max_distance.is_none_or(|max_distance| self.heuristic(points) <= max_distance) {
                    out.push(self.key(points));
                }
                points[crystal.unwrap_or(0)] = points[0];
                points[0] = player;
            }
        });
    }
}

impl<K: Key> GeneralSpace<K> {
    /// The states of `record` with h ≤ `max_distance`.
    fn within(&self, record: K, max_distance: u32) -> Option<K> {
        let mut kept = K::zeroed();
        self.each_state(record, |state, points| {
            if self.heuristic(points) <= max_distance {
                kept = kept | state;
            }
        });
        (kept != K::zeroed()).then_some(kept)
    }
}

impl<K: Key> Space for GeneralSpace<K> {
    type Key = K;

    fn starts(&self) -> Vec<K> {
        self.crystal.starts.iter().map(|start| self.key_of_state(start)).collect()
    }

    fn successors(&self, record: K, out: &mut Vec<K>) {
        self.expand(record, None, out);
    }

    fn expand_all(&self, records: &[K], out: &mut Vec<K>) -> usize {
        records.iter().for_each(|&record| self.expand(record, None, out));
        0
    }

    fn describe(&self, record: K) -> Vec<String> {
        self.list_entries(record)
    }

    fn predecessors(&self, key: K) -> Option<Vec<K>> {
        let states = self.crystal.predecessors(&self.any_state(key));
        Some(states.iter().map(|state| self.key_of_state(state)).collect())
    }

    fn branching(&self) -> usize {
        4 * self.packing.payload_bits as usize
    }

    fn payload(&self) -> Payload {
        self.packing.payload()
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

impl<K: Key> Multiplicity for GeneralSpace<K> {
    fn tally(&self, record: K, _scratch: &mut Vec<K>) -> Tally {
        self.crystal.transposition.tally(self.packing.tally(record).states, || {
            let mut found = Comparison::default();
            self.each_state(record, |state, points| {
                found = std::mem::take(&mut found).with(1, state, self.transposed(points));
            });
            found
        })
    }

    fn tally_key(&self, record: K) -> Tally {
        self.crystal.transposition.tally(1, || {
            let set = self.packing.split(record).0;
            let points: Vec<usize> =
                self.packing.cells_of(bytemuck::cast_slice(&[set])).map(usize::from).collect();
            Comparison::default().with(1, set, self.packing.split(self.transposed(&points)).0)
        })
    }
}

impl<K: Key> Goal for GeneralSpace<K> {
    fn goal_in(&self, record: K) -> Option<K> {
        let (exit, mut goal) = (self.crystal.level.exit, None);
        if record & self.packing.bit_of(exit as u16)? != K::zeroed() {
            self.each_state(record, |state, points| {
                goal = goal.or((points[0] == exit).then_some(state))
            });
        }
        goal
    }
}

impl<K: Key> Pruning for GeneralSpace<K> {
    fn retain_within(&self, records: &mut Vec<K>, max_distance: u32) {
        records.retain_mut(|record| {
            self.within(*record, max_distance).map(|kept| *record = kept).is_some()
        });
    }

    fn expand_within(&self, records: &[K], max_distance: u32, out: &mut Vec<K>) -> usize {
        records.iter().for_each(|&record| self.expand(record, Some(max_distance), out));
        0
    }
}

impl<K: Key> Moves for GeneralSpace<K> {
    type State = State;

    fn separator(&self) -> &'static str {
        ""
    }

    fn start_states(&self) -> Vec<State> {
        self.crystal.starts.clone()
    }

    fn read(&self, text: &str) -> Option<State> {
        self.crystal.read_state(text).ok()
    }

    fn write(&self, state: &State) -> String {
        self.crystal.level.write(state)
    }

    fn vector(&self, state: &State) -> Vector {
        self.crystal.vector(state)
    }

    fn state_of(&self, vector: &[u32]) -> Option<State> {
        self.crystal.state_of(vector)
    }

    fn states(&self, record: K) -> Vec<State> {
        let mut states = Vec::new();
        self.each_state(record, |_, points| {
            states
                .push(State { player: points[0], crystals: points[1..].iter().copied().collect() });
        });
        self.crystal.transposition.states(&self.crystal.level, states)
    }

    fn key_of(&self, state: &State) -> Option<Self::Key> {
        Some(self.key_of_state(state))
    }

    fn moves(&self, state: &State) -> Vec<(MoveId, State)> {
        self.crystal.moves(state)
    }

    fn move_name(&self, _state: &State, id: MoveId) -> String {
        Direction::ALL[id as usize].letter().into()
    }
}
