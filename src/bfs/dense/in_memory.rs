//! A dense search in memory, without a run directory, which passes every layer to its caller.

use std::ops::ControlFlow;

use super::arrays::NewestLayer;
use super::bfs::DenseBfs;
use super::contiguous::{ContiguousArrays, Sweep};
use super::rows::RowSweep;
use super::states::StateSweep;
use crate::bfs::Progress;
use crate::cluster::{ALONE, Halt, Part};
use crate::error::Result;
use crate::machine::Resources;
use crate::machine::cancel::CancelToken;
use crate::space::{Ranked, Rows};

/// Calls `visit` with the rank and the depth of each state, layer by layer, until it breaks.
pub fn for_each_state(
    space: Box<dyn Ranked>,
    resources: Resources,
    cancel: &CancelToken,
    mut visit: impl FnMut(u64, u32) -> ControlFlow<()>,
) -> Result<()> {
    search(Box::new(StateSweep::new(space, resources)), resources, cancel, |arrays, side, depth| {
        Ok(arrays.new_bits(side).try_for_each(|rank| visit(rank, depth)))
    })
}

/// Calls `visit` with each layer and its depth. The layout must not be bipartite.
pub fn for_each_layer(
    space: Box<dyn Rows>,
    resources: Resources,
    cancel: &CancelToken,
    mut visit: impl FnMut(&(dyn NewestLayer + Sync), u32) -> Result<()>,
) -> Result<()> {
    let sweep = Box::new(RowSweep::new(space, resources, Part::default()));
    search(sweep, resources, cancel, |arrays, side, depth| {
        visit(&arrays.newest(side), depth).map(ControlFlow::Continue)
    })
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
