//! Opens the search that a request needs, new or from its checkpoint.

use strata_core::error::Result;
use strata_core::machine::Resources;
use strata_core::space::{Dense, Matching, with_space};
use strata_engines::bfs::dense::distances::{Buffers, DenseSearch, DistanceSearch, TableBuilder};
use strata_engines::bfs::dense::paged::PagedEngine;
use strata_engines::bfs::dense::{DenseEngine, Requirements};
use strata_engines::bfs::sorted::SortedTask;
use strata_engines::bfs::{Resumable, Site};
use strata_engines::own_checkpoint;
use strata_engines::search::a_star::AStar;
use strata_engines::search::hardest_level::HardestLevelSearch;
use strata_engines::search::ida_star::{IdaStar, IdaTask};
use strata_engines::search::keyed::{KeyedSearch, Kind, Setting};
use strata_engines::search::solutions::{AllSolutions, SolutionsTask};
use strata_engines::search::{Checkpoint, Method};
use strata_kit::Purpose;
use strata_pdb::{Tables, TreeSource};

use super::job::Task;
use super::request::Request;

pub type AnySearch<'a> = Box<dyn Resumable<Checkpoint> + 'a>;

/// So many planes hold the distances of a bipartite space to depth 125.
const MIN_BIPARTITE_PLANES: u32 = 6;

pub struct Opener<'a> {
    pub request: &'a Request,
    pub site: Site<'a>,
    /// The resources that remain after the puzzle's own memory.
    pub resources: Resources,
    pub method: Option<Method>,
    /// The sets whose states a count tallies too.
    pub matching: Option<&'a Matching>,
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
            let saved = own_checkpoint!(site, self.saved, HardestLevel);
            return Ok(Box::new(HardestLevelSearch::open(family, self.resources, saved)));
        }
        if let Some(space) = dense {
            return self.open_dense(space);
        }
        if !job.count_solutions && job.extra.is_none() {
            return Ok(self.open_keyed(tables)?);
        }
        let task = SolutionsTask {
            count: job.count_solutions,
            extra: job.extra,
            has_costs: job.puzzle.has_costs(),
        };
        let saved =
            own_checkpoint!(site, self.saved, Solutions).map(|saved| (saved.search, saved.count));
        let ((saved, count), all) = (saved.unzip(), self.resources);
        // A listing without marks leaves the search its buffers.
        let resources = all.beside(u64::from(job.extra.is_some()) * all.working_memory() / 2);
        let search = Self { saved, resources, ..self }.open_keyed(tables)?;
        Ok(Box::new(AllSolutions::open(search, site.run, all, task, count)?))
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
        let saved = own_checkpoint!(self.site, self.saved, IdaStar);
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
            Self {
                request,
                site,
                resources,
                method: Some(Method::Bidirectional),
                matching: None,
                saved: None,
            }
            .open_by_layers(None, tables)
        };
        let has_fallback =
            request.puzzle.solvability().can_search_backward() && request.attempt.is_none();
        let fallback = has_fallback.then(|| Box::new(bidirectional) as _);
        Ok(Box::new(AStar::open(
            space,
            site.run,
            resources,
            fallback,
            own_checkpoint!(site, saved, AStar),
        )?))
    }

    fn open_dense(self, space: Dense) -> Result<AnySearch<'a>> {
        if !self.request.job.distances {
            return Ok(self.open_arrays(space, false)?.0);
        }
        let Self { site, resources, saved, .. } = self;
        let saved =
            own_checkpoint!(site, saved, Distances).map(|saved| (saved.search, saved.table));
        let ((search, table), shape) = (saved.unzip(), space.shape());
        let for_search = Buffers::leave_for_search(shape, resources)?;
        let needs = Requirements::of(shape, for_search)?;
        let mut planes = TableBuilder::planes_in(for_search.memory - needs.memory, shape.layout);
        // Only the paged engine holds single layers of a bipartite space, which are far smaller on disk.
        let prefers_paging = shape.layout.bipartite && planes < MIN_BIPARTITE_PLANES;
        let engine = match search {
            Some(None) => None,
            search => {
                let opener = Self { resources: for_search, saved: search.flatten(), ..self };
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
        let Self { request, site, resources, matching, saved, .. } = self;
        let shape = space.shape();
        let needs = Requirements::of(shape, resources)?;
        let was_paged = matches!(saved, Some(Checkpoint::Paged(_)));
        let is_paged =
            site.peers.any(was_paged || needs.in_files || prefers_paging && needs.can_page)?;
        match (space, Requirements::paged_sizes(shape, resources)) {
            (Dense::Rows(rows), Some(sizes)) if is_paged => {
                let graph = request.puzzle.keyed(Purpose::Sample)?.graph();
                let mut engine = PagedEngine::new(rows, graph, site, sizes, resources)?;
                engine.matching = matching.cloned();
                match saved {
                    Some(Checkpoint::Paged(saved)) => engine.restore(*saved)?,
                    saved => own_checkpoint!(site, saved, Dense)
                        .map_or(Ok(()), |saved| engine.convert(saved))?,
                }
                Ok((Box::new(engine), true))
            }
            (space, _) => {
                let mut engine =
                    DenseEngine::open(space, site, resources, own_checkpoint!(site, saved, Dense))?;
                engine.matching = matching.cloned();
                Ok((Box::new(engine), false))
            }
        }
    }

    /// A search on the sorted engine.
    fn open_keyed(self, tables: &Tables) -> Result<KeyedSearch<'a>> {
        let Self { request, site, resources, method, matching, saved } = self;
        let Request { puzzle, job, table, .. } = request;
        let setting = || Setting { site, resources, time_left: request.time_left(), saved };
        if let Some(table) = table {
            let (space, way) = table.space_for(&**puzzle, job.count_solutions)?;
            let threads = resources.threads;
            return with_space!(space, space => table.route(space, way, &**puzzle, threads)?.open_search(setting()));
        }
        let purpose = match (method, job.task) {
            (Some(Method::Bidirectional), _) => Purpose::Bidirectional,
            (_, Task::Count) if job.distances || matching.is_some() => Purpose::Distances,
            (_, Task::Count) => Purpose::Count,
            _ => Purpose::Heuristic(tables),
        };
        let space = puzzle.keyed(purpose)?;
        let kind = match method {
            Some(Method::Bidirectional) => Kind::Bidirectional { puzzle: &job.puzzle.name },
            Some(Method::IterativeDeepening) => {
                Kind::IterativeDeepening { parity: puzzle.solvability().solution_parity() }
            }
            _ => Kind::Layers(SortedTask {
                matching: matching.cloned(),
                ..sorted_task(request, resources)
            }),
        };
        setting().open(space, kind)
    }
}

fn sorted_task(request: &Request, resources: Resources) -> SortedTask {
    let job = &request.job;
    // A count that nobody can take deeper need not store its last layer.
    let is_final = request.is_temporary()
        && job.is_count()
        && !job.count_sets
        && !job.distances
        && resources.processes == 1;
    SortedTask {
        seeks_goal: !job.is_count(),
        cost_bound: job.bound(),
        count_keys: job.count_sets,
        keep_layers: job.distances,
        last_depth: if is_final { request.settings.max_depth } else { None },
        from_goals: request.puzzle.way_from_goals(),
        matching: None,
    }
}
