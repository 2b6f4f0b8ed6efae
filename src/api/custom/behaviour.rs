//! A checksum of what a user's puzzle does, by which a run notices that its code has been edited.

use std::collections::HashSet;

use super::rules::Rules;
use super::traits::Puzzle;

/// The sample expands at most so many states of a layer, and so many in all.
const SAMPLE_WIDTH: usize = 128;
const SAMPLE_STATES: usize = 1 << 13;

/// The checksum of a beam search from `starts`. It expands no state that a search of so many `layers`
/// could not, since a puzzle may well panic beyond the depth that it is counted to.
pub fn checksum<P: Puzzle>(rules: &Rules<P>, starts: &[P::State], layers: usize) -> u32 {
    let hash = |state: &P::State| crc32fast::hash(bytemuck::bytes_of(state));
    // Sums do not depend on the order of successors or images, and nor does a result.
    let facts = |state: P::State, may_be_goal: bool| {
        let heuristic = rules.heuristic.map_or(0, |heuristic| heuristic(&rules.puzzle, state));
        let images = rules.images(state).iter().map(hash).fold(0, u32::wrapping_add);
        let facts = [hash(&state), (may_be_goal && rules.is_goal(state)).into(), heuristic, images];
        crc32fast::hash(bytemuck::bytes_of(&facts))
    };
    let (mut checksum, mut seen, mut beam) = (0u32, HashSet::new(), starts.to_vec());
    for depth in 0..layers {
        beam.retain(|state| !seen.contains(&hash(state)));
        beam.sort_by_cached_key(|state| (hash(state), bytemuck::bytes_of(state).to_vec()));
        beam.dedup_by_key(|state| hash(state));
        let all = beam.iter().map(hash).fold(0, u32::wrapping_add);
        beam.truncate(SAMPLE_WIDTH);
        let has_goal = rules.goal_among(&beam).is_some();
        let sampled = beam.iter().map(|&state| facts(state, has_goal)).fold(0, u32::wrapping_add);
        checksum = crc32fast::hash(bytemuck::bytes_of(&[checksum, all, sampled]));
        seen.extend(beam.iter().map(hash));
        if depth + 1 == layers || beam.is_empty() || seen.len() >= SAMPLE_STATES {
            break;
        }
        beam = rules.successors_of_all(&beam);
    }
    checksum
}
