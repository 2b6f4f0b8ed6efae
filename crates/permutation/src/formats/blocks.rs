//! The blocks in the files of twsearch and ksolve: for each set its name, its pieces and optionally
//! its orientations, and then `End`.

use std::iter::Peekable;

use super::{At, Fault};
use crate::model::Model;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Twsearch,
    /// ksolve has more commands, allows them in a freer order, and has no rotations.
    Ksolve,
}

/// A line's number and its words.
pub type Line<'a> = (usize, Vec<&'a str>);
pub type Lines<'a> = Peekable<std::vec::IntoIter<Line<'a>>>;

/// The lines of a block that describe one set.
pub struct Section<'a> {
    pub set: usize,
    pub pieces: Line<'a>,
    pub twists: Option<Line<'a>>,
}

/// The words of a line before any comment.
pub fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().take_while(|word| !word.starts_with('#')).collect()
}

/// The lines that have any words. The first line of `text` has the number `first`.
pub fn lines(text: &str, first: usize) -> Lines<'_> {
    let all = (first..).zip(text.lines().map(words));
    all.filter(|(_, words)| !words.is_empty()).collect::<Vec<_>>().into_iter().peekable()
}

pub fn number(word: &str) -> Result<u32, String> {
    word.parse().map_err(|_| format!("expected a whole number, found {word:?}"))
}

/// Reads up to `End`. The block began on the line `opened`.
pub fn sections<'a>(
    model: &Model,
    lines: &mut Lines<'a>,
    opened: usize,
    dialect: Dialect,
) -> Result<Vec<Section<'a>>, Fault> {
    let mut sections: Vec<Section> = Vec::new();
    loop {
        let Some((line, words)) = lines.next() else {
            // One of ksolve's own files lacks its last End. Accept that if every set is listed,
            // since nothing can then be missing.
            if dialect == Dialect::Ksolve && sections.len() == model.sets.len() {
                return Ok(sections);
            }
            return Err("this block has no End").at(opened);
        };
        let set = match (&words[..], model.set(words[0])) {
            ([_], Ok(set)) => set,
            ([end], _) if end.eq_ignore_ascii_case("end") => return Ok(sections),
            _ => {
                let found = words[0];
                return Err(format!(
                    "expected the name of a set, or End for line {opened}, found {found:?}"
                ))
                .at(line);
            }
        };
        let name = words[0];
        if sections.iter().any(|section| section.set == set) {
            return Err(format!("{name} is listed twice in this block")).at(line);
        }
        let pieces = vector(model, set, lines, dialect)?;
        let pieces = pieces.ok_or(format!("{name} needs a line of pieces")).at(line)?;
        sections.push(Section { set, pieces, twists: vector(model, set, lines, dialect)? });
    }
}

/// One number for each slot of `set`, if numbers come next. In ksolve they may span several lines.
fn vector<'a>(
    model: &Model,
    set: usize,
    lines: &mut Lines<'a>,
    dialect: Dialect,
) -> Result<Option<Line<'a>>, Fault> {
    let is_numbers = |(_, words): &Line| {
        words[0].starts_with(|c: char| c.is_ascii_digit() || c == '?' || c == '-')
            && (words.len() > 1 || model.set(words[0]).is_err())
    };
    let (name, size) = (&model.sets[set].name, model.sets[set].slots.len());
    let Some((line, mut words)) = lines.next_if(is_numbers) else { return Ok(None) };
    let found = words.len();
    while dialect == Dialect::Ksolve
        && words.len() < size
        && let Some((_, more)) = lines.next_if(is_numbers)
    {
        words.extend(more);
    }
    if words.len() != size {
        return Err(format!("{name} has {size} pieces, and this line has {found}")).at(line);
    }
    Ok(Some((line, words)))
}
