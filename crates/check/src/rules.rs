//! Guarded rules over variables, as in SAS+ and PSVN.
//!
//! A state is the number of the value of each variable that is not derived. A *fact* is a variable and such
//! a number. A key has a field for each entry of `fields`, from the lowest bit up, which holds the place of
//! the variable's value in that entry's list.

use serde::Deserialize;

use super::{Checked, HeuristicCache, Rules, keys, require};

type Fact = (usize, u16);

#[derive(Deserialize)]
pub struct Task {
    /// The name of each variable, and the names of its values. The derived variables come last.
    variables: Vec<(String, Vec<String>)>,
    /// The value that each derived variable has unless an axiom sets it.
    defaults: Vec<u16>,
    /// By layers. Each layer runs until it changes nothing.
    axioms: Vec<Vec<Axiom>>,
    rules: Vec<Rule>,
    /// The names by which a solution may call each rule.
    names: Vec<Vec<String>>,
    goals: Vec<Condition>,
    fields: Vec<(usize, Vec<u16>)>,
}

#[derive(Deserialize)]
struct Axiom {
    when: Vec<Fact>,
    then: Fact,
}

#[derive(Deserialize)]
struct Condition {
    facts: Vec<Fact>,
    /// Groups of variables that must have one value.
    equal: Vec<Vec<usize>>,
}

#[derive(Deserialize)]
struct Rule {
    cost: u32,
    condition: Condition,
    /// They happen in order, and all read the old state.
    effects: Vec<Effect>,
}

#[derive(Deserialize)]
struct Effect {
    variable: usize,
    source: Source,
    when: Vec<Fact>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Source {
    Constant(u16),
    Copy(usize),
}

fn all_hold(facts: &[Fact], values: &[u16]) -> bool {
    facts.iter().all(|&(variable, value)| values[variable] == value)
}

impl Condition {
    fn holds(&self, values: &[u16]) -> bool {
        let is_equal = |pair: &[usize]| values[pair[0]] == values[pair[1]];
        all_hold(&self.facts, values)
            && self.equal.iter().all(|group| group.windows(2).all(is_equal))
    }
}

pub struct Indexed {
    task: Task,
    /// The number of variables that are not derived.
    width: usize,
    /// For each variable and value, the rules that test it first. Then the rules that test no fact.
    by_first_test: Vec<Vec<Vec<usize>>>,
    untested: Vec<usize>,
}

impl Task {
    /// About the memory that it takes.
    pub fn bytes(&self) -> usize {
        let of_rule =
            |rule: &Rule| 400 + 32 * rule.condition.facts.len() + 128 * rule.effects.len();
        self.rules.iter().map(of_rule).sum()
    }

    pub fn rules(self) -> Checked<Indexed> {
        let count = self.variables.len();
        let width = count.saturating_sub(self.defaults.len());
        let is_fact = |&(variable, value): &Fact| {
            self.variables.get(variable).is_some_and(|own| usize::from(value) < own.1.len())
        };
        let are_facts = |facts: &[Fact]| facts.iter().all(is_fact);
        let is_condition = |condition: &Condition| {
            are_facts(&condition.facts)
                && condition.equal.iter().flatten().all(|&variable| variable < count)
        };
        let is_effect = |Effect { variable, source, when }: &Effect| {
            *variable < width
                && are_facts(when)
                && match *source {
                    Source::Constant(value) => is_fact(&(*variable, value)),
                    Source::Copy(from) => self
                        .variables
                        .get(from)
                        .is_some_and(|own| own.1.len() == self.variables[*variable].1.len()),
                }
        };
        // An axiom never restores a default, and a derived variable has only one other value. So they end.
        let is_axiom = |Axiom { when, then }: &Axiom| {
            are_facts(when)
                && is_fact(then)
                && then.0 >= width
                && self.defaults[then.0 - width] != then.1
        };
        let is_default = |fact: Fact| is_fact(&fact) && self.variables[fact.0].1.len() <= 2;
        let mut held = Vec::from_iter(self.fields.iter().map(|field| field.0));
        held.sort_unstable();
        require(
            width > 0
                && (width..).zip(self.defaults.iter().copied()).all(is_default)
                && self.axioms.iter().flatten().all(is_axiom)
                && self.rules.iter().all(|rule| {
                    is_condition(&rule.condition) && rule.effects.iter().all(is_effect)
                })
                && self.names.len() == self.rules.len()
                && self.goals.iter().all(is_condition)
                && held.into_iter().eq(0..width),
            "its rules are malformed",
        )?;

        let mut by_first_test =
            Vec::from_iter(self.variables.iter().map(|own| vec![Vec::new(); own.1.len()]));
        let mut untested = Vec::new();
        for (number, rule) in self.rules.iter().enumerate() {
            // A variable with many values rules the most out.
            match rule.condition.facts.iter().max_by_key(|fact| self.variables[fact.0].1.len()) {
                Some(&(variable, value)) => {
                    by_first_test[variable][usize::from(value)].push(number)
                }
                None => untested.push(number),
            }
        }
        Ok(Indexed { task: self, width, by_first_test, untested })
    }
}

impl Indexed {
    /// The values of all variables.
    fn values(&self, state: &[u16]) -> Vec<u16> {
        let mut values = [state, &self.task.defaults].concat();
        for layer in &self.task.axioms {
            let mut is_stable = false;
            while !std::mem::replace(&mut is_stable, true) {
                for Axiom { when, then } in layer {
                    if values[then.0] != then.1 && all_hold(when, &values) {
                        (values[then.0], is_stable) = (then.1, false);
                    }
                }
            }
        }
        values
    }

    /// Calls `visit` with the number and the result of each rule that `is_wanted` and applies.
    fn apply(
        &self,
        state: &[u16],
        is_wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(usize, &[u16]),
    ) {
        let (values, mut next) = (self.values(state), state.to_vec());
        let tested = self
            .by_first_test
            .iter()
            .zip(&values)
            .flat_map(|(rules, &value)| &rules[usize::from(value)]);
        for &number in tested.chain(&self.untested) {
            let Rule { condition, effects, .. } = &self.task.rules[number];
            if is_wanted(number) && condition.holds(&values) {
                next.copy_from_slice(state);
                for effect in effects.iter().filter(|effect| all_hold(&effect.when, &values)) {
                    next[effect.variable] = match effect.source {
                        Source::Constant(value) => value,
                        Source::Copy(from) => values[from],
                    };
                }
                visit(number, &next);
            }
        }
    }

    fn name_of(&self, (variable, value): Fact) -> String {
        let (name, values) = &self.task.variables[variable];
        format!("{name}={}", values[usize::from(value)])
    }
}

impl Rules for Indexed {
    fn is_valid(&self, state: &[u16]) -> bool {
        let variables = self.task.variables.iter();
        state.len() == self.width
            && variables.zip(state).all(|(own, &value)| usize::from(value) < own.1.len())
    }

    fn is_goal(&self, state: &[u16]) -> bool {
        let values = self.values(state);
        self.task.goals.iter().any(|goal| goal.holds(&values))
    }

    fn moves(&self, state: &[u16], visit: &mut dyn FnMut(&str, &[u16])) {
        self.moves_at(1, state, visit);
    }

    /// Without rules there is still one cost, so that the layers are read.
    fn costs(&self) -> Vec<u32> {
        let mut costs = Vec::from_iter(self.task.rules.iter().map(|rule| rule.cost));
        costs.sort_unstable();
        costs.dedup();
        if costs.is_empty() { vec![1] } else { costs }
    }

    fn moves_at(&self, cost: u32, state: &[u16], visit: &mut dyn FnMut(&str, &[u16])) {
        self.apply(state, |number| self.task.rules[number].cost == cost, |_, next| visit("", next));
    }

    fn play(&self, state: &[u16], word: &str) -> Option<(Vec<u16>, u32)> {
        let mut result = None;
        let is_named = |number: usize| self.task.names[number].iter().any(|name| name == word);
        self.apply(state, is_named, |number, next| {
            result = Some((next.to_vec(), self.task.rules[number].cost))
        });
        result
    }

    fn heuristic(&self, _state: &[u16], _cache: &mut HeuristicCache) -> u32 {
        0
    }

    fn key_bits(&self) -> (usize, usize) {
        (self.task.fields.iter().map(|(_, values)| keys::width(values.len())).sum(), 0)
    }

    fn pack(&self, state: &[u16], key: &mut [u64]) -> Option<()> {
        let mut offset = 0;
        for (variable, values) in &self.task.fields {
            keys::put(key, offset, values.binary_search(&state[*variable]).ok()? as u64);
            offset += keys::width(values.len());
        }
        Some(())
    }

    fn unpack(&self, key: &[u64], visit: &mut dyn FnMut(&[u16])) -> Option<()> {
        let (mut state, mut offset) = (vec![0; self.width], 0);
        for (variable, values) in &self.task.fields {
            let bits = keys::width(values.len());
            state[*variable] = *values.get(keys::get(key, offset, bits) as usize)?;
            offset += bits;
        }
        visit(&state);
        Some(())
    }

    fn describe(&self) -> (String, &'static str) {
        let goal = |Condition { facts, equal }: &Condition| {
            let groups =
                equal.iter().map(|group| format!("equal values of the variables {group:?}"));
            Vec::from_iter(facts.iter().map(|&fact| self.name_of(fact)).chain(groups)).join(" / ")
        };
        let Task { variables, rules, axioms, goals, .. } = &self.task;
        let (variables, rules, axioms) =
            (variables.len(), rules.len(), axioms.iter().flatten().count());
        let goals = Vec::from_iter(goals.iter().map(goal)).join(", or ");
        (
            format!(
                "{rules} rules and {axioms} axioms over {variables} variables, with the goal {goals}"
            ),
            "moves",
        )
    }

    fn draw(&self, state: &[u16]) -> String {
        Vec::from_iter(state.iter().copied().enumerate().map(|fact| self.name_of(fact))).join(" / ")
    }

    fn trusted(&self) -> Vec<String> {
        vec!["That the certificate's rules, axioms and goals are those of your file.".into()]
    }
}
