//! Rules that give some variables every value, and so stand for several plain rules. The inverse of a
//! rule is such a template, and so is the set of states that match a condition.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::model::{Condition, Effect, MAX_RULES, Rule, Source, State, Value, Variable, Variables};

/// The most tests and effects in all rules that some templates stand for.
const MAX_ENTRIES: usize = 1 << 26;

pub struct Template {
    pub rule: Rule,
    /// Groups of variables that get one value, which may be any.
    pub unbound: Vec<Vec<Variable>>,
}

/// The number of ways to give each of some `groups` of variables a value.
fn combinations(groups: &[Vec<Variable>], variables: &Variables) -> usize {
    groups.iter().fold(1, |ways, group| ways.saturating_mul(variables.size(group[0])))
}

/// The value of each variable of the `groups` in the combination of that `number`.
fn combination<'a>(
    groups: &'a [Vec<Variable>],
    variables: &'a Variables,
    mut number: usize,
) -> impl Iterator<Item = (Variable, Value)> {
    groups.iter().rev().flat_map(move |group| {
        let size = variables.size(group[0]);
        let value = (number % size) as Value;
        number /= size;
        group.iter().map(move |&variable| (variable, value))
    })
}

impl Template {
    /// The number of its plain rules.
    pub fn count(&self, variables: &Variables) -> usize {
        combinations(&self.unbound, variables)
    }

    pub fn rules<'a>(&'a self, variables: &'a Variables) -> impl Iterator<Item = Rule> {
        (0..self.count(variables)).map(|number| {
            let values = combination(&self.unbound, variables, number);
            let mut rule = self.rule.clone();
            rule.effects.extend(
                values.map(|(variable, value)| Effect::new(variable, Source::Constant(value))),
            );
            rule
        })
    }

    /// Fails with the number of the template that takes their plain rules past the limits, if one does.
    pub fn fit(templates: &[Self], variables: &Variables) -> Result<(), usize> {
        let (mut rules, mut entries) = (0usize, 0usize);
        for (number, Self { rule, unbound }) in templates.iter().enumerate() {
            let count = combinations(unbound, variables);
            let length = rule.condition.facts.len() + rule.effects.len() + unbound.concat().len();
            rules = rules.saturating_add(count);
            entries = entries.saturating_add(count.saturating_mul(length));
            if rules > MAX_RULES || entries > MAX_ENTRIES {
                return Err(number);
            }
        }
        Ok(())
    }

    /// The plain rules of all `templates`, if they [`fit`](Self::fit).
    pub fn ground(templates: &[Self], variables: &Variables) -> Result<Vec<Rule>, usize> {
        Self::fit(templates, variables)?;
        Ok(templates.iter().flat_map(|template| template.rules(variables)).collect())
    }

    /// Leads from each result of a `rule` to all states that have that result. Tests of derived variables
    /// are left out. The rule must have no conditional effects.
    pub fn inverse(rule: &Rule, variables: &Variables) -> Self {
        let Rule { condition, .. } = rule;
        let written: IndexMap<Variable, Source> =
            rule.effects.iter().map(|effect| (effect.variable, effect.source)).collect();
        // Each group has one value before the move.
        let mut groups = condition.equal.clone();
        let mut is_grouped = FxHashSet::from_iter(groups.concat());
        let copied = written.values().filter_map(|source| match *source {
            Source::Copy(from) => Some(from),
            Source::Constant(_) => None,
        });
        let tested = condition.facts.iter().map(|fact| fact.0);
        for variable in tested.chain(written.keys().copied()).chain(copied) {
            if !variables.is_derived(variable) && is_grouped.insert(variable) {
                groups.push(vec![variable]);
            }
        }

        let (mut facts, mut copies) = (Vec::new(), IndexMap::<_, Vec<_>>::new());
        for (&variable, &source) in &written {
            match source {
                Source::Constant(value) => facts.push((variable, value)),
                Source::Copy(from) => copies.entry(from).or_default().push(variable),
            }
        }
        let (mut equal, mut effects, mut unbound) = (Vec::new(), Vec::new(), Vec::new());
        for group in groups {
            // The variables that have the group's value after the move, and those that have lost it.
            let (lost, mut holders): (Vec<Variable>, Vec<Variable>) =
                group.iter().partition(|&variable| written.contains_key(variable));
            holders.extend(group.iter().filter_map(|from| copies.get(from)).flatten());
            let source = match (condition.value_of(group[0]), &holders[..]) {
                (Some(value), _) => {
                    facts.extend(holders.iter().map(|&holder| (holder, value)));
                    Source::Constant(value)
                }
                (None, &[first, ref others @ ..]) => {
                    equal.extend((!others.is_empty()).then(|| holders.clone()));
                    Source::Copy(first)
                }
                (None, []) => {
                    unbound.push(lost);
                    continue;
                }
            };
            effects.extend(lost.into_iter().map(|variable| Effect::new(variable, source)));
        }
        let condition = Condition { equal, ..Condition::of_facts(facts) };
        let rule = Rule { name: Arc::clone(&rule.name), cost: rule.cost, condition, effects };
        Self { rule, unbound }
    }
}

/// The states that match a condition on variables that are not derived.
pub struct Matching<'a> {
    variables: &'a Variables,
    fixed: State,
    free: Vec<Vec<Variable>>,
}

impl<'a> Matching<'a> {
    pub fn new(condition: &Condition, variables: &'a Variables) -> Self {
        let (mut fixed, mut is_free) = (vec![0; variables.width()], vec![true; variables.width()]);
        for &(variable, value) in &condition.facts {
            (fixed[variable as usize], is_free[variable as usize]) = (value, false);
        }
        condition.equal.iter().flatten().for_each(|&variable| is_free[variable as usize] = false);
        let alone = (0..).zip(is_free).filter(|pair| pair.1).map(|(variable, _)| vec![variable]);
        Self { variables, fixed, free: condition.equal.iter().cloned().chain(alone).collect() }
    }

    /// The number of states that match each of some `conditions`, summed.
    pub fn total(conditions: &[Condition], variables: &Variables) -> usize {
        let count = |condition| combinations(&Matching::new(condition, variables).free, variables);
        conditions.iter().map(count).fold(0, usize::saturating_add)
    }

    pub fn all(
        conditions: &'a [Condition],
        variables: &'a Variables,
    ) -> impl Iterator<Item = State> {
        conditions.iter().flat_map(move |condition| {
            let Self { variables, fixed, free } = Self::new(condition, variables);
            (0..combinations(&free, variables)).map(move |number| {
                let mut state = fixed.clone();
                for (variable, value) in combination(&free, variables, number) {
                    state[variable as usize] = value;
                }
                state
            })
        })
    }
}
