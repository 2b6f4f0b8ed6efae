//! Seeded fuzzing by mutation, for unit tests. `STRATA_FUZZ=N` makes every fuzz test N times as long.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

pub const NUMBERS: [u64; 14] =
    [0, 1, 2, 7, 63, 64, 255, 256, 4097, 65_536, 0x7fff_ffff, 0xffff_ffff, 1 << 32, u64::MAX];

/// Runs `case` with `rounds` seeds. It returns whether its input was accepted, and some must be,
/// since mutants that all fail at once would test nothing. The input is shown if it panics.
pub fn run<T: std::fmt::Debug>(
    rounds: u64,
    make: impl Fn(&mut Rng) -> T,
    case: impl Fn(&T) -> bool,
) {
    let times = std::env::var("STRATA_FUZZ").map_or(1, |times| times.parse().unwrap());
    let mut outcomes = [0, 0];
    for seed in 0..rounds * times {
        let input = make(&mut Rng::with_seed(seed));
        let accepted = catch_unwind(AssertUnwindSafe(|| case(&input)));
        assert!(accepted.is_ok(), "seed {seed}: {input:?}");
        outcomes[usize::from(accepted.unwrap())] += 1;
    }
    assert!(!outcomes.contains(&0), "refused and accepted: {outcomes:?}");
}

/// `sample` after a few small accidents.
pub fn mutate(sample: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..=bytes.len());
        let end = bytes.len().min(at + random.usize(1..40));
        let from = random.usize(..sample.len());
        let piece = &sample[from..sample.len().min(from + random.usize(1..30))];
        let digits = at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (span, new): (_, Vec<u8>) = match random.u8(..10) {
            0 => (at..end, Vec::new()),
            1 => (at..end.min(at + 1), Vec::new()),
            2 => (at..at, piece.into()),
            3 | 4 => (at..end.min(at + 1), vec![sample[from]]),
            5 => (at..digits, random.choice(NUMBERS).unwrap().to_string().into()),
            6 => (at..end.min(at + 1), vec![random.u8(..)]),
            7 => (at..at, vec![sample[from]; random.choice([2, 70, 3000]).unwrap()]),
            8 => (
                at..at,
                random
                    .choice(["é", "\u{feff}", "-", "(", "[", "\n", "'", "²", "0"])
                    .unwrap()
                    .into(),
            ),
            _ => (at.max(bytes.len() / 2)..bytes.len(), Vec::new()),
        };
        bytes.splice(span, new);
    }
    bytes
}

/// Shows itself as text.
pub struct Bytes(pub Vec<u8>);

impl std::fmt::Debug for Bytes {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "b\"{}\"", self.0.escape_ascii())
    }
}
