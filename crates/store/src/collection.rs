//! The folder of a collection. It holds a run `level-N` for each item that is kept, and a folder of its
//! own with a record of the command, copies of the input files, and the results of the pass so far.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use strata_core::error::{Context, Error, Result, refuse};

use super::{Lock, RunView, disk, envelope, folder_of};

pub(super) const OWN_FOLDER: &str = "collection";
const LOCK: &str = "strata.lock";
const RECORD: &str = "record.json";
const RESULTS: &str = "results.jsonl";
const INPUT: &str = "input-";
const LEVEL: &str = "level-";

/// The most work that a power cut may lose. A quicker collection never waits for the disk.
const MAX_UNSYNCED: Duration = Duration::from_secs(1);

/// So much is read of what follows the last whole result.
const MAX_LINE_BYTES: u64 = 1 << 20;

pub fn level_path(collection: &Path, level: u32) -> PathBuf {
    collection.join(format!("{LEVEL}{level}"))
}

fn own_path(collection: &Path, name: &str) -> PathBuf {
    collection.join(OWN_FOLDER).join(name)
}

/// The folder of a collection that this process has to itself.
pub struct CollectionDir {
    path: PathBuf,
    _lock: Lock,
    /// When the results were last synced, and whether the other files have been.
    synced: Instant,
    is_record_synced: bool,
}

impl CollectionDir {
    /// Refuses a folder that holds anything but a collection.
    pub fn check(path: &Path) -> Result<()> {
        let is_own = |name: &std::ffi::OsString| {
            name == OWN_FOLDER || name.to_string_lossy().starts_with(LEVEL)
        };
        if disk::is_file(path) || !disk::list(path)?.iter().all(is_own) {
            refuse!(
                "{} holds more than the runs of a collection; choose another `directory()`",
                path.display()
            );
        }
        Ok(())
    }

    pub fn is_at(path: &Path) -> bool {
        disk::is_file(&own_path(path, LOCK))
            || Self::levels(path).is_ok_and(|levels| !levels.is_empty())
    }

    /// The levels that have a run, ascending.
    pub fn levels(path: &Path) -> Result<Vec<u32>> {
        let level = |name: std::ffi::OsString| name.to_str()?.strip_prefix(LEVEL)?.parse().ok();
        let mut levels: Vec<u32> = disk::list(path)?.into_iter().filter_map(level).collect();
        levels.retain(|&level| RunView::new(&level_path(path, level)).is_run());
        levels.sort_unstable();
        Ok(levels)
    }

    pub fn is_in_use(path: &Path) -> Result<bool> {
        let lock = own_path(path, LOCK);
        Ok(disk::is_file(&lock) && disk::share(&lock)?.is_none())
    }

    pub fn record<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
        let path = own_path(path, RECORD);
        disk::read_file(&path)?.map(|bytes| envelope::unseal(&bytes, &path)).transpose()
    }

    /// Where the copy of the input file with this `hash` is.
    pub fn input_path(path: &Path, hash: &str) -> PathBuf {
        own_path(path, &format!("{INPUT}{hash}"))
    }

    /// Hands `take` each whole result with its place in the file, and returns where the last one
    /// ends. What follows a damaged result is left out, and is only work to do again.
    pub fn read_results<T: DeserializeOwned>(
        path: &Path,
        mut take: impl FnMut(u64, T),
    ) -> Result<u64> {
        let path = own_path(path, RESULTS);
        let Some(file) = disk::open(&path)? else { return Ok(0) };
        let (mut reader, mut line, mut offset) = (BufReader::new(file), Vec::new(), 0);
        while reader.read_until(b'\n', &mut line).context("read", &path)? > 0
            && line.ends_with(b"\n")
            && let Ok(result) = envelope::unseal(&line, &path)
        {
            take(offset, result);
            offset += line.len() as u64;
            line.clear();
        }
        Ok(offset)
    }

    /// Fails if a result is damaged. A crash may have cut the last one short, which does no harm.
    pub fn check_results(path: &Path) -> Result<()> {
        let end = Self::read_results(path, |_, IgnoredAny| {})?;
        let path = own_path(path, RESULTS);
        let mut rest = vec![
            0;
            disk::length(&path)?.unwrap_or(0).saturating_sub(end).min(MAX_LINE_BYTES)
                as usize
        ];
        if !rest.is_empty() {
            disk::read_at(&path, end, &mut rest)?;
        }
        if rest.contains(&b'\n') {
            Err(Error::damaged(&path, "a checksum does not match"))
        } else {
            Ok(())
        }
    }

    /// The result at a place that [`read_results`](Self::read_results) has given.
    pub fn result_at<T: DeserializeOwned>(path: &Path, offset: u64) -> Result<T> {
        let (path, mut line) = (own_path(path, RESULTS), Vec::new());
        let read = |mut file: File| {
            std::io::Seek::seek(&mut file, std::io::SeekFrom::Start(offset))?;
            BufReader::new(file).read_until(b'\n', &mut line)
        };
        disk::open(&path)?.map(read).transpose().context("read", &path)?;
        envelope::unseal(&line, &path)
    }

    /// Creates or opens the folder and locks it, or returns `None` if another process holds it.
    pub fn lock(path: &Path) -> Result<Option<Self>> {
        disk::create_unsynced_folder(path)?;
        disk::create_unsynced_folder(&path.join(OWN_FOLDER))?;
        let lock = disk::try_lock(&own_path(path, LOCK))?;
        Ok(lock.map(|lock| Self {
            path: path.to_owned(),
            _lock: lock,
            synced: Instant::now(),
            is_record_synced: false,
        }))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Stores an input file: its `contents` if they are given, and otherwise the file at `source`.
    pub fn store_input(&self, hash: &str, source: &Path, contents: Option<&[u8]>) -> Result<()> {
        let (place, draft) =
            (Self::input_path(&self.path, hash), own_path(&self.path, "input.new"));
        if disk::same_file(source, &place) {
            return Ok(());
        }
        contents
            .map_or_else(|| disk::copy(source, &draft), |bytes| disk::write_file(&draft, bytes))?;
        disk::rename(&draft, &place)
    }

    /// Replaces the record, and deletes the input files other than those with these `hashes`.
    pub fn set_record(&mut self, record: &impl Serialize, hashes: &[String]) -> Result<()> {
        let draft = own_path(&self.path, "record.new");
        disk::write_file(&draft, &envelope::seal(record))?;
        disk::rename(&draft, &own_path(&self.path, RECORD))?;
        self.is_record_synced = false;
        self.remove_files(|name| {
            name.strip_prefix(INPUT).is_some_and(|hash| !hashes.iter().any(|own| own == hash))
        })
    }

    /// Begins a pass, or continues one after so many `bytes` of its results.
    pub fn begin_pass(&self, bytes: u64) -> Result<()> {
        let path = own_path(&self.path, RESULTS);
        disk::truncate(&disk::open_to_append(&path)?, bytes, &path)
    }

    /// True if a pass has begun at `path`, and has not come to its last item.
    pub fn has_open_pass(path: &Path) -> bool {
        disk::is_file(&own_path(path, RESULTS))
    }

    /// Appends a result, and returns its size.
    pub fn add_result(&mut self, result: &impl Serialize) -> Result<u64> {
        let (path, mut line) = (own_path(&self.path, RESULTS), envelope::seal(result));
        line.push(b'\n');
        let file = disk::open_to_append(&path)?;
        disk::write(&file, &line, &path)?;
        disk::close(file, &path)?;
        if self.synced.elapsed() >= MAX_UNSYNCED {
            self.sync()?;
        }
        Ok(line.len() as u64)
    }

    /// Makes all of the collection's own files durable.
    pub fn sync(&mut self) -> Result<()> {
        let own = self.path.join(OWN_FOLDER);
        for name in
            disk::list(&own)?.into_iter().filter(|name| !self.is_record_synced || name == RESULTS)
        {
            disk::sync(&own.join(name))?;
        }
        disk::sync(&own)?;
        if !self.is_record_synced {
            disk::sync(&self.path)?;
            disk::sync(folder_of(&self.path))?;
        }
        (self.synced, self.is_record_synced) = (Instant::now(), true);
        Ok(())
    }

    /// Deletes the results, so that the next pass begins with the first item.
    pub fn end_pass(&self) -> Result<()> {
        disk::remove(&own_path(&self.path, RESULTS))
    }

    /// Deletes the collection's own files, and its folder if that is all.
    pub fn delete(&self) -> Result<()> {
        self.end_pass()?;
        self.remove_files(|name| name != LOCK)?;
        disk::remove(&own_path(&self.path, LOCK))?;
        // Once the lock file is gone, another process may already be using the folder.
        let _ = disk::remove_folder(&self.path.join(OWN_FOLDER))
            .and_then(|()| disk::remove_folder(&self.path));
        Ok(())
    }

    fn remove_files(&self, is_unwanted: impl Fn(&str) -> bool) -> Result<()> {
        let own = self.path.join(OWN_FOLDER);
        let mut names =
            disk::list(&own)?.into_iter().filter(|name| is_unwanted(&name.to_string_lossy()));
        names.try_for_each(|name| disk::remove(&own.join(name)))
    }
}
