//! Progress within a layer, for a display on another thread, and the signal to pause for a
//! checkpoint.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use crossbeam::utils::CachePadded;
use strata_core::error::{Error, Result, StopReason};
use strata_core::machine::cancel::CancelToken;

pub struct Progress {
    pub cancel: CancelToken,
    origin: Instant,
    /// When the next checkpoint is due, in nanoseconds from `origin`.
    due: AtomicU64,
    /// When the search is given up.
    deadline: OnceLock<Instant>,
    /// What ends the search once its work is saved.
    failure: OnceLock<Mutex<Option<Error>>>,
    phase: Mutex<Option<Phase>>,
    done: CachePadded<AtomicU64>,
    /// The warnings that the display has not shown yet.
    warnings: Mutex<Vec<String>>,
}

#[derive(Clone, Copy)]
struct Phase {
    name: &'static str,
    work: u64,
    length: Option<u32>,
    /// The work that was done before `began`.
    head_start: u64,
    began: Instant,
}

pub struct PhaseReading {
    pub phase: &'static str,
    /// The share of the phase that is done, from 0 to 1.
    pub share: f64,
    pub time_left: Option<Duration>,
    /// In an iteration of IDA*: the length that it looks for, its nodes, and their number per second.
    pub iteration: Option<(u32, u64, f64)>,
}

impl Default for Progress {
    fn default() -> Self {
        Self::new(CancelToken::default())
    }
}

impl Progress {
    /// No checkpoint is due until one is set.
    pub fn new(cancel: CancelToken) -> Self {
        let (deadline, failure, phase, done, warnings) = Default::default();
        Self {
            cancel,
            origin: Instant::now(),
            due: u64::MAX.into(),
            deadline,
            failure,
            phase,
            done,
            warnings,
        }
    }

    pub fn set_due_in(&self, time: Duration) {
        let due = self.origin.elapsed().saturating_add(time).as_nanos();
        self.due.store(due.try_into().unwrap_or(u64::MAX), Relaxed);
    }

    pub fn give_up_in(&self, time: Duration) {
        if let Some(deadline) = Instant::now().checked_add(time) {
            self.deadline.get_or_init(|| deadline);
        }
    }

    pub fn time_to_give_up(&self) -> Duration {
        let left = |deadline: &Instant| deadline.saturating_duration_since(Instant::now());
        self.deadline.get().map_or(Duration::MAX, left)
    }

    /// Fails if the search is cancelled or given up. This is for work that cannot pause.
    pub fn check(&self) -> Result<()> {
        if self.time_to_give_up().is_zero() {
            return Err(Error::Stopped(StopReason::TimeLimit));
        }
        Ok(self.cancel.check()?)
    }

    /// Makes a checkpoint due, after which the search ends because the puzzle has failed. The caller must
    /// pause before the work that failed.
    pub fn fail_after_checkpoint(&self, failure: Error) {
        self.failure.get_or_init(|| Mutex::new(Some(failure)));
    }

    pub fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }

    pub fn take_failure(&self) -> Option<Error> {
        self.failure.get()?.lock().expect("nothing panics under the lock").take()
    }

    /// Whether the work should pause for a checkpoint.
    pub fn is_due(&self) -> bool {
        self.cancel.reason().is_some()
            || self.has_failed()
            || self.origin.elapsed().as_nanos() >= self.due.load(Relaxed).into()
    }

    /// Yields `tasks` until a checkpoint is due. The first task is always yielded, so that a search
    /// always makes progress.
    pub fn until_pause<T: IntoIterator>(&self, tasks: T) -> impl Iterator<Item = T::Item> {
        let mut is_first = true;
        tasks.into_iter().take_while(move |_| std::mem::take(&mut is_first) || !self.is_due())
    }

    /// Begins a phase of `work` units, of which some may be `done`.
    pub fn begin(&self, name: &'static str, work: u64, done: u64) {
        self.enter(Phase { name, work, length: None, head_start: done, began: Instant::now() });
    }

    /// Begins an iteration of IDA*, whose units are nodes, and whose `work` is only expected.
    pub fn begin_iteration(&self, length: u32, work: u64, done: u64) {
        let (name, length) = ("searching depth first", Some(length));
        self.enter(Phase { name, work, length, head_start: done, began: Instant::now() });
    }

    fn enter(&self, new: Phase) {
        let mut phase = self.phase.lock().expect("nothing panics under the lock");
        *phase = Some(new);
        self.done.store(new.head_start, Relaxed);
    }

    pub fn warn(&self, text: String) {
        self.warnings.lock().expect("nothing panics under the lock").push(text);
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings.lock().expect("nothing panics under the lock"))
    }

    pub fn done(&self) -> u64 {
        self.done.load(Relaxed)
    }

    pub fn add(&self, work: usize) {
        self.done.fetch_add(work as u64, Relaxed);
    }

    pub fn read(&self) -> Option<PhaseReading> {
        let phase = (*self.phase.lock().expect("nothing panics under the lock"))?;
        let (done, work) = (self.done() as f64, phase.work.max(1) as f64);
        let share = (done / work).min(1.0);
        let rate = (done - phase.head_start as f64) / phase.began.elapsed().as_secs_f64();
        let left = (work - done).max(0.0) / rate;
        Some(PhaseReading {
            phase: phase.name,
            share,
            time_left: Duration::try_from_secs_f64(left).ok(),
            iteration: phase.length.map(|length| (length, done as u64, rate)),
        })
    }
}
