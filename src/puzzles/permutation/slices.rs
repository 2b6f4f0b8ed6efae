//! The slice turn metric of the cube, in which a turn of a middle layer costs 1 too.
//!
//! A turn of a middle layer brings other faces to where the generators turn. If those are generators
//! too, a search keeps the centres fixed, and there `M` is `R L'` followed by a rotation that changes
//! no distance. On a built-in cube, a solution is then reworded for a cube that is held still.
//! Otherwise the centres are part of the state, and `M` is a move like any other.

use super::PermutationPuzzle;
use super::cube::{Cube, FACES};
use super::model::{Model, Move, Turn};
use super::vocabulary::Vocabulary;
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
fn as_held(model: &Model, vocabulary: &Vocabulary, chosen: &[Turn]) -> Vec<Turn> {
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

impl PermutationPuzzle {
    /// True if a search keeps the centres fixed, and its solutions are reworded.
    pub(super) fn has_slice_names(&self) -> bool {
        matches!(self.cube, Some(Cube::Three | Cube::Corners)) && !self.slices.is_empty()
    }

    /// The turns of the middle layers, in the usual order M, E, S.
    pub(super) fn slice_names(&self) -> impl Iterator<Item = String> {
        let mut slices = as_held(&self.model, &self.vocabulary, &self.chosen);
        slices.sort();
        slices.into_iter().map(|turn| self.vocabulary.name(turn))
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

    /// Each power of the moves that `names` lists.
    fn powers_of(&self, names: &str) -> Vec<Turn> {
        let turns = self.vocabulary.read(names).expect("a built-in cube").into_iter();
        turns.flat_map(|turn| [1, -1, 2].map(|power| Turn { power, ..turn })).collect()
    }

    /// The moves with these numbers, which keep the centres fixed, in terms of `M`, `E` and `S`. A
    /// mask or a subgroup describes the cube as it is held, so then the cube is turned back at the end.
    pub(super) fn with_slice_names(&self, moves: &[usize]) -> Option<String> {
        let layers = self.has_slice_names().then(|| self.powers_of("U D R L F B M E S"))?;
        let mut rotation = self.model.identity();
        let reword = |&by: &usize| {
            let is_same =
                |&&turn: &&Turn| self.with_fixed_centres(turn, &rotation) == self.moves[by];
            let turn = *layers.iter().find(is_same).expect("a rotation maps layers to layers");
            rotation = self.rotation_after(turn, &rotation);
            turn
        };
        let mut turns: Vec<Turn> = moves.iter().map(reword).collect();
        if self.quotient.is_some() {
            turns.extend(self.undoing(&rotation));
        }
        Some(self.vocabulary.write(&turns))
    }

    /// The fewest rotations that undo a `rotation` which the turns of the middle layers have made.
    fn undoing(&self, rotation: &Move) -> Vec<Turn> {
        let mut singles = self.powers_of("x y z");
        singles.retain(|&turn| self.measure(turn).is_some());
        let pairs = singles
            .iter()
            .flat_map(|&first| singles.iter().map(move |&second| vec![first, second]));
        let undoes = |turns: &Vec<Turn>| {
            turns.iter().fold(rotation.clone(), |so_far, &turn| self.rotation_after(turn, &so_far))
                == self.model.identity()
        };
        let mut all =
            [Vec::new()].into_iter().chain(singles.iter().map(|&turn| vec![turn])).chain(pairs);
        all.find(undoes).expect("two rotations reach every orientation")
    }

    /// The inverse of [`with_slice_names`](Self::with_slice_names).
    pub(super) fn without_slice_names(&self, names: Vec<String>) -> Vec<String> {
        let Some(Ok(turns)) =
            self.has_slice_names().then(|| self.vocabulary.read(&names.join(" ")))
        else {
            return names;
        };
        let mut rotation = self.model.identity();
        let turns_a_layer = |&turn: &Turn| {
            self.vocabulary.rotation(&self.model, turn)
                != Some(self.vocabulary.action(&self.model, turn))
        };
        let reword = |turn: Turn| {
            let action = self.with_fixed_centres(turn, &rotation);
            rotation = self.rotation_after(turn, &rotation);
            Some(self.names[self.moves.iter().position(|known| *known == action)?].clone())
        };
        turns.into_iter().filter(turns_a_layer).map(reword).collect::<Option<_>>().unwrap_or(names)
    }
}
