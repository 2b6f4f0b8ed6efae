//! One iteration of IDA*: its trees are split into subtrees, which the threads share.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use strata_core::error::{Error, Result};
use strata_core::machine::threads;
use strata_core::space::{MoveId, SearchTree, Solution};

use super::walk::{Visitor, Walk, Walker};
use crate::bfs::Progress;

/// An iteration is split into subtrees of about this many nodes, but into no more than
/// `MAX_SUBTREES`, which a checkpoint lists.
const SUBTREE_NODES: f64 = 1e3;
const MAX_SUBTREES: f64 = 4096.0;

/// The number of a tree, and the moves from its root.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Subtree(usize, Vec<MoveId>);

/// The nodes of each subtree that has been searched. Where the last iteration found many for a subtree
/// of that depth, the bounds are low, and a solution is likely.
#[derive(Default)]
pub struct Sizes(FxHashMap<Subtree, u64>);

impl Sizes {
    /// Puts the most promising `subtrees` first.
    pub fn order(self, subtrees: &mut [Subtree]) {
        let mut by_depth: FxHashMap<usize, [u64; 2]> = FxHashMap::default();
        for (subtree, nodes) in &self.0 {
            let [sum, count] = by_depth.entry(subtree.1.len()).or_default();
            (*sum, *count) = (*sum + nodes, *count + 1);
        }
        subtrees.sort_by_cached_key(|Subtree(tree, path)| {
            let known = |depth| {
                Some((self.0.get(&Subtree(*tree, path[..depth].into()))?, by_depth[&depth]))
            };
            let density = |(&nodes, [sum, count]): (&u64, [u64; 2])| {
                (1e6 * nodes as f64 * count as f64 / sum.max(1) as f64) as u64
            };
            Reverse((0..=path.len()).rev().find_map(known).map(density))
        });
    }
}

pub struct Iteration<'a> {
    pub trees: &'a [Box<dyn SearchTree + 'a>],
    /// The length of the solutions that it looks for.
    pub length: u32,
    /// How many more solutions may be kept, if all are wanted.
    pub capacity: Option<usize>,
    pub progress: &'a Progress,
}

/// What the search of one subtree has found.
struct Findings<'a> {
    iteration: &'a Iteration<'a>,
    tree: &'a dyn SearchTree,
    solutions: Vec<Solution>,
    nodes: u64,
    /// The place of the subtree, and the first place that needs no search any more.
    place: usize,
    end: &'a AtomicUsize,
    /// The solutions of all subtrees.
    count: &'a AtomicUsize,
}

impl Visitor for Findings<'_> {
    fn reach(&mut self, path: Vec<MoveId>) -> ControlFlow<()> {
        let Some(solution) = self.tree.solution(&path) else { return ControlFlow::Continue(()) };
        self.solutions.push(solution);
        match self.iteration.capacity {
            Some(capacity) if self.count.fetch_add(1, Relaxed) < capacity => {
                return ControlFlow::Continue(());
            }
            Some(_) => self.end.store(0, Relaxed),
            None => drop(self.end.fetch_min(self.place, Relaxed)),
        }
        ControlFlow::Break(())
    }

    fn poll(&mut self, nodes: u64) -> ControlFlow<()> {
        let progress = self.iteration.progress;
        progress.add(nodes as usize);
        self.nodes += nodes;
        if self.place >= self.end.load(Relaxed) || progress.is_due() {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }
}

/// Collects the children of a node.
struct Children<'a>(usize, &'a mut VecDeque<Subtree>, &'a Progress);

impl Visitor for Children<'_> {
    fn reach(&mut self, path: Vec<MoveId>) -> ControlFlow<()> {
        self.1.push_back(Subtree(self.0, path));
        ControlFlow::Continue(())
    }

    fn poll(&mut self, nodes: u64) -> ControlFlow<()> {
        self.2.add(nodes as usize);
        ControlFlow::Continue(())
    }
}

impl Iteration<'_> {
    /// The subtrees of an iteration of about so many `nodes`.
    pub fn subtrees(&self, walker: &mut Walker, nodes: f64) -> Vec<Subtree> {
        let is_open = |&tree: &usize| self.trees[tree].next_length(self.length) == self.length;
        let mut open: VecDeque<Subtree> =
            (0..self.trees.len()).filter(is_open).map(|tree| Subtree(tree, Vec::new())).collect();
        let wanted = (nodes / SUBTREE_NODES).min(MAX_SUBTREES) as usize;
        while open.len() < wanted
            && let Some(subtree) = open.pop_front_if(|first| first.1.len() < self.length as usize)
        {
            self.split(walker, subtree, &mut open);
        }
        open.into()
    }

    fn split(&self, walker: &mut Walker, subtree: Subtree, into: &mut VecDeque<Subtree>) {
        let walk = self.walk(&subtree, self.length.min(subtree.1.len() as u32 + 1));
        let _ = walker.walk(&walk, &mut Children(subtree.0, into, self.progress));
    }

    fn walk<'a>(&'a self, Subtree(tree, prefix): &'a Subtree, depth: u32) -> Walk<'a> {
        Walk { tree: &*self.trees[*tree], prefix, length: self.length, depth }
    }

    /// Searches `subtrees` until a checkpoint is due, and removes those that are done. If only one
    /// solution is wanted, that of the first subtree with any leaves none to do.
    pub fn search(
        &self,
        walkers: &mut [Walker],
        subtrees: &mut Vec<Subtree>,
        sizes: &mut Sizes,
    ) -> Result<Vec<Solution>> {
        let (end, count) = (&AtomicUsize::new(usize::MAX), &AtomicUsize::new(0));
        let tasks = subtrees.iter().enumerate().take_while(|&(place, _)| place < end.load(Relaxed));
        let results = threads::share(
            walkers,
            self.progress.until_pause(tasks),
            |walker, (place, subtree)| {
                let walk = self.walk(subtree, self.length);
                let solutions = Vec::new();
                let mut findings = Findings {
                    iteration: self,
                    tree: walk.tree,
                    solutions,
                    nodes: 0,
                    place,
                    end,
                    count,
                };
                let is_done = walker.walk(&walk, &mut findings).is_continue();
                Ok((is_done, findings.nodes, findings.solutions))
            },
        )?;
        if self.capacity.is_some_and(|capacity| count.load(Relaxed) > capacity) {
            let length = self.length;
            return Err(Error::OutOfResources(format!(
                "the solutions of up to {length} moves are too many to list within `memory()`"
            )));
        }

        let (mut found, mut left) = (Vec::new(), VecDeque::new());
        let begun: Vec<Subtree> = subtrees.drain(..results.len()).collect();
        for (subtree, (is_done, nodes, solutions)) in begun.into_iter().zip(results) {
            if self.capacity.is_none() && !solutions.is_empty() {
                subtrees.clear();
                return Ok(solutions);
            }
            if is_done {
                found.extend(solutions);
                sizes.0.insert(subtree, nodes);
            } else {
                // Its parts are smaller, so even a search that pauses often comes to an end.
                self.split(&mut walkers[0], subtree, &mut left);
            }
        }
        subtrees.splice(..0, left);
        Ok(found)
    }
}
