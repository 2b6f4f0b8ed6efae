//! `strata info`

use std::path::PathBuf;

use indicatif::BinaryBytes;
use serde_json::json;

use super::options::{MachineOptions, SearchOptions};
use super::output::{FactsOutput, complain};
use super::puzzle::{GoalOptions, PuzzleOptions};
use super::{Answer, Failures, hidden};
use crate::error::Result;
use crate::job::{self, EngineKind, Job, Plan, Planner, Question};
use crate::machine::Resources;
use crate::machine::stop::Stop;
use crate::puzzles::Puzzle;
use crate::store;

#[derive(clap::Args)]
#[command(
    mut_arg("count_sets", hidden),
    after_help = "It warns of a job that will not fit this machine.

Examples:
  strata info tiles:2x7 --memory 4GiB
  strata info tiles:5x5 --max-depth 24"
)]
pub struct Info {
    #[command(flatten)]
    puzzle: PuzzleOptions,

    /// Plan for a count that stops after this depth
    #[arg(long, value_name = "D")]
    max_depth: Option<u32>,

    /// Plan for a proof of this bound instead of a count
    #[arg(long, value_name = "B", conflicts_with = "max_depth")]
    bound: Option<u32>,

    /// Plan for a run on the disk of this folder
    #[arg(long, value_name = "DIR")]
    run: Option<PathBuf>,

    #[command(flatten)]
    search: SearchOptions,

    #[command(flatten)]
    machine: MachineOptions,

    #[command(flatten)]
    output: FactsOutput,
}

impl Info {
    pub fn run(self, stop: &Stop) -> Result<Answer> {
        let selection = self.puzzle.select(GoalOptions::default(), &self.search)?;
        let resources = self.machine.settings().resources();
        selection.check_paths(&[("--output", self.output.destination.path())], None, None)?;
        let place = self.run.clone().map_or_else(|| store::default_path(""), Ok)?;
        let (engine, max_depth, disk) =
            (self.search.engine(), self.max_depth, job::available_disk(&place)?);
        selection.each(stop, &self.output.destination, Failures::ExitOne, |puzzle| {
            let job =
                self.search.job(puzzle, self.bound.map_or(Question::Count, Question::Prove))?;
            let plan =
                Planner { puzzle, job: &job, engine, max_depth, resources, disk }.estimate()?;
            let warnings = job::warnings(&job, self.max_depth, puzzle, &plan, &place, resources)?;
            warnings.iter().for_each(|warning| complain(&format!("warning: {warning}")));
            show(puzzle, job, &plan, &warnings, &self.output)
        })
    }
}

fn show(
    puzzle: &dyn Puzzle,
    job: Job,
    plan: &Plan,
    warnings: &[String],
    output: &FactsOutput,
) -> Result<Answer> {
    let (states, tables) = (plan.states.as_ref().map(ToString::to_string), puzzle.bound_needs());
    let order = puzzle.group_order().map(|order| order.to_string());
    let object = json!({
        "puzzle": job.puzzle.name,
        "states": states,
        "group_order": order,
        "engine": plan.engine,
        "memory_bytes": plan.memory_bytes,
        "disk_bytes": plan.disk_bytes,
        "table_bytes": tables.disk,
        "warnings": warnings,
    });

    let (memory, disk) = (BinaryBytes(plan.memory_bytes), plan.disk_bytes.map(BinaryBytes));
    let (memory, disk) = match (plan.engine, disk) {
        (EngineKind::Dense, Some(disk)) => (memory.to_string(), format!("up to {disk}")),
        (_, disk) => {
            let unknown = if states.is_some() { "more than any disk holds" } else { "unknown" };
            let disk = disk.map_or(unknown.into(), |disk| format!("roughly {disk}"));
            (format!("up to {memory}, as --memory allows"), disk)
        }
    };
    let mut lines = vec![
        ("puzzle", job.puzzle.name),
        ("states", states.unwrap_or("unknown".into())),
        ("engine", plan.engine.name().into()),
        ("memory", memory),
        ("disk", disk),
    ];
    if let Some(order) = order {
        lines.insert(2, ("group order", order));
    }
    if tables.disk > 0 {
        let (disk, memory) =
            (BinaryBytes(tables.disk), BinaryBytes(Resources::memory_for(tables.build_memory)));
        lines.push((
            "tables",
            format!("{disk} in the cache for the lower bound, built once in {memory} of memory"),
        ));
    }
    output.facts_of(puzzle.definition(), object, lines)?;
    Ok(Answer::YES)
}
