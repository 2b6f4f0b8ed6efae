//! Carries a job out in its run directory.

use std::path::Path;
use std::time::{Duration, Instant};

use num_traits::ToPrimitive;

use super::forecast::Horizon;
use super::monitor::Monitor;
use super::sitting::Sitting;
use super::{Method, Order, Plan, VERSION, common, room, solve};
use crate::cluster::Peers;
use crate::engine::{End, RunState, Site};
use crate::error::{Error, Result, refuse};
use crate::machine::Resources;
use crate::machine::stop::Cause;
use crate::puzzles::Puzzle;
use crate::report::{Making, Report};
use crate::store::{self, RunDir, RunView};

/// A process that was just killed holds its lock until its memory has been freed.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

pub(super) fn lock_patiently(view: RunView) -> Result<RunDir> {
    let began = Instant::now();
    loop {
        match RunDir::lock(view.clone())? {
            Some(run) => return Ok(run),
            None if began.elapsed() < LOCK_PATIENCE => std::thread::sleep(LOCK_PATIENCE / 50),
            None => refuse!("{} is in use by another process", view.path().display()),
        }
    }
}

/// A run that has come as far as it was asked to.
pub struct Run {
    pub report: Report,
    /// How a solve has searched.
    pub method: Option<Method>,
    /// Whether it ended at its own time limit instead.
    pub is_given_up: bool,
    directory: RunDir,
    temporary: bool,
}

impl Run {
    /// Starts or resumes the run of `order`, and takes it to its end.
    pub fn complete(order: &Order, puzzle: &dyn Puzzle) -> Result<Self> {
        let (path, part) = (order.place(puzzle)?, order.part());
        if !part.is_whole() && (order.job.distances || order.job.puzzle.certified) {
            refuse!("--distances and --certificate need all states in one process");
        }
        let resources = order.resources();
        // A job that is refused leaves no directory behind, so a new one is planned before the lock.
        let is_new = order.stored_in(&order.view(&path), puzzle)?.is_none();
        let early =
            is_new.then(|| order.plan(puzzle, order.engine, &path, resources)).transpose()?;
        let peers = order.connect()?;
        let run = Self::complete_with(order, puzzle, &path, (resources, &peers), early);
        peers.end(run.as_ref().err());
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
        let directory = match order.path {
            Some(_) => lock_patiently(order.view(path))?,
            None => store::default_run(path, |path| order.view(path))?,
        };
        let stored = order.stored_in(directory.view(), puzzle)?;
        let method = order.method(puzzle, stored.as_ref());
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
        let (mut commands, mut version) = stored.as_ref().map_or_else(Default::default, |stored| {
            (stored.commands.clone(), stored.version.clone())
        });
        let site = Site { run: &directory, peers };
        let (stamp, mut state) = match common::settle(site, stored, |state| {
            state.checkpoint.is_some() || is_done(state)
        })? {
            Some(common) => common,
            None if order.is_temporary() => Default::default(),
            None => return Err(peers.refusal(format!(
                "the processes have no checkpoint in common: one of their folders, such as {}, is new or of another run",
                path.display()
            ))),
        };

        let (mut has_checkpoint, mut is_given_up) = (state.checkpoint.is_some(), false);
        if !is_done(&state) {
            let plan = early.map_or_else(|| order.plan(puzzle, engine, path, resources), Ok)?;
            let is_breadth_first = puzzle.family().is_none() && method != Some(Method::IdaStar);
            engine = is_breadth_first.then_some(plan.engine);
            if peers.gather(engine)?.iter().any(|&other| other != engine) {
                let message =
                    "the processes chose different engines; give all the same --engine or --memory";
                return Err(peers.refusal(message.into()));
            }
            let exact = plan.disk_bytes.filter(|_| plan.dense.is_some());
            (commands, version) = (order.after(commands), VERSION.into());
            let states =
                plan.states.as_ref().filter(|_| job.is_count()).and_then(ToPrimitive::to_u64);
            let max_depth = settings.max_depth.filter(|_| job.is_count());
            let horizon =
                Horizon { max_depth, states, is_dense: plan.dense.is_some() && job.is_count() };
            let result = Monitor::new(site, order, puzzle, &state, horizon).and_then(|monitor| {
                let sitting = Sitting {
                    order,
                    engine,
                    method,
                    puzzle,
                    has_checkpoint: has_checkpoint.into(),
                    resources,
                    site,
                    stamp: stamp.into(),
                    commands: &commands,
                    known_states: states,
                    monitor,
                };
                let result = sitting.monitor.watch(|| sitting.search(plan, &mut state));
                has_checkpoint = sitting.has_checkpoint.get();
                result
            });
            match result {
                Err(Error::Stopped(Cause::ItemLimit)) => is_given_up = true,
                result => result
                    .map_err(|error| room::explain(error, order, path, exact, &state.table))?,
            }
        }

        let table = state.table.up_to(settings.max_depth);
        if let Some(End::Solved(solution)) = &table.end {
            solve::check(puzzle, solution)?;
        }
        Ok(Self {
            report: job.report(
                Some(puzzle),
                engine,
                table,
                Making { commands, version, usage: state.usage },
            ),
            method,
            is_given_up,
            directory,
            temporary: order.is_temporary() && !has_checkpoint,
        })
    }

    /// Deletes the files that the search no longer needs. Deliver the result first: this may be slow.
    pub fn clean_up(&self) -> Result<()> {
        self.directory.sweep()
    }

    /// Ends the run once its result is delivered. That deletes a default directory, unless it still
    /// holds the checkpoint of a search that was stopped.
    pub fn close(self) -> Result<Report> {
        if self.temporary {
            self.directory.delete()?;
        } else {
            self.clean_up()?;
        }
        Ok(self.report)
    }
}
