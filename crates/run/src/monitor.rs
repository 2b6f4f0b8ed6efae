//! Reports a running search: to the observer, to the run's log, and to other processes that look at it.

use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use crossbeam::channel::{self, RecvTimeoutError};
use indicatif::HumanCount;
use strata_core::error::{Context, Result};
use strata_core::layer_table::LayerTable;
use strata_core::machine::usage::Usage;
use strata_engines::bfs::{Progress, Site};
use strata_engines::search::Method;
use strata_store::Log;

use super::forecast::{Horizon, LayerTimes};
use super::manifest::{ProgressReport, RunState};
use super::request::Request;
use crate::observer::{Activity, Event};

const TICK: Duration = Duration::from_millis(200);
const LINE_EVERY: Duration = Duration::from_secs(60);

/// Past this depth, layers get a line at most once a second.
const MAX_DEPTH_WITH_LINE: usize = 1000;

/// Progress reports for `status` are one second apart at first, and up to ten seconds later in a
/// run. A slow report delays the next by `WORK_PER_REPORT` times its own duration.
const REPORT_EVERY: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(10)];
const WORK_PER_REPORT: u32 = 200;

pub struct Monitor<'a> {
    site: Site<'a>,
    log: Log,
    request: &'a Request,
    /// In a hardest-level search, the number of cells of the first layer's levels.
    first_size: Option<u32>,
    horizon: Horizon,
    new_method: OnceLock<Method>,
    /// The job's, which takes long for a large file.
    fingerprint: OnceLock<u32>,
    pub progress: Progress,
    began: Instant,
    /// The seconds and the states of the run before this session.
    before: (f64, u64),
    found: Mutex<Found>,
    /// The usage of the whole run, and the last reading of this process's usage.
    usage: Mutex<(Usage, Usage)>,
}

#[derive(Default)]
struct Found {
    table: LayerTable,
    /// When the last layer ended, and how long those took of which this session saw all.
    ended: Option<Instant>,
    times: LayerTimes,
    last_line: Option<Instant>,
}

impl<'a> Monitor<'a> {
    pub fn new(
        site: Site<'a>,
        request: &'a Request,
        state: &RunState,
        horizon: Horizon,
    ) -> Result<Self> {
        let LayerTable { layers, classes, hardest_levels, proved, .. } = state.table.clone();
        let table = LayerTable { layers, classes, hardest_levels, proved, ..LayerTable::default() };
        Ok(Self {
            site,
            log: site.run.log()?,
            request,
            first_size: request.puzzle.family().map(|family| *family.sizes().start()),
            horizon,
            new_method: OnceLock::new(),
            fingerprint: OnceLock::new(),
            progress: Progress::new(request.cancel.clone()),
            began: Instant::now(),
            before: (state.usage.seconds, state.table.states()),
            found: Mutex::new(Found { table, ..Found::default() }),
            usage: Mutex::new((state.usage, Usage::of_process())),
        })
    }

    /// Runs `work` while another thread keeps the displays up to date.
    pub fn watch<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        let result = std::thread::scope(|scope| {
            let (_working, done) = channel::bounded::<()>(0);
            let ticker = move || {
                let (mut last_line, mut next_report) = (Instant::now(), Instant::now());
                let mut has_reported = false;
                while done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    let (activity, now) = (self.activity(), Instant::now());
                    self.show_warnings();
                    activity.iter().for_each(|activity| self.show(activity, &mut last_line));
                    if now >= next_report {
                        self.report(activity);
                        has_reported = true;
                        let pause =
                            (self.began.elapsed() / 100).clamp(REPORT_EVERY[0], REPORT_EVERY[1]);
                        next_report =
                            now + pause.max(now.elapsed() * WORK_PER_REPORT).min(LINE_EVERY);
                    }
                }
                if has_reported {
                    // Without file locks, this is how `status` knows that the search has stopped.
                    self.report(None);
                }
            };
            let spawned = std::thread::Builder::new().spawn_scoped(scope, ticker);
            spawned.context("start", "a thread".as_ref())?;
            work()
        });
        self.show_warnings();
        self.request.notify(Event::SearchEnded);
        result.inspect_err(|error| self.note(&format!("ended: {error}")))
    }

    /// A line for the user and the log.
    pub fn say(&self, text: &str) {
        self.note(text);
        self.request.notify(Event::Message(text));
    }

    pub fn warn(&self, text: &str) {
        self.note(&format!("warning: {text}"));
        self.request.notify(Event::Warning(text));
    }

    fn show_warnings(&self) {
        self.progress.take_warnings().iter().for_each(|warning| self.warn(warning));
    }

    /// Warns of each feature, such as file locks, that a file system has turned out to lack.
    pub fn warn_of_file_systems(&self) {
        strata_store::take_warnings().iter().for_each(|warning| self.warn(warning));
    }

    /// A line for the log alone.
    pub fn note(&self, text: &str) {
        self.log.line(text);
    }

    pub fn layer_name(&self, depth: usize) -> String {
        self.first_size
            .map_or(format!("depth {depth}"), |first| format!("{} cells", first as usize + depth))
    }

    /// Another `method` has taken the place of the one that the manifest names.
    pub fn change_method(&self, method: Method) {
        self.new_method.get_or_init(|| method);
        self.say(&format!("the method is now {method}"));
        self.report(self.activity());
    }

    pub fn restart(&self, proved: Option<u32>) {
        let lower_bound = self.found().table.lower_bound().max(proved.unwrap_or(0));
        let table = LayerTable { proved: lower_bound, ..LayerTable::default() };
        *self.found() = Found { table, ..Found::default() };
        match proved {
            Some(bound) => {
                self.request.notify(Event::LowerBound(bound));
                let unit = self.request.job.puzzle.unit();
                self.say(&format!("no solution is shorter than {bound} {unit}"));
            }
            None => self.detail("restarting under a lower cost bound"),
        }
    }

    /// Reports the new last layer of `found`. `states` is the total of all layers.
    pub fn layer(&self, found: &LayerTable, states: u64) {
        let Found { table, ended, times, last_line } = &mut *self.found();
        let (depth, hardest) = (found.layers.len() - 1, found.hardest_levels.last());
        // Where moves have costs, some may have no states.
        table.layers.resize(depth, 0);
        table.push(found.layers[depth], found.classes.last().copied(), hardest.cloned());
        if let Some(before) = ended.replace(Instant::now()) {
            times.add(found.layers[depth], before.elapsed().as_secs_f64());
        }
        self.request.notify(Event::Layer { depth, states: found.layers[depth] });
        if depth > MAX_DEPTH_WITH_LINE
            && last_line.is_some_and(|time| time.elapsed().as_secs() == 0)
        {
            return;
        }
        *last_line = *ended;
        let (name, count) = (self.layer_name(depth), HumanCount(found.layers[depth]));
        let sum = match hardest {
            Some(hardest) => format!("shapes, longest {}", hardest.longest),
            None => format!("states, {} in all", HumanCount(states)),
        };
        let seconds = self.before.0 + self.began.elapsed().as_secs_f64();
        self.detail(&format!("{name}: {count} {sum}, {seconds:.1} s"));
    }

    /// The run's resource usage so far.
    pub fn usage(&self) -> Usage {
        let (whole, last) = &mut *self.usage.lock().expect("nothing panics under the lock");
        let (seconds, disk) =
            (self.began.elapsed().as_secs_f64(), self.site.run.view().disk_bytes().unwrap_or(0));
        let mut now = Usage { seconds, disk, ..Usage::of_process() };
        now.traffic.sent = self.site.peers.bytes_sent();
        whole.add(std::mem::replace(last, now), now);
        *whole
    }

    /// A line for the log, and for an observer that shows no progress bar.
    fn detail(&self, text: &str) {
        self.note(text);
        self.request.notify(Event::Detail(text));
    }

    fn activity(&self) -> Option<Activity> {
        let (reading, Found { table, ended, times, .. }) = (self.progress.read()?, &*self.found());
        let after_layer = self.horizon.seconds_left(&table.layers, times);
        let phase_seconds_left = reading.time_left.map(|left| left.as_secs_f64());
        let left =
            after_layer.zip(*ended).map(|(seconds, ended)| seconds - ended.elapsed().as_secs_f64());
        let mut activity = Activity {
            layer: self.layer_name(table.layers.len()),
            phase: reading.phase.into(),
            share: reading.share,
            phase_seconds_left,
            seconds_left: left.map(|left| left.max(phase_seconds_left.unwrap_or(0.0))),
            states_per_second: (table.states().saturating_sub(self.before.1) as f64
                / self.began.elapsed().as_secs_f64()) as u64,
            memory_bytes: self.usage.lock().expect("nothing panics under the lock").1.memory,
        };
        if let Some((length, nodes, rate)) = reading.iteration {
            activity.layer = format!("length {length}");
            activity.phase += &format!(", {} nodes", HumanCount(nodes));
            (activity.states_per_second, activity.seconds_left) = (rate as u64, None);
        }
        Some(activity)
    }

    /// Publishes a progress report. A failure is ignored, since `status` then falls back to the
    /// last checkpoint.
    fn report(&self, activity: Option<Activity>) {
        let (usage, table) = (self.usage(), self.found().table.clone());
        let activity = activity
            .map(|activity| Activity { memory_bytes: Usage::of_process().memory, ..activity });
        let _ = self.site.run.publish(&ProgressReport {
            job: *self.fingerprint.get_or_init(|| self.request.job.fingerprint()),
            table,
            method: self.new_method.get().copied(),
            usage,
            activity,
        });
    }

    fn show(&self, activity: &Activity, last_line: &mut Instant) {
        self.request.notify(Event::Activity(activity));
        if last_line.elapsed() >= LINE_EVERY {
            *last_line = Instant::now();
            let percent = 100.0 * activity.share;
            self.detail(&format!("working on {}: {percent:.0}% of {activity}", activity.layer));
        }
    }

    fn found(&self) -> MutexGuard<'_, Found> {
        self.found.lock().expect("nothing panics under the lock")
    }
}
