//! `.slc`: XML with a `Level` element for each level, and an `L` for each of its rows.
//!
//! The index is built by a plain scan for `<Level`, and only a level that is wanted is parsed as
//! XML. A parser run over the whole file could not go on after a malformed level.

use std::error::Error;

use encoding_rs::{Encoding, UTF_8};
use quick_xml::events::Event;
use quick_xml::{Reader, XmlVersion, escape};

use super::lines::Position;
use super::{Collection, Entry, INDEX_STRIDE};
use crate::drawing::MAX_SIDE;

const TRUNCATED: &str = "the file ends too soon";

pub struct XmlCollection {
    text: String,
    levels: usize,
    /// Where every `INDEX_STRIDE`th level begins.
    index: Vec<Position>,
    /// True if the file breaks off outside a level. That is reported as one more, bad, level.
    is_truncated: bool,
}

pub fn declared_encoding(bytes: &[u8]) -> &'static Encoding {
    match Reader::from_reader(bytes).read_event() {
        Ok(Event::Decl(declaration)) => {
            declaration.encoder().map_or(UTF_8, Encoding::output_encoding)
        }
        _ => UTF_8,
    }
}

pub fn has_level_element(bytes: &[u8]) -> bool {
    level_offsets(bytes, 0).next().is_some()
}

impl XmlCollection {
    pub fn new(text: String) -> Self {
        let bytes = text.as_bytes();
        let (mut levels, mut index, mut position) = (0, Vec::new(), Position::START);
        let (mut open_containers, mut in_level) = (0_isize, false);
        for (offset, tag) in tags(bytes, 0) {
            let is_end = tag.starts_with(b"/");
            match local_name(tag) {
                b"Level" if is_end => in_level = false,
                b"Level" => {
                    if levels % INDEX_STRIDE == 0 {
                        position = position.advanced_to(offset, bytes);
                        index.push(position);
                    }
                    levels += 1;
                    in_level = true;
                }
                b"SokobanLevels" => open_containers += if is_end { -1 } else { 1 },
                _ => {}
            }
        }
        let is_truncated = open_containers > 0 && !in_level;
        Self { text, levels, index, is_truncated }
    }
}

impl Collection for XmlCollection {
    fn count(&self) -> usize {
        self.levels + usize::from(self.is_truncated)
    }

    fn entry(&self, index: usize) -> Entry {
        let bytes = self.text.as_bytes();
        if index == self.levels {
            let line = Position::START.advanced_to(bytes.len(), bytes).line;
            return Entry { title: None, line, rows: Err(format!("bad XML: {TRUNCATED}")) };
        }
        let indexed = self.index[index / INDEX_STRIDE];
        let mut offsets = level_offsets(bytes, indexed.offset).skip(index % INDEX_STRIDE);
        let start = offsets.next().expect("the level was found when the file was indexed");
        let next = offsets.next();
        let text = &self.text[start..next.unwrap_or(bytes.len())];
        let line = indexed.advanced_to(start, bytes).line;
        let mut parser = LevelParser { text, position: Position { offset: 0, line }, title: None };
        let unclosed = if next.is_some() { "the level has no </Level>" } else { TRUNCATED };
        let rows = parser.rows(unclosed);
        let rows =
            rows.map_err(|cause| format!("bad XML (line {}): {cause}", parser.position.line));
        Entry { title: parser.title, line, rows }
    }
}

/// Parses the `Level` element with which `text` begins.
struct LevelParser<'a> {
    text: &'a str,
    /// The start of the XML event that is being read.
    position: Position,
    title: Option<String>,
}

impl LevelParser<'_> {
    fn rows(&mut self, unclosed: &str) -> Result<Vec<(String, usize)>, Box<dyn Error>> {
        let mut reader = Reader::from_str(self.text);
        reader.config_mut().expand_empty_elements = true;
        let (mut rows, mut row) = (Vec::new(), None::<String>);
        // One row past the limit is enough to refuse the board.
        while rows.len() <= MAX_SIDE {
            let offset = reader.buffer_position() as usize;
            self.position = self.position.advanced_to(offset, self.text.as_bytes());
            match (reader.read_event()?, &mut row) {
                (Event::Start(element), row) => {
                    *row = (element.local_name().as_ref() == "L").then(String::new);
                    if element.local_name().as_ref() == "Level"
                        && let Some(id) = element.try_get_attribute("Id")?
                    {
                        self.title = Some(id.normalized_value(XmlVersion::Implicit1_0)?.into());
                    }
                }
                (Event::End(element), _) if element.local_name().as_ref() == "Level" => break,
                (Event::End(_), row) => rows.extend(row.take().zip(Some(self.position.line))),
                (Event::Text(text), Some(row)) => *row += &text.xml10_content(),
                (Event::CData(text), Some(row)) => *row += &text.xml10_content(),
                (Event::GeneralRef(name), Some(row)) => {
                    *row += &escape::unescape(&format!("&{};", name.xml10_content()))?;
                }
                (Event::Eof, _) => return Err(unclosed.into()),
                _ => {}
            }
        }
        Ok(rows)
    }
}

/// The offset of each `<Level` from `start` on.
fn level_offsets(bytes: &[u8], start: usize) -> impl Iterator<Item = usize> {
    let is_level = |tag: &[u8]| !tag.starts_with(b"/") && local_name(tag) == b"Level";
    tags(bytes, start).filter(move |(_, tag)| is_level(tag)).map(|(offset, _)| offset)
}

/// The offset and the name of each tag outside comments and CDATA. An end tag's name has its `/`.
fn tags(bytes: &[u8], mut offset: usize) -> impl Iterator<Item = (usize, &[u8])> {
    let mut unclosed = [false; 2];
    std::iter::from_fn(move || {
        let start = offset + bytes[offset..].iter().position(|&byte| byte == b'<')?;
        offset = start + 1;
        let rest = &bytes[offset..];
        let sections: [(&[u8], &[u8]); 2] = [(b"!--", b"-->"), (b"![CDATA[", b"]]>")];
        for ((open, close), unclosed) in sections.into_iter().zip(&mut unclosed) {
            if rest.starts_with(open) && !*unclosed {
                // A section that is never closed hides nothing, and is searched for only once.
                let length = rest.windows(close.len()).position(|window| window == close);
                *unclosed = length.is_none();
                offset += length.unwrap_or(0);
            }
        }
        let ends_name = |byte: &u8| byte.is_ascii_whitespace() || b"<>".contains(byte);
        Some((start, rest.split(ends_name).next().unwrap_or_default()))
    })
}

/// A tag's name without its `/` and its namespace prefix.
fn local_name(tag: &[u8]) -> &[u8] {
    let name = tag.strip_suffix(b"/").unwrap_or(tag);
    name.rsplit(|byte| b":/".contains(byte)).next().unwrap_or_default()
}
