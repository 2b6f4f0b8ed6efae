//! Opens the search that a request needs, new or from its checkpoint.

use strata_core::error::{Result, refuse};
use strata_core::machine::Resources;
use strata_core::space::{Dense, Key, Space, with_space};
use strata_engines::bfs::dense::distances::{Buffers, DenseSearch, DistanceSearch, TableBuilder};
use strata_engines::bfs::dense::paged::PagedEngine;
use strata_engines::bfs::dense::{DenseEngine, Requirements};
use strata_engines::bfs::sorted::{Budget, SortedEngine, SortedTask};
use strata_engines::bfs::{Resumable, Site};
use strata_engines::search::Method;
use strata_engines::search::a_star::AStar;
use strata_engines::search::bidirectional::Bidirectional;
use strata_engines::search::hardest_level::HardestLevelSearch;
use strata_engines::search::ida_star::{IdaStar, IdaTask};
use strata_engines::search::iterative_deepening::IterativeDeepening;
use strata_engines::search::solutions::{SolutionCount, SolutionSearch};
use strata_engines::search::to_table::{Route, SearchToTable};
use strata_kit::Purpose;
use strata_pdb::{Tables, TreeSource};

use super::job::Task;
use super::manifest::Checkpoint;
use super::request::Request;

pub type AnySearch<'a> = Box<dyn Resumable<Checkpoint> + 'a>;
type KeyedSearch<'a> = Box<dyn SolutionSearch<Checkpoint> + 'a>;

/// So many planes hold the distances of a bipartite space to depth 125.
const MIN_BIPARTITE_PLANES: u32 = 6;

/// Unwraps a `saved` checkpoint, and fails unless it is of the given `kind`.
macro_rules! own {
    ($site:expr, $saved:expr, $kind:ident) => {
        match $saved {
            None => None,
            Some(Checkpoint::$kind(own)) => Some(*own),
            Some(_) => {
                return Err($site
                    .run
                    .files()
                    .bad_manifest("its checkpoint belongs to a different engine"))
            }
        }
    };
}

pub struct Opener<'a> {
    pub request: &'a Request,
    pub site: Site<'a>,
    /// The resources that remain after the puzzle's own memory.
    pub resources: Resources,
    pub method: Option<Method>,
    pub saved: Option<Checkpoint>,
}

impl<'a> Opener<'a> {
    /// `dense` is the space for the dense engine, if the plan has chosen that, and `trees` are there
    /// if the method is IDA*. Calls `on_fallback` when a bidirectional search takes the place of A*.
    pub fn open(
        self,
        dense: Option<Dense>,
        trees: Option<&'a dyn TreeSource>,
        tables: &'a Tables<'a>,
        on_fallback: impl FnOnce() + 'a,
    ) -> Result<AnySearch<'a>> {
        match trees {
            Some(trees) => self.open_ida_star(trees, tables),
            None if self.method == Some(Method::AStar) => self.open_a_star(tables, on_fallback),
            None => self.open_by_layers(dense, tables),
        }
    }

    fn open_by_layers(self, dense: Option<Dense>, tables: &'a Tables<'a>) -> Result<AnySearch<'a>> {
        let (puzzle, job, site) = (&*self.request.puzzle, &self.request.job, self.site);
        if let Some(family) = puzzle.family() {
            let saved = own!(site, self.saved, HardestLevel);
            return Ok(Box::new(HardestLevelSearch::open(family, self.resources, saved)));
        }
        if let Some(space) = dense {
            return self.open_dense(space);
        }
        let Self { request, resources, .. } = self;
        if !job.count_solutions {
            return Ok(self.open_keyed(tables)?);
        }
        let saved = own!(site, self.saved, Solutions).map(|saved| (saved.search, saved.count));
        let (saved, count) = saved.unzip();
        let search =
            Self { request, site, resources, method: self.method, saved }.open_keyed(tables)?;
        Ok(Box::new(SolutionCount::open(search, site.run, resources, count)?))
    }

    fn open_ida_star(
        self,
        trees: &'a dyn TreeSource,
        tables: &'a Tables<'a>,
    ) -> Result<AnySearch<'a>> {
        let Request { job, positions_after, .. } = self.request;
        let task = IdaTask {
            cost_bound: job.bound(),
            extra: job.extra,
            time_limit: self.request.time_left(),
            positions_after: *positions_after,
        };
        let saved = own!(self.site, self.saved, IdaStar);
        Ok(Box::new(IdaStar::open(trees, tables, self.resources, task, saved)?))
    }

    fn open_a_star(
        self,
        tables: &'a Tables<'a>,
        on_fallback: impl FnOnce() + 'a,
    ) -> Result<AnySearch<'a>> {
        let Self { request, site, resources, saved, .. } = self;
        let Some(space) = request.puzzle.heuristics().best_first(resources.working_memory()) else {
            return Err(site.run.files().bad_manifest("its method does not apply to its puzzle"));
        };
        let bidirectional = move || {
            on_fallback();
            Self { request, site, resources, method: Some(Method::Bidirectional), saved: None }
                .open_by_layers(None, tables)
        };
        let has_fallback = request.puzzle.solvability().can_search_backward();
        let fallback = has_fallback.then(|| Box::new(bidirectional) as _);
        Ok(Box::new(AStar::open(space, site.run, resources, fallback, own!(site, saved, AStar))?))
    }

    fn open_dense(self, space: Dense) -> Result<AnySearch<'a>> {
        let Self { request, site, resources, method, saved } = self;
        if !request.job.distances {
            return Ok(Self { request, site, resources, method, saved }
                .open_arrays(space, false)?
                .0);
        }
        let saved = own!(site, saved, Distances).map(|saved| (saved.search, saved.table));
        let ((search, table), shape) = (saved.unzip(), space.shape());
        let for_search = resources.beside(Buffers::new(shape.layout, resources).bytes);
        let needs = Requirements::of(shape, for_search)?;
        let mut planes = TableBuilder::planes_in(for_search.memory - needs.memory, shape.layout);
        // Only the paged engine holds single layers of a bipartite space, which are far smaller on disk.
        let prefers_paging = shape.layout.bipartite && planes < MIN_BIPARTITE_PLANES;
        let engine = match search {
            Some(None) => None,
            search => {
                let opener =
                    Self { request, site, resources: for_search, method, saved: search.flatten() };
                let (engine, is_paged) = opener.open_arrays(space, prefers_paging)?;
                if is_paged || needs.in_files {
                    planes = 0;
                }
                Some(engine)
            }
        };
        let builder = TableBuilder::open(site.run, shape.layout, resources, planes, table)?;
        Ok(Box::new(DistanceSearch::new(engine, builder)))
    }

    /// Also returns whether the engine is the paged one. A run that has been paged stays so, and in a
    /// cluster all processes page if one must.
    fn open_arrays(
        self,
        space: Dense,
        prefers_paging: bool,
    ) -> Result<(Box<dyn DenseSearch<Checkpoint> + 'a>, bool)> {
        let Self { site, resources, saved, .. } = self;
        let shape = space.shape();
        let needs = Requirements::of(shape, resources)?;
        let was_paged = matches!(saved, Some(Checkpoint::Paged(_)));
        let is_paged =
            site.peers.any(was_paged || needs.in_files || prefers_paging && needs.can_page)?;
        match (space, Requirements::paged_sizes(shape, resources)) {
            (Dense::Rows(rows), Some(sizes)) if is_paged => {
                let mut engine = PagedEngine::new(rows, site, sizes, resources)?;
                match saved {
                    Some(Checkpoint::Paged(saved)) => engine.restore(*saved)?,
                    saved => {
                        own!(site, saved, Dense).map_or(Ok(()), |saved| engine.convert(saved))?
                    }
                }
                Ok((Box::new(engine), true))
            }
            (space, _) => {
                let engine = DenseEngine::open(space, site, resources, own!(site, saved, Dense))?;
                Ok((Box::new(engine), false))
            }
        }
    }

    /// A search on the sorted engine.
    fn open_keyed(self, tables: &Tables) -> Result<KeyedSearch<'a>> {
        let Request { puzzle, job, table, .. } = self.request;
        if let Some(table) = table {
            let (space, way) = table.space_for(&**puzzle, job.count_solutions)?;
            let threads = self.resources.threads;
            return with_space!(space, space => self.open_route(table.route(space, way, &**puzzle, threads)?));
        }
        let purpose = match (self.method, job.task) {
            (Some(Method::Bidirectional), _) => Purpose::Bidirectional,
            (_, Task::Count) if job.distances => Purpose::Distances,
            (_, Task::Count) => Purpose::Count,
            _ => Purpose::Heuristic(tables),
        };
        with_space!(puzzle.keyed(purpose)?, space => self.open_sorted(space))
    }

    fn budget<K: Key>(&self, space: &dyn Space<Key = K>, resources: Resources) -> Result<Budget> {
        Ok(Budget::new(space, resources)?.within::<K>(self.request.time_left()))
    }

    fn open_route<K: Key>(self, route: Route<K>) -> Result<KeyedSearch<'a>> {
        // The look-ups need memory too.
        let for_search = self.resources.beside(self.resources.working_memory() / 4);
        let (budget, site) = (self.budget(&*route.space, for_search)?, self.site);
        Ok(Box::new(SearchToTable::open(route, site.run, budget, own!(site, self.saved, ToTable))?))
    }

    fn open_sorted<K: Key>(mut self, space: Box<dyn Space<Key = K>>) -> Result<KeyedSearch<'a>> {
        let saved = self.saved.take();
        let Self { request, site, resources, method, .. } = self;
        let job = &request.job;
        let budget = |resources| self.budget(&*space, resources);
        if method == Some(Method::Bidirectional) {
            let Some(reversed) = space.capabilities().goal.and_then(|goal| goal.reversed()) else {
                refuse!("{} cannot be searched from its goals", job.puzzle.name);
            };
            let half = budget(resources.beside(resources.working_memory() / 2))?;
            let saved = own!(site, saved, Bidirectional);
            return Ok(Box::new(Bidirectional::open([space, reversed], site.run, half, saved)?));
        }
        let (budget, saved) = (budget(resources)?, own!(site, saved, Sorted));
        if method == Some(Method::IterativeDeepening) {
            let parity = request.puzzle.solvability().solution_parity();
            return Ok(Box::new(IterativeDeepening::open(
                space,
                site,
                budget,
                resources.tuning,
                parity,
                saved,
            )?));
        }
        // A count that nobody can take deeper need not store its last layer.
        let is_final = request.is_temporary()
            && job.is_count()
            && !job.count_sets
            && !job.distances
            && resources.processes == 1;
        let task = SortedTask {
            seeks_goal: !job.is_count(),
            cost_bound: job.bound(),
            count_keys: job.count_sets,
            keep_layers: job.distances,
            last_depth: if is_final { request.settings.max_depth } else { None },
        };
        Ok(Box::new(SortedEngine::open(space, site, budget, task, saved.map(|saved| saved.bfs))?))
    }
}
