//! Sokoban on a grid of characters, as simply as it can be done, to check Strata against.

use std::collections::BTreeSet;

pub type Point = (i32, i32);
pub type Position = (Point, BTreeSet<Point>);

pub struct Board {
    pub floor: BTreeSet<Point>,
    pub goals: BTreeSet<Point>,
    pub start: Position,
    pub hex: bool,
}

impl Board {
    /// `floor` is what the player could get to without any boxes.
    pub fn read(text: &str, hex: bool) -> Self {
        let find = |wanted: &str| -> BTreeSet<Point> {
            let rows = text.split(['\n', '|']).zip(0..);
            let cells =
                rows.flat_map(|(row, r)| row.chars().zip(0..).map(move |(look, c)| (look, (r, c))));
            cells.filter(|(look, _)| wanted.contains(*look)).map(|(_, point)| point).collect()
        };
        let (player, walls) = (*find("@+").first().unwrap(), find("#"));
        let mut board =
            Self { floor: [].into(), goals: find(".+*"), start: (player, find("$*")), hex };
        let around = |at: &Point| {
            board
                .steps()
                .iter()
                .map(|(_, (r, c))| (at.0 + r, at.1 + c))
                .filter(|at| !walls.contains(at))
                .collect()
        };
        board.floor =
            super::plain_search(vec![player], 1000, around).into_iter().flatten().collect();
        board
    }

    pub fn steps(&self) -> &'static [(char, Point)] {
        match self.hex {
            false => &[('l', (0, -1)), ('r', (0, 1)), ('u', (-1, 0)), ('d', (1, 0))],
            true => &[
                ('l', (0, -2)),
                ('r', (0, 2)),
                ('u', (-1, -1)),
                ('n', (-1, 1)),
                ('s', (1, -1)),
                ('d', (1, 1)),
            ],
        }
    }

    fn step(&self, (player, boxes): &Position, (r, c): Point) -> Option<Position> {
        let (next, beyond) = ((player.0 + r, player.1 + c), (player.0 + 2 * r, player.1 + 2 * c));
        let mut boxes = boxes.clone();
        let is_blocked =
            boxes.remove(&next) && !(self.floor.contains(&beyond) && boxes.insert(beyond));
        (self.floor.contains(&next) && !is_blocked).then_some((next, boxes))
    }

    fn moves(&self, from: &Position) -> Vec<Position> {
        self.steps().iter().filter_map(|&(_, step)| self.step(from, step)).collect()
    }

    fn walks(&self, from: &Position) -> Vec<Position> {
        let walk =
            |at: &Position| self.moves(at).into_iter().filter(|next| next.1 == at.1).collect();
        super::plain_search(vec![from.clone()], usize::MAX, walk).concat()
    }

    /// By pushes, the least of the positions that the player can walk to stands for them all.
    fn normalised(&self, at: &Position, metric: &str) -> Position {
        if metric == "moves" { at.clone() } else { self.walks(at).into_iter().min().unwrap() }
    }

    fn successors(&self, at: &Position, metric: &str) -> Vec<Position> {
        if metric == "moves" {
            return self.moves(at);
        }
        let steps = self.walks(at).into_iter().flat_map(|from| self.moves(&from));
        steps.filter(|next| next.1 != at.1).map(|next| self.normalised(&next, metric)).collect()
    }

    pub fn layers(&self, metric: &str) -> Vec<Vec<Position>> {
        let start = self.normalised(&self.start, metric);
        super::plain_search(vec![start], usize::MAX, |at| self.successors(at, metric))
    }

    pub fn solutions(&self, metric: &str) -> (Option<usize>, String) {
        let start = self.normalised(&self.start, metric);
        super::plain_count(vec![start], |at| at.1 == self.goals, |at| self.successors(at, metric))
    }

    /// The moves and the pushes of the best solution, by Dijkstra's algorithm on pairs of costs.
    pub fn best(&self, pushes_first: bool) -> Option<(usize, usize)> {
        let (mut open, mut done) =
            (BTreeSet::from([((0, 0), self.start.clone())]), BTreeSet::new());
        while let Some(((first, second), at)) = open.pop_first() {
            if at.1 == self.goals {
                return Some(if pushes_first { (second, first) } else { (first, second) });
            }
            for next in self.moves(&at).into_iter().filter(|next| !done.contains(next)) {
                let push = usize::from(next.1 != at.1);
                open.insert((
                    if pushes_first {
                        (first + push, second + 1)
                    } else {
                        (first + 1, second + push)
                    },
                    next,
                ));
            }
            done.insert(at);
        }
        None
    }

    pub fn distance(&self, layers: &[Vec<Position>]) -> Option<usize> {
        layers.iter().position(|layer| layer.iter().any(|at| at.1 == self.goals))
    }

    /// The cost of LURD `moves`, which must solve the level and have a capital for each push.
    pub fn cost(&self, moves: &str, metric: &str) -> usize {
        let mut at = self.start.clone();
        for letter in moves.chars() {
            let step =
                self.steps().iter().find(|step| step.0 == letter.to_ascii_lowercase()).unwrap();
            let next = self.step(&at, step.1).unwrap();
            assert_eq!(next.1 != at.1, letter.is_uppercase());
            at = next;
        }
        assert_eq!(at.1, self.goals);
        moves.chars().filter(|letter| metric == "moves" || letter.is_uppercase()).count()
    }
}
