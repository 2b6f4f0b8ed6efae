//! The columns of a product's rows, and how each move and symmetry reorders them.

use strata_core::group::{OrderedSet, closure};
use strata_core::space::{ColumnMaps, NO_COLUMN, Wide};

use super::{BitFields, Coordinates, ImageTable, Map, Values};

/// The most bits in the key of a column.
pub const MAX_KEY_BITS: u32 = 256;
type ColumnKey = Wide<4>;

/// The image of each column, or [`NO_COLUMN`].
pub type ColumnMap = Box<[u16]>;

/// The values that the moves can give to the column coordinates.
pub struct Columns {
    fields: BitFields,
    keys: OrderedSet<[u64; 4]>,
}

impl Columns {
    /// All columns that `moves` reach from the starts of `space`. `None` if they are too many.
    pub fn new(space: &Coordinates, moves: &[Map]) -> Option<Self> {
        let fields = space.fields.clone();
        let key = |start: &Values| bytemuck::cast(fields.pack::<ColumnKey>(start));
        let (table, mut images) = (ImageTable::<ColumnKey>::new(&fields, moves), Vec::new());
        let keys =
            closure(space.starts.iter().map(key), usize::from(NO_COLUMN) - 1, |&key, out| {
                table.apply_allowed(&fields, bytemuck::cast(key), &mut images, |_| {});
                out.extend(images.drain(..).map(bytemuck::cast::<_, [u64; 4]>));
            })?;
        Some(Self { fields, keys })
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn values(&self, column: usize) -> Values {
        self.fields.unpack_words(&self.keys[column])
    }

    pub fn column_of(&self, key: ColumnKey) -> Option<usize> {
        self.keys.get_index_of(&bytemuck::cast::<ColumnKey, [u64; 4]>(key))
    }

    /// The table of each of `maps`.
    pub fn tables(&self, maps: &[Map]) -> Vec<ColumnMap> {
        let mut tables = vec![ColumnMap::from(vec![NO_COLUMN; self.len()]); maps.len()];
        let image_table = ImageTable::<ColumnKey>::new(&self.fields, maps);
        let (mut images, mut allowed) = (Vec::new(), Vec::new());
        for (column, &key) in self.keys.iter().enumerate() {
            let note = |map| allowed.push(map);
            image_table.apply_allowed(&self.fields, bytemuck::cast(key), &mut images, note);
            for (map, image) in allowed.drain(..).zip(images.drain(..)) {
                let found = self.keys.get_index_of(&bytemuck::cast::<_, [u64; 4]>(image));
                tables[map][column] = found.map_or(NO_COLUMN, |found| found as u16);
            }
        }
        tables
    }
}

/// Merges the moves that do the same to the rows and are allowed in different columns, since one
/// pull then serves them all. A move is its row map and its column table.
pub fn merge_disjoint(moves: impl Iterator<Item = (Map, ColumnMap)>) -> Vec<(Map, ColumnMap)> {
    let mut merged: Vec<(Map, ColumnMap)> = Vec::new();
    for (map, table) in moves {
        let fits = |(known, entries): &&mut (Map, ColumnMap)| {
            let agree = |(&a, &b): (&u16, &u16)| a == b || a == NO_COLUMN || b == NO_COLUMN;
            *known == map && entries.iter().zip(&table).all(agree)
        };
        match merged.iter_mut().find(fits) {
            Some((_, entries)) => entries.iter_mut().zip(&table).for_each(|(a, &b)| *a = b.min(*a)),
            None => merged.push((map, table)),
        }
    }
    merged
}

/// The distinct maps that undo one of `moves` and then apply one of `symmetries`, and the number of
/// the map for each such pair.
pub fn compose(
    columns: usize,
    moves: &[ColumnMap],
    symmetries: &[ColumnMap],
) -> (ColumnMaps, Vec<u16>) {
    let identity: ColumnMap = (0..columns as u16).collect();
    let symmetries =
        if symmetries.is_empty() { std::slice::from_ref(&identity) } else { symmetries };
    let mut maps = OrderedSet::<ColumnMap>::from_iter([identity.clone()]);
    let mut numbers = Vec::new();
    for undone in moves {
        for symmetry in symmetries {
            let source = |&column: &u16| *symmetry.get(usize::from(column)).unwrap_or(&NO_COLUMN);
            numbers.push(maps.insert_full(undone.iter().map(source).collect()).0 as u16);
        }
    }
    (ColumnMaps { columns, sources: maps.into_iter().collect() }, numbers)
}
