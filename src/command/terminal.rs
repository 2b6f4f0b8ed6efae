//! What the command writes to standard error: messages, warnings and the progress bar.

use std::io::Write;
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressStyle};

use super::signals::{HowToResume, Stop};
use crate::{Event, Observer, OptionNames};

const BAR_STEPS: u64 = 1000;

/// A message of the library, with flags in place of method names.
pub fn with_flags(message: &str) -> String {
    OptionNames::Flags.in_message(message)
}

/// Writes a line to standard error. If that is closed, a run of days must still go on.
pub fn say(line: &str) {
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Prints a warning of the library.
pub fn warn(warning: &str) {
    say(&format!("warning: {}", with_flags(warning)));
}

/// Shows a job's progress: with a bar on a terminal, and otherwise with a line for each layer.
pub struct Terminal {
    stop: Stop,
    is_quiet: bool,
    in_cluster: bool,
    /// Present while a search runs, if standard error is a terminal.
    bar: Mutex<Option<ProgressBar>>,
    shows_bar: bool,
}

impl Terminal {
    pub fn new(stop: &Stop, is_quiet: bool, in_cluster: bool) -> Self {
        let shows_bar = !is_quiet && !ProgressBar::new(BAR_STEPS).is_hidden();
        Self { stop: stop.clone(), is_quiet, in_cluster, bar: Mutex::default(), shows_bar }
    }
}

fn new_bar() -> ProgressBar {
    let style =
        ProgressStyle::with_template("{prefix} [{bar:20}] {wide_msg}").expect("a valid template");
    ProgressBar::new(BAR_STEPS).with_style(style.progress_chars("=> "))
}

impl Observer for Terminal {
    fn notify(&self, event: Event) {
        let mut bar = self.bar.lock().expect("nothing panics under the lock");
        let print = |print: &dyn Fn()| match &*bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        };
        match event {
            Event::Warning(warning) => print(&|| warn(warning)),
            Event::Message(line) if !self.is_quiet => print(&|| say(&with_flags(line))),
            Event::Detail(line) if !self.is_quiet && !self.shows_bar => say(line),
            Event::Activity(activity) if self.shows_bar => {
                let bar = bar.get_or_insert_with(new_bar);
                bar.set_prefix(activity.layer.clone());
                bar.set_position((activity.share * BAR_STEPS as f64) as u64);
                bar.set_message(activity.to_string());
            }
            Event::SearchEnded => bar.take().iter().for_each(ProgressBar::finish_and_clear),
            Event::Resumable(_) if self.in_cluster => {
                self.stop.set_how_to_resume(Some(HowToResume::AllProcesses))
            }
            Event::Resumable(path) => {
                self.stop.set_how_to_resume(Some(HowToResume::Run(path.into())))
            }
            _ => {}
        }
    }
}
