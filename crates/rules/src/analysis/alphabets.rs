//! The values that each variable can take. Keys are made from these, so stored runs depend on them.

use std::collections::BTreeSet;

use pathfinding::undirected::connected_components::separate_components;

use crate::model::{Source, Task, Value, Variable};

/// Variables that are copied to each other or compared share an alphabet.
pub struct Alphabets {
    /// Each is ascending.
    alphabets: Vec<Vec<Value>>,
    alphabet_of: Vec<usize>,
}

impl Alphabets {
    /// An alphabet has the values of the starts, and those that any rule sets.
    pub fn new(task: &Task) -> Self {
        let width = task.variables.width() as Variable;
        let effects = task.rules.iter().flat_map(|rule| &rule.effects);
        let mut links = BTreeSet::from_iter((0..width).map(|variable| vec![variable]));
        links.extend(task.rules.iter().flat_map(|rule| rule.condition.equal.clone()));
        links.extend(effects.clone().filter_map(|effect| match effect.source {
            Source::Copy(from) => Some(vec![effect.variable, from]),
            Source::Constant(_) => None,
        }));
        let links = Vec::from_iter(links);
        let (class_of, _) = separate_components(&links);
        let alphabet_of = Vec::from_iter((0..width).map(|variable| class_of[&variable]));

        let mut has_value = vec![Vec::new(); links.len()];
        for (variable, &alphabet) in (0..).zip(&alphabet_of) {
            has_value[alphabet].resize(task.variables.size(variable), false);
        }
        for (variable, &alphabet) in (0..).zip(&alphabet_of) {
            for start in &task.starts {
                match start.value_of(variable) {
                    Some(value) => has_value[alphabet][usize::from(value)] = true,
                    None => has_value[alphabet].fill(true),
                }
            }
        }
        for effect in effects {
            if let Source::Constant(value) = effect.source {
                has_value[alphabet_of[effect.variable as usize]][usize::from(value)] = true;
            }
        }
        let values = |flags: Vec<bool>| {
            (0..=Value::MAX).zip(flags).filter(|pair| pair.1).map(|pair| pair.0).collect()
        };
        Self { alphabets: has_value.into_iter().map(values).collect(), alphabet_of }
    }

    /// The alphabet of a variable that is not derived.
    #[inline]
    pub fn of(&self, variable: Variable) -> &[Value] {
        &self.alphabets[self.alphabet_of[variable as usize]]
    }

    /// The place of a value in its variable's alphabet.
    #[inline]
    pub fn code(&self, variable: Variable, value: Value) -> Option<u64> {
        let alphabet = self.of(variable);
        if alphabet.get(usize::from(value)) == Some(&value) {
            return Some(value.into());
        }
        alphabet.binary_search(&value).ok().map(|code| code as u64)
    }
}
