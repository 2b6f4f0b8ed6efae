//! Lists the states of a distance table, and writes them as NumPy arrays.

use std::ops::Range;

use indicatif::HumanCount;
use strata_core::error::{Error, Result, refuse};
use strata_core::machine::memory::Mapped;
use strata_core::machine::{Resources, threads};
use strata_core::space::{Factor, VectorRanking, with_space};
use strata_report::npy::{self, Element};

use super::{Distances, Store, paths};

/// About how many entries of vectors a thread makes at a time, and how many such tasks it gets before
/// their results are handed on.
const TASK_ENTRIES: usize = 1 << 17;
const ROUND_TASKS: usize = 16;

/// The most entries in an array of all distances.
const MAX_ENTRIES: u64 = 1 << 38;

/// Takes some results, and returns whether it wants more.
pub type Take<'a, T> = dyn FnMut(T) -> Result<bool> + 'a;

/// Some states of one depth: bits of a side, or the words of records.
pub(super) struct Batch {
    pub depth: u32,
    pub side: usize,
    pub words: Vec<u64>,
}

impl Distances {
    /// Hands `take` the states at some `depths` in batches.
    fn for_each_batch(&self, depths: Range<u32>, take: &mut Take<Batch>) -> Result<()> {
        let order = self.manifest.job.symmetry_order(&*self.puzzle, self.manifest.engine);
        let length = (TASK_ENTRIES / (self.form.width() * order)).max(1);
        let mut hand_on = |depth, side, words: &[u64], item_words: usize| {
            for words in words.chunks(length * item_words) {
                if !take(Batch { depth, side, words: words.to_vec() })? {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        match &self.store {
            Store::Dense(table) => {
                table.for_each_block(depths, &mut |depth, side, bits| hand_on(depth, side, bits, 1))
            }
            Store::Sorted(table) => {
                for depth in depths {
                    let wants_more = with_space!(&self.space, space => {
                        table.for_each_block(&**space, depth, &mut |records| {
                            let states = space.single_states(records);
                            hand_on(depth, 0, bytemuck::cast_slice(&states), size_of_val(&records[..1]) / 8)
                        })
                    })?;
                    if !wants_more {
                        break;
                    }
                }
                Ok(())
            }
        }
    }

    pub(super) fn vectors_of(&self, batch: &Batch) -> Vec<u32> {
        let mut vectors = Vec::new();
        match &self.store {
            Store::Dense(table) => {
                table.vectors().append_states(batch.side, &batch.words, &mut vectors)
            }
            Store::Sorted(_) => with_space!(&self.space, space => {
                for record in bytemuck::pod_collect_to_vec(&batch.words) {
                    paths(&**space).append_vectors(record, &mut vectors);
                }
            }),
        }
        vectors
    }

    /// Converts the vectors at some `depths` on all `threads`, and hands the results on in a fixed
    /// order. Each state comes once, which is checked against the layers at the end.
    fn convert<T: Send>(
        &self,
        depths: Range<u32>,
        threads: usize,
        convert: &(dyn Fn(u32, Vec<u32>) -> Result<T> + Sync),
        take: &mut Take<T>,
    ) -> Result<()> {
        let (mut round, mut words, mut entries, mut wants_more) = (Vec::new(), 0, 0, true);
        let mut flush = |round: &mut Vec<Batch>| {
            let results = threads::map(threads, round.drain(..), |batch| {
                let vectors = self.vectors_of(&batch);
                Ok((vectors.len() as u64, convert(batch.depth, vectors)?))
            })?;
            for (length, result) in results {
                entries += length;
                wants_more = wants_more && take(result)?;
            }
            Ok(wants_more)
        };
        let order = self.manifest.job.symmetry_order(&*self.puzzle, self.manifest.engine);
        self.for_each_batch(depths.clone(), &mut |batch| {
            words += batch.words.len();
            round.push(batch);
            if words * order * self.form.width() < TASK_ENTRIES * ROUND_TASKS * threads {
                return Ok(true);
            }
            words = 0;
            flush(&mut round)
        })?;
        let is_whole = flush(&mut round)?;
        let states: u64 =
            self.table().layers[depths.start as usize..depths.end as usize].iter().sum();
        if is_whole && entries != states * self.form.width() as u64 {
            return Err(Error::Inconsistent(
                "the table has other states than its layers say".into(),
            ));
        }
        Ok(())
    }

    pub(super) fn layer_depths(&self, depth: usize) -> Result<Range<u32>> {
        if depth > self.last_depth() as usize {
            refuse!("`layer()` {depth}: the run's last layer is {}", self.last_depth());
        }
        Ok(depth as u32..depth as u32 + 1)
    }

    pub fn layer_vectors(
        &self,
        depth: usize,
        threads: usize,
        take: &mut Take<Vec<u32>>,
    ) -> Result<()> {
        self.convert(self.layer_depths(depth)?, threads, &|_, vectors| Ok(vectors), take)
    }

    pub fn layer_texts(
        &self,
        depth: usize,
        threads: usize,
        take: &mut Take<Vec<String>>,
    ) -> Result<()> {
        let write = |_, vectors: Vec<u32>| {
            let texts = vectors.chunks(self.form.width()).map(|vector| self.text(vector));
            texts.collect::<Option<_>>().ok_or(Error::Inconsistent("a state has no text".into()))
        };
        self.convert(self.layer_depths(depth)?, threads, &write, take)
    }

    /// An array with the vector of each state at `depth` as a row.
    pub fn layer_npy(
        &self,
        depth: usize,
        threads: usize,
        take: &mut dyn FnMut(&[u8]) -> Result<bool>,
    ) -> Result<()> {
        let (depths, form) = (self.layer_depths(depth)?, &self.form);
        let element =
            if form.is_signed { Element::INT32 } else { Element::holding(form.max_value()) };
        if !take(&npy::header(element, &[self.table().layers[depth], self.form.width() as u64]))? {
            return Ok(());
        }
        self.convert(depths, threads, &|_, vectors| Ok(element.bytes_of(&vectors)), &mut |bytes| {
            take(&bytes)
        })
    }

    fn ranking(&self) -> Result<(VectorRanking<'_>, u64)> {
        let entries =
            u64::try_from(self.form.ranks()).ok().filter(|&entries| entries <= MAX_ENTRIES);
        let Some(found) = VectorRanking::new(&self.form).zip(entries) else {
            refuse!(
                "an array of all distances of {} would have more than {} entries; export each `layer()` instead",
                self.manifest.job.puzzle.name,
                HumanCount(MAX_ENTRIES)
            );
        };
        Ok(found)
    }

    /// The type of the array of all distances. Its greatest value stands for no distance.
    fn distance_element(&self) -> Element {
        Element::holding(self.last_depth().saturating_add(1))
    }

    /// An array with the distance of each state at its rank. If that exceeds the memory, each part of
    /// it takes a pass over the table.
    pub fn distances_npy(
        &self,
        resources: Resources,
        take: &mut dyn FnMut(&[u8]) -> Result<bool>,
    ) -> Result<()> {
        let ((ranking, entries), element) = (self.ranking()?, self.distance_element());
        let (bytes, width) = (element.bytes(), self.form.width());
        let memory = resources.working_memory().saturating_sub(self.memory_held());
        let window_entries = (memory / 2 / bytes as u64).clamp(1 << 20, MAX_ENTRIES).min(entries);
        let mut window = Mapped::<u8>::zeroed(window_entries as usize * bytes)?;
        let mut wants_more = take(&npy::header(element, &[entries]))?;
        for first in (0..entries).step_by(window_entries as usize) {
            if !wants_more {
                break;
            }
            let ranks = first..entries.min(first + window_entries);
            let window = &mut window[..(ranks.end - ranks.start) as usize * bytes];
            window.fill(u8::MAX);
            let places = |depth: u32, vectors: Vec<u32>| {
                let (mut places, mut scratch) = (Vec::new(), Vec::new());
                for vector in vectors.chunks(width) {
                    let rank = ranking.rank(vector, &mut scratch);
                    let rank =
                        rank.ok_or_else(|| Error::Inconsistent("a state has no rank".into()))?;
                    places.extend(ranks.contains(&rank).then(|| (rank - first) as usize * bytes));
                }
                Ok((depth.to_le_bytes(), places))
            };
            self.convert(
                0..self.last_depth() + 1,
                resources.threads,
                &places,
                &mut |(depth, places)| {
                    for place in places {
                        window[place..]
                            .iter_mut()
                            .zip(&depth[..bytes])
                            .for_each(|(old, new)| *old = *new);
                    }
                    Ok(true)
                },
            )?;
            wants_more = take(window)?;
        }
        Ok(())
    }

    /// The array of all distances in words: its size, and the digits of an index from the highest down.
    pub fn describe_order(&self) -> Result<Vec<String>> {
        let ((_, entries), element) = (self.ranking()?, self.distance_element());
        let (entries, missing) = (HumanCount(entries), element.max_value());
        let mut lines = vec![format!(
            "{entries} entries of {}; {missing} stands for no distance",
            element.name()
        )];
        for factor in &self.form.reachable {
            let places: Vec<String> = factor.entries().iter().map(usize::to_string).collect();
            let (places, values) = (places.join(" "), factor.arrangements());
            if values > 1u32.into() {
                lines.push(match factor {
                    Factor::Number { .. } => format!("digit: entry {places}, one of {values}"),
                    Factor::Pieces { .. } => {
                        format!("digit: the arrangement in entries {places}, one of {values}")
                    }
                });
            }
            if let radix @ 2.. = factor.twist_radix() {
                lines
                    .push(format!("digits: the twist in each of entries {places}, one of {radix}"));
            }
        }
        Ok(lines)
    }
}
