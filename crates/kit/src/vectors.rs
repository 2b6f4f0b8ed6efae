//! Moves on many states at once, which are given as vectors.

use fastrand::Rng;
use strata_core::error::{Error, Result};
use strata_core::machine::cancel::CancelToken;
use strata_core::machine::threads;
use strata_core::space::{AnySpace, Vector, with_space};

use crate::{Instance, Purpose};

/// The entries of results that a thread makes at a time.
const TASK_ENTRIES: usize = 1 << 15;

/// What a puzzle with a fixed list of moves does on valid vectors, faster than by its plain rules.
pub trait VectorRules: Sync {
    fn move_names(&self) -> Vec<String>;

    /// Puts the result of each move from `state` into `after`, and whether the move is legal into `legal`.
    fn play_all(&self, state: &[u32], after: &mut [u32], legal: &mut [bool]);

    /// True only if theory shows that no start leads to `state`.
    fn is_unreachable(&self, state: &[u32]) -> bool;

    /// The vector of what [`Size::random_state`](crate::instance::Size::random_state) draws.
    fn random_vector(&self, random: &mut Rng) -> Option<Vector>;
}

/// The results of all moves from some states.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Neighbors<T> {
    /// The number of moves for each state.
    pub moves: usize,
    /// For each state, the vector after each move. A move that is not legal leaves the state as it is.
    pub after: Vec<T>,
    /// For each state, whether each move is legal.
    pub legal: Vec<bool>,
}

enum Player<'a> {
    /// With the number of moves.
    Fixed(&'a dyn VectorRules, usize),
    Plain(AnySpace),
}

impl<'a> Player<'a> {
    fn of(puzzle: &'a dyn Instance) -> Result<Self> {
        Ok(match puzzle.capabilities().vectors {
            Some(rules) => Self::Fixed(rules, rules.move_names().len()),
            None => Self::Plain(puzzle.keyed(Purpose::Distances)?),
        })
    }

    /// Replaces `after` and `legal` by those of one state. The plain rules list only legal moves.
    fn play_all(&self, state: &[u32], after: &mut Vec<u32>, legal: &mut Vec<bool>) -> Result<()> {
        match self {
            &Self::Fixed(rules, moves) => {
                after.resize(moves * state.len(), 0);
                legal.resize(moves, false);
                rules.play_all(state, after, legal);
            }
            Self::Plain(space) => {
                let results = with_space!(space, space => {
                    let results = space.capabilities().paths.and_then(|paths| paths.vectors_after(state));
                    space.check().map(|()| results)
                })?;
                *after = results
                    .ok_or_else(|| Error::Input(format!("{state:?} is no state of the puzzle")))?;
                *legal = vec![true; after.len() / state.len()];
            }
        }
        Ok(())
    }
}

fn zeros<T: Default + Clone>(sizes: [usize; 3]) -> Result<Vec<T>> {
    // Asking first makes a lack of memory an error. The zeros then come as fresh pages, which the threads touch.
    match sizes.into_iter().try_fold(1, usize::checked_mul) {
        Some(length) if Vec::<T>::new().try_reserve_exact(length).is_ok() => {
            Ok(vec![T::default(); length])
        }
        _ => Err(Error::OutOfResources(format!(
            "an array of the shape {sizes:?} does not fit in memory"
        ))),
    }
}

/// The neighbours of some valid `states`. Without a fixed list of moves, the legal ones come first, and the
/// state with the most decides how many there are. `narrow` converts each entry.
pub fn neighbors<T: Default + Copy + Send>(
    puzzle: &dyn Instance,
    states: &[u32],
    narrow: impl Fn(u32) -> T + Sync,
    threads: usize,
    cancel: &CancelToken,
) -> Result<Neighbors<T>> {
    let (player, width) = (Player::of(puzzle)?, puzzle.vector_form().width());
    let moves = match player {
        Player::Fixed(_, moves) => moves,
        Player::Plain(_) => {
            let most = threads::map(
                threads,
                states.chunks(TASK_ENTRIES.next_multiple_of(width)),
                |states| {
                    let (mut after, mut legal) = (Vec::new(), Vec::new());
                    states.chunks(width).try_fold(0, |most, state| {
                        cancel.check()?;
                        player
                            .play_all(state, &mut after, &mut legal)
                            .map(|()| legal.len().max(most))
                    })
                },
            )?;
            most.into_iter().max().unwrap_or(0)
        }
    };
    let number = states.len() / width;
    let mut all = Neighbors {
        moves,
        after: zeros([number, moves, width])?,
        legal: zeros([number, moves, 1])?,
    };
    if moves == 0 {
        return Ok(all);
    }
    let task = TASK_ENTRIES.div_ceil(moves * width);
    let results =
        all.after.chunks_mut(task * moves * width).zip(all.legal.chunks_mut(task * moves));
    threads::map(
        threads,
        states.chunks(task * width).zip(results),
        |(states, (all_after, all_legal))| {
            cancel.check()?;
            let (mut after, mut legal) = (Vec::new(), Vec::new());
            let results = all_after.chunks_mut(moves * width).zip(all_legal.chunks_mut(moves));
            for (state, (own_after, own_legal)) in states.chunks(width).zip(results) {
                player.play_all(state, &mut after, &mut legal)?;
                own_legal.iter_mut().zip(&legal).for_each(|(own, &legal)| *own = legal);
                own_after.iter_mut().zip(&after).for_each(|(own, &entry)| *own = narrow(entry));
                for (own, _) in
                    own_after.chunks_mut(width).zip(own_legal).filter(|(_, legal)| !**legal)
                {
                    own.iter_mut().zip(state).for_each(|(own, &entry)| *own = narrow(entry));
                }
            }
            Ok(())
        },
    )?;
    Ok(all)
}

/// So many `walks` of `length` moves, each as its `length + 1` vectors. A walk begins at one of the valid
/// `starts`, takes each legal move with equal chance, and stays where there is none.
pub fn random_walks(
    puzzle: &dyn Instance,
    starts: &[u32],
    [walks, length]: [usize; 2],
    seed: u64,
    threads: usize,
    cancel: &CancelToken,
) -> Result<Vec<u32>> {
    let (player, width) = (Player::of(puzzle)?, puzzle.vector_form().width());
    let mut all = zeros([walks, length.saturating_add(1), width])?;
    let (walk_entries, mut seeds) = ((length + 1) * width, Rng::with_seed(seed));
    let tasks = all
        .chunks_mut(TASK_ENTRIES.next_multiple_of(walk_entries))
        .map(|walks| (walks, seeds.fork()));
    threads::map(threads, tasks, |(walks, mut random)| {
        let (mut after, mut legal) = (Vec::new(), Vec::new());
        for walk in walks.chunks_mut(walk_entries) {
            walk[..width]
                .copy_from_slice(&starts[random.usize(..starts.len() / width) * width..][..width]);
            for step in 1..=length {
                cancel.check()?;
                let (state, next) = walk[(step - 1) * width..][..2 * width].split_at_mut(width);
                player.play_all(state, &mut after, &mut legal)?;
                let choice = random.usize(..legal.iter().filter(|&&legal| legal).count().max(1));
                let chosen =
                    after.chunks(width).zip(&legal).filter(|(_, legal)| **legal).nth(choice);
                next.copy_from_slice(chosen.map_or(state, |(vector, _)| vector));
            }
        }
        Ok(())
    })?;
    Ok(all)
}
