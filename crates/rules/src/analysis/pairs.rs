//! The pairs of facts that may hold together in a reachable state: the reachability analysis behind the
//! heuristic h² of Haslum and Geffner. A rule fires if all pairs of its conditions may hold. Its effects
//! may then hold with each other, and with any fact that it keeps and that may hold with all conditions.
//!
//! Only variables that are set to constants, unconditionally, are *tracked*. Any other may have any value
//! together with anything. A file's own mutex groups are not trusted.

use bitvec::prelude::*;

use super::Alphabets;
use crate::model::{Fact, Rule, Source, Task, Value, Variable};

/// The most facts of tracked variables, and the most operations on words, which take about a second.
const MAX_FACTS: usize = 1 << 13;
const MAX_WORK: usize = 1 << 30;

type Facts = BitVec<u64>;

pub struct Pairs {
    /// The number of the first fact of each tracked variable.
    first_fact: Vec<Option<usize>>,
    /// The facts that may hold at all, and those that may hold with each.
    reached: Facts,
    with: Vec<Facts>,
}

impl Pairs {
    /// `None` if the task is too large.
    pub fn new(task: &Task, alphabets: &Alphabets) -> Option<Self> {
        let variables = &task.variables;
        let mut is_tracked = vec![true; variables.width()];
        for effect in task.rules.iter().flat_map(|rule| &rule.effects) {
            is_tracked[effect.variable as usize] &=
                effect.when.is_empty() && matches!(effect.source, Source::Constant(_));
        }
        let (mut first_fact, mut facts) = (vec![None; variables.domains.len()], 0);
        for variable in (0..variables.width()).filter(|&variable| is_tracked[variable]) {
            first_fact[variable] = Some(facts);
            facts += variables.size(variable as Variable);
        }
        let words = facts.div_ceil(64);
        let length = |rule: &Rule| rule.condition.facts.len() + rule.effects.len() + 1;
        let round_work = (words + 4) * task.rules.iter().map(length).sum::<usize>();
        let rounds = MAX_WORK.checked_sub(task.starts.len() * facts * words)? / round_work.max(1);
        if facts > MAX_FACTS || rounds < 2 {
            return None;
        }

        let none = bitvec![u64, Lsb0; 0; facts];
        let mut this = Self { first_fact, with: vec![none.clone(); facts], reached: none.clone() };
        for start in &task.starts {
            let mut facts = none.clone();
            for variable in 0..variables.width() as Variable {
                let is_allowed =
                    |&&value: &&Value| start.value_of(variable).is_none_or(|own| own == value);
                let values = alphabets.of(variable).iter().filter(is_allowed);
                values
                    .filter_map(|&value| this.number((variable, value)))
                    .for_each(|fact| facts.set(fact, true));
            }
            for fact in facts.iter_ones() {
                this.add(fact, &facts);
            }
        }
        let mut scratch = none;
        let mut has_grown =
            || task.rules.iter().fold(false, |any, rule| any | this.fire(task, rule, &mut scratch));
        (0..rounds).any(|_| !has_grown()).then_some(this)
    }

    fn number(&self, (variable, value): Fact) -> Option<usize> {
        Some(self.first_fact[variable as usize]? + usize::from(value))
    }

    /// Records that `fact` may hold with all `others`, among which it is. Returns whether that is news.
    fn add(&mut self, fact: usize, others: &Facts) -> bool {
        let mut is_new = false;
        for (at, &word) in others.as_raw_slice().iter().enumerate() {
            let own = &mut self.with[fact].as_raw_mut_slice()[at];
            let new = word & !std::mem::replace(own, *own | word);
            for bit in strata_core::bits::ones(new) {
                self.with[64 * at + bit as usize].set(fact, true);
                is_new = true;
            }
        }
        self.reached.set(fact, true);
        is_new
    }

    /// Adds the pairs that may hold after a `rule`. Returns whether some are new.
    fn fire(&mut self, task: &Task, rule: &Rule, after: &mut Facts) -> bool {
        let tests = rule.condition.facts.iter().filter_map(|&fact| self.number(fact));
        after.as_raw_mut_slice().copy_from_slice(self.reached.as_raw_slice());
        for test in tests.clone() {
            let words = after.as_raw_mut_slice().iter_mut().zip(self.with[test].as_raw_slice());
            words.for_each(|(word, with)| *word &= with);
        }
        if !tests.clone().all(|test| after[test]) {
            return false;
        }
        let mut results = Vec::new();
        for effect in &rule.effects {
            if let (Some(first), Source::Constant(value)) =
                (self.first_fact[effect.variable as usize], effect.source)
            {
                after[first..first + task.variables.size(effect.variable)].fill(false);
                after.set(first + usize::from(value), true);
                results.push(first + usize::from(value));
            }
        }
        results.retain(|&fact| after[fact]);
        results.into_iter().fold(false, |any, fact| any | self.add(fact, after))
    }

    pub fn may_hold_together(&self, first: Fact, second: Fact) -> bool {
        match (self.number(first), self.number(second)) {
            (Some(first), Some(second)) => self.with[first][second],
            (Some(only), None) | (None, Some(only)) => self.reached[only],
            (None, None) => true,
        }
    }

    pub fn may_all_hold(&self, facts: &[Fact]) -> bool {
        let tracked = Vec::from_iter(facts.iter().filter_map(|&fact| self.number(fact)));
        tracked.iter().all(|&first| tracked.iter().all(|&second| self.with[first][second]))
    }

    pub fn bytes(&self) -> usize {
        self.with.len() * (size_of::<Facts>() + size_of_val(self.reached.as_raw_slice()))
    }
}
