//! Restates the permutation puzzles of runs of formats 1 and 2, so that they keep their meaning.

use strata_kit::Definition;

use super::cube::Cube;
use super::formats::{self, Reader};
use super::model::{Model, Role, Turn};
use super::open::{Choice, is_slice_metric, read_model};
use crate::cube::slices;
use crate::notation::metric;
use crate::notation::orientation::Reference;

pub fn upgrade(definition: &mut Definition) {
    let (name, Some(text)) = (definition.name.to_lowercase(), &definition.text) else { return };
    let cube = Cube::find(&name, text);
    let read: Reader = match name.rsplit_once('.').map(|(_, extension)| extension) {
        Some("g" | "gap") => {
            definition.text = formats::gap::restated(text).or(definition.text.take());
            formats::gap::read
        }
        Some("json") => formats::kpuzzle::read,
        Some("def") => formats::tws::read_ksolve,
        Some("tws") => formats::tws::read,
        _ if cube.is_some() => formats::tws::read,
        _ => return,
    };
    let Ok(model) = read_model(read, definition) else { return };
    if is_slice_metric(definition) {
        keep_centres_fixed(definition, cube, &model);
    } else if name.ends_with(".json") {
        keep_rotations_as_moves(definition, &model);
    }
    if let Some(cube) = cube {
        keep_moves_without_reference(definition, cube, &model);
    }
}

/// The rotations of a KPuzzle were generators.
fn keep_rotations_as_moves(definition: &mut Definition, model: &Model) {
    if definition.moves.is_empty() && model.moves.iter().any(|named| named.role == Role::Rotation) {
        definition.moves = model.moves.iter().map(|named| named.name.clone()).collect();
    }
}

/// A turn of a middle layer was one of the two faces beside it, whatever the generators were.
fn keep_centres_fixed(definition: &mut Definition, cube: Option<Cube>, model: &Model) {
    let Ok(Choice { mut vocabulary, mut generators, .. }) =
        Choice::new(cube, model, &definition.moves, false)
    else {
        return;
    };
    let sequences = slices::with_fixed_centres(model, &generators);
    let is_the_same =
        cube != Some(Cube::ThreeWithCentres) && slices::keep_the_faces(model, &generators);
    if definition.moves.is_empty() || sequences.is_empty() || is_the_same {
        return;
    }
    for turns in sequences {
        generators.push(Turn { named: vocabulary.add_sequence(model, turns), power: 1 });
    }
    definition.moves = metric::write_generators(&vocabulary, &generators);
    definition.metric = Some("half".into());
}

/// Format 1 let a rotation be a generator of a built-in cube, as in any file. A cube whose text is not
/// the built-in one is read as such a file.
fn keep_moves_without_reference(definition: &mut Definition, cube: Cube, model: &Model) {
    let choice = Choice::new(Some(cube), model, &definition.moves, false);
    if !choice.is_ok_and(|choice| choice.orientation.reference != Reference::Nothing) {
        definition.text = Some(format!("{}\n", cube.text()));
    }
}
