//! Moves that cost other than 1.

use crate::space::Space;

/// The most that one move may cost. A table has a row for every cost, also where it has no state.
pub const MAX_COST: u32 = 1 << 24;

/// With this capability, the depth of a state is the least cost of a path to it. The records must have
/// no used-operator bits, and the space no heuristic. In a reversible graph, a move may be undone at
/// another cost.
pub trait Costs<K>: Send + Sync {
    /// The distinct costs of the moves, ascending.
    fn costs(&self) -> &[u32];

    /// [`Space::expand_all`] by the moves of one of those costs.
    fn expand_at_cost(&self, records: &[K], cost: u32, out: &mut Vec<K>) -> usize;
}

/// A part of a space for the moves of each cost. All have the same keys.
pub struct ByCost<S> {
    costs: Vec<u32>,
    parts: Vec<S>,
}

impl<S> ByCost<S> {
    /// `part` is given the numbers of some moves, each of which has its entry in `move_costs`.
    pub fn new(move_costs: &[u32], part: impl Fn(&[usize]) -> S) -> Self {
        let mut moves = Vec::from_iter(0..move_costs.len());
        moves.sort_by_key(|&number| move_costs[number]);
        let alike = moves.chunk_by(|&a, &b| move_costs[a] == move_costs[b]);
        let (costs, parts) = alike.map(|moves| (move_costs[moves[0]], part(moves))).unzip();
        Self { costs, parts }
    }

    pub fn distinct_costs(&self) -> &[u32] {
        &self.costs
    }

    pub fn part(&self, cost: u32) -> &S {
        &self.parts[self.costs.binary_search(&cost).expect("one of the costs")]
    }

    pub fn parts(&self) -> &[S] {
        &self.parts
    }
}

impl<S: Space> ByCost<S> {
    pub fn as_capability(&self) -> &dyn Costs<S::Key> {
        self
    }
}

impl<S: Space> Costs<S::Key> for ByCost<S> {
    fn costs(&self) -> &[u32] {
        &self.costs
    }

    fn expand_at_cost(&self, records: &[S::Key], cost: u32, out: &mut Vec<S::Key>) -> usize {
        self.part(cost).expand_all(records, out)
    }
}
