//! Sokoban. A state is the player's cell, and then those of the boxes in order.

use pathfinding::prelude::{Matrix, bfs_reach, dijkstra_all, kuhn_munkres_min};
use serde::Deserialize;

use super::keys::SetKey;
use super::{Checked, HeuristicCache, NEVER, Rules, are_distinct, require};

/// More pushes than any level takes.
const FAR: i64 = 1 << 40;

/// The push distance of a cell from which the goal cannot be reached. Real distances are below the
/// number of cells.
const UNREACHABLE: u16 = u16::MAX;

#[derive(Deserialize)]
pub struct Level {
    hex: bool,
    /// True if only pushes count, and walking is free.
    pushes: bool,
    /// The row and the column of each cell. All else is wall.
    floor: Vec<(u16, u16)>,
    goals: Vec<u16>,
    /// The key layout: the cells that have a bit, and the `stretch` and `players` of [`SetKey`].
    live: Vec<u16>,
    stretch: usize,
    players: usize,
}

pub struct Sokoban {
    level: Level,
    /// The neighbours of each cell that the player can get to. Direction `d ^ 1` is opposite to `d`.
    next: Vec<Vec<Option<u16>>>,
    /// For each goal, the pushes that a lone box needs from each cell.
    distances: Vec<Vec<u16>>,
    is_dead: Vec<bool>,
    key: SetKey,
    /// The player of the first start.
    home: u16,
}

impl Level {
    fn directions(&self) -> &'static [(&'static str, i16, i16)] {
        match self.hex {
            false => &[("l", 0, -1), ("r", 0, 1), ("u", -1, 0), ("d", 1, 0)],
            true => {
                &[("l", 0, -2), ("r", 0, 2), ("u", -1, -1), ("d", 1, 1), ("n", -1, 1), ("s", 1, -1)]
            }
        }
    }

    /// The memory for the distances, the neighbours of the cells, and the costs of one matching.
    pub fn bytes(&self) -> usize {
        let (cells, goals) = (self.floor.len(), self.goals.len());
        2 * goals * cells + 128 * cells + 8 * goals * goals
    }

    pub fn rules(self, start: &[u16]) -> Checked<Sokoban> {
        let cells: std::collections::HashMap<_, _> =
            self.floor.iter().copied().zip(0..=u16::MAX).collect();
        let is_cell = |cell: &u16| usize::from(*cell) < cells.len();
        let is_sound = cells.len() == self.floor.len()
            && cells.len() <= usize::from(UNREACHABLE)
            && self
                .floor
                .iter()
                .all(|&(row, column)| (1..=2000).contains(&row) && (2..=2000).contains(&column))
            && self.goals.iter().chain(&self.live).chain(start).all(is_cell)
            && self.goals.is_sorted_by(|a, b| a < b)
            && start.len() == self.goals.len() + 1
            && self.stretch < 64
            && self.players <= cells.len();
        require(is_sound, "its level is malformed")?;
        let around = |&(row, column): &(u16, u16)| {
            let step = |&(_, down, right)| {
                (row.wrapping_add_signed(down), column.wrapping_add_signed(right))
            };
            self.directions().iter().map(|direction| cells.get(&step(direction)).copied()).collect()
        };
        let all: Vec<Vec<_>> = self.floor.iter().map(around).collect();
        let mut next = vec![vec![None; self.directions().len()]; all.len()];
        for cell in bfs_reach(start[0], |&cell| all[usize::from(cell)].iter().flatten().copied()) {
            next[usize::from(cell)] = all[usize::from(cell)].clone();
        }
        let distances_to = |&goal: &u16| {
            let pulls = |&cell: &u16| {
                let directions = next[usize::from(cell)].iter().enumerate();
                directions.filter_map(|(direction, &from)| {
                    next[usize::from(from?)][direction].and(from).zip(Some(1))
                })
            };
            let found = dijkstra_all(&goal, pulls);
            let distance = |cell| {
                if cell == goal {
                    0
                } else {
                    found.get(&cell).map_or(UNREACHABLE, |reached| reached.1)
                }
            };
            (0..all.len()).map(|cell| distance(cell as u16)).collect()
        };
        let distances: Vec<Vec<u16>> = self.goals.iter().map(distances_to).collect();
        let is_dead =
            (0..all.len()).map(|cell| distances.iter().all(|to| to[cell] == UNREACHABLE)).collect();
        let key = SetKey { stretch: self.stretch, players: self.players, places: self.live.len() };
        Ok(Sokoban { level: self, next, distances, is_dead, key, home: start[0] })
    }
}

impl Sokoban {
    fn step(&self, state: &[u16], direction: usize) -> Option<Vec<u16>> {
        let mut next = state.to_vec();
        next[0] = self.next[usize::from(state[0])][direction]?;
        if let Ok(pushed) = state[1..].binary_search(&next[0]) {
            next[1 + pushed] =
                self.next[usize::from(next[0])][direction].filter(|to| !state[1..].contains(to))?;
            next[1..].sort_unstable();
        }
        Some(next)
    }

    /// The cells that the player can reach at no cost.
    fn places(&self, state: &[u16]) -> Vec<u16> {
        let is_free = |cell: &u16| self.level.pushes && !state[1..].contains(cell);
        bfs_reach(state[0], |&cell| {
            self.next[usize::from(cell)].iter().flatten().copied().filter(is_free)
        })
        .collect()
    }

    /// True in a freeze deadlock: some boxes, not all on goals, block one another. On every axis,
    /// each of them has a wall or another of them on one side, or dead cells on both.
    fn is_frozen(&self, boxes: &[u16]) -> bool {
        let mut held = boxes.to_vec();
        loop {
            let blocks = |side: &Option<u16>| side.is_none_or(|cell| held.contains(&cell));
            let is_dead =
                |side: &Option<u16>| side.is_some_and(|cell| self.is_dead[usize::from(cell)]);
            let is_held = |&cell: &u16| {
                self.next[usize::from(cell)]
                    .chunks(2)
                    .all(|axis| axis.iter().any(blocks) || axis.iter().all(is_dead))
            };
            match held.iter().position(|cell| !is_held(cell)) {
                Some(free) => drop(held.swap_remove(free)),
                None => return held.iter().any(|cell| !self.level.goals.contains(cell)),
            }
        }
    }
}

impl Rules for Sokoban {
    fn is_valid(&self, state: &[u16]) -> bool {
        let is_inside = |cell: u16| self.next[usize::from(cell)].iter().any(Option::is_some);
        state.len() == self.level.goals.len() + 1
            && state.iter().all(|&cell| usize::from(cell) < self.next.len())
            && state[1..].is_sorted()
            && are_distinct(state)
            // Moves are known only in the region of the first start's player. A player elsewhere
            // would wrongly seem to be stuck.
            && (is_inside(state[0]) || state[0] == self.home)
    }

    fn is_goal(&self, state: &[u16]) -> bool {
        state[1..] == self.level.goals
    }

    fn moves(&self, state: &[u16], visit: &mut dyn FnMut(&str, &[u16])) {
        let mut from = state.to_vec();
        for place in self.places(state) {
            from[0] = place;
            for next in (0..self.level.directions().len())
                .filter_map(|direction| self.step(&from, direction))
            {
                if !self.level.pushes || next[1..] != state[1..] {
                    visit("", &next);
                }
            }
        }
    }

    fn play(&self, state: &[u16], word: &str) -> Option<(Vec<u16>, u32)> {
        let direction = self
            .level
            .directions()
            .iter()
            .position(|direction| direction.0.eq_ignore_ascii_case(word))?;
        let next = self.step(state, direction)?;
        let cost = u32::from(!self.level.pushes || next[1..] != state[1..]);
        Some((next, cost))
    }

    fn heuristic(&self, state: &[u16], cache: &mut HeuristicCache) -> u32 {
        let boxes = &state[1..];
        if let Some(&known) = cache.by_cells.get(boxes) {
            return known;
        }
        let costs = Matrix::from_fn(boxes.len(), boxes.len(), |(goal, at)| {
            match self.distances[goal][usize::from(boxes[at])] {
                UNREACHABLE => FAR,
                pushes => pushes.into(),
            }
        });
        let pushes = if self.is_frozen(boxes) { FAR } else { kuhn_munkres_min(&costs).0 };
        if cache.by_cells.len() * (boxes.len() + 32) > 1 << 19 {
            cache.by_cells.clear();
        }
        *cache.by_cells.entry(boxes.to_vec()).or_insert(pushes.try_into().unwrap_or(NEVER))
    }

    fn key_bits(&self) -> (usize, usize) {
        self.key.bits()
    }

    fn pack(&self, state: &[u16], key: &mut [u64]) -> Option<()> {
        let places: Option<Vec<_>> =
            state[1..].iter().map(|cell| self.level.live.binary_search(cell).ok()).collect();
        self.key.pack(self.places(state).into_iter().min()?.into(), places?.into_iter(), key)
    }

    fn unpack(&self, key: &[u64], visit: &mut dyn FnMut(&[u16])) -> Option<()> {
        let (players, places) = self.key.unpack(key);
        let mut state: Vec<u16> =
            [0].into_iter().chain(places.iter().map(|&place| self.level.live[place])).collect();
        for player in players {
            state[0] = player.try_into().ok()?;
            visit(&state);
        }
        Some(())
    }

    fn describe(&self) -> (String, &'static str) {
        let grid = if self.level.hex { "hexagonal" } else { "square" };
        let words = format!("Sokoban on a {grid} grid. Goal: every box on a goal.");
        (words, if self.level.pushes { "pushes" } else { "moves" })
    }

    fn draw(&self, state: &[u16]) -> String {
        let (floor, mut rows) = (&self.level.floor, Vec::<Vec<u8>>::new());
        let mut set = |(row, column): (u16, u16), mark| {
            let (row, column) = (usize::from(row), usize::from(column));
            rows.resize(rows.len().max(row + 1), Vec::new());
            let row = &mut rows[row];
            row.resize(row.len().max(column + 1), b'-');
            row[column] = mark;
        };
        for (&(row, column), &(_, down, right)) in floor
            .iter()
            .flat_map(|at| self.level.directions().iter().map(move |direction| (at, direction)))
        {
            set((row.wrapping_add_signed(down), column.wrapping_add_signed(right)), b'#');
        }
        for (&point, cell) in floor.iter().zip(0..=u16::MAX) {
            let piece =
                state.iter().position(|&at| at == cell).map_or(0, |at| if at == 0 { 2 } else { 4 });
            set(point, b"-.@+$*"[piece + usize::from(self.level.goals.contains(&cell))]);
        }
        rows.retain(|row| !row.is_empty());
        let margin = rows
            .iter()
            .filter_map(|row| row.iter().position(|&mark| mark != b'-'))
            .min()
            .unwrap_or(0);
        rows.iter().map(|row| String::from_utf8_lossy(&row[margin..])).collect::<Vec<_>>().join("|")
    }

    fn trusted(&self) -> Vec<String> {
        vec![
            "The lemmas that a cheapest matching of boxes to goals never overestimates, and that boxes which are frozen off the goals stay so.".into(),
            "That the level shown is yours: it leaves out what is of no use to the player, and draws as walls the boxes on goals that can never move.".into(),
        ]
    }
}
