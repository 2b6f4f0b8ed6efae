//! `strata resume`

use std::path::PathBuf;

use strata::{Resumed, RunDir, Task};

use super::cluster::ClusterOptions;
use super::exit::{Exit, Result, refuse};
use super::options::{CertificateOption, SessionOptions, prints_result};
use super::output::{Output, SOLUTION_FORMATS};
use super::signals::Stop;
use super::{paths, solve};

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
    session: SessionOptions,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    cluster: ClusterOptions,
}

impl Resume {
    pub fn is_of_a_count(&self) -> bool {
        RunDir::open(&self.run).is_ok_and(|run| run.is_count())
    }

    pub fn run(self, stop: &Stop) -> Result<Exit> {
        self.session.watch(stop)?;
        let cluster = self.cluster.read()?;
        let path = cluster.as_ref().map_or(self.run.clone(), |cluster| cluster.folder(&self.run));
        let options = self.session.options(stop, cluster);
        let mut run = RunDir::open(&path)?.options(options.clone());
        if let Some(depth) = self.max_depth {
            run = run.max_depth(depth);
        }
        if let Some(certificate) = self.certificate.path() {
            run = run.certificate(certificate);
        }

        let status = run.status()?;
        let outputs = [
            ("the certificate", self.certificate.path().or(status.certificate.as_deref())),
            ("--output", self.output.destination.path()),
        ];
        paths::check_distinct(&outputs, &[("--hosts", self.cluster.hosts_file())], Some(&path))?;
        if prints_result(&options) {
            self.output.destination.check()?;
        }
        if status.task == Task::Solve {
            let output = self.output.into_facts(SOLUTION_FORMATS)?;
            let resumed = run.resume_pending()?;
            let Resumed::Answer(answer) = &*resumed else {
                refuse!("{} now holds another job", path.display())
            };
            let exit = solve::print(answer, self.boards, &output)?;
            return solve::finish(resumed, exit, stop, false);
        }
        if self.boards {
            refuse!("--boards applies only to the run of a solve");
        }
        self.output.check_scale()?;
        let resumed = run.resume_pending()?;
        let exit = match &*resumed {
            Resumed::Table(table) => self.output.result(table, &status.puzzle, &options)?,
            Resumed::Proof(proof) => self.output.proof(proof, &status.puzzle, &options)?,
            _ => refuse!("{} now holds another job", path.display()),
        };
        stop.finish(resumed, exit, false)
    }
}
