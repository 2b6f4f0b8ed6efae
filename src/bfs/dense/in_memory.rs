//! A dense search in memory, without a run directory, which passes every state to its caller.

use std::ops::ControlFlow;

use super::bfs::DenseBfs;
use super::contiguous::ContiguousArrays;
use super::states::StateSweep;
use crate::bfs::Progress;
use crate::cluster::{ALONE, Halt};
use crate::error::Result;
use crate::machine::Resources;
use crate::machine::cancel::CancelToken;
use crate::space::Ranked;

/// Calls `visit` with the rank and the depth of each state, layer by layer, until it breaks.
pub fn for_each_state(
    space: Box<dyn Ranked>,
    resources: Resources,
    cancel: &CancelToken,
    mut visit: impl FnMut(u64, u32) -> ControlFlow<()>,
) -> Result<()> {
    let arrays = ContiguousArrays::new(
        Box::new(StateSweep::new(space, resources)),
        None,
        resources.threads,
    )?;
    let (mut bfs, progress) = (DenseBfs::new(arrays), Progress::new(cancel.clone()));
    loop {
        let (side, depth) = (bfs.side(), bfs.layers);
        match bfs.next_layer(&ALONE, &progress) {
            Ok(0) => return Ok(()),
            Ok(_)
                if bfs.arrays.new_bits(side).try_for_each(|rank| visit(rank, depth)).is_break() =>
            {
                return Ok(());
            }
            Ok(_) | Err(Halt::Paused(_)) => cancel.check()?,
            Err(Halt::Failed(error)) => return Err(error),
        }
    }
}
