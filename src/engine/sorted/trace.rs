//! Walks back from a goal through the stored layers. It needs no inverse moves: it expands each
//! layer again until it meets the state that it came from.

use super::Context;
use super::pass::{Codec, Pass};
use super::set::{Set, Source};
use crate::bits::ones;
use crate::error::{Error, Result};
use crate::space::{Key, Space};

/// A path of single states, one from each of `layers` and then `goal`. If that `is_goal` of the
/// space, its lower bound saves work.
pub fn path_to<K: Key>(
    context: Context<K>,
    space: &dyn Space<Key = K>,
    codecs: &mut [Codec],
    layers: &[Set<K>],
    goal: K,
    is_goal: bool,
) -> Result<Vec<K>> {
    let payload = context.payload;
    let mut path = vec![goal];
    for (moves, layer) in (0..).zip(layers.iter().rev()) {
        let target = path[path.len() - 1];
        let leads_there = |records: &[K], successors: &mut Vec<K>| {
            successors.clear();
            // The target is `moves` away from the goal, so a true bound never prunes it.
            space.expand_all(records, is_goal.then_some(moves), successors);
            successors.iter().any(|&next| next & (target | !payload) == target)
        };
        let pass = Pass { context, name: "tracing", plus: &[Source::Disk(layer)], minus: &[] };
        let found = pass.run(codecs, |codec, mut stream| {
            let mut scratch = Vec::new();
            while let Some(batch) = stream.next(&mut codec.decoder)? {
                if leads_there(batch, &mut scratch) {
                    let mut states = batch.iter().flat_map(|&record| states_of(record, payload));
                    return Ok(states.find(|&state| leads_there(&[state], &mut scratch)));
                }
            }
            Ok(None)
        })?;
        let orphan =
            || Error::Inconsistent("a state has no predecessor in the layer before".into());
        path.push(found.into_iter().flatten().next().ok_or_else(orphan)?);
    }
    path.reverse();
    Ok(path)
}

/// Each state of a record as a record of its own.
fn states_of<K: Key>(record: K, payload: K) -> impl Iterator<Item = K> {
    let members = ones((record & payload).bits_from(0));
    let whole = (payload == K::zeroed()).then_some(record);
    members.map(move |member| record & !payload | K::placed(1, member)).chain(whole)
}
