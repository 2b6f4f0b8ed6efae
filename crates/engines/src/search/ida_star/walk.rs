//! One thread's depth-first search of a subtree, which takes a batch of nodes at a time.

use std::ops::ControlFlow;

use strata_core::space::{Expander, MoveId, Nodes, SearchTree};

/// Nodes are expanded this many at a time, and a level is entered once it has as many.
const BATCH: usize = 48;

/// Nodes that are generated between two polls: a fraction of a millisecond of work.
const NODES_PER_POLL: u64 = 1 << 13;

/// The nodes at one depth, and how many of them have been expanded.
#[derive(Default)]
struct Level {
    nodes: Nodes,
    expanded: usize,
}

#[derive(Default)]
pub struct Walker {
    levels: Vec<Level>,
}

/// A part of one iteration.
pub struct Walk<'a> {
    pub tree: &'a dyn SearchTree,
    /// The moves from the root to the top of the subtree.
    pub prefix: &'a [MoveId],
    /// The length of the solutions that the iteration looks for.
    pub length: u32,
    /// The depth at which nodes are reported, and no longer expanded.
    pub depth: u32,
}

/// Receives what a walk finds. Either method may end it.
pub trait Visitor {
    fn reach(&mut self, path: Vec<MoveId>) -> ControlFlow<()>;

    /// So many more nodes have been generated.
    fn poll(&mut self, nodes: u64) -> ControlFlow<()>;
}

impl Walker {
    pub fn walk(&mut self, walk: &Walk, visitor: &mut dyn Visitor) -> ControlFlow<()> {
        let (mut expander, words) = (walk.tree.expander(), walk.tree.root().len());
        let last = walk.depth as usize - walk.prefix.len();
        self.levels.resize_with(self.levels.len().max(last + 1), Level::default);
        self.enter(walk, &mut *expander);
        let (mut at, mut nodes, mut ending) = (0, 0, ControlFlow::Continue(()));
        while ending.is_continue() {
            let count = self.levels[at].nodes.links.len();
            if at == last || self.levels[at].expanded == count {
                if at == last {
                    ending =
                        (0..count).try_for_each(|node| visitor.reach(self.path(walk, at, node)));
                }
                let Some(above) = at.checked_sub(1) else { break };
                at = above;
                continue;
            }
            let [parents, children] =
                self.levels.get_disjoint_mut([at, at + 1]).expect("two levels");
            children.clear();
            let moves_left = walk.length - (walk.prefix.len() + at + 1) as u32;
            while parents.expanded < count && children.nodes.links.len() < BATCH {
                let (first, known) = (parents.expanded, children.nodes.links.len());
                parents.expanded = count.min(first + BATCH);
                let batch = &parents.nodes.words[first * words..parents.expanded * words];
                nodes += expander.expand(batch, moves_left, &mut children.nodes);
                children.nodes.links[known..].iter_mut().for_each(|link| link.0 += first as u32);
            }
            at += 1;
            if nodes >= NODES_PER_POLL {
                ending = visitor.poll(std::mem::take(&mut nodes));
            }
        }
        // The walk has ended already, whatever the answer.
        let _ = visitor.poll(nodes);
        ending
    }

    /// Puts the top of the subtree into level 0.
    fn enter(&mut self, walk: &Walk, expander: &mut dyn Expander) {
        let (top, mut node) = (&mut self.levels[0], walk.tree.root().to_vec());
        for (depth, &by) in (1..).zip(walk.prefix) {
            top.clear();
            expander.expand(&node, walk.length - depth, &mut top.nodes);
            let at = top.nodes.links.iter().position(|link| link.1 == by);
            let (at, words) = (at.expect("a subtree of this tree"), node.len());
            node.copy_from_slice(&top.nodes.words[at * words..][..words]);
        }
        top.clear();
        top.nodes.words.extend(node);
        top.nodes.links.push((0, 0));
    }

    fn path(&self, walk: &Walk, level: usize, mut node: usize) -> Vec<MoveId> {
        let mut path = walk.prefix.to_vec();
        for level in self.levels[1..=level].iter().rev() {
            let (parent, by) = level.nodes.links[node];
            path.push(by);
            node = parent as usize;
        }
        path[walk.prefix.len()..].reverse();
        path
    }
}

impl Level {
    fn clear(&mut self) {
        self.nodes.words.clear();
        self.nodes.links.clear();
        self.expanded = 0;
    }
}
