//! Matrices by move tables. A move acts on each column alone, so each column is a coordinate, whose
//! values are the vectors that it can become.

use std::sync::Arc;

use strata_core::group::{OrderedSet, closure};
use strata_core::space::Vector;
use strata_kit::Definition;
use strata_kit::by_tables::ByTables;
use strata_kit::coordinates::{
    BitFields, Coordinates, KeyedCoordinates, Map, MoveNotation, Values,
};

use super::arithmetic::{Column, Matrix, columns, of_columns};
use super::group::{Group, write};

struct Columns {
    group: Arc<Group>,
    /// The values of each column, ascending.
    alphabets: Vec<OrderedSet<Column>>,
}

impl Columns {
    fn matrix(&self, state: &[u32]) -> Matrix {
        let columns = self.alphabets.iter().zip(state).map(|(all, &at)| &all[at as usize]);
        of_columns(&Vec::from_iter(columns))
    }

    fn values(&self, matrix: &Matrix) -> Option<Values> {
        self.alphabets
            .iter()
            .zip(columns(matrix))
            .map(|(all, column)| Some(all.get_index_of(&column)? as u32))
            .collect()
    }
}

impl MoveNotation for Columns {
    fn write(&self, state: &[u32]) -> String {
        write(&self.matrix(state))
    }

    fn read(&self, text: &str) -> Option<Values> {
        self.values(&self.group.parse(text).ok()?)
    }

    fn vector(&self, state: &[u32]) -> Vector {
        self.group.vector(&self.matrix(state)).expect("tables have a small modulus")
    }

    fn coordinates(&self, vector: &[u32]) -> Option<Values> {
        self.values(&self.group.of_vector(vector))
    }

    fn move_name(&self, _state: &[u32], number: usize) -> String {
        self.group.names[number].clone()
    }
}

/// The memory that one value of a column takes in its alphabet.
pub fn bytes_of_value(group: &Group) -> u64 {
    80 + 8 * group.shape().0 as u64
}

/// How many entries the tables of all moves may have in so much `memory`.
pub fn entries_within(group: &Group, memory: u64) -> usize {
    let moves = group.moves.len() as u64;
    let per_value =
        bytes_of_value(group) + moves * ByTables::entry_bytes(KeyedCoordinates::MAX_BITS);
    (memory / per_value * moves) as usize
}

/// The vectors that the moves make of `seeds`, ascending. `None` if they are more than `most`.
fn orbit(
    seeds: impl Iterator<Item = Column>,
    group: &Group,
    most: usize,
) -> Option<OrderedSet<Column>> {
    let mut found = closure(seeds, most, |column, out| {
        out.extend(group.moves.iter().filter_map(|matrix| group.ring.times(matrix, column)));
    })?;
    found.sort_unstable();
    Some(found)
}

/// The tables of all moves, unless they have more than so many `entries` or make too long a key.
pub fn tables(definition: &Definition, group: &Arc<Group>, entries: usize) -> Option<ByTables> {
    let Group { ring, moves, starts, goals, graph, .. } = &**group;
    let (mut values_left, mut alphabets) = (entries / moves.len().max(group.shape().0), Vec::new());
    for at in 0..group.shape().1 {
        let seeds = starts.iter().chain(goals).filter_map(|matrix| columns(matrix).nth(at));
        alphabets.push(orbit(seeds, group, values_left)?);
        values_left -= alphabets[at].len();
    }
    let fields = BitFields::new(alphabets.iter().map(|alphabet| alphabet.len() as u32));
    let map = |matrix: &Matrix| {
        Map::in_place(&fields, |at, value| {
            let image = ring.times(matrix, &alphabets[at][value as usize]);
            image.and_then(|image| alphabets[at].get_index_of(&image)).expect("an orbit") as u32
        })
    };
    let moves = moves.iter().map(map).collect();
    let states = alphabets.iter().map(|alphabet| alphabet.len() as f64).product();
    let notation = Arc::new(Columns { group: Arc::clone(group), alphabets });
    let values = |all: &[Matrix]| all.iter().filter_map(|matrix| notation.values(matrix)).collect();
    let space = Coordinates { fields, moves, starts: values(starts), symmetries: Vec::new() };
    ByTables::new(definition, (space, values(goals)), *graph, states, notation).ok()
}
