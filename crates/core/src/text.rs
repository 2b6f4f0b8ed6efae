//! The text of the files that users bring.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// The text of a file: in the encoding that its byte order mark gives, or else in UTF-8.
pub fn decode(bytes: Vec<u8>) -> String {
    decode_as(UTF_8, bytes)
}

/// The same for a file that has declared its `encoding`. A file that needs no conversion is not copied,
/// since it may take most of a job's memory.
pub fn decode_as(encoding: &'static Encoding, mut bytes: Vec<u8>) -> String {
    match encoding.decode(&bytes).0 {
        Cow::Owned(text) => text,
        Cow::Borrowed(text) => {
            bytes.drain(..bytes.len() - text.len());
            String::from_utf8(bytes).expect("just decoded")
        }
    }
}

/// The text of a file, with LF for each CRLF and CR.
pub fn decode_lines(bytes: Vec<u8>) -> String {
    decode(bytes).replace("\r\n", "\n").replace('\r', "\n")
}

/// Text that reaches Strata as a string may be a whole file, as in `--start "$(cat file)"`.
pub fn without_byte_order_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// Replaces by spaces the characters that could control a terminal, fake a line of output, or make
/// XML invalid.
pub fn escape_controls(text: &str) -> String {
    text.replace(|c: char| c.is_control() || c == '\u{fffe}' || c == '\u{ffff}', " ")
}
