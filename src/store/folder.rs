//! The state that the data files of one run directory share: whether the directory has been synced
//! yet, and whether a file is deleted as soon as its last handle is dropped.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::disk;
use crate::error::Result;

pub const MANIFEST: &str = "manifest.json";

/// The most data that a directory holds before it is synced. That is under a second of work.
pub const MAX_UNSYNCED_BYTES: u64 = 8 << 20;

#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    is_synced: Mutex<bool>,
    written: AtomicU64,
    postpones_deletion: AtomicBool,
}

impl Folder {
    pub fn new(path: &Path, is_synced: bool) -> Self {
        Self {
            path: path.to_owned(),
            is_synced: is_synced.into(),
            written: 0.into(),
            postpones_deletion: false.into(),
        }
    }

    pub fn is_synced(&self) -> bool {
        *self.is_synced.lock().expect("nothing panics under the lock")
    }

    /// Makes the directory and its manifest durable, unless they are already.
    pub fn ensure_synced(&self) -> Result<()> {
        let mut is_synced = self.is_synced.lock().expect("nothing panics under the lock");
        if !*is_synced {
            let manifest = self.path.join(MANIFEST);
            if disk::is_file(&manifest) {
                disk::sync(&manifest)?;
            }
            disk::sync(&self.path)?;
            disk::sync(super::folder_of(&self.path))?;
            *is_synced = true;
        }
        Ok(())
    }

    /// Call this before `bytes` are added to a data file.
    pub fn before_writing(&self, bytes: u64) -> Result<()> {
        if self.written.fetch_add(bytes, Relaxed).saturating_add(bytes) > MAX_UNSYNCED_BYTES {
            self.ensure_synced()?;
        }
        Ok(())
    }

    pub fn postpone_deletion(&self) {
        self.postpones_deletion.store(true, Relaxed);
    }

    pub fn postpones_deletion(&self) -> bool {
        self.postpones_deletion.load(Relaxed)
    }
}
