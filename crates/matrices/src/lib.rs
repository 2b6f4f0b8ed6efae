//! Groups of matrices modulo m. A move multiplies the state from the left. It does so by a table for
//! each column where those tables are small, and otherwise by arithmetic on the entries.

mod arithmetic;
mod columns;
mod entries;
mod file;

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use num_bigint::BigUint;
use strata_core::error::{Error, Result, refuse};
use strata_core::machine::Resources;
use strata_core::machine::cancel::CancelToken;
use strata_core::space::{AnySpace, Dense, DenseShape, Graph, VectorForm};
use strata_kit::by_tables::{ByTables, MAX_SYMMETRY_ENTRIES, too_many_symmetries};
use strata_kit::grid::split_words;
use strata_kit::instance::{Capabilities, DenseEncoding, Notation, Size, Solvability, Symmetry};
use strata_kit::options::read_numbers;
use strata_kit::picture::Picture;
use strata_kit::{
    Definition, Encoding, Instance, Purpose, Replay, choose, file_name, read_state, read_states,
};

use arithmetic::{inverse, product};
use file::{Generators, Matrix, identity};

/// The most entries in the tables of all moves.
const MAX_TABLE_ENTRIES: usize = 1 << 24;

#[derive(Clone)]
struct Group {
    modulus: u32,
    generators: Vec<(String, Matrix)>,
    /// The matrix of each move, and its name.
    moves: Vec<Matrix>,
    names: Vec<String>,
    has_inverses: bool,
    graph: Graph,
    starts: Vec<Matrix>,
    goals: Vec<Matrix>,
}

struct MatrixPuzzle {
    definition: Definition,
    group: Arc<Group>,
    /// `None` if the keys hold the entries.
    tables: OnceLock<Option<ByTables>>,
    /// What theory knows.
    states: Option<BigUint>,
    is_invertible: bool,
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

    /// The rows and the columns of a state.
    fn shape(&self) -> (usize, usize) {
        (self.starts[0].len(), self.starts[0][0].len())
    }

    fn of_vector(&self, vector: &[u32]) -> Matrix {
        vector.chunks(self.shape().1).map(Vec::from).collect()
    }
}

impl MatrixPuzzle {
    fn tables(&self) -> Option<&ByTables> {
        let build = || columns::tables(&self.definition, &self.group, MAX_TABLE_ENTRIES);
        let has_tables = self.definition.encoding != Encoding::Entries;
        self.tables.get_or_init(|| has_tables.then(build)?).as_ref()
    }
}

impl Instance for MatrixPuzzle {
    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn keyed(&self, purpose: Purpose) -> Result<AnySpace> {
        let by_tables = self.tables().map(|tables| tables.keyed(purpose));
        match by_tables.or_else(|| entries::space(&self.group)) {
            Some(space) => Ok(space),
            None => refuse!(
                "a state of {} takes more than {} bits",
                self.definition.name,
                AnySpace::MAX_BITS
            ),
        }
    }

    fn vector_form(&self) -> VectorForm {
        let (rows, columns) = self.group.shape();
        VectorForm::of_numbers(vec![self.group.modulus.into(); rows * columns])
    }

    fn memory_held(&self) -> u64 {
        let with_columns = |tables: &ByTables| {
            tables.bytes()
                + tables.space().fields.codes() as u64 * columns::bytes_of_value(&self.group)
        };
        self.tables().map_or(0, with_columns)
    }

    /// Tables that are too large for symmetry are no faster than arithmetic, and slow to build.
    fn leaner_encoding(&self, memory: u64) -> Option<Encoding> {
        let most = columns::entries_within(&self.group, memory).min(MAX_SYMMETRY_ENTRIES);
        if self.tables.get().is_none() {
            let Some(tables) = columns::tables(&self.definition, &self.group, most) else {
                return entries::fit_a_key(&self.group).then_some(Encoding::Entries);
            };
            self.tables.get_or_init(|| Some(tables));
        }
        let tables = self.tables()?;
        if tables.space().fields.codes() * self.group.moves.len() > most
            && entries::fit_a_key(&self.group)
        {
            return Some(Encoding::Entries);
        }
        (!tables.fits(memory)).then_some(Encoding::Rotations)
    }

    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities {
            size: self,
            dense: self,
            notation: &*self.group,
            solvability: self,
            symmetry: self,
            ..Capabilities::default()
        }
    }
}

/// Keys of entries have no bit array.
impl DenseEncoding for MatrixPuzzle {
    fn build(&self, resources: Resources, cancel: &CancelToken) -> Result<Option<Dense>> {
        self.tables().map_or(Ok(None), |tables| tables.build(resources, cancel))
    }

    fn shape(&self, resources: Resources) -> Result<Option<DenseShape>> {
        self.tables().map_or(Ok(None), |tables| tables.shape(resources))
    }
}

impl Symmetry for MatrixPuzzle {
    fn symmetry_order(&self, has_goals: bool) -> usize {
        self.tables().map_or(1, |tables| tables.symmetry_order(has_goals))
    }

    fn dense_symmetry_order(&self) -> usize {
        self.tables().map_or(1, ByTables::dense_symmetry_order)
    }

    fn keeps_move_counts(&self) -> bool {
        let moves = &self.group.moves;
        match self.is_group() {
            true => moves.iter().collect::<HashSet<_>>().len() == moves.len(),
            false => self.tables().is_none_or(ByTables::keeps_move_counts),
        }
    }

    fn check_can_count_classes(&self) -> Result<(), String> {
        self.tables().ok_or_else(too_many_symmetries)?.check_can_count_classes()
    }
}

impl Size for MatrixPuzzle {
    fn states(&self) -> Option<BigUint> {
        self.states.clone()
    }

    fn states_at_most(&self) -> Option<BigUint> {
        let (rows, columns) = self.group.shape();
        let of_tables = |tables: &ByTables| {
            let fields = &tables.space().fields;
            (0..fields.len()).map(|at| fields.size(at)).product()
        };
        let of_entries = || BigUint::from(self.group.modulus).pow((rows * columns) as u32);
        self.states().or_else(|| Some(self.tables().map_or_else(of_entries, of_tables)))
    }

    fn is_group(&self) -> bool {
        self.is_invertible && self.group.starts == [identity(self.group.shape().0)]
    }
}

impl Solvability for MatrixPuzzle {
    fn can_search_backward(&self) -> bool {
        self.is_invertible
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
            state = product(&matrix, &state, self.modulus);
        }
        Ok(Replay::new(write(&state), length, self.goals.contains(&state)))
    }

    fn picture(&self, state: &str) -> Option<Picture> {
        let label = |entry: u32| (entry != 0).then(|| entry.to_string());
        Some(Picture::of_tiles(
            self.parse(state).ok()?.into_iter().map(|row| row.into_iter().map(label)),
        ))
    }
}

pub fn open_family(argument: Option<&str>, mut given: Definition) -> Result<Box<dyn Instance>> {
    let (name, numbers) = (strata_kit::options::family(&given.name), read_numbers(argument));
    let generators =
        file::family(&name, &numbers).or_else(|needs| refuse!("{:?} needs {needs}", given.name))?;
    let order = |size: usize| {
        (0..size).map(|rank| (BigUint::from(1u32) << size) - (1u32 << rank)).product()
    };
    let is_whole = given.moves.is_empty()
        && given.starts.iter().all(|start| *start == write(&identity(numbers[0])));
    given.name = strata_kit::options::member_name(&name, &numbers);
    open(generators, numbers[0], given, (name == "cnot" && is_whole).then(|| order(numbers[0])))
}

pub fn open_file(_: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    let generators = file::read(given.text.as_deref().unwrap_or_default())
        .map_err(|(line, cause)| Error::Input(format!("{}:{line}: {cause}", given.name)))?;
    let size = generators.named[0].1.len();
    open(generators, size, Definition { name: file_name(&given.name), ..given }, None)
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

    let (mut names, mut matrices): (Vec<String>, Vec<Matrix>) = named.iter().cloned().unzip();
    for (generator, matrix) in named.iter().filter(|_| !given.no_inverses) {
        let Some(inverse) = inverse(matrix, modulus) else {
            refuse!("{name}: {generator} has no inverse modulo {modulus}; use `no_inverses()`");
        };
        if !matrices.contains(&inverse) {
            matrices.push(inverse);
            names.push(format!("{generator}'"));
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
    let is_invertible = matrices.iter().all(|matrix| inverse(matrix, modulus).is_some());
    let group = Arc::new(Group {
        modulus,
        generators: named,
        moves: matrices,
        names,
        has_inverses: !given.no_inverses,
        graph: if is_reversible { Graph::Reversible } else { Graph::Directed },
        starts,
        goals,
    });
    Ok(Box::new(MatrixPuzzle { definition, group, tables: OnceLock::new(), states, is_invertible }))
}
