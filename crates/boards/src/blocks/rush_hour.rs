//! Rush Hour boards: on one line, as in Michael Fogleman's database, or drawn with a line for each row.

use strata_core::error::{Error, Result, refuse};
use strata_core::text::{decode, escape_controls};
use strata_kit::grid::{Grid, split_words};
use strata_kit::items::{ItemReader, Items, Lines, is_empty_row};
use strata_kit::{Definition, Levels, drawings};

use super::board::{self, ANY, EMPTY, Marks, WALL};

/// The most rows of a board.
const MAX_SIDE: usize = 10;

/// The marks of a line, without the numbers around them.
fn marks_of(line: &str) -> Vec<char> {
    let words = split_words(line).filter(|word| !word.bytes().all(|byte| byte.is_ascii_digit()));
    words.flat_map(str::chars).filter(|mark| !"/|\"".contains(*mark)).collect()
}

/// False for a title, a comment, or the frame of a drawing. `side` is that of the drawing so far.
fn has_cells(line: &str, side: Option<usize>) -> bool {
    let (line, marks) = (line.trim(), marks_of(line));
    let is_word = |pair: &[char]| {
        pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase() && !"ox".contains(pair[1])
    };
    let is_title = marks.len() != 36 && marks.get(..2).is_some_and(is_word);
    let is_frame = line.chars().all(|mark| "+-=".contains(mark));
    // A row may begin with a wall.
    let could_be_cells = [36, side.unwrap_or(6)].contains(&marks.len())
        && marks.iter().any(|&mark| mark != WALL)
        && marks.iter().all(|&mark| mark.is_ascii_uppercase() || "#.ox".contains(mark))
        && (side.is_some() || marks.iter().any(|mark| ".o".contains(*mark)));
    !(is_empty_row(line)
        || is_title
        || is_frame
        || drawings::is_comment(line)
        || line.starts_with(WALL) && !could_be_cells)
}

/// Finds each board and its first line.
#[derive(Clone)]
struct Boards;

impl ItemReader for Boards {
    type Item = (usize, String);

    fn next_item(&mut self, lines: &mut Lines) -> Option<Self::Item> {
        let (number, first) = lines.find(|(_, line)| has_cells(line, None))?;
        let (side, mut ahead) = (marks_of(first).len(), lines.clone());
        let is_row = |line: &str| has_cells(line, Some(side)) && marks_of(line).len() <= MAX_SIDE;
        let rows = std::iter::from_fn(|| ahead.next_if(is_row)).take(side.saturating_sub(1));
        let rows: Vec<&str> = std::iter::once(first).chain(rows.map(|(_, row)| row)).collect();
        // A short line of a square number of marks may be a whole board.
        if side > MAX_SIDE || side.isqrt().pow(2) == side && rows.len() < side {
            return Some((number, first.into()));
        }
        *lines = ahead;
        Some((number, rows.join("\n")))
    }
}

pub fn levels(bytes: Vec<u8>, given: Definition) -> Result<Levels> {
    let ((boards, _), name) = (Items::new(decode(bytes), Boards), escape_controls(&given.name));
    let count = boards.count();
    if count == 0 {
        refuse!("{name} has no board; give one of 36 characters on each line, or draw it on six");
    }
    let define = move |at: usize| {
        let (number, board) = boards.get(at);
        let (grid, start) =
            read(&board).map_err(|cause| Error::Input(format!("{name}:{number}: {cause}")))?;
        let (text, title) = (Some(write(grid, &start)), Some(format!("line {number}")));
        Ok(Definition { text, level: Some(at as u32 + 1), title, ..given.clone() })
    };
    Ok(Levels { count, define: Box::new(define) })
}

/// Reads a square board, and ignores the numbers around it.
pub fn read(text: &str) -> Result<(Grid, Marks), String> {
    let rows: Vec<Vec<char>> = text.lines().map(marks_of).filter(|row| !row.is_empty()).collect();
    if let (2.., Some(row)) = (rows.len(), rows.iter().position(|row| row.len() != rows.len())) {
        let (cells, rows) = (rows[row].len(), rows.len());
        return Err(format!(
            "a board is square, but this one has {rows} rows, and row {} has {cells} cells",
            row + 1
        ));
    }
    let marks = rows.concat();
    let side = marks.len().isqrt();
    if side * side != marks.len() || !(2..=MAX_SIDE).contains(&side) {
        return Err(format!(
            "a board has 36 characters, or another square number up to 100, and this has {}",
            marks.len()
        ));
    }
    let has_capitals = marks.iter().any(char::is_ascii_uppercase);
    let walls = Vec::from_iter((0..marks.len()).filter(|&cell| marks[cell] == 'x'));
    if !has_capitals
        && marks.contains(&EMPTY)
        && matches!(walls[..], [left, right] if right == left + 1)
    {
        return Err("xx could be the red car or two walls; write the cars in capitals".into());
    }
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

/// The game's cards call the red car X, and have no W. The database letters its cars from A, which is
/// the red one, and so has an X only after a W.
fn red_car(start: &Marks) -> char {
    if start.0.contains(&'X') && !start.0.contains(&'W') { 'X' } else { 'A' }
}

/// The red car at the right edge.
pub fn goal(grid: Grid, start: &Marks) -> Result<Marks, String> {
    let red_car = red_car(start);
    let cells = start.pieces().remove(&red_car).filter(|cells| cells[1] == cells[0] + 1);
    let cells = cells.ok_or(format!("there is no red car {red_car} that lies in a row"))?;
    let (end, mut goal) = ((cells[0] / grid.columns + 1) * grid.columns, vec![ANY; grid.cells()]);
    goal[end - cells.len()..end].fill(red_car);
    Ok(Marks(goal))
}
