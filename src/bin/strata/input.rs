//! Reads the files that the user names.

use std::fs::File;
use std::path::Path;

use super::exit::{Result, refuse};

/// The file name that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

pub fn read(path: &Path) -> Result<Vec<u8>> {
    if path == STANDARD_INPUT {
        return Ok(strata::internal::read_input("standard input", std::io::stdin())?);
    }
    match File::open(path) {
        Ok(file) => Ok(strata::internal::read_input(&path.to_string_lossy(), file)?),
        Err(cause) => refuse!("cannot read {}: {cause}", path.display()),
    }
}

/// The text of a file, in the encoding that its byte-order mark gives, or else in UTF-8.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read(path)?).0.replace("\r\n", "\n").replace('\r', "\n"))
}
