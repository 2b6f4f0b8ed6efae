//! The lines of a file, read in place.

/// A place in a file.
#[derive(Debug, Clone, Copy)]
pub struct Position {
    pub offset: usize,
    /// Counted from 1.
    pub line: usize,
}

impl Position {
    pub const START: Self = Self { offset: 0, line: 1 };

    /// The position of the later `offset` in `bytes`.
    pub fn advanced_to(self, offset: usize, bytes: &[u8]) -> Self {
        let ends_line = |&at: &usize| {
            bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n')
        };
        Self { offset, line: self.line + (self.offset..offset).filter(ends_line).count() }
    }
}

/// Lines that end with LF, CRLF or CR. A clone serves to look ahead.
#[derive(Clone)]
pub struct Lines<'a> {
    text: &'a str,
    pub position: Position,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str, position: Position) -> Self {
        Self { text, position }
    }

    /// The same lines, ending where `later` is.
    pub fn until(&self, later: &Self) -> Self {
        Self::new(&self.text[..later.position.offset], self.position)
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<Self::Item> {
        let rest = &self.text[self.position.offset..];
        if rest.is_empty() {
            return None;
        }
        let end = rest.find(['\n', '\r']);
        let (line, after) = rest.split_at(end.unwrap_or(rest.len()));
        let ending = if after.starts_with("\r\n") { 2 } else { after.len().min(1) };
        self.position.offset += line.len() + ending;
        self.position.line += 1;
        Some(line)
    }
}
