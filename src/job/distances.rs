//! A kept run that stores every state's distance, opened for questions.

use std::path::Path;

use super::runner::lock_patiently;
use super::{Job, Manifest, stored};
use crate::engine::sorted::{self, Aim, Budget, SortedEngine};
use crate::engine::{Checkpoint, Site, Table};
use crate::error::{Result, refuse};
use crate::machine::Resources;
use crate::puzzles::Purpose;
use crate::space::{Graph, Key, Solution, Space, with_space};
use crate::store::{RunDir, RunView};

pub struct Distances {
    directory: RunDir,
    manifest: Manifest,
    checkpoint: sorted::State,
}

impl Distances {
    pub fn are_in(path: &Path) -> bool {
        stored::manifest(&RunView::new(path)).is_ok_and(|manifest| manifest.job.distances)
    }

    pub fn open(path: &Path) -> Result<Self> {
        if !stored::manifest(&RunView::new(path))?.job.distances {
            refuse!("{} does not keep its states; count with --distances", path.display());
        }
        let directory = lock_patiently(RunView::new(path))?;
        directory.recover()?;
        let mut manifest = stored::manifest(directory.view())?;
        let Some(Checkpoint::Sorted(checkpoint)) = manifest.state.checkpoint.take() else {
            refuse!("{} has no layers yet; resume it", path.display());
        };
        Ok(Self { directory, manifest, checkpoint: *checkpoint })
    }

    pub fn job(&self) -> &Job {
        &self.manifest.job
    }

    pub fn table(&self) -> &Table {
        &self.manifest.state.table
    }

    /// Hands the states at `depth`, or else of the last layer, to `take` until it returns `false`.
    pub fn list(
        &self,
        depth: Option<u32>,
        take: &mut dyn FnMut(Vec<String>) -> Result<bool>,
    ) -> Result<()> {
        let last = self.table().layers.len() - 1;
        let depth = depth.map_or(last, |depth| depth as usize);
        if depth > last {
            refuse!("--layer {depth}: the run's last layer is {last}");
        }
        let space = self.job().puzzle.clone().open()?.keyed(Purpose::Distances)?;
        with_space!(space, space => self.engine(space, Resources::new(None, None))?.list(depth, take))
    }

    /// A shortest way from any of `states` to the run's starts.
    pub fn way_home(&self, states: &[String], resources: Resources) -> Result<Option<Solution>> {
        let space = self.job().puzzle.clone().open()?.keyed(Purpose::Distances)?;
        with_space!(space, space => {
            if space.graph() == Graph::Directed {
                refuse!("a look-up needs moves that can be undone; solve without this --run");
            }
            let mut engine = self.engine(space, resources)?;
            let ways = states.iter().map(|state| engine.way_home(state)).collect::<Result<Vec<_>>>()?;
            Ok(ways.into_iter().flatten().min_by_key(|solution| solution.length))
        })
    }

    fn engine<K: Key>(
        &self,
        space: Box<dyn Space<Key = K>>,
        resources: Resources,
    ) -> Result<SortedEngine<'_, K>> {
        let budget = Budget::new(&*space, Resources { threads: 1, ..resources })?;
        SortedEngine::open(
            space,
            Site::alone(&self.directory),
            budget,
            Aim::default(),
            Some(self.checkpoint.clone()),
        )
    }
}
