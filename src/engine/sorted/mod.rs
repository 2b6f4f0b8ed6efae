//! The sorted engine: delayed duplicate detection on sorted, compressed files.
//!
//! A layer is a [`Set`] of ascending records. The next one is found in two passes:
//!
//! 1. Each worker expands a part of the layer into its buffer, and sorts and spills the buffer
//!    whenever it is full.
//! 2. Each worker takes a range of keys, merges it from all spills and buffers, subtracts the
//!    earlier states that can come again, and writes what is left.
//!
//! Every buffer has a size from the [`Budget`], so memory does not depend on the size of a layer.

mod block;
mod bucket;
mod budget;
mod expand;
mod lookup;
mod meet;
mod pass;
mod reader;
mod records;
mod set;
mod stream;
mod trace;

pub use budget::Budget;
pub use meet::MeetEngine;

use serde::{Deserialize, Serialize};

use super::{Engine, Layer, MAX_ANTIPODES, Meter};
use crate::error::{Error, Result};
use crate::space::{self, Graph, Key, Solution, Space, Tally};
use crate::store::{DataFile, RunDir};
use block::Life;
use expand::Gatherer;
use pass::{Codec, Pass, on_disk};
use set::{Set, StoredSet};

/// What every part of a pass needs.
#[derive(Clone, Copy)]
struct Context<'a, K> {
    run: &'a RunDir,
    meter: &'a Meter,
    budget: &'a Budget,
    /// Has the payload bits set.
    payload: K,
}

/// What a search is for, beyond counting.
#[derive(Debug, Clone, Default)]
pub struct Aim {
    /// Look for a goal at a depth below this, and drop the states that cannot lead to one.
    pub bound: Option<u32>,
    /// Begin again with a bound that is 1 higher whenever no state is left. A goal must be reachable.
    pub rising: bool,
    pub count_keys: bool,
    /// Keep all layers, even if nothing above needs them.
    pub keep_layers: bool,
    /// The starts as users write them, from which a solution is spelled.
    pub starts: Vec<String>,
}

impl Aim {
    /// The most moves from a goal that a state at `depth` may be: `Some(None)` if any number will
    /// do, and `None` if no state is of use.
    fn moves_left(&self, depth: u32) -> Option<Option<u32>> {
        self.bound.map_or(Some(None), |bound| bound.checked_sub(depth + 1).map(Some))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    bound: Option<u32>,
    depth: u32,
    layers: Vec<StoredSet>,
    seen: Vec<StoredSet>,
}

pub struct SortedEngine<'a, K: Key> {
    space: Box<dyn Space<Key = K>>,
    run: &'a RunDir,
    budget: Budget,
    aim: Aim,
    codecs: Vec<Codec>,
    gatherers: Vec<Gatherer<K>>,
    /// The depth of the next layer.
    depth: u32,
    /// The latest layers, oldest first: all of them if the aim needs that, and else two.
    layers: Vec<Set<K>>,
    /// In a directed graph, every state so far that can be reached again within the bound. Each set
    /// is much smaller than the one before it.
    seen: Vec<Set<K>>,
}

/// What a worker notes about its range of a new layer.
struct Findings<K> {
    tally: Tally,
    goal: Option<K>,
}

impl<K> Default for Findings<K> {
    fn default() -> Self {
        Self { tally: Tally::default(), goal: None }
    }
}

impl<'a, K: Key> SortedEngine<'a, K> {
    pub fn open(
        space: Box<dyn Space<Key = K>>,
        run: &'a RunDir,
        budget: Budget,
        aim: Aim,
        saved: Option<Checkpoint>,
    ) -> Result<Self> {
        let Checkpoint { bound, depth, layers, seen } = saved.unwrap_or_default();
        let load = |sets: Vec<StoredSet>| -> Result<Vec<Set<K>>> {
            sets.iter().map(|set| Set::load(set, run)).collect()
        };
        let gatherers = (0..budget.workers).map(|_| Gatherer::new(budget.buffer_records));
        Ok(Self {
            space,
            run,
            budget,
            aim: Aim { bound: bound.or(aim.bound), ..aim },
            codecs: (0..budget.workers).map(|_| Codec::new()).collect(),
            gatherers: gatherers.collect::<Result<_>>()?,
            depth,
            layers: load(layers)?,
            seen: load(seen)?,
        })
    }

    /// Gathers the starts, or the successors of the last layer.
    fn gather(&mut self, context: Context<K>, moves: Option<u32>) -> Result<()> {
        if let Some(layer) = self.layers.last() {
            let workers = (&mut self.codecs[..], &mut self.gatherers[..]);
            return expand::expand(context, &*self.space, layer, moves, workers);
        }
        let mut starts = self.space.starts();
        if let Some(moves) = moves {
            self.space.prune_all(&mut starts, moves);
        }
        self.gatherers[0].add(&starts, context, &mut self.codecs[0].encoder)
    }

    /// Writes what was gathered and is new.
    fn sift(&mut self, context: Context<K>) -> Result<(Set<K>, Vec<Findings<K>>)> {
        pass::reduce(context, &mut self.codecs, &mut self.seen, self.budget.fan_in / 2)?;
        let last = |back: usize| self.layers.len().saturating_sub(back);
        let earlier = match self.space.graph() {
            Graph::Directed => &self.seen[..],
            Graph::Reversible => &self.layers[last(2)..],
            Graph::Bipartite => &self.layers[last(2)..last(1)],
        };
        let (mut spills, mut plus) = expand::collect(&mut self.gatherers, context.payload)?;
        pass::reduce(context, &mut self.codecs, &mut spills, self.budget.fan_in - earlier.len())?;
        plus.extend(on_disk(&spills));

        let (space, seeks_goal) = (&*self.space, self.aim.bound.is_some());
        let pass =
            Pass { context, name: "removing duplicates", plus: &plus, minus: &on_disk(earlier) };
        pass.write(&mut self.codecs, Life::Layer, |batch, found: &mut Findings<K>| {
            found.tally += space.tally_all(batch);
            if seeks_goal && found.goal.is_none() {
                found.goal = space.goal_in_all(batch);
            }
        })
    }

    /// Adds a new layer to `seen`. It is united with the youngest sets until the next is much
    /// larger, which keeps the sets few, and on the way drops the states that have expired: those
    /// that the bound would prune at any later depth.
    fn remember(&mut self, context: Context<K>, layer: &Set<K>) -> Result<()> {
        let Some(moves) = self.aim.moves_left(self.depth + 1) else { return Ok(()) };
        let mut young = vec![layer.clone()];
        while let Some(set) =
            self.seen.pop_if(|set| set.records() <= 2 * young.iter().map(Set::records).sum::<u64>())
        {
            young.push(set);
        }
        if moves.is_some() || young.len() > 1 {
            let pass =
                Pass { context, name: "updating seen states", plus: &on_disk(&young), minus: &[] };
            let (set, _) = pass.write(&mut self.codecs, Life::Layer, |batch, ()| {
                if let Some(moves) = moves {
                    self.space.prune_all(batch, moves);
                }
            })?;
            young = vec![set];
        }
        self.seen.append(&mut young);
        Ok(())
    }

    fn solution(&mut self, context: Context<K>, goal: K) -> Result<Solution> {
        let path =
            trace::path_to(context, &*self.space, &mut self.codecs, &self.layers, goal, true)?;
        self.spell(&path)
    }

    fn spell(&self, path: &[K]) -> Result<Solution> {
        let unnamed = || Error::Inconsistent("no moves lead along the path to the goal".into());
        space::spell(&*self.space, &self.aim.starts, path).ok_or_else(unnamed)
    }

    fn context<'c>(&self, meter: &'c Meter, budget: &'c Budget) -> Context<'c, K>
    where
        'a: 'c,
    {
        Context {
            run: self.run,
            meter,
            budget,
            payload: K::placed((1 << self.space.payload_bits()) - 1, 0),
        }
    }

    fn stored(&self) -> (Checkpoint, Vec<DataFile>) {
        let [layers, seen] =
            [&self.layers, &self.seen].map(|sets| sets.iter().map(Set::stored).collect());
        let buckets = self.layers.iter().chain(&self.seen).flat_map(|set| &set.buckets);
        let files = buckets.map(|bucket| bucket.file.clone()).collect();
        (Checkpoint { bound: self.aim.bound, depth: self.depth, layers, seen }, files)
    }

    fn next_layer(&mut self, meter: &Meter) -> Result<Layer> {
        let budget = self.budget;
        let context = self.context(meter, &budget);
        let Some(moves) = self.aim.moves_left(self.depth) else { return Ok(Layer::default()) };
        self.gather(context, moves)?;
        let (layer, findings) = self.sift(context)?;

        let mut tally = Tally::default();
        findings.iter().for_each(|found| tally += found.tally);
        let goal = findings.iter().find_map(|found| found.goal);
        let solution = goal.map(|goal| self.solution(context, goal)).transpose()?;
        if self.space.graph() == Graph::Directed && solution.is_none() {
            self.remember(context, &layer)?;
        }
        self.layers.push(layer);
        if self.aim.bound.is_none() && !self.aim.count_keys && !self.aim.keep_layers {
            self.layers.drain(..self.layers.len().saturating_sub(2));
        }
        self.depth += 1;
        Ok(Layer { tally, solution, raised: None })
    }
}

impl<K: Key> Engine for SortedEngine<'_, K> {
    fn advance(&mut self, meter: &Meter) -> Result<Layer> {
        let mut layer = self.next_layer(meter)?;
        while layer.tally.states == 0 && self.aim.rising {
            self.aim.bound = self.aim.bound.map(|bound| bound + 1);
            (self.depth, self.layers, self.seen) = (0, Vec::new(), Vec::new());
            layer = Layer { raised: self.aim.bound, ..self.next_layer(meter)? };
        }
        Ok(layer)
    }

    fn deepest(&mut self) -> Result<Vec<String>> {
        let mut states = Vec::new();
        if let Some(last) = self.layers.iter().rposition(|layer| layer.records() > 0) {
            self.list(last, &mut |more| {
                states.extend(more);
                Ok(states.len() < MAX_ANTIPODES)
            })?;
        }
        states.truncate(MAX_ANTIPODES);
        Ok(states)
    }

    fn checkpoint(&mut self) -> Result<(super::Checkpoint, Vec<DataFile>)> {
        let (checkpoint, files) = self.stored();
        Ok((super::Checkpoint::Sorted(checkpoint), files))
    }

    fn has_classes(&self) -> bool {
        self.space.has_classes()
    }

    fn count_keys(&mut self, meter: &Meter) -> Result<Option<u64>> {
        if !self.aim.count_keys {
            return Ok(None);
        }
        let budget = self.budget;
        let (context, mut layers) = (self.context(meter, &budget), self.layers.clone());
        pass::reduce(context, &mut self.codecs, &mut layers, budget.fan_in)?;
        let pass = Pass { context, name: "counting sets", plus: &on_disk(&layers), minus: &[] };
        pass.count(&mut self.codecs).map(Some)
    }
}
