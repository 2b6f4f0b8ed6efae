//! Groups of matrices modulo m. A move multiplies the state from the left, and so acts on each of its
//! columns alone. Each column is a coordinate, whose values are the vectors that it can become.

mod arithmetic;
mod file;

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;
use num_bigint::BigUint;

use super::by_tables::{ByTables, TablePuzzle};
use super::grid::split_words;
use super::instance::Notation;
use super::options::read_numbers;
use super::picture::Picture;
use super::{Definition, Instance, Replay, choose, file_name, read_state, read_states};
use crate::coordinates::{BitFields, Coordinates, Map, MoveNotation, Values};
use crate::error::{Error, Result, refuse};
use crate::space::{Graph, Vector, VectorForm};
use arithmetic::{Column, columns, inverse, of_columns, times};
use file::{Generators, Matrix, identity};

/// The most entries in the tables of all moves.
const MAX_TABLE_ENTRIES: usize = 1 << 24;

struct Group {
    modulus: u32,
    generators: Vec<(String, Matrix)>,
    /// The generator of each move, and whether it is inverted.
    moves: Vec<(usize, bool)>,
    has_inverses: bool,
    /// The values of each column, ascending.
    alphabets: Vec<IndexSet<Column>>,
    goals: Vec<Matrix>,
}

fn write(matrix: &Matrix) -> String {
    let row = |row: &Vec<u32>| row.iter().map(u32::to_string).collect::<Vec<_>>().join(" ");
    matrix.iter().map(row).collect::<Vec<_>>().join(" / ")
}

impl Group {
    fn parse(&self, text: &str) -> Result<Matrix, String> {
        let matrix = file::read_state(text, self.goals[0].len(), self.modulus)?;
        let (found, wanted) = (matrix[0].len(), self.goals[0][0].len());
        if found == wanted {
            Ok(matrix)
        } else {
            Err(format!("it has {found} columns, and the goal has {wanted}"))
        }
    }

    fn matrix(&self, state: &[u32]) -> Matrix {
        of_columns(&Vec::from_iter(
            self.alphabets.iter().zip(state).map(|(all, &at)| &all[at as usize]),
        ))
    }

    fn values(&self, matrix: &Matrix) -> Option<Values> {
        self.alphabets
            .iter()
            .zip(columns(matrix))
            .map(|(all, column)| Some(all.get_index_of(&column)? as u32))
            .collect()
    }
}

impl MoveNotation for Group {
    fn write(&self, state: &[u32]) -> String {
        write(&self.matrix(state))
    }

    fn read(&self, text: &str) -> Option<Values> {
        self.values(&self.parse(text).ok()?)
    }

    fn vector(&self, state: &[u32]) -> Vector {
        self.matrix(state).concat()
    }

    fn coordinates(&self, vector: &[u32]) -> Option<Values> {
        self.values(&vector.chunks(self.alphabets.len()).map(Vec::from).collect())
    }

    fn move_name(&self, _state: &[u32], number: usize) -> String {
        let (generator, is_inverted) = self.moves[number];
        self.generators[generator].0.clone() + if is_inverted { "'" } else { "" }
    }
}

impl Notation for Group {
    fn generators(&self) -> Vec<String> {
        self.generators.iter().map(|generator| generator.0.clone()).collect()
    }

    fn replay(&self, start: &str, moves: &str) -> Result<Replay> {
        let (mut state, mut length) = (read_state("`start()`", start, |text| self.parse(text))?, 0);
        for name in split_words(moves) {
            length += 1;
            let inverted = ["'", "’", "^-1"]
                .iter()
                .find_map(|suffix| name.strip_suffix(suffix))
                .filter(|_| self.has_inverses);
            let found =
                self.generators.iter().find(|generator| generator.0 == inverted.unwrap_or(name));
            let matrix = found.and_then(|(_, matrix)| {
                if inverted.is_some() {
                    inverse(matrix, self.modulus)
                } else {
                    Some(matrix.clone())
                }
            });
            let Some(matrix) = matrix else {
                refuse!(
                    "move {length} ({name}) is none of the moves in use, which are {}",
                    Notation::generators(self).join(" ")
                );
            };
            state = of_columns(&Vec::from_iter(
                columns(&state).map(|column| times(&matrix, &column, self.modulus)),
            ));
        }
        Ok(Replay { end: write(&state), length, solved: self.goals.contains(&state) })
    }

    fn picture(&self, state: &str) -> Option<Picture> {
        let label = |entry: u32| (entry != 0).then(|| entry.to_string());
        Some(Picture::of_tiles(
            self.parse(state).ok()?.into_iter().map(|row| row.into_iter().map(label)),
        ))
    }
}

pub fn open_family(argument: Option<&str>, mut given: Definition) -> Result<Box<dyn Instance>> {
    let (name, numbers) = (super::options::family(&given.name), read_numbers(argument));
    let generators =
        file::family(&name, &numbers).or_else(|needs| refuse!("{:?} needs {needs}", given.name))?;
    let order = |size: usize| {
        (0..size).map(|rank| (BigUint::from(1u32) << size) - (1u32 << rank)).product()
    };
    let is_whole = given.moves.is_empty()
        && given.starts.iter().all(|start| *start == write(&identity(numbers[0])));
    given.name = super::options::member_name(&name, &numbers);
    open(generators, numbers[0], given, (name == "cnot" && is_whole).then(|| order(numbers[0])))
}

pub fn open_file(_: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    let generators = file::read(given.text.as_deref().unwrap_or_default())
        .map_err(|(line, cause)| Error::Input(format!("{}:{line}: {cause}", given.name)))?;
    let size = generators.named[0].1.len();
    open(generators, size, Definition { name: file_name(&given.name), ..given }, None)
}

/// The vectors that `moves` make of `seeds`, ascending. `None` if they are more than `most`.
fn orbit(
    seeds: impl Iterator<Item = Column>,
    moves: &[Matrix],
    modulus: u32,
    most: usize,
) -> Option<IndexSet<Column>> {
    let (mut found, mut next): (IndexSet<Column>, _) = (seeds.collect(), 0);
    while let Some(column) = found.get_index(next).cloned() {
        found.extend(moves.iter().map(|matrix| times(matrix, &column, modulus)));
        next += 1;
        if found.len() > most {
            return None;
        }
    }
    found.sort_unstable();
    Some(found)
}

fn open(
    Generators { modulus, mut named }: Generators,
    size: usize,
    given: Definition,
    states: Option<BigUint>,
) -> Result<Box<dyn Instance>> {
    let name = &given.name;
    Definition { moves: Vec::new(), no_inverses: false, ..given.clone() }.refuse_generators()?;
    choose("`heuristic()`", given.heuristic.as_deref(), &["none"])?;
    let chosen: Vec<&str> = given.moves.iter().flat_map(|names| split_words(names)).collect();
    if let Some(unknown) =
        chosen.iter().find(|&&chosen| named.iter().all(|known| known.0 != chosen))
    {
        refuse!("`moves()`: {name} has no generator {unknown:?}");
    }
    named.retain(|generator| chosen.is_empty() || chosen.contains(&&*generator.0));

    let (mut matrices, mut moves): (Vec<Matrix>, Vec<_>) =
        (0..).zip(&named).map(|(at, one)| (one.1.clone(), (at, false))).unzip();
    for (at, (generator, matrix)) in named.iter().enumerate().filter(|_| !given.no_inverses) {
        let Some(inverse) = inverse(matrix, modulus) else {
            refuse!("{name}: {generator} has no inverse modulo {modulus}; use `no_inverses()`");
        };
        if !matrices.contains(&inverse) {
            matrices.push(inverse);
            moves.push((at, true));
        }
    }
    let known: HashSet<&Matrix> = matrices.iter().collect();
    let is_reversible = matrices
        .iter()
        .all(|matrix| inverse(matrix, modulus).is_some_and(|inverse| known.contains(&inverse)));

    let read = |text: &str| file::read_state(text, size, modulus);
    let starts = read_states("`start()`", &given.starts, identity(size), read)?;
    let width = starts[0][0].len();
    let unit =
        (0..size).map(|row| (0..width).map(|column| u32::from(row == column)).collect()).collect();
    let goals = read_states("`goal()`", &given.goals, unit, read)?;
    if starts.iter().chain(&goals).any(|matrix| matrix[0].len() != width) {
        refuse!("all starts and goals of {name} need the same number of columns");
    }
    let most = MAX_TABLE_ENTRIES / matrices.len().max(size) / width;
    let mut alphabets: Vec<IndexSet<Column>> = Vec::new();
    for at in 0..width {
        let seeds = starts.iter().chain(&goals).filter_map(|matrix| columns(matrix).nth(at));
        let Some(alphabet) = orbit(seeds, &matrices, modulus, most) else {
            refuse!("{name} is too large: a column takes more than {most} values");
        };
        alphabets.push(alphabet);
    }
    let fields = BitFields::new(alphabets.iter().map(|alphabet| alphabet.len() as u32));
    let map = |matrix: &Matrix| {
        Map::in_place(&fields, |at, value| {
            alphabets[at]
                .get_index_of(&times(matrix, &alphabets[at][value as usize], modulus))
                .expect("an orbit") as u32
        })
    };
    let maps = matrices.iter().map(map).collect();

    let definition = Definition {
        metric: Some(choose("`metric()`", given.metric.as_deref(), &["quarter"])?.into()),
        moves: named
            .iter()
            .filter(|_| !chosen.is_empty())
            .map(|generator| generator.0.clone())
            .collect(),
        starts: starts.iter().map(write).collect(),
        goals: goals.iter().map(write).collect(),
        heuristic: None,
        ..given.clone()
    };
    let at_most = alphabets.iter().map(|alphabet| alphabet.len() as f64).product();
    let group = Arc::new(Group {
        modulus,
        generators: named,
        moves,
        has_inverses: !given.no_inverses,
        alphabets,
        goals,
    });
    let values = |all: &[Matrix]| all.iter().filter_map(|matrix| group.values(matrix)).collect();
    let space =
        Coordinates { fields, moves: maps, starts: values(&starts), symmetries: Vec::new() };
    let graph = if is_reversible { Graph::Reversible } else { Graph::Directed };
    let tables = ByTables::new(
        &definition,
        (space, values(&group.goals)),
        graph,
        at_most,
        Arc::clone(&group) as _,
    )?;
    let is_group = starts == [identity(size)]
        && matrices.iter().all(|matrix| inverse(matrix, modulus).is_some());
    let form = VectorForm::of_numbers(vec![modulus.into(); size * width]);
    Ok(Box::new(TablePuzzle {
        definition,
        tables,
        notation: group,
        form,
        states,
        is_group,
        unsolvability_reason: None,
    }))
}
