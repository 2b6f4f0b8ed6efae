//! Carries a job out in its run directory.

use std::path::Path;
use std::time::{Duration, Instant};

use num_traits::ToPrimitive;

use super::forecast::Horizon;
use super::monitor::Monitor;
use super::sitting::Sitting;
use super::{Order, Plan, VERSION, common, room, solve};
use crate::cluster::Peers;
use crate::engine::{End, RunState, Site};
use crate::error::{Result, refuse};
use crate::machine::Resources;
use crate::puzzles::Puzzle;
use crate::report::{Making, Report};
use crate::store::{self, RunDir, RunView};

/// A process that was just killed holds its lock until its memory has been freed.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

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
        let (mut commands, mut version) = stored.as_ref().map_or_else(Default::default, |stored| {
            (stored.commands.clone(), stored.version.clone())
        });
        let site = Site { run: &directory, peers };
        let (stamp, mut state) = match common::settle(site, stored, |state| {
            state.checkpoint.is_some() || is_done(state)
        })? {
            Some(common) => common,
            None if !peers.any(!order.is_temporary())? => Default::default(),
            None => return Err(peers.refusal(format!(
                "the processes have no checkpoint in common: one of their folders, such as {}, is new or of another run",
                path.display()
            ))),
        };

        if !is_done(&state) {
            let plan = early.map_or_else(|| order.plan(puzzle, engine, path, resources), Ok)?;
            engine = puzzle.family().is_none().then(|| plan.engine());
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
                    resources,
                    site,
                    stamp: stamp.into(),
                    commands: &commands,
                    known_states: states,
                    monitor,
                };
                sitting.monitor.watch(|| sitting.search(puzzle, plan, &mut state))
            });
            result.map_err(|error| room::explain(error, path, exact, &state.table))?;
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
