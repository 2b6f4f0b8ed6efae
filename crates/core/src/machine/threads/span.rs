//! Predicts from a run on few cores how fast it would be on many.
//!
//! Each task is timed by its thread's processor clock. The tasks of a phase are then replayed in
//! order, each on the least loaded core. All other processor time counts as serial, whichever thread
//! spent it, except that of the pool's threads while they look for work. Waiting for the disk, the
//! memory's bandwidth, and tasks that wait for each other are left out.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use nix::time::{ClockId, clock_gettime};

#[derive(Default)]
struct Totals {
    /// The process's clock when the measurement began.
    before: Duration,
    in_tasks: Duration,
    /// How long the phases would take.
    replayed: Duration,
    /// The time of pool threads without work, and of the replays themselves.
    left_out: Duration,
}

static TOTALS: OnceLock<Mutex<Totals>> = OnceLock::new();

thread_local! {
    static IS_IN_TASK: Cell<bool> = const { Cell::new(false) };
    /// This pool thread's clock at the end of its last job.
    static IDLE_SINCE: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

fn totals() -> Option<MutexGuard<'static, Totals>> {
    TOTALS.get().map(|totals| totals.lock().expect("nothing panics under the lock"))
}

fn read(clock: ClockId) -> Duration {
    clock_gettime(clock).expect("every supported system has the processor's clocks").into()
}

fn thread_time() -> Duration {
    read(ClockId::CLOCK_THREAD_CPUTIME_ID)
}

#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub work: Duration,
    pub critical_path: Duration,
}

impl Span {
    /// Begins to measure this process.
    pub fn begin() {
        let before = read(ClockId::CLOCK_PROCESS_CPUTIME_ID);
        *TOTALS.get_or_init(Mutex::default).lock().expect("nothing panics under the lock") =
            Totals { before, ..Totals::default() };
    }

    /// All since [`begin`](Self::begin), if that was called.
    pub fn so_far() -> Option<Self> {
        let totals = totals()?;
        let work =
            read(ClockId::CLOCK_PROCESS_CPUTIME_ID).saturating_sub(totals.before + totals.left_out);
        Some(Self { work, critical_path: work.saturating_sub(totals.in_tasks) + totals.replayed })
    }
}

impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [work, path] = [self.work, self.critical_path].map(|time| time.as_secs_f64());
        // Enough decimals for their ratio to have three digits.
        let decimals = (2.0 - path.log10().floor()).clamp(1.0, 4.0) as usize;
        write!(formatter, "span: work {work:.decimals$} s, critical path {path:.decimals$} s")
    }
}

pub(super) fn on_pool_thread(job: &dyn Fn()) {
    let Some(mut totals) = totals() else { return job() };
    totals.left_out += thread_time() - IDLE_SINCE.get();
    drop(totals);
    job();
    IDLE_SINCE.set(thread_time());
}

/// The tasks that are shared at one time. A phase within a task counts as serial.
pub(super) struct Phase {
    cores: usize,
    /// The number and the time of each finished task. `None` if nothing is measured.
    tasks: Option<Mutex<Vec<(usize, Duration)>>>,
}

/// Times the tasks of one thread.
pub(super) struct Timer<'a> {
    /// `None` if nothing is measured.
    all: Option<&'a Mutex<Vec<(usize, Duration)>>>,
    own: Vec<(usize, Duration)>,
    /// The thread's clock at the end of its last task, plus its serial time since.
    since: Duration,
}

impl Phase {
    pub fn begin(cores: usize) -> Self {
        Self { cores, tasks: (TOTALS.get().is_some() && !IS_IN_TASK.get()).then(Mutex::default) }
    }

    pub fn timer(&self) -> Timer<'_> {
        let all = self.tasks.as_ref().inspect(|_| IS_IN_TASK.set(true));
        Timer { all, own: Vec::new(), since: all.map_or(Duration::ZERO, |_| thread_time()) }
    }
}

impl Timer<'_> {
    /// Does brief `work` under a lock that all threads need. It is no part of any task.
    pub fn serially<R>(&mut self, work: impl FnOnce() -> R) -> R {
        // The processor's clock would take longer to read than most such work.
        let began = self.all.map(|_| Instant::now());
        let result = work();
        self.since += began.map_or(Duration::ZERO, |began| began.elapsed());
        result
    }

    pub fn end_task(&mut self, number: usize) {
        if self.all.is_some() {
            let now = thread_time();
            self.own.push((number, now.saturating_sub(std::mem::replace(&mut self.since, now))));
        }
    }
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        if let Some(all) = self.all {
            IS_IN_TASK.set(false);
            all.lock().expect("nothing panics under the lock").append(&mut self.own);
        }
    }
}

impl Drop for Phase {
    fn drop(&mut self) {
        let Some((tasks, mut totals)) = self.tasks.take().zip(totals()) else { return };
        let began = thread_time();
        let mut tasks = tasks.into_inner().expect("nothing panics under the lock");
        tasks.sort_unstable();
        let mut loads = BinaryHeap::from(vec![Reverse(Duration::ZERO); self.cores]);
        for (_, time) in tasks {
            loads.peek_mut().expect("there is a core").0 += time;
            totals.in_tasks += time;
        }
        totals.replayed += loads.into_iter().map(|load| load.0).max().unwrap_or_default();
        totals.left_out += thread_time() - began;
    }
}
