//! Tests what a user's puzzle claims of its graph, on a sample of its states.

use std::collections::BTreeMap;

use bytemuck::cast;
use strata_core::error::{Result, refuse};
use strata_core::space::Graph;

use super::rules::Rules;
use super::traits::Puzzle;
use super::traits::sealed::Sealed;

/// The search takes whole layers until it has so many states. Then it goes on as a beam of that width,
/// which expands at most as many again.
const WHOLE_LAYER_STATES: usize = 1 << 12;
const BEAM_WIDTH: usize = 32;

/// So many states have so many of their moves undone, one at a time.
const UNDONE_STATES: usize = 256;
const UNDONE_MOVES: usize = 8;

/// The length of the first path that was found to each state.
type Depths<P> = BTreeMap<<<P as Puzzle>::State as Sealed>::EngineKey, usize>;

pub fn test<P: Puzzle>(rules: &Rules<P>) -> Result<()> {
    let graph = rules.puzzle.graph();
    if graph == Graph::Directed {
        return Ok(());
    }
    let tested = test_path_lengths(rules).and_then(|depths| {
        let sample = depths.keys().step_by(depths.len().div_ceil(UNDONE_STATES).max(1));
        sample.filter(|_| graph.is_reversible()).try_for_each(|&key| test_undoing(rules, cast(key)))
    });
    // After a failure, missing successors are no evidence.
    if rules.check().is_ok() { tested } else { Ok(()) }
}

fn test_path_lengths<P: Puzzle>(rules: &Rules<P>) -> Result<Depths<P>> {
    let (puzzle, mut depths) = (&rules.puzzle, Depths::<P>::new());
    let (mut reached, mut are_layers_whole, graph) = (puzzle.starts(), true, puzzle.graph());
    for depth in 0.. {
        let mut layer = Vec::new();
        for state in reached {
            let Some(&earlier) = depths.get(&cast(state)) else {
                depths.insert(cast(state), depth);
                layer.push(state);
                continue;
            };
            let (name, shown) = (|| puzzle.name(), || puzzle.describe(state));
            let claim = match graph {
                Graph::Graded if earlier != depth => "graded",
                Graph::Bipartite if (depth - earlier) % 2 == 1 => "bipartite",
                _ if are_layers_whole && earlier + 2 < depth => refuse!(
                    "{} is not reversible: a move from depth {} leads to {} at depth {earlier}, and no move leads back",
                    name(),
                    depth - 1,
                    shown()
                ),
                _ => continue,
            };
            refuse!(
                "{} is not {claim}: paths of {earlier} and of {depth} moves lead to {}",
                name(),
                shown()
            );
        }
        if depths.len() > WHOLE_LAYER_STATES {
            // The least hashes, so that paths which meet tend to stay in the beam together.
            layer.sort_by_cached_key(|state| crc32fast::hash(bytemuck::bytes_of(state)));
            are_layers_whole &= layer.len() <= BEAM_WIDTH;
            layer.truncate(BEAM_WIDTH);
        }
        if layer.is_empty() || depth * BEAM_WIDTH.min(layer.len()) > WHOLE_LAYER_STATES {
            break;
        }
        reached = rules.successors_of_all(&layer);
    }
    Ok(depths)
}

fn test_undoing<P: Puzzle>(rules: &Rules<P>, state: P::State) -> Result<()> {
    let (puzzle, successors) = (&rules.puzzle, rules.successors(state));
    let is_state = |other: &P::State| bytemuck::bytes_of(other) == bytemuck::bytes_of(&state);
    // Each state begins with another of its moves, so that every move gets its turn.
    let first = crc32fast::hash(bytemuck::bytes_of(&state)) as usize % successors.len().max(1);
    for &next in successors.iter().cycle().skip(first).take(UNDONE_MOVES.min(successors.len())) {
        if !rules.successors(next).iter().any(is_state) {
            refuse!(
                "{} is not reversible: a move leads from {} to {}, and no move leads back",
                puzzle.name(),
                puzzle.describe(state),
                puzzle.describe(next)
            );
        }
    }
    Ok(())
}
