//! Draws states of a layer at random.

use fastrand::Rng;
use rustc_hash::FxHashSet;
use strata_core::error::{Error, Result};
use strata_core::machine::cancel::CancelToken;
use strata_core::machine::threads;
use strata_core::space::with_space;

use super::export::Batch;
use super::{Distances, Store, TASK_STATES};

/// The most slots that are probed at once.
const ROUND_PROBES: usize = 1 << 20;

/// Converting a state takes about as long as probing so many slots.
const PROBES_PER_STATE: f64 = 2.0;

impl Distances {
    /// The vectors of a uniform sample of a layer, without replacement and in random order.
    pub fn sample(
        &self,
        depth: usize,
        number: usize,
        seed: u64,
        threads: usize,
        cancel: &CancelToken,
    ) -> Result<Vec<u32>> {
        let depth = self.layer_depths(depth)?.start;
        let (size, mut random) = (self.table().layers[depth as usize], Rng::with_seed(seed));
        let (slots, places) = self.slots(depth)?;
        let probes_per_draw = slots as f64 * places as f64 / size as f64;
        if number as u64 > size / 2
            || number as f64 * probes_per_draw > size as f64 * PROBES_PER_STATE
        {
            return self.sample_by_reading(depth, number, &mut random, threads, cancel);
        }

        // Each state has one place in one slot, so a uniform pair that holds a state gives a uniform state.
        let (width, mut sample, mut drawn) = (self.form.width(), Vec::new(), FxHashSet::default());
        while drawn.len() < number {
            cancel.check()?;
            let probes = ((number - drawn.len() + 8) as f64 * 1.1 * probes_per_draw) as usize;
            let (probed, wanted): (Vec<u64>, Vec<usize>) = (0..probes.min(ROUND_PROBES))
                .map(|_| (random.u64(..slots), random.usize(..places)))
                .unzip();
            let hits = self.probe(depth, &probed, threads)?;
            let found = threads::map(threads, hits.chunks(TASK_STATES), |hits| {
                let state = |(at, batch): &(usize, Batch)| {
                    let vectors = self.vectors_of(batch);
                    if vectors.len() > places * width {
                        return Err(Error::Inconsistent(
                            "a class has more states than there are symmetries".into(),
                        ));
                    }
                    Ok(vectors.chunks(width).nth(wanted[*at]).map(|vector| (*at, vector.to_vec())))
                };
                hits.iter().filter_map(|hit| state(hit).transpose()).collect::<Result<Vec<_>>>()
            })?;
            for (at, vector) in found.into_iter().flatten() {
                if drawn.len() < number && drawn.insert((probed[at], wanted[at])) {
                    sample.extend(vector);
                }
            }
        }
        Ok(sample)
    }

    /// The number of *slots* that may hold states at `depth`, and the most states that one stands for. A slot
    /// is a bit of a dense table, or a record of a sorted one.
    fn slots(&self, depth: u32) -> Result<(u64, usize)> {
        let order = self.manifest.job.symmetry_order(&*self.puzzle, self.manifest.engine);
        Ok(match &self.store {
            Store::Dense(table) => (table.side_of(depth).1, order),
            Store::Sorted(table) => {
                let members = with_space!(&self.space, space => space.payload().bits());
                (table.records(depth)?, order * members.max(1) as usize)
            }
        })
    }

    /// Those of some `slots` that hold states at `depth`, in order and each with its index.
    fn probe(&self, depth: u32, slots: &[u64], threads: usize) -> Result<Vec<(usize, Batch)>> {
        match &self.store {
            Store::Dense(table) => {
                let side = table.side_of(depth).0;
                let depths = table.depths_of_bits(side, slots, threads)?;
                let hits = (0..slots.len()).filter(|&at| depths[at] == Some(depth));
                Ok(hits.map(|at| (at, Batch { depth, side, words: vec![slots[at]] })).collect())
            }
            Store::Sorted(table) => with_space!(&self.space, space => {
                let batch = |record| {
                    Batch { depth, side: 0, words: bytemuck::pod_collect_to_vec(&space.single_states(&[record])) }
                };
                Ok(table.records_at(&**space, depth, slots, threads)?.into_iter().map(batch).enumerate().collect())
            }),
        }
    }

    /// The same as [`sample`](Self::sample) in one pass over the layer, which is faster for much of it.
    fn sample_by_reading(
        &self,
        depth: u32,
        number: usize,
        random: &mut Rng,
        threads: usize,
        cancel: &CancelToken,
    ) -> Result<Vec<u32>> {
        let (size, mut chosen) = (self.table().layers[depth as usize], FxHashSet::default());
        // Floyd's algorithm.
        for last in size.saturating_sub(number as u64)..size {
            if !chosen.insert(random.u64(..=last)) {
                chosen.insert(last);
            }
        }
        let (mut places, mut rows) =
            (Vec::from_iter(chosen), Vec::from_iter(0..size.min(number as u64) as usize));
        places.sort_unstable();
        random.shuffle(&mut rows);

        let width = self.form.width();
        let (mut sample, mut first) = (vec![0; rows.len() * width], 0);
        let mut wanted = places.into_iter().zip(rows).peekable();
        self.layer_vectors(depth as usize, threads, &mut |vectors| {
            let end = first + (vectors.len() / width) as u64;
            while let Some((place, row)) = wanted.next_if(|&(place, _)| place < end) {
                sample[row * width..][..width]
                    .copy_from_slice(&vectors[(place - first) as usize * width..][..width]);
            }
            first = end;
            cancel.check()?;
            Ok(wanted.peek().is_some())
        })?;
        Ok(sample)
    }
}
