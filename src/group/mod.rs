//! Permutation groups: order, membership and parity.

mod chain;

pub use chain::Chain;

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

/// The fewest exchanges that make up a permutation. Their parity is its sign.
pub fn exchanges(image: &[usize]) -> usize {
    cycles(image).iter().map(|cycle| cycle.len() - 1).sum()
}
