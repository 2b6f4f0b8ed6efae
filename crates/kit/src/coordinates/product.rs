//! Rows for the dense engine, from any split of the coordinates into two parts that move
//! independently. One part is the *row key*, and the other selects the column.
//!
//! Under symmetry only the least row key of each class has a row. Undoing a move, and then applying
//! the symmetry that leads to such a key, is again a fixed map of the columns.

use std::collections::HashSet;
use std::sync::Arc;

use strata_core::error::Result;
use strata_core::machine::Resources;
use strata_core::machine::cancel::CancelToken;
use strata_core::space::{ColumnMaps, Dense, DenseKind, DenseShape, Layout, NO_COLUMN, RowKind};

use super::columns::{self, ColumnMap, Columns};
use super::product_rows::{Composer, ProductRows};
use super::row_classes::{self, RowClasses, RowSearch};
use super::split::{self, Split};
use super::{ClassGroup, Coordinates, LeastImage, Map, MoveNotation, Values, View};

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
    pub notation: Arc<dyn MoveNotation>,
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
        let is_useful = |(map, table): &(Map, ColumnMap)| {
            let moves_column = (0..).zip(table).any(|(at, &from)| from != at && from != NO_COLUMN);
            moves_column || !map.is_identity(&rows.fields)
        };
        let (mut maps, tables): (Vec<Map>, Vec<ColumnMap>) = match self.rules {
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
        let composer = Composer::new(&self.space.fields, &self.row, &self.column);
        let any_column = all_columns.values(0);
        let adjust = |map: usize, row_key: &mut Values| {
            let mut state = composer.compose(row_key, &any_column);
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
        let table_bytes =
            self.table_bytes(classes.len(), edges_per_row, all_columns.len(), maps.sources.len());
        let least =
            (!rows.symmetries.is_empty()).then(|| LeastImage::new(&rows.fields, &rows.symmetries));
        let Self { space, row, column, classes: class_group, notation, .. } = self;
        Ok(Some(Dense::Rows(Box::new(ProductRows {
            space,
            row,
            column,
            composer,
            notation,
            class_group,
            rows: classes,
            columns: all_columns,
            maps,
            map_numbers,
            least,
            row_group,
            has_opposite_edges,
            table_bytes,
        }))))
    }

    /// Moves that are sometimes forbidden can reach row keys that no state has, so the split's bound
    /// holds only for the coordinates' own sizes.
    fn most_rows(&self) -> usize {
        let fields = self.row.fields();
        (0..fields.len()).fold(1, |rows: usize, at| rows.saturating_mul(fields.size(at) as usize))
    }
}
