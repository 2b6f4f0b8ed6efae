//! System calls that network file systems such as NFS and Lustre may lack. A run goes on without
//! them, and the user is told once which protection is missing.

use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use super::folder_of;

#[derive(Clone, Copy, PartialEq)]
pub enum Feature {
    Reserving,
    Locking,
    SyncingFolders,
}

/// Each feature that was found missing, with its warning until [`take_warnings`] has returned that.
static MISSING: Mutex<Vec<(Feature, Option<String>)>> = Mutex::new(Vec::new());

fn missing() -> MutexGuard<'static, Vec<(Feature, Option<String>)>> {
    MISSING.lock().expect("nothing panics under the lock")
}

impl Feature {
    fn consequence(self) -> &'static str {
        match self {
            Self::Reserving => {
                "cannot reserve disk space (fallocate). A full disk is then noticed only when it is \
                 written to, and may kill the process with SIGBUS; the run still resumes from its \
                 last checkpoint"
            }
            Self::Locking => {
                "has no file locks (flock). Nothing keeps a second process out of a run directory \
                 there, so do not start the same run twice at once"
            }
            Self::SyncingFolders => {
                "cannot sync folders (fsync). A power cut may then damage the latest checkpoint"
            }
        }
    }
}

/// The `result` of a call on `path` that needs `feature`, or `None` if the file system lacks it.
pub fn attempt<T>(feature: Feature, path: &Path, result: io::Result<T>) -> io::Result<Option<T>> {
    let unsupported = [libc::EOPNOTSUPP, libc::ENOTSUP, libc::ENOSYS, libc::ENOLCK, libc::EINVAL];
    match result {
        Err(error) if error.raw_os_error().is_some_and(|code| unsupported.contains(&code)) => {
            let mut missing = missing();
            if missing.iter().all(|(known, _)| *known != feature) {
                let folder = folder_of(path).display();
                let warning = format!("the file system of {folder} {}", feature.consequence());
                missing.push((feature, Some(warning)));
            }
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// The warnings that have come up since the last call.
pub fn take_warnings() -> Vec<String> {
    missing().iter_mut().filter_map(|(_, warning)| warning.take()).collect()
}
