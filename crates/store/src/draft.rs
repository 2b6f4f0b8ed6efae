//! An output file that is written atomically: it appears whole or not at all.

use std::fs::File;
use std::path::{Path, PathBuf};

use strata_core::error::Result;

use super::disk;

/// A temporary file next to its destination. Publishing renames it, and dropping it deletes it. The
/// next draft overwrites one that a crash has left behind.
pub struct Draft {
    /// `None` once it is closed.
    file: Option<File>,
    path: PathBuf,
    place: PathBuf,
    is_abandoned: bool,
}

impl Draft {
    pub fn create(place: &Path) -> Result<Self> {
        // If the destination is a symbolic link, the draft replaces its target. It takes on the old
        // file's permissions.
        let place = disk::follow(place);
        let path = place.with_added_extension("strata-part");
        let draft = Self { file: Some(disk::create(&path)?), path, place, is_abandoned: false };
        disk::copy_permissions(&draft.place, &draft.path).map(|()| draft)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        disk::write(self.file.as_ref().expect("open until it is published"), bytes, &self.path)
    }

    /// Leaves the unfinished file where it is, and returns its path.
    pub fn abandon(mut self) -> PathBuf {
        self.is_abandoned = true;
        self.path.clone()
    }

    pub fn publish(mut self) -> Result<()> {
        self.file.take().map_or(Ok(()), |file| disk::close(file, &self.path))?;
        disk::sync(&self.path)?;
        disk::rename(&self.path, &self.place)?;
        disk::sync(super::folder_of(&self.place))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.is_abandoned {
            let _ = disk::remove(&self.path);
        }
    }
}
