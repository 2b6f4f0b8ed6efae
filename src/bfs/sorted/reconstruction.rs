//! Walks back from a state through the stored layers. It needs no inverse moves: it expands each
//! layer again until it meets the state that it came from.

use serde::{Deserialize, Serialize};

use super::Context;
use super::archive::KeptLayers;
use super::cursor::{Cursor, StoredKey, StoredKeys};
use super::pass::{Codec, Pass};
use super::set::Source;
use crate::bits::ones;
use crate::cluster::JointlyPausable;
use crate::error::Error;
use crate::space::{Key, Space};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PathReconstruction {
    end: StoredKey,
    /// A state of each layer that has been searched, from the last one back.
    way: StoredKeys,
    cursor: Cursor,
    /// What this process has found in the next layer, while others still search.
    found: Option<Vec<StoredKey>>,
}

impl PathReconstruction {
    pub fn to(end: StoredKey) -> Self {
        Self { end, way: StoredKeys::default(), cursor: Cursor::default(), found: None }
    }

    /// A path of single states, one from each of `layers` and then the end. If that `is_goal` of the
    /// space, its lower bound saves work.
    pub(super) fn path<K: Key>(
        &mut self,
        context: Context<K>,
        space: &dyn Space<Key = K>,
        codecs: &mut [Codec],
        layers: KeptLayers,
        is_goal: bool,
    ) -> JointlyPausable<Vec<K>> {
        let payload = context.payload;
        let resumed_at = self.way.iter::<K>().len();
        for moves in resumed_at..layers.count() {
            // Thin layers never pause by themselves.
            context.peers.pause_if_any(moves > resumed_at && context.progress.is_due())?;
            let (layer, moves) = (layers.get(layers.count() - 1 - moves)?, moves as u32);
            let target: K = self.way.iter().next_back().unwrap_or(self.end.get());
            let leads_there = |records: &[K]| {
                let mut successors = Vec::new();
                // The target is `moves` away from the goal, so a true bound never prunes it.
                space.expand(records, is_goal.then_some(moves), &mut successors);
                successors.iter().any(|&next| next & (target | !payload) == target)
            };
            let pick = |batch: &[K]| {
                let step =
                    batch.chunks(context.budget.step_records).find(|step| leads_there(step))?;
                let mut states = step.iter().flat_map(|&record| states_of(record, payload));
                states.find(|&state| leads_there(&[state]))
            };
            let layer = [Source::Disk(&layer)];
            let own = context.peers.together(&mut self.found, || {
                let found =
                    Pass::new(context, "tracing", &layer).find(&mut self.cursor, codecs, &pick)?;
                Ok(found.map(StoredKey::new).into_iter().collect())
            })?;
            let found = context.peers.gather(own)?.concat().iter().map(StoredKey::get::<K>).min();
            let orphan =
                || Error::Inconsistent("a state has no predecessor in the layer before".into());
            self.way.push(found.ok_or_else(orphan)?);
        }
        Ok(self.way.iter().rev().chain([self.end.get()]).collect())
    }
}

/// Each state of a record as a record of its own.
pub fn states_of<K: Key>(record: K, payload: K) -> impl Iterator<Item = K> {
    let members = ones((record & payload).bits_from(0));
    let whole = (payload == K::zeroed()).then_some(record);
    members.map(move |member| record & !payload | K::placed(1, member)).chain(whole)
}
