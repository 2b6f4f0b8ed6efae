//! Solves with a distance table. From a state that the table has, each move that lowers the distance
//! is optimal. From any other, a BFS runs until it meets the table's last layer.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strata_cluster::JointlyPausable;
use strata_core::error::{Error, Result};
use strata_core::space::{Graph, Key, Payload, Solution, Space, Tally};
use strata_store::{DataFile, RunDir};

use super::solutions::{MoveGraph, ShortestPaths};
use crate::bfs::sorted::{
    Budget, PassCursor, PathReconstruction, SortedEngine, SortedState, SortedTask,
};
use crate::bfs::{Advance, Layer, LayerSearch, Progress, Resumable, Site};

type Finish<K> = dyn Fn(&[K]) -> Option<Solution> + Send + Sync;

/// Gives the distance of each of some single states, if it is within a range.
pub type Distances<K> = dyn Fn(&[K], Range<u32>) -> Result<Vec<Option<u32>>> + Send + Sync;

/// A position, and a table of the distances to its goals.
pub struct Route<K> {
    /// The moves of this space lead towards the table's layer 0. Its own starts do not matter.
    pub space: Arc<dyn Space<Key = K>>,
    pub starts: Vec<K>,
    pub distances: Box<Distances<K>>,
    pub last_depth: u32,
    /// Turns a path from one of `starts` into moves.
    pub solution: Box<Finish<K>>,
}

impl<K: Key> Route<K> {
    /// The start that is nearest to the goals and its distance, if the table has any.
    fn nearest_start(&self) -> Result<Option<(K, u32)>> {
        let distances = (self.distances)(&self.starts, 0..self.last_depth + 1)?;
        let known =
            self.starts.iter().zip(distances).filter_map(|(&start, found)| Some((start, found?)));
        Ok(known.min_by_key(|&(_, distance)| distance))
    }

    fn are_at(&self, distance: u32, states: &[K]) -> Result<Vec<bool>> {
        Ok((self.distances)(states, distance..distance + 1)?.iter().map(Option::is_some).collect())
    }

    /// The solution that begins with `path`, whose last state is at `distance`.
    fn complete(&self, mut path: Vec<K>, distance: u32) -> Result<Solution> {
        let dead_end = || Error::Inconsistent("no move leads on in the distance table".into());
        for distance in (0..distance).rev() {
            let mut moves = Vec::new();
            self.space.successors(path[path.len() - 1], &mut moves);
            let moves = self.space.single_states(&moves);
            let next = self.are_at(distance, &moves)?.iter().position(|&is_nearer| is_nearer);
            path.push(moves[next.ok_or_else(dead_end)?]);
        }
        (self.solution)(&path).ok_or_else(dead_end)
    }

    /// A shortest solution, if the table has a start.
    pub fn look_up(&self) -> Result<Option<Solution>> {
        self.nearest_start()?
            .map(|(start, distance)| self.complete(vec![start], distance))
            .transpose()
    }
}

/// The space of a route, with its starts.
struct FromStarts<K>(Arc<Route<K>>);

impl<K: Key> Space for FromStarts<K> {
    type Key = K;

    fn starts(&self) -> Vec<K> {
        self.0.starts.clone()
    }

    fn successors(&self, record: K, out: &mut Vec<K>) {
        self.0.space.successors(record, out);
    }

    fn expand_all(&self, records: &[K], out: &mut Vec<K>) -> usize {
        self.0.space.expand_all(records, out)
    }

    fn append_moves(&self, state: K, out: &mut Vec<K>) {
        Space::append_moves(&*self.0.space, state, out);
    }

    fn predecessors(&self, state: K) -> Option<Vec<K>> {
        self.0.space.predecessors(state)
    }

    fn describe(&self, record: K) -> Vec<String> {
        self.0.space.describe(record)
    }

    /// The starts may be on both sides of a bipartite graph.
    fn graph(&self) -> Graph {
        if self.0.space.graph().is_reversible() { Graph::Reversible } else { Graph::Directed }
    }

    fn check(&self) -> Result<()> {
        self.0.space.check()
    }

    fn batch_size(&self) -> Option<usize> {
        self.0.space.batch_size()
    }

    fn branching(&self) -> usize {
        self.0.space.branching()
    }

    fn payload(&self) -> Payload {
        self.0.space.payload()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    pub bfs: SortedState,
    /// The table may have been taken deeper since.
    last_depth: u32,
    look_up: Option<FrontierLookUp>,
}

impl Checkpoint {
    /// A layer whose look-up is unfinished does not count.
    pub fn layers_found(&self) -> u64 {
        self.bfs.layers_found().saturating_sub(self.look_up.is_some().into())
    }
}

/// The look-up of the frontier in the table, which follows each new layer.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct FrontierLookUp {
    tally: Tally,
    cursor: PassCursor,
    path: Option<PathReconstruction>,
}

pub struct SearchToTable<'a, K: Key> {
    route: Arc<Route<K>>,
    bfs: SortedEngine<'a, K>,
    look_up: Option<FrontierLookUp>,
}

impl<'a, K: Key> SearchToTable<'a, K> {
    pub fn open(
        mut route: Route<K>,
        run: &'a RunDir,
        budget: Budget,
        saved: Option<Checkpoint>,
    ) -> Result<Self> {
        let (mut state, mut look_up) = (None, None);
        if let Some(saved) = saved {
            if saved.last_depth > route.last_depth {
                return Err(run.files().bad_manifest("its distance table has lost layers since"));
            }
            (route.last_depth, state, look_up) = (saved.last_depth, Some(saved.bfs), saved.look_up);
        }
        let (route, task) =
            (Arc::new(route), SortedTask { keep_layers: true, ..SortedTask::default() });
        let space = Box::new(FromStarts(Arc::clone(&route)));
        Ok(Self {
            bfs: SortedEngine::open(space, Site::alone(run), budget, task, state)?,
            route,
            look_up,
        })
    }

    fn solution(&mut self, progress: &Progress) -> JointlyPausable<Option<Solution>> {
        let (route, look_up) = (&self.route, self.look_up.get_or_insert_default());
        if self.bfs.layers() == 1 {
            return Ok(route.look_up()?);
        }
        // The layer before was outside the table, so this one can only touch its last layer.
        if look_up.path.is_none() {
            let is_in_table = |states: &[K]| route.are_at(route.last_depth, states);
            look_up.path =
                self.bfs.find_in_frontier(&is_in_table, &mut look_up.cursor, progress)?;
        }
        let Some(path) = &mut look_up.path else { return Ok(None) };
        Ok(Some(route.complete(self.bfs.path(path, progress)?, route.last_depth)?))
    }
}

impl<K: Key> LayerSearch for SearchToTable<'_, K> {
    fn advance(&mut self, progress: &Progress) -> JointlyPausable<Advance> {
        if self.look_up.is_none() {
            let tally = self.bfs.next_layer(progress)?.tally;
            self.look_up = Some(FrontierLookUp { tally, ..FrontierLookUp::default() });
        }
        let solution = self.solution(progress)?;
        let tally = self.look_up.take().unwrap_or_default().tally;
        Ok(Advance::Layer(Layer { tally, solution, hardest: None }))
    }
}

impl<K: Key, C: From<Checkpoint>> Resumable<C> for SearchToTable<'_, K> {
    fn checkpoint(&mut self) -> Result<(C, Vec<DataFile>)> {
        let ((bfs, files), last_depth) = (self.bfs.stored()?, self.route.last_depth);
        Ok((Checkpoint { bfs, last_depth, look_up: self.look_up.clone() }.into(), files))
    }
}

impl<K: Key> ShortestPaths for SearchToTable<'_, K> {
    fn mark(&mut self, progress: &Progress) -> JointlyPausable<()> {
        if self.bfs.layers() == 1 {
            self.bfs.free_sort_buffers();
            return Ok(());
        }
        self.bfs.mark(&|states| self.route.are_at(self.route.last_depth, states), progress)
    }

    fn graph(&self) -> &dyn MoveGraph {
        self.bfs.graph()
    }

    fn filter(&self, depth: u32, length: u32, states: &[u64]) -> Result<Vec<bool>> {
        if depth + 1 < self.bfs.layers() {
            return self.bfs.filter(depth, length, states);
        }
        self.route.are_at(length - depth, &bytemuck::pod_collect_to_vec(states))
    }
}
