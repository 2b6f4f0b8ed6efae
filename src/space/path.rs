//! Turns a path of keys into moves.

use super::{Key, Solution, Space};

/// Finds one of `starts`, and moves from it whose states have the keys of `path`. A key may stand
/// for a state's mirror image, so the moves are found by playing forward.
pub fn spell<K: Key>(
    space: &dyn Space<Key = K>,
    starts: &[String],
    path: &[K],
) -> Option<Solution> {
    let (&first, rest) = path.split_first()?;
    let start = starts.iter().find(|start| space.key_of(start) == Some(first))?;
    let (mut here, mut moves) = (start.clone(), String::new());
    for &wanted in rest {
        let mut choices = space.named_moves(&here).into_iter();
        let (name, next) = choices.find(|(_, next)| space.key_of(next) == Some(wanted))?;
        moves += &name;
        here = next;
    }
    Some(Solution {
        start: start.clone(),
        moves: moves.trim_end().into(),
        length: rest.len() as u32,
    })
}
