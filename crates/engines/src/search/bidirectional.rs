//! Bidirectional BFS: a forward search from the starts and a backward search from the goals. Each
//! step expands the smaller frontier. The *depth* of the whole search is the sum of the two depths,
//! so the frontiers first intersect at the depth of a shortest solution.

use serde::{Deserialize, Serialize};
use strata_cluster::JointlyPausable;
use strata_core::error::Result;
use strata_core::space::{Key, Solution, Space, Tally};
use strata_store::{DataFile, RunDir};

use super::solutions::{MoveGraph, ShortestPaths};
use crate::bfs::sorted::{
    Budget, PassCursor, PathReconstruction, SortedEngine, SortedState, SortedTask,
};
use crate::bfs::{Advance, Layer, LayerSearch, Progress, Resumable, Site};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    pub sides: [SortedState; 2],
    #[serde(rename = "meeting")]
    intersection: Option<IntersectionTest>,
}

impl Checkpoint {
    /// The layer of the goals does not count, and neither does a layer whose intersection test is
    /// unfinished.
    pub fn layers_found(&self) -> u64 {
        let both: u64 = self.sides.iter().map(SortedState::layers_found).sum();
        both.saturating_sub(1 + u64::from(self.intersection.is_some()))
    }
}

/// The intersection test of the two frontiers, which follows each new layer.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct IntersectionTest {
    tally: Tally,
    /// The position of the pass that intersects the frontiers.
    cursor: PassCursor,
    /// Once a common state is found, the reconstruction of the path to it from each side.
    #[serde(rename = "traces")]
    paths: Option<[PathReconstruction; 2]>,
}

pub struct Bidirectional<'a, K: Key> {
    /// The forward search and the backward search.
    sides: [SortedEngine<'a, K>; 2],
    intersection: Option<IntersectionTest>,
}

impl<'a, K: Key> Bidirectional<'a, K> {
    /// Each side has a `budget` of its own. The spaces must pack states alike.
    pub fn open(
        [forward, backward]: [Box<dyn Space<Key = K>>; 2],
        run: &'a RunDir,
        budget: Budget,
        saved: Option<Checkpoint>,
    ) -> Result<Self> {
        let task = SortedTask { keep_layers: true, ..SortedTask::default() };
        let ([first, second], intersection) =
            saved.map_or(([None, None], None), |saved| (saved.sides.map(Some), saved.intersection));
        let open =
            |space, saved| SortedEngine::open(space, Site::alone(run), budget, task.clone(), saved);
        Ok(Self { sides: [open(forward, first)?, open(backward, second)?], intersection })
    }

    fn solution(&mut self, progress: &Progress) -> JointlyPausable<Option<Solution>> {
        let (Some(intersection), [forward, backward]) = (&mut self.intersection, &mut self.sides)
        else {
            return Ok(None);
        };
        if intersection.paths.is_none() {
            let path = forward.intersect_frontiers(backward, &mut intersection.cursor, progress)?;
            intersection.paths = path.map(|path| [path.clone(), path]);
        }
        let Some([from_start, from_goal]) = &mut intersection.paths else { return Ok(None) };
        let mut path = forward.path(from_start, progress)?;
        path.extend(backward.path(from_goal, progress)?.into_iter().rev().skip(1));
        Ok(Some(forward.solution(None, &path)?))
    }
}

impl<K: Key> LayerSearch for Bidirectional<'_, K> {
    fn advance(&mut self, progress: &Progress) -> JointlyPausable<Advance> {
        if self.sides[1].frontier_records().is_none() {
            self.sides[1].next_layer(progress)?;
        }
        if self.intersection.is_none() {
            // A side that pauses has no new layer yet, so it is chosen again.
            let smaller =
                self.sides.iter_mut().min_by_key(|side| side.frontier_records().unwrap_or(0));
            let tally = smaller.expect("two sides").next_layer(progress)?.tally;
            self.intersection = Some(IntersectionTest { tally, ..IntersectionTest::default() });
        }
        let solution = self.solution(progress)?;
        let tally = self.intersection.take().unwrap_or_default().tally;
        Ok(Advance::Layer(Layer { tally, solution, hardest: None }))
    }
}

impl<K: Key, C: From<Checkpoint>> Resumable<C> for Bidirectional<'_, K> {
    fn checkpoint(&mut self) -> Result<(C, Vec<DataFile>)> {
        let [forward, backward] = &mut self.sides;
        let ((forward, first), (backward, second)) = (forward.stored()?, backward.stored()?);
        let checkpoint =
            Checkpoint { sides: [forward, backward], intersection: self.intersection.clone() };
        Ok((checkpoint.into(), [first, second].concat()))
    }
}

/// From where the frontiers meet, each move into the next layer of the backward search is on a shortest
/// solution. So only the forward search needs marking.
impl<K: Key> ShortestPaths for Bidirectional<'_, K> {
    fn mark(&mut self, progress: &Progress) -> JointlyPausable<()> {
        let [forward, backward] = &mut self.sides;
        backward.free_sort_buffers();
        forward.mark(&backward.marked_at(backward.layers() as usize - 1)?, progress)
    }

    fn graph(&self) -> &dyn MoveGraph {
        self.sides[0].graph()
    }

    fn filter(&self, depth: u32, length: u32, states: &[u64]) -> Result<Vec<bool>> {
        let [forward, backward] = &self.sides;
        if depth < forward.layers() {
            forward.filter(depth, length, states)
        } else {
            backward.filter(length - depth, length, states)
        }
    }
}
