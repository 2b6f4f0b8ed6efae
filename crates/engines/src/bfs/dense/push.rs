//! Expands a sparse layer state by state. A pull transposes whole rows however few of their states are
//! new, which is most of the time of a deep and narrow search.
//!
//! The space must be reversible: the bits that a state's bit would pull from are then its successors.

use std::ops::Range;

use strata_core::machine::Resources;
use strata_core::space::{BlockSource, ColumnMaps, Edge, NO_COLUMN, RowMaps, Rows};

use super::pulls::RowStats;

/// The lists of a push take at most one part in so many of the memory.
const MEMORY_SHARE: u64 = 128;

/// What it takes to list a row of the layer.
const ROW_BYTES: usize = size_of::<(usize, &[u64], Range<usize>)>();

/// The column maps of a space whose layers can be pushed.
fn column_maps(space: &dyn Rows) -> Option<&ColumnMaps> {
    match space.row_maps() {
        RowMaps::Columns(maps) if space.is_reversible() && !space.layout().bipartite => Some(maps),
        _ => None,
    }
}

/// The most states of a layer that may be pushed.
pub fn most_states(space: &dyn Rows, resources: Resources) -> u64 {
    // A state may have a row of its own, and a vector's capacity may be twice its length.
    let state_bytes = 2 * (ROW_BYTES + space.most_edges() * (size_of::<Edge>() + size_of::<u64>()));
    let affordable = resources.working_memory() / MEMORY_SHARE / state_bytes as u64;
    column_maps(space).map_or(0, |_| affordable.min(resources.tuning.pushed_states))
}

/// Adds the ascending `layer` and its successors to the `words` of the destination, which hold all earlier
/// layers. Returns the next layer, ascending.
///
/// Under symmetry, a successor has several bits if a symmetry fixes its row. Then this does nothing.
pub fn push(
    space: &dyn Rows,
    layer: &[u64],
    words: &mut [u64],
    stats: &mut RowStats,
) -> Option<Vec<u64>> {
    let maps = column_maps(space)?;
    let (row_bits, block_bits) = (64 * maps.row_words() as u64, 64 * maps.block_words() as u64);
    let (mut rows, mut edges, mut rest) = (Vec::new(), Vec::<Edge>::new(), layer);
    while let Some(first) = rest.first() {
        let (row, known) = (first / row_bits, edges.len());
        space.edges(0, row as u32, &mut edges);
        let bits = rest.split_off(..rest.partition_point(|&bit| bit < (row + 1) * row_bits));
        rows.push((row as usize, bits.expect("within the rest"), known..edges.len()));
    }
    if let Some(symmetry) = space.symmetry() {
        let (weights, order) = (symmetry.weights(0), symmetry.order());
        if edges.iter().any(|edge| usize::from(weights[edge.row as usize]) < order) {
            return None;
        }
    }

    let RowStats { counts, changed } = stats;
    changed.fill(false);
    layer.iter().for_each(|&bit| words[(bit / 64) as usize] |= 1 << (bit % 64));
    rows.iter().for_each(|&(row, bits, _)| counts[row] += bits.len() as u32);
    // Each successor is noted, and is kept or not without a branch.
    let (mut found, mut kept) = (Vec::new(), 0);
    for (row, mut bits, own) in rows {
        while let Some(first) = bits.first() {
            let block = (first - row as u64 * row_bits) / block_bits;
            let begin = row as u64 * row_bits + block * block_bits;
            let in_block = bits.split_off(..bits.partition_point(|&bit| bit < begin + block_bits));
            let in_block = in_block.expect("within the bits");
            for edge in &edges[own.clone()] {
                let BlockSource { block, map } = maps.block_source(edge, block as usize);
                if block == NO_COLUMN {
                    continue;
                }
                let target = u64::from(edge.row) * row_bits + u64::from(block) * block_bits;
                let (columns, before) = (&maps.sources[usize::from(map)], kept);
                found.resize(found.len().max(kept + in_block.len()), 0);
                for &bit in in_block {
                    let column = columns[(bit - begin) as usize];
                    if column != NO_COLUMN {
                        let next = target + u64::from(column);
                        let word = &mut words[(next / 64) as usize];
                        found[kept] = next;
                        kept += (!*word >> (next % 64) & 1) as usize;
                        *word |= 1 << (next % 64);
                    }
                }
                counts[edge.row as usize] += (kept - before) as u32;
                changed[edge.row as usize] |= kept > before;
            }
        }
    }
    found.truncate(kept);
    found.sort_unstable();
    Some(found)
}
