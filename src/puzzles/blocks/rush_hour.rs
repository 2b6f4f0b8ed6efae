//! Rush Hour boards, one on each line, as in Michael Fogleman's database.

use super::board::{self, ANY, EMPTY, Marks, WALL};
use crate::error::{Error, Result, refuse};
use crate::puzzles::grid::{Grid, split_words};
use crate::puzzles::{Definition, Levels, decode, drawings, escape_controls};

const RED_CAR: char = 'A';

pub fn levels(bytes: Vec<u8>, given: Definition) -> Result<Levels> {
    let (text, name) = (decode(&bytes), escape_controls(&given.name));
    let is_board = |line: &&str| {
        !line.trim().is_empty() && !line.trim().starts_with('#') && !drawings::is_comment(line)
    };
    let lines: Vec<(usize, String)> = (1..)
        .zip(text.lines())
        .filter(|(_, line)| is_board(line))
        .map(|(at, line)| (at, line.into()))
        .collect();
    if lines.is_empty() {
        refuse!("{name} has no board; give one of 36 characters on each line");
    }
    let count = lines.len();
    let define = move |at: usize| {
        let (number, line) = &lines[at];
        let (grid, start) =
            read(line).map_err(|cause| Error::Input(format!("{name}:{number}: {cause}")))?;
        let (text, title) = (Some(write(grid, &start)), Some(format!("line {number}")));
        Ok(Definition { text, level: Some(at as u32 + 1), title, ..given.clone() })
    };
    Ok(Levels { count, define: Box::new(define) })
}

/// Reads a square board, and ignores the numbers around it.
pub fn read(line: &str) -> Result<(Grid, Marks), String> {
    let words = split_words(line).filter(|word| !word.bytes().all(|byte| byte.is_ascii_digit()));
    let marks: Vec<char> =
        words.flat_map(str::chars).filter(|mark| !"/|\"".contains(*mark)).collect();
    let side = marks.len().isqrt();
    if side * side != marks.len() || !(2..=10).contains(&side) {
        return Err(format!(
            "a board has 36 characters, or another square number up to 100, and this has {}",
            marks.len()
        ));
    }
    let has_capitals = marks.iter().any(char::is_ascii_uppercase);
    let mark = |&mark: &char| match mark {
        'o' | EMPTY => Ok(EMPTY),
        'x' | WALL => Ok(WALL),
        ANY => Ok(ANY),
        _ if mark.is_ascii_alphabetic() => {
            Ok(if has_capitals { mark } else { mark.to_ascii_uppercase() })
        }
        _ => Err(format!("{mark:?} is no letter of a car, no wall (x) and no empty cell (o or .)")),
    };
    let (grid, marks) = (
        Grid { rows: side, columns: side },
        Marks(marks.iter().map(mark).collect::<Result<_, _>>()?),
    );
    for (label, cells) in marks.pieces() {
        let shape = board::shape(grid, &cells);
        let is_straight =
            shape.iter().all(|cell| cell.0 == 0) || shape.iter().all(|cell| cell.1 == 0);
        if cells.len() < 2 || !is_straight || board::detached(grid, &cells).is_some() {
            return Err(format!(
                "the cells of car {label} are no straight line of two or more; empty cells are o, and walls x"
            ));
        }
    }
    Ok((grid, marks))
}

pub fn write(grid: Grid, marks: &Marks) -> String {
    marks.write(grid).replace(EMPTY, "o").replace(WALL, "x")
}

/// The red car at the right edge.
pub fn goal(grid: Grid, start: &Marks) -> Result<Marks, String> {
    let cells = start.pieces().remove(&RED_CAR).filter(|cells| cells[1] == cells[0] + 1);
    let cells = cells.ok_or(format!("there is no red car {RED_CAR} that lies in a row"))?;
    let (end, mut goal) = ((cells[0] / grid.columns + 1) * grid.columns, vec![ANY; grid.cells()]);
    goal[end - cells.len()..end].fill(RED_CAR);
    Ok(Marks(goal))
}
