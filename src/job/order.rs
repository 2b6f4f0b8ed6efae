//! A job as the user asks for it: where it runs, with what, and with whom.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::{EngineKind, Job, Manifest, Method, Plan, Planner, Question, Settings, room, stored};
use crate::cluster::{Cluster, Part, Peers};
use crate::error::{Result, refuse};
use crate::machine::Resources;
use crate::machine::stop::{Resume, Stop};
use crate::puzzles::Puzzle;
use crate::store::{self, RunView};

const MOST_COMMANDS: usize = 8;

/// What goes to standard error. The run's log gets everything.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verbosity {
    Silent,
    Warnings,
    Progress,
}

#[derive(Clone)]
pub struct Order {
    pub job: Job,
    pub engine: Option<EngineKind>,
    /// Whether the user named the job's heuristic, so that a solve must use it.
    pub insists_on_heuristic: bool,
    pub settings: Settings,
    /// How long the search may take before it is given up.
    pub give_up_after: Option<Duration>,
    /// The run directory. Without one, a default one is used and later deleted.
    pub path: Option<PathBuf>,
    /// Whether `path` is a default directory that an earlier command left behind.
    pub leftover: bool,
    /// Whether the job is one of several levels or positions.
    pub in_collection: bool,
    /// The command line that asks for it, if one does.
    pub command: Option<String>,
    pub verbosity: Verbosity,
    pub stop: Stop,
    /// Where a proof or a solution puts its certificate.
    pub certificate: Option<PathBuf>,
    /// The other processes that share the job, if there are any.
    pub cluster: Option<Arc<dyn Cluster>>,
}

impl Order {
    /// The job with default settings, in a default directory, and silent.
    pub fn new(job: Job, stop: &Stop) -> Self {
        Self {
            job,
            engine: None,
            insists_on_heuristic: false,
            settings: Settings::default(),
            give_up_after: None,
            path: None,
            leftover: false,
            in_collection: false,
            command: None,
            verbosity: Verbosity::Silent,
            stop: stop.clone(),
            certificate: None,
            cluster: None,
        }
    }

    /// The job of the run at `path`, with any new `settings`.
    pub fn resume(path: &Path, settings: Settings, stop: &Stop) -> Result<Self> {
        let manifest = stored::manifest(&RunView::new(path))?;
        if settings.max_depth.is_some() && !manifest.job.is_count() {
            refuse!("--max-depth applies only to a count");
        }
        Ok(Self {
            settings: settings.or(manifest.settings),
            path: Some(path.to_owned()),
            // A default run that the user has moved elsewhere is theirs to keep.
            leftover: manifest.temporary && store::is_default_run(path),
            certificate: manifest.certificate,
            ..Self::new(manifest.job, stop)
        })
    }

    pub(super) fn resources(&self) -> Resources {
        let (part, Settings { memory, threads, .. }) = (self.part(), self.settings);
        let sharers = self.cluster.as_ref().map_or(1, |cluster| cluster.local_processes());
        let own = Resources::shared(memory, threads, sharers).beside(part.memory());
        Resources { processes: part.count, ..own }
    }

    pub(super) fn view(&self, path: &Path) -> RunView {
        if self.part().is_whole() && (self.is_temporary() || self.in_collection) {
            RunView::lazily_synced(path)
        } else {
            RunView::new(path)
        }
    }

    /// How a solve is to search, given the manifest of the run that it resumes.
    pub(super) fn method(&self, puzzle: &dyn Puzzle, stored: Option<&Manifest>) -> Option<Method> {
        (self.job.question == Question::Solve).then(|| match stored {
            Some(manifest) => manifest.method.unwrap_or_else(|| Method::breadth_first(puzzle)),
            None => Method::required(self, puzzle).unwrap_or_else(|| Method::best(puzzle)),
        })
    }

    pub fn part(&self) -> Part {
        self.cluster.as_ref().map_or(Part::default(), |cluster| cluster.part())
    }

    /// The `commands` of a run once this one has joined them: the first, and the latest few.
    pub(super) fn after(&self, mut commands: Vec<String>) -> Vec<String> {
        commands.extend(self.command.clone().filter(|command| !commands.contains(command)));
        if commands.len() > MOST_COMMANDS {
            commands.remove(1);
        }
        commands
    }

    pub(super) fn is_quiet(&self) -> bool {
        self.verbosity < Verbosity::Progress || self.part().index > 0
    }

    pub(super) fn how_to_resume(&self, path: &Path) -> Resume {
        if self.part().is_whole() { Resume::Run(path.to_owned()) } else { Resume::AllProcesses }
    }

    /// Waits for the other processes.
    pub(super) fn connect(&self) -> Result<Peers> {
        let Some(cluster) = &self.cluster else { return Ok(Peers::alone()) };
        let own = [
            ("--max-depth", json!(self.settings.max_depth)),
            ("--engine", json!(self.engine)),
            ("kind of folder, with or without --run", json!(self.is_temporary())),
        ];
        Peers::connect(&**cluster, self.job.facets().into_iter().chain(own).collect(), &self.stop)
    }

    /// Whether the run is deleted once it has succeeded.
    pub(super) fn is_temporary(&self) -> bool {
        self.path.is_none() || self.leftover
    }

    pub(super) fn proof_certificate(&self) -> Option<&Path> {
        self.certificate.as_deref().filter(|_| self.job.bound().is_some())
    }

    /// The manifest that `view` has for this job, if any. That of another job is refused.
    pub(super) fn stored_in(
        &self,
        view: &RunView,
        puzzle: &dyn Puzzle,
    ) -> Result<Option<Manifest>> {
        let Some(manifest) = view.manifest::<Manifest>()? else { return Ok(None) };
        let other_engine = self.engine.is_some_and(|engine| Some(engine) != manifest.engine);
        let methods = manifest.method.zip(Method::required(self, puzzle));
        let other_method = methods.is_some_and(|(stored, required)| stored != required);
        let difference = (self.job.difference(&manifest.job))
            .or(other_engine.then_some("--engine"))
            .or(other_method.then_some("--heuristic"));
        if let Some(difference) = difference {
            let (path, title) = (view.path().display(), manifest.job.title());
            refuse!(
                "{path} holds a run of `{title}` with another {difference}; choose another --run"
            );
        }
        if manifest.behaves_differently(puzzle) {
            refuse!(
                "{} holds a run of another puzzle named {:?}: the starts or the successors have changed since; choose another directory",
                view.path().display(),
                self.job.puzzle.name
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
    pub(super) fn place(&self, puzzle: &dyn Puzzle) -> Result<PathBuf> {
        if let Some(path) = &self.path {
            return Ok(path.clone());
        }
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
        let name: String = self.job.puzzle.label().chars().map(plain).take(60).collect();
        let engine = self.engine.map_or(String::new(), |engine| format!("-{}", engine.name()));
        let Part { index, count } = self.part();
        let part = if count > 1 { format!("-{index}-of-{count}") } else { String::new() };
        let is_solve = self.job.question == Question::Solve;
        let method = if is_solve && self.insists_on_heuristic { "-heuristic" } else { "" };
        let name = format!("{name}{engine}{method}-{:08x}{part}", self.job.fingerprint());
        // The stopped run of an earlier version of a program's puzzle is passed over.
        let (mut path, mut version) = (store::default_path(&name)?, 1);
        while self
            .view(&path)
            .manifest()?
            .is_some_and(|run: Manifest| run.behaves_differently(puzzle))
        {
            version += 1;
            path = store::default_path(&format!("{name}-{version}"))?;
        }
        Ok(path)
    }

    /// The plan for `engine`, or for the best one, if the job fits the disk at `path`.
    pub(super) fn plan(
        &self,
        puzzle: &dyn Puzzle,
        engine: Option<EngineKind>,
        path: &Path,
        resources: Resources,
    ) -> Result<Plan> {
        let (job, max_depth) = (&self.job, self.settings.max_depth);
        room::check_states(job, max_depth, puzzle, path, resources.processes)?;
        let disk = if job.is_count() { room::available_disk(path)? } else { u64::MAX };
        let planner = Planner { puzzle, job, engine, max_depth, resources, disk };
        let estimate = planner.estimate()?;
        // A job that is far too large is refused before anything is built for it.
        if estimate.disk_bytes.is_some_and(|bytes| bytes / 2 > disk) {
            room::check_plan(&estimate, path)?;
        }
        let plan = planner.build(estimate)?;
        room::check_plan(&plan, path).map(|()| plan)
    }
}
