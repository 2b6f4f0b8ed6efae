//! One process's work on a run: opens the engine that the job needs, and commits what it finds.

use std::time::Duration;

use indicatif::BinaryBytes;

use super::monitor::Monitor;
use super::tables::CachedTables;
use super::{EngineKind, Manifest, Order, Plan};
use crate::engine::dense::DenseEngine;
use crate::engine::sorted::{Aim, Budget, MeetEngine, SortedEngine};
use crate::engine::{self, Checkpoint, Engine, Host, Limits, Meter, RunState};
use crate::error::{Error, Result};
use crate::machine::Resources;
use crate::machine::cpu::Isa;
use crate::puzzles::{Purpose, Puzzle};
use crate::space::{Key, Space, with_space};
use crate::store::{DataFile, RunDir};

const DEFAULT_CHECKPOINT_EVERY: Duration = Duration::from_secs(5 * 60);

pub struct Sitting<'a> {
    pub order: &'a Order,
    pub engine: EngineKind,
    pub resources: Resources,
    pub directory: &'a RunDir,
    pub monitor: Monitor<'a>,
}

impl<'a> Sitting<'a> {
    pub fn search(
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
            keep: !self.order.is_temporary(),
            keep_ended: self.order.job.distances,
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
        if let Some(space) = plan.dense {
            let saved = self.unwrap(saved, |saved| {
                if let Checkpoint::Dense(own) = saved { Some(own) } else { None }
            })?;
            return Ok(Box::new(DenseEngine::open(space, self.directory, self.resources, saved)?));
        }
        let (job, needs) = (&self.order.job, puzzle.bound_needs());
        let tables =
            CachedTables { needs, resources: self.resources, say: &|text| self.monitor.say(text) };
        if job.solve && !puzzle.has_useful_bound() {
            return with_space!(puzzle.keyed(Purpose::Meet)?, space => self.open_meet(space, saved));
        }
        let (purpose, held) = if job.is_count() {
            (Purpose::Count, 0)
        } else {
            (Purpose::Bound(&tables), needs.search_memory)
        };
        let resources = Resources { memory: self.resources.memory - held, ..self.resources };
        with_space!(puzzle.keyed(purpose)?, space => self.open_sorted(space, resources, saved))
    }

    fn open_sorted<K: Key>(
        &self,
        space: Box<dyn Space<Key = K>>,
        resources: Resources,
        saved: Option<Checkpoint>,
    ) -> Result<Box<dyn Engine + 'a>> {
        let job = &self.order.job;
        let aim = Aim {
            bound: job.bound.or(job.solve.then_some(1)),
            rising: job.solve,
            count_keys: job.count_sets,
            keep_layers: job.distances,
            starts: job.puzzle.starts.clone(),
        };
        let saved =
            self.unwrap(
                saved,
                |saved| if let Checkpoint::Sorted(own) = saved { Some(own) } else { None },
            )?;
        Ok(Box::new(SortedEngine::open(
            space,
            self.directory,
            Budget::new::<K>(resources)?,
            aim,
            saved,
        )?))
    }

    fn open_meet<K: Key>(
        &self,
        space: Box<dyn Space<Key = K>>,
        saved: Option<Checkpoint>,
    ) -> Result<Box<dyn Engine + 'a>> {
        let puzzle = &self.order.job.puzzle;
        let reversed = space
            .reversed()
            .ok_or_else(|| Error::Input(format!("{} cannot be solved", puzzle.name)))?;
        let half = Resources {
            memory: Resources::memory_for(self.resources.working_memory() / 2),
            ..self.resources
        };
        let saved =
            self.unwrap(
                saved,
                |saved| if let Checkpoint::Meet(own) = saved { Some(own) } else { None },
            )?;
        let (budget, starts) = (Budget::new::<K>(half)?, puzzle.starts.clone());
        Ok(Box::new(MeetEngine::open([space, reversed], self.directory, budget, starts, saved)?))
    }

    /// An engine's `own` kind of checkpoint.
    fn unwrap<T>(
        &self,
        saved: Option<Checkpoint>,
        own: fn(Checkpoint) -> Option<T>,
    ) -> Result<Option<T>> {
        let foreign = || self.directory.bad_manifest("its checkpoint is of another engine");
        saved.map(|saved| own(saved).ok_or_else(foreign)).transpose()
    }

    fn save(&self, state: &RunState, files: Vec<DataFile>) -> Result<()> {
        let Order { job, settings, .. } = self.order;
        let manifest = Manifest {
            job: job.clone(),
            engine: self.engine,
            settings: *settings,
            temporary: self.order.is_temporary(),
            state,
        };
        self.directory.commit(&manifest, files)
    }
}

impl Host for Sitting<'_> {
    fn meter(&self) -> &Meter {
        &self.monitor.meter
    }

    fn raise(&self, bound: u32) {
        self.monitor.raise(bound);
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
