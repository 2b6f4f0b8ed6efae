//! What Strata keeps on disk: run directories and cached tables. `docs/internals/storage.md` has the formats.
//!
//! Invariants:
//!
//! - What the manifest relies on is synced, and is not changed or deleted until a later manifest is
//!   durable. That is every file that it names.
//! - Every such byte is covered by a checksum that leads back to the manifest.
//! - Every system call on a path goes through `disk.rs`.

mod cache;
mod collection;
mod data;
mod direct;
mod disk;
mod draft;
mod envelope;
#[cfg(any(test, feature = "testing"))]
pub mod fake;
mod folder;
mod lock;
mod places;
mod run;
mod support;
mod view;

pub use cache::{Entry, TableCache};
pub use collection::{CollectionDir, level_path};
pub use data::{DataFile, DataReader, DataWriter, Files};
pub use direct::{BLOCK_BYTES, DirectWriter, blocks_around};
pub use disk::{Lock, free_space, usage};
pub use draft::Draft;
pub use envelope::{seal, unseal};
pub use folder::budget_for;
pub use lock::{Owner, forget_inherited_locks};
pub use places::{
    available_disk, default_entries, default_path, default_run, is_default_run, plain_name,
};
pub use run::{Log, RunDir};
pub use support::take_warnings;
pub use view::RunView;

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &std::path::Path) -> &std::path::Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref())
}
