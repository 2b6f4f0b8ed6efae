//! The search for the hardest Sokoban level of each size.

use strata_kit::Definition;
use strata_run::Task;

use super::error::{Result, invalid};
use super::options::{Options, option_methods};
use super::pending::Pending;
use super::problem::Problem;
use super::table::Table;

/// Finds the level with the longest optimal solution on each number of floor cells.
#[must_use = "nothing is searched until `run` is called"]
pub struct HardestLevels {
    definition: Definition,
    cells: u32,
    options: Options,
}

impl HardestLevels {
    /// Sokoban levels of up to `cells` floor cells. A kept run goes on when that is raised.
    pub fn sokoban(cells: u32) -> Self {
        let definition = Definition { name: "sokoban".into(), ..Definition::default() };
        Self { definition, cells, options: Options::default() }
    }

    option_methods!();

    /// The most boxes that a level may have. By default there is no limit.
    pub fn boxes(mut self, boxes: u32) -> Self {
        self.definition.boxes = Some(boxes);
        self
    }

    /// What costs 1: `moves`, which is the default, or `pushes`.
    pub fn metric(mut self, name: &str) -> Self {
        self.definition.metric = Some(name.into());
        self
    }

    /// The lattice: `square`, which is the default, or `hex`.
    pub fn grid(mut self, name: &str) -> Self {
        self.definition.grid = Some(name.into());
        self
    }

    /// Starts or resumes the search. [`Table::hardest_levels`] has the levels.
    pub fn run(self) -> Result<Table> {
        self.run_pending()?.finish()
    }

    /// The same, but returns before the run's files are deleted.
    pub(crate) fn run_pending(self) -> Result<Pending<Table>> {
        if self.definition.boxes == Some(0) {
            invalid!("`boxes()` 0: a level needs a box");
        }
        let (problem, cells) = (Problem::open(self.definition)?, self.cells);
        let sizes = problem.instance.family().expect("sokoban names a family").sizes();
        let (least, most) = (sizes.start(), sizes.end());
        if !sizes.contains(&cells) {
            invalid!("`cells()` {cells}: a push needs {least} cells, and the limit is {most}");
        }
        let request = problem.request(Task::HardestLevels, false)?;
        Table::complete(&self.options.apply_to_new(request, Some(cells - least))?)
    }
}
