//! A level: the floor that the player can reach, and the plain rules.

pub mod bit_floor;
pub mod board;
mod openings;

use std::collections::{BTreeSet, VecDeque};

use strata_core::space::Vector;
use strata_kit::packing;

use super::drawing::Drawing;
use super::lattice::{Lattice, MAX_DIRECTIONS, Point};
use openings::reachable_opening;

/// The most cells of floor. With a bit for each and the player's cell, a state fits the widest key.
const MAX_CELLS: usize = 10_000;

/// A cell of the floor, numbered in reading order.
pub type Cell = u16;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct State {
    /// Ascending.
    pub boxes: Vec<Cell>,
    pub player: Cell,
}

impl State {
    pub fn vector(&self, level: &Level) -> Vector {
        packing::vector(
            level.cells(),
            self.boxes.iter().map(|&cell| cell.into()),
            self.player.into(),
        )
    }
}

#[derive(Debug, Clone)]
pub struct Level {
    pub lattice: Lattice,
    /// The board without the player, and without the boxes that stand on the floor.
    scenery: Drawing,
    points: Vec<Point>,
    /// The neighbours of each cell. One extra cell, [`wall`](Self::wall), stands for all walls.
    pub next: Vec<[Cell; MAX_DIRECTIONS]>,
    /// Ascending.
    pub goals: Vec<Cell>,
    pub start: State,
    /// The gaps in the outer wall, which the player must not be able to get to.
    pub openings: Vec<Cell>,
    /// Why the level has no solution, if a box or a goal is walled in.
    pub walled_in: Option<String>,
}

impl Level {
    pub fn new(drawing: &Drawing, lattice: Lattice) -> Result<Self, String> {
        if lattice == Lattice::Hex
            && let Some(point) = drawing.off_hex()
        {
            let place = drawing.place(point);
            return Err(format!("{place} lies between two cells of a hexagonal board"));
        }
        let Floor { points, openings } = floor(drawing, lattice)?;
        let wall = points.len() as Cell;
        let cell = |point: Point| points.binary_search(&point).map_or(wall, |cell| cell as Cell);
        let neighbours = |&point: &Point| {
            std::array::from_fn(|d| match d < lattice.directions() {
                true => cell(lattice.beside(point, d)),
                false => wall,
            })
        };
        let next = points.iter().map(neighbours).chain([[wall; MAX_DIRECTIONS]]).collect();
        let goals: Vec<Cell> = drawing.find(b".+*").map(cell).filter(|&at| at != wall).collect();
        let (scenery, start) = split(drawing, &points)?;
        let mut openings: Vec<Cell> = openings.into_iter().map(cell).collect();
        // The player may start in a doorway, which is then the edge of the board.
        if openings == [start.player] {
            openings.clear();
        }

        let [all_boxes, all_goals] = [&b"$*"[..], b".+*"].map(|kind| drawing.find(kind).count());
        // If the total numbers of boxes and goals differ, those beyond the floor can only be
        // decoration.
        let stranded = drawing.find(b"$.").find(|&point| cell(point) == wall);
        let walled_in = stranded.filter(|_| all_boxes == all_goals).map(|point| {
            let name = if drawing.at(point) == b'$' { "box" } else { "goal" };
            format!("The player cannot get to the {name} at {}.", drawing.place(point))
        });
        let level = Self { lattice, scenery, points, next, goals, start, openings, walled_in };
        level.check_enclosed(&level.start)?;
        if all_boxes != all_goals && level.start.boxes.len() != level.goals.len() {
            let (name, kind): (_, &[u8]) =
                if all_boxes > all_goals { ("box off a goal", b"$") } else { ("bare goal", b".+") };
            let place = drawing.place(drawing.find(kind).last().expect("the numbers differ"));
            return Err(format!(
                "the numbers of boxes ({all_boxes}) and goals ({all_goals}) differ; the last {name} is at {place}"
            ));
        }
        Ok(level)
    }

    /// Fails unless the player is sure to stay within the walls, starting from `start`.
    pub fn check_enclosed(&self, start: &State) -> Result<(), String> {
        match reachable_opening(self, start) {
            Some(cell) => Err(format!("the wall is open at {}", self.place(cell))),
            None => Ok(()),
        }
    }

    /// True if `point` is neither floor, nor a wall, nor a box that serves as one.
    pub fn is_outside(&self, point: Point) -> bool {
        self.scenery.at(point) == b' ' && self.points.binary_search(&point).is_err()
    }

    pub fn cells(&self) -> usize {
        self.points.len()
    }

    pub fn wall(&self) -> Cell {
        self.points.len() as Cell
    }

    pub fn point(&self, cell: Cell) -> Point {
        self.points[usize::from(cell)]
    }

    /// The boxes off goals (if `mark` is `$`) or the empty goals (if it is `.`) that lie beyond the
    /// floor. Empty unless the level is `walled_in`.
    pub fn stranded(&self, mark: u8) -> Vec<Point> {
        let is_beyond =
            |point: &Point| self.walled_in.is_some() && self.points.binary_search(point).is_err();
        self.scenery.find(&[mark]).filter(is_beyond).collect()
    }

    pub fn place(&self, cell: Cell) -> String {
        self.scenery.place(self.point(cell))
    }

    pub fn is_goal(&self, cell: Cell) -> bool {
        self.goals.binary_search(&cell).is_ok()
    }

    pub fn is_solved(&self, state: &State) -> bool {
        self.walled_in.is_none() && state.boxes == self.goals
    }

    /// The state after a step in `direction`, if that is allowed.
    pub fn step(&self, state: &State, direction: usize) -> Option<State> {
        let player = self.next[usize::from(state.player)][direction];
        let mut boxes = state.boxes.clone();
        if let Ok(pushed) = boxes.binary_search(&player) {
            let beyond = self.next[usize::from(player)][direction];
            if beyond == self.wall() || boxes.contains(&beyond) {
                return None;
            }
            boxes[pushed] = beyond;
            boxes.sort_unstable();
        }
        (player != self.wall()).then_some(State { boxes, player })
    }

    /// Reads another position of this level.
    pub fn read_state(&self, text: &str) -> Result<State, String> {
        let (scenery, state) = split(&Drawing::read_text(text)?, &self.points)?;
        if !scenery.looks_like(&self.scenery) {
            return Err("its walls, goals or fixed boxes are not those of the level".into());
        }
        let (found, wanted) = (state.boxes.len(), self.start.boxes.len());
        if found != wanted {
            return Err(format!("it has {found} boxes on the floor, and the level has {wanted}"));
        }
        Ok(state)
    }

    pub fn draw(&self, state: &State) -> Drawing {
        let mut drawing = self.scenery.clone();
        let boxes = state.boxes.iter().map(|&cell| (cell, b"$*"));
        for (cell, mark) in boxes.chain([(state.player, b"@+")]) {
            drawing.set(self.point(cell), mark[usize::from(self.is_goal(cell))]);
        }
        drawing
    }

    pub fn write(&self, state: &State) -> String {
        self.draw(state).one_line()
    }
}

fn player(drawing: &Drawing) -> Result<Point, String> {
    let mut players = drawing.find(b"@+");
    match (players.next(), players.next()) {
        (Some(only), None) => Ok(only),
        (Some(first), Some(second)) => Err(format!(
            "there are two players, at {} and at {}",
            drawing.place(first),
            drawing.place(second)
        )),
        (None, _) => {
            let corner = drawing.find(b"#$*.").next().map(|point| drawing.place(point));
            let board = corner.map_or(String::new(), |place| format!(" that begins at {place}"));
            Err(format!("there is no player, @ or +, on the board{board}"))
        }
    }
}

/// Splits a drawing into its fixed scenery and a state, by taking the player and the boxes off the
/// floor cells at `points`.
fn split(drawing: &Drawing, points: &[Point]) -> Result<(Drawing, State), String> {
    let cell = |point: Point| points.binary_search(&point).ok().map(|cell| cell as Cell);
    let player = cell(player(drawing)?).ok_or("the player is not on the level's floor")?;
    let state = State { boxes: drawing.find(b"$*").filter_map(cell).collect(), player };
    let mut scenery = drawing.clone();
    for &cell in state.boxes.iter().chain([&player]) {
        let point = points[usize::from(cell)];
        scenery.set(point, if b"*+".contains(&drawing.at(point)) { b'.' } else { b' ' });
    }
    Ok((scenery, state))
}

/// The boxes on goals that can never move. They count as walls, and may be part of the outer one.
fn fixed_boxes(drawing: &Drawing, lattice: Lattice) -> BTreeSet<Point> {
    let mut fixed: BTreeSet<Point> = drawing.find(b"*").collect();
    let drawn = || drawing.find(b"#@+$*.");
    let rows = 0..=drawn().last().map_or(0, |at| at.0);
    let columns =
        drawn().map(|at| at.1).min().unwrap_or(0)..=drawn().map(|at| at.1).max().unwrap_or(0);
    let mut doubtful: Vec<Point> = fixed.iter().copied().collect();
    while let Some(point) = doubtful.pop() {
        let around = (0..lattice.directions()).map(|d| lattice.beside(point, d));
        let is_open = |at: Point| {
            let on_board = rows.contains(&at.0) && columns.contains(&at.1);
            on_board && drawing.at(at) != b'#' && !fixed.contains(&at)
        };
        let open: Vec<bool> = around.clone().map(is_open).collect();
        if open.chunks(2).any(|ends| ends[0] && ends[1]) && fixed.remove(&point) {
            doubtful.extend(around.filter(|at| fixed.contains(at)));
        }
    }
    fixed
}

struct Floor {
    /// The points that the player could get to if all boxes that can move were gone, in reading order.
    points: Vec<Point>,
    /// The floor points next to a point that the drawing does not cover, the nearest to the player
    /// first.
    openings: Vec<Point>,
}

fn floor(drawing: &Drawing, lattice: Lattice) -> Result<Floor, String> {
    let (player, fixed) = (player(drawing)?, fixed_boxes(drawing, lattice));
    let (mut floor, mut queue) = (BTreeSet::from([player]), VecDeque::from([player]));
    let mut openings = Vec::new();
    while let Some(point) = queue.pop_front() {
        for next in (0..lattice.directions()).map(|d| lattice.beside(point, d)) {
            if !drawing.covers(next) {
                openings.push(point);
            } else if drawing.at(next) != b'#' && !fixed.contains(&next) && floor.insert(next) {
                queue.push_back(next);
            }
        }
        if floor.len() > MAX_CELLS {
            return Err(match openings.first() {
                Some(&point) => format!("the wall is open at {}", drawing.place(point)),
                None => format!("the floor has more than {MAX_CELLS} cells, which is the limit"),
            });
        }
    }
    openings.dedup();
    Ok(Floor { points: floor.into_iter().collect(), openings })
}
