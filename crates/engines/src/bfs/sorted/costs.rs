//! Layers by least cost: Dial's algorithm, without its buckets. The states of cost g are the successors
//! of each layer of cost g − c under the moves of cost c, less the earlier states. So a layer is read
//! once for each distinct cost, and no successor waits on disk for its turn.
//!
//! Moves of cost 0 give several layers of one cost, each the successors of the one before. The table
//! shows their sum. A layer that turns out empty is not stored.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use strata_cluster::JointlyPausable;
use strata_core::error::Error;
use strata_core::space::{Key, MAX_COST, Tally};

use super::SortedEngine;
use super::set::RecordSet;
use crate::bfs::{Advance, Layer, Progress};

/// The most empty rows that the table gains at a time, so that it cannot outgrow the memory unseen.
const MAX_EMPTY_ROWS: u32 = 1 << 16;

/// A layer whose successors are among the next one's states.
#[derive(Clone, Copy)]
pub struct Parent {
    /// Its number among the kept layers.
    pub layer: usize,
    /// The cost of the moves that lead from there, if the moves have costs.
    pub cost: Option<u32>,
}

/// The parents of a layer of cost `cost`. `earlier` has the cost of each layer before it.
pub fn parents(earlier: &[u32], cost: u32, move_costs: &[u32]) -> Vec<Parent> {
    if earlier.last() == Some(&cost) {
        return vec![Parent { layer: earlier.len() - 1, cost: Some(0) }];
    }
    let by_moves_of = |&step: &u32| {
        layers_of(earlier, cost - step).map(move |layer| Parent { layer, cost: Some(step) })
    };
    move_costs.iter().take_while(|&&step| step <= cost).flat_map(by_moves_of).collect()
}

/// The numbers of the layers that have this `cost`, given the ascending costs of all.
pub fn layers_of(costs: &[u32], cost: u32) -> Range<usize> {
    costs.partition_point(|&own| own < cost)..costs.partition_point(|&own| own <= cost)
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CostState {
    /// The cost of each kept layer.
    pub of_layers: Vec<u32>,
    /// The cost of the layer that is being found.
    pub cost: u32,
    /// The states of that cost in the layers before it.
    tally: Tally,
    /// The rows that the table has been given.
    pub rows: u32,
    /// In a reversible graph, the seen sets have the states from this cost on, and `older_seen` has
    /// enough of those before.
    pub seen_since: u32,
    pub older_seen: RecordSet,
}

impl CostState {
    /// The least cost above the current one that a move from a layer can have.
    fn next_cost(&self, move_costs: &[u32]) -> Option<u32> {
        let by_moves_of = |&step: &u32| {
            let passed = self.of_layers.partition_point(|&own| own + step <= self.cost);
            Some(self.of_layers.get(passed)? + step)
        };
        move_costs.iter().filter_map(by_moves_of).min()
    }

    /// The number of layers from which no move leads beyond the last row of the table.
    pub fn spent_layers(&self, move_costs: &[u32]) -> usize {
        let dearest = move_costs.last().map_or(1, |&step| step.max(1));
        self.of_layers.partition_point(|&own| own + dearest < self.rows)
    }

    /// The layers of the table's last row that is not empty.
    pub fn deepest_layers(&self) -> Range<usize> {
        let last = self.of_layers.iter().rfind(|&&own| own < self.rows);
        last.map_or(0..0, |&last| layers_of(&self.of_layers, last))
    }
}

impl<K: Key> SortedEngine<'_, K> {
    fn cost_state(&mut self) -> &mut CostState {
        self.state.costs.as_mut().expect("the moves have costs")
    }

    /// Finds the states of the next cost.
    pub(super) fn next_row(&mut self, progress: &Progress) -> JointlyPausable<Advance> {
        let move_costs = self.space.move_costs().to_vec();
        let state = self.cost_state();
        if state.cost < state.rows {
            let next = state.next_cost(&move_costs);
            let Some(next) = next.filter(|&next| !self.is_past_bound(next)) else {
                return Ok(self.exhaust());
            };
            if next > u32::MAX - 2 * MAX_COST {
                return Err(Error::OutOfResources(format!("a cost exceeds {next}")).into());
            }
            self.cost_state().cost = next;
        }
        let state = self.cost_state();
        if let empty @ 1.. = (state.cost - state.rows).min(MAX_EMPTY_ROWS) {
            state.rows += empty;
            return Ok(Advance::EmptyLayers(empty));
        }

        let solution = loop {
            let Layer { tally, solution, .. } = self.next_layer(progress)?;
            self.cost_state().tally += tally;
            if tally.states == 0 || solution.is_some() || move_costs.first() != Some(&0) {
                break solution;
            }
            // A pass over a small layer never pauses by itself.
            self.site.peers.pause_if_any(progress.is_due())?;
        };
        let state = self.cost_state();
        state.rows += 1;
        let tally = std::mem::take(&mut state.tally);
        if tally.states == 0 {
            return Ok(Advance::EmptyLayers(1));
        }
        let spent = state.spent_layers(&move_costs);
        self.retire_layers(self.state.kept().count() - spent)?;
        Ok(Advance::Layer(Layer { tally, solution, hardest: None }))
    }

    /// The table drops its last empty rows.
    fn exhaust(&mut self) -> Advance {
        let state = self.cost_state();
        state.cost = state.of_layers.last().copied().unwrap_or(0);
        state.rows = state.cost + 1;
        Advance::Layer(Layer::default())
    }
}
