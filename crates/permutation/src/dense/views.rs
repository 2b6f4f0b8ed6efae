//! What the row key, the block and the column show of each slot.

use strata_kit::coordinates::{View, Views};

use super::shares::Sharing;
use crate::analysed::Analysed;
use crate::model::fields::Fields;
use crate::model::{Model, Symmetry, Value};

/// The most conventions for the twists that are tried.
const MAX_CONVENTIONS: usize = 1 << 15;

/// The views of these `sharings` of the orbits. The column adds `offsets[kind]` to a piece's twist.
pub fn views(model: &Model, fields: &Fields, sharings: &[Sharing], offsets: &[u16]) -> Views {
    let thirds = |slot: usize, value: Value| {
        let (kind, twist) = model.split(value);
        let (piece, twist) =
            (Some(value - twist), Some((twist + offsets[kind]) % model.kinds[kind].twists));
        match &sharings[fields.orbit_of(slot)] {
            Sharing::Block => [None, Some(value), None],
            Sharing::Column => [None, None, Some(value)],
            Sharing::RowAndTwists => [piece, None, twist],
            Sharing::BlockAndTwists => [None, piece, twist],
            Sharing::Kinds { kinds, .. } if kinds.contains(&kind) => [None, None, Some(value)],
            Sharing::Kinds { background, .. } if kind == *background => [None; 3],
            Sharing::Row | Sharing::Kinds { .. } => [Some(value), None, None],
        }
    };
    let [row, block, column]: [View; 3] =
        [0, 1, 2].map(|third| fields.view(|slot, value| thirds(slot, value)[third]));
    Views { row, block, column }
}

/// A file's twist numbers are a convention: each kind of piece could count from another of its
/// stickers. A symmetry acts on the twists alone if it twists all kinds of an orbit alike. This
/// finds the offset for each kind with which the most `symmetries` do.
pub fn twist_offsets(
    puzzle: &Analysed,
    fields: &Fields,
    sharings: &[Sharing],
    symmetries: &[Symmetry],
) -> Vec<u16> {
    let model = &*puzzle.model;
    let twisted =
        puzzle.moves.orbits.iter().zip(sharings).filter(|(_, sharing)| sharing.splits_twists());
    let kinds_of = |(orbit, _): (&Vec<usize>, _)| {
        let pieces = fields.alphabet(orbit[0]).iter().map(|&value| model.split(value));
        pieces.filter(|&(_, twist)| twist == 0).map(|(kind, _)| kind).collect()
    };
    let orbits: Vec<Vec<usize>> = twisted.map(kinds_of).collect();
    let acts = |symmetry: &Symmetry, offsets: &[u16]| {
        // The twist of the image of the piece whose twist is 0 in the new convention.
        let image = |&kind: &usize| {
            let (first, twists) = (model.kinds[kind].first, model.kinds[kind].twists);
            let piece = model.twisted(first, twists - offsets[kind]);
            let (renamed, twist) = model.split(symmetry.names[usize::from(piece)]);
            (twist + offsets[renamed]) % twists
        };
        orbits.iter().all(|kinds| kinds[1..].iter().all(|kind| image(kind) == image(&kinds[0])))
    };

    let (mut offsets, mut best) = (vec![0; model.kinds.len()], (0, Vec::new()));
    for _ in 0..MAX_CONVENTIONS {
        let acting = symmetries.iter().filter(|symmetry| acts(symmetry, &offsets)).count();
        if acting > best.0 || best.1.is_empty() {
            best = (acting, offsets.clone());
        }
        // Count up, with a digit for each kind but the first of its orbit.
        let has_next = orbits.iter().flat_map(|kinds| &kinds[1..]).any(|&kind| {
            offsets[kind] = (offsets[kind] + 1) % model.kinds[kind].twists;
            offsets[kind] != 0
        });
        if acting == symmetries.len() || !has_next {
            break;
        }
    }
    best.1
}
