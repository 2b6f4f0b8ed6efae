//! Queries on a run that stores every state's distance.

use std::path::Path;
use std::sync::Arc;

use super::directory::lock_with_timeout;
use super::job::Job;
use super::manifest::{Checkpoint, Manifest};
use super::session::check_solution;
use crate::bfs::sorted::{self, Budget, SortedEngine, SortedTask};
use crate::bfs::{LayerTable, Site};
use crate::error::{Result, refuse};
use crate::machine::Resources;
use crate::puzzles::{self, Instance, Purpose};
use crate::report::Outcome;
use crate::space::{Graph, Key, Solution, Space, with_space};
use crate::store::{RunDir, RunView};

pub struct Distances {
    directory: RunDir,
    manifest: Manifest,
    puzzle: Arc<dyn Instance>,
    checkpoint: sorted::SortedState,
}

impl Distances {
    pub fn are_in(path: &Path) -> bool {
        Manifest::read(&RunView::new(path)).is_ok_and(|manifest| manifest.job.distances)
    }

    /// A `puzzle` is needed if a program defined it. Otherwise the run's own definition is opened.
    pub fn open(path: &Path, puzzle: Option<Arc<dyn Instance>>) -> Result<Self> {
        if !Manifest::read(&RunView::new(path))?.job.distances {
            refuse!("{} does not keep its states; count with `distances()`", path.display());
        }
        let directory = lock_with_timeout(RunView::new(path))?;
        directory.recover()?;
        let mut manifest = Manifest::read(directory.view())?;
        manifest.refuse_if_misread(directory.view())?;
        let Some(Checkpoint::Sorted(checkpoint)) = manifest.state.checkpoint.take() else {
            refuse!("{} has no layers yet; resume it", path.display());
        };
        let puzzle = match puzzle {
            Some(puzzle) if manifest.job.puzzle.from_library => puzzle,
            _ => puzzles::open(manifest.job.puzzle.clone())?.into(),
        };
        Ok(Self { directory, manifest, puzzle, checkpoint: checkpoint.bfs })
    }

    pub fn directory(&self) -> &RunDir {
        &self.directory
    }

    pub fn into_directory(self) -> RunDir {
        self.directory
    }

    pub fn table(&self) -> &LayerTable {
        &self.manifest.state.table
    }

    /// Hands the states at `depth` to `take` in batches, until it returns `false`.
    pub fn list(
        &self,
        depth: usize,
        take: &mut dyn FnMut(Vec<String>) -> Result<bool>,
    ) -> Result<()> {
        let last = self.table().layers.len() - 1;
        if depth > last {
            refuse!("`layer()` {depth}: the run's last layer is {last}");
        }
        let space = self.puzzle.keyed(Purpose::Distances)?;
        with_space!(space, space => self.engine(space, Resources::new(None, None))?.list(depth, take))
    }

    /// A state as users type it, in the canonical form that the spaces read.
    pub fn canonical(&self, state: &str) -> Result<Vec<String>> {
        if self.manifest.job.puzzle.from_library {
            return Ok(vec![self.puzzle.notation().replay(state, "")?.end]);
        }
        let definition =
            puzzles::Definition { starts: vec![state.into()], ..self.manifest.job.puzzle.clone() };
        Ok(puzzles::open(definition)?.definition().starts.clone())
    }

    /// A shortest path from any of `states` to the run's starts. The graph must be reversible, so
    /// that the distance from the starts is also the distance to them.
    pub fn path_to_start(
        &self,
        states: &[String],
        resources: Resources,
    ) -> Result<Option<Solution>> {
        with_space!(self.puzzle.keyed(Purpose::Distances)?, space => {
            if space.graph() == Graph::Directed {
                refuse!("a look-up needs moves that can be undone; solve without this `directory()`");
            }
            let mut engine = self.engine(space, resources)?;
            let paths = states.iter().map(|state| engine.path_to_start(state)).collect::<Result<Vec<_>>>()?;
            Ok(paths.into_iter().flatten().min_by_key(|solution| solution.length))
        })
    }

    /// Solves `puzzle`, whose goals must be the run's starts.
    pub fn solve(&self, puzzle: &dyn Instance, resources: Resources) -> Result<Outcome> {
        let (stored, wanted, path) =
            (&self.manifest.job, puzzle.definition(), self.directory.view().path());
        // The definition of a run that would answer this query. Fields that do not affect distances
        // are copied from the stored run.
        let needed = puzzles::Definition {
            starts: wanted.goals.clone(),
            goals: stored.puzzle.goals.clone(),
            symmetry: stored.puzzle.symmetry,
            heuristic: stored.puzzle.heuristic.clone(),
            classes: stored.puzzle.classes,
            level: stored.puzzle.level,
            ..wanted.clone()
        };
        if let Some(difference) = (Job { puzzle: needed, ..stored.clone() }).difference(stored) {
            let difference = if difference == "start" { "goal" } else { difference };
            refuse!("{} holds the distances for another {difference}", path.display());
        }
        match self.path_to_start(&wanted.starts, resources)? {
            Some(solution) => check_solution(puzzle, &solution).map(|()| Outcome::Solved(solution)),
            None if self.table().end.is_some() => Ok(Outcome::Unsolvable(
                "The run holds every state that leads to the goal, and the start is not among them.".into(),
            )),
            None => refuse!(
                "the start is more than {} moves from the goal, where {} ends; take that run deeper",
                self.table().layers.len() - 1,
                path.display()
            ),
        }
    }

    fn engine<K: Key>(
        &self,
        space: Box<dyn Space<Key = K>>,
        resources: Resources,
    ) -> Result<SortedEngine<'_, K>> {
        let budget = Budget::new(&*space, Resources { threads: 1, ..resources })?;
        let (site, saved) = (Site::alone(&self.directory), Some(self.checkpoint.clone()));
        SortedEngine::open(space, site, budget, SortedTask::default(), saved)
    }
}
