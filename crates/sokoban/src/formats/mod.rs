//! Finds the levels in a file. A collection keeps the file's text and a sparse index, and parses a
//! level only when it is wanted, so a bad level does not affect the others.

mod lines;
mod rows;
mod slc;
mod sok;
mod titles;

use strata_core::text::decode_as;

/// The index has the position of one level in this many. The others are found by reading on.
const INDEX_STRIDE: usize = 16;

/// The unparsed text of one level in a file.
pub struct Entry {
    pub title: Option<String>,
    /// The line on which it begins.
    pub line: usize,
    /// The text and the line of each row, or why they cannot be read.
    pub rows: Result<Vec<(String, usize)>, String>,
}

pub trait Collection: Send + Sync {
    fn count(&self) -> usize;

    /// The level at `index`, counted from 0.
    fn entry(&self, index: usize) -> Entry;
}

/// Indexes the file `name`. Its contents decide whether it is XML or plain text.
pub fn open(name: &str, bytes: Vec<u8>) -> Box<dyn Collection> {
    let text = decode_as(slc::declared_encoding(&bytes), bytes);
    let start = text.trim_ascii_start();
    let is_xml = start.starts_with("<?xml")
        || start.starts_with("<SokobanLevels")
        || name.to_lowercase().ends_with(".slc") && slc::has_level_element(text.as_bytes());
    if is_xml {
        Box::new(slc::XmlCollection::new(text))
    } else {
        Box::new(sok::TextCollection::new(text))
    }
}
