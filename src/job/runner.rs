//! Carries a job out in its run directory.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::monitor::Monitor;
use super::sitting::Sitting;
use super::{EngineKind, Job, Manifest, Plan, Settings, common, room, solve, stored};
use crate::cluster::{Cluster, Facet, Part, Peers};
use crate::engine::{End, RunState, Site};
use crate::error::{Result, refuse};
use crate::machine::Resources;
use crate::machine::stop::{Resume, Stop};
use crate::puzzles::Puzzle;
use crate::report::Report;
use crate::store::{self, RunDir, RunView};

/// A process that was just killed holds its lock until its memory has been freed.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

/// A job as the user asks for it.
#[derive(Clone)]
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
    pub stop: Stop,
    /// Where a proof or a solution puts its certificate.
    pub certificate: Option<PathBuf>,
    /// The other processes that share the job, if there are any.
    pub cluster: Option<Cluster>,
}

impl Order {
    /// The job of the run at `path`, with any new `settings`.
    pub fn resume(path: &Path, settings: Settings, stop: &Stop) -> Result<Self> {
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
            stop: stop.clone(),
            certificate: manifest.certificate,
            cluster: None,
        })
    }

    pub fn part(&self) -> Part {
        self.cluster.as_ref().map_or(Part::default(), |cluster| cluster.hosts.part())
    }

    pub(super) fn is_quiet(&self) -> bool {
        self.quiet || self.part().index > 0
    }

    pub(super) fn how_to_resume(&self, path: &Path) -> Resume {
        if self.part().is_whole() { Resume::Run(path.to_owned()) } else { Resume::AllProcesses }
    }

    /// Waits for the other processes.
    fn connect(&self) -> Result<Peers> {
        let Some(cluster) = &self.cluster else { return Ok(Peers::alone()) };
        let mut facets: Vec<_> =
            self.job.facets().iter().map(|(name, value)| Facet::new(name, value)).collect();
        facets.extend([
            Facet::new("--max-depth", &self.settings.max_depth),
            Facet::new("--run or none", &self.is_temporary()),
        ]);
        facets.push(Facet::new("--engine", &self.engine));
        Peers::connect(cluster, facets, &self.stop)
    }

    /// Whether the run is deleted once it has succeeded.
    pub(super) fn is_temporary(&self) -> bool {
        self.path.is_none() || self.leftover
    }

    pub(super) fn proof_certificate(&self) -> Option<&Path> {
        self.certificate.as_deref().filter(|_| self.job.bound().is_some())
    }

    /// The manifest that `view` has for this job, if any. That of another job is refused.
    fn stored_in(&self, view: &RunView) -> Result<Option<Manifest>> {
        let Some(manifest) = view.manifest::<Manifest>()? else { return Ok(None) };
        let other_engine = self.engine.is_some_and(|engine| Some(engine) != manifest.engine);
        if let Some(difference) =
            self.job.difference(&manifest.job).or(other_engine.then_some("--engine"))
        {
            let (path, title) = (view.path().display(), manifest.job.title());
            refuse!(
                "{path} holds a run of `{title}` with another {difference}; choose another --run"
            );
        }
        if manifest.part != self.part() {
            let (path, Part { index, count }) = (view.path().display(), manifest.part);
            match count {
                1 => refuse!("{path} holds a run of one process; choose another --run"),
                _ => refuse!(
                    "{path} holds the part of process {index} of {count}; start it as that, with --hosts and --process"
                ),
            }
        }
        manifest.checked(view).map(Some)
    }

    /// Where the run is to be, unless that is a default directory which another process has.
    fn place(&self) -> Result<PathBuf> {
        if let Some(path) = &self.path {
            return Ok(path.clone());
        }
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
        let name: String = self.job.puzzle.label().chars().map(plain).take(60).collect();
        let engine = self.engine.map_or(String::new(), |engine| format!("-{}", engine.name()));
        let Part { index, count } = self.part();
        let part = if count > 1 { format!("-{index}-of-{count}") } else { String::new() };
        store::default_path(&format!("{name}{engine}-{:08x}{part}", self.job.fingerprint()))
    }

    /// The plan for `engine`, or for the best one, if the job fits the disk at `path`.
    fn plan(
        &self,
        puzzle: &dyn Puzzle,
        engine: Option<EngineKind>,
        path: &Path,
        resources: Resources,
    ) -> Result<Plan> {
        room::check_states(self, puzzle, path)?;
        let plan = Plan::new(puzzle, &self.job, engine, self.settings.max_depth, resources)?;
        room::check_plan(&plan, path).map(|()| plan)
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
        let (path, part) = (order.place()?, order.part());
        if !part.is_whole() && (order.job.distances || order.job.puzzle.certified) {
            refuse!("--distances and --certificate need all states in one process");
        }
        let resources =
            Resources { processes: part.count, ..order.settings.resources().beside(part.memory()) };
        // A job that is refused leaves no directory behind, so a new one is planned before the lock.
        let is_new = order.stored_in(&RunView::new(&path))?.is_none();
        let early =
            is_new.then(|| order.plan(puzzle, order.engine, &path, resources)).transpose()?;
        let peers = order.connect()?;
        let run = Self::complete_with(order, puzzle, &path, (resources, &peers), early);
        peers.part_with(run.as_ref().err());
        run
    }

    fn complete_with(
        order: &Order,
        puzzle: &dyn Puzzle,
        path: &Path,
        (resources, peers): (Resources, &Peers),
        early: Option<Plan>,
    ) -> Result<Self> {
        let (job, settings) = (&order.job, order.settings);
        let directory =
            if order.path.is_some() { lock_patiently(path)? } else { store::default_run(path)? };
        let stored = order.stored_in(directory.view())?;
        directory.recover()?;
        // The certificate is written from the layers, so a proof that wants one is never quite done.
        let is_done = |state: &RunState| {
            state.is_done(settings.max_depth) && order.proof_certificate().is_none()
        };
        let (path, early) = (directory.view().path(), early.filter(|_| stored.is_none()));
        let mut engine = stored.as_ref().map_or(order.engine, |manifest| manifest.engine);
        if stored.is_some() {
            order.stop.set_run(Some(order.how_to_resume(path)));
        }
        let site = Site { run: &directory, peers };
        let (stamp, mut state) = match common::settle(site, stored, |state| {
            state.checkpoint.is_some() || is_done(state)
        })? {
            Some(common) => common,
            None if order.is_temporary() => Default::default(),
            None => refuse!(
                "the processes have no checkpoint in common: one of their folders, such as {}, is new or of another run",
                path.display()
            ),
        };

        if !is_done(&state) {
            let plan = early.map_or_else(|| order.plan(puzzle, engine, path, resources), Ok)?;
            engine = puzzle.family().is_none().then(|| plan.engine());
            if peers.gather(engine)?.iter().any(|&other| other != engine) {
                refuse!(
                    "the processes chose different engines; give all the same --engine or --memory"
                );
            }
            let exact = plan.disk_bytes.filter(|_| plan.dense.is_some());
            let result = Monitor::new(&directory, order, puzzle, &state).and_then(|monitor| {
                let sitting =
                    Sitting { order, engine, resources, site, stamp: stamp.into(), monitor };
                sitting.monitor.watch(|| sitting.search(puzzle, plan, &mut state))
            });
            result.map_err(|error| room::explain(error, path, exact, &state.table))?;
        }

        let table = state.table.up_to(settings.max_depth);
        if let Some(End::Solved(solution)) = &table.end {
            solve::check(puzzle, solution)?;
        }
        Ok(Self {
            report: job.report(Some(puzzle), engine, table),
            directory,
            temporary: order.is_temporary() && state.checkpoint.is_none(),
        })
    }

    /// Ends the run once its result is delivered. That deletes a default directory, unless it still
    /// holds the checkpoint of a deeper search that was stopped.
    pub fn close(self) -> Result<Report> {
        if self.temporary {
            self.directory.delete()?;
        }
        Ok(self.report)
    }
}
