//! A problem's states as vectors of numbers, which `docs/distances.md` defines for each puzzle.

use std::ops::RangeInclusive;

use strata_core::error::Error;
use strata_core::machine::Resources;
use strata_core::machine::cancel::CancelToken;
use strata_core::space::with_space;
use strata_kit::Purpose;
use strata_kit::vectors::{self, Neighbors};
use strata_run::paths;

use super::error::{Result, invalid};
use super::problem::Problem;

impl Problem {
    /// The number of entries in the vector of a state.
    pub fn width(&self) -> usize {
        self.instance.vector_form().width()
    }

    /// The numbers that an entry of a vector can stand for. A negative one is held in two's complement.
    pub fn entry_range(&self) -> RangeInclusive<i64> {
        self.instance.vector_form().entry_range()
    }

    /// The vectors of some `states`, one after another.
    pub fn vectors<S: AsRef<str>>(&self, states: impl IntoIterator<Item = S>) -> Result<Vec<u32>> {
        let (space, mut vectors) = (self.instance.keyed(Purpose::Distances)?, Vec::new());
        let read =
            |state: &str| with_space!(&space, space => paths(&**space).vector_of_text(state));
        for state in states {
            let state = state.as_ref();
            match read(state).map_or_else(
                || self.start(state).map(|own| read(&own.start_states()[0])),
                |vector| Ok(Some(vector)),
            )? {
                Some(vector) => vectors.extend(vector),
                None => invalid!("{state:?} hides pieces that the puzzle tells apart"),
            }
        }
        Ok(vectors)
    }

    /// The vectors of the first so many [`random_states`](Self::random_states).
    pub fn random_vectors(
        &self,
        number: usize,
        seed: u64,
        cancel: &CancelToken,
    ) -> Result<Vec<u32>> {
        let draws = (0..number).take_while(|_| cancel.reason().is_none());
        let mut random = fastrand::Rng::with_seed(seed);
        let vectors = match self.instance.capabilities().vectors {
            Some(rules) if rules.random_vector(&mut random.clone()).is_some() => {
                draws.filter_map(|_| rules.random_vector(&mut random)).flatten().collect()
            }
            _ => self.vectors(draws.zip(self.random_states(seed)?).map(|(_, state)| state))?,
        };
        cancel.check().map_err(Error::Stopped)?;
        Ok(vectors)
    }

    /// The moves that [`neighbors`](Self::neighbors) plays, if they are the same for every state, as for
    /// permutation puzzles and tiles.
    pub fn move_names(&self) -> Option<Vec<String>> {
        Some(self.instance.capabilities().vectors?.move_names())
    }

    /// The result of every move from each of the states whose `vectors` are given. Without
    /// [`move_names`](Self::move_names), a state's legal moves come first, and the state with the most decides
    /// how many there are. `narrow` converts each entry, as to a byte.
    pub fn neighbors<T: Default + Copy + Send>(
        &self,
        vectors: &[u32],
        narrow: impl Fn(u32) -> T + Sync,
        cancel: &CancelToken,
    ) -> Result<Neighbors<T>> {
        let threads = Resources::new(None, None).threads;
        self.instance.vector_form().check_all(vectors, threads)?;
        Ok(vectors::neighbors(&*self.instance, vectors, narrow, threads, cancel)?)
    }

    /// So many `walks` of `length` moves, each as its `length + 1` vectors. A walk begins at one of the starts,
    /// takes each legal move with equal chance, and stays where there is none.
    pub fn random_walks(
        &self,
        walks: usize,
        length: usize,
        seed: u64,
        cancel: &CancelToken,
    ) -> Result<Vec<u32>> {
        let (starts, threads) =
            (self.vectors(self.start_states())?, Resources::new(None, None).threads);
        if starts.is_empty() {
            invalid!("{self} has no start for a walk; give `start()`");
        }
        Ok(vectors::random_walks(&*self.instance, &starts, [walks, length], seed, threads, cancel)?)
    }

    /// The states whose vectors stand one after another in `vectors`.
    pub fn states(&self, vectors: &[u32]) -> Result<Vec<String>> {
        let (space, form) = (self.instance.keyed(Purpose::Distances)?, self.instance.vector_form());
        let write = |(at, vector): (usize, &[u32])| {
            if vector.len() != form.width() {
                invalid!("state {at} has {} entries, and needs {}", vector.len(), form.width());
            }
            if let Err(cause) = form.check(vector, &mut Vec::new()) {
                invalid!("state {at}: {cause}");
            }
            match with_space!(&space, space => paths(&**space).text_of_vector(vector)) {
                Some(text) => Ok(text),
                None => invalid!("state {at} is no state of {self}"),
            }
        };
        vectors.chunks(form.width()).enumerate().map(write).collect()
    }
}
