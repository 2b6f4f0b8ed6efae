//! `strata resume`

use std::path::PathBuf;

use super::cluster::ClusterOptions;
use super::options::{CertificateOption, SittingOptions};
use super::output::SOLUTION_FORMATS;
use super::{Answer, Output};
use crate::error::Result;
use crate::job::{Order, Question};
use crate::machine::stop::Stop;

#[derive(clap::Args)]
#[command(after_help = "An option that is left out keeps the value that the run last had.

Examples:
  strata resume five
  strata resume five --max-depth 22 --threads 8")]
pub struct Resume {
    /// The run's folder
    run: PathBuf,

    /// Stop after this depth
    #[arg(long, value_name = "D")]
    max_depth: Option<u32>,

    /// For a solution: show the board after each move
    #[arg(long)]
    boards: bool,

    #[command(flatten)]
    certificate: CertificateOption,

    #[command(flatten)]
    sitting: SittingOptions,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    cluster: ClusterOptions,
}

impl Resume {
    pub fn run(self, stop: &Stop) -> Result<Answer> {
        self.sitting.watch(stop)?;
        let cluster = self.cluster.read()?;
        let run = self.cluster.folder(self.run, cluster.as_deref());
        let order = Order {
            cluster,
            command: Some(super::command_line()),
            ..Order::resume(&run, self.sitting.settings(self.max_depth), stop)?
        };
        let puzzle = order.job.puzzle.clone().open()?;
        let order = self.certificate.add_to(order, &*puzzle)?;
        if order.job.question == Question::Solve {
            return super::solve::deliver(
                &order,
                &*puzzle,
                self.boards,
                &self.output.into_facts(SOLUTION_FORMATS)?,
            );
        }
        super::search(&order, &*puzzle, &self.output)
    }
}
