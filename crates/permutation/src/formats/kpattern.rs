//! The KPattern JSON of cubing.js: one state of a KPuzzle.

use indexmap::IndexMap;
use serde::Deserialize;

use crate::model::{Model, State};

/// The pieces of each orbit, by its name.
pub type Pattern = IndexMap<String, Orbit>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Orbit {
    /// Older versions of cubing.js call this `permutation`.
    #[serde(alias = "permutation")]
    pub pieces: Vec<u32>,
    orientation: Option<Vec<i64>>,
    orientation_mod: Option<Vec<u16>>,
    /// Only a move has this.
    orientation_delta: Option<serde::de::IgnoredAny>,
}

/// A whole `KPattern` object, as `JSON.stringify` writes it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wrapped {
    pattern_data: Pattern,
}

pub fn is_kpattern(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

pub fn parse(text: &str) -> Result<Pattern, String> {
    let pattern = if text.contains("\"patternData\"") {
        serde_json::from_str::<Wrapped>(text).map(|wrapped| wrapped.pattern_data)
    } else {
        serde_json::from_str(text)
    };
    let pattern: Pattern = pattern.map_err(|cause| format!("this is not a KPattern: {cause}"))?;
    match pattern.iter().find(|(_, orbit)| orbit.orientation_delta.is_some()) {
        Some((name, _)) => {
            Err(format!("{name} has an orientationDelta, so this is a move and not a KPattern"))
        }
        None => Ok(pattern),
    }
}

impl Orbit {
    pub fn check_lengths(&self, name: &str, size: usize) -> Result<(), String> {
        let lengths = [
            ("pieces", Some(self.pieces.len())),
            ("orientation", self.orientation.as_ref().map(Vec::len)),
            ("orientationMod", self.orientation_mod.as_ref().map(Vec::len)),
        ];
        match lengths.into_iter().find(|(_, length)| length.is_some_and(|length| length != size)) {
            Some((field, Some(length))) => {
                Err(format!("{name} has {size} pieces, and {field} has {length}"))
            }
            _ => Ok(()),
        }
    }

    pub fn twist(&self, at: usize, twists: u16) -> u16 {
        self.orientation.as_ref().map_or(0, |list| list[at].rem_euclid(twists.into()) as u16)
    }

    /// The number of distinguishable twists of the piece at `at`, out of the set's `twists`.
    pub fn shown_twists(&self, at: usize, twists: u16) -> u16 {
        self.orientation_mod.as_ref().map(|list| list[at]).filter(|&n| n > 0).unwrap_or(twists)
    }
}

/// A KPattern counts pieces from 0, also where the puzzle's file counts them from 1.
pub fn read(model: &Model, text: &str) -> Result<State, String> {
    let pattern = parse(text)?;
    pattern.keys().try_for_each(|name| model.set(name).map(drop))?;
    let (mut state, first_label) = (Vec::new(), model.first_label());
    for (number, set) in model.sets.iter().enumerate() {
        let name = &set.name;
        let orbit = pattern.get(name).ok_or(format!("the KPattern lacks {name}"))?;
        orbit.check_lengths(name, set.slots.len())?;
        for (at, &piece) in orbit.pieces.iter().enumerate() {
            let kind = model.kind(number, piece.saturating_add(first_label));
            let kind = &model.kinds[kind.ok_or(format!("{name} has no piece {piece}"))?];
            if orbit.orientation_mod.is_some() && orbit.shown_twists(at, set.twists) != kind.twists
            {
                return Err(format!(
                    "the orientationMod of piece {piece} of {name} differs from the puzzle's"
                ));
            }
            state.push(model.twisted(kind.first, orbit.twist(at, set.twists)));
        }
    }
    Ok(state)
}

/// A KPattern as the list of its pieces, whichever those are. A piece whose twist it ignores is `3+?`.
pub fn as_list(model: &Model, text: &str) -> Result<String, String> {
    let (pattern, mut words) = (parse(text)?, Vec::new());
    pattern.keys().try_for_each(|name| model.set(name).map(drop))?;
    for set in &model.sets {
        let orbit = pattern.get(&set.name).ok_or(format!("the KPattern lacks {}", set.name))?;
        orbit.check_lengths(&set.name, set.slots.len())?;
        for (at, &piece) in orbit.pieces.iter().enumerate() {
            let label = piece.saturating_add(model.first_label());
            words.push(match orbit.shown_twists(at, set.twists) {
                shown if shown == set.twists => format!("{label}+{}", orbit.twist(at, set.twists)),
                1 => format!("{label}+?"),
                _ => return Err(format!("{} shows only a part of a twist", set.name)),
            });
        }
    }
    Ok(words.join(" "))
}
