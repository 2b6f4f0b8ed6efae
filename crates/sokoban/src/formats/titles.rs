//! Finds the title of a level in the notes before and after its board.
//!
//! A title is a `Title:` property or a line that stands alone. Files put either before or after the
//! board. A paragraph that touches only one board belongs to that board. For any other paragraph,
//! the notes before the first board and after the last show which convention the file follows.

use super::lines::Lines;
use super::rows::{is_rule, property, skip_comment_block};

/// Properties that are never a title, even on a line that stands alone.
const PROPERTIES: [&str; 8] =
    ["title", "author", "comment", "collection", "copyright", "date", "email", "set"];

/// Consecutive lines of notes.
#[derive(Clone, Default)]
struct Paragraph {
    /// Its place among the paragraphs between two boards, from 0.
    number: usize,
    lines: usize,
    touches_previous: bool,
    touches_next: bool,
    /// The value of its first `Title:`.
    title: Option<String>,
    /// Its last line, if that could be a title: it is not a property, and follows no other text.
    heading: Option<String>,
    ends_with_comment: bool,
}

impl Paragraph {
    fn add(&mut self, line: &str) {
        if self.title.is_none() {
            self.title = property(line, "title").map(String::from);
        }
        let stands_alone = self.lines == 0 || self.ends_with_comment;
        let is_property = PROPERTIES.iter().any(|key| property(line, key).is_some());
        self.heading =
            (stands_alone && !is_property).then(|| line.trim_start_matches([';', ' ']).into());
        self.ends_with_comment = line.starts_with(';');
        self.lines += 1;
    }

    /// The text of a paragraph of one line.
    fn label(&self) -> Option<&str> {
        if self.lines == 1 { self.heading.as_deref() } else { None }
    }
}

/// The paragraphs between two boards that may hold a title.
#[derive(Default)]
pub struct Notes {
    is_header: bool,
    is_trailer: bool,
    first: Option<Paragraph>,
    last: Option<Paragraph>,
    /// The first and the last paragraph with a `Title:`.
    first_titled: Option<Paragraph>,
    last_titled: Option<Paragraph>,
}

impl Notes {
    pub fn before_board(lines: Lines) -> Self {
        Self::read(lines, false)
    }

    /// The notes after the last board.
    pub fn at_end(lines: Lines) -> Self {
        Self::read(lines, true)
    }

    fn read(mut lines: Lines, is_trailer: bool) -> Self {
        let is_header = lines.position.offset == 0;
        let mut notes = Self { is_header, is_trailer, ..Self::default() };
        let mut paragraph = Paragraph { touches_previous: !is_header, ..Paragraph::default() };
        let mut in_banner = false;
        while let Some(line) = lines.next() {
            let line = line.trim();
            if line.is_empty() || is_rule(line) {
                in_banner = line.starts_with('#');
                let number = paragraph.number + usize::from(paragraph.lines > 0);
                notes.add(paragraph);
                paragraph = Paragraph { number, ..Paragraph::default() };
            } else if !line.starts_with("::") {
                let is_framed = in_banner && line.starts_with('#') && line.ends_with('#');
                paragraph.add(if is_framed { line.trim_matches(['#', ' ']) } else { line });
                skip_comment_block(line, &mut lines);
            }
        }
        notes.add(Paragraph { touches_next: !is_trailer, ..paragraph });
        notes
    }

    fn add(&mut self, paragraph: Paragraph) {
        if paragraph.lines == 0 {
            return;
        }
        if paragraph.title.is_some() {
            self.first_titled.get_or_insert_with(|| paragraph.clone());
            self.last_titled = Some(paragraph.clone());
        }
        self.first.get_or_insert_with(|| paragraph.clone());
        self.last = Some(paragraph);
    }
}

/// The conventions of a file.
pub struct TitleStyle {
    header_has_title: bool,
    trailer_has_title: bool,
    /// True if a blank line separates the last board from its `Title:`.
    trailer_title_is_detached: bool,
    /// True if a line such as `; 12` follows each board instead of preceding it.
    labels_follow: bool,
}

impl TitleStyle {
    pub fn new(header: &Notes, trailer: &Notes) -> Self {
        let has_heading = header.last.as_ref().is_some_and(|last| last.heading.is_some());
        let is_label = |first: &Paragraph| {
            let is_solution =
                |text: &str| text.chars().all(|c| "lurdnsLURDNS".contains(c) || c.is_ascii_digit());
            let is_title =
                |text| first.ends_with_comment || first.touches_previous && !is_solution(text);
            first.label().is_some_and(is_title)
        };
        let titled = trailer.first_titled.as_ref();
        Self {
            header_has_title: header.first_titled.is_some(),
            trailer_has_title: titled.is_some(),
            trailer_title_is_detached: titled.is_some_and(|titled| !titled.touches_previous),
            labels_follow: !has_heading && trailer.first.as_ref().is_some_and(is_label),
        }
    }

    /// The title of the board between these notes.
    pub fn title(&self, before: &Notes, after: &Notes) -> Option<String> {
        let following = || self.title_of_previous(after)?.title.as_deref();
        following()
            .or_else(|| self.heading(before))
            .or_else(|| self.title_of_next(before, after)?.title.as_deref())
            .or_else(|| self.label_of_previous(after)?.label())
            .map(String::from)
    }

    /// The paragraph whose `Title:` names the board before `notes`.
    fn title_of_previous<'a>(&self, notes: &'a Notes) -> Option<&'a Paragraph> {
        let titled = notes.first_titled.as_ref()?;
        let belongs = match (titled.touches_previous, titled.touches_next) {
            (true, false) => true,
            (true, true) => self.trailer_has_title || !self.header_has_title,
            (false, false) => self.trailer_title_is_detached,
            (false, true) => self.trailer_title_is_detached && !self.header_has_title,
        };
        (belongs && !notes.is_header).then_some(titled)
    }

    /// The paragraph whose `Title:` names the board after `notes`, which `after` follows.
    fn title_of_next<'a>(&self, notes: &'a Notes, after: &Notes) -> Option<&'a Paragraph> {
        let titled = notes.last_titled.as_ref()?;
        let is_taken =
            self.title_of_previous(notes).is_some_and(|taken| taken.number == titled.number);
        let names_collection = notes.is_header
            && titled.lines > 1
            && !titled.touches_next
            && !after.is_trailer
            && after.first_titled.is_none();
        (!is_taken && !names_collection).then_some(titled)
    }

    /// The paragraph of one line that names the board before `notes`.
    fn label_of_previous<'a>(&self, notes: &'a Notes) -> Option<&'a Paragraph> {
        let first = notes.first.as_ref()?;
        let is_next_heading = first.touches_next && !first.touches_previous;
        (self.labels_follow && !notes.is_header && !is_next_heading).then_some(first)
    }

    /// The line that stands alone before a board, unless it is a note on the previous board.
    fn heading<'a>(&self, notes: &'a Notes) -> Option<&'a str> {
        let last = notes.last.as_ref()?;
        let is_note = last.touches_previous && !last.touches_next
            || self.label_of_previous(notes).is_some_and(|label| label.number == last.number);
        if is_note && last.lines == 1 { None } else { last.heading.as_deref() }
    }
}
