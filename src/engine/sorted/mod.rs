//! The sorted engine: delayed duplicate detection on sorted, compressed files.
//!
//! A layer is a [`Set`] of ascending records. The next one is found in two passes:
//!
//! 1. Each worker expands a part of the layer into its buffer, and sorts and spills the buffer
//!    whenever it is full.
//! 2. Each worker takes a range of keys, merges it from all spills and buffers, subtracts the
//!    earlier states that can come again, and writes what is left.
//!
//! Among several processes each holds a share of every set, and between the two passes each successor
//! goes to its owner.
//!
//! Every buffer has a size from the [`Budget`], so memory does not depend on the size of a layer.
//! Every pass can pause, and all that is needed to go on lies in the [`State`] and the buffers.

mod block;
mod bucket;
mod budget;
mod cursor;
mod expand;
mod lookup;
pub mod meet;
mod pass;
mod pile;
mod radix;
mod reader;
mod records;
mod rise;
mod set;
mod share;
mod state;
mod stream;
mod trace;

pub use budget::Budget;
pub use state::State;

use super::{Advance, Checkpoint, Engine, Export, Layer, MAX_ANTIPODES, Meter, Site};
use crate::cluster::Peers;
use crate::error::{Error, Result};
use crate::space::{self, Graph, Key, Solution, Space, Tally};
use crate::store::{DataFile, RunDir};
use block::Life;
use cursor::{Cursor, Harvest, StoredKey};
use expand::Gatherer;
use pass::{Codec, Pass, on_disk};
use pile::Pile;
use rise::Rise;
use set::Set;
use state::{Census, Stage};
use trace::Trace;

/// What every part of a pass needs.
#[derive(Clone, Copy)]
struct Context<'a, K> {
    run: &'a RunDir,
    peers: &'a Peers,
    meter: &'a Meter,
    budget: &'a Budget,
    /// Has the payload bits set.
    payload: K,
    /// The same if they stand for states, and none if they are a trail.
    members: K,
}

/// What a search is for, beyond counting.
#[derive(Debug, Clone, Default)]
pub struct Aim {
    /// Look for a goal at a depth below this, and drop the states that cannot lead to one.
    pub bound: Option<u32>,
    /// Look for a goal at any depth, under bounds that [`Rise`] chooses.
    pub rising: bool,
    pub count_keys: bool,
    /// Keep all layers, even if nothing above needs them.
    pub keep_layers: bool,
    /// The depth after which the search ends for good. Its layer is only counted, and not kept.
    pub last_depth: Option<u32>,
    /// The starts as users write them, from which a solution is spelled.
    pub starts: Vec<String>,
}

impl Aim {
    fn seeks_goal(&self) -> bool {
        self.bound.is_some() || self.rising
    }
}

pub struct SortedEngine<'a, K: Key> {
    space: Box<dyn Space<Key = K>>,
    site: Site<'a>,
    budget: Budget,
    aim: Aim,
    codecs: Vec<Codec>,
    gatherers: Vec<Gatherer<K>>,
    state: State,
    /// Whether the last layer is empty in all processes.
    has_run_dry: bool,
}

impl<'a, K: Key> SortedEngine<'a, K> {
    pub fn open(
        space: Box<dyn Space<Key = K>>,
        site: Site<'a>,
        budget: Budget,
        aim: Aim,
        saved: Option<State>,
    ) -> Result<Self> {
        let (key_bytes, keys_crc32) = (size_of::<K>(), keys_crc32(&*space));
        let fresh =
            State { key_bytes, keys_crc32, rise: aim.rising.then(Rise::new), ..State::default() };
        let (mut state, files) = (saved.unwrap_or(fresh), site.run.files());
        if (state.key_bytes, state.keys_crc32) != (key_bytes, keys_crc32) {
            return Err(files.bad_manifest("its keys are not those of its puzzle"));
        }
        if aim.last_depth != Some(state.depth) && std::mem::take(&mut state.is_sampling) {
            state.stage = Stage::Sifting(Cursor::default());
        }
        state.buckets().try_for_each(|bucket| bucket.attach(&files))?;
        let codecs = (0..budget.workers).map(|_| Codec::new()).collect();
        let gatherers = (0..budget.workers).map(|_| Gatherer::new(budget.buffer_records));
        Ok(Self {
            space,
            site,
            budget,
            aim,
            codecs,
            gatherers: gatherers.collect::<Result<_>>()?,
            state,
            has_run_dry: false,
        })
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

    fn collect_spills(&mut self) {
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
        let pass = Pass { minus: &minus, ..Pass::new(context, "removing duplicates", &plus) };
        let Harvest { written: layer, tally, found } =
            pass.write(cursor, &mut self.codecs, Life::Layer, &|batch, harvest| {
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
        let State { layers, seen, stage: Stage::Closing { layer, tally, goal, trace }, .. } =
            &mut self.state
        else {
            unreachable!("the other stages lead to this one");
        };
        let expire =
            |batch: &mut Vec<K>| moves.into_iter().for_each(|moves| space.prune_all(batch, moves));
        // Under a bound it is merged again with the next layer.
        let life = if moves.is_some() { Life::Spill } else { Life::Layer };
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
        let path =
            trace.as_mut().map(|trace| trace.path(context, space, &mut self.codecs, layers, true));
        let path = path.transpose()?;

        self.has_run_dry = tally.states == 0;
        let needed = if space.has_trails() && !self.has_run_dry { 1 } else { 2 };
        layers.push(std::mem::take(layer));
        if !self.aim.seeks_goal() && !self.aim.count_keys && !self.aim.keep_layers {
            layers.drain(..layers.len().saturating_sub(needed));
        }
        (self.state.stage, self.state.depth) = (Stage::default(), self.state.depth + 1);
        Ok(Layer { tally, solution: path.map(|path| self.spell(&path)).transpose()?, record: None })
    }

    fn next_layer(&mut self, meter: &Meter) -> Result<Layer> {
        let budget = self.budget;
        let context = self.context(meter, &budget);
        self.state.census = None;
        let Some(moves) = self.moves_left(self.state.depth) else { return Ok(Layer::default()) };
        context.peers.together(&mut None, || self.gather(context, moves))?;
        self.share(context)?;
        context.peers.together(&mut None, || self.sift(context))?;
        self.close(context)
    }

    fn spell(&self, path: &[K]) -> Result<Solution> {
        let unnamed = || Error::Inconsistent("no moves lead along the path to the goal".into());
        space::spell(&*self.space, &self.aim.starts, path).ok_or_else(unnamed)
    }

    fn context<'c>(&self, meter: &'c Meter, budget: &'c Budget) -> Context<'c, K>
    where
        'a: 'c,
    {
        let payload = K::placed((1 << self.space.payload_bits()) - 1, 0);
        let members = if self.space.has_trails() { K::zeroed() } else { payload };
        Context { run: self.site.run, peers: self.site.peers, meter, budget, payload, members }
    }

    fn stored(&mut self) -> Result<(State, Vec<DataFile>)> {
        let (meter, budget) = (Meter::default(), self.budget);
        expand::spill_all(self.context(&meter, &budget), &mut self.codecs, &mut self.gatherers)?;
        self.collect_spills();
        let files = self.state.buckets().map(|bucket| bucket.file().clone()).collect();
        Ok((self.state.clone(), files))
    }
}

/// A checksum of the first start and its successors.
fn keys_crc32<K: Key>(space: &dyn Space<Key = K>) -> u32 {
    let mut records: Vec<K> = space.starts().into_iter().min().into_iter().collect();
    space.expand_all(&records.clone(), None, &mut records);
    records.sort_unstable();
    records.dedup();
    crc32fast::hash(bytemuck::cast_slice(&records))
}

impl<K: Key> Engine for SortedEngine<'_, K> {
    fn advance(&mut self, meter: &Meter) -> Result<Advance> {
        let layer = self.next_layer(meter)?;
        let rise = self.state.rise.as_mut().filter(|_| layer.solution.is_none());
        let Some(proved) = rise.and_then(|rise| rise.after_layer(layer.tally.states)) else {
            return Ok(Advance::Layer(layer));
        };
        let State { key_bytes, keys_crc32, rise, .. } = std::mem::take(&mut self.state);
        self.state = State { key_bytes, keys_crc32, rise, ..State::default() };
        Ok(Advance::Again { proved })
    }

    fn deepest(&mut self) -> Result<Vec<String>> {
        let mut states = Vec::new();
        let last = self.state.layers.len().checked_sub(1 + usize::from(self.has_run_dry));
        if let Some(last) = last.filter(|_| !self.aim.rising) {
            self.list(last, &mut |more| {
                states.extend(more);
                Ok(states.len() < MAX_ANTIPODES)
            })?;
        }
        states.truncate(MAX_ANTIPODES);
        Ok(states)
    }

    fn checkpoint(&mut self) -> Result<(Checkpoint, Vec<DataFile>)> {
        let (state, files) = self.stored()?;
        Ok((Checkpoint::Sorted(Box::new(state)), files))
    }

    fn key_bytes(&self) -> usize {
        size_of::<K>()
    }

    fn export(&mut self, take: &mut Export) -> Result<()> {
        (0..self.state.layers.len()).try_for_each(|depth| {
            self.read_layer(depth, &mut |_, batch| {
                take(depth, bytemuck::cast_slice(batch)).map(|()| true)
            })
        })
    }

    fn has_classes(&self) -> bool {
        self.space.has_classes()
    }

    fn count_keys(&mut self, meter: &Meter) -> Result<Option<u64>> {
        if !self.aim.count_keys {
            return Ok(None);
        }
        let budget = self.budget;
        let (context, State { layers, census, .. }) =
            (self.context(meter, &budget), &mut self.state);
        let Census { pile, cursor, keys } = census
            .get_or_insert_with(|| Census { pile: Pile::of(layers.clone()), ..Census::default() });
        let own = context.peers.together(keys, || {
            pile.reduce(context, &mut self.codecs, budget.fan_in)?;
            Pass::new(context, "counting sets", &on_disk(&pile.sets))
                .count(cursor, &mut self.codecs)
        })?;
        *census = None;
        context.peers.sum(own).map(Some)
    }
}
