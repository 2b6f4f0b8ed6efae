//! Ranking by a stabiliser chain, for the dense engine. It suits groups that reach only a small
//! share of all arrangements of their pieces. A state is determined by its base image, that is, by
//! where a few of its pieces are, and the chain ranks the base images without gaps.

use std::cell::RefCell;
use std::sync::Arc;

use strata_core::group::{BaseImageRanking, MAX_DIGITS};
use strata_core::space::{DenseVectors, Graph, Ranked, Stabilisers};

use super::encoding::{StateClasses, StateEncoding, by_states};
use crate::analysed::Analysed;
use crate::model::{State, Value};
use crate::theory::PieceChain;

/// Beyond this many states no disk holds the arrays.
const MAX_RANKS: u64 = 1 << 46;

pub struct ChainRanking {
    puzzle: Analysed,
    piece_chain: Arc<PieceChain>,
    ranking: BaseImageRanking,
    /// The base points that have a digit in the rank. They are the points of their pieces in the
    /// first start.
    pub bases: Vec<u16>,
    /// For each point, where each move takes it.
    moved: Vec<u16>,
    classes: Option<StateClasses>,
}

thread_local! {
    static IMAGES: RefCell<Vec<u16>> = RefCell::default();
}

impl ChainRanking {
    pub fn new(puzzle: &Analysed) -> Option<Self> {
        let piece_chain = Arc::clone(puzzle.theory().piece_chain.as_ref()?);
        Self::with_chain(puzzle, piece_chain).filter(|this| this.ranks() <= MAX_RANKS)
    }

    /// `None` unless the unique pieces determine the state, no move is ever forbidden, and all
    /// starts are in one connected component.
    pub fn with_chain(puzzle: &Analysed, piece_chain: Arc<PieceChain>) -> Option<Self> {
        let ranking = piece_chain.chain.ranking(piece_chain.slots.len())?;
        if !piece_chain.determines_state
            || puzzle.model.is_restricted()
            || puzzle.moves.actions.is_empty()
        {
            return None;
        }
        let moves: Vec<_> = puzzle
            .moves
            .actions
            .iter()
            .map(|action| piece_chain.points.permutation(action))
            .collect();
        let this = Self {
            puzzle: puzzle.clone(),
            bases: ranking.digit_levels().map(|(_, base)| base).collect(),
            moved: (0..moves[0].len())
                .flat_map(|point| moves.iter().map(move |images| images[point]))
                .collect(),
            ranking,
            classes: StateClasses::new(puzzle),
            piece_chain,
        };
        puzzle.starts.iter().all(|start| this.bit(start).is_some()).then_some(this)
    }

    /// Where each move takes a `point`.
    #[inline(always)]
    pub fn moved(&self, point: u16) -> &[u16] {
        let moves = self.puzzle.moves.actions.len();
        &self.moved[usize::from(point) * moves..][..moves]
    }

    /// The points that the pieces of the [`bases`](Self::bases) have in `state`, if that is reachable.
    pub fn base_image(&self, state: &[Value]) -> Option<Vec<u16>> {
        let images = self.piece_chain.images(&self.puzzle, &self.puzzle.starts[0], state)?.1;
        let points = Vec::from_iter(self.ranking.digit_levels().map(|(level, _)| images[level]));
        // A state outside the group gets the rank of another.
        (self.state_with(points.clone()) == state).then_some(points)
    }

    pub fn state_with(&self, base_image: Vec<u16>) -> State {
        self.state(self.rank(base_image))
    }

    fn rank(&self, mut base_image: Vec<u16>) -> u64 {
        let mut rank = [0];
        self.ranking.rank_all(&mut base_image, &mut rank);
        rank[0]
    }
}

impl Ranked for ChainRanking {
    fn ranks(&self) -> u64 {
        self.ranking.count()
    }

    fn graph(&self) -> Graph {
        self.puzzle.moves.graph
    }

    /// Ranking sifts each base point through the levels before its own.
    fn successor_nanos(&self) -> f64 {
        15.0 + 0.7 * self.bases.len().pow(2) as f64
    }

    fn starts(&self) -> Vec<u64> {
        self.puzzle.starts.iter().map(|start| self.bit(start).expect("one component")).collect()
    }

    fn successors(&self, rank: u64, out: &mut Vec<u64>) {
        let (moves, first) = (self.puzzle.moves.actions.len(), out.len());
        let points = &mut [0; MAX_DIGITS][..self.bases.len()];
        points.copy_from_slice(&self.bases);
        self.ranking.apply(rank, points);
        out.resize(first + moves, 0);
        IMAGES.with_borrow_mut(|images| {
            images.clear();
            points.iter().for_each(|&point| images.extend_from_slice(self.moved(point)));
            self.ranking.rank_all(images, &mut out[first..]);
        });
    }

    fn describe(&self, rank: u64) -> String {
        self.puzzle.write(&self.state(rank))
    }

    fn vectors(&self) -> Option<&dyn DenseVectors> {
        Some(self)
    }

    fn stabilisers(&self) -> Option<&dyn Stabilisers> {
        self.as_stabilisers()
    }
}

by_states!(ChainRanking);

impl StateEncoding for ChainRanking {
    fn puzzle(&self) -> &Analysed {
        &self.puzzle
    }

    fn bit(&self, state: &[Value]) -> Option<u64> {
        self.base_image(state).map(|points| self.rank(points))
    }

    fn state(&self, rank: u64) -> State {
        let (puzzle, first, piece_chain) =
            (&self.puzzle, &self.puzzle.starts[0], &self.piece_chain);
        let mut points = piece_chain.images(puzzle, first, first).expect("the same state").1;
        self.ranking.apply(rank, &mut points);

        // The slots that no unique piece occupies hold their orbit's only repeated kind.
        let mut state = first.clone();
        for orbit in &puzzle.moves.orbits {
            if let Some(&repeated) = orbit.iter().find(|slot| !piece_chain.slots.contains(slot)) {
                orbit.iter().for_each(|&slot| state[slot] = first[repeated]);
            }
        }
        for (&from, point) in piece_chain.slots.iter().zip(points) {
            let (slot, twist) = piece_chain.points.place(point);
            state[slot] = puzzle.model.kinds[puzzle.model.split(first[from]).0].first + twist;
        }
        state
    }

    fn classes(&self) -> Option<&StateClasses> {
        self.classes.as_ref()
    }
}
