//! Carries a job out in its run directory.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::monitor::Monitor;
use super::sitting::Sitting;
use super::{EngineKind, Job, Manifest, Plan, Settings, solve, stored};
use crate::engine::{End, RunState};
use crate::error::{Result, refuse};
use crate::puzzles::Puzzle;
use crate::report::Report;
use crate::store::{self, RunDir, RunView};

/// A process that was just killed holds its lock until its memory has been freed.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

/// A job as the user asks for it.
pub struct Order {
    pub job: Job,
    pub engine: Option<EngineKind>,
    pub settings: Settings,
    /// The run directory. Without one, a default one is used and later deleted.
    pub path: Option<PathBuf>,
    /// Whether `path` is a default directory that an earlier command left behind.
    pub leftover: bool,
    /// Whether progress goes to the log alone.
    pub quiet: bool,
}

impl Order {
    /// The job of the run at `path`, with any new `settings`.
    pub fn resume(path: &Path, settings: Settings) -> Result<Self> {
        let manifest = stored::manifest(&RunView::new(path))?;
        if settings.max_depth.is_some() && !manifest.job.is_count() {
            refuse!("--max-depth applies only to a count");
        }
        let settings = settings.or(manifest.settings);
        // A default run that the user has moved elsewhere is theirs to keep.
        let leftover = manifest.temporary && store::is_default_run(path);
        Ok(Self {
            job: manifest.job,
            engine: None,
            settings,
            path: Some(path.to_owned()),
            leftover,
            quiet: false,
        })
    }

    /// Whether the run is deleted once it has succeeded.
    pub(super) fn is_temporary(&self) -> bool {
        self.path.is_none() || self.leftover
    }

    /// The manifest that `view` has for this job, if any. That of another job is refused.
    fn stored_in(&self, view: &RunView) -> Result<Option<Manifest>> {
        let Some(manifest) = view.manifest::<Manifest>()? else { return Ok(None) };
        let other_engine = self.engine.is_some_and(|engine| engine != manifest.engine);
        if let Some(difference) =
            self.job.difference(&manifest.job).or(other_engine.then_some("--engine"))
        {
            let (path, title) = (view.path().display(), manifest.job.title());
            refuse!(
                "{path} holds a run of `{title}` with another {difference}; choose another --run"
            );
        }
        Ok(Some(manifest))
    }

    fn lock(&self) -> Result<RunDir> {
        let Some(path) = &self.path else {
            let identity = serde_json::to_vec(&(&self.job, self.engine)).expect("plain data");
            let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
            let name: String = self.job.puzzle.name.chars().map(plain).take(60).collect();
            return store::default_run(&format!("{name}-{:08x}", crc32fast::hash(&identity)));
        };
        lock_patiently(path)
    }
}

pub(super) fn lock_patiently(path: &Path) -> Result<RunDir> {
    let began = Instant::now();
    loop {
        match RunDir::lock(path)? {
            Some(run) => return Ok(run),
            None if began.elapsed() < LOCK_PATIENCE => std::thread::sleep(LOCK_PATIENCE / 50),
            None => refuse!("{} is in use by another process", path.display()),
        }
    }
}

/// A run that has come as far as it was asked to.
pub struct Run {
    pub report: Report,
    directory: RunDir,
    temporary: bool,
}

impl Run {
    /// Starts or resumes the run of `order`, and takes it to its end.
    pub fn complete(order: &Order, puzzle: &dyn Puzzle) -> Result<Self> {
        let (job, settings) = (&order.job, order.settings);
        let resources = settings.resources();
        let plan = |engine| -> Result<(Plan, Option<u64>)> {
            let plan = Plan::new(puzzle, job, engine, settings.max_depth, resources)?;
            let total = plan.total(job, settings.max_depth)?;
            Ok((plan, total))
        };
        // A job that is refused leaves no directory behind.
        let peek = order.path.as_deref().map(|path| order.stored_in(&RunView::new(path)));
        let engine = peek.transpose()?.flatten().map(|manifest| manifest.engine);
        let (mut planned, total) = plan(engine.or(order.engine))?;

        let directory = order.lock()?;
        let mut state = RunState::default();
        let mut engine = planned.engine();
        let stored = order.stored_in(directory.view())?;
        directory.recover()?;
        if let Some(manifest) = stored
            && (manifest.state.checkpoint.is_some()
                || manifest.state.table.reaches(settings.max_depth))
        {
            (state, engine) = (manifest.state, manifest.engine);
        }
        if engine != planned.engine() {
            planned = plan(Some(engine))?.0;
        }

        if !state.table.reaches(settings.max_depth) {
            let monitor = Monitor::new(&directory, &state, order.quiet)?;
            let sitting = Sitting { order, engine, resources, directory: &directory, monitor };
            sitting.monitor.watch(|| sitting.search(puzzle, planned, total, &mut state))?;
        }

        let table = state.table.up_to(settings.max_depth);
        if let Some(End::Solved(solution)) = &table.end {
            solve::check(puzzle, solution)?;
        }
        Ok(Self {
            report: job.report(Some(puzzle), engine, table),
            directory,
            temporary: order.is_temporary(),
        })
    }

    /// Ends the run once its result is delivered. That deletes a default directory, unless it still
    /// holds the checkpoint of a deeper search that was stopped.
    pub fn close(self) -> Result<Report> {
        let spent = self.directory.committed_files().is_empty();
        if spent && self.temporary {
            self.directory.delete()?;
        }
        Ok(self.report)
    }
}
