//! The library's face: one trait for a puzzle, and one builder that counts its states.

mod adapter;

use std::path::PathBuf;
use std::time::Duration;

use crate::job::{EngineKind, Job, Order, Question, Run, Settings, Verbosity};
use crate::machine::stop::Stop;
use crate::machine::{MAX_THREADS, MIB, MIN_MEMORY};
use crate::report::{Format, Report, Scale};
use crate::space::Graph;
use adapter::Adapter;
pub use adapter::State;

/// A puzzle of your own. The [crate's front page](crate) has an example.
pub trait Puzzle: Send + Sync + 'static {
    /// A state packed into bits: `u64`, `u128`, `[u64; 4]`, `[u64; 8]` or `[u64; 32]`.
    ///
    /// One state must always have one and the same value, or it is counted twice. Narrow states are
    /// faster, and those that change most in their low bits compress best.
    type State: State;

    /// The puzzle and all its parameters, such as `"hanoi 4x12"`. A run directory refuses another
    /// name, and also a puzzle whose successors differ on a sample of the run's states. A sample can
    /// miss a rare difference, so leave no parameter out.
    fn name(&self) -> String;

    /// The states at depth 0.
    fn starts(&self) -> Vec<Self::State>;

    /// Appends to `out` every state one move away, and leaves what is there alone. Repeats only
    /// cost time.
    fn successors(&self, state: Self::State, out: &mut Vec<Self::State>);

    /// Whether moves can be undone. Claiming too much breaks the counts; the default only costs time.
    fn graph(&self) -> Graph {
        Graph::Directed
    }

    /// A number that every state is below, which allows the dense engine and its two bits for each
    /// such number. Unless the graph is directed, each of them must be a state, reachable or not.
    fn ranks(&self) -> Option<u64> {
        None
    }

    /// A state as [`Table::antipodes`] shows it.
    fn describe(&self, state: Self::State) -> String {
        format!("{state:?}")
    }
}

/// Counts the states of a [`Puzzle`] at each distance. The options are those of `strata count`.
#[must_use = "nothing is counted until `run` is called"]
pub struct Count<P> {
    puzzle: P,
    engine: Option<EngineKind>,
    settings: Settings,
    directory: Option<PathBuf>,
    progress: bool,
}

impl<P: Puzzle> Count<P> {
    /// A count to the end, on all processors and in three quarters of the free memory.
    pub fn new(puzzle: P) -> Self {
        Self {
            puzzle,
            engine: None,
            settings: Settings::default(),
            directory: None,
            progress: false,
        }
    }

    /// Stops after this depth. A kept run goes on from there when it is raised.
    pub fn max_depth(mut self, depth: u32) -> Self {
        self.settings.max_depth = Some(depth);
        self
    }

    /// Insists on an engine. Both give the same layers.
    pub fn engine(mut self, engine: EngineKind) -> Self {
        self.engine = Some(engine);
        self
    }

    /// Keeps the run in this folder, where the same count resumes it and `strata status` and
    /// `strata export` read it. Otherwise it lives in a default folder until it has succeeded.
    pub fn directory(mut self, path: impl Into<PathBuf>) -> Self {
        self.directory = Some(path.into());
        self
    }

    /// The most bytes to allocate: 16 MiB or more.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.settings.memory = Some(bytes);
        self
    }

    /// The number of workers: 1 to 1,024.
    pub fn threads(mut self, threads: usize) -> Self {
        self.settings.threads = Some(threads);
        self
    }

    /// The most work that a crash may cost. The default is five minutes, or more if checkpoints
    /// are slow.
    pub fn checkpoint_every(mut self, interval: Duration) -> Self {
        self.settings.checkpoint_every = Some(interval);
        self
    }

    /// Shows progress on standard error.
    pub fn show_progress(mut self) -> Self {
        self.progress = true;
        self
    }

    /// Starts or resumes the count, and takes it to its end.
    ///
    /// # Errors
    /// If an option is out of range, the folder belongs to another run or is damaged, or the disk or
    /// the memory runs out.
    pub fn run(self) -> Result<Table, Error> {
        let Settings { memory, threads, .. } = self.settings;
        if memory.is_some_and(|bytes| bytes < MIN_MEMORY)
            || threads.is_some_and(|n| !(1..=MAX_THREADS).contains(&n))
        {
            let cause = format!(
                "a count needs {} MiB or more, and 1 to {MAX_THREADS} threads",
                MIN_MEMORY / MIB
            );
            return Err(crate::error::Error::Input(cause).into());
        }
        let puzzle = Adapter::new(self.puzzle);
        let job = Job::new(&puzzle, Question::Count)?;
        let order = Order {
            engine: self.engine,
            settings: self.settings,
            path: self.directory,
            verbosity: if self.progress { Verbosity::Progress } else { Verbosity::Silent },
            ..Order::new(job, &Stop::default())
        };
        Ok(Table(Run::complete(&order, &puzzle)?.close()?))
    }
}

/// The result of a [`Count`].
pub struct Table(Report);

impl Table {
    /// The number of states at each depth, from 0.
    pub fn layers(&self) -> &[u64] {
        &self.0.table.layers
    }

    /// The number of states in all layers.
    pub fn states(&self) -> u64 {
        self.0.table.states()
    }

    /// Whether the search ran out of states, and did not just stop at its depth limit.
    pub fn is_complete(&self) -> bool {
        self.0.is_complete()
    }

    /// Up to 1,000 states of the last layer.
    pub fn antipodes(&self) -> &[String] {
        &self.0.table.deepest
    }

    /// The table as `strata count --format` prints it.
    pub fn export(&self, format: Format) -> String {
        self.0.render(format, Scale::Linear)
    }
}

/// Why a [`Count`] failed. Its message names the place and the cause.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(#[from] crate::error::Error);
