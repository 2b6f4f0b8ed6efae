//! A board as rows of the characters `#@+$*.` and spaces.

use super::lattice::Point;
use super::repeats::expand;

/// The most rows, and the most columns.
pub const MAX_SIDE: usize = 1000;

#[derive(Debug, Clone, Default)]
pub struct Drawing {
    /// No row ends with a space.
    rows: Vec<Vec<u8>>,
    /// The line of each row in its file.
    lines: Vec<Option<usize>>,
}

impl Drawing {
    /// Reads rows that may use run-length encoding, `|` as a row separator, and the alternative
    /// characters for cells.
    pub fn read<'a>(
        rows: impl IntoIterator<Item = (&'a str, Option<usize>)>,
    ) -> Result<Self, String> {
        let mut drawing = Self::default();
        for (text, line) in rows {
            let row = format!("row {}{}", drawing.rows.len() + 1, on_line(line));
            let characters = expand(text.trim_end(), MAX_SIDE * (MAX_SIDE + 1))
                .map_err(|cause| format!("{row}: {cause}"))?;
            for row in characters.strip_suffix(&['|']).unwrap_or(&characters).split(|&c| c == '|') {
                drawing.add_row(row, line)?;
            }
        }
        Ok(drawing)
    }

    fn add_row(&mut self, characters: &[char], line: Option<usize>) -> Result<(), String> {
        self.lines.push(line);
        if self.rows.len() == MAX_SIDE || characters.len() > MAX_SIDE {
            return Err(format!("the board has more than {MAX_SIDE} rows or columns, the limit"));
        }
        let read = |(&character, column): (&char, i32)| match character {
            '#' | '@' | '+' | '$' | '*' | '.' => Ok(character as u8),
            'p' => Ok(b'@'),
            'P' => Ok(b'+'),
            'b' => Ok(b'$'),
            'B' => Ok(b'*'),
            ' ' | '-' | '_' | '\u{a0}' => Ok(b' '),
            _ => Err(format!(
                "{}: unknown character {character:?}; a board has # @ + $ * . and spaces",
                self.place((self.rows.len() as i32, column))
            )),
        };
        let row: Vec<u8> = characters.iter().zip(0..).map(read).collect::<Result<_, _>>()?;
        self.rows.push(row.trim_ascii_end().to_vec());
        Ok(())
    }

    /// Reads a board that is typed or printed as one text.
    pub fn read_text(text: &str) -> Result<Self, String> {
        let lines = text.split(['\n', '\r']);
        Self::read(lines.filter(|line| !line.trim().is_empty()).map(|line| (line, None)))
    }

    /// Describes the position of `point` for a message, counting from 1.
    pub fn place(&self, (row, column): Point) -> String {
        format!("row {}, column {}{}", row + 1, column + 1, on_line(self.lines[row as usize]))
    }

    /// The character at `point`, which is a space beyond the rows.
    pub fn at(&self, (row, column): Point) -> u8 {
        let row = self.rows.get(row as usize);
        row.and_then(|row| row.get(column as usize)).copied().unwrap_or(b' ')
    }

    /// `point` must not be negative.
    pub fn set(&mut self, (row, column): Point, character: u8) {
        let (row, column) = (row as usize, column as usize);
        self.rows.resize(self.rows.len().max(row + 1), Vec::new());
        self.lines.resize(self.rows.len(), None);
        let row = &mut self.rows[row];
        row.resize(row.len().max(column + 1), b' ');
        row[column] = character;
        row.truncate(row.trim_ascii_end().len());
    }

    /// The points that hold any of `characters`, in reading order.
    pub fn find<'a>(&'a self, characters: &'a [u8]) -> impl Iterator<Item = Point> + 'a {
        let points = self
            .rows
            .iter()
            .zip(0..)
            .flat_map(|(cells, row)| (0..cells.len() as i32).map(move |column| (row, column)));
        points.filter(|&point| characters.contains(&self.at(point)))
    }

    /// Whether the row of `point` has something drawn at it, or on both of its sides.
    pub fn covers(&self, (row, column): Point) -> bool {
        let columns = |row: &Vec<u8>| row.len() - row.trim_ascii_start().len()..row.len();
        self.rows.get(row as usize).is_some_and(|row| columns(row).contains(&(column as usize)))
    }

    /// A point in the wrong column for a hexagonal board, which uses every second one.
    pub fn off_hex(&self) -> Option<Point> {
        let mut drawn = self.find(b"#@+$*.");
        let first = drawn.next()?;
        drawn.find(|point| (point.0 + point.1 + first.0 + first.1) % 2 == 1)
    }

    pub fn looks_like(&self, other: &Self) -> bool {
        self.rows == other.rows
    }

    /// The board as it is written in a file, one row per line.
    pub fn plain(&self) -> String {
        String::from_utf8_lossy(&self.rows.join(&b'\n')).into_owned()
    }

    /// The board on one line, with `|` between rows and `-` for spaces.
    pub fn one_line(&self) -> String {
        let rows = self.rows.iter().map(|row| if row.is_empty() { &b"-"[..] } else { row });
        String::from_utf8_lossy(&rows.collect::<Vec<_>>().join(&b'|')).replace(' ', "-")
    }
}

fn on_line(line: Option<usize>) -> String {
    line.map_or(String::new(), |line| format!(" (line {line})"))
}
