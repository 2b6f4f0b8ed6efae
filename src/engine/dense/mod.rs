//! The dense engine: one bit per state, in two arrays that only grow.
//!
//! A layer reads one array, the *source*, and adds to the other, the *destination*; then they change
//! roles. In general the destination becomes source ∪ successors(source). In a bipartite layout each
//! array holds the states of one parity of depth, and the destination becomes successors(source).
//! Either way a layer's size is a difference of population counts, and the destination is a function
//! of the source and the starts alone. So a checkpoint is one array, and a resumed run fills an empty
//! destination.

mod array;
mod distances;
mod rows;
mod states;

use std::ops::Range;

use bitvec::prelude::*;
use indicatif::BinaryBytes;
use serde::{Deserialize, Serialize};

use super::{Engine, Layer, MAX_ANTIPODES, Meter};
use crate::bits::ones;
use crate::error::{Error, Result};
use crate::machine::Resources;
use crate::space::{Dense, Layout, Tally};
use crate::store::{self, DataFile, RunDir};
use array::{Array, StoredArray};
pub use distances::distances;
use rows::RowSweep;
use states::StateSweep;

/// One layer's work.
struct Step<'a> {
    /// The side of the destination.
    side: usize,
    source: &'a [u64],
    destination: &'a mut [u64],
    /// The bits that are set in the source and in the destination.
    populations: [u64; 2],
}

/// A way to fill the destination from the source.
trait Sweep {
    fn layout(&self) -> Layout;

    fn starts(&self) -> Vec<u64>;

    fn describe(&self, side: usize, bit: u64) -> String;

    /// Takes note of bits within `words` that no step of this sweep has set.
    fn survey(&mut self, _side: usize, _array: &[u64], _words: Range<usize>) {}

    /// Fills the destination, and returns its population.
    fn step(&mut self, step: Step, meter: &Meter) -> Result<u64>;

    /// The first [`MAX_ANTIPODES`] bits that `step` would set. Only a bipartite layout needs this,
    /// since nothing tells its new bits from the old ones afterwards.
    fn preview(&self, _step: Step) -> Vec<u64> {
        Vec::new()
    }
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
}

/// The memory and the disk that a dense search takes.
pub struct Needs {
    /// Whether the arrays are files, because they do not fit in memory.
    pub mapped: bool,
    pub memory: u64,
    /// Both arrays if they are files, and otherwise the last checkpoint and the next.
    pub disk: u64,
}

impl Needs {
    pub fn of(space: &Dense, resources: Resources) -> Result<Self> {
        let (layout, tables) = match space {
            Dense::Rows(rows) => {
                (rows.layout(), rows.table_bytes() + RowSweep::bytes(rows.layout()))
            }
            Dense::Ranked(ranked) => (Layout::flat(ranked.ranks()), 0),
        };
        if tables > resources.working_memory() {
            let least = BinaryBytes(Resources::memory_for(tables));
            return Err(Error::NoRoom(format!("the dense engine needs --memory {least} or more")));
        }
        let mapped = tables + layout.bytes() > resources.working_memory();
        let memory = Resources::memory_for(tables + if mapped { 0 } else { layout.bytes() });
        Ok(Self { mapped, memory, disk: layout.bytes() })
    }
}

pub struct DenseEngine<'a> {
    run: &'a RunDir,
    sweep: Box<dyn Sweep>,
    threads: usize,
    source: Array,
    destination: Array,
    /// The population of `destination`, which after a resume is less than its total.
    filled: u64,
    layers: u32,
    totals: [u64; 2],
    preview: Vec<u64>,
    /// The side and some bits of the last layer that was not empty.
    deepest: (usize, Vec<u64>),
}

impl<'a> DenseEngine<'a> {
    pub fn open(
        space: Dense,
        run: &'a RunDir,
        resources: Resources,
        saved: Option<Checkpoint>,
    ) -> Result<Self> {
        let Needs { mapped, disk, .. } = Needs::of(&space, resources)?;
        let room = store::free_space(run.view().path())? + run.view().disk_bytes()?;
        if mapped && disk > room {
            let (disk, room, path) = (BinaryBytes(disk), BinaryBytes(room), run.view().path());
            let path = path.display();
            return Err(Error::NoRoom(format!(
                "this job needs {disk} of disk, and {path} has {room}"
            )));
        }
        let threads = resources.threads;
        let mut sweep: Box<dyn Sweep> = match space {
            Dense::Rows(rows) => Box::new(RowSweep::new(rows, threads)),
            Dense::Ranked(ranked) => Box::new(StateSweep::new(ranked, threads)),
        };

        let layout = sweep.layout();
        let empty = |side| Array::empty(layout.words(side), mapped.then_some(run));
        let (source, layers, totals, preview) = match saved {
            None => (empty(1)?, 0, [0; 2], Vec::new()),
            Some(Checkpoint { layout: stored, layers, totals, preview, witness, source }) => {
                let side = 1 - layers as usize % 2;
                if stored != layout {
                    return Err(run.bad_manifest("its layout is not that of its puzzle"));
                }
                let source = Array::load(&source, layout.words(side), run, mapped, threads)?;
                if witness.is_some_and(|(bit, state)| sweep.describe(side, bit) != state) {
                    return Err(run.bad_manifest("its ranks are not those of its puzzle"));
                }
                sweep.survey(side, &source, 0..source.len());
                (source, layers, totals, preview)
            }
        };
        let destination = empty(layers as usize % 2)?;
        let (filled, deepest) = (0, (0, Vec::new()));
        Ok(Self {
            run,
            sweep,
            threads,
            source,
            destination,
            filled,
            layers,
            totals,
            preview,
            deepest,
        })
    }

    /// Puts the starts into the destination, which is side 0 and empty.
    fn seed(&mut self) -> Vec<u64> {
        let mut starts = self.sweep.starts();
        starts.sort_unstable();
        starts.dedup();
        for &start in &starts {
            let bit = start as usize;
            self.destination[bit / 64..].view_bits_mut::<Lsb0>().set(bit % 64, true);
            self.sweep.survey(0, &self.destination, bit / 64..bit / 64 + 1);
        }
        self.filled = starts.len() as u64;
        starts
    }

    fn next_step(&mut self) -> (&mut dyn Sweep, Step<'_>) {
        let side = self.layers as usize % 2;
        let populations = [self.totals[1 - side], self.filled];
        let (source, destination) = (&self.source, &mut self.destination);
        (&mut *self.sweep, Step { side, source, destination, populations })
    }
}

impl Engine for DenseEngine<'_> {
    fn advance(&mut self, meter: &Meter) -> Result<Layer> {
        self.destination.assert_writable();
        let (side, bipartite) = (self.layers as usize % 2, self.sweep.layout().bipartite);
        let mut sample = std::mem::take(&mut self.preview);
        if self.layers == 0 {
            sample = self.seed();
        } else {
            if bipartite && side == 0 && self.filled == 0 {
                self.seed();
            }
            let (sweep, step) = self.next_step();
            self.filled = sweep.step(step, meter)?;
        }

        let before = self.totals[if bipartite { side } else { 1 - side }];
        let lost = || Error::Inconsistent("a bit array lost states".into());
        let states = self.filled.checked_sub(before).ok_or_else(lost)?;
        if !bipartite && self.layers > 0 {
            sample = new_bits(&self.destination, &self.source).take(sample_size(states)).collect();
        }
        if states > 0 {
            sample.truncate(MAX_ANTIPODES);
            self.deepest = (side, sample);
        }

        std::mem::swap(&mut self.source, &mut self.destination);
        (self.totals[side], self.filled) = (self.filled, self.totals[1 - side]);
        self.layers += 1;
        if bipartite && states > 0 {
            let (sweep, step) = self.next_step();
            self.preview = sweep.preview(step);
        }
        Ok(Layer { tally: Tally { states, classes: states }, ..Layer::default() })
    }

    fn deepest(&mut self) -> Result<Vec<String>> {
        let (side, bits) = &self.deepest;
        Ok(bits.iter().map(|&bit| self.sweep.describe(*side, bit)).collect())
    }

    fn checkpoint(&mut self) -> Result<(super::Checkpoint, Vec<DataFile>)> {
        let (source, file) = self.source.store(self.run, self.threads)?;
        let Self { layers, totals, .. } = *self;
        let (layout, preview) = (self.sweep.layout(), self.preview.clone());
        let (side, bits) = &self.deepest;
        let witness = bits.last().map(|&bit| (bit, self.sweep.describe(*side, bit)));
        let checkpoint = Checkpoint { layout, layers, totals, preview, witness, source };
        Ok((super::Checkpoint::Dense(checkpoint), vec![file]))
    }

    fn must_commit(&self) -> bool {
        self.source.is_file()
    }
}

fn sample_size(states: u64) -> usize {
    states.min(MAX_ANTIPODES as u64) as usize
}

/// The bits that are set in `now` and not in `before`, ascending.
fn new_bits<'a>(now: &'a [u64], before: &'a [u64]) -> impl Iterator<Item = u64> + 'a {
    let words = now.iter().zip(before).map(|(now, before)| now & !before);
    (0..)
        .zip(words)
        .flat_map(|(at, word): (u64, u64)| ones(word).map(move |bit| 64 * at + u64::from(bit)))
}

#[inline(always)]
fn population(words: &[u64]) -> u64 {
    let mut sum = 0;
    for word in words {
        sum += u64::from(word.count_ones());
    }
    sum
}
