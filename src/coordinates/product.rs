//! Rows for the dense engine, from any split of the coordinates into two parts that move
//! independently. One part is the *row key*, and the other selects the column.
//!
//! Under symmetry only the least row key of each class has a row. Undoing a move, and then applying
//! the symmetry that leads to such a key, is again a fixed map of the columns.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::columns::{self, Columns, Table};
use super::row_classes::{self, NO_EDGE, RowClasses, RowSearch};
use super::split::{self, Split};
use super::{ClassGroup, Coordinates, Describe, LeastImage, Map, Values, View};
use crate::error::Result;
use crate::machine::Resources;
use crate::machine::cancel::CancelToken;
use crate::rank::shuffle::Shuffle;
use crate::space::{
    ColumnMaps, Dense, DenseKind, DenseShape, Edge, EdgeTable, Layout, NO_COLUMN, RowKind, RowMaps,
    RowSymmetry, Rows, Stabilisers, Wide,
};

/// Rules that no move table holds. Given a move and the state that it, or its inverse, leads to,
/// this may forbid the move or replace the state. It must depend only on the row key.
pub type RowRules = Arc<dyn Fn(usize, &mut Values) -> bool + Send + Sync>;

/// A space and its split.
#[derive(Clone)]
pub struct Product {
    /// Its moves must be injective, and its moves and symmetries must act on both views.
    pub space: Coordinates,
    /// Together these determine the state. Each forbidden value must be seen by one of them.
    pub row: View,
    pub column: View,
    pub split: Split,
    pub rules: Option<RowRules>,
    /// The group under which classes are counted, if they are.
    pub classes: Option<ClassGroup>,
    /// Whether the row key of a state determines that of its inverse.
    pub inverts_row_keys: bool,
    pub describe: Describe,
}

impl Product {
    /// Whether the keys of both views are short enough.
    pub fn fits(row: &View, column: &View) -> bool {
        row.fields().bits() <= row_classes::MAX_KEY_BITS
            && column.fields().bits() <= columns::MAX_KEY_BITS
    }

    /// An estimate of the shape of what [`build`](Self::build) returns.
    pub fn shape(&self) -> DenseShape {
        let Split { row_keys, columns, .. } = self.split;
        let (order, moves) = (self.space.symmetry_order(), self.space.moves.len());
        // Classes with a stabiliser are smaller, and so more. About √n of n keys have one.
        let rows = (row_keys / order as f64 + row_keys.sqrt()).min(row_keys).ceil();
        let (maps, row_words) = (moves * order + 1, ColumnMaps::words_for(columns as usize) as u64);
        let layout = Layout { rows: [rows as u64; 2], row_words, bipartite: false };
        let kind = DenseKind::Rows { most_edges: moves, kind: RowKind::Columns { maps } };
        DenseShape {
            table_bytes: self.table_bytes(rows as usize, moves, columns as usize, maps),
            build_nanos: split::build_nanos(rows * moves as f64, maps as f64 * columns),
            symmetry_order: order,
            tests_every_state: self.classes.is_some() && self.row_symmetries().is_none(),
            ..DenseShape::new(layout, kind)
        }
    }

    fn table_bytes(&self, rows: usize, moves: usize, columns: usize, maps: usize) -> u64 {
        RowClasses::bytes(rows as u64, self.row.fields().bits(), moves)
            + (columns * (2 * maps + 64)) as u64
    }

    /// How the symmetries of the counted classes act on row keys, if they do.
    fn row_symmetries(&self) -> Option<Vec<Map>> {
        let (group, fields) = (self.classes.as_ref()?, &self.space.fields);
        let project = |symmetry| self.row.project(fields, symmetry);
        let inverts_rows = group.invert.is_none() || self.inverts_row_keys;
        (group.normalise.is_none() && inverts_rows)
            .then(|| group.symmetries.iter().map(project).collect())?
    }

    /// `None` if there are more rows or columns than the split has promised.
    pub fn build(self, resources: Resources, cancel: &CancelToken) -> Result<Option<Dense>> {
        let [rows, columns] = [&self.row, &self.column].map(|view| self.space.project(view));
        let [row_inverses, column_inverses] = [&rows, &columns].map(|part| {
            let invert = |map: &Map| map.inverse(&part.fields).expect("an injective move");
            part.moves.iter().map(invert).collect::<Vec<Map>>()
        });
        let Some(all_columns) =
            Columns::new(&columns, &[&column_inverses[..], &columns.moves].concat())
        else {
            return Ok(None);
        };

        let undone = row_inverses.into_iter().zip(all_columns.tables(&column_inverses));
        let is_useful = |(map, table): &(Map, Table)| {
            let moves_column = (0..).zip(table).any(|(at, &from)| from != at && from != NO_COLUMN);
            moves_column || !map.is_identity(&rows.fields)
        };
        let (mut maps, tables): (Vec<Map>, Vec<Table>) = match self.rules {
            Some(_) => undone.unzip(),
            None => columns::merge_disjoint(undone.filter(is_useful)).into_iter().unzip(),
        };
        // The inverse moves alone reach every row key, unless forbidden moves block the way.
        let edges_per_row = maps.len();
        let known: HashSet<&Map> = maps.iter().collect();
        let has_opposite_edges = self.rules.is_none()
            && maps
                .iter()
                .all(|map| map.inverse(&rows.fields).is_some_and(|back| known.contains(&back)));
        if self.rules.is_some() {
            maps.extend(rows.moves.iter().cloned());
        } else {
            let lacking = |map: &&Map| {
                map.is_partial() && !maps.contains(map) && !map.is_identity(&rows.fields)
            };
            maps.extend(rows.moves.iter().filter(lacking).cloned().collect::<Vec<_>>());
        }
        let any_column = all_columns.values(0);
        let adjust = |map: usize, row_key: &mut Values| {
            let mut state = self.compose(row_key, &any_column);
            let is_allowed = self.rules.iter().all(|rules| rules(map % edges_per_row, &mut state));
            *row_key = self.row.show(&self.space.fields, &state);
            is_allowed
        };
        let search = RowSearch {
            space: &rows,
            maps: &maps,
            edges_per_row,
            adjust: if self.rules.is_some() { Some(&adjust) } else { None },
            most_rows: RowClasses::max_rows(rows.symmetry_order()).min(self.most_rows()),
            resources,
            cancel,
        };
        let Some(classes) = search.run()? else { return Ok(None) };

        let symmetries = all_columns.tables(&columns.symmetries);
        let (maps, map_numbers) = columns::compose(all_columns.len(), &tables, &symmetries);
        let row_group = self.row_symmetries().map(|maps| LeastImage::new(&rows.fields, &maps));
        Ok(Some(Dense::Rows(Box::new(ProductRows {
            product: self,
            rows: classes,
            columns: all_columns,
            maps,
            map_numbers,
            row_group,
            has_opposite_edges,
        }))))
    }

    /// Moves that are sometimes forbidden can reach row keys that no state has, so the split's bound
    /// holds only for the coordinates' own sizes.
    fn most_rows(&self) -> usize {
        let fields = self.row.fields();
        (0..fields.len()).fold(1, |rows: usize, at| rows.saturating_mul(fields.size(at) as usize))
    }

    /// The state with this row key and this column. Where the two disagree, the row key decides.
    fn compose(&self, row_key: &[u32], column: &[u32]) -> Values {
        let fields = &self.space.fields;
        let value = |at: usize| {
            let (row, column) = (self.row.shown_at(row_key, at), self.column.shown_at(column, at));
            let [rows, columns] =
                [&self.row, &self.column].map(|view| view.shown_by_value(fields, at));
            let mut pairs = rows.iter().zip(columns);
            let exact = pairs.position(|(&a, &b)| a == row && b == column);
            exact.or_else(|| rows.iter().position(|&shown| shown == row)).unwrap_or(0) as u32
        };
        (0..fields.len()).map(value).collect()
    }
}

struct ProductRows {
    product: Product,
    rows: RowClasses,
    columns: Columns,
    maps: ColumnMaps,
    /// The number of the column map for each move and symmetry.
    map_numbers: Vec<u16>,
    /// The action on row keys of the symmetries under which classes are counted, if they have one.
    row_group: Option<LeastImage>,
    has_opposite_edges: bool,
}

impl ProductRows {
    fn row_bits(&self) -> u64 {
        64 * self.maps.row_words() as u64
    }

    fn row_key(&self, row: usize) -> Values {
        self.product.row.fields().unpack_words(self.rows.key(row))
    }

    fn state(&self, bit: u64) -> Values {
        let (row, column) = (bit / self.row_bits(), bit % self.row_bits());
        self.product.compose(&self.row_key(row as usize), &self.columns.values(column as usize))
    }

    fn class_group(&self) -> &ClassGroup {
        self.product.classes.as_ref().expect("classes are counted")
    }
}

impl Rows for ProductRows {
    fn layout(&self) -> Layout {
        let (rows, row_words) = (self.rows.len() as u64, self.maps.row_words() as u64);
        Layout { rows: [rows; 2], row_words, bipartite: false }
    }

    fn row_maps(&self) -> RowMaps<'_> {
        RowMaps::Columns(&self.maps)
    }

    /// The starts are closed under symmetry, so each class of them has members in a stored row.
    fn starts(&self) -> Vec<u64> {
        let Product { space, row, column, .. } = &self.product;
        let bit = |start: &Values| {
            let key: Wide<4> = row.fields().pack(&row.show(&space.fields, start));
            let row = self.rows.row_of(&bytemuck::cast::<_, [u64; 4]>(key))?;
            let column = self.columns.column_of(&column.show(&space.fields, start))?;
            Some(row as u64 * self.row_bits() + column as u64)
        };
        space.starts.iter().filter_map(bit).collect()
    }

    fn edges(&self, _side: usize, row: u32, out: &mut Vec<Edge>) {
        let (bits, order) = (self.rows.symmetry_bits, self.product.space.symmetry_order());
        let unpack = |(at, &edge): (usize, &u32)| {
            let words = self.map_numbers[at * order + (edge & ((1 << bits) - 1)) as usize];
            Edge { row: edge >> bits, shuffle: Shuffle { words, ..Shuffle::default() } }
        };
        let edges = self.rows.edges(row as usize).iter().enumerate();
        if self.rows.lacks_edges {
            out.extend(edges.filter(|&(_, &edge)| edge != NO_EDGE).map(unpack));
        } else {
            out.extend(edges.map(unpack));
        }
    }

    fn edge_table(&self, _side: usize) -> Option<&EdgeTable> {
        None
    }

    fn most_edges(&self) -> usize {
        self.rows.edges(0).len()
    }

    fn describe(&self, _side: usize, bit: u64) -> String {
        (self.product.describe)(&self.state(bit))
    }

    fn table_bytes(&self) -> u64 {
        let maps = self.maps.sources.len();
        self.product.table_bytes(self.rows.len(), self.most_edges(), self.columns.len(), maps)
    }

    fn has_opposite_edges(&self) -> bool {
        self.has_opposite_edges
    }

    fn symmetry(&self) -> Option<&dyn RowSymmetry> {
        if self.product.space.symmetries.is_empty() { None } else { Some(self) }
    }

    fn stabilisers(&self) -> Option<&dyn Stabilisers> {
        if self.product.classes.is_some() { Some(self) } else { None }
    }
}

impl RowSymmetry for ProductRows {
    fn order(&self) -> usize {
        self.product.space.symmetry_order()
    }

    fn weights(&self) -> &[u16] {
        &self.rows.weights
    }

    fn describe_class(&self, bit: u64) -> Vec<String> {
        let (Coordinates { fields, symmetries, .. }, state) =
            (&self.product.space, self.state(bit));
        let class: BTreeSet<Values> =
            symmetries.iter().map(|symmetry| symmetry.image(fields, &state).collect()).collect();
        class.iter().map(|state| (self.product.describe)(state)).collect()
    }
}

impl Stabilisers for ProductRows {
    fn group_order(&self) -> u64 {
        self.class_group().order()
    }

    fn order(&self, bit: u64) -> u64 {
        self.class_group().stabiliser_order(&self.state(bit))
    }

    fn can_skip_rows(&self) -> bool {
        self.row_group.is_some()
    }

    /// What fixes a state also fixes its row key.
    fn are_trivial_in(&self, row: usize) -> bool {
        let (Some(group), Product { space, row: view, .. }) = (&self.row_group, &self.product)
        else {
            return false;
        };
        let row_key = self.row_key(row);
        let mut keys: Vec<Wide<4>> = vec![view.fields().pack(&row_key)];
        if let Some(invert) = &self.class_group().invert {
            let inverse = invert(&self.product.compose(&row_key, &self.columns.values(0)));
            keys.push(view.fields().pack(&view.show(&space.fields, &inverse)));
        }
        group.canonicalise(&mut keys)[0].stabiliser == 1 && keys.get(1) != Some(&keys[0])
    }
}
