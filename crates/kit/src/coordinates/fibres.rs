//! Leaves out of each row the columns that cannot occur with its key.
//!
//! If the parities of two sets of pieces are linked, and one set is the row key, then a row needs only
//! the even or only the odd columns. In general, the columns are divided into *fibres*, which every
//! move and symmetry takes to fibres, and all states of a row are in one of them. The finest such
//! division comes from following one column along the edges between the rows: two columns that arrive
//! in the same row are in one fibre, and so are their images (Atkinson's algorithm for blocks of
//! imprimitivity).
//!
//! If rows have several blocks, the same is done with those in the place of the columns.

use strata_core::space::NO_COLUMN;

use super::columns::{ColumnMap, Tables};
use super::row_classes::RowClasses;

pub struct Fibres {
    /// The fibre of each row. Empty if there is only one.
    of_row: Vec<u16>,
    /// The columns of each fibre, ascending.
    members: Vec<Vec<u16>>,
    /// The fibre of each column, and its place there.
    places: Vec<(u16, u16)>,
}

impl Fibres {
    /// All columns in one fibre.
    pub fn single(columns: usize) -> Self {
        let all = || 0..columns as u16;
        Self {
            of_row: Vec::new(),
            members: vec![all().collect()],
            places: all().map(|at| (0, at)).collect(),
        }
    }

    /// The finest fibres. `starts` has the row and the column of each start. No move may be forbidden
    /// in any row or column.
    pub fn find(tables: &Tables, rows: &RowClasses, starts: &[(usize, u16)]) -> Self {
        let mut partition = Partition::new(tables);
        let (mut carried, mut queue) = (vec![NO_COLUMN; rows.len()], Vec::new());
        let mut arrivals = starts.to_vec();
        for next in 0.. {
            for (row, column) in arrivals.drain(..) {
                if carried[row] == NO_COLUMN {
                    carried[row] = column;
                    queue.push(row as u32);
                }
                partition.join(carried[row], column);
            }
            if partition.parts == 1 {
                return Self::single(tables.columns);
            }
            let Some(&row) = queue.get(next) else { break };
            let column = carried[row as usize];
            arrivals.extend(rows.edges(row as usize).iter().enumerate().map(|(at, &edge)| {
                let (source, symmetry) = rows.unpack(edge);
                (source as usize, tables.source(at, symmetry, column))
            }));
        }

        let (mut members, mut places) = (Vec::<Vec<u16>>::new(), Vec::<(u16, u16)>::new());
        for column in 0..tables.columns as u16 {
            let first = partition.first_of(column);
            let fibre =
                places.get(usize::from(first)).map_or(members.len(), |place| place.0.into());
            members.resize(members.len().max(fibre + 1), Vec::new());
            places.push((fibre as u16, members[fibre].len() as u16));
            members[fibre].push(column);
        }
        let of_row = carried.iter().map(|&column| places[usize::from(column)].0).collect();
        Self { of_row, members, places }
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    /// The size of the largest.
    pub fn width(&self) -> usize {
        self.members.iter().map(Vec::len).max().unwrap_or(0)
    }

    #[inline(always)]
    pub fn of_row(&self, row: usize) -> usize {
        self.of_row.get(row).map_or(0, |&fibre| fibre.into())
    }

    pub fn members(&self, fibre: usize) -> &[u16] {
        &self.members[fibre]
    }

    /// The column at a `place` of a `row`.
    pub fn column(&self, row: usize, place: usize) -> usize {
        self.members[self.of_row(row)][place].into()
    }

    /// The place of a `column` in the rows that have it, or [`NO_COLUMN`] for that.
    pub fn place(&self, column: u16) -> u16 {
        self.places.get(usize::from(column)).map_or(NO_COLUMN, |place| place.1)
    }

    /// The place of a `column` in `row`, if the row has it.
    pub fn place_in(&self, row: usize, column: usize) -> Option<usize> {
        let (fibre, place) = self.places[column];
        (usize::from(fibre) == self.of_row(row)).then_some(place.into())
    }
}

/// A partition of the columns that the maps keep, as a union-find forest.
struct Partition<'a> {
    maps: Vec<&'a ColumnMap>,
    parents: Vec<u16>,
    parts: usize,
    pending: Vec<[u16; 2]>,
}

impl<'a> Partition<'a> {
    fn new(tables: &'a Tables) -> Self {
        let maps = tables.undone.iter().chain(&tables.symmetries).collect();
        let parents = (0..tables.columns as u16).collect();
        Self { maps, parents, parts: tables.columns, pending: Vec::new() }
    }

    /// The least column of the part of `column`.
    fn first_of(&mut self, mut column: u16) -> u16 {
        loop {
            let parent = self.parents[usize::from(column)];
            if parent == column {
                return column;
            }
            let grandparent = self.parents[usize::from(parent)];
            (self.parents[usize::from(column)], column) = (grandparent, grandparent);
        }
    }

    /// Puts two columns into one part, and likewise their images under every product of the maps.
    fn join(&mut self, a: u16, b: u16) {
        self.unite([a, b]);
        while let (2.., Some(pair)) = (self.parts, self.pending.pop()) {
            for at in 0..self.maps.len() {
                self.unite(pair.map(|column| self.maps[at][usize::from(column)]));
            }
        }
    }

    fn unite(&mut self, pair: [u16; 2]) {
        let [a, b] = pair.map(|column| self.first_of(column));
        if a != b {
            self.parents[usize::from(a.max(b))] = a.min(b);
            self.parts -= 1;
            self.pending.push(pair);
        }
    }
}
