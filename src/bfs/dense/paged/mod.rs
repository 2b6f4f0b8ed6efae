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

use super::arrays::{Arrays, ascending, has_bit, new_bits, set_bit};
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
    space: Box<dyn Rows>,
    site: Site<'a>,
    threads: usize,
    tuning: &'static Tuning,
    row_words: usize,
    sides: [RowFile; 2],
    cache: RowCache,
    chunk: PullBatch,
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
        let (rows, row_words) = (space.layout().rows, space.shuffles().row_words());
        let side = |side: usize| {
            let rows = rows[side] as usize;
            RowFile::empty(site.run, rows, remote::rows_of(site.peers.part, rows), row_words)
        };
        let cache = RowCache::new(slots, rows[0].max(rows[1]) as usize, row_words)?;
        Ok(Self {
            sides: [side(0)?, side(1)?],
            cache,
            chunk: PullBatch::default(),
            space,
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
        let expander = RowExpander::new(&*self.space, side, &source.stats, true);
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
        let expander = RowExpander::new(&*self.space, side, &source.stats, true);
        let (chunk, cached, row_words) = (&self.chunk, &self.cache.words[..], self.row_words);
        let ((writer, stats, checksums), step) =
            (own.parts(), self.tuning.paged_task_words.div_ceil(row_words));
        stats.changed[rows.clone()].fill(false);
        let stats = stats.counts[rows.clone()]
            .chunks_mut(step)
            .zip(stats.changed[rows.clone()].chunks_mut(step));
        let tasks = rows.clone().step_by(step).zip(stats.zip(checksums[rows].chunks_mut(step)));

        threads::share(
            &mut vec![Vec::new(); self.threads],
            tasks,
            |found, (first, ((counts, changed), checksums))| {
                let listed = &chunk.rows[chunk.rows.partition_point(|(row, _)| *row < first)..];
                let (mut gained, end) = (Vec::new(), first + counts.len());
                found.resize(step * row_words, 0);
                for (row, edges) in listed.iter().take_while(|(row, _)| *row < end) {
                    let at = row - first;
                    let bits = &mut found[at * row_words..][..row_words];
                    bits.fill(0);
                    expander.pull(cached, &chunk.edges, edges.clone(), bits, None);
                    let count = expander.isa.population(bits) as u32;
                    if count < counts[at] {
                        return Err(Error::Inconsistent("a row lost states".into()));
                    }
                    changed[at] = expander.has_gained(*row, counts[at], count);
                    if count > std::mem::replace(&mut counts[at], count) {
                        checksums[at] = file::checksum(bits);
                        gained.push(at);
                    }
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
    fn layout(&self) -> Layout {
        self.space.layout()
    }

    fn describe(&self, side: usize, bit: u64) -> String {
        self.space.describe(side, bit)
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
        let mut starts = ascending(self.space.starts());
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

    fn preview(&mut self, side: usize) -> Result<Vec<u64>> {
        let (mut found, mut rows, mut max_missing) = (Vec::new(), self.sides[side].own.clone(), 1);
        while self.site.peers.any(!rows.is_empty())? {
            // Most often the first few rows are enough.
            max_missing = usize::saturating_mul(max_missing, 4);
            self.next_chunk(side, &mut rows, max_missing)?;
            let (own, source) = (&self.sides[side], &self.sides[1 - side]);
            let expander = RowExpander::new(&*self.space, side, &source.stats, true);
            for (row, edges) in &self.chunk.rows {
                let mut trial = vec![0; self.row_words];
                expander.pull(
                    &self.cache.words,
                    &self.chunk.edges,
                    edges.clone(),
                    &mut trial,
                    None,
                );
                if expander.isa.population(&trial) > own.stats.counts[*row].into() {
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
