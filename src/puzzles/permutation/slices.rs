//! The slice turn metric of the cube, in which a turn of a middle layer costs 1 too.
//!
//! A search keeps the centres fixed, so there `M` is `R L'`, followed by a rotation that changes no
//! distance. On a built-in cube, a solution is then reworded for a cube that is held still.

use super::cube::{Cube, FACES};
use super::model::{Model, Move, Turn};
use super::vocabulary::Vocabulary;
use super::{PermutationPuzzle, algorithm};
use crate::error::{Result, refuse};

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
    let step = |named: usize| {
        let powers = chosen.iter().filter(|turn| turn.named == named && turn.power % 4 != 0);
        powers.map(|turn| 2 - turn.power.abs() % 2).min()
    };
    let slice = |pair: &[usize]| {
        let power = step(pair[0])?.max(step(pair[1])?);
        let turns = vec![
            Turn { named: pair[0], power },
            Turn { named: pair[1], power: if power == 1 { -1 } else { 2 } },
        ];
        Some(Turn { named: vocabulary.add_sequence(model, turns), power: 1 })
    };
    Ok(faces.iter().flat_map(|faces| faces.chunks(2)).filter_map(slice).collect())
}

impl PermutationPuzzle {
    /// With fewer generators, the faces that may turn would change with each slice turn.
    pub(super) fn has_slice_names(&self) -> bool {
        self.cube.is_some() && !self.slices.is_empty() && self.definition.moves.is_empty()
    }

    /// What a turn of the held cube does if the centres stay fixed, when the cube has been turned by
    /// `rotation` so far.
    fn with_fixed_centres(&self, turn: Turn, rotation: &Move) -> Move {
        let model = &*self.model;
        let after = self.rotation_after(turn, rotation);
        model.product(
            &model.product(rotation, &self.vocabulary.action(model, turn)),
            &model.inverse(&after),
        )
    }

    fn rotation_after(&self, turn: Turn, before: &Move) -> Move {
        let own = self.vocabulary.rotation(&self.model, turn);
        own.map_or_else(|| before.clone(), |own| self.model.product(before, &own))
    }

    /// Rewords `moves`, which keep the centres fixed, with `M`, `E` and `S`.
    pub(super) fn with_slice_names(&self, moves: String) -> String {
        if !self.has_slice_names() {
            return moves;
        }
        let layers = self.vocabulary.read("U D R L F B M E S").expect("a built-in cube");
        let turns =
            || layers.iter().flat_map(|&layer| [1, -1, 2].map(|power| Turn { power, ..layer }));
        let mut rotation = self.model.identity();
        let reword = |name: String| {
            let action = &self.moves
                [self.names.iter().position(|known| *known == name).expect("a move's name")];
            let turn = turns().find(|&turn| self.with_fixed_centres(turn, &rotation) == *action);
            let turn = turn.expect("a rotation maps layers to layers");
            rotation = self.rotation_after(turn, &rotation);
            self.vocabulary.name(turn)
        };
        algorithm::split(&moves).into_iter().map(reword).collect::<Vec<_>>().join(" ")
    }

    /// The inverse of [`with_slice_names`](Self::with_slice_names).
    pub(super) fn without_slice_names(&self, names: Vec<String>) -> Vec<String> {
        let Some(Ok(turns)) =
            self.has_slice_names().then(|| self.vocabulary.read(&names.join(" ")))
        else {
            return names;
        };
        let mut rotation = self.model.identity();
        let reword = |turn: Turn| {
            let action = self.with_fixed_centres(turn, &rotation);
            rotation = self.rotation_after(turn, &rotation);
            Some(self.names[self.moves.iter().position(|known| *known == action)?].clone())
        };
        turns.into_iter().map(reword).collect::<Option<_>>().unwrap_or(names)
    }
}
