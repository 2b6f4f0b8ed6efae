//! A job from its description to its report: where puzzles, engines and the store are put together.

mod distances;
mod monitor;
mod plan;
mod runner;
mod sitting;
mod solve;
mod stored;
mod tables;

pub use distances::Distances;
pub use plan::{EngineKind, Plan};
pub use runner::{Order, Run};
pub use solve::solve;
pub use stored::Status;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::engine::{RunState, Table};
use crate::error::{Result, refuse};
use crate::machine::Resources;
use crate::puzzles::{Definition, Puzzle};
use crate::report::Report;

/// Everything that decides a run's result. A run directory belongs to one job.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    pub puzzle: Definition,
    /// Prove that no solution is shorter than this, instead of counting all states.
    pub bound: Option<u32>,
    /// Find a shortest solution, instead of counting all states.
    pub solve: bool,
    pub count_sets: bool,
    /// Keep every layer of a count.
    pub distances: bool,
}

impl Job {
    pub fn new(puzzle: &dyn Puzzle, bound: Option<u32>, count_sets: bool) -> Result<Self> {
        let definition = puzzle.definition().clone();
        if count_sets && !puzzle.has_sets() {
            refuse!("--count-sets does not apply to {}", definition.name);
        }
        Ok(Self { puzzle: definition, bound, solve: false, count_sets, distances: false })
    }

    pub fn is_count(&self) -> bool {
        self.bound.is_none() && !self.solve
    }

    /// The job as the beginning of its command line.
    pub fn title(&self) -> String {
        match self.bound {
            None if self.solve => format!("solve {}", self.puzzle.name),
            None => format!("count {}", self.puzzle.name),
            Some(bound) => format!("prove {} --bound {bound}", self.puzzle.name),
        }
    }

    /// The first thing in which `other` differs.
    fn difference(&self, other: &Self) -> Option<&'static str> {
        let (a, b) = (&self.puzzle, &other.puzzle);
        let differences = [
            (a.name != b.name || a.text != b.text, "puzzle"),
            (self.bound != other.bound || self.solve != other.solve, "command or --bound"),
            (a.moves != b.moves || a.no_inverses != b.no_inverses, "set of moves"),
            (a.metric != b.metric, "--metric"),
            (a.starts != b.starts, "start"),
            (a.goals != b.goals, "goal"),
            (a.symmetry != b.symmetry, "--symmetry"),
            (self.count_sets != other.count_sets, "--count-sets"),
            (self.distances != other.distances, "--distances"),
            (self != other, "set of options"),
        ];
        differences.into_iter().find_map(|(differs, name)| differs.then_some(name))
    }

    /// `puzzle` is missing for the run of another program.
    fn report(&self, puzzle: Option<&dyn Puzzle>, engine: EngineKind, table: Table) -> Report {
        let meets_bound = |solution: &crate::space::Solution| Some(solution.length) == self.bound;
        Report {
            puzzle: self.puzzle.clone(),
            bound: self.bound,
            engine: engine.name(),
            table,
            up_to_transposition: puzzle.is_some_and(Puzzle::counts_up_to_transposition),
            solution_at_bound: self
                .bound
                .and_then(|_| puzzle?.known_solution())
                .filter(meets_bound),
        }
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
    engine: EngineKind,
    settings: Settings,
    /// Whether the run was started without a directory of the user's.
    temporary: bool,
    state: State,
}
