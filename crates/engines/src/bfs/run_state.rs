//! What a checkpoint holds beside the engine's own state.

use serde::{Deserialize, Serialize};
use strata_core::layer_table::LayerTable;
use strata_core::machine::usage::Usage;

/// What a checkpoint records of a search.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunState<C> {
    pub table: LayerTable,
    /// The engine's state at some point after the table's last layer. Without it, a search starts
    /// from depth 0.
    pub checkpoint: Option<C>,
    pub usage: Usage,
    /// Whether the layers are done, and the work that follows them is not.
    #[serde(rename = "counting_keys")]
    pub is_finishing: bool,
}

impl<C> Default for RunState<C> {
    fn default() -> Self {
        Self {
            table: LayerTable::default(),
            checkpoint: None,
            usage: Usage::default(),
            is_finishing: false,
        }
    }
}

impl<C> RunState<C> {
    /// Whether a search that stops after `max_depth` has nothing left to do.
    pub fn is_done(&self, max_depth: Option<u32>) -> bool {
        self.table.reaches(max_depth) && !self.is_finishing
    }
}
