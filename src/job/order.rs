//! A job as the user asks for it: where it runs, with what, and with whom.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::{EngineKind, Job, Manifest, Plan, Settings, room, stored};
use crate::cluster::{Cluster, Part, Peers};
use crate::error::{Result, refuse};
use crate::machine::Resources;
use crate::machine::stop::{Resume, Stop};
use crate::puzzles::Puzzle;
use crate::store::{self, RunView};

const MOST_COMMANDS: usize = 8;

#[derive(Clone)]
pub struct Order {
    pub job: Job,
    pub engine: Option<EngineKind>,
    pub settings: Settings,
    /// The run directory. Without one, a default one is used and later deleted.
    pub path: Option<PathBuf>,
    /// Whether `path` is a default directory that an earlier command left behind.
    pub leftover: bool,
    /// The command line that asks for it, if one does.
    pub command: Option<String>,
    /// Whether progress goes to the log alone.
    pub quiet: bool,
    pub stop: Stop,
    /// Where a proof or a solution puts its certificate.
    pub certificate: Option<PathBuf>,
    /// The other processes that share the job, if there are any.
    pub cluster: Option<Arc<dyn Cluster>>,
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
            command: None,
            quiet: false,
            stop: stop.clone(),
            certificate: manifest.certificate,
            cluster: None,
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
        self.quiet || self.part().index > 0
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
    pub(super) fn stored_in(&self, view: &RunView) -> Result<Option<Manifest>> {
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
    pub(super) fn place(&self) -> Result<PathBuf> {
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
    pub(super) fn plan(
        &self,
        puzzle: &dyn Puzzle,
        engine: Option<EngineKind>,
        path: &Path,
        resources: Resources,
    ) -> Result<Plan> {
        room::check_states(&self.job, self.settings.max_depth, puzzle, path, resources.processes)?;
        let plan = Plan::new(puzzle, &self.job, engine, self.settings.max_depth, resources)?;
        room::check_plan(&plan, path).map(|()| plan)
    }
}
