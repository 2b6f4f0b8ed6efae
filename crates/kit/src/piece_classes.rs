//! Divides distinct pieces into the three classes of a row of piece orders, in a way that a group of
//! symmetries keeps.
//!
//! Each class is a union of the group's orbits, such as {1, 2, n − 1, n} under a reflection. A symmetry
//! then takes a row to a row, and only renames the pieces within each class.

use strata_core::group::orbits;
use strata_core::rank::shuffle::{Classes, Renaming};

/// For a symmetry, the piece that each piece becomes.
pub type Names = Vec<usize>;

#[derive(Debug, Clone, Default)]
pub struct PieceClasses {
    /// The pieces of each class, in the order of their labels.
    pub pieces: [Vec<usize>; 3],
    /// Whether the first two pieces of class 2 are treated as identical.
    pub twins: bool,
}

impl PieceClasses {
    /// Classes of at most these `sizes`, each as large as the `symmetries` allow, and each with the
    /// earliest pieces that it can get from one list of `peers`. The symmetries must be a group.
    pub fn new(peers: &[Vec<usize>], symmetries: &[Names], sizes: [usize; 3]) -> Self {
        let pieces = peers.iter().flatten().max().map_or(0, |last| last + 1);
        let pieces = symmetries.first().map_or(pieces, Vec::len);
        let all = orbits(pieces, symmetries, |names, piece| names[piece]);
        let mut orbit_of = vec![0; pieces];
        for (at, orbit) in all.iter().enumerate() {
            orbit.iter().for_each(|&piece| orbit_of[piece] = at);
        }
        let orbits_within = |peers: &Vec<usize>| -> Vec<Vec<usize>> {
            let orbits = peers.iter().map(|&piece| (piece, &all[orbit_of[piece]]));
            let is_new = |(piece, orbit): &(usize, &Vec<usize>)| {
                orbit.len() <= Classes::MAX_WORD_PIECES
                    && orbit[0] == *piece
                    && orbit.iter().all(|piece| peers.contains(piece))
            };
            orbits.filter(is_new).map(|(_, orbit)| orbit.clone()).collect()
        };
        let mut unused: Vec<Vec<Vec<usize>>> = peers.iter().map(orbits_within).collect();

        let mut this = Self::default();
        for (class, size) in sizes.into_iter().enumerate() {
            let labelled = |orbit: &Vec<usize>| match class {
                2 => Some(orbit.clone()),
                _ => in_pairs(orbit, symmetries),
            };
            let fullest = |orbits: &Vec<Vec<usize>>| {
                let usable: Vec<Vec<usize>> = orbits.iter().filter_map(labelled).collect();
                (0..=size).rev().find_map(|size| first_union(&usable, size)).unwrap_or_default()
            };
            let count = |orbits: &[Vec<usize>]| orbits.iter().map(Vec::len).sum::<usize>();
            let choices = unused.iter_mut().map(|orbits| (fullest(orbits), orbits));
            let best = choices.max_by_key(|(chosen, orbits)| (count(chosen), count(orbits)));
            let Some((mut chosen, orbits)) = best else { break };
            orbits.retain(|orbit| chosen.iter().all(|taken| taken[0] != orbit[0]));
            // A pair comes before single pieces, so that its labels differ only in their lowest bit.
            chosen.sort_by_key(|orbit| {
                [2, 1].iter().position(|&size| size == orbit.len()).unwrap_or(2)
            });
            this.pieces[class] = chosen.concat();
        }
        this
    }

    /// The first two pieces of class 2, if every symmetry keeps them together.
    pub fn possible_twins(&self, symmetries: &[Names]) -> Option<[usize; 2]> {
        let pair: [usize; 2] = *self.pieces[2].first_chunk()?;
        let keeps = |names: &Names| pair.iter().all(|&piece| pair.contains(&names[piece]));
        symmetries.iter().all(keeps).then_some(pair)
    }

    pub fn classes(&self) -> Classes {
        Classes { sizes: self.pieces.each_ref().map(Vec::len), twins: self.twins }
    }

    /// What a symmetry with these `names` does to the labels.
    pub fn renaming(&self, names: &Names) -> Renaming {
        self.pieces.each_ref().map(|class| {
            let label = |&piece: &usize| class.iter().position(|&other| other == names[piece]);
            class.iter().map(label).collect::<Option<_>>().expect("a class is a union of orbits")
        })
    }
}

/// The pieces of an `orbit` in an order in which the `symmetries` keep the first two and the last two
/// as pairs, if there is one.
fn in_pairs(orbit: &[usize], symmetries: &[Names]) -> Option<Vec<usize>> {
    let &[a, b, c, d] = orbit else { return (orbit.len() <= 2).then(|| orbit.to_vec()) };
    let is_kept = |order: &[usize; 4]| {
        let pair = |piece: usize| order.iter().position(|&other| other == piece).map(|at| at / 2);
        symmetries.iter().all(|names| pair(names[order[0]]) == pair(names[order[1]]))
    };
    [[a, b, c, d], [a, c, b, d], [a, d, b, c]].into_iter().find(is_kept).map(Vec::from)
}

/// The earliest of the `orbits` that have so many `pieces` together.
fn first_union(orbits: &[Vec<usize>], pieces: usize) -> Option<Vec<Vec<usize>>> {
    if pieces == 0 {
        return Some(Vec::new());
    }
    // Of the orbits of one size, a later one cannot succeed where the first has failed.
    let mut is_tried = vec![false; pieces + 1];
    orbits.iter().enumerate().find_map(|(at, orbit)| {
        if std::mem::replace(is_tried.get_mut(orbit.len())?, true) {
            return None;
        }
        let rest = first_union(&orbits[at + 1..], pieces - orbit.len())?;
        Some([vec![orbit.clone()], rest].concat())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_symmetry_the_classes_take_the_pieces_in_order() {
        let found = PieceClasses::new(&[Vec::from_iter(0..13)], &[], [4, 4, 7]);
        assert_eq!(found.pieces, [0..4, 4..8, 8..13].map(Vec::from_iter));
    }

    #[test]
    fn a_reflection_keeps_the_classes_their_pairs_and_the_twins() {
        let symmetries = [Vec::from_iter(0..13), Vec::from_iter((0..13).rev())];
        let found = PieceClasses::new(&[Vec::from_iter(0..13)], &symmetries, [4, 4, 7]);
        assert_eq!(found.pieces, [vec![0, 12, 1, 11], vec![2, 10, 3, 9], vec![4, 8, 5, 7, 6]]);
        assert_eq!(found.possible_twins(&symmetries), Some([4, 8]));
        assert_eq!(found.renaming(&symmetries[1])[2], [1, 0, 3, 2, 4]);
    }
}
