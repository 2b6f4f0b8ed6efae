//! Serves a puzzle's tables from the cache, within the job's memory.

use indicatif::BinaryBytes;
use memmap2::Mmap;

use crate::engine::dense;
use crate::error::{Error, Result};
use crate::machine::Resources;
use crate::machine::memory::Mapped;
use crate::puzzles::{TableNeeds, Tables};
use crate::space::Ranked;
use crate::store::TableCache;

pub struct CachedTables<Say> {
    pub needs: TableNeeds,
    pub resources: Resources,
    /// Tells the user of a wait.
    pub say: Say,
}

impl<Say: Fn(&str)> Tables for CachedTables<Say> {
    fn get(
        &self,
        name: &str,
        bytes: usize,
        build: &dyn Fn(usize) -> Result<Mapped<u8>>,
    ) -> Result<Mmap> {
        TableCache::new(self.resources.threads)?.get(name, bytes, |path| {
            if self.needs.build_memory > self.resources.working_memory() {
                let least = Resources::memory_for(self.needs.build_memory).div_ceil(1 << 20);
                return Err(Error::NoRoom(format!(
                    "building the table {name} needs --memory {least}MiB; later runs need much less"
                )));
            }
            (self.say)(&format!(
                "building {} ({}), once",
                path.display(),
                BinaryBytes(bytes as u64)
            ));
            build(self.resources.threads)
        })
    }

    fn distances(
        &self,
        name: &str,
        shift: u32,
        space: &dyn Fn() -> Box<dyn Ranked>,
    ) -> Result<Mmap> {
        let bytes = (space().ranks() >> shift) as usize;
        self.get(name, bytes, &|threads| dense::distances(space(), shift, threads))
    }
}
