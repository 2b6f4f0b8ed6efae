//! Sliding blocks of any shape, such as Klotski, and Rush Hour, whose pieces slide only lengthwise.

mod board;
mod packed;
mod rush_hour;

pub use rush_hour::levels as rush_hour_levels;

use std::ops::Range;

use num_bigint::BigUint;

use super::grid::{Direction, Grid, read_straight_moves, split_rows, split_words};
use super::instance::{Notation, Size, Solvability};
use super::picture::{self, Ground, Picture};
use super::{
    Definition, Instance, Purpose, Replay, choose, drawings, file_name, read_state, read_states,
};
use crate::error::{Error, Result, refuse};
use crate::space::{AnySpace, VectorForm, any_space};
use board::{ANY, EMPTY, Fault, Marks, WALL};
use packed::PackedBlocks;

const KLOTSKI: &str = "ABBC\nABBC\nDEEF\nDGHF\nI..J\n\n????\n????\n????\n?BB?\n?BB?";

const MAX_KEY_BITS: u32 = 256;

#[derive(Clone)]
struct Piece {
    label: char,
    directions: &'static [Direction],
    /// The pieces that are identical to it, itself included.
    alike: Range<usize>,
}

#[derive(Clone)]
struct Blocks {
    definition: Definition,
    grid: Grid,
    is_rush_hour: bool,
    /// Whether a move goes only one cell.
    counts_steps: bool,
    pieces: Vec<Piece>,
    starts: Vec<Marks>,
    goals: Vec<Marks>,
}

pub fn open_klotski(argument: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    if argument.is_some() {
        refuse!("{:?} takes nothing after its name", given.name);
    }
    open_file(None, Definition { name: "klotski".into(), text: Some(KLOTSKI.into()), ..given })
}

pub fn open_file(_: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    let read = |text: &str| -> Result<_, Fault> {
        let (rows, goal_rows) = drawings::start_and_goal(text)?;
        let (grid, start) = board::read(&rows)?;
        let line = |cell: usize| rows[cell / grid.columns].0;
        if let Some(cell) = start.0.iter().position(|&mark| mark == ANY) {
            return Err((line(cell), "only a goal may have a ?".into()));
        }
        if let Some(cell) = start.pieces().values().find_map(|cells| board::detached(grid, cells)) {
            let cause = format!(
                "the cells of {} do not hang together; give each piece a letter of its own",
                start.0[cell]
            );
            return Err((line(cell), cause));
        }
        let blocks = Blocks::of(grid, start, false);
        let goal = |rows: drawings::Drawing| {
            blocks.as_goal(board::read(&rows)?).map_err(|cause| (rows[0].0, cause))
        };
        Ok(Blocks { goals: Vec::from_iter(goal_rows.map(goal).transpose()?), ..blocks })
    };
    match read(given.text.as_deref().unwrap_or_default()) {
        Ok(blocks) => blocks.with_options(given),
        Err((line, cause)) => refuse!("{}:{line}: {cause}", given.name),
    }
}

pub fn open_rush_hour(_: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    let read = |text: &str| -> Result<_, String> {
        let (grid, start) = rush_hour::read(text)?;
        let (goal, blocks) =
            (rush_hour::goal(grid, &start)?, Blocks::of(grid, start.clone(), true));
        Ok(Blocks { goals: vec![goal], starts: vec![blocks.as_state((grid, start))?], ..blocks })
    };
    if given.grid.is_some() {
        refuse!("`grid()` applies to Sokoban levels, not to {}", given.name);
    }
    match read(given.text.as_deref().unwrap_or_default()) {
        Ok(blocks) => blocks.with_options(given),
        Err(cause) => refuse!("{}: {cause}", given.label()),
    }
}

impl Blocks {
    fn of(grid: Grid, start: Marks, is_rush_hour: bool) -> Self {
        let (definition, pieces, goals) = Default::default();
        Self {
            definition,
            grid,
            is_rush_hour,
            counts_steps: false,
            pieces,
            starts: vec![start],
            goals,
        }
    }

    fn with_options(mut self, given: Definition) -> Result<Box<dyn Instance>> {
        given.refuse_generators()?;
        choose("`heuristic()`", given.heuristic.as_deref(), &["none"])?;
        let metric = choose("`metric()`", given.metric.as_deref(), &["moves", "steps"])?;
        if !given.goals.is_empty() {
            self.goals = read_states("`goal()`", &given.goals, Marks(Vec::new()), |text| {
                self.as_goal(self.read_marks(text)?)
            })?;
        }
        self.starts = read_states("`start()`", &given.starts, self.starts[0].clone(), |text| {
            self.read_state(text)
        })?;

        // Pieces of one shape are identical, unless a goal names one. Cars stay in their lanes.
        let is_distinct =
            |label| self.is_rush_hour || self.goals.iter().any(|goal| goal.0.contains(&label));
        let kind = |(label, cells): (char, Vec<usize>)| {
            ((is_distinct(label).then_some(label), board::shape(self.grid, &cells)), label)
        };
        let mut kinds: Vec<_> = self.starts[0].pieces().into_iter().map(kind).collect();
        kinds.sort();
        for alike in kinds.chunk_by(|a, b| a.0 == b.0) {
            let directions: &[_] = match alike[0].0.1[..] {
                _ if !self.is_rush_hour => &Direction::ALL,
                [.., (0, _)] => &[Direction::Left, Direction::Right],
                _ => &[Direction::Up, Direction::Down],
            };
            let range = self.pieces.len()..self.pieces.len() + alike.len();
            self.pieces.extend(alike.iter().map(|&(_, label)| Piece {
                label,
                directions,
                alike: range.clone(),
            }));
        }
        if self.pieces.is_empty() || packed::fields(&self).bits() > MAX_KEY_BITS {
            refuse!(
                "{}: a board needs a piece, and the places of all pieces must fit {MAX_KEY_BITS} bits",
                given.name
            );
        }
        let write = |states: &[Marks]| states.iter().map(|state| self.write(state)).collect();
        let (starts, goals, name) =
            (write(&self.starts), write(&self.goals), file_name(&given.name));
        self.definition = Definition {
            name,
            metric: Some(metric.into()),
            starts,
            goals,
            heuristic: None,
            symmetry: false,
            ..given
        };
        self.counts_steps = metric == "steps";
        Ok(Box::new(self))
    }

    fn write(&self, marks: &Marks) -> String {
        if self.is_rush_hour { rush_hour::write(self.grid, marks) } else { marks.write(self.grid) }
    }

    fn read_marks(&self, text: &str) -> Result<(Grid, Marks), String> {
        if self.is_rush_hour {
            return rush_hour::read(text);
        }
        board::read(&Vec::from_iter((1..).zip(split_rows(text))))
            .map_err(|(row, cause)| format!("row {row}: {cause}"))
    }

    fn read_state(&self, text: &str) -> Result<Marks, String> {
        self.as_state(self.read_marks(text)?)
    }

    /// Refuses marks of another size, or with other walls or shapes than the board's.
    fn check(&self, grid: Grid, marks: &Marks) -> Result<(), String> {
        let (start, Grid { rows, columns }) = (&self.starts[0], self.grid);
        if grid != self.grid {
            return Err(format!(
                "it is {} by {}, and the board is {rows} by {columns}",
                grid.rows, grid.columns
            ));
        }
        if marks
            .0
            .iter()
            .zip(&start.0)
            .any(|(&own, &board)| own != ANY && (own == WALL) != (board == WALL))
        {
            return Err("its walls are not those of the board".into());
        }
        let known = start.pieces();
        for (label, cells) in marks.pieces() {
            let own = known.get(&label).ok_or(format!("the board has no piece {label}"))?;
            if board::shape(grid, own) != board::shape(grid, &cells) {
                return Err(format!("piece {label} has another shape on the board"));
            }
        }
        Ok(())
    }

    fn as_state(&self, (grid, marks): (Grid, Marks)) -> Result<Marks, String> {
        self.check(grid, &marks)?;
        match self.starts[0].pieces().into_keys().find(|label| !marks.0.contains(label)) {
            Some(label) => Err(format!("it lacks piece {label}")),
            None if marks.0.contains(&ANY) => Err("only a goal may have a ?".into()),
            None => Ok(marks),
        }
    }

    /// In a goal that leaves out pieces and has no `?`, the empty cells can only be meant as such.
    fn as_goal(&self, (grid, mut marks): (Grid, Marks)) -> Result<Marks, String> {
        self.check(grid, &marks)?;
        if !marks.0.contains(&ANY) && marks.pieces().len() < self.starts[0].pieces().len() {
            marks.0.iter_mut().filter(|mark| **mark == EMPTY).for_each(|mark| *mark = ANY);
        }
        Ok(marks)
    }

    /// Every move from a state, by the reference rules, with its name.
    fn moves(&self, state: &Marks) -> Vec<(String, Marks)> {
        let of_piece = |&Piece { label, directions, .. }: &Piece| {
            let slides = state.slides(
                self.grid,
                label,
                directions,
                if self.counts_steps { 1 } else { usize::MAX },
            );
            slides.into_iter().map(move |(way, next)| {
                let run = |run: &[Direction]| {
                    format!(
                        "{}{}",
                        run[0].letter(),
                        if run.len() > 1 { run.len().to_string() } else { String::new() }
                    )
                };
                (
                    format!("{label}{}", way.chunk_by(|a, b| a == b).map(run).collect::<String>()),
                    next,
                )
            })
        };
        self.pieces.iter().flat_map(of_piece).collect()
    }

    /// The piece and the steps of a move such as `AR2D`, or in Rush Hour `A+2`.
    fn read_move(&self, name: &str) -> Result<(&Piece, Vec<Direction>), String> {
        let mut characters = name.chars();
        let label = characters.next().unwrap_or(' ');
        let alike = || self.pieces.iter().find(|piece| piece.label.eq_ignore_ascii_case(&label));
        let piece = self
            .pieces
            .iter()
            .find(|piece| piece.label == label)
            .or_else(alike)
            .ok_or("names no piece")?;
        let mut way = characters.as_str().to_owned();
        if let &[back, forth] = piece.directions {
            way = way
                .replace('-', &back.letter().to_string())
                .replace('+', &forth.letter().to_string());
        }
        let runs = read_straight_moves(&way).ok().filter(|runs| !runs.is_empty());
        let runs = runs.ok_or("is not a piece followed by directions, such as AR2D")?;
        Ok((
            piece,
            runs.into_iter()
                .flat_map(|run| std::iter::repeat_n(run.direction, run.count))
                .collect(),
        ))
    }
}

impl Instance for Blocks {
    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn keyed(&self, purpose: Purpose) -> Result<AnySpace> {
        if purpose.has_goals() {
            self.check_can_solve()?;
        }
        let space = any_space!(up to 256 bits: packed::fields(self).bits(), PackedBlocks::new(self.clone()));
        Ok(space.expect("checked when the board was opened"))
    }

    fn vector_form(&self) -> VectorForm {
        VectorForm::of_numbers(vec![self.grid.cells() as u64; self.pieces.len()])
    }

    fn size(&self) -> &dyn Size {
        self
    }

    fn notation(&self) -> &dyn Notation {
        self
    }

    fn solvability(&self) -> &dyn Solvability {
        self
    }
}

impl Size for Blocks {
    /// A car has a place in its lane. Otherwise a state is an order of the pieces and the empty cells.
    fn states_at_most(&self) -> Option<BigUint> {
        if self.is_rush_hour {
            return Some(
                BigUint::from(self.grid.columns - 1).pow(self.pieces.len() as u32)
                    * self.starts.len(),
            );
        }
        let empty = self.starts[0].0.iter().filter(|&&mark| mark == EMPTY).count();
        let place = |ways: BigUint, (at, piece): (usize, &Piece)| {
            ways * (empty + at + 1) / (at + 1 - piece.alike.start)
        };
        Some(self.pieces.iter().enumerate().fold(1u32.into(), place))
    }
}

impl Notation for Blocks {
    fn replay(&self, start: &str, moves: &str) -> Result<Replay> {
        let (mut state, mut length) =
            (read_state("`start()`", start, |text| self.read_state(text))?, 0);
        for (number, name) in (1..).zip(split_words(moves)) {
            let refusal = |cause: &str| Error::Input(format!("move {number} ({name}) {cause}"));
            let (piece, steps) = self.read_move(name).map_err(|cause| refusal(&cause))?;
            for step in &steps {
                let next = state
                    .step(self.grid, piece.label, *step)
                    .filter(|_| piece.directions.contains(step));
                state = next.ok_or_else(|| {
                    refusal(&format!("is blocked on the board {}", self.write(&state)))
                })?;
            }
            length += if self.counts_steps { steps.len() as u32 } else { 1 };
        }
        Ok(Replay {
            end: self.write(&state),
            length,
            solved: self.goals.iter().any(|goal| state.matches(goal)),
        })
    }

    fn picture(&self, state: &str) -> Option<Picture> {
        let rows = self.read_state(state).ok()?.write(self.grid);
        Some(Picture::of_marks(rows.split('/'), |_, mark| {
            let ground = if mark == WALL { Ground::Wall } else { Ground::Floor };
            Some((ground, mark.is_ascii_alphanumeric().then_some(picture::Piece::Block(mark))))
        }))
    }
}

impl Solvability for Blocks {
    fn check_can_solve(&self) -> Result<()> {
        if self.goals.is_empty() {
            refuse!(
                "{} has no goal; draw one after a blank line, or give `goal()`",
                self.definition.name
            );
        }
        Ok(())
    }

    fn can_search_backward(&self) -> bool {
        false
    }
}
