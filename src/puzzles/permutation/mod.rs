//! Permutation puzzles, built in or read from a file. All of them become one [`Model`], and take
//! the same paths from there.

mod algorithm;
mod builtin;
mod division;
mod evidence;
mod fields;
mod formats;
mod maps;
mod metric;
mod model;
mod notation;
mod packed;
mod ranked;
mod recipe;
mod rows;
mod symmetry;
mod theory;
mod trails;

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use num_bigint::BigUint;

use super::picture::Picture;
use super::{
    Definition, Evidence, Purpose, Puzzle, Replay, Tables, choose, file_name, read_state,
    read_states,
};
use crate::error::{Error, Result, refuse};
use crate::machine::Resources;
use crate::space::{AnySpace, Dense, Graph, any_space};
use algorithm::Turn;
use fields::Fields;
use formats::{Fault, Reader};
use metric::Metric;
use model::{Model, Move, State, Value};
use packed::Packed;
use theory::{Placings, Theory};
use trails::Trails;

/// A puzzle with its moves, starts and goals chosen.
#[derive(Clone)]
struct Permutations {
    definition: Definition,
    model: Arc<Model>,
    /// The elements that cost 1, and their names.
    moves: Vec<Move>,
    names: Vec<String>,
    graph: Graph,
    starts: Vec<State>,
    goals: Vec<State>,
    /// The slots among which the moves carry pieces.
    orbits: Vec<Vec<usize>>,
    /// Elements that generate the same group as the moves.
    generators: Vec<Move>,
    theory: Arc<OnceLock<Theory>>,
}

/// More would not fit across a page.
const MOST_DRAWN_SLOTS: usize = 32;

const HALF: [&str; 2] = ["half", "quarter"];
const QUARTER: [&str; 2] = ["quarter", "half"];

/// Opens `pancake:N`, `burnt-pancake:N`, `lrx:N` or `topspin:N`.
pub fn open_family(size: Option<&str>, mut given: Definition) -> Result<Box<dyn Puzzle>> {
    let family = given.name.split(':').next().unwrap_or("").trim().to_lowercase();
    let most = builtin::MAX_PIECES;
    let Some(pieces) =
        size.and_then(|size| size.trim().parse().ok()).filter(|n| (1..=most).contains(n))
    else {
        refuse!("{:?} needs 1 to {most} pieces, such as {family}:8", given.name);
    };
    let model = match &*family {
        "lrx" => builtin::ring(pieces, 2),
        "topspin" => builtin::ring(pieces, 4),
        _ => builtin::pancake(pieces, family == "burnt-pancake"),
    };
    given.name = format!("{family}:{pieces}");
    let model = model.map_err(|cause| Error::Input(format!("{}: {cause}", given.name)))?;
    Permutations::open(model, given, QUARTER)
}

pub fn open_twisty(argument: Option<&str>, mut given: Definition) -> Result<Box<dyn Puzzle>> {
    given.name = given.name.trim().to_lowercase();
    let Some(text) = builtin::twisty(&given.name).filter(|_| argument.is_none()) else {
        refuse!("{:?} takes nothing after its name", given.name);
    };
    given.text.get_or_insert_with(|| text.into());
    open_tws(None, given)
}

pub fn open_tws(_: Option<&str>, given: Definition) -> Result<Box<dyn Puzzle>> {
    open_file(formats::tws::read, given, HALF)
}

pub fn open_kpuzzle(_: Option<&str>, given: Definition) -> Result<Box<dyn Puzzle>> {
    open_file(formats::kpuzzle::read, given, HALF)
}

/// In a Cayley graph a generator and its inverse cost 1, so `quarter` is the default.
pub fn open_gap(_: Option<&str>, given: Definition) -> Result<Box<dyn Puzzle>> {
    open_file(formats::gap::read, given, QUARTER)
}

fn open_file(
    read: Reader,
    mut given: Definition,
    metrics: [&'static str; 2],
) -> Result<Box<dyn Puzzle>> {
    let text = given.text.as_deref().unwrap_or("");
    let model = read(text).map_err(|Fault { line, cause }| {
        let shown: String =
            text.lines().nth(line - 1).unwrap_or("").trim().chars().take(100).collect();
        Error::Input(format!(
            "{}:{line}: {cause}\n  {line} | {}",
            given.name,
            shown.replace(char::is_control, " ")
        ))
    })?;
    given.name = file_name(&given.name);
    Permutations::open(model, given, metrics)
}

impl Permutations {
    fn open(
        model: Model,
        given: Definition,
        metrics: [&'static str; 2],
    ) -> Result<Box<dyn Puzzle>> {
        let name = choose(
            "--metric",
            given.metric.as_deref(),
            if given.no_inverses { &["quarter"] } else { &metrics },
        )?;
        let metric = match name {
            _ if given.no_inverses => Metric::Forward,
            "half" => Metric::Half,
            _ => Metric::Quarter,
        };
        choose("--heuristic", given.heuristic.as_deref(), &["none"])?;
        let turns = metric::generators(&model, &given.moves)?;
        let (powers, moves): (Vec<Turn>, Vec<Move>) =
            metric::moves(&model, &turns, metric)?.into_iter().unzip();
        let known: HashSet<&Move> = moves.iter().collect();
        let reversible = moves.iter().all(|action| known.contains(&model.inverse(action)));

        // The solved state goes the same way as any other, since the puzzle may forbid it.
        let solved = [notation::write(&model, &model.solved)];
        let read = |option, texts: &[String]| {
            let (option, texts) =
                if texts.is_empty() { ("the solved state", &solved[..]) } else { (option, texts) };
            read_states(option, texts, Vec::new(), |text| notation::read(&model, text))
        };
        let (starts, goals) = (read("--start", &given.starts)?, read("--goal", &given.goals)?);
        let write =
            |states: &[State]| states.iter().map(|state| notation::write(&model, state)).collect();
        let chosen = turns.iter().filter(|_| !given.moves.is_empty());
        let definition = Definition {
            metric: Some(name.into()),
            moves: chosen.map(|turn| turn.name(&model)).collect(),
            starts: write(&starts),
            goals: write(&goals),
            heuristic: None,
            symmetry: given.symmetry && !given.certified,
            ..given
        };
        let generators: Vec<Move> = turns.iter().map(|turn| turn.action(&model)).collect();
        Ok(Box::new(Self {
            definition,
            names: powers.iter().map(|turn| turn.name(&model)).collect(),
            moves,
            graph: if reversible { Graph::Reversible } else { Graph::Directed },
            starts,
            goals,
            orbits: orbits(model.slots(), &generators),
            generators,
            model: Arc::new(model),
            theory: Arc::default(),
        }))
    }

    fn theory(&self) -> &Theory {
        self.theory.get_or_init(|| Theory::new(self))
    }

    fn write(&self, state: &[Value]) -> String {
        notation::write(&self.model, state)
    }

    /// The state after a move, unless the puzzle forbids it.
    fn play(&self, state: &[Value], action: &Move) -> Option<State> {
        Some(self.model.apply(state, action)).filter(|next| self.model.illegal_slot(next).is_none())
    }

    /// The puzzle that leads from the goals back to the starts.
    fn reversed(&self) -> Self {
        let moves = self.moves.iter().map(|action| self.model.inverse(action)).collect();
        Self { moves, starts: self.goals.clone(), goals: self.starts.clone(), ..self.clone() }
    }
}

fn orbits(slots: usize, generators: &[Move]) -> Vec<Vec<usize>> {
    let (mut seen, mut orbits) = (vec![false; slots], Vec::new());
    for first in 0..slots {
        let (mut orbit, mut open) = (Vec::new(), vec![first]);
        while let Some(slot) = open.pop() {
            if !std::mem::replace(&mut seen[slot], true) {
                orbit.push(slot);
                open.extend(
                    generators
                        .iter()
                        .map(|action| usize::from(action.from[slot]))
                        .filter(|&s| !seen[s]),
                );
            }
        }
        orbit.sort_unstable();
        orbits.extend((!orbit.is_empty()).then_some(orbit));
    }
    orbits
}

impl Puzzle for Permutations {
    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn group_order(&self) -> Option<BigUint> {
        self.theory().order()
    }

    fn states(&self) -> Option<BigUint> {
        self.theory().states(self)
    }

    fn states_at_most(&self) -> Option<BigUint> {
        self.states().or_else(|| Some(self.theory().states_at_most(self)))
    }

    fn states_within(&self, depth: u32) -> Option<f64> {
        let moves = self.moves.len() as f64;
        let onward = if self.graph == Graph::Directed { moves } else { (moves - 1.0).max(0.0) };
        let depth = f64::from(depth);
        let paths = if onward > 1.0 { (onward.powf(depth) - 1.0) / (onward - 1.0) } else { depth };
        Some(self.starts.len() as f64 * (1.0 + moves * paths))
    }

    fn obstacle(&self) -> Option<String> {
        super::obstacle(&self.starts, &self.goals, |start, goal| {
            self.theory().obstacle(self, start, goal)
        })
    }

    fn dense(&self, resources: Resources, insist: bool) -> Result<Option<Dense>> {
        match rows::PatternRows::new(self, resources) {
            Ok(Some(rows)) => return Ok(Some(Dense::Rows(Box::new(rows)))),
            Ok(None) => {}
            Err(error) => return if insist { Err(error) } else { Ok(None) },
        }
        // One state at a time, only a chain's ranks can beat the sorted engine: where that has no
        // symmetry to use, and either no trails or a space whose layers would fill a disk.
        let is_small = self.states().is_some_and(|states| states.bits() <= 32);
        let has_trails = || Trails::new(self, &Fields::new(self)).is_some();
        if !insist
            && (is_small && has_trails() || !symmetry::find(self, &Purpose::Count).is_empty())
        {
            return Ok(None);
        }
        let ranked = Placings::new(self).map(|placings| Dense::Ranked(Box::new(placings)));
        let arranged = || Some(Dense::Ranked(Box::new(ranked::Arrangements::new(self)?)));
        Ok(ranked.or_else(|| insist.then(arranged)?))
    }

    fn keyed(&self, purpose: Purpose) -> Result<AnySpace> {
        let symmetries = symmetry::find(self, &purpose);
        let fields = Fields::new(self);
        let is_plain_count = matches!(purpose, Purpose::Count) && symmetries.is_empty();
        let trails = is_plain_count.then(|| Trails::new(self, &fields)).flatten();
        let fields = fields.above(trails.as_ref().map_or(0, Trails::bits));
        any_space!(fields.bits(), Packed::new(self.clone(), fields, symmetries, trails)).ok_or_else(
            || {
                let name = &self.definition.name;
                Error::Input(format!(
                    "a state of {name} takes more than {} bits",
                    AnySpace::MAX_BITS
                ))
            },
        )
    }

    fn memory_held(&self) -> u64 {
        self.theory().bytes()
    }

    fn evidence(&self, _tables: Option<&dyn Tables>) -> Result<Evidence> {
        Ok(Evidence {
            rules: evidence::rules(self),
            starts: self.starts.clone(),
            tables: Vec::new(),
        })
    }

    fn picture(&self, state: &str) -> Option<Picture> {
        let sets =
            state.split('/').map(|set| set.split_whitespace().map(|piece| Some(piece.into())));
        (self.model.slots() <= MOST_DRAWN_SLOTS).then(|| Picture::of_tiles(sets))
    }

    fn replay(&self, start: &str, moves: &str) -> Result<Replay> {
        let read = |text: &str| notation::read(&self.model, text);
        let mut state = read_state("--start", start, read)?;
        let turns = algorithm::read(&self.model, moves)
            .map_err(|cause| Error::Input(format!("in the moves: {cause}")))?;
        let mut length = 0u32;
        for (number, turn) in (1..).zip(turns) {
            let action = turn.action(&self.model);
            let Some(next) = self.play(&state, &action) else {
                refuse!(
                    "move {number} ({}) leads to a state that the puzzle forbids",
                    turn.name(&self.model)
                );
            };
            state = next;
            length = length.saturating_add(if self.moves.contains(&action) {
                1
            } else {
                turn.power.unsigned_abs()
            });
        }
        Ok(Replay { end: self.write(&state), length, solved: self.goals.contains(&state) })
    }
}
