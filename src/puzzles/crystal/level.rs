//! A level, its drawing and its plain rules.

use std::collections::BTreeSet;

use crate::puzzles::grid::{Direction, Grid, split_rows};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct State {
    pub crystals: BTreeSet<usize>,
    pub player: usize,
}

#[derive(Debug, Clone)]
pub struct Level {
    pub grid: Grid,
    pub targets: BTreeSet<usize>,
    pub gates: BTreeSet<usize>,
    pub exit: usize,
    pub start: State,
}

/// A rectangle of the characters that a level is drawn with.
struct Drawing {
    grid: Grid,
    marks: Vec<char>,
}

impl Drawing {
    fn read(text: &str) -> Result<Self, String> {
        let rows: Vec<Vec<char>> = split_rows(text).map(|row| row.chars().collect()).collect();
        let grid = Grid { rows: rows.len(), columns: rows.first().map_or(0, Vec::len) };
        for (row, marks) in (1..).zip(&rows) {
            if let Some(column) = marks.iter().position(|mark| !".*oO@&+E".contains(*mark)) {
                let (mark, column) = (marks[column], column + 1);
                return Err(format!(
                    "row {row}, column {column} is {mark:?}, not one of . * o O @ & + E"
                ));
            }
            if marks.len() != grid.columns {
                return Err(format!(
                    "row {row} has {} cells, and row 1 has {}",
                    marks.len(),
                    grid.columns
                ));
            }
        }
        Ok(Self { grid, marks: rows.concat() })
    }

    fn cells(&self, marks: &str) -> BTreeSet<usize> {
        (0..self.marks.len()).filter(|&cell| marks.contains(self.marks[cell])).collect()
    }

    fn only(&self, marks: &str, name: &str) -> Result<usize, String> {
        match Vec::from_iter(self.cells(marks))[..] {
            [cell] => Ok(cell),
            ref cells => Err(format!("there must be one {name}, not {}", cells.len())),
        }
    }

    fn state(&self) -> Result<State, String> {
        Ok(State { crystals: self.cells("*O"), player: self.only("@&", "player")? })
    }
}

impl Level {
    pub fn read(text: &str) -> Result<Self, String> {
        let drawing = Drawing::read(text)?;
        Ok(Self {
            grid: drawing.grid,
            targets: drawing.cells("oO&"),
            gates: drawing.cells("+"),
            exit: drawing.only("E", "exit")?,
            start: drawing.state()?,
        })
    }

    /// Reads a drawing of this level with the crystals and the player elsewhere.
    pub fn read_state(&self, text: &str) -> Result<State, String> {
        let drawing = Drawing::read(text)?;
        if drawing.grid != self.grid {
            return Err(format!(
                "the level has {} rows of {} cells",
                self.grid.rows, self.grid.columns
            ));
        }
        let state = drawing.state()?;
        let (found, expected) = (state.crystals.len(), self.start.crystals.len());
        if found != expected {
            return Err(format!("there are {found} crystals, and the level has {expected}"));
        }
        for (cell, &mark) in drawing.marks.iter().enumerate() {
            let barred = self.gates.contains(&cell) || cell == self.exit;
            let cause = match self.mark(&state, cell) {
                expected if mark != expected => {
                    format!("is {mark:?}, where the level needs {expected:?}")
                }
                '*' if barred => "has a crystal, which no move puts on a gate or the exit".into(),
                '@' if barred && !self.is_open(&state) => {
                    "has the player, but the gates are closed".into()
                }
                _ => continue,
            };
            let (row, column) = self.grid.place(cell);
            return Err(format!("row {}, column {} {cause}", row + 1, column + 1));
        }
        Ok(state)
    }

    /// The drawing of a state, with `/` between its rows.
    pub fn write(&self, state: &State) -> String {
        let marks: Vec<char> = (0..self.grid.cells()).map(|cell| self.mark(state, cell)).collect();
        marks.chunks(self.grid.columns).map(String::from_iter).collect::<Vec<_>>().join("/")
    }

    fn mark(&self, state: &State, cell: usize) -> char {
        let target = usize::from(self.targets.contains(&cell));
        match cell {
            _ if cell == state.player => ['@', '&'][target],
            _ if state.crystals.contains(&cell) => ['*', 'O'][target],
            _ if self.gates.contains(&cell) => '+',
            _ if cell == self.exit => 'E',
            _ => ['.', 'o'][target],
        }
    }

    fn is_open(&self, state: &State) -> bool {
        self.targets.is_subset(&state.crystals)
    }

    pub fn is_solved(&self, state: &State) -> bool {
        state.player == self.exit
    }

    /// The state after a command, unless the command does nothing or the level is over.
    pub fn play(&self, state: &State, direction: Direction) -> Option<State> {
        if self.is_solved(state) {
            return None;
        }
        let open = self.is_open(state);
        let ray = || {
            self.grid.ray(state.player, direction).take_while(|c| open || !self.gates.contains(c))
        };
        let mut next = state.clone();
        if let Some(crystal) = ray().find(|cell| state.crystals.contains(cell)) {
            next.crystals.remove(&crystal);
            next.crystals.insert(state.player);
            next.player = crystal;
        } else {
            next.player = ray().next()?;
        }
        Some(next)
    }

    /// Every command that does something, with its result.
    pub fn moves(&self, state: &State) -> Vec<(char, State)> {
        let play = |direction: Direction| Some((direction.letter(), self.play(state, direction)?));
        Direction::ALL.into_iter().filter_map(play).collect()
    }
}
