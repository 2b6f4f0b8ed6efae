//! The checkpoint that all processes of a run have.
//!
//! A process commits a checkpoint together with the one before it, and lets go of that only when all
//! have committed. So after any crash they have a checkpoint in common.

use serde::{Deserialize, Serialize};

use super::Manifest;
use crate::cluster::Peers;
use crate::engine::{RunState, Site};
use crate::error::{Error, Result};

/// Tells checkpoints apart, also those of two runs of one job. A run that has none has the default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(u64);

impl Stamp {
    /// A new one, which is the same in all processes.
    pub fn agree(peers: &Peers) -> Result<Self> {
        let own = getrandom::u64()
            .map_err(|cause| Error::NoRoom(format!("cannot draw a random number: {cause}")))?;
        Ok(Self(peers.gather(own)?[0]))
    }
}

/// The checkpoint to go on from, unless the processes have none in common. One that is not
/// `usable` counts as the beginning.
pub fn settle(
    Site { run, peers }: Site,
    stored: Option<Manifest>,
    usable: impl Fn(&RunState) -> bool,
) -> Result<Option<(Stamp, RunState)>> {
    let mut own = vec![Default::default()];
    if let Some(Manifest { stamp, state, earlier, .. }) = stored.clone() {
        let or_beginning =
            |found: (Stamp, RunState)| if usable(&found.1) { found } else { Default::default() };
        own = [(stamp, state)].into_iter().chain(earlier).map(or_beginning).collect();
    }
    let all = peers.gather(own.iter().map(|&(stamp, _)| stamp).collect::<Vec<_>>())?;
    let Some(&common) = all[0].iter().find(|stamp| all.iter().all(|stamps| stamps.contains(stamp)))
    else {
        return Ok(None);
    };
    // A run that has ended commits nothing more, so it lets go of the checkpoint before its last here.
    let has_ended =
        |manifest: &Manifest| manifest.stamp == common && manifest.state.checkpoint.is_none();
    if let Some(manifest) =
        stored.filter(|manifest| manifest.earlier.is_some() && has_ended(manifest))
    {
        run.commit(&Manifest { earlier: None, ..manifest }, Vec::new())?;
    }
    Ok(own.into_iter().find(|&(stamp, _)| stamp == common))
}
