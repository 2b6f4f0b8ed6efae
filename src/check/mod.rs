//! The certificate checker. `docs/certificates.md` has the format, and the argument for the rules.
//!
//! It shares no code with the search: it has its own reader, its own moves and its own bounds, and
//! believes nothing that a certificate says without checking it. A test keeps it from importing
//! anything else of Strata.

mod closure;
mod crystal;
mod file;
mod keys;
mod lookup;
mod permutation;
mod published;
mod sokoban;
mod tiles;
mod words;

use std::path::Path;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use file::Certificate;
use words::Words;

pub enum Failure {
    /// The certificate does not establish its claim.
    Rejected(String),
    /// It is of a later format.
    Newer(u32),
    /// The check needs at least this many bytes of `Means::memory`.
    Memory(usize),
    Io(std::io::Error),
    Cancelled,
}

type Checked<T = ()> = Result<T, Failure>;

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error)
    }
}

fn require(holds: bool, otherwise: &str) -> Checked {
    if holds { Ok(()) } else { Err(Failure::Rejected(otherwise.into())) }
}

/// What a certificate claims, of which puzzle.
#[derive(Deserialize)]
struct Header {
    name: String,
    puzzle: Kind,
    starts: Vec<Vec<u16>>,
    /// No solution is shorter than this. Without it, there is none at all.
    bound: Option<u32>,
    /// The number of a start, and moves that solve it in exactly `bound`.
    solution: Option<(usize, Words)>,
    /// Whether an invariant shows that there is no solution, in place of layers.
    by_invariant: bool,
    key_words: usize,
    table_bytes: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Crystal(crystal::Level),
    Permutation(permutation::Definition),
    Sokoban(sokoban::Level),
    Tiles(tiles::Board),
}

/// The bound of a state that leads to no goal.
const NEVER: u32 = u32::MAX;

/// Bounds that a thread has worked out, under whatever they depend on.
#[derive(Default)]
struct Memo {
    by_number: FxHashMap<u128, u32>,
    by_cells: FxHashMap<Vec<u16>, u32>,
}

/// A puzzle, on states that are lists of small numbers. A key is words, the most significant first.
trait Rules: Sync {
    /// Whether the other methods may be given `state`.
    fn is_valid(&self, state: &[u16]) -> bool;
    fn is_goal(&self, state: &[u16]) -> bool;
    /// Everything that costs 1: its name and its result.
    fn moves(&self, state: &[u16], visit: &mut dyn FnMut(&str, &[u16]));
    /// At most the distance to a goal.
    fn bound(&self, state: &[u16], memo: &mut Memo) -> u32;

    /// The width of a key, and how many of its low bits each stand for one of several states.
    fn key_bits(&self) -> (usize, usize);
    /// Fills a key of zeros, if there is one for `state`. That key unpacks to the state, or to one
    /// that is just as far from a goal.
    fn pack(&self, state: &[u16], key: &mut [u64]) -> Option<()>;
    /// The states of a key, which may be invalid. `None` if it has none.
    fn unpack(&self, key: &[u64], visit: &mut dyn FnMut(&[u16])) -> Option<()>;

    /// The puzzle and its goal in words, and what a length counts.
    fn describe(&self) -> (String, &'static str);
    fn draw(&self, state: &[u16]) -> String;
    /// What the check relies on and does not establish.
    fn trusted(&self) -> Vec<String>;

    /// Checks every entry of the tables that `bound` reads.
    fn check_tables(&self, _threads: usize) -> Checked {
        Ok(())
    }

    /// An invariant that keeps every goal from `start`, in words.
    fn invariant(&self, _start: &[u16]) -> Option<&'static str> {
        None
    }

    /// The result and the cost of one word of a solution.
    fn play(&self, state: &[u16], word: &str) -> Option<(Vec<u16>, u32)> {
        let mut result = None;
        self.moves(state, &mut |name, next| {
            if name == word {
                result = Some((next.to_vec(), 1));
            }
        });
        result
    }
}

/// What a valid certificate establishes.
#[derive(Debug, Clone, serde::Serialize)]
#[non_exhaustive]
pub struct Established {
    /// The certificate's own name for the puzzle, which means nothing to the check.
    pub name: String,
    /// The puzzle and its goal, as the checker understands them.
    pub puzzle: String,
    /// The starts.
    pub starts: Vec<String>,
    /// The claim, in words.
    pub claim: String,
    /// No solution is shorter than this. `None` if there is no solution at all.
    pub bound: Option<u32>,
    /// A solution of exactly that length, if the certificate has one.
    pub moves: Option<String>,
    /// The number of states that were checked.
    pub states: u64,
    /// What the check relies on, and does not establish.
    pub trusted: Vec<String>,
}

/// What the check may use. Mapped tables do not count as memory.
#[derive(Clone, Copy)]
pub struct Means<'a> {
    pub memory: usize,
    pub threads: usize,
    pub say: &'a dyn Fn(&str),
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

pub fn check(path: &Path, means: Means) -> Checked<Established> {
    let (certificate, header) = Certificate::open(path)?;
    let Header { name, puzzle, starts, bound, solution, by_invariant, .. } = header;
    let first = starts.first().ok_or(Failure::Rejected("it has no start".into()))?;

    // The solution is held as it is read, and again as it is reported.
    let held = certificate.index_bytes()
        + solution.as_ref().map_or(0, |(_, words)| 2 * words.bytes())
        + if let Kind::Sokoban(level) = &puzzle { level.bytes() } else { 0 };
    let needed = held + closure::MIN_BYTES;
    if !by_invariant && means.memory < needed {
        return Err(Failure::Memory(needed));
    }
    let means = Means { memory: means.memory.saturating_sub(held), ..means };

    let rules: Box<dyn Rules> = match puzzle {
        Kind::Crystal(level) => Box::new(level.rules(first, certificate.tables())?),
        Kind::Permutation(puzzle) => Box::new(puzzle.rules()?),
        Kind::Sokoban(level) => Box::new(level.rules(first)?),
        Kind::Tiles(board) => Box::new(board.rules(certificate.tables())?),
    };
    require(starts.iter().all(|start| rules.is_valid(start)), "a start is no state of the puzzle")?;
    if let Some((start, words)) = &solution {
        let start = starts.get(*start).map(|start| (start.clone(), 0));
        let step = |(state, cost): (Vec<u16>, u32), word: &str| {
            rules.play(&state, word).map(|(next, more)| (next, cost + more))
        };
        let end = start.and_then(|start| words.iter().try_fold(start, step));
        require(
            end.as_ref().is_some_and(|end| rules.is_goal(&end.0)),
            "its solution does not solve",
        )?;
        require(end.map(|end| end.1) == bound, "the length of its solution is not its bound")?;
    }

    let (puzzle, unit) = rules.describe();
    let mut claim = match (bound, &solution) {
        (Some(bound), Some(_)) => format!("This solution of {bound} {unit} is optimal."),
        (Some(bound), None) => format!("No solution is shorter than {bound} {unit}."),
        (None, _) => "There is no solution.".to_owned(),
    };
    let mut states = 0;
    if by_invariant {
        let reasons: Option<Vec<_>> = starts.iter().map(|start| rules.invariant(start)).collect();
        claim += reasons.ok_or(Failure::Rejected("no invariant rules a solution out".into()))?[0];
    } else {
        states = closure::check(&certificate, &*rules, &starts, bound, means)?;
        (means.say)("checking the tables, if any");
        rules.check_tables(means.threads)?;
    }
    certificate.require_unchanged()?;
    let starts = starts.iter().map(|start| rules.draw(start));
    let solution = solution.map(|(_, words)| words.joined());
    let mut trusted = rules.trusted();
    trusted.push("That this checker and this computer work as they should.".into());
    Ok(Established {
        name,
        puzzle,
        starts: starts.collect(),
        claim,
        bound,
        moves: solution,
        states,
        trusted,
    })
}

/// Runs `work` for each number below `threads`, all at once.
fn on_threads<T: Send>(
    threads: usize,
    work: impl Fn(usize) -> Checked<T> + Sync,
) -> Checked<Vec<T>> {
    if threads == 1 {
        return Ok(vec![work(0)?]);
    }
    std::thread::scope(|scope| {
        let work = &work;
        let spawn = |number| std::thread::Builder::new().spawn_scoped(scope, move || work(number));
        let handles = (0..threads).map(spawn).collect::<Result<Vec<_>, _>>()?;
        handles.into_iter().map(|handle| handle.join().expect("a check does not panic")).collect()
    })
}

/// `contains`, in a form that is quick for the short lists here.
fn has(numbers: &[u16], wanted: u16) -> bool {
    numbers.iter().fold(false, |found, &number| found | (number == wanted))
}

/// Whether no number comes twice.
fn are_distinct(numbers: &[u16]) -> bool {
    numbers.iter().enumerate().all(|(at, &number)| !has(&numbers[..at], number))
}
