//! Path reconstruction, backward from a state through the stored layers. It looks the state's possible
//! predecessors up in each parent of its layer. If the space cannot list them, it expands the parent again.

use serde::{Deserialize, Serialize};
use strata_cluster::JointlyPausable;
use strata_core::error::Error;
use strata_core::space::{Key, Space};

use super::cursor::PassCursor;
use super::keys::{StoredKey, StoredKeys};
use super::lookup::SetReader;
use super::pass::{Codec, Pass};
use super::set::Source;
use super::{PassContext, SortedState};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PathReconstruction {
    end: StoredKey,
    /// The path found so far, backward from `end`: one state for each move.
    #[serde(rename = "way")]
    reversed_path: StoredKeys,
    /// Where moves have costs: the layers that this path has skipped, and the parents of its last layer
    /// that have no predecessor.
    #[serde(default)]
    skipped_layers: usize,
    #[serde(default)]
    tried_parents: usize,
    cursor: PassCursor,
    /// The predecessor, if any, that this process has found in the next layer, while other
    /// processes still search.
    found: Option<Vec<StoredKey>>,
}

impl PathReconstruction {
    pub fn to(end: StoredKey) -> Self {
        Self {
            end,
            reversed_path: StoredKeys::default(),
            skipped_layers: 0,
            tried_parents: 0,
            cursor: PassCursor::default(),
            found: None,
        }
    }

    /// A path of single states from a start to `end`, which is in the layer `last` of the search. If `is_goal`, then `end`
    /// is a goal, and the heuristic prunes the expansions.
    pub(super) fn path<K: Key>(
        &mut self,
        context: PassContext<K>,
        space: &dyn Space<Key = K>,
        codecs: &mut [Codec],
        (search, last): (&SortedState, usize),
        is_goal: bool,
    ) -> JointlyPausable<Vec<K>> {
        let payload = context.payload;
        let mut reader = SetReader::new(payload);
        let no_predecessor =
            || Error::Inconsistent("a state has no predecessor in the layers before".into());
        for attempt in 0.. {
            let moves = self.reversed_path.iter::<K>().len();
            let number @ 1.. = last.saturating_sub(moves.saturating_add(self.skipped_layers))
            else {
                break;
            };
            // A pass over a small layer never pauses by itself.
            context.peers.pause_if_any(attempt > 0 && context.progress.is_due())?;
            let parents = search.parents(number, space.move_costs());
            let parent = *parents.get(self.tried_parents).ok_or_else(no_predecessor)?;
            let (layer, moves) = (search.kept().get(parent.layer)?, moves as u32);
            let target: K = self.reversed_path.iter().next_back().unwrap_or(self.end.get());
            let leads_there = |records: &[K]| {
                let mut successors = Vec::new();
                // The target is `moves` away from the goal, so an admissible heuristic never prunes
                // it.
                space.expand_by(parent.cost, records, is_goal.then_some(moves), &mut successors);
                successors.iter().any(|&next| next & (target | !payload) == target)
            };
            let first_of = |states: Vec<K>| states.into_iter().find(|&state| leads_there(&[state]));
            let pick = |batch: &[K]| {
                let step = batch.chunks(context.budget.step_records).find(|step| leads_there(step));
                Ok(step.and_then(|step| first_of(space.single_states(step))))
            };
            let own = context.peers.together(&mut self.found, || {
                let found = if let Some(candidates) = space.predecessors(target) {
                    let mut candidates = space.single_states(&candidates);
                    candidates.sort_unstable();
                    let mut is_there = reader.contains(&layer, &candidates)?.into_iter();
                    candidates.retain(|_| is_there.next() == Some(true));
                    first_of(candidates)
                } else {
                    let layer = [Source::Disk(&layer)];
                    let pass = Pass::new(context, "reconstructing the path", &layer);
                    pass.find(&mut self.cursor, codecs, &pick)?
                };
                Ok(found.map(StoredKey::new).into_iter().collect())
            })?;
            let found =
                context.peers.all_gather(own)?.concat().iter().map(StoredKey::get::<K>).min();
            self.tried_parents += 1;
            if let Some(found) = found {
                self.reversed_path.push(found);
                self.skipped_layers += number - 1 - parent.layer;
                self.tried_parents = 0;
            }
        }
        Ok(self.reversed_path.iter().rev().chain([self.end.get()]).collect())
    }
}
