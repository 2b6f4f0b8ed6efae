//! The public error type.

use std::path::Path;

use strata_core::error::{self, StopReason};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something failed. Its message names the place and the cause. Where an option would help, it
/// names that by its method, as in "give `max_depth()`".
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(#[from] error::Error);

/// What can be done about an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A puzzle, a state or an option is wrong, or does not fit the run directory.
    InvalidInput,
    /// A stored file is not what was written. Restore it, or start the job again.
    Damaged,
    /// A result failed a cross-check. That means faulty hardware or a bug, perhaps in a custom puzzle.
    Inconsistent,
    /// The job needs more memory or disk. It can be resumed with more.
    OutOfResources,
    /// A system call failed. The job can be resumed.
    Io,
    /// Another process of the run cannot be reached. All can be started again.
    ProcessLost,
    /// The job's token was cancelled. Its work is saved, and it can be resumed.
    Cancelled,
}

impl Error {
    /// Which kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        match &self.0 {
            error::Error::Input(_) => ErrorKind::InvalidInput,
            error::Error::Damaged { .. } => ErrorKind::Damaged,
            error::Error::Inconsistent(_) => ErrorKind::Inconsistent,
            error::Error::OutOfResources(_) => ErrorKind::OutOfResources,
            error::Error::Io { .. } if self.0.is_disk_full() => ErrorKind::OutOfResources,
            error::Error::Io { .. } => ErrorKind::Io,
            error::Error::Lost(_) => ErrorKind::ProcessLost,
            error::Error::Stopped(_) => ErrorKind::Cancelled,
        }
    }

    pub(super) fn into_inner(self) -> error::Error {
        self.0
    }

    /// Why the job was cancelled, if it was.
    pub fn stop_reason(&self) -> Option<StopReason> {
        if let error::Error::Stopped(reason) = self.0 { Some(reason) } else { None }
    }

    /// The file that is damaged, or on which a system call failed.
    pub fn path(&self) -> Option<&Path> {
        match &self.0 {
            error::Error::Damaged { path, .. } | error::Error::Io { path, .. } => Some(path),
            _ => None,
        }
    }
}

/// Returns an error of the kind [`ErrorKind::InvalidInput`], with a formatted message.
macro_rules! invalid {
    ($($message:tt)*) => {
        return Err(strata_core::error::Error::Input(format!($($message)*)).into())
    };
}
pub(super) use invalid;
