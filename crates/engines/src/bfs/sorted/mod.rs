//! The sorted engine: external-memory BFS with sorting-based delayed duplicate detection, on
//! compressed files.
//!
//! If the records carry used-operator bits, this is Korf's frontier search, and duplicate detection
//! reads at most the last layer. Otherwise it reads the last two layers or, in a directed graph,
//! all earlier states.
//!
//! A layer is a `RecordSet` of ascending records. The next one is found in two passes:
//!
//! 1. Expansion: each worker expands a part of the layer into its sort buffer, and spills the buffer
//!    to disk as a sorted run whenever it is full.
//! 2. Duplicate detection: each worker takes a range of keys, merges it from all runs and buffers,
//!    subtracts the earlier states that can be reached again, and writes what is left.
//!
//! If moves have costs, a layer has several parents in place of the one layer before it.
//!
//! In a cluster each process holds a part of every set, and between the two passes each successor
//! is sent to the process that owns it.
//!
//! Every buffer has a size from the [`Budget`], so memory does not depend on the size of a layer.
//! Every pass can pause, and can resume from the [`SortedState`] and the sort buffers alone.

mod archive;
mod block;
mod bucket;
mod budget;
mod costs;
mod cursor;
mod distribute;
mod expand;
mod from_goals;
mod keys;
mod lookup;
mod marking;
mod meeting;
mod pass;
#[cfg(target_arch = "x86_64")]
mod quicksort;
mod radix;
mod reader;
mod reconstruction;
mod records;
mod set;
mod sorted_runs;
mod stages;
mod state;
mod stream;
mod table;

pub use budget::Budget;
pub use cursor::PassCursor;
pub use reconstruction::PathReconstruction;
pub use state::SortedState;
pub use table::SortedTable;

use std::sync::Arc;

use strata_cluster::{JointlyPausable, Peers};
use strata_core::error::{Error, Result};
use strata_core::space::{FromGoals, Key, Matching, Solution, Space, Tally};
use strata_store::{DataFile, RunDir};

use super::{Advance, Export, LayerSearch, Progress, Resumable, Site, Totals, most_antipodes};
use costs::CostState;
use expand::SortBuffer;
use lookup::SetReader;
use pass::{Codec, Pass, on_disk};
use sorted_runs::SortedRuns;
use state::{KeyCount, LayerStage};

/// What every part of a pass needs.
#[derive(Clone, Copy)]
struct PassContext<'a, K> {
    run: &'a RunDir,
    peers: &'a Peers,
    progress: &'a Progress,
    budget: &'a Budget,
    /// The mask of the payload bits.
    payload: K,
    /// The mask of the payload bits if they stand for states, and zero if they are used-operator
    /// bits.
    members: K,
}

/// What a search is for, beyond counting.
#[derive(Clone, Default)]
pub struct SortedTask {
    /// Stop at the first layer that holds a goal, and reconstruct a path to it.
    pub seeks_goal: bool,
    /// Drop each state with g + h at or above this, which cannot lead to a shorter solution.
    pub cost_bound: Option<u32>,
    pub count_keys: bool,
    /// Keep all layers, even if neither `seeks_goal` nor `count_keys` needs them.
    pub keep_layers: bool,
    /// The final depth of a search that will never be taken deeper. That layer is counted, and only
    /// a sample of it is stored.
    pub last_depth: Option<u32>,
    /// Begin with the goals that the starts can reach.
    pub from_goals: Option<FromGoals>,
    /// Also tally the states in these sets.
    pub matching: Option<Matching>,
}

impl SortedTask {
    fn needs_all_layers(&self) -> bool {
        self.seeks_goal || self.count_keys || self.keep_layers
    }
}

pub struct SortedEngine<'a, K: Key> {
    space: Arc<dyn Space<Key = K>>,
    site: Site<'a>,
    budget: Budget,
    task: SortedTask,
    codecs: Vec<Codec>,
    sort_buffers: Vec<SortBuffer<K>>,
    state: SortedState,
    /// Whether the last layer is empty in all processes.
    is_exhausted: bool,
}

impl<'a, K: Key> SortedEngine<'a, K> {
    pub fn open(
        space: Box<dyn Space<Key = K>>,
        site: Site<'a>,
        budget: Budget,
        task: SortedTask,
        saved: Option<SortedState>,
    ) -> Result<Self> {
        let mut state =
            saved.unwrap_or_else(|| SortedState::new(&*space, task.from_goals.is_some()));
        if state.reachable.is_some() != task.from_goals.is_some() {
            return Err(site.run.files().bad_manifest("its search begins with other states"));
        }
        state.attach(&*space, &site.run.files())?;
        if task.last_depth != Some(state.depth) && std::mem::take(&mut state.is_sampling) {
            state.stage = LayerStage::DetectingDuplicates(PassCursor::default());
        }
        let codecs = (0..budget.workers).map(|_| Codec::new()).collect();
        let sort_buffers = (0..budget.workers).map(|_| SortBuffer::new(budget.buffer_records));
        Ok(Self {
            space: space.into(),
            site,
            budget,
            task,
            codecs,
            sort_buffers: sort_buffers.collect::<Result<_>>()?,
            state,
            is_exhausted: false,
        })
    }

    pub fn space(&self) -> &Arc<dyn Space<Key = K>> {
        &self.space
    }

    /// The number of layers found.
    pub fn layers(&self) -> u32 {
        self.state.depth
    }

    /// Forgets all layers, and begins again under another cost bound.
    pub fn restart(&mut self, cost_bound: Option<u32>) {
        let SortedState { key_bytes, keys_crc32, .. } = self.state;
        self.state = SortedState { key_bytes, keys_crc32, ..SortedState::default() };
        self.task.cost_bound = cost_bound;
    }

    /// The moves along a `path` of keys: from `start`, or else from one of the search's starts.
    pub fn solution(&self, start: Option<&str>, path: &[K]) -> Result<Solution> {
        let solution =
            self.space.capabilities().paths.and_then(|paths| paths.solution(start, path));
        solution
            .ok_or_else(|| Error::Inconsistent("no moves lead along the path to the goal".into()))
    }

    fn context<'c>(&self, progress: &'c Progress, budget: &'c Budget) -> PassContext<'c, K>
    where
        'a: 'c,
    {
        let payload = self.space.payload_mask();
        let members = if self.space.payload().is_frontier_search() { K::zeroed() } else { payload };
        PassContext {
            run: self.site.run,
            peers: self.site.peers,
            progress,
            budget,
            payload,
            members,
        }
    }

    /// Passes the records of the kept layer number `depth` to `take`, until it returns `false`.
    fn read_layer(&self, depth: usize, take: &mut lookup::TakeRecords<K>) -> Result<bool> {
        let layer = self.state.kept().get(depth)?;
        SetReader::new(self.space.payload_mask()).for_each_block(&layer, take)
    }

    /// The checkpoint, and the files that it refers to.
    pub fn stored(&mut self) -> Result<(SortedState, Vec<DataFile>)> {
        let (progress, budget) = (Progress::default(), self.budget);
        expand::spill_all(
            self.context(&progress, &budget),
            &mut self.codecs,
            &mut self.sort_buffers,
        )?;
        self.collect_spills();
        let mut files: Vec<_> = self.state.buckets().map(|bucket| bucket.file().clone()).collect();
        files.extend(self.state.archive.files());
        Ok((self.state.clone(), files))
    }
}

impl<K: Key> Drop for SortedEngine<'_, K> {
    fn drop(&mut self) {
        self.free_sort_buffers();
    }
}

impl<K: Key> LayerSearch for SortedEngine<'_, K> {
    fn advance(&mut self, progress: &Progress) -> JointlyPausable<Advance> {
        self.find_reachable(progress)?;
        match self.state.costs {
            Some(_) => self.next_row(progress),
            None => self.next_layer(progress).map(Advance::Layer),
        }
    }

    fn deepest(&mut self) -> Result<Vec<String>> {
        let mut states = Vec::new();
        let end = self.state.kept().count().saturating_sub(self.is_exhausted.into());
        let last = end.saturating_sub(1)..end;
        for layer in self.state.costs.as_ref().map_or(last, CostState::deepest_layers) {
            let wants_more = self.read_layer(layer, &mut |records| {
                for state in records.iter().flat_map(|&record| self.space.describe(record)) {
                    states.push(state);
                    if states.len() == most_antipodes(&states) {
                        return Ok(false);
                    }
                }
                Ok(true)
            })?;
            if !wants_more {
                break;
            }
        }
        Ok(states)
    }

    fn key_bytes(&self) -> usize {
        size_of::<K>()
    }

    fn export(&mut self, take: &mut Export) -> Result<()> {
        (0..self.state.kept().count()).try_for_each(|depth| {
            self.read_layer(depth, &mut |batch| {
                take(depth, bytemuck::cast_slice(batch)).map(|()| true)
            })
            .map(drop)
        })
    }

    fn layer_costs(&self) -> Option<&[u32]> {
        self.state.costs.as_ref().map(|costs| &costs.of_layers[..])
    }

    fn finish(&mut self, _length: Option<u32>, progress: &Progress) -> JointlyPausable<Totals> {
        if !self.task.count_keys {
            return Ok(Totals::default());
        }
        let budget = self.budget;
        let (context, SortedState { layers, key_count, .. }) =
            (self.context(progress, &budget), &mut self.state);
        let KeyCount { runs, cursor, tally } = key_count.get_or_insert_with(|| KeyCount {
            runs: SortedRuns::of(layers.clone()),
            ..KeyCount::default()
        });
        let multiplicity = self.space.capabilities().multiplicity;
        let tally_key = |record| multiplicity.map_or(Tally::ONE, |space| space.tally_key(record));
        let own = context.peers.together(tally, || {
            runs.reduce(context, &mut self.codecs, budget.fan_in)?;
            Pass::new(context, "counting sets", &on_disk(&runs.sets)).count(
                cursor,
                &mut self.codecs,
                &tally_key,
            )
        })?;
        *key_count = None;
        let (states, classes) = (context.peers.sum(own.states)?, context.peers.sum(own.classes)?);
        Ok(Totals { keys: Some(Tally::new(states, classes)), ..Totals::default() })
    }
}

impl<K: Key, C: From<SortedState>> Resumable<C> for SortedEngine<'_, K> {
    fn checkpoint(&mut self) -> Result<(C, Vec<DataFile>)> {
        self.stored().map(|(state, files)| (state.into(), files))
    }
}
