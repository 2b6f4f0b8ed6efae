//! Turns a path of keys into moves.

/// Finds a start and moves from it whose states have the keys of `path`. A key may stand for a
/// state's mirror image, so the moves are found by playing forward, not by comparing keys in pairs.
pub fn follow<'a, State, Key: PartialEq, Move>(
    starts: &'a [State],
    path: &[Key],
    key: impl Fn(&State) -> Key,
    moves: impl Fn(&State) -> Vec<(Move, State)>,
) -> Option<(&'a State, Vec<Move>)> {
    let (first, rest) = path.split_first()?;
    let start = starts.iter().find(|start| key(start) == *first)?;
    let (mut here, mut played) = (None, Vec::new());
    for wanted in rest {
        let choices = moves(here.as_ref().unwrap_or(start));
        let (name, next) = choices.into_iter().find(|(_, next)| key(next) == *wanted)?;
        played.push(name);
        here = Some(next);
    }
    Some((start, played))
}
