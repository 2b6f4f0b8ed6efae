//! Groups of matrices, modulo m or over the integers. A move multiplies the state from the left. It does
//! so by a table for each column where those tables are small, and otherwise by arithmetic on the entries.

mod arithmetic;
mod columns;
mod entries;
mod file;
mod group;

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use num_bigint::BigUint;
use strata_core::error::{Error, Result, refuse};
use strata_core::machine::Resources;
use strata_core::machine::cancel::CancelToken;
use strata_core::space::{AnySpace, Dense, DenseShape, VectorForm};
use strata_kit::by_tables::{ByTables, MAX_SYMMETRY_ENTRIES, too_many_symmetries};
use strata_kit::instance::{Capabilities, DenseEncoding, Size, Solvability, Symmetry};
use strata_kit::options::read_numbers;
use strata_kit::{Definition, Encoding, Instance, Purpose, choose, file_name};

use arithmetic::{Ring, identity};
use file::Generators;
use group::{Group, VECTOR_BITS, write};

/// The most entries in the tables of all moves.
const MAX_TABLE_ENTRIES: usize = 1 << 24;

/// Beyond this modulus, no column is tabulated.
const MAX_TABLE_MODULUS: i64 = 1 << 24;

struct MatrixPuzzle {
    definition: Definition,
    group: Arc<Group>,
    /// `None` if the keys hold the entries.
    tables: OnceLock<Option<ByTables>>,
    /// What theory knows.
    states: Option<BigUint>,
}

impl MatrixPuzzle {
    fn tables(&self) -> Option<&ByTables> {
        let build = || columns::tables(&self.definition, &self.group, MAX_TABLE_ENTRIES);
        self.tables.get_or_init(|| self.may_have_tables().then(build)?).as_ref()
    }

    fn may_have_tables(&self) -> bool {
        self.definition.encoding != Encoding::Entries
            && matches!(self.group.ring, Ring::Modulo(..=MAX_TABLE_MODULUS))
            && self.group.costs.is_none()
    }
}

impl Instance for MatrixPuzzle {
    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn keyed(&self, purpose: Purpose) -> Result<AnySpace> {
        if matches!(purpose, Purpose::Distances) && self.group.ring.bits() > VECTOR_BITS {
            refuse!(
                "the states of {} cannot be listed, since their entries have more than {VECTOR_BITS} bits",
                self.definition.name
            );
        }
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
        self.group.vector_form()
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
        if !self.may_have_tables() {
            return None;
        }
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

    fn takes_costs(&self) -> bool {
        true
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
        let Ring::Modulo(modulus) = self.group.ring else { return None };
        let (rows, columns) = self.group.shape();
        let of_tables = |tables: &ByTables| {
            let fields = &tables.space().fields;
            (0..fields.len()).map(|at| fields.size(at)).product()
        };
        let of_entries = || BigUint::from(modulus as u64).pow((rows * columns) as u32);
        self.states().or_else(|| Some(self.tables().map_or_else(of_entries, of_tables)))
    }

    fn is_group(&self) -> bool {
        self.group.inverses.is_some() && self.group.starts == [identity(self.group.shape().0)]
    }
}

impl Solvability for MatrixPuzzle {
    fn can_count_from_goals(&self) -> bool {
        self.can_search_backward()
    }

    fn can_search_backward(&self) -> bool {
        self.group.inverses.is_some()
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
    generators: Generators,
    size: usize,
    mut given: Definition,
    states: Option<BigUint>,
) -> Result<Box<dyn Instance>> {
    given.refuse_groups()?;
    choose("`heuristic()`", given.heuristic.take().as_deref(), &["none"])?;
    given.metric = Some(choose("`metric()`", given.metric.as_deref(), &["quarter"])?.into());
    let group = Arc::new(Group::new(generators, size, &mut given)?);
    Ok(Box::new(MatrixPuzzle { definition: given, group, tables: OnceLock::new(), states }))
}
