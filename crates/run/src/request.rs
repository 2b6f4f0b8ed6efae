//! A request: a job with its directory, its resources and its cluster.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use num_traits::ToPrimitive;
use serde_json::json;
use strata_cluster::{Cluster, Part, Peers};
use strata_core::error::{Result, refuse};
use strata_core::machine::cancel::CancelToken;
use strata_core::machine::{Resources, Tuning};
use strata_core::space::Wanted;
use strata_engines::bfs::dense::InMemory;
use strata_engines::search::{Method, SolverFacts};
use strata_kit::{Catalogue, Definition, Encoding, Instance, Opener};
use strata_pdb::{OpenTables, Tables, TreeSource};

use super::collection::CollectionRun;
use super::distances::Distances;
use super::job::{Engine, Job, Task};
use super::settings::Settings;
use crate::observer::{Event, Observer};

/// A run stores at most this many command lines: the first, and the latest ones.
const MAX_COMMANDS: usize = 8;

/// A proof without a heuristic is breadth-first only if it has at most about this many states.
const MAX_PROOF_STATES: f64 = 1e10;

/// A try at an easy position of a batch, beside others. It has one thread, and opens no large table. If it is given
/// up, that is not the position's result.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub time: Duration,
    pub memory: u64,
}

#[derive(Clone)]
pub struct Request {
    pub job: Job,
    pub puzzle: Arc<dyn Instance>,
    /// Opens another definition of the puzzle, if a program has defined it.
    pub custom: Option<Opener>,
    pub catalogue: Catalogue,
    /// The distance table with which to solve.
    pub table: Option<Arc<Distances>>,
    /// Keeps a count from changing the table meanwhile.
    pub table_lock: Option<Arc<strata_store::Lock>>,
    /// The engine that the user requires.
    pub engine: Option<Engine>,
    /// Whether the user named the job's heuristic, so that a solve must use it.
    pub requires_heuristic: bool,
    pub settings: Settings,
    /// Memory that the caller holds meanwhile, such as the file of a collection.
    pub memory_held: u64,
    pub tuning: &'static Tuning,
    /// How long the search may take before it is given up.
    pub give_up_after: Option<Duration>,
    pub attempt: Option<Attempt>,
    /// The run directory. Without one, a default one is used and later deleted.
    pub path: Option<PathBuf>,
    /// Whether `path` is a default directory that an earlier session left behind.
    pub leftover: bool,
    /// Whether the job is one of several levels or positions.
    pub in_collection: bool,
    /// The pass through that collection, if its command keeps one.
    pub collection: Option<Arc<CollectionRun>>,
    /// The disk that the rest of that collection holds, which counts against the budget.
    pub disk_held: u64,
    /// How many positions of its batch come after it.
    pub positions_after: usize,
    /// The command line that asks for it, if one does.
    pub command: Option<String>,
    pub observer: Option<Arc<dyn Observer>>,
    pub cancel: CancelToken,
    pub open_tables: OpenTables,
    /// Where a proof or a solution puts its certificate.
    pub certificate: Option<PathBuf>,
    /// The other processes that share the job, if there are any.
    pub cluster: Option<Arc<dyn Cluster>>,
}

impl Request {
    /// The job with default settings, in a default directory.
    pub fn new(job: Job, puzzle: Arc<dyn Instance>, catalogue: Catalogue) -> Self {
        Self {
            job,
            puzzle,
            custom: None,
            catalogue,
            table: None,
            table_lock: None,
            engine: None,
            requires_heuristic: false,
            settings: Settings::default(),
            memory_held: 0,
            positions_after: 0,
            tuning: &Tuning::DEFAULT,
            give_up_after: None,
            attempt: None,
            path: None,
            leftover: false,
            in_collection: false,
            collection: None,
            disk_held: 0,
            command: None,
            observer: None,
            cancel: CancelToken::new(),
            open_tables: OpenTables::default(),
            certificate: None,
            cluster: None,
        }
    }

    /// How long the search may take, if it begins now.
    pub fn time_left(&self) -> Option<Duration> {
        self.give_up_after.into_iter().chain(self.cancel.time_left()).min()
    }

    /// The same request for a run that was begun with another `encoding`.
    pub fn with_encoding(&self, encoding: Encoding) -> Result<Self> {
        let mut request = self.clone();
        request.job.puzzle.encoding = encoding;
        if encoding != self.job.puzzle.encoding && !self.job.puzzle.from_library {
            let open = || (self.catalogue.open)(request.job.puzzle.clone());
            request.puzzle = self.puzzle.with_encoding(encoding).map_or_else(open, Ok)?.into();
        }
        Ok(request)
    }

    /// Opens another `definition` of the same puzzle.
    pub fn open(&self, definition: Definition) -> Result<Arc<dyn Instance>> {
        self.catalogue.open_with(self.custom.as_ref(), definition)
    }

    pub fn notify(&self, event: Event) {
        if let Some(observer) = &self.observer {
            observer.notify(event);
        }
    }

    /// What this process may use for the job.
    pub fn resources(&self) -> Resources {
        let (part, Settings { memory, threads, disk, .. }) = (self.part(), self.settings);
        let (memory, threads) =
            self.attempt.map_or((memory, threads), |attempt| (Some(attempt.memory), Some(1)));
        let sharers = self.cluster.as_ref().map_or(1, |cluster| cluster.local_processes());
        let pass = self.collection.as_ref().map_or(0, |collection| collection.memory_held());
        let own = Resources::shared(memory, threads, sharers)
            .beside(part.memory() + self.memory_held + pass);
        let disk = disk.map(|budget| budget.saturating_sub(self.disk_held));
        Resources { processes: part.count, tuning: self.tuning, disk, ..own }
    }

    pub fn part(&self) -> Part {
        self.cluster.as_ref().map_or(Part::default(), |cluster| cluster.part())
    }

    /// The puzzle's search trees, if the job could use them.
    pub fn trees(&self) -> Option<Box<dyn TreeSource + '_>> {
        let wanted = if self.job.extra.is_some() { Wanted::All } else { Wanted::One };
        let has_use = matches!(self.job.task, Task::Solve | Task::Prove(_)) && self.table.is_none();
        has_use.then(|| self.puzzle.heuristics().trees(wanted, &self.open_tables.memo))?
    }

    pub fn solver_facts(&self) -> SolverFacts<'_> {
        let (puzzle, trees, job) = (&*self.puzzle, self.trees(), &self.job);
        let (heuristic, tree_heuristic) =
            (job.puzzle.heuristic.as_deref(), trees.as_ref().map(|trees| trees.heuristic()));
        let needs_layers = self.engine == Some(Engine::Sorted)
            || job.count_solutions
            || job.puzzle.certified
            || !self.part().is_single_process();
        let fits = |bytes| bytes == 0 || bytes <= self.resources().working_memory();
        let trees = trees.filter(|trees| fits(trees.least_memory()));
        let lists_by_layers = job.extra == Some(0) && !self.requires_heuristic;
        let can_use_trees =
            trees.as_ref().is_some_and(|trees| !(lists_by_layers && trees.repeats_states()))
                && !needs_layers
                && (!self.requires_heuristic || heuristic == tree_heuristic);
        SolverFacts {
            heuristic,
            is_heuristic_strong: puzzle.heuristics().is_strong(),
            tree_heuristic,
            prefers_trees: trees.is_some_and(|trees| trees.is_preferred()),
            requires_trees: puzzle.heuristics().is_only_for_trees()
                || job.extra.is_some() && can_use_trees,
            has_best_first: puzzle.heuristics().has_best_first(),
            can_search_backward: puzzle.solvability().can_search_backward(),
            prefers_forward: puzzle.solvability().prefers_forward(),
            requires_heuristic: self.requires_heuristic,
            has_table: self.table.is_some(),
            has_costs: job.puzzle.has_costs(),
            requires_sorted: needs_layers || job.extra.is_some() && !can_use_trees,
        }
    }

    /// The method of a new run. A proof has none unless it is IDA*.
    pub fn best_method(&self) -> Option<Method> {
        match self.job.task {
            Task::Solve => Some(self.solver_facts().best_method()),
            Task::Prove(bound) => {
                let size = self.puzzle.size();
                let all = size.states_at_most().and_then(|states| states.to_f64());
                let states = all.into_iter().chain(size.states_within(bound.saturating_sub(1)));
                self.solver_facts()
                    .proof_method(states.fold(f64::MAX, f64::min) <= MAX_PROOF_STATES)
            }
            _ => None,
        }
    }

    /// Refuses what only searches without costs can do.
    fn check_costs(&self) -> Result<()> {
        let option = match &self.job {
            job if !job.puzzle.has_costs() => return Ok(()),
            job if job.count_solutions => "`count_solutions()`",
            _ if self.table.is_some() => "solving from a table of distances",
            _ => return Ok(()),
        };
        refuse!("{option} {}", strata_kit::costs::needs_unit_costs(&self.job.puzzle))
    }

    /// Refuses options of which one needs a method of search that another rules out.
    pub fn check_method(&self) -> Result<()> {
        self.check_costs()?;
        let (job, heuristic) = (&self.job, self.job.puzzle.heuristic.as_deref().unwrap_or("none"));
        if job.extra.is_some() && self.table.is_some() {
            refuse!(
                "`all()` does not go with a look-up in a table of distances; leave `directory()` out"
            );
        }
        if !self.puzzle.heuristics().is_only_for_trees() {
            return Ok(());
        }
        let facts = self.solver_facts();
        let obstacle = if facts.has_table {
            "a look-up in a table of distances".into()
        } else if facts.tree_heuristic.is_none() {
            format!("{}, for which Strata has no search trees", job.puzzle.name)
        } else if facts.requires_sorted {
            String::from(
                "`engine()`, `count_solutions()`, `hosts()` or the `certificate()` of a proof",
            )
        } else {
            return Ok(());
        };
        refuse!("`heuristic()` {heuristic} needs IDA*, which does not go with {obstacle}")
    }

    /// The puzzle's pattern databases. `say` tells the user when one has to be built.
    pub fn tables<'a>(&'a self, resources: Resources, say: &'a dyn Fn(&str)) -> Tables<'a> {
        let build_memory = self.puzzle.heuristics().table_needs().build_memory;
        let (open, cancel) = (&self.open_tables, &self.cancel);
        Tables {
            open,
            opens_large: self.attempt.is_none(),
            build_memory,
            resources,
            cancel,
            say,
            bfs: &InMemory,
        }
    }

    /// Adds this request's command line to a run's `commands`, and keeps the first and the latest
    /// few.
    pub fn commands_after(&self, mut commands: Vec<String>) -> Vec<String> {
        commands.extend(self.command.clone().filter(|command| !commands.contains(command)));
        if commands.len() > MAX_COMMANDS {
            commands.remove(1);
        }
        commands
    }

    /// Waits for the other processes.
    pub fn connect(&self) -> Result<Peers> {
        let Some(cluster) = &self.cluster else { return Ok(Peers::alone()) };
        let own = [
            ("`max_depth()`", json!(self.settings.max_depth)),
            ("`engine()`", json!(self.engine)),
            ("kind of folder, with or without `directory()`", json!(self.is_temporary())),
        ];
        Peers::connect(&**cluster, self.job.fields().into_iter().chain(own).collect(), &self.cancel)
    }

    /// True if the run is deleted once it has succeeded.
    pub fn is_temporary(&self) -> bool {
        self.path.is_none() || self.leftover
    }

    /// Where the certificate goes, if the job is a proof that writes one.
    pub fn proof_certificate(&self) -> Option<&Path> {
        self.job.bound().and(self.certificate.as_deref())
    }
}
