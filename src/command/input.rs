//! Reads the files that the user names.

use std::fs::File;
use std::path::{Path, PathBuf};

use strata_core::text::decode_lines;

use super::exit::{Failure, Result, refuse};
use crate::api::internal::{CollectionFolder, MIN_MEMORY, ReadFile, max_file_bytes};

/// The file name that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

pub fn read(path: &Path) -> Result<Vec<u8>> {
    if path == STANDARD_INPUT {
        return Ok(crate::api::internal::read_input("standard input", std::io::stdin())?);
    }
    match File::open(path) {
        Ok(file) => Ok(crate::api::internal::read_input(&path.to_string_lossy(), file)?),
        Err(cause) => refuse!("cannot read {}: {cause}", path.display()),
    }
}

/// The memory that a job needs beside a file that it holds.
const BESIDE_FILE: u64 = MIN_MEMORY / 8 * 5;

/// The files that define a command's puzzles.
pub struct Inputs {
    /// The user's limit on memory.
    memory: Option<u64>,
    /// The folder of a collection that is resumed, whose copies take the place of the files.
    copies: Option<CollectionFolder>,
    /// The files so far, by the names that the user gave, and as the run of a collection keeps them.
    pub paths: Vec<PathBuf>,
    pub files: Vec<ReadFile>,
}

impl Inputs {
    pub fn memory(&self) -> Option<u64> {
        self.memory
    }

    pub fn new(memory: Option<u64>, copies: Option<CollectionFolder>) -> Self {
        Self { memory, copies, paths: Vec::new(), files: Vec::new() }
    }

    /// The folder of the collection that is resumed, if one is.
    pub fn resumed_folder(&self) -> Option<&Path> {
        self.copies.as_ref().map(CollectionFolder::path)
    }

    /// The contents of a file, with those of any helper files that it reads.
    pub fn read(&mut self, path: &Path) -> Result<Vec<u8>> {
        let (source, contents, are_its_own) = match &self.copies {
            Some(folder) => {
                folder.input(self.files.len()).map(|(copy, contents)| (copy, contents, true))?
            }
            None => {
                self.check_size(path, path.metadata().map_or(0, |file| file.len()), 1)?;
                let contents = read(path)?;
                let (length, whole) =
                    (contents.len(), crate::api::internal::with_helpers(path, contents));
                let are_its_own = path != STANDARD_INPUT && whole.len() == length;
                (path.to_owned(), whole, are_its_own)
            }
        };
        // Text in another encoding is held twice while it is decoded.
        let copies = if str::from_utf8(&contents).is_ok() { 1 } else { 2 };
        self.check_size(path, contents.len() as u64, copies)?;
        self.files.push(ReadFile::new(&source, &contents, are_its_own));
        self.paths.push(if self.copies.is_some() { source } else { path.to_owned() });
        Ok(contents)
    }

    /// The text of a file, in the encoding that its byte-order mark gives, or else in UTF-8.
    pub fn read_text(&mut self, path: &Path) -> Result<String> {
        self.read(path).map(decode_lines)
    }

    /// Refuses a file of so many `bytes` if the memory cannot hold so many `copies`. One that no memory would do for
    /// is refused when it is read.
    fn check_size(&self, path: &Path, bytes: u64, copies: u64) -> Result<()> {
        let needed = copies * bytes + BESIDE_FILE;
        if bytes <= max_file_bytes(&path.to_string_lossy())
            && self.memory.is_some_and(|memory| memory < needed)
        {
            let (path, needed) = (path.display(), needed.div_ceil(1 << 20));
            return Err(Failure::Io(format!(
                "{path} is held in memory, which needs --memory {needed}MiB or more"
            )));
        }
        Ok(())
    }
}
