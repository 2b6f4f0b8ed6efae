//! `strata info`

use std::path::PathBuf;

use indicatif::BinaryBytes;
use serde_json::json;

use super::exit::{Exit, Result};
use super::input::Inputs;
use super::options::{ClassesOption, DiskOption, MachineOptions, SearchOptions, hidden};
use super::output::FactsOutput;
use super::selection::{CountedOptions, PuzzleArguments};
use super::signals::Stop;
use super::terminal::{warn, with_flags};
use crate::{Engine, Problem};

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
    puzzle: PuzzleArguments,

    /// Plan for a count that stops after this depth
    #[arg(long, value_name = "D")]
    max_depth: Option<u32>,

    #[command(flatten)]
    counted: CountedOptions,

    #[command(flatten)]
    classes: ClassesOption,

    /// Plan for a proof of this bound instead of a count
    #[arg(long, value_name = "B", conflicts_with_all = ["max_depth", "classes", "to_goal", "matching"])]
    bound: Option<u32>,

    /// Plan for a run on the disk of this folder
    #[arg(long, value_name = "DIR")]
    run: Option<PathBuf>,

    #[command(flatten)]
    search: SearchOptions,

    #[command(flatten)]
    machine: MachineOptions,

    #[command(flatten)]
    disk: DiskOption,

    #[command(flatten)]
    output: FactsOutput,
}

impl Info {
    pub fn run(self, stop: &Stop) -> Result<Exit> {
        let selection = self.puzzle.select(
            self.counted.goals(),
            &self.search,
            Inputs::new(self.machine.memory, None),
        )?;
        selection.check_paths(&[("--output", self.output.destination.path())], None, None)?;
        let mut options = self.machine.options();
        options.engine = self.search.engine();
        options.disk = self.disk.disk;
        options.directory = self.run.clone();
        selection.each(stop, &self.output.destination, |problem| {
            let count_sets = self.search.count_sets;
            let count = || {
                self.counted
                    .add_to(self.classes.count(problem))
                    .options(options.clone())
                    .count_sets(count_sets)
            };
            let info = match (self.bound, self.max_depth) {
                (Some(bound), _) => {
                    problem.prove(bound).options(options.clone()).count_sets(count_sets).info()
                }
                (None, Some(depth)) => count().max_depth(depth).info(),
                (None, None) => count().info(),
            };
            show(problem, info?, &self.output)
        })
    }
}

fn show(problem: &Problem, info: crate::Info, output: &FactsOutput) -> Result<Exit> {
    info.warnings.iter().for_each(|warning| warn(warning));
    let engine = if info.method.is_some() { "depth-first" } else { info.engine.name() };
    let object = json!({
        "puzzle": problem.name(),
        "states": info.states,
        "group_order": info.group_order,
        "engine": engine,
        "method": info.method.map(|method| method.to_string()),
        "why_sorted": info.why_sorted.as_deref().map(with_flags),
        "symmetry_order": info.symmetry_order,
        "array_bytes": info.array_bytes,
        "memory_bytes": info.memory_bytes,
        "disk_bytes": info.disk_bytes,
        "least_disk_bytes": info.least_disk_bytes,
        "written_bytes": info.written_bytes,
        "table_bytes": info.table_bytes,
        "warnings": Vec::from_iter(info.warnings.iter().map(|warning| with_flags(warning))),
    });

    let (memory, disk) = (BinaryBytes(info.memory_bytes), info.disk_bytes.map(BinaryBytes));
    let (memory, disk) = match (info.engine, disk) {
        (Engine::Dense, Some(disk)) => (memory.to_string(), format!("up to {disk}")),
        (_, disk) => {
            let unknown =
                if info.states.is_some() { "more than any disk holds" } else { "unknown" };
            let disk = disk.map_or(unknown.into(), |disk| format!("roughly {disk}"));
            (format!("up to {memory}, as --memory allows"), disk)
        }
    };
    let mut lines = vec![
        ("puzzle", problem.name().into()),
        ("states", info.states.unwrap_or("unknown".into())),
        ("engine", engine.into()),
    ];
    lines.extend(info.why_sorted.map(|why| ("because", with_flags(&why))));
    lines
        .extend((info.symmetry_order > 1).then(|| ("symmetries", info.symmetry_order.to_string())));
    lines.extend([("memory", memory), ("disk", disk)]);
    if let (Engine::Dense, Some(least), Some(written @ 1..)) =
        (info.engine, info.least_disk_bytes, info.written_bytes)
    {
        lines.push(("least disk", format!("{}, with --disk", BinaryBytes(least))));
        lines.push(("writes", format!("roughly {}", BinaryBytes(written))));
    }
    if let Some(order) = info.group_order {
        lines.insert(2, ("group order", order));
    }
    if info.table_bytes > 0 {
        let (disk, memory) = (BinaryBytes(info.table_bytes), BinaryBytes(info.table_memory_bytes));
        lines.push((
            "tables",
            format!("{disk} in the cache for the heuristic, built once in {memory} of memory"),
        ));
    }
    output.facts_of(problem, object, lines)?;
    Ok(Exit::YES)
}
