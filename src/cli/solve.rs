//! `strata solve`

use std::time::Instant;

use super::options::{CertificateOption, RunOptions, SearchOptions};
use super::output::{FactsOutput, SOLUTION_FORMATS, complain, formats};
use super::puzzle::{GoalOptions, PuzzleOptions};
use super::{Answer, hidden};
use crate::error::Result;
use crate::job::{self, Order, Question};
use crate::machine::stop::Stop;
use crate::puzzles::Puzzle;
use crate::report::{Format, Outcome};

#[derive(clap::Args)]
#[command(
    mut_arg("engine", hidden),
    mut_arg("count_sets", hidden),
    mut_arg("format", |format| format.value_parser(formats(SOLUTION_FORMATS))),
    after_help = "If there is no solution, the reason is printed and the exit status is 1. If --run names a count
that was made with --distances, the solution is looked up there.

Examples:
  strata solve tiles:4x4 --start '8 4 14 2/1 15 - 9/12 3 7 11/5 10 13 6'
  strata solve cube2 --after \"R U F' U2 R'\"
  strata solve hanoi:4x8 --goal 44444444
  strata solve levels.xsb --level 3 --metric pushes"
)]
pub struct Solve {
    #[command(flatten)]
    puzzle: PuzzleOptions,

    #[command(flatten)]
    goals: GoalOptions,

    /// Show the board after each move
    #[arg(long)]
    boards: bool,

    #[command(flatten)]
    certificate: CertificateOption,

    #[command(flatten)]
    search: SearchOptions,

    #[command(flatten)]
    run: RunOptions,

    #[command(flatten)]
    output: FactsOutput,
}

impl Solve {
    pub fn run(self, stop: &Stop) -> Result<Answer> {
        self.run.sitting.watch(stop)?;
        let selection = self.puzzle.select(self.goals, &self.search)?;
        self.output.check_for(&selection)?;
        self.certificate.check_for(&selection)?;
        selection.each(stop, &self.output.destination, |puzzle| {
            let job = self.search.job(puzzle, Question::Solve)?;
            let order = self.run.order(job, self.search.engine(), None, stop);
            let order = self.certificate.add_to(order, puzzle)?;
            deliver(&selection.place(order)?, puzzle, self.boards, &self.output)
        })
    }
}

pub fn deliver(
    order: &Order,
    puzzle: &dyn Puzzle,
    boards: bool,
    output: &FactsOutput,
) -> Result<Answer> {
    output.destination.check()?;
    let began = Instant::now();
    let (outcome, run) = job::solve(order, puzzle, &complain)?;
    if output.format == Format::Html {
        output
            .destination
            .deliver(&outcome.page(puzzle, &job::making(order, run.as_ref(), began))?, false)?;
    } else {
        let (object, lines) = outcome.facts(boards.then_some(puzzle))?;
        output.facts_of(puzzle.definition(), object, lines)?;
    }
    // The run that found the solution is kept until its certificate is written too.
    if let Some(path) = &order.certificate {
        job::certify(order, &outcome, path, &complain)?;
    }
    run.map(job::Run::close).transpose()?;
    Ok(Answer::of(matches!(outcome, Outcome::Solved(_))))
}
