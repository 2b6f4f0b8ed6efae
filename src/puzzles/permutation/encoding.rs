//! What a dense encoding without coordinates gets by converting between bits and states: the counts
//! of classes, and vectors.

use super::PermutationPuzzle;
use super::fields::Fields;
use super::model::{State, Value};
use crate::coordinates::ClassGroup;
use crate::space::{DenseVectors, Stabilisers};

/// The group of the counted classes, for an encoding that has no coordinates of its own.
pub struct StateClasses {
    fields: Fields,
    group: ClassGroup,
}

impl StateClasses {
    /// `None` unless the definition asks for classes.
    pub(super) fn new(puzzle: &PermutationPuzzle) -> Option<Self> {
        puzzle.definition.classes?;
        let fields = Fields::of_states(puzzle, &puzzle.starts);
        Some(Self { group: puzzle.class_group(&fields)?, fields })
    }
}

pub(super) trait StateEncoding: Sync + Sized {
    fn puzzle(&self) -> &PermutationPuzzle;

    fn state(&self, bit: u64) -> State;

    /// The inverse of [`state`](Self::state), if any bit stands for `state`.
    fn bit(&self, state: &[Value]) -> Option<u64>;

    fn classes(&self) -> Option<&StateClasses>;

    fn as_stabilisers(&self) -> Option<&dyn Stabilisers> {
        self.classes().map(|_| self as &dyn Stabilisers)
    }
}

impl<E: StateEncoding> DenseVectors for E {
    fn locate(&self, state: &[u32]) -> Option<(usize, u64)> {
        Some((0, self.bit(&self.puzzle().state_of(state))?))
    }

    fn append_states(&self, _side: usize, bits: &[u64], out: &mut Vec<u32>) {
        out.extend(bits.iter().flat_map(|&bit| self.puzzle().vector(&self.state(bit))));
    }
}

impl<E: StateEncoding> Stabilisers for E {
    fn group_order(&self) -> u64 {
        self.classes().map_or(1, |classes| classes.group.order())
    }

    fn order(&self, bit: u64) -> u64 {
        self.classes().map_or(1, |StateClasses { fields, group }| {
            group
                .stabiliser_order(&fields.coordinates(&self.state(bit)).expect("a reachable state"))
        })
    }
}
