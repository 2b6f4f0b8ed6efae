//! Drawings of pegs, and which of their marks is a peg.

use strata_kit::coordinates::Values;
use strata_kit::picture::Place;

/// An error has the number of its line.
pub type Fault = (usize, String);

/// From so many `x` on, they are more likely a figure of pegs than the empty holes of a full board.
const MIN_FIGURE: usize = 4;

/// What a hole is drawn with.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Peg,
    Empty,
    X,
    O,
}

/// Circles that are empty holes.
const CIRCLES: [char; 4] = ['○', '◦', '⚪', '◯'];

/// The mark of a hole, or `None` for a place that has no hole. In a drawing that `has_circles`, a dot
/// is such a place.
fn mark(character: char, has_circles: bool) -> Result<Option<Mark>, String> {
    Ok(Some(match character {
        '.' | '·' if has_circles => return Ok(None),
        _ if CIRCLES.contains(&character) => Mark::Empty,
        '*' | '1' | '●' | '•' | '⚫' | '⬤' => Mark::Peg,
        '.' | '0' | '·' => Mark::Empty,
        'x' | 'X' => Mark::X,
        'o' | 'O' => Mark::O,
        ' ' | '#' | '-' | '_' | ',' => return Ok(None),
        '\t' => return Err("a tab has no clear width; use spaces".into()),
        _ => return Err(format!("{character:?} is no peg (o), no empty hole (.) and no space")),
    }))
}

/// The marks of the holes, in reading order.
pub struct Drawn(Vec<Mark>);

/// What `x` and `o` mean in a drawing that has only those two. Users write both ways.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Letters {
    /// No start is drawn with them. In a goal, `x` is then a peg.
    #[default]
    Unused,
    XIsPeg,
    OIsPeg,
}

impl Letters {
    /// The reading under which the `start` has more pegs than the `goal`, or else the one under which
    /// it `has_jump`.
    pub fn of(
        start: &Drawn,
        goal: Option<&Drawn>,
        has_jump: impl Fn(&[u32]) -> bool,
    ) -> Result<Self, String> {
        if !start.has_only_letters() {
            return Ok(Self::Unused);
        }
        let (crosses, circles) = (start.count(Mark::X), start.count(Mark::O));
        if let Some(goal) =
            goal.filter(|goal| goal.has_only_letters() && goal.count(Mark::X) != crosses)
        {
            return Ok(if goal.count(Mark::X) < crosses { Self::XIsPeg } else { Self::OIsPeg });
        }
        match [Self::XIsPeg, Self::OIsPeg].map(|letters| has_jump(&start.pegs(letters))) {
            [false, true] => Ok(Self::OIsPeg),
            [true, true] if crosses < MIN_FIGURE.min(circles) => {
                Err("x could be a peg or an empty hole; draw pegs as o, and empty holes as dots"
                    .into())
            }
            _ => Ok(Self::XIsPeg),
        }
    }
}

impl Drawn {
    fn new(marks: Vec<Mark>) -> Result<Self, String> {
        let has = |mark| marks.contains(&mark);
        if has(Mark::O) && has(Mark::Empty) && (has(Mark::X) || has(Mark::Peg)) {
            return Err(
                "o could be a peg or an empty hole; draw pegs as o, and empty holes as dots".into(),
            );
        }
        Ok(Self(marks))
    }

    /// A drawing on one line.
    pub fn of_line(text: &str) -> Result<Self, String> {
        let has_circles = text.contains(CIRCLES);
        let characters = text.chars().filter(|&c| !c.is_whitespace() && !"/|".contains(c));
        Self::new(
            characters
                .filter_map(|c| mark(c, has_circles).transpose())
                .collect::<Result<_, _>>()?,
        )
    }

    pub fn holes(&self) -> usize {
        self.0.len()
    }

    fn count(&self, wanted: Mark) -> usize {
        self.0.iter().filter(|&&mark| mark == wanted).count()
    }

    fn has_only_letters(&self) -> bool {
        self.count(Mark::X) > 0 && self.count(Mark::O) > 0 && self.count(Mark::Peg) == 0
    }

    /// 1 for each hole that has a peg.
    pub fn pegs(&self, letters: Letters) -> Values {
        let is_inverted = letters == Letters::OIsPeg && self.has_only_letters();
        let has_other_pegs = self.count(Mark::X) + self.count(Mark::Peg) > 0;
        let is_peg = |&mark: &Mark| match mark {
            Mark::Peg => true,
            Mark::Empty => false,
            Mark::X => !is_inverted,
            Mark::O => is_inverted || !has_other_pegs,
        };
        self.0.iter().map(is_peg).map(u32::from).collect()
    }
}

/// The holes of a drawing, and their marks.
pub fn read(rows: &[(usize, &str)]) -> Result<(Vec<Place>, Drawn), Fault> {
    let has_circles = rows.iter().any(|row| row.1.contains(CIRCLES));
    let (mut places, mut marks) = (Vec::new(), Vec::new());
    for (row, &(line, characters)) in rows.iter().enumerate() {
        for (column, character) in characters.chars().enumerate() {
            if let Some(mark) = mark(character, has_circles).map_err(|cause| (line, cause))? {
                places.push((row, column));
                marks.push(mark);
            }
        }
    }
    let top = places.first().map_or(0, |place| place.0);
    let left = places.iter().map(|place| place.1).min().unwrap_or(0);
    let holes = places.into_iter().map(|(row, column)| (row - top, column - left)).collect();
    Ok((holes, Drawn::new(marks).map_err(|cause| (rows[0].0, cause))?))
}
