//! What this process has asked of the disk, as the system counts it.

use std::fmt;

use indicatif::BinaryBytes;
use serde::{Deserialize, Serialize};
use sysinfo::ProcessRefreshKind;

/// Reads that the page cache answers do not count. Writes count even if their file is deleted before
/// they reach the disk.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    pub read: u64,
    pub written: u64,
}

impl Traffic {
    /// Since the process began, or none if the system does not tell.
    pub fn so_far() -> Self {
        let usage =
            super::of_process(ProcessRefreshKind::nothing().with_disk_usage(), |_, process| {
                process.disk_usage()
            });
        usage.map_or(Self::default(), |usage| Self {
            read: usage.total_read_bytes,
            written: usage.total_written_bytes,
        })
    }

    /// Adds what has come since the `last` reading, and brings that up to date.
    pub fn add_since(&mut self, last: &mut Self) {
        let now = Self::so_far();
        self.read = self.read.saturating_add(now.read.saturating_sub(last.read));
        self.written = self.written.saturating_add(now.written.saturating_sub(last.written));
        *last = now;
    }
}

impl fmt::Display for Traffic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "read {} and written {}",
            BinaryBytes(self.read),
            BinaryBytes(self.written)
        )
    }
}
