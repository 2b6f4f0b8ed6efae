//! The stages of one layer. Each may pause, and does nothing if it has been passed.

use super::archive::{KeptLayers, PACK_LAYERS};
use super::block::Life;
use super::cursor::{Cursor, PassResult, StoredKey};
use super::expand::{self, Gatherer};
use super::pass::{Pass, on_disk};
use super::reconstruction::PathReconstruction;
use super::set::{Set, Source};
use super::sorted_runs::SortedRuns;
use super::state::Stage;
use super::{Context, SortedEngine, State, share};
use crate::bfs::{Layer, MAX_ANTIPODES, Progress};
use crate::cluster::{JointlyPausable, Pausable};
use crate::space::{Graph, Key, Tally};

/// A layer of a proof is read three times, so compressing it well takes a tenth of the time. That is worth
/// it only if its records take more than this in memory.
const SMALL_LAYER_BYTES: u64 = 128 << 20;

impl<K: Key> SortedEngine<'_, K> {
    pub fn next_layer(&mut self, progress: &Progress) -> JointlyPausable<Layer> {
        let budget = self.budget;
        let context = self.context(progress, &budget);
        self.state.census = None;
        if self.is_past_bound(self.state.depth) {
            return Ok(Layer::default());
        }
        let max_distance = self.max_distance(self.state.depth);
        context.peers.together(&mut None, || self.expand(context, max_distance))?;
        self.share(context)?;
        context.peers.together(&mut None, || self.detect_duplicates(context))?;
        self.close(context)
    }

    /// True if no state at `depth` can lead to a solution below the cost bound.
    fn is_past_bound(&self, depth: u32) -> bool {
        self.task.cost_bound.is_some_and(|bound| depth >= bound)
    }

    /// Under a cost bound, the greatest h with which a state at `depth` is kept.
    fn max_distance(&self, depth: u32) -> Option<u32> {
        self.task.cost_bound?.checked_sub(depth.saturating_add(1))
    }

    /// Generates the starts, or the successors of the last layer.
    fn expand(&mut self, context: Context<K>, max_distance: Option<u32>) -> Pausable<()> {
        let Stage::Gathering(cursor) = &mut self.state.stage else { return Ok(()) };
        if let Some(layer) = self.state.layers.last() {
            let workers = (&mut self.codecs[..], &mut self.gatherers[..]);
            expand::expand(context, &*self.space, layer, max_distance, cursor, workers)?;
        } else {
            let mut starts = self.space.starts();
            self.space.prune(&mut starts, max_distance);
            self.gatherers[0].add(&starts, context, &mut self.codecs[0].encoder)?;
        }
        self.collect_spills();
        self.state.stage = match context.peers.part.count {
            1 => Stage::Sifting(Cursor::default()),
            count => {
                Stage::Sharing { cursor: Cursor::default(), inbox: vec![Set::default(); count] }
            }
        };
        self.state.is_sampling = self.task.last_depth == Some(self.state.depth);
        Ok(())
    }

    /// Replaces what this process has gathered by what all have gathered for it.
    fn share(&mut self, context: Context<K>) -> JointlyPausable<()> {
        let State { spills, stage: Stage::Sharing { cursor, inbox }, .. } = &mut self.state else {
            return Ok(());
        };
        if inbox.len() != context.peers.part.count {
            return Err(context
                .run
                .files()
                .bad_manifest("it is of another number of processes")
                .into());
        }
        context
            .peers
            .together(&mut None, || spills.reduce(context, &mut self.codecs, self.budget.fan_in))?;
        context.peers.together(&mut None, || {
            let mut gathered = expand::sorted(&mut self.gatherers, context.payload)?;
            gathered.extend(on_disk(&spills.sets));
            share::share(
                context,
                (&gathered, share::telling(&*self.space)),
                cursor,
                &mut self.codecs,
                inbox,
            )?;
            // Should another process pause, this one has nothing left to send.
            *spills = SortedRuns::default();
            self.gatherers.iter_mut().for_each(Gatherer::clear);
            Ok(())
        })?;
        inbox.iter_mut().for_each(Set::sort::<K>);
        *spills = SortedRuns::of(std::mem::take(inbox));
        self.state.stage = Stage::Sifting(Cursor::default());
        Ok(())
    }

    pub(super) fn collect_spills(&mut self) {
        for gatherer in &mut self.gatherers {
            self.state.spills.sets.append(&mut gatherer.spills);
        }
    }

    /// Writes what was gathered and is new.
    fn detect_duplicates(&mut self, context: Context<K>) -> Pausable<()> {
        let is_sampling = self.state.is_sampling;
        let State { layers, seen, spills, stage: Stage::Sifting(cursor), .. } = &mut self.state
        else {
            return Ok(());
        };
        seen.reduce(context, &mut self.codecs, self.budget.fan_in / 2)?;
        let last = |back: usize| layers.len().saturating_sub(back);
        let oldest = last(if self.space.payload().is_frontier_search() { 1 } else { 2 });
        let earlier = match self.space.graph() {
            Graph::Directed => &seen.sets[..],
            Graph::Reversible => &layers[oldest..],
            Graph::Bipartite => &layers[oldest..last(1)],
        };
        spills.reduce(context, &mut self.codecs, self.budget.fan_in - earlier.len())?;
        let mut plus = expand::sorted(&mut self.gatherers, context.payload)?;
        plus.extend(on_disk(&spills.sets));

        let (space, seeks_goal, minus) = (&*self.space, self.task.seeks_goal, on_disk(earlier));
        let gathered = plus.iter().map(Source::records).sum::<u64>() * size_of::<K>() as u64;
        let life =
            if seeks_goal && gathered <= SMALL_LAYER_BYTES { Life::Slight } else { Life::Layer };
        let pass = Pass { minus: &minus, ..Pass::new(context, "removing duplicates", &plus) };
        let PassResult { written: layer, tally, found } =
            pass.write(cursor, &mut self.codecs, life, &|batch, harvest| {
                let has_sample = is_sampling && harvest.tally.states >= MAX_ANTIPODES as u64;
                harvest.tally += space.count_states(batch);
                if has_sample {
                    batch.clear();
                }
                if seeks_goal && harvest.found.is_none() {
                    harvest.found = space
                        .capabilities()
                        .goal
                        .and_then(|goal| goal.goal_in_all(batch))
                        .map(StoredKey::new);
                }
            })?;
        *spills = SortedRuns::default();
        self.gatherers.iter_mut().for_each(Gatherer::clear);
        if self.space.graph() == Graph::Directed && found.is_none() && !is_sampling {
            self.remember(&layer);
        }
        self.state.stage = Stage::Closing { layer, tally, goal: found, trace: None };
        Ok(())
    }

    /// Adds a new layer to the seen sets. It is to be united with the youngest until the next is
    /// much larger, which keeps them few, and that merge drops the states that have expired: those
    /// that the bound would prune at any later depth.
    fn remember(&mut self, layer: &Set) {
        if self.is_past_bound(self.state.depth + 1) {
            return;
        }
        let can_expire = self.prunes();
        let (seen, mut young) = (&mut self.state.seen, vec![layer.clone()]);
        while let Some(set) =
            seen.sets.pop_if(|set| set.records() / 2 <= young.iter().map(Set::records).sum::<u64>())
        {
            young.push(set);
        }
        if can_expire || young.len() > 1 {
            seen.merging = young;
        } else {
            seen.sets.append(&mut young);
        }
    }

    fn prunes(&self) -> bool {
        self.task.cost_bound.is_some() && self.space.capabilities().pruning.is_some()
    }

    /// Does what is left once a layer is written, and makes it the last.
    fn close(&mut self, context: Context<K>) -> JointlyPausable<Layer> {
        let (space, max_distance) = (&*self.space, self.max_distance(self.state.depth + 1));
        let life = if self.prunes() { Life::Slight } else { Life::Layer };
        let State {
            archive,
            layers,
            seen,
            stage: Stage::Closing { layer, tally, goal, trace },
            ..
        } = &mut self.state
        else {
            unreachable!("the other stages lead to this one");
        };
        let expire = |batch: &mut Vec<K>| space.prune(batch, max_distance);
        context
            .peers
            .together(&mut None, || seen.merge(context, &mut self.codecs, life, &expire))?;
        let (tallies, goals): (Vec<_>, Vec<_>) =
            context.peers.gather((*tally, goal.clone()))?.into_iter().unzip();
        let mut tally = Tally::default();
        tallies.into_iter().for_each(|part| tally += part);
        if trace.is_none() {
            *trace = goals
                .into_iter()
                .flatten()
                .min_by_key(StoredKey::get::<K>)
                .map(PathReconstruction::to);
        }
        let earlier = KeptLayers { archive, recent: layers };
        let path =
            trace.as_mut().map(|trace| trace.path(context, space, &mut self.codecs, earlier, true));
        let path = path.transpose()?;

        self.has_run_dry = tally.states == 0;
        let needed = if space.payload().is_frontier_search() && !self.has_run_dry { 1 } else { 2 };
        layers.push(std::mem::take(layer));
        if !self.task.seeks_goal && !self.task.count_keys && !self.task.keep_layers {
            layers.drain(..layers.len().saturating_sub(needed));
        }
        // The last two layers are still read by the next, and a count of keys reads all at once.
        while layers.len() >= PACK_LAYERS + 2 && !self.task.count_keys {
            archive.push(&layers[..PACK_LAYERS], context.run)?;
            layers.drain(..PACK_LAYERS);
        }
        (self.state.stage, self.state.depth) = (Stage::default(), self.state.depth + 1);
        Ok(Layer {
            tally,
            solution: path.map(|path| self.solution(None, &path)).transpose()?,
            hardest: None,
        })
    }
}
