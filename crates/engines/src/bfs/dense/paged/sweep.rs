//! Fills the destination. Its tasks are handed out in order, and none waits for another.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use strata_core::error::Result;
use strata_core::machine::threads;

use super::reader::Stored;
use super::remote::{self, Remote};
use super::residency::Residency;
use super::segment::Segment;
use super::side::RowIndex;
use super::sizes::Sizes;
use super::task::{Computation, Inputs, Task};
use super::{PagedEngine, disk_room::DiskRoom};
use crate::bfs::Progress;
use crate::bfs::dense::pulls::{Changes, PullBatch, RowExpander};

/// A task with the segments that it reads.
struct Assignment<'a> {
    task: Task<'a>,
    source: Arc<Vec<Segment>>,
    older: Vec<Segment>,
    /// How many of the `older` ones no later task needs.
    passed: usize,
}

/// The rows that are in no task yet.
struct Unassigned<'a> {
    rest: Task<'a>,
    older: VecDeque<Segment>,
    own: Range<usize>,
    sizes: &'a Sizes,
}

impl<'a> Unassigned<'a> {
    fn new(index: &'a mut RowIndex, first: usize, older: Vec<Segment>, sizes: &'a Sizes) -> Self {
        let (own, rows) = (index.own.clone(), first..index.own.end);
        let rest = Task {
            places: &mut index.places[rows.clone()],
            counts: &mut index.stats.counts[rows.clone()],
            changed: &mut index.stats.changed[rows.clone()],
            rows,
        };
        Self { rest, older: older.into(), own, sizes }
    }

    fn next(&mut self, residency: &Mutex<Residency>) -> Option<Assignment<'a>> {
        let rows = self.sizes.segments(self.own.clone(), self.rest.rows.start).next()?;
        self.rest.rows.start = rows.end;
        let mut older = Vec::from_iter(std::iter::from_fn(|| {
            self.older.pop_front_if(|segment| segment.rows.end <= rows.end)
        }));
        let passed = older.len();
        older.extend(self.older.front().filter(|segment| segment.rows.start < rows.end).cloned());
        let source = residency.lock().expect("nothing panics under the lock").at(rows.start);
        let task = Task {
            places: self.rest.places.split_off_mut(..rows.len())?,
            counts: self.rest.counts.split_off_mut(..rows.len())?,
            changed: self.rest.changed.split_off_mut(..rows.len())?,
            rows,
        };
        Some(Assignment { task, source, older, passed })
    }
}

impl PagedEngine<'_> {
    /// Works on the next layer until it is finished, or until a checkpoint is due or must free some
    /// disk. Returns whether this process has finished it.
    pub(super) fn fill(&mut self, progress: &Progress) -> Result<bool> {
        let (side, rule, first) = (self.side(), self.rule(), self.first_unfinished_row());
        let own = self.sides[side].index.own.clone();
        progress.begin("pulling rows", own.len() as u64, (first - own.start) as u64);
        let source_fits = self.make_room()?;
        let room = DiskRoom::measure(self)?;

        let (sizes, storage, cores) = (&self.sizes, &self.storage, self.cores);
        let [destination, source] =
            self.sides.get_disjoint_mut([side, 1 - side]).expect("two sides");
        let (index, segments) = (&source.index, std::mem::take(&mut source.segments));
        let changes = &Changes::new(&*self.rows.space, &index.stats);
        let expander = RowExpander::of_moves(&self.rows, side, &index.stats).knowing(changes);
        let how = Computation {
            rows: &self.rows,
            expander,
            changes,
            storage,
            sizes,
            rule,
            effort: room.effort,
        };
        let residency = Mutex::new(if source_fits {
            Residency::of_all(index, segments, sizes.piece_bytes)
        } else {
            let needs = |rows: &mut dyn Iterator<Item = usize>, need: &mut dyn FnMut(usize)| {
                list_needs(how, index, rows, need)
            };
            Residency::of_some(
                (index, segments),
                (sizes.piece_bytes, sizes.cache_bytes()),
                first..own.end,
                &needs,
                cores,
            )?
        });

        let older = std::mem::take(&mut destination.segments);
        let mut unassigned = Unassigned::new(&mut destination.index, first, older, sizes);
        let (is_pausing, running, mut is_first) = (AtomicBool::new(false), AtomicU64::new(0), true);
        let tasks = std::iter::from_fn(|| {
            let is_due = || {
                progress.is_due()
                    || is_pausing.load(Relaxed)
                    || room.is_short(running.load(Relaxed) + 1)
            };
            if !std::mem::take(&mut is_first) && !unassigned.rest.rows.is_empty() && is_due() {
                is_pausing.store(true, Relaxed);
                return None;
            }
            running.fetch_add(1, Relaxed);
            unassigned.next(&residency)
        });
        let workers = &mut self.workers;
        let sweep = |remote: Option<&Remote>| {
            threads::share_cores(cores, workers, tasks, |worker, assignment, core| {
                let Assignment { task, source, mut older, passed } = assignment;
                let inputs =
                    Inputs { source: Stored { index, segments: &source }, older: &older, remote };
                let segment = worker.run(how, task, inputs, core)?;
                progress.add(segment.rows.len());
                room.replace(&older[..passed], &segment);
                older.truncate(passed);
                let has_files = older.iter().any(|segment| segment.file.is_some());
                let release = || older.into_iter().for_each(|segment| storage.release(segment));
                if has_files {
                    core.lend_during(release)
                } else {
                    release()
                }
                running.fetch_sub(1, Relaxed);
                Ok(segment)
            })
        };
        let made = if self.site.peers.part.is_single_process() {
            sweep(None)?
        } else {
            let segments = || residency.lock().expect("nothing panics under the lock").current();
            let server = remote::Server {
                peers: self.site.peers,
                storage,
                sizes,
                index,
                segments: &segments,
                is_pausing: &is_pausing,
            };
            server.serve_during(sweep)?
        };

        destination.segments = unassigned.older.into();
        source.segments =
            residency.into_inner().expect("nothing panics under the lock").into_segments();
        self.written.extend(made);
        Ok(self.first_unfinished_row() == own.end)
    }

    pub(super) fn first_unfinished_row(&self) -> usize {
        self.written.last().map_or(self.sides[self.side()].index.own.start, |last| last.rows.end)
    }
}

/// Passes each source row that some `rows` of the destination read to `need`.
fn list_needs(
    how: Computation,
    index: &RowIndex,
    rows: &mut dyn Iterator<Item = usize>,
    need: &mut dyn FnMut(usize),
) {
    let mut listing = PullBatch::default();
    for row in rows {
        listing.clear();
        how.list(index, row, &mut listing);
        let [in_source, _] = how.bases(!listing.rows.is_empty());
        let mut sources = Vec::from_iter(
            listing.edges.iter().map(|edge| edge.row as usize).chain(in_source.then_some(row)),
        );
        sources.sort_unstable();
        sources.dedup();
        sources.into_iter().for_each(&mut *need);
    }
}
