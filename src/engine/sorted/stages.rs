//! The stages of one layer. Each may pause, and does nothing if it has been passed.

use super::archive::{KeptLayers, PACK_LAYERS};
use super::block::Life;
use super::cursor::{Cursor, Harvest, StoredKey};
use super::expand::{self, Gatherer};
use super::pass::{Pass, on_disk};
use super::pile::Pile;
use super::rise::Rise;
use super::set::{Set, Source};
use super::state::Stage;
use super::trace::Trace;
use super::{Context, SortedEngine, State, share};
use crate::engine::{Layer, MAX_ANTIPODES, Meter};
use crate::error::Result;
use crate::space::{Graph, Key, Tally};

/// A layer of a proof is read three times, so compressing it well takes a tenth of the time. That is worth
/// it only if its records take more than this in memory.
const SMALL_LAYER_BYTES: u64 = 128 << 20;

impl<K: Key> SortedEngine<'_, K> {
    pub(super) fn next_layer(&mut self, meter: &Meter) -> Result<Layer> {
        let budget = self.budget;
        let context = self.context(meter, &budget);
        self.state.census = None;
        let Some(moves) = self.moves_left(self.state.depth) else { return Ok(Layer::default()) };
        context.peers.together(&mut None, || self.gather(context, moves))?;
        self.share(context)?;
        context.peers.together(&mut None, || self.sift(context))?;
        self.close(context)
    }

    /// The most moves from a goal that a state at `depth` may be: `Some(None)` if any number will
    /// do, and `None` if no state is of use.
    fn moves_left(&self, depth: u32) -> Option<Option<u32>> {
        let bound = self.state.rise.as_ref().map_or(self.aim.bound, Rise::bound);
        bound.map_or(Some(None), |bound| bound.checked_sub(depth.saturating_add(1)).map(Some))
    }

    /// Gathers the starts, or the successors of the last layer.
    fn gather(&mut self, context: Context<K>, moves: Option<u32>) -> Result<()> {
        let Stage::Gathering(cursor) = &mut self.state.stage else { return Ok(()) };
        if let Some(layer) = self.state.layers.last() {
            let workers = (&mut self.codecs[..], &mut self.gatherers[..]);
            expand::expand(context, &*self.space, layer, moves, cursor, workers)?;
        } else {
            let mut starts = self.space.starts();
            if let Some(moves) = moves {
                self.space.prune_all(&mut starts, moves);
            }
            self.gatherers[0].add(&starts, context, &mut self.codecs[0].encoder)?;
        }
        self.collect_spills();
        self.state.stage = match context.peers.part.count {
            1 => Stage::Sifting(Cursor::default()),
            count => {
                Stage::Sharing { cursor: Cursor::default(), inbox: vec![Set::default(); count] }
            }
        };
        self.state.is_sampling = self.aim.last_depth == Some(self.state.depth);
        Ok(())
    }

    /// Replaces what this process has gathered by what all have gathered for it.
    fn share(&mut self, context: Context<K>) -> Result<()> {
        let State { spills, stage: Stage::Sharing { cursor, inbox }, .. } = &mut self.state else {
            return Ok(());
        };
        if inbox.len() != context.peers.part.count {
            return Err(context.run.files().bad_manifest("it is of another number of processes"));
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
            *spills = Pile::default();
            self.gatherers.iter_mut().for_each(Gatherer::clear);
            Ok(())
        })?;
        inbox.iter_mut().for_each(Set::sort::<K>);
        *spills = Pile::of(std::mem::take(inbox));
        self.state.stage = Stage::Sifting(Cursor::default());
        Ok(())
    }

    pub(super) fn collect_spills(&mut self) {
        for gatherer in &mut self.gatherers {
            self.state.spills.sets.append(&mut gatherer.spills);
        }
    }

    /// Writes what was gathered and is new.
    fn sift(&mut self, context: Context<K>) -> Result<()> {
        let is_sampling = self.state.is_sampling;
        let State { layers, seen, spills, stage: Stage::Sifting(cursor), .. } = &mut self.state
        else {
            return Ok(());
        };
        seen.reduce(context, &mut self.codecs, self.budget.fan_in / 2)?;
        let last = |back: usize| layers.len().saturating_sub(back);
        let oldest = last(if self.space.has_trails() { 1 } else { 2 });
        let earlier = match self.space.graph() {
            Graph::Directed => &seen.sets[..],
            Graph::Reversible => &layers[oldest..],
            Graph::Bipartite => &layers[oldest..last(1)],
        };
        spills.reduce(context, &mut self.codecs, self.budget.fan_in - earlier.len())?;
        let mut plus = expand::sorted(&mut self.gatherers, context.payload)?;
        plus.extend(on_disk(&spills.sets));

        let (space, seeks_goal, minus) = (&*self.space, self.aim.seeks_goal(), on_disk(earlier));
        let gathered = plus.iter().map(Source::records).sum::<u64>() * size_of::<K>() as u64;
        let life =
            if seeks_goal && gathered <= SMALL_LAYER_BYTES { Life::Slight } else { Life::Layer };
        let pass = Pass { minus: &minus, ..Pass::new(context, "removing duplicates", &plus) };
        let Harvest { written: layer, tally, found } =
            pass.write(cursor, &mut self.codecs, life, &|batch, harvest| {
                let has_sample = is_sampling && harvest.tally.states >= MAX_ANTIPODES as u64;
                harvest.tally += space.tally_all(batch);
                if has_sample {
                    batch.clear();
                }
                if seeks_goal && harvest.found.is_none() {
                    harvest.found = space.goal_in_all(batch).map(StoredKey::new);
                }
            })?;
        *spills = Pile::default();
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
        let Some(moves) = self.moves_left(self.state.depth + 1) else { return };
        let (seen, mut young) = (&mut self.state.seen, vec![layer.clone()]);
        while let Some(set) =
            seen.sets.pop_if(|set| set.records() / 2 <= young.iter().map(Set::records).sum::<u64>())
        {
            young.push(set);
        }
        if moves.is_some() || young.len() > 1 {
            seen.merging = young;
        } else {
            seen.sets.append(&mut young);
        }
    }

    /// Does what is left once a layer is written, and makes it the last.
    fn close(&mut self, context: Context<K>) -> Result<Layer> {
        let (space, moves) = (&*self.space, self.moves_left(self.state.depth + 1).flatten());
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
        let expire =
            |batch: &mut Vec<K>| moves.into_iter().for_each(|moves| space.prune_all(batch, moves));
        let life = if moves.is_some() { Life::Slight } else { Life::Layer };
        context
            .peers
            .together(&mut None, || seen.merge(context, &mut self.codecs, life, &expire))?;
        let (tallies, goals): (Vec<_>, Vec<_>) =
            context.peers.gather((*tally, goal.clone()))?.into_iter().unzip();
        let mut tally = Tally::default();
        tallies.into_iter().for_each(|part| tally += part);
        if trace.is_none() {
            *trace = goals.into_iter().flatten().min_by_key(StoredKey::get::<K>).map(Trace::to);
        }
        let earlier = KeptLayers { archive, recent: layers };
        let path =
            trace.as_mut().map(|trace| trace.path(context, space, &mut self.codecs, earlier, true));
        let path = path.transpose()?;

        self.has_run_dry = tally.states == 0;
        let needed = if space.has_trails() && !self.has_run_dry { 1 } else { 2 };
        layers.push(std::mem::take(layer));
        if !self.aim.seeks_goal() && !self.aim.count_keys && !self.aim.keep_layers {
            layers.drain(..layers.len().saturating_sub(needed));
        }
        // The last two layers are still read by the next, and a count of keys reads all at once.
        while layers.len() >= PACK_LAYERS + 2 && !self.aim.count_keys {
            archive.push(&layers[..PACK_LAYERS], context.run)?;
            layers.drain(..PACK_LAYERS);
        }
        (self.state.stage, self.state.depth) = (Stage::default(), self.state.depth + 1);
        Ok(Layer { tally, solution: path.map(|path| self.spell(&path)).transpose()?, record: None })
    }
}
