//! The value of `--level`: numbers and ranges, such as `1-20,25`.

use std::ops::RangeInclusive;

/// Ascending ranges that do not overlap. One that is open, as `5-`, ends at [`OPEN_END`].
#[derive(Debug, Clone)]
pub struct LevelList(Vec<RangeInclusive<usize>>);

const OPEN_END: usize = usize::MAX;

impl LevelList {
    pub fn all() -> Self {
        Self(vec![1..=OPEN_END])
    }

    pub fn read(text: &str) -> Result<Self, String> {
        let range = |item: &str| {
            let number =
                |digits: &str| digits.trim().parse::<u32>().ok().map(|level| level as usize);
            let (first, last) = match item.split_once(['-', '–']).or_else(|| item.split_once(".."))
            {
                Some((first, last)) if last.trim().is_empty() => (number(first)?, OPEN_END),
                Some((first, last)) => (number(first)?, number(last)?),
                None => (number(item)?, number(item)?),
            };
            (1..=last).contains(&first).then_some(first..=last)
        };
        let read = |item| {
            range(item)
                .ok_or(format!("{item:?} is no level or range; write levels from 1, as in 1-20,25"))
        };
        let mut ranges: Vec<_> = text.split(',').map(read).collect::<Result<_, _>>()?;
        ranges.sort_by_key(|range| *range.start());
        ranges.dedup_by(|next, kept| {
            let overlaps = next.start() <= kept.end();
            if overlaps {
                *kept = *kept.start()..=*kept.end().max(next.end());
            }
            overlaps
        });
        Ok(Self(ranges))
    }

    /// The highest level that is named.
    pub fn highest(&self) -> usize {
        let last = self.0.last().expect("a list is never empty");
        if *last.end() == OPEN_END { *last.start() } else { *last.end() }
    }

    /// The levels of a collection of `count`.
    pub fn within(&self, count: usize) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(move |range| *range.start()..=count.min(*range.end()))
    }
}
