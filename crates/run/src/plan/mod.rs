//! Chooses the engine for a job, and says what it will need.

mod cost;
mod fallback;
mod growth;

use std::cell::OnceCell;
use std::path::Path;

use num_bigint::BigUint;
use num_traits::ToPrimitive;
use strata_core::error::{Error, Result, refuse};
use strata_core::machine::cancel::CancelToken;
use strata_core::machine::{MIB, Resources};
use strata_core::space::{Dense, DenseKind, DenseShape, Graph, with_space};
use strata_engines::bfs::dense::Requirements;
use strata_engines::bfs::dense::distances::Buffers;
use strata_kit::{Encoding, Instance, Purpose};

use super::job::{Engine, Job};
use super::request::Request;
use cost::Prediction;
use fallback::Fallback;
use growth::Growth;

/// The dense engine is preferred unless it is this many nanoseconds slower, since a run that is
/// later taken deeper keeps its engine.
const DENSE_PREFERENCE: f64 = 3e6;

/// A rough figure for what the sorted engine stores, spills included, for each state that it finds
/// and each word of a key.
const SORTED_BYTES_PER_STATE: f64 = 4.0;

/// The disk that fewer states take is not worth a closer estimate.
const MANY_STATES: f64 = 1e8;

/// What a table of distances takes for each state that it stores, from cubes, tiles and pancakes.
const TABLE_BYTES_PER_STATE: f64 = 0.6;

/// What two compressed arrays take for a state that is alone in its row.
const SPARSE_BYTES_PER_STATE: f64 = 32.0;

/// With no more moves than this, as in sliding tiles, no layer holds a large share of the states.
const NARROW_BRANCHING: f64 = 4.0;

/// The most that is added to the arrays on disk, for the segments that are being written while those
/// that they replace are still needed. Large arrays need far less.
const DISK_MARGIN: f64 = 0.15;

/// By this share, narrow layers may compress less well than predicted.
const COMPRESSION_MARGIN: f64 = 0.1;

pub struct Plan {
    pub engine: Engine,
    /// The space for the dense engine, once it has been built.
    pub dense: Option<Dense>,
    /// The number of reachable states, if it is known.
    pub states: Option<BigUint>,
    pub memory_bytes: u64,
    /// The size of the dense engine's arrays, and whether they are files.
    pub array_bytes: Option<u64>,
    pub in_files: bool,
    /// The disk use: an upper bound for the dense engine, and an estimate for the sorted one.
    pub disk_bytes: Option<u64>,
    /// Estimates of the least disk budget that will do, and of all that is written beside checkpoints.
    pub least_disk_bytes: Option<u64>,
    pub written_bytes: Option<u64>,
    /// The size of two arrays and of what is written beside them, if the paged engine can make do with
    /// those.
    paged_bytes: Option<(u64, u64)>,
    /// Why a count has the sorted engine, unless that was asked for.
    pub fallback: Option<String>,
}

/// A dense plan, or the reason against it.
type Attempt = std::result::Result<Plan, Fallback>;

/// The request for a new run at `path`, with an encoding that fits its memory.
pub fn with_fitting_encoding(request: &Request, path: &Path) -> Result<Request> {
    let definition = &request.job.puzzle;
    // Classes need their symmetries, and processes must all choose alike whatever their memories.
    if definition.classes.is_some()
        || definition.from_library
        || !request.part().is_single_process()
    {
        return Ok(request.clone());
    }
    let insists_on_dense = request.engine == Some(Engine::Dense);
    match request.puzzle.leaner_encoding(request.resources().working_memory() / 4 * 3) {
        Some(Encoding::Entries) if insists_on_dense => {}
        Some(leaner) => return request.with_encoding(leaner),
        None => {}
    }
    // The tables of rows of coordinates are in memory, while the other encoding has ranks, which need none.
    let fits = |request: &Request| -> Result<bool> {
        let estimate = Planner::new(request, request.engine, path, request.resources())?.estimate();
        Ok(estimate.is_ok())
    };
    if insists_on_dense && !fits(request)? {
        let older = request.with_encoding(Encoding::Rotations)?;
        if fits(&older)? {
            return Ok(older);
        }
    }
    Ok(request.clone())
}

pub struct Planner<'a> {
    puzzle: &'a dyn Instance,
    job: &'a Job,
    /// The engine that the user or the stored run requires.
    engine: Option<Engine>,
    max_depth: Option<u32>,
    resources: Resources,
    cancel: &'a CancelToken,
    /// The bytes of disk that a count may use.
    pub disk: u64,
    /// The sample of the first layers, which serves both the estimate and the final plan.
    growth: OnceCell<Growth>,
}

impl<'a> Planner<'a> {
    /// A planner for a run at `path`.
    pub fn new(
        request: &'a Request,
        engine: Option<Engine>,
        path: &Path,
        resources: Resources,
    ) -> Result<Self> {
        let Request { job, puzzle, cancel, settings, .. } = request;
        let disk = if job.is_count() { strata_store::available_disk(path)? } else { u64::MAX };
        Ok(Self {
            puzzle: &**puzzle,
            job,
            engine,
            // A search for the goals goes through all states.
            max_depth: settings.max_depth.filter(|_| puzzle.way_from_goals().is_none()),
            resources,
            cancel,
            disk,
            growth: OnceCell::new(),
        })
    }

    /// A plan that builds nothing large, and so takes well under a second.
    pub fn estimate(&self) -> Result<Plan> {
        if !self.may_be_dense()? {
            return self.sorted();
        }
        let shape = self.puzzle.dense().shape(self.beside_puzzle());
        self.or_sorted(shape.and_then(|shape| self.dense(shape)))
    }

    /// Builds the dense space, if the `estimate` wants one, and plans again with its true shape.
    pub fn build(&self, estimate: Plan) -> Result<Plan> {
        if estimate.engine == Engine::Sorted {
            return Ok(estimate);
        }
        let plan = self.puzzle.dense().build(self.beside_puzzle(), self.cancel).and_then(|space| {
            let plan = self.dense(space.as_ref().map(Dense::shape))?;
            Ok(plan.map(|plan| Plan { dense: space, ..plan }))
        });
        self.or_sorted(plan)
    }

    /// A disk budget within which the job of this `plan` finishes, if one is known.
    pub fn sufficient_disk(&self, plan: &Plan) -> Result<Option<u64>> {
        let (Some(likely), Some(worst)) = (plan.least_disk_bytes, plan.disk_bytes) else {
            return Ok(None);
        };
        let growth = self.growth()?;
        // Only layers that stay narrow are sure to compress.
        let is_narrow =
            growth.graph == Graph::Bipartite && growth.successors_per_state <= NARROW_BRANCHING;
        let data = match (plan.engine, plan.paged_bytes) {
            (Engine::Sorted, _) => {
                let prediction =
                    Prediction::new(growth.clone(), self.most_states(), self.max_depth);
                prediction.most_sorted_bytes(self.stored_keys()?) / self.resources.processes as f64
            }
            (Engine::Dense, Some((raw, overhead))) => {
                let (arrays, doubt) =
                    if is_narrow { (likely as f64, COMPRESSION_MARGIN) } else { (raw as f64, 0.0) };
                arrays + (arrays * doubt + overhead as f64).min(arrays * DISK_MARGIN)
            }
            (Engine::Dense, None) => worst as f64,
        };
        Ok(data.to_u64().map(|data| strata_store::budget_for(data.saturating_add(MIB))))
    }

    fn insists_on_dense(&self) -> bool {
        self.engine == Some(Engine::Dense)
    }

    fn may_be_dense(&self) -> Result<bool> {
        if self.insists_on_dense() && !self.job.is_count() {
            refuse!(
                "the dense engine only counts: it cannot prune or solve; use `engine()` sorted"
            );
        }
        let has_costs = self.job.puzzle.has_costs();
        if self.insists_on_dense() && has_costs {
            refuse!(
                "the dense engine counts each move as 1, and these have costs; use `engine()` sorted"
            );
        }
        Ok(self.job.is_count() && self.engine != Some(Engine::Sorted) && !has_costs)
    }

    fn beside_puzzle(&self) -> Resources {
        self.resources.beside(self.puzzle.memory_held())
    }

    /// The `dense` plan, or the sorted one if there is none and the choice is free.
    fn or_sorted(&self, dense: Result<Attempt>) -> Result<Plan> {
        let name = &self.job.puzzle.name;
        let fallback = match dense {
            Ok(Ok(plan)) => return Ok(plan),
            Ok(Err(fallback)) if !self.insists_on_dense() => fallback,
            Err(Error::OutOfResources(refusal)) if !self.insists_on_dense() => {
                Fallback::Memory(refusal)
            }
            Ok(Err(Fallback::NoRowsForCluster)) => {
                refuse!("{name} has no rows to divide among processes; use `engine()` sorted")
            }
            Ok(Err(_)) => {
                refuse!("{name} has no ranks that fit a bit array; use `engine()` sorted")
            }
            Err(error) => return Err(error),
        };
        Ok(Plan { fallback: Some(fallback.to_string()), ..self.sorted()? })
    }

    /// The plan for a dense space of this shape, unless the sorted engine is the better choice.
    fn dense(&self, shape: Option<DenseShape>) -> Result<Attempt> {
        let Some(shape) = shape else { return Ok(Err(Fallback::NoEncoding)) };
        if self.resources.processes > 1 && matches!(shape.kind, DenseKind::Ranked { .. }) {
            return Ok(Err(Fallback::NoRowsForCluster));
        }
        let needs = self.requirements(shape)?;
        if !self.insists_on_dense()
            && let Some(fallback) = self.reason_against(shape, &needs)?
        {
            return Ok(Err(fallback));
        }
        let compressed = self.compressed_bytes(shape);
        let written =
            if needs.in_files { self.prediction(shape)?.written_bytes(shape) } else { 0.0 };
        Ok(Ok(Plan {
            fallback: None,
            least_disk_bytes: Some(needs.least_disk.min(compressed)),
            written_bytes: (written / self.resources.processes as f64
                + self.table_bytes(shape) as f64)
                .to_u64(),
            engine: Engine::Dense,
            dense: None,
            states: self.puzzle.size().states(),
            memory_bytes: needs.memory + self.puzzle.memory_held(),
            array_bytes: Some(shape.layout.bytes()),
            in_files: needs.in_files,
            paged_bytes: (needs.can_page && !self.job.distances).then(|| {
                (
                    shape.layout.bytes().div_ceil(self.resources.processes as u64),
                    needs.paging_overhead,
                )
            }),
            disk_bytes: Some(needs.disk),
        }))
    }

    /// What the arrays need, and the table of distances if one is kept.
    fn requirements(&self, shape: DenseShape) -> Result<Requirements> {
        let resources = self.beside_puzzle();
        if !self.job.distances {
            return self.array_requirements(shape, resources);
        }
        let buffers = Buffers::new(shape.layout, resources).bytes;
        let needs = self.array_requirements(shape, Buffers::leave_for_search(shape, resources)?)?;
        let table = self.table_bytes(shape);
        Ok(Requirements {
            memory: needs.memory + buffers,
            // The layers wait on disk beside the table that they are merged into.
            disk: needs.disk.saturating_add(table.saturating_mul(2)),
            least_disk: needs.least_disk.saturating_add(table),
            ..needs
        })
    }

    fn array_requirements(&self, shape: DenseShape, resources: Resources) -> Result<Requirements> {
        let mut needs = Requirements::of(shape, resources)?;
        if needs.in_files
            && needs.can_page
            && !shape.layout.bipartite
            && let Some(bits) = self.growth()?.widest_layers()
        {
            let array = shape.layout.bytes() as f64 / 2.0 / resources.processes as f64;
            needs.least_disk = needs.least_disk.min((bits * array) as u64);
        }
        Ok(needs)
    }

    /// About the size of the table of distances, if one is kept.
    fn table_bytes(&self, shape: DenseShape) -> u64 {
        let bits =
            8.0 * shape.layout.bytes() as f64 / if shape.layout.bipartite { 1.0 } else { 2.0 };
        let states = (self.most_states() / shape.symmetry_order as f64).min(bits);
        if self.job.distances { (states * TABLE_BYTES_PER_STATE) as u64 } else { 0 }
    }

    /// Why the sorted engine is the better choice, if it is.
    fn reason_against(&self, shape: DenseShape, needs: &Requirements) -> Result<Option<Fallback>> {
        // Processes must all choose alike, whatever their disks, memories and threads.
        let is_alone = self.resources.processes == 1;
        let room = self.disk.min(self.resources.disk.unwrap_or(u64::MAX));
        let needed = needs.least_disk.min(self.compressed_bytes(shape));
        let dense_fits = !needs.in_files && !self.job.distances || needed <= room;
        let sorted_bytes = self.sorted()?.least_disk_bytes.unwrap_or(u64::MAX);
        let sorted_fits = sorted_bytes <= room;
        if is_alone && !dense_fits && (sorted_fits || self.max_depth.is_some()) {
            return Ok(Some(Fallback::Disk { needed, room }));
        }
        // If the sorted engine cannot finish here, what matters is which engine needs less.
        let is_whole = self.max_depth.is_none() && self.puzzle.size().states().is_some();
        if is_alone && is_whole && !sorted_fits && (dense_fits || needed < sorted_bytes) {
            return Ok(None);
        }
        let prediction = self.prediction(shape)?;
        let threads = if is_alone { self.resources.threads } else { 1 };
        let in_files = needs.in_files || !is_alone;
        let is_slower = prediction.sorted_nanos(threads) + DENSE_PREFERENCE
            < prediction.dense_nanos(shape, in_files, threads);
        Ok(is_slower.then_some(Fallback::Slower { array_bytes: shape.layout.bytes() }))
    }

    fn prediction(&self, shape: DenseShape) -> Result<Prediction> {
        let bits = 8.0 * shape.layout.bytes() as f64 * shape.symmetry_order as f64;
        Ok(Prediction::new(self.growth()?.clone(), self.most_states().min(bits), self.max_depth))
    }

    /// A bound on the size of compressed rows that hold few states.
    fn compressed_bytes(&self, shape: DenseShape) -> u64 {
        match shape.kind {
            DenseKind::Rows { .. } => (self.most_states() * SPARSE_BYTES_PER_STATE) as u64,
            DenseKind::Ranked { .. } => u64::MAX,
        }
    }

    fn growth(&self) -> Result<&Growth> {
        if let Some(growth) = self.growth.get() {
            return Ok(growth);
        }
        let space = self.puzzle.keyed(Purpose::Sample)?;
        let growth = with_space!(space, space => Growth::sample(&*space, self.max_depth));
        Ok(self.growth.get_or_init(|| growth))
    }

    /// A theoretical upper bound on the number of states that the job visits.
    fn most_states(&self) -> f64 {
        let all = self
            .puzzle
            .size()
            .states_at_most()
            .and_then(|most| most.to_f64())
            .unwrap_or(f64::INFINITY);
        let depth = self.max_depth.or(self.job.bound());
        if depth.is_some() && self.job.puzzle.has_costs() {
            // Nothing tells how small a part of the space lies within a cost.
            return f64::INFINITY;
        }
        depth.and_then(|depth| self.puzzle.size().states_within(depth)).unwrap_or(all).min(all)
    }

    /// About the number of keys that the sorted engine stores. The theoretical bound of a count to
    /// some depth is far too high, so a large one gives way to what the first layers predict.
    fn stored_keys(&self) -> Result<f64> {
        let most = self.most_states();
        let is_worth_sampling = self.job.is_count() && most.is_finite() && most > MANY_STATES;
        let Some(depth) = self.max_depth.filter(|_| is_worth_sampling) else { return Ok(most) };
        let growth = self.growth()?;
        Ok(growth.states_within(depth.into()).min(most) / growth.states_per_key)
    }

    fn sorted(&self) -> Result<Plan> {
        let bytes = self.stored_keys()? * SORTED_BYTES_PER_STATE / self.resources.processes as f64;
        // The width of the keys is known only if the first layers were worth a search.
        let likely = bytes * self.growth.get().map_or(1, |growth| growth.key_bytes / 8) as f64;
        Ok(Plan {
            engine: Engine::Sorted,
            dense: None,
            states: self.puzzle.size().states(),
            memory_bytes: self.resources.memory,
            array_bytes: None,
            in_files: false,
            paged_bytes: None,
            fallback: None,
            disk_bytes: likely.to_u64(),
            least_disk_bytes: bytes.to_u64(),
            written_bytes: likely.to_u64(),
        })
    }
}
