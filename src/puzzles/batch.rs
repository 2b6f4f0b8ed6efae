//! Files of positions: one on each line, or the scrambles of ksolve and twsearch.

use super::permutation::{is_scramble_file, resembles_facelets};
use super::{Definition, Instance, Levels, catalogue, decode, escape_controls};
use crate::error::{Error, Result, refuse};

/// Opens a definition, whose starts and goals may each be the text of a scramble file.
pub fn open(given: Definition) -> Result<Box<dyn Instance>> {
    if given.from_library {
        refuse!("{} is defined by another program, and only that program can open it", given.name);
    }
    catalogue::open(resolve_scrambles(given)?)
}

/// One definition for each position in the file `file_name`, whose contents are `bytes`.
///
/// `given` is the puzzle as the user gave it, with its text if it is a file. An unreadable position
/// gives an error for that position alone, so that the others can still be solved.
pub fn batch(file_name: &str, bytes: &[u8], given: Definition) -> Result<Levels> {
    let file_name = escape_controls(file_name);
    let text = decode(bytes);
    let puzzle = open(given.clone())?;
    if file_name.to_lowercase().ends_with(".scr") || is_scramble_file(&text) {
        return puzzle.notation().scrambles(&file_name, &text, given, open);
    }
    // A Sokoban state may begin with a wall, so in Sokoban `#` does not start a comment.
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

/// Reads a line as a state, or else as moves from the start of `puzzle`.
fn position(puzzle: &dyn Instance, given: &Definition, line: &str) -> Result<Definition, String> {
    let as_state = match open(Definition { starts: vec![line.into()], ..given.clone() }) {
        Ok(opened) => return Ok(opened.definition().clone()),
        Err(error) => error.to_string(),
    };
    let as_state = as_state.strip_prefix("`start()` ").unwrap_or(&as_state);
    if resembles_facelets(&puzzle.definition().name, line) {
        return Err(as_state.into());
    }
    puzzle.notation().after(puzzle.definition().clone(), line).map_err(|as_moves| {
        format!(
            "the line is neither a state nor a move sequence\n  as a state: {as_state}\n  as moves: {as_moves}"
        )
    })
}

/// Replaces each start or goal that is the text of a scramble file by its one position.
fn resolve_scrambles(mut given: Definition) -> Result<Definition> {
    if !given.starts.iter().chain(&given.goals).any(|text| is_scramble_file(text)) {
        return Ok(given);
    }
    let plain = Definition { starts: Vec::new(), goals: Vec::new(), ..given.clone() };
    let usual = open(plain.clone())?.definition().clone();
    let resolve = |option: &str, text: &mut String| {
        if is_scramble_file(text) {
            let mut read = only_scramble(option, text, plain.clone())?;
            if (&read.metric, &read.moves, &read.goals)
                != (&usual.metric, &usual.moves, &usual.goals)
            {
                refuse!("{option}: only a single `start()` may have ?, QTM, HTM or MoveLimits");
            }
            *text = read.starts.remove(0);
        }
        Ok(())
    };
    given.goals.iter_mut().try_for_each(|goal| resolve("`goal()`", goal))?;
    if let [start] = &given.starts[..]
        && is_scramble_file(start)
    {
        let read = only_scramble("`start()`", start, Definition { goals: given.goals, ..plain })?;
        return Ok(Definition { level: given.level, title: given.title, ..read });
    }
    given.starts.iter_mut().try_for_each(|start| resolve("`start()`", start))?;
    Ok(given)
}

fn only_scramble(option: &str, text: &str, given: Definition) -> Result<Definition> {
    let Levels { count, define } = batch(option, text.as_bytes(), given)?;
    if count > 1 {
        refuse!("{option} takes one scramble, and this file has {count}; use `batch()` for all");
    }
    define(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each position's title and start, or its error.
    fn read(puzzle: &str, file_name: &str, text: &str) -> Vec<String> {
        let given = Definition { name: puzzle.into(), ..Definition::default() };
        let Levels { count, define } = batch(file_name, text.as_bytes(), given).unwrap();
        let describe = |at: usize| match define(at) {
            Ok(position) => {
                assert_eq!(position.level, Some(at as u32 + 1));
                format!("{}: {}", position.title.unwrap(), position.starts[0])
            }
            Err(error) => error.to_string().lines().next().unwrap().into(),
        };
        (0..count).map(describe).collect()
    }

    #[test]
    fn a_bad_line_does_not_stop_the_others() {
        let text = "\u{feff}# pancakes\r\n2 1 3\r\n\r\nf4\r\nf3\r\n0 2 1";
        let error = "a.txt:4: the line is neither a state nor a move sequence";
        let expected = ["line 2: 2 1 3", error, "line 5: 3 2 1", "line 6: 1 3 2"];
        assert_eq!(read("pancake:3", "a.txt", text), expected);
    }

    #[test]
    fn facelets_are_never_read_as_moves() {
        let after_r = "UUFUUFUUFRRRRRRRRRFFDFFDFFDDDBDDBDDBLLLLLLLLLUBBUBBUBB";
        let found = read("cube3", "a.txt", &format!("{after_r}\nR\n{}", &after_r[1..]));
        assert_eq!(found[0].replace("line 1", "line 2"), found[1]);
        assert!(found[2].starts_with("a.txt:3: ") && found[2].contains("53 facelets"));
    }

    #[test]
    fn a_bad_scramble_does_not_stop_the_others() {
        let text =
            "ScrambleAlg first one\nf2\nScramble\nPIECES\n3 2 1\nEnd\nScrambleAlg last\nf2 End";
        let expected = ["a.txt:1: this scramble has no End", "line 3: 3 2 1", "last: 2 1 3"];
        assert_eq!(read("pancake:3", "a.txt", text), expected);
    }
}
