//! A dense search in memory, without a run directory, which passes every layer to its caller.

use std::ops::ControlFlow;

use strata_cluster::{ALONE, Halt, Part};
use strata_core::error::Result;
use strata_core::machine::Resources;
use strata_core::machine::cancel::CancelToken;
use strata_core::space::{NewestLayer, Ranked, Rows};
use strata_pdb::InMemoryBfs;

use super::bfs::DenseBfs;
use super::contiguous::{ContiguousArrays, Sweep};
use super::rows::RowSweep;
use super::states::StateSweep;
use crate::bfs::Progress;

/// Builds pattern databases.
pub struct InMemory;

impl InMemoryBfs for InMemory {
    fn for_each_state(
        &self,
        space: Box<dyn Ranked>,
        resources: Resources,
        cancel: &CancelToken,
        visit: &mut dyn FnMut(u64, u32) -> ControlFlow<()>,
    ) -> Result<()> {
        search(
            Box::new(StateSweep::new(space, resources)),
            resources,
            cancel,
            |arrays, side, depth| Ok(arrays.new_bits(side).try_for_each(|rank| visit(rank, depth))),
        )
    }

    fn for_each_layer(
        &self,
        space: Box<dyn Rows>,
        resources: Resources,
        cancel: &CancelToken,
        visit: &mut dyn FnMut(&dyn NewestLayer, u32) -> Result<()>,
    ) -> Result<()> {
        let sweep = Box::new(RowSweep::new(space, resources, Part::default()));
        search(sweep, resources, cancel, |arrays, side, depth| {
            visit(&arrays.newest(side), depth).map(ControlFlow::Continue)
        })
    }
}

fn search(
    sweep: Box<dyn Sweep>,
    resources: Resources,
    cancel: &CancelToken,
    mut visit: impl FnMut(&ContiguousArrays, usize, u32) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let arrays = ContiguousArrays::new(sweep, None, resources.threads)?;
    let (mut bfs, progress) = (DenseBfs::new(arrays), Progress::new(cancel.clone()));
    loop {
        let (side, depth) = (bfs.side(), bfs.layers);
        match bfs.next_layer(&ALONE, &progress) {
            Ok(0) => return Ok(()),
            Ok(_) if visit(&bfs.arrays, side, depth)?.is_break() => return Ok(()),
            Ok(_) | Err(Halt::Paused(_)) => cancel.check()?,
            Err(Halt::Failed(error)) => return Err(error),
        }
    }
}
