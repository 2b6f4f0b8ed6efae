//! The twisty puzzles that need no file.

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
