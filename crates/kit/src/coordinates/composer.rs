//! Puts a state together from what its row key, its block and its column show.

use super::{BitFields, Values, Views};

pub struct Composer {
    coordinates: Vec<ComposedCoordinate>,
}

struct ComposedCoordinate {
    /// Its place in the row key, the block and the column, if they show anything of it.
    places: [Option<usize>; 3],
    /// For each value that the row key shows: what the block and the column can then show, ascending,
    /// each with the value of the coordinate.
    values: Vec<Vec<([u32; 2], u32)>>,
}

impl Composer {
    pub fn new(fields: &BitFields, views: &Views) -> Self {
        let coordinate = |at: usize| {
            let [rows, blocks, columns] = views.all().map(|view| view.shown_by_value(fields, at));
            let mut values =
                vec![Vec::new(); rows.iter().max().map_or(0, |&most| most as usize + 1)];
            for (value, &row) in rows.iter().enumerate() {
                values[row as usize].push(([blocks[value], columns[value]], value as u32));
            }
            values.iter_mut().for_each(|values| values.sort_unstable());
            ComposedCoordinate { places: views.all().map(|view| view.place_of(at)), values }
        };
        Self { coordinates: (0..fields.len()).map(coordinate).collect() }
    }

    /// The state with this row key, block and column. Where they disagree, the row key decides.
    pub fn compose(&self, shown: [&[u32]; 3]) -> Values {
        let value = |ComposedCoordinate { places, values }: &ComposedCoordinate| {
            let part = |view: usize| places[view].map_or(0, |place| shown[view][place]);
            let (values, wanted) = (&values[part(0) as usize], [part(1), part(2)]);
            let in_order = values.get(wanted[1] as usize).filter(|pair| pair.0 == wanted);
            let search =
                || &values[values.binary_search_by_key(&wanted, |pair| pair.0).unwrap_or(0)];
            in_order.unwrap_or_else(search).1
        };
        self.coordinates.iter().map(value).collect()
    }
}
