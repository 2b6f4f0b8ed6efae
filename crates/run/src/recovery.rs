//! Finds the checkpoint that all processes of a run have.
//!
//! A process commits a checkpoint together with the previous one, and drops the previous one only
//! when all processes have committed. So after any crash they have a checkpoint in common.

use strata_cluster::Peers;
use strata_core::error::{Error, Result};
use strata_engines::bfs::Site;

use super::manifest::{CheckpointId, Manifest, RunState};

/// A new id, which is the same in all processes.
pub fn new_checkpoint_id(peers: &Peers) -> Result<CheckpointId> {
    let own = getrandom::u64()
        .map_err(|cause| Error::OutOfResources(format!("cannot draw a random number: {cause}")))?;
    Ok(CheckpointId(peers.all_gather(own)?[0]))
}

/// The checkpoint to resume from, or `None` if the processes have none in common. A checkpoint that
/// is not `usable` counts as the start of the run.
pub fn common_checkpoint(
    Site { run, peers }: Site,
    stored: Option<Manifest>,
    usable: impl Fn(&RunState) -> bool,
) -> Result<Option<(CheckpointId, RunState)>> {
    let mut own = vec![Default::default()];
    if let Some(Manifest { checkpoint_id, state, earlier, .. }) = stored.clone() {
        let or_beginning = |found: (CheckpointId, RunState)| {
            if usable(&found.1) { found } else { Default::default() }
        };
        own = [(checkpoint_id, state)].into_iter().chain(earlier).map(or_beginning).collect();
    }
    let all = peers.all_gather(own.iter().map(|&(id, _)| id).collect::<Vec<_>>())?;
    let Some(&common) = all[0].iter().find(|id| all.iter().all(|ids| ids.contains(id))) else {
        return Ok(None);
    };
    // A run that has ended commits nothing more, so its previous checkpoint is dropped here.
    if let Some(manifest) = stored
        && manifest.earlier.is_some()
        && manifest.checkpoint_id == common
        && manifest.state.checkpoint.is_none()
    {
        run.commit(&Manifest { earlier: None, ..manifest }, Vec::new())?;
    }
    Ok(own.into_iter().find(|&(id, _)| id == common))
}
