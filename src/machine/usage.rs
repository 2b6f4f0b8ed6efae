//! What this process has asked of the disk, as the system counts it, and of the network.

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
    /// To the other processes of the run.
    pub sent: u64,
}

impl Traffic {
    /// Since the process began. The disk's is none if the system does not tell.
    pub fn so_far(sent: u64) -> Self {
        let usage =
            super::of_process(ProcessRefreshKind::nothing().with_disk_usage(), |_, process| {
                process.disk_usage()
            });
        let (read, written) =
            usage.map_or((0, 0), |usage| (usage.total_read_bytes, usage.total_written_bytes));
        Self { read, written, sent }
    }

    /// Adds what has come since the `last` reading, and brings that up to date.
    pub fn add_since(&mut self, last: &mut Self, now: Self) {
        let add = |sum: u64, now: u64, last: u64| sum.saturating_add(now.saturating_sub(last));
        self.read = add(self.read, now.read, last.read);
        self.written = add(self.written, now.written, last.written);
        self.sent = add(self.sent, now.sent, last.sent);
        *last = now;
    }
}

impl fmt::Display for Traffic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [read, written, sent] = [self.read, self.written, self.sent].map(BinaryBytes);
        match self.sent {
            0 => write!(formatter, "read {read} and written {written}"),
            _ => {
                write!(formatter, "read {read}, written {written} and sent {sent} in this process")
            }
        }
    }
}
