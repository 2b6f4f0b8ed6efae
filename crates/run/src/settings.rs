//! The options that a run remembers.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What may change between the sessions of a run. `None` is the default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub max_depth: Option<u32>,
    pub memory: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disk: Option<u64>,
    pub threads: Option<usize>,
    pub checkpoint_every: Option<Duration>,
}

impl Settings {
    /// These settings, with `earlier` ones where none is given.
    pub fn or(self, earlier: Self) -> Self {
        Self {
            max_depth: self.max_depth.or(earlier.max_depth),
            memory: self.memory.or(earlier.memory),
            disk: self.disk.or(earlier.disk),
            threads: self.threads.or(earlier.threads),
            checkpoint_every: self.checkpoint_every.or(earlier.checkpoint_every),
        }
    }
}
