//! Permutation puzzles for the dense engine: the reachable patterns, and the edges between them.

use std::ops::{Range, RangeInclusive};

use num_traits::ToPrimitive;

use super::division::{Division, Interned};
use super::model::{Move, State, Value};
use super::{PermutationPuzzle, row_count};
use crate::error::{Error, Result};
use crate::machine::Resources;
use crate::machine::cancel::CancelToken;
use crate::puzzles::instance::Size;
use crate::rank::shuffle::Shuffles;
use crate::space::{DenseKind, DenseShape, Edge, EdgeTable, Graph, Layout, Rows};

const MAX_ROWS: usize = 1 << 23;

/// Finding an edge costs as much as moving this many states in the sorted engine, and more.
const MIN_ROW_STATES: u32 = 256;

/// Rows are used while they take at most so many bits a state, or so few in all.
const MAX_BITS_PER_STATE: f64 = 96.0;
const FEW_BITS: f64 = (1 << 25) as f64;

/// The time to find one edge, and what each slot adds to it. Measured on pancakes and cubes.
const EDGE_NANOS: f64 = 150.0;
const SLOT_NANOS: f64 = 8.0;

pub struct PatternRows {
    puzzle: PermutationPuzzle,
    division: Division,
    shuffles: Shuffles,
    patterns: Interned<Box<[Value]>>,
    table: EdgeTable,
}

/// The fewest rows that can hold the states, and the most that are worth having. `None` if no
/// number is both.
fn row_range(puzzle: &PermutationPuzzle, shuffles: &Shuffles) -> Option<RangeInclusive<usize>> {
    let states =
        puzzle.states_at_most().and_then(|states| states.to_f64()).unwrap_or(f64::INFINITY);
    let least_rows = states / f64::from(shuffles.row_states());
    let fair_bits =
        if shuffles.row_states() < MIN_ROW_STATES { 0.0 } else { MAX_BITS_PER_STATE * states };
    let most_rows = fair_bits.max(FEW_BITS) / (64 * shuffles.row_words()) as f64;
    let most_rows =
        (most_rows as usize).min(MAX_ROWS).min(u32::MAX as usize / puzzle.moves.len().max(1));
    (least_rows <= most_rows as f64).then(|| least_rows.ceil() as usize..=most_rows)
}

/// The memory that so many patterns take: their own bytes, and about 80 each for the hash table, the
/// allocator and the sort.
fn pattern_bytes(puzzle: &PermutationPuzzle, patterns: usize) -> u64 {
    (patterns * (puzzle.model.slots() * size_of::<Value>() + 80)) as u64
}

impl PatternRows {
    /// The shape of what [`new`](Self::new) builds, from an estimate of the number of rows. Listing
    /// them can take a minute.
    pub fn shape(puzzle: &PermutationPuzzle) -> Option<DenseShape> {
        let model = &*puzzle.model;
        let inverses: Vec<Move> = puzzle.moves.iter().map(|action| model.inverse(action)).collect();
        let division = Division::new(puzzle, &inverses);
        let shuffles = division.shuffles(&inverses);
        let rows = row_count::estimate(puzzle, &division, row_range(puzzle, &shuffles)?)?;
        let edges = rows * puzzle.moves.len();
        let edge_table = edges * size_of::<Edge>() + rows * size_of::<Range<u32>>();
        Some(DenseShape {
            layout: Layout {
                rows: [rows as u64; 2],
                row_words: shuffles.row_words() as u64,
                bipartite: false,
            },
            table_bytes: pattern_bytes(puzzle, rows) + edge_table as u64 + shuffles.bytes(),
            kind: DenseKind::Rows { most_edges: puzzle.moves.len() },
            build_nanos: edges as f64 * (EDGE_NANOS + SLOT_NANOS * model.slots() as f64),
        })
    }

    /// `None` if rows would be mostly empty. That depends on the puzzle alone, and not on `resources`.
    pub fn new(
        puzzle: &PermutationPuzzle,
        resources: Resources,
        cancel: &CancelToken,
    ) -> Result<Option<Self>> {
        let model = &*puzzle.model;
        let inverses: Vec<Move> = puzzle.moves.iter().map(|action| model.inverse(action)).collect();
        let division = Division::new(puzzle, &inverses);
        let shuffles = division.shuffles(&inverses);

        let Some(most_rows) = row_range(puzzle, &shuffles).map(|rows| *rows.end()) else {
            return Ok(None);
        };

        let patterns = puzzle.starts.iter().map(|start| division.divide(model, start).0).collect();
        let mut this = Self {
            puzzle: puzzle.clone(),
            division,
            shuffles,
            patterns,
            table: EdgeTable::default(),
        };
        let on_patterns =
            |moves: &[Move]| moves.iter().map(|action| this.division.on_patterns(action)).collect();
        let inverses: Vec<Move> = on_patterns(&inverses);
        // Going backward finds every pattern, unless forbidden ones block the way back.
        let blocked = puzzle.graph == Graph::Directed && !model.illegal.is_empty();
        let forward: Vec<Move> = if blocked { on_patterns(&puzzle.moves) } else { Vec::new() };
        while this.table.spans.len() < this.patterns.len() {
            if this.table.spans.len().is_multiple_of(1 << 12) {
                cancel.check()?;
            }
            this.link_next(&inverses, &forward);
            if this.patterns.len() > most_rows {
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

    /// Lists the edges into the first row that has none yet.
    fn link_next(&mut self, inverses: &[Move], forward: &[Move]) {
        let (model, pattern) = (&*self.puzzle.model, self.patterns[self.table.spans.len()].clone());
        let mut counts = [0; 3];
        let member = |&value: &Value| {
            let (class, _) = self.division.class_of[model.split(value).0]?;
            counts[class] += 1;
            Some((class, counts[class] - 1))
        };
        let members: Vec<Option<(usize, usize)>> = pattern.iter().map(member).collect();

        let mut moved = State::new();
        for (at, action) in inverses.iter().chain(forward).enumerate() {
            model.apply_into(&pattern, action, &mut moved);
            let is_blocked = self.puzzle.is_blocked(&pattern, at % inverses.len());
            if is_blocked || model.illegal_slot(&moved).is_some() {
                continue;
            }
            let known = self.patterns.get_index_of(&moved[..]);
            let row = known.unwrap_or_else(|| self.patterns.insert_full(moved[..].into()).0) as u32;
            if at < inverses.len() {
                let moved = action.from.iter().filter_map(|&from| members[usize::from(from)]);
                let shuffle = self.shuffles.shuffle_of_move(moved);
                let shuffle =
                    if self.division.words.len() > 1 { shuffle.with_word_map(at) } else { shuffle };
                self.table.edges.push(Edge { row, shuffle });
            }
        }
        self.table.end_row();
    }

    /// Renumbers the rows by their last slots first. Many puzzles' moves disturb the first slots
    /// most, and then lead to rows that are near in memory.
    fn sort(&mut self) {
        let mut order: Vec<usize> = (0..self.patterns.len()).collect();
        let compare = |a: &[Value], b: &[Value]| a.iter().rev().cmp(b.iter().rev());
        order.sort_unstable_by(|&a, &b| compare(&self.patterns[a], &self.patterns[b]));
        let mut renumbered = vec![0; order.len()];
        (0..).zip(&order).for_each(|(new, &old)| renumbered[old] = new);
        self.table.edges.iter_mut().for_each(|edge| edge.row = renumbered[edge.row as usize]);
        self.table.spans = order.iter().map(|&old| self.table.spans[old].clone()).collect();
        self.patterns.sort_unstable_by(|a, b| compare(a, b));
    }

    fn row_bits(&self) -> u64 {
        64 * self.shuffles.row_words() as u64
    }
}

impl Rows for PatternRows {
    fn layout(&self) -> Layout {
        let (rows, row_words) = (self.patterns.len() as u64, self.shuffles.row_words() as u64);
        Layout { rows: [rows; 2], row_words, bipartite: false }
    }

    fn shuffles(&self) -> &Shuffles {
        &self.shuffles
    }

    fn starts(&self) -> Vec<u64> {
        let (model, division) = (&*self.puzzle.model, &self.division);
        let bit = |start: &State| {
            let (pattern, orders) = division.divide(model, start);
            let row = self.patterns.get_index_of(&pattern).expect("made from the starts") as u64;
            let word =
                division.words.get_index_of(&division.twists_of(model, start)).expect("likewise")
                    as u64;
            row * self.row_bits()
                + 64 * word
                + self.shuffles.bit([&orders[0], &orders[1], &orders[2]])
        };
        self.puzzle.starts.iter().map(bit).collect()
    }

    fn edges(&self, _side: usize, row: u32, out: &mut Vec<Edge>) {
        out.extend_from_slice(self.table.of(row as usize));
    }

    fn edge_table(&self, _side: usize) -> Option<&EdgeTable> {
        Some(&self.table)
    }

    fn most_edges(&self) -> usize {
        self.puzzle.moves.len()
    }

    fn describe(&self, _side: usize, bit: u64) -> String {
        let (model, division) = (&*self.puzzle.model, &self.division);
        let (pattern, bit) =
            (&self.patterns[(bit / self.row_bits()) as usize], bit % self.row_bits());
        let word = if division.words.len() > 1 { self.shuffles.word_of(bit) } else { 0 };
        let mut orders = self.shuffles.orders(bit - 64 * word as u64);
        let restore = |(&value, &word_twist): (&Value, &u8)| {
            let (kind, twist) = model.split(value);
            let kind = division.class_of[kind]
                .map_or(kind, |(class, _)| division.classes[class][orders[class].remove(0)]);
            model.kinds[kind].first + twist + u16::from(word_twist)
        };
        self.puzzle
            .write(&pattern.iter().zip(&division.words[word]).map(restore).collect::<State>())
    }

    fn table_bytes(&self) -> u64 {
        pattern_bytes(&self.puzzle, self.patterns.len())
            + self.table.bytes()
            + self.shuffles.bytes()
    }
}
