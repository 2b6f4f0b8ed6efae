//! The tips of `pyraminx`, which are part of the puzzle only if a move or a state has them.

use strata_kit::Definition;

use super::builtin;
use crate::formats;
use crate::model::Model;
use crate::notation::{self, algorithm};

const TIPS: &str = "TIPS";

fn model() -> Model {
    formats::tws::read(builtin::PYRAMINX_WITH_TIPS).expect("a built-in definition")
}

/// True if `moves` turn a tip.
fn are_turned(model: &Model, moves: &str) -> bool {
    let turns = algorithm::read(model, moves.trim_matches(['<', '>', '⟨', '⟩', ' ']));
    turns.iter().flatten().any(|turn| model.moves[turn.named].name.starts_with(char::is_lowercase))
}

/// True if `given` is `pyraminx`, and one of its options or states has the tips.
pub fn are_named(given: &Definition) -> bool {
    if given.name != "pyraminx" {
        return false;
    }
    let model = model();
    given.moves.iter().chain(&given.subgroup).any(|moves| are_turned(&model, moves))
        || given.omit.iter().any(|sets| sets.to_uppercase().contains(TIPS))
        || given.starts.iter().chain(&given.goals).any(|state| notation::fits(&model, state))
}

/// A `state` that the puzzle without tips has written, with solved tips.
pub fn with_solved_tips(state: &str) -> String {
    format!("{state} / 1 2 3 4")
}

/// The puzzle of `definition` with its tips, if it is `pyraminx` without them and `moves` turn one.
pub fn added_for(definition: &Definition, moves: &str) -> Option<Definition> {
    let Definition { name, text, starts, goals, .. } = definition;
    if name != "pyraminx"
        || text.as_deref() != builtin::twisty(name)
        || !are_turned(&model(), moves)
    {
        return None;
    }
    let with_tips =
        |states: &[String]| states.iter().map(|state| with_solved_tips(state)).collect();
    Some(Definition {
        text: Some(builtin::PYRAMINX_WITH_TIPS.into()),
        starts: with_tips(starts),
        goals: with_tips(goals),
        ..definition.clone()
    })
}
