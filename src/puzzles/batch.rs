//! Files of positions: one on each line, or the scrambles of ksolve and twsearch.

use super::{Definition, Levels, Puzzle, decode, tame};
use crate::error::{Error, Result, refuse};

/// One definition for each position in the file `file_name`, whose contents are `bytes`.
///
/// `given` is the puzzle as the user gave it, with its text if it is a file. A position that cannot
/// be read is an error of its own, so that the others can still be solved.
#[allow(dead_code)]
pub fn batch(file_name: &str, bytes: &[u8], given: Definition) -> Result<Levels> {
    let (file_name, text) = (tame(file_name), decode(bytes));
    let puzzle = given.clone().open()?;
    // In Sokoban a state may begin with a wall, so there `#` begins no comment.
    let has_walls = puzzle.definition().starts.iter().any(|start| start.contains('#'));
    let is_comment = |line: &str| line.starts_with("//") || line.starts_with('#') && !has_walls;
    let lines: Vec<(usize, String)> = (1..)
        .zip(text.lines().map(str::trim))
        .filter(|(_, line)| !line.is_empty() && !is_comment(line))
        .map(|(number, line)| (number, line.to_owned()))
        .collect();
    if lines.is_empty() {
        refuse!("{file_name} has no position; give one state or move sequence on each line");
    }
    let count = lines.len();
    let define = move |at: usize| {
        let (number, line) = &lines[at];
        let definition = position(&*puzzle, &given, line)
            .map_err(|cause| Error::Input(format!("{file_name}:{number}: {cause}")))?;
        let title = Some(format!("line {number}"));
        Ok(Definition { level: Some(at as u32 + 1), title, ..definition })
    };
    Ok(Levels { count, define: Box::new(define) })
}

/// Reads a line as a state, or as moves from the start of `puzzle`.
fn position(puzzle: &dyn Puzzle, given: &Definition, line: &str) -> Result<Definition, String> {
    let opened = Definition { starts: vec![line.into()], ..given.clone() }.open();
    let as_state = opened.map(|opened| opened.definition().clone());
    match (as_state, puzzle.after(line)) {
        (Ok(state), Ok(moved)) if state.starts != moved.starts => {
            Err("the line can be read both as a state and as moves, with different results".into())
        }
        (Ok(definition), _) | (_, Ok(definition)) => Ok(definition),
        (Err(as_state), Err(as_moves)) => Err(format!(
            "the line is neither a state nor a move sequence\n  as a state: {as_state}\n  as moves: {as_moves}"
        )),
    }
}
