//! One iteration of IDA*: a depth-first search under a cost bound, which can pause and go on.

use crate::space::{DepthFirst, Iteration, MoveId, SearchTree, TreeCursor};

/// Nodes that are expanded between two calls of `is_due`: about a millisecond of work.
const NODES_PER_POLL: u32 = 1 << 14;

impl<T: SearchTree> DepthFirst for T {
    fn iterate(
        &self,
        cost_bound: u32,
        cursor: &mut TreeCursor,
        is_due: &dyn Fn() -> bool,
    ) -> Iteration {
        let root = self.root();
        let mut walk = Walk {
            tree: self,
            is_due,
            cost_bound,
            least_cut_off: cursor.least_cut_off.unwrap_or(u32::MAX),
            until_poll: NODES_PER_POLL,
            path: std::mem::take(&mut cursor.path),
        };
        let ending = if walk.is_within_bound(&root, 0) { walk.descend(&root, 0) } else { None };
        cursor.least_cut_off = (walk.least_cut_off < u32::MAX).then_some(walk.least_cut_off);
        match ending {
            None => Iteration::Exhausted,
            Some(Ending::Goal) => {
                walk.path.reverse();
                Iteration::Solved(self.solution(&walk.path))
            }
            Some(Ending::Pause) => {
                cursor.path = walk.path;
                Iteration::Paused
            }
        }
    }
}

/// Why a walk leaves a subtree early.
#[derive(Clone, Copy)]
enum Ending {
    Goal,
    Pause,
}

struct Walk<'a, T> {
    tree: &'a T,
    is_due: &'a dyn Fn() -> bool,
    cost_bound: u32,
    least_cut_off: u32,
    until_poll: u32,
    /// A path in reverse order. On the way down it leads to the node at which to resume, and on the
    /// way up to the node at which the walk ended.
    path: Vec<MoveId>,
}

impl<T: SearchTree> Walk<'_, T> {
    #[inline(always)]
    fn is_within_bound(&mut self, node: &T::Node, depth: u32) -> bool {
        let cost = depth + self.tree.heuristic(node);
        if cost > self.cost_bound {
            self.least_cut_off = self.least_cut_off.min(cost);
        }
        cost <= self.cost_bound
    }

    fn descend(&mut self, node: &T::Node, depth: u32) -> Option<Ending> {
        if self.tree.is_goal(node) {
            self.path.clear();
            return Some(Ending::Goal);
        }
        self.until_poll -= 1;
        if self.until_poll == 0 {
            self.until_poll = NODES_PER_POLL;
            if self.path.is_empty() && (self.is_due)() {
                return Some(Ending::Pause);
            }
        }
        for by in self.path.pop().unwrap_or(0)..self.tree.move_count(node) {
            if let Some(child) = self.tree.child(node, by)
                && self.is_within_bound(&child, depth + 1)
                && let Some(ending) = self.descend(&child, depth + 1)
            {
                self.path.push(by);
                return Some(ending);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::Solution;

    /// Binary numbers after a leading 1, with no heuristic. The goal is at the depth of its length.
    struct Digits(u32);

    impl SearchTree for Digits {
        type Node = u32;

        fn root(&self) -> u32 {
            1
        }
        fn heuristic(&self, _: &u32) -> u32 {
            0
        }
        fn is_goal(&self, node: &u32) -> bool {
            *node == self.0
        }
        fn move_count(&self, _: &u32) -> MoveId {
            2
        }
        fn child(&self, node: &u32, by: MoveId) -> Option<u32> {
            Some(2 * node + by)
        }
        fn solution(&self, path: &[MoveId]) -> Solution {
            let moves = path.iter().map(MoveId::to_string).collect();
            Solution { start: "1".into(), moves, length: path.len() as u32 }
        }
    }

    #[test]
    fn an_iteration_that_pauses_at_every_chance_misses_no_node() {
        let mut random = fastrand::Rng::with_seed(1);
        for goal in (0..20).map(|_| random.u32(3 << 16..1 << 18)) {
            let finish = |cost_bound| {
                let (mut cursor, mut pauses) = (TreeCursor::default(), 0);
                loop {
                    match Digits(goal).iterate(cost_bound, &mut cursor, &|| true) {
                        Iteration::Paused => pauses += 1,
                        end => return (end, cursor.least_cut_off, pauses),
                    }
                }
            };
            assert!(matches!(finish(16), (Iteration::Exhausted, Some(17), 2..)));
            let (Iteration::Solved(solution), _, 2..) = finish(17) else { panic!("{goal}") };
            assert_eq!(format!("1{}", solution.moves), format!("{goal:b}"));
        }
    }
}
