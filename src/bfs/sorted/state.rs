//! All that a sorted search knows, but for its buffers. This is its checkpoint, too.

use serde::{Deserialize, Serialize};

use super::archive::{Archive, KeptLayers};
use super::bucket::Bucket;
use super::cursor::{Cursor, StoredKey};
use super::reconstruction::PathReconstruction;
use super::set::Set;
use super::sorted_runs::SortedRuns;
use crate::error::Error;
use crate::space::Tally;
use crate::store::Files;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct State {
    pub(super) key_bytes: usize,
    /// To notice a puzzle that has come to pack its states differently.
    pub(super) keys_crc32: u32,
    /// The depth of the next layer.
    pub(super) depth: u32,
    /// The oldest layers of a deep search that keeps them all.
    #[serde(default)]
    pub(super) archive: Archive,
    /// The latest layers, oldest first: all the others if the task needs them, and else one or two.
    pub(super) layers: Vec<Set>,
    /// In a directed graph, every state so far that can be reached again within the bound. Each set
    /// is much smaller than the one before it.
    pub(super) seen: SortedRuns,
    /// Successors of the last layer.
    pub(super) spills: SortedRuns,
    pub(super) stage: Stage,
    /// Whether the layer that is being sifted is the last, so that only its first states are written.
    pub(super) is_sampling: bool,
    /// The count of the keys of all layers, if it is under way.
    pub(super) census: Option<Census>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Census {
    pub pile: SortedRuns,
    pub cursor: Cursor,
    /// This process's keys, while others still count theirs.
    pub keys: Option<u64>,
}

/// How far the next layer is.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Gathering(Cursor),
    /// Only among several processes.
    Sharing {
        cursor: Cursor,
        /// What has come from each process.
        inbox: Vec<Set>,
    },
    Sifting(Cursor),
    /// It is written. What is left is the way to its goal, or else the merge into the seen sets.
    Closing {
        layer: Set,
        /// Of this process's part.
        tally: Tally,
        goal: Option<StoredKey>,
        trace: Option<PathReconstruction>,
    },
}

impl Default for Stage {
    fn default() -> Self {
        Self::Gathering(Cursor::default())
    }
}

impl State {
    pub fn layers_found(&self) -> u64 {
        self.depth.into()
    }

    pub(super) fn kept(&self) -> KeptLayers<'_> {
        KeptLayers { archive: &self.archive, recent: &self.layers }
    }

    /// Every bucket that the search relies on, apart from the archive's.
    pub fn buckets(&mut self) -> impl Iterator<Item = &mut Bucket> {
        let next = match &mut self.stage {
            Stage::Gathering(cursor) | Stage::Sifting(cursor) => {
                std::slice::from_mut(&mut cursor.harvest.written)
            }
            Stage::Sharing { inbox, .. } => inbox,
            Stage::Closing { layer, .. } => std::slice::from_mut(layer),
        };
        let census = self.census.iter_mut().map(|census| &mut census.pile);
        let piled = [&mut self.seen, &mut self.spills]
            .into_iter()
            .chain(census)
            .flat_map(SortedRuns::all_sets);
        self.layers.iter_mut().chain(next).chain(piled).flat_map(|set| &mut set.buckets)
    }

    /// An error for each bucket that is not as it was written.
    pub fn verify(&mut self, files: &Files) -> Vec<Error> {
        let key_bytes = self.key_bytes;
        let verify =
            |bucket: &mut Bucket| bucket.attach(files).and_then(|()| bucket.verify(key_bytes));
        let archived = self.archive.verify(files, key_bytes);
        self.buckets().map(verify).filter_map(Result::err).chain(archived).collect()
    }
}
