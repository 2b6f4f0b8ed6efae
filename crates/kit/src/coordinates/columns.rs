//! The columns of a product's rows, and how each move and symmetry reorders them. The blocks of a row
//! are listed in the same way.

use strata_core::group::{OrderedSet, closure};
use strata_core::space::{NO_COLUMN, Wide};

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
                table.apply_allowed(bytemuck::cast(key), &mut images, |_| {});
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
            image_table.apply_allowed(bytemuck::cast(key), &mut images, note);
            for (map, image) in allowed.drain(..).zip(images.drain(..)) {
                let found = self.keys.get_index_of(&bytemuck::cast::<_, [u64; 4]>(image));
                tables[map][column] = found.map_or(NO_COLUMN, |found| found as u16);
            }
        }
        tables
    }
}

/// What the pulls do to some columns: each undoes a move, and then applies a symmetry.
pub struct Tables {
    pub columns: usize,
    pub undone: Vec<ColumnMap>,
    /// Empty if the identity is the only symmetry.
    pub symmetries: Vec<ColumnMap>,
}

impl Tables {
    /// The column from which a pull takes `column`, or [`NO_COLUMN`].
    #[inline(always)]
    pub fn source(&self, undone: usize, symmetry: usize, column: u16) -> u16 {
        let before = self.undone[undone][usize::from(column)];
        let image = |images: &ColumnMap| *images.get(usize::from(before)).unwrap_or(&NO_COLUMN);
        self.symmetries.get(symmetry).map_or(before, image)
    }

    /// True if every column has a source under every pull.
    pub fn are_total(&self) -> bool {
        self.undone.iter().chain(&self.symmetries).all(|map| !map.contains(&NO_COLUMN))
    }
}

/// Whether a table takes some column to another.
pub fn moves_any(table: &ColumnMap) -> bool {
    (0..).zip(table).any(|(at, &from)| from != at && from != NO_COLUMN)
}

/// Merges the moves that do the same to all else and are allowed in different columns, since one pull
/// then serves them all. A move is what it does to all else, and its column table.
pub fn merge_disjoint<T: PartialEq>(
    moves: impl Iterator<Item = (T, ColumnMap)>,
) -> Vec<(T, ColumnMap)> {
    let mut merged: Vec<(T, ColumnMap)> = Vec::new();
    for (rest, table) in moves {
        let fits = |(known, entries): &&mut (T, ColumnMap)| {
            let agree = |(&a, &b): (&u16, &u16)| a == b || a == NO_COLUMN || b == NO_COLUMN;
            *known == rest && entries.iter().zip(&table).all(agree)
        };
        match merged.iter_mut().find(fits) {
            Some((_, entries)) => entries.iter_mut().zip(&table).for_each(|(a, &b)| *a = b.min(*a)),
            None => merged.push((rest, table)),
        }
    }
    merged
}
