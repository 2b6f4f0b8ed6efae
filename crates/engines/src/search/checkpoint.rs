//! The checkpoints of all searches, as one stored type.

use serde::{Deserialize, Serialize};
use strata_core::error::Error;
use strata_core::layer_table::LayerTable;
use strata_store::Files;

use super::{
    a_star, bidirectional, hardest_level, ida_star, iterative_deepening, solutions, to_table,
};
use crate::bfs::{dense, sorted};

/// What any search stores in the manifest of its run.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Checkpoint {
    Dense(Box<dense::Checkpoint>),
    Paged(Box<dense::paged::Checkpoint>),
    Sorted(Box<iterative_deepening::Checkpoint>),
    #[serde(rename = "meet")]
    Bidirectional(Box<bidirectional::Checkpoint>),
    #[serde(rename = "survey")]
    HardestLevel(Box<hardest_level::Checkpoint>),
    IdaStar(Box<ida_star::Checkpoint>),
    AStar(Box<a_star::Checkpoint>),
    ToTable(Box<to_table::Checkpoint>),
    Distances(Box<dense::distances::Checkpoint<Self>>),
    Solutions(Box<solutions::Checkpoint<Self>>),
}

macro_rules! conversions {
    ($($kind:ident($own:ty)),*) => {$(
        impl From<$own> for Checkpoint {
            fn from(own: $own) -> Self {
                Self::$kind(Box::new(own.into()))
            }
        }
    )*};
}
conversions!(
    Dense(dense::Checkpoint),
    Paged(dense::paged::Checkpoint),
    Sorted(sorted::SortedState),
    Sorted(iterative_deepening::Checkpoint),
    Bidirectional(bidirectional::Checkpoint),
    HardestLevel(hardest_level::Checkpoint),
    IdaStar(ida_star::Checkpoint),
    AStar(a_star::Checkpoint),
    ToTable(to_table::Checkpoint),
    Distances(dense::distances::Checkpoint<Checkpoint>),
    Solutions(solutions::Checkpoint<Checkpoint>)
);

impl Checkpoint {
    /// True if the checkpoint's depth matches the table's.
    pub fn matches(&self, table: &LayerTable) -> bool {
        let found = match self {
            Self::Dense(arrays) => arrays.layers_found(),
            Self::Paged(segments) => segments.layers_found(),
            Self::Sorted(sorted) => sorted.bfs.layers_found(),
            Self::Bidirectional(both) => both.layers_found(),
            Self::HardestLevel(sizes) if !sizes.agrees_with(&table.hardest_levels) => return false,
            Self::HardestLevel(sizes) => sizes.layers_found(),
            Self::IdaStar(_) | Self::AStar(_) => 0,
            Self::ToTable(search) => search.layers_found(),
            Self::Distances(kept) => {
                let has_end = table.end.is_some();
                let has_search =
                    kept.search.as_ref().map_or(has_end, |search| search.matches(table));
                return has_search && kept.layers_found() == table.layers.len() as u64;
            }
            Self::Solutions(counting) => return counting.search.matches(table),
        };
        // An engine may have counted the empty layer, which the table leaves out.
        let layers = table.layers.len() as u64;
        found == layers || table.end.is_some() && found == layers + 1
    }

    /// Reads all that the checkpoint relies on, and returns what is wrong.
    pub fn verify(&mut self, files: &Files) -> Vec<Error> {
        match self {
            Self::Dense(arrays) => arrays.verify(files),
            Self::Paged(segments) => segments.verify(files),
            Self::Sorted(sorted) => sorted.bfs.verify(files),
            Self::Bidirectional(both) => {
                both.sides.iter_mut().flat_map(|side| side.verify(files)).collect()
            }
            Self::HardestLevel(_) | Self::IdaStar(_) => Vec::new(),
            Self::AStar(search) => search.verify(files),
            Self::ToTable(search) => search.bfs.verify(files),
            Self::Distances(kept) => {
                let search = kept.search.iter_mut().flat_map(|search| search.verify(files));
                search.chain(kept.table.verify(files)).collect()
            }
            Self::Solutions(counting) => counting
                .search
                .verify(files)
                .into_iter()
                .chain(counting.count.verify(files))
                .collect(),
        }
    }
}

/// Unwraps a `saved` checkpoint, and returns an error unless it is of the given `kind`.
#[macro_export]
macro_rules! own_checkpoint {
    ($site:expr, $saved:expr, $kind:ident) => {
        match $saved {
            None => None,
            Some($crate::search::Checkpoint::$kind(own)) => Some(*own),
            Some(_) => {
                let cause = "its checkpoint belongs to a different engine";
                return Err($site.run.files().bad_manifest(cause));
            }
        }
    };
}
