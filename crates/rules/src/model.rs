//! Guarded rules over variables, and what they mean. Nothing here needs to be fast.

use std::sync::Arc;

use serde::Serialize;

/// The limits on a file. The rules are counted once each result of a rule is a rule of its own.
pub const MAX_VARIABLES: usize = 1 << 20;
pub const MAX_VALUES: usize = Value::MAX as usize;
pub const MAX_FACTS: usize = 1 << 22;
pub const MAX_RULES: usize = 1 << 22;

pub type Variable = u32;
pub type Value = u16;

/// The value of each variable that is not derived.
pub type State = Vec<Value>;

/// A variable and its value.
pub type Fact = (Variable, Value);

/// A variable's name, and the names of its values.
pub struct Domain {
    pub name: String,
    pub values: Arc<[String]>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Condition {
    /// Ascending and distinct.
    pub facts: Vec<Fact>,
    /// Groups of variables that must have one value. No variable is in two, or has a fact as well.
    pub equal: Vec<Vec<Variable>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Constant(Value),
    /// The value that this variable had before the move.
    Copy(Variable),
}

#[derive(Debug, Clone, Serialize)]
pub struct Effect {
    pub variable: Variable,
    pub source: Source,
    /// It happens only if these facts held before the move.
    pub when: Vec<Fact>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Rule {
    #[serde(skip)]
    pub name: Arc<str>,
    pub cost: u32,
    pub condition: Condition,
    /// Of two effects on one variable, the later counts.
    pub effects: Vec<Effect>,
}

/// The derived fact `then` holds if all of `when` do.
#[derive(Serialize)]
pub struct Axiom {
    pub when: Vec<Fact>,
    pub then: Fact,
}

/// The variables, of which the derived ones come last.
#[derive(Default)]
pub struct Variables {
    pub domains: Vec<Domain>,
    /// The value that each derived variable has unless an axiom gives it the other.
    pub defaults: Vec<Value>,
    /// By layers. An axiom tests a default value only in the layers below its own.
    pub axioms: Vec<Vec<Axiom>>,
}

/// A search in one direction.
#[derive(Clone)]
pub struct Task {
    pub variables: Arc<Variables>,
    pub rules: Arc<[Rule]>,
    /// The states that match any of these are at depth 0.
    pub starts: Vec<Condition>,
    pub goals: Vec<Condition>,
}

pub fn all_hold(facts: &[Fact], values: &[Value]) -> bool {
    facts.iter().all(|&(variable, value)| values[variable as usize] == value)
}

impl Condition {
    pub fn of_facts(mut facts: Vec<Fact>) -> Self {
        facts.sort_unstable();
        facts.dedup();
        Self { facts, equal: Vec::new() }
    }

    pub fn of_state(state: &[Value]) -> Self {
        Self::of_facts((0..).zip(state.iter().copied()).collect())
    }

    pub fn holds(&self, values: &[Value]) -> bool {
        all_hold(&self.facts, values) && self.has_equal_values(values)
    }

    pub fn has_equal_values(&self, values: &[Value]) -> bool {
        let value = |&variable: &Variable| values[variable as usize];
        self.equal.iter().all(|group| group.iter().all(|one| value(one) == value(&group[0])))
    }

    /// Whether it asks for two values of one variable.
    pub fn is_contradictory(&self) -> bool {
        self.facts.windows(2).any(|pair| pair[0].0 == pair[1].0)
    }

    /// The value that it asks of a variable.
    pub fn value_of(&self, variable: Variable) -> Option<Value> {
        let at = self.facts.binary_search_by_key(&variable, |fact| fact.0).ok()?;
        Some(self.facts[at].1)
    }
}

impl Effect {
    pub fn new(variable: Variable, source: Source) -> Self {
        Self { variable, source, when: Vec::new() }
    }

    /// The new value of its variable after a state with these `values`, if the effect happens.
    pub fn value(&self, values: &[Value]) -> Option<Value> {
        all_hold(&self.when, values).then(|| match self.source {
            Source::Constant(value) => value,
            Source::Copy(from) => values[from as usize],
        })
    }
}

impl Rule {
    pub fn has_conditional_effects(&self) -> bool {
        self.effects.iter().any(|effect| !effect.when.is_empty())
    }

    /// About the memory that it takes.
    pub fn bytes(&self) -> usize {
        let of_effects = self.effects.iter().map(|effect| size_of_val(&effect.when[..]));
        size_of::<Self>()
            + self.name.len()
            + size_of_val(&self.condition.facts[..])
            + size_of_val(&self.effects[..])
            + of_effects.sum::<usize>()
    }
}

impl Variables {
    /// The number of variables that are not derived.
    pub fn width(&self) -> usize {
        self.domains.len() - self.defaults.len()
    }

    pub fn size(&self, variable: Variable) -> usize {
        self.domains[variable as usize].values.len()
    }

    pub fn is_derived(&self, variable: Variable) -> bool {
        variable as usize >= self.width()
    }

    /// The values of all variables in a state.
    pub fn values(&self, state: &[Value]) -> Vec<Value> {
        let mut values = [state, &self.defaults].concat();
        for layer in &self.axioms {
            let mut has_changed = true;
            while std::mem::take(&mut has_changed) {
                for &Axiom { ref when, then: (variable, value) } in layer {
                    if values[variable as usize] != value && all_hold(when, &values) {
                        (values[variable as usize], has_changed) = (value, true);
                    }
                }
            }
        }
        values
    }

    /// The state after a `rule`, if that applies to a state with these `values`.
    pub fn apply(&self, rule: &Rule, values: &[Value]) -> Option<State> {
        let mut next = rule.condition.holds(values).then(|| values[..self.width()].to_vec())?;
        for effect in &rule.effects {
            if let Some(value) = effect.value(values) {
                next[effect.variable as usize] = value;
            }
        }
        Some(next)
    }
}

impl Task {
    /// The number of each rule that applies to `state`, and its result.
    pub fn moves(&self, state: &[Value]) -> Vec<(usize, State)> {
        let values = self.variables.values(state);
        let results = self.rules.iter().map(|rule| self.variables.apply(rule, &values));
        results.enumerate().filter_map(|(number, result)| Some((number, result?))).collect()
    }

    pub fn is_goal(&self, state: &[Value]) -> bool {
        let values = self.variables.values(state);
        self.goals.iter().any(|goal| goal.holds(&values))
    }

    pub fn has_costs(&self) -> bool {
        self.rules.iter().any(|rule| rule.cost != 1)
    }
}
