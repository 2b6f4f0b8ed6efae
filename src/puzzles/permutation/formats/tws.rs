//! The format of twsearch and ksolve.

use std::iter::Peekable;

use super::{At, Derived, Fault, add_derived};
use crate::puzzles::permutation::model::{Model, Move, Piece, Role, is_rotation};

/// A line's number and its words.
type Line<'a> = (usize, Vec<&'a str>);

/// What a block says of one set.
struct Section<'a> {
    set: usize,
    pieces: Line<'a>,
    twists: Option<Line<'a>>,
}

pub fn read(text: &str) -> Result<Model, Fault> {
    let words = text
        .lines()
        .map(|line| line.split_whitespace().take_while(|word| !word.starts_with('#')).collect());
    let mut lines = (1..).zip(words).filter(|(_, words): &Line| !words.is_empty()).peekable();
    let (mut model, mut derived) = (Model::default(), Vec::new());
    // The number of the first piece, once the solved state is known.
    let mut first_label = None;

    while let Some((line, words)) = lines.next() {
        let role = |name: &str, usual| if is_rotation(name) { Role::Rotation } else { usual };
        match (words[0].to_ascii_lowercase().as_str(), &words[1..], first_label) {
            ("name", _, None) => {}
            ("set", &[name, size, twists], None) => {
                model
                    .add_set(
                        name,
                        number(size).at(line)? as usize,
                        number(twists).at(line)? as usize,
                    )
                    .at(line)?;
            }
            (keyword @ ("solved" | "startstate"), [], None) if !model.sets.is_empty() => {
                let origin = u32::from(keyword == "solved");
                let sections = block(&model, &mut lines, line)?;
                solved(&mut model, &sections, origin, line)?;
                first_label = Some(origin);
            }
            (keyword @ ("move" | "movetransformation"), &[name], Some(_)) => {
                let action = action(&model, &block(&model, &mut lines, line)?, keyword == "move")?;
                model.add_move(name, role(name, Role::Generator), action).at(line)?;
            }
            ("movesequence", &[name, _, ..], Some(_)) | ("movealias", &[name, _], Some(_)) => {
                let alias = words[0].eq_ignore_ascii_case("movealias");
                let role = role(name, if alias { Role::Alias } else { Role::Generator });
                derived.push(Derived {
                    line,
                    name: name.into(),
                    role,
                    sequence: words[2..].join(" "),
                });
            }
            ("illegal", &[set, slot, _, ..], Some(origin)) => {
                forbid(&mut model, set, slot, &words[3..], origin).at(line)?;
            }
            (keyword, ..) => return Err(misplaced(keyword, words[0])).at(line),
        }
    }
    let last = text.lines().count().max(1);
    if first_label.is_none() {
        return Err("the file ends without a Set and a Solved block").at(last);
    }
    add_derived(&mut model, &derived)?;
    if model.moves.is_empty() { Err("the file ends without a Move").at(last) } else { Ok(model) }
}

fn misplaced(keyword: &str, word: &str) -> String {
    let form = match keyword {
        "name" => "Name comes before Solved",
        "set" => "write `Set NAME PIECES ORIENTATIONS`, before Solved",
        "solved" | "startstate" => "it stands alone on its line, once, after the sets",
        "move" | "movetransformation" => "it takes one name, and comes after Solved",
        "movesequence" => "write `MoveSequence NAME MOVES…`, after Solved",
        "movealias" => "write `MoveAlias NEW OLD`, after Solved",
        "illegal" => "write `Illegal SET SLOT PIECES…`, after Solved",
        _ => "expected Name, Set, Solved, Move, MoveSequence, MoveAlias or Illegal",
    };
    format!("{word:?} cannot stand here: {form}")
}

fn number(word: &str) -> Result<u32, String> {
    word.parse().map_err(|_| format!("expected a whole number, found {word:?}"))
}

/// Reads up to `End`. The block began on the line `opened`.
fn block<'a>(
    model: &Model,
    lines: &mut Peekable<impl Iterator<Item = Line<'a>>>,
    opened: usize,
) -> Result<Vec<Section<'a>>, Fault> {
    let mut sections: Vec<Section> = Vec::new();
    loop {
        let (line, words) = lines.next().ok_or("this block has no End").at(opened)?;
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
        let (name, size) = (words[0], model.sets[set].slots.len());
        if sections.iter().any(|section| section.set == set) {
            return Err(format!("{name} is listed twice in this block")).at(line);
        }
        let is_numbers = |(_, words): &Line| {
            words[0].starts_with(|c: char| c.is_ascii_digit() || c == '?' || c == '-')
                && (words.len() > 1 || model.set(words[0]).is_err())
        };
        let pieces =
            lines.next_if(is_numbers).ok_or(format!("{name} needs a line of pieces")).at(line)?;
        let twists = lines.next_if(is_numbers);
        for (line, words) in [&pieces].into_iter().chain(&twists) {
            if words.len() != size {
                return Err(format!("{name} has {size} pieces, and this line has {}", words.len()))
                    .at(*line);
            }
        }
        sections.push(Section { set, pieces, twists });
    }
}

impl Section<'_> {
    fn pieces(&self) -> Result<Vec<u32>, Fault> {
        self.pieces.1.iter().map(|word| number(word)).collect::<Result<_, _>>().at(self.pieces.0)
    }

    /// `None` for each `?`, if those are allowed.
    fn twists(&self, model: &Model, wild: bool) -> Result<Vec<Option<u16>>, Fault> {
        let Some((line, words)) = &self.twists else {
            return Ok(vec![Some(0); self.pieces.1.len()]);
        };
        let twists = model.sets[self.set].twists;
        let twist = |&word: &&str| match word.parse() {
            Ok(twist) if twist < twists => Ok(Some(twist)),
            _ if wild && word == "?" => Ok(None),
            _ => Err(format!("an orientation is from 0 to {}, not {word}", twists - 1)),
        };
        words.iter().map(twist).collect::<Result<_, _>>().at(*line)
    }
}

fn solved(model: &mut Model, sections: &[Section], origin: u32, line: usize) -> Result<(), Fault> {
    for set in 0..model.sets.len() {
        let (size, twists) = (model.sets[set].slots.len(), model.sets[set].twists);
        let (labels, given, line) = match sections.iter().find(|section| section.set == set) {
            Some(section) => (section.pieces()?, section.twists(model, true)?, section.pieces.0),
            None => ((origin..).take(size).collect(), vec![Some(0); size], line),
        };
        if labels.iter().any(|&label| label < origin) {
            return Err("Solved counts pieces from 1; StartState counts from 0").at(line);
        }
        let piece = |(label, twist): (u32, Option<u16>)| Piece {
            label,
            twist: twist.unwrap_or(0),
            twists: twist.map_or(1, |_| twists),
        };
        model.fill_set(set, labels.into_iter().zip(given).map(piece)).at(line)?;
    }
    Ok(())
}

/// In a `classic` move, slots count from 1 and each twist is listed where its piece comes from.
fn action(model: &Model, sections: &[Section], classic: bool) -> Result<Move, Fault> {
    let mut action = model.identity();
    for section in sections {
        let from = section.pieces()?;
        let mut twists: Vec<u16> = section.twists(model, false)?.into_iter().flatten().collect();
        if classic {
            let at_source =
                |&from: &u32| twists.get((from as usize).wrapping_sub(1)).copied().unwrap_or(0);
            twists = from.iter().map(at_source).collect();
        }
        model
            .set_action(&mut action, section.set, &from, classic.into(), &twists)
            .at(section.pieces.0)?;
    }
    Ok(action)
}

/// `Illegal` counts slots and pieces from 1, also where the solved state counts from 0.
fn forbid(
    model: &mut Model,
    name: &str,
    slot: &str,
    pieces: &[&str],
    origin: u32,
) -> Result<(), String> {
    let set = model.set(name)?;
    let mut slots = model.sets[set].slots.clone();
    let slot = slots
        .nth((number(slot)? as usize).wrapping_sub(1))
        .ok_or(format!("{name} has no slot {slot}"))?;
    for piece in pieces {
        let kind = number(piece)?.checked_sub(1 - origin).and_then(|label| model.kind(set, label));
        model.illegal.insert((slot, kind.ok_or(format!("{name} has no piece {piece}"))?));
    }
    Ok(())
}
