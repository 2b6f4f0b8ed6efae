//! `strata records`

use super::options::RunOptions;
use super::{Answer, Output, paths};
use crate::error::{Result, refuse};
use crate::job::{Job, Question};
use crate::machine::stop::Stop;
use crate::puzzles::Definition;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  strata records sokoban --cells 12
  strata records sokoban --cells 13 --metric pushes --format csv
  strata records sokoban --cells 15 --grid hex --boxes 1 --run hex")]
pub struct Records {
    /// The kind of level
    #[arg(value_parser = ["sokoban"])]
    family: String,

    /// The number of floor cells. A kept run goes on when it is raised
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
    pub fn run(self, stop: &Stop) -> Result<Answer> {
        self.run.sitting.watch(stop)?;
        self.output.check_scale()?;
        paths::check_distinct(
            &[("--output", self.output.destination.path())],
            &[],
            self.run.path(),
        )?;
        let Self { family: name, boxes, metric, grid, cells, .. } = self;
        let puzzle = Definition { name, boxes, metric, grid, ..Definition::default() }.open()?;
        let sizes = puzzle.family().expect("the argument names a family").sizes();
        let (least, most) = (sizes.start(), sizes.end());
        if !sizes.contains(&cells) {
            refuse!("--cells {cells}: a push needs {least} cells, and the limit is {most}");
        }
        let job = Job::new(&*puzzle, Question::Records)?;
        super::search(&self.run.order(job, None, Some(cells - least), stop), &*puzzle, &self.output)
    }
}
