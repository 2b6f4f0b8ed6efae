//! The dense engine: a two-bit BFS, with one bit per state in each of two arrays. Bits are only
//! ever set, which is the difference from Korf's two-bit encoding. A bipartite layout needs only
//! one bit per state. Duplicate detection is immediate, since a state's rank is its index. For
//! rows that do not fit in one memory, [`paged`] has an engine of its own.
//!
//! A layer reads one array, the *source*, and adds to the other, the *destination*; then they
//! change roles. In general the destination becomes source ∪ successors(source). In a bipartite
//! layout each array holds the states of one parity of depth, and the destination becomes
//! successors(source). Either way a layer's size is a difference of population counts, and the
//! destination is a function of the source and the starts alone. So a checkpoint between layers is
//! one array, and a resumed run fills an empty destination. A checkpoint within a layer also holds
//! the finished part of the destination.

mod array;
mod arrays;
mod bfs;
mod buckets;
mod classes;
mod codec;
mod contiguous;
pub mod distances;
mod halo;
mod in_memory;
mod kernel;
mod matching;
pub mod paged;
mod puller;
mod pulls;
mod push;
mod requirements;
mod rows;
mod states;
mod stored;

use serde::{Deserialize, Serialize};
use strata_cluster::JointlyPausable;
use strata_core::error::{Error, Result};
use strata_core::machine::Resources;
use strata_core::space::{Dense, Layout, Matching, NewestLayer, Tally};
use strata_store::{DataFile, Files};

use super::{Advance, Layer, LayerSearch, Progress, Resumable, Site};
use bfs::DenseBfs;
use classes::{BitSum, ClassCounter};
use contiguous::{ContiguousArrays, Sweep};
use distances::DenseSearch;
pub use in_memory::InMemory;
pub use requirements::Requirements;
use rows::RowSweep;
use states::StateSweep;
use stored::StoredArray;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    layout: Layout,
    /// The number of layers found.
    layers: u32,
    /// The population of each side after its latest layer.
    totals: [u64; 2],
    /// The states that those bits stand for, if the layout is bipartite and reduced by symmetry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    weighted_totals: Option<[u64; 2]>,
    /// In a bipartite layout, the first bits of the next layer.
    preview: Vec<u64>,
    /// A set bit of the source and the state that it stands for, to detect a change in the puzzle's
    /// ranking.
    witness: Option<(u64, String)>,
    source: StoredArray,
    /// For an unfinished layer: the number of destination words swept so far, and the destination
    /// array.
    partial: Option<(usize, StoredArray)>,
}

impl Checkpoint {
    pub fn layers_found(&self) -> u64 {
        self.layers.into()
    }

    /// In a bipartite layout, the states that each side stands for.
    fn weighted_totals(&self) -> [u64; 2] {
        self.weighted_totals.unwrap_or(self.totals)
    }

    pub fn verify(&self, files: &Files) -> Vec<Error> {
        let arrays =
            [&self.source].into_iter().chain(self.partial.as_ref().map(|(_, array)| array));
        arrays.filter_map(|array| array.verify(files).err()).collect()
    }
}

/// The dense search on uncompressed arrays, with its checkpoints. In a cluster each process has
/// whole arrays, but counts and stores only its own rows.
pub struct DenseEngine<'a> {
    site: Site<'a>,
    bfs: DenseBfs,
    classes: Option<ClassCounter>,
    /// The sets whose states are tallied too.
    pub matching: Option<Matching>,
    /// The stored form of the source, once a checkpoint has written it.
    stored: Option<(StoredArray, DataFile)>,
    /// True if the last checkpoint lacks the unfinished destination.
    partial_is_unsaved: bool,
}

impl<'a> DenseEngine<'a> {
    pub fn open(
        space: Dense,
        site: Site<'a>,
        resources: Resources,
        saved: Option<Checkpoint>,
    ) -> Result<Self> {
        let (needs, threads) = (Requirements::of(space.shape(), resources)?, resources.threads);
        let (sweep, files_in): (Box<dyn Sweep>, _) = match space {
            Dense::Rows(rows) => (Box::new(RowSweep::new(rows, resources, site.peers.part)), None),
            Dense::Ranked(ranked) => {
                (Box::new(StateSweep::new(ranked, resources)), needs.in_files.then_some(site.run))
            }
        };
        let arrays = ContiguousArrays::new(sweep, files_in, threads)?;
        let classes = ClassCounter::new(arrays.space(), threads)?;
        let mut engine = Self {
            site,
            bfs: DenseBfs::new(arrays),
            classes,
            matching: None,
            stored: None,
            partial_is_unsaved: false,
        };
        saved.map_or(Ok(()), |saved| engine.restore(saved))?;
        Ok(engine)
    }

    fn restore(&mut self, saved: Checkpoint) -> Result<()> {
        self.bfs.weighted_totals = saved.weighted_totals();
        let Checkpoint { layout, layers, totals, preview, witness, source, partial, .. } = saved;
        let (run, files, bfs) = (self.site.run, self.site.run.files(), &mut self.bfs);
        if layout != bfs.arrays.space().layout() {
            return Err(stored::other_layout(&files));
        }
        let side = layers as usize % 2;
        bfs.arrays.load(1 - side, &source, None, run)?;
        let ranks_match = match &witness {
            Some((bit, state)) => {
                let space = bfs.arrays.space();
                bfs.arrays.has(1 - side, *bit) && space.describe(1 - side, *bit) == *state
            }
            None => !self.site.peers.part.is_single_process(),
        };
        if !ranks_match || bfs.arrays.population(1 - side) != totals[1 - side] {
            return Err(stored::other_ranks(&files));
        }
        bfs.weighted_totals[1 - side] = bfs.arrays.weighted_population(1 - side);
        bfs.deepest = (1 - side, witness.into_iter().map(|(bit, _)| bit).collect());
        if let Some((done, array)) = partial {
            if done > array.words || !(done as u64).is_multiple_of(layout.row_words) {
                return Err(files.bad_manifest(
                    "the position in its unfinished layer does not fit the stored array",
                ));
            }
            bfs.arrays.load(side, &array, Some(done), run)?;
            bfs.done = done;
        }
        if layout.bipartite && side == 0 {
            bfs.arrays.seed()?;
        }
        bfs.arrays.share(1 - side, self.site.peers)?;
        (bfs.layers, bfs.totals, bfs.preview) = (layers, totals, preview);
        self.stored = Some((source.clone(), source.file(&files)?));
        Ok(())
    }

    /// The file of the last checkpoint that the next layer would overwrite, if there is one.
    fn checkpoint_file_at_risk(&self) -> Option<&DataFile> {
        let file = self.bfs.arrays.file(self.bfs.side())?;
        (self.bfs.done == 0 && file.is_committed()).then_some(file)
    }
}

impl LayerSearch for DenseEngine<'_> {
    fn advance(&mut self, progress: &Progress) -> JointlyPausable<Advance> {
        if self.checkpoint_file_at_risk().is_some() {
            self.bfs.arrays.move_to_new_file(self.bfs.side(), self.site.run)?;
        }
        let states = self.bfs.next_layer(self.site.peers, progress)?;
        self.stored = None;
        let (arrays, side, peers) = (&self.bfs.arrays, 1 - self.bfs.side(), self.site.peers);
        let (over_layer, mut tally) =
            (|sum: &BitSum| arrays.sum_over_newest(side, sum), Tally::new(states, states));
        if let Some(counter) = self.classes.as_ref().filter(|_| states > 0) {
            tally.classes = counter.count(arrays.space(), states, peers, progress, &over_layer)?;
        }
        if let Some(sets) = self.matching.as_ref().filter(|_| states > 0) {
            tally.matching = matching::count(sets, arrays.space(), peers, progress, &over_layer)?;
        }
        Ok(Advance::Layer(Layer { tally, ..Layer::default() }))
    }

    fn deepest(&mut self) -> Result<Vec<String>> {
        Ok(self.bfs.arrays.space().antipodes(self.bfs.deepest.0, &self.bfs.deepest.1))
    }

    fn must_commit(&self) -> bool {
        // Without ample disk space for a third array, every layer is committed before its source is
        // overwritten.
        let has_capacity = |file: &DataFile| {
            let run = self.site.run;
            let left = run.data_budget().saturating_sub(run.held_bytes());
            strata_store::free_space(run.view().path())
                .is_ok_and(|free| free.min(left) / 2 > file.bytes())
        };
        self.partial_is_unsaved
            || self.checkpoint_file_at_risk().is_some_and(|file| !has_capacity(file))
    }
}

impl<C: From<Checkpoint>> Resumable<C> for DenseEngine<'_> {
    fn checkpoint(&mut self) -> Result<(C, Vec<DataFile>)> {
        let (run, side, bfs) = (self.site.run, self.bfs.side(), &mut self.bfs);
        // A new source is committed alone, which frees the old source's disk space for the
        // destination.
        self.partial_is_unsaved = bfs.done > 0 && self.stored.is_none();
        let (source, file) = match self.stored.take() {
            Some(stored) => stored,
            None => bfs.arrays.store(1 - side, None, run)?,
        };
        self.stored = Some((source.clone(), file.clone()));
        let (mut files, mut partial) = (vec![file], None);
        if bfs.done > 0 && !self.partial_is_unsaved {
            let (array, file) = bfs.arrays.store(side, Some(bfs.done), run)?;
            partial = Some((bfs.done, array));
            files.push(file);
        }
        let (deepest_side, bits) = &bfs.deepest;
        let layout = bfs.arrays.space().layout();
        let checkpoint = Checkpoint {
            layout,
            layers: bfs.layers,
            totals: bfs.totals,
            weighted_totals: Some(bfs.weighted_totals)
                .filter(|&states| layout.bipartite && states != bfs.totals),
            preview: bfs.preview.clone(),
            witness: bits.last().map(|&bit| (bit, bfs.arrays.space().describe(*deepest_side, bit))),
            source,
            partial,
        };
        Ok((checkpoint.into(), files))
    }
}

impl<C: From<Checkpoint>> DenseSearch<C> for DenseEngine<'_> {
    fn newest(&self) -> Box<dyn NewestLayer + '_> {
        Box::new(self.bfs.arrays.newest(1 - self.bfs.side()))
    }
}
