//! A* (Hart, Nilsson and Raphael, 1968), in memory and on one thread. A checkpoint holds its graph
//! and what the space has learnt. If it outgrows the memory, or is slow to find a short solution, another search takes its place.

mod graph;

use indicatif::BinaryBytes;
use serde::{Deserialize, Serialize};
use strata_cluster::{ALONE, JointlyPausable};
use strata_core::error::{Error, Result};
use strata_core::machine::Resources;
use strata_core::space::{BestFirst, Cost};
use strata_store::{DataFile, Files, RunDir};

use crate::bfs::{Advance, Layer, LayerSearch, Progress, Resumable};
use graph::{Graph, NO_PARENT, Node, StoredGraph};

const EXPANSIONS_PER_POLL: u64 = 256;

/// After so many nodes, a lower bound of at most this length suggests a weak heuristic, and two searches
/// of half the depth are likely to be faster.
const TRIAL_NODES: u64 = 1 << 20;
const SHORT_LENGTH: u64 = 48;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkpoint {
    nodes: u64,
    expansions: u64,
    /// How often a stop has cut short the strengthening of the estimates. Each time it is put off until
    /// the expansions have doubled, so that a search in short sessions still gets on.
    interruptions: u32,
    /// No solution costs less.
    least: Cost,
    /// Without it, the search begins again at the starts.
    graph: Option<StoredGraph>,
}

impl Checkpoint {
    pub fn verify(&self, files: &Files) -> Vec<Error> {
        Vec::from_iter(self.graph.as_ref().and_then(|graph| graph.verify(files).err()))
    }
}

pub type Fallback<'a, C> = Box<dyn FnOnce() -> Result<Box<dyn Resumable<C> + 'a>> + 'a>;

pub struct AStar<'a, C> {
    space: Box<dyn BestFirst + 'a>,
    resources: Resources,
    graph: Graph,
    run: &'a RunDir,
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
        run: &'a RunDir,
        resources: Resources,
        fallback: Option<Fallback<'a, C>>,
        saved: Option<Checkpoint>,
    ) -> Result<AStarFirst<'a, C>> {
        let (graph, state) = (Graph::default(), saved.unwrap_or_default());
        let mut this = Self { space, run, resources, graph, state, fallback };
        // With less memory than before, the graph may not fit.
        match this.state.graph.take().filter(|stored| stored.memory() <= resources.working_memory())
        {
            Some(stored) => {
                let (graph, knowledge) = stored.read(&run.files())?;
                if !this.space.restore(&knowledge) {
                    return Err(run.files().bad_manifest("its estimates belong to another level"));
                }
                this.graph = graph;
            }
            None => this.restart(),
        }
        Ok(AStarFirst { a_star: Some(this), successor: None })
    }

    /// The graph is left out if the disk budget has no room for it beside that of the last checkpoint.
    fn checkpoint(&self) -> Result<(Checkpoint, Vec<DataFile>)> {
        let knowledge = self.space.knowledge();
        let bytes = self.graph.stored_bytes() + knowledge.len() as u64;
        let has_room = self.run.held_bytes().saturating_add(bytes) <= self.run.data_budget();
        let (graph, file) =
            has_room.then(|| self.graph.store(self.run, &knowledge)).transpose()?.unzip();
        Ok((Checkpoint { graph, ..self.state.clone() }, Vec::from_iter(file)))
    }

    fn restart(&mut self) {
        self.graph = Graph::default();
        for (start, estimate) in self.space.starts() {
            self.graph.width = start.len();
            if let Some(number) = self.graph.reach(&start, 0, NO_PARENT) {
                self.graph.open(number, estimate, self.state.least);
            }
        }
    }

    /// Searches until the lower bound on the length rises. `None` if it should not go on.
    fn advance(&mut self, progress: &Progress) -> JointlyPausable<Option<Advance>> {
        let (mut successors, mut costs, length) = (Vec::new(), Vec::new(), self.state.least >> 32);
        progress.begin("searching best first", 0, 0);
        while let Some((promise, number)) = self.graph.most_promising() {
            let Node { cost, is_closed, .. } = self.graph.nodes[number as usize];
            self.state.least = promise;
            if promise >> 32 > length {
                return Ok(Some(Advance::Restart { proved: Some((promise >> 32) as u32) }));
            }
            self.graph.open.pop();
            if is_closed != 0 {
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
            self.graph.nodes[number as usize].is_closed = 1;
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
            self.state.expansions += 1;
            if self.state.expansions.is_multiple_of(EXPANSIONS_PER_POLL) {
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
                let expansions = self.state.expansions >> self.state.interruptions.min(63);
                match self.space.strengthen(expansions, self.resources.beside(held), &poll) {
                    Ok(true) => self.restart(),
                    Ok(false) => {}
                    Err(Error::Stopped(_)) => self.state.interruptions += 1,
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
            Some(a_star) => a_star.checkpoint().map(|(own, files)| (own.into(), files)),
            None => self.successor.as_mut().expect("one of the two").checkpoint(),
        }
    }
}
