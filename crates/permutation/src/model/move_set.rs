//! The moves of a search.

use std::collections::HashSet;

use strata_core::group::orbits;
use strata_core::space::Graph;

use crate::model::{Model, Move, Turn};

/// The group elements that count as one move, each with its entry in every list.
#[derive(Clone)]
pub struct MoveSet {
    pub actions: Vec<Move>,
    pub names: Vec<String>,
    /// How many generators give each. A count of solutions tells those apart.
    pub multiplicities: Vec<usize>,
    /// What each costs, if moves have costs.
    pub costs: Option<Vec<u32>>,
    /// The slots that bandaging counts as moved. Empty without blocks.
    pub moved_slots: Vec<Vec<usize>>,
    pub graph: Graph,
    /// Elements that generate the same group as the moves.
    pub generators: Vec<Move>,
    /// The orbits of the slots under that group, each sorted.
    pub orbits: Vec<Vec<usize>>,
}

impl MoveSet {
    pub fn new(
        model: &Model,
        moves: Vec<(Turn, Move)>,
        name: impl Fn(Turn) -> String,
        multiplicities: Vec<usize>,
        generators: Vec<Move>,
    ) -> Self {
        let (turns, actions): (Vec<Turn>, Vec<Move>) = moves.into_iter().unzip();
        let moved_slots: Vec<Vec<usize>> =
            turns.iter().map(|&turn| model.moved_slots(turn)).collect();
        let known: HashSet<(&Move, &Vec<usize>)> = actions.iter().zip(&moved_slots).collect();
        let is_reversible =
            known.iter().all(|&(action, slots)| known.contains(&(&model.inverse(action), slots)));
        Self {
            names: turns.into_iter().map(name).collect(),
            graph: if is_reversible { Graph::Reversible } else { Graph::Directed },
            orbits: orbits(model.slots(), &generators, |action, slot| action.from.image(slot)),
            actions,
            multiplicities,
            costs: None,
            moved_slots,
            generators,
        }
    }

    /// The moves of these `numbers`, as a part of this set: the group and its orbits stay the same.
    pub fn restricted(&self, numbers: &[usize]) -> Self {
        fn chosen<T: Clone>(all: &[T], numbers: &[usize]) -> Vec<T> {
            numbers.iter().map(|&number| all[number].clone()).collect()
        }
        Self {
            actions: chosen(&self.actions, numbers),
            names: chosen(&self.names, numbers),
            multiplicities: chosen(&self.multiplicities, numbers),
            costs: None,
            moved_slots: chosen(&self.moved_slots, numbers),
            graph: Graph::Directed,
            generators: self.generators.clone(),
            orbits: self.orbits.clone(),
        }
    }
}
