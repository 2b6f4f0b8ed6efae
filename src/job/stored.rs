//! Looks at a run from outside, whether or not it is running.

use std::path::Path;

use super::{Activity, EngineKind, Job, Manifest, Method, Progress, Question};
use crate::cluster::Part;
use crate::engine::{End, Table};
use crate::error::{Result, refuse};
use crate::puzzles::Definition;
use crate::report::{Making, Report};
use crate::store::RunView;

pub(super) fn manifest(view: &RunView) -> Result<Manifest> {
    match view.manifest::<Manifest>()? {
        Some(manifest) => manifest.checked(view),
        None => refuse!("{}", no_run(view)),
    }
}

pub(super) fn no_run(view: &RunView) -> String {
    format!("{} is not a Strata run: it has no manifest", view.path().display())
}

pub struct Status {
    pub job: Job,
    pub engine: Option<EngineKind>,
    pub method: Option<Method>,
    pub part: Part,
    pub running: bool,
    /// Whether the run has come as far as it was asked to.
    pub finished: bool,
    /// All layers found, also since the last checkpoint.
    pub table: Table,
    /// The layers of the last checkpoint, and the time that they took.
    pub committed_layers: usize,
    pub committed_seconds: f64,
    pub making: Making,
    /// Only while it runs.
    pub activity: Option<Activity>,
    pub disk_bytes: u64,
}

impl Status {
    pub fn of(path: &Path) -> Result<Self> {
        let view = RunView::new(path);
        let Manifest { job, engine, method, settings, commands, version, part, state, .. } =
            manifest(&view)?;
        let (committed_layers, committed_seconds) = (state.table.layers.len(), state.usage.seconds);
        let (running, finished) = (view.is_running()?, state.is_done(settings.max_depth));
        let (mut table, mut usage, mut activity) = (state.table, state.usage, None);
        if let Some(live) = view.progress().filter(|live: &Progress| live.job == job.fingerprint())
        {
            let extent = |table: &Table| (table.proved, table.layers.len());
            if extent(&live.table) > extent(&table) && !finished {
                table = live.table;
            }
            if live.usage.seconds > committed_seconds {
                usage = live.usage;
            }
            activity = live.activity.filter(|_| running && !finished);
        }
        let (making, disk_bytes) = (Making { commands, version, usage }, view.disk_bytes()?);
        Ok(Self {
            job,
            engine,
            method,
            part,
            running,
            finished,
            table,
            committed_layers,
            committed_seconds,
            making,
            activity,
            disk_bytes,
        })
    }

    /// The length below which a solve or a proof has ruled out every solution so far.
    pub fn lower_bound(&self) -> Option<u32> {
        match (self.job.question, &self.table.end) {
            (Question::Count | Question::Records, _) | (Question::Solve, Some(End::Exhausted)) => {
                None
            }
            (Question::Prove(bound), Some(End::Exhausted)) => Some(bound),
            _ => Some(self.table.lower_bound()),
        }
    }

    pub fn report(self) -> Result<Report> {
        if self.job.question == Question::Solve {
            refuse!(
                "this run solves a puzzle and has no table; `strata resume` prints its solution"
            );
        }
        let definition =
            Some(self.job.puzzle.clone()).filter(|definition| !definition.from_library);
        let puzzle = definition.map(Definition::open).transpose()?;
        Ok(self.job.report(puzzle.as_deref(), self.engine, self.table, self.making))
    }
}
