//! Rows that do not fit in memory. A layer goes through the destination in *chunks*: it reads the
//! source rows that a chunk needs and the cache lacks, and finds each row from those alone. So the
//! destination is never read, and a row is written only if it has gained a state.

mod cache;
mod file;
mod remote;

use std::ops::Range;

use super::arrays::{Arrays, ascending, has_bit, new_bits, set_bit};
use super::pulls::{Batch, Puller, population};
use super::stored::StoredArray;
use crate::bfs::{MAX_ANTIPODES, Progress, Site};
use crate::error::{Error, Result};
use crate::machine::{Resources, Tuning, threads};
use crate::space::{Layout, Rows};
use crate::store::{DataFile, RunDir};
use cache::Cache;
use file::RowFile;

pub struct Paged<'a> {
    space: Box<dyn Rows>,
    site: Site<'a>,
    threads: usize,
    tuning: &'static Tuning,
    row_words: usize,
    sides: [RowFile; 2],
    cache: Cache,
    chunk: Batch,
}

impl<'a> Paged<'a> {
    /// The memory that it takes if it has `room`, and the rows that its cache then holds. That is more
    /// than `room` if the rows that lead to one row do not fit.
    pub fn sizes(
        layout: Layout,
        most_edges: usize,
        room: u64,
        resources: Resources,
    ) -> (u64, usize) {
        let Resources { threads, tuning, .. } = resources;
        let Layout { rows, row_words, .. } = layout;
        let (rows, slot) = (rows[0].max(rows[1]), 8 * row_words + Cache::SLOT_BYTES as u64);
        // Two checksums and a slot's number for each row, and each thread's rows.
        let fixed = tuning.reader_bytes
            + 12 * rows
            + 8 * threads as u64 * (tuning.paged_task_words as u64).next_multiple_of(row_words);
        let slots = (room.saturating_sub(fixed) / slot)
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
        let cache = Cache::new(slots, rows[0].max(rows[1]) as usize, row_words)?;
        Ok(Self {
            sides: [side(0)?, side(1)?],
            cache,
            chunk: Batch::default(),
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
        most_missing: usize,
    ) -> Result<()> {
        let (own, source) = (&self.sides[side], &self.sides[1 - side]);
        let puller = Puller::new(&*self.space, side, &source.notes, true);
        self.cache.plan(puller, &own.notes.counts, rows, most_missing, &mut self.chunk);
        let readers = self.threads.max(self.tuning.min_readers);
        let (near, far): (Vec<_>, Vec<_>) = self
            .cache
            .requests(&source.own)
            .into_iter()
            .partition(|(first, _)| source.own.contains(first));
        threads::map(readers, near, |(first, room)| source.read(first, room))?;
        remote::fetch(self.site.peers, source, far)
    }

    /// Finds the chunk's `rows`, and writes those that have gained.
    fn write_chunk(&mut self, side: usize, rows: Range<usize>) -> Result<()> {
        let [own, source] = self.sides.get_disjoint_mut([side, 1 - side]).expect("two sides");
        let puller = Puller::new(&*self.space, side, &source.notes, true);
        let (chunk, cached, row_words) = (&self.chunk, &self.cache.words[..], self.row_words);
        let ((writer, notes, checksums), step) =
            (own.parts(), self.tuning.paged_task_words.div_ceil(row_words));
        notes.changed[rows.clone()].fill(false);
        let notes = notes.counts[rows.clone()]
            .chunks_mut(step)
            .zip(notes.changed[rows.clone()].chunks_mut(step));
        let tasks = rows.clone().step_by(step).zip(notes.zip(checksums[rows].chunks_mut(step)));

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
                    puller.pull(cached, &chunk.edges, edges.clone(), bits, None);
                    let count = puller.isa.population(bits) as u32;
                    if count < counts[at] {
                        return Err(Error::Inconsistent("a row lost states".into()));
                    }
                    changed[at] = puller.has_gained(*row, counts[at], count);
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

    /// The row of a bit, and its place there.
    fn locate(&self, bit: u64) -> (usize, u64) {
        let row_bits = 64 * self.row_words as u64;
        ((bit / row_bits) as usize, bit % row_bits)
    }
}

impl Arrays for Paged<'_> {
    fn layout(&self) -> Layout {
        self.space.layout()
    }

    fn describe(&self, side: usize, bit: u64) -> String {
        self.space.describe(side, bit)
    }

    fn population(&self, side: usize) -> u64 {
        let RowFile { notes, own, .. } = &self.sides[side];
        population(&notes.counts[own.clone()])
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
            let all = self.site.peers.gather((rows.is_empty(), progress.is_due()))?;
            let is_finished = all.iter().all(|&(is_finished, _)| is_finished);
            if is_finished || all.iter().any(|&(_, is_due)| is_due) {
                return Ok(is_finished);
            }
        }
    }

    fn publish(&mut self, side: usize) -> Result<()> {
        self.cache.clear();
        remote::share_notes(self.site.peers, &mut self.sides[side])
    }

    fn newest(&self, side: usize, count: usize) -> Result<Vec<u64>> {
        let (mut found, mut rows) = (
            Vec::new(),
            self.sides[side].notes.changed_rows().filter(|row| self.sides[side].own.contains(row)),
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
        let (mut found, mut rows, mut most_missing) = (Vec::new(), self.sides[side].own.clone(), 1);
        while self.site.peers.any(!rows.is_empty())? {
            // Most often the first few rows are enough.
            most_missing = usize::saturating_mul(most_missing, 4);
            self.next_chunk(side, &mut rows, most_missing)?;
            let (own, source) = (&self.sides[side], &self.sides[1 - side]);
            let puller = Puller::new(&*self.space, side, &source.notes, true);
            for (row, edges) in &self.chunk.rows {
                let mut trial = vec![0; self.row_words];
                puller.pull(&self.cache.words, &self.chunk.edges, edges.clone(), &mut trial, None);
                if puller.isa.population(&trial) > own.notes.counts[*row].into() {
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

    /// The new file begins empty, so every row is found again.
    fn renew(&mut self, side: usize, run: &RunDir) -> Result<()> {
        let old = &self.sides[side];
        self.sides[side] = RowFile::empty(run, old.rows(), old.own.clone(), self.row_words)?;
        let notes = &mut self.sides[1 - side].notes;
        notes
            .changed
            .iter_mut()
            .zip(&notes.counts)
            .for_each(|(changed, &count)| *changed = count > 0);
        Ok(())
    }
}
