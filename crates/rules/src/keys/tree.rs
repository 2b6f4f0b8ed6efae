//! Finds the rules that apply to an unpacked state, by a trie of their tests. This serves tasks with axioms,
//! and those too large for bit sets.

use std::ops::Range;

use crate::model::{Rule, Value, Variable};

#[derive(Default)]
struct Node {
    /// The rules whose tests have all been passed here.
    rules: Range<u32>,
    switches: Range<u32>,
}

/// Leads to the child that has the value of a variable.
struct Switch {
    variable: Variable,
    children: Range<u32>,
}

pub struct Tree {
    /// The numbers of the rules, in the order of their tests.
    rules: Vec<u32>,
    /// The root is the first. The children of a switch are adjacent, and ascend in their `values`.
    nodes: Vec<Node>,
    values: Vec<Value>,
    switches: Vec<Switch>,
}

fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Tree {
    /// The tree of the rules with some `numbers` among `all`.
    pub fn new(all: &[Rule], numbers: &[usize]) -> Self {
        let tests = |&number: &u32| &all[number as usize].condition.facts;
        let mut rules = Vec::from_iter(numbers.iter().map(|&number| number as u32));
        rules.sort_by_key(tests);
        let (mut nodes, mut values, mut switches) = (vec![Node::default()], vec![0], Vec::new());
        // Each open node, with its depth and the rules below it.
        let mut open = vec![(0, 0, 0..rules.len() as u32)];
        while let Some((node, depth, own)) = open.pop() {
            let passed = rules[indices(&own)].partition_point(|rule| tests(rule).len() == depth);
            let (mut first, first_switch) = (own.start + passed as u32, switches.len() as u32);
            nodes[node].rules = own.start..first;
            let test = |rule: &u32| tests(rule)[depth];
            for alike in rules[indices(&(first..own.end))].chunk_by(|a, b| test(a).0 == test(b).0) {
                let first_child = nodes.len() as u32;
                for same in alike.chunk_by(|a, b| test(a) == test(b)) {
                    open.push((nodes.len(), depth + 1, first..first + same.len() as u32));
                    nodes.push(Node::default());
                    values.push(test(&same[0]).1);
                    first += same.len() as u32;
                }
                switches.push(Switch {
                    variable: test(&alike[0]).0,
                    children: first_child..nodes.len() as u32,
                });
            }
            nodes[node].switches = first_switch..switches.len() as u32;
        }
        Self { rules, nodes, values, switches }
    }

    /// Calls `visit` with the number of each rule whose facts hold among `values`. `open` is free to use.
    #[inline]
    pub fn for_each_rule(
        &self,
        values: &[Value],
        open: &mut Vec<usize>,
        mut visit: impl FnMut(usize),
    ) {
        open.push(0);
        while let Some(node) = open.pop() {
            let Node { rules, switches } = &self.nodes[node];
            self.rules[indices(rules)].iter().for_each(|&rule| visit(rule as usize));
            for Switch { variable, children } in &self.switches[indices(switches)] {
                if let Ok(at) =
                    self.values[indices(children)].binary_search(&values[*variable as usize])
                {
                    open.push(children.start as usize + at);
                }
            }
        }
    }
}
