//! The options of puzzles and of jobs, from the attributes of their Python classes.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use strata::Engine;

use crate::command::duration;
use crate::errors::choose;
use crate::jobs::Link;

#[derive(FromPyObject)]
pub struct PuzzleOptions {
    metric: Option<String>,
    moves: Option<String>,
    no_inverses: bool,
    omit: Option<String>,
    subgroup: Option<String>,
    heuristic: Option<String>,
    symmetry: bool,
    grid: Option<String>,
}

impl PuzzleOptions {
    pub fn with(self, starts: Vec<String>, goals: Vec<String>) -> strata::PuzzleOptions {
        let mut options = strata::PuzzleOptions::default();
        (options.metric, options.heuristic, options.grid) =
            (self.metric, self.heuristic, self.grid);
        [options.moves, options.omit, options.subgroup] =
            [self.moves, self.omit, self.subgroup].map(Vec::from_iter);
        (options.no_inverses, options.no_symmetry) = (self.no_inverses, !self.symmetry);
        (options.starts, options.goals) = (starts, goals);
        options
    }
}

/// Sizes and times are text, as on the command line.
#[derive(FromPyObject)]
pub struct JobOptions {
    memory: Option<String>,
    disk: Option<String>,
    threads: Option<usize>,
    directory: Option<PathBuf>,
    engine: String,
    checkpoint_every: Option<String>,
    give_up_after: Option<String>,
}

fn read<T>(
    option: &str,
    text: Option<String>,
    read: impl Fn(&str) -> Result<T, String>,
) -> PyResult<Option<T>> {
    text.map(|text| {
        read(&text).map_err(|cause| PyValueError::new_err(format!("`{option}` {text:?}: {cause}")))
    })
    .transpose()
}

impl JobOptions {
    pub fn read(self) -> PyResult<strata::Options> {
        let size = |text: &str| {
            parse_size::parse_size(text)
                .map_err(|cause| format!("{cause}; write a size such as 4GiB"))
        };
        let engines =
            [("auto", None), ("dense", Some(Engine::Dense)), ("sorted", Some(Engine::Sorted))];
        let mut options = strata::Options::default();
        options.memory = read("memory", self.memory, size)?;
        options.disk = read("disk", self.disk, size)?;
        options.checkpoint_every = read("checkpoint_every", self.checkpoint_every, duration::read)?;
        options.give_up_after = read("give_up_after", self.give_up_after, duration::read)?;
        options.engine = choose("engine", &self.engine, &engines)?;
        (options.threads, options.directory) = (self.threads, self.directory);
        Ok(options)
    }
}

impl Link {
    pub fn add_to(self, mut options: strata::Options) -> strata::Options {
        (options.cancel, options.observer) = (self.cancel, Some(self.observer));
        options
    }
}
