//! Sokoban on square and hexagonal boards. `docs/sokoban.md` has the formats and what is pruned.

mod best_first;
mod collection;
mod deadlock;
mod drawing;
mod formats;
mod generator;
mod hardest;
mod heuristic;
mod lattice;
mod level;
mod lurd;
mod matching;
mod packed;
mod repeats;
#[cfg(test)]
mod tests;

pub use collection::levels;
pub use hardest::open_family;

use std::collections::HashSet;

use serde_json::json;
use strata_core::error::{Error, Result, refuse};
use strata_core::space::{AnySpace, BestFirst, VectorForm};
use strata_kit::instance::{Capabilities, Certifiable, Heuristics, Notation, Solvability};
use strata_kit::picture::{Ground, Picture, Piece};
use strata_kit::{
    Definition, Evidence, Instance, Purpose, Replay, STANDARD_INPUT, choose, file_name, read_state,
    read_states,
};
use strata_pdb::Tables;

use drawing::Drawing;
use generator::{MoveGenerator, SearchDirection};
use heuristic::MatchingHeuristic;
use lattice::Lattice;
use level::{Level, State};
use lurd::Metric;

const METRICS: [&str; 4] = ["moves", "pushes", "pushes-then-moves", "moves-then-pushes"];

#[derive(Clone)]
struct Sokoban {
    definition: Definition,
    level: Level,
    metric: Metric,
    /// Whether the other metric decides among solutions of equal length.
    breaks_ties: bool,
    starts: Vec<State>,
}

/// Checks the options that do not depend on the level, and returns the metric and the heuristic.
fn options(given: &Definition) -> Result<[&'static str; 2]> {
    if !given.goals.is_empty() {
        refuse!("`goal()` does not apply to Sokoban, where the level marks the goals");
    }
    given.refuse_generators()?;
    choose("`grid()`", given.grid.as_deref(), &Lattice::NAMES)?;
    Ok([
        choose("`metric()`", given.metric.as_deref(), &METRICS)?,
        choose("`heuristic()`", given.heuristic.as_deref(), &["matching"])?,
    ])
}

/// Reads `drawing` as a level. The lattice is chosen by `grid()`, or else by the extension `.xsb`
/// or `.hsb`, or else as the one on which the level is valid. If it is valid on both, a file is
/// read as square and standard input is refused.
fn read_level(given: &Definition, drawing: &Drawing) -> Result<Level, String> {
    let name = given.name.to_lowercase();
    let read = |lattice| Level::new(drawing, lattice);
    if let Some(grid) = &given.grid {
        return read(Lattice::named(&grid.to_lowercase()));
    }
    if name.ends_with(".hsb") {
        return read(Lattice::Hex);
    }
    if name.ends_with(".xsb") || drawing.off_hex().is_some() {
        return read(Lattice::Square);
    }
    match (read(Lattice::Square), read(Lattice::Hex)) {
        (Ok(_), Ok(_)) if name == STANDARD_INPUT => {
            Err("give `grid()` square or `grid()` hex, since the board is a level on both".into())
        }
        (Ok(square), _) => Ok(square),
        (Err(_), hex) => hex,
    }
}

pub fn open(_argument: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    Ok(Box::new(Sokoban::new(given)?))
}

impl Sokoban {
    fn new(given: Definition) -> Result<Self> {
        let [metric, heuristic] = options(&given)?;
        let level = Drawing::read_text(given.text.as_deref().unwrap_or_default())
            .and_then(|drawing| read_level(&given, &drawing))
            .or_else(|cause| refuse!("{}: {cause}", given.label()))?;
        let read = |text: &str| {
            let start = level.read_state(text)?;
            if start != level.start {
                level.check_enclosed(&start)?;
            }
            Ok(start)
        };
        let starts = read_states("`start()`", &given.starts, level.start.clone(), read)?;
        let definition = Definition {
            name: file_name(&given.name),
            grid: Some(level.lattice.name().into()),
            metric: Some(metric.into()),
            heuristic: Some(heuristic.into()),
            starts: starts.iter().map(|start| level.write(start)).collect(),
            symmetry: false,
            ..given
        };
        let (first, breaks_ties) =
            metric.split_once('-').map_or((metric, false), |parts| (parts.0, true));
        Ok(Self { definition, level, metric: Metric::named(first), breaks_ties, starts })
    }

    fn unsolvability_reason_of(
        &self,
        heuristic: &MatchingHeuristic,
        start: &State,
    ) -> Option<String> {
        let mut generator =
            MoveGenerator::new(&self.level, Some(heuristic), SearchDirection::Forward);
        generator.set_boxes(start.boxes.iter().copied());
        match generator
            .deadlocked_box()
            .map(|cell| (heuristic.is_dead(cell), self.level.place(cell)))
        {
            Some((true, place)) => Some(format!("No pushes take the box at {place} to a goal.")),
            Some((false, place)) => Some(format!("The box at {place} is frozen off the goals.")),
            None => (generator.heuristic_value() == u32::MAX)
                .then(|| "Some boxes can get to fewer goals than they need.".into()),
        }
    }
}

impl Instance for Sokoban {
    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn keyed(&self, purpose: Purpose) -> Result<AnySpace> {
        // A certificate is about the length alone.
        if self.breaks_ties && !self.definition.certified {
            refuse!(
                "a `metric()` that breaks ties applies only to a plain solve, of a level with at most 63 boxes and 1,024 cells; use moves or pushes"
            );
        }
        let heuristic = purpose.has_goals().then(|| MatchingHeuristic::new(&self.level));
        Ok(packed::space(self.clone(), heuristic))
    }

    fn vector_form(&self) -> VectorForm {
        VectorForm::of_arrangements(&self.starts[0].vector(&self.level))
    }

    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities {
            notation: self,
            solvability: self,
            heuristics: self,
            certifiable: Some(self),
            ..Capabilities::default()
        }
    }
}

impl Notation for Sokoban {
    fn generators(&self) -> Vec<String> {
        self.level.lattice.letters().chars().map(String::from).collect()
    }

    fn replay(&self, start: &str, moves: &str) -> Result<Replay> {
        let start = read_state("`start()`", start, |text| self.level.read_state(text))?;
        let (end, length) =
            lurd::play(&self.level, self.metric, &start, moves).map_err(Error::Input)?;
        Ok(Replay::new(self.level.write(&end), length, self.level.is_solved(&end)))
    }

    fn pushes(&self, moves: &str) -> Option<usize> {
        Some(moves.chars().filter(char::is_ascii_uppercase).count())
    }

    fn split_moves(&self, moves: &str) -> Vec<String> {
        moves.chars().map(String::from).collect()
    }

    fn picture(&self, state: &str) -> Option<Picture> {
        let level = &self.level;
        let inside: HashSet<_> = (0..level.wall()).map(|cell| level.point(cell)).collect();
        let picture = Picture::of_marks(state.split('|'), |(row, column), mark| {
            let ground = match mark {
                '#' => Ground::Wall,
                '.' | '*' | '+' => Ground::Goal,
                '$' => Ground::Floor,
                _ => inside.contains(&(row as i32, column as i32)).then_some(Ground::Floor)?,
            };
            let piece = "@+".contains(mark).then_some(Piece::Player);
            Some((ground, piece.or("$*".contains(mark).then_some(Piece::Box))))
        });
        Some(Picture { is_hex: level.lattice == Lattice::Hex, ..picture })
    }
}

impl Heuristics for Sokoban {
    /// By moves alone, the bound is too weak to beat a bidirectional BFS.
    fn has_best_first(&self) -> bool {
        self.suits_a_star() && (self.metric == Metric::Pushes || self.breaks_ties)
    }

    fn best_first(&self, memory: u64) -> Option<Box<dyn BestFirst + '_>> {
        Some(Box::new(best_first::Pushes::new(self, memory)))
    }
}

impl Solvability for Sokoban {
    fn can_search_backward(&self) -> bool {
        !self.breaks_ties
    }

    fn unsolvability_reason(&self) -> Option<String> {
        self.level.walled_in.clone().or_else(|| {
            let heuristic = MatchingHeuristic::new(&self.level);
            let reasons =
                self.starts.iter().map(|start| self.unsolvability_reason_of(&heuristic, start));
            reasons.collect::<Option<Vec<_>>>()?.into_iter().next()
        })
    }

    /// On a square grid, a push takes one box to a cell of the other colour.
    fn solution_parity(&self) -> Option<u32> {
        if self.metric != Metric::Pushes || self.level.lattice != Lattice::Square {
            return None;
        }
        let parity = |start: &State| {
            let points =
                start.boxes.iter().chain(&self.level.goals).map(|&cell| self.level.point(cell));
            points.map(|(row, column)| row + column).sum::<i32>().rem_euclid(2) as u32
        };
        let first = parity(&self.starts[0]);
        self.starts.iter().all(|start| parity(start) == first).then_some(first)
    }
}

impl Certifiable for Sokoban {
    fn evidence(&self, _tables: Option<&Tables>) -> Result<Evidence> {
        let level = &self.level;
        let packing = packed::packing(self, Some(&MatchingHeuristic::new(&self.level)));
        let (boxes, goals) = (level.stranded(b'$'), level.stranded(b'.'));
        let [first_box, first_goal] = [0, boxes.len()].map(|before| level.wall() + before as u16);
        let points = (0..level.wall()).map(|cell| level.point(cell)).chain(boxes).chain(goals);
        // The margin leaves space for walls where fixed boxes stand at the edge.
        let floor: Vec<_> = points.map(|(row, column)| (row + 1, column + 2)).collect();
        let rules = json!({ "sokoban": {
            "hex": level.lattice == Lattice::Hex,
            "pushes": self.metric == Metric::Pushes,
            "goals": level.goals.iter().copied().chain(first_goal..floor.len() as u16).collect::<Vec<_>>(),
            "floor": floor,
            "live": packing.cells,
            "stretch": packing.payload_bits,
            "players": level.cells(),
        }});
        let list = |State { boxes, player }: &State| {
            [*player]
                .into_iter()
                .chain(boxes.iter().copied())
                .chain(first_box..first_goal)
                .collect()
        };
        Ok(Evidence { rules, starts: self.starts.iter().map(list).collect(), tables: Vec::new() })
    }
}
