//! The twisty puzzles that need no file.

pub const CUBE2: &str = include_str!("../../data/cube2.tws");
pub const CUBE_CORNERS: &str = include_str!("../../data/cube-corners.tws");
pub const CUBE3: &str = include_str!("../../data/cube3.tws");
pub const CUBE3_WITH_CENTRES: &str = include_str!("../../data/cube3-centres.tws");
pub const PYRAMINX_WITH_TIPS: &str = include_str!("../../data/pyraminx-wca.tws");

/// The file of a twisty puzzle, which `scripts/twisty.py` derives from its geometry.
pub fn twisty(name: &str) -> Option<&'static str> {
    Some(match name {
        "cube2" => CUBE2,
        "cube-corners" => CUBE_CORNERS,
        "cube3" => CUBE3,
        "pyraminx" => include_str!("../../data/pyraminx.tws"),
        "pyraminx-wca" => PYRAMINX_WITH_TIPS,
        "skewb" | "skewb-wca" => include_str!("../../data/skewb-wca.tws"),
        _ => return None,
    })
}
