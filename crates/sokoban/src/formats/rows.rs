//! Distinguishes the rows of a board from the text around them. The text formats have no markup for
//! that.

use super::lines::Lines;

/// A word this long is prose, and not a mistyped row.
const WORD_LETTERS: usize = 4;

/// What a line looks like on its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Row,
    /// A row with a wrong character, which must be reported.
    MistypedRow,
    /// Board characters without a wall: a row if it lies between two rows.
    Unwalled,
    /// Other characters between two `#`: the text of a banner, or a badly mistyped row.
    Framed,
    Text,
}

impl LineKind {
    pub fn of(line: &str) -> Self {
        let is_label = is_level_number(line);
        let is_floor = |character: char| " -_\t\u{a0}".contains(character);
        let start =
            line.trim_start_matches(|c: char| is_floor(c) || c.is_ascii_digit() || c == '(');
        let wrong = line.chars().filter(|&character| !is_board_character(character)).count();
        if wrong == 0 {
            return if line.is_empty() || line.ends_with(|last: char| last.is_ascii_digit()) {
                Self::Text
            } else if line.contains('#') && !is_label || start.starts_with('*') {
                Self::Row
            } else {
                Self::Unwalled
            };
        }
        let is_framed = start.starts_with('#') && line.ends_with('#');
        let is_walled = is_framed || start.starts_with('#') && line.contains(['@', '$', '+']);
        let is_nearly_a_row = wrong == 1 || line.contains('|') && !has_word(line);
        if is_walled && is_nearly_a_row && !is_label && !line.contains(':') {
            Self::MistypedRow
        } else if is_framed {
            Self::Framed
        } else {
            Self::Text
        }
    }

    pub fn is_row(self) -> bool {
        matches!(self, Self::Row | Self::MistypedRow)
    }
}

fn is_board_character(character: char) -> bool {
    matches!(character, '#' | '@' | 'p' | 'P' | '+' | '$' | 'b' | 'B' | '*' | '.')
        || matches!(character, ' ' | '-' | '_' | '\t' | '\u{a0}' | '0'..='9' | '(' | ')' | '|')
}

/// True for a title such as `#12.` or `- #3 -`, although it has only board characters.
fn is_level_number(line: &str) -> bool {
    let Some((_, after)) = line.split_once('#') else { return false };
    after.starts_with(|first: char| first.is_ascii_digit()) && !after.contains(['#', '*', '|'])
}

fn has_word(line: &str) -> bool {
    let mut words = line.split(|character: char| !character.is_alphabetic());
    words.any(|word| word.chars().count() >= WORD_LETTERS && !word.chars().all(is_board_character))
}

/// True for a line of dashes or the like, which underlines a heading or separates levels.
pub fn is_rule(line: &str) -> bool {
    let line = line.trim();
    line.len() >= 3 && line.chars().all(|character| "-=#*_~ ".contains(character))
}

/// A line without its trailing `;` comment and white space.
pub fn without_comment(line: &str) -> &str {
    line.split_once(';').map_or(line, |(before, _)| before).trim_end()
}

/// The value of a line such as `Title: value`, if it has this `key`.
pub fn property<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let (found, value) = line.split_once(':')?;
    found.trim().eq_ignore_ascii_case(key).then(|| value.trim())
}

/// If `line` opens a `Comment:` block that a `Comment-End:` closes, moves `lines` past that block.
pub fn skip_comment_block(line: &str, lines: &mut Lines) {
    if property(line, "comment").is_none() {
        return;
    }
    let mut ahead = lines.clone();
    while let Some(line) = ahead.next().filter(|line| property(line, "comment").is_none()) {
        let key = line.split(':').next().unwrap_or_default().trim();
        if ["comment-end", "comment_end"].iter().any(|end| key.eq_ignore_ascii_case(end)) {
            *lines = ahead;
            return;
        }
    }
}
