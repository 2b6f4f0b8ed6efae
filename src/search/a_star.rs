//! A* (Hart, Nilsson and Raphael, 1968), in memory and on one thread. A checkpoint keeps only its lower
//! bound. If it outgrows the memory, or is slow to find a short solution, another search takes its place.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use indicatif::BinaryBytes;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::bfs::{Advance, Layer, LayerSearch, Progress, Resumable};
use crate::cluster::{ALONE, JointlyPausable};
use crate::error::{Error, Result};
use crate::machine::Resources;
use crate::space::{BestFirst, Cost, Estimate};
use crate::store::DataFile;

const EXPANSIONS_PER_POLL: u64 = 256;

/// What a state takes beside its words: its node, and its places in the hash table and in the queue.
const STATE_BYTES: usize = 16 + 10 + 16;

/// After so many nodes, a lower bound of at most this length suggests a weak heuristic, and two searches
/// of half the depth are likely to be faster.
const TRIAL_NODES: u64 = 1 << 20;
const SHORT_LENGTH: u64 = 48;

const NO_PARENT: u32 = u32::MAX;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    nodes: u64,
}

#[derive(Clone, Copy)]
struct Node {
    cost: Cost,
    parent: u32,
    /// Whether it needs no expansion at this cost.
    is_closed: bool,
}

/// The states that have been reached.
#[derive(Default)]
struct Graph {
    width: usize,
    states: Vec<u16>,
    nodes: Vec<Node>,
    numbers: HashTable<u32>,
    /// The least f first, and then the highest priority and the latest state.
    open: BinaryHeap<(Reverse<Cost>, u32, u32)>,
}

impl Graph {
    fn state(&self, number: u32) -> &[u16] {
        &self.states[number as usize * self.width..][..self.width]
    }

    /// The number of `state`, unless it has been reached as cheaply before. It stays closed until it
    /// is [opened](Self::open).
    fn reach(&mut self, state: &[u16], cost: Cost, parent: u32) -> Option<u32> {
        let Self { width, states, nodes, numbers, .. } = self;
        let known = |&number: &u32| &states[number as usize * *width..][..*width];
        let hash = |state: &[u16]| FxBuildHasher.hash_one(state);
        let entry = numbers.entry(
            hash(state),
            |number| known(number) == state,
            |number| hash(known(number)),
        );
        let (number, node) =
            (*entry.or_insert(nodes.len() as u32).get(), Node { cost, parent, is_closed: true });
        match nodes.get_mut(number as usize) {
            Some(earlier) if earlier.cost <= cost => return None,
            Some(earlier) => *earlier = node,
            None => {
                states.extend_from_slice(state);
                nodes.push(node);
            }
        }
        Some(number)
    }

    /// No solution costs less than `least`.
    fn open(&mut self, number: u32, estimate: Estimate, least: Cost) {
        let node = &mut self.nodes[number as usize];
        node.is_closed = false;
        self.open.push((
            Reverse(least.max(node.cost + estimate.remaining)),
            estimate.priority,
            number,
        ));
    }

    /// An array that grows is briefly there twice, so this is half as much again as they hold.
    fn bytes(&self) -> u64 {
        (self.nodes.len().max(self.open.len()) * (STATE_BYTES + 2 * self.width) * 3 / 2) as u64
    }
}

pub type Fallback<'a, C> = Box<dyn FnOnce() -> Result<Box<dyn Resumable<C> + 'a>> + 'a>;

pub struct AStar<'a, C> {
    space: Box<dyn BestFirst + 'a>,
    resources: Resources,
    graph: Graph,
    /// No solution costs less.
    least: Cost,
    expansions: u64,
    state: Checkpoint,
    fallback: Option<Fallback<'a, C>>,
}

/// A*, or the search that has taken its place.
pub struct AStarFirst<'a, C> {
    a_star: Option<AStar<'a, C>>,
    successor: Option<Box<dyn Resumable<C> + 'a>>,
}

impl<'a, C> AStar<'a, C> {
    pub fn open(
        space: Box<dyn BestFirst + 'a>,
        resources: Resources,
        fallback: Option<Fallback<'a, C>>,
        saved: Option<Checkpoint>,
    ) -> AStarFirst<'a, C> {
        let (graph, state) = (Graph::default(), saved.unwrap_or_default());
        let mut this = Self { space, resources, graph, least: 0, expansions: 0, state, fallback };
        this.restart();
        AStarFirst { a_star: Some(this), successor: None }
    }

    fn restart(&mut self) {
        self.graph = Graph::default();
        for (start, estimate) in self.space.starts() {
            self.graph.width = start.len();
            if let Some(number) = self.graph.reach(&start, 0, NO_PARENT) {
                self.graph.open(number, estimate, self.least);
            }
        }
    }

    /// Searches until the lower bound on the length rises. `None` if it should not go on.
    fn advance(&mut self, progress: &Progress) -> JointlyPausable<Option<Advance>> {
        let (mut successors, mut costs, length) = (Vec::new(), Vec::new(), self.least >> 32);
        progress.begin("searching best first", 0, 0);
        while let Some(&(Reverse(promise), _, number)) = self.graph.open.peek() {
            let Node { cost, is_closed, .. } = self.graph.nodes[number as usize];
            self.least = promise;
            if promise >> 32 > length {
                return Ok(Some(Advance::Restart { proved: Some((promise >> 32) as u32) }));
            }
            self.graph.open.pop();
            if is_closed {
                continue;
            }
            if self.space.is_goal(self.graph.state(number)) {
                let parent = |&at: &u32| {
                    Some(self.graph.nodes[at as usize].parent).filter(|&parent| parent != NO_PARENT)
                };
                let mut path = Vec::from_iter(
                    std::iter::successors(Some(number), parent).map(|at| self.graph.state(at)),
                );
                path.reverse();
                return Ok(Some(Advance::Solved(self.space.solution(&path))));
            }
            self.graph.nodes[number as usize].is_closed = true;
            successors.clear();
            costs.clear();
            self.space.expand(self.graph.state(number), &mut successors, &mut costs);
            for (at, (successor, step)) in
                successors.chunks(self.graph.width).zip(&costs).enumerate()
            {
                if let Some(child) = self.graph.reach(successor, cost + step, number)
                    && let Some(estimate) = self.space.estimate(at)
                {
                    self.graph.open(child, estimate, promise);
                }
            }
            self.state.nodes += costs.len() as u64;
            self.expansions += 1;
            if self.expansions.is_multiple_of(EXPANSIONS_PER_POLL) {
                let held = self.graph.bytes() + self.space.bytes();
                if held > self.resources.working_memory()
                    || self.graph.nodes.len() > NO_PARENT as usize / 2
                {
                    return Ok(None);
                }
                if self.fallback.is_some()
                    && self.state.nodes > TRIAL_NODES
                    && length <= SHORT_LENGTH
                {
                    return Ok(None);
                }
                let poll = || progress.check();
                match self.space.strengthen(self.expansions, self.resources.beside(held), &poll) {
                    Ok(true) => self.restart(),
                    Ok(false) | Err(Error::Stopped(_)) => {}
                    Err(error) => return Err(error.into()),
                }
                ALONE.pause_if_any(progress.is_due())?;
            }
        }
        Ok(Some(Advance::Layer(Layer::default())))
    }
}

impl<C> LayerSearch for AStarFirst<'_, C> {
    fn advance(&mut self, progress: &Progress) -> JointlyPausable<Advance> {
        let Some(a_star) = &mut self.a_star else {
            return self.successor.as_mut().expect("one of the two").advance(progress);
        };
        if let Some(advance) = a_star.advance(progress)? {
            return Ok(advance);
        }
        let Some(open) = a_star.fallback.take() else {
            let memory = BinaryBytes(a_star.resources.memory);
            return Err(Error::OutOfResources(format!(
                "A* needs a `memory()` above {memory} for this metric"
            ))
            .into());
        };
        progress.warn(
            "A* is too slow or too large here, and a bidirectional BFS takes its place".into(),
        );
        self.a_star = None;
        self.successor = Some(open()?);
        Ok(Advance::Restart { proved: None })
    }

    fn nodes(&self) -> Option<u64> {
        self.a_star.as_ref().map(|a_star| a_star.state.nodes)
    }
}

impl<C: From<Checkpoint>> Resumable<C> for AStarFirst<'_, C> {
    fn checkpoint(&mut self) -> Result<(C, Vec<DataFile>)> {
        match &self.a_star {
            Some(a_star) => Ok((a_star.state.clone().into(), Vec::new())),
            None => self.successor.as_mut().expect("one of the two").checkpoint(),
        }
    }
}
