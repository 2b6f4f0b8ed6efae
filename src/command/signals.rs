//! Turns signals and the time limit into the cancellation of the job.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::exit::{Exit, Failure, Result};
use super::inherited;
use super::terminal::say;
use crate::api::internal::Pending;
use crate::{CancelToken, StopReason};

/// A job gets at least this long to save its work, even if that exceeds a short time limit.
const MIN_TIME_TO_SAVE: Duration = Duration::from_secs(1);

pub const RESUME_ALL_PROCESSES: &str = "to go on: start all processes again";

pub enum HowToResume {
    Run(PathBuf),
    AllProcesses,
}

/// The command's cancel token, and what to tell the user once it has stopped.
#[derive(Clone, Default)]
pub struct Stop {
    pub token: CancelToken,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    how_to_resume: Option<HowToResume>,
    /// How to resume the whole collection, which comes before how to resume one of its items.
    collection: Option<HowToResume>,
    /// The exit status, once the result has been printed and only clean-up is left.
    delivered: Option<Exit>,
    is_announced: bool,
}

impl Stop {
    /// From now on, signals and the time limit cancel the token.
    pub fn watch(&self, time_limit: Option<Duration>) -> Result<()> {
        // With SIGXFSZ caught, a limit on the size of files is an error like a full disk.
        let mut caught = vec![SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ];
        // Under nohup, a run goes on when its terminal closes.
        if !inherited::is_ignored(SIGHUP) {
            caught.push(SIGHUP);
        }
        let signals =
            Signals::new(caught).map_err(|cause| Failure::io("catch", "signals", cause))?;
        self.spawn(move |stop| stop.handle_signals(signals))?;

        let Some(limit) = time_limit else { return Ok(()) };
        let until_stop = self.token.set_time_limit(limit);
        self.spawn(move |stop| {
            std::thread::sleep(until_stop);
            if stop.cancel(StopReason::TimeLimit) {
                std::thread::sleep((limit - until_stop).max(MIN_TIME_TO_SAVE));
                if stop.token.has_unsaved_work() {
                    say("there is no time left to finish the checkpoint; the one before it stands");
                }
            }
            stop.exit_now(StopReason::TimeLimit);
        })
    }

    pub fn set_how_to_resume(&self, how: Option<HowToResume>) {
        self.state().how_to_resume = how;
    }

    pub fn set_collection(&self, how: Option<HowToResume>) {
        self.state().collection = how;
    }

    pub fn say_how_to_resume(&self) {
        self.state().say_how_to_resume();
    }

    /// Tells the user once why the job has stopped, and how to resume it.
    pub fn announce(&self, reason: StopReason) -> Exit {
        let mut state = self.state();
        if !std::mem::replace(&mut state.is_announced, true) {
            say(&reason.to_string());
            state.say_how_to_resume();
        }
        Exit::after(reason)
    }

    /// Cleans up after a result has been printed. If that was the command's only one, a signal during
    /// the clean-up no longer changes the `exit` status.
    pub fn finish<T>(&self, result: Pending<T>, exit: Exit, in_collection: bool) -> Result<Exit> {
        if !in_collection {
            self.state().delivered = Some(exit);
        }
        result.finish()?;
        Ok(exit)
    }

    /// Returns true if a search has work to save, so that the process should wait for it.
    fn cancel(&self, reason: StopReason) -> bool {
        self.token.cancel_for(reason);
        self.token.has_unsaved_work()
    }

    /// Slurm and `timeout` send SIGTERM twice, so only a second SIGINT gives up on saving the work.
    fn handle_signals(&self, mut signals: Signals) {
        let (mut is_saving, mut was_interrupted) = (false, false);
        for signal in signals.forever() {
            let reason = match signal {
                SIGXFSZ => continue,
                SIGINT => StopReason::Interrupt,
                SIGHUP => StopReason::Hangup,
                SIGTERM => StopReason::Terminate,
                _ => StopReason::UserSignal,
            };
            let is_second_interrupt =
                signal == SIGINT && std::mem::replace(&mut was_interrupted, true);
            if is_second_interrupt || !self.cancel(reason) {
                self.exit_now(reason);
            }
            if !std::mem::replace(&mut is_saving, true) {
                say("saving the work; a second SIGINT (Ctrl-C) stops at once");
            }
        }
    }

    /// Ends the process at once, which a run survives as it does a crash.
    fn exit_now(&self, reason: StopReason) -> ! {
        let delivered = self.state().delivered;
        if delivered.is_some() {
            say(&format!(
                "{reason} while deleting files; `strata runs list` shows any run that is left"
            ));
        }
        std::process::exit(delivered.unwrap_or_else(|| self.announce(reason)).code().into())
    }

    fn spawn(&self, work: impl FnOnce(&Self) + Send + 'static) -> Result<()> {
        let stop = self.clone();
        let spawned = std::thread::Builder::new().spawn(move || work(&stop));
        spawned.map(drop).map_err(|cause| Failure::io("start", "a thread", cause))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics under the lock")
    }
}

impl State {
    fn say_how_to_resume(&self) {
        match self.collection.as_ref().or(self.how_to_resume.as_ref()) {
            Some(HowToResume::Run(path)) => {
                let looks_like_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
                let path = if looks_like_flag { &Path::new(".").join(path) } else { path };
                if let Ok(path) = shlex::try_quote(&path.to_string_lossy()) {
                    say(&format!("to go on: strata resume {path}"));
                }
            }
            Some(HowToResume::AllProcesses) => say(RESUME_ALL_PROCESSES),
            None => {}
        }
    }
}
