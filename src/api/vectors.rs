//! A problem's states as vectors of numbers, which `docs/distances.md` defines for each puzzle.

use std::ops::RangeInclusive;

use strata_core::space::with_space;
use strata_kit::Purpose;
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
