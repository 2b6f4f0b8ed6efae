//! The permutation puzzles that need no file.

use super::model::{Model, Move, Role};

/// The most pieces whose distinct values fit the widest key, also with signs.
pub const MAX_PIECES: usize = 900;

fn rearranged(model: &Model, change: impl FnOnce(&mut Move)) -> Move {
    let mut action = model.identity();
    change(&mut action);
    action
}

/// `f3` reverses the first three pieces, and turns them over if they are `burnt`.
pub fn pancake(pieces: usize, burnt: bool) -> Result<Model, String> {
    let mut model = Model::plain(pieces, 1 + u16::from(burnt))?;
    for count in 2 - usize::from(burnt)..=pieces {
        let flip = rearranged(&model, |flip| {
            flip.from[..count].reverse();
            flip.twist[..count].fill(burnt.into());
        });
        model.add_move(&format!("f{count}"), Role::Generator, flip)?;
    }
    Ok(model)
}

/// `L` and `R` rotate all pieces, and `X` reverses the first `reversed`.
pub fn ring(pieces: usize, reversed: usize) -> Result<Model, String> {
    if pieces < reversed {
        return Err(format!("it needs at least {reversed} pieces"));
    }
    let mut model = Model::plain(pieces, 1)?;
    let moves = [
        ("L", rearranged(&model, |left| left.from.rotate_left(1))),
        ("R", rearranged(&model, |right| right.from.rotate_right(1))),
        ("X", rearranged(&model, |reversal| reversal.from[..reversed].reverse())),
    ];
    moves
        .into_iter()
        .try_for_each(|(name, action)| model.add_move(name, Role::Generator, action))?;
    Ok(model)
}

pub const CUBE2: &str = include_str!("../../../data/cube2.tws");
pub const CUBE_CORNERS: &str = include_str!("../../../data/cube-corners.tws");
pub const CUBE3: &str = include_str!("../../../data/cube3.tws");
pub const CUBE3_WITH_CENTRES: &str = include_str!("../../../data/cube3-centres.tws");

/// The file of a twisty puzzle, which `scripts/twisty.py` derives from its geometry.
pub fn twisty(name: &str) -> Option<&'static str> {
    Some(match name {
        "cube2" => CUBE2,
        "cube-corners" => CUBE_CORNERS,
        "cube3" => CUBE3,
        "pyraminx" => include_str!("../../../data/pyraminx.tws"),
        "skewb" => include_str!("../../../data/skewb.tws"),
        "pyraminx-wca" => include_str!("../../../data/pyraminx-wca.tws"),
        "skewb-wca" => include_str!("../../../data/skewb-wca.tws"),
        _ => return None,
    })
}

/// A warning for a puzzle whose moves have the names of the WCA's, and are different moves.
pub fn notation_warning(name: &str) -> Option<String> {
    let wca = format!("{name}-wca");
    twisty(&wca).map(|_| {
        format!("the moves of {name} are not those of WCA scrambles; for those, use {wca}")
    })
}
