//! Several problems from one file: the levels of a Sokoban collection, or a batch of positions.

use std::borrow::Cow;
use std::path::Path;

use strata_kit::Levels;
use strata_run::Distances;

use super::error::{Result, invalid};
use super::files::read_puzzle_file;
use super::problem::{Problem, read_levels};
use super::puzzle_options::PuzzleOptions;
use crate::catalogue::{self, CATALOGUE, CatalogueEntry, ENTRIES};

/// The built-in puzzles, and the kinds of puzzle file.
pub fn catalogue() -> &'static [CatalogueEntry] {
    ENTRIES
}

/// One or more problems, each of which is read when it is wanted. A bad one is an error of its own.
pub struct Collection {
    levels: Levels,
    /// For a batch, the problem whose positions these are.
    batch_of: Option<Problem>,
    file_bytes: u64,
    is_range: bool,
}

impl Collection {
    /// True if `name` is that of a puzzle file, and not of a built-in puzzle.
    pub(crate) fn is_file(name: &str) -> bool {
        catalogue::is_file(name)
    }

    /// True if `name` is that of a kind of file which holds levels.
    pub(crate) fn has_levels(name: &str) -> bool {
        catalogue::is_collection(name)
    }

    /// True if these are the members of a family for a range of sizes. The level of each is its size.
    pub fn is_range(&self) -> bool {
        self.is_range
    }

    /// The puzzles of a file, the one built-in puzzle of that name, or those of a range of sizes such
    /// as `pancake:3..9`.
    pub fn open(name: &str, options: &PuzzleOptions) -> Result<Self> {
        if catalogue::is_file(name) {
            return Self::from_bytes(name, read_puzzle_file(name.as_ref())?, options);
        }
        check_grid(name, options)?;
        let (given, range) =
            (options.definition(name), catalogue::range(&options.definition(name)).transpose()?);
        let is_range = range.is_some();
        Ok(Self {
            levels: range.unwrap_or_else(|| Levels::one(given)),
            batch_of: None,
            file_bytes: 0,
            is_range,
        })
    }

    /// The puzzles in the contents of a file. `file_name` gives the format, and `-` stands for any
    /// format of Sokoban levels.
    pub fn from_bytes(file_name: &str, contents: Vec<u8>, options: &PuzzleOptions) -> Result<Self> {
        check_grid(file_name, options)?;
        let file_bytes = if Self::has_levels(file_name) { contents.len() as u64 } else { 0 };
        Ok(Self {
            levels: read_levels(file_name, contents, options)?,
            batch_of: None,
            file_bytes,
            is_range: false,
        })
    }

    /// Positions of one `problem`: the scrambles of a ksolve `.scr` file, or on each line a state or
    /// moves from the start.
    pub fn batch<'a>(
        problem: &Problem,
        file_name: &str,
        contents: impl Into<Cow<'a, [u8]>>,
    ) -> Result<Self> {
        let contents = contents.into().into_owned();
        let file_bytes = contents.len() as u64;
        let levels = catalogue::batch(file_name, contents, problem.unopened())?;
        Ok(Self { levels, batch_of: Some(problem.clone()), file_bytes, is_range: false })
    }

    /// The number of problems, which is at least 1.
    pub fn count(&self) -> usize {
        self.levels.count
    }

    /// The problem with this number, from 1.
    pub fn level(&self, number: usize) -> Result<Problem> {
        if !(1..=self.count()).contains(&number) {
            invalid!("`level()` {number}: the levels go from 1 to {}", self.count());
        }
        let definition = (self.levels.define)(number - 1)?;
        let mut problem = match &self.batch_of {
            Some(problem) => {
                let mut position = problem.position(definition)?;
                position.positions_after = self.count() - number;
                position
            }
            None => Problem::open(definition)?,
        };
        problem.memory_held = self.file_bytes;
        Ok(problem)
    }

    /// All problems in order.
    pub fn iter(&self) -> impl Iterator<Item = Result<Problem>> {
        (1..=self.count()).map(|number| self.level(number))
    }

    /// Refuses a directory for the runs of these problems if it holds anything else. A batch may
    /// also be looked up in a run with distances.
    pub(crate) fn check_directory(&self, path: &Path) -> Result<()> {
        if self.is_looked_up_in(path) {
            return Ok(());
        }
        Ok(strata_store::CollectionDir::check(path)?)
    }

    /// True for a batch, if `path` is a run with distances.
    pub(crate) fn is_looked_up_in(&self, path: &Path) -> bool {
        self.batch_of.is_some() && Distances::are_in(path, CATALOGUE)
    }
}

fn check_grid(name: &str, options: &PuzzleOptions) -> Result<()> {
    if options.grid.is_some() && !catalogue::is_collection(name) {
        invalid!("`level()` and `grid()` apply to Sokoban levels, not to {name}");
    }
    Ok(())
}
