//! Checks every stored file of a run against its manifest, and changes nothing.

use std::path::Path;

use serde::Serialize;
use strata_core::error::{Error, Result};
use strata_kit::Catalogue;
use strata_store::{DataFile, RunView};

use super::manifest::{self, Manifest};

/// Whether the files of a run are as they were written.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// The number of data files.
    pub files: usize,
    /// Their size.
    pub bytes: u64,
    /// The damaged files, in order of their paths.
    pub damaged: Vec<DamagedFile>,
}

/// A file that is not as it was written.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DamagedFile {
    /// Its path.
    pub file: String,
    /// The first thing that is wrong with it.
    pub cause: String,
}

/// The file that `error` is about. Fails with `error` if there is none.
pub fn damaged_file(error: Error) -> Result<DamagedFile> {
    let (path, cause) = match error {
        Error::Damaged { path, cause } => (path, cause),
        Error::Io { path, source, .. } => (path, format!("it cannot be read: {source}")),
        other => return Err(other),
    };
    Ok(DamagedFile { file: path.display().to_string(), cause })
}

pub fn verify(path: &Path, catalogue: Catalogue) -> Result<Verification> {
    let (view, mut verification) = (RunView::new(path), Verification::default());
    let _lock = view.lock_shared()?;
    let checked =
        |(manifest, files): (Manifest, _)| Ok((manifest.checked(&view, catalogue)?, files));
    let errors = match view.manifest_with_files().and_then(|found| found.map(checked).transpose()) {
        Ok(Some((manifest, files))) => {
            let all = files.all();
            verification.files = all.len();
            verification.bytes = all.iter().map(DataFile::bytes).fold(0, u64::saturating_add);
            let contents = manifest.state.checkpoint.map(|mut saved| saved.verify(&files));
            files.check_lengths().into_iter().chain(contents.into_iter().flatten()).collect()
        }
        Ok(None) => return Err(manifest::no_run(&view)),
        Err(error) => vec![error],
    };
    verification.damaged = errors.into_iter().map(damaged_file).collect::<Result<_>>()?;
    verification.damaged.sort_by(|a, b| a.file.cmp(&b.file));
    verification.damaged.dedup_by(|later, first| later.file == first.file);
    Ok(verification)
}
