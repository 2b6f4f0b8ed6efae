//! The threads that read for the next steps of a sweep and write the results of the last ones.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::{Builder, Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use crossbeam::channel::{self, Receiver, Sender};
use strata_core::error::{Context, Error, Result};
use strata_store::DataFile;

use super::segment::{Segment, SegmentWriter};
use super::step::{Encoded, Step};

/// The results of a step, and the segments that it has made obsolete, which are slow to delete.
pub type Finished = (Vec<Encoded>, Vec<Arc<Segment>>);

/// A step to be read for, and where it goes then.
type ReadRequest = (Step, Sender<Result<Step>>);

/// What the threads beside a sweep have to do.
pub struct Threads {
    pub steps_in_flight: usize,
    pub reads_files: bool,
    /// Whether a commit is sure to come, so that each new file is synced at once.
    pub syncs_early: bool,
    /// Segments to delete meanwhile. A file system that trims freed blocks takes seconds for them.
    pub obsolete: Vec<Arc<Segment>>,
}

impl Threads {
    /// Runs `sweep` beside the threads. Returns its result, and the segments that it has made.
    pub fn run<T>(
        self,
        segments: SegmentWriter,
        sweep: impl FnOnce(&mut Pipeline) -> Result<T>,
    ) -> Result<(T, Vec<Segment>)> {
        let Self { steps_in_flight, reads_files, syncs_early, obsolete } = self;
        let (writer, results) = channel::bounded::<Finished>(steps_in_flight);
        std::thread::scope(|scope| {
            if !obsolete.is_empty() {
                spawn(scope, move || drop(obsolete))?;
            }
            let writing = spawn(scope, move || write(segments, results, syncs_early))?;
            let mut pipeline = Pipeline {
                readers: reads_files.then(|| start_readers(scope, steps_in_flight)).transpose()?,
                writer,
                reading: VecDeque::new(),
                ready: VecDeque::new(),
                spare: Vec::new(),
                waited: Duration::ZERO,
            };
            let swept = sweep(&mut pipeline);
            drop(pipeline);
            let written = join(writing)?;
            Ok((swept?, written))
        })
    }
}

pub struct Pipeline {
    /// `None` if the segments are in memory.
    readers: Option<Sender<ReadRequest>>,
    writer: Sender<Finished>,
    /// The steps that are being read for, and those before them that have all their codes.
    reading: VecDeque<Receiver<Result<Step>>>,
    pub ready: VecDeque<Step>,
    /// Steps whose buffers can be used again.
    pub spare: Vec<Step>,
    /// How long the sweep has waited for the threads.
    pub waited: Duration,
}

impl Pipeline {
    pub fn steps(&self) -> usize {
        self.reading.len() + self.ready.len()
    }

    pub fn read(&mut self, mut step: Step) {
        let (reply, receiver) = channel::bounded(1);
        self.reading.push_back(receiver);
        match &self.readers {
            Some(readers) => readers.send((step, reply)).expect("the readers wait for steps"),
            None => reply.send(step.read().map(|()| step)).expect("its receiver is in the queue"),
        }
    }

    /// The next steps that have been read for. It waits only if no step is ready.
    pub fn take_read(&mut self) -> Result<Vec<Step>> {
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

    pub fn write(&mut self, mut step: Step, finished: Finished) -> Result<()> {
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
