//! How moves lead from row to row of a dense space, and how they reorder the bits of a row.

use std::ops::Range;

use super::RowKind;
use crate::error::Result;
use crate::machine::threads;
use crate::rank::shuffle::{Shuffle, Shuffles};

/// How the moves reorder the bits of a row.
#[derive(Clone, Copy)]
pub enum RowMaps<'a> {
    /// A row holds the orders of some distinct pieces, which byte shuffles reorder.
    Shuffles(&'a Shuffles),
    /// A row holds the values of any coordinate. An edge's [`Shuffle::words`] is the number of its
    /// map.
    Columns(&'a ColumnMaps),
}

impl RowMaps<'_> {
    pub fn kind(self) -> RowKind {
        match self {
            Self::Shuffles(_) => RowKind::Shuffles,
            Self::Columns(maps) => {
                RowKind::Columns { maps: maps.sources.len(), blocks: maps.blocks() }
            }
        }
    }
}

/// In a column map: no column leads to this one.
pub const NO_COLUMN: u16 = u16::MAX;

/// Any reorderings of the bits of a row. A row is one or more *blocks* of equal length, and the bits
/// of a block are its *columns*.
pub struct ColumnMaps {
    pub columns: usize,
    /// For each map, the source of each column. Map 0 is the identity.
    pub sources: Vec<Box<[u16]>>,
    /// Empty if a row is a single block. Otherwise an edge has the number of one of these lists,
    /// which gives the source of each block. List 0 is the identity.
    pub block_sources: Vec<Box<[BlockSource]>>,
}

/// A block of the source row, or [`NO_COLUMN`] for none, and the map that reorders its columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlockSource {
    pub block: u16,
    pub map: u16,
}

impl ColumnMaps {
    /// The maps of rows that are a single block.
    pub fn new(columns: usize, sources: Vec<Box<[u16]>>) -> Self {
        Self { columns, sources, block_sources: Vec::new() }
    }

    /// Blocks are padded to whole 256-bit vectors.
    pub fn words_for(columns: usize) -> usize {
        columns.div_ceil(256) * 4
    }

    pub fn blocks(&self) -> usize {
        self.block_sources.first().map_or(1, |sources| sources.len())
    }

    /// Where an `edge` takes a `block` of its row from.
    #[inline]
    pub fn block_source(&self, edge: &Edge, block: usize) -> BlockSource {
        let number = edge.shuffle.words;
        let sources = self.block_sources.get(usize::from(number));
        sources.map_or(BlockSource { block: 0, map: number }, |sources| sources[block])
    }

    pub fn block_words(&self) -> usize {
        Self::words_for(self.columns)
    }

    pub fn row_words(&self) -> usize {
        self.blocks() * self.block_words()
    }
}

/// One move into a row: the source row, and the permutation of bits that the move applies to it.
#[derive(Debug, Clone, Copy, bytemuck::Zeroable)]
pub struct Edge {
    pub row: u32,
    pub shuffle: Shuffle,
}

/// The edges into all rows of one side.
#[derive(Clone, Default)]
pub struct EdgeTable {
    pub edges: Vec<Edge>,
    /// The range of `edges` that belongs to each row.
    pub spans: Vec<Range<u32>>,
}

impl EdgeTable {
    /// The table of so many `rows`, whose edges `list` appends.
    pub fn new(
        rows: usize,
        most_edges: usize,
        threads: usize,
        list: &(dyn Fn(u32, &mut Vec<Edge>) + Sync),
    ) -> Result<Self> {
        const TASK_ROWS: usize = 4096;
        let stride = most_edges.max(1);
        let (mut edges, mut spans) = (bytemuck::zeroed_vec(rows * stride), vec![0..0; rows]);
        let tasks = edges.chunks_mut(TASK_ROWS * stride).zip(spans.chunks_mut(TASK_ROWS));
        threads::map(threads, tasks.enumerate(), |(task, (edges, spans))| {
            let (first, mut listed) = ((task * TASK_ROWS * stride) as u32, Vec::new());
            for (row, span) in ((task * TASK_ROWS) as u32..).zip(spans) {
                span.start = first + listed.len() as u32;
                list(row, &mut listed);
                span.end = first + listed.len() as u32;
            }
            edges[..listed.len()].copy_from_slice(&listed);
            Ok(())
        })?;
        Ok(Self { edges, spans })
    }

    #[inline(always)]
    pub fn of(&self, row: usize) -> &[Edge] {
        let Range { start, end } = self.spans[row];
        &self.edges[start as usize..end as usize]
    }

    /// Ends a row, whose edges are those added since the previous call.
    #[inline]
    pub fn end_row(&mut self) {
        self.spans.push(self.spans.last().map_or(0, |span| span.end)..self.edges.len() as u32);
    }

    pub fn bytes(&self) -> u64 {
        (size_of_val(&*self.edges) + size_of_val(&*self.spans)) as u64
    }
}
