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

mod archive;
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
mod stages;
mod state;
mod stream;
mod trace;

pub use budget::Budget;
pub use state::State;

use super::{Advance, Checkpoint, Engine, Export, MAX_ANTIPODES, Meter, Site};
use crate::cluster::Peers;
use crate::error::{Error, Result};
use crate::space::{self, Key, Solution, Space};
use crate::store::{DataFile, RunDir};
use cursor::Cursor;
use expand::Gatherer;
use pass::{Codec, Pass, on_disk};
use pile::Pile;
use rise::Rise;
use state::{Census, Stage};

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
    /// The length of every solution modulo 2, if that is known.
    pub parity: Option<u32>,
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
        let fresh = State {
            key_bytes,
            keys_crc32,
            rise: aim.rising.then(|| Rise::new(aim.parity)),
            ..State::default()
        };
        let (mut state, files) = (saved.unwrap_or(fresh), site.run.files());
        if (state.key_bytes, state.keys_crc32) != (key_bytes, keys_crc32) {
            return Err(files.bad_manifest("its keys are not those of its puzzle"));
        }
        if aim.last_depth != Some(state.depth) && std::mem::take(&mut state.is_sampling) {
            state.stage = Stage::Sifting(Cursor::default());
        }
        state.buckets().try_for_each(|bucket| bucket.attach(&files))?;
        state.archive.attach(&files)?;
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
        let mut files: Vec<_> = self.state.buckets().map(|bucket| bucket.file().clone()).collect();
        files.extend(self.state.archive.files());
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
        let last = self.state.kept().count().checked_sub(1 + usize::from(self.has_run_dry));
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
        (0..self.state.kept().count()).try_for_each(|depth| {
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
