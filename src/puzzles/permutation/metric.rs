//! Which elements count as one move.

use std::collections::HashSet;

use super::algorithm::{self, Turn};
use super::model::{Model, Move, Role};
use crate::error::{Result, refuse};

/// The most moves from one state.
const MAX_MOVES: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    /// Every power of a generator.
    Half,
    /// A generator and its inverse.
    Quarter,
    /// A generator alone.
    Forward,
}

/// The generators that `--moves` names, or else the puzzle's own.
pub fn generators(model: &Model, chosen: &[String]) -> Result<Vec<Turn>> {
    if chosen.is_empty() {
        let own =
            (0..model.moves.len()).filter(|&named| model.moves[named].role == Role::Generator);
        return Ok(own.map(|named| Turn { named, power: 1 }).collect());
    }
    let mut turns = match algorithm::read(model, &chosen.join(" ")) {
        Ok(turns) if turns.is_empty() => refuse!("--moves names no move"),
        Ok(turns) => turns,
        Err(cause) => refuse!("--moves: {cause}"),
    };
    turns.sort_by_key(|turn| (turn.named, turn.power));
    turns.dedup();
    Ok(turns)
}

/// The distinct elements, other than the identity, that cost 1.
pub fn moves(model: &Model, generators: &[Turn], metric: Metric) -> Result<Vec<(Turn, Move)>> {
    let (mut seen, mut moves) = (HashSet::from([model.identity()]), Vec::new());
    for &generator in generators {
        let (action, identity) = (generator.action(model), model.identity());
        let mut power = action.clone();
        for times in 1.. {
            let inverse = model.inverse(&power);
            let past_half =
                power == identity || times > 1 && model.product(&power, &action) == identity;
            if past_half || times > 1 && metric != Metric::Half {
                break;
            }
            let both = [(times, power.clone()), (-times, inverse)];
            for (times, action) in
                both.into_iter().take(if metric == Metric::Forward { 1 } else { 2 })
            {
                if seen.insert(action.clone()) {
                    moves.push((Turn { power: generator.power * times, ..generator }, action));
                }
            }
            if moves.len() > MAX_MOVES {
                refuse!(
                    "more than {MAX_MOVES} moves cost 1; use --metric quarter, or fewer --moves"
                );
            }
            power = model.product(&power, &action);
        }
    }
    Ok(moves)
}
