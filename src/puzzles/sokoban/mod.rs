//! Sokoban on square and hexagonal boards. `docs/sokoban.md` has the formats and what is pruned.

mod bound;
mod deadlock;
mod drawing;
mod formats;
mod lattice;
mod level;
mod lurd;
mod mover;
mod packed;
mod records;
#[cfg(test)]
mod tests;

pub use records::open_records;

use std::collections::HashSet;

use serde_json::json;

use super::picture::{Ground, Picture, Piece};
use super::{
    Definition, Evidence, Levels, Purpose, Puzzle, Replay, Tables, choose, file_name, read_state,
    read_states, tame,
};
use crate::error::{Error, Result, refuse};
use crate::space::AnySpace;
use bound::Bound;
use drawing::Drawing;
use lattice::Lattice;
use level::{Level, State};
use lurd::Metric;
use mover::{Mover, Way};

/// The most characters of a title that are kept.
const TITLE_CHARACTERS: usize = 200;

#[derive(Clone)]
struct Sokoban {
    definition: Definition,
    level: Level,
    metric: Metric,
    starts: Vec<State>,
}

/// The levels in `bytes`, each of which becomes `given` with its own board.
pub fn levels(bytes: &[u8], given: Definition) -> Result<Levels> {
    options(&given)?;
    let entries = match formats::read(&given.name, bytes) {
        Ok(entries) if entries.is_empty() => {
            Err("no level is drawn in it, with # for walls".into())
        }
        other => other,
    };
    let entries = entries.or_else(|cause| refuse!("{}: {cause}", given.label()))?;
    let count = entries.len();
    let define = move |at: usize| {
        let formats::Entry { title, rows } = &entries[at];
        let title = title.as_deref().filter(|title| !title.is_empty());
        let title =
            title.map(|title| tame(&title.chars().take(TITLE_CHARACTERS).collect::<String>()));
        let mut definition = Definition { level: Some(at as u32 + 1), title, ..given.clone() };
        let checked = Drawing::read(rows.iter().map(|(row, line)| (row.as_str(), *line)))
            .and_then(|drawing| Level::new(&drawing, lattice(&given, &drawing)).map(|_| drawing));
        let drawing = checked.or_else(|cause| refuse!("{}: {cause}", definition.label()))?;
        definition.text = Some(drawing.one_line());
        Ok(definition)
    };
    Ok(Levels { count, define: Box::new(define) })
}

/// Checks the options that do not depend on the level, and returns the metric and the heuristic.
fn options(given: &Definition) -> Result<[&'static str; 2]> {
    if !given.goals.is_empty() {
        refuse!("--goal does not apply to Sokoban, where the level marks the goals");
    }
    given.refuse_generators()?;
    choose("--grid", given.grid.as_deref(), &Lattice::NAMES)?;
    Ok([
        choose("--metric", given.metric.as_deref(), &Metric::NAMES)?,
        choose("--heuristic", given.heuristic.as_deref(), &["matching"])?,
    ])
}

/// By `--grid`, by the file's extension, or else by whether only every second column is used.
fn lattice(given: &Definition, drawing: &Drawing) -> Lattice {
    let name = given.name.to_lowercase();
    match &given.grid {
        Some(grid) => Lattice::named(&grid.to_lowercase()),
        None if name.ends_with(".hsb") => Lattice::Hex,
        None if name.ends_with(".xsb") || drawing.off_hex().is_some() => Lattice::Square,
        None => Lattice::Hex,
    }
}

pub fn open(_argument: Option<&str>, given: Definition) -> Result<Box<dyn Puzzle>> {
    Ok(Box::new(Sokoban::new(given)?))
}

/// A level that is given as its drawing.
pub fn open_level(text: &str, grid: Option<String>) -> Result<Box<dyn Puzzle>> {
    open(
        None,
        Definition { name: "level".into(), text: Some(text.into()), grid, ..Definition::default() },
    )
}

impl Sokoban {
    fn new(given: Definition) -> Result<Self> {
        let [metric, heuristic] = options(&given)?;
        let level = Drawing::read_text(given.text.as_deref().unwrap_or_default())
            .and_then(|drawing| Level::new(&drawing, lattice(&given, &drawing)))
            .or_else(|cause| refuse!("{}: {cause}", given.label()))?;
        let read = |text: &str| level.read_state(text);
        let starts = read_states("--start", &given.starts, level.start.clone(), read)?;
        let definition = Definition {
            name: file_name(&given.name),
            grid: Some(level.lattice.name().into()),
            metric: Some(metric.into()),
            heuristic: Some(heuristic.into()),
            starts: starts.iter().map(|start| level.write(start)).collect(),
            symmetry: false,
            ..given
        };
        Ok(Self { definition, level, metric: Metric::named(metric), starts })
    }

    fn obstacle_of(&self, bound: &Bound, start: &State) -> Option<String> {
        let mut mover = Mover::new(&self.level, Some(bound), Way::Push);
        mover.place(start.boxes.iter().copied());
        match mover.lost_box().map(|cell| (bound.is_dead(cell), self.level.place(cell))) {
            Some((true, place)) => Some(format!("No pushes take the box at {place} to a goal.")),
            Some((false, place)) => Some(format!("The box at {place} is frozen off the goals.")),
            None => (mover.least_pushes() == u32::MAX)
                .then(|| "Some boxes can get to fewer goals than they need.".into()),
        }
    }
}

impl Puzzle for Sokoban {
    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn obstacle(&self) -> Option<String> {
        self.level.walled_in.clone().or_else(|| {
            let bound = Bound::new(&self.level);
            let reasons = self.starts.iter().map(|start| self.obstacle_of(&bound, start));
            reasons.collect::<Option<Vec<_>>>()?.into_iter().next()
        })
    }

    fn keyed(&self, purpose: Purpose) -> Result<AnySpace> {
        let bound = purpose.has_goals().then(|| Bound::new(&self.level));
        Ok(packed::space(self.clone(), bound))
    }

    fn evidence(&self, _tables: Option<&dyn Tables>) -> Result<Evidence> {
        let (level, packing) = (&self.level, packed::packing(self, Some(&Bound::new(&self.level))));
        let (boxes, goals) = (level.stranded(b'$'), level.stranded(b'.'));
        let [first_box, first_goal] = [0, boxes.len()].map(|before| level.wall() + before as u16);
        let points = (0..level.wall()).map(|cell| level.point(cell)).chain(boxes).chain(goals);
        // The margin leaves room for walls where fixed boxes stand at the edge.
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

    fn replay(&self, start: &str, moves: &str) -> Result<Replay> {
        let start = read_state("--start", start, |text| self.level.read_state(text))?;
        let (end, length) =
            lurd::play(&self.level, self.metric, &start, moves).map_err(Error::Input)?;
        Ok(Replay { end: self.level.write(&end), length, solved: self.level.is_solved(&end) })
    }
}
