//! Permutation groups: order, membership, orbits, parity and automorphisms.

mod automorphisms;
mod chain;
mod closure;
mod permutation;
mod ranking;

pub use automorphisms::{Structure, Subgroup};
pub use chain::{MAX_CHAIN_BYTES, StabiliserChain};
pub use closure::{OrderedSet, closure};
pub use permutation::{Permutation, orbits};
pub use ranking::{BaseImageRanking, MAX_DIGITS};

/// Pseudo-random elements of the group, by product replacement. `generators` must not be empty. The
/// ranks of a [`BaseImageRanking`], and so stored runs, depend on this exact sequence, which is why
/// it does not use another crate's random number generator.
fn random_elements(generators: &[Permutation]) -> impl Iterator<Item = Permutation> {
    let (mut seed, size) = (0u64, generators.len().max(10));
    let mut below = move |limit: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 32) as usize % limit
    };
    let mut pool: Vec<_> = generators.iter().cycle().take(size).cloned().collect();
    let draw = move || {
        let (at, gap) = (below(size), 1 + below(size - 1));
        pool[at] = pool[at].then(&pool[(at + gap) % size]);
        pool[at].clone()
    };
    std::iter::repeat_with(draw).skip(20 * size)
}

/// True if the group provably contains the alternating group on its only non-trivial orbit, which
/// has `points` points. By Jordan's theorem it does if some element has a cycle of prime length p
/// with points / 2 < p < points - 2. In a group that does, about one element in ten has such a
/// cycle.
pub fn provably_contains_alternating(generators: &[Permutation], points: usize) -> bool {
    let suits = |p: usize| 2 * p > points && p + 2 < points && (2..p).all(|d| !p.is_multiple_of(d));
    random_elements(generators)
        .take(300)
        .any(|element| element.cycles().iter().any(|cycle| suits(cycle.len())))
}
