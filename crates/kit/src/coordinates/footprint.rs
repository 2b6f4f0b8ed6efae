//! The rule by which the [compact encoding](crate::Encoding::Compact) chooses among layouts. Stored
//! runs depend on its constants.

/// A faster layout may take this many times the space of the smallest, or else `FEW_BYTES`.
const TOLERANCE: f64 = 1.08;
const FEW_BYTES: f64 = (1 << 20) as f64;

/// Tables count only beyond this size, which is little beside what any process takes.
const FREE_TABLE_BYTES: f64 = (16 << 20) as f64;

/// The estimated space and time of a count in some layout.
#[derive(Debug, Clone, Copy)]
pub struct Footprint {
    pub array_bytes: f64,
    pub table_bytes: f64,
    pub nanos: f64,
}

impl Footprint {
    fn bytes(self) -> f64 {
        self.array_bytes + (self.table_bytes - FREE_TABLE_BYTES).max(0.0)
    }

    /// The fastest of those `layouts` that are about as small as any.
    pub fn best<T>(layouts: Vec<T>, footprint: impl Fn(&T) -> Self) -> Option<T> {
        let least = layouts.iter().map(|layout| footprint(layout).bytes()).reduce(f64::min)?;
        let is_small = |layout: &T| footprint(layout).bytes() <= FEW_BYTES.max(TOLERANCE * least);
        let by_time = |a: &T, b: &T| footprint(a).nanos.total_cmp(&footprint(b).nanos);
        layouts.into_iter().filter(is_small).min_by(by_time)
    }
}
