//! Sliding tiles. A state is the tile in each cell, with 0 for the blank.

use serde::Deserialize;

use super::keys::{get, put, width};
use super::{Checked, HeuristicCache, Rules, are_distinct, on_threads, require};

#[derive(Deserialize)]
pub struct Board {
    rows: usize,
    columns: usize,
    /// Whether a move slides any number of tiles.
    multi: bool,
    goals: Vec<Vec<u16>>,
    /// The tiles of each pattern database. Its table is indexed by their cells and the blank's, at
    /// 4 bits each.
    groups: Vec<Vec<u16>>,
}

pub struct Tiles<'a> {
    board: Board,
    cells: usize,
    tables: Vec<&'a [u8]>,
    /// For each cell of the blank and each direction: the step to the next cell, and the most steps.
    rays: Vec<[(isize, usize); 4]>,
    /// For each direction, the names of the moves of 1, 2, … steps.
    names: [Vec<String>; 4],
    /// For each goal, the cell of each tile.
    homes: Vec<Vec<usize>>,
}

fn cells_of(state: &[u16]) -> Vec<usize> {
    let mut cells = vec![0; state.len()];
    state.iter().enumerate().for_each(|(cell, &tile)| cells[usize::from(tile)] = cell);
    cells
}

fn index(group: &[u16], cells: &[usize]) -> usize {
    group.iter().rev().chain([&0]).fold(0, |index, &tile| index << 4 | cells[usize::from(tile)])
}

impl Board {
    pub fn rules(self, tables: Vec<&[u8]>) -> Checked<Tiles<'_>> {
        let (rows, columns, cells) =
            (self.rows, self.columns, self.rows.saturating_mul(self.columns));
        require((2..=1024).contains(&cells), "its board is too large or too small")?;
        let longest = if self.multi { cells } else { 1 };
        let rays = |cell: usize| {
            let (row, column, down) = (cell / columns, cell % columns, columns as isize);
            [(-down, row), (down, rows - 1 - row), (-1, column), (1, columns - 1 - column)]
                .map(|(step, to_edge)| (step, to_edge.min(longest)))
        };
        let rays = (0..cells).map(rays).collect();
        let names = ["U", "D", "L", "R"].map(|letter| {
            let name = |steps| if steps == 1 { letter.into() } else { format!("{letter}{steps}") };
            (1..=longest).map(name).collect()
        });
        let mut tiles = Tiles { board: self, cells, tables, rays, names, homes: Vec::new() };
        let Board { goals, groups, multi, .. } = &tiles.board;
        require(
            !goals.is_empty() && goals.iter().all(|goal| tiles.is_valid(goal)),
            "a goal is not a valid state",
        )?;
        let grouped = groups.concat();
        let is_tile = |tile: &u16| (1..cells).contains(&usize::from(*tile));
        let is_sized = |(group, table): (&Vec<u16>, &&[u8])| {
            group.len() < 8 && table.len() == 16 << (4 * group.len())
        };
        let are_usable = cells <= 16
            && !multi
            && goals.len() == 1
            && groups.iter().zip(&tiles.tables).all(is_sized);
        require(
            groups.len() == tiles.tables.len() && (groups.is_empty() || are_usable),
            "its tables do not fit",
        )?;
        require(
            grouped.iter().all(is_tile) && are_distinct(&grouped),
            "two tables count one tile",
        )?;
        tiles.homes = goals.iter().map(|goal| cells_of(goal)).collect();
        Ok(tiles)
    }
}

impl Tiles<'_> {
    /// The vertical and the horizontal distance between two cells.
    fn axis_distances(&self, a: usize, b: usize) -> [usize; 2] {
        let columns = self.board.columns;
        [(a / columns).abs_diff(b / columns), (a % columns).abs_diff(b % columns)]
    }
}

impl Rules for Tiles<'_> {
    fn is_valid(&self, state: &[u16]) -> bool {
        state.len() == self.cells
            && state.iter().all(|&tile| usize::from(tile) < self.cells)
            && are_distinct(state)
    }

    fn is_goal(&self, state: &[u16]) -> bool {
        self.board.goals.iter().any(|goal| goal == state)
    }

    fn moves(&self, state: &[u16], visit: &mut dyn FnMut(&str, &[u16])) {
        let blank = state.iter().position(|&tile| tile == 0).unwrap_or(0);
        for (&(step, steps), names) in self.rays[blank].iter().zip(&self.names) {
            let (mut next, mut hole) = (state.to_vec(), blank);
            for name in &names[..steps] {
                let cell = hole.wrapping_add_signed(step);
                next.swap(hole, cell);
                hole = cell;
                visit(name, &next);
            }
        }
    }

    fn heuristic(&self, state: &[u16], _: &mut HeuristicCache) -> u32 {
        let (Board { rows, columns, multi, groups, .. }, cells) = (&self.board, cells_of(state));
        if !groups.is_empty() {
            return groups
                .iter()
                .zip(&self.tables)
                .map(|(group, table)| u32::from(table[index(group, &cells)]))
                .sum();
        }
        let manhattan = |homes: &Vec<usize>| {
            let along = |axis: usize, side: usize| {
                let sum: usize = (1..self.cells)
                    .map(|tile| self.axis_distances(cells[tile], homes[tile])[axis])
                    .sum();
                sum.div_ceil(if *multi { (side - 1).max(1) } else { 1 })
            };
            (along(0, *rows) + along(1, *columns)) as u32
        };
        self.homes.iter().map(manhattan).min().unwrap_or(0)
    }

    fn check_tables(&self, threads: usize) -> Checked {
        for (group, table) in self.board.groups.iter().zip(&self.tables) {
            require(table[index(group, &self.homes[0])] == 0, "a table is not 0 on the goal")?;
            on_threads(threads, |thread| {
                for entry in (thread..table.len()).step_by(threads) {
                    let cells: [u16; 8] = std::array::from_fn(|at| (entry >> (4 * at) & 15) as u16);
                    let (cells, blank) = (&cells[..=group.len()], entry & 15);
                    if cells.iter().any(|&cell| usize::from(cell) >= self.cells)
                        || !are_distinct(cells)
                    {
                        continue;
                    }
                    for &(step, _) in self.rays[blank].iter().filter(|(_, steps)| *steps > 0) {
                        let beside = blank.wrapping_add_signed(step);
                        // For additivity, only a move of one of the pattern's own tiles may lower
                        // its value.
                        let own = cells.iter().position(|&cell| usize::from(cell) == beside);
                        let change = blank ^ beside;
                        let next = entry ^ change ^ own.map_or(0, |at| change << (4 * at));
                        let most = table[next].saturating_add(own.is_some().into());
                        require(table[entry] <= most, "a table falls by more than a move allows")?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn invariant(&self, start: &[u16]) -> Option<&'static str> {
        let is_unreachable = |homes: &Vec<usize>| {
            let wanted = |cell: usize| homes[usize::from(start[cell])];
            let blank = cells_of(start)[0];
            let inversions =
                (0..self.cells).map(|b| (0..b).filter(|&a| wanted(a) > wanted(b)).count());
            inversions.chain(self.axis_distances(blank, homes[0])).sum::<usize>() % 2 == 1
        };
        self.homes.iter().all(is_unreachable).then_some(
            " Each step of the blank is one exchange, and the exchanges that are needed and the blank's distance differ in parity.",
        )
    }

    fn key_bits(&self) -> (usize, usize) {
        (self.cells * width(self.cells), 0)
    }

    fn pack(&self, state: &[u16], key: &mut [u64]) -> Option<()> {
        state
            .iter()
            .rev()
            .enumerate()
            .for_each(|(at, &tile)| put(key, at * width(self.cells), tile.into()));
        Some(())
    }

    fn unpack(&self, key: &[u64], visit: &mut dyn FnMut(&[u16])) -> Option<()> {
        let bits = width(self.cells);
        visit(
            &(0..self.cells).rev().map(|at| get(key, at * bits, bits) as u16).collect::<Vec<_>>(),
        );
        Some(())
    }

    fn describe(&self) -> (String, &'static str) {
        let Board { rows, columns, multi, goals, .. } = &self.board;
        let goals: Vec<_> = goals.iter().map(|goal| self.draw(goal)).collect();
        let moved = if *multi { "any number of tiles in a line" } else { "one tile" };
        (
            format!(
                "Sliding tiles on {rows} rows of {columns}. A move slides {moved}. Goal: {}",
                goals.join(" or ")
            ),
            "moves",
        )
    }

    fn draw(&self, state: &[u16]) -> String {
        let tiles: Vec<_> = state
            .iter()
            .map(|&tile| if tile == 0 { "-".into() } else { tile.to_string() })
            .collect();
        tiles.chunks(self.board.columns).map(|row| row.join(" ")).collect::<Vec<_>>().join("/")
    }

    fn trusted(&self) -> Vec<String> {
        let manhattan = "The lemma that the Manhattan distance never overestimates.";
        self.tables.is_empty().then(|| manhattan.into()).into_iter().collect()
    }
}
