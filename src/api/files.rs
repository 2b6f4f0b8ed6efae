//! Files that jobs read and write beside their runs.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use strata_core::machine::MIB;
use strata_core::text::decode_lines;
use strata_store::Draft;

use super::error::{Result, invalid};

/// The size of the largest input of this `name`. Files of rules are written by programs, and may be large.
pub fn max_file_bytes(name: &str) -> u64 {
    let name = name.to_lowercase();
    MIB * if name.ends_with(".sas") || name.ends_with(".psvn") { 512 } else { 16 }
}

/// Reads a puzzle file or another input, and refuses one that is too large. Errors use `name`.
pub fn read_input(name: &str, source: impl Read) -> Result<Vec<u8>> {
    let (mut bytes, most) = (Vec::new(), max_file_bytes(name));
    if let Err(cause) = source.take(most + 1).read_to_end(&mut bytes) {
        invalid!("cannot read {name}: {cause}");
    }
    if bytes.len() as u64 > most {
        invalid!("{name} is larger than {} MiB, the limit for a file", most / MIB);
    }
    Ok(bytes)
}

/// The warnings about file systems that no observer has received yet, such as of one without locks.
/// A job hands its own to its observer, so these come from [`RunDir`](crate::RunDir).
pub fn take_file_system_warnings() -> Vec<String> {
    strata_store::take_warnings()
}

/// Call this in the child after a `fork`. The child then gives up its copies of the parent's locks, which
/// would otherwise keep the parent's run directories in use.
pub fn forget_inherited_locks() {
    strata_store::forget_inherited_locks();
}

/// The `contents` of the puzzle file at `path`, with those of the helper files that it reads if it is a
/// GAP script. A helper is looked for beside the script, and then in the working directory.
pub fn with_helpers(path: &Path, contents: Vec<u8>) -> Vec<u8> {
    let extension = path.extension().unwrap_or_default();
    if !["g", "gap"].iter().any(|gap| extension.eq_ignore_ascii_case(gap)) {
        return contents;
    }
    let mut read_helper = |name: &str| {
        let places = [strata_store::folder_of(path).join(name), name.into()];
        Some(decode_lines(read_file(places.iter().find(|place| place.is_file())?).ok()?))
    };
    strata_permutation::with_helpers(&decode_lines(contents.clone()), &mut read_helper)
        .map_or(contents, String::into_bytes)
}

pub(super) fn read_puzzle_file(path: &Path) -> Result<Vec<u8>> {
    Ok(with_helpers(path, read_file(path)?))
}

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>> {
    match std::fs::File::open(path) {
        Ok(file) => read_input(&path.to_string_lossy(), file),
        Err(cause) => invalid!("cannot read {}: {cause}", path.display()),
    }
}

/// A file that appears whole or not at all. Until it is published it is `PATH.strata-part`, which
/// is deleted when this is dropped.
pub struct OutputFile(Draft);

impl OutputFile {
    /// Begins the file at `path`. One that is there already stays until this is published.
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self(Draft::create(path)?))
    }

    /// Appends to the file.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.0.write(bytes)?)
    }

    /// Makes the file durable under its name.
    pub fn publish(self) -> Result<()> {
        Ok(self.0.publish()?)
    }

    /// Leaves the unfinished file where it is, and returns its path.
    pub fn abandon(self) -> PathBuf {
        self.0.abandon()
    }
}

/// The pattern databases that have been built, in the user's cache folder or in `STRATA_CACHE`.
pub struct TableCache(strata_store::TableCache);

impl TableCache {
    /// Finds the folder, which need not exist.
    pub fn open() -> Result<Self> {
        Ok(Self(strata_store::TableCache::new(1)?))
    }

    /// Where the tables are.
    pub fn folder(&self) -> &Path {
        self.0.folder()
    }

    /// The size of each table by its name.
    pub fn list(&self) -> Result<BTreeMap<String, u64>> {
        Ok(self.0.list()?)
    }

    /// Deletes a table that [`list`](Self::list) names. It is built again when a job needs it.
    pub fn remove(&self, name: &str) -> Result<()> {
        if !self.list()?.contains_key(name) {
            invalid!("there is no cached table {name:?}");
        }
        Ok(self.0.remove(name)?)
    }
}
