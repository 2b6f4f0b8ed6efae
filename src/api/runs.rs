//! Run directories: looking at them, resuming them and deleting them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use strata_run::{RunStatus, Task, Verification};
use strata_store::RunView;

use super::error::{Result, invalid};
use super::options::{Options, option_methods, with_certificate};
use super::pending::Pending;
use super::problem::Problem;
use super::prove::Proof;
use super::solver::Answer;
use super::table::Table;
use crate::catalogue::CATALOGUE;

/// A run directory, whether its run is running, stopped or finished.
///
/// The options apply to [`resume`](Self::resume). One that is left out keeps the value that the run
/// last had.
pub struct RunDir {
    path: PathBuf,
    options: Options,
    max_depth: Option<u32>,
    certificate: Option<PathBuf>,
}

/// The result of a resumed run, which depends on its job.
#[derive(Debug)]
#[non_exhaustive]
pub enum Resumed {
    /// Of a count, or of a search for hardest levels.
    Table(Table),
    /// Of a proof.
    Proof(Proof),
    /// Of a solve.
    Answer(Box<Answer>),
}

impl RunDir {
    /// The run at `path`. Nothing is locked or changed yet.
    ///
    /// # Errors
    /// If no run has been started there.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        if !RunView::new(&path).is_run() {
            strata_run::status(&path, CATALOGUE)?;
        }
        Ok(Self { path, options: Options::default(), max_depth: None, certificate: None })
    }

    /// Where runs without a directory of their own are kept: in the user's data folder, or in
    /// `STRATA_RUNS`.
    pub(crate) fn default_folder() -> Result<PathBuf> {
        Ok(strata_store::default_path("")?.components().collect())
    }

    /// The runs in the [`default_folder`](Self::default_folder), in order of their names.
    pub(crate) fn defaults() -> Result<Vec<Self>> {
        let paths = strata_store::default_entries()?.into_iter();
        paths.filter(|path| RunView::new(path).is_run()).map(Self::open).collect()
    }

    /// True if a run directory uses `name` for one of its own entries.
    pub(crate) fn is_reserved(name: &OsStr) -> bool {
        RunView::is_reserved(name)
    }

    /// Where the run is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How far the run is.
    pub fn status(&self) -> Result<RunStatus> {
        Ok(strata_run::status(&self.path, CATALOGUE)?)
    }

    /// The size of its data files.
    pub(crate) fn disk_bytes(&self) -> Result<u64> {
        Ok(RunView::new(&self.path).disk_bytes()?)
    }

    /// True if a process has the run open.
    pub(crate) fn is_in_use(&self) -> Result<bool> {
        Ok(RunView::new(&self.path).is_running()?)
    }

    /// The layers so far of a count or a proof, also while it runs.
    pub fn table(&self) -> Result<Table> {
        let (report, warning) = strata_run::report_of(&self.path, CATALOGUE)?;
        Ok(Table::of_stored(report, warning))
    }

    /// Reads every stored file, and compares it with its checksums. This changes nothing.
    pub fn verify(&self) -> Result<Verification> {
        Ok(strata_run::verify(&self.path, CATALOGUE)?)
    }

    /// Deletes the run and its work, also if it is damaged. Other files in its folder stay.
    ///
    /// # Errors
    /// If a process has it open.
    pub fn remove(self) -> Result<()> {
        if !strata_store::RunDir::remove(&self.path)? {
            invalid!("{} is in use by another process", self.path.display());
        }
        Ok(())
    }

    option_methods!(session);

    /// For a count: stops after this depth.
    pub fn max_depth(mut self, depth: u32) -> Self {
        self.max_depth = Some(depth);
        self
    }

    /// For a solve, or a proof that was started with a certificate: writes that there.
    pub fn certificate(mut self, path: impl Into<PathBuf>) -> Self {
        self.certificate = Some(path.into());
        self
    }

    /// Takes the run to its end. The run of a custom puzzle is resumed by its own job instead.
    pub fn resume(&self) -> Result<Resumed> {
        self.resume_pending()?.finish()
    }

    /// The same, but returns before the run's files are deleted.
    pub(crate) fn resume_pending(&self) -> Result<Pending<Resumed>> {
        if self.options.directory.is_some() {
            invalid!("`directory()` does not apply to a run that is resumed, which has its own");
        }
        let request = self.options.apply(strata_run::resume(
            &self.path,
            self.options.settings(self.max_depth)?,
            CATALOGUE,
        )?)?;
        let request = with_certificate(request, self.certificate.as_deref())?;
        Ok(match request.job.task {
            Task::Solve => Answer::find(Problem::of_request(&request), request)?
                .map(|answer| Resumed::Answer(answer.into())),
            Task::Prove(_) => Table::complete(&request)?.map(|table| Resumed::Proof(Proof(table))),
            _ => Table::complete(&request)?.map(Resumed::Table),
        })
    }
}
