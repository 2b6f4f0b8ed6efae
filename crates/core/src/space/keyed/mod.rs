//! Spaces whose states are packed keys.
//!
//! The sorted engine handles *records*. Most often a record is the key of one state. A space may also
//! set its low bits aside as a [`Payload`].

mod costs;
mod goal;
mod listing;
mod moves;
mod multiplicity;

pub use costs::{ByCost, Costs, MAX_COST};
pub use goal::{FromGoals, Goal, Heuristic, Pruning};
pub use listing::{Listing, MayPass, SOLUTION_BYTES};
pub use moves::{MoveId, Moves, Paths};
pub use multiplicity::{Multiplicity, Tally};

use super::{Graph, Key};
use crate::bits::ones;
use crate::error::Result;
use crate::machine::cpu::Isa;

/// What the low bits of a record hold, and their number, which is below 64. Duplicate detection
/// merges the payloads of records with the same key by OR.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Payload {
    None,
    /// A bit for each of several states that share the rest of the key. At least one is set.
    Members(u32),
    /// Used-operator bits, as in Korf's frontier search: the moves by which the state was reached.
    /// The graph must be reversible, and the successors of a record must leave out *every* state of
    /// the layer before, since the engine no longer subtracts that layer.
    UsedOperators(u32),
}

impl Payload {
    pub fn bits(self) -> u32 {
        match self {
            Self::None => 0,
            Self::Members(bits) | Self::UsedOperators(bits) => bits,
        }
    }

    pub fn is_frontier_search(self) -> bool {
        matches!(self, Self::UsedOperators(_))
    }
}

/// A state space for the sorted engine.
///
/// Here and in its capabilities, the engine calls only the methods on slices of records. Those are
/// compiled anew for each space, so mark the methods that they call `#[inline(always)]`.
pub trait Space: Send + Sync {
    type Key: Key;

    /// The records of depth 0, in any order: one for each start, even if two are in one class.
    fn starts(&self) -> Vec<Self::Key>;

    /// Appends every record one move away from `record`, whose own states may be left out. Repeats
    /// only cost time. Under symmetry, all states of a class must get one and the same key.
    fn successors(&self, record: Self::Key, out: &mut Vec<Self::Key>);

    /// Appends one key for each move from a single `state`, even if several moves have the same result.
    /// Solutions are counted by this.
    fn append_moves(&self, state: Self::Key, out: &mut Vec<Self::Key>) {
        self.successors(state, out);
    }

    /// Records that hold every state with a move to the single `state`, and perhaps others. Without
    /// them, a search must expand a whole layer to find such a state.
    fn predecessors(&self, state: Self::Key) -> Option<Vec<Self::Key>> {
        let mut neighbours = Vec::new();
        self.graph().is_reversible().then(|| self.successors(state, &mut neighbours))?;
        Some(neighbours)
    }

    /// The states of a record as users write them.
    fn describe(&self, record: Self::Key) -> Vec<String>;

    fn graph(&self) -> Graph {
        Graph::Directed
    }

    /// The approximate maximum number of successors of a record. Buffers are sized from it.
    fn branching(&self) -> usize {
        64
    }

    /// The number of records to expand in one call, if a call is so dear that a cache's worth is too few.
    fn batch_size(&self) -> Option<usize> {
        None
    }

    fn payload(&self) -> Payload {
        Payload::None
    }

    /// Appends the successors of all `records`. Returns the length of the prefix of those
    /// successors that is in ascending order and so needs no sorting. A wrong length only costs
    /// time.
    fn expand_all(&self, records: &[Self::Key], out: &mut Vec<Self::Key>) -> usize {
        self.expand_each(records, out)
    }

    /// [`expand_all`](Self::expand_all), by the successors of one record at a time.
    fn expand_each(&self, records: &[Self::Key], out: &mut Vec<Self::Key>) -> usize {
        Isa::best().run(
            #[inline(always)]
            || {
                for &record in records {
                    self.successors(record, out);
                }
            },
        );
        0
    }

    /// Fails if some call has had to leave a successor out, as when it did not fit a key. The engine asks
    /// before it relies on any successors.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// The optional traits that the space implements.
    fn capabilities(&self) -> Capabilities<'_, Self::Key> {
        Capabilities::default()
    }
}

pub struct Capabilities<'a, K> {
    /// If this is `None`, each record is one state.
    pub multiplicity: Option<&'a dyn Multiplicity<Key = K>>,
    pub goal: Option<&'a dyn Goal<Key = K>>,
    pub pruning: Option<&'a dyn Pruning<Key = K>>,
    pub paths: Option<&'a dyn Paths<Key = K>>,
    /// If this is `None`, each move costs 1.
    pub costs: Option<&'a dyn Costs<K>>,
}

impl<K> Default for Capabilities<'_, K> {
    fn default() -> Self {
        Self { multiplicity: None, goal: None, pruning: None, paths: None, costs: None }
    }
}

impl<K: Key> dyn Space<Key = K> + '_ {
    /// [`expand_all`](Space::expand_all), pruned if the space has a heuristic and `max_distance` is given.
    pub fn expand(&self, records: &[K], max_distance: Option<u32>, out: &mut Vec<K>) -> usize {
        match self.capabilities().pruning.zip(max_distance) {
            Some((pruning, distance)) => pruning.expand_within(records, distance, out),
            None => self.expand_all(records, out),
        }
    }

    /// `expand` by the moves of one `cost`, or by all.
    pub fn expand_by(
        &self,
        cost: Option<u32>,
        records: &[K],
        max_distance: Option<u32>,
        out: &mut Vec<K>,
    ) -> usize {
        match self.capabilities().costs.zip(cost) {
            Some((costs, cost)) => costs.expand_at_cost(records, cost, out),
            None => self.expand(records, max_distance, out),
        }
    }

    /// The distinct costs of the moves, ascending. Empty without the capability.
    pub fn move_costs(&self) -> &[u32] {
        self.capabilities().costs.map_or(&[], |costs| costs.costs())
    }

    /// Drops the states with h > `max_distance`, if the space has a heuristic.
    pub fn prune(&self, records: &mut Vec<K>, max_distance: Option<u32>) {
        if let Some((pruning, distance)) = self.capabilities().pruning.zip(max_distance) {
            pruning.retain_within(records, distance);
        }
    }

    /// The mask of the payload bits.
    pub fn payload_mask(&self) -> K {
        K::placed((1 << self.payload().bits()) - 1, 0)
    }

    /// Each state of `records` as a record of its own. A payload must be one of members.
    pub fn single_states(&self, records: &[K]) -> Vec<K> {
        let payload = self.payload_mask();
        if payload == K::zeroed() {
            return records.to_vec();
        }
        let members = |&record: &K| {
            let members = ones((record & payload).bits_from(0));
            members.map(move |member| record & !payload | K::placed(1, member))
        };
        records.iter().flat_map(members).collect()
    }

    pub fn count_states(&self, records: &[K]) -> Tally {
        let each_once = Tally::new(records.len() as u64, records.len() as u64);
        self.capabilities()
            .multiplicity
            .map_or(each_once, |multiplicity| multiplicity.tally_all(records))
    }
}
