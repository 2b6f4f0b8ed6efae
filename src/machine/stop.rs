//! A request to stop, on its way from a signal or a clock to the search.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    Interrupt,
    Terminate,
    Hangup,
    UserSignal,
    TimeLimit,
    /// The time for one item of a collection is up. This stops that item alone.
    ItemLimit,
}

impl Cause {
    pub fn exit_status(self) -> u8 {
        if self == Self::Interrupt { 130 } else { 143 }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Interrupt => "stopped by SIGINT",
            Self::Terminate => "stopped by SIGTERM",
            Self::Hangup => "stopped by SIGHUP",
            Self::UserSignal => "stopped by SIGUSR1 or SIGUSR2",
            Self::TimeLimit => "stopped at the time limit",
            Self::ItemLimit => "given up at its own time limit",
        })
    }
}

/// How work that has stopped goes on.
#[derive(Clone)]
pub enum Resume {
    Run(PathBuf),
    AllProcesses,
}

/// Clones share one request.
#[derive(Clone, Default)]
pub struct Stop(Arc<Shared>);

#[derive(Default)]
struct Shared {
    cause: OnceLock<Cause>,
    deadline: OnceLock<Instant>,
    work: Mutex<Work>,
}

#[derive(Default)]
struct Work {
    /// Whether a search is under way, which will see a request and save what it has.
    heeded: bool,
    run: Option<Resume>,
    /// The exit status, once the whole result has been delivered and only cleaning up is left.
    answer: Option<u8>,
}

impl Stop {
    /// Returns whether a search will answer. If not, the process has no work to save.
    pub fn request(&self, cause: Cause) -> bool {
        let work = self.work();
        self.0.cause.get_or_init(|| cause);
        work.heeded
    }

    pub fn cause(&self) -> Option<Cause> {
        self.0.cause.get().copied()
    }

    /// Tells searches when the process must have ended, so that they can checkpoint in time.
    pub fn set_deadline(&self, deadline: Instant) {
        self.0.deadline.get_or_init(|| deadline);
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.0.deadline.get().map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    pub fn answer(&self) -> Option<u8> {
        self.work().answer
    }

    pub fn set_answer(&self, exit_status: u8) {
        self.work().answer = Some(exit_status);
    }

    /// Runs a `search` that watches for a request.
    pub fn heed<R>(&self, search: impl FnOnce() -> R) -> R {
        self.work().heeded = true;
        let result = search();
        self.work().heeded = false;
        result
    }

    /// The run that is left to resume, should the process end now.
    pub fn run(&self) -> Option<Resume> {
        self.work().run.clone()
    }

    pub fn set_run(&self, run: Option<Resume>) {
        self.work().run = run;
    }

    fn work(&self) -> MutexGuard<'_, Work> {
        self.0.work.lock().expect("nothing panics under the lock")
    }
}
