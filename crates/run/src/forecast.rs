//! Estimates the remaining time of a count from its layers so far.

/// The limits at which a count ends.
#[derive(Clone, Copy, Default)]
pub struct Horizon {
    pub max_depth: Option<u32>,
    pub states: Option<u64>,
    /// Whether a layer takes about as long as the last, however many states it has.
    pub is_dense: bool,
}

/// The maximum number of layers that are extrapolated.
const MAX_LAYERS: usize = 10_000;

impl Horizon {
    /// The estimated seconds after the end of the last of `layers`, which took `last_seconds`. It
    /// assumes that layers keep growing as the last two did and, in the sorted engine, take time in
    /// proportion to their size.
    pub fn seconds_left(&self, layers: &[u64], last_seconds: f64) -> Option<f64> {
        let &[third, _, last] = layers.last_chunk()?;
        let (last, growth) = (last as f64, (last as f64 / third as f64).sqrt());
        let unseen = self
            .states
            .map(|all| all as f64 - layers.iter().map(|&states| states as f64).sum::<f64>());
        let depths = self.max_depth.map(|depth| (depth as usize + 1).saturating_sub(layers.len()));
        let depths = depths.filter(|&depths| depths <= MAX_LAYERS);
        if self.is_dense {
            // Layers that shrink are taken to go on shrinking until they are empty.
            let to_end = (growth < 1.0).then(|| (last.ln() / -growth.ln()).min(MAX_LAYERS as f64));
            return depths
                .map(|depths| depths as f64)
                .into_iter()
                .chain(to_end)
                .reduce(f64::min)
                .map(|layers| layers * last_seconds);
        }
        let coming =
            depths.map(|depths| (1..=depths).map(|later| last * growth.powi(later as i32)).sum());
        let states = coming.into_iter().chain(unseen).reduce(f64::min)?;
        Some(states / last * last_seconds).filter(|seconds| seconds.is_finite())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_ends_at_its_depth_or_with_its_states() {
        let left = |max_depth, states, is_dense, layers: &[u64]| {
            Horizon { max_depth, states, is_dense }.seconds_left(layers, 8.0)
        };
        assert_eq!(left(Some(5), None, false, &[1, 2, 4, 8]), Some(16.0 + 32.0));
        assert_eq!(left(Some(5), Some(35), false, &[1, 2, 4, 8]), Some(20.0));
        assert_eq!(left(None, None, false, &[1, 2, 4, 8]), None);
        assert_eq!(left(Some(5), None, false, &[1, 2]), None);
        assert_eq!(left(Some(5), None, true, &[1, 2, 4, 8]), Some(16.0));
        assert_eq!(left(None, Some(99), true, &[1, 2, 4, 8]), None);
        assert_eq!(left(None, None, true, &[32, 16, 8]).map(f64::round), Some(24.0));
    }
}
