//! The metric: which group elements count as one move.

use std::collections::HashSet;

use indexmap::IndexMap;
use strata_core::error::{Result, refuse};

use super::algorithm;
use super::vocabulary::Vocabulary;
use crate::model::{Model, Move, Role, Turn};

/// The most moves from one state.
const MAX_MOVES: usize = 16_384;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    /// The half-turn metric: every power of a generator.
    Half,
    /// The quarter-turn metric: a generator and its inverse.
    Quarter,
    /// Only the generator, without its inverse.
    Forward,
}

/// The generators that the values of `moves()` name, or else the puzzle's own. A generator that is
/// a sequence is added to `vocabulary`.
pub fn generators(
    model: &Model,
    vocabulary: &mut Vocabulary,
    chosen: &[String],
) -> Result<Vec<Turn>> {
    if chosen.is_empty() {
        let own =
            (0..model.moves.len()).filter(|&named| model.moves[named].role == Role::Generator);
        return Ok(own.map(|named| Turn { named, power: 1 }).collect());
    }
    read_generators("`moves()`", model, vocabulary, chosen)
}

/// The generators that the `values` of an `option` name.
pub fn read_generators(
    option: &str,
    model: &Model,
    vocabulary: &mut Vocabulary,
    values: &[String],
) -> Result<Vec<Turn>> {
    let (names, mut sequences) = (vocabulary.names(), Vec::new());
    for value in values {
        // A group is often written as <U,R>, but those signs may also be the names of moves.
        let inside =
            value.trim().strip_prefix(['<', '⟨']).and_then(|rest| rest.strip_suffix(['>', '⟩']));
        let read = |text| algorithm::read_generators(&names, text);
        match read(value).or_else(|cause| inside.map_or(Err(cause), read)) {
            Ok(more) => sequences.extend(more),
            Err(cause) => refuse!("{option}: {cause}"),
        }
    }
    if sequences.is_empty() {
        refuse!("{option} names no move");
    }
    sequences.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    sequences.dedup();
    let mut turns = Vec::new();
    for sequence in sequences {
        turns.push(match sequence[..] {
            [turn] => turn,
            _ if !model.bandaging.is_empty() => refuse!(
                "{option}: {} is a sequence, and a puzzle with a Block takes only single moves",
                vocabulary.write(&sequence)
            ),
            _ => Turn { named: vocabulary.add_sequence(model, sequence), power: 1 },
        });
    }
    Ok(turns)
}

/// The values of `moves()` that give `generators`, in one canonical form.
pub fn write_generators(vocabulary: &Vocabulary, generators: &[Turn]) -> Vec<String> {
    let sequence = |turn: Turn| &vocabulary.entry(turn).sequence[..];
    let names = Vec::from_iter(generators.iter().map(|&turn| vocabulary.generator_name(turn)));
    // Only a value with a comma can hold a sequence.
    match generators {
        _ if generators.iter().all(|&turn| sequence(turn).is_empty()) => names,
        [_] => vec![format!("{},", names[0])],
        _ => vec![names.join(",")],
    }
}

/// The distinct elements, other than the identity, that cost 1. Equal elements are distinct if
/// bandaging treats them differently.
pub fn moves(
    model: &Model,
    vocabulary: &Vocabulary,
    generators: &[Turn],
    metric: Metric,
) -> Result<Vec<(Turn, Move)>> {
    let (mut seen, mut moves) = (HashSet::new(), Vec::new());
    for &generator in generators {
        let (action, identity) = (vocabulary.action(model, generator), model.identity());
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
                let turn = Turn { power: generator.power * times, ..generator };
                if seen.insert((action.clone(), model.moved_slots(turn))) {
                    moves.push((turn, action));
                }
            }
            if moves.len() > MAX_MOVES {
                refuse!(
                    "more than {MAX_MOVES} moves cost 1; use `metric()` quarter, or fewer `moves()`"
                );
            }
            power = model.product(&power, &action);
        }
    }
    Ok(moves)
}

/// For each of the [`moves`], how many moves it stands for. Each generator is a move of its own, even if
/// it equals another. So is each of its powers, unless that is a generator itself, or is a power of
/// an earlier generator whose inverse this one is.
pub fn multiplicities(
    model: &Model,
    vocabulary: &Vocabulary,
    generators: &[Turn],
    metric: Metric,
) -> Result<Vec<usize>> {
    // For each move, the generators that it equals and those of which it is a power.
    let mut ways: IndexMap<(Move, Vec<usize>), [usize; 2]> = IndexMap::new();
    let mut inverses = HashSet::new();
    for &generator in generators {
        let own = (vocabulary.action(model, generator), model.moved_slots(generator));
        let is_inverse = inverses.contains(&own);
        if !is_inverse {
            inverses.insert((model.inverse(&own.0), own.1));
        }
        for (turn, action) in moves(model, vocabulary, &[generator], metric)? {
            let [equal, powers] = ways.entry((action, model.moved_slots(turn))).or_default();
            *equal += usize::from(turn == generator);
            *powers += usize::from(!is_inverse);
        }
    }
    Ok(ways.into_values().map(|[equal, powers]| if equal > 0 { equal } else { powers }).collect())
}

/// ksolve's quarter metric allows `R2` at a cost of 2 even where `R` is blocked. That can only
/// happen if a power moves fewer slots than its generator, and then the counts here would differ.
pub fn check_bandaged_powers(
    model: &Model,
    vocabulary: &Vocabulary,
    generators: &[Turn],
) -> Result<()> {
    for (power, _) in moves(model, vocabulary, generators, Metric::Half).unwrap_or_default() {
        let base = Turn { power: 1, ..power };
        if model.moved_slots(power) != model.moved_slots(base) {
            let (power, base) = (vocabulary.name(power), vocabulary.name(base));
            refuse!(
                "`metric()` quarter: {power} moves fewer pieces than {base}, so a Block may allow it \
                 where {base} is blocked, and Strata would not play it there; use \
                 `metric()` half, or name the moves that cost 1 with `moves()`"
            );
        }
    }
    Ok(())
}
