//! `strata prove`

use super::cluster::ClusterOptions;
use super::options::{CertificateOption, EachLimitOption, RunOptions, SearchOptions};
use super::puzzle::{GoalOptions, PuzzleOptions};
use super::{Answer, Failures, Output, hidden};
use crate::error::Result;
use crate::job::{Order, Question};
use crate::machine::stop::Stop;

#[derive(clap::Args)]
#[command(
    mut_arg("engine", hidden),
    mut_arg("each_limit", |limit| limit.conflicts_with_all(["hosts", "slurm"])),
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
    limit: EachLimitOption,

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
        self.output.check_scale()?;
        let outputs = [
            ("--certificate", self.certificate.path()),
            ("--output", self.output.destination.path()),
        ];
        selection.check_paths(&outputs, self.cluster.hosts_file(), self.run.path())?;
        selection.each(stop, &self.output.destination, Failures::ExitThree, |puzzle| {
            let job = self.search.job(puzzle, Question::Prove(self.bound))?;
            let order = self.run.order(job, self.search.engine(), None, stop);
            let order = self.certificate.add_to(order, puzzle)?;
            let order = Order { give_up_after: self.limit.each_limit, ..order };
            let order = self.cluster.add_to(order, cluster.clone());
            super::search(&selection.place(order), puzzle, &self.output)
        })
    }
}
