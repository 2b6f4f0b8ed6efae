//! What a user implements for a puzzle of their own.

use std::fmt::Debug;

use bytemuck::Pod;
use strata_core::space::{AnySpace, Graph, Key, Space, Wide};

/// The types that a [`Puzzle`] may pack its states into.
pub trait State: sealed::Sealed + Pod + Debug + Send + Sync {}

pub(super) mod sealed {
    use super::{AnySpace, Key, Space};

    pub trait Sealed {
        /// The key of the same size and alignment.
        type EngineKey: Key;

        fn erase_key(space: Box<dyn Space<Key = Self::EngineKey>>) -> AnySpace;
    }
}

macro_rules! states {
    ($($state:ty => $key:ty, $width:ident;)*) => {$(
        impl State for $state {}

        impl sealed::Sealed for $state {
            type EngineKey = $key;

            fn erase_key(space: Box<dyn Space<Key = $key>>) -> AnySpace {
                AnySpace::$width(space)
            }
        }
    )*};
}
states! {
    u64 => u64, Words1;
    u128 => u128, Words2;
    [u64; 4] => Wide<4>, Words4;
    [u64; 8] => Wide<8>, Words8;
    [u64; 32] => Wide<32>, Words32;
}

/// A puzzle of your own. The [crate's front page](crate) has an example.
pub trait Puzzle: Send + Sync + 'static {
    /// A state packed into bits: `u64`, `u128`, `[u64; 4]`, `[u64; 8]` or `[u64; 32]`.
    ///
    /// One state must always have one and the same value, or it is counted twice. Narrow states are
    /// faster, and those that change most in their low bits compress best.
    type State: State;

    /// The puzzle and all its parameters, such as `"hanoi 4x12"`. A run directory refuses another
    /// name, and also a puzzle whose successors differ on a sample of the run's states. A sample can
    /// miss a rare difference, so leave no parameter out.
    fn name(&self) -> String;

    /// Stands for the puzzle's code, as a version or a hash does. A run directory refuses another. Unlike
    /// the name, it is never shown.
    fn revision(&self) -> Option<String> {
        None
    }

    /// The states at depth 0.
    fn starts(&self) -> Vec<Self::State>;

    /// Appends to `out` every state one move away, and leaves what is there alone. Repeats only
    /// cost time, except that a count of solutions takes each for a move of its own.
    fn successors(&self, state: Self::State, out: &mut Vec<Self::State>);

    /// Where a state can be met again. Claiming too much breaks the counts; the default only costs time.
    /// [`Custom::test_graph`](crate::Custom::test_graph) tests the claim on a sample.
    fn graph(&self) -> Graph {
        Graph::Directed
    }

    /// A number that every state is below, which allows the dense engine and its two bits for each
    /// such number. If the graph is reversible, each of them must be a state, reachable or not.
    fn ranks(&self) -> Option<u64> {
        None
    }

    /// A state as [`Table::antipodes`](crate::Table::antipodes) shows it.
    fn describe(&self, state: Self::State) -> String {
        format!("{state:?}")
    }
}

/// For a [`Puzzle`] whose moves come from elsewhere, such as an interpreter, so that a call is dear and
/// may fail. Such a puzzle always gets the sorted engine.
pub trait Batches: Puzzle {
    /// The most states to give to one call. A call gets fewer in a small layer, or in little memory.
    fn batch_size(&self) -> usize;

    /// Appends the successors of all `states` to `out`, in any order.
    fn successors_of_all(&self, states: &[Self::State], out: &mut Vec<Self::State>);

    /// Why some method has failed, if one has. From then on this must always say so, and the other methods
    /// may answer anything. A job saves the work from before the failure, and ends with this message.
    fn failure(&self) -> Option<String> {
        None
    }
}

/// Lets a [`Puzzle`] be solved, and bounds on its solutions be proved.
pub trait Goal: Puzzle {
    /// Whether `state` is solved.
    fn is_goal(&self, state: Self::State) -> bool;

    /// A goal among `states`, if there is one. Implement it if one call for all is faster.
    fn goal_among(&self, states: &[Self::State]) -> Option<Self::State> {
        states.iter().copied().find(|&state| self.is_goal(state))
    }

    /// Every goal, if they are few enough to list. With reversible moves and no heuristic, the solver
    /// then uses bidirectional BFS. A list that lacks a goal makes solutions too long.
    fn goals(&self) -> Option<Vec<Self::State>> {
        None
    }
}

/// Lets a search for a [`Goal`] prune.
pub trait Heuristic: Goal {
    /// A lower bound on the number of moves from `state` to a goal. One that is ever too high makes
    /// proofs wrong and solutions too long. A weak one only costs time.
    fn heuristic(&self, state: Self::State) -> u32;
}

/// Lets a search store one state of each class of symmetric states. The counts stay those of states.
pub trait Symmetry: Puzzle {
    /// Appends the image of `state` under each element of the symmetry group, the identity included.
    ///
    /// Each symmetry must map moves to moves and goals to goals, or the results are wrong. If the
    /// starts are not symmetric too, the search notices that and does without symmetry.
    fn images(&self, state: Self::State, out: &mut Vec<Self::State>);
}

/// Gives moves names, and lets states be given as text.
pub trait Notation: Puzzle {
    /// The name of the move to the successor that [`Puzzle::successors`] appends as number `index`,
    /// from 0. The moves of a state need distinct names without white space. Without this trait, a
    /// move's name is its index.
    fn move_name(&self, state: Self::State, index: usize) -> String;

    /// The inverse of [`Puzzle::describe`]. It is needed for any start but the puzzle's own, and for
    /// the states along a solution.
    fn parse(&self, _text: &str) -> Option<Self::State> {
        None
    }
}
