//! `strata prove`

use super::options::{GoalOptions, PuzzleOptions, RunOptions, SearchOptions};
use super::{Answer, Output};
use crate::error::Result;

#[derive(clap::Args)]
#[command(
    after_help = "If there is a shorter solution, a shortest one is printed and the exit status is 1.

Examples:
  strata prove crystal --bound 93 --memory 2GiB
  strata prove tiles:3x3 --start 647/85-/321 --bound 31"
)]
pub struct Prove {
    #[command(flatten)]
    puzzle: PuzzleOptions,

    #[command(flatten)]
    goals: GoalOptions,

    /// The number of moves that every solution is claimed to need
    #[arg(long, value_name = "B")]
    bound: u32,

    #[command(flatten)]
    search: SearchOptions,

    #[command(flatten)]
    run: RunOptions,

    #[command(flatten)]
    output: Output,
}

impl Prove {
    pub fn run(self) -> Result<Answer> {
        let puzzle = self.puzzle.open(self.goals, &self.search)?;
        let job = self.search.job(&*puzzle, Some(self.bound))?;
        super::search(&self.run.order(job, &self.search, None), &*puzzle, &self.output)
    }
}
