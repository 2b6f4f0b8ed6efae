//! A coordinate: the arrangements of some labels that the moves can reach from the goal.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::perfect_hash::PerfectHash;
use super::{MAX_COORDINATE, PointSpace};

/// The values are numbered in the order of a BFS, so the goal is 0, and the move table depends only
/// on the graph and on the order of the moves.
pub struct Coordinate {
    pub size: usize,
    /// For each value, its successor under each move.
    pub successors: Vec<u16>,
    moves: usize,
    /// A state's *key* is the sum of the weights of its points.
    pub weights: Vec<u32>,
    pub values: PerfectHash,
}

impl Coordinate {
    /// `labels` must have at most [`MAX_COORDINATE`] arrangements.
    pub fn new(space: &PointSpace, labels: &[u16]) -> Self {
        let slots = space.goal.len();
        let mut counts = vec![0; slots];
        for (&slot, &label) in space.slots.iter().zip(labels) {
            counts[usize::from(slot)] = (usize::from(label) + 1).max(counts[usize::from(slot)]);
        }
        // An arrangement has the labels of those slots that have several. `samples` gives a point
        // for each label of each.
        let shown: Vec<usize> = (0..slots).filter(|&slot| counts[slot] > 1).collect();
        let place = |point: u16| shown.binary_search(&space.slots[usize::from(point)].into()).ok();
        let places: Vec<Option<usize>> = (0..labels.len() as u16).map(place).collect();
        let mut samples: Vec<Vec<u16>> = shown.iter().map(|&slot| vec![0; counts[slot]]).collect();
        for (point, place) in places.iter().enumerate() {
            place
                .iter()
                .for_each(|&place| samples[place][usize::from(labels[point])] = point as u16);
        }
        let show = |point: u16, arrangement: &mut [u16]| {
            if let Some(place) = places[usize::from(point)] {
                arrangement[place] = labels[usize::from(point)];
            }
        };

        let mut next = vec![0; shown.len()];
        space.goal.iter().for_each(|&point| show(point, &mut next));
        let mut found = IndexSet::<Box<[u16]>, FxBuildHasher>::from_iter([next[..].into()]);
        let (mut successors, mut size) = (Vec::new(), 0);
        while let Some(arrangement) = found.get_index(size) {
            let points: Vec<u16> = samples
                .iter()
                .zip(arrangement)
                .map(|(all, &label)| all[usize::from(label)])
                .collect();
            for action in &space.moves {
                points.iter().for_each(|&point| show(action[usize::from(point)], &mut next));
                let known = found.get_index_of(&next[..]);
                successors
                    .push(known.unwrap_or_else(|| found.insert_full(next[..].into()).0) as u16);
            }
            size += 1;
            assert!(size <= MAX_COORDINATE);
        }

        let mut random = fastrand::Rng::with_seed(0);
        loop {
            let of_label: Vec<Vec<u32>> =
                samples.iter().map(|all| all.iter().map(|_| random.u32(..)).collect()).collect();
            let key = |arrangement: &[u16]| {
                let weights =
                    of_label.iter().zip(arrangement).map(|(all, &label)| all[usize::from(label)]);
                weights.fold(0, u32::wrapping_add)
            };
            if let Some(values) =
                PerfectHash::new(&Vec::from_iter(found.iter().map(|one| key(one))))
            {
                let weight = |(place, &label): (&Option<usize>, &u16)| {
                    place.map_or(0, |place| of_label[place][usize::from(label)])
                };
                let weights = places.iter().zip(labels).map(weight).collect();
                return Self { size, successors, moves: space.moves.len(), weights, values };
            }
        }
    }

    #[inline(always)]
    pub fn after(&self, value: u16, by: u8) -> u16 {
        self.successors[usize::from(value) * self.moves + usize::from(by)]
    }

    /// The image of each value under a symmetry that acts on this coordinate, and turns each move
    /// into one of `moves`.
    pub fn images(&self, moves: &[u8]) -> Vec<u16> {
        let mut images = vec![0];
        for value in 0..self.size {
            for (by, &image_by) in (0..).zip(moves) {
                let (next, image) =
                    (self.after(value as u16, by), self.after(images[value], image_by));
                match images.get(usize::from(next)) {
                    Some(&known) => assert_eq!(known, image, "a symmetry of the coordinate"),
                    None => images.push(image),
                }
            }
        }
        images
    }

    /// For each move, the successor of each value, or its predecessor.
    pub fn tables(&self, is_backward: bool) -> Vec<Vec<u16>> {
        let table = |by: usize| {
            let mut table = vec![0; self.size];
            for value in (0..=u16::MAX).take(self.size) {
                let next = self.after(value, by as u8);
                let (from, to) = if is_backward { (next, value) } else { (value, next) };
                table[usize::from(from)] = to;
            }
            table
        };
        (0..self.moves).map(table).collect()
    }
}
