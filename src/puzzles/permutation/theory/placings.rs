//! A group that is small within its encoding, for the dense engine: a state is known by where a few
//! of its pieces are, and the stabiliser chain gives those placings ranks without gaps.

use std::cell::RefCell;

use super::followed::Followed;
use crate::group::{MAX_DIGITS, Numbering};
use crate::puzzles::permutation::PermutationPuzzle;
use crate::space::{Graph, Ranked};

/// Beyond this many states no disk holds the arrays.
const MAX_RANKS: u64 = 1 << 46;

pub struct Placings {
    puzzle: PermutationPuzzle,
    numbering: Numbering,
    /// The points of the deciding pieces in the first start.
    bases: Vec<u16>,
    /// For each point, where each move takes it.
    moved: Vec<u16>,
    starts: Vec<u64>,
}

thread_local! {
    static IMAGES: RefCell<Vec<u16>> = RefCell::default();
}

fn chain_of(puzzle: &PermutationPuzzle) -> Option<&Followed> {
    puzzle.theory().followed.as_ref().filter(|followed| followed.decisive)
}

impl Placings {
    /// `None` unless the distinct pieces decide the state, nothing is forbidden, and all starts are
    /// connected.
    pub fn new(puzzle: &PermutationPuzzle) -> Option<Self> {
        let (followed, first) = (chain_of(puzzle)?, &puzzle.starts[0]);
        let apart = puzzle
            .starts
            .iter()
            .any(|start| puzzle.theory().unsolvability_reason(puzzle, first, start).is_some());
        let numbering = followed.chain.numbering(followed.slots.len())?;
        if apart
            || puzzle.model.is_restricted()
            || puzzle.moves.is_empty()
            || numbering.count() > MAX_RANKS
        {
            return None;
        }
        let rank = |start| {
            let (images, mut rank) = (followed.images(puzzle, first, start).1, [0]);
            numbering.rank_all(
                &mut numbering.deciding().map(|(level, _)| images[level]).collect::<Vec<_>>(),
                &mut rank,
            );
            rank[0]
        };
        let moves: Vec<_> =
            puzzle.moves.iter().map(|action| followed.points.permutation(action)).collect();
        Some(Self {
            puzzle: puzzle.clone(),
            bases: numbering.deciding().map(|(_, base)| base).collect(),
            moved: (0..moves[0].len())
                .flat_map(|point| moves.iter().map(move |images| images[point]))
                .collect(),
            starts: puzzle.starts.iter().map(rank).collect(),
            numbering,
        })
    }
}

impl Ranked for Placings {
    fn ranks(&self) -> u64 {
        self.numbering.count()
    }

    fn graph(&self) -> Graph {
        self.puzzle.graph
    }

    /// Ranking sifts each base point through the levels before its own.
    fn successor_nanos(&self) -> f64 {
        15.0 + 0.7 * self.bases.len().pow(2) as f64
    }

    fn starts(&self) -> Vec<u64> {
        self.starts.clone()
    }

    fn successors(&self, rank: u64, out: &mut Vec<u64>) {
        let (moves, first) = (self.puzzle.moves.len(), out.len());
        let points = &mut [0; MAX_DIGITS][..self.bases.len()];
        points.copy_from_slice(&self.bases);
        self.numbering.apply(rank, points);
        out.resize(first + moves, 0);
        IMAGES.with_borrow_mut(|images| {
            images.clear();
            points.iter().for_each(|&point| {
                images.extend_from_slice(&self.moved[usize::from(point) * moves..][..moves])
            });
            self.numbering.rank_all(images, &mut out[first..]);
        });
    }

    fn describe(&self, rank: u64) -> String {
        let (puzzle, first) = (&self.puzzle, &self.puzzle.starts[0]);
        let followed = chain_of(puzzle).expect("checked at the start");
        let mut points = followed.images(puzzle, first, first).1;
        self.numbering.apply(rank, &mut points);

        // The slots that no followed piece takes hold their orbit's one repeated piece.
        let mut state = first.clone();
        for orbit in &puzzle.orbits {
            if let Some(&repeated) = orbit.iter().find(|slot| !followed.slots.contains(slot)) {
                orbit.iter().for_each(|&slot| state[slot] = first[repeated]);
            }
        }
        for (&from, point) in followed.slots.iter().zip(points) {
            let (slot, twist) = followed.points.place(point);
            state[slot] = puzzle.model.kinds[puzzle.model.split(first[from]).0].first + twist;
        }
        puzzle.write(&state)
    }
}
