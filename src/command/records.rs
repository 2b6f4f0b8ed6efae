//! `strata records`

use super::exit::{Exit, Result};
use super::options::RunOptions;
use super::output::Output;
use super::paths;
use super::signals::Stop;
use crate::HardestLevels;

#[derive(clap::Args)]
#[command(
    mut_arg("diameters", super::options::hidden),
    after_help = "Examples:
  strata records sokoban --cells 12
  strata records sokoban --cells 13 --metric pushes --format csv
  strata records sokoban --cells 15 --grid hex --boxes 1 --run hex"
)]
pub struct Records {
    /// The kind of level
    #[arg(value_parser = ["sokoban"])]
    family: String,

    /// The most floor cells. A later command with a higher number continues the same --run
    #[arg(long, value_name = "N")]
    cells: u32,

    /// The most boxes [default: any number]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..))]
    boxes: Option<u32>,

    /// What costs 1: `moves` (default) or `pushes`
    #[arg(long)]
    metric: Option<String>,

    /// The lattice: `square` (default) or `hex`
    #[arg(long)]
    grid: Option<String>,

    #[command(flatten)]
    run: RunOptions,

    #[command(flatten)]
    output: Output,
}

impl Records {
    pub fn run(self, stop: &Stop) -> Result<Exit> {
        self.run.session.watch(stop)?;
        self.output.prepare(false)?;
        paths::check_distinct(
            &[("--output", self.output.destination.path())],
            &[],
            self.run.path(),
        )?;
        self.output.destination.check()?;
        let options = self.run.options(stop, None);
        let mut search = HardestLevels::sokoban(self.cells).options(options.clone());
        if let Some(boxes) = self.boxes {
            search = search.boxes(boxes);
        }
        if let Some(metric) = &self.metric {
            search = search.metric(metric);
        }
        if let Some(grid) = &self.grid {
            search = search.grid(grid);
        }
        let table = search.run_pending()?;
        let exit = self.output.result(&table, &self.family, &options)?;
        stop.finish(table, exit, false)
    }
}
