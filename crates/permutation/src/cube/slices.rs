//! The slice turn metric of the cube, in which a turn of a middle layer costs 1 too.
//!
//! A turn of a middle layer brings other faces to where the generators turn. If those are generators
//! too, a search keeps the centres fixed, and there `M` is `R L'` followed by a rotation that changes
//! no distance. On a built-in cube, a solution is then reworded for a cube that is held still.
//! Otherwise the centres are part of the state, and `M` is a move like any other.

use strata_core::error::{Result, refuse};

use super::{Cube, FACES};
use crate::model::{Model, Turn};
use crate::notation::vocabulary::Vocabulary;

/// A cube with more slots than the 3x3x3 has stickers has several middle layers.
const MAX_SLOTS: usize = 54;

/// The named moves of the six faces, if the model is that of a cube.
pub fn faces(model: &Model) -> Option<[usize; 6]> {
    let named: Vec<usize> = FACES.iter().map(|face| model.named(face)).collect::<Option<_>>()?;
    let action = |face: usize| &model.moves[named[face]].action;
    let is_face = |face: usize| {
        let (own, opposite) = (action(face), action(face ^ 1));
        model.power(own, 4) == model.identity()
            && model.product(own, opposite) == model.product(opposite, own)
    };
    let is_cube = model.slots() <= MAX_SLOTS && model.bandaging.is_empty() && (0..6).all(is_face);
    is_cube.then(|| named.try_into().expect("six faces"))
}

/// The names of the middle layers between the pairs of [`FACES`].
const MIDDLE_LAYERS: [&str; 3] = ["E", "M", "S"];

/// For each of the [`FACES`], the least number of quarter turns by which a generator turns it.
fn steps(faces: [usize; 6], chosen: &[Turn]) -> [Option<i32>; 6] {
    faces.map(|named| {
        let powers = chosen.iter().filter(|turn| turn.named == named && turn.power % 4 != 0);
        powers.map(|turn| 2 - turn.power.abs() % 2).min()
    })
}

/// Each axis whose two faces turn, with the least number of quarter turns of its middle layer.
fn turning_axes(steps: [Option<i32>; 6]) -> impl Iterator<Item = (usize, i32)> {
    (0..3).filter_map(move |axis| Some((axis, steps[2 * axis]?.max(steps[2 * axis + 1]?))))
}

/// True if the same faces can be turned after each turn of a middle layer between the `chosen`
/// generators, so that a search may keep the centres fixed.
pub fn keep_the_faces(model: &Model, chosen: &[Turn]) -> bool {
    let Some(steps) = faces(model).map(|faces| steps(faces, chosen)) else { return true };
    turning_axes(steps).all(|(axis, step)| {
        let [a, b, c, d] = [2, 3, 4, 5].map(|face| steps[(2 * axis + face) % 6]);
        a == b && c == d && (step == 2 || a == c)
    })
}

/// The turns of the middle layers between the `chosen` generators, each as the turns of the two
/// faces beside it.
pub fn with_fixed_centres(model: &Model, chosen: &[Turn]) -> Vec<Vec<Turn>> {
    let Some(faces) = faces(model) else { return Vec::new() };
    let turns = |(axis, power): (usize, i32)| {
        vec![
            Turn { named: faces[2 * axis], power },
            Turn { named: faces[2 * axis + 1], power: if power == 1 { -1 } else { 2 } },
        ]
    };
    turning_axes(steps(faces, chosen)).map(turns).collect()
}

/// The same under their names on a built-in cube, where they move the centres.
pub fn as_held(model: &Model, vocabulary: &Vocabulary, chosen: &[Turn]) -> Vec<Turn> {
    let axes = faces(model).into_iter().flat_map(|faces| turning_axes(steps(faces, chosen)));
    let turn = |(axis, power): (usize, i32)| Turn {
        power,
        ..vocabulary.read(MIDDLE_LAYERS[axis]).expect("a built-in cube")[0]
    };
    axes.map(turn).collect()
}

/// The middle layer between each two opposite faces among the `chosen` generators.
pub fn between(
    model: &Model,
    cube: Option<Cube>,
    vocabulary: &mut Vocabulary,
    chosen: &[Turn],
) -> Result<Vec<Turn>> {
    let faces = faces(model);
    for &turn in chosen {
        let entry = vocabulary.entry(turn);
        let outer_layers = if cube == Some(Cube::Two) { 1 } else { 2 };
        let is_one_layer = match cube {
            Some(_) => {
                entry.sequence.is_empty()
                    && (entry.rotation.is_none() || entry.face_turns.len() == outer_layers)
            }
            None => faces.is_some_and(|faces| faces.contains(&turn.named)),
        };
        if !is_one_layer {
            let name = vocabulary.name(turn);
            refuse!(
                "`metric()` slice counts turns of single layers, and {name} in `moves()` is not known to be one"
            );
        }
    }
    if cube == Some(Cube::ThreeWithCentres) {
        let mut slices = as_held(model, vocabulary, chosen);
        slices.retain(|slice| !chosen.contains(slice));
        return Ok(slices);
    }
    if !keep_the_faces(model, chosen) {
        refuse!(
            "`metric()` slice: a turn of a middle layer changes which faces these `moves()` turn, and \
             this puzzle has no centres to show that; use cube3, or `metric()` half with a generator \
             such as \"R L'\", which keeps the centres fixed"
        );
    }
    let sequence = |turns| Turn { named: vocabulary.add_sequence(model, turns), power: 1 };
    Ok(with_fixed_centres(model, chosen).into_iter().map(sequence).collect())
}
