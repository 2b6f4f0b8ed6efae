//! The KPuzzle JSON of cubing.js. `docs/group-files.md` says what is read.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{At, Derived, Fault, add_derived};
use crate::model::{Model, Piece, Role, is_rotation};

/// The parts stay unparsed until they are used, since their offset in the text gives the line
/// number for an error.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File<'a> {
    #[serde(borrow)]
    orbits: Vec<&'a RawValue>,
    default_pattern: &'a RawValue,
    moves: IndexMap<String, &'a RawValue>,
    derived_moves: Option<IndexMap<String, &'a RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Orbit {
    orbit_name: String,
    num_pieces: usize,
    num_orientations: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pattern {
    pieces: Vec<u32>,
    orientation: Option<Vec<i64>>,
    orientation_mod: Option<Vec<u16>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Transformation {
    permutation: Vec<u32>,
    orientation_delta: Option<Vec<i64>>,
}

/// The offsets at which the lines of the file begin.
struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    /// Parses `part` of the text, and returns the line on which it begins too.
    fn parse<T: Deserialize<'a>>(&self, part: &'a str) -> Result<(T, usize), Fault> {
        let offset = part.as_ptr().addr() - self.text.as_ptr().addr();
        let line = 1 + self.starts.partition_point(|&start| start <= offset);
        let fault = |error: serde_json::Error| {
            let cause = error.to_string();
            let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause).into();
            Fault { line: line + error.line().saturating_sub(1), cause }
        };
        Ok((serde_json::from_str(part).map_err(fault)?, line))
    }
}

pub fn read(text: &str) -> Result<Model, Fault> {
    let lines = Lines { text, starts: text.match_indices('\n').map(|(at, _)| at + 1).collect() };
    let (file, _): (File, _) = lines.parse(text)?;
    let mut model = Model::default();
    for orbit in file.orbits {
        let (orbit, line): (Orbit, _) = lines.parse(orbit.get())?;
        model.add_set(&orbit.orbit_name, orbit.num_pieces, orbit.num_orientations).at(line)?;
    }

    let (patterns, line): (IndexMap<String, &RawValue>, _) =
        lines.parse(file.default_pattern.get())?;
    for set in 0..model.sets.len() {
        let name = &model.sets[set].name;
        let pattern = patterns.get(name).ok_or(format!("defaultPattern lacks {name}")).at(line)?;
        let (pattern, line) = lines.parse(pattern.get())?;
        fill(&mut model, set, pattern).at(line)?;
    }
    if model.sets.is_empty() || file.moves.is_empty() {
        return Err("the puzzle needs at least one orbit and one move").at(line);
    }

    for (name, parts) in file.moves {
        let (parts, line): (IndexMap<String, &RawValue>, _) = lines.parse(parts.get())?;
        check_orbit_names(&model, &name, &parts).at(line)?;
        let mut action = model.identity();
        for (orbit, part) in parts {
            let Ok(set) = model.set(&orbit) else { continue };
            let (Transformation { permutation, orientation_delta }, line) =
                lines.parse(part.get())?;
            let twists = twists(&model, set, "orientationDelta", orientation_delta).at(line)?;
            check_length(&model, set, "permutation", permutation.len()).at(line)?;
            model.set_action(&mut action, set, &permutation, 0, &twists).at(line)?;
        }
        model.add_move(&name, role(&name), action).at(line)?;
    }
    let derive = |(name, sequence): (String, &'_ RawValue)| {
        let (sequence, line) = lines.parse(sequence.get())?;
        Ok(Derived { line, role: role(&name), name, sequence })
    };
    // cubing.js looks a name up in `moves` first, so it never reads a derived move of that name.
    let visible =
        file.derived_moves.into_iter().flatten().filter(|(name, _)| model.named(name).is_none());
    let derived: Vec<_> = visible.map(derive).collect::<Result<_, _>>()?;
    add_derived(&mut model, &derived)?;
    Ok(model)
}

/// The format marks no rotations, so they are known by their names.
fn role(name: &str) -> Role {
    if is_rotation(name) { Role::Rotation } else { Role::Generator }
}

/// cubing.js ignores an orbit that `orbits` does not declare. If the move also lacks a declared
/// orbit, the name is more likely misspelt, and ignoring it would change the move.
fn check_orbit_names(
    model: &Model,
    name: &str,
    parts: &IndexMap<String, &RawValue>,
) -> Result<(), String> {
    let undeclared = parts.keys().find(|orbit| model.set(orbit).is_err());
    let missing = model.sets.iter().find(|set| !parts.contains_key(&set.name));
    match (undeclared, missing) {
        (Some(undeclared), Some(missing)) => Err(format!(
            "move {name} has the orbit {undeclared}, which is not declared, and lacks {}",
            missing.name
        )),
        _ => Ok(()),
    }
}

fn check_length(model: &Model, set: usize, field: &str, length: usize) -> Result<(), String> {
    let (name, size) = (&model.sets[set].name, model.sets[set].slots.len());
    if length == size {
        Ok(())
    } else {
        Err(format!("{name} has {size} pieces, and {field} has {length}"))
    }
}

/// A twist for each piece, modulo the set's number of orientations; zeros if `list` is left out.
fn twists(
    model: &Model,
    set: usize,
    field: &str,
    list: Option<Vec<i64>>,
) -> Result<Vec<u16>, String> {
    let list = list.unwrap_or_else(|| vec![0; model.sets[set].slots.len()]);
    check_length(model, set, field, list.len())?;
    let orientations = i64::from(model.sets[set].twists);
    Ok(list.into_iter().map(|twist| twist.rem_euclid(orientations) as u16).collect())
}

fn fill(model: &mut Model, set: usize, pattern: Pattern) -> Result<(), String> {
    check_length(model, set, "pieces", pattern.pieces.len())?;
    let given = twists(model, set, "orientation", pattern.orientation)?;
    let moduli = pattern.orientation_mod.unwrap_or_else(|| vec![0; given.len()]);
    check_length(model, set, "orientationMod", moduli.len())?;
    let all = model.sets[set].twists;
    let piece = |((label, twist), modulus)| Piece {
        label,
        twist,
        twists: if modulus == 0 { all } else { modulus },
    };
    model.fill_set(set, pattern.pieces.into_iter().zip(given).zip(moduli).map(piece))
}
