//! Reads what the generators cost, as in `R=2,U=0`.

use strata_core::error::{Result, refuse};
use strata_core::space::MAX_COST;

use crate::{Definition, Instance};

/// The most names that a message lists.
const MAX_SHOWN: usize = 24;

/// Each name in the definition's costs, with its cost. A name may have spaces.
pub fn entries(given: &Definition) -> Result<Vec<(&str, u32)>> {
    let is_separator = |c: char| c.is_whitespace() || ",;".contains(c);
    let mut entries = Vec::new();
    for value in &given.costs {
        let mut rest = value.trim_matches(is_separator);
        while !rest.is_empty() || entries.is_empty() {
            let Some((name, after)) = rest.split_once('=') else {
                refuse!("`cost()` {rest:?} needs a generator and its cost, such as R=2");
            };
            let (cost, after) =
                after.trim_start().split_once(is_separator).unwrap_or((after.trim_start(), ""));
            let Ok(number @ 0..=MAX_COST) = cost.parse() else {
                refuse!("`cost()` of {name}: {cost:?} is no whole number from 0 to {MAX_COST}");
            };
            entries.push((name.trim(), number));
            rest = after.trim_start_matches(is_separator);
        }
    }
    Ok(entries)
}

/// The cost of each of the `generators`, unless all cost 1. Puts the costs of `given` in canonical form.
pub fn read(given: &mut Definition, generators: &[String]) -> Result<Option<Vec<u32>>> {
    let mut costs = vec![None; generators.len()];
    for (name, cost) in entries(given)? {
        let Some(at) = generators.iter().position(|known| known == name) else {
            refuse!("`cost()`: {}", not_a_generator(name, generators));
        };
        if costs[at].replace(cost).is_some_and(|before| before != cost) {
            refuse!("`cost()` gives {name} two costs");
        }
    }
    let costs = Vec::from_iter(costs.into_iter().map(|cost| cost.unwrap_or(1)));
    let unusual = generators.iter().zip(&costs).filter(|(_, cost)| **cost != 1);
    given.costs = unusual.map(|(name, cost)| format!("{name}={cost}")).collect();
    if given.costs.is_empty() {
        return Ok(None);
    }
    // A symmetry could exchange moves of different costs.
    given.symmetry = false;
    if let Some(name) = given.heuristic.take().filter(|name| !name.eq_ignore_ascii_case("none")) {
        refuse!("`heuristic()` {name} {}", needs_unit_costs(given));
    }
    Ok(Some(costs))
}

pub fn not_a_generator(name: &str, generators: &[String]) -> String {
    let shown = generators[..generators.len().min(MAX_SHOWN)].join(", ");
    let more = if generators.len() > MAX_SHOWN { ", …" } else { "" };
    format!("{name:?} is none of the generators, which are {shown}{more}")
}

/// Makes every move of a definition in canonical form cost 1.
pub fn remove(definition: &mut Definition) {
    definition.costs.clear();
    if definition.has_costs() {
        definition.metric = Some("steps".into());
    }
}

/// The end of a sentence that refuses an option.
pub fn needs_unit_costs(definition: &Definition) -> String {
    let remedy = match (definition.metric.as_deref(), definition.costs.is_empty()) {
        (Some("cost"), true) => "give `metric()` steps",
        (Some("cost"), false) => "give `metric()` steps, and leave `cost()` out",
        _ => "leave `cost()` out",
    };
    format!("needs moves that all cost 1; {remedy}")
}

/// Refuses a `puzzle` that was given costs and would ignore them.
pub fn check_taken(puzzle: &dyn Instance, was_given_costs: bool) -> Result<()> {
    if was_given_costs && !puzzle.takes_costs() {
        refuse!(
            "`cost()` does not apply to {}, but to permutation puzzles, matrices, Hanoi, sliding tiles \
             without a mask or `classes()`, and files of rules",
            puzzle.definition().name
        );
    }
    Ok(())
}
