//! What the rules show before any search.

mod alphabets;
mod pairs;
mod undoing;

use strata_core::space::Graph;

pub use alphabets::Alphabets;
use pairs::Pairs;

use crate::model::{Condition, Task};

pub struct Analysis {
    pairs: Option<Pairs>,
    /// The numbers of the rules, without some that apply to no reachable state.
    pub live_rules: Vec<usize>,
    /// Of the reachable states.
    pub graph: Graph,
}

impl Analysis {
    pub fn new(task: &Task) -> Self {
        let alphabets = Alphabets::new(task);
        let pairs = Pairs::new(task, &alphabets);
        let mut this = Self { pairs, live_rules: Vec::new(), graph: Graph::Directed };
        let is_live = |&number: &usize| this.may_hold(&task.rules[number].condition);
        this.live_rules = (0..task.rules.len()).filter(is_live).collect();
        if undoing::all_moves_are_undone(task, &this.live_rules, &alphabets, this.pairs.as_ref()) {
            this.graph = Graph::Reversible;
        }
        this
    }

    /// False if no reachable state meets the `condition`, and that can be shown.
    pub fn may_hold(&self, condition: &Condition) -> bool {
        !condition.is_contradictory()
            && self.pairs.as_ref().is_none_or(|pairs| pairs.may_all_hold(&condition.facts))
    }

    pub fn bytes(&self) -> usize {
        self.pairs.as_ref().map_or(0, Pairs::bytes) + size_of_val(&self.live_rules[..])
    }
}
