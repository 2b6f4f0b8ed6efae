//! Reads twsearch's definition files, and the commands that ksolve's files share with them.

use super::blocks::{self, Dialect, Section, number, sections};
use super::ksolve::Command;
use super::{At, Derived, Fault, add_derived};
use crate::model::{Model, Move, Piece, Role, is_rotation};

pub fn read(text: &str) -> Result<Model, Fault> {
    read_dialect(text, Dialect::Twsearch)
}

pub fn read_ksolve(text: &str) -> Result<Model, Fault> {
    read_dialect(text, Dialect::Ksolve)
}

fn read_dialect(text: &str, dialect: Dialect) -> Result<Model, Fault> {
    let (mut lines, is_ksolve) = (blocks::lines(text, 1), dialect == Dialect::Ksolve);
    let (mut model, mut derived, mut commands) = (Model::default(), Vec::new(), Vec::new());
    // The number of the first piece, once the solved state is known.
    let mut first_label = None;

    while let Some((line, words)) = lines.next() {
        let role = |name: &str, usual| {
            if is_rotation(name) && !is_ksolve { Role::Rotation } else { usual }
        };
        match (words[0].to_ascii_lowercase().as_str(), &words[1..], first_label) {
            ("name", ..) if first_label.is_none() || is_ksolve => {}
            ("set", &[name, size, twists], None) if model.moves.is_empty() => {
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
                let sections = sections(&model, &mut lines, line, dialect)?;
                solved(&mut model, &sections, origin, line)?;
                first_label = Some(origin);
            }
            (keyword @ ("move" | "movetransformation"), &[name], _)
                if first_label.is_some() || is_ksolve && !model.sets.is_empty() =>
            {
                let mut sections = sections(&model, &mut lines, line, dialect)?;
                if is_ksolve {
                    note_turns_in_place(&mut model, &mut sections)?;
                }
                let action = action(&model, &sections, keyword == "move")?;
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
            (keyword, [], _) if is_ksolve && Command::is_keyword(keyword) => {
                commands.push(Command::read(keyword, line, &mut lines)?);
            }
            (keyword, ..) => return Err(misplaced(keyword, words[0], dialect)).at(line),
        }
    }
    let last = text.lines().count().max(1);
    if first_label.is_none() {
        return Err("the file ends without a Set and a Solved block").at(last);
    }
    add_derived(&mut model, &derived)?;
    commands.into_iter().try_for_each(|command| command.apply(&mut model))?;
    if let Some(Derived { line, name, .. }) = derived.first()
        && !model.bandaging.is_empty()
    {
        return Err(format!("a puzzle with a Block must define {name} as a Move")).at(*line);
    }
    if model.moves.is_empty() { Err("the file ends without a Move").at(last) } else { Ok(model) }
}

fn misplaced(keyword: &str, word: &str, dialect: Dialect) -> String {
    let form = match keyword {
        "name" => "Name comes before Solved",
        "set" => "write `Set NAME PIECES ORIENTATIONS`, before Solved",
        "solved" | "startstate" => "it stands alone on its line, once, after the sets",
        "move" | "movetransformation" => "it takes one name, and comes after Solved",
        "movesequence" => "write `MoveSequence NAME MOVES…`, after Solved",
        "movealias" => "write `MoveAlias NEW OLD`, after Solved",
        "illegal" => "write `Illegal SET SLOT PIECES…`, after Solved",
        _ if Command::is_keyword(keyword) => match dialect {
            Dialect::Ksolve => "it stands alone on its line",
            Dialect::Twsearch => "it is a command of ksolve, so give the file the extension .def",
        },
        _ if dialect == Dialect::Ksolve => {
            "expected Name, Set, Solved, Move, Ignore, Block, ForbiddenPairs or ForbiddenGroups"
        }
        _ => "expected Name, Set, Solved, Move, MoveSequence, MoveAlias or Illegal",
    };
    format!("{word:?} cannot stand here: {form}")
}

/// In ksolve a move may twist a piece that has only one orientation. That changes no state, but
/// the piece counts as moved for a `Block`. Takes such twists out of the next move's `sections`.
fn note_turns_in_place(model: &mut Model, sections: &mut [Section]) -> Result<(), Fault> {
    for section in sections.iter_mut().filter(|section| model.sets[section.set].twists == 1) {
        let Some((line, words)) = section.twists.take() else { continue };
        for (slot, word) in model.sets[section.set].slots.clone().zip(words) {
            if number(word).at(line)? != 0 {
                model.bandaging.turned_in_place.entry(model.moves.len()).or_default().insert(slot);
            }
        }
    }
    Ok(())
}

impl Section<'_> {
    fn pieces(&self) -> Result<Vec<u32>, Fault> {
        self.pieces.1.iter().map(|word| number(word)).collect::<Result<_, _>>().at(self.pieces.0)
    }

    /// The twist of each piece. If `wild`, a `?` is allowed and gives `None`.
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
