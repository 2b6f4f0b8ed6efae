//! Derives the values of the derived variables. Each axiom counts its conditions that are still unmet, and
//! fires when none is.

use crate::model::{Fact, Value, Variable, Variables};

pub struct Axioms {
    /// The number of each variable's first fact, and the axioms that test each fact.
    first_fact: Vec<usize>,
    testing: Vec<Vec<u32>>,
    /// For each axiom, the number of its conditions, and what it derives.
    conditions: Vec<u32>,
    results: Vec<Fact>,
    unconditional: Vec<Fact>,
    /// The variables that each layer derives. Those that it leaves as they are then count as decided.
    layers: Vec<Vec<Variable>>,
    /// The variables that no axiom derives.
    given: Vec<Variable>,
    defaults: Vec<Value>,
}

#[derive(Default)]
pub struct Scratch {
    unmet: Vec<u32>,
    new_facts: Vec<Fact>,
}

impl Axioms {
    pub fn new(variables: &Variables) -> Self {
        let (mut first_fact, mut facts) = (Vec::new(), 0);
        for domain in &variables.domains {
            first_fact.push(facts);
            facts += domain.values.len();
        }
        let all = variables.axioms.iter().flatten();
        let mut testing = vec![Vec::new(); if variables.axioms.is_empty() { 0 } else { facts }];
        for (number, axiom) in (0..).zip(all.clone()) {
            for &(variable, value) in &axiom.when {
                testing[first_fact[variable as usize] + usize::from(value)].push(number);
            }
        }
        let mut is_given = vec![true; variables.domains.len()];
        let layers = Vec::from_iter(variables.axioms.iter().map(|layer| {
            let derived = layer.iter().map(|axiom| axiom.then.0);
            derived.filter(|&variable| std::mem::take(&mut is_given[variable as usize])).collect()
        }));
        Self {
            first_fact,
            testing,
            conditions: all.clone().map(|axiom| axiom.when.len() as u32).collect(),
            results: all.clone().map(|axiom| axiom.then).collect(),
            unconditional: all
                .filter(|axiom| axiom.when.is_empty())
                .map(|axiom| axiom.then)
                .collect(),
            layers,
            given: (0..).zip(is_given).filter(|pair| pair.1).map(|pair| pair.0).collect(),
            defaults: variables.defaults.clone(),
        }
    }

    /// Sets the last of the `values` of all variables from the others.
    pub fn derive(&self, values: &mut [Value], Scratch { unmet, new_facts }: &mut Scratch) {
        let width = values.len() - self.defaults.len();
        values[width..].copy_from_slice(&self.defaults);
        if self.layers.is_empty() {
            return;
        }
        unmet.clone_from(&self.conditions);
        new_facts.extend(self.given.iter().map(|&variable| (variable, values[variable as usize])));
        let conclude = |fact: Fact, values: &mut [Value], new_facts: &mut Vec<Fact>| {
            if std::mem::replace(&mut values[fact.0 as usize], fact.1) != fact.1 {
                new_facts.push(fact);
            }
        };
        self.unconditional.iter().for_each(|&fact| conclude(fact, values, new_facts));
        for layer in &self.layers {
            while let Some((variable, value)) = new_facts.pop() {
                for &axiom in &self.testing[self.first_fact[variable as usize] + usize::from(value)]
                {
                    unmet[axiom as usize] -= 1;
                    if unmet[axiom as usize] == 0 {
                        conclude(self.results[axiom as usize], values, new_facts);
                    }
                }
            }
            let facts = layer.iter().map(|&variable| (variable, values[variable as usize]));
            new_facts
                .extend(facts.filter(|&(variable, value)| {
                    self.defaults[variable as usize - width] == value
                }));
        }
        new_facts.clear();
    }
}
