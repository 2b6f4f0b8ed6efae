//! Chooses which part of the state selects the row, which the block, and which the column.
//!
//! The choice decides the layout of stored runs. So it depends on the puzzle alone, and a change to
//! any constant here needs a new [`Encoding`].

use std::collections::BTreeMap;

use strata_core::space::{ColumnMaps, NO_COLUMN};

use super::Footprint;
use super::row_classes::RowClasses;
use crate::Encoding;

/// Beyond so many columns, a transposed batch outgrows the first-level cache.
const CACHED_COLUMNS: f64 = 4096.0;

/// The most bits in a row of several blocks.
const MAX_ROW_BITS: f64 = (1 << 23) as f64;

/// Nanoseconds: to list an edge, for a pull and each of its columns, and to make an entry of a map.
const EDGE: f64 = 50.0;
const PULL: f64 = 15.0;
const PULL_COLUMN: f64 = 0.025;
const MAP_ENTRY: f64 = 4.0;

/// In about so many layers a row is pulled, and a map has a batch that is half empty.
pub const ACTIVE_LAYERS: f64 = 5.0;
const LAYERS: f64 = 12.0;

/// Only whole rows are skipped, so each doubling of their blocks adds this share to the pulls.
const PULLS_PER_DOUBLING: f64 = 0.05;

/// The bytes of a row's key and statistics, of each of its edges, and of each entry of a map.
const ROW_BYTES: f64 = 20.0;
const EDGE_BYTES: f64 = 4.0;
const MAP_ENTRY_BYTES: f64 = 4.0;

/// One way to share a part of the state among row, block and column.
#[derive(Debug, Clone, Copy)]
pub struct Share {
    /// Upper bounds on the numbers of values that each of those then shows.
    pub rows: f64,
    pub blocks: f64,
    pub columns: f64,
    /// Whether the symmetries are expected to act on all three.
    pub is_symmetric: bool,
}

impl Share {
    /// A share that gives nothing to the block.
    pub fn new(rows: f64, columns: f64) -> Self {
        Self { rows, blocks: 1.0, columns, is_symmetric: true }
    }

    /// The ways to place a part with so many `values` whole: in the row key, the column or the block.
    pub fn of_whole(values: f64) -> [Self; 3] {
        [
            Self::new(values, 1.0),
            Self::new(1.0, values),
            Self { blocks: values, ..Self::new(1.0, 1.0) },
        ]
    }
}

/// What is known of a space before its split is chosen.
#[derive(Debug, Clone, Copy)]
pub struct Workload {
    /// An upper bound.
    pub states: f64,
    pub moves: usize,
    pub symmetry_order: usize,
    pub encoding: Encoding,
}

impl Workload {
    pub fn is_compact(&self) -> bool {
        self.encoding == Encoding::Compact
    }

    /// The most columns, and the most values of what selects the block.
    fn max_values(&self) -> f64 {
        if self.is_compact() { f64::from(NO_COLUMN - 1) } else { 32768.0 }
    }

    fn max_maps(&self) -> f64 {
        if self.is_compact() { f64::from(u16::MAX) } else { 30_000.0 }
    }

    /// The most entries in all column maps together. Large arrays are worth larger tables.
    fn max_map_entries(&self) -> f64 {
        let classes = self.states / self.symmetry_order as f64;
        f64::from(1 << 24).max(if self.is_compact() { classes / 256.0 } else { 0.0 })
    }

    /// The better of some `splits`.
    pub fn best<T>(&self, splits: Vec<T>, split: impl Fn(&T) -> &Split) -> Option<T> {
        if self.is_compact() {
            return Footprint::best(splits, |one| split(one).footprint());
        }
        splits.into_iter().min_by(|a, b| split(a).nanos().total_cmp(&split(b).nanos()))
    }
}

/// A share for each part, with upper bounds on the row keys, and on the blocks and columns of a row.
#[derive(Debug, Clone)]
pub struct Split {
    pub shares: Vec<usize>,
    pub row_keys: f64,
    pub blocks: f64,
    pub columns: f64,
    /// How many maps of the columns a move and a symmetry may have, in different rows or blocks.
    pub variants: f64,
    /// The work that it is meant for.
    pub workload: Workload,
}

/// The time of one pull of a block.
pub fn pull_nanos(columns: f64) -> f64 {
    PULL + padded(columns) * PULL_COLUMN * if columns > CACHED_COLUMNS { 1.5 } else { 1.0 }
}

fn padded(columns: f64) -> f64 {
    64.0 * ColumnMaps::words_for(columns as usize) as f64
}

/// The time to list so many `edges`, and to make column maps of so many `entries`.
pub fn build_nanos(edges: f64, entries: f64) -> f64 {
    edges * EDGE + entries * MAP_ENTRY
}

impl Split {
    /// The splits that are worth comparing, of which some may not [`fit`](Self::fits). `parts` lists
    /// the shares that each part allows. `linked` are the sets of parts that the symmetries exchange.
    pub fn candidates(
        parts: &[Vec<Share>],
        linked: &[Vec<usize>],
        workload: Workload,
    ) -> Vec<Self> {
        let singles: Vec<Vec<usize>> = (0..parts.len()).map(|part| vec![part]).collect();
        let mut all =
            Self::fewest_rows(parts, &singles, Workload { symmetry_order: 1, ..workload });
        if workload.symmetry_order > 1 {
            all.extend(Self::fewest_rows(parts, linked, workload));
        }
        all
    }

    /// The parts of each of `units` take the same share. For each number of blocks and of columns,
    /// dynamic programming finds the fewest rows. Among equals, the last parts go to the column.
    fn fewest_rows(parts: &[Vec<Share>], units: &[Vec<usize>], workload: Workload) -> Vec<Self> {
        let mut best = BTreeMap::from([([1, 1], (1.0, vec![0; parts.len()]))]);
        for unit in units.iter().rev() {
            let mut next: BTreeMap<[u64; 2], (f64, Vec<usize>)> = BTreeMap::new();
            let allowed = || unit.iter().map(|&part| &parts[part]);
            for number in 0..allowed().map(Vec::len).min().unwrap_or(0) {
                let shares = || allowed().map(|shares| shares[number]);
                if workload.symmetry_order > 1 && !shares().all(|share| share.is_symmetric) {
                    continue;
                }
                for (&[blocks, columns], (rows, chosen)) in &best {
                    let blocks = shares().fold(blocks as f64, |all, share| all * share.blocks);
                    let columns = shares().fold(columns as f64, |all, share| all * share.columns);
                    let rows = shares().fold(*rows, |all, share| all * share.rows);
                    let sizes = [blocks as u64, columns as u64];
                    if blocks.max(columns) <= workload.max_values()
                        && blocks * columns <= MAX_ROW_BITS
                        && next.get(&sizes).is_none_or(|known| rows < known.0)
                    {
                        let mut chosen = chosen.clone();
                        unit.iter().for_each(|&part| chosen[part] = number);
                        next.insert(sizes, (rows, chosen));
                    }
                }
            }
            best = next;
        }
        let split = |([blocks, columns], (rows, shares)): ([u64; 2], (f64, _))| Self {
            shares,
            row_keys: rows.min(workload.states),
            blocks: blocks as f64,
            columns: columns as f64,
            variants: 1.0,
            workload,
        };
        best.into_iter().map(split).collect()
    }

    /// The split in which every state has a row of its own.
    pub fn all_in_row(workload: Workload) -> Self {
        let row_keys = workload.states;
        Self { shares: Vec::new(), row_keys, blocks: 1.0, columns: 1.0, variants: 1.0, workload }
    }

    /// Leaves each row only so many of its `columns`, since the others cannot occur with its key.
    pub fn keep_fibres_of(&mut self, columns: f64) {
        let columns = columns.min(self.columns);
        (self.columns, self.variants) = (columns, (self.columns / columns).ceil());
    }

    pub fn symmetry_order(&self) -> usize {
        self.workload.symmetry_order
    }

    /// The estimated number of rows. Classes with a stabiliser are smaller, and so more. About √n of n
    /// keys have one.
    pub fn rows(&self) -> f64 {
        let keys = self.row_keys;
        (keys / self.symmetry_order() as f64 + keys.sqrt()).min(keys).ceil()
    }

    /// An upper bound on the number of column maps, beside the identity.
    pub fn maps(&self) -> f64 {
        (self.workload.moves * self.symmetry_order()) as f64 * self.variants
    }

    /// False if the split is past a limit.
    pub fn fits(&self) -> bool {
        let order = self.symmetry_order();
        2.0 * self.row_keys / order as f64 <= RowClasses::max_rows(order) as f64
            && self.maps() <= self.workload.max_maps()
            && self.maps() * self.columns <= self.workload.max_map_entries()
            && self.block_entries() <= self.workload.max_map_entries()
            && self.blocks * padded(self.columns) <= MAX_ROW_BITS
    }

    /// The entries in the lists of the sources of blocks.
    pub fn block_entries(&self) -> f64 {
        2.0 * (self.workload.moves * self.symmetry_order()) as f64 * (self.blocks - 1.0)
    }

    /// The estimated time of a count.
    pub fn nanos(&self) -> f64 {
        let edges = self.row_keys / self.symmetry_order() as f64 * self.workload.moves as f64;
        let block_edges = edges * self.blocks * (1.0 + PULLS_PER_DOUBLING * self.blocks.log2());
        let pulls = ACTIVE_LAYERS * block_edges + LAYERS * 32.0 * self.maps().min(block_edges);
        build_nanos(edges, self.maps() * self.columns) + pulls * pull_nanos(self.columns)
    }

    pub fn footprint(&self) -> Footprint {
        let row_tables = ROW_BYTES + EDGE_BYTES * self.workload.moves as f64;
        let maps = MAP_ENTRY_BYTES * (self.maps() * self.columns + self.block_entries());
        Footprint {
            array_bytes: self.rows() * self.blocks * padded(self.columns) / 4.0,
            table_bytes: self.rows() * row_tables + maps,
            nanos: self.nanos(),
        }
    }

    /// The bits of an array, if there were no symmetry.
    pub fn bits(&self) -> f64 {
        self.row_keys * self.blocks * padded(self.columns)
    }
}
