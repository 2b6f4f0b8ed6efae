//! `strata count`

use super::options::{GoalOptions, PuzzleOptions, RunOptions, SearchOptions};
use super::{Answer, Output};
use crate::error::Result;
use crate::job::Job;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  strata count tiles:3x3
  strata count tiles:3x3 --start '1 2 3/4 - 5/6 7 8' --format bfile
  strata count tiles:5x5 --max-depth 20 --memory 256MiB --run five")]
pub struct Count {
    #[command(flatten)]
    puzzle: PuzzleOptions,

    /// Stop after this depth. A kept run goes on from there when it is raised
    #[arg(long, value_name = "D")]
    max_depth: Option<u32>,

    /// Keep every state's distance, for `solve --run` and `export --layer`
    #[arg(long, requires = "run")]
    distances: bool,

    #[command(flatten)]
    search: SearchOptions,

    #[command(flatten)]
    run: RunOptions,

    #[command(flatten)]
    output: Output,
}

impl Count {
    pub fn run(self) -> Result<Answer> {
        let puzzle = self.puzzle.open(GoalOptions::default(), &self.search)?;
        let job = Job { distances: self.distances, ..self.search.job(&*puzzle, None)? };
        super::search(&self.run.order(job, &self.search, self.max_depth), &*puzzle, &self.output)
    }
}
