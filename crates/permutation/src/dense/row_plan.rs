//! Rows of piece orders before they are listed: their layout, and estimates of their number and cost.

use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

use num_traits::ToPrimitive;
use strata_core::rank::shuffle::Shuffles;
use strata_core::space::{DenseKind, DenseShape, Edge, Layout, RowKind};
use strata_kit::Encoding;
use strata_kit::coordinates::{ACTIVE_LAYERS, Footprint};

use super::decomposition::Decomposition;
use super::row_symmetry::{self, RowSymmetry};
use super::{row_count, states_for_rows};
use crate::analysed::Analysed;
use crate::model::{Move, Value};

/// The most rows, unless at least one in `FULL_ENOUGH` of their bits stands for a state.
const MAX_ROWS: usize = 1 << 23;
const FULL_ENOUGH: f64 = 3.0;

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

pub struct RowPlan {
    pub puzzle: Analysed,
    /// The inverse of each move.
    pub inverses: Vec<Move>,
    pub decomposition: Decomposition,
    /// The identity comes first. Empty if there is no other.
    pub symmetries: Vec<RowSymmetry>,
    pub shuffles: Shuffles,
    shape: OnceLock<Option<DenseShape>>,
}

/// The memory of a row beside its bits: its edges, the bytes of its key, and about 80 more for the hash
/// table, the allocator and the sort.
fn row_bytes(puzzle: &Analysed) -> usize {
    key_bytes(puzzle) + puzzle.moves.actions.len() * size_of::<Edge>() + size_of::<Range<u32>>()
}

pub fn key_bytes(puzzle: &Analysed) -> usize {
    puzzle.model.slots() * size_of::<Value>() + 80
}

impl RowPlan {
    pub fn new(puzzle: &Analysed) -> Self {
        let inverses: Vec<Move> =
            puzzle.moves.actions.iter().map(|action| puzzle.model.inverse(action)).collect();
        let (mut decomposition, mut symmetries) =
            (Decomposition::new(puzzle, &inverses), Vec::new());
        if puzzle.options.encoding == Encoding::Compact
            && let Some(states) = states_for_rows(puzzle)
        {
            symmetries =
                row_symmetry::reduce(puzzle, &mut decomposition, states, row_bytes(puzzle));
        }
        let renamings = Vec::from_iter(symmetries.iter().map(|symmetry| symmetry.renaming.clone()));
        let mut shuffles = Shuffles::with_symmetries(decomposition.classes.classes(), &renamings);
        if decomposition.words.len() > 1 {
            let maps = word_maps(puzzle, &decomposition, &inverses, &symmetries);
            shuffles = shuffles.with_word_maps(decomposition.words.len(), maps);
        }
        Self {
            puzzle: puzzle.clone(),
            inverses,
            decomposition,
            symmetries,
            shuffles,
            shape: OnceLock::new(),
        }
    }

    pub fn symmetry_order(&self) -> usize {
        self.symmetries.len().max(1)
    }

    /// The range from the fewest row keys that can hold the states to the most that are worth using.
    /// `None` if that range is empty.
    pub fn key_range(&self) -> Option<RangeInclusive<usize>> {
        let (puzzle, shuffles) = (&self.puzzle, &self.shuffles);
        let states =
            puzzle.states_at_most().and_then(|states| states.to_f64()).unwrap_or(f64::INFINITY);
        let least_keys = states / f64::from(shuffles.row_states());
        let fair_bits =
            if shuffles.row_states() < MIN_ROW_STATES { 0.0 } else { MAX_BITS_PER_STATE * states };
        let is_compact = puzzle.options.encoding == Encoding::Compact;
        let nearly_full = if is_compact { (FULL_ENOUGH * least_keys) as usize } else { 0 };
        let most_keys = ((fair_bits.max(FEW_BITS) / (64 * shuffles.row_words()) as f64) as usize)
            .min(nearly_full.max(MAX_ROWS * self.symmetry_order()))
            .min(self.addressable_rows() * self.symmetry_order());
        (least_keys <= most_keys as f64).then(|| least_keys.ceil() as usize..=most_keys)
    }

    /// The most rows that are listed. `None` if even full rows would be too many.
    pub fn most_rows(&self) -> Option<usize> {
        Some((*self.key_range()?.end()).min(self.addressable_rows()))
    }

    /// The edges are numbered in 32 bits.
    fn addressable_rows(&self) -> usize {
        u32::MAX as usize / self.inverses.len().max(1)
    }

    fn edge_nanos(&self) -> f64 {
        EDGE_NANOS + SLOT_NANOS * self.puzzle.model.slots() as f64
    }

    /// The estimated time of a count with so many `rows`.
    fn nanos(&self, rows: f64) -> f64 {
        let pull = PULL_NANOS + WORD_NANOS * self.shuffles.row_words() as f64;
        rows * self.inverses.len() as f64 * (self.edge_nanos() + ACTIVE_LAYERS * pull)
    }

    /// The same if so many `arrangements` of the pieces filled the rows.
    pub fn nanos_if_full(&self, arrangements: f64) -> Option<f64> {
        let rows = (arrangements / f64::from(self.shuffles.row_states())).ceil();
        Some(self.nanos(rows.min(self.most_rows()? as f64)))
    }

    pub fn footprint(&self) -> Option<Footprint> {
        let DenseShape { layout, table_bytes, .. } = self.shape()?;
        Some(Footprint {
            array_bytes: layout.bytes() as f64,
            table_bytes: table_bytes as f64,
            nanos: self.nanos(layout.rows[0] as f64),
        })
    }

    /// The shape of the rows, from an estimate of their number, since listing them can take a minute.
    /// `None` if they would be mostly empty.
    pub fn shape(&self) -> Option<DenseShape> {
        *self.shape.get_or_init(|| {
            let (puzzle, moves) = (&self.puzzle, self.inverses.len());
            let rows = row_count::estimate(
                puzzle,
                &self.decomposition,
                &self.symmetries,
                self.key_range()?,
            )?;
            let row_words = self.shuffles.row_words() as u64;
            let layout = Layout { rows: [rows as u64; 2], row_words, bipartite: false };
            Some(DenseShape {
                table_bytes: (rows * row_bytes(puzzle)) as u64 + self.shuffles.bytes(),
                build_nanos: (rows * moves) as f64 * self.edge_nanos(),
                symmetry_order: self.symmetry_order(),
                tests_every_state: puzzle.options.classes.is_some()
                    && !self.reduces_by_counted_group(),
                ..DenseShape::new(
                    layout,
                    DenseKind::Rows { most_edges: moves, kind: RowKind::Shuffles },
                )
            })
        })
    }

    /// True if classes are counted, and under the very symmetries that reduce the rows.
    pub fn reduces_by_counted_group(&self) -> bool {
        self.puzzle.options.classes == Some(strata_kit::Classes::Symmetry)
            && self.puzzle.symmetry_group(false).elements.len() == self.symmetry_order()
    }
}

/// For each move and each symmetry, the source of every word.
fn word_maps(
    puzzle: &Analysed,
    decomposition: &Decomposition,
    inverses: &[Move],
    symmetries: &[RowSymmetry],
) -> Vec<Vec<u32>> {
    let undone = inverses.iter().map(|action| decomposition.word_map(action));
    if symmetries.is_empty() {
        return undone.collect();
    }
    let images =
        Vec::from_iter(symmetries.iter().map(|symmetry| symmetry.word_map(puzzle, decomposition)));
    let with_each = |undone: Vec<u32>| {
        images.iter().map(move |images| undone.iter().map(|&word| images[word as usize]).collect())
    };
    undone.flat_map(with_each).collect()
}
