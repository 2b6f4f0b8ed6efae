//! Tables that are built once and kept in the user's cache folder.
//!
//! A file is the table's bytes, a CRC-32 for each chunk of them, its name, and a tag with the
//! format version.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::BinaryBytes;
use memmap2::Mmap;
use strata_core::error::{Context, Error, Result, refuse};
use strata_core::machine::cancel::CancelToken;
use strata_core::machine::memory::{self, Mapped};
use strata_core::machine::threads;

use super::{disk, places};

const TAG: &[u8; 16] = b"strata-table v1\n";

/// The bytes under one checksum: enough pieces for all threads to check a table together.
const CHUNK: usize = 4 << 20;

/// How often a process that waits for another to build a table looks again.
const LOCK_POLL: Duration = Duration::from_millis(20);

fn draft(table: &Path) -> PathBuf {
    table.with_added_extension("strata-part")
}

pub enum Entry<T> {
    Found(T),
    Reserved(Reservation),
}

pub struct Reservation {
    pub path: PathBuf,
    draft: PathBuf,
    bytes: usize,
    _lock: disk::Lock,
}

pub struct TableCache {
    folder: PathBuf,
    threads: usize,
}

impl TableCache {
    pub fn new(threads: usize) -> Result<Self> {
        Ok(Self { folder: places::tables()?, threads })
    }

    /// The table `name` of `bytes` bytes. If it is missing or damaged, `build` makes it, and other
    /// processes that want it wait.
    pub fn get<T: Deref<Target = [u8]>>(
        &self,
        name: &str,
        bytes: usize,
        cancel: &CancelToken,
        build: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<Mmap> {
        let path = self.folder.join(name);
        match self.find_or_reserve(name, bytes, cancel, |cache| cache.load(&path, bytes))? {
            Entry::Found(table) => return Ok(table),
            Entry::Reserved(reservation) => self.store(reservation, &build(&path)?)?,
        }
        self.load(&path, bytes)?.ok_or_else(|| Error::damaged(&path, "it does not read back"))
    }

    /// What `find` gives, if need be once another process has built the table. Otherwise the right to
    /// store it, while the others wait.
    pub fn find_or_reserve<T>(
        &self,
        name: &str,
        bytes: usize,
        cancel: &CancelToken,
        find: impl Fn(&Self) -> Result<Option<T>>,
    ) -> Result<Entry<T>> {
        let path = self.folder.join(name);
        if let Some(table) = find(self)? {
            return Ok(Entry::Found(table));
        }
        disk::create_folder(&self.folder)?;
        let lock = loop {
            if let Some(lock) = disk::try_lock(&path.with_added_extension("lock"))? {
                break lock;
            }
            cancel.check()?;
            std::thread::sleep(LOCK_POLL);
        };
        if let Some(table) = find(self)? {
            return Ok(Entry::Found(table));
        }

        let draft = if lock.is_enforced {
            disk::remove(&path)?;
            draft(&path)
        } else {
            // Others may be building the same table, so each needs a draft of its own.
            let unique = RandomState::new().hash_one(std::process::id());
            draft(&path.with_added_extension(format!("{unique:016x}")))
        };
        disk::remove(&draft)?;
        let free = disk::free_space(&self.folder)?;
        if free < bytes as u64 {
            let (size, free) = (BinaryBytes(bytes as u64), BinaryBytes(free));
            let path = path.display();
            let remedy = "set STRATA_CACHE to a folder with more free space";
            return Err(Error::OutOfResources(format!(
                "{path} needs {size} and {free} are free; {remedy}"
            )));
        }
        Ok(Entry::Reserved(Reservation { path, draft, bytes, _lock: lock }))
    }

    pub fn store(&self, reservation: Reservation, table: &[u8]) -> Result<()> {
        let Reservation { path, draft, bytes, .. } = &reservation;
        assert_eq!(table.len(), *bytes);
        // No sync is needed: a table that a power cut tears fails its checksums and is built again.
        let file = disk::create(draft)?;
        let written = disk::write(&file, table, draft)
            .and_then(|()| disk::write(&file, &self.trailer(path, table)?, draft))
            .and_then(|()| disk::close(file, draft))
            .and_then(|()| disk::rename(draft, path));
        written.inspect_err(|_| drop(disk::remove(draft)))
    }

    /// True if there is a file of this name, which may be damaged.
    pub fn has(&self, name: &str) -> bool {
        disk::is_file(&self.folder.join(name))
    }

    /// A copy in memory of the table `name`, unless that is missing or damaged.
    pub fn read(
        &self,
        name: &str,
        bytes: usize,
        cancel: &CancelToken,
    ) -> Result<Option<Mapped<u8>>> {
        let path = self.folder.join(name);
        let mut stored = trailer(&path, &vec![[0; 4]; bytes.div_ceil(CHUNK)]);
        if disk::length(&path)? != Some((bytes + stored.len()) as u64) {
            return Ok(None);
        }
        disk::read_at(&path, bytes as u64, &mut stored)?;
        let mut table = Mapped::zeroed(bytes)?;
        let checksums =
            threads::map(self.threads, table.chunks_mut(CHUNK).enumerate(), |(at, chunk)| {
                cancel.check()?;
                disk::read_at(&path, (at * CHUNK) as u64, chunk)?;
                Ok(crc32fast::hash(chunk).to_le_bytes())
            })?;
        Ok((trailer(&path, &checksums) == stored).then_some(table))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The size of each table by its name, with any half-written one. Other files are not listed.
    pub fn list(&self) -> Result<BTreeMap<String, u64>> {
        let mut tables = BTreeMap::new();
        for name in disk::list(&self.folder)? {
            let Some(name) = name.to_str().map(|name| name.trim_end_matches(".strata-part")) else {
                continue;
            };
            let (path, mut tag) = (self.folder.join(name), [0; TAG.len()]);
            let whole = disk::length(&path)?.filter(|&bytes| {
                disk::read_at(&path, bytes.saturating_sub(TAG.len() as u64), &mut tag).is_ok()
                    && tag == *TAG
            });
            let draft = disk::length(&draft(&path))?;
            tables.extend(
                whole
                    .into_iter()
                    .chain(draft)
                    .reduce(u64::saturating_add)
                    .map(|bytes| (name.to_owned(), bytes)),
            );
        }
        Ok(tables)
    }

    /// Deletes a table that [`list`](Self::list) names. A job that has it open keeps it until it ends.
    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.folder.join(name);
        let Some(_lock) = disk::try_lock(&path.with_added_extension("lock"))? else {
            refuse!("{} is being built by another process", path.display());
        };
        disk::remove(&draft(&path)).and_then(|()| disk::remove(&path))
    }

    fn load(&self, path: &Path, bytes: usize) -> Result<Option<Mmap>> {
        let Some(file) = disk::open(path)? else { return Ok(None) };
        let whole = memory::map_table(&file, None).context("map", path)?;
        match whole.split_at_checked(bytes) {
            Some((table, trailer)) if self.trailer(path, table)? == trailer => {
                memory::map_table(&file, Some(bytes)).context("map", path).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn trailer(&self, path: &Path, table: &[u8]) -> Result<Vec<u8>> {
        let checksum = |chunk| Ok(crc32fast::hash(chunk).to_le_bytes());
        Ok(trailer(path, &threads::map(self.threads, table.chunks(CHUNK), checksum)?))
    }
}

fn trailer(path: &Path, checksums: &[[u8; 4]]) -> Vec<u8> {
    [checksums.as_flattened(), path.file_name().unwrap_or_default().as_encoded_bytes(), TAG]
        .concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_built_once_and_again_after_damage() {
        let folder = tempfile::tempdir().unwrap();
        let cache = TableCache { folder: folder.path().to_owned(), threads: 2 };
        let contents: Vec<u8> = (0..CHUNK + 5).map(|i| (i % 251) as u8).collect();
        let was_built = || {
            let mut built = false;
            let table = cache.get("table", contents.len(), &CancelToken::new(), |_| {
                built = true;
                Ok(&contents[..])
            });
            assert!(*table.unwrap() == contents);
            built
        };
        assert!(was_built());
        assert!(!was_built());
        let read = || cache.read("table", contents.len(), &CancelToken::new()).unwrap();
        assert!(*read().unwrap() == contents);

        let path = folder.path().join("table");
        let damages: [fn(&mut Vec<u8>); 3] =
            [|bytes| bytes[CHUNK + 1] ^= 4, |bytes| bytes.truncate(CHUNK + 5), Vec::clear];
        for damage in damages {
            let mut bytes = std::fs::read(&path).unwrap();
            damage(&mut bytes);
            std::fs::write(&path, bytes).unwrap();
            assert!(read().is_none() && was_built());
        }
    }
}
