//! Moves and goal tests that unpack each key. They know keys only as words, so they are compiled once.

use std::sync::Arc;

use super::axioms::{Axioms, Scratch};
use super::layout::Layout;
use super::tree::Tree;
use crate::model::{Task, Value};

pub struct Unpacker {
    pub task: Task,
    pub layout: Arc<Layout>,
    axioms: Axioms,
}

impl Unpacker {
    pub fn new(task: Task, layout: Arc<Layout>) -> Self {
        Self { axioms: Axioms::new(&task.variables), task, layout }
    }

    /// The first of some `keys` of so many `words` at which `visit`, given the key and all its values, is true.
    fn find(
        &self,
        keys: &[u64],
        words: usize,
        mut visit: impl FnMut(&[u64], &[Value]) -> bool,
    ) -> Option<usize> {
        let (mut values, mut scratch) =
            (vec![0; self.task.variables.domains.len()], Scratch::default());
        keys.chunks(words).position(|key| {
            self.layout.unpack_into(key, &mut values);
            self.axioms.derive(&mut values, &mut scratch);
            visit(key, &values)
        })
    }

    pub fn first_goal(&self, keys: &[u64], words: usize) -> Option<usize> {
        self.find(keys, words, |_, values| self.task.goals.iter().any(|goal| goal.holds(values)))
    }

    /// Calls `emit` with the result of each rule of the `tree` that applies to each of the `keys`.
    pub fn expand(&self, tree: &Tree, keys: &[u64], words: usize, emit: &mut dyn FnMut(&[u64])) {
        let (mut open, mut image) = (Vec::new(), vec![0; words]);
        self.find(keys, words, |key, values| {
            tree.for_each_rule(values, &mut open, |number| {
                let rule = &self.task.rules[number];
                if !rule.condition.has_equal_values(values) {
                    return;
                }
                image.copy_from_slice(key);
                for effect in &rule.effects {
                    if let Some(value) = effect.value(values) {
                        let code = self.layout.alphabets.code(effect.variable, value);
                        self.layout
                            .field(effect.variable)
                            .set(&mut image, code.expect("a value of the alphabet"));
                    }
                }
                emit(&image);
            });
            false
        });
    }
}
