//! Renamings of the pieces, and the rotations and symmetries that are made with them.

use strata_core::group::{OrderedSet, closure};

use crate::model::{Model, Move, State, Value};

/// A larger group of rotations cannot be that of a solid, and is not used.
const MAX_ROTATIONS: usize = 240;

/// A move of all slots followed by a renaming of the values.
#[derive(Clone)]
pub struct Symmetry {
    pub action: Move,
    pub names: Vec<Value>,
}

impl Symmetry {
    pub fn apply(&self, model: &Model, state: &[Value]) -> State {
        self.image(model, state).collect()
    }

    /// The values of the image of `state`.
    #[inline]
    pub fn image(&self, model: &Model, state: &[Value]) -> impl DoubleEndedIterator<Item = Value> {
        self.action.from.iter().zip(&*self.action.twist).map(move |(&from, &twist)| {
            self.names[usize::from(model.twisted(state[usize::from(from)], twist.into()))]
        })
    }
}

/// The group that `generators` generate, unless it is too large to be that of a solid.
pub fn rotation_group(model: &Model, generators: &[&Move]) -> Option<OrderedSet<Move>> {
    closure([model.identity()], MAX_ROTATIONS, |rotation, out| {
        out.extend(generators.iter().map(|generator| model.product(rotation, generator)));
    })
}

/// `state` with other `names` for its values.
pub fn renamed(state: &[Value], names: &[Value]) -> State {
    state.iter().map(|&value| names[usize::from(value)]).collect()
}

/// The renaming of the values that turns `from` into `to` and commutes with twisting, if there is
/// one. Both states hold every kind, so the renaming is surjective, and therefore a bijection.
pub fn renaming(model: &Model, from: &[Value], to: &[Value]) -> Option<Vec<Value>> {
    let mut names = vec![None; model.values()];
    let twists = |value| model.kind_of(value).twists;
    for (&from, &to) in from.iter().zip(to) {
        if twists(from) != twists(to) {
            return None;
        }
        for by in 0..twists(from) {
            let name = model.twisted(to, by);
            if *names[usize::from(model.twisted(from, by))].get_or_insert(name) != name {
                return None;
            }
        }
    }
    names.into_iter().collect()
}
