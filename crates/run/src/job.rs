//! A job: everything that decides a run's result.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strata_core::error::{Result, refuse};
use strata_core::layer_table::LayerTable;
use strata_core::space::{Memo, Solution, Wanted};
use strata_engines::search::Method;
use strata_kit::{Definition, Encoding, Instance};
use strata_report::{Provenance, Report};

use super::stored_definition::StoredDefinition;

/// A way to store the states of a search.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Engine {
    /// Arrays with a bit for every rank.
    Dense,
    /// Sorted, compressed files of the states that were reached.
    Sorted,
}

impl Engine {
    /// `dense` or `sorted`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dense => "dense",
            Self::Sorted => "sorted",
        }
    }
}

/// What a run is to find out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Task {
    /// How many states are at each distance.
    Count,
    /// Whether every solution has at least this length.
    Prove(u32),
    /// A shortest solution.
    Solve,
    /// The hardest level of each size.
    #[serde(rename = "records")]
    HardestLevels,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Job {
    #[serde(with = "StoredDefinition")]
    pub puzzle: Definition,
    #[serde(rename = "question")]
    pub task: Task,
    pub count_sets: bool,
    /// Keep every layer of a count.
    pub distances: bool,
    /// Count the shortest solutions of a solve.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub count_solutions: bool,
    /// List all solutions of a solve that are at most so many moves longer than the shortest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extra: Option<u32>,
    /// A solution whose length equals the bound of a proof, for its certificate.
    pub solution: Option<Solution>,
}

impl Job {
    pub fn new(puzzle: &dyn Instance, task: Task) -> Result<Self> {
        let definition = Definition { slack: None, ..puzzle.definition().clone() };
        if puzzle.family().is_some() != (task == Task::HardestLevels) {
            refuse!("`{}` is for `hardest_levels()`; give a file of levels", definition.name);
        }
        Ok(Self {
            puzzle: definition,
            task,
            count_sets: false,
            distances: false,
            count_solutions: false,
            extra: None,
            solution: None,
        })
    }

    pub fn is_count(&self) -> bool {
        self.task == Task::Count
    }

    pub fn bound(&self) -> Option<u32> {
        if let Task::Prove(bound) = self.task { Some(bound) } else { None }
    }

    /// The job in a few words, of which the first is that of its task.
    pub fn title(&self) -> String {
        let level = self.puzzle.level.map(|level| format!(", level {level}"));
        let puzzle = format!("{}{}", self.puzzle.name, level.unwrap_or_default());
        match self.task {
            Task::Count => format!("count {puzzle}"),
            Task::Prove(bound) => format!("prove {puzzle}, bound {bound}"),
            Task::Solve => format!("solve {puzzle}"),
            Task::HardestLevels => format!("records {puzzle}"),
        }
    }

    /// A checksum of the whole job.
    pub fn fingerprint(&self) -> u32 {
        crc32fast::hash(&serde_json::to_vec(self).expect("plain data"))
    }

    /// Everything that decides the result, under the names that users know. A level's title is left
    /// out.
    pub fn fields(&self) -> [(&'static str, Value); 24] {
        let puzzle = &self.puzzle;
        let untitled =
            Self { puzzle: Definition { title: None, ..puzzle.clone() }, ..self.clone() };
        [
            ("puzzle", json!([puzzle.name, puzzle.text])),
            ("command or `bound()`", json!(self.task)),
            ("set of moves", json!([puzzle.moves, puzzle.no_inverses])),
            ("`cost()`", json!(puzzle.costs)),
            ("`omit()`", json!(puzzle.omit)),
            ("`subgroup()`", json!(puzzle.subgroup)),
            ("`classes()`", json!(puzzle.classes)),
            ("`certificate()`", json!(puzzle.certified)),
            ("`metric()`", json!(puzzle.metric)),
            ("`grid()`", json!(puzzle.grid)),
            ("`boxes()`", json!(puzzle.boxes)),
            ("`any_orientation()`", json!(puzzle.any_orientation)),
            ("`adjust()`", json!(puzzle.adjust)),
            ("`matching()`", json!(puzzle.matching)),
            ("`to_goal()`", json!(puzzle.to_goal)),
            ("start", json!(puzzle.starts)),
            ("goal", json!(puzzle.goals)),
            ("`count_solutions()`", json!(self.count_solutions)),
            ("`all()` or `extra()`", json!(self.extra)),
            ("`symmetry()`", json!(puzzle.symmetry)),
            ("`heuristic()`", json!(puzzle.heuristic)),
            ("`count_sets()`", json!(self.count_sets)),
            ("`distances()`", json!(self.distances)),
            ("set of options", json!(untitled)),
        ]
    }

    /// The first of the [`fields`](Self::fields) in which `other` differs.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        self.fields().into_iter().zip(other.fields()).find(|(a, b)| a != b).map(|(a, _)| a.0)
    }

    /// A known solution whose length equals the bound, so that the proof shows it to be optimal.
    pub fn solution_at_bound(&self, puzzle: &dyn Instance) -> Option<Solution> {
        let bound = self.bound()?;
        let solution = self.solution.clone().or_else(|| puzzle.solvability().known_solution())?;
        (solution.depth() == bound).then_some(solution)
    }

    /// The order of the symmetry group that the search uses.
    pub fn symmetry_order(&self, puzzle: &dyn Instance, engine: Option<Engine>) -> usize {
        match engine {
            Some(Engine::Sorted) => puzzle.symmetry().symmetry_order(!self.is_count()),
            Some(Engine::Dense) => puzzle.symmetry().dense_symmetry_order(),
            None => 1,
        }
    }

    /// IDA*, A* and the hardest-level search use neither of the engines that users choose between.
    pub fn engine_name(&self, engine: Option<Engine>, method: Option<Method>) -> &'static str {
        match engine {
            _ if method == Some(Method::AStar) => "best-first",
            Some(engine) => engine.name(),
            None if self.task == Task::HardestLevels => "survey",
            None => "depth-first",
        }
    }

    /// The report of a run. `instance` is `None` if the puzzle cannot be opened, as when another
    /// program defines it.
    pub fn report(
        &self,
        instance: Option<Arc<dyn Instance>>,
        engine: Option<Engine>,
        table: LayerTable,
        provenance: Provenance,
    ) -> Report {
        let puzzle = instance.as_deref();
        // A proof by IDA* has a heuristic even if none was named.
        let of_trees = || {
            let puzzle = puzzle.filter(|_| self.bound().is_some() && engine.is_none())?;
            Some(puzzle.heuristics().trees(Wanted::One, &Memo::default())?.heuristic().into())
        };
        let heuristic = self.puzzle.heuristic.clone().or_else(of_trees);
        Report {
            puzzle: Definition { heuristic, ..self.puzzle.clone() },
            bound: self.bound(),
            is_hardest_levels: self.task == Task::HardestLevels,
            engine: self.engine_name(engine, None).into(),
            generators: puzzle.map(|puzzle| puzzle.notation().generators()).unwrap_or_default(),
            symmetry_order: puzzle.map_or(1, |puzzle| self.symmetry_order(puzzle, engine)),
            up_to_transposition: self.puzzle.encoding == Encoding::Transposes,
            solution_at_bound: puzzle.and_then(|puzzle| self.solution_at_bound(puzzle)),
            table: if self.puzzle.matching.is_empty() { table } else { table.of_matching_states() },
            provenance,
            instance,
        }
    }
}
