//! External-memory BFS on compressed rows, for arrays that do not fit in one memory. It is a form of
//! structured duplicate detection: the rows partition the states, and a row depends only on the few
//! rows that have a move into it.
//!
//! In general an array holds all states so far, as it does in memory, and a layer makes a new one from
//! the source alone. In a bipartite layout an array holds a single layer, which is far sparser: the
//! successors of the source, less the layer before last. Each segment of that older layer is deleted
//! once the sweep has passed it.

mod cache;
mod checkpoint;
mod newest;
mod pipeline;
mod remote;
mod segment;
mod side;
mod sizes;
mod step;
mod sweep;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strata_cluster::JointlyPausable;
use strata_core::error::{Error, Result};
use strata_core::machine::memory::Mapped;
use strata_core::machine::{Resources, Tuning, threads};
use strata_core::space::{NewestLayer, Rows, Tally};

use super::arrays::{SpaceRef, set_bit};
use super::classes::{BitSum, ClassCounter};
use super::codec::{Codec, Effort};
use super::distances::DenseSearch;
use super::puller::PreparedRows;
use super::pulls::population;
use crate::bfs::{Advance, Layer, LayerSearch, MAX_ANTIPODES, Progress, Site};
use cache::RowCache;
pub use checkpoint::Checkpoint;
use newest::Gain;
use segment::{Segment, SegmentPlace, SegmentWriter, SpareBuffers};
use side::Side;
pub use sizes::Sizes;
use step::{Encoded, StepPlanner, Worker};

pub struct PagedEngine<'a> {
    rows: PreparedRows,
    site: Site<'a>,
    tuning: &'static Tuning,
    sizes: Sizes,
    sides: [Side; 2],
    /// The segments that the unfinished layer has made.
    written: Vec<Arc<Segment>>,
    /// True if the destination still holds the states up to the layer before last, which only serve to
    /// tell the newest ones.
    has_stale_side: bool,
    /// The segments of an array that is no longer needed, which the next sweep deletes.
    obsolete: Vec<Arc<Segment>>,
    spare: Arc<SpareBuffers>,
    planner: StepPlanner,
    /// The slots of the row cache.
    cache: Mapped<u64>,
    workers: Vec<Worker>,
    effort: Effort,
    /// The number of layers found.
    layers: u32,
    /// The side and some bits of the last layer that was not empty.
    deepest: (usize, Vec<u64>),
    carried_over: Option<CarriedOver>,
    classes: Option<ClassCounter>,
}

/// A bipartite array that was in memory holds all layers of its parity. So the first destination that
/// is made from it gets all of the other parity.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct CarriedOver {
    /// How many states of earlier layers that is.
    states: u64,
    /// The first bits of the next layer.
    preview: Vec<u64>,
}

impl<'a> PagedEngine<'a> {
    pub fn new(
        space: Box<dyn Rows>,
        site: Site<'a>,
        sizes: Sizes,
        resources: Resources,
    ) -> Result<Self> {
        let counts = space.layout().rows.map(|rows| rows as usize);
        let classes = ClassCounter::new(SpaceRef::Rows(&*space), resources.threads)?;
        let rows = PreparedRows::new(space);
        Ok(Self {
            site,
            tuning: resources.tuning,
            sizes,
            sides: counts.map(|rows| Side::empty(rows, site.peers.part.share_of(rows))),
            written: Vec::new(),
            has_stale_side: false,
            obsolete: Vec::new(),
            spare: Arc::default(),
            planner: StepPlanner::new(
                RowCache::new(sizes.slots, counts[0].max(counts[1])),
                sizes.step_bytes,
            ),
            cache: Mapped::zeroed(sizes.slots * rows.row_words)?,
            workers: (0..resources.threads).map(|_| Worker::new(&rows)).collect(),
            effort: Effort::Fast,
            layers: 0,
            deepest: (0, Vec::new()),
            carried_over: None,
            classes,
            rows,
        })
    }

    /// The side of the destination.
    fn side(&self) -> usize {
        self.layers as usize % 2
    }

    fn place(&self) -> SegmentPlace<'a> {
        let Sizes { is_in_memory, segment_bytes: bytes, .. } = self.sizes;
        SegmentPlace {
            run: self.site.run,
            is_in_memory,
            spare: Arc::clone(&self.spare),
            bytes,
            row_bytes: Codec::most_bytes(self.rows.row_words),
        }
    }

    fn population(&self, side: usize) -> u64 {
        population(&self.sides[side].stats.counts[self.sides[side].own.clone()])
    }

    fn clear_stale_side(&mut self) {
        if std::mem::take(&mut self.has_stale_side) {
            self.obsolete = self.sides[self.layers as usize % 2].clear();
        }
    }

    /// Makes layer 0.
    fn seed(&mut self) -> Result<()> {
        let (own, row_words) = (self.sides[0].own.clone(), self.rows.row_words);
        let (starts, row_bits) =
            (SpaceRef::Rows(&*self.rows.space).starts(), 64 * row_words as u64);
        let (mut writer, mut codec) =
            (SegmentWriter::new(self.place(), own.start), Codec::new(self.rows.isa, row_words));
        let mut by_row = starts.chunk_by(|a, b| a / row_bits == b / row_bits).peekable();
        while by_row.next_if(|bits| bits[0] / row_bits < own.start as u64).is_some() {}
        for row in own {
            let Some(bits) = by_row.next_if(|bits| bits[0] / row_bits == row as u64) else {
                writer.add(&[Default::default()], &[])?;
                continue;
            };
            let (mut words, mut encoded) = (vec![0; row_words], Encoded::default());
            for bit in bits {
                set_bit(&mut words, bit % row_bits);
            }
            encoded.add(&mut codec, &words, bits.len() as u64, Effort::Small);
            self.sides[0].set(row, encoded.entries[0], true);
            writer.add(&encoded.entries, &encoded.codes)?;
        }
        self.written = writer.finish()?.into_iter().map(Arc::new).collect();
        Ok(())
    }

    /// The layer that `side` has just gained.
    fn gain(&self, side: usize) -> Gain<'_> {
        let before = (!self.rows.space.layout().bipartite).then_some(&self.sides[1 - side]);
        Gain { now: &self.sides[side], before, row_words: self.rows.row_words }
    }

    fn changed_rows(&self, side: usize) -> impl Iterator<Item = usize> + Send {
        let Side { own, stats, .. } = &self.sides[side];
        own.clone().filter(|&row| stats.changed[row])
    }

    fn sum_over_newest(&self, side: usize, sum: &BitSum) -> Result<u64> {
        let (gain, mut sums) = (self.gain(side), vec![0; self.workers.len()]);
        let wanted: Vec<usize> =
            self.changed_rows(side).filter(|&row| (sum.has_row)(row)).collect();
        threads::share(&mut sums, wanted, |so_far, row| {
            *so_far += gain.bits_in(row)?.into_iter().map(sum.term).sum::<u64>();
            Ok(())
        })?;
        Ok(sums.iter().sum())
    }

    /// The own states of the layer that `side` has just gained, and its first bits.
    fn measure(&mut self, side: usize) -> Result<(u64, Vec<u64>)> {
        let space = &*self.rows.space;
        let states =
            |side: usize| self.sides[side].stats.states(space, side, self.sides[side].own.clone());
        let (before, sample) = match self.carried_over.take() {
            Some(CarriedOver { states, preview }) => (states, preview),
            None => {
                let (mut sample, mut rows) = (Vec::new(), self.changed_rows(side));
                while let (..MAX_ANTIPODES, Some(row)) = (sample.len(), rows.next()) {
                    sample.extend(self.gain(side).bits_in(row)?);
                }
                sample.truncate(MAX_ANTIPODES);
                (if space.layout().bipartite { 0 } else { states(1 - side) }, sample)
            }
        };
        let lost = || Error::Inconsistent("a bit array lost states".into());
        Ok((states(side).checked_sub(before).ok_or_else(lost)?, sample))
    }
}

impl LayerSearch for PagedEngine<'_> {
    fn advance(&mut self, progress: &Progress) -> JointlyPausable<Advance> {
        let (side, peers) = (self.side(), self.site.peers);
        self.clear_stale_side();
        if self.layers == 0 {
            self.seed()?;
        } else {
            peers.pause_if_any(!self.fill(progress)?)?;
        }
        self.sides[side].adopt(std::mem::take(&mut self.written));
        let (own_states, sample) = self.measure(side)?;
        let states = peers.sum(own_states)?;
        let mut tally = Tally { states, classes: states };
        if states > 0 {
            self.deepest = (side, sample);
            if let Some(counter) = &self.classes {
                let space = SpaceRef::Rows(&*self.rows.space);
                tally.classes = counter.count(space, states, peers, progress, &|sum| {
                    self.sum_over_newest(side, sum)
                })?;
            }
        }
        self.has_stale_side = !self.rows.space.layout().bipartite;
        remote::share_stats(peers, &mut self.sides[side])?;
        self.layers += 1;
        self.planner.begin(self.sides[1 - side].own.clone());
        Ok(Advance::Layer(Layer { tally, ..Layer::default() }))
    }

    fn deepest(&mut self) -> Result<Vec<String>> {
        Ok(SpaceRef::Rows(&*self.rows.space).antipodes(self.deepest.0, &self.deepest.1))
    }
}

impl<C: From<Checkpoint>> DenseSearch<C> for PagedEngine<'_> {
    fn newest(&self) -> Box<dyn NewestLayer + '_> {
        Box::new(self.gain(1 - self.side()))
    }
}
