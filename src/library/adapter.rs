//! Presents a user's [`Puzzle`] to the engines.

use std::collections::HashSet;
use std::fmt::Debug;
use std::sync::Arc;

use bytemuck::Pod;
use num_bigint::BigUint;

use super::Puzzle;
use crate::error::{Result, refuse};
use crate::machine::Resources;
use crate::puzzles::{self, Definition, Purpose, Replay};
use crate::space::{AnySpace, Dense, Graph, Key, Ranked, Space, any_space};

/// A sample of a puzzle's behaviour expands at most so many states of a layer, and so many in all.
const SAMPLE_WIDTH: usize = 128;
const SAMPLE_STATES: usize = 1 << 13;

/// The types that a [`Puzzle`] may pack its states into.
pub trait State: sealed::Sealed + Pod + Debug + Send + Sync {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! states {
    ($($state:ty),*) => {$(
        impl State for $state {}
        impl sealed::Sealed for $state {}
    )*};
}
states!(u64, u128, [u64; 4], [u64; 8], [u64; 32]);

pub struct Adapter<P> {
    puzzle: Arc<P>,
    definition: Definition,
}

impl<P: Puzzle> Adapter<P> {
    pub fn new(puzzle: P) -> Self {
        let definition = Definition {
            name: puzzle.name(),
            // What else a stored run depends on.
            text: Some(format!(
                "{} {:?} {:?}",
                size_of::<P::State>(),
                puzzle.graph(),
                puzzle.ranks()
            )),
            starts: puzzle.starts().into_iter().map(|start| puzzle.describe(start)).collect(),
            from_library: true,
            ..Definition::default()
        };
        Self { puzzle: Arc::new(puzzle), definition }
    }
}

impl<P: Puzzle> puzzles::Puzzle for Adapter<P> {
    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn states_at_most(&self) -> Option<BigUint> {
        self.puzzle.ranks().map(BigUint::from)
    }

    fn dense(&self, _resources: Resources) -> Result<Option<Dense>> {
        if self.puzzle.ranks().is_some() && size_of::<P::State>() != size_of::<u64>() {
            refuse!("{} has ranks, so its states must be u64", self.definition.name);
        }
        let ranks = self.puzzle.ranks().filter(|&ranks| ranks > 0);
        Ok(ranks.map(|ranks| {
            Dense::Ranked(Box::new(Numbered { keys: Keys::new(&self.puzzle), ranks }))
        }))
    }

    fn keyed(&self, _purpose: Purpose) -> Result<AnySpace> {
        if self.definition.starts.is_empty() {
            refuse!("{} has no start", self.definition.name);
        }
        let space = any_space!(8 * size_of::<P::State>() as u32, Keys::new(&self.puzzle));
        Ok(space.expect("every type of state has a key of its width"))
    }

    /// A beam search, which expands no state that a search of so many layers would not. A puzzle
    /// may well panic beyond the depth that it is counted to.
    fn behaviour_checksum(&self, layers: usize) -> Option<u32> {
        let hash = |state: &P::State| crc32fast::hash(bytemuck::bytes_of(state));
        let (mut checksum, mut seen) = (0u32, HashSet::new());
        let (mut beam, mut successors) = (self.puzzle.starts(), Vec::new());
        for depth in 0..layers {
            // The order and the repeats of successors do not change a count, nor the sum of hashes.
            beam.sort_by_cached_key(|state| (hash(state), bytemuck::bytes_of(state).to_vec()));
            beam.dedup_by_key(|state| hash(state));
            beam.retain(|state| !seen.contains(&hash(state)));
            let sum = beam.iter().map(hash).fold(0, u32::wrapping_add);
            checksum = crc32fast::hash(&[checksum, sum].map(u32::to_le_bytes).concat());
            beam.truncate(SAMPLE_WIDTH);
            seen.extend(beam.iter().map(hash));
            if depth + 1 == layers || beam.is_empty() || seen.len() >= SAMPLE_STATES {
                break;
            }
            beam.drain(..).for_each(|state| self.puzzle.successors(state, &mut successors));
            std::mem::swap(&mut beam, &mut successors);
        }
        Some(checksum)
    }

    fn replay(&self, _start: &str, _moves: &str) -> Result<Replay> {
        refuse!("the moves of {} have no names", self.definition.name)
    }
}

/// The puzzle with its states taken as keys, which have the same size and alignment.
struct Keys<P, K>(Arc<P>, std::marker::PhantomData<K>);

impl<P, K> Keys<P, K> {
    fn new(puzzle: &Arc<P>) -> Self {
        Self(Arc::clone(puzzle), std::marker::PhantomData)
    }
}

impl<P: Puzzle, K: Key> Space for Keys<P, K> {
    type Key = K;

    fn starts(&self) -> Vec<K> {
        bytemuck::cast_vec(self.0.starts())
    }

    #[inline(always)]
    fn successors(&self, key: K, out: &mut Vec<K>) {
        let mut states = bytemuck::cast_vec(std::mem::take(out));
        self.0.successors(bytemuck::cast(key), &mut states);
        *out = bytemuck::cast_vec(states);
    }

    fn describe(&self, key: K) -> Vec<String> {
        vec![self.0.describe(bytemuck::cast(key))]
    }

    fn graph(&self) -> Graph {
        self.0.graph()
    }
}

struct Numbered<P> {
    keys: Keys<P, u64>,
    ranks: u64,
}

impl<P: Puzzle> Numbered<P> {
    fn check(&self, states: &[u64]) {
        let stray = states.iter().find(|&&state| state >= self.ranks);
        assert!(
            stray.is_none(),
            "{}: the state {stray:?} is not below `ranks`",
            self.keys.0.name()
        );
    }
}

impl<P: Puzzle> Ranked for Numbered<P> {
    fn ranks(&self) -> u64 {
        self.ranks
    }

    fn graph(&self) -> Graph {
        self.keys.graph()
    }

    fn starts(&self) -> Vec<u64> {
        let starts = self.keys.starts();
        self.check(&starts);
        starts
    }

    fn successors(&self, rank: u64, out: &mut Vec<u64>) {
        let first = out.len();
        self.keys.successors(rank, out);
        self.check(&out[first..]);
    }

    fn describe(&self, rank: u64) -> String {
        self.keys.describe(rank).concat()
    }
}
