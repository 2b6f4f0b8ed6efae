//! One process's work on a run: opens the engine that the job needs, and commits what it finds.

use std::cell::Cell;
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::BinaryBytes;

use super::common::Stamp;
use super::monitor::Monitor;
use super::tables::CachedTables;
use super::{
    EngineKind, Manifest, Method, Order, Plan, Question, VERSION, banner, certificate, engine_name,
    stored,
};
use crate::cluster::Peers;
use crate::engine::dense::DenseEngine;
use crate::engine::ida_star::IdaStar;
use crate::engine::sorted::meet::MeetEngine;
use crate::engine::sorted::{Aim, Budget, SortedEngine};
use crate::engine::survey::SurveyEngine;
use crate::engine::{self, Checkpoint, End, Engine, Host, Limits, Meter, RunState, Site, Table};
use crate::error::{Error, Result};
use crate::machine::Resources;
use crate::machine::cpu::Isa;
use crate::machine::usage::Usage;
use crate::puzzles::{Purpose, Puzzle, Tables};
use crate::space::{Key, Space, with_space};
use crate::store::DataFile;

/// The least work between checkpoints within a layer, each of which cuts the files smaller. Unit
/// tests take every chance.
const LEAST_SLICE: Duration = Duration::from_millis(if cfg!(test) { 0 } else { 100 });

/// A run that has taken fewer seconds than this is quicker to do again than to wait for.
const QUICK_SECONDS: f64 = 1.0;

/// What a `saved` checkpoint holds, which must be of the engine's own `kind`.
macro_rules! own {
    ($sitting:ident, $saved:ident, $kind:ident) => {
        match $saved {
            None => None,
            Some(Checkpoint::$kind(own)) => Some(own),
            Some(_) => {
                return Err($sitting.site.run.files().bad_manifest("it is of another engine"))
            }
        }
    };
}

pub struct Sitting<'a> {
    pub order: &'a Order,
    pub engine: Option<EngineKind>,
    pub method: Option<Method>,
    pub puzzle: &'a dyn Puzzle,
    /// Whether the last commit has a checkpoint.
    pub has_checkpoint: Cell<bool>,
    pub resources: Resources,
    pub site: Site<'a>,
    /// That of the last commit.
    pub stamp: Cell<Stamp>,
    pub commands: &'a [String],
    /// How many states a count must find, where theory gives that.
    pub known_states: Option<u64>,
    pub monitor: Monitor<'a>,
}

impl<'a> Sitting<'a> {
    pub fn search(&self, plan: Plan, state: &mut RunState) -> Result<()> {
        let (settings, path, puzzle) =
            (self.order.settings, self.site.run.view().path(), self.puzzle);
        self.introduce(state);
        // From here on `resume` knows the job and its latest settings.
        self.save(state, None, self.site.run.files().all())?;
        self.order.stop.set_run(Some(self.order.how_to_resume(path)));

        let mut engine = self.open_engine(puzzle, plan, state.checkpoint.take())?;
        self.monitor.warn_of_file_systems();
        let limits = Limits {
            max_depth: settings.max_depth,
            checkpoint_every: settings.checkpoint_every,
            least_slice: LEAST_SLICE,
            keep: !self.order.is_temporary(),
            keep_ended: self.order.job.distances || self.order.proof_certificate().is_some(),
            known_states: self.known_states,
            give_up_after: self.order.give_up_after,
            keep_given_up: !self.order.is_temporary() || self.has_checkpoint.get(),
        };
        self.order.stop.heed(|| engine::search(&mut *engine, state, &limits, self))?;
        self.monitor.say(&format!("the run {}", state.usage.traffic));
        self.order
            .proof_certificate()
            .map_or(Ok(()), |path| self.certify(path, puzzle, &mut *engine, state))
    }

    /// Says what the job is, how its input was read, and how it will run.
    fn introduce(&self, state: &RunState) {
        let (job, say) = (&self.order.job, |line: &str| self.monitor.say(line));
        let Resources { memory, threads, processes } = self.resources;
        say(&format!(
            "{} in {}: {} engine, {threads} threads, {}, {} instructions",
            job.title(),
            self.site.run.view().path().display(),
            engine_name(self.engine, job.question),
            BinaryBytes(memory),
            Isa::best().name(),
        ));
        self.monitor.warn_of_file_systems();
        if processes > 1 {
            say(&format!("all {processes} processes have joined"));
        }
        if job.question != Question::Records {
            banner::input_lines(job, self.puzzle).iter().for_each(|line| say(line));
            let uses_symmetry = self.method != Some(Method::Bidirectional);
            let order =
                if uses_symmetry { job.symmetry_order(self.puzzle, self.engine) } else { 1 };
            say(&banner::symmetry_line(self.puzzle, order));
        }
        let heuristic = match self.method {
            Some(method) => {
                say(&format!("the method is {}", method.name()));
                method.heuristic(self.puzzle)
            }
            None => job.bound().and(job.puzzle.heuristic.as_deref()),
        };
        if let Some(name) = heuristic {
            say(&format!("the lower bound is `{name}`"));
        }
        if let Some(left) = self.order.stop.time_left() {
            let left = Duration::from_secs(left.as_secs_f64().round() as u64);
            say(&format!("the time limit is in {}", humantime::format_duration(left)));
        }
        if let Some(depth) = state.table.layers.len().checked_sub(1) {
            say(&format!("resuming after {}", self.monitor.layer_name(depth)));
        }
    }

    /// Writes the certificate of a proof that has ended, and then lets go of its layers.
    fn certify(
        &self,
        path: &Path,
        puzzle: &dyn Puzzle,
        engine: &mut dyn Engine,
        state: &RunState,
    ) -> Result<()> {
        if state.table.end == Some(End::Exhausted) {
            self.monitor.meter.begin("writing the certificate", 0, 0);
            let tables = self.tables(puzzle);
            certificate::write(path, &self.order.job, puzzle, Some(&tables), Some(engine))?
                .publish()?;
            self.monitor.say(&format!("the certificate is {}", path.display()));
        } else {
            self.monitor.say("a bound that is refuted has no certificate");
        }
        if self.order.is_temporary() { self.save(state, None, Vec::new()) } else { Ok(()) }
    }

    fn tables(&self, puzzle: &dyn Puzzle) -> impl Tables {
        CachedTables {
            needs: puzzle.bound_needs(),
            resources: self.resources,
            say: |text: &str| self.monitor.say(text),
        }
    }

    fn open_engine(
        &self,
        puzzle: &'a dyn Puzzle,
        plan: Plan,
        saved: Option<Checkpoint>,
    ) -> Result<Box<dyn Engine + 'a>> {
        let (job, resources) = (&self.order.job, self.resources.beside(puzzle.memory_held()));
        if let Some(family) = puzzle.family() {
            return Ok(Box::new(SurveyEngine::open(family, resources, own!(self, saved, Survey))));
        }
        if let Some(space) = plan.dense {
            let saved = own!(self, saved, Dense).map(|saved| *saved);
            return Ok(Box::new(DenseEngine::open(space, self.site, resources, saved)?));
        }
        if self.method == Some(Method::IdaStar) {
            let trees = puzzle.search_trees(&self.tables(puzzle))?;
            return Ok(Box::new(IdaStar::open(trees, own!(self, saved, IdaStar))));
        }
        if self.method == Some(Method::Bidirectional) {
            let space = puzzle.keyed(Purpose::Meet)?;
            return with_space!(space, space => self.open_meet(space, resources, saved));
        }
        let tables = self.tables(puzzle);
        let purpose = match job.question {
            Question::Count if job.distances => Purpose::Distances,
            Question::Count => Purpose::Count,
            _ => Purpose::Bound(&tables),
        };
        with_space!(puzzle.keyed(purpose)?, space => self.open_sorted(space, resources, saved))
    }

    fn budget<K: Key>(&self, space: &dyn Space<Key = K>, resources: Resources) -> Result<Budget> {
        let time = self.order.give_up_after.into_iter().chain(self.order.stop.time_left()).min();
        Ok(Budget::new(space, resources)?.within::<K>(time))
    }

    fn open_sorted<K: Key>(
        &self,
        space: Box<dyn Space<Key = K>>,
        resources: Resources,
        saved: Option<Checkpoint>,
    ) -> Result<Box<dyn Engine + 'a>> {
        let job = &self.order.job;
        let is_passing = self.order.is_temporary()
            && job.is_count()
            && !job.count_sets
            && resources.processes == 1;
        let aim = Aim {
            bound: job.bound(),
            rising: job.question == Question::Solve,
            parity: self.puzzle.solution_parity(),
            count_keys: job.count_sets,
            keep_layers: job.distances,
            last_depth: self.order.settings.max_depth.filter(|_| is_passing),
            starts: job.puzzle.starts.clone(),
        };
        let (budget, saved) = (self.budget(&*space, resources)?, own!(self, saved, Sorted));
        Ok(Box::new(SortedEngine::open(space, self.site, budget, aim, saved.map(|saved| *saved))?))
    }

    fn open_meet<K: Key>(
        &self,
        space: Box<dyn Space<Key = K>>,
        resources: Resources,
        saved: Option<Checkpoint>,
    ) -> Result<Box<dyn Engine + 'a>> {
        let puzzle = &self.order.job.puzzle;
        let reversed = space
            .reversed()
            .ok_or_else(|| Error::Input(format!("{} cannot be solved", puzzle.name)))?;
        let half = resources.beside(resources.working_memory() / 2);
        let saved = own!(self, saved, Meet).map(|saved| *saved);
        let (budget, starts) = (self.budget(&*space, half)?, puzzle.starts.clone());
        Ok(Box::new(MeetEngine::open([space, reversed], self.site.run, budget, starts, saved)?))
    }

    fn save(
        &self,
        state: &RunState,
        earlier: Option<(Stamp, &RunState)>,
        files: Vec<DataFile>,
    ) -> Result<()> {
        let Order { job, settings, .. } = self.order;
        // A search that is exhausted has expanded its last layer too.
        let layers =
            state.table.layers.len() + usize::from(state.table.end == Some(End::Exhausted));
        let manifest = Manifest {
            job: job.clone(),
            engine: self.engine,
            method: self.method,
            behaviour: self.puzzle.behaviour_checksum(layers).map(|checksum| (layers, checksum)),
            settings: *settings,
            temporary: self.order.is_temporary(),
            certificate: self.order.certificate.clone().filter(|path| path.to_str().is_some()),
            commands: self.commands.to_vec(),
            version: VERSION.into(),
            part: self.site.peers.part,
            state,
            stamp: self.stamp.get(),
            earlier,
        };
        if state.is_done(settings.max_depth) {
            self.site.run.postpone_deletion();
        }
        if state.checkpoint.is_none() && files.is_empty() && state.usage.seconds < QUICK_SECONDS {
            self.site.run.commit_lazily(&manifest)?;
        } else {
            self.site.run.commit(&manifest, files)?;
        }
        self.has_checkpoint.set(state.checkpoint.is_some());
        Ok(())
    }
}

impl Host for Sitting<'_> {
    fn meter(&self) -> &Meter {
        &self.monitor.meter
    }

    fn peers(&self) -> &Peers {
        self.site.peers
    }

    fn usage(&self) -> Usage {
        self.monitor.usage()
    }

    fn again(&self, proved: Option<u32>) {
        self.monitor.again(proved);
    }

    fn layer(&self, table: &Table, states: u64) {
        self.monitor.layer(table, states);
    }

    fn commit(&self, state: &RunState, files: Vec<DataFile>, began: Instant) -> Result<()> {
        let Site { run, peers } = self.site;
        if !peers.part.is_whole() {
            let (earlier, stamp) =
                (stored::manifest(run.view())?.state, self.stamp.replace(Stamp::agree(peers)?));
            self.save(state, Some((stamp, &earlier)), [run.files().all(), files.clone()].concat())?;
            peers.barrier()?;
        }
        self.save(state, None, files)?;
        let (layers, seconds) = (state.table.layers.len(), began.elapsed().as_secs_f64());
        self.monitor.note(&format!("checkpoint of {layers} layers, which took {seconds:.2} s"));
        Ok(())
    }
}
