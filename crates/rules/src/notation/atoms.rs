//! The notation of SAS+: the atoms that hold, as in `on(a, b) / clear(a)`. A value that is no atom of
//! its own is written as `variable=value`, with `#` and a number in place of a name that would not do.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::StateNotation;
use crate::model::{Condition, Fact, State, Value, Variable, Variables};

const SEPARATORS: [char; 5] = ['/', '|', ';', '\n', ')'];

/// Stands for the variables that a goal leaves open, and for a state in which no atom holds.
const ANY_OTHERS: &str = "?";
const NO_ATOMS: &str = "-";

/// The words of a name, so that `on(a, b)` and `(ON A B)` are the same.
fn words(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || "(),".contains(c));
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ").to_lowercase()
}

/// Whether a name can be told from the text around it.
fn is_plain(name: &str) -> bool {
    let inside = name.strip_suffix(')').unwrap_or(name);
    name.contains(char::is_alphanumeric)
        && !inside.contains(SEPARATORS)
        && !name.contains(['=', '#'])
}

/// Each thing by the [`words`] of its name, or `None` where several have the same.
fn by_name<'a, T>(named: impl Iterator<Item = (&'a str, T)>) -> FxHashMap<String, Option<T>> {
    let mut found = FxHashMap::default();
    for (name, thing) in named.filter(|(name, _)| is_plain(name)) {
        found.entry(words(name)).and_modify(|known| *known = None).or_insert(Some(thing));
    }
    found
}

/// The name of a value as a literal, if it is one.
fn literal(name: &str) -> Option<String> {
    let negated = || Some(format!("not {}", name.strip_prefix("NegatedAtom ")?));
    name.strip_prefix("Atom ").map(String::from).or_else(negated)
}

pub struct Atoms {
    variables: Arc<Variables>,
    facts: FxHashMap<String, Option<Fact>>,
    by_name: FxHashMap<String, Option<Variable>>,
    /// For each variable, the one value that says that none of its atoms holds. States leave it out.
    silent: Vec<Option<Value>>,
}

impl Atoms {
    pub fn new(variables: Arc<Variables>) -> Self {
        let (mut literals, mut silent) = (Vec::new(), Vec::new());
        for (variable, domain) in (0..).zip(&variables.domains) {
            let values = (0..=Value::MAX).zip(domain.values.iter());
            literals.extend(
                values
                    .clone()
                    .filter_map(|(value, name)| Some((literal(name)?, (variable, value)))),
            );
            let mut negative = values
                .filter(|(_, name)| name.starts_with("NegatedAtom ") || *name == "<none of those>");
            silent.push(
                negative.next().filter(|_| negative.next().is_none()).map(|(value, _)| value),
            );
        }
        Self {
            facts: by_name(literals.iter().map(|(name, fact)| (&**name, *fact))),
            by_name: by_name(variables.domains.iter().map(|domain| &*domain.name).zip(0..)),
            silent,
            variables,
        }
    }

    fn write_fact(&self, (variable, value): Fact) -> String {
        let domain = &self.variables.domains[variable as usize];
        let name = &domain.values[usize::from(value)];
        let is_own = |literal: &String| is_plain(literal) && self.facts[&words(literal)].is_some();
        if let Some(literal) = literal(name).filter(is_own) {
            return literal;
        }
        let has_name = !domain.name.contains(')')
            && is_plain(&domain.name)
            && self.by_name[&words(&domain.name)].is_some();
        let left = if has_name { domain.name.clone() } else { format!("#{variable}") };
        match is_plain(name) && self.read_value(variable, name) == Some(value) {
            true => format!("{left}={name}"),
            false => format!("{left}=#{value}"),
        }
    }

    fn read_value(&self, variable: Variable, text: &str) -> Option<Value> {
        let (values, text) = (&self.variables.domains[variable as usize].values, words(text));
        let number = match text.strip_prefix('#') {
            Some(digits) => digits.parse().ok().filter(|&number| number < values.len()),
            None => values.iter().position(|name| words(name) == text),
        };
        number.map(|number| number as Value)
    }

    fn read_fact(&self, entry: &str) -> Result<Fact, String> {
        if let Some((left, right)) = entry.split_once('=') {
            let name = words(left);
            let variable = match name.strip_prefix('#') {
                Some(digits) => digits.parse().ok().filter(|&at| (at as usize) < self.silent.len()),
                None => self.by_name.get(&name).copied().flatten(),
            };
            let variable =
                variable.ok_or(format!("{:?} is not the name of one variable", left.trim()))?;
            let value = self.read_value(variable, right);
            return Ok((
                variable,
                value.ok_or(format!("{} has no value {:?}", left.trim(), right.trim()))?,
            ));
        }
        let name = words(entry);
        let as_in_file = name.strip_prefix("negatedatom ").map(|atom| format!("not {atom}"));
        let bare = ["atom ", "and "].iter().find_map(|prefix| name.strip_prefix(prefix));
        let found = [Some(&*name), as_in_file.as_deref(), bare]
            .into_iter()
            .flatten()
            .find_map(|name| self.facts.get(name));
        match found {
            Some(Some(fact)) => Ok(*fact),
            Some(None) => {
                Err(format!("several variables have the value {name:?}; write variable=value"))
            }
            None => Err(format!(
                "no variable has the value {name:?}; the translator drops atoms that never change or never matter"
            )),
        }
    }

    fn read_facts(&self, text: &str, filler: &str) -> Result<Condition, String> {
        let entries =
            text.split(SEPARATORS).filter(|entry| ![filler, ""].contains(&&*words(entry)));
        Ok(Condition::of_facts(
            entries.map(|entry| self.read_fact(entry)).collect::<Result<_, _>>()?,
        ))
    }
}

impl StateNotation for Atoms {
    fn read_state(&self, text: &str) -> Result<State, String> {
        let given = self.read_facts(text, NO_ATOMS)?;
        if let Some(pair) = given.facts.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let [first, second] = [pair[0], pair[1]].map(|fact| self.write_fact(fact));
            return Err(format!("{first} and {second} are values of one variable"));
        }
        if let Some(&fact) = given.facts.iter().find(|fact| self.variables.is_derived(fact.0)) {
            return Err(format!(
                "{} is derived by axioms, and so is no part of a state",
                self.write_fact(fact)
            ));
        }
        let value = |variable: Variable| {
            given.value_of(variable).or(self.silent[variable as usize]).ok_or_else(|| {
                let name = &self.variables.domains[variable as usize].name;
                format!("{name} needs a value, such as {}", self.write_fact((variable, 0)))
            })
        };
        (0..self.variables.width() as Variable).map(value).collect()
    }

    fn write_state(&self, state: &[Value]) -> String {
        let facts = (0..).zip(state.iter().copied());
        let spoken =
            facts.filter(|&(variable, value)| self.silent[variable as usize] != Some(value));
        match Vec::from_iter(spoken.map(|fact| self.write_fact(fact))) {
            atoms if atoms.is_empty() => NO_ATOMS.into(),
            atoms => atoms.join(" / "),
        }
    }

    fn read_goal(&self, text: &str) -> Result<Condition, String> {
        if text.trim().is_empty() {
            return Err(format!("it names no atom; a goal that every state meets is {ANY_OTHERS}"));
        }
        self.read_facts(text, ANY_OTHERS)
    }

    fn write_goal(&self, goal: &Condition) -> String {
        let atoms = goal.facts.iter().map(|&fact| self.write_fact(fact));
        Vec::from_iter(atoms.chain([ANY_OTHERS.into()])).join(" / ")
    }
}
