//! The puzzles. Each turns a [`Definition`] into the spaces that the engines search, and none knows
//! of the disk. A new one implements [`Puzzle`] and adds a line to [`CATALOGUE`].

mod crystal;
mod grid;
mod path;
mod tiles;

use memmap2::Mmap;
use num_bigint::BigUint;
use serde::{Deserialize, Serialize};

use crate::error::{Result, refuse};
use crate::machine::Resources;
use crate::machine::memory::Mapped;
use crate::space::{AnySpace, Dense, Solution};

type Open = fn(argument: Option<&str>, Definition) -> Result<Box<dyn Puzzle>>;

/// Each family's name, an example of it, and what opens it.
const CATALOGUE: &[(&str, &str, Open)] =
    &[("tiles", "tiles:3x4", tiles::open), ("crystal", "crystal", crystal::open)];

/// A puzzle and all options that affect its table. It is first what the user typed. Once opened,
/// a puzzle spells it out in one form, which is what a run stores and compares.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    /// The contents of the puzzle's file, if it has one.
    pub text: Option<String>,
    pub metric: Option<String>,
    pub starts: Vec<String>,
    pub goals: Vec<String>,
    /// The lower bound with which a proof prunes.
    pub heuristic: Option<String>,
    /// Whether symmetry may be used.
    pub symmetry: bool,
}

impl Definition {
    pub fn open(self) -> Result<Box<dyn Puzzle>> {
        let name = self.name.trim().to_lowercase();
        let (family, argument) = name.split_once(':').map_or((&*name, None), |(f, a)| (f, Some(a)));
        let Some((_, _, open)) = CATALOGUE.iter().find(|entry| entry.0 == family) else {
            let examples: Vec<_> = CATALOGUE.iter().map(|entry| entry.1).collect();
            refuse!("there is no puzzle {:?}; try {}", self.name, examples.join(" or "));
        };
        open(argument, self)
    }

    /// Opens the puzzle with each start replaced by the state that `moves` lead to.
    pub fn open_after(self, moves: &str) -> Result<Box<dyn Puzzle>> {
        let puzzle = self.open()?;
        let mut moved = puzzle.definition().clone();
        for start in &mut moved.starts {
            *start = puzzle.replay(start, moves)?.end;
        }
        moved.open()
    }
}

pub trait Puzzle {
    /// The definition in full, from which the same puzzle opens again.
    fn definition(&self) -> &Definition;

    /// The number of reachable states, where theory gives it.
    fn states(&self) -> Option<BigUint> {
        None
    }

    /// A number that the states within `depth` moves do not exceed, for planning.
    fn states_within(&self, _depth: u32) -> Option<f64> {
        None
    }

    /// The space for the dense engine, if there is one.
    fn dense(&self, _resources: Resources) -> Result<Option<Dense>> {
        Ok(None)
    }

    /// The space for the sorted engine. With `tables` it has goals and a lower bound.
    fn keyed(&self, tables: Option<&dyn Tables>) -> Result<AnySpace>;

    /// What the lower bound takes.
    fn bound_needs(&self) -> TableNeeds {
        TableNeeds::default()
    }

    /// Plays `moves` by the plain rules, which share no code with the spaces.
    fn replay(&self, start: &str, moves: &str) -> Result<Replay>;

    /// A published solution from the starts.
    fn known_solution(&self) -> Option<Solution> {
        None
    }

    /// Whether several states share a key, so that the keys are worth counting as *sets*.
    fn has_sets(&self) -> bool {
        false
    }

    /// Whether a state and its transpose are counted as one.
    fn counts_up_to_transposition(&self) -> bool {
        false
    }
}

pub struct Replay {
    pub end: String,
    /// The number of moves in the puzzle's metric.
    pub length: u32,
    pub solved: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct TableNeeds {
    /// The size of the cached tables.
    pub disk: u64,
    /// The memory in which they are built.
    pub build_memory: u64,
    /// The memory that the space holds during a search.
    pub search_memory: u64,
}

/// Keeps the tables of lower bounds for a puzzle.
pub trait Tables {
    /// The table `name` of `bytes` bytes. If it is not kept yet, `build` makes it, on the number of
    /// threads that it is given. A name must change whenever its contents do.
    fn get(
        &self,
        name: &str,
        bytes: usize,
        build: &dyn Fn(usize) -> Result<Mapped<u8>>,
    ) -> Result<Mmap>;
}

/// Reads each of `texts`, and returns the distinct states in order, or `default` if there is none.
fn read_states<S: Ord>(
    option: &str,
    texts: &[String],
    default: S,
    read: impl Fn(&str) -> Result<S, String>,
) -> Result<Vec<S>> {
    let mut states = Vec::new();
    for text in texts {
        match read(text) {
            Ok(state) => states.push(state),
            Err(cause) => refuse!("{option} {text:?}: {cause}"),
        }
    }
    if states.is_empty() {
        states.push(default);
    }
    states.sort();
    states.dedup();
    Ok(states)
}

/// The one of `choices` that the user gave for `option`, or else the first.
fn choose(option: &str, given: Option<&str>, choices: &[&'static str]) -> Result<&'static str> {
    let Some(given) = given else { return Ok(choices[0]) };
    match choices.iter().find(|choice| choice.eq_ignore_ascii_case(given)) {
        Some(choice) => Ok(choice),
        None => refuse!(
            "{option} {given:?} does not apply to this puzzle; use {}",
            choices.join(" or ")
        ),
    }
}
