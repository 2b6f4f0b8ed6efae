//! The pairs of consecutive moves that a ksolve file forbids in solutions.
//!
//! Most files list only pairs that prune ksolve's tree search and cannot change the length of a
//! shortest solution. A search ignores those, and its solution is then put into an allowed order. Any
//! other pair would need the previous move in the state, so a search for a solution is refused.
//! Counts ignore all pairs, as ksolve's do.

use std::collections::HashSet;

use indexmap::IndexMap;
use pathfinding::directed::topological_sort::topological_sort;
use strata_core::error::{Result, refuse};

use crate::model::{Move, Turn};
use crate::opened::OpenPuzzle;

/// Refuses a puzzle with a forbidden pair that can change the length of a shortest solution.
pub fn check(puzzle: &OpenPuzzle) -> Result<()> {
    let model = &*puzzle.model;
    let is_used = |named: usize| puzzle.notation.chosen.iter().any(|turn| turn.named == named);
    let refusal = |[first, second]: [Turn; 2]| {
        let (name, pair) =
            (&puzzle.definition.name, puzzle.notation.vocabulary.write(&[first, second]));
        refuse!(
            "{name} forbids the pair {pair}, which can change a shortest solution; Strata cannot \
             search under that rule, so remove it from ForbiddenPairs or ForbiddenGroups"
        )
    };
    // For each move, the commuting moves that must not follow it.
    let mut orders: IndexMap<Move, Vec<(Move, [Turn; 2])>> = IndexMap::new();
    for &[first, second] in &model.forbidden_pairs {
        if first.named == second.named || !is_used(first.named) || !is_used(second.named) {
            continue;
        }
        let [a, b] = [first, second].map(|turn| turn.action(model));
        let product = model.product(&a, &b);
        if model.is_restricted() {
            return refusal([first, second]);
        }
        if product == model.identity() || puzzle.moves.actions.contains(&product) {
            continue;
        }
        if product != model.product(&b, &a) {
            return refusal([first, second]);
        }
        orders.entry(a).or_default().push((b, [first, second]));
    }
    // Commuting moves can be sorted into an allowed order, unless the rules form a cycle.
    let later = |&action: &&Move| orders.get(action).into_iter().flatten().map(|(next, _)| next);
    match topological_sort(&orders.keys().collect::<Vec<_>>(), later) {
        Ok(_) => Ok(()),
        Err(action) => refusal(orders[action][0].1),
    }
}

/// `moves` with each forbidden pair of commuting moves exchanged. The puzzle must pass [`check`].
pub fn in_allowed_order(puzzle: &OpenPuzzle, mut moves: Vec<usize>) -> Vec<usize> {
    let model = &*puzzle.model;
    let is_used =
        |turn: &Turn| puzzle.notation.chosen.iter().any(|chosen| chosen.named == turn.named);
    let needs_exchange =
        |pair: &&[Turn; 2]| pair[0].named != pair[1].named && pair.iter().all(is_used);
    let forbidden: HashSet<[Move; 2]> = (model.forbidden_pairs.iter().filter(needs_exchange))
        .map(|pair| pair.map(|turn| turn.action(model)))
        .filter(|[a, b]| {
            let product = model.product(a, b);
            product != model.identity() && !puzzle.moves.actions.contains(&product)
        })
        .collect();
    let is_forbidden = |pair: &[usize]| {
        forbidden.contains(&[0, 1].map(|at| puzzle.moves.actions[pair[at]].clone()))
    };
    while !forbidden.is_empty()
        && let Some(at) = moves.windows(2).position(is_forbidden)
    {
        moves.swap(at, at + 1);
    }
    moves
}
