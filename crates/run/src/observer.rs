//! What a running job reports. The library prints nothing: it hands these events to an observer.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use indicatif::{HumanCount, HumanDuration};
use serde::{Deserialize, Serialize};

/// Receives the events of a job, from any of its threads. A closure `Fn(Event)` is an observer.
pub trait Observer: Send + Sync {
    /// The job waits for this call, so it should return quickly.
    fn notify(&self, event: Event);
}

impl<F: Fn(Event) + Send + Sync> Observer for F {
    fn notify(&self, event: Event) {
        self(event);
    }
}

/// Something that a job has done, or wants its user to know.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A line for the user, such as how the input was read or which table is being built.
    Message(&'a str),
    /// A line about a risk, such as a file system without locks.
    Warning(&'a str),
    /// A line for each layer and each minute, for a display that has no progress bar.
    Detail(&'a str),
    /// A layer is complete.
    Layer {
        /// Its distance from the starts. In a bidirectional search, the sum of both depths.
        depth: usize,
        /// The number of its states.
        states: u64,
    },
    /// A solve has proved that no solution is shorter than this.
    LowerBound(u32),
    /// What the search is doing, about five times a second.
    Activity(&'a Activity),
    /// From now on the job can be resumed from this run directory.
    Resumable(&'a Path),
    /// The search has ended or stopped, and no more activity follows.
    SearchEnded,
}

/// What a running search is doing. It displays as a short line.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Activity {
    /// The layer that it is working on, such as `depth 12`.
    #[serde(default)]
    pub layer: String,
    /// The step within that layer, such as `expanding`.
    pub phase: String,
    /// How much of the phase is done, from 0 to 1.
    pub share: f64,
    /// An estimate for the rest of the phase.
    pub phase_seconds_left: Option<f64>,
    /// An estimate for the rest of the job.
    pub seconds_left: Option<f64>,
    /// The mean rate since the job was started or resumed.
    pub states_per_second: u64,
    /// The resident memory of the process, when it was last measured.
    pub memory_bytes: u64,
}

impl fmt::Display for Activity {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let time =
            |seconds: Option<f64>| Duration::try_from_secs_f64(seconds?).ok().map(HumanDuration);
        formatter.write_str(&self.phase)?;
        if let Some(left) = time(self.phase_seconds_left) {
            write!(formatter, ", {left:#} left")?;
        }
        if self.states_per_second > 0 {
            write!(formatter, "; {} states/s", HumanCount(self.states_per_second))?;
        }
        time(self.seconds_left)
            .map_or(Ok(()), |left| write!(formatter, "; about {left:#} left in all"))
    }
}
