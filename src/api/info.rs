//! What a job would need, without running it.

use serde::Serialize;
use strata_core::machine::Resources;
use strata_engines::search::Method;
use strata_run::{Engine, Planner, Request};

use super::error::Result;

/// The size of a space, and the engine, memory and disk that a job on it needs.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Info {
    /// The number of reachable states in decimal, if theory gives it. It may exceed any integer type.
    pub states: Option<String>,
    /// The order of the group that the moves generate, likewise.
    pub group_order: Option<String>,
    /// The engine that the job would use, unless it has a `method`.
    pub engine: Engine,
    /// IDA*, if a proof would use that. It keeps no layers, and so needs no disk beside its tables.
    pub method: Option<Method>,
    /// If a count would get the sorted engine without asking for it: why, and what would change that.
    pub why_sorted: Option<String>,
    /// The order of the symmetry group that the engine would use.
    pub symmetry_order: usize,
    /// An estimate of the size of the dense engine's two bit arrays, uncompressed.
    pub array_bytes: Option<u64>,
    /// The most memory that it would take.
    pub memory_bytes: u64,
    /// Its disk: enough for the dense engine, and a rough estimate for the sorted one.
    pub disk_bytes: Option<u64>,
    /// An [`Options::disk`](crate::Options::disk) that suffices.
    pub least_disk_bytes: Option<u64>,
    /// A rough estimate of all that it would write, beside checkpoints of arrays in memory.
    pub written_bytes: Option<u64>,
    /// The size of the pattern databases of the puzzle's heuristic, in the cache.
    pub table_bytes: u64,
    /// The memory in which those are built, once.
    pub table_memory_bytes: u64,
    /// Why the job may not fit this machine.
    pub warnings: Vec<String>,
}

impl Info {
    pub(super) fn of(request: &Request) -> Result<Self> {
        let path = request.path.clone().map_or_else(|| strata_store::default_path(""), Ok)?;
        let request = &strata_run::with_fitting_encoding(request, &path)?;
        let (resources, puzzle) = (request.resources(), &*request.puzzle);
        let planner = Planner::new(request, request.engine, &path, resources)?;
        let (mut plan, method) = (planner.estimate()?, request.best_method());
        if method.is_some() {
            (plan.disk_bytes, plan.least_disk_bytes, plan.written_bytes) = (Some(0), None, Some(0));
        }
        let sufficient = planner.sufficient_disk(&plan)?;
        let tables = puzzle.heuristics().table_needs();
        Ok(Self {
            states: plan.states.as_ref().map(ToString::to_string),
            group_order: puzzle.size().group_order().map(|order| order.to_string()),
            engine: plan.engine,
            method,
            why_sorted: plan.fallback.clone(),
            symmetry_order: request
                .job
                .symmetry_order(puzzle, Some(plan.engine).filter(|_| method.is_none())),
            array_bytes: plan.array_bytes,
            memory_bytes: plan.memory_bytes,
            disk_bytes: plan.disk_bytes.max(sufficient.filter(|_| plan.engine == Engine::Dense)),
            least_disk_bytes: sufficient,
            written_bytes: plan.written_bytes,
            table_bytes: tables.disk,
            table_memory_bytes: if tables.disk > 0 {
                Resources::memory_for(tables.build_memory)
            } else {
                0
            },
            warnings: strata_run::warnings(request, &plan, &path, resources)?,
        })
    }
}
