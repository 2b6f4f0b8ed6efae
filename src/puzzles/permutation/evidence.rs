//! The rules of a permutation puzzle, in the JSON form that certificates store.

use serde_json::json;

use super::fields::Fields;
use super::model::Value;
use super::{PermutationPuzzle, notation};

pub fn rules(puzzle: &PermutationPuzzle) -> serde_json::Value {
    let (model, fields) = (&*puzzle.model, Fields::new(puzzle));
    let sets = model
        .sets
        .iter()
        .enumerate()
        .flat_map(|(number, set)| set.slots.clone().map(move |_| number));
    let values = (0..model.values() as Value)
        .map(|value| (notation::write_piece(model, value), model.twisted(value, 1)));
    let moves = puzzle
        .names
        .iter()
        .zip(&puzzle.moves)
        .map(|(name, action)| (name, &*action.from, &*action.twist));
    let illegal = model
        .illegal
        .iter()
        .flat_map(|&(slot, kind)| model.kinds[kind].values().map(move |value| (slot, value)));
    let mut rules = json!({ "permutation": {
        "sets": sets.collect::<Vec<_>>(),
        "twists": model.sets.iter().map(|set| set.twists).collect::<Vec<_>>(),
        "values": values.collect::<Vec<_>>(),
        "moves": moves.collect::<Vec<_>>(),
        "goals": puzzle.goals,
        "illegal": illegal.collect::<Vec<_>>(),
        "alphabets": puzzle.orbits.iter().map(|orbit| fields.alphabet(orbit[0])).collect::<Vec<_>>(),
        "alphabet_of": (0..model.slots()).map(|slot| fields.orbit_of(slot)).collect::<Vec<_>>(),
    }});
    if !model.bandaging.is_empty() {
        let values = |&kind: &usize| model.kinds[kind].values().collect::<Vec<_>>();
        let blocks = model.bandaging.blocks.iter().map(|block| block.iter().map(values).collect());
        rules["permutation"]["blocks"] = json!(blocks.collect::<Vec<Vec<_>>>());
        rules["permutation"]["moved_slots"] = json!(puzzle.moved_slots);
    }
    rules
}
