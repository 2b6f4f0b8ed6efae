//! Rows for the dense engine, from any split of the coordinates into three parts that move
//! independently. One part is the *row key*, one selects the block of the row, and one the column of
//! the block. Most rows are a single block.
//!
//! Under symmetry only the least row key of each class has a row. Undoing a move, and then applying
//! the symmetry that leads to such a key, is again a fixed map of the row's bits.

use std::collections::HashSet;
use std::sync::Arc;

use strata_core::error::Result;
use strata_core::group::OrderedSet;
use strata_core::machine::Resources;
use strata_core::machine::cancel::CancelToken;
use strata_core::space::{ColumnMaps, Dense, DenseKind, DenseShape, Layout, RowKind, Wide};

use super::columns::{self, ColumnMap, Columns, Tables};
use super::composer::Composer;
use super::fibres::Fibres;
use super::product_rows::{Axis, ProductRows};
use super::pull_maps::PullMaps;
use super::row_classes::{self, RowClasses, RowSearch};
use super::split::{self, Split};
use super::{
    BitFields, ClassGroup, Coordinates, LeastImage, Map, MoveNotation, StartSet, Values, View,
};

/// Rules that no move table holds. Given a move and the state that it, or its inverse, leads to,
/// this may forbid the move or replace the state. It must depend only on the row key.
pub type RowRules = Arc<dyn Fn(usize, &mut Values) -> bool + Send + Sync>;

/// What the row key, the block and the column show. Together they determine the state, and each
/// forbidden value must be seen by one of them.
#[derive(Clone)]
pub struct Views {
    pub row: View,
    pub block: View,
    pub column: View,
}

impl Views {
    pub fn all(&self) -> [&View; 3] {
        [&self.row, &self.block, &self.column]
    }

    /// Whether their keys are short enough.
    pub fn fit(&self) -> bool {
        let [row, block, column] = self.all().map(|view| view.fields().bits());
        row <= row_classes::MAX_KEY_BITS && block.max(column) <= columns::MAX_KEY_BITS
    }

    /// Whether a `symmetry` acts on the row key, on the block, and on the column of any given block.
    pub fn are_kept_by(&self, fields: &BitFields, symmetry: &Map) -> bool {
        let acts = |view: &View| view.project(fields, symmetry).is_some();
        let sizes = self.block.fields();
        // Each coordinate is mapped by itself, so it is enough to give all of them each value at once.
        let acts_given = |value: u32| {
            let block = Values::from_iter((0..sizes.len()).map(|at| value % sizes.size(at)));
            self.column.project_given(fields, symmetry, &self.block, &block).is_some()
        };
        let values = (0..sizes.len()).map(|at| sizes.size(at)).max().unwrap_or(1);
        acts(&self.row) && acts(&self.block) && (0..values).all(acts_given)
    }
}

/// A space and its split.
#[derive(Clone)]
pub struct Product {
    /// Its moves must be injective and act on each view, and its symmetries must keep the views.
    pub space: Coordinates,
    pub views: Views,
    pub split: Split,
    pub rules: Option<RowRules>,
    /// The group under which classes are counted, if they are.
    pub classes: Option<ClassGroup>,
    /// Whether the row key of a state determines that of its inverse.
    pub inverts_row_keys: bool,
    pub notation: Arc<dyn MoveNotation>,
    /// The states of layer 0, if those are not the starts of the space.
    pub start_set: Option<StartSet>,
}

/// The columns or the blocks, with what the inverse of each move does to them.
struct Listed {
    values: Columns,
    undone: Vec<ColumnMap>,
}

/// The moves whose edges the rows have: what their inverses do to the row keys, the blocks and the
/// columns.
struct Undone {
    rows: Vec<Map>,
    blocks: Vec<ColumnMap>,
    columns: Vec<ColumnMap>,
}

fn inverse_moves(part: &Coordinates) -> Vec<Map> {
    part.moves.iter().map(|map| map.inverse(&part.fields).expect("an injective move")).collect()
}

impl Product {
    /// An estimate of the shape of what [`build`](Self::build) returns.
    pub fn shape(&self) -> DenseShape {
        let (rows, moves) = (self.split.rows(), self.space.moves.len());
        let [blocks, columns] = [self.split.blocks, self.split.columns].map(|size| size as usize);
        let (maps, row_words) =
            (self.split.maps() as usize + 1, blocks * ColumnMaps::words_for(columns));
        let layout =
            Layout { rows: [rows as u64; 2], row_words: row_words as u64, bipartite: false };
        let kind = DenseKind::Rows { most_edges: moves, kind: RowKind::Columns { maps, blocks } };
        let block_entries = self.split.block_entries() as usize;
        DenseShape {
            table_bytes: self.table_bytes(rows as usize, moves, columns, maps, block_entries),
            build_nanos: split::build_nanos(rows * moves as f64, (maps * columns) as f64),
            symmetry_order: self.space.symmetry_order(),
            tests_every_state: self.classes.is_some() && self.row_symmetries().is_none(),
            ..DenseShape::new(layout, kind)
        }
    }

    fn table_bytes(
        &self,
        rows: usize,
        moves: usize,
        columns: usize,
        maps: usize,
        block_entries: usize,
    ) -> u64 {
        RowClasses::bytes(rows as u64, self.views.row.fields().bits(), moves)
            + (columns * (2 * maps + 64) + 4 * block_entries) as u64
    }

    /// How the symmetries of the counted classes act on row keys, if they do.
    fn row_symmetries(&self) -> Option<Vec<Map>> {
        let (group, fields) = (self.classes.as_ref()?, &self.space.fields);
        let project = |symmetry| self.views.row.project(fields, symmetry);
        let inverts_rows = group.invert.is_none() || self.inverts_row_keys;
        (group.normalise.is_none() && inverts_rows)
            .then(|| group.symmetries.iter().map(project).collect())?
    }

    /// `None` if there are more rows, blocks or columns than the split has promised.
    pub fn build(self, resources: Resources, cancel: &CancelToken) -> Result<Option<Dense>> {
        let (Some(blocks), Some(columns)) =
            (self.list(&self.views.block), self.list(&self.views.column))
        else {
            return Ok(None);
        };
        let row_space = self.space.project(&self.views.row);
        let undone = self.useful_moves(&row_space, blocks.undone, columns.undone);
        let (blocks, columns) = (blocks.values, columns.values);
        let composer = Composer::new(&self.space.fields, &self.views);
        let with_row_key =
            |key: &[u32]| composer.compose([key, &blocks.values(0), &columns.values(0)]);
        let Some(rows) =
            self.list_rows(&row_space, &undone.rows, &with_row_key, resources, cancel)?
        else {
            return Ok(None);
        };

        let has_inverses = |maps: &[Map], fields| {
            let known: HashSet<&Map> = maps.iter().collect();
            let has_inverse =
                |map: &Map| map.inverse(fields).is_some_and(|back| known.contains(&back));
            self.rules.is_none() && maps.iter().all(has_inverse)
        };
        let has_opposite_edges = has_inverses(&undone.rows, &row_space.fields);
        let is_reversible = has_inverses(&self.space.moves, &self.space.fields);
        let moves = undone.rows.len();
        let Some((pulls, [blocks, columns])) = self.pull_maps(&rows, undone, blocks, columns)
        else {
            return Ok(None);
        };
        let ColumnMaps { columns: width, sources, block_sources } = &pulls.maps;
        let block_entries = block_sources.len() * pulls.maps.blocks();
        let least_image = |maps: &[Map]| LeastImage::new(&row_space.fields, maps);
        Ok(Some(Dense::Rows(Box::new(ProductRows {
            table_bytes: self.table_bytes(rows.len(), moves, *width, sources.len(), block_entries),
            least: (!row_space.symmetries.is_empty()).then(|| least_image(&row_space.symmetries)),
            row_group: self.row_symmetries().map(|maps| least_image(&maps)),
            space: self.space,
            views: self.views,
            notation: self.notation,
            class_group: self.classes,
            start_set: self.start_set,
            composer,
            rows,
            blocks,
            columns,
            pulls,
            has_opposite_edges,
            is_reversible,
        }))))
    }

    /// The values that the moves can give to what `view` shows. `None` if they are too many.
    fn list(&self, view: &View) -> Option<Listed> {
        let part = self.space.project_moves(view);
        let inverses = inverse_moves(&part);
        let values = Columns::new(&part, &[&inverses[..], &part.moves].concat())?;
        Some(Listed { undone: values.tables(&inverses), values })
    }

    /// Without rules, which know the moves by their numbers, this drops and merges moves.
    fn useful_moves(
        &self,
        rows: &Coordinates,
        blocks: Vec<ColumnMap>,
        columns: Vec<ColumnMap>,
    ) -> Undone {
        let all = inverse_moves(rows).into_iter().zip(blocks).zip(columns);
        let is_useful = |((row, block), column): &((Map, ColumnMap), ColumnMap)| {
            columns::moves_any(column)
                || columns::moves_any(block)
                || !row.is_identity(&rows.fields)
        };
        let ((rows, blocks), columns) = match self.rules {
            Some(_) => all.collect(),
            None => columns::merge_disjoint(all.filter(is_useful)).into_iter().collect(),
        };
        Undone { rows, blocks, columns }
    }

    /// The rows with an edge for each of the `undone` moves. `with_row_key` gives some state of a row.
    fn list_rows(
        &self,
        rows: &Coordinates,
        undone: &[Map],
        with_row_key: &(dyn Fn(&[u32]) -> Values + Sync),
        resources: Resources,
        cancel: &CancelToken,
    ) -> Result<Option<RowClasses>> {
        // The inverse moves alone reach every row key, unless forbidden moves block the way.
        let is_lacking = |map: &&Map| {
            self.rules.is_some()
                || map.is_partial() && !undone.contains(map) && !map.is_identity(&rows.fields)
        };
        let maps: Vec<Map> =
            undone.iter().chain(rows.moves.iter().filter(is_lacking)).cloned().collect();
        let adjust = |map: usize, row_key: &mut Values| {
            let mut state = with_row_key(row_key);
            let is_allowed = self.rules.iter().all(|rules| rules(map % undone.len(), &mut state));
            *row_key = self.views.row.show(&self.space.fields, &state);
            is_allowed
        };
        let search = RowSearch {
            space: rows,
            maps: &maps,
            edges_per_row: undone.len(),
            adjust: if self.rules.is_some() { Some(&adjust) } else { None },
            most_rows: RowClasses::max_rows(rows.symmetry_order()).min(self.most_rows()),
            resources,
            cancel,
        };
        search.run()
    }

    /// The maps of the pulls, and the blocks and the columns that each row has.
    fn pull_maps(
        &self,
        rows: &RowClasses,
        undone: Undone,
        blocks: Columns,
        columns: Columns,
    ) -> Option<(PullMaps, [Axis; 2])> {
        let (fields, Views { block, column, .. }) = (&self.space.fields, &self.views);
        let mut column_symmetries = OrderedSet::default();
        let variants_of = |symmetry: &Map| -> Vec<usize> {
            let mut number = |map: Map| column_symmetries.insert_full(map).0;
            let given = |at| column.project_given(fields, symmetry, block, &blocks.values(at));
            match column.project(fields, symmetry) {
                Some(map) => vec![number(map); blocks.len()],
                None => (0..blocks.len())
                    .map(|at| number(given(at).expect("it keeps the views")))
                    .collect(),
            }
        };
        let variants: Vec<Vec<usize>> = self.space.symmetries.iter().map(variants_of).collect();
        let tables = |values: &Columns, undone, symmetries: &[Map]| Tables {
            columns: values.len(),
            undone,
            symmetries: values.tables(symmetries),
        };
        let (pulls, fibres) = if block.fields().len() == 0 {
            let of_symmetry = |variants: &Vec<usize>| column_symmetries[variants[0]].clone();
            let symmetries = Vec::from_iter(variants.iter().map(of_symmetry));
            let tables = tables(&columns, undone.columns, &symmetries);
            let fibres = self.fibres(rows, column, &columns, &tables);
            let pulls = PullMaps::of_columns(&tables, &fibres);
            (pulls, [Fibres::single(1), fibres])
        } else {
            let block_tables =
                tables(&blocks, undone.blocks, &self.space.project(block).symmetries);
            let column_tables =
                tables(&columns, undone.columns, &Vec::from_iter(column_symmetries));
            let fibres = self.fibres(rows, block, &blocks, &block_tables);
            let pulls = PullMaps::of_blocks(&block_tables, &fibres, &column_tables, &variants)?;
            (pulls, [fibres, Fibres::single(columns.len())])
        };
        let [of_blocks, of_columns] = fibres;
        Some((
            pulls,
            [
                Axis { values: blocks, fibres: of_blocks },
                Axis { values: columns, fibres: of_columns },
            ],
        ))
    }

    /// The fibres of the `values` that `view` shows.
    fn fibres(&self, rows: &RowClasses, view: &View, values: &Columns, tables: &Tables) -> Fibres {
        let single = || Fibres::single(values.len());
        if !self.split.workload.is_compact() || rows.lacks_edges || !tables.are_total() {
            return single();
        }
        let fields = &self.space.fields;
        let locate = |start: &Values| {
            let key: Wide<4> = self.views.row.key(fields, start);
            let row = rows.row_of(&bytemuck::cast::<_, [u64; 4]>(key))?;
            Some((row, values.column_of(view.key(fields, start))? as u16))
        };
        let starts = Vec::from_iter(self.space.starts.iter().filter_map(locate));
        let fibres = Fibres::find(tables, rows, &starts);
        let pulls = fibres.count() * tables.undone.len() * self.space.symmetry_order();
        if pulls <= u16::MAX.into() { fibres } else { single() }
    }

    /// Moves that are sometimes forbidden can reach row keys that no state has, so the split's bound
    /// holds only for the coordinates' own sizes.
    fn most_rows(&self) -> usize {
        let fields = self.views.row.fields();
        (0..fields.len()).fold(1, |rows: usize, at| rows.saturating_mul(fields.size(at) as usize))
    }
}
