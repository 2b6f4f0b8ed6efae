//! The heuristic Hβ: a lower bound on the number of walks in the two outermost rows and columns.
//!
//! Hβ depends only on how many points have each *remainder*, and on the player's remainder;
//! `docs/crystal.md` defines these terms. The counts fit in one word, the *signature*, which a walk
//! updates by an addition. Values are cached by signature.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::board::{BOARD, CELLS, POINTS};

type Remainder = [i32; 2];

/// The remainder of the exit, where one point must end. All other points end with (0, 0).
const EXIT: Remainder = [2, 2];

/// The number of remainders other than (0, 0). Each has a field in a signature.
const KINDS: usize = 24;

const CACHE_BITS: u32 = 17;

pub struct Beta {
    /// Each remainder, and the offset and the width of its count in a signature.
    kinds: Vec<(Remainder, u32, u32)>,
    /// For each cell, what a point there adds to a signature.
    weights: [u64; CELLS],
    /// For each cell, the index of its remainder in `kinds`, or [`KINDS`] if that is (0, 0).
    kind_of: [u8; CELLS],
    /// An entry holds the signature and the player's kind, above the value plus one. All threads
    /// share the cache without locks, since an entry is a single word that includes its own tag.
    cache: Box<[AtomicU64; 1 << CACHE_BITS]>,
}

fn remainder(cell: usize) -> Remainder {
    let (row, column) = BOARD.place(cell);
    [row, column].map(|line| line as i32 - line.clamp(2, 8) as i32)
}

impl Beta {
    pub const MEMORY: u64 = 8 << CACHE_BITS;

    pub fn new() -> Self {
        let (mut kinds, mut offset) = (Vec::new(), 0);
        for kind in (-2..=2).flat_map(|r| (-2..=2).map(move |c| [r, c])).filter(|&k| k != [0, 0]) {
            // A remainder with one zero coordinate belongs to seven cells, and any other to one.
            let width = if kind.contains(&0) { 3 } else { 1 };
            kinds.push((kind, offset, width));
            offset += width;
        }
        let kind = |cell| kinds.iter().position(|kind| kind.0 == remainder(cell));
        let cache: Box<[_]> = (0..1 << CACHE_BITS).map(|_| AtomicU64::new(0)).collect();
        Self {
            weights: std::array::from_fn(|cell| kind(cell).map_or(0, |kind| 1 << kinds[kind].1)),
            kind_of: std::array::from_fn(|cell| kind(cell).unwrap_or(KINDS) as u8),
            kinds,
            cache: cache.try_into().expect("that length"),
        }
    }

    #[inline(always)]
    pub fn weight(&self, cell: usize) -> u64 {
        self.weights[cell]
    }

    /// `signature` is the sum of the weights of all points, the player among them.
    #[inline(always)]
    pub fn get(&self, signature: u64, player: usize) -> u32 {
        let tag = signature << 5 | u64::from(self.kind_of[player]);
        let slot =
            &self.cache[(tag.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_BITS)) as usize];
        let entry = slot.load(Relaxed);
        if entry >> 8 == tag && entry != 0 {
            return u32::from(entry as u8) - 1;
        }
        let value = self.compute(signature, usize::from(self.kind_of[player]));
        slot.store(tag << 8 | u64::from(value + 1), Relaxed);
        value
    }

    #[cold]
    fn compute(&self, signature: u64, player_kind: usize) -> u32 {
        let (mut points, mut far, mut player) = ([[0; 2]; POINTS as usize], 0, None);
        for (at, &(kind, offset, width)) in self.kinds.iter().enumerate() {
            if at == player_kind {
                player = Some(far);
            }
            let count = (signature >> offset & ((1 << width) - 1)) as usize;
            points[far..far + count].fill(kind);
            far += count;
        }
        // Points with the remainder (0, 0) are interchangeable, and the formula singles out at most
        // two of them.
        let points = &points[..(far + 2).min(points.len())];
        let everyone = || 0..points.len();

        let distance = |a: Remainder, b: Remainder| (a[0] - b[0]).abs() + (a[1] - b[1]).abs();
        let home: i32 = points.iter().map(|&point| distance(point, [0, 0])).sum();
        let total = |leaver: usize| {
            home - distance(points[leaver], [0, 0]) + distance(points[leaver], EXIT)
        };
        let fetching = |waiter: usize| {
            let detour = |helper: usize, end: Remainder| {
                let (from, via) = (points[helper], points[waiter]);
                let along = |i: usize| {
                    (from[i] - via[i]).abs() + (via[i] - end[i]).abs() - (from[i] - end[i]).abs()
                };
                along(0).min(along(1))
            };
            let with = |leaver: usize| {
                let end = move |helper| if helper == leaver { EXIT } else { [0, 0] };
                let helpers = everyone().filter(|&helper| helper != waiter);
                helpers.map(move |helper| total(leaver) + detour(helper, end(helper))).min()
            };
            everyone().filter_map(with).min()
        };
        let waiters = (0..far).filter(|&point| Some(point) != player && points[point] != EXIT);
        waiters.filter_map(fetching).chain(everyone().map(total).min()).max().expect("points")
            as u32
    }
}
