//! Everything that can go wrong, sorted by what the user can do about it.

use std::io;
use std::path::{Path, PathBuf};

use crate::machine::stop::Cause;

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
    NoRoom(String),
    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    /// Another process of the run cannot be reached.
    #[error("{0}")]
    Lost(String),
    /// The user asked for a stop, and the work so far is saved.
    #[error("{0}")]
    Stopped(Cause),
    /// A checkpoint is due. This goes no further than the layer loop, which commits and calls again.
    #[error("the search paused for a checkpoint")]
    Paused,
}

impl Error {
    pub fn damaged(path: &Path, cause: impl ToString) -> Self {
        Self::Damaged { path: path.to_owned(), cause: cause.to_string() }
    }

    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Damaged { .. } | Self::Inconsistent(_) => 1,
            Self::Input(_) => 2,
            Self::NoRoom(_) | Self::Io { .. } | Self::Lost(_) | Self::Paused => 3,
            Self::Stopped(cause) => cause.exit_status(),
        }
    }

    /// Whether a run that ends with this can go on later.
    pub fn is_resumable(&self) -> bool {
        self.exit_status() >= 3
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
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::error::Error::Input(format!($($message)*)))
    };
}
pub(crate) use refuse;
