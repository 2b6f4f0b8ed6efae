//! The map of a row's bits for every pull: for each fibre, move and symmetry.

use std::collections::HashMap;

use strata_core::group::OrderedSet;
use strata_core::space::{BlockSource, ColumnMaps, NO_COLUMN};

use super::columns::{ColumnMap, Tables};
use super::fibres::Fibres;

pub struct PullMaps {
    pub maps: ColumnMaps,
    /// What an edge names, by the fibre of its destination, then its move, and then its symmetry.
    pub numbers: Vec<u16>,
}

/// Every pull, as a fibre, a move and a symmetry.
fn pulls(fibres: &Fibres, tables: &Tables) -> impl Iterator<Item = (usize, usize, usize)> + use<> {
    let (moves, order) = (tables.undone.len(), tables.symmetries.len().max(1));
    (0..fibres.count() * moves * order)
        .map(move |at| (at / order / moves, at / order % moves, at % order))
}

fn only_identity(columns: usize) -> OrderedSet<ColumnMap> {
    OrderedSet::from_iter([(0..columns as u16).collect()])
}

impl PullMaps {
    /// For rows of one block. There must be fewer pulls than a `u16` can number.
    pub fn of_columns(columns: &Tables, fibres: &Fibres) -> Self {
        let (width, mut maps) = (fibres.width(), only_identity(fibres.width()));
        let number = |(fibre, undone, symmetry)| {
            let source = |&column: &u16| fibres.place(columns.source(undone, symmetry, column));
            let mut map = Vec::from_iter(fibres.members(fibre).iter().map(source));
            map.resize(width, NO_COLUMN);
            maps.insert_full(map.into()).0 as u16
        };
        let numbers = pulls(fibres, columns).map(number).collect();
        Self { maps: ColumnMaps::new(width, maps.into_iter().collect()), numbers }
    }

    /// For rows of several blocks, which are divided into the `fibres`. What a symmetry does to the
    /// columns may depend on the block: `variants[symmetry][block]` says which of the symmetries of
    /// `columns` it is there. `None` if the maps are too many.
    pub fn of_blocks(
        blocks: &Tables,
        fibres: &Fibres,
        columns: &Tables,
        variants: &[Vec<usize>],
    ) -> Option<Self> {
        let (mut maps, mut known) = (only_identity(columns.columns), HashMap::new());
        let mut column_map = |undone: usize, variant: usize| {
            *known.entry((undone, variant)).or_insert_with(|| {
                let all = 0..columns.columns as u16;
                maps.insert_full(
                    all.map(|column| columns.source(undone, variant, column)).collect(),
                )
                .0 as u16
            })
        };
        let (width, none) = (fibres.width(), BlockSource { block: NO_COLUMN, map: 0 });
        let identity = (0..width as u16).map(|block| BlockSource { block, map: 0 });
        let mut lists = OrderedSet::<Box<[BlockSource]>>::from_iter([identity.collect()]);
        let number = |(fibre, undone, symmetry): (usize, usize, usize)| {
            let source = |&block: &u16| {
                let before = usize::from(blocks.undone[undone][usize::from(block)]);
                match fibres.place(blocks.source(undone, symmetry, block)) {
                    NO_COLUMN => none,
                    block => {
                        let variant = variants.get(symmetry).map_or(0, |of_block| of_block[before]);
                        BlockSource { block, map: column_map(undone, variant) }
                    }
                }
            };
            let mut list = Vec::from_iter(fibres.members(fibre).iter().map(source));
            list.resize(width, none);
            lists.insert_full(list.into()).0 as u16
        };
        let numbers = pulls(fibres, blocks).map(number).collect();
        (maps.len() <= 1 << u16::BITS).then(|| Self {
            maps: ColumnMaps {
                columns: columns.columns,
                sources: maps.into_iter().collect(),
                block_sources: lists.into_iter().collect(),
            },
            numbers,
        })
    }
}
