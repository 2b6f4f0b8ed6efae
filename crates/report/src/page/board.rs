//! Pictures of states in SVG, and a board that steps through a solution.

use std::collections::{HashMap, HashSet};

use maud::{Markup, PreEscaped, html};
use strata_core::error::Result;
use strata_core::space::Solution;
use strata_kit::Instance;
use strata_kit::picture::{Ground, Picture, Piece, Place};

/// The width of a cell, and the distance between the rows of a hexagonal board.
const CELL: usize = 40;
const HEX_ROW: usize = 35;

/// Where a peg goes once it has been taken.
const OFF_BOARD: Place = (1000, 0);

const SQUARE: &str = "M-20-20h40v40h-40z";
const HEXAGON: &str = "M0-23.3l20 11.7v23.2l-20 11.7l-20-11.7v-23.2z";

/// The middle of a cell.
fn middle(picture: &Picture, (row, column): Place) -> [usize; 2] {
    if picture.is_hex { [column * CELL / 2, row * HEX_ROW] } else { [column * CELL, row * CELL] }
}

fn at(picture: &Picture, place: Place) -> String {
    let [x, y] = middle(picture, place);
    format!("transform:translate({x}px,{y}px)")
}

fn piece(piece: &Piece) -> Markup {
    html! {
        @match piece {
            Piece::Player => circle.player r="13" {},
            Piece::Box => rect.box x="-14" y="-14" width="28" height="28" rx="3" {},
            Piece::Crystal => path.crystal d="M0-17l13 17l-13 17l-13-17z" {},
            Piece::Peg => circle.box r="12" {},
            Piece::Block(label) => {
                // Steps of the golden angle give neighbouring letters unlike hues.
                rect x="-20" y="-20" width="40" height="40" fill={ "hsl(" (*label as u32 * 137 % 360) " 55% 55%)" } {}
                text dy="0.35em" font-size="16" { (label) }
            },
            Piece::Tile(label) => {
                rect.tile x="-18" y="-18" width="36" height="36" rx="4" {}
                text dy="0.35em" font-size=(18.min(56 / label.len().max(1))) { (label) }
            },
        }
    }
}

/// Draws a state. `size` is the width of a cell on the page, in pixels.
pub fn draw(picture: &Picture, state: &str, size: usize) -> Markup {
    let far = |axis: usize| {
        picture.ground.iter().map(|&(place, _)| middle(picture, place)[axis]).max().unwrap_or(0)
    };
    let [width, height] = [far(0), far(1)].map(|far| far + CELL + 8);
    let class = |ground| match ground {
        Ground::Floor | Ground::Goal => "floor",
        Ground::Wall => "wall",
        Ground::Gate => "gate",
        Ground::Exit => "exit",
    };
    html! {
        svg.board viewBox={ "-24 -24 " (width) " " (height) } width=(width * size / CELL) role="img" {
            title { (state) }
            @for &(place, ground) in &picture.ground {
                path class=(class(ground)) style=(at(picture, place)) d=(if picture.is_hex { HEXAGON } else { SQUARE }) {}
            }
            @for (place, kind) in &picture.pieces {
                g.piece style=(at(picture, *place)) { (piece(kind)) }
            }
            // Goals show through what stands on them.
            @for &(place, _) in picture.ground.iter().filter(|(_, ground)| *ground == Ground::Goal) {
                circle.goal style=(at(picture, place)) r="5" {}
            }
        }
    }
}

/// A board that steps through a solution. Each move is stored as the pieces that it shifts: the
/// index of each, its old position and its new one.
pub fn stepper(puzzle: &dyn Instance, solution: &Solution) -> Result<Markup> {
    let Some(first) = puzzle.notation().picture(&solution.start) else {
        return Ok(html! { p.moves { (solution.moves) } });
    };
    let (mut pieces, mut steps, mut names) = (first.pieces.clone(), Vec::new(), Vec::new());
    for step in strata_kit::steps(puzzle, solution) {
        let (name, state) = step?;
        let now = puzzle.notation().picture(&state).unwrap_or_default().pieces;
        let (before, after): (HashSet<_>, HashSet<_>) =
            (pieces.iter().cloned().collect(), now.iter().collect());
        let mut arrivals: HashMap<&Piece, Vec<Place>> = HashMap::new();
        now.iter()
            .filter(|&found| !before.contains(found))
            .for_each(|(place, kind)| arrivals.entry(kind).or_default().push(*place));
        let mut shifts = Vec::new();
        for (number, found) in pieces
            .iter_mut()
            .enumerate()
            .filter(|(_, found)| !after.contains(&**found) && found.0 != OFF_BOARD)
        {
            // A piece that turns gets another label, and then the board cannot be played by shifting.
            let taken = (found.1 == Piece::Peg).then_some(OFF_BOARD);
            let Some(to) = arrivals.get_mut(&found.1).and_then(Vec::pop).or(taken) else {
                return Ok(
                    html! { (draw(&first, &solution.start, CELL)) p.moves { (solution.moves) } },
                );
            };
            shifts.push((
                number,
                middle(&first, std::mem::replace(&mut found.0, to)),
                middle(&first, to),
            ));
        }
        steps.push(shifts);
        names.push(name);
    }
    Ok(html! {
        div #stepper data-steps=(serde_json::json!(steps).to_string()) {
            (draw(&first, &solution.start, CELL))
            p.controls {
                button #first type="button" title="Home" { "First" }
                button #back type="button" title="Left arrow" { "← Back" }
                output #step aria-live="polite" { "Move 0 of " (names.len()) }
                button #next type="button" title="Right arrow" { "Next →" }
                button #last type="button" title="End" { "Last" }
            }
            p.moves { @for name in &names { span { (name) } } }
        }
        script { (PreEscaped(include_str!("stepper.js"))) }
    })
}
