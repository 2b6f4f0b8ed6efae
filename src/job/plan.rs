//! Chooses the engine for a job, and says what it will need.

use num_bigint::BigUint;
use num_traits::ToPrimitive;
use serde::{Deserialize, Serialize};

use super::Job;
use crate::engine::dense::Needs;
use crate::error::{Result, refuse};
use crate::machine::Resources;
use crate::puzzles::Puzzle;
use crate::space::Dense;

/// The dense engine sweeps a whole space in about the time that the sorted one takes for this share
/// of it, or for the larger share if the arrays are files. Up to `SMALL_SPACE` states, either is quick, and the dense one goes deeper faster.
const SORTED_SHARE: f64 = 1.0 / 256.0;
const SORTED_SHARE_OF_FILES: f64 = 1.0 / 16.0;
const SMALL_SPACE: f64 = 3e8;

/// A rough figure for what the sorted engine stores, spills included, for each state that it finds.
const SORTED_BYTES_PER_STATE: f64 = 4.0;

/// A way to store the states of a search.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EngineKind {
    /// Arrays with a bit for every rank.
    Dense,
    /// Sorted, compressed files of the states that were reached.
    Sorted,
}

impl EngineKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Dense => "dense",
            Self::Sorted => "sorted",
        }
    }
}

pub struct Plan {
    /// The space for the dense engine, if that is the one to use.
    pub dense: Option<Dense>,
    /// The number of reachable states, if it is known.
    pub states: Option<BigUint>,
    pub memory_bytes: u64,
    /// Whether the dense engine's arrays are files.
    pub in_files: bool,
    /// Enough for the dense engine, and an estimate for the sorted one.
    pub disk_bytes: Option<u64>,
}

impl Plan {
    /// `engine` is the one that the user or the run insists on.
    pub fn new(
        puzzle: &dyn Puzzle,
        job: &Job,
        engine: Option<EngineKind>,
        max_depth: Option<u32>,
        resources: Resources,
    ) -> Result<Self> {
        let (states, held) = (puzzle.states(), puzzle.memory_held());
        let (limit, resources) = (resources.memory, resources.beside(held));
        let all = puzzle.states_at_most().and_then(|most| most.to_f64()).unwrap_or(f64::INFINITY);
        let depth = max_depth.or(job.bound());
        let visited = depth.and_then(|depth| puzzle.states_within(depth)).unwrap_or(all).min(all);

        let (insist, possible) =
            (engine == Some(EngineKind::Dense), job.is_count() && !job.distances);
        if insist && !possible {
            refuse!(
                "the dense engine only counts: it cannot prune, solve or keep distances; use --engine sorted"
            );
        }
        let worth = |share: f64| {
            insist || engine.is_none() && (all <= SMALL_SPACE || visited >= all * share)
        };
        let dense = (possible && worth(SORTED_SHARE)).then(|| puzzle.dense(resources, insist));
        let dense = dense.transpose()?.flatten();
        let is_indivisible = resources.processes > 1 && matches!(dense, Some(Dense::Ranked(_)));
        if is_indivisible && insist {
            refuse!(
                "{} has no rows to divide among processes; use --engine sorted",
                job.puzzle.name
            );
        }
        if let Some(dense) = dense.filter(|_| !is_indivisible) {
            match Needs::of(&dense, resources) {
                Ok(Needs { in_files, memory, disk, .. })
                    if !in_files || worth(SORTED_SHARE_OF_FILES) =>
                {
                    return Ok(Self {
                        dense: Some(dense),
                        states,
                        memory_bytes: memory + held,
                        in_files,
                        disk_bytes: Some(disk),
                    });
                }
                Err(error) if insist => return Err(error),
                _ => {}
            }
        }
        if insist {
            refuse!("{} has no ranks that fit a bit array; use --engine sorted", job.puzzle.name);
        }
        let disk_bytes = (visited * SORTED_BYTES_PER_STATE / resources.processes as f64).to_u64();
        Ok(Self { dense: None, states, memory_bytes: limit, in_files: false, disk_bytes })
    }

    pub fn engine(&self) -> EngineKind {
        if self.dense.is_some() { EngineKind::Dense } else { EngineKind::Sorted }
    }
}
