//! The certificate checker. `docs/certificates.md` describes the format, and explains why the
//! checks prove the claim.
//!
//! The checker shares no code with the search: it has its own file reader, move generators and
//! heuristics, and trusts nothing in a certificate without checking it. It depends on no other
//! crate of Strata.

mod closure;
mod crystal;
mod file;
mod keys;
mod lookup;
mod permutation;
mod published;
mod rules;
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
    /// The certificate has a newer format version.
    Newer(u32),
    /// The check needs at least this many bytes of `CheckOptions::memory`.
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

/// The puzzle of a certificate, and the claim about it.
#[derive(Deserialize)]
struct Header {
    name: String,
    puzzle: Kind,
    starts: Vec<Vec<u16>>,
    /// No solution is shorter than this. `None` claims that there is no solution at all.
    bound: Option<u32>,
    /// The index of a start, and a solution for it that costs exactly `bound`.
    solution: Option<(usize, Words)>,
    /// True if unsolvability is proved by an invariant instead of by layers.
    by_invariant: bool,
    /// The cost of each layer. Without this, it is the layer's number.
    layer_costs: Option<Vec<u32>>,
    key_words: usize,
    table_bytes: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Crystal(crystal::Level),
    Permutation(permutation::Definition),
    Rules(rules::Task),
    Sokoban(sokoban::Level),
    Tiles(tiles::Board),
}

/// The heuristic value of a state from which no goal can be reached.
const NEVER: u32 = u32::MAX;

/// A thread's cache of heuristic values, keyed by the part of the state that they depend on.
#[derive(Default)]
struct HeuristicCache {
    by_number: FxHashMap<u128, u32>,
    by_cells: FxHashMap<Vec<u16>, u32>,
}

/// The rules of a puzzle. A state is a list of small numbers. A key is a list of words, the most
/// significant first.
trait Rules: Sync {
    /// Whether the other methods may be given `state`.
    fn is_valid(&self, state: &[u16]) -> bool;
    fn is_goal(&self, state: &[u16]) -> bool;
    /// Calls `visit` with the name and the result of each move of cost 1.
    fn moves(&self, state: &[u16], visit: &mut dyn FnMut(&str, &[u16]));
    /// The distinct costs of the moves.
    fn costs(&self) -> Vec<u32> {
        vec![1]
    }
    /// Like `moves`, for those of one of the `costs`.
    fn moves_at(&self, _cost: u32, state: &[u16], visit: &mut dyn FnMut(&str, &[u16])) {
        self.moves(state, visit);
    }
    /// An admissible heuristic: a lower bound on the distance to a goal.
    fn heuristic(&self, state: &[u16], cache: &mut HeuristicCache) -> u32;

    /// The width of a key in bits, and the width of its payload: the low bits, each of which stands
    /// for one of the states that share the key.
    fn key_bits(&self) -> (usize, usize);
    /// Writes the key of `state` into the zeroed `key`, or returns `None` if the state has no key.
    /// The key unpacks to the state, or to one at the same distance from a goal.
    fn pack(&self, state: &[u16], key: &mut [u64]) -> Option<()>;
    /// Calls `visit` with each state of a key; the states may be invalid. `None` if the key cannot
    /// be decoded.
    fn unpack(&self, key: &[u64], visit: &mut dyn FnMut(&[u16])) -> Option<()>;

    /// A description of the puzzle and its goal, and the unit of solution lengths.
    fn describe(&self) -> (String, &'static str);
    fn draw(&self, state: &[u16]) -> String;
    /// What the check relies on and does not establish.
    fn trusted(&self) -> Vec<String>;

    /// Checks every entry of the tables that `heuristic` reads.
    fn check_tables(&self, _threads: usize) -> Checked {
        Ok(())
    }

    /// A description of an invariant that shows that `start` can reach no goal.
    fn invariant(&self, _start: &[u16]) -> Option<&'static str> {
        None
    }

    /// The result and the cost of one move of a solution.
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
    /// The certificate's own name for the puzzle. It is not checked.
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

/// The resources and callbacks of a check. Memory-mapped tables do not count towards `memory`.
#[derive(Clone, Copy)]
pub struct CheckOptions<'a> {
    pub memory: usize,
    pub threads: usize,
    pub say: &'a dyn Fn(&str),
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

pub fn check(path: &Path, means: CheckOptions) -> Checked<Established> {
    let (certificate, header) = Certificate::open(path)?;
    let Header { name, puzzle, starts, bound, solution, by_invariant, layer_costs, .. } = header;
    let first = starts.first().ok_or(Failure::Rejected("it has no start".into()))?;

    // The solution is in memory twice: as it was read, and as it is reported.
    let held = certificate.index_bytes()
        + solution.as_ref().map_or(0, |(_, words)| 2 * words.bytes())
        + if let Kind::Sokoban(level) = &puzzle { level.bytes() } else { 0 }
        + if let Kind::Rules(task) = &puzzle { task.bytes() } else { 0 };
    let needed = held + closure::MIN_BYTES;
    if !by_invariant && means.memory < needed {
        return Err(Failure::Memory(needed));
    }
    let means = CheckOptions { memory: means.memory.saturating_sub(held), ..means };

    let rules: Box<dyn Rules> = match puzzle {
        Kind::Crystal(level) => Box::new(level.rules(first, certificate.tables())?),
        Kind::Permutation(puzzle) => Box::new(puzzle.rules()?),
        Kind::Rules(task) => Box::new(task.rules()?),
        Kind::Sokoban(level) => Box::new(level.rules(first)?),
        Kind::Tiles(board) => Box::new(board.rules(certificate.tables())?),
    };
    require(
        starts.iter().all(|start| rules.is_valid(start)),
        "a start is not a valid state of the puzzle",
    )?;
    if let Some((start, words)) = &solution {
        let start = starts.get(*start).map(|start| (start.clone(), 0));
        let step = |(state, cost): (Vec<u16>, u32), word: &str| {
            rules.play(&state, word).and_then(|(next, more)| Some((next, cost.checked_add(more)?)))
        };
        let end = start.and_then(|start| words.iter().try_fold(start, step));
        require(
            end.as_ref().is_some_and(|end| rules.is_goal(&end.0)),
            "its solution does not solve the puzzle",
        )?;
        require(end.map(|end| end.1) == bound, "the length of its solution is not its bound")?;
    }

    let (puzzle, unit) = rules.describe();
    let has_costs = rules.costs().iter().any(|&cost| cost != 1);
    let mut claim = match (bound, &solution) {
        (Some(bound), Some(_)) if has_costs => format!("This solution of cost {bound} is optimal."),
        (Some(bound), None) if has_costs => format!("No solution costs less than {bound}."),
        (Some(bound), Some(_)) => format!("This solution of {bound} {unit} is optimal."),
        (Some(bound), None) => format!("No solution is shorter than {bound} {unit}."),
        (None, _) => "There is no solution.".to_owned(),
    };
    let mut states = 0;
    if by_invariant {
        let reasons: Option<Vec<_>> = starts.iter().map(|start| rules.invariant(start)).collect();
        claim += reasons.ok_or(Failure::Rejected("no invariant rules a solution out".into()))?[0];
    } else {
        let layer_costs = layer_costs.unwrap_or_else(|| (0..certificate.layers() as u32).collect());
        let claim = closure::Bounded { starts: &starts, bound, layer_costs: &layer_costs };
        states = closure::check(&certificate, &*rules, claim, means)?;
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

/// Runs `work` in parallel, once for each thread number below `threads`.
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

/// A branch-free `contains`, which is faster for the short lists here.
fn has(numbers: &[u16], wanted: u16) -> bool {
    numbers.iter().fold(false, |found, &number| found | (number == wanted))
}

/// True if no number occurs twice.
fn are_distinct(numbers: &[u16]) -> bool {
    numbers.iter().enumerate().all(|(at, &number)| !has(&numbers[..at], number))
}
