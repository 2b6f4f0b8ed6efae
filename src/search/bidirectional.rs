//! Bidirectional BFS: one search from the starts and one from the goals, of which the smaller goes a
//! layer further at each step. Its *depth* is the sum of theirs, so their last layers first share a
//! state at the depth of a shortest solution.

use serde::{Deserialize, Serialize};

use crate::bfs::sorted::{Budget, Cursor, PathReconstruction, SortedEngine, SortedTask, State};
use crate::bfs::{Advance, Layer, LayerSearch, Progress, Resumable, Site};
use crate::cluster::JointlyPausable;
use crate::error::Result;
use crate::space::{Key, Solution, Space, Tally};
use crate::store::{DataFile, RunDir};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    pub sides: [State; 2],
    meeting: Option<Meeting>,
}

impl Checkpoint {
    /// The goals do not count as a layer, and nor does one that is still being compared.
    pub fn layers_found(&self) -> u64 {
        let both: u64 = self.sides.iter().map(State::layers_found).sum();
        both.saturating_sub(1 + u64::from(self.meeting.is_some()))
    }
}

/// The work after one side has found a layer.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Meeting {
    tally: Tally,
    /// Of the search for a state that both last layers hold.
    cursor: Cursor,
    /// Once there is one, the path to it from each side.
    #[serde(rename = "traces")]
    paths: Option<[PathReconstruction; 2]>,
}

pub struct Bidirectional<'a, K: Key> {
    /// The search from the starts, and that from the goals.
    sides: [SortedEngine<'a, K>; 2],
    meeting: Option<Meeting>,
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
        let ([first, second], meeting) =
            saved.map_or(([None, None], None), |saved| (saved.sides.map(Some), saved.meeting));
        let open =
            |space, saved| SortedEngine::open(space, Site::alone(run), budget, task.clone(), saved);
        Ok(Self { sides: [open(forward, first)?, open(backward, second)?], meeting })
    }

    fn solution(&mut self, progress: &Progress) -> JointlyPausable<Option<Solution>> {
        let (Some(meeting), [forward, backward]) = (&mut self.meeting, &mut self.sides) else {
            return Ok(None);
        };
        if meeting.paths.is_none() {
            let path = forward.meet(backward, &mut meeting.cursor, progress)?;
            meeting.paths = path.map(|path| [path.clone(), path]);
        }
        let Some([from_start, from_goal]) = &mut meeting.paths else { return Ok(None) };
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
        if self.meeting.is_none() {
            // A side that pauses has no new layer yet, so it is chosen again.
            let smaller =
                self.sides.iter_mut().min_by_key(|side| side.frontier_records().unwrap_or(0));
            let tally = smaller.expect("two sides").next_layer(progress)?.tally;
            self.meeting = Some(Meeting { tally, ..Meeting::default() });
        }
        let solution = self.solution(progress)?;
        let tally = self.meeting.take().unwrap_or_default().tally;
        Ok(Advance::Layer(Layer { tally, solution, hardest: None }))
    }
}

impl<K: Key, C: From<Checkpoint>> Resumable<C> for Bidirectional<'_, K> {
    fn checkpoint(&mut self) -> Result<(C, Vec<DataFile>)> {
        let [forward, backward] = &mut self.sides;
        let ((forward, first), (backward, second)) = (forward.stored()?, backward.stored()?);
        let checkpoint = Checkpoint { sides: [forward, backward], meeting: self.meeting.clone() };
        Ok((checkpoint.into(), [first, second].concat()))
    }
}
