//! The layer loop, which both engines run under.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Checkpoint, Engine, Meter};
use crate::error::{Error, Result};
use crate::space::{Solution, Tally};
use crate::store::DataFile;

/// What a search has established.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Table {
    /// The number of states at each depth.
    pub layers: Vec<u64>,
    /// The number of classes at each depth, or nothing if no symmetry is used.
    pub classes: Vec<u64>,
    /// Some states of the last layer, or all if they are few.
    pub deepest: Vec<String>,
    /// The number of distinct keys in all layers, once counted.
    pub keys: Option<u64>,
    /// Why no layer follows, once that is known.
    pub end: Option<End>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    /// The next layer is empty.
    Exhausted,
    /// The last layer holds a goal.
    Solved(Solution),
}

impl Table {
    pub fn states(&self) -> u64 {
        self.layers.iter().sum()
    }

    /// Whether a search that stops after `max_depth` has nothing left to do.
    pub fn reaches(&self, max_depth: Option<u32>) -> bool {
        self.end.is_some() || max_depth.is_some_and(|depth| self.layers.len() > depth as usize)
    }

    /// The table as a search that stopped after `max_depth` knows it.
    pub fn up_to(mut self, max_depth: Option<u32>) -> Self {
        let layers = max_depth.map_or(usize::MAX, |depth| depth as usize + 1);
        if self.layers.len() >= layers {
            self.end = None;
        }
        if self.layers.len() > layers {
            self.layers.truncate(layers);
            self.classes.truncate(layers);
            (self.deepest, self.keys) = (Vec::new(), None);
        }
        self
    }

    pub fn push(&mut self, states: u64, classes: Option<u64>) {
        self.layers.push(states);
        self.classes.extend(classes);
        self.keys = None;
    }
}

/// What a checkpoint records of a search.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RunState {
    pub table: Table,
    /// The engine after the table's last layer. Without it a search starts from depth 0.
    pub checkpoint: Option<Checkpoint>,
    /// The time that the layers of the table took.
    pub seconds: f64,
}

pub struct Limits {
    pub max_depth: Option<u32>,
    pub checkpoint_every: Duration,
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
    /// The layers so far are void: the search begins again under this bound.
    fn raise(&self, bound: u32);
    fn layer(&self, states: u64, classes: Option<u64>);
    fn commit(&self, state: &RunState, files: Vec<DataFile>) -> Result<()>;
}

/// Advances `engine`, which stands after the layers of `state`, to the end or to the depth limit.
pub fn search(
    engine: &mut dyn Engine,
    state: &mut RunState,
    limits: &Limits,
    host: &dyn Host,
) -> Result<()> {
    let (began, seconds_before, layers_before) =
        (Instant::now(), state.seconds, state.table.layers.len());
    let commit = |engine: &mut dyn Engine, state: &mut RunState, resumable: bool| {
        if state.table.layers.len() > layers_before {
            state.table.deepest = engine.deepest()?;
            state.table.deepest.sort();
        }
        host.meter().begin("checkpoint", 0);
        let (checkpoint, files) = resumable.then(|| engine.checkpoint()).transpose()?.unzip();
        state.checkpoint = checkpoint;
        state.seconds = seconds_before + began.elapsed().as_secs_f64();
        host.commit(state, files.unwrap_or_default())
    };

    let mut last_commit = began;
    loop {
        let layer_began = Instant::now();
        let layer = engine.advance(host.meter())?;
        if let Some(bound) = layer.raised {
            state.table = Table::default();
            host.raise(bound);
        }
        let Tally { states, classes } = layer.tally;
        if states == 0 {
            state.table.end = Some(End::Exhausted);
            check_total(&state.table, limits)?;
        } else {
            let classes = engine.has_classes().then_some(classes);
            state.table.push(states, classes);
            state.table.end = layer.solution.map(End::Solved);
            host.layer(states, classes);
        }
        if state.table.reaches(limits.max_depth) {
            break;
        }
        // The next layer takes about as long as this one, and would be lost as well.
        let at_risk = last_commit.elapsed() + layer_began.elapsed();
        if engine.must_commit() || at_risk >= limits.checkpoint_every {
            commit(engine, state, true)?;
            last_commit = Instant::now();
        }
    }
    state.table.keys = engine.count_keys(host.meter())?;
    commit(engine, state, limits.keep_ended || limits.keep && state.table.end.is_none())
}

fn check_total(table: &Table, limits: &Limits) -> Result<()> {
    match (limits.known_states, table.states()) {
        (Some(known), found) if found != known => Err(Error::Inconsistent(format!(
            "the search found {found} states, but the space has {known}"
        ))),
        _ => Ok(()),
    }
}
