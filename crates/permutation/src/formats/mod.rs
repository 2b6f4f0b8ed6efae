//! Readers for the file formats of permutation puzzles. `docs/permutations.md` describes the
//! formats.

pub mod blocks;
pub mod builtin;
pub mod families;
pub mod gap;
pub mod kpattern;
pub mod kpuzzle;
pub mod ksolve;
pub mod scr;
pub mod tips;
pub mod tws;

use super::model::{MAX_NAMED_MOVES, Model, Role};
use crate::notation::algorithm;

/// What is wrong with a file, and on which line, counted from 1.
#[derive(Debug, Clone)]
pub struct Fault {
    pub line: usize,
    pub cause: String,
}

pub type Reader = fn(&str) -> Result<Model, Fault>;

/// Turns an error message into a [`Fault`] at the given line.
pub trait At<T> {
    fn at(self, line: usize) -> Result<T, Fault>;
}

impl<T, E: Into<String>> At<T> for Result<T, E> {
    fn at(self, line: usize) -> Result<T, Fault> {
        self.map_err(|cause| Fault { line, cause: cause.into() })
    }
}

/// A move that is defined as a sequence of others.
struct Derived {
    line: usize,
    name: String,
    role: Role,
    sequence: String,
}

/// Adds derived moves, which may use one another in any order.
fn add_derived(model: &mut Model, derived: &[Derived]) -> Result<(), Fault> {
    let first = model.moves.len();
    for Derived { line, name, role, .. } in derived.iter().take(MAX_NAMED_MOVES + 1) {
        model.add_move(name, *role, model.identity()).at(*line)?;
    }
    // Limit the work of multiplying out all sequences to about a second.
    let mut work_left = (1usize << 27) / model.slots();
    let mut waiting = Vec::new();
    for (named, Derived { line, name, sequence, .. }) in (first..).zip(derived) {
        let turns = algorithm::read(model, sequence)
            .map_err(|cause| format!("in {name}: {cause}"))
            .at(*line)?;
        let work = turns
            .iter()
            .map(|turn| 16 + 2 * turn.power.unsigned_abs().max(1).ilog2() as usize)
            .sum();
        work_left = work_left
            .checked_sub(work)
            .ok_or("the total length of the derived moves is too large")
            .at(*line)?;
        waiting.push((named, turns));
    }
    let mut known: Vec<bool> = (0..model.moves.len()).map(|named| named < first).collect();
    while let Some(&(stuck, _)) = waiting.first() {
        let before = waiting.len();
        waiting.retain(|(named, turns)| {
            known[*named] = turns.iter().all(|turn| known[turn.named]);
            if known[*named] {
                model.moves[*named].action = algorithm::product(model, turns);
            }
            !known[*named]
        });
        if waiting.len() == before {
            let Derived { line, name, .. } = &derived[stuck - first];
            return Err(format!("{name} depends on a move that is defined by itself")).at(*line);
        }
    }
    Ok(())
}
