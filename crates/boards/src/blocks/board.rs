//! Boards of sliding blocks as they are drawn, and the plain rules.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use strata_core::group::closure;
use strata_kit::grid::{Direction, Grid};

pub const WALL: char = '#';
pub const EMPTY: char = '.';
pub const ANY: char = '?';

/// With a spare column, the cells fit 128 bits.
const MAX_CELLS: usize = 128;

/// A mark for each cell: [`WALL`], [`EMPTY`], the label of a piece, or in a goal [`ANY`].
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Marks(pub Vec<char>);

/// An error has the number of its line.
pub type Fault = (usize, String);

/// Reads rows, in which spaces and commas may part the cells.
pub fn read(rows: &[(usize, &str)]) -> Result<(Grid, Marks), Fault> {
    let (mut marks, mut columns) = (Vec::new(), 0);
    for (at, &(line, row)) in rows.iter().enumerate() {
        for mark in row.chars().filter(|&mark| !mark.is_whitespace() && mark != ',') {
            marks.push(match mark {
                '-' | '_' => EMPTY,
                WALL | EMPTY | ANY => mark,
                _ if mark.is_ascii_alphanumeric() => mark,
                _ => return Err((line, format!("{mark:?} is no letter or digit of a piece, no wall (#) and no empty cell (.)"))),
            });
        }
        columns = if at == 0 { marks.len() } else { columns };
        if marks.len() != (at + 1) * columns {
            let found = marks.len() - at * columns;
            return Err((
                line,
                format!(
                    "this row has {found} cells, and the first {columns}; an empty cell is a dot, and a title begins with ;"
                ),
            ));
        }
    }
    if columns == 0 || rows.len() * (columns + 1) > MAX_CELLS {
        let line = rows.first().map_or(1, |row| row.0);
        return Err((
            line,
            format!("a board needs a cell, and with one more column it may have {MAX_CELLS}"),
        ));
    }
    Ok((Grid { rows: rows.len(), columns }, Marks(marks)))
}

impl Marks {
    /// The cells of each piece, ascending.
    pub fn pieces(&self) -> BTreeMap<char, Vec<usize>> {
        let mut pieces: BTreeMap<char, Vec<usize>> = BTreeMap::new();
        for (cell, &mark) in
            self.0.iter().enumerate().filter(|(_, mark)| mark.is_ascii_alphanumeric())
        {
            pieces.entry(mark).or_default().push(cell);
        }
        pieces
    }

    pub fn write(&self, grid: Grid) -> String {
        self.0.chunks(grid.columns).map(String::from_iter).collect::<Vec<_>>().join("/")
    }

    pub fn matches(&self, goal: &Self) -> bool {
        self.0.iter().zip(&goal.0).all(|(own, wanted)| own == wanted || *wanted == ANY)
    }

    /// The board after a piece has gone one cell, if it can.
    pub fn step(&self, grid: Grid, label: char, direction: Direction) -> Option<Self> {
        let mut next =
            Self(self.0.iter().map(|&mark| if mark == label { EMPTY } else { mark }).collect());
        for cell in (0..self.0.len()).filter(|&cell| self.0[cell] == label) {
            let to = grid
                .ray(cell, direction)
                .next()
                .filter(|&to| [EMPTY, label].contains(&self.0[to]))?;
            next.0[to] = label;
        }
        Some(next)
    }

    /// Each board that a piece reaches in up to `most` steps in some `directions`, with a shortest way.
    pub fn slides(
        &self,
        grid: Grid,
        label: char,
        directions: &[Direction],
        most: usize,
    ) -> Vec<(Vec<Direction>, Self)> {
        let (mut found, mut seen) = (Vec::new(), BTreeSet::from([self.clone()]));
        let mut open = VecDeque::from([(Vec::new(), self.clone())]);
        while let Some((way, marks)) = open.pop_front().filter(|(way, _)| way.len() < most) {
            for &direction in directions {
                if let Some(next) =
                    marks.step(grid, label, direction).filter(|next| seen.insert(next.clone()))
                {
                    found.push(([&way[..], &[direction]].concat(), next));
                    open.push_back(found[found.len() - 1].clone());
                }
            }
        }
        found
    }
}

/// The rows and columns of some `cells`, counted from the first.
pub fn shape(grid: Grid, cells: &[usize]) -> Vec<(usize, isize)> {
    let (top, left) = grid.place(cells[0]);
    cells
        .iter()
        .map(|&cell| grid.place(cell))
        .map(|(row, column)| (row - top, column as isize - left as isize))
        .collect()
}

/// One of some `cells` that does not hang together with the first.
pub fn detached(grid: Grid, cells: &[usize]) -> Option<usize> {
    let reached = closure([cells[0]], cells.len(), |&cell, out| {
        let neighbours =
            Direction::ALL.into_iter().filter_map(|direction| grid.ray(cell, direction).next());
        out.extend(neighbours.filter(|neighbour| cells.contains(neighbour)));
    })?;
    cells.iter().copied().find(|cell| !reached.contains(cell))
}
