//! The options that several subcommands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};

use crate::error::{Error, Result, refuse};
use crate::job::{EngineKind, Job, Order, Settings};
use crate::machine::{MAX_THREADS, MIB, MIN_MEMORY};
use crate::puzzles::{self, Definition, Puzzle};
use crate::store;

const MAX_FILE_BYTES: u64 = 16 * MIB;

#[derive(Args)]
pub struct PuzzleOptions {
    /// A name such as `tiles:3x4` or `cube2`, or a puzzle file; see `strata list`
    puzzle: String,

    /// Start here instead of at the solved state or the level's start. Repeat it to give several
    #[arg(long, value_name = "STATE", allow_hyphen_values = true)]
    start: Vec<String>,

    /// Start where these moves lead, such as "URDL". Depths and bounds count from there
    #[arg(long, value_name = "MOVES")]
    after: Option<String>,

    /// What costs 1. Tiles: `single` or `multi`. Permutation puzzles: `half` (every power of a move)
    /// or `quarter` (a move and its inverse)
    #[arg(long)]
    metric: Option<String>,

    /// Use only these generators of a permutation puzzle, such as U,R,F
    #[arg(long, value_name = "NAMES")]
    moves: Vec<String>,

    /// Use each generator just as given, which can make the graph directed
    #[arg(long)]
    no_inverses: bool,
}

#[derive(Args, Default)]
pub struct GoalOptions {
    /// Aim for this instead of the solved state. Repeat it to give several
    #[arg(long, value_name = "STATE", allow_hyphen_values = true)]
    goal: Vec<String>,

    /// The lower bound to prune with: `published` for crystal, `manhattan` for tiles, else `none`
    #[arg(long, value_name = "NAME")]
    heuristic: Option<String>,
}

#[derive(Args, Default)]
pub struct SearchOptions {
    /// Both engines give the same table
    #[arg(long, default_value = "auto")]
    engine: Engine,

    /// Whether the engine may use symmetry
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

    /// How often to checkpoint, between layers; 0s is after every layer [default: 5m]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    checkpoint_every: Option<Duration>,
}

#[derive(Args)]
pub struct RunOptions {
    /// Keep the run in this folder. The same command again resumes it
    #[arg(long, value_name = "DIR")]
    run: Option<PathBuf>,

    #[command(flatten)]
    sitting: SittingOptions,
}

fn read_memory(text: &str) -> Result<u64, String> {
    match parse_size::parse_size(text) {
        Ok(bytes) if bytes >= MIN_MEMORY => Ok(bytes),
        Ok(_) => Err(format!("Strata needs at least {}MiB", MIN_MEMORY / MIB)),
        Err(cause) => Err(format!("{cause}; write a size such as 512MiB or 4GiB")),
    }
}

/// The text of a puzzle file, with plain line ends.
fn read_text(path: &str) -> Result<String> {
    let bytes = store::read_some(path.as_ref(), MAX_FILE_BYTES + 1)
        .map_err(|error| Error::Input(error.to_string()))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        refuse!("{path} is larger than {} MiB, the limit for a puzzle file", MAX_FILE_BYTES / MIB);
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}

impl PuzzleOptions {
    pub fn open(self, goals: GoalOptions, search: &SearchOptions) -> Result<Box<dyn Puzzle>> {
        let definition = Definition {
            text: puzzles::is_file(&self.puzzle).then(|| read_text(&self.puzzle)).transpose()?,
            name: self.puzzle,
            from_library: false,
            moves: self.moves,
            no_inverses: self.no_inverses,
            metric: self.metric,
            starts: self.start,
            goals: goals.goal,
            heuristic: goals.heuristic,
            symmetry: search.symmetry == Symmetry::Auto,
        };
        match self.after {
            Some(moves) => definition.open_after(&moves),
            None => definition.open(),
        }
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

    pub fn job(&self, puzzle: &dyn Puzzle, bound: Option<u32>) -> Result<Job> {
        Job::new(puzzle, bound, self.count_sets)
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
    pub fn settings(&self, max_depth: Option<u32>) -> Settings {
        Settings { max_depth, checkpoint_every: self.checkpoint_every, ..self.machine.settings() }
    }
}

impl RunOptions {
    pub fn order(self, job: Job, search: &SearchOptions, max_depth: Option<u32>) -> Order {
        Order {
            job,
            engine: search.engine(),
            settings: self.sitting.settings(max_depth),
            path: self.run,
            leftover: false,
            quiet: false,
        }
    }
}
