//! Counts classes in an encoding that has no coordinates, by the stabiliser of each state.

use super::PermutationPuzzle;
use super::fields::Fields;
use super::model::State;
use crate::coordinates::ClassGroup;
use crate::space::Stabilisers;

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

/// An encoding that can give the state of each bit, and so its stabiliser.
pub trait Decode: Sync + Sized {
    fn state(&self, bit: u64) -> State;

    fn classes(&self) -> Option<&StateClasses>;

    fn as_stabilisers(&self) -> Option<&dyn Stabilisers> {
        self.classes().map(|_| self as &dyn Stabilisers)
    }
}

impl<D: Decode> Stabilisers for D {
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
