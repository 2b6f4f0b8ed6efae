//! Opens the search that a request needs, new or from its checkpoint.

use super::job::Task;
use super::manifest::Checkpoint;
use super::request::Request;
use crate::bfs::dense::paged::PagedEngine;
use crate::bfs::dense::{DenseEngine, Requirements};
use crate::bfs::sorted::{Budget, SortedEngine, SortedTask};
use crate::bfs::{Resumable, Site};
use crate::error::{Result, refuse};
use crate::machine::Resources;
use crate::puzzles::Purpose;
use crate::search::Method;
use crate::search::bidirectional::Bidirectional;
use crate::search::hardest_level::HardestLevelSearch;
use crate::search::ida_star::IdaStar;
use crate::search::iterative_deepening::IterativeDeepening;
use crate::space::{Dense, Key, Space, Tables, with_space};

pub type AnySearch<'a> = Box<dyn Resumable<Checkpoint> + 'a>;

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
    /// `dense` is the space for the dense engine, if the plan has chosen that.
    pub fn open(self, dense: Option<Dense>, tables: &dyn Tables) -> Result<AnySearch<'a>> {
        let (puzzle, job, site) = (&*self.request.puzzle, &self.request.job, self.site);
        if let Some(family) = puzzle.family() {
            let saved = own!(site, self.saved, HardestLevel);
            return Ok(Box::new(HardestLevelSearch::open(family, self.resources, saved)));
        }
        if let Some(space) = dense {
            return self.open_dense(space);
        }
        let purpose = match (self.method, job.task) {
            (Some(Method::IdaStar), _) => {
                let trees = puzzle.heuristics().search_trees(tables)?;
                return Ok(Box::new(IdaStar::open(trees, own!(site, self.saved, IdaStar))));
            }
            (Some(Method::Bidirectional), _) => Purpose::Bidirectional,
            (_, Task::Count) if job.distances => Purpose::Distances,
            (_, Task::Count) => Purpose::Count,
            _ => Purpose::Heuristic(tables),
        };
        with_space!(puzzle.keyed(purpose)?, space => self.open_sorted(space))
    }

    /// A run that has been paged stays so, and in a cluster all processes page if one must.
    fn open_dense(self, space: Dense) -> Result<AnySearch<'a>> {
        let Self { site, resources, saved, .. } = self;
        let shape = space.shape();
        let was_paged = matches!(saved, Some(Checkpoint::Paged(_)));
        let is_paged = site.peers.any(was_paged || Requirements::of(shape, resources)?.in_files)?;
        match (space, Requirements::paged_sizes(shape, resources)) {
            (Dense::Rows(rows), Some(sizes)) if is_paged => {
                let mut engine = PagedEngine::new(rows, site, sizes, resources)?;
                match saved {
                    Some(Checkpoint::Paged(saved)) => engine.restore(*saved)?,
                    saved => {
                        own!(site, saved, Dense).map_or(Ok(()), |saved| engine.convert(saved))?
                    }
                }
                Ok(Box::new(engine))
            }
            (space, _) => {
                Ok(Box::new(DenseEngine::open(space, site, resources, own!(site, saved, Dense))?))
            }
        }
    }

    fn open_sorted<K: Key>(self, space: Box<dyn Space<Key = K>>) -> Result<AnySearch<'a>> {
        let Self { request, site, resources, method, saved } = self;
        let job = &request.job;
        let time = request.give_up_after.into_iter().chain(request.cancel.time_left()).min();
        let budget = |resources| Result::Ok(Budget::new(&*space, resources)?.within::<K>(time));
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
