//! Estimates the remaining time of a count: it predicts the layers to come, and prices each by the
//! layers of that size so far.

use std::collections::{BTreeMap, VecDeque};

/// The limits at which a count ends.
#[derive(Clone, Copy, Default)]
pub struct Horizon {
    pub max_depth: Option<u32>,
    pub states: Option<u64>,
    /// Whether a layer takes a sweep over all rows, and so not time in proportion to its size.
    pub is_dense: bool,
}

/// The maximum number of layers that are extrapolated.
const MAX_LAYERS: usize = 2000;

/// The growth is averaged over two layers for every so many that there are, since it may oscillate.
const LAYERS_PER_SMOOTHING: usize = 32;

/// A dense layer is not priced if it is this many times as large as any so far, while the time still
/// rises with the size by more than this power. The rise ends once all rows are in use.
const UNKNOWN_FACTOR: f64 = 100.0;
const STEEP_POWER: f64 = 0.3;

/// The time of shrinking layers falls by at least this power of their size, which is measured among so
/// many layers.
const TAIL_POWER: f64 = 0.15;
const RECENT_LAYERS: usize = 32;

/// How long the layers of each size have taken in this session.
#[derive(Default)]
pub struct LayerTimes {
    /// The logarithms of the states and of the seconds, by the first of those in steps of a half.
    /// Later layers count more.
    by_size: BTreeMap<u32, [f64; 2]>,
    /// The same for the latest layers, in order.
    recent: VecDeque<[f64; 2]>,
}

/// By which power the time changes with the size, between two layers.
fn slope(from: [f64; 2], to: [f64; 2]) -> f64 {
    (to[1] - from[1]) / (to[0] - from[0])
}

impl LayerTimes {
    pub fn add(&mut self, states: u64, seconds: f64) {
        let new = [(states as f64).ln(), seconds.max(1e-6).ln()];
        let known = self.by_size.entry((2.0 * new[0]) as u32).or_insert(new);
        *known = [0, 1].map(|at| known[at].midpoint(new[at]));
        if self.recent.len() == RECENT_LAYERS {
            self.recent.pop_front();
        }
        self.recent.push_back(new);
    }

    fn seconds_per_state(&self) -> Option<f64> {
        self.recent.back().map(|[size, time]| (time - size).exp())
    }

    /// The last layers are spread over more rows than the first ones of their size. So once layers
    /// shrink, their times are taken to fall no faster than they have begun to.
    fn least_seconds(&self, states: f64) -> Option<f64> {
        // One of the last two may have had a checkpoint.
        let latest = self.recent.iter().enumerate().rev().take(2);
        let (at, &last) = latest.min_by(|a, b| a.1[1].total_cmp(&b.1[1]))?;
        let larger = *self.recent.range(..at).rfind(|larger| larger[0] > last[0] + 0.4)?;
        (states.ln() < last[0]).then_some(())?;
        Some((last[1] + slope(larger, last).max(TAIL_POWER) * (states.ln() - last[0])).exp())
    }

    /// The seconds of a dense layer of so many `states`.
    fn dense_seconds(&self, states: f64) -> Option<f64> {
        let (size, points) = (states.ln(), self.by_size.values().copied());
        let below = points.clone().rfind(|point| point[0] <= size);
        let (from, power) = match (below, points.clone().find(|point| point[0] > size)) {
            (Some(below), Some(above)) => (below, slope(below, above)),
            (None, above) => (above?, STEEP_POWER),
            (Some(top), None) => {
                let lower = points.clone().rfind(|point| point[0] < top[0] - 1.0);
                let power = lower.map_or(STEEP_POWER, |lower| slope(lower, top).clamp(0.0, 1.0));
                (power <= STEEP_POWER || size - top[0] < UNKNOWN_FACTOR.ln())
                    .then_some((top, power))?
            }
        };
        Some(
            (from[1] + power * (size - from[0]))
                .exp()
                .max(self.least_seconds(states).unwrap_or(0.0)),
        )
    }
}

/// Layers whose logarithms lie on a parabola, as those of a bell curve do.
#[derive(Clone, Copy)]
struct Curve {
    last: f64,
    /// The logarithm of the growth, and by how much that falls with each layer.
    growth: f64,
    fall: f64,
}

impl Curve {
    /// The coming layers, until they are empty.
    fn layers(self) -> impl Iterator<Item = f64> + Clone {
        let layer = move |later: f64| {
            self.last * (later * (self.growth - self.fall * (later + 1.0) / 2.0)).exp()
        };
        (1..=MAX_LAYERS).map(move |later| layer(later as f64)).take_while(|&states| states >= 0.5)
    }

    /// The same curve, bent so that its layers have so many `states` in all.
    fn holding(self, states: f64) -> Self {
        let growth = self.growth.max(-(self.last / states).ln_1p());
        let (mut gentle, mut sharp) = (1e-7f64, 1e2);
        for _ in 0..20 {
            let fall = (gentle * sharp).sqrt();
            let has_too_many = Self { growth, fall, ..self }.layers().sum::<f64>() > states;
            *(if has_too_many { &mut gentle } else { &mut sharp }) = fall;
        }
        Self { growth, fall: sharp, ..self }
    }
}

impl Horizon {
    /// The estimated seconds after the end of the last of `layers`.
    pub fn seconds_left(&self, layers: &[u64], times: &LayerTimes) -> Option<f64> {
        let span = 2 * (layers.len() / LAYERS_PER_SMOOTHING).max(1);
        let (last, earlier) =
            (*layers.last()? as f64, layers[layers.len().checked_sub(span + 1)?] as f64);
        let mut curve = Curve { last, growth: (last / earlier).ln() / span as f64, fall: 0.0 };
        if let Some(all) = self.states {
            curve = curve.holding(all.saturating_sub(layers.iter().sum()) as f64);
        }
        let depths = self
            .max_depth
            .map_or(usize::MAX, |depth| (depth as usize + 1).saturating_sub(layers.len()));
        let coming = curve.layers().take(depths);
        let seconds = if !self.is_dense && self.states.is_some() && depths > MAX_LAYERS {
            times.seconds_per_state()? * self.states?.saturating_sub(layers.iter().sum()) as f64
        } else if coming.clone().count() == MAX_LAYERS {
            return None;
        } else if self.is_dense {
            coming.map(|states| times.dense_seconds(states)).sum::<Option<f64>>()?
        } else {
            times.seconds_per_state()? * coming.sum::<f64>()
        };
        seconds.is_finite().then_some(seconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_ends_at_its_depth_or_with_its_states() {
        let left = |max_depth, states, is_dense, layers: &[u64]| {
            let mut times = LayerTimes::default();
            layers.iter().for_each(|&states| times.add(states, 8.0));
            Horizon { max_depth, states, is_dense }.seconds_left(layers, &times).map(f64::round)
        };
        assert_eq!(left(Some(5), None, false, &[1, 2, 4, 8]), Some(16.0 + 32.0));
        assert_eq!(left(None, Some(35), false, &[1, 2, 4, 8]), Some(20.0));
        // Some of the 20 states that are left may lie beyond the depth.
        assert!((10.0..=20.0).contains(&left(Some(5), Some(35), false, &[1, 2, 4, 8]).unwrap()));
        assert_eq!(left(None, None, false, &[1, 2, 4, 8]), None);
        assert_eq!(left(Some(5), None, false, &[1, 2]), None);
        assert_eq!(left(Some(5), None, true, &[1, 2, 4, 8]), Some(16.0));
        assert_eq!(left(None, None, true, &[1, 2, 4, 8]), None);
        assert_eq!(left(None, Some(15), true, &[1, 2, 4, 8]), Some(0.0));
        // Three more layers of 8 s each, within a factor of two.
        assert!((12.0..=48.0).contains(&left(None, None, true, &[32, 16, 8]).unwrap()));
        assert!(left(None, Some(99), true, &[1, 2, 4, 8]).unwrap() >= 8.0);
    }

    /// Each row of the file is a complete dense count: its layers, and the seconds at which each ended.
    #[test]
    fn the_estimates_of_long_counts_hold_within_a_factor_of_two() {
        for row in include_str!("long_counts.tsv").lines().skip(1) {
            let [job, layers, ends] = Vec::from_iter(row.split('\t'))[..] else { panic!("{row}") };
            let layers =
                Vec::from_iter(layers.split(' ').map(|layer| layer.parse::<u64>().unwrap()));
            let ends = Vec::from_iter(ends.split(' ').map(|end| end.parse::<f64>().unwrap()));
            let horizon =
                Horizon { max_depth: None, states: Some(layers.iter().sum()), is_dense: true };
            let (mut times, whole) = (LayerTimes::default(), ends[ends.len() - 1]);
            for depth in 1..layers.len() {
                times.add(layers[depth], ends[depth] - ends[depth - 1]);
                let (estimate, left) =
                    (horizon.seconds_left(&layers[..=depth], &times), whole - ends[depth]);
                // From a fifth of the way on, until the last ten seconds.
                if ends[depth] > whole / 5.0 && left > 10.0 {
                    assert!(
                        (0.5..2.0).contains(&(estimate.unwrap() / left)),
                        "{job}, {depth}: {estimate:?}, {left}"
                    );
                }
            }
        }
    }
}
