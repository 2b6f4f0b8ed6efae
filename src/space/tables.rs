//! How a puzzle gets its pattern databases, without knowing where they are kept.

use std::sync::Arc;

use memmap2::Mmap;

use super::Ranked;
use crate::error::Result;
use crate::machine::cancel::CancelToken;
use crate::machine::memory::Mapped;

pub type Table = Arc<Mmap>;

/// Builds a table on so many threads, unless it is cancelled.
pub type Builder<'a> = dyn Fn(usize, &CancelToken) -> Result<Mapped<u8>> + 'a;

pub trait Tables {
    /// The table `name` of `bytes` bytes. If it is not kept yet, `build` makes it. A name must change
    /// whenever the contents do.
    fn get(&self, name: &str, bytes: usize, build: &Builder) -> Result<Table>;

    /// The table `name`, which has a byte for each `1 << shift` consecutive ranks of a space: the
    /// least distance among them.
    fn distances(
        &self,
        name: &str,
        shift: u32,
        space: &dyn Fn() -> Box<dyn Ranked>,
    ) -> Result<Table>;
}
