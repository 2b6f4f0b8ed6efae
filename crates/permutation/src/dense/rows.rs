//! Permutation puzzles for the dense engine: one row for each reachable row key (see
//! [`Decomposition`]), and the edges between the rows.

use std::ops::{Range, RangeInclusive};

use num_traits::ToPrimitive;
use strata_core::error::{Error, Result};
use strata_core::group::OrderedSet;
use strata_core::machine::Resources;
use strata_core::machine::cancel::CancelToken;
use strata_core::rank::shuffle::Shuffles;
use strata_core::space::{
    DenseKind, DenseShape, DenseVectors, Edge, EdgeTable, Graph, Layout, RowKind, RowMaps, Rows,
    Stabilisers,
};
use strata_kit::coordinates::ACTIVE_LAYERS;

use super::decomposition::Decomposition;
use super::encoding::{StateClasses, StateEncoding, by_states};
use super::row_count;
use crate::analysed::Analysed;
use crate::model::{Move, State, Value};

const MAX_ROWS: usize = 1 << 23;

/// The fewest states in a row for which rows pay off. Finding one edge costs at least as much as
/// generating this many successors in the sorted engine.
const MIN_ROW_STATES: u32 = 256;

/// Rows are used if they take at most `MAX_BITS_PER_STATE` bits per state, or at most `FEW_BITS` in
/// total.
pub const MAX_BITS_PER_STATE: f64 = 96.0;
pub const FEW_BITS: f64 = (1 << 25) as f64;

/// The time to find one edge, and what each slot adds to it. Measured on pancakes and cubes.
const EDGE_NANOS: f64 = 150.0;
const SLOT_NANOS: f64 = 8.0;

/// The time of a pull, and what each word adds to it.
const PULL_NANOS: f64 = 10.0;
const WORD_NANOS: f64 = 0.5;

pub struct PermutationRows {
    puzzle: Analysed,
    decomposition: Decomposition,
    shuffles: Shuffles,
    row_keys: OrderedSet<Box<[Value]>>,
    table: EdgeTable,
    classes: Option<StateClasses>,
}

/// The range from the fewest rows that can hold the states to the most rows that are worth using.
/// `None` if that range is empty.
fn row_range(puzzle: &Analysed, shuffles: &Shuffles) -> Option<RangeInclusive<usize>> {
    let states =
        puzzle.states_at_most().and_then(|states| states.to_f64()).unwrap_or(f64::INFINITY);
    let least_rows = states / f64::from(shuffles.row_states());
    let fair_bits =
        if shuffles.row_states() < MIN_ROW_STATES { 0.0 } else { MAX_BITS_PER_STATE * states };
    let most_rows = fair_bits.max(FEW_BITS) / (64 * shuffles.row_words()) as f64;
    let most_rows = (most_rows as usize)
        .min(MAX_ROWS)
        .min(u32::MAX as usize / puzzle.moves.actions.len().max(1));
    (least_rows <= most_rows as f64).then(|| least_rows.ceil() as usize..=most_rows)
}

/// The memory that `row_keys` row keys take: their own bytes, and about 80 more each for the hash
/// table, the allocator and the sort.
fn row_key_bytes(puzzle: &Analysed, row_keys: usize) -> u64 {
    (row_keys * (puzzle.model.slots() * size_of::<Value>() + 80)) as u64
}

/// The inverses of the moves, and the layout of a row.
fn lay_out(puzzle: &Analysed) -> (Vec<Move>, Decomposition, Shuffles) {
    let inverses: Vec<Move> =
        puzzle.moves.actions.iter().map(|action| puzzle.model.inverse(action)).collect();
    let decomposition = Decomposition::new(puzzle, &inverses);
    let shuffles = decomposition.shuffles(&inverses);
    (inverses, decomposition, shuffles)
}

fn edge_nanos(puzzle: &Analysed) -> f64 {
    EDGE_NANOS + SLOT_NANOS * puzzle.model.slots() as f64
}

impl PermutationRows {
    /// The estimated time of a count, if the pieces have at most so many `arrangements`. `None` if
    /// even full rows would be too many.
    pub fn count_nanos(puzzle: &Analysed, arrangements: f64) -> Option<f64> {
        let (_, _, shuffles) = lay_out(puzzle);
        let most_rows = *row_range(puzzle, &shuffles)?.end() as f64;
        let rows = (arrangements / f64::from(shuffles.row_states())).ceil().min(most_rows);
        let pull = PULL_NANOS + WORD_NANOS * shuffles.row_words() as f64;
        Some(rows * puzzle.moves.actions.len() as f64 * (edge_nanos(puzzle) + ACTIVE_LAYERS * pull))
    }

    /// The shape of what [`new`](Self::new) builds, from an estimate of the number of rows. Listing
    /// them can take a minute.
    pub fn shape(puzzle: &Analysed) -> Option<DenseShape> {
        let (_, decomposition, shuffles) = lay_out(puzzle);
        let rows = row_count::estimate(puzzle, &decomposition, row_range(puzzle, &shuffles)?)?;
        let edges = rows * puzzle.moves.actions.len();
        let edge_table = edges * size_of::<Edge>() + rows * size_of::<Range<u32>>();
        let row_words = shuffles.row_words() as u64;
        let layout = Layout { rows: [rows as u64; 2], row_words, bipartite: false };
        let kind =
            DenseKind::Rows { most_edges: puzzle.moves.actions.len(), kind: RowKind::Shuffles };
        Some(DenseShape {
            table_bytes: row_key_bytes(puzzle, rows) + edge_table as u64 + shuffles.bytes(),
            build_nanos: edges as f64 * edge_nanos(puzzle),
            tests_every_state: puzzle.options.classes.is_some(),
            ..DenseShape::new(layout, kind)
        })
    }

    /// `None` if rows would be mostly empty. That depends on the puzzle alone, and not on `resources`.
    pub fn new(
        puzzle: &Analysed,
        resources: Resources,
        cancel: &CancelToken,
    ) -> Result<Option<Self>> {
        let model = &*puzzle.model;
        let (inverses, decomposition, shuffles) = lay_out(puzzle);
        let Some(most_rows) = row_range(puzzle, &shuffles).map(|rows| *rows.end()) else {
            return Ok(None);
        };

        let row_keys =
            puzzle.starts.iter().map(|start| decomposition.decompose(model, start).0).collect();
        let mut this = Self {
            puzzle: puzzle.clone(),
            decomposition,
            shuffles,
            row_keys,
            table: EdgeTable::default(),
            classes: StateClasses::new(puzzle),
        };
        let on_row_keys = |moves: &[Move]| {
            moves.iter().map(|action| this.decomposition.on_row_keys(action)).collect()
        };
        let inverses: Vec<Move> = on_row_keys(&inverses);
        // The inverse moves alone reach every row key, unless forbidden states block the way in a
        // directed graph.
        let blocked = puzzle.moves.graph == Graph::Directed && !model.illegal.is_empty();
        let forward: Vec<Move> =
            if blocked { on_row_keys(&puzzle.moves.actions) } else { Vec::new() };
        while this.table.spans.len() < this.row_keys.len() {
            if this.table.spans.len().is_multiple_of(1 << 12) {
                cancel.check()?;
            }
            this.expand_next_row(&inverses, &forward);
            if this.row_keys.len() > most_rows {
                return Ok(None);
            }
            if this.table_bytes() > resources.working_memory() {
                return Err(Error::OutOfResources(
                    "the dense engine needs a larger `memory()` for this puzzle".into(),
                ));
            }
        }
        this.sort();
        Ok(Some(this))
    }

    /// Lists the incoming edges of the next unprocessed row, and adds the new row keys that it
    /// finds.
    fn expand_next_row(&mut self, inverses: &[Move], forward: &[Move]) {
        let (model, row_key) = (&*self.puzzle.model, self.row_keys[self.table.spans.len()].clone());
        let mut counts = [0; 3];
        let member = |&value: &Value| {
            let (class, _) = self.decomposition.class_of[model.split(value).0]?;
            counts[class] += 1;
            Some((class, counts[class] - 1))
        };
        let members: Vec<Option<(usize, usize)>> = row_key.iter().map(member).collect();

        let mut moved = State::new();
        for (at, action) in inverses.iter().chain(forward).enumerate() {
            model.apply_into(&row_key, action, &mut moved);
            let is_blocked = self.puzzle.is_blocked(&row_key, at % inverses.len());
            if is_blocked || model.illegal_slot(&moved).is_some() {
                continue;
            }
            let known = self.row_keys.get_index_of(&moved[..]);
            let row = known.unwrap_or_else(|| self.row_keys.insert_full(moved[..].into()).0) as u32;
            if at < inverses.len() {
                let moved = action.from.iter().filter_map(|&from| members[usize::from(from)]);
                let shuffle = self.shuffles.shuffle_of_move(moved);
                let shuffle = if self.decomposition.words.len() > 1 {
                    shuffle.with_word_map(at)
                } else {
                    shuffle
                };
                self.table.edges.push(Edge { row, shuffle });
            }
        }
        self.table.end_row();
    }

    /// Sorts the rows by row key, with the last slot most significant. In many puzzles the moves
    /// mostly change the first slots, so that edges then lead to rows that are near in memory.
    fn sort(&mut self) {
        let mut order: Vec<usize> = (0..self.row_keys.len()).collect();
        let compare = |a: &[Value], b: &[Value]| a.iter().rev().cmp(b.iter().rev());
        order.sort_unstable_by(|&a, &b| compare(&self.row_keys[a], &self.row_keys[b]));
        let mut renumbered = vec![0; order.len()];
        (0..).zip(&order).for_each(|(new, &old)| renumbered[old] = new);
        self.table.edges.iter_mut().for_each(|edge| edge.row = renumbered[edge.row as usize]);
        self.table.spans = order.iter().map(|&old| self.table.spans[old].clone()).collect();
        self.row_keys.sort_unstable_by(|a, b| compare(a, b));
    }

    fn row_bits(&self) -> u64 {
        64 * self.shuffles.row_words() as u64
    }
}

impl Rows for PermutationRows {
    fn layout(&self) -> Layout {
        let (rows, row_words) = (self.row_keys.len() as u64, self.shuffles.row_words() as u64);
        Layout { rows: [rows; 2], row_words, bipartite: false }
    }

    fn row_maps(&self) -> RowMaps<'_> {
        RowMaps::Shuffles(&self.shuffles)
    }

    fn starts(&self) -> Vec<u64> {
        self.puzzle
            .starts
            .iter()
            .map(|start| self.bit(start).expect("made from the starts"))
            .collect()
    }

    fn edges(&self, _side: usize, row: u32, out: &mut Vec<Edge>) {
        out.extend_from_slice(self.table.of(row as usize));
    }

    fn edge_table(&self, _side: usize) -> Option<&EdgeTable> {
        Some(&self.table)
    }

    fn most_edges(&self) -> usize {
        self.puzzle.moves.actions.len()
    }

    fn describe(&self, _side: usize, bit: u64) -> String {
        self.puzzle.write(&self.state(bit))
    }

    fn vectors(&self) -> Option<&dyn DenseVectors> {
        Some(self)
    }

    fn stabilisers(&self) -> Option<&dyn Stabilisers> {
        self.as_stabilisers()
    }

    fn table_bytes(&self) -> u64 {
        row_key_bytes(&self.puzzle, self.row_keys.len())
            + self.table.bytes()
            + self.shuffles.bytes()
    }
}

by_states!(PermutationRows);

impl StateEncoding for PermutationRows {
    fn puzzle(&self) -> &Analysed {
        &self.puzzle
    }

    fn bit(&self, state: &[Value]) -> Option<u64> {
        let (model, decomposition) = (&*self.puzzle.model, &self.decomposition);
        let (row_key, orders) = decomposition.decompose(model, state);
        let row = self.row_keys.get_index_of(&row_key)? as u64;
        let word = decomposition.words.get_index_of(&decomposition.twists_of(model, state))? as u64;
        let bit = self.shuffles.bit([&orders[0], &orders[1], &orders[2]]);
        Some(row * self.row_bits() + 64 * word + bit)
    }

    fn state(&self, bit: u64) -> State {
        let (model, decomposition) = (&*self.puzzle.model, &self.decomposition);
        let (row_key, bit) =
            (&self.row_keys[(bit / self.row_bits()) as usize], bit % self.row_bits());
        let word = if decomposition.words.len() > 1 { self.shuffles.word_of(bit) } else { 0 };
        let mut orders = self.shuffles.orders(bit - 64 * word as u64);
        let restore = |(&value, &word_twist): (&Value, &u8)| {
            let (kind, twist) = model.split(value);
            let kind = decomposition.class_of[kind]
                .map_or(kind, |(class, _)| decomposition.classes[class][orders[class].remove(0)]);
            model.kinds[kind].first + twist + u16::from(word_twist)
        };
        row_key.iter().zip(&decomposition.words[word]).map(restore).collect()
    }

    fn classes(&self) -> Option<&StateClasses> {
        self.classes.as_ref()
    }
}
