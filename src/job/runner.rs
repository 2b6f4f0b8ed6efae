//! Carries a job out in its run directory.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::BinaryBytes;

use super::monitor::Monitor;
use super::tables::CachedTables;
use super::{EngineKind, Job, Manifest, Plan, Settings, stored};
use crate::engine::dense::DenseEngine;
use crate::engine::sorted::{Aim, Budget, SortedEngine};
use crate::engine::{self, Checkpoint, End, Engine, Host, Limits, Meter, RunState};
use crate::error::{Error, Result, refuse};
use crate::machine::Resources;
use crate::machine::cpu::Isa;
use crate::puzzles::{Puzzle, Tables};
use crate::report::Report;
use crate::space::{Key, Space, with_space};
use crate::store::{self, DataFile, RunDir, RunView};

const DEFAULT_CHECKPOINT_EVERY: Duration = Duration::from_secs(5 * 60);

/// A process that was just killed holds its lock until its memory has been freed.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

/// A job as the user asks for it.
pub struct Order {
    pub job: Job,
    pub engine: Option<EngineKind>,
    pub settings: Settings,
    /// The run directory. Without one, a default one is used and later deleted.
    pub path: Option<PathBuf>,
}

impl Order {
    /// The job of the run at `path`, with any new `settings`.
    pub fn resume(path: &Path, settings: Settings) -> Result<Self> {
        let manifest = stored::manifest(&RunView::new(path))?;
        if settings.max_depth.is_some() && manifest.job.bound.is_some() {
            refuse!("--max-depth does not apply to a proof, which its bound ends");
        }
        let settings = settings.or(manifest.settings);
        Ok(Self { job: manifest.job, engine: None, settings, path: Some(path.to_owned()) })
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
            let name = self.job.puzzle.name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            return store::default_run(&format!("{name}-{:08x}", crc32fast::hash(&identity)));
        };
        let began = Instant::now();
        loop {
            match RunDir::lock(path)? {
                Some(run) => return Ok(run),
                None if began.elapsed() < LOCK_PATIENCE => std::thread::sleep(LOCK_PATIENCE / 50),
                None => refuse!("{} is in use by another process", path.display()),
            }
        }
    }
}

/// A run that has come as far as it was asked to.
pub struct Run {
    pub report: Report,
    directory: RunDir,
}

impl Run {
    /// Starts or resumes the run of `order`, and takes it to its end.
    pub fn complete(order: &Order) -> Result<Self> {
        let (job, settings) = (&order.job, order.settings);
        let (puzzle, resources) = (job.puzzle.clone().open()?, settings.resources());
        let plan = |engine| -> Result<(Plan, Option<u64>)> {
            let plan = Plan::new(&*puzzle, job, engine, settings.max_depth, resources)?;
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
            let monitor = Monitor::new(&directory, &state)?;
            let sitting = Sitting { order, engine, resources, directory: &directory, monitor };
            sitting.monitor.watch(|| sitting.search(&*puzzle, planned, total, &mut state))?;
        }

        let table = state.table.up_to(settings.max_depth);
        if let Some(End::Solved(solution)) = &table.end {
            let replay = puzzle.replay(&solution.start, &solution.moves).ok();
            if !replay.is_some_and(|replay| replay.solved && replay.length == solution.length) {
                return Err(Error::Inconsistent("the solution found does not replay".into()));
            }
        }
        Ok(Self { report: job.report(&*puzzle, engine, table), directory })
    }

    /// Ends the run once its result is delivered. That deletes a default directory, unless it still
    /// holds the checkpoint of a deeper search that was stopped.
    pub fn close(self) -> Result<()> {
        let spent = self.directory.committed_files().is_empty();
        if spent && store::is_default_run(self.directory.view().path()) {
            self.directory.delete()
        } else {
            Ok(())
        }
    }
}

/// One process's work on a run.
struct Sitting<'a> {
    order: &'a Order,
    engine: EngineKind,
    resources: Resources,
    directory: &'a RunDir,
    monitor: Monitor<'a>,
}

impl<'a> Sitting<'a> {
    fn search(
        &self,
        puzzle: &dyn Puzzle,
        plan: Plan,
        total: Option<u64>,
        state: &mut RunState,
    ) -> Result<()> {
        let (settings, path) = (self.order.settings, self.directory.view().path());
        let Resources { memory, threads } = self.resources;
        self.monitor.say(&format!(
            "{} in {}: {} engine, {threads} threads, {}, {} instructions",
            self.order.job.title(),
            path.display(),
            self.engine.name(),
            BinaryBytes(memory),
            Isa::best().name(),
        ));
        if let Some(depth) = state.table.layers.len().checked_sub(1) {
            self.monitor.say(&format!("resuming after depth {depth}"));
        }
        // From here on `resume` knows the job and its latest settings.
        self.save(state, self.directory.committed_files())?;

        let mut engine = self.open_engine(puzzle, plan, state.checkpoint.clone())?;
        let limits = Limits {
            max_depth: settings.max_depth,
            checkpoint_every: settings.checkpoint_every.unwrap_or(DEFAULT_CHECKPOINT_EVERY),
            keep: !store::is_default_run(path),
            known_states: total,
        };
        engine::search(&mut *engine, state, &limits, self)
    }

    fn open_engine(
        &self,
        puzzle: &dyn Puzzle,
        plan: Plan,
        saved: Option<Checkpoint>,
    ) -> Result<Box<dyn Engine + 'a>> {
        let (dense, sorted) = match saved {
            None => (None, None),
            Some(Checkpoint::Dense(saved)) if self.engine == EngineKind::Dense => {
                (Some(saved), None)
            }
            Some(Checkpoint::Sorted(saved)) if self.engine == EngineKind::Sorted => {
                (None, Some(saved))
            }
            Some(_) => {
                return Err(self.directory.bad_manifest("its checkpoint is of another engine"));
            }
        };
        if let Some(space) = plan.dense {
            return Ok(Box::new(DenseEngine::open(space, self.directory, self.resources, dense)?));
        }
        let needs = self.order.job.bound.map(|_| puzzle.bound_needs()).unwrap_or_default();
        let tables =
            CachedTables { needs, resources: self.resources, say: &|text| self.monitor.say(text) };
        let space = puzzle.keyed(self.order.job.bound.map(|_| &tables as &dyn Tables))?;
        let resources =
            Resources { memory: self.resources.memory - needs.search_memory, ..self.resources };
        with_space!(space, space => self.open_sorted(space, resources, sorted))
    }

    fn open_sorted<K: Key>(
        &self,
        space: Box<dyn Space<Key = K>>,
        resources: Resources,
        saved: Option<engine::sorted::Checkpoint>,
    ) -> Result<Box<dyn Engine + 'a>> {
        let aim = Aim { bound: self.order.job.bound, count_keys: self.order.job.count_sets };
        Ok(Box::new(SortedEngine::open(
            space,
            self.directory,
            Budget::new::<K>(resources)?,
            aim,
            saved,
        )?))
    }

    fn save(&self, state: &RunState, files: Vec<DataFile>) -> Result<()> {
        let Order { job, settings, .. } = self.order;
        let manifest =
            Manifest { job: job.clone(), engine: self.engine, settings: *settings, state };
        self.directory.commit(&manifest, files)
    }
}

impl Host for Sitting<'_> {
    fn meter(&self) -> &Meter {
        &self.monitor.meter
    }

    fn layer(&self, states: u64, classes: Option<u64>) {
        self.monitor.layer(states, classes);
    }

    fn commit(&self, state: &RunState, files: Vec<DataFile>) -> Result<()> {
        self.save(state, files)?;
        self.monitor.note(&format!("checkpoint of {} layers", state.table.layers.len()));
        Ok(())
    }
}
