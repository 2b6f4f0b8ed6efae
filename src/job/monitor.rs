//! Shows a running search: on the terminal, in the run's log, and to `status` and `export`.

use std::io::Write;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crossbeam::channel::{self, RecvTimeoutError};
use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressStyle};

use crate::engine::{Meter, RunState, Table};
use crate::error::{Context, Result};
use crate::store::{Log, RunDir};

const TICK: Duration = Duration::from_millis(200);
const LINE_EVERY: Duration = Duration::from_secs(60);
const BAR_STEPS: u64 = 1000;

pub struct Monitor<'a> {
    run: &'a RunDir,
    log: Log,
    quiet: bool,
    /// Hidden unless standard error is a terminal.
    bar: ProgressBar,
    pub meter: Meter,
    began: Instant,
    /// The seconds and the states of the run before this sitting.
    before: (f64, u64),
    /// The layers so far, and whether they have changed since they were last published.
    table: Mutex<(Table, bool)>,
}

impl<'a> Monitor<'a> {
    pub fn new(run: &'a RunDir, state: &RunState, quiet: bool) -> Result<Self> {
        let style = ProgressStyle::with_template("{prefix} [{bar:20}] {wide_msg}");
        let style = style.expect("a valid template").progress_chars("=> ");
        let Table { layers, classes, .. } = state.table.clone();
        Ok(Self {
            run,
            log: run.log()?,
            quiet,
            bar: if quiet {
                ProgressBar::hidden()
            } else {
                ProgressBar::new(BAR_STEPS).with_style(style)
            },
            meter: Meter::default(),
            began: Instant::now(),
            before: (state.seconds, state.table.states()),
            table: Mutex::new((Table { layers, classes, ..Table::default() }, false)),
        })
    }

    /// Runs `work` while another thread keeps the displays up to date.
    pub fn watch<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        let result = std::thread::scope(|scope| {
            let (_working, done) = channel::bounded::<()>(0);
            let ticker = move || {
                let mut last_line = Instant::now();
                while done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    self.tick(&mut last_line);
                }
            };
            let spawned = std::thread::Builder::new().spawn_scoped(scope, ticker);
            spawned.context("start", "a thread".as_ref())?;
            work()
        });
        self.bar.finish_and_clear();
        result.inspect_err(|error| self.note(&format!("error: {error}")))
    }

    /// A line for the user and the log.
    pub fn say(&self, text: &str) {
        self.note(text);
        if self.quiet {
            return;
        }
        // A closed standard error must not end a run of days.
        let _ = self.bar.suspend(|| std::io::stderr().write_all(format!("{text}\n").as_bytes()));
    }

    /// A line for the log alone.
    pub fn note(&self, text: &str) {
        self.log.line(text);
    }

    pub fn raise(&self, bound: u32) {
        *self.table() = (Table::default(), true);
        self.say(&format!("no solution is shorter than {} moves", bound - 1));
    }

    pub fn layer(&self, states: u64, classes: Option<u64>) {
        let (table, fresh) = &mut *self.table();
        table.push(states, classes);
        *fresh = true;
        let (depth, states, total) =
            (table.layers.len() - 1, HumanCount(states), HumanCount(table.states()));
        let seconds = self.before.0 + self.began.elapsed().as_secs_f64();
        self.progress_line(&format!(
            "depth {depth}: {states} states, {total} in all, {seconds:.1} s"
        ));
    }

    /// A line that the bar stands in for, where there is one.
    fn progress_line(&self, text: &str) {
        if self.bar.is_hidden() { self.say(text) } else { self.note(text) }
    }

    fn tick(&self, last_line: &mut Instant) {
        let (depth, total, to_publish) = {
            let (table, fresh) = &mut *self.table();
            (table.layers.len(), table.states(), std::mem::take(fresh).then(|| table.clone()))
        };
        if let Some(table) = to_publish {
            // Without this report `status` is only as new as the last checkpoint.
            let _ = self.run.publish(&table);
        }
        let Some(reading) = self.meter.read() else { return };
        let rate = HumanCount(
            (total.saturating_sub(self.before.1) as f64 / self.began.elapsed().as_secs_f64())
                as u64,
        );
        let left = reading.time_left.map(|left| format!(", {:#} left", HumanDuration(left)));
        let message = format!("{}{}; {rate} states/s", reading.phase, left.unwrap_or_default());
        if last_line.elapsed() >= LINE_EVERY {
            *last_line = Instant::now();
            self.progress_line(&format!(
                "working on depth {depth}: {:.0}% of {message}",
                100.0 * reading.share
            ));
        }
        self.bar.set_prefix(format!("depth {depth}"));
        self.bar.set_position((reading.share * BAR_STEPS as f64) as u64);
        self.bar.set_message(message);
    }

    fn table(&self) -> MutexGuard<'_, (Table, bool)> {
        self.table.lock().expect("nothing panics under the lock")
    }
}
