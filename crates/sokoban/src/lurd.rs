//! Moves in LURD notation, by the plain rules: lower-case letters walk, and capitals push.

use std::collections::{BTreeSet, VecDeque};

use super::level::{Level, State};
use super::repeats::expand;

/// The most moves that are read.
const MAX_MOVES: usize = 10_000_000;

/// Whether every step or only every push costs 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    Moves,
    Pushes,
}

impl Metric {
    pub const NAMES: [&str; 2] = ["moves", "pushes"];

    pub fn named(name: &str) -> Self {
        if name == "pushes" { Self::Pushes } else { Self::Moves }
    }

    pub fn other(self) -> Self {
        if self == Self::Moves { Self::Pushes } else { Self::Moves }
    }
}

/// Each step from `state`: its letter and its result.
fn steps(level: &Level, state: &State) -> Vec<(char, State)> {
    let step = |(direction, letter): (usize, char)| {
        let next = level.step(state, direction)?;
        Some((if next.boxes == state.boxes { letter } else { letter.to_ascii_uppercase() }, next))
    };
    level.lattice.letters().chars().enumerate().filter_map(step).collect()
}

/// Every move of cost 1 from `state`. In the push metric, a move is a shortest walk followed by a
/// push.
pub fn moves(level: &Level, metric: Metric, state: &State) -> Vec<(String, State)> {
    let (mut found, mut visited) = (Vec::new(), BTreeSet::from([state.player]));
    let mut queue = VecDeque::from([(String::new(), state.clone())]);
    while let Some((walk, state)) = queue.pop_front() {
        for (letter, next) in steps(level, &state) {
            if metric == Metric::Moves || letter.is_ascii_uppercase() {
                found.push((format!("{walk}{letter}"), next));
            } else if visited.insert(next.player) {
                queue.push_back((format!("{walk}{letter}"), next));
            }
        }
    }
    found
}

/// Plays `text`, and returns the final state and the cost. Lower-case letters may push too.
pub fn play(
    level: &Level,
    metric: Metric,
    start: &State,
    text: &str,
) -> Result<(State, u32), String> {
    let text = text.replace(|c: char| c.is_whitespace() || c == ',', "");
    let letters = expand(&text, MAX_MOVES).map_err(|cause| format!("the moves: {cause}"))?;
    let (mut state, mut cost) = (start.clone(), 0);
    for (letter, number) in letters.into_iter().zip(1..) {
        let known = level.lattice.letters();
        let Some(direction) = known.find(letter.to_ascii_lowercase()) else {
            return Err(format!(
                "move {number} is {letter:?}; a move is one of the letters {known}"
            ));
        };
        let Some(next) = level.step(&state, direction) else {
            let place = level.place(state.player);
            return Err(format!("move {number} ({letter}) cannot be played from {place}"));
        };
        cost += u32::from(metric == Metric::Moves || next.boxes != state.boxes);
        state = next;
    }
    Ok((state, cost))
}
