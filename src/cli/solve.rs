//! `strata solve`

use std::path::PathBuf;
use std::time::Instant;

use super::options::{CertificateOption, EachLimitOption, RunOptions, SearchOptions, narrator};
use super::output::{FactsOutput, SOLUTION_FORMATS, formats};
use super::puzzle::{GoalOptions, PuzzleOptions};
use super::{Answer, Failures, hidden};
use crate::error::Result;
use crate::job::{self, Method, Order, Question};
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

    /// Solve each position of this file, or - for standard input: a ksolve .scr file, or a state or
    /// moves from the start on each line
    #[arg(long, value_name = "FILE", conflicts_with = "after")]
    batch: Option<PathBuf>,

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
    limit: EachLimitOption,

    #[command(flatten)]
    output: FactsOutput,
}

impl Solve {
    pub fn run(self, stop: &Stop) -> Result<Answer> {
        self.run.sitting.watch(stop)?;
        let insists_on_heuristic = self.goals.heuristic.is_some();
        let mut selection = self.puzzle.select(self.goals, &self.search)?;
        if let Some(path) = &self.batch {
            selection = selection.into_batch(path)?;
        }
        self.output.check_for(&selection)?;
        self.certificate.check_for(&selection)?;
        let outputs = [
            ("--certificate", self.certificate.path()),
            ("--output", self.output.destination.path()),
        ];
        selection.check_paths(&outputs, None, self.run.path())?;
        selection.each(stop, &self.output.destination, Failures::ExitThree, |puzzle| {
            let job = self.search.job(puzzle, Question::Solve)?;
            let order = Order {
                insists_on_heuristic,
                give_up_after: self.limit.each_limit,
                ..self.run.order(job, self.search.engine(), None, stop)
            };
            let order = self.certificate.add_to(order, puzzle)?;
            deliver(&selection.place(order), puzzle, self.boards, &self.output)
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
    let say = narrator(order.verbosity);
    let (outcome, run) = job::solve(order, puzzle, &say)?;
    let method = run.as_ref().and_then(|run| run.method);
    if output.format == Format::Html {
        output
            .destination
            .deliver(&outcome.page(puzzle, &job::making(order, run.as_ref(), began))?, false)?;
    } else {
        let (mut object, lines) = outcome.facts(boards.then_some(puzzle))?;
        object["goals"] = puzzle.definition().goals.clone().into();
        object["method"] = method.map(Method::name).into();
        object["heuristic"] = method.and_then(|method| method.heuristic(puzzle)).into();
        output.facts_of(puzzle.definition(), object, lines)?;
    }
    if let Outcome::GivenUp { .. } = outcome {
        return super::close(order, run, Answer::GIVEN_UP);
    }
    // The run that found the solution is kept until its certificate is written too.
    if let Some(path) = &order.certificate {
        run.as_ref().map(job::Run::clean_up).transpose()?;
        job::certify(order, &outcome, method, path, &say)?;
    }
    super::close(order, run, Answer::of(matches!(outcome, Outcome::Solved(_))))
}
