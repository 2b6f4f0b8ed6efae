//! `strata solve`

use super::Answer;
use super::options::{GoalOptions, PuzzleOptions, RunOptions, SearchOptions};
use super::output::{FactsOutput, complain};
use crate::error::Result;
use crate::job::{self, Job, Order};
use crate::puzzles::Puzzle;
use crate::report::Outcome;

#[derive(clap::Args)]
#[command(
    after_help = "If there is no solution, the reason is printed and the exit status is 1. If --run names a count
that was made with --distances, the solution is looked up there.

Examples:
  strata solve tiles:4x4 --start '14 13 15 7/11 12 9 5/6 0 2 1/4 8 10 3'
  strata solve cube2 --after \"R U F' U2 R'\"
  strata solve hanoi:4x8 --goal 44444444"
)]
pub struct Solve {
    #[command(flatten)]
    puzzle: PuzzleOptions,

    #[command(flatten)]
    goals: GoalOptions,

    #[command(flatten)]
    search: SearchOptions,

    #[command(flatten)]
    run: RunOptions,

    #[command(flatten)]
    output: FactsOutput,
}

impl Solve {
    pub fn run(self) -> Result<Answer> {
        let puzzle = self.puzzle.open(self.goals, &self.search)?;
        let job = Job { solve: true, ..self.search.job(&*puzzle, None)? };
        deliver(&self.run.order(job, &self.search, None), &*puzzle, &self.output)
    }
}

pub fn deliver(order: &Order, puzzle: &dyn Puzzle, output: &FactsOutput) -> Result<Answer> {
    output.destination.check()?;
    let (outcome, run) = job::solve(order, puzzle, &complain)?;
    output.facts(&outcome.json(), &outcome.lines())?;
    run.map(job::Run::close).transpose()?;
    Ok(if matches!(outcome, Outcome::Solved(_)) { Answer::Yes } else { Answer::No })
}
