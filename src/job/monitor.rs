//! Shows a running search: on the terminal, in the run's log, and to `status` and `export`.

use std::io::Write;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crossbeam::channel::{self, RecvTimeoutError};
use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressStyle};

use super::{Order, Progress};
use crate::engine::{Meter, RunState, Table};
use crate::error::{Context, Result};
use crate::puzzles::Puzzle;
use crate::store::{Log, RunDir};

const TICK: Duration = Duration::from_millis(200);
const LINE_EVERY: Duration = Duration::from_secs(60);
const BAR_STEPS: u64 = 1000;

pub struct Monitor<'a> {
    run: &'a RunDir,
    log: Log,
    order: &'a Order,
    /// The cells of the first layer, if the layers are of levels.
    first_size: Option<u32>,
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
    pub fn new(
        run: &'a RunDir,
        order: &'a Order,
        puzzle: &dyn Puzzle,
        state: &RunState,
    ) -> Result<Self> {
        let style = ProgressStyle::with_template("{prefix} [{bar:20}] {wide_msg}");
        let style = style.expect("a valid template").progress_chars("=> ");
        let Table { layers, classes, records, .. } = state.table.clone();
        Ok(Self {
            run,
            log: run.log()?,
            order,
            first_size: puzzle.family().map(|family| *family.sizes().start()),
            bar: if order.is_quiet() {
                ProgressBar::hidden()
            } else {
                ProgressBar::new(BAR_STEPS).with_style(style)
            },
            meter: Meter::new(order.stop.clone()),
            began: Instant::now(),
            before: (state.seconds, state.table.states()),
            table: Mutex::new((Table { layers, classes, records, ..Table::default() }, false)),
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
        result.inspect_err(|error| self.note(&format!("ended: {error}")))
    }

    /// A line for the user and the log.
    pub fn say(&self, text: &str) {
        self.note(text);
        if self.order.is_quiet() {
            return;
        }
        // A closed standard error must not end a run of days.
        let _ = self.bar.suspend(|| std::io::stderr().write_all(format!("{text}\n").as_bytes()));
    }

    /// A line for the log alone.
    pub fn note(&self, text: &str) {
        self.log.line(text);
    }

    pub fn layer_name(&self, depth: usize) -> String {
        self.first_size
            .map_or(format!("depth {depth}"), |first| format!("{} cells", first as usize + depth))
    }

    fn members(&self) -> &'static str {
        if self.first_size.is_some() { "shapes" } else { "states" }
    }

    pub fn again(&self, proved: Option<u32>) {
        *self.table() = (Table::default(), true);
        match proved {
            Some(bound) => {
                self.say(&format!(
                    "no solution is shorter than {bound} {}",
                    self.order.job.puzzle.unit()
                ));
            }
            None => self.progress_line("beginning again under a tighter bound"),
        }
    }

    /// `found` has one layer more than before.
    pub fn layer(&self, found: &Table, states: u64) {
        let (table, fresh) = &mut *self.table();
        let (depth, record) = (table.layers.len(), found.records.last());
        table.push(found.layers[depth], found.classes.last().copied(), record.cloned());
        *fresh = true;
        let (name, count) = (self.layer_name(depth), HumanCount(found.layers[depth]));
        let sum = match record {
            Some(record) => format!("longest {}", record.longest),
            None => format!("{} in all", HumanCount(states)),
        };
        let seconds = self.before.0 + self.began.elapsed().as_secs_f64();
        self.progress_line(&format!("{name}: {count} {}, {sum}, {seconds:.1} s", self.members()));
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
            let _ = self.run.publish(&Progress { job: self.order.job.fingerprint(), table });
        }
        let Some(reading) = self.meter.read() else { return };
        let rate = HumanCount(
            (total.saturating_sub(self.before.1) as f64 / self.began.elapsed().as_secs_f64())
                as u64,
        );
        let left = reading.time_left.map(|left| format!(", {:#} left", HumanDuration(left)));
        let rate = self.first_size.is_none().then(|| format!("; {rate} states/s"));
        let message =
            format!("{}{}{}", reading.phase, left.unwrap_or_default(), rate.unwrap_or_default());
        let name = self.layer_name(depth);
        if last_line.elapsed() >= LINE_EVERY {
            *last_line = Instant::now();
            self.progress_line(&format!(
                "working on {name}: {:.0}% of {message}",
                100.0 * reading.share
            ));
        }
        self.bar.set_prefix(name);
        self.bar.set_position((reading.share * BAR_STEPS as f64) as u64);
        self.bar.set_message(message);
    }

    fn table(&self) -> MutexGuard<'_, (Table, bool)> {
        self.table.lock().expect("nothing panics under the lock")
    }
}
