//! Fills the destination step by step, and agrees with the other processes on when to pause.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use strata_core::error::{Error, Result};

use super::pipeline::{Finished, Pipeline, Threads};
use super::segment::SegmentWriter;
use super::step::{Computation, Step};
use super::{PagedEngine, remote};
use crate::bfs::Progress;
use crate::bfs::dense::codec::Effort;

/// Rows are compressed harder once the sweep waits for the disk for more than the first of these
/// shares of its time, and until it waits for less than the second.
const WAITING_SHARES: [f64; 2] = [0.15, 0.01];

/// Shorter sweeps say nothing about the disk.
const MEASURABLE: Duration = Duration::from_secs(1);

/// What a process tells the others between steps.
#[derive(Serialize, Deserialize)]
struct Report {
    is_idle: bool,
    is_planned: bool,
    is_due: bool,
    /// How long a full queue of its latest steps would take.
    queue_time: Option<Duration>,
}

impl PagedEngine<'_> {
    /// Works on the next layer until it is finished, or until a checkpoint is due or must free some
    /// disk. Returns whether it is finished in all processes.
    pub(super) fn fill(&mut self, progress: &Progress) -> Result<bool> {
        let (run, in_flight, began) = (self.site.run, self.tuning.steps_in_flight, Instant::now());
        let (own, left) = (self.sides[self.side()].own.clone(), self.planner.rows_left());
        progress.begin("pulling rows", own.len() as u64, (left.start - own.start) as u64);
        let room = run
            .held_bytes()
            .saturating_add(strata_store::free_space(run.view().path())?)
            .min(run.data_budget());
        // The third array is that of a checkpoint.
        let is_tight = room / 3 < (8 * own.len() * self.rows.row_words) as u64;
        let effort = if is_tight { Effort::Small } else { self.effort };
        if is_tight || self.sizes.is_in_memory {
            self.obsolete.clear();
        }

        let mut sources = self.sides.iter().flat_map(|side| &side.segments);
        let threads = Threads {
            steps_in_flight: in_flight,
            reads_files: sources.any(|segment| segment.in_memory().is_none()),
            syncs_early: is_tight && !self.sizes.is_in_memory,
            obsolete: std::mem::take(&mut self.obsolete),
        };
        let ((is_finished, waited), segments) = threads
            .run(SegmentWriter::new(self.place(), left.start), |pipeline| {
                Ok((self.sweep(pipeline, effort, room, progress)?, pipeline.waited))
            })?;
        self.written.extend(segments.into_iter().map(Arc::new));

        if began.elapsed() > MEASURABLE {
            let limit = WAITING_SHARES[usize::from(effort == Effort::Small)];
            self.effort = if waited.div_duration_f64(began.elapsed()) > limit {
                Effort::Small
            } else {
                Effort::Fast
            };
        }
        Ok(is_finished)
    }

    /// The run may hold `room` bytes.
    fn sweep(
        &mut self,
        pipeline: &mut Pipeline,
        effort: Effort,
        room: u64,
        progress: &Progress,
    ) -> Result<bool> {
        let (side, peers, in_flight) = (self.side(), self.site.peers, self.tuning.steps_in_flight);
        // Processes meet after equal times, not after equal numbers of steps, so that none waits.
        let (mut is_pausing, mut slice) = (false, Duration::ZERO);
        self.plan_steps(pipeline);
        loop {
            let mut steps = pipeline.take_read()?;
            remote::fetch(peers, &self.sides[1 - side], &mut steps)?;
            pipeline.ready.extend(steps);

            let (began, mut computed, mut is_due) = (Instant::now(), 0, false);
            while let Some(step) = pipeline.ready.pop_front() {
                let finished = self.compute(&step, effort)?;
                progress.add(step.rows.len());
                pipeline.write(step, finished)?;
                computed += 1;
                let is_short =
                    self.site.run.held_bytes().saturating_add(self.sizes.bytes_in_flight) > room;
                is_due |= progress.is_due() || is_short && !self.sizes.is_in_memory;
                if !is_pausing && !is_due {
                    self.plan_steps(pipeline);
                }
                if began.elapsed() >= slice {
                    break;
                }
            }
            let own = Report {
                is_idle: pipeline.steps() == 0,
                is_planned: self.planner.rows_left().is_empty(),
                is_due: is_due || progress.is_due(),
                queue_time: (began.elapsed() * in_flight as u32).checked_div(computed),
            };
            let all = peers.all_gather(own)?;
            is_pausing |= all.iter().any(|report| report.is_due);
            let is_planned = all.iter().all(|report| report.is_planned);
            if all.iter().all(|report| report.is_idle) && (is_planned || is_pausing) {
                return Ok(is_planned);
            }
            slice = all.iter().filter_map(|report| report.queue_time).min().unwrap_or_default();
        }
    }

    fn plan_steps(&mut self, pipeline: &mut Pipeline) {
        while pipeline.steps() < self.tuning.steps_in_flight && !self.planner.rows_left().is_empty()
        {
            let mut step = pipeline.spare.pop().unwrap_or_default();
            self.planner.plan(&self.rows, self.side(), &self.sides, &mut step);
            pipeline.read(step);
        }
    }

    fn compute(&mut self, step: &Step, effort: Effort) -> Result<Finished> {
        let (side, bipartite) = (self.side(), self.rows.space.layout().bipartite);
        let task_rows = self.tuning.paged_task_words.div_ceil(self.rows.row_words);
        let how = Computation { rows: &self.rows, effort, task_rows };
        step.load(how, &mut self.cache, &mut self.workers)?;
        let encoded = step.compute(how, &self.cache, &mut self.workers)?;

        let [destination, source] =
            self.sides.get_disjoint_mut([side, 1 - side]).expect("two sides");
        for (row, &entry) in step.rows.clone().zip(encoded.iter().flat_map(|rows| &rows.entries)) {
            let before = if bipartite { 0 } else { source.stats.counts[row] };
            if entry.count < before {
                return Err(Error::Inconsistent("a row lost states".into()));
            }
            destination.set(row, entry, entry.count > before);
        }
        let passed =
            destination.segments.partition_point(|segment| segment.rows.end <= step.rows.end);
        Ok((encoded, destination.segments.drain(..passed).collect()))
    }
}
