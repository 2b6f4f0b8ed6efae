//! `strata resume`

use std::path::PathBuf;

use super::cluster::ClusterOptions;
use super::options::{CertificateOption, SittingOptions};
use super::output::SOLUTION_FORMATS;
use super::{Answer, Output, paths};
use crate::error::{Result, refuse};
use crate::job::{Order, Question, Status};
use crate::machine::stop::Stop;
use crate::store::RunView;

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
    /// True if the run counts states or levels. Its log says so even if its manifest is damaged.
    pub fn is_of_a_count(&self) -> bool {
        let log = RunView::new(&self.run).log_head();
        match Status::of(&self.run) {
            Ok(status) => matches!(status.job.question, Question::Count | Question::Records),
            Err(_) => matches!(log.split(' ').nth(1), Some("count" | "records")),
        }
    }

    pub fn run(self, stop: &Stop) -> Result<Answer> {
        self.sitting.watch(stop)?;
        let cluster = self.cluster.read()?;
        let run = self.cluster.folder(self.run, cluster.as_deref());
        let order = Order {
            cluster,
            command: Some(super::command_line()),
            verbosity: self.sitting.progress.verbosity(),
            ..Order::resume(&run, self.sitting.settings(self.max_depth), stop)?
        };
        let puzzle = order.job.puzzle.clone().open()?;
        let order = self.certificate.add_to(order, &*puzzle)?;
        let outputs = [
            ("the certificate", order.certificate.as_deref()),
            ("--output", self.output.destination.path()),
        ];
        paths::check_distinct(&outputs, &[("--hosts", self.cluster.hosts_file())], Some(&run))?;
        if order.job.question == Question::Solve {
            return super::solve::deliver(
                &order,
                &*puzzle,
                self.boards,
                &self.output.into_facts(SOLUTION_FORMATS)?,
            );
        }
        if self.boards {
            refuse!("--boards applies only to the run of a solve");
        }
        self.output.check_scale()?;
        super::search(&order, &*puzzle, &self.output)
    }
}
