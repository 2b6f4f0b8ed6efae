//! Rules for the sorted engine: a key has a bit field for each variable that can change.

mod axioms;
mod bit_sets;
mod layout;
mod side;
mod tree;
mod unpacked;

use std::sync::Arc;

use strata_core::space::{
    AnySpace, ByCost, Capabilities, Costs, Goal, Graph, Key, MoveId, Moves, Space, Vector,
    any_space,
};

use crate::model::State;
use crate::template::Matching;
use bit_sets::{BitSets, Pattern};
pub use layout::Layout;
pub use side::{Side, inverse_templates};
use tree::Tree;

/// Bit sets are compiled for keys of up to this many bytes.
const MAX_BIT_SET_KEY_BYTES: usize = 64;

/// `None` if a state takes too many bits.
pub fn space(side: &Arc<Side>) -> Option<AnySpace> {
    any_space!(side.layout().bits, RuleSpace::new(Arc::clone(side)))
}

/// Finds the results of the rules of one cost.
enum Matcher<K> {
    BitSets(BitSets<K>),
    Tree(Tree),
}

struct RuleSpace<K> {
    side: Arc<Side>,
    matchers: ByCost<Matcher<K>>,
    has_costs: bool,
    branching: usize,
    /// The goals that can be reached, if they test only constants in a key.
    goals: Option<Vec<Pattern<K>>>,
}

fn words<K: Key>(keys: &[K]) -> &[u64] {
    bytemuck::cast_slice(keys)
}

impl<K: Key> RuleSpace<K> {
    const WORDS: usize = size_of::<K>() / 8;

    fn new(side: Arc<Side>) -> Self {
        let (task, layout) = (side.task(), side.layout());
        let matchers = ByCost::new(&side.costs(), |places| {
            let numbers = Vec::from_iter(places.iter().map(|&place| side.rules[place]));
            if const { size_of::<K>() <= MAX_BIT_SET_KEY_BYTES } && side.table_bytes.is_some() {
                let rules = Vec::from_iter(numbers.iter().map(|&number| &task.rules[number]));
                return Matcher::BitSets(BitSets::new(&rules, layout));
            }
            Matcher::Tree(Tree::new(&task.rules, &numbers))
        });
        let goals = side.plain_goals().map(|goals| {
            goals
                .into_iter()
                .filter_map(|facts| Pattern::new(facts.iter().copied(), layout))
                .collect()
        });
        Self { has_costs: task.has_costs(), branching: side.branching(), matchers, goals, side }
    }

    fn expand_by(&self, matcher: &Matcher<K>, keys: &[K], out: &mut Vec<K>) {
        match matcher {
            Matcher::BitSets(sets) if const { size_of::<K>() <= MAX_BIT_SET_KEY_BYTES } => {
                sets.expand(keys, out)
            }
            Matcher::BitSets(_) => unreachable!("only narrow keys have bit sets"),
            Matcher::Tree(tree) => {
                self.side.unpacker.expand(tree, words(keys), Self::WORDS, &mut |image| {
                    out.push(bytemuck::pod_read_unaligned(bytemuck::cast_slice(image)));
                })
            }
        }
    }

    fn keys_of(&self, states: impl IntoIterator<Item = State>) -> impl Iterator<Item = K> {
        states.into_iter().filter_map(|state| self.key_of(&state))
    }
}

impl<K: Key> Space for RuleSpace<K> {
    type Key = K;

    fn starts(&self) -> Vec<K> {
        let task = self.side.task();
        let mut starts = Vec::from_iter(self.keys_of(Matching::all(&task.starts, &task.variables)));
        starts.sort_unstable();
        starts.dedup();
        starts
    }

    fn successors(&self, key: K, out: &mut Vec<K>) {
        self.expand_all(&[key], out);
    }

    fn expand_all(&self, keys: &[K], out: &mut Vec<K>) -> usize {
        self.matchers.parts().iter().for_each(|matcher| self.expand_by(matcher, keys, out));
        0
    }

    fn append_moves(&self, key: K, out: &mut Vec<K>) {
        match self.side.distinct_moves(&self.any_state(key)) {
            Some(results) => out.extend(self.keys_of(results)),
            None => self.successors(key, out),
        }
    }

    fn predecessors(&self, key: K) -> Option<Vec<K>> {
        let mut found = Vec::new();
        match self.graph() {
            Graph::Directed => {
                found.extend(self.keys_of(self.side.predecessors(&self.any_state(key))?))
            }
            _ => self.successors(key, &mut found),
        }
        Some(found)
    }

    fn describe(&self, key: K) -> Vec<String> {
        self.list_entries(key)
    }

    fn graph(&self) -> Graph {
        self.side.analysis.graph
    }

    fn branching(&self) -> usize {
        self.branching
    }

    fn capabilities(&self) -> Capabilities<'_, K> {
        let costs = self.has_costs.then_some(self as _);
        Capabilities { goal: Some(self), paths: Some(self), costs, ..Capabilities::default() }
    }
}

impl<K: Key> Costs<K> for RuleSpace<K> {
    fn costs(&self) -> &[u32] {
        self.matchers.distinct_costs()
    }

    fn expand_at_cost(&self, keys: &[K], cost: u32, out: &mut Vec<K>) -> usize {
        self.expand_by(self.matchers.part(cost), keys, out);
        0
    }
}

impl<K: Key> Goal for RuleSpace<K> {
    fn goal_in(&self, key: K) -> Option<K> {
        self.goal_in_all(&[key])
    }

    fn goal_in_all(&self, keys: &[K]) -> Option<K> {
        match &self.goals {
            Some(goals) => goals
                .iter()
                .filter_map(|goal| keys.iter().copied().find(|&key| goal.matches(key)))
                .min(),
            None => self.side.unpacker.first_goal(words(keys), Self::WORDS).map(|at| keys[at]),
        }
    }

    fn reversed(&self) -> Option<Box<dyn Space<Key = K>>> {
        Some(Box::new(Self::new(self.side.reversed()?.into())))
    }
}

impl<K: Key> Moves for RuleSpace<K> {
    type State = State;

    fn start_states(&self) -> Vec<State> {
        let task = self.side.task();
        Matching::all(&task.starts, &task.variables).collect()
    }

    fn read(&self, text: &str) -> Option<State> {
        self.side.states.read_state(text).ok()
    }

    fn write(&self, state: &State) -> String {
        self.side.states.write_state(state)
    }

    fn vector(&self, state: &State) -> Vector {
        state.iter().map(|&value| value.into()).collect()
    }

    fn state_of(&self, vector: &[u32]) -> Option<State> {
        vector.iter().map(|&value| value.try_into().ok()).collect()
    }

    fn states(&self, key: K) -> Vec<State> {
        vec![self.side.layout().unpack(words(&[key]))]
    }

    fn key_of(&self, state: &State) -> Option<K> {
        let mut key = [K::zeroed()];
        self.side.layout().pack(state, bytemuck::cast_slice_mut(&mut key)).map(|()| key[0])
    }

    fn moves(&self, state: &State) -> Vec<(MoveId, State)> {
        let moves = self.side.task().moves(state).into_iter();
        moves.map(|(number, next)| (number as MoveId, next)).collect()
    }

    fn move_name(&self, state: &State, id: MoveId) -> String {
        self.side.names().name(self.side.task(), state, id as usize)
    }

    fn move_cost(&self, _state: &State, id: MoveId) -> Option<u32> {
        self.has_costs.then(|| self.side.task().rules[id as usize].cost)
    }
}
