//! How a command ends: its failures, and its exit status.

use std::fmt;
use std::io;
use std::path::Path;

use super::signals::Stop;
use super::terminal::{say, with_flags};
use crate::{ErrorKind, RunDir, StopReason};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// The exit status. A command on several levels exits with the highest of theirs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exit(u8);

impl Exit {
    pub const YES: Self = Self(0);
    /// No solution, a refuted bound, or a failed check.
    pub const NO: Self = Self(1);
    const BAD_INPUT: Self = Self(2);
    /// Memory, disk or another process has failed, or a stored file is damaged.
    pub const FAILED: Self = Self(3);
    const INTERRUPTED: Self = Self(130);
    pub const STOPPED: Self = Self(143);

    pub fn of(yes: bool) -> Self {
        if yes { Self::YES } else { Self::NO }
    }

    pub fn after(reason: StopReason) -> Self {
        if reason == StopReason::Interrupt { Self::INTERRUPTED } else { Self::STOPPED }
    }

    pub fn code(self) -> u8 {
        self.0
    }
}

pub enum Failure {
    Library(crate::Error),
    Usage(String),
    Io(String),
    /// A result could not be written. The run that found it is kept.
    Undelivered(String),
    Stopped(StopReason),
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        match error.stop_reason() {
            Some(reason) => Self::Stopped(reason),
            None => Self::Library(error),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Library(error) => formatter.write_str(&with_flags(&error.to_string())),
            Self::Usage(message) | Self::Io(message) | Self::Undelivered(message) => {
                formatter.write_str(message)
            }
            Self::Stopped(reason) => reason.fmt(formatter),
        }
    }
}

impl Failure {
    pub fn io(action: &str, what: impl fmt::Display, cause: io::Error) -> Self {
        Self::Io(format!("cannot {action} {what}: {cause}"))
    }

    /// Prints the failure after the prefix `place`, and what the user can do next.
    pub fn report(&self, place: &str, stop: &Stop) -> Exit {
        let kind = match self {
            Self::Stopped(reason) => return stop.announce(*reason),
            Self::Library(error) => error.kind(),
            Self::Usage(_) => ErrorKind::InvalidInput,
            Self::Io(_) | Self::Undelivered(_) => ErrorKind::Io,
        };
        say(&format!("error: {place}{self}"));
        if let (Self::Library(error), ErrorKind::Damaged) = (self, kind) {
            error.path().into_iter().for_each(advise_on_damage);
        }
        match kind {
            ErrorKind::InvalidInput => Exit::BAD_INPUT,
            ErrorKind::Damaged | ErrorKind::Inconsistent => Exit::FAILED,
            _ => {
                stop.say_how_to_resume();
                Exit::FAILED
            }
        }
    }
}

fn advise_on_damage(file: &Path) {
    if let Some(run) = file.ancestors().find(|folder| RunDir::open(folder).is_ok()) {
        say(&format!(
            "`strata verify` lists the damaged files of {}. Restore them from a copy, or delete that folder and start the job again",
            run.display()
        ));
    }
}

/// Returns a [`Failure::Usage`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err(super::exit::Failure::Usage(format!($($message)*)))
    };
}
pub(crate) use refuse;
