//! External-memory BFS on compressed rows, for arrays that do not fit in one memory. It is a form of
//! structured duplicate detection: the rows partition the states, and a row depends only on the few
//! rows that have a move into it.
//!
//! An array holds either all states so far, as it does in memory, or a single layer: see `contents.rs`.
//! A new layer is the successors of the source, less the source and the layer before it. Each segment
//! of that older layer is deleted once the sweep has passed it.

mod checkpoint;
mod contents;
mod disk_room;
mod newest;
mod reader;
mod remote;
mod residency;
mod saving;
mod segment;
mod side;
mod side_writer;
mod sizes;
mod sweep;
mod task;
#[cfg(test)]
mod tests;
mod writer;

use serde::{Deserialize, Serialize};
use strata_cluster::JointlyPausable;
use strata_core::bits::set_bits;
use strata_core::error::{Error, Result};
use strata_core::machine::Resources;
use strata_core::machine::arena::Arena;
use strata_core::machine::threads;
use strata_core::space::{Graph, Matching, NewestLayer, Rows, Tally};

use super::arrays::{SpaceRef, set_bit};
use super::classes::{BitSum, ClassCounter};
use super::distances::DenseSearch;
use super::matching;
use super::puller::PreparedRows;
use crate::bfs::{Advance, Layer, LayerSearch, MAX_ANTIPODES, Progress, Site};
pub use checkpoint::Checkpoint;
use contents::Contents;
pub use contents::{RandomGrowth, entropy};
use newest::Gain;
use segment::Segment;
use side::Side;
pub use sizes::Sizes;
use task::{Rule, Worker};
use writer::Storage;

pub struct PagedEngine<'a> {
    rows: PreparedRows,
    site: Site<'a>,
    sizes: Sizes,
    /// How many workers may compute at once.
    cores: usize,
    workers: Vec<Worker>,
    storage: Storage<'a>,
    sides: [Side; 2],
    /// The segments that the unfinished layer has made.
    written: Vec<Segment>,
    /// True if the destination still holds the states up to the layer before last, which only serve to
    /// tell the newest ones.
    has_stale_side: bool,
    is_reversible: bool,
    contents: Contents,
    /// The size of the source, and of the array before it.
    latest_bytes: [u64; 2],
    /// The number of layers found.
    layers: u32,
    /// The side and some bits of the last layer that was not empty.
    deepest: (usize, Vec<u64>),
    carried_over: Option<CarriedOver>,
    classes: Option<ClassCounter>,
    /// The sets whose states are tallied too.
    pub matching: Option<Matching>,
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
        graph: Graph,
        site: Site<'a>,
        sizes: Sizes,
        resources: Resources,
    ) -> Result<Self> {
        let counts = space.layout().rows.map(|rows| rows as usize);
        let classes = ClassCounter::new(SpaceRef::Rows(&*space), resources.threads)?;
        let rows = PreparedRows::new(space);
        let (arena, spare) = (Arena::new(sizes.arena_bytes)?, sizes.cache_bytes().into());
        Ok(Self {
            site,
            sizes,
            cores: resources.threads,
            workers: (0..sizes.workers)
                .map(|_| Worker::new(&rows, &sizes))
                .collect::<Result<_>>()?,
            storage: Storage { run: site.run, arena, piece_bytes: sizes.piece_bytes, spare },
            sides: counts.map(|rows| Side::empty(rows, site.peers.part.share_of(rows))),
            written: Vec::new(),
            has_stale_side: false,
            is_reversible: graph.is_reversible(),
            contents: Contents::default(),
            latest_bytes: [0; 2],
            layers: 0,
            deepest: (0, Vec::new()),
            carried_over: None,
            classes,
            matching: None,
            rows,
        })
    }

    /// The side of the destination.
    fn side(&self) -> usize {
        self.layers as usize % 2
    }

    /// How the layer at a `depth` is made.
    fn rule_at(&self, depth: u32) -> Rule {
        match self.contents.first_single {
            _ if self.rows.space.layout().bipartite => Rule::BipartiteLayer,
            Some(first) if first <= depth => Rule::Layer,
            _ => Rule::Total,
        }
    }

    fn rule(&self) -> Rule {
        self.rule_at(self.layers)
    }

    /// Deleting files is slow on a file system that trims their blocks, so the workers share it.
    fn clear_stale_side(&mut self) -> Result<()> {
        if std::mem::take(&mut self.has_stale_side) {
            let mut stale = std::mem::take(&mut self.sides[self.layers as usize % 2].segments);
            stale.retain(|segment| segment.file.is_some());
            threads::drop_all(self.workers.len(), stale)?;
        }
        Ok(())
    }

    /// Makes layer 0.
    fn seed(&mut self) -> Result<()> {
        let (own, threads) = (self.sides[0].index.own.clone(), self.cores);
        let (mut writer, rows) = self.side_writer(0);
        let (space, row_bits) = (SpaceRef::Rows(&*rows.space), 64 * rows.row_words as u64);
        let by_rows = space.start_rows(threads)?;
        let starts = if by_rows.is_some() { Vec::new() } else { space.starts() };
        let mut listed = starts.chunk_by(|a, b| a / row_bits == b / row_bits).peekable();
        while listed.next_if(|bits| bits[0] / row_bits < own.start as u64).is_some() {}
        let mut words = vec![0; rows.row_words];
        for row in own {
            let bits = listed.next_if(|bits| bits[0] / row_bits == row as u64).unwrap_or_default();
            bits.iter().for_each(|bit| _ = set_bit(&mut words, bit % row_bits));
            by_rows.iter().for_each(|fill| fill(row, &mut words));
            if (by_rows.is_some() || !bits.is_empty()) && words.iter().any(|&word| word != 0) {
                writer.append(row, Some(&words))?;
                words.fill(0);
            } else {
                writer.append(row, None)?;
            }
        }
        Ok(())
    }

    /// The layer at a `depth`, which must be the latest one.
    fn gain(&self, depth: u32) -> Gain<'_> {
        let side = depth as usize % 2;
        let before = (self.rule_at(depth) == Rule::Total).then_some(&self.sides[1 - side]);
        Gain {
            now: &self.sides[side],
            before,
            storage: &self.storage,
            row_words: self.rows.row_words,
        }
    }

    fn sum_over_newest(&self, sum: &BitSum) -> Result<u64> {
        let gain = self.gain(self.layers);
        let mut workers =
            (0..self.cores).map(|_| Ok((gain.reader(1)?, 0))).collect::<Result<Vec<_>>>()?;
        let wanted = Vec::from_iter(gain.changed_rows().filter(|&row| (sum.has_row)(row)));
        threads::share(&mut workers, wanted, |(reader, so_far), row| {
            gain.visit(reader, &[row], |row, bits| *so_far += (sum.of_row)(row, bits))
        })?;
        Ok(workers.iter().map(|worker| worker.1).sum())
    }

    /// The states that the own rows of a `side` stand for.
    fn own_states(&self, side: usize) -> u64 {
        let index = &self.sides[side].index;
        index.stats.states(&*self.rows.space, side, index.own.clone())
    }

    /// The own states of the layer that has just been made, and its first bits.
    fn measure(&mut self) -> Result<(u64, Vec<u64>)> {
        let (before, sample) = match self.carried_over.take() {
            Some(CarriedOver { states, preview }) => (states, preview),
            None => {
                let gain = self.gain(self.layers);
                let (mut sample, mut rows, mut reader) =
                    (Vec::new(), gain.changed_rows(), gain.reader(1)?);
                while let (..MAX_ANTIPODES, Some(row)) = (sample.len(), rows.next()) {
                    gain.visit(&mut reader, &[row], |row, bits| {
                        sample.extend(
                            set_bits(row * bits.len(), bits).take(MAX_ANTIPODES - sample.len()),
                        );
                    })?;
                }
                (gain.before.map_or(0, |_| self.own_states(1 - self.side())), sample)
            }
        };
        let lost = || Error::Inconsistent("a bit array lost states".into());
        Ok((self.own_states(self.side()).checked_sub(before).ok_or_else(lost)?, sample))
    }

    /// Stores single layers from the next one on, if they promise to be smaller.
    fn choose_contents(&mut self) -> Result<()> {
        if self.rule() != Rule::Total || !self.is_reversible {
            return Ok(());
        }
        let (space, index) = (&*self.rows.space, &self.sides[1 - self.side()].index);
        let keys = space.symmetry().map_or(index.rows() as u64, |symmetry| {
            symmetry.weights(0).iter().copied().map(u64::from).sum()
        });
        let (found, all) = (
            index.stats.states(space, 0, 0..index.rows()),
            keys as f64 * f64::from(self.rows.row_states()),
        );
        if self.site.peers.any(self.contents.favours_layers(found, all))? {
            self.contents.first_single = Some(self.layers);
        }
        Ok(())
    }

    fn note_source_bytes(&mut self) {
        let source = &self.sides[1 - self.side()].segments;
        self.latest_bytes =
            [source.iter().map(|segment| segment.bytes as u64).sum(), self.latest_bytes[0]];
    }
}

impl LayerSearch for PagedEngine<'_> {
    fn advance(&mut self, progress: &Progress) -> JointlyPausable<Advance> {
        let (side, peers) = (self.side(), self.site.peers);
        self.clear_stale_side()?;
        if self.layers == 0 {
            self.seed()?;
        } else {
            peers.pause_if_any(!self.fill(progress)?)?;
            self.sides[side].segments = std::mem::take(&mut self.written);
        }
        let (own_states, sample) = self.measure()?;
        let states = peers.sum(own_states)?;
        let mut tally = Tally::new(states, states);
        if states > 0 {
            self.deepest = (side, sample);
            let (space, over_layer) =
                (SpaceRef::Rows(&*self.rows.space), |sum: &BitSum| self.sum_over_newest(sum));
            if let Some(counter) = &self.classes {
                tally.classes = counter.count(space, states, peers, progress, &over_layer)?;
            }
            if let Some(sets) = &self.matching {
                tally.matching = matching::count(sets, space, peers, progress, &over_layer)?;
            }
        }
        self.has_stale_side = self.rule() == Rule::Total;
        remote::share_index(peers, &mut self.sides[side].index)?;
        self.layers += 1;
        self.contents.add_layer(states);
        self.choose_contents()?;
        self.note_source_bytes();
        Ok(Advance::Layer(Layer { tally, ..Layer::default() }))
    }

    fn deepest(&mut self) -> Result<Vec<String>> {
        Ok(SpaceRef::Rows(&*self.rows.space).antipodes(self.deepest.0, &self.deepest.1))
    }
}

impl<C: From<Checkpoint>> DenseSearch<C> for PagedEngine<'_> {
    fn newest(&self) -> Box<dyn NewestLayer + '_> {
        Box::new(self.gain(self.layers - 1))
    }
}
