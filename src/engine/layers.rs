//! The layer loop, which all engines run under. It alone decides when to commit and when to stop.
//! Several processes decide that together, and an engine pauses in all of them or in none.

use std::time::{Duration, Instant};

use super::{Advance, End, Engine, Layer, MAX_ANTIPODES, Meter, RunState, Table};
use crate::cluster::Peers;
use crate::error::{Error, Result};
use crate::machine::usage::Usage;
use crate::store::DataFile;

/// The time between checkpoints if the user names none: at least this, and at least so many times
/// as long as the last one took, which keeps their cost to 5% even if each is twice the last.
const DEFAULT_INTERVAL: Duration = Duration::from_secs(5 * 60);
const DEFAULT_WORK_PER_COMMIT: u32 = 40;

pub struct Limits {
    pub max_depth: Option<u32>,
    pub checkpoint_every: Option<Duration>,
    /// The least time between two checkpoints within a layer.
    pub least_slice: Duration,
    /// Whether a search that stops at `max_depth` keeps what it needs to go deeper.
    pub keep: bool,
    /// Whether the engine's files outlast the end of the search too.
    pub keep_ended: bool,
    /// The number of reachable states, where theory gives it.
    pub known_states: Option<u64>,
}

/// Where a search sends what it finds.
pub trait Host {
    fn meter(&self) -> &Meter;
    fn peers(&self) -> &Peers;
    /// What the run has taken up to now.
    fn usage(&self) -> Usage;
    /// The layers so far are void, after they have `proved` a bound or been given up.
    fn again(&self, proved: Option<u32>);
    /// `table` has a new last layer, and so many `states` in all.
    fn layer(&self, table: &Table, states: u64);
    /// The work on this checkpoint `began` then.
    fn commit(&self, state: &RunState, files: Vec<DataFile>, began: Instant) -> Result<()>;
}

struct Search<'a> {
    engine: &'a mut dyn Engine,
    state: &'a mut RunState,
    limits: &'a Limits,
    host: &'a dyn Host,
    /// When the last commit ended, and how long it took.
    committed: Instant,
    commit_time: Duration,
    has_new_layer: bool,
    /// The states in all layers.
    found: u64,
}

/// Advances `engine`, which stands after the layers of `state`, to the end or to the depth limit.
pub fn search(
    engine: &mut dyn Engine,
    state: &mut RunState,
    limits: &Limits,
    host: &dyn Host,
) -> Result<()> {
    let (committed, commit_time) = (Instant::now(), Duration::ZERO);
    let found = state.table.states();
    let mut search =
        Search { engine, state, limits, host, committed, commit_time, has_new_layer: false, found };
    while !search.state.table.reaches(limits.max_depth) {
        search.state.counting_keys = false;
        let began = Instant::now();
        match search.in_slices(|engine, meter| engine.advance(meter))? {
            Advance::Layer(layer) => search.add(layer)?,
            Advance::Again { proved } => {
                (search.state.table, search.found) = (Table::default(), 0);
                host.again(proved);
            }
        }
        // The next layer takes about as long as this one, and between layers a commit is cheapest.
        let is_due = search.committed.elapsed() + began.elapsed() >= search.interval()
            || search.engine.must_commit()
            || host.meter().stop.cause().is_some();
        if host.peers().any(is_due)? && !search.state.table.reaches(limits.max_depth) {
            search.checkpoint()?;
        }
    }
    search.state.counting_keys = true;
    search.state.table.keys = search.in_slices(|engine, meter| engine.count_keys(meter))?;
    search.state.counting_keys = false;
    search.commit(limits.keep_ended || limits.keep && search.state.table.end.is_none())
}

impl Search<'_> {
    fn interval(&self) -> Duration {
        let default = || DEFAULT_INTERVAL.max(self.commit_time * DEFAULT_WORK_PER_COMMIT);
        self.limits.checkpoint_every.unwrap_or_else(default)
    }

    /// Calls `work` until it is done, with a checkpoint at each pause.
    fn in_slices<R>(&mut self, work: fn(&mut dyn Engine, &Meter) -> Result<R>) -> Result<R> {
        loop {
            let left = self.interval().saturating_sub(self.committed.elapsed());
            self.host.meter().set_due_in(left.max(self.limits.least_slice));
            match work(self.engine, self.host.meter()) {
                Err(Error::Paused) => self.checkpoint()?,
                result => return result,
            }
        }
    }

    fn add(&mut self, Layer { tally, solution, record }: Layer) -> Result<()> {
        let table = &mut self.state.table;
        if tally.states > 0 {
            table.push(tally.states, self.engine.has_classes().then_some(tally.classes), record);
            table.end = solution.map(End::Solved);
            self.has_new_layer = true;
        } else {
            table.end = Some(End::Exhausted);
        }
        let found = self.found.saturating_add(tally.states);
        self.found = found;
        match self.limits.known_states {
            Some(known) if found > known || found < known && tally.states == 0 => {
                let cause = format!("the search found {found} states, but the space has {known}");
                return Err(Error::Inconsistent(cause));
            }
            _ if tally.states > 0 => self.host.layer(table, found),
            _ => {}
        }
        Ok(())
    }

    /// Commits all work so far, and then stops if that is wanted.
    fn checkpoint(&mut self) -> Result<()> {
        let began = Instant::now();
        self.commit(true)?;
        if self.host.peers().any(self.engine.must_commit())? {
            self.commit(true)?;
        }
        self.commit_time = began.elapsed();
        let causes = self.host.peers().gather(self.host.meter().stop.cause())?;
        causes.into_iter().flatten().next().map_or(Ok(()), |cause| Err(Error::Stopped(cause)))
    }

    fn commit(&mut self, resumable: bool) -> Result<()> {
        let began = Instant::now();
        if std::mem::take(&mut self.has_new_layer) {
            self.state.table.deepest = self.host.peers().gather(self.engine.deepest()?)?.concat();
            self.state.table.deepest.sort();
            self.state.table.deepest.truncate(MAX_ANTIPODES);
        }
        self.host.meter().begin("checkpoint", 0, 0);
        let (checkpoint, files) = resumable.then(|| self.engine.checkpoint()).transpose()?.unzip();
        self.state.checkpoint = checkpoint;
        self.state.usage = self.host.usage();
        self.host.commit(self.state, files.unwrap_or_default(), began)?;
        // Its handles would keep files that the engine is done with.
        self.state.checkpoint = None;
        self.committed = Instant::now();
        Ok(())
    }
}
