//! The dense engine: one bit per state, in two arrays that only grow.
//!
//! A layer reads one array, the *source*, and adds to the other, the *destination*; then they change
//! roles. In general the destination becomes source ∪ successors(source). In a bipartite layout each
//! array holds the states of one parity of depth, and the destination becomes successors(source).
//! Either way a layer's size is a difference of population counts, and the destination is a function
//! of the source and the starts alone. So a checkpoint is one array, and a resumed run fills an empty
//! destination. Within a layer, the checkpoint also holds what is done of the destination.

mod array;
mod distances;
mod needs;
mod paged;
mod pulls;
mod rows;
mod states;
mod stored;
mod whole;

use serde::{Deserialize, Serialize};

use super::{Advance, Engine, Layer, MAX_ANTIPODES, Meter, Site};
use crate::bits::ones;
use crate::error::{Error, Result};
use crate::machine::Resources;
use crate::space::{Dense, Layout, Tally};
use crate::store::{self, DataFile, Files};
pub use distances::distances;
pub use needs::Needs;
use paged::Paged;
use rows::RowSweep;
use states::StateSweep;
use stored::StoredArray;
use whole::Whole;

/// The two arrays, wherever they are, and the way to fill one from the other. Both begin empty.
/// Among several processes, all that goes in and out is of this one's rows.
trait Arrays {
    fn layout(&self) -> Layout;

    fn describe(&self, side: usize, bit: u64) -> String;

    fn population(&self, side: usize) -> u64;

    fn has(&self, side: usize, bit: u64) -> Result<bool>;

    /// Puts the starts into side 0, and returns them in ascending order.
    fn seed(&mut self) -> Result<Vec<u64>>;

    /// Fills `side` from the word `done` on, until that is finished or a checkpoint is due. `before`
    /// is its population after its last layer. Returns whether it is finished.
    fn fill(&mut self, side: usize, before: u64, done: &mut usize, meter: &Meter) -> Result<bool>;

    /// The side has become the source.
    fn publish(&mut self, _side: usize) -> Result<()> {
        Ok(())
    }

    /// The first `count` bits that `side` has and the other lacks. The layout is not bipartite.
    fn newest(&self, side: usize, count: usize) -> Result<Vec<u64>>;

    /// The first [`MAX_ANTIPODES`] bits that `fill` would set. Only a bipartite layout needs this,
    /// since nothing tells its new bits from the old ones afterwards.
    fn preview(&mut self, side: usize) -> Result<Vec<u64>>;

    /// Brings a side into a file. If a layer has passed only some of its words, they are `done`.
    fn store(&mut self, side: usize, done: Option<usize>) -> Result<(StoredArray, DataFile)>;

    fn load(&mut self, side: usize, stored: &StoredArray, done: Option<usize>) -> Result<()>;

    /// The file that the side lives in, if it is not in memory.
    fn file(&self, side: usize) -> Option<&DataFile>;

    /// Moves the destination to a new file, and leaves the old one as it is.
    fn renew(&mut self, side: usize) -> Result<()>;
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    layout: Layout,
    /// The number of layers found.
    layers: u32,
    /// The population of each side after its latest layer.
    totals: [u64; 2],
    /// The preview of the next layer.
    preview: Vec<u64>,
    /// A bit of the source and its state, to notice a puzzle that has come to rank differently.
    witness: Option<(u64, String)>,
    source: StoredArray,
    /// How many words the next layer has passed, and the destination as it was then.
    partial: Option<(usize, StoredArray)>,
}

impl Checkpoint {
    pub fn layers_found(&self) -> u64 {
        self.layers.into()
    }

    pub fn verify(&self, files: &Files) -> Vec<Error> {
        let arrays =
            [&self.source].into_iter().chain(self.partial.as_ref().map(|(_, array)| array));
        arrays.filter_map(|array| array.verify(files).err()).collect()
    }
}

pub struct DenseEngine<'a> {
    site: Site<'a>,
    arrays: Box<dyn Arrays + 'a>,
    /// The words of the destination that the next layer has passed.
    done: usize,
    /// The source as a checkpoint has it, and whether that checkpoint lacks the destination.
    stored: Option<(StoredArray, DataFile)>,
    owes_partial: bool,
    layers: u32,
    totals: [u64; 2],
    preview: Vec<u64>,
    /// The side and some bits of the last layer that was not empty.
    deepest: (usize, Vec<u64>),
}

impl<'a> DenseEngine<'a> {
    pub fn open(
        space: Dense,
        site: Site<'a>,
        resources: Resources,
        saved: Option<Checkpoint>,
    ) -> Result<Self> {
        let (needs, threads, run) =
            (Needs::of(space.shape(), resources)?, resources.threads, site.run);
        let arrays: Box<dyn Arrays> = match space {
            Dense::Rows(rows) if needs.in_files => {
                Box::new(Paged::new(rows, site, needs.cached_rows, threads)?)
            }
            Dense::Rows(rows) => {
                Box::new(Whole::new(RowSweep::new(rows, threads), run, false, threads)?)
            }
            Dense::Ranked(ranked) => Box::new(Whole::new(
                StateSweep::new(ranked, threads),
                run,
                needs.in_files,
                threads,
            )?),
        };
        let mut engine = Self {
            site,
            arrays,
            done: 0,
            stored: None,
            owes_partial: false,
            layers: 0,
            totals: [0; 2],
            preview: Vec::new(),
            deepest: (0, Vec::new()),
        };
        saved.map_or(Ok(()), |saved| engine.restore(saved, &run.files()))?;
        Ok(engine)
    }

    fn restore(&mut self, saved: Checkpoint, files: &Files) -> Result<()> {
        let Checkpoint { layout, layers, totals, preview, witness, source, partial } = saved;
        if layout != self.arrays.layout() {
            return Err(files.bad_manifest("its layout is not that of its puzzle"));
        }
        let side = layers as usize % 2;
        self.arrays.load(1 - side, &source, None)?;
        let is_true = match &witness {
            Some((bit, state)) => {
                self.arrays.has(1 - side, *bit)? && self.arrays.describe(1 - side, *bit) == *state
            }
            None => !self.site.peers.part.is_whole(),
        };
        if !is_true || self.arrays.population(1 - side) != totals[1 - side] {
            return Err(files.bad_manifest("its ranks are not those of its puzzle"));
        }
        self.arrays.publish(1 - side)?;
        self.deepest = (1 - side, witness.into_iter().map(|(bit, _)| bit).collect());
        if let Some((done, array)) = partial {
            if done > array.words || !(done as u64).is_multiple_of(layout.row_words) {
                return Err(files.bad_manifest("its layer has passed more than is stored"));
            }
            self.arrays.load(side, &array, Some(done))?;
            self.done = done;
        }
        if layout.bipartite && side == 0 {
            self.arrays.seed()?;
        }
        (self.layers, self.totals, self.preview) = (layers, totals, preview);
        self.stored = Some((source.clone(), source.file(files)?));
        Ok(())
    }

    /// The side of the destination.
    fn side(&self) -> usize {
        self.layers as usize % 2
    }

    /// The file of the last checkpoint that the next layer would write to, if there is one.
    fn endangered(&self) -> Option<&DataFile> {
        self.arrays.file(self.side()).filter(|file| self.done == 0 && file.is_committed())
    }
}

impl Engine for DenseEngine<'_> {
    fn advance(&mut self, meter: &Meter) -> Result<Advance> {
        let (side, bipartite) = (self.side(), self.arrays.layout().bipartite);
        if self.endangered().is_some() {
            self.arrays.renew(side)?;
        }
        let mut sample = if self.layers == 0 {
            self.arrays.seed()?
        } else if self.arrays.fill(side, self.totals[side], &mut self.done, meter)? {
            std::mem::take(&mut self.preview)
        } else {
            return Err(Error::Paused);
        };

        let (filled, before) =
            (self.arrays.population(side), self.totals[if bipartite { side } else { 1 - side }]);
        let lost = || Error::Inconsistent("a bit array lost states".into());
        let states = filled.checked_sub(before).ok_or_else(lost)?;
        for &bit in sample.first().into_iter().chain(sample.last()) {
            self.arrays.has(side, bit)?.then_some(()).ok_or_else(lost)?;
        }
        if !bipartite && self.layers > 0 {
            sample = self.arrays.newest(side, states.min(MAX_ANTIPODES as u64) as usize)?;
        }
        let states = self.site.peers.sum(states)?;
        if states > 0 {
            sample.truncate(MAX_ANTIPODES);
            self.deepest = (side, sample);
        }

        self.totals[side] = filled;
        self.arrays.publish(side)?;
        (self.layers, self.done, self.stored) = (self.layers + 1, 0, None);
        if bipartite && states > 0 {
            self.preview = self.arrays.preview(1 - side)?;
        }
        Ok(Advance::Layer(Layer { tally: Tally { states, classes: states }, ..Layer::default() }))
    }

    fn deepest(&mut self) -> Result<Vec<String>> {
        let (side, bits) = &self.deepest;
        Ok(bits.iter().map(|&bit| self.arrays.describe(*side, bit)).collect())
    }

    fn checkpoint(&mut self) -> Result<(super::Checkpoint, Vec<DataFile>)> {
        // A new source is committed alone, which frees the room of the old one for the destination.
        self.owes_partial = self.done > 0 && self.stored.is_none();
        let side = self.side();
        let (source, file) = match self.stored.take() {
            Some(stored) => stored,
            None => self.arrays.store(1 - side, None)?,
        };
        self.stored = Some((source.clone(), file.clone()));
        let (mut files, mut partial) = (vec![file], None);
        if self.done > 0 && !self.owes_partial {
            let (array, file) = self.arrays.store(side, Some(self.done))?;
            partial = Some((self.done, array));
            files.push(file);
        }
        let Self { layers, totals, .. } = *self;
        let (layout, preview) = (self.arrays.layout(), self.preview.clone());
        let (side, bits) = &self.deepest;
        let witness = bits.last().map(|&bit| (bit, self.arrays.describe(*side, bit)));
        let checkpoint = Checkpoint { layout, layers, totals, preview, witness, source, partial };
        Ok((super::Checkpoint::Dense(Box::new(checkpoint)), files))
    }

    fn must_commit(&self) -> bool {
        // Without ample room for a third array, every layer is committed before its source is overwritten.
        let has_room = |file: &DataFile| {
            store::free_space(self.site.run.view().path()).is_ok_and(|free| free / 2 > file.bytes())
        };
        self.owes_partial || self.endangered().is_some_and(|file| !has_room(file))
    }
}

/// The bits that are set in `now` and not in `before`, ascending. Both begin at the word `first`.
fn new_bits<'a>(first: usize, now: &'a [u64], before: &'a [u64]) -> impl Iterator<Item = u64> + 'a {
    let words = now.iter().zip(before).map(|(now, before)| now & !before);
    (first as u64..)
        .zip(words)
        .flat_map(|(at, word)| ones(word).map(move |bit| 64 * at + u64::from(bit)))
}

/// Sets a bit, and returns whether it is new.
fn set_bit(words: &mut [u64], bit: u64) -> bool {
    use bitvec::prelude::*;
    !words[(bit / 64) as usize].view_bits_mut::<Lsb0>().replace(bit as usize % 64, true)
}

fn has_bit(words: &[u64], bit: u64) -> bool {
    words.get((bit / 64) as usize).is_some_and(|word| word >> (bit % 64) & 1 == 1)
}

fn ascending(mut bits: Vec<u64>) -> Vec<u64> {
    bits.sort_unstable();
    bits.dedup();
    bits
}
