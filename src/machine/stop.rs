//! A request to stop, on its way from a signal or a clock to the search.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    Interrupt,
    Terminate,
    TimeLimit,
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
            Self::TimeLimit => "stopped at the time limit",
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
    work: Mutex<Work>,
}

#[derive(Default)]
struct Work {
    /// Whether a search is under way, which will see a request and save what it has.
    heeded: bool,
    run: Option<Resume>,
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
