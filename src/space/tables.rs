//! How a puzzle gets its pattern databases, without knowing where they are kept.

use std::sync::Arc;

use memmap2::Mmap;

use super::Ranked;
use crate::error::Result;
use crate::machine::cancel::CancelToken;
use crate::machine::memory::Mapped;

pub type Table = Arc<Mmap>;

/// Builds a table with the given number of threads, unless it is cancelled.
pub type Builder<'a> = dyn Fn(usize, &CancelToken) -> Result<Mapped<u8>> + 'a;

pub trait Tables {
    /// The table `name` of `bytes` bytes. If it is not cached yet, `build` makes it. A name must
    /// change whenever the contents do.
    fn get(&self, name: &str, bytes: usize, build: &Builder) -> Result<Table>;

    /// The pattern database `name`, compressed to one byte for each `1 << shift` consecutive ranks
    /// of a space. The byte is the minimum distance among those ranks.
    fn distances(
        &self,
        name: &str,
        shift: u32,
        space: &dyn Fn() -> Box<dyn Ranked>,
    ) -> Result<Table>;
}
