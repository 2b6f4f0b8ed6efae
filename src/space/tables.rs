//! How a puzzle gets its pattern databases, without knowing where they are kept.

use std::sync::Arc;

use memmap2::Mmap;

use super::{Memo, Ranked, Rows};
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

    /// The pattern database `name`, with a byte for the distance of each rank of a space.
    fn distances(&self, name: &str, space: &dyn Fn() -> Box<dyn Ranked>) -> Result<Table>;
}

/// The tables of search trees. They are read into memory, where huge pages make look-ups faster, and
/// only the [`Memo`] keeps them.
pub trait TreeTables {
    fn memo(&self) -> &Memo;

    fn is_cached(&self, name: &str) -> bool;

    /// Like [`Tables::get`].
    fn resident(&self, name: &str, bytes: usize, build: &Builder) -> Result<Table>;

    /// The table `name`, with the second-lowest bit of the distance of each bit of a space.
    fn second_bits(&self, name: &str, space: &dyn Fn() -> Box<dyn Rows>) -> Result<Table>;
}
