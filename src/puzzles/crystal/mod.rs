//! The crystal-exchange puzzle. `docs/crystal.md` has its rules and its lower bound.

mod alpha;
mod beta;
mod board;
mod level;
mod packed;
#[cfg(test)]
mod tests;

use super::grid::read_strokes;
use super::{Definition, Purpose, Puzzle, Replay, TableNeeds, choose, read_state, read_states};
use crate::error::{Error, Result, refuse};
use crate::space::{AnySpace, Solution};
use alpha::Alpha;
use beta::Beta;
use level::{Level, State};
use packed::Packed;

const LEVEL: &str = include_str!("../../../data/sinking-star.crystal");
const SOLUTION: &str = include_str!("../../../data/sinking-star.moves");

#[derive(Clone)]
struct Crystal {
    definition: Definition,
    level: Level,
    starts: Vec<State>,
}

pub fn open(argument: Option<&str>, given: Definition) -> Result<Box<dyn Puzzle>> {
    if argument.is_some() {
        refuse!("{:?}: crystal takes nothing after its name", given.name);
    }
    Ok(Box::new(Crystal::new(given)?))
}

/// The lines of a data file that are not comments.
fn content(text: &str) -> String {
    text.lines().filter(|line| !line.starts_with(';')).collect::<Vec<_>>().join("\n")
}

impl Crystal {
    fn new(given: Definition) -> Result<Self> {
        if !given.goals.is_empty() {
            refuse!("--goal does not apply to crystal, whose goal is the exit");
        }
        given.refuse_generators()?;
        let text = given.text.clone().unwrap_or_else(|| content(LEVEL));
        let level =
            Level::read(&text).map_err(|cause| Error::Input(format!("the level: {cause}")))?;
        if !board::fits(&level) {
            refuse!("the level is not laid out as the published one");
        }
        let read = |text: &str| level.read_state(text);
        let starts = read_states("--start", &given.starts, level.start.clone(), read)?;
        let definition = Definition {
            name: "crystal".into(),
            text: Some(text),
            metric: Some(choose("--metric", given.metric.as_deref(), &["moves"])?.into()),
            starts: starts.iter().map(|start| level.write(start)).collect(),
            heuristic: Some(
                choose("--heuristic", given.heuristic.as_deref(), &["published"])?.into(),
            ),
            ..given
        };
        Ok(Self { definition, level, starts })
    }
}

impl Puzzle for Crystal {
    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn has_useful_bound(&self) -> bool {
        true
    }

    fn keyed(&self, purpose: Purpose) -> Result<AnySpace> {
        let bound = match purpose {
            Purpose::Bound(tables) => Some((Alpha::open(tables)?, Beta::new())),
            Purpose::Count | Purpose::Meet => None,
        };
        Ok(AnySpace::Words2(Box::new(Packed::new(self.clone(), bound))))
    }

    fn bound_needs(&self) -> TableNeeds {
        TableNeeds {
            disk: Alpha::DISK,
            build_memory: Alpha::BUILD_MEMORY,
            search_memory: Beta::MEMORY,
        }
    }

    fn replay(&self, start: &str, moves: &str) -> Result<Replay> {
        let read = |text: &str| self.level.read_state(text);
        let mut state = read_state("--start", start, read)?;
        let mut length = 0;
        for stroke in read_strokes(moves)? {
            for _ in 0..stroke.count {
                length += 1;
                let Some(next) = self.level.play(&state, stroke.direction) else {
                    let (letter, (row, column)) =
                        (stroke.direction.letter(), self.level.grid.place(state.player));
                    let place = format!("row {}, column {}", row + 1, column + 1);
                    let cause = if self.level.is_solved(&state) {
                        "the level is solved"
                    } else {
                        "the way is shut"
                    };
                    refuse!("move {length} ({letter}) cannot be played from {place}: {cause}");
                };
                state = next;
            }
        }
        Ok(Replay { end: self.level.write(&state), length, solved: self.level.is_solved(&state) })
    }

    /// The shortest tail of the published solution that solves one of the starts.
    fn known_solution(&self) -> Option<Solution> {
        let moves: String = content(SOLUTION).split_whitespace().collect();
        let solves = |start: &String, tail: &str| {
            let Replay { length, solved, .. } = self.replay(start, tail).ok()?;
            solved.then(|| Solution { start: start.clone(), moves: tail.into(), length })
        };
        let mut tails = (0..=moves.len()).rev().map(|played| &moves[played..]);
        tails.find_map(|tail| self.definition.starts.iter().find_map(|start| solves(start, tail)))
    }

    fn has_sets(&self) -> bool {
        true
    }

    fn counts_up_to_transposition(&self) -> bool {
        self.definition.symmetry
    }
}
