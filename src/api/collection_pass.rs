//! A command's pass through the items of a collection.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use strata_run::{CollectionRun, InputFile, Record, Settings};

use super::error::Result;

/// A larger file is read again to be copied, if it can be.
const MAX_HELD_BYTES: usize = 1 << 16;

pub(super) fn hash(contents: &[u8]) -> String {
    blake3::hash(contents).to_hex()[..32].into()
}

/// A file that a command has read, of which the run of a collection keeps a copy.
pub struct ReadFile(InputFile);

impl ReadFile {
    /// The `contents` that were read from `path`, which `are_its_own` unless they were changed since.
    pub fn new(path: &Path, contents: &[u8], are_its_own: bool) -> Self {
        let can_read_again = are_its_own
            && contents.len() > MAX_HELD_BYTES
            && path.is_file()
            && !path.starts_with("/dev");
        let (hash, contents) = (hash(contents), (!can_read_again).then(|| contents.to_vec()));
        Self(InputFile { path: path.to_owned(), hash, contents })
    }
}

/// A pass through the items of a collection. A stopped one goes on where it was.
#[derive(Clone)]
pub struct CollectionPass(Arc<CollectionRun>);

impl CollectionPass {
    /// The folder of a job that has none of the user's. Equal jobs have equal `options` and `inputs`.
    pub fn default_folder(title: &str, options: &str, inputs: &[ReadFile]) -> Result<PathBuf> {
        let hashes = Vec::from_iter(inputs.iter().map(|input| &*input.0.hash)).concat();
        let identity = hash(format!("{title}\n{options}\n{hashes}").as_bytes());
        Ok(strata_store::default_path(&format!(
            "{}-{}",
            strata_store::plain_name(title),
            &identity[..12]
        ))?)
    }

    pub(super) fn open(
        folder: &Path,
        (title, items): (String, usize),
        (arguments, inputs): (Vec<OsString>, Vec<ReadFile>),
        settings: Settings,
    ) -> Result<Option<Self>> {
        let inputs: Vec<InputFile> = inputs.into_iter().map(|input| input.0).collect();
        let hashes = inputs.iter().map(|input| input.hash.clone()).collect();
        let record = Record { title, items, arguments, inputs: hashes, settings };
        Ok(CollectionRun::open(folder, record, inputs)?.map(Self))
    }

    pub(super) fn shared(&self) -> Arc<CollectionRun> {
        Arc::clone(&self.0)
    }

    /// Makes the pass durable, for a command that stops.
    pub fn save(&self) -> Result<()> {
        Ok(self.0.save()?)
    }

    /// Ends the pass. A default folder is deleted, unless it `has_work_left`.
    pub fn end(&self, has_work_left: bool) -> Result<()> {
        Ok(self.0.end(has_work_left)?)
    }
}
