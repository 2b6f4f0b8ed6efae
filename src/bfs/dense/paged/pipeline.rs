//! Fills the destination step by step, while other threads read for the next steps and write the
//! results of the last ones.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::{Builder, Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use crossbeam::channel::{self, Receiver, Sender};
use serde::{Deserialize, Serialize};

use super::codec::Effort;
use super::segment::{Segment, SegmentWriter};
use super::step::{Computation, Encoded, Step};
use super::{PagedEngine, remote};
use crate::bfs::Progress;
use crate::error::{Context, Error, Result};
use crate::store::{self, DataFile};

/// Rows are compressed harder once the sweep waits for the disk for more than the first of these
/// shares of its time, and until it waits for less than the second.
const WAITING_SHARES: [f64; 2] = [0.15, 0.01];

/// Shorter sweeps say nothing about the disk.
const MEASURABLE: Duration = Duration::from_secs(1);

/// The results of a step, and the segments that it has made obsolete, which are slow to delete.
type Finished = (Vec<Encoded>, Vec<Arc<Segment>>);

/// A step to be read for, and where it goes then.
type ReadRequest = (Step, Sender<Result<Step>>);

/// What a process tells the others between steps.
#[derive(Serialize, Deserialize)]
struct Report {
    is_idle: bool,
    is_planned: bool,
    is_due: bool,
    /// How long a full queue of its latest steps would take.
    queue_time: Option<Duration>,
}

struct Pipeline {
    /// `None` if the segments are in memory.
    readers: Option<Sender<ReadRequest>>,
    writer: Sender<Finished>,
    /// The steps that are being read for, and those before them that have all their codes.
    reading: VecDeque<Receiver<Result<Step>>>,
    ready: VecDeque<Step>,
    /// Steps whose buffers can be used again.
    spare: Vec<Step>,
    waited: Duration,
}

impl Pipeline {
    fn steps(&self) -> usize {
        self.reading.len() + self.ready.len()
    }

    fn read(&mut self, mut step: Step) {
        let (reply, receiver) = channel::bounded(1);
        self.reading.push_back(receiver);
        match &self.readers {
            Some(readers) => readers.send((step, reply)).expect("the readers wait for steps"),
            None => reply.send(step.read().map(|()| step)).expect("its receiver is in the queue"),
        }
    }

    /// The next steps that have been read for. It waits only if no step is ready.
    fn take_read(&mut self) -> Result<Vec<Step>> {
        let (began, mut steps) = (Instant::now(), Vec::new());
        while let Some(step) = self
            .reading
            .pop_front_if(|step| !step.is_empty() || self.ready.len() + steps.len() == 0)
        {
            steps.push(step.recv().expect("a reader replies")?);
        }
        self.waited += began.elapsed();
        Ok(steps)
    }

    fn write(&mut self, mut step: Step, finished: Finished) -> Result<()> {
        step.clear();
        self.spare.push(step);
        let began = Instant::now();
        let sent = self.writer.send(finished);
        self.waited += began.elapsed();
        // The caller gets the writer's own error.
        sent.map_err(|_| Error::Inconsistent("the writer has stopped".into()))
    }
}

fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>> {
    Builder::new().spawn_scoped(scope, work).context("start", "a thread".as_ref())
}

fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Makes segments of the `results`. If a commit is sure to come, another thread `syncs` their files.
fn write(
    mut segments: SegmentWriter,
    results: Receiver<Finished>,
    syncs: bool,
) -> Result<Vec<Segment>> {
    std::thread::scope(|scope| {
        let (sender, files) = channel::unbounded::<DataFile>();
        let syncing = spawn(scope, move || files.iter().try_for_each(|file| file.sync()))?;
        let mut sent = 0;
        for (encoded, _obsolete) in results {
            encoded.iter().try_for_each(|rows| segments.add(&rows.entries, &rows.codes))?;
            if syncs {
                // A thread that has failed takes no more files, and gives its error below.
                for file in segments.files(sent) {
                    let _ = sender.send(file);
                    sent += 1;
                }
            }
        }
        drop(sender);
        join(syncing).and_then(|()| segments.finish())
    })
}

fn start_readers<'scope>(
    scope: &'scope Scope<'scope, '_>,
    count: usize,
) -> Result<Sender<ReadRequest>> {
    let (sender, requests) = channel::unbounded::<ReadRequest>();
    for requests in std::iter::repeat_n(requests, count) {
        let read = move || {
            for (mut step, reply) in requests {
                // If nobody waits for the step, the sweep has failed already.
                let _ = reply.send(step.read().map(|()| step));
            }
        };
        spawn(scope, read)?;
    }
    Ok(sender)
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
            .saturating_add(store::free_space(run.view().path())?)
            .min(run.data_budget());
        // The third array is that of a checkpoint.
        let is_tight = room / 3 < (8 * own.len() * self.rows.row_words) as u64;
        let effort = if is_tight { Effort::Small } else { self.effort };

        let segments = SegmentWriter::new(self.place(), left.start);
        let (writer, results) = channel::bounded::<Finished>(in_flight);
        let (is_finished, waited) = std::thread::scope(|scope| {
            let syncs_early = is_tight && !self.sizes.is_in_memory;
            let writing = spawn(scope, move || write(segments, results, syncs_early))?;
            let has_files = self
                .sides
                .iter()
                .flat_map(|side| &side.segments)
                .any(|segment| segment.in_memory().is_none());
            let readers = has_files.then(|| start_readers(scope, in_flight)).transpose()?;
            let mut pipeline = Pipeline {
                readers,
                writer,
                reading: VecDeque::new(),
                ready: VecDeque::new(),
                spare: Vec::new(),
                waited: Duration::ZERO,
            };
            let swept = self.sweep(&mut pipeline, effort, room, progress);
            let waited = pipeline.waited;
            drop(pipeline);
            self.written.extend(join(writing)?.into_iter().map(Arc::new));
            swept.map(|is_finished| (is_finished, waited))
        })?;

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
        // What the steps that are under way may still write.
        let margin = ((2 * in_flight + 3) * 2 * self.sizes.step_bytes) as u64;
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
                let is_short = self.site.run.held_bytes().saturating_add(margin) > room;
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
