//! Turns signals and the time limit into a request to stop.

use std::path::Path;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::output::complain;
use crate::error::{Context, Result};
use crate::machine::signal;
use crate::machine::stop::{Cause, Resume, Stop};

/// The stop begins this share of a time limit early, and at most this long, to leave time for it.
const EARLY_SHARE: u32 = 20;
const MOST_EARLY: Duration = Duration::from_secs(5 * 60);

/// A stop gets at least this long, even where that passes a short limit.
const MIN_TIME_TO_STOP: Duration = Duration::from_secs(1);

pub fn watch(stop: &Stop, time_limit: Option<Duration>) -> Result<()> {
    // With SIGXFSZ caught, a limit on the size of files is an error like a full disk.
    let mut caught = vec![SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ];
    // Under nohup, a run goes on when its terminal closes.
    caught.extend((!signal::is_ignored(SIGHUP)).then_some(SIGHUP));
    let signals = Signals::new(caught).context("catch", "signals".as_ref())?;
    let own = stop.clone();
    spawn(move || answer_signals(signals, &own))?;

    let Some(limit) = time_limit else { return Ok(()) };
    stop.set_deadline(Instant::now() + limit);
    let own = stop.clone();
    spawn(move || {
        let early = (limit / EARLY_SHARE).min(MOST_EARLY);
        std::thread::sleep(limit - early);
        if own.request(Cause::TimeLimit) {
            std::thread::sleep(early.max(MIN_TIME_TO_STOP));
            if own.answer().is_none() {
                complain(
                    "there is no time left to finish the checkpoint; the one before it stands",
                );
            }
        }
        leave(&own, Cause::TimeLimit);
    })
}

/// Slurm and `timeout` send SIGTERM twice, so only a second SIGINT gives up on saving the work.
fn answer_signals(mut signals: Signals, stop: &Stop) {
    let (mut is_saving, mut was_interrupted) = (false, false);
    for signal in signals.forever() {
        let cause = match signal {
            SIGXFSZ => continue,
            SIGINT => Cause::Interrupt,
            SIGHUP => Cause::Hangup,
            SIGTERM => Cause::Terminate,
            _ => Cause::UserSignal,
        };
        let is_second_interrupt = signal == SIGINT && std::mem::replace(&mut was_interrupted, true);
        if is_second_interrupt || !stop.request(cause) {
            leave(stop, cause);
        }
        if !std::mem::replace(&mut is_saving, true) {
            complain("saving the work; a second SIGINT (Ctrl-C) stops at once");
        }
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) -> Result<()> {
    std::thread::Builder::new().spawn(work).map(drop).context("start", "a thread".as_ref())
}

/// Ends the process at once, which a run survives as it does a crash.
fn leave(stop: &Stop, cause: Cause) -> ! {
    if let Some(status) = stop.answer() {
        complain(&format!(
            "{cause} while deleting files; `strata runs list` shows any run that is left"
        ));
        std::process::exit(status.into());
    }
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
