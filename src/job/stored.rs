//! Looks at a run from outside, whether or not it is running.

use std::path::Path;

use super::{EngineKind, Job, Manifest, Progress, Question};
use crate::cluster::Part;
use crate::engine::Table;
use crate::error::{Result, refuse};
use crate::machine::usage::Traffic;
use crate::puzzles::Definition;
use crate::report::Report;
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
    pub part: Part,
    pub running: bool,
    /// Whether the run has come as far as it was asked to.
    pub finished: bool,
    /// All layers found, also since the last checkpoint.
    pub table: Table,
    /// The layers of the last checkpoint, and the time and the traffic that they took.
    pub committed_layers: usize,
    pub seconds: f64,
    pub traffic: Traffic,
    pub disk_bytes: u64,
}

impl Status {
    pub fn of(path: &Path) -> Result<Self> {
        let view = RunView::new(path);
        let Manifest { job, engine, settings, part, state, .. } = manifest(&view)?;
        let committed_layers = state.table.layers.len();
        let live = view.progress().filter(|live: &Progress| live.job == job.fingerprint());
        let newer = live.map(|live| live.table).filter(|live| live.layers.len() > committed_layers);
        Ok(Self {
            job,
            engine,
            part,
            running: view.is_running()?,
            finished: state.is_done(settings.max_depth),
            table: newer.unwrap_or(state.table),
            committed_layers,
            seconds: state.seconds,
            traffic: state.traffic,
            disk_bytes: view.disk_bytes()?,
        })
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
        Ok(self.job.report(puzzle.as_deref(), self.engine, self.table))
    }
}
