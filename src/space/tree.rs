//! Search trees, which IDA* walks depth first without detecting duplicates.

use super::{MoveId, Solution};

/// The paths from one start, with a heuristic for one goal. A goal must be reachable.
pub trait SearchTree {
    type Node: Copy;

    fn root(&self) -> Self::Node;

    /// A lower bound on the distance to the goal. If it overestimates, solutions may not be optimal.
    fn heuristic(&self, node: &Self::Node) -> u32;

    fn is_goal(&self, node: &Self::Node) -> bool;

    /// The move ids of `node` are `0..move_count(node)`.
    fn move_count(&self, node: &Self::Node) -> MoveId;

    /// The node after a move, or `None` if no shortest solution makes that move here.
    fn child(&self, node: &Self::Node, by: MoveId) -> Option<Self::Node>;

    /// The solution that makes these moves from the root.
    fn solution(&self, path: &[MoveId]) -> Solution;
}

/// The position of an IDA* iteration in one tree.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct TreeCursor {
    /// The moves from the root to the node at which the iteration resumes, in reverse order.
    pub path: Vec<MoveId>,
    /// The minimum f = g + h among the nodes cut off so far, if any: the next cost bound.
    pub least_cut_off: Option<u32>,
}

pub enum Iteration {
    Solved(Solution),
    Exhausted,
    /// The cursor holds the position at which to resume.
    Paused,
}

/// A [`SearchTree`] with its node type erased.
pub trait DepthFirst {
    /// One iteration of IDA*: visits the nodes whose f is at most `cost_bound`, from `cursor` on.
    fn iterate(
        &self,
        cost_bound: u32,
        cursor: &mut TreeCursor,
        is_due: &dyn Fn() -> bool,
    ) -> Iteration;
}
