//! `strata resume`

use std::path::PathBuf;

use super::cluster::ClusterOptions;
use super::collection::{self, NewOptions};
use super::exit::{Exit, Failure, Result, refuse};
use super::options::{CertificateOption, SessionOptions, prints_result};
use super::output::{
    FORMATS, FactsOutput, Output, SOLUTION_FORMATS, formats_showing_plan, holds_one,
};
use super::signals::Stop;
use super::{paths, solve};
use crate::api::internal::{CollectionFolder, CollectionItem, Triangle};
use crate::{Options, Resumed, RunDir, Task};

#[derive(clap::Args)]
#[command(mut_arg("format", |format| format.value_parser(formats_showing_plan(FORMATS.len(), true))), after_help = "An option that is left out keeps the value that the run last had.

Examples:
  strata resume five
  strata resume five --max-depth 22 --threads 8")]
pub struct Resume {
    /// The folder of the run, or of a collection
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

/// Where the results of resumed runs go.
enum Results {
    Tables(Output),
    Solutions { output: FactsOutput, boards: bool },
}

impl Results {
    fn new(task: Task, output: Output, boards: bool, is_range: bool) -> Result<Self> {
        if task == Task::Solve {
            return Ok(Self::Solutions { output: output.into_facts(SOLUTION_FORMATS)?, boards });
        }
        if boards {
            refuse!("--boards applies only to the run of a solve");
        }
        output.prepare(is_range).map(|()| Self::Tables(output))
    }

    fn destination(&self) -> &super::destination::Destination {
        match self {
            Self::Tables(output) => &output.destination,
            Self::Solutions { output, .. } => &output.destination,
        }
    }

    /// Takes `run` to its end, and prints its result.
    fn of(
        &self,
        run: RunDir,
        options: &Options,
        max_depth: Option<u32>,
        stop: &Stop,
    ) -> Result<Exit> {
        let run = max_depth.into_iter().fold(run.options(options.clone()), RunDir::max_depth);
        let (puzzle, resumed) = (run.status()?.puzzle, run.resume_pending()?);
        let exit = match (self, &*resumed) {
            (Self::Tables(output), Resumed::Table(table)) => {
                output.result(table, puzzle, options)?
            }
            (Self::Tables(output), Resumed::Proof(proof)) => {
                output.proof(proof, puzzle, options)?
            }
            (Self::Solutions { output, boards }, Resumed::Answer(answer)) => {
                solve::print(answer, *boards, output)?
            }
            _ => refuse!("{} holds another kind of job", run.path().display()),
        };
        solve::finish(resumed, exit, stop, options.in_collection)
    }
}

impl Resume {
    pub fn run(self, stop: &Stop) -> Result<Exit> {
        let cluster = self.cluster.read()?;
        if let Some(folder) = CollectionFolder::open(&self.run) {
            if cluster.is_some() || self.certificate.path().is_some() {
                refuse!(
                    "{} holds a collection, which has no --certificate and runs in one process",
                    self.run.display()
                );
            }
            return self.collection(folder, stop);
        }
        self.session.watch(stop)?;
        let path = cluster.as_ref().map_or(self.run.clone(), |cluster| cluster.folder(&self.run));
        let options = self.session.options(stop, cluster);
        let run =
            self.certificate.path().into_iter().fold(RunDir::open(&path)?, RunDir::certificate);
        let status = run.status()?;
        let outputs = [
            ("the certificate", self.certificate.path().or(status.certificate.as_deref())),
            ("--output", self.output.destination.path()),
        ];
        paths::check_distinct(&outputs, &[("--hosts", self.cluster.hosts_file())], Some(&path))?;
        if prints_result(&options) {
            self.output.destination.check()?;
        }
        Results::new(status.task, self.output, self.boards, false)?.of(
            run,
            &options,
            self.max_depth,
            stop,
        )
    }

    fn collection(self, folder: CollectionFolder, stop: &Stop) -> Result<Exit> {
        let Self { run: path, session, output, max_depth, boards, .. } = self;
        paths::check_distinct(&[("--output", output.destination.path())], &[], Some(&path))?;
        if folder.job()?.is_some() {
            return collection::resume(
                folder,
                NewOptions { session, output, max_depth, boards },
                stop,
            );
        }

        // Without a record of its command, only the items that were begun are known.
        session.watch(stop)?;
        let mut options = session.options(stop, None);
        options.in_collection = true;
        let run_of = |item: Result<_, crate::Error>| match item? {
            (_, CollectionItem::Run(run)) => Ok(*run),
            _ => refuse!(
                "{} has lost the record of its command; repeat that command",
                path.display()
            ),
        };
        let runs: Vec<RunDir> = folder.items()?.map(run_of).collect::<Result<_>>()?;
        let Some(first) = runs.first() else { refuse!("{} holds no run", path.display()) };
        let task = first.status()?.task;
        let is_range = task == Task::Count && Triangle::has_row_for(&first.table()?);
        if !is_range && holds_one(output.format) {
            refuse!("{} holds several runs, and this --format takes only one", path.display());
        }
        let results = Results::new(task, output, boards, is_range)?;
        let exit = results.destination().collect(|| {
            runs.into_iter().try_fold(Exit::YES, |worst, run| {
                match results.of(run, &options, max_depth, stop) {
                    Err(failure @ (Failure::Stopped(_) | Failure::Undelivered(_))) => Err(failure),
                    result => {
                        Ok(worst.max(result.unwrap_or_else(|failure| failure.report("", stop))))
                    }
                }
            })
        })?;
        super::terminal::warn(
            "this folder has no record of items that were not begun; for those, repeat its command",
        );
        Ok(exit)
    }
}
