//! Turns signals and the time limit into a request to stop.

use std::path::Path;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::output::complain;
use crate::error::{Context, Result};
use crate::machine::stop::{Cause, Resume, Stop};

/// The stop begins this share of a time limit early, and at most this long, to leave time for it.
const EARLY_SHARE: u32 = 20;
const MOST_EARLY: Duration = Duration::from_secs(5 * 60);

pub fn watch(stop: &Stop, time_limit: Option<Duration>) -> Result<()> {
    // With SIGXFSZ caught, a limit on the size of files is an error like a full disk.
    let mut signals =
        Signals::new([SIGINT, SIGTERM, SIGXFSZ]).context("catch", "signals".as_ref())?;
    let own = stop.clone();
    spawn(move || {
        for (count, signal) in signals.forever().filter(|&signal| signal != SIGXFSZ).enumerate() {
            let cause = if signal == SIGINT { Cause::Interrupt } else { Cause::Terminate };
            if count > 0 || !own.request(cause) {
                leave(&own, cause);
            }
            complain("saving the work; a second signal stops at once");
        }
    })?;
    let Some(limit) = time_limit else { return Ok(()) };
    let own = stop.clone();
    spawn(move || {
        std::thread::sleep(limit - (limit / EARLY_SHARE).min(MOST_EARLY));
        if !own.request(Cause::TimeLimit) {
            leave(&own, Cause::TimeLimit);
        }
    })
}

fn spawn(work: impl FnOnce() + Send + 'static) -> Result<()> {
    std::thread::Builder::new().spawn(work).map(drop).context("start", "a thread".as_ref())
}

/// Ends the process at once, which a run survives as it does a crash.
fn leave(stop: &Stop, cause: Cause) -> ! {
    complain(&cause.to_string());
    say_how_to_resume(stop);
    std::process::exit(cause.exit_status().into())
}

pub fn say_how_to_resume(stop: &Stop) {
    let path = match stop.run() {
        Some(Resume::Run(path)) => path,
        Some(Resume::AllProcesses) => return complain(super::cluster::HOW_TO_RESUME),
        None => return,
    };
    let dashed = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    let path = if dashed { Path::new(".").join(path) } else { path };
    if let Ok(path) = shlex::try_quote(&path.to_string_lossy()) {
        complain(&format!("to go on: strata resume {path}"));
    }
}
