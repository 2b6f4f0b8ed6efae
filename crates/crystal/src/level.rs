//! A level, its text format and its plain rules.

use std::collections::BTreeSet;

use strata_kit::grid::{Direction, Grid, split_rows};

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

/// The most rows, and the most columns. With a bit for each cell, a state fits the widest key.
const MAX_SIDE: usize = 100;

const MARKS: &str = ".*oO@&+E";

impl Drawing {
    /// Cells may have spaces between them, and `;` begins a comment. A title may come first.
    fn read(text: &str) -> Result<Self, String> {
        let lines = text.lines().zip(1..);
        let lines = lines.map(|(line, number)| (line.split(';').next().unwrap_or(""), number));
        // A first row with a wrong character must not be mistaken for a title.
        let is_title = |line: &str| {
            let letters = line.chars().filter(|c| c.is_alphanumeric() && !MARKS.contains(*c));
            letters.collect::<BTreeSet<_>>().len() >= 3
                && !line.contains(['*', '@'])
                && !line.contains("..")
        };
        let mut rows: Vec<Vec<char>> = Vec::new();
        for (line, number) in lines.skip_while(|(line, _)| is_title(line) || line.trim().is_empty())
        {
            for row in split_rows(line) {
                let marks: Vec<char> = row.chars().filter(|mark| !mark.is_whitespace()).collect();
                let line = if number == rows.len() + 1 || number == 1 {
                    String::new()
                } else {
                    format!(" (line {number})")
                };
                let (row, found) = (rows.len() + 1, marks.len());
                if let Some(column) = marks.iter().position(|mark| !MARKS.contains(*mark)) {
                    let (mark, column) = (marks[column], column + 1);
                    return Err(format!(
                        "row {row}, column {column}{line} is {mark:?}, not one of . * o O @ & + E"
                    ));
                }
                if row > MAX_SIDE || found > MAX_SIDE {
                    return Err(format!(
                        "a level has at most {MAX_SIDE} rows and {MAX_SIDE} columns"
                    ));
                }
                if let Some(first) = rows.first().map(Vec::len).filter(|&first| first != found) {
                    return Err(format!(
                        "row {row}{line} has {found} cells, and row 1 has {first}"
                    ));
                }
                rows.push(marks);
            }
        }
        let grid = Grid { rows: rows.len(), columns: rows.first().map_or(0, Vec::len) };
        Ok(Self { grid, marks: rows.concat() })
    }

    fn cells(&self, marks: &str) -> BTreeSet<usize> {
        (0..self.marks.len()).filter(|&cell| marks.contains(self.marks[cell])).collect()
    }

    fn only(&self, marks: &str, name: &str) -> Result<usize, String> {
        match Vec::from_iter(self.cells(marks))[..] {
            [cell] => Ok(cell),
            [] => Err(format!("there must be one {name}, not 0")),
            ref cells => {
                let (count, (row, column)) = (cells.len(), self.grid.place(cells[1]));
                let place = format!("row {}, column {}", row + 1, column + 1);
                Err(format!("there must be one {name}, not {count}; the second is at {place}"))
            }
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
    /// If it is `regular`, only the player may stand on a gate, and only while that is open.
    pub fn read_state(&self, text: &str, regular: bool) -> Result<State, String> {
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
            let barred = regular && self.gates.contains(&cell) || cell == self.exit;
            let cause = match self.mark(&state, cell) {
                expected if mark != expected => {
                    format!("is {mark:?}, where the level needs {expected:?}")
                }
                '*' if barred => "has a crystal, which no move puts on a gate or the exit".into(),
                '@' if barred && regular && !self.is_open(&state) => {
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

    /// True if every neighbour of the exit is a gate.
    pub fn is_sealed(&self) -> bool {
        let mut beside = Direction::ALL
            .into_iter()
            .filter_map(|direction| self.grid.ray(self.exit, direction).next());
        beside.all(|cell| self.gates.contains(&cell))
    }

    /// Whether the level, with its start, is its own transpose.
    pub fn is_symmetric(&self) -> bool {
        let is_own_image = |cells: &BTreeSet<usize>| {
            cells.iter().all(|&cell| cells.contains(&self.grid.transpose(cell)))
        };
        let singles = [self.exit, self.start.player].map(|cell| BTreeSet::from([cell]));
        self.grid.rows == self.grid.columns
            && [&self.targets, &self.gates, &self.start.crystals]
                .into_iter()
                .chain(&singles)
                .all(is_own_image)
    }

    fn is_open(&self, state: &State) -> bool {
        self.targets.is_subset(&state.crystals)
    }

    pub fn is_solved(&self, state: &State) -> bool {
        state.player == self.exit
    }

    /// The state after a move in `direction`, unless that move does nothing or the level is solved.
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

    /// Every move that changes the state, with its result.
    #[cfg(test)]
    pub fn moves(&self, state: &State) -> Vec<(char, State)> {
        let play = |direction: Direction| Some((direction.letter(), self.play(state, direction)?));
        Direction::ALL.into_iter().filter_map(play).collect()
    }
}
