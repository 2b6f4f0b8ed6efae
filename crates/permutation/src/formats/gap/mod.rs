//! Permutation groups as GAP source text. `docs/group-files.md` says what is read.
//!
//! [`script`] runs the file as far as Strata can. This module then chooses the generators among
//! the file's variables, and builds the puzzle.

mod effects;
mod expression;
mod helpers;
mod legacy;
mod lexer;
mod library;
mod script;
mod value;
mod variables;

pub use helpers::with_helpers;
pub use legacy::{restated, was_misread};

use super::{At, Fault};
use crate::model::{MAX_NAMED_MOVES, MAX_SLOTS, Model, Piece, Role};
use script::ScriptOutcome;
use value::{Permutation, Value};
use variables::{Reading, Unknown, Variable, Variables};

/// A generator, and the name of the variable that held it.
type Generator = (Permutation, Option<String>);

pub fn read(text: &str) -> Result<Model, Fault> {
    read_as(text, Reading::AllGroups)
}

fn read_as(text: &str, reading: Reading) -> Result<Model, Fault> {
    let outcome = script::run(text, reading)?;
    let last_line = text.lines().count().max(1);
    let (generators, line) = choose_generators(&outcome, last_line)?;
    let classes = identical_points(&outcome.variables)?;
    build(generators, &classes).at(line)
}

/// The generators and the line that gives them: `Gen`, or else the last group, or else a guess.
fn choose_generators(
    outcome: &ScriptOutcome,
    last_line: usize,
) -> Result<(Vec<Generator>, usize), Fault> {
    let ScriptOutcome { variables, nested_group, unknown_last_group } = outcome;
    let gives_generators = |variable: &&Variable| {
        variable.is_group() || is_list_of_permutations(variable) || variable.value().is_err()
    };
    let named = variables.get("Gen").filter(gives_generators);
    if let Some(variable) = named {
        return generators_in(variable);
    }
    let last_group = last_assigned(variables, Variable::is_group).map(generators_in).transpose()?;
    if let Some(fault) = unknown_last_group {
        return Err(fault.clone());
    }
    if let Some(generators) = last_group {
        return Ok(generators);
    }
    let implied = implied_generators(variables, last_line);
    let Some(nested_group) = nested_group else { return implied };
    let nested = generators_in(nested_group)?;
    // Stored runs depend on the order of the moves, which is that of their definitions.
    let includes = |all: &[Generator], some: &[Generator]| some.iter().all(|one| all.contains(one));
    Ok(match implied {
        Ok(implied) if includes(&implied.0, &nested.0) && includes(&nested.0, &implied.0) => {
            implied
        }
        _ => nested,
    })
}

/// For a file that names no group: its last list of permutations, or else all its permutations.
fn implied_generators(
    variables: &Variables,
    last_line: usize,
) -> Result<(Vec<Generator>, usize), Fault> {
    let mut permutations = Vec::new();
    for variable in variables.by_name.values() {
        if variable.is_unknown(Unknown::Scalar) || variable.is_unknown(Unknown::Function) {
            continue;
        }
        // Any other unknown value could be a generator or a list of them.
        if let Value::Permutation(permutation, name) = variable.value()? {
            permutations.push((permutation.clone(), name.clone()));
        }
    }
    match last_assigned(variables, is_list_of_permutations) {
        Some(list) => generators_in(list),
        None => check_count(permutations.len()).at(last_line).map(|()| (permutations, last_line)),
    }
}

fn last_assigned(variables: &Variables, wanted: fn(&Variable) -> bool) -> Option<&Variable> {
    let candidates = variables.by_name.values().filter(|variable| wanted(variable));
    candidates.max_by_key(|variable| variable.assignment)
}

fn is_list_of_permutations(variable: &Variable) -> bool {
    matches!(variable.list(), Some([Value::Permutation(..), ..]))
}

fn generators_in(variable: &Variable) -> Result<(Vec<Generator>, usize), Fault> {
    let line = variable.line;
    let (Value::Group(items) | Value::List(items)) = variable.value()? else {
        return Err("expected a group or a list of permutations").at(line);
    };
    check_count(items.len()).at(line)?;
    let generator = |item: &Value| match item {
        Value::Permutation(permutation, name) => Ok((permutation.clone(), name.clone())),
        other => Err(format!("a generator is {}, not a permutation", other.type_name())),
    };
    Ok((items.iter().map(generator).collect::<Result<_, _>>().at(line)?, line))
}

fn check_count(generators: usize) -> Result<(), String> {
    if (1..=MAX_NAMED_MOVES).contains(&generators) {
        Ok(())
    } else {
        Err(format!("expected 1 to {MAX_NAMED_MOVES} generators, such as `a := (1,2,3);`"))
    }
}

/// The classes of identical points that `ip` lists, counted from 0.
fn identical_points(variables: &Variables) -> Result<Vec<Vec<usize>>, Fault> {
    let Some(ip) = variables.get("ip") else { return Ok(Vec::new()) };
    let mut seen = vec![false; MAX_SLOTS];
    let mut new_point = |item: &Value| {
        item.point().ok().filter(|&point| !std::mem::replace(&mut seen[point], true))
    };
    let class = |list: &Value| match list {
        Value::List(points) => points.iter().map(&mut new_point).collect(),
        _ => None,
    };
    let classes = match ip.value()? {
        Value::List(lists) => lists.iter().map(class).collect(),
        _ => None,
    };
    classes.ok_or("ip must be a list of lists of points, each point at most once").at(ip.line)
}

/// The number of points of the puzzle.
fn degree(generators: &[Generator], classes: &[Vec<usize>]) -> usize {
    let moved = generators.iter().map(|(permutation, _)| permutation.0.len());
    moved.chain(classes.iter().flatten().map(|point| point + 1)).fold(1, usize::max)
}

fn build(generators: Vec<Generator>, classes: &[Vec<usize>]) -> Result<Model, String> {
    let points = degree(&generators, classes);
    // Identical points take the smallest number in their class. Every other point keeps its own.
    let mut labels: Vec<usize> = (0..points).collect();
    for class in classes {
        let smallest = class.iter().copied().min().unwrap_or(0);
        class.iter().for_each(|&point| labels[point] = smallest);
    }
    let mut model = Model::default();
    model.add_set("POINTS", points, 1)?;
    let piece = |label: usize| Piece { label: label as u32 + 1, twist: 0, twists: 1 };
    model.fill_set(0, labels.into_iter().map(piece))?;

    let own_names: Vec<String> = generators.iter().filter_map(|(_, name)| name.clone()).collect();
    for (number, (permutation, name)) in (1..).zip(generators) {
        let mut action = model.identity();
        for (point, &image) in (0..).zip(&permutation.0) {
            action.entries_mut().0[usize::from(image)] = point;
        }
        let is_listed =
            |name: &str| model.named(name).is_some_and(|known| model.moves[known].action == action);
        let mut numbered = format!("g{number}");
        if is_listed(name.as_ref().unwrap_or(&numbered)) {
            continue;
        }
        while own_names.contains(&numbered) {
            numbered.push('_');
        }
        // A variable that was assigned twice may have given its name to two generators.
        let name = name.filter(|name| model.named(name).is_none()).unwrap_or(numbered);
        model.add_move(&name, Role::Generator, action)?;
    }
    Ok(model)
}
