//! The abstract states of a zero-aware pattern database (Clausecker and Reinefeld, 2019), as rows for
//! the dense engine.
//!
//! A row is the set of cells that a group's tiles occupy, and the *region* of the other cells in which
//! the blank is. A column is the order of the tiles in those cells. A move slides one tile of the
//! group, since the others move for free.

use std::sync::Arc;

use indexmap::IndexSet;
use strata_core::bits::ones;
use strata_core::rank::shuffle::Shuffle;
use strata_core::space::{ColumnMaps, Edge, EdgeTable, Layout, RowMaps, Rows};
use strata_kit::grid::Grid;

pub const MAX_CELLS: usize = u32::BITS as usize;
pub const MAX_TILES: usize = 8;

/// The rows of one set of cells.
#[derive(Clone, Copy)]
#[repr(align(16))]
pub struct Regions {
    first_row: u32,
    /// For each of the three bits of a region's number, the cells that have it.
    planes: [u32; 3],
}

impl Regions {
    #[inline(always)]
    pub fn row(&self, blank: u32) -> u32 {
        let [a, b, c] = self.planes.map(|plane| plane >> blank & 1);
        self.first_row + a + 2 * b + 4 * c
    }
}

/// The abstract states of any group of so many tiles.
pub struct Placements {
    grid: Grid,
    /// What the lower and the upper half of a set of cells add to its rank.
    ranks: [Vec<u32>; 2],
    half: u32,
    regions: Vec<Regions>,
    /// The occupied cells and the region of each row.
    rows: Vec<(u32, u32)>,
    pub maps: ColumnMaps,
    /// The map for a slide that takes a tile from one place in the order to another.
    map_numbers: [[u8; MAX_TILES]; MAX_TILES],
}

pub fn binomial(n: usize, k: usize) -> u64 {
    (0..k).fold(1, |ways, taken| ways * n.saturating_sub(taken) as u64 / (taken as u64 + 1))
}

/// The place of an order of the numbers from 0 among all such, in lexicographic order.
pub fn column(order: &[u8]) -> u16 {
    let digit = |at: usize| order[at..].iter().filter(|&&later| later < order[at]).count();
    (0..order.len()).fold(0, |column, at| column * (order.len() - at) + digit(at)) as u16
}

fn orders(tiles: usize) -> Vec<Vec<u8>> {
    (0..tiles).fold(vec![Vec::new()], |shorter, _| {
        let extend = |order: &Vec<u8>| {
            let unused = (0..tiles as u8).filter(|tile| !order.contains(tile));
            unused.map(|tile| [&order[..], &[tile]].concat()).collect::<Vec<_>>()
        };
        shorter.iter().flat_map(extend).collect()
    })
}

fn neighbours(grid: Grid, cells: u32) -> u32 {
    let board = u32::MAX >> (MAX_CELLS - grid.cells());
    let first_column = board / (u32::MAX >> (MAX_CELLS - grid.columns));
    let sideways = (cells << 1 & !first_column) | (cells & !first_column) >> 1;
    (sideways | cells << grid.columns | cells >> grid.columns) & board
}

impl Placements {
    /// `grid` has at least two rows and columns.
    pub fn new(grid: Grid, tiles: usize) -> Self {
        let (cells, half) = (grid.cells(), grid.cells() / 2);
        let part = |set: u32, first_cell: usize, first_place: usize| -> u32 {
            let terms = ones(set)
                .enumerate()
                .map(|(at, cell)| binomial(first_cell + cell as usize, first_place + at + 1));
            terms.sum::<u64>() as u32
        };
        let ranks = [
            (0..1 << half).map(|set| part(set, 0, 0)).collect(),
            (0..1u32 << (cells - half))
                .map(|set| part(set, half, tiles.saturating_sub(set.count_ones() as usize)))
                .collect(),
        ];

        let (mut regions, mut rows, mut occupied) = (Vec::new(), Vec::new(), (1u64 << tiles) - 1);
        while occupied < 1 << cells {
            let (mut own, mut free) =
                (Regions { first_row: rows.len() as u32, planes: [0; 3] }, !occupied as u32);
            free &= u32::MAX >> (MAX_CELLS - cells);
            while free != 0 {
                let (number, mut region) =
                    (rows.len() as u32 - own.first_row, 1 << free.trailing_zeros());
                while let more @ 1.. = neighbours(grid, region) & free & !region {
                    region |= more;
                }
                ones(number).for_each(|bit| own.planes[bit as usize] |= region);
                rows.push((occupied as u32, region));
                free &= !region;
            }
            regions.push(own);
            // The next set in the order of the ranks, by Gosper's hack.
            let carried = occupied + (1 << occupied.trailing_zeros());
            occupied = carried | (occupied ^ carried) >> (2 + occupied.trailing_zeros());
        }

        let (orders, mut map_numbers) = (orders(tiles), [[0; MAX_TILES]; MAX_TILES]);
        let mut maps = IndexSet::<Box<[u16]>>::from([(0..orders.len() as u16).collect()]);
        for (from, to) in (0..tiles).flat_map(|from| (0..tiles).map(move |to| (from, to))) {
            let moved = |order: &Vec<u8>| {
                let mut moved = [0; MAX_TILES];
                moved[..tiles].copy_from_slice(order);
                if from < to {
                    moved[from..=to].rotate_left(1)
                } else {
                    moved[to..=from].rotate_right(1)
                }
                column(&moved[..tiles])
            };
            if (1..grid.columns).contains(&from.abs_diff(to)) {
                map_numbers[from][to] =
                    maps.insert_full(orders.iter().map(moved).collect()).0 as u8;
            }
        }
        let maps = ColumnMaps::new(orders.len(), maps.into_iter().collect());
        Self { grid, ranks, half: half as u32, regions, rows, maps, map_numbers }
    }

    #[inline(always)]
    pub fn regions(&self, occupied: u32) -> &Regions {
        let (low, high) = (occupied & ((1 << self.half) - 1), occupied >> self.half);
        &self.regions[(self.ranks[0][low as usize] + self.ranks[1][high as usize]) as usize]
    }

    /// The cells after a tile has slid from one to another, and the number of the map of the columns.
    #[inline(always)]
    pub fn slide(&self, occupied: u32, from: u32, to: u32) -> (u32, usize) {
        let after = occupied ^ 1 << from ^ 1 << to;
        let place =
            |cells: u32, cell: u32| (cells & ((1 << cell) - 1)).count_ones() as usize % MAX_TILES;
        (after, self.map_numbers[place(occupied, from)][place(after, to)].into())
    }

    /// Each move of a row, as the cells from and to which a tile slides.
    pub fn slides(&self, row: u32) -> impl Iterator<Item = (u32, u32)> {
        let (occupied, region) = self.rows[row as usize];
        let from_each = move |from: u32| {
            ones(neighbours(self.grid, 1 << from) & region).map(move |to| (from, to))
        };
        ones(occupied).flat_map(from_each)
    }

    /// The place of an abstract state in a table.
    #[inline(always)]
    pub fn bit(&self, row: u32, column: u16) -> usize {
        row as usize * self.maps.row_words() * 64 + usize::from(column)
    }
}

/// The space of one group, which starts from its goal.
pub struct GroupRows {
    pub placements: Arc<Placements>,
    pub goal: usize,
}

impl Rows for GroupRows {
    fn layout(&self) -> Layout {
        let (rows, row_words) =
            (self.placements.rows.len() as u64, self.placements.maps.row_words() as u64);
        Layout { rows: [rows; 2], row_words, bipartite: false }
    }

    fn row_maps(&self) -> RowMaps<'_> {
        RowMaps::Columns(&self.placements.maps)
    }

    fn starts(&self) -> Vec<u64> {
        vec![self.goal as u64]
    }

    fn edges(&self, _side: usize, row: u32, out: &mut Vec<Edge>) {
        let placements = &*self.placements;
        for (from, to) in placements.slides(row) {
            let (occupied, map) = placements.slide(placements.rows[row as usize].0, from, to);
            let shuffle = Shuffle { words: map as u16, ..Shuffle::default() };
            out.push(Edge { row: placements.regions(occupied).row(from), shuffle });
        }
    }

    fn edge_table(&self, _side: usize) -> Option<&EdgeTable> {
        None
    }

    fn most_edges(&self) -> usize {
        4 * self.placements.rows[0].0.count_ones() as usize
    }

    fn describe(&self, _side: usize, bit: u64) -> String {
        format!("{bit:x}")
    }

    fn table_bytes(&self) -> u64 {
        (size_of_val(&*self.placements.regions) + size_of_val(&*self.placements.rows)) as u64
    }

    fn has_opposite_edges(&self) -> bool {
        true
    }
}
