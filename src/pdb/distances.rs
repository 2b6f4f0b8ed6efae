//! Builds a pattern database by a dense BFS in memory.

use std::ops::ControlFlow;

use crate::bfs::dense;
use crate::error::Result;
use crate::machine::Resources;
use crate::machine::cancel::CancelToken;
use crate::machine::memory::Mapped;
use crate::space::Ranked;

/// For each group of `1 << shift` consecutive ranks, their minimum distance from the starts, capped
/// at 255.
pub fn build(
    space: Box<dyn Ranked>,
    shift: u32,
    resources: Resources,
    cancel: &CancelToken,
) -> Result<Mapped<u8>> {
    let mut table = Mapped::zeroed((space.ranks() >> shift) as usize)?;
    let entries = &mut table[..];
    entries.fill(u8::MAX);
    dense::for_each_state(space, resources, cancel, |rank, depth| {
        let Ok(distance) = u8::try_from(depth) else { return ControlFlow::Break(()) };
        let entry = &mut entries[(rank >> shift) as usize];
        *entry = distance.min(*entry);
        ControlFlow::Continue(())
    })?;
    Ok(table)
}
