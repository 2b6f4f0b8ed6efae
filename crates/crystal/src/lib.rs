//! The crystal-exchange puzzle. `docs/crystal.md` describes its rules and its heuristics.

mod alpha;
mod beta;
mod board;
mod candidates;
mod general;
mod keys;
mod level;
mod packed;
#[cfg(test)]
mod tests;
mod transposition;

use strata_core::error::{Result, refuse};
use strata_core::space::{AnySpace, MoveId, Solution, Vector, VectorForm};
use strata_kit::by_tables::NO_INVERSES;
use strata_kit::grid::{Direction, read_straight_moves};
use strata_kit::instance::{
    Capabilities, Certifiable, Heuristics, Notation, Size, Solvability, Symmetry,
};
use strata_kit::packing::{self, MAX_STRETCH};
use strata_kit::picture::{Ground, Picture, Piece};
use strata_kit::{
    Classes, Definition, Evidence, Instance, Purpose, Replay, TableNeeds, choose, file_name,
    read_state, read_states,
};
use strata_pdb::Tables;

use alpha::Alpha;
use beta::Beta;
use level::{Level, State};
use packed::PublishedSpace;
use transposition::Transposition;

const LEVEL: &str = include_str!("../data/sinking-star.crystal");
const SOLUTION: &str = include_str!("../data/sinking-star.moves");

#[derive(Clone)]
struct Crystal {
    definition: Definition,
    level: Level,
    starts: Vec<State>,
    transposition: Transposition,
}

pub fn open(argument: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    if argument.is_some() {
        refuse!("{:?}: crystal takes nothing after its name", given.name);
    }
    Ok(Box::new(Crystal::new(Definition { name: "crystal".into(), ..given })?))
}

pub fn open_file(_argument: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    Ok(Box::new(Crystal::new(given)?))
}

/// The lines of a data file that are not comments.
fn content(text: &str) -> String {
    text.lines().filter(|line| !line.starts_with(';')).collect::<Vec<_>>().join("\n")
}

impl Crystal {
    fn new(given: Definition) -> Result<Self> {
        if !given.goals.is_empty() {
            refuse!("`goal()` does not apply to crystal, whose goal is the exit");
        }
        given.refuse_generators()?;
        let text = given.text.clone().unwrap_or_else(|| LEVEL.into());
        let level = Level::read(&text).or_else(|cause| refuse!("{}: {cause}", given.name))?;
        let fits = board::fits(&level);
        if !fits
            && given.heuristic.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("published"))
        {
            refuse!(
                "`heuristic()` published holds only for the published board, targets, gates and exit, with 16 crystals; use distance"
            );
        }
        let heuristics: &[_] = if fits { &["published", "distance"] } else { &["distance"] };
        let read = |text: &str| level.read_state(text, fits);
        let starts = read_states("`start()`", &given.starts, level.start.clone(), read)?;
        let definition = Definition {
            name: file_name(&given.name),
            text: Some(level.write(&level.start)),
            metric: Some(choose("`metric()`", given.metric.as_deref(), &["moves"])?.into()),
            starts: starts.iter().map(|start| level.write(start)).collect(),
            heuristic: Some(
                choose("`heuristic()`", given.heuristic.as_deref(), heuristics)?.into(),
            ),
            symmetry: given.symmetry && level.is_symmetric(),
            ..given
        };
        let transposition = Transposition::of(&definition, &level, &starts);
        Ok(Self { definition, level, starts, transposition })
    }

    /// True if the puzzle uses the published heuristic, and the key layout that goes with it.
    fn is_published(&self) -> bool {
        self.definition.heuristic.as_deref() == Some("published")
    }

    fn read_state(&self, text: &str) -> Result<State, String> {
        self.level.read_state(text, board::fits(&self.level))
    }

    fn vector(&self, state: &State) -> Vector {
        packing::vector(self.level.grid.cells(), state.crystals.iter().copied(), state.player)
    }

    /// `None` if a crystal or the player is where it cannot be.
    fn state_of(&self, vector: &[u32]) -> Option<State> {
        let (crystals, player) = packing::read_vector(vector)?;
        self.read_state(&self.level.write(&State { crystals: crystals.collect(), player })).ok()
    }

    /// The states with a move to `state`. A walk is undone by a step, and an exchange by the same one.
    fn predecessors(&self, state: &State) -> Vec<State> {
        let Level { grid, gates, exit, .. } = &self.level;
        let undo = |direction: Direction| {
            let ray = || grid.ray(state.player, direction);
            let step = ray().next().filter(|cell| !state.crystals.contains(cell));
            let crystal = ray().find(|cell| state.crystals.contains(cell));
            step.into_iter().chain(crystal).map(|player| {
                let mut crystals = state.crystals.clone();
                if crystals.remove(&player) {
                    crystals.insert(state.player);
                }
                State { crystals, player }
            })
        };
        let is_possible = |before: &State| {
            (!self.is_published()
                || before.crystals.is_disjoint(gates) && !before.crystals.contains(exit))
                && self.moves(before).iter().any(|(_, next)| next == state)
        };
        Direction::ALL.into_iter().flat_map(undo).filter(is_possible).collect()
    }

    /// Each move from `state`, by its direction's number, and its result.
    fn moves(&self, state: &State) -> Vec<(MoveId, State)> {
        let play = |(id, direction)| Some((id, self.level.play(state, direction)?));
        (0..).zip(Direction::ALL).filter_map(play).collect()
    }
}

impl Instance for Crystal {
    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn keyed(&self, purpose: Purpose) -> Result<AnySpace> {
        if !self.is_published() {
            return Ok(general::space(self.clone()));
        }
        let heuristic = match purpose {
            Purpose::Heuristic(tables) => Some((Alpha::open(tables)?, Beta::new())),
            _ => None,
        };
        Ok(AnySpace::Words2(Box::new(PublishedSpace::new(self.clone(), heuristic))))
    }

    fn vector_form(&self) -> VectorForm {
        VectorForm::of_arrangements(&self.vector(&self.starts[0]))
    }

    fn memory_held(&self) -> u64 {
        if self.is_published() { Beta::MEMORY } else { 0 }
    }

    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities {
            size: self,
            notation: self,
            solvability: self,
            heuristics: self,
            symmetry: self,
            certifiable: Some(self),
            ..Capabilities::default()
        }
    }
}

impl Size for Crystal {
    fn has_sets(&self) -> bool {
        self.level.start.crystals.len() < MAX_STRETCH as usize
    }
}

impl Notation for Crystal {
    fn generators(&self) -> Vec<String> {
        Direction::ALL.map(|direction| direction.letter().to_string()).into()
    }

    fn replay(&self, start: &str, moves: &str) -> Result<Replay> {
        let read = |text: &str| self.read_state(text);
        let mut state = read_state("`start()`", start, read)?;
        let mut length = 0;
        for straight_move in read_straight_moves(moves)? {
            for _ in 0..straight_move.count {
                length += 1;
                let Some(next) = self.level.play(&state, straight_move.direction) else {
                    let letter = straight_move.direction.letter();
                    let (row, column) = self.level.grid.place(state.player);
                    let place = format!("row {}, column {}", row + 1, column + 1);
                    let cause = if self.level.is_solved(&state) {
                        "the level is solved"
                    } else {
                        "a closed gate or the edge of the board is in the way"
                    };
                    refuse!("move {length} ({letter}) cannot be played from {place}: {cause}");
                };
                state = next;
            }
        }
        Ok(Replay::new(self.level.write(&state), length, self.level.is_solved(&state)))
    }

    fn split_moves(&self, moves: &str) -> Vec<String> {
        moves.chars().map(String::from).collect()
    }

    fn picture(&self, state: &str) -> Option<Picture> {
        let Level { grid, targets, gates, exit, .. } = &self.level;
        Some(Picture::of_marks(state.split('/'), |(row, column), mark| {
            let ground = match row * grid.columns + column {
                cell if targets.contains(&cell) => Ground::Goal,
                cell if gates.contains(&cell) => Ground::Gate,
                cell if cell == *exit => Ground::Exit,
                _ => Ground::Floor,
            };
            let piece = "@&".contains(mark).then_some(Piece::Player);
            Some((ground, piece.or("*O".contains(mark).then_some(Piece::Crystal))))
        }))
    }
}

impl Solvability for Crystal {
    fn unsolvability_reason(&self) -> Option<String> {
        let Level { targets, gates, start, .. } = &self.level;
        let is_outside =
            |state: &State| !gates.contains(&state.player) && !self.level.is_solved(state);
        let (crystals, targets) = (start.crystals.len(), targets.len());
        (crystals < targets && self.level.is_sealed() && self.starts.iter().all(is_outside)).then(|| {
            format!("The gates before the exit never open: there are more targets ({targets}) than crystals ({crystals}).")
        })
    }

    fn can_search_backward(&self) -> bool {
        false
    }

    /// The shortest suffix of the published solution that solves one of the starts.
    fn known_solution(&self) -> Option<Solution> {
        if !board::fits(&self.level) {
            return None;
        }
        let moves: String = content(SOLUTION).split_whitespace().collect();
        let solves = |start: &String, tail: &str| {
            let Replay { length, solved, .. } = self.replay(start, tail).ok()?;
            solved.then(|| Solution::new(start.clone(), tail.into(), length))
        };
        let mut tails = (0..=moves.len()).rev().map(|played| &moves[played..]);
        tails.find_map(|tail| self.definition.starts.iter().find_map(|start| solves(start, tail)))
    }
}

impl Heuristics for Crystal {
    fn is_strong(&self) -> bool {
        true
    }

    fn table_needs(&self) -> TableNeeds {
        if !self.is_published() {
            return TableNeeds::default();
        }
        TableNeeds { disk: Alpha::DISK, build_memory: Alpha::BUILD_MEMORY }
    }
}

impl Symmetry for Crystal {
    fn symmetry_order(&self, _has_goals: bool) -> usize {
        if self.transposition.shares_keys() { 2 } else { 1 }
    }

    fn check_can_count_classes(&self) -> Result<(), String> {
        if self.definition.classes == Some(Classes::SymmetryAndInverse) {
            return Err(NO_INVERSES.into());
        }
        Ok(())
    }

    fn has_classes_in_proofs(&self) -> bool {
        true
    }
}

impl Certifiable for Crystal {
    fn evidence(&self, tables: Option<&Tables>) -> Result<Evidence> {
        let Level { grid, targets, gates, exit, .. } = &self.level;
        let place = |&cell: &usize| ((grid.place(cell).0 << 8) + grid.place(cell).1) as u16;
        let alpha = match tables {
            Some(tables) if self.is_published() => Some(Alpha::open(tables)?),
            _ => None,
        };
        let rules = serde_json::json!({ "crystal": {
            "rows": grid.rows,
            "columns": grid.columns,
            "targets": targets.iter().map(place).collect::<Vec<_>>(),
            "gates": gates.iter().map(place).collect::<Vec<_>>(),
            "exit": place(exit),
            "transposed": self.transposition.shares_keys(),
            "published": alpha.is_some(),
        }});
        let list =
            |state: &State| [&state.player].into_iter().chain(&state.crystals).map(place).collect();
        let tables = alpha.into_iter().flat_map(|alpha| alpha.tables).collect();
        Ok(Evidence { rules, starts: self.starts.iter().map(list).collect(), tables })
    }
}
