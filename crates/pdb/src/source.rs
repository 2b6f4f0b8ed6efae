//! The sets of pattern databases among which IDA* chooses.

use strata_core::error::Result;
use strata_core::space::SearchTree;

use crate::tables::Tables;

/// A puzzle's trees, with a choice among sets of pattern databases. Those are numbered from 0, the
/// smallest first.
pub trait TreeSource {
    /// The name of the heuristic.
    fn heuristic(&self) -> &'static str;

    /// True if IDA* is expected to be faster than a breadth-first search, and is sure to end.
    fn is_preferred(&self) -> bool;

    /// True if so many paths meet again that a BFS lists the shortest solutions far sooner than IDA* would.
    fn repeats_states(&self) -> bool {
        false
    }

    /// About how long a shortest solution of a random state is, if that is known.
    fn typical_length(&self) -> Option<f64> {
        None
    }

    /// Is equal for two sources if they have the same sets of tables. A wrong answer only costs time.
    fn family(&self) -> u64;

    /// The memory without which there are no trees, if that is more than a few kilobytes.
    fn least_memory(&self) -> u64 {
        0
    }

    /// The time that [`table_set`](Self::table_set) would take.
    fn choice_nanos(&self, _number: usize) -> f64 {
        0.0
    }

    /// `None` past the last set. There is always a set 0.
    fn table_set(&self, number: usize) -> Option<TableSet>;

    /// The names under which the tables of a set are cached. This may take a while.
    fn table_names(&self, number: usize) -> Result<Vec<String>>;

    /// A tree from each start to each goal that it may reach.
    fn trees(&self, number: usize, tables: &Tables) -> Result<Vec<Box<dyn SearchTree + '_>>>;
}

/// Estimates for a set of pattern databases.
#[derive(Debug, Clone, Copy)]
pub struct TableSet {
    pub bytes: u64,
    /// The memory that building them takes, themselves included.
    pub build_memory: u64,
    pub build_nanos: f64,
    /// The number of nodes in a search is about inversely proportional to this.
    pub strength: f64,
    /// The time of one generated node.
    pub node_nanos: f64,
}

impl Default for TableSet {
    fn default() -> Self {
        Self { bytes: 0, build_memory: 0, build_nanos: 0.0, strength: 1.0, node_nanos: 100.0 }
    }
}
