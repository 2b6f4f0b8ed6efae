//! `strata prove`

use super::cluster::ClusterOptions;
use super::options::{CertificateOption, RunOptions, SearchOptions};
use super::puzzle::{GoalOptions, PuzzleOptions};
use super::{Answer, Output, hidden};
use crate::error::Result;
use crate::job::Question;
use crate::machine::stop::Stop;

#[derive(clap::Args)]
#[command(
    mut_arg("engine", hidden),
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
    certificate: CertificateOption,

    #[command(flatten)]
    search: SearchOptions,

    #[command(flatten)]
    run: RunOptions,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    cluster: ClusterOptions,
}

impl Prove {
    pub fn run(mut self, stop: &Stop) -> Result<Answer> {
        self.run.sitting.watch(stop)?;
        self.goals.certified = self.certificate.is_wanted();
        let selection = self.puzzle.select(self.goals, &self.search)?;
        let cluster = self.cluster.read_for(&selection)?;
        if cluster.as_ref().is_none_or(|cluster| cluster.part().index == 0) {
            self.output.check_for(&selection)?;
        }
        self.certificate.check_for(&selection)?;
        selection.each(stop, &self.output.destination, |puzzle| {
            let job = self.search.job(puzzle, Question::Prove(self.bound))?;
            let order = self.run.order(job, self.search.engine(), None, stop);
            let order = self.certificate.add_to(order, puzzle)?;
            let order = self.cluster.add_to(order, cluster.clone());
            super::search(&selection.place(order)?, puzzle, &self.output)
        })
    }
}
