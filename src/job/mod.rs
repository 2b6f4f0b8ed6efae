//! A job from its description to its report: where puzzles, engines and the store are put together.

mod banner;
mod certificate;
mod common;
mod cost;
#[cfg(test)]
mod crashes;
mod distances;
mod forecast;
#[cfg(test)]
mod fuzz;
mod growth;
mod method;
mod monitor;
mod order;
mod plan;
mod room;
mod runner;
mod sitting;
mod solve;
mod stored;
mod tables;
mod verify;

pub use distances::Distances;
pub use method::Method;
pub use monitor::Activity;
pub use order::{Order, Verbosity};
pub use plan::{EngineKind, Plan, Planner};
pub use room::{available_disk, warnings};
pub use runner::Run;
pub use solve::{certify, making, solve};
pub use stored::Status;
pub use verify::Verdict;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cluster::Part;
use crate::engine::{RunState, Table};
use crate::error::{Result, refuse};
use crate::machine::usage::Usage;
use crate::machine::{MAX_THREADS, Resources};
use crate::puzzles::{Definition, Puzzle};
use crate::report::{Making, Report};
use crate::space::Solution;
use crate::store::RunView;
use common::Stamp;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Everything that decides a run's result. A run directory belongs to one job.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    pub puzzle: Definition,
    pub question: Question,
    pub count_sets: bool,
    /// Keep every layer of a count.
    pub distances: bool,
    /// A solution that meets the bound of a proof, for its certificate.
    pub solution: Option<Solution>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// How many states are at each distance?
    Count,
    /// Is no solution shorter than this?
    Prove(u32),
    /// What is a shortest solution?
    Solve,
    /// Which level of each size is the hardest?
    Records,
}

impl Job {
    pub fn new(puzzle: &dyn Puzzle, question: Question) -> Result<Self> {
        let definition = puzzle.definition().clone();
        if puzzle.family().is_some() != (question == Question::Records) {
            refuse!("`{}` is for `strata records`; give a file of levels", definition.name);
        }
        Ok(Self {
            puzzle: definition,
            question,
            count_sets: false,
            distances: false,
            solution: None,
        })
    }

    pub fn is_count(&self) -> bool {
        self.question == Question::Count
    }

    pub fn bound(&self) -> Option<u32> {
        if let Question::Prove(bound) = self.question { Some(bound) } else { None }
    }

    /// The job as the beginning of its command line.
    pub fn title(&self) -> String {
        let level = self.puzzle.level.map(|level| format!(" --level {level}"));
        let puzzle = format!("{}{}", self.puzzle.name, level.unwrap_or_default());
        match self.question {
            Question::Count => format!("count {puzzle}"),
            Question::Prove(bound) => format!("prove {puzzle} --bound {bound}"),
            Question::Solve => format!("solve {puzzle}"),
            Question::Records => format!("records {puzzle}"),
        }
    }

    /// A checksum of the whole job.
    fn fingerprint(&self) -> u32 {
        crc32fast::hash(&serde_json::to_vec(self).expect("plain data"))
    }

    /// All that the job consists of, by the names that users know.
    fn facets(&self) -> [(&'static str, Value); 14] {
        let puzzle = &self.puzzle;
        [
            ("puzzle", json!([puzzle.name, puzzle.text])),
            ("command or --bound", json!(self.question)),
            ("set of moves", json!([puzzle.moves, puzzle.no_inverses])),
            ("--certificate", json!(puzzle.certified)),
            ("--metric", json!(puzzle.metric)),
            ("--grid", json!(puzzle.grid)),
            ("--boxes", json!(puzzle.boxes)),
            ("start", json!(puzzle.starts)),
            ("goal", json!(puzzle.goals)),
            ("--symmetry", json!(puzzle.symmetry)),
            ("--heuristic", json!(puzzle.heuristic)),
            ("--count-sets", json!(self.count_sets)),
            ("--distances", json!(self.distances)),
            ("set of options", json!(self.fingerprint())),
        ]
    }

    /// The first thing in which `other` differs.
    fn difference(&self, other: &Self) -> Option<&'static str> {
        let mut pairs = self.facets().into_iter().zip(other.facets());
        (self != other).then(|| pairs.find(|(a, b)| a != b).map_or("set of options", |(a, _)| a.0))
    }

    /// A solution that a proof of the bound makes optimal.
    fn solution_at_bound(&self, puzzle: &dyn Puzzle) -> Option<Solution> {
        let bound = self.bound()?;
        self.solution
            .clone()
            .or_else(|| puzzle.known_solution())
            .filter(|solution| solution.length == bound)
    }

    /// The order of the symmetry group that the search uses.
    fn symmetry_order(&self, puzzle: &dyn Puzzle, engine: Option<EngineKind>) -> usize {
        if engine == Some(EngineKind::Sorted) { puzzle.symmetry_order(!self.is_count()) } else { 1 }
    }

    /// `puzzle` is missing for the run of another program.
    fn report(
        &self,
        puzzle: Option<&dyn Puzzle>,
        engine: Option<EngineKind>,
        table: Table,
        making: Making,
    ) -> Report {
        Report {
            puzzle: self.puzzle.clone(),
            bound: self.bound(),
            is_records: self.question == Question::Records,
            engine: engine_name(engine, self.question),
            generators: puzzle.map(Puzzle::generators).unwrap_or_default(),
            symmetry_order: puzzle.map_or(1, |puzzle| self.symmetry_order(puzzle, engine)),
            table,
            making,
            up_to_transposition: puzzle.is_some_and(Puzzle::counts_up_to_transposition),
            solution_at_bound: puzzle.and_then(|puzzle| self.solution_at_bound(puzzle)),
        }
    }
}

/// IDA* and `records` use neither of the engines that users choose between.
pub fn engine_name(engine: Option<EngineKind>, question: Question) -> &'static str {
    match engine {
        Some(engine) => engine.name(),
        None if question == Question::Solve => "depth-first",
        None => "survey",
    }
}

/// What may change between the sittings of a run. `None` is the default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub max_depth: Option<u32>,
    pub memory: Option<u64>,
    pub threads: Option<usize>,
    pub checkpoint_every: Option<Duration>,
}

impl Settings {
    /// These settings, with `earlier` ones where none is given.
    pub fn or(self, earlier: Self) -> Self {
        Self {
            max_depth: self.max_depth.or(earlier.max_depth),
            memory: self.memory.or(earlier.memory),
            threads: self.threads.or(earlier.threads),
            checkpoint_every: self.checkpoint_every.or(earlier.checkpoint_every),
        }
    }

    pub fn resources(&self) -> Resources {
        Resources::new(self.memory, self.threads)
    }
}

/// What a run's manifest holds, beside its list of files.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Manifest<State = RunState> {
    job: Job,
    engine: Option<EngineKind>,
    /// How a solve searches.
    #[serde(default)]
    method: Option<Method>,
    /// For a puzzle that is a program's own: a number of layers, and its behaviour checksum on them.
    #[serde(default)]
    behaviour: Option<(usize, u32)>,
    settings: Settings,
    /// Whether the run was started without a directory of the user's.
    temporary: bool,
    /// Where the certificate was last to go.
    certificate: Option<PathBuf>,
    /// The command lines that have worked on it, and the version of the last.
    commands: Vec<String>,
    version: String,
    part: Part,
    state: State,
    /// Among several processes: the stamp of `state`, and the checkpoint before it until all have this one.
    stamp: Stamp,
    earlier: Option<(Stamp, State)>,
}

impl Manifest {
    /// True if the puzzle's code has changed since this run used it.
    fn behaves_differently(&self, puzzle: &dyn Puzzle) -> bool {
        self.behaviour
            .is_some_and(|(layers, stored)| puzzle.behaviour_checksum(layers) != Some(stored))
    }

    /// Refuses what no run can have written, although its checksum is right.
    fn checked(self, view: &RunView) -> Result<Self> {
        let is_sound = |RunState { table, checkpoint, .. }: &RunState| {
            let is_in_step = checkpoint.as_ref().is_none_or(|saved| saved.follows(table));
            is_in_step && (!table.layers.is_empty() || table.end.is_none() || !self.job.is_count())
        };
        let has_threads = self.settings.threads.is_none_or(|n| (1..=MAX_THREADS).contains(&n));
        if has_threads
            && is_sound(&self.state)
            && self.earlier.iter().all(|(_, state)| is_sound(state))
        {
            return Ok(self);
        }
        Err(view.bad_manifest("it contradicts itself"))
    }
}

/// The layers since the last checkpoint.
#[derive(Serialize, Deserialize)]
struct Progress {
    /// The job's fingerprint.
    job: u32,
    table: Table,
    usage: Usage,
    activity: Option<Activity>,
}
