//! IDA* (Korf, 1985): depth-first searches for solutions of one length after another. It has no
//! layers, so each step of the layer loop is one iteration.

mod iteration;
mod table_choice;
#[cfg(test)]
mod tests;
mod walk;

use std::time::{Duration, Instant};

use indicatif::HumanDuration;
use serde::{Deserialize, Serialize};
use strata_cluster::{ALONE, JointlyPausable};
use strata_core::error::{Error, Result};
use strata_core::machine::Resources;
use strata_core::space::{SOLUTION_BYTES, SearchTree, Solution};
use strata_pdb::{Tables, TreeSource};
use strata_store::DataFile;

use crate::bfs::{Advance, Layer, LayerSearch, Progress, Resumable, Totals};
use iteration::{Iteration, Sizes, Subtree};
use table_choice::TableChoice;
use walk::Walker;

/// The growth from one iteration to the next is taken to be this until it has been measured on at
/// least `MIN_MEASURED_NODES`, and never to be more than `MAX_GROWTH`.
const FIRST_GROWTH: f64 = 10.0;
const MIN_MEASURED_NODES: u64 = 300;
const MAX_GROWTH: f64 = 200.0;

/// A search that would take longer than this gets a warning, once an iteration has taken a second.
const HOPELESS: Duration = Duration::from_secs(30 * 24 * 3600);

/// An iteration with so many look-ups reports them.
const MIN_REPORTED_LOOK_UPS: u64 = 10_000_000;

/// The share of the memory that is kept for listed solutions is one part in this many.
const SOLUTIONS_SHARE: u64 = 4;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The length that the iteration looks for. All shorter solutions are in `solutions`.
    length: u32,
    /// The unfinished subtrees of an iteration that has begun. They are those of the trees with
    /// this set of tables, which have these names.
    subtrees: Option<Vec<Subtree>>,
    table_set: usize,
    table_names: Vec<String>,
    /// The number of those trees after the first.
    #[serde(default)]
    more_trees: usize,
    solutions: Vec<Solution>,
    /// The nodes of the whole search, of this iteration so far, and of the last one if that had the
    /// same tables.
    nodes: u64,
    iteration_nodes: u64,
    last_nodes: u64,
    /// The expected nodes of this iteration, and their expected growth.
    expected_nodes: u64,
    growth: f64,
}

impl Checkpoint {
    /// Forgets what the iteration has done with other trees.
    fn abandon_iteration(&mut self) {
        (self.subtrees, self.iteration_nodes, self.last_nodes) = (None, 0, 0);
        self.solutions.retain(|solution| solution.length < self.length);
    }
}

#[derive(Clone, Copy, Default)]
pub struct IdaTask {
    /// Only solutions below this length matter.
    pub cost_bound: Option<u32>,
    /// Lists all solutions that are at most so many moves longer than the shortest.
    pub extra: Option<u32>,
    /// How long the search may take.
    pub time_limit: Option<Duration>,
    /// How many more positions will be solved with the same tables.
    pub positions_after: usize,
}

pub struct IdaStar<'a> {
    source: &'a dyn TreeSource,
    tables: &'a Tables<'a>,
    choice: TableChoice<'a>,
    task: IdaTask,
    /// The trees, and their set of tables.
    trees: Option<(usize, Vec<Box<dyn SearchTree + 'a>>)>,
    walkers: Vec<Walker>,
    sizes: Sizes,
    max_solutions: usize,
    has_warned: bool,
    state: Checkpoint,
}

impl<'a> IdaStar<'a> {
    pub fn open(
        source: &'a dyn TreeSource,
        tables: &'a Tables<'a>,
        resources: Resources,
        task: IdaTask,
        saved: Option<Checkpoint>,
    ) -> Result<Self> {
        let Some(spare) = resources.working_memory().checked_sub(source.least_memory()) else {
            let (name, least) =
                (source.heuristic(), resources.mebibytes_for(source.least_memory()));
            return Err(Error::OutOfResources(format!(
                "the heuristic {name} needs `memory()` {least}MiB or more"
            )));
        };
        let for_solutions = task.extra.map_or(0, |_| spare / SOLUTIONS_SHARE);
        let choice = TableChoice::new(source, tables, resources.beside(for_solutions), task);
        let mut state =
            saved.unwrap_or(Checkpoint { growth: FIRST_GROWTH, ..Checkpoint::default() });
        let set = state.table_set;
        let is_best_yet = tables.opens_large && set >= choice.current();
        if state.nodes > 0
            && is_best_yet
            && choice.fits(set)
            && source.table_names(set)? == state.table_names
        {
            choice.change_to(set);
        } else {
            state.abandon_iteration();
        }
        Ok(Self {
            source,
            tables,
            choice,
            task,
            trees: None,
            walkers: (0..resources.threads).map(|_| Walker::default()).collect(),
            sizes: Sizes::default(),
            max_solutions: (for_solutions / SOLUTION_BYTES) as usize,
            has_warned: false,
            state,
        })
    }

    /// Opens the trees with the tables that suit this iteration.
    fn open_trees(&mut self, progress: &Progress) -> Result<()> {
        let state = &mut self.state;
        if state.subtrees.is_none() {
            let best = self.choice.best(state.expected_nodes as f64)?;
            if best != self.choice.current() {
                let factor = self.choice.change_to(best);
                (state.expected_nodes, state.last_nodes) =
                    ((state.expected_nodes as f64 * factor) as u64, 0);
            }
            state.table_set = best;
        }
        let set = state.table_set;
        if self.trees.as_ref().is_none_or(|trees| trees.0 != set) {
            // The smaller tables are freed first.
            self.trees = None;
            progress.begin("preparing pattern databases", 0, 0);
            state.table_names = self.source.table_names(set)?;
            let trees = self.source.trees(set, self.tables)?;
            let more_trees = trees.len().saturating_sub(1);
            if std::mem::replace(&mut state.more_trees, more_trees) != more_trees {
                state.abandon_iteration();
            }
            self.trees = Some((set, trees));
        }
        Ok(())
    }

    fn trees(&self) -> &[Box<dyn SearchTree + 'a>] {
        self.trees.as_ref().map_or(&[], |trees| &trees.1)
    }

    /// The result, if no solution from `length` on matters.
    fn result(&self, length: u32) -> Option<Advance> {
        match self.state.solutions.first() {
            Some(first) => {
                let longest = self.task.extra.map(|extra| first.length.saturating_add(extra));
                longest
                    .is_none_or(|longest| length > longest)
                    .then(|| Advance::Solved(first.clone()))
            }
            None => (length >= self.task.cost_bound.unwrap_or(u32::MAX))
                .then(|| Advance::Layer(Layer::default())),
        }
    }

    fn next_length(&self, at_least: u32) -> u32 {
        self.trees().iter().map(|tree| tree.next_length(at_least)).min().unwrap_or(u32::MAX)
    }

    fn iterate(&mut self, progress: &Progress) -> JointlyPausable<()> {
        let (state, trees) =
            (&mut self.state, self.trees.as_ref().map_or(&[][..], |trees| &trees.1));
        let capacity =
            self.task.extra.map(|_| self.max_solutions.saturating_sub(state.solutions.len()));
        let look_ups = || trees.iter().map(|tree| tree.look_ups()).sum::<u64>();
        let (began, earlier_look_ups) = (Instant::now(), look_ups());
        let iteration = Iteration { trees, length: state.length, capacity, progress };
        progress.begin_iteration(state.length, state.expected_nodes, state.iteration_nodes);
        let expected = state.expected_nodes as f64;
        let subtrees = state.subtrees.get_or_insert_with(|| {
            let mut subtrees = iteration.subtrees(&mut self.walkers[0], expected);
            std::mem::take(&mut self.sizes).order(&mut subtrees);
            subtrees
        });
        state.solutions.extend(iteration.search(&mut self.walkers, subtrees, &mut self.sizes)?);
        let slice_nodes =
            progress.done() - std::mem::replace(&mut state.iteration_nodes, progress.done());
        state.nodes += slice_nodes;
        self.choice.count(slice_nodes);
        ALONE.pause_if_any(!subtrees.is_empty())?;

        let nodes = std::mem::take(&mut state.iteration_nodes);
        if let look_ups @ MIN_REPORTED_LOOK_UPS.. = look_ups() - earlier_look_ups {
            let (length, seconds) = (state.length, began.elapsed().as_secs_f64());
            (self.tables.say)(&format!(
                "length {length}: {slice_nodes} nodes and {look_ups} look-ups in {seconds:.3} s"
            ));
        }
        if state.last_nodes >= MIN_MEASURED_NODES {
            state.growth = (nodes as f64 / state.last_nodes as f64).clamp(1.0, MAX_GROWTH);
        }
        (state.subtrees, state.last_nodes) = (None, nodes);
        state.expected_nodes = (nodes as f64 * state.growth) as u64;
        Ok(())
    }

    /// Warns if the search may not end, when an iteration has just taken `time` and the next is
    /// `step` moves longer.
    fn warn_if_hopeless(&mut self, time: Duration, step: u32, progress: &Progress) {
        let Checkpoint { length, growth, .. } = self.state;
        let last =
            self.task.cost_bound.map(|bound| f64::from(bound - 1)).or(self.source.typical_length());
        let Some(last) = last.filter(|_| time.as_secs() > 0 && !self.has_warned) else { return };
        let iterations = 1.0 + (last - f64::from(length)).max(0.0) / f64::from(step);
        let seconds = time.as_secs_f64() * growth.powf(iterations) * self.choice.best_factor();
        if seconds > HOPELESS.as_secs_f64() && self.state.solutions.is_empty() {
            let time = Duration::try_from_secs_f64(seconds).ok().filter(|_| seconds < 3e10);
            let time = time.map_or("more than a thousand years".into(), |time| {
                format!("about {}", HumanDuration(time))
            });
            progress.warn(match self.task.cost_bound {
                Some(_) => format!("this proof looks hopeless: it would take {time}"),
                None => format!(
                    "this search may be hopeless: a random position needs {last:.0} moves or more, and to get there would take {time}"
                ),
            });
            self.has_warned = true;
        }
    }
}

impl LayerSearch for IdaStar<'_> {
    fn advance(&mut self, progress: &Progress) -> JointlyPausable<Advance> {
        loop {
            match self.open_trees(progress) {
                // The layer loop saves the lower bound before it stops.
                Err(Error::Stopped(_)) => ALONE.pause_if_any(true)?,
                other => other?,
            }
            let length = self.next_length(self.state.length);
            self.state.length = length;
            if let Some(result) = self.result(length) {
                return Ok(result);
            }
            let began = Instant::now();
            self.iterate(progress)?;
            self.state.length = self.next_length(length + 1);
            if let Some(result) = self.result(self.state.length) {
                return Ok(result);
            }
            self.warn_if_hopeless(began.elapsed(), self.state.length - length, progress);
            if self.state.solutions.is_empty() {
                return Ok(Advance::Restart { proved: Some(self.state.length) });
            }
        }
    }

    fn nodes(&self) -> Option<u64> {
        Some(self.state.nodes)
    }

    fn finish(&mut self, _length: Option<u32>, _progress: &Progress) -> JointlyPausable<Totals> {
        let mut listed =
            self.task.extra.map_or(Vec::new(), |_| std::mem::take(&mut self.state.solutions));
        listed.sort_by(|a, b| (a.length, &a.start, &a.moves).cmp(&(b.length, &b.start, &b.moves)));
        Ok(Totals { listed, ..Totals::default() })
    }
}

impl<C: From<Checkpoint>> Resumable<C> for IdaStar<'_> {
    fn checkpoint(&mut self) -> Result<(C, Vec<DataFile>)> {
        Ok((self.state.clone().into(), Vec::new()))
    }
}
