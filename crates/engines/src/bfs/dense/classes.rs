//! Counts the symmetry classes of a layer by Burnside's lemma. Nearly all states have a trivial
//! stabiliser, so only the excess over that is summed, and only in the rows that can have any.

use strata_cluster::Peers;
use strata_core::error::{Error, Result};
use strata_core::machine::threads;

use super::arrays::SpaceRef;
use crate::bfs::Progress;

/// A thread tests this many rows at a time.
const TASK_ROWS: usize = 1 << 12;

/// A sum with a term for the new bits of each of some rows.
pub struct BitSum<'a> {
    pub has_row: &'a (dyn Fn(usize) -> bool + Sync),
    pub of_row: &'a (dyn Fn(usize, &[u64]) -> u64 + Sync),
}

pub struct ClassCounter {
    /// Whether each row has only trivial stabilisers. Empty if no row is known to.
    is_trivial: Vec<bool>,
}

impl ClassCounter {
    /// `None` unless the space asks for its classes to be counted.
    pub fn new(space: SpaceRef, threads: usize) -> Result<Option<Self>> {
        let Some(stabilisers) = space.stabilisers() else { return Ok(None) };
        let rows = if stabilisers.can_skip_rows() { space.layout().rows[0] } else { 0 };
        let mut is_trivial = vec![false; rows as usize];
        threads::map(threads, is_trivial.chunks_mut(TASK_ROWS).enumerate(), |(task, flags)| {
            for (row, flag) in (task * TASK_ROWS..).zip(flags) {
                *flag = stabilisers.are_trivial_in(row);
            }
            Ok(())
        })?;
        Ok(Some(Self { is_trivial }))
    }

    /// The classes of the latest layer, which has so many `states` in all processes. `over_layer`
    /// takes a sum over its bits in this process.
    pub fn count(
        &self,
        space: SpaceRef,
        states: u64,
        peers: &Peers,
        progress: &Progress,
        over_layer: &dyn Fn(&BitSum) -> Result<u64>,
    ) -> Result<u64> {
        progress.begin("counting classes", 0, 0);
        let stabilisers = space.stabilisers().expect("checked when the counter was made");
        let weights = space.symmetry().map(|symmetry| symmetry.weights(0));
        let excess = BitSum {
            has_row: &|row| self.is_trivial.get(row) != Some(&true),
            of_row: &|row, bits| {
                u64::from(weights.map_or(1, |weights| weights[row]))
                    * stabilisers.excess_in(row, bits)
            },
        };
        let sum = states + peers.sum(over_layer(&excess)?)?;
        if !sum.is_multiple_of(stabilisers.group_order()) {
            return Err(Error::Inconsistent("a layer is not a union of symmetry classes".into()));
        }
        Ok(sum / stabilisers.group_order())
    }
}
