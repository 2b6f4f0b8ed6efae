//! Builds a pattern database by a dense BFS in memory.

use std::ops::ControlFlow;

use strata_core::error::Result;
use strata_core::machine::cancel::CancelToken;
use strata_core::machine::memory::Mapped;
use strata_core::machine::{Resources, threads};
use strata_core::space::{NewestLayer, Ranked, Rows};

/// A thread takes about this many words of a layer at a time.
const TASK_WORDS: usize = 1 << 14;

/// A BFS in memory. The dense engine provides it, so that no puzzle depends on an engine.
pub trait InMemoryBfs {
    /// Calls `visit` with the rank and the depth of each state, layer by layer, until it breaks.
    fn for_each_state(
        &self,
        space: Box<dyn Ranked>,
        resources: Resources,
        cancel: &CancelToken,
        visit: &mut dyn FnMut(u64, u32) -> ControlFlow<()>,
    ) -> Result<()>;

    /// Calls `visit` with each layer and its depth. The layout must not be bipartite.
    fn for_each_layer(
        &self,
        space: Box<dyn Rows>,
        resources: Resources,
        cancel: &CancelToken,
        visit: &mut dyn FnMut(&dyn NewestLayer, u32) -> Result<()>,
    ) -> Result<()>;
}

/// The distance of each rank from the starts, capped at 255.
pub fn bytes(
    bfs: &dyn InMemoryBfs,
    space: Box<dyn Ranked>,
    resources: Resources,
    cancel: &CancelToken,
) -> Result<Mapped<u8>> {
    let mut table = Mapped::zeroed(space.ranks() as usize)?;
    let entries = &mut table[..];
    entries.fill(u8::MAX);
    bfs.for_each_state(space, resources, cancel, &mut |rank, depth| {
        let Ok(distance) = u8::try_from(depth) else { return ControlFlow::Break(()) };
        entries[rank as usize] = distance;
        ControlFlow::Continue(())
    })?;
    Ok(table)
}

/// The second-lowest bit of the distance of each state.
pub fn second_bits(
    bfs: &dyn InMemoryBfs,
    space: Box<dyn Rows>,
    resources: Resources,
    cancel: &CancelToken,
) -> Result<Mapped<u8>> {
    let layout = space.layout();
    let task_words = TASK_WORDS.next_multiple_of(layout.row_words as usize);
    let mut table = Mapped::zeroed(8 * layout.words(0) as usize)?;
    let mut buffers = vec![vec![0; task_words]; resources.threads];
    bfs.for_each_layer(space, resources, cancel, &mut |layer, depth| {
        if depth & 2 == 0 {
            return Ok(());
        }
        let tasks = bytemuck::cast_slice_mut::<u8, u64>(&mut table).chunks_mut(task_words);
        let added = threads::share(&mut buffers, tasks.enumerate(), |buffer, (task, own)| {
            let (words, buffer) =
                (task * task_words..task * task_words + own.len(), &mut buffer[..own.len()]);
            if layer.may_meet(words.clone()) {
                layer.read(words, buffer)?;
                own.iter_mut().zip(buffer).for_each(|(word, new)| *word |= new.to_le());
            }
            Ok(())
        });
        added.map(drop)
    })?;
    Ok(table)
}
