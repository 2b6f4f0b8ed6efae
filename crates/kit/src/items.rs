//! The items of a file of positions, which are found by their numbers. Only the text is held, and the
//! place of one item in many.

/// The place of one item in so many is kept.
const STRIDE: usize = 64;

/// The lines of a text from some place on, each with its number from 1.
#[derive(Clone)]
pub struct Lines<'a> {
    rest: &'a str,
    number: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, number: 1 }
    }

    /// The next line, if it `is_wanted`.
    pub fn next_if(&mut self, is_wanted: impl FnOnce(&str) -> bool) -> Option<(usize, &'a str)> {
        let mut ahead = self.clone();
        let line = ahead.next().filter(|(_, line)| is_wanted(line))?;
        *self = ahead;
        Some(line)
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = (usize, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        let (line, rest) =
            self.rest.split_at(self.rest.find(['\n', '\r']).unwrap_or(self.rest.len()));
        let found = (!self.rest.is_empty()).then_some((self.number, line));
        self.rest = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or("");
        self.number += 1;
        found
    }
}

/// Finds the items of a text one after another. It holds whatever earlier lines say of later items.
pub trait ItemReader: Clone {
    type Item;

    fn next_item(&mut self, lines: &mut Lines) -> Option<Self::Item>;
}

pub struct Items<R> {
    text: String,
    count: usize,
    /// The offset, the line number and the reader before every [`STRIDE`]th item.
    marks: Vec<(u32, u32, R)>,
}

impl<R: ItemReader> Items<R> {
    /// Also returns the reader as the whole text has left it.
    pub fn new(text: String, mut reader: R) -> (Self, R) {
        let (mut lines, mut count, mut marks) = (Lines::new(&text), 0usize, Vec::new());
        loop {
            if count.is_multiple_of(STRIDE) {
                marks.push((
                    (text.len() - lines.rest.len()) as u32,
                    lines.number as u32,
                    reader.clone(),
                ));
            }
            if reader.next_item(&mut lines).is_none() {
                return (Self { text, count, marks }, reader);
            }
            count += 1;
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The item with this number, from 0.
    pub fn get(&self, number: usize) -> R::Item {
        let (offset, line, mut reader) = self.marks[number / STRIDE].clone();
        let mut lines = Lines { rest: &self.text[offset as usize..], number: line as usize };
        let mut items = std::iter::from_fn(|| reader.next_item(&mut lines));
        items.nth(number % STRIDE).expect("an item that was counted")
    }
}

/// True for a spreadsheet's `#N/A`, `#DIV/0!`, `#NAME?`, their translations, and the `###` of a narrow
/// column.
pub fn is_error_value(field: &str) -> bool {
    let Some(name) = field.strip_prefix('#') else { return false };
    let is_capitals = name.contains(char::is_uppercase) && !name.contains(char::is_lowercase);
    is_capitals && (name.ends_with(['!', '?']) || name.contains('/') || name == "NV")
        || name.len() >= 2 && name.bytes().all(|byte| byte == b'#')
}

/// True if `line` is a row of a spreadsheet that has no value.
pub fn is_empty_row(line: &str) -> bool {
    line.chars().all(|c| c.is_whitespace() || ",;\"".contains(c))
}

/// True if `line` is a comment that begins with `#`, and no row that begins with an error value.
pub fn is_hash_comment(line: &str) -> bool {
    let first = line.split([',', ';', '\t', ' ']).next().unwrap_or_default();
    // A line of `###` is a rule, unless a delimiter shows that it is a cell.
    let is_cell = !first.ends_with('#') || line[first.len()..].starts_with([',', ';', '\t']);
    line.starts_with('#') && !(is_error_value(first) && is_cell)
}
