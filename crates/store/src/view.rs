//! Read-only access to a run directory, which is safe while the run is in progress.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use strata_core::error::{Error, Result, refuse};

use super::disk::{self, Lock};
use super::folder::{Folder, MANIFEST, MAX_UNSYNCED_BYTES};
use super::{DataFile, Files, envelope};

pub(super) const LOCK: &str = "strata.lock";
pub(super) const PROGRESS: &str = "progress.json";
pub(super) const LOG: &str = "log.txt";
pub(super) const DATA: &str = "data";

/// A running search reports its progress at least once a minute.
const MAX_PROGRESS_AGE: Duration = Duration::from_secs(90);

#[derive(Serialize, Deserialize)]
pub(super) struct Commit<T> {
    pub run: T,
    /// The length of each data file that `run` relies on, by number.
    pub files: BTreeMap<u64, u64>,
}

#[derive(Clone)]
pub struct RunView {
    path: PathBuf,
    /// See [`lazily_synced`](Self::lazily_synced).
    pub(super) is_lazily_synced: bool,
}

impl RunView {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), is_lazily_synced: false }
    }

    /// A view of a directory whose name Strata chose. It is not synced until it holds work worth
    /// keeping, so that a quick job never waits for the disk. A power cut before then may tear its
    /// manifest, which then counts as missing.
    pub fn lazily_synced(path: &Path) -> Self {
        Self { path: path.to_owned(), is_lazily_synced: true }
    }

    /// True if `name` is that of an entry which a run directory may hold.
    pub fn is_reserved(name: &std::ffi::OsStr) -> bool {
        [
            LOCK,
            MANIFEST,
            PROGRESS,
            LOG,
            DATA,
            super::collection::OWN_FOLDER,
            "manifest.new",
            "progress.new",
        ]
        .iter()
        .any(|own| name == *own)
    }

    /// True if a run has been started here, whatever has become of its manifest.
    pub fn is_run(&self) -> bool {
        disk::is_file(&self.path.join(LOCK))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The last committed manifest, if there is one.
    pub fn manifest<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        Ok(self.read_manifest()?.map(|manifest| manifest.run))
    }

    fn read_manifest<T: DeserializeOwned>(&self) -> Result<Option<Commit<T>>> {
        if disk::is_file(&self.path) {
            refuse!("{} is a file, not a run directory", self.path.display());
        }
        let path = self.path.join(MANIFEST);
        let manifest = match disk::read_file(&path)?.map(|bytes| envelope::unseal(&bytes, &path)) {
            Some(manifest) => manifest.map(Some),
            // The first manifest is written before any data, and no data is left when it goes.
            None if !disk::list(&self.path.join(DATA))?.is_empty() && !disk::is_file(&path) => {
                Err(Error::damaged(&path, "it is missing"))
            }
            None => Ok(None),
        };
        match manifest {
            // Without the lock file, this directory is not a Strata run.
            Err(Error::Damaged { .. }) if !self.is_run() => Ok(None),
            Err(Error::Damaged { .. })
                if self.is_lazily_synced && self.disk_bytes()? <= MAX_UNSYNCED_BYTES =>
            {
                Ok(None)
            }
            manifest => manifest,
        }
    }

    /// The last committed manifest, and the data files that it relies on.
    pub fn manifest_with_files<T: DeserializeOwned>(&self) -> Result<Option<(T, Files)>> {
        self.manifest_with_files_in(&Arc::new(Folder::new(&self.path, true)))
    }

    pub(super) fn manifest_with_files_in<T: DeserializeOwned>(
        &self,
        folder: &Arc<Folder>,
    ) -> Result<Option<(T, Files)>> {
        let Some(Commit { run, files }) = self.read_manifest()? else { return Ok(None) };
        let open = |(id, bytes)| {
            let file = DataFile::new(id, self.data_path(id), bytes, Arc::clone(folder));
            file.set_committed(true);
            (id, file)
        };
        Ok(Some((run, self.files(files.into_iter().map(open).collect()))))
    }

    /// The manifest as it is stored, by which a reader can tell that the run has not changed.
    pub fn manifest_bytes(&self) -> Result<Option<Vec<u8>>> {
        disk::read_file(&self.path.join(MANIFEST))
    }

    /// The error for a manifest that contradicts itself.
    pub fn bad_manifest(&self, cause: &str) -> Error {
        self.files(BTreeMap::new()).bad_manifest(cause)
    }

    pub(super) fn files(&self, by_id: BTreeMap<u64, DataFile>) -> Files {
        Files { manifest: self.path.join(MANIFEST), by_id }
    }

    pub(super) fn data_path(&self, id: u64) -> PathBuf {
        self.path.join(DATA).join(format!("{id:08}"))
    }

    /// The latest progress report. It is never synced, so a damaged one counts as missing.
    pub fn progress<T: DeserializeOwned>(&self) -> Option<T> {
        let path = self.path.join(PROGRESS);
        envelope::unseal(&disk::read_file(&path).ok()??, &path).ok()
    }

    /// Where the file system has no locks, this is a guess from the age of the progress report.
    pub fn is_running(&self) -> Result<bool> {
        if !self.is_run() {
            return Ok(false);
        }
        #[derive(Deserialize)]
        struct Progress {
            activity: Option<serde::de::IgnoredAny>,
        }
        Ok(match disk::share(&self.path.join(LOCK))? {
            None => true,
            Some(lock) if lock.is_enforced => false,
            Some(_) => {
                disk::age(&self.path.join(PROGRESS)).is_some_and(|age| age < MAX_PROGRESS_AGE)
                    && self.progress().is_some_and(|report: Progress| report.activity.is_some())
            }
        })
    }

    /// Takes a shared lock, which keeps other processes from changing the run until it is dropped.
    pub fn lock_shared(&self) -> Result<Option<Lock>> {
        let lock = self.is_run().then(|| disk::share(&self.path.join(LOCK)));
        match lock.transpose()? {
            Some(None) => refuse!("{} is in use by another process", self.path.display()),
            held => Ok(held.flatten()),
        }
    }

    /// The size of the data files.
    pub fn disk_bytes(&self) -> Result<u64> {
        let data = self.path.join(DATA);
        let length = |name| Ok(disk::length(&data.join(name))?.unwrap_or(0));
        disk::list(&data)?.into_iter().map(length).sum()
    }
}
