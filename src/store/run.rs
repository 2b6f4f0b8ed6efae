//! A run directory: its lock, its manifest and the order in which a checkpoint is committed.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::SystemTime;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::{DataFile, DataWriter, Files, disk, envelope};
use crate::error::{Error, Result, refuse};

const LOCK: &str = "strata.lock";
const MANIFEST: &str = "manifest.json";
const PROGRESS: &str = "progress.json";
const LOG: &str = "log.txt";
const DATA: &str = "data";

/// The name under which a file is written before it replaces `path`.
fn draft(path: &Path) -> PathBuf {
    path.with_extension("new")
}

#[derive(Serialize, Deserialize)]
struct Manifest<T> {
    run: T,
    /// The length of each data file that `run` relies on, by number.
    files: BTreeMap<u64, u64>,
}

/// A run directory as anyone may read it, also while its run goes on.
pub struct RunView {
    path: PathBuf,
}

impl RunView {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The last thing committed, if anything was.
    pub fn manifest<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        Ok(self.read_manifest()?.map(|manifest| manifest.run))
    }

    fn read_manifest<T: DeserializeOwned>(&self) -> Result<Option<Manifest<T>>> {
        if disk::is_file(&self.path) {
            refuse!("{} is a file, not a run directory", self.path.display());
        }
        let path = self.path.join(MANIFEST);
        // Without the lock file, what lies here is somebody else's.
        let is_ours = || disk::is_file(&self.path.join(LOCK));
        match disk::read_file(&path)?.map(|bytes| envelope::unseal(&bytes, &path)).transpose() {
            Err(Error::Damaged { .. }) if !is_ours() => Ok(None),
            // The first manifest is written before any data, and no data is left when it goes.
            Ok(None)
                if is_ours()
                    && !disk::list(&self.path.join(DATA))?.is_empty()
                    && !disk::is_file(&path) =>
            {
                Err(Error::damaged(&path, "it is missing"))
            }
            manifest => manifest,
        }
    }

    /// The last thing committed, and the data files that it relies on.
    pub fn manifest_with_files<T: DeserializeOwned>(&self) -> Result<Option<(T, Files)>> {
        let Some(Manifest { run, files }) = self.read_manifest()? else { return Ok(None) };
        let open = |(id, bytes)| (id, DataFile::new(id, self.data_path(id), bytes, true));
        Ok(Some((run, self.files(files.into_iter().map(open).collect()))))
    }

    /// The error for a manifest that contradicts itself.
    pub fn bad_manifest(&self, cause: &str) -> Error {
        self.files(BTreeMap::new()).bad_manifest(cause)
    }

    fn files(&self, by_id: BTreeMap<u64, DataFile>) -> Files {
        Files { manifest: self.path.join(MANIFEST), by_id }
    }

    fn data_path(&self, id: u64) -> PathBuf {
        self.path.join(DATA).join(format!("{id:08}"))
    }

    /// The latest report of progress. It is never synced, so a damaged one is simply none.
    pub fn progress<T: DeserializeOwned>(&self) -> Option<T> {
        let path = self.path.join(PROGRESS);
        envelope::unseal(&disk::read_file(&path).ok()??, &path).ok()
    }

    pub fn is_running(&self) -> Result<bool> {
        let lock = self.path.join(LOCK);
        Ok(disk::is_file(&lock) && disk::share(&lock)?.is_none())
    }

    /// Keeps other processes from changing the run while the result lives.
    pub fn hold_still(&self) -> Result<Option<File>> {
        let lock = disk::is_file(&self.path.join(LOCK)).then(|| disk::share(&self.path.join(LOCK)));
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

/// A run directory that this process has to itself.
pub struct RunDir {
    view: RunView,
    _lock: File,
    next_id: AtomicU64,
    committed: Mutex<BTreeMap<u64, DataFile>>,
}

impl RunDir {
    /// Creates or opens the directory, unless another process has it. Somebody's own folder is
    /// refused before anything is written to it.
    pub fn lock(path: &Path) -> Result<Option<Self>> {
        let view = RunView::new(path);
        if view.manifest::<IgnoredAny>()?.is_none() {
            let names = disk::list(path)?;
            if !names.is_empty() && !names.iter().any(|name| name == LOCK) {
                let path = path.display();
                refuse!(
                    "{path} holds files that are not a Strata run; choose a new or empty folder"
                );
            }
        }
        disk::create_folder(path)?;
        let own = |lock| Self { view, _lock: lock, next_id: 0.into(), committed: Mutex::default() };
        let Some(lock) = disk::try_lock(&path.join(LOCK))? else { return Ok(None) };
        // The lock file marks the folder as a run, so it must be durable before any other. This also
        // completes a commit whose process died between its rename and its sync.
        disk::sync(path)?;
        Ok(Some(own(lock)))
    }

    pub fn view(&self) -> &RunView {
        &self.view
    }

    /// Brings the directory back to its last commit: checks that the files of that commit are
    /// there, and deletes those written since.
    pub fn recover(&self) -> Result<()> {
        let data = self.join(DATA);
        let Some((IgnoredAny, files)) = self.view.manifest_with_files()? else {
            return disk::remove(&self.join(PROGRESS));
        };
        files.check_lengths().into_iter().next().map_or(Ok(()), Err)?;
        let files = files.by_id;
        for name in disk::list(&data)? {
            let id = name.to_str().and_then(|name| name.parse().ok());
            if id.is_some_and(|id| !files.contains_key(&id)) {
                disk::remove(&data.join(name))?;
            }
        }
        self.next_id.store(
            files.keys().next_back().map_or(0, |last| last.saturating_add(1)),
            Ordering::Relaxed,
        );
        *self.committed() = files;
        disk::remove(&self.join(PROGRESS))
    }

    /// The files of the last commit.
    pub fn files(&self) -> Files {
        self.view.files(self.committed().clone())
    }

    pub fn create_file(&self) -> Result<DataWriter> {
        DataWriter::create(self.name_file(0))
    }

    /// A new file of `bytes` zeros, which comes into being when it is mapped or opened.
    pub fn name_file(&self, bytes: u64) -> DataFile {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        DataFile::new(id, self.view.data_path(id), bytes, false)
    }

    /// Makes `run` and `files` the state to which a crash falls back.
    pub fn commit(&self, run: &impl Serialize, files: Vec<DataFile>) -> Result<()> {
        let files: BTreeMap<_, _> = files.into_iter().map(|file| (file.id(), file)).collect();
        for file in files.values().filter(|file| !file.is_committed()) {
            disk::sync(file.path())?;
        }
        if !files.is_empty() {
            disk::sync(&self.join(DATA))?;
        }

        let lengths = files.values().map(|file| (file.id(), file.bytes())).collect();
        let manifest = self.join(MANIFEST);
        disk::write_file(&draft(&manifest), &envelope::seal(&Manifest { run, files: lengths }))?;
        disk::sync(&draft(&manifest))?;
        // From here until the folder is synced a crash may leave either manifest, so the files of
        // both must outlive an error.
        files.values().for_each(|file| file.set_committed(true));
        disk::rename(&draft(&manifest), &manifest)?;
        disk::create_folder(&self.join(DATA))?;
        disk::sync(self.view.path())?;

        let mut committed = self.committed();
        for file in committed.values().filter(|file| !files.contains_key(&file.id())) {
            file.set_committed(false);
        }
        *committed = files;
        Ok(())
    }

    /// Replaces the report that [`RunView::progress`] reads.
    pub fn publish(&self, progress: &impl Serialize) -> Result<()> {
        let path = self.join(PROGRESS);
        disk::write_file(&draft(&path), &envelope::seal(progress))?;
        disk::rename(&draft(&path), &path)
    }

    pub fn log(&self) -> Result<Log> {
        let path = self.join(LOG);
        Ok(Log { file: disk::open_to_append(&path)?, path })
    }

    /// Deletes a run whose last commit named no files. At every step, what is left still opens.
    pub fn delete(self) -> Result<()> {
        disk::remove_folder(&self.join(DATA))?;
        for names in [&[PROGRESS, MANIFEST, LOG][..], &[LOCK]] {
            disk::sync(self.view.path())?;
            for path in names.iter().map(|name| self.join(name)) {
                disk::remove(&draft(&path))?;
                disk::remove(&path)?;
            }
        }
        // With the lock gone, another process may already have moved in.
        let _ = disk::remove_folder(self.view.path());
        Ok(())
    }

    fn committed(&self) -> MutexGuard<'_, BTreeMap<u64, DataFile>> {
        self.committed.lock().expect("nothing panics under the lock")
    }

    fn join(&self, name: &str) -> PathBuf {
        self.view.path.join(name)
    }
}

/// The run's log, for people to read.
pub struct Log {
    file: File,
    path: PathBuf,
}

impl Log {
    /// Appends a line with the time. A log that cannot be written does not stop the run.
    pub fn line(&self, text: &str) {
        let now = humantime::format_rfc3339_seconds(SystemTime::now());
        let _ = disk::write(&self.file, format!("{now} {text}\n").as_bytes(), &self.path);
    }
}
