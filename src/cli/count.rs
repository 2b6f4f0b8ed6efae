//! `strata count`

use super::cluster::ClusterOptions;
use super::options::{EachLimitOption, RunOptions, SearchOptions};
use super::puzzle::{GoalOptions, PuzzleOptions};
use super::{Answer, Failures, Output};
use crate::error::Result;
use crate::job::{Job, Order, Question};
use crate::machine::stop::Stop;

#[derive(clap::Args)]
#[command(mut_arg("each_limit", |limit| limit.conflicts_with_all(["hosts", "slurm"])), after_help = "Examples:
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
    limit: EachLimitOption,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    cluster: ClusterOptions,
}

impl Count {
    pub fn run(self, stop: &Stop) -> Result<Answer> {
        self.run.sitting.watch(stop)?;
        let selection = self.puzzle.select(GoalOptions::default(), &self.search)?;
        let cluster = self.cluster.read_for(&selection)?;
        if cluster.as_ref().is_none_or(|cluster| cluster.part().index == 0) {
            self.output.check_for(&selection)?;
        }
        self.output.check_scale()?;
        let outputs = [("--output", self.output.destination.path())];
        selection.check_paths(&outputs, self.cluster.hosts_file(), self.run.path())?;
        selection.each(stop, &self.output.destination, Failures::ExitOne, |puzzle| {
            let job =
                Job { distances: self.distances, ..self.search.job(puzzle, Question::Count)? };
            let order = self.run.order(job, self.search.engine(), self.max_depth, stop);
            let order = Order { give_up_after: self.limit.each_limit, ..order };
            let order = self.cluster.add_to(order, cluster.clone());
            super::search(&selection.place(order), puzzle, &self.output)
        })
    }
}
