//! Serves a puzzle's tables: from those that are open, from the cache on disk, or by building them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use indicatif::BinaryBytes;

use super::distances;
use crate::error::{Error, Result};
use crate::machine::Resources;
use crate::machine::cancel::CancelToken;
use crate::space::{Builder, Ranked, Table, Tables};
use crate::store::TableCache;

/// The tables that have been opened and checked, by name. Clones share them.
#[derive(Clone, Default)]
pub struct OpenTables(Arc<Mutex<HashMap<String, Table>>>);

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
        let open = || self.open.0.lock().expect("nothing panics under the lock");
        if let Some(table) = open().get(name) {
            return Ok(Arc::clone(table));
        }
        let table = TableCache::new(self.resources.threads)?.get(name, bytes, self.cancel, |path| {
            if self.build_memory > self.resources.working_memory() {
                let least = Resources::memory_for(self.build_memory).div_ceil(1 << 20);
                return Err(Error::OutOfResources(format!(
                    "building the table {name} needs `memory()` {least}MiB; later runs need much less"
                )));
            }
            (self.say)(&format!("building {} ({}), once", path.display(), BinaryBytes(bytes as u64)));
            build(self.resources.threads, self.cancel)
        })?;
        Ok(Arc::clone(open().entry(name.into()).or_insert(Arc::new(table))))
    }

    fn distances(
        &self,
        name: &str,
        shift: u32,
        space: &dyn Fn() -> Box<dyn Ranked>,
    ) -> Result<Table> {
        let bytes = (space().ranks() >> shift) as usize;
        self.get(name, bytes, &|_, cancel| distances::build(space(), shift, self.resources, cancel))
    }
}
