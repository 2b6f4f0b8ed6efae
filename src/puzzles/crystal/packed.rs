//! The published level for the sorted engine: one record for each set of occupied cells.
//!
//! From the top, a record holds the core's mask, the cells outside the core, and the payload: a bit
//! for each of the 17 points that is the player in one of the record's states. The points are
//! numbered with those outside the core first, by cell, and then the others by their bit in the mask.
//!
//! The k cells outside take 4k + 15 bits, in the manner of Elias and Fano: the low 3 bits of each,
//! and above those a word in which the ith cell sets the bit i + cell / 8.

use std::array::from_fn;
use std::hint::select_unpredictable as select;

use super::alpha::Distances;
use super::board::{self, BOARD, CELLS, EXIT, GATES, MASK_BITS, POINTS};
use super::level::State;
use super::{Alpha, Beta, Crystal};
use crate::bits::ones;
use crate::machine::cpu::Isa;
use crate::puzzles::grid::Direction;
use crate::space::{Space, Tally};

const SIDE: u8 = BOARD.columns as u8;
const PAYLOAD: u128 = (1 << POINTS) - 1;
const MASK_OFFSET: u32 = 128 - MASK_BITS;

/// The records whose moves are tried together.
const BATCH: usize = 16;
const MAX_TRIALS: usize = BATCH * 4 * POINTS as usize;

pub struct Packed {
    crystal: Crystal,
    bound: Option<(Alpha, Beta)>,
    symmetry: bool,
    /// Padded, so that any seven bits pick one.
    cells: [Cell; 128],
    /// What each value of a mask's diagonal, lower triangle and upper triangle stands for.
    parts: [Vec<Part>; 3],
    outside: u128,
    targets: u128,
    goal: u128,
}

#[derive(Clone, Copy)]
struct Cell {
    alone: Occupied,
    /// The cells whose points are numbered before this one's.
    earlier: u128,
    /// For its column on the transposed board and for its row: where that begins, and its place there.
    lines: [[u8; 2]; 2],
    /// The next cell in each direction, and a bit for each that the player may walk to while the gates
    /// are shut, and while they are open.
    steps: [u8; 4],
    may_walk: [u8; 2],
    transposed: u8,
}

/// The cell of each point, and room to copy whole vectors.
type Points = [u8; 48];

/// Some points of the core.
struct Part {
    cells: u128,
    transposed: u128,
    /// Their cells, in the order of their bits.
    points: [u8; 16],
    count: usize,
}

impl Part {
    /// A part for each value of the `bits` bits from `offset` on in a mask.
    fn table(offset: u32, bits: u32) -> Vec<Self> {
        let cell_of: Vec<usize> = (offset..offset + bits)
            .filter_map(|bit| (0..CELLS).find(|&cell| board::mask_of(cell) == 1 << bit))
            .collect();
        let part = |value: u32| {
            let cells: Vec<usize> = ones(value).map(|bit| cell_of[bit as usize]).collect();
            Self {
                cells: set_of(cells.iter().copied()),
                transposed: set_of(cells.iter().map(|&cell| BOARD.transpose(cell))),
                points: from_fn(|i| cells.get(i).map_or(0, |&cell| cell as u8)),
                count: cells.len(),
            }
        };
        (0..1 << bits).map(part).collect()
    }
}

/// A set of occupied cells in the forms that moves and bounds need.
#[derive(Clone, Copy, Default)]
struct Occupied {
    cells: u128,
    transposed: u128,
    mask: u32,
    /// The signature for Hβ, and from [`NORTH_WEST`] up the points in the first three rows and columns.
    signature: u64,
}

const NORTH_WEST: u64 = 1 << 56;

impl Occupied {
    #[inline(always)]
    fn toggled(self, point: &Self, signature: u64) -> Self {
        let (cells, transposed) = (self.cells ^ point.cells, self.transposed ^ point.transposed);
        Self { cells, transposed, mask: self.mask ^ point.mask, signature }
    }
}

/// A walk of the player of one record of a batch. An exchange has only its `to`.
#[derive(Clone, Copy, Default)]
#[repr(align(4))]
struct Trial {
    record: u8,
    from: u8,
    to: u8,
}

struct Trials {
    all: [Trial; MAX_TRIALS],
    passes: [bool; MAX_TRIALS],
    count: usize,
}

impl Trials {
    fn new() -> Self {
        Self { all: [Trial::default(); MAX_TRIALS], passes: [false; MAX_TRIALS], count: 0 }
    }

    /// Adds each of `trials` whose bit is `wanted`.
    #[inline(always)]
    fn push_some(&mut self, trials: [Trial; 4], wanted: u8) {
        let (room, mut added) = (&mut self.all[self.count..][..4], 0);
        for (bit, trial) in trials.into_iter().enumerate() {
            room[added] = trial;
            added += usize::from(wanted >> bit & 1);
        }
        self.count += added;
    }

    /// Nothing waits for a look-up until all are under way, so their cache misses overlap.
    #[inline(always)]
    fn retain(&mut self, is_kept: impl Fn(Trial) -> bool) {
        for (&trial, passes) in self.all[..self.count].iter().zip(&mut self.passes) {
            *passes = is_kept(trial);
        }
        let mut kept = 0;
        for at in 0..self.count {
            self.all[kept] = self.all[at];
            kept += usize::from(self.passes[at]);
        }
        self.count = kept;
    }

    #[inline(always)]
    fn take(&mut self) -> &[Trial] {
        &self.all[..std::mem::take(&mut self.count)]
    }
}

/// Hα + Hβ for the players of one set.
#[derive(Clone, Copy)]
struct Bound<'a> {
    alpha: Distances<'a>,
    beta: &'a Beta,
    signature: u64,
}

impl<'a> Bound<'a> {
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

fn set_of(cells: impl IntoIterator<Item = usize>) -> u128 {
    cells.into_iter().map(|cell| 1 << cell).sum()
}

impl Packed {
    pub fn new(crystal: Crystal, bound: Option<(Alpha, Beta)>) -> Self {
        let cell = |cell: usize| Cell {
            alone: Occupied {
                cells: 1 << cell,
                transposed: 1 << BOARD.transpose(cell),
                mask: board::mask_of(cell),
                signature: bound.as_ref().map_or(0, |(_, beta)| beta.weight(cell))
                    + u64::from(cell / 11 < 3 && cell % 11 < 3) * NORTH_WEST,
            },
            earlier: set_of(
                (0..CELLS).filter(|&c| (board::mask_of(c), c) < (board::mask_of(cell), cell)),
            ),
            lines: [BOARD.transpose(cell) as u8, cell as u8]
                .map(|cell| [cell - cell % SIDE, cell % SIDE]),
            steps: Direction::ALL
                .map(|direction| BOARD.ray(cell, direction).next().unwrap_or(cell) as u8),
            may_walk: [false, true].map(|is_open| {
                let may = |way| {
                    BOARD
                        .ray(cell, way)
                        .next()
                        .is_some_and(|next| is_open || !GATES.contains(&next))
                };
                Direction::ALL.into_iter().map(|way| u8::from(may(way)) << way as u8).sum()
            }),
            transposed: BOARD.transpose(cell) as u8,
        };
        let mut this = Self {
            symmetry: crystal.definition.symmetry,
            crystal,
            cells: from_fn(|at| cell(at % CELLS)),
            bound,
            parts: [Part::table(0, 5), Part::table(5, 10), Part::table(15, 10)],
            outside: set_of((0..CELLS).filter(|&cell| board::mask_of(cell) == 0)),
            targets: set_of(board::targets()),
            goal: 0,
        };
        this.goal = this.key(&State { crystals: board::targets().collect(), player: EXIT });
        this
    }

    /// The record of one state.
    pub fn key(&self, state: &State) -> u128 {
        let points = state.crystals.iter().chain([&state.player]);
        self.pack(points.fold(Occupied::default(), |set, &cell| self.with(set, cell)), state.player)
    }

    #[inline(always)]
    fn cell(&self, cell: usize) -> &Cell {
        &self.cells[cell % 128]
    }

    #[inline(always)]
    fn with(&self, set: Occupied, cell: usize) -> Occupied {
        let point = &self.cell(cell).alone;
        set.toggled(point, set.signature + point.signature)
    }

    #[inline(always)]
    fn without(&self, set: Occupied, cell: usize) -> Occupied {
        let point = &self.cell(cell).alone;
        set.toggled(point, set.signature - point.signature)
    }

    /// The payload bit of `player`. In a set that is its own transpose, a player and its mirror
    /// image share one.
    #[inline(always)]
    fn player_bit(&self, cells: u128, player: usize, is_symmetric: bool) -> u128 {
        let player =
            if is_symmetric { player.min(self.cell(player).transposed.into()) } else { player };
        u128::from(1u32 << (cells & self.cell(player).earlier).count_ones())
    }

    #[inline(always)]
    fn is_symmetric(&self, set: Occupied) -> bool {
        self.symmetry && set.cells == set.transposed
    }

    /// Of a state and its transpose, the record holds the one with the larger mask, as Hα does.
    #[inline(always)]
    fn pack(&self, set: Occupied, player: usize) -> u128 {
        let plain = (set.mask, set.cells, player);
        let turned =
            (board::transpose_mask(set.mask), set.transposed, self.cell(player).transposed.into());
        let turn =
            self.symmetry & ((turned.0 > plain.0) | (turned.0 == plain.0) & (turned.1 > plain.1));
        let (mask, cells, player) = select(turn, turned, plain);

        let (mut high, mut low, mut rest) = (0u64, 0u64, cells & self.outside);
        let count = POINTS - mask.count_ones();
        for i in 0..count {
            let cell = rest.trailing_zeros();
            rest &= rest - 1;
            high |= 1 << (i + cell / 8);
            low |= u64::from(cell % 8) << (3 * i);
        }
        let outside = u128::from(high) << (3 * count) | u128::from(low);
        u128::from(mask) << MASK_OFFSET
            | outside << POINTS
            | self.player_bit(cells, player, self.is_symmetric(set))
    }

    /// The occupied cells of a record. It also fills in its `points`.
    #[inline(always)]
    fn unpack(&self, record: u128, points: &mut Points) -> Occupied {
        let mask = (record >> MASK_OFFSET) as u32;
        let count = POINTS - mask.count_ones();
        let outside = record << MASK_BITS >> (MASK_BITS + POINTS);
        let (mut high, mut low) = ((outside >> (3 * count)) as u64, outside as u64);
        let mut set = Occupied::default();
        for i in 0..count {
            let cell = 8 * (high.trailing_zeros() - i) as usize + low as usize % 8;
            (high, low) = (high & (high - 1), low >> 3);
            points[i as usize % 32] = cell as u8;
            set = self.with(set, cell);
        }
        let ((upper, lower, diagonal), mut listed) = (board::fields(mask), count as usize);
        for (parts, value) in self.parts.iter().zip([diagonal, lower, upper]) {
            let part = &parts[value];
            (set.cells, set.transposed) =
                (set.cells | part.cells, set.transposed | part.transposed);
            points[listed % 32..][..16].copy_from_slice(&part.points);
            listed += part.count;
        }
        set.mask = mask;
        set
    }

    /// Adds the commands of one `player` of a `record` to the trials. Whether a command exchanges or
    /// walks is a coin toss, so that is no branch.
    ///
    /// No crystal can stand on a gate or the exit, so a closed gate never hides one from a ray.
    #[inline(always)]
    fn commands(
        &self,
        set: &Occupied,
        record: u8,
        player: u8,
        walks: &mut Trials,
        exchanges: &mut Trials,
    ) {
        let cell = self.cell(player.into());
        let (is_open, mut hits, mut is_hit) =
            (set.cells ^ cell.alone.cells == self.targets, [0; 4], 0);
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
        let (trial, steps) = (|from, to| Trial { record, from, to }, cell.steps);
        exchanges.push_some(
            [trial(0, hits[0]), trial(0, hits[1]), trial(0, hits[2]), trial(0, hits[3])],
            is_hit,
        );
        let walk = |direction: usize| trial(player, steps[direction]);
        walks.push_some(
            [walk(0), walk(1), walk(2), walk(3)],
            cell.may_walk[usize::from(is_open)] & !is_hit,
        );
    }

    /// The set after a trial, and its player.
    #[inline(always)]
    fn after(
        &self,
        sets: &[Occupied; BATCH],
        Trial { record, from, to }: Trial,
    ) -> (Occupied, usize) {
        (
            self.with(self.without(sets[usize::from(record) % BATCH], from.into()), to.into()),
            to.into(),
        )
    }

    /// Appends each of `records` with the new players of its `trials` alone, if it has any.
    #[inline(always)]
    fn with_players(
        &self,
        records: &[u128],
        sets: &[Occupied; BATCH],
        trials: &mut Trials,
        out: &mut Vec<u128>,
    ) {
        let (mut players, mut end) = ([0; BATCH], out.len());
        for &Trial { record, to, .. } in trials.take() {
            let (at, set) = (usize::from(record) % BATCH, sets[usize::from(record) % BATCH]);
            players[at] |= self.player_bit(set.cells, to.into(), self.is_symmetric(set)) as u32;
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

impl Space for Packed {
    type Key = u128;

    fn starts(&self) -> Vec<u128> {
        self.crystal.starts.iter().map(|start| self.key(start)).collect()
    }

    fn successors(&self, record: u128, out: &mut Vec<u128>) {
        self.expand_all(&[record], None, out);
    }

    fn expand_all(&self, records: &[u128], moves: Option<u32>, out: &mut Vec<u128>) -> usize {
        let (first, mut walked) = (out.len(), Vec::with_capacity(2 * records.len()));
        let (mut sets, mut walks, mut exchanges) =
            ([Occupied::default(); BATCH], Trials::new(), Trials::new());
        Isa::best().run(
            #[inline(always)]
            || {
                let mut points = [0; 48];
                for records in records.chunks(BATCH) {
                    for ((at, &record), set) in (0..).zip(records).zip(&mut sets) {
                        *set = self.unpack(record, &mut points);
                        for point in ones((record & PAYLOAD) as u32) {
                            let player = points[point as usize % 32];
                            if usize::from(player) != EXIT {
                                self.commands(set, at, player, &mut walks, &mut exchanges);
                            }
                        }
                    }
                    if let (Some(tables), Some(moves)) = (&self.bound, moves) {
                        let mut bounds = [Bound::of(tables, sets[0]); BATCH];
                        for (bound, &set) in bounds.iter_mut().zip(&sets) {
                            *bound = Bound::of(tables, set);
                        }
                        exchanges.retain(
                            #[inline(always)]
                            |trial| {
                                bounds[usize::from(trial.record) % BATCH].get(trial.to) <= moves
                            },
                        );
                        walks.retain(
                            #[inline(always)]
                            |trial| {
                                Bound::of(tables, self.after(&sets, trial).0).get(trial.to) <= moves
                            },
                        );
                    }
                    self.with_players(records, &sets, &mut exchanges, out);
                    for &walk in walks.take() {
                        let (set, player) = self.after(&sets, walk);
                        walked.push(self.pack(set, player));
                    }
                }
            },
        );
        out.extend_from_slice(&walked);
        out.len() - first - walked.len()
    }

    fn describe(&self, record: u128) -> Vec<String> {
        let mut points = [0; 48];
        let set = self.unpack(record, &mut points);
        let write = |point: u32| {
            let player = usize::from(points[point as usize]);
            let crystals =
                ones(self.without(set, player).cells).map(|cell| cell as usize).collect();
            self.crystal.level.write(&State { crystals, player })
        };
        ones((record & PAYLOAD) as u32).map(write).collect()
    }

    fn payload_bits(&self) -> u32 {
        POINTS
    }

    /// A state and its transpose count once, as in the paper.
    #[inline(always)]
    fn tally(&self, record: u128, _scratch: &mut Vec<u128>) -> Tally {
        let states = (record & PAYLOAD).count_ones().into();
        Tally { states, classes: states }
    }

    #[inline(always)]
    fn goal_in(&self, record: u128) -> Option<u128> {
        (record & (self.goal | !PAYLOAD) == self.goal).then_some(self.goal)
    }

    #[inline(always)]
    fn within(&self, record: u128, moves: u32) -> Option<u128> {
        let Some(tables) = &self.bound else { return Some(record) };
        let (mut points, mut kept) = ([0; 48], 0u32);
        let bound = Bound::of(tables, self.unpack(record, &mut points));
        for point in ones((record & PAYLOAD) as u32) {
            kept |= u32::from(bound.get(points[point as usize % 32]) <= moves) << point;
        }
        (kept != 0).then_some(record & !PAYLOAD | u128::from(kept))
    }

    fn key_of(&self, state: &str) -> Option<u128> {
        Some(self.key(&self.crystal.read_state(state).ok()?))
    }

    fn named_moves(&self, state: &str) -> Vec<(String, String)> {
        self.crystal.named_moves(state)
    }
}
