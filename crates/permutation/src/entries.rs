//! What the catalogue calls to open each kind of permutation puzzle.

use strata_core::error::{Error, Result};
use strata_kit::{Definition, Instance, file_name};

use crate::formats::{self, Reader};
use crate::instance::PermutationInstance;
use crate::model::{Model, Role};
use crate::open::{HALF, Metrics, QUARTER, build, family, read_model, twisty};

/// Opens a member of one of the built-in families.
pub fn open_family(size: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    Ok(PermutationInstance::boxed(family(size, given)?))
}

/// Opens a built-in twisty puzzle. A definition that already has its text has been opened before,
/// perhaps for a stored run of an earlier release, so its generators, starts and goals are kept
/// unchanged.
pub fn open_twisty(argument: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    Ok(PermutationInstance::boxed(twisty(argument, given)?))
}

pub fn open_tws(_: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    open_file(formats::tws::read, given, HALF)
}

pub fn open_ksolve(_: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    open_file(formats::tws::read_ksolve, given, HALF)
}

pub fn open_kpuzzle(_: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    open_file(formats::kpuzzle::read, given, HALF)
}

/// In a Cayley graph a generator and its inverse cost 1, so `quarter` is the default.
pub fn open_gap(_: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    open_file(formats::gap::read, given, QUARTER)
}

/// Opens a puzzle that the reader of another kind of file has found to be one of permutations. Its pieces
/// have `names`, and `solved` has a number among those for each slot. Each of the `moves` is a name and
/// the source of each slot, and has no inverse unless that is a move too.
pub fn open_permutations(
    names: Vec<String>,
    solved: &[u16],
    moves: Vec<(String, Vec<u32>)>,
    given: Definition,
) -> Result<Box<dyn Instance>> {
    let model = || {
        let mut model = Model::of_labels(solved.iter().map(|&piece| u32::from(piece) + 1), 1)?;
        model.piece_names = names;
        for (name, from) in moves {
            let mut action = model.identity();
            model.set_action(&mut action, 0, &from, 0, &vec![0; from.len()])?;
            model.add_move(&name, Role::Generator, action)?;
        }
        Ok(model)
    };
    let given = Definition { no_inverses: true, ..given };
    Ok(PermutationInstance::boxed(build(model().map_err(Error::Input)?, given, QUARTER, false)?))
}

fn open_file(read: Reader, mut given: Definition, metrics: Metrics) -> Result<Box<dyn Instance>> {
    let model = read_model(read, &given)?;
    given.name = file_name(&given.name);
    Ok(PermutationInstance::boxed(build(model, given, metrics, false)?))
}
