//! The options that several subcommands share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::output::complain;
use super::puzzle::Selection;
use super::{destination, duration, signals};
use crate::error::{Context, Result, refuse};
use crate::job::{EngineKind, Job, Order, Question, Settings, Verbosity};
use crate::machine::stop::Stop;
use crate::machine::{MAX_THREADS, MIB, MIN_MEMORY};
use crate::puzzles::Puzzle;

#[derive(Args, Default)]
pub struct SearchOptions {
    /// Both engines give the same table
    #[arg(long, default_value = "auto")]
    engine: Engine,

    /// Whether the engine may use symmetry. Only the counts of crystal depend on it: with `auto`, a
    /// state and its transpose count as one
    #[arg(long, default_value = "auto")]
    symmetry: Symmetry,

    /// For crystal: also count the distinct sets of occupied cells
    #[arg(long)]
    count_sets: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Engine {
    #[default]
    Auto,
    Dense,
    Sorted,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Symmetry {
    #[default]
    Auto,
    Off,
}

#[derive(Args)]
pub struct MachineOptions {
    /// The most memory to allocate, such as 4GiB [default: three quarters of what is free]
    #[arg(long, value_name = "SIZE", value_parser = read_memory)]
    memory: Option<u64>,

    /// The number of workers [default: one for each processor]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS as i64))]
    threads: Option<u16>,
}

#[derive(Args)]
pub struct SittingOptions {
    #[command(flatten)]
    machine: MachineOptions,

    /// The most work that a crash may cost; 0s commits at every chance [default: 5m, or more if
    /// checkpoints are slow]
    #[arg(long, value_name = "TIME", value_parser = duration::read)]
    checkpoint_every: Option<Duration>,

    /// Save the work and stop within this time, such as 90m, 12h or 47:00:00
    #[arg(long, value_name = "TIME", value_parser = duration::read)]
    time_limit: Option<Duration>,

    #[command(flatten)]
    pub progress: ProgressOption,
}

#[derive(Args)]
pub struct ProgressOption {
    /// Show no progress, only warnings and errors
    #[arg(long, short)]
    quiet: bool,
}

impl ProgressOption {
    pub fn verbosity(&self) -> Verbosity {
        if self.quiet { Verbosity::Warnings } else { Verbosity::Progress }
    }
}

/// What tells the user of progress at this verbosity.
pub fn narrator(verbosity: Verbosity) -> fn(&str) {
    if verbosity == Verbosity::Progress { complain } else { |_| {} }
}

#[derive(Args)]
pub struct EachLimitOption {
    /// Give up on a level or a position after searching this long, report it, and go on
    #[arg(long, value_name = "TIME", value_parser = duration::read)]
    pub each_limit: Option<Duration>,
}

#[derive(Args)]
pub struct RunOptions {
    /// Keep the run in this folder. The same command again resumes it
    #[arg(long, value_name = "DIR")]
    run: Option<PathBuf>,

    #[command(flatten)]
    pub sitting: SittingOptions,
}

#[derive(Args)]
pub struct CertificateOption {
    /// Keep what `strata check` needs in this file
    #[arg(long, value_name = "PATH")]
    certificate: Option<PathBuf>,
}

impl CertificateOption {
    pub fn path(&self) -> Option<&Path> {
        self.certificate.as_deref()
    }

    pub fn is_wanted(&self) -> bool {
        self.certificate.is_some()
    }

    /// A certificate is of one puzzle.
    pub fn check_for(&self, selection: &Selection) -> Result<()> {
        if self.is_wanted() { selection.require_one("--certificate") } else { Ok(()) }
    }

    /// Adds the certificate to `order`. What would keep it from being written is refused now.
    pub fn add_to(&self, order: Order, puzzle: &dyn Puzzle) -> Result<Order> {
        let Some(path) = &self.certificate else { return Ok(order) };
        if order.job.question != Question::Solve && !order.job.puzzle.certified {
            refuse!("--certificate: this run was started without one");
        }
        destination::check_place("--certificate", path)?;
        if path.exists() && !path.is_file() {
            refuse!("--certificate {}: that is no plain file", path.display());
        }
        puzzle.evidence(None)?;
        Ok(Order { certificate: Some(std::path::absolute(path).context("find", path)?), ..order })
    }
}

fn read_memory(text: &str) -> Result<u64, String> {
    match parse_size::parse_size(text) {
        Ok(bytes) if bytes >= MIN_MEMORY => Ok(bytes),
        Ok(_) => Err(format!("Strata needs at least {}MiB", MIN_MEMORY / MIB)),
        Err(cause) => Err(format!("{cause}; write a size such as 512MiB or 4GiB")),
    }
}

impl SearchOptions {
    pub fn engine(&self) -> Option<EngineKind> {
        match self.engine {
            Engine::Auto => None,
            Engine::Dense => Some(EngineKind::Dense),
            Engine::Sorted => Some(EngineKind::Sorted),
        }
    }

    pub fn symmetry(&self) -> bool {
        self.symmetry == Symmetry::Auto
    }

    pub fn job(&self, puzzle: &dyn Puzzle, question: Question) -> Result<Job> {
        if self.count_sets && !puzzle.has_sets() {
            refuse!("--count-sets does not apply to {}", puzzle.definition().name);
        }
        if self.count_sets && question == Question::Solve {
            refuse!("--count-sets applies to count and prove, not to solve");
        }
        Ok(Job { count_sets: self.count_sets, ..Job::new(puzzle, question)? })
    }
}

impl MachineOptions {
    pub fn settings(&self) -> Settings {
        Settings {
            memory: self.memory,
            threads: self.threads.map(usize::from),
            ..Settings::default()
        }
    }
}

impl SittingOptions {
    /// From now on, signals and the time limit lead to `stop`.
    pub fn watch(&self, stop: &Stop) -> Result<()> {
        signals::watch(stop, self.time_limit)
    }

    pub fn settings(&self, max_depth: Option<u32>) -> Settings {
        Settings { max_depth, checkpoint_every: self.checkpoint_every, ..self.machine.settings() }
    }
}

impl RunOptions {
    pub fn path(&self) -> Option<&Path> {
        self.run.as_deref()
    }

    pub fn order(
        &self,
        job: Job,
        engine: Option<EngineKind>,
        max_depth: Option<u32>,
        stop: &Stop,
    ) -> Order {
        Order {
            engine,
            settings: self.sitting.settings(max_depth),
            path: self.run.clone(),
            command: Some(super::command_line()),
            verbosity: self.sitting.progress.verbosity(),
            ..Order::new(job, stop)
        }
    }
}
