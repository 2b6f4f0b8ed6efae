//! Everything that can go wrong, sorted by what the user can do about it.
//!
//! A message names an option by its method in the public API, as in "give `max_depth()`". The command
//! line replaces those by its flags.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad usage or input. The message names the place and the cause.
    #[error("{0}")]
    Input(String),
    /// A stored file is not what was written.
    #[error("{} is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    /// A result failed a cross-check, so it must not be reported.
    #[error("{0}; this points to faulty hardware or to a bug in Strata")]
    Inconsistent(String),
    /// The job needs more memory or disk than it has.
    #[error("{0}")]
    OutOfResources(String),
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    /// Another process of the run cannot be reached.
    #[error("{0}")]
    Lost(String),
    /// The user asked for a stop, and the work so far is saved.
    #[error("{0}")]
    Stopped(#[from] StopReason),
}

/// Why a job was cancelled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum StopReason {
    /// The program called [`CancelToken::cancel`](crate::machine::cancel::CancelToken::cancel).
    #[error("cancelled")]
    Cancelled,
    /// SIGINT, which Ctrl-C sends.
    #[error("stopped by SIGINT")]
    Interrupt,
    /// SIGTERM.
    #[error("stopped by SIGTERM")]
    Terminate,
    /// SIGHUP.
    #[error("stopped by SIGHUP")]
    Hangup,
    /// SIGUSR1 or SIGUSR2.
    #[error("stopped by SIGUSR1 or SIGUSR2")]
    UserSignal,
    /// The token's time limit is near.
    #[error("stopped at the time limit")]
    TimeLimit,
}

impl Error {
    pub fn damaged(path: &Path, cause: impl ToString) -> Self {
        Self::Damaged { path: path.to_owned(), cause: cause.to_string() }
    }

    pub fn is_disk_full(&self) -> bool {
        let kinds = [io::ErrorKind::StorageFull, io::ErrorKind::QuotaExceeded];
        matches!(self, Self::Io { source, .. } if kinds.contains(&source.kind()))
    }
}

/// Adds the action and the path to an I/O error.
pub trait Context<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { action, path: path.to_owned(), source })
    }
}

/// Returns an [`Error::Input`] with a formatted message.
#[macro_export]
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::error::Error::Input(format!($($message)*)))
    };
}
pub use refuse;
