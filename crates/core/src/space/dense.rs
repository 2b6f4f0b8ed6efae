//! Spaces whose states are the bits of an array.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Edge, EdgeTable, Graph, Matching, RowMaps};
use crate::bits::set_bits;
use crate::error::Result;

/// A space for the dense engine.
pub enum Dense {
    Rows(Box<dyn Rows>),
    Ranked(Box<dyn Ranked>),
}

impl Dense {
    /// The exact shape of the built space.
    pub fn shape(&self) -> DenseShape {
        let shape = match self {
            Self::Rows(rows) => {
                let kind = rows.row_maps().kind();
                let kind = DenseKind::Rows { most_edges: rows.most_edges(), kind };
                DenseShape {
                    table_bytes: rows.table_bytes(),
                    symmetry_order: rows.symmetry().map_or(1, RowSymmetry::order),
                    ..DenseShape::new(rows.layout(), kind)
                }
            }
            Self::Ranked(ranked) => {
                let kind = DenseKind::Ranked { successor_nanos: ranked.successor_nanos() };
                DenseShape {
                    table_bytes: ranked.table_bytes(),
                    ..DenseShape::new(Layout::flat(ranked.ranks()), kind)
                }
            }
        };
        let tests_every_state = self.stabilisers().is_some_and(|found| !found.can_skip_rows());
        DenseShape { tests_every_state, ..shape }
    }

    pub fn vectors(&self) -> Option<&dyn DenseVectors> {
        match self {
            Self::Rows(rows) => rows.vectors(),
            Self::Ranked(ranked) => ranked.vectors(),
        }
    }

    pub fn stabilisers(&self) -> Option<&dyn Stabilisers> {
        match self {
            Self::Rows(rows) => rows.stabilisers(),
            Self::Ranked(ranked) => ranked.stabilisers(),
        }
    }
}

/// What the planner needs to know of a [`Dense`] space. Before the space is built, this may be an
/// estimate.
#[derive(Debug, Clone, Copy)]
pub struct DenseShape {
    pub layout: Layout,
    /// The memory that the space itself holds.
    pub table_bytes: u64,
    pub kind: DenseKind,
    /// The estimated time to build the space.
    pub build_nanos: f64,
    /// The order of the symmetry group by which the rows are reduced.
    pub symmetry_order: usize,
    /// Whether counting classes takes the stabiliser of every state.
    pub tests_every_state: bool,
}

impl DenseShape {
    /// A space without tables and without symmetry.
    pub fn new(layout: Layout, kind: DenseKind) -> Self {
        Self {
            layout,
            table_bytes: 0,
            kind,
            build_nanos: 0.0,
            symmetry_order: 1,
            tests_every_state: false,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum DenseKind {
    Rows { most_edges: usize, kind: RowKind },
    Ranked { successor_nanos: f64 },
}

/// Which variant of [`RowMaps`] a space has.
#[derive(Debug, Clone, Copy)]
pub enum RowKind {
    Shuffles,
    Columns { maps: usize, blocks: usize },
}

/// The shape of the two bit arrays. Layers of even depth are added to *side* 0, and layers of odd
/// depth to side 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// The number of rows on each side.
    pub rows: [u64; 2],
    /// The number of 64-bit words in a row.
    pub row_words: u64,
    /// If set, every state belongs to one side and every move changes sides. Otherwise each side
    /// has a bit for every state, in the same place.
    pub bipartite: bool,
}

impl Layout {
    /// The layout of `ranks` states that have no rows.
    pub fn flat(ranks: u64) -> Self {
        Self { rows: [ranks.div_ceil(64); 2], row_words: 1, bipartite: false }
    }

    pub fn words(&self, side: usize) -> u64 {
        self.rows[side] * self.row_words
    }

    /// The size of both arrays together.
    pub fn bytes(&self) -> u64 {
        8 * (self.words(0) + self.words(1))
    }
}

/// Sets the bits of the starts in a row of side 0, which has none so far.
pub type StartRows<'a> = Box<dyn Fn(usize, &mut [u64]) + Sync + 'a>;

/// Gives a number for some bits of a row.
pub type RowCounter<'a> = Box<dyn Fn(usize, &[u64]) -> u64 + Sync + 'a>;

/// A space in which a move takes all states of a row to one other row.
pub trait Rows: Send + Sync {
    fn layout(&self) -> Layout;

    fn row_maps(&self) -> RowMaps<'_>;

    /// The bits of the starts, all on side 0.
    fn starts(&self) -> Vec<u64>;

    /// Takes the place of [`starts`](Self::starts) if they may be too many to list.
    fn start_rows(&self, _threads: usize) -> Result<Option<StartRows<'_>>> {
        Ok(None)
    }

    /// Appends an edge for every move that leads *into* `row` of `side`, from the other side.
    fn edges(&self, side: usize, row: u32, out: &mut Vec<Edge>);

    /// The edges into all rows of `side`, if the space keeps a table of them.
    fn edge_table(&self, side: usize) -> Option<&EdgeTable>;

    /// The most edges that lead into one row.
    fn most_edges(&self) -> usize;

    /// The state of a bit as users write it.
    fn describe(&self, side: usize, bit: u64) -> String;

    /// A space needs this if its distances are to be kept.
    fn vectors(&self) -> Option<&dyn DenseVectors> {
        None
    }

    /// The memory that the space itself holds.
    fn table_bytes(&self) -> u64;

    /// True if every edge has an opposite one, on the same side. A wrong `false` only costs time.
    fn has_opposite_edges(&self) -> bool {
        false
    }

    /// True if a move undoes each move. A wrong `false` only costs time.
    fn is_reversible(&self) -> bool {
        false
    }

    /// The symmetry by which the rows are reduced, if any.
    fn symmetry(&self) -> Option<&dyn RowSymmetry> {
        None
    }

    fn stabilisers(&self) -> Option<&dyn Stabilisers> {
        None
    }
}

/// The way between the bits of a space and the [vectors](super::Vector) of its states. In a layout that
/// is not bipartite, the side is always 0.
pub trait DenseVectors: Sync {
    /// The side and the bit of a valid state. For a state that is not reachable, it must give `None`
    /// or a bit that the search never sets.
    fn locate(&self, state: &[u32]) -> Option<(usize, u64)>;

    /// The same for many `states` of one `width`.
    fn locate_all(&self, states: &[u32], width: usize) -> Vec<Option<(usize, u64)>> {
        states.chunks(width).map(|state| self.locate(state)).collect()
    }

    /// Appends the states that the ascending `bits` stand for. No two bits give the same state.
    fn append_states(&self, side: usize, bits: &[u64], out: &mut Vec<u32>);

    /// The same without the images of those states in rows that are not stored. A space with symmetry must
    /// override this.
    fn append_own_states(&self, side: usize, bits: &[u64], out: &mut Vec<u32>) {
        self.append_states(side, bits, out);
    }

    /// Sums [`Matching::count`] over the own states of some bits of side 0.
    fn counter<'a>(&'a self, matching: &'a Matching) -> RowCounter<'a> {
        self.counter_by_states(matching)
    }

    /// The same by one state at a time.
    fn counter_by_states<'a>(&'a self, matching: &'a Matching) -> RowCounter<'a> {
        Box::new(move |row, words| {
            let (bits, mut states) =
                (Vec::from_iter(set_bits(row * words.len(), words)), Vec::new());
            self.append_own_states(0, &bits, &mut states);
            let width = (states.len() / bits.len().max(1)).max(1);
            states.chunks(width).map(|state| matching.count(state)).sum()
        })
    }
}

/// Rows that each stand for a class of rows under symmetry. A stored row has all its bits, even
/// those that its own stabiliser makes equivalent.
pub trait RowSymmetry: Sync {
    /// The order of the symmetry group.
    fn order(&self) -> usize;

    /// The size of the class of each row of `side`.
    fn weights(&self, side: usize) -> &[u16];

    /// The images of the state of a bit under all symmetries, as users write them.
    fn describe_class(&self, side: usize, bit: u64) -> Vec<String>;
}

/// What a space must know for its classes to be counted. By Burnside's lemma, the number of classes
/// is the sum of the orders of the states' stabilisers, divided by the order of the group. The
/// layout must not be bipartite.
pub trait Stabilisers: Sync {
    fn group_order(&self) -> u64;

    /// The order of the stabiliser of the state of a bit.
    fn order(&self, bit: u64) -> u64;

    /// The sum of `order(bit) - 1` over the set `bits` of a `row`.
    fn excess_in(&self, row: usize, bits: &[u64]) -> u64 {
        set_bits(row * bits.len(), bits).map(|bit| self.order(bit) - 1).sum()
    }

    /// True if [`are_trivial_in`](Self::are_trivial_in) holds for most rows.
    fn can_skip_rows(&self) -> bool {
        false
    }

    /// True if only the identity fixes any state of `row`. A wrong `false` only costs time.
    fn are_trivial_in(&self, _row: usize) -> bool {
        false
    }
}

/// A space whose states have ranks. Unreachable ranks only cost time and memory.
pub trait Ranked: Send + Sync {
    /// One more than the largest rank.
    fn ranks(&self) -> u64;

    fn graph(&self) -> Graph;

    fn starts(&self) -> Vec<u64>;

    /// Appends the rank of every state one move away. It may be called for any rank.
    fn successors(&self, rank: u64, out: &mut Vec<u64>);

    /// The state of a rank as users write it.
    fn describe(&self, rank: u64) -> String;

    /// A space needs this if its distances are to be kept.
    fn vectors(&self) -> Option<&dyn DenseVectors> {
        None
    }

    /// About how long it takes to find and visit one successor, for the choice of engine. The
    /// default is that of the Tower of Hanoi.
    fn successor_nanos(&self) -> f64 {
        10.0
    }

    /// The memory that the space itself holds.
    fn table_bytes(&self) -> u64 {
        0
    }

    fn stabilisers(&self) -> Option<&dyn Stabilisers> {
        None
    }

    /// Appends the successors of each of `ranks` to `out`, and after each rank the length of `out`
    /// to `ends`.
    fn expand_all(&self, ranks: &[u64], out: &mut Vec<u64>, ends: &mut Vec<usize>) {
        self.expand_each(ranks, out, ends);
    }

    /// The same, by [`successors`](Self::successors).
    fn expand_each(&self, ranks: &[u64], out: &mut Vec<u64>, ends: &mut Vec<usize>) {
        for &rank in ranks {
            self.successors(rank, out);
            ends.push(out.len());
        }
    }
}

/// The bits of the latest layer. In a bipartite layout, those of earlier layers may be among them.
/// All ranges of words are whole rows.
pub trait NewestLayer: Sync {
    /// False if none is within these `words`.
    fn may_meet(&self, words: Range<usize>) -> bool;

    fn read(&self, words: Range<usize>, into: &mut [u64]) -> Result<()>;

    /// True if it pays to read many words at once.
    fn is_in_files(&self) -> bool {
        false
    }
}
