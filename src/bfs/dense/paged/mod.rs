//! External-memory BFS on rows, for arrays that do not fit in memory. It is a form of structured
//! duplicate detection: the rows partition the states, and a row depends only on the few rows that
//! have a move into it.
//!
//! A layer goes through the destination in *chunks*. It reads the source rows that a chunk needs
//! and the cache lacks, and computes each destination row from those alone. So the destination is
//! never read, and a row is written only if it has gained a state.

mod cache;
mod file;
mod remote;

use std::ops::Range;

use super::arrays::{Arrays, BitSum, SpaceRef, has_bit, new_bits, set_bit};
use super::puller::{PreparedRows, Scratch};
use super::pulls::{PullBatch, RowExpander, population};
use super::stored::StoredArray;
use crate::bfs::{MAX_ANTIPODES, Progress, Site};
use crate::error::{Error, Result};
use crate::machine::{Resources, Tuning, threads};
use crate::space::{Layout, Rows};
use crate::store::{DataFile, RunDir};
use cache::RowCache;
use file::RowFile;

pub struct PagedArrays<'a> {
    rows: PreparedRows,
    site: Site<'a>,
    threads: usize,
    tuning: &'static Tuning,
    row_words: usize,
    sides: [RowFile; 2],
    cache: RowCache,
    chunk: PullBatch,
    /// Each thread's rows, and its scratch space.
    workers: Vec<(Vec<u64>, Scratch)>,
}

impl<'a> PagedArrays<'a> {
    /// The memory used under a limit of `capacity` bytes, and the number of rows that the cache
    /// then holds. The memory exceeds `capacity` if the source rows of a single destination row do
    /// not fit.
    pub fn sizes(
        layout: Layout,
        most_edges: usize,
        capacity: u64,
        resources: Resources,
    ) -> (u64, usize) {
        let Resources { threads, tuning, .. } = resources;
        let Layout { rows, row_words, .. } = layout;
        let (rows, slot) = (rows[0].max(rows[1]), 8 * row_words + RowCache::SLOT_BYTES as u64);
        // Two checksums and a slot's number for each row, and each thread's rows.
        let fixed = tuning.reader_bytes
            + 12 * rows
            + 8 * threads as u64 * (tuning.paged_task_words as u64).next_multiple_of(row_words);
        let slots = (capacity.saturating_sub(fixed) / slot)
            .max(most_edges as u64 + 1)
            .min(rows.max(most_edges as u64 + 1));
        (fixed + slots * slot, slots as usize)
    }

    pub fn new(
        space: Box<dyn Rows>,
        site: Site<'a>,
        slots: usize,
        resources: Resources,
    ) -> Result<Self> {
        let (rows, row_words) = (space.layout().rows, space.layout().row_words as usize);
        let side = |side: usize| {
            let rows = rows[side] as usize;
            RowFile::empty(site.run, rows, remote::rows_of(site.peers.part, rows), row_words)
        };
        let cache = RowCache::new(slots, rows[0].max(rows[1]) as usize, row_words)?;
        Ok(Self {
            sides: [side(0)?, side(1)?],
            cache,
            chunk: PullBatch::default(),
            workers: (0..resources.threads).map(|_| Default::default()).collect(),
            rows: PreparedRows::new(space),
            site,
            threads: resources.threads,
            tuning: resources.tuning,
            row_words,
        })
    }

    /// Takes the next chunk off the `rows` of `side`, and reads what it needs. All processes do this together.
    fn next_chunk(
        &mut self,
        side: usize,
        rows: &mut Range<usize>,
        max_missing: usize,
    ) -> Result<()> {
        let (own, source) = (&self.sides[side], &self.sides[1 - side]);
        let expander = RowExpander::new(&self.rows, side, &source.stats, true);
        self.cache.plan(expander, &own.stats.counts, rows, max_missing, &mut self.chunk);
        let readers = self.threads.max(self.tuning.min_readers);
        let (local, foreign): (Vec<_>, Vec<_>) = self
            .cache
            .requests(&source.own)
            .into_iter()
            .partition(|(first, _)| source.own.contains(first));
        threads::map(readers, local, |(first, buffer)| source.read(first, buffer))?;
        remote::fetch(self.site.peers, source, foreign)
    }

    /// Computes the chunk's `rows`, and writes those that have gained a state.
    fn write_chunk(&mut self, side: usize, rows: Range<usize>) -> Result<()> {
        let [own, source] = self.sides.get_disjoint_mut([side, 1 - side]).expect("two sides");
        let expander = RowExpander::new(&self.rows, side, &source.stats, true);
        let (chunk, cached, row_words) = (&self.chunk, &self.cache.words[..], self.row_words);
        let ((writer, stats, checksums), step) =
            (own.parts(), self.tuning.paged_task_words.div_ceil(row_words));
        stats.changed[rows.clone()].fill(false);
        let stats = stats.counts[rows.clone()]
            .chunks_mut(step)
            .zip(stats.changed[rows.clone()].chunks_mut(step));
        let tasks = rows.clone().step_by(step).zip(stats.zip(checksums[rows].chunks_mut(step)));

        let prepared = &self.rows;
        threads::share(
            &mut self.workers,
            tasks,
            |(found, scratch), (first, ((counts, changed), checksums))| {
                let place = |first| chunk.rows.partition_point(|(row, _)| *row < first);
                let listed = &chunk.rows[place(first)..place(first + counts.len())];
                found.resize(step * row_words, 0);
                for (row, _) in listed {
                    found[(row - first) * row_words..][..row_words].fill(0);
                }
                let (mut gained, mut has_lost) = (Vec::new(), false);
                let mut recount = |row: usize, bits: &[u64]| {
                    let (at, count) = (row - first, prepared.isa.population(bits) as u32);
                    has_lost |= count < counts[at];
                    changed[at] = expander.has_gained(row, counts[at], count);
                    if count > std::mem::replace(&mut counts[at], count) {
                        checksums[at] = file::checksum(bits);
                        gained.push(at);
                    }
                };
                let mut puller = prepared.puller(cached, (first, found), scratch);
                puller.pull(listed, &chunk.edges, &mut recount);
                puller.finish(&mut recount);
                if has_lost {
                    return Err(Error::Inconsistent("a row lost states".into()));
                }
                gained.chunk_by(|a, b| a + 1 == *b).try_for_each(|run| {
                    writer.write(
                        first + run[0],
                        &found[run[0] * row_words..][..run.len() * row_words],
                    )
                })
            },
        )?;
        Ok(())
    }

    /// The row of a bit, and its offset within that row.
    fn locate(&self, bit: u64) -> (usize, u64) {
        let row_bits = 64 * self.row_words as u64;
        ((bit / row_bits) as usize, bit % row_bits)
    }
}

impl Arrays for PagedArrays<'_> {
    fn space(&self) -> SpaceRef<'_> {
        SpaceRef::Rows(&*self.rows.space)
    }

    fn weighted_population(&self, side: usize) -> Option<u64> {
        let (space, RowFile { stats, own, .. }) = (&*self.rows.space, &self.sides[side]);
        space.symmetry().map(|_| stats.states(space, own.clone()))
    }

    fn population(&self, side: usize) -> u64 {
        let RowFile { stats, own, .. } = &self.sides[side];
        population(&stats.counts[own.clone()])
    }

    fn has(&self, side: usize, bit: u64) -> Result<bool> {
        let (row, bit) = self.locate(bit);
        Ok(self.sides[side].own.contains(&row) && has_bit(&self.sides[side].row(row)?, bit))
    }

    fn seed(&mut self) -> Result<Vec<u64>> {
        let mut starts = self.space().starts();
        starts.retain(|&start| self.sides[0].own.contains(&self.locate(start).0));
        for &start in &starts {
            let (row, bit) = self.locate(start);
            let mut words = self.sides[0].row(row)?;
            if set_bit(&mut words, bit) {
                self.sides[0].put(row, &words)?;
            }
        }
        Ok(starts)
    }

    fn fill(
        &mut self,
        side: usize,
        _before: u64,
        done: &mut usize,
        progress: &Progress,
    ) -> Result<bool> {
        let own = self.sides[side].own.clone();
        let mut rows = own.start + *done / self.row_words..own.end;
        progress.begin("pulling rows", own.len() as u64, (rows.start - own.start) as u64);
        loop {
            let first = rows.start;
            self.next_chunk(side, &mut rows, usize::MAX)?;
            self.write_chunk(side, first..rows.start)?;
            progress.add(rows.start - first);
            *done = (rows.start - own.start) * self.row_words;
            let all = self.site.peers.all_gather((rows.is_empty(), progress.is_due()))?;
            let is_finished = all.iter().all(|&(is_finished, _)| is_finished);
            if is_finished || all.iter().any(|&(_, is_due)| is_due) {
                return Ok(is_finished);
            }
        }
    }

    fn publish(&mut self, side: usize) -> Result<()> {
        self.cache.clear();
        remote::share_stats(self.site.peers, &mut self.sides[side])
    }

    fn newest(&self, side: usize, count: usize) -> Result<Vec<u64>> {
        let (mut found, mut rows) = (
            Vec::new(),
            self.sides[side].stats.changed_rows().filter(|row| self.sides[side].own.contains(row)),
        );
        while found.len() < count
            && let Some(row) = rows.next()
        {
            let (now, before) = (self.sides[side].row(row)?, self.sides[1 - side].row(row)?);
            found.extend(new_bits(row * self.row_words, &now, &before).take(count - found.len()));
        }
        Ok(found)
    }

    fn sum_over_newest(&self, side: usize, sum: &BitSum) -> Result<u64> {
        let (now, before, row_words) = (&self.sides[side], &self.sides[1 - side], self.row_words);
        let rows = now.own.clone().filter(|&row| now.stats.changed[row] && (sum.has_row)(row));
        let mut sums = vec![0; self.threads];
        threads::share(&mut sums, rows, |so_far, row| {
            let (now, before) = (now.row(row)?, before.row(row)?);
            *so_far += new_bits(row * row_words, &now, &before).map(sum.term).sum::<u64>();
            Ok(())
        })?;
        Ok(sums.iter().sum())
    }

    fn preview(&mut self, side: usize) -> Result<Vec<u64>> {
        let (mut found, mut rows, mut max_missing) = (Vec::new(), self.sides[side].own.clone(), 1);
        while self.site.peers.any(!rows.is_empty())? {
            // Most often the first few rows are enough.
            max_missing = usize::saturating_mul(max_missing, 4);
            self.next_chunk(side, &mut rows, max_missing)?;
            let own = &self.sides[side];
            for listed @ (row, _) in &self.chunk.rows {
                let trial = self.rows.pull_row(&self.cache.words, listed, &self.chunk.edges);
                if self.rows.isa.population(&trial) > own.stats.counts[*row].into() {
                    let before = own.row(*row)?;
                    found.extend(
                        new_bits(row * self.row_words, &trial, &before)
                            .take(MAX_ANTIPODES - found.len()),
                    );
                }
                if found.len() == MAX_ANTIPODES {
                    rows.start = rows.end;
                    break;
                }
            }
        }
        Ok(found)
    }

    fn store(
        &mut self,
        side: usize,
        done: Option<usize>,
        _run: &RunDir,
    ) -> Result<(StoredArray, DataFile)> {
        let rows = done.map_or(self.sides[side].own.len(), |done| done / self.row_words);
        Ok((self.sides[side].store(rows)?, self.sides[side].data().clone()))
    }

    fn load(
        &mut self,
        side: usize,
        stored: &StoredArray,
        _done: Option<usize>,
        run: &RunDir,
    ) -> Result<()> {
        self.sides[side].load(stored, run)
    }

    fn file(&self, side: usize) -> Option<&DataFile> {
        Some(self.sides[side].data())
    }

    /// The new file begins empty, so every row is computed again.
    fn move_to_new_file(&mut self, side: usize, run: &RunDir) -> Result<()> {
        let old = &self.sides[side];
        self.sides[side] = RowFile::empty(run, old.rows(), old.own.clone(), self.row_words)?;
        let stats = &mut self.sides[1 - side].stats;
        stats
            .changed
            .iter_mut()
            .zip(&stats.counts)
            .for_each(|(changed, &count)| *changed = count > 0);
        Ok(())
    }
}
