//! Chooses which part of the state selects the row, and which the column.
//!
//! The choice decides the layout of stored runs. So it depends on the puzzle alone, and a change to
//! any constant here needs a new `Encoding`.

use std::collections::BTreeMap;

use strata_core::space::ColumnMaps;

use super::row_classes::RowClasses;

/// The most columns in a row. Beyond `CACHED_COLUMNS`, a transposed batch outgrows the first-level
/// cache.
const MAX_COLUMNS: f64 = 32768.0;
const CACHED_COLUMNS: f64 = 4096.0;

/// The most column maps, and the most entries in all of them together.
const MAX_MAPS: f64 = 30_000.0;
const MAX_MAP_ENTRIES: f64 = (1 << 24) as f64;

/// Nanoseconds: to list an edge, for a pull and each of its columns, and to make an entry of a map.
const EDGE: f64 = 50.0;
const PULL: f64 = 15.0;
const PULL_COLUMN: f64 = 0.025;
const MAP_ENTRY: f64 = 4.0;

/// In about so many layers a row is pulled, and a map has a batch that is half empty.
pub const ACTIVE_LAYERS: f64 = 5.0;
const LAYERS: f64 = 12.0;

/// One way to share a part of the state between row and column.
#[derive(Debug, Clone, Copy)]
pub struct Share {
    /// Upper bounds on the numbers of values that the row and the column then show.
    pub rows: f64,
    pub columns: f64,
    /// Whether the symmetries are expected to act on both.
    pub is_symmetric: bool,
}

/// What is known of a space before its split is chosen.
#[derive(Debug, Clone, Copy)]
pub struct Workload {
    /// An upper bound.
    pub states: f64,
    pub moves: usize,
    pub symmetry_order: usize,
}

/// A share for each part, and upper bounds on the row keys and the columns.
#[derive(Debug, Clone)]
pub struct Split {
    pub shares: Vec<usize>,
    pub row_keys: f64,
    pub columns: f64,
    /// The order of the symmetry group that it is meant for.
    pub symmetry_order: usize,
    /// The estimated time of a count.
    pub nanos: f64,
}

/// The time of one pull.
pub fn pull_nanos(columns: f64) -> f64 {
    let padded = 64.0 * ColumnMaps::words_for(columns as usize) as f64;
    PULL + padded * PULL_COLUMN * if columns > CACHED_COLUMNS { 1.5 } else { 1.0 }
}

/// The time to list so many `edges`, and to make column maps of so many `entries`.
pub fn build_nanos(edges: f64, entries: f64) -> f64 {
    edges * EDGE + entries * MAP_ENTRY
}

impl Split {
    /// The split with the least estimated time, if any is within the limits. `parts` lists the shares
    /// that each part allows. `linked` are the sets of parts that the symmetries exchange.
    pub fn cheapest(
        parts: &[Vec<Share>],
        linked: &[Vec<usize>],
        workload: Workload,
    ) -> Option<Self> {
        let singles: Vec<Vec<usize>> = (0..parts.len()).map(|part| vec![part]).collect();
        let plain = Self::cheapest_of(parts, &singles, Workload { symmetry_order: 1, ..workload });
        let symmetric =
            (workload.symmetry_order > 1).then(|| Self::cheapest_of(parts, linked, workload));
        plain.into_iter().chain(symmetric.flatten()).min_by(|a, b| a.nanos.total_cmp(&b.nanos))
    }

    /// The parts of each of `units` take the same share. For each number of columns, dynamic
    /// programming finds the fewest rows. Among equals, the last parts go to the column.
    fn cheapest_of(parts: &[Vec<Share>], units: &[Vec<usize>], workload: Workload) -> Option<Self> {
        let mut best = BTreeMap::from([(1, (1.0, vec![0; parts.len()]))]);
        for unit in units.iter().rev() {
            let mut next: BTreeMap<u64, (f64, Vec<usize>)> = BTreeMap::new();
            let allowed = || unit.iter().map(|&part| &parts[part]);
            for number in 0..allowed().map(Vec::len).min()? {
                let shares = || allowed().map(|shares| shares[number]);
                if workload.symmetry_order > 1 && !shares().all(|share| share.is_symmetric) {
                    continue;
                }
                for (&columns, (rows, chosen)) in &best {
                    let columns = shares().fold(columns as f64, |all, share| all * share.columns);
                    let rows = shares().fold(*rows, |all, share| all * share.rows);
                    let is_better = next.get(&(columns as u64)).is_none_or(|known| rows < known.0);
                    if columns <= MAX_COLUMNS && is_better {
                        let mut chosen = chosen.clone();
                        unit.iter().for_each(|&part| chosen[part] = number);
                        next.insert(columns as u64, (rows, chosen));
                    }
                }
            }
            best = next;
        }
        let splits = best.into_iter().filter_map(|(columns, (rows, shares))| {
            Self::new(shares, rows.min(workload.states), columns as f64, workload)
        });
        splits.min_by(|a, b| a.nanos.total_cmp(&b.nanos))
    }

    /// `None` if the split is past a limit.
    pub fn new(
        shares: Vec<usize>,
        row_keys: f64,
        columns: f64,
        workload: Workload,
    ) -> Option<Self> {
        let Workload { moves, symmetry_order, .. } = workload;
        let (rows, maps) = (row_keys / symmetry_order as f64, (moves * symmetry_order) as f64);
        let fits = 2.0 * rows <= RowClasses::max_rows(symmetry_order) as f64
            && maps <= MAX_MAPS
            && maps * columns <= MAX_MAP_ENTRIES;
        let pulls =
            ACTIVE_LAYERS * rows * moves as f64 + LAYERS * 32.0 * maps.min(rows * moves as f64);
        let nanos = build_nanos(rows * moves as f64, maps * columns) + pulls * pull_nanos(columns);
        fits.then_some(Self { shares, row_keys, columns, symmetry_order, nanos })
    }

    /// The bits of an array, if there were no symmetry.
    pub fn bits(&self) -> f64 {
        self.row_keys * 64.0 * ColumnMaps::words_for(self.columns as usize) as f64
    }
}
