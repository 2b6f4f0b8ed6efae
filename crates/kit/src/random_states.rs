//! Reachable states, drawn uniformly at random.

use std::collections::BTreeSet;

use fastrand::Rng;
use indicatif::HumanCount;
use strata_core::error::{Result, refuse};
use strata_core::space::{Key, Space, with_space};

use super::{Instance, Purpose};

/// Without a theory of its states, a puzzle's are listed, if their keys take no more than this.
const MAX_LISTED_BYTES: usize = 32 << 20;

pub type Draw<'a> = Box<dyn Fn(&mut Rng) -> String + 'a>;

/// A function that draws one state.
pub fn random_states(puzzle: &dyn Instance) -> Result<Draw<'_>> {
    if puzzle.size().random_state(&mut Rng::with_seed(0)).is_some() {
        return Ok(Box::new(|random| {
            puzzle.size().random_state(random).expect("as the first time")
        }));
    }
    with_space!(puzzle.keyed(Purpose::Distances)?, space => from_list(space, &puzzle.definition().name))
}

fn from_list<K: Key>(space: Box<dyn Space<Key = K>>, name: &str) -> Result<Draw<'static>> {
    let most = MAX_LISTED_BYTES / size_of::<K>();
    let (mut found, mut seen) = (space.single_states(&space.starts()), BTreeSet::new());
    found.retain(|&key| seen.insert(key));
    // The number of states up to each key, since a key may stand for a class.
    let (mut ends, mut successors) = (Vec::<u64>::new(), Vec::new());
    while let Some(&key) = found.get(ends.len()) {
        ends.push(ends.last().unwrap_or(&0) + space.count_states(&[key]).states);
        successors.clear();
        space.expand_all(&[key], &mut successors);
        space.check()?;
        found.extend(space.single_states(&successors).into_iter().filter(|&key| seen.insert(key)));
        if found.len() > most {
            let most = HumanCount(most as u64);
            refuse!(
                "only a search can tell which states of {name} are reachable, and there are more than {most}, too many to draw from"
            );
        }
    }
    Ok(Box::new(move |random| {
        let drawn = random.u64(..ends[ends.len() - 1]);
        let mut class = space.describe(found[ends.partition_point(|&end| end <= drawn)]);
        class.swap_remove(random.usize(..class.len()))
    }))
}
