//! The options that every job takes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use strata_core::error::Context;
use strata_core::machine::cancel::CancelToken;
use strata_core::machine::{self, MIB};
use strata_run::observer::Observer;
use strata_run::{Distances, Engine, Request, Settings, Task};
use strata_store::Draft;

use super::collection_pass::{CollectionPass, ReadFile};
use super::error::{Result, invalid};
use crate::catalogue::CATALOGUE;

/// The least memory that a job may be given, in bytes.
pub const MIN_MEMORY: u64 = machine::MIN_MEMORY;

/// The most threads that a job may be given.
pub const MAX_THREADS: usize = machine::MAX_THREADS;

/// How a job runs. Every kind of job has a method for each of the usual options, and takes all of
/// them at once by `options`.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The most bytes to allocate. Default: three quarters of the free memory.
    pub memory: Option<u64>,
    /// The most bytes that the run directory may hold at any moment. Default: what its disk has free.
    pub disk: Option<u64>,
    /// The number of workers. Default: one for each processor.
    pub threads: Option<usize>,
    /// The run directory. Default: one in the user's data folder, which is deleted after success.
    pub directory: Option<PathBuf>,
    /// The engine. Default: the one that is estimated to be faster.
    pub engine: Option<Engine>,
    /// The time between checkpoints. Default: five minutes, or more if checkpoints are slow.
    pub checkpoint_every: Option<Duration>,
    /// How long a search may take. It then returns what it has, which is marked as given up.
    pub give_up_after: Option<Duration>,
    /// Stops the job, which saves its work.
    pub cancel: CancelToken,
    /// Receives the job's progress.
    pub observer: Option<Arc<dyn Observer>>,
    /// The command that the run's pages will name as having made it.
    pub(crate) command: Option<String>,
    /// Set this if the job is one of a [`Collection`](crate::Collection). Its run is then `level-N`
    /// within the directory.
    pub(crate) in_collection: bool,
    /// The pass through that collection, which keeps the results so far.
    pub(crate) pass: Option<CollectionPass>,
    /// The other processes that share a count or a proof.
    #[cfg(feature = "cluster")]
    pub cluster: Option<super::cluster::Cluster>,
}

impl Options {
    /// Begins or continues, in `folder`, the pass of a `command` through a collection. The `job` is its
    /// title and its number of items. There is no pass if another process is working in the folder.
    pub(crate) fn open_pass(
        &mut self,
        folder: &Path,
        job: (String, usize),
        command: (Vec<OsString>, Vec<ReadFile>),
        max_depth: Option<u32>,
    ) -> Result<()> {
        self.pass = CollectionPass::open(folder, job, command, self.settings(max_depth)?)?;
        Ok(())
    }

    pub(super) fn settings(&self, max_depth: Option<u32>) -> Result<Settings> {
        let Self { memory, disk, threads, checkpoint_every, .. } = *self;
        if memory.is_some_and(|bytes| bytes < MIN_MEMORY)
            || threads.is_some_and(|n| !(1..=MAX_THREADS).contains(&n))
        {
            invalid!(
                "a job needs {} MiB or more, and 1 to {MAX_THREADS} threads",
                MIN_MEMORY / MIB
            );
        }
        if disk.is_some_and(|bytes| bytes < machine::MIN_DISK) {
            invalid!("`disk()` must be at least 1 MB");
        }
        Ok(Settings { max_depth, memory, disk, threads, checkpoint_every })
    }

    /// This process's own folder within `directory`, where processes share one.
    pub(super) fn process_folder(&self, directory: &Path) -> PathBuf {
        #[cfg(feature = "cluster")]
        if let Some(cluster) = &self.cluster {
            return cluster.folder(directory);
        }
        directory.to_owned()
    }

    /// `request` with all options but the settings and the directory, which a resumed run has already.
    pub(super) fn apply(&self, request: Request) -> Result<Request> {
        #[cfg(feature = "cluster")]
        let request = Request {
            cluster: self.cluster.as_ref().map(super::cluster::Cluster::shared),
            ..request
        };
        let is_shared_task = matches!(request.job.task, Task::Count | Task::Prove(_));
        if !request.part().is_single_process() && (!is_shared_task || self.give_up_after.is_some())
        {
            invalid!(
                "only a count or a proof, without `give_up_after()`, runs on several processes"
            );
        }
        if request.job.task == Task::HardestLevels && self.engine.is_some() {
            invalid!("`engine()` does not apply to a search for hardest levels");
        }
        Ok(Request {
            engine: self.engine,
            give_up_after: self.give_up_after,
            in_collection: self.in_collection,
            collection: self.pass.as_ref().map(CollectionPass::shared),
            command: self.command.clone(),
            observer: self.observer.clone(),
            cancel: self.cancel.clone(),
            ..request
        })
    }

    /// `request`, which is of a new job, with all options.
    pub(super) fn apply_to_new(&self, request: Request, max_depth: Option<u32>) -> Result<Request> {
        let mut path = self.directory.as_deref().map(|directory| self.process_folder(directory));
        if let (Some(folder), Some(level), true) =
            (&mut path, request.job.puzzle.level, self.in_collection)
        {
            // The positions of a batch may all be looked up in one run.
            if request.job.task != Task::Solve || !Distances::are_in(folder, CATALOGUE) {
                *folder = strata_store::level_path(folder, level);
            }
        }
        self.apply(Request { settings: self.settings(max_depth)?, path, ..request })
    }
}

/// `request` with a certificate. What would keep that from being written is refused now.
pub(super) fn with_certificate(request: Request, path: Option<&Path>) -> Result<Request> {
    let Some(path) = path else { return Ok(request) };
    let (name, folder) = (path.display(), strata_store::folder_of(path));
    if path.is_dir() {
        invalid!("`certificate()` {name}: that is a folder");
    }
    if !folder.is_dir() {
        invalid!("`certificate()` {name}: there is no folder {}", folder.display());
    }
    if path.exists() && !path.is_file() {
        invalid!("`certificate()` {name}: that is no plain file");
    }
    if let Err(error) = Draft::create(path) {
        invalid!("`certificate()`: {error}");
    }
    let Some(certifiable) = request.puzzle.certifiable() else {
        invalid!("`certificate()` does not apply to {}", request.job.puzzle.name);
    };
    if request.job.task != Task::Solve && !request.job.puzzle.certified {
        invalid!("`certificate()`: this run was started without one");
    }
    certifiable.evidence(None)?;
    Ok(Request { certificate: Some(std::path::absolute(path).context("find", path)?), ..request })
}

/// The methods by which a builder sets its field `options`.
macro_rules! option_methods {
    (resources) => {
        /// The most bytes to allocate: 16 MiB or more.
        pub fn memory(mut self, bytes: u64) -> Self {
            self.options.memory = Some(bytes);
            self
        }

        /// The number of workers: 1 to 1,024.
        pub fn threads(mut self, threads: usize) -> Self {
            self.options.threads = Some(threads);
            self
        }

        /// Lets `token` stop the job.
        pub fn cancel_token(mut self, token: &$crate::CancelToken) -> Self {
            self.options.cancel = token.clone();
            self
        }

        /// Hands the job's progress to `observer`.
        pub fn observer(mut self, observer: impl $crate::Observer + 'static) -> Self {
            self.options.observer = Some(std::sync::Arc::new(observer));
            self
        }
    };
    (session) => {
        $crate::api::options::option_methods!(resources);

        /// The most bytes that the run may hold on disk at any moment, checkpoints included: 1 MB or
        /// more. A job that outgrows that fails with `OutOfResources`, and resumes with more.
        pub fn disk(mut self, bytes: u64) -> Self {
            self.options.disk = Some(bytes);
            self
        }

        /// The time between checkpoints. The default is five minutes, or more if checkpoints are slow.
        pub fn checkpoint_every(mut self, interval: std::time::Duration) -> Self {
            self.options.checkpoint_every = Some(interval);
            self
        }

        /// Gives up once the search has taken this long, and returns what it has.
        pub fn give_up_after(mut self, time: std::time::Duration) -> Self {
            self.options.give_up_after = Some(time);
            self
        }

        /// Replaces all [`Options`](crate::Options) at once.
        pub fn options(mut self, options: $crate::Options) -> Self {
            self.options = options;
            self
        }
    };
    () => {
        $crate::api::options::option_methods!(session);

        /// Keeps the run in this folder, where the same job resumes it and [`RunDir`](crate::RunDir)
        /// reads it. Otherwise it lives in a default folder until it has succeeded.
        pub fn directory(mut self, path: impl Into<std::path::PathBuf>) -> Self {
            self.options.directory = Some(path.into());
            self
        }
    };
}
pub(super) use option_methods;
