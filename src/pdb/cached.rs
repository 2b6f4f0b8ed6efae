//! Serves a puzzle's tables: from those that are open, from the cache on disk, or by building them.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use indicatif::BinaryBytes;

use super::distances;
use crate::error::{Error, Result};
use crate::machine::Resources;
use crate::machine::cancel::CancelToken;
use crate::machine::memory::Mapped;
use crate::space::{Builder, Memo, Ranked, Rows, Table, Tables, TreeTables};
use crate::store::{Entry, TableCache};

/// A smaller table of a search tree is built in a moment, and is not cached.
const MIN_CACHED_BYTES: usize = 1 << 20;

/// What one job leaves for the next. Clones share it.
#[derive(Clone, Default)]
pub struct OpenTables {
    /// The tables that have been mapped and checked, by name.
    mapped: Arc<Mutex<HashMap<String, Table>>>,
    pub memo: Memo,
}

pub struct CachedTables<'a, Say> {
    pub open: &'a OpenTables,
    /// The memory needed to build the tables. `resources` must have this much if a table is not
    /// cached.
    pub build_memory: u64,
    pub resources: Resources,
    pub cancel: &'a CancelToken,
    /// Tells the user that a table is being built.
    pub say: Say,
}

impl<Say: Fn(&str)> Tables for CachedTables<'_, Say> {
    fn get(&self, name: &str, bytes: usize, build: &Builder) -> Result<Table> {
        let open = || self.open.mapped.lock().expect("nothing panics under the lock");
        if let Some(table) = open().get(name) {
            return Ok(Arc::clone(table));
        }
        let table = TableCache::new(self.resources.threads)?.get(name, bytes, self.cancel, |path| {
            if self.build_memory > self.resources.working_memory() {
                let least = self.resources.mebibytes_for(self.build_memory);
                return Err(Error::OutOfResources(format!(
                    "building the table {name} needs `memory()` {least}MiB; later runs need much less"
                )));
            }
            self.announce(path, bytes);
            build(self.resources.threads, self.cancel)
        })?;
        Ok(Arc::clone(open().entry(name.into()).or_insert(Arc::new(table))))
    }

    fn distances(&self, name: &str, space: &dyn Fn() -> Box<dyn Ranked>) -> Result<Table> {
        let bytes = space().ranks() as usize;
        self.get(name, bytes, &|_, cancel| distances::bytes(space(), self.resources, cancel))
    }
}

impl<Say: Fn(&str)> CachedTables<'_, Say> {
    fn announce(&self, path: &Path, bytes: usize) {
        (self.say)(&format!("building {} ({}), once", path.display(), BinaryBytes(bytes as u64)));
    }

    /// A search can do without the cache, so a failure to use it is only reported.
    fn optional<T>(&self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error @ Error::Stopped(_)) => Err(error),
            Err(error) => {
                (self.say)(&format!("the table is not cached: {error}"));
                Ok(None)
            }
            Ok(value) => Ok(Some(value)),
        }
    }

    fn read_or_build(&self, name: &str, bytes: usize, build: &Builder) -> Result<Mapped<u8>> {
        let build = || build(self.resources.threads, self.cancel);
        if bytes < MIN_CACHED_BYTES {
            return build();
        }
        let read = |cache: &TableCache| cache.read(name, bytes, self.cancel);
        let found = TableCache::new(self.resources.threads)
            .and_then(|cache| Ok((cache.find_or_reserve(name, bytes, self.cancel, read)?, cache)));
        match self.optional(found)? {
            Some((Entry::Found(table), _)) => Ok(table),
            Some((Entry::Reserved(reservation), cache)) => {
                self.announce(&reservation.path, bytes);
                let table = build()?;
                self.optional(cache.store(reservation, &table))?;
                Ok(table)
            }
            None => build(),
        }
    }
}

impl<Say: Fn(&str)> TreeTables for CachedTables<'_, Say> {
    fn memo(&self) -> &Memo {
        &self.open.memo
    }

    fn is_cached(&self, name: &str) -> bool {
        TableCache::new(1).is_ok_and(|cache| cache.has(name))
    }

    fn resident(&self, name: &str, bytes: usize, build: &Builder) -> Result<Table> {
        self.read_or_build(name, bytes, build)?.into_read_only().map(Arc::new)
    }

    fn second_bits(&self, name: &str, space: &dyn Fn() -> Box<dyn Rows>) -> Result<Table> {
        let bytes = 8 * space().layout().words(0) as usize;
        self.resident(name, bytes, &|_, cancel| {
            distances::second_bits(space(), self.resources, cancel)
        })
    }
}
