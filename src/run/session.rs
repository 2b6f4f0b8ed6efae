//! A session: one process's work on a run. It plans the job, locks the directory, opens the search at
//! the last checkpoint, and commits what that finds.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use num_traits::ToPrimitive;

use super::engines::{AnySearch, Opener};
use super::forecast::Horizon;
use super::job::{Engine, Task};
use super::manifest::{Checkpoint, CheckpointId, Manifest, RunState, VERSION};
use super::monitor::Monitor;
use super::plan::{Plan, Planner, with_fitting_encoding};
use super::request::Request;
use super::{banner, capacity, certificate, directory, recovery};
use crate::bfs::{self, End, Ending, LayerTable, Limits, Progress, SearchHost, Site};
use crate::cluster::Peers;
use crate::error::{Error, Result, refuse};
use crate::machine::Resources;
use crate::machine::usage::Usage;
use crate::observer::Event;
use crate::puzzles::Instance;
use crate::report::{Provenance, Report};
use crate::search::Method;
use crate::space::{Solution, Tables};
use crate::store::{DataFile, RunDir};

/// A run that has taken fewer seconds than this is quicker to do again than to sync.
const QUICK_SECONDS: f64 = 1.0;

/// A run that holds more than one part in this many of its disk budget commits every layer. Then an
/// old checkpoint holds no disk, and little work is lost if the budget runs out.
const COMMITTED_BUDGET_SHARE: u64 = 8;

/// A run that has finished the requested work, and whose directory is still locked.
pub struct Completed {
    /// The search method, if the task is to solve or a proof uses IDA*.
    pub method: Option<Method>,
    /// Whether the search was given up at `give_up_after` before it finished.
    pub is_given_up: bool,
    directory: RunDir,
    is_disposable: bool,
}

impl Completed {
    /// Deletes the files that the search no longer needs. Deliver the result first: this may be slow.
    pub fn clean_up(&self) -> Result<()> {
        self.directory.sweep()
    }

    /// The directory, which stays locked.
    pub fn into_directory(self) -> RunDir {
        self.directory
    }

    /// Like [`clean_up`](Self::clean_up), but also deletes a default directory unless it holds the
    /// checkpoint of a stopped search.
    pub fn close(self) -> Result<()> {
        if self.is_disposable { self.directory.delete() } else { self.clean_up() }
    }
}

/// Starts or resumes the run of `request`, and takes it to its end.
pub fn complete(request: &Request) -> Result<(Report, Completed)> {
    if !request.part().is_single_process()
        && (request.job.distances || request.job.puzzle.certified)
    {
        refuse!("`distances()` and `certificate()` need all states in one process");
    }
    request.check_method()?;
    let (path, resources) = (directory::path(request)?, request.resources());
    // A job that is refused should leave no directory behind, so a new one is planned before the lock.
    let is_new = directory::stored_manifest(request, &directory::view(request, &path))?.is_none();
    let request = &if is_new { with_fitting_encoding(request, &path)? } else { request.clone() };
    let early_plan = is_new.then(|| plan(request, request.engine, &path, resources)).transpose()?;
    let peers = request.connect()?;
    let result = directory::lock(request, &path)
        .and_then(|directory| complete_in(directory, request, resources, &peers, early_plan));
    peers.end(result.as_ref().err());
    result
}

/// The plan for `engine`, or for the best one, if the job fits the disk at `path`.
fn plan(
    request: &Request,
    engine: Option<Engine>,
    path: &Path,
    resources: Resources,
) -> Result<Plan> {
    capacity::check_states(request, path, resources.processes)?;
    let planner = Planner::new(request, engine, path, resources)?;
    let estimate = planner.estimate()?;
    // A job that is far too large is refused before anything is built for it.
    if estimate.least_disk_bytes.is_some_and(|bytes| bytes / 2 > planner.disk) {
        capacity::check_plan(&estimate, path)?;
    }
    let plan = planner.build(estimate)?;
    capacity::check_plan(&plan, path).map(|()| plan)
}

fn complete_in(
    directory: RunDir,
    request: &Request,
    resources: Resources,
    peers: &Peers,
    early_plan: Option<Plan>,
) -> Result<(Report, Completed)> {
    let stored = directory::stored_manifest(request, directory.view())?;
    let request = &match &stored {
        Some(manifest) => request.with_encoding(manifest.encoding)?,
        None => request.clone(),
    };
    let (job, max_depth, path) =
        (&request.job, request.settings.max_depth, directory.view().path());
    directory.recover()?;
    directory.set_budget(request.settings.disk.unwrap_or(u64::MAX));
    let (mut engine, mut plan_made) = (request.engine, early_plan);
    let mut method = match &stored {
        Some(Manifest { method: None, .. }) if job.task == Task::Solve => {
            Some(request.solver_facts().best_breadth_first())
        }
        Some(manifest) => manifest.method,
        None => request.best_method(),
    };
    let mut provenance = Provenance::default();
    if let Some(manifest) = &stored {
        (engine, plan_made) = (manifest.engine, None);
        (provenance.commands, provenance.version) =
            (manifest.commands.clone(), manifest.version.clone());
        request.notify(Event::Resumable(path));
    }

    // The certificate is written from the layers, so a proof with a certificate always reopens its
    // engine.
    let is_done =
        |state: &RunState| state.is_done(max_depth) && request.proof_certificate().is_none();
    let site = Site { run: &directory, peers };
    let is_usable = |state: &RunState| state.checkpoint.is_some() || is_done(state);
    let (checkpoint_id, mut state) = match recovery::common_checkpoint(site, stored, is_usable)? {
        Some(common) => common,
        None if request.is_temporary() => Default::default(),
        None => return Err(peers.refusal(format!(
            "the processes have no checkpoint in common: one of their folders, such as {}, is new or of another run",
            path.display()
        ))),
    };

    let (mut has_checkpoint, mut ending) = (state.checkpoint.is_some(), Ending::Finished);
    if !is_done(&state) {
        let plan = plan_made.map_or_else(|| plan(request, engine, path, resources), Ok)?;
        let is_breadth_first = job.task != Task::HardestLevels && method != Some(Method::IdaStar);
        engine = is_breadth_first.then_some(plan.engine);
        if peers.all_gather(engine)?.iter().any(|&other| other != engine) {
            let message =
                "the processes chose different engines; give all the same `engine()` or `memory()`";
            return Err(peers.refusal(message.into()));
        }
        (provenance.commands, provenance.version) =
            (request.commands_after(provenance.commands), VERSION.into());
        let exact_disk = plan.dense.as_ref().and(plan.disk_bytes);
        let explain =
            |error, table: &LayerTable| capacity::explain(error, request, path, exact_disk, table);
        let monitor = Monitor::new(site, request, &state, horizon(request, &plan));
        let session = Session {
            request,
            engine,
            method: method.into(),
            resources,
            site,
            commands: &provenance.commands,
            checkpoint_id: checkpoint_id.into(),
            has_checkpoint: has_checkpoint.into(),
            monitor: monitor.map_err(|error| explain(error, &state.table))?,
        };
        let result = session.monitor.watch(|| session.search(plan, &mut state));
        ending = result.map_err(|error| explain(error, &state.table))?;
        (has_checkpoint, method) = (session.has_checkpoint.get(), session.method.get());
    }

    let table = state.table.up_to(max_depth);
    if let Some(End::Solved(solution)) = &table.end {
        table
            .listed
            .iter()
            .chain([solution])
            .try_for_each(|one| check_solution(&*request.puzzle, one))?;
    }
    provenance.usage = state.usage;
    let report = job.report(Some(Arc::clone(&request.puzzle)), engine, table, provenance);
    let is_disposable = request.is_temporary() && !has_checkpoint;
    Ok((
        report,
        Completed { method, is_given_up: ending == Ending::GivenUp, directory, is_disposable },
    ))
}

fn horizon(request: &Request, plan: &Plan) -> Horizon {
    if !request.job.is_count() {
        return Horizon::default();
    }
    let states = plan.states.as_ref().and_then(ToPrimitive::to_u64);
    Horizon { max_depth: request.settings.max_depth, states, is_dense: plan.dense.is_some() }
}

/// Replays a solution by the puzzle's plain rules.
pub fn check_solution(puzzle: &dyn Instance, solution: &Solution) -> Result<()> {
    match puzzle.notation().replay(&solution.start, &solution.moves) {
        Ok(replay) if replay.solved && replay.length == solution.length => Ok(()),
        _ => Err(Error::Inconsistent("the solution found does not replay".into())),
    }
}

struct Session<'a> {
    request: &'a Request,
    engine: Option<Engine>,
    /// This changes if another search takes the place of A*.
    method: Cell<Option<Method>>,
    resources: Resources,
    site: Site<'a>,
    commands: &'a [String],
    /// The id of the last commit, and whether that commit has an engine checkpoint.
    checkpoint_id: Cell<CheckpointId>,
    has_checkpoint: Cell<bool>,
    monitor: Monitor<'a>,
}

impl Session<'_> {
    fn search(&self, plan: Plan, state: &mut RunState) -> Result<Ending> {
        let Self { request, site, resources, .. } = *self;
        let method = self.method.get();
        let path = site.run.view().path();
        let lines = banner::session_lines(request, path, self.engine, method, resources);
        lines.iter().for_each(|line| self.monitor.say(line));
        self.monitor.warn_of_file_systems();
        if let Some(depth) = state.table.layers.len().checked_sub(1) {
            self.monitor.say(&format!("resuming after {}", self.monitor.layer_name(depth)));
        }
        // From here on the directory knows the job and its latest settings.
        self.save(state, None, site.run.files().all())?;
        request.notify(Event::Resumable(path));

        let limits = Limits {
            max_depth: request.settings.max_depth,
            checkpoint_every: request.settings.checkpoint_every,
            min_slice: resources.tuning.min_slice,
            keep: !request.is_temporary(),
            keep_ended: request.job.distances || request.proof_certificate().is_some(),
            known_states: horizon(request, &plan).states,
            give_up_after: request.give_up_after,
            keep_given_up: !request.is_temporary() || self.has_checkpoint.get(),
        };
        let tables = request.tables(resources, |text| self.monitor.say(text));
        let table_bytes = request.table.as_ref().map_or(0, |table| table.memory_held());
        let resources = resources.beside(request.puzzle.memory_held() + table_bytes);
        let opener = Opener { request, site, resources, method, saved: state.checkpoint.take() };
        let trees = if method == Some(Method::IdaStar) { request.trees() } else { None };
        let mut search = match &trees {
            Some(trees) => opener.open_ida_star(&**trees, &tables)?,
            None if method == Some(Method::AStar) => {
                opener.open_a_star(&tables, || self.method.set(Some(Method::Bidirectional)))?
            }
            None => opener.open(plan.dense, &tables)?,
        };
        self.monitor.warn_of_file_systems();

        let ending =
            request.cancel.while_searching(|| bfs::search(&mut *search, state, &limits, self))?;
        self.monitor.say(&format!("the run {}", state.usage.traffic));
        if let (Ending::Finished, Some(path)) = (ending, request.proof_certificate()) {
            self.certify(path, &mut search, &tables, state)?;
        }
        Ok(ending)
    }

    /// Writes the certificate of a finished proof. A temporary run then releases its layers.
    fn certify(
        &self,
        path: &Path,
        search: &mut AnySearch,
        tables: &dyn Tables,
        state: &RunState,
    ) -> Result<()> {
        if state.table.end == Some(End::Exhausted) {
            self.monitor.progress.begin("writing the certificate", 0, 0);
            certificate::write(path, self.request, Some(tables), Some(&mut **search))?.publish()?;
            self.monitor.say(&format!("the certificate is {}", path.display()));
        } else {
            self.monitor.warn("a bound that is refuted has no certificate");
        }
        if self.request.is_temporary() { self.save(state, None, Vec::new()) } else { Ok(()) }
    }

    fn save(
        &self,
        state: &RunState,
        earlier: Option<(CheckpointId, &RunState)>,
        files: Vec<DataFile>,
    ) -> Result<()> {
        let (request, run) = (self.request, self.site.run);
        // A search that is exhausted has expanded its last layer too.
        let layers =
            state.table.layers.len() + usize::from(state.table.end == Some(End::Exhausted));
        let table = request.table.as_ref().map(|table| table.path().to_owned());
        let manifest = Manifest {
            job: request.job.clone(),
            engine: self.engine,
            encoding: request.job.puzzle.encoding,
            method: self.method.get(),
            behaviour: request.puzzle.behaviour_checksum(layers).map(|checksum| (layers, checksum)),
            settings: request.settings,
            temporary: request.is_temporary(),
            certificate: request.certificate.clone().filter(|path| path.to_str().is_some()),
            table: table.filter(|path| path.to_str().is_some()),
            commands: self.commands.to_vec(),
            version: VERSION.into(),
            part: self.site.peers.part,
            state,
            checkpoint_id: self.checkpoint_id.get(),
            earlier,
        };
        if state.is_done(request.settings.max_depth) {
            run.postpone_deletion();
        }
        if state.checkpoint.is_none() && files.is_empty() && state.usage.seconds < QUICK_SECONDS {
            run.commit_lazily(&manifest)?;
        } else {
            run.commit(&manifest, files)?;
        }
        self.has_checkpoint.set(state.checkpoint.is_some());
        Ok(())
    }
}

impl SearchHost<Checkpoint> for Session<'_> {
    fn progress(&self) -> &Progress {
        &self.monitor.progress
    }

    fn peers(&self) -> &Peers {
        self.site.peers
    }

    fn is_short_of_disk(&self) -> bool {
        self.site.run.held_bytes() > self.site.run.data_budget() / COMMITTED_BUDGET_SHARE
    }

    fn usage(&self) -> Usage {
        self.monitor.usage()
    }

    fn restart(&self, proved: Option<u32>) {
        self.monitor.restart(proved);
    }

    fn layer(&self, table: &LayerTable, states: u64) {
        self.monitor.layer(table, states);
    }

    fn commit(&self, state: &RunState, files: Vec<DataFile>, began: Instant) -> Result<()> {
        let Site { run, peers } = self.site;
        if !peers.part.is_single_process() {
            let earlier = Manifest::read(run.view())?.state;
            let earlier_id = self.checkpoint_id.replace(recovery::new_checkpoint_id(peers)?);
            self.save(
                state,
                Some((earlier_id, &earlier)),
                [run.files().all(), files.clone()].concat(),
            )?;
            peers.barrier()?;
        }
        self.save(state, None, files)?;
        let (layers, seconds) = (state.table.layers.len(), began.elapsed().as_secs_f64());
        self.monitor.note(&format!("checkpoint of {layers} layers, which took {seconds:.2} s"));
        Ok(())
    }
}
