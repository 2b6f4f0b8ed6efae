//! The commands of a ksolve `.def` file that twsearch lacks. The sets, the solved state and the
//! moves are read by [`tws`](super::tws).

use super::blocks::{Dialect, Line, Lines, number, sections};
use super::{At, Fault};
use crate::model::{Model, Turn};
use crate::notation::algorithm;

/// The most pairs that a file may forbid, with its groups multiplied out.
const MAX_FORBIDDEN_PAIRS: usize = 100_000;

/// A command with its lines, up to and including `End`.
pub struct Command<'a> {
    keyword: String,
    line: usize,
    body: Vec<Line<'a>>,
}

impl<'a> Command<'a> {
    /// `keyword` is in lower case.
    pub fn is_keyword(keyword: &str) -> bool {
        let ignored_by_ksolve = ["parallelmoves", "multiplicators", "movelimits"];
        ["ignore", "block", "forbiddenpairs", "forbiddengroups"].contains(&keyword)
            || ignored_by_ksolve.contains(&keyword)
    }

    pub fn read(keyword: &str, line: usize, lines: &mut Lines<'a>) -> Result<Self, Fault> {
        let mut body = Vec::new();
        loop {
            let next = lines.next().ok_or("this block has no End").at(line)?;
            let is_end = matches!(next.1[..], [word] if word.eq_ignore_ascii_case("end"));
            let begins = |command: &str| next.1[0].eq_ignore_ascii_case(command);
            if next.1.len() == 2 && begins("move") {
                return Err("this block has no End").at(line);
            }
            body.push(next);
            if is_end {
                return Ok(Self { keyword: keyword.into(), line, body });
            }
        }
    }

    /// Call this once all pieces and moves are known.
    pub fn apply(self, model: &mut Model) -> Result<(), Fault> {
        let contents = &self.body[..self.body.len() - 1];
        match &*self.keyword {
            "ignore" => check_ignore(model, self.body, self.line),
            "block" => {
                let kinds = block_kinds(model, contents)?;
                if kinds.is_empty() { Ok(()) } else { model.add_block(kinds).at(self.line) }
            }
            "forbiddenpairs" | "forbiddengroups" => {
                contents.iter().try_for_each(|(line, words)| {
                    forbid(model, words, self.keyword == "forbiddengroups").at(*line)
                })
            }
            _ => Ok(()),
        }
    }
}

/// `Ignore` only lets scrambles use `?`, for the sake of ksolve's pruning tables. It changes
/// neither the states nor the goal.
fn check_ignore(model: &Model, body: Vec<Line>, line: usize) -> Result<(), Fault> {
    for section in sections(model, &mut body.into_iter().peekable(), line, Dialect::Ksolve)? {
        for (line, words) in [section.pieces].into_iter().chain(section.twists) {
            if let Some(word) = words.iter().find(|word| !["0", "1"].contains(word)) {
                return Err(format!("Ignore takes 0 or 1 for each piece, not {word}")).at(line);
            }
        }
    }
    Ok(())
}

fn block_kinds(model: &Model, contents: &[Line]) -> Result<Vec<usize>, Fault> {
    let mut kinds = Vec::new();
    for pair in contents.chunks(2) {
        let (line, words) = &pair[0];
        let (name, set) = (words[0], model.set(words[0]).at(*line)?);
        let (1, Some((line, pieces))) = (words.len(), pair.get(1)) else {
            return Err(format!("{name} needs its pieces on the next line")).at(*line);
        };
        for piece in pieces {
            let kind = model.kind(set, number(piece).at(*line)?);
            kinds.push(kind.ok_or(format!("{name} has no piece {piece}")).at(*line)?);
        }
    }
    kinds.sort_unstable();
    kinds.dedup();
    Ok(kinds)
}

fn forbid(model: &mut Model, words: &[&str], is_group: bool) -> Result<(), String> {
    let turn = |word: &&str| match algorithm::read(model, word)?[..] {
        [turn] => Ok(turn),
        _ => Err(format!("{word:?} is not a single move")),
    };
    let turns: Vec<Turn> = words.iter().map(turn).collect::<Result<_, _>>()?;
    let added = if is_group { turns.len().saturating_pow(2) } else { turns.len() / 2 };
    if added > MAX_FORBIDDEN_PAIRS - model.forbidden_pairs.len() {
        return Err(format!("a file may forbid at most {MAX_FORBIDDEN_PAIRS} pairs"));
    }
    if is_group {
        let pairs =
            turns.iter().flat_map(|&first| turns.iter().map(move |&second| [first, second]));
        model.forbidden_pairs.extend(pairs);
    } else {
        let (pairs, []) = turns.as_chunks::<2>() else {
            return Err("ForbiddenPairs takes two moves on each line".into());
        };
        model.forbidden_pairs.extend(pairs);
    }
    Ok(())
}
