//! The sorted engine's space for the published level: move generation and heuristic pruning on the
//! records of `keys.rs`.

use std::array::from_fn;

use strata_core::bits::ones;
use strata_core::machine::cpu::Isa;
use strata_core::space::{
    Capabilities, Goal, MoveId, Moves, Multiplicity, Payload, Pruning, Space, Tally, Vector,
};
use strata_kit::grid::Direction;

use super::alpha::Distances;
use super::board::{self, BOARD, CELLS, EXIT, GATES, POINTS};
use super::candidates::{BATCH, CandidateMove, CandidateMoves};
use super::keys::{Keys, NORTH_WEST, Occupied, PAYLOAD, set_of};
use super::level::State;
use super::transposition::Comparison;
use super::{Alpha, Beta, Crystal};

const SIDE: u8 = BOARD.columns as u8;

pub struct PublishedSpace {
    crystal: Crystal,
    pub keys: Keys,
    heuristic: Option<(Alpha, Beta)>,
    /// Padded to 128 entries, so that a seven-bit index needs no bounds check.
    cells: [Cell; 128],
    goal: u128,
}

struct Cell {
    /// The occupied cells when the gates are open and the player is in this cell.
    opening: u128,
    /// For this cell's column (on the transposed board) and for its row: the first cell of that
    /// line, and this cell's position in it.
    lines: [[u8; 2]; 2],
    /// The next cell in each direction. `may_walk` has a bit for each direction in which the player
    /// may walk, first with the gates closed and then with them open.
    steps: [u8; 4],
    may_walk: [u8; 2],
}

impl Cell {
    fn new(cell: usize) -> Self {
        let may_walk = |is_open: bool| {
            let may = |direction| {
                BOARD
                    .ray(cell, direction)
                    .next()
                    .is_some_and(|next| is_open || !GATES.contains(&next))
            };
            Direction::ALL
                .into_iter()
                .map(|direction| u8::from(may(direction)) << direction as u8)
                .sum()
        };
        Self {
            opening: set_of(board::targets()) ^ 1 << cell,
            lines: [BOARD.transpose(cell) as u8, cell as u8]
                .map(|cell| [cell - cell % SIDE, cell % SIDE]),
            steps: Direction::ALL
                .map(|direction| BOARD.ray(cell, direction).next().unwrap_or(cell) as u8),
            may_walk: [false, true].map(may_walk),
        }
    }
}

/// Hα + Hβ for the players of one set.
#[derive(Clone, Copy)]
struct SetHeuristic<'a> {
    alpha: Distances<'a>,
    beta: &'a Beta,
    signature: u64,
}

impl<'a> SetHeuristic<'a> {
    #[inline(always)]
    fn of((alpha, beta): &'a (Alpha, Beta), set: Occupied) -> Self {
        Self {
            alpha: alpha.of(set.mask, set.signature >= NORTH_WEST),
            beta,
            signature: set.signature % NORTH_WEST,
        }
    }

    #[inline(always)]
    fn get(&self, player: u8) -> u32 {
        self.alpha.get(player.into()) + self.beta.get(self.signature, player.into())
    }
}

impl PublishedSpace {
    pub fn new(crystal: Crystal, heuristic: Option<(Alpha, Beta)>) -> Self {
        let keys = Keys::new(
            crystal.transposition.shares_keys(),
            heuristic.as_ref().map(|(_, beta)| beta),
        );
        let goal = keys.key(&State { crystals: board::targets().collect(), player: EXIT });
        Self { crystal, keys, heuristic, cells: from_fn(|at| Cell::new(at % CELLS)), goal }
    }

    /// Adds the moves of one `player` of a `record` to the candidates. Whether a move is an
    /// exchange or a walk is unpredictable, so the code does not branch on it.
    ///
    /// No crystal can stand on a gate or the exit, so a closed gate never hides one from a ray.
    #[inline(always)]
    fn add_moves(
        &self,
        set: &Occupied,
        record: u8,
        player: u8,
        walks: &mut CandidateMoves,
        exchanges: &mut CandidateMoves,
    ) {
        let cell = &self.cells[usize::from(player) % 128];
        let (is_open, mut hits, mut is_hit) = (set.cells == cell.opening, [0; 4], 0);
        for (axis, (cells, stride)) in
            [(set.transposed, SIDE), (set.cells, 1)].into_iter().enumerate()
        {
            let [first, place] = cell.lines[axis];
            let line = (cells >> (first % 128)) as u32 % (1 << SIDE);
            let (before, after) = (line << (31 - place) << 1, line >> place >> 1);
            let ahead = [
                player.wrapping_sub((before.leading_zeros() as u8 + 1).wrapping_mul(stride)),
                player.wrapping_add((after.trailing_zeros() as u8 + 1).wrapping_mul(stride)),
            ];
            (hits[2 * axis], hits[2 * axis + 1]) = (ahead[0], ahead[1]);
            is_hit |= (u8::from(before != 0) | u8::from(after != 0) << 1) << (2 * axis);
        }
        let (candidate, steps) = (|from, to| CandidateMove { record, from, to }, cell.steps);
        exchanges.push_some(
            [
                candidate(0, hits[0]),
                candidate(0, hits[1]),
                candidate(0, hits[2]),
                candidate(0, hits[3]),
            ],
            is_hit,
        );
        let walk = |direction: usize| candidate(player, steps[direction]);
        walks.push_some(
            [walk(0), walk(1), walk(2), walk(3)],
            cell.may_walk[usize::from(is_open)] & !is_hit,
        );
    }

    #[inline(always)]
    fn after(
        &self,
        sets: &[Occupied; BATCH],
        CandidateMove { record, from, to }: CandidateMove,
    ) -> Occupied {
        self.keys.with(self.keys.without(sets[usize::from(record) % BATCH], from.into()), to.into())
    }

    /// Keeps the candidates whose result has h ≤ `max_distance`.
    #[inline(always)]
    fn prune(
        &self,
        sets: &[Occupied; BATCH],
        walks: &mut CandidateMoves,
        exchanges: &mut CandidateMoves,
        max_distance: Option<u32>,
    ) {
        let (Some(tables), Some(max_distance)) = (&self.heuristic, max_distance) else { return };
        let mut heuristics = [SetHeuristic::of(tables, sets[0]); BATCH];
        for (heuristic, &set) in heuristics.iter_mut().zip(sets) {
            *heuristic = SetHeuristic::of(tables, set);
        }
        exchanges.retain(
            #[inline(always)]
            |candidate| {
                heuristics[usize::from(candidate.record) % BATCH].get(candidate.to) <= max_distance
            },
        );
        walks.retain(
            #[inline(always)]
            |candidate| {
                SetHeuristic::of(tables, self.after(sets, candidate)).get(candidate.to)
                    <= max_distance
            },
        );
    }

    /// For each of `records` to which the exchanges in `candidates` add players, appends a copy
    /// that has only those new players.
    #[inline(always)]
    fn with_players(
        &self,
        records: &[u128],
        sets: &[Occupied; BATCH],
        candidates: &mut CandidateMoves,
        out: &mut Vec<u128>,
    ) {
        let (mut players, mut end) = ([0; BATCH], out.len());
        for &CandidateMove { record, to, .. } in candidates.take() {
            let (at, set) = (usize::from(record) % BATCH, sets[usize::from(record) % BATCH]);
            players[at] |=
                self.keys.player_bit(set.cells, to.into(), self.keys.is_symmetric(set)) as u32;
        }
        out.resize(end + records.len(), 0);
        for (record, players) in records.iter().zip(players) {
            let players = players & !(*record as u32);
            out[end] = record & !PAYLOAD | u128::from(players);
            end += usize::from(players != 0);
        }
        out.truncate(end);
    }
}

impl PublishedSpace {
    /// Appends the results of exchanges first: they differ from their parents only in the payload,
    /// so they are already sorted. Returns their number.
    fn expand_pruned(
        &self,
        records: &[u128],
        max_distance: Option<u32>,
        out: &mut Vec<u128>,
    ) -> usize {
        let (first, mut walked) = (out.len(), Vec::with_capacity(2 * records.len()));
        let (mut sets, mut walks, mut exchanges) =
            ([Occupied::default(); BATCH], CandidateMoves::new(), CandidateMoves::new());
        Isa::best().run(
            #[inline(always)]
            || {
                let mut points = [0; 48];
                for records in records.chunks(BATCH) {
                    for ((at, &record), set) in (0..).zip(records).zip(&mut sets) {
                        *set = self.keys.unpack(record, &mut points);
                        for point in ones((record & PAYLOAD) as u32) {
                            let player = points[point as usize % 32];
                            if usize::from(player) != EXIT {
                                self.add_moves(set, at, player, &mut walks, &mut exchanges);
                            }
                        }
                    }
                    self.prune(&sets, &mut walks, &mut exchanges, max_distance);
                    self.with_players(records, &sets, &mut exchanges, out);
                    for &walk in walks.take() {
                        walked.push(self.keys.pack(self.after(&sets, walk), walk.to.into()));
                    }
                }
            },
        );
        out.extend_from_slice(&walked);
        out.len() - first - walked.len()
    }

    /// The states of `record` with h ≤ `max_distance`.
    #[inline(always)]
    pub fn within(&self, record: u128, max_distance: u32) -> Option<u128> {
        let Some(tables) = &self.heuristic else { return Some(record) };
        let (mut points, mut kept) = ([0; 48], 0u32);
        let heuristic = SetHeuristic::of(tables, self.keys.unpack(record, &mut points));
        for point in ones((record & PAYLOAD) as u32) {
            kept |= u32::from(heuristic.get(points[point as usize % 32]) <= max_distance) << point;
        }
        (kept != 0).then_some(record & !PAYLOAD | u128::from(kept))
    }
}

impl Space for PublishedSpace {
    type Key = u128;

    fn starts(&self) -> Vec<u128> {
        self.crystal.starts.iter().map(|start| self.keys.key(start)).collect()
    }

    fn successors(&self, record: u128, out: &mut Vec<u128>) {
        self.expand_all(&[record], out);
    }

    fn describe(&self, record: u128) -> Vec<String> {
        self.list_entries(record)
    }

    /// Two exchanges may lead to states that are each other's transposes, which a record would merge.
    fn append_moves(&self, key: u128, out: &mut Vec<u128>) {
        let moves = self.crystal.moves(&self.any_state(key));
        out.extend(moves.iter().map(|(_, next)| self.keys.key(next)));
    }

    fn predecessors(&self, key: u128) -> Option<Vec<u128>> {
        let states = self.crystal.predecessors(&self.any_state(key));
        Some(states.iter().map(|state| self.keys.key(state)).collect())
    }

    /// Few records have more than three players.
    fn branching(&self) -> usize {
        16
    }

    fn payload(&self) -> Payload {
        Payload::Members(POINTS)
    }

    fn expand_all(&self, records: &[u128], out: &mut Vec<u128>) -> usize {
        self.expand_pruned(records, None, out)
    }

    fn capabilities(&self) -> Capabilities<'_, u128> {
        Capabilities {
            multiplicity: Some(self),
            goal: Some(self),
            pruning: Some(self),
            paths: Some(self),
            costs: None,
        }
    }
}

impl Multiplicity for PublishedSpace {
    #[inline(always)]
    fn tally(&self, record: u128, _scratch: &mut Vec<u128>) -> Tally {
        let players = (record & PAYLOAD) as u32;
        let keys = players.count_ones().into();
        self.crystal.transposition.tally(
            keys,
            #[inline(always)]
            || {
                // Nearly every set differs from its transpose in the core already.
                let mask = Keys::mask(record);
                if mask != board::transpose_mask(mask) {
                    return Comparison::default().with(keys, mask, board::transpose_mask(mask));
                }
                let mut points = [0; 48];
                let set = self.keys.unpack(record, &mut points);
                ones(players).fold(Comparison::default(), |found, point| {
                    let player = usize::from(points[point as usize]);
                    found.with(1, (set.cells, player), (set.transposed, BOARD.transpose(player)))
                })
            },
        )
    }

    fn tally_key(&self, record: u128) -> Tally {
        self.crystal.transposition.tally(1, || {
            let set = self.keys.unpack(record, &mut [0; 48]);
            Comparison::default().with(1, set.cells, set.transposed)
        })
    }
}

impl Goal for PublishedSpace {
    #[inline(always)]
    fn goal_in(&self, record: u128) -> Option<u128> {
        (record & (self.goal | !PAYLOAD) == self.goal).then_some(self.goal)
    }
}

impl Pruning for PublishedSpace {
    fn retain_within(&self, records: &mut Vec<u128>, max_distance: u32) {
        let mut kept = 0;
        Isa::best().run(
            #[inline(always)]
            || {
                for at in 0..records.len() {
                    if let Some(record) = self.within(records[at], max_distance) {
                        records[kept] = record;
                        kept += 1;
                    }
                }
            },
        );
        records.truncate(kept);
    }

    fn expand_within(&self, records: &[u128], max_distance: u32, out: &mut Vec<u128>) -> usize {
        self.expand_pruned(records, Some(max_distance), out)
    }
}

impl Moves for PublishedSpace {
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

    fn states(&self, record: u128) -> Vec<State> {
        let mut points = [0; 48];
        let set = self.keys.unpack(record, &mut points);
        let state = |point: u32| {
            let player = usize::from(points[point as usize]);
            let crystals =
                ones(self.keys.without(set, player).cells).map(|cell| cell as usize).collect();
            State { crystals, player }
        };
        let stored = ones((record & PAYLOAD) as u32).map(state).collect();
        self.crystal.transposition.states(&self.crystal.level, stored)
    }

    fn key_of(&self, state: &State) -> Option<Self::Key> {
        Some(self.keys.key(state))
    }

    fn moves(&self, state: &State) -> Vec<(MoveId, State)> {
        self.crystal.moves(state)
    }

    fn move_name(&self, _state: &State, id: MoveId) -> String {
        Direction::ALL[id as usize].letter().into()
    }
}
