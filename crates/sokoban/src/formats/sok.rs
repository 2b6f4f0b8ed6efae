//! The text formats: `.xsb`, `.sok`, `.txt` and `.hsb`. Boards lie among titles, notes, banners and
//! saved games.

use super::lines::{Lines, Position};
use super::rows::{LineKind, is_rule, skip_comment_block, without_comment};
use super::titles::{Notes, TitleStyle};
use super::{Collection, Entry, INDEX_STRIDE};
use crate::drawing::MAX_SIDE;

pub struct TextCollection {
    text: String,
    count: usize,
    /// Where the notes begin that precede every `INDEX_STRIDE`th board.
    index: Vec<Position>,
    style: TitleStyle,
}

impl TextCollection {
    pub fn new(text: String) -> Self {
        let mut lines = Lines::new(&text, Position::START);
        let (mut count, mut index, mut header) = (0, Vec::new(), Notes::default());
        while let Some(board) = next_board(&mut lines) {
            if count % INDEX_STRIDE == 0 {
                index.push(board.notes.position);
            }
            if count == 0 {
                header = Notes::before_board(board.notes);
            }
            count += 1;
        }
        let style = TitleStyle::new(&header, &Notes::at_end(lines));
        Self { text, count, index, style }
    }
}

impl Collection for TextCollection {
    fn count(&self) -> usize {
        self.count
    }

    fn entry(&self, index: usize) -> Entry {
        let mut lines = Lines::new(&self.text, self.index[index / INDEX_STRIDE]);
        let board = std::iter::from_fn(|| next_board(&mut lines)).nth(index % INDEX_STRIDE);
        let Board { notes, rows } = board.expect("the board was found when the file was indexed");
        let after = match next_board(&mut lines) {
            Some(next) => Notes::before_board(next.notes),
            None => Notes::at_end(lines),
        };
        let title = self.style.title(&Notes::before_board(notes), &after);
        let line = rows.position.line;
        // One row past the limit is enough to refuse the board.
        let rows = rows.take(MAX_SIDE + 1).map(|row| without_comment(row).to_owned());
        Entry { title, line, rows: Ok(rows.zip(line..).collect()) }
    }
}

struct Board<'a> {
    /// All lines between the previous board and this one.
    notes: Lines<'a>,
    rows: Lines<'a>,
}

/// Finds the next board and moves `lines` past it. If there is none, `lines` stays as it is.
fn next_board<'a>(lines: &mut Lines<'a>) -> Option<Board<'a>> {
    let mut ahead = lines.clone();
    loop {
        let start = ahead.clone();
        let line = ahead.next()?;
        if !LineKind::of(without_comment(line)).is_row() {
            skip_comment_block(line, &mut ahead);
            continue;
        }
        ahead = start.clone();
        if Block::read(&mut ahead).is_level() {
            let board = Board { notes: lines.until(&start), rows: start.until(&ahead) };
            *lines = ahead;
            return Some(board);
        }
    }
}

/// What is known of consecutive lines that look like rows.
#[derive(Default)]
struct Block {
    rows: usize,
    ends_with_rule: bool,
    has_player: bool,
    has_box: bool,
    /// True if a row has a wall and a goal, as no banner does.
    has_walled_goal: bool,
    /// True if a line is drawn as a board is, and could not be a title.
    has_drawn_line: bool,
}

impl Block {
    /// Reads the block that `lines` begin with.
    fn read(lines: &mut Lines) -> Self {
        let mut block = Self::default();
        loop {
            block.add_rows(lines);
            let mut ahead = lines.clone();
            if !block.continues_after_gap(&mut ahead) {
                return block;
            }
            while lines.position.offset < ahead.position.offset {
                let line = lines.next().unwrap_or_default();
                let line = without_comment(line);
                block.add(line, LineKind::of(line));
            }
        }
    }

    /// Adds lines as long as they look like rows on their own.
    fn add_rows(&mut self, lines: &mut Lines) {
        let mut ahead = lines.clone();
        while let Some(line) = ahead.next() {
            let line = without_comment(line);
            let kind = LineKind::of(line);
            if !kind.is_row() {
                return;
            }
            self.add(line, kind);
            *lines = ahead.clone();
        }
    }

    /// Moves `lines` past ambiguous lines, which are rows only if more rows follow. Returns true if
    /// they are rows.
    fn continues_after_gap(&self, lines: &mut Lines) -> bool {
        let Some(line) = lines.next() else { return false };
        let line = without_comment(line);
        let may_be_rows = match LineKind::of(line) {
            LineKind::Unwalled => true,
            LineKind::Framed => {
                let mut has_pieces = is_mostly_pieces(line);
                while let Some(next) = lines.clone().next() {
                    if LineKind::of(without_comment(next)) != LineKind::Framed {
                        break;
                    }
                    has_pieces |= is_mostly_pieces(next);
                    lines.next();
                }
                // Framed text belongs to a banner, unless it lies within a board that has begun
                // above.
                has_pieces || (self.has_player || self.has_box) && !self.ends_with_rule
            }
            _ => false,
        };
        if !may_be_rows {
            return false;
        }
        let mut below = Self::default();
        below.add_rows(&mut lines.clone());
        let separates_levels = is_rule(line) && self.has_player && below.has_player;
        below.rows > 0 && !separates_levels
    }

    fn add(&mut self, line: &str, kind: LineKind) {
        let is_exact = matches!(kind, LineKind::Row | LineKind::Unwalled);
        let has_player = line.contains(['@', '+']) || is_exact && line.contains(['p', 'P']);
        let has_box = line.contains('$') || is_exact && line.contains(['b', 'B']);
        let is_walled = line.matches('#').nth(1).is_some();
        self.rows += 1;
        self.ends_with_rule = line.trim_start().bytes().all(|byte| byte == b'#');
        self.has_player |= has_player;
        self.has_box |= has_box;
        self.has_walled_goal |= is_exact
            && is_walled
            && line.contains(['*', '.'])
            && !line.contains(|character: char| character.is_ascii_digit());
        self.has_drawn_line |= line.contains('|')
            || is_exact && (has_player || has_box) && (is_walled || line.contains('('));
    }

    /// False for a banner, a rule or a title. A level with a mistake counts, so that it is reported.
    fn is_level(&self) -> bool {
        let has_pieces = self.has_player || self.has_box || self.has_walled_goal;
        self.has_drawn_line || self.rows >= 3 && has_pieces
    }
}

/// True if `line` has a player or a box, and no more letters than pieces.
fn is_mostly_pieces(line: &str) -> bool {
    let letters = line.chars().filter(|character| character.is_alphabetic()).count();
    line.contains(['@', '$']) && letters <= line.matches(['@', '+', '$', '*', '.']).count()
}
