//! Permutation groups: order, membership, parity and automorphisms.

mod automorphisms;
mod chain;
mod ranking;

pub use automorphisms::{Automorphism, Structure, Subgroup};
pub use chain::{MAX_CHAIN_BYTES, StabiliserChain};
pub use ranking::{BaseImageRanking, MAX_DIGITS};

/// A permutation as the image of each point.
pub type Permutation = Vec<u16>;

/// The cycles of the permutation that takes each `i` to `image[i]`, without its fixed points.
pub fn cycles(image: &[usize]) -> Vec<Vec<usize>> {
    let (mut seen, mut all) = (vec![false; image.len()], Vec::new());
    for first in 0..image.len() {
        let mut cycle = Vec::new();
        let mut point = first;
        while !std::mem::replace(&mut seen[point], true) {
            cycle.push(point);
            point = image[point];
        }
        if cycle.len() > 1 {
            all.push(cycle);
        }
    }
    all
}

/// The fewest transpositions whose product is the permutation. Their number's parity is that of the
/// permutation.
pub fn transpositions(image: &[usize]) -> usize {
    cycles(image).iter().map(|cycle| cycle.len() - 1).sum()
}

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
        let other = &pool[(at + gap) % size];
        pool[at] = pool[at].iter().map(|&point| other[usize::from(point)]).collect();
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
    random_elements(generators).take(300).any(|element| {
        cycles(&element.into_iter().map(usize::from).collect::<Vec<_>>())
            .iter()
            .any(|cycle| suits(cycle.len()))
    })
}
