//! The puzzles. Each turns a [`Definition`] into the spaces that the engines search, and none knows
//! of the disk. A new one implements [`Puzzle`] and adds an entry to the [`CATALOGUE`].

mod catalogue;
mod crystal;
#[cfg(test)]
mod fuzz;
mod grid;
mod hanoi;
mod packing;
mod permutation;
pub mod picture;
mod sokoban;
mod tiles;

use memmap2::Mmap;
use num_bigint::BigUint;
use serde::{Deserialize, Serialize};

use crate::error::{Result, refuse};
use crate::machine::Resources;
use crate::machine::memory::Mapped;
use crate::space::{AnySpace, Dense, Family, Ranked, Solution};
pub use catalogue::{CATALOGUE, STANDARD_INPUT, is_collection, is_file, levels};
use picture::Picture;
pub use sokoban::open_level;

/// A puzzle and all options that affect its table. It is first what the user typed. Once opened,
/// a puzzle spells it out in one form, which is what a run stores and compares.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Definition {
    pub name: String,
    /// The contents of the puzzle's file, if it has one, or its own level of that.
    pub text: Option<String>,
    /// The number and the title of a level in its collection.
    pub level: Option<u32>,
    pub title: Option<String>,
    /// The lattice, and for records the most boxes.
    pub grid: Option<String>,
    pub boxes: Option<u32>,
    /// Whether the puzzle is a program's own, which only that program can open.
    pub from_library: bool,
    pub metric: Option<String>,
    /// The generators to use, if not all.
    pub moves: Vec<String>,
    pub no_inverses: bool,
    pub starts: Vec<String>,
    pub goals: Vec<String>,
    /// The lower bound with which a proof prunes.
    pub heuristic: Option<String>,
    /// Whether symmetry may be used.
    pub symmetry: bool,
    /// Whether a proof must keep to what the checker of certificates knows.
    pub certified: bool,
}

impl Definition {
    pub fn open(self) -> Result<Box<dyn Puzzle>> {
        if self.from_library {
            refuse!(
                "{} is the puzzle of another program, which alone can go on with it",
                self.name
            );
        }
        catalogue::open(self)
    }

    /// The name with the level, for messages and headings.
    pub fn label(&self) -> String {
        let name = if self.name == STANDARD_INPUT { "standard input" } else { &self.name };
        let name = tame(name);
        match (self.level, &self.title) {
            (Some(level), Some(title)) if *title != level.to_string() => {
                format!("{name}, level {level} ({title})")
            }
            (Some(level), _) => format!("{name}, level {level}"),
            (None, _) => name,
        }
    }

    /// The label with the options that choose the moves.
    pub fn title_line(&self) -> String {
        let mut line = self.label();
        line.extend(self.metric.as_ref().map(|metric| format!(", metric {metric}")));
        line.extend((!self.moves.is_empty()).then(|| format!(", moves {}", self.moves.join(","))));
        line.extend(self.no_inverses.then_some(", no inverses"));
        tame(&line)
    }

    /// What a length is counted in.
    pub fn unit(&self) -> &'static str {
        if self.metric.as_deref() == Some("pushes") { "pushes" } else { "moves" }
    }

    /// For a puzzle that is no group: refuses the options that choose generators.
    fn refuse_generators(&self) -> Result<()> {
        if self.no_inverses || !self.moves.is_empty() {
            refuse!("--moves and --no-inverses apply to permutation puzzles, not to {}", self.name);
        }
        Ok(())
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

/// The puzzles of a file: one, or a collection of which each level is read when it is wanted.
pub struct Levels {
    pub count: usize,
    pub define: Box<dyn Fn(usize) -> Result<Definition>>,
}

impl Levels {
    pub fn one(definition: Definition) -> Self {
        Self { count: 1, define: Box::new(move |_| Ok(definition.clone())) }
    }
}

/// The text of a puzzle file, with plain line ends.
fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// A user's text without what would steer a terminal, fake a line, or be no XML.
pub fn tame(text: &str) -> String {
    text.replace(|c: char| c.is_control() || c == '\u{fffe}' || c == '\u{ffff}', " ")
}

/// Each move of a solution, and the state after it.
pub fn steps<'a>(
    puzzle: &'a dyn Puzzle,
    solution: &Solution,
) -> impl Iterator<Item = Result<(String, String)>> + use<'a> {
    let mut state = solution.start.clone();
    puzzle.split_moves(&solution.moves).into_iter().map(move |name| {
        state = puzzle.replay(&state, &name)?.end;
        Ok((name, state.clone()))
    })
}

/// A file's name without its folders: a run belongs to the puzzle, wherever that lies.
fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or_default().into()
}

pub trait Puzzle {
    /// The definition in full, from which the same puzzle opens again.
    fn definition(&self) -> &Definition;

    /// The number of reachable states, where theory gives it.
    fn states(&self) -> Option<BigUint> {
        None
    }

    /// A number that the reachable states do not exceed, for planning.
    fn states_at_most(&self) -> Option<BigUint> {
        self.states()
    }

    /// The order of the group that the moves generate, if they do.
    fn group_order(&self) -> Option<BigUint> {
        None
    }

    /// Why no start leads to a goal, in words, if theory shows that.
    fn obstacle(&self) -> Option<String> {
        None
    }

    /// A number that the states within `depth` moves do not exceed, for planning.
    fn states_within(&self, _depth: u32) -> Option<f64> {
        None
    }

    /// The space for the dense engine, if there is a good one or, if the user should `insist`, any.
    fn dense(&self, _resources: Resources, _insist: bool) -> Result<Option<Dense>> {
        Ok(None)
    }

    /// The space for the sorted engine.
    fn keyed(&self, purpose: Purpose) -> Result<AnySpace>;

    /// The levels among which `records` searches, if this is no single puzzle.
    fn family(&self) -> Option<&dyn Family> {
        None
    }

    /// Whether to solve under a rising bound, and not from both ends.
    fn has_useful_bound(&self) -> bool {
        false
    }

    /// A shortest solution, if the puzzle has a quick way of its own. There is no obstacle.
    fn solve_in_memory(&self, _tables: &dyn Tables) -> Result<Option<Solution>> {
        Ok(None)
    }

    /// The memory that the puzzle and its spaces hold during a search.
    fn memory_held(&self) -> u64 {
        0
    }

    /// What the lower bound takes.
    fn bound_needs(&self) -> TableNeeds {
        TableNeeds::default()
    }

    /// Plays `moves` by the plain rules, which share no code with the spaces.
    fn replay(&self, start: &str, moves: &str) -> Result<Replay>;

    /// The single moves of a solution that this puzzle has spelled.
    fn split_moves(&self, moves: &str) -> Vec<String> {
        moves.split_whitespace().map(String::from).collect()
    }

    /// A state that this puzzle has written, as things on a board.
    fn picture(&self, _state: &str) -> Option<Picture> {
        None
    }

    /// What a certificate holds of the puzzle. Without `tables`, it has no lower bound.
    fn evidence(&self, _tables: Option<&dyn Tables>) -> Result<Evidence> {
        refuse!("--certificate does not apply to {}", self.definition().name)
    }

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

/// What a space for the sorted engine is wanted for.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// The goals do not matter, and no state is looked up, so records may have trails.
    Count,
    /// A count whose states are looked up afterwards.
    Distances,
    /// A search for the goals under a bound.
    Bound(&'a dyn Tables),
    /// A search from both ends, which uses no symmetry.
    Meet,
}

impl Purpose<'_> {
    fn has_goals(self) -> bool {
        !matches!(self, Self::Count | Self::Distances)
    }
}

/// A puzzle in the terms of `docs/certificates.md`.
pub struct Evidence {
    pub rules: serde_json::Value,
    pub starts: Vec<Vec<u16>>,
    pub tables: Vec<Mmap>,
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

    /// The table `name`, which has a byte for each `1 << shift` consecutive ranks of a space: the
    /// least distance among them.
    fn distances(
        &self,
        name: &str,
        shift: u32,
        space: &dyn Fn() -> Box<dyn Ranked>,
    ) -> Result<Mmap>;
}

/// The two numbers of a size such as `3x4`.
fn read_size(size: Option<&str>) -> Option<(usize, usize)> {
    let (first, second) = size?.split_once(['x', '×'])?;
    Some((first.trim().parse().ok()?, second.trim().parse().ok()?))
}

/// The obstacle between the first start and the first goal, if there is one for every pair.
fn obstacle<S>(
    starts: &[S],
    goals: &[S],
    between: impl Fn(&S, &S) -> Option<String>,
) -> Option<String> {
    let pairs = starts.iter().flat_map(|start| goals.iter().map(move |goal| (start, goal)));
    let mut reasons =
        pairs.map(|(start, goal)| between(start, goal)).collect::<Option<Vec<_>>>()?;
    let first = reasons.swap_remove(0);
    Some(if reasons.is_empty() {
        first
    } else {
        format!("No start leads to any goal. For the first of each: {first}")
    })
}

/// Reads the state that was given for `option`.
fn read_state<S>(option: &str, text: &str, read: impl Fn(&str) -> Result<S, String>) -> Result<S> {
    read(text).or_else(|cause| refuse!("{option} {text:?}: {cause}"))
}

/// Reads each of `texts`, and returns the distinct states in order, or `default` if there is none.
fn read_states<S: Ord>(
    option: &str,
    texts: &[String],
    default: S,
    read: impl Fn(&str) -> Result<S, String>,
) -> Result<Vec<S>> {
    let mut states: Vec<S> =
        texts.iter().map(|text| read_state(option, text, &read)).collect::<Result<_>>()?;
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
