//! Which pieces are neighbours in a line or a ring, and what each move does to that.
//!
//! A *gap* is a pair of neighbouring pieces that are not neighbours in the goal. The *points* of this
//! module are the slots, or the two faces of each slot if pieces can be turned over, and a fixed point
//! beyond each end of the line. A state gives each point the one where its piece belongs.

use crate::model::Move;

/// Points are bytes, and one value stands for none.
pub const NO_POINT: u8 = u8::MAX;

/// Something for every byte, so that a look-up needs no bounds check.
pub type PerPoint<T> = [T; 256];

pub struct GapMove {
    /// The source and the destination of each point.
    pub sources: PerPoint<u8>,
    pub targets: PerPoint<u8>,
    /// The pairs of points, before the move, that it makes neighbours and that it parts.
    pub joins: Vec<[u8; 2]>,
    pub parts: Vec<[u8; 2]>,
    pub inverse: Option<usize>,
}

/// A point that many moves join to another.
pub struct Hub {
    pub point: u8,
    /// For each other point: a move that does, and the pair that it parts. Where there is none, that
    /// pair is [`NO_POINT`] twice, which is never a gap.
    pub moves: PerPoint<(u16, [u8; 2])>,
}

pub struct Adjacency {
    /// 2 if pieces can be turned over.
    pub faces: usize,
    pub points: usize,
    pub edges: Vec<[u8; 2]>,
    pub neighbours: PerPoint<[u8; 2]>,
    pub moves: Vec<GapMove>,
    /// The most gaps that one move closes.
    pub per_move: usize,
    /// If that is 1, each move that can close one is in one of these.
    pub hubs: Vec<Hub>,
}

impl Adjacency {
    /// The best of a ring, and of a line whose ends may have fixed neighbours.
    pub fn new(moves: &[Move], faces: usize) -> Self {
        let count = moves[0].from.len() * faces;
        let (last, [top, bottom]) = (count as u8 - 1, [count as u8, count as u8 + 1]);
        let line = (faces as u8..=last).step_by(faces).map(|point| [point - 1, point]);
        let ends: [&[[u8; 2]]; 5] =
            [&[], &[[0, top]], &[[last, bottom]], &[[0, top], [last, bottom]], &[[0, last]]];
        let all = ends.map(|ends| {
            Self::with_edges(moves, faces, line.clone().chain(ends.iter().copied()).collect())
        });
        let mut best =
            all.into_iter().max_by(|a, b| a.reach().total_cmp(&b.reach())).expect("five choices");
        let numbers: std::collections::HashMap<_, _> =
            best.moves.iter().map(|one| one.sources).zip(0..).collect();
        best.moves.iter_mut().for_each(|one| one.inverse = numbers.get(&one.targets).copied());
        if best.per_move == 1 {
            best.find_hubs();
        }
        best
    }

    fn with_edges(moves: &[Move], faces: usize, edges: Vec<[u8; 2]>) -> Self {
        let points = moves[0].from.len() * faces + 2;
        let mut neighbours = [[NO_POINT; 2]; 256];
        for [from, to] in edges.iter().flat_map(|&[a, b]| [[a, b], [b, a]]) {
            let own = &mut neighbours[usize::from(from)];
            *own = [to, own[0]];
        }
        let compile = |action: &Move| {
            let sources: PerPoint<u8> =
                std::array::from_fn(|point| match action.from.get(point / faces) {
                    Some(&from) => {
                        (usize::from(from) * faces
                            + (point + usize::from(action.twist[point / faces])) % faces)
                            as u8
                    }
                    None => point as u8,
                });
            let mut targets = sources;
            (0..=u8::MAX).zip(sources).for_each(|(to, from)| targets[usize::from(from)] = to);
            let is_gap = |[a, b]: [u8; 2]| !neighbours[usize::from(a)].contains(&b);
            let image = |edge: [u8; 2], map: &[u8]| edge.map(|point| map[usize::from(point)]);
            GapMove {
                joins: edges
                    .iter()
                    .map(|&edge| image(edge, &sources))
                    .filter(|&pair| is_gap(pair))
                    .collect(),
                parts: edges
                    .iter()
                    .copied()
                    .filter(|&edge| is_gap(image(edge, &targets)))
                    .collect(),
                sources,
                targets,
                inverse: None,
            }
        };
        let moves: Vec<GapMove> = moves.iter().map(compile).collect();
        let per_move = moves.iter().map(|one| one.joins.len()).fold(1, usize::max);
        Self { faces, points, edges, neighbours, moves, per_move, hubs: Vec::new() }
    }

    fn find_hubs(&mut self) {
        let mut open: Vec<(u16, &GapMove)> =
            (0..).zip(&self.moves).filter(|(_, one)| !one.joins.is_empty()).collect();
        while !open.is_empty() {
            let degree =
                |point: &u8| open.iter().filter(|(_, one)| one.joins[0].contains(point)).count();
            let point = (0..self.points as u8).max_by_key(degree).expect("a point");
            let mut moves = [(0, [NO_POINT; 2]); 256];
            open.retain(|&(by, one)| {
                let [a, b] = one.joins[0];
                let entry = &mut moves[usize::from(a ^ b ^ point)];
                let is_taken = (a == point || b == point) && entry.1[0] == NO_POINT;
                if is_taken {
                    *entry = (by, one.parts[0]);
                }
                !is_taken
            });
            self.hubs.push(Hub { point, moves });
        }
    }

    /// The largest value of the heuristic.
    pub fn reach(&self) -> f64 {
        self.edges.len() as f64 / self.per_move as f64
    }

    /// Whether a pair of points is a gap in the state in which each point holds `piece(point)`.
    #[inline(always)]
    pub fn is_gap(&self, piece: impl Fn(u8) -> u8, [a, b]: [u8; 2]) -> bool {
        let ([left, right], other) = (self.neighbours[usize::from(piece(a))], piece(b));
        (left != other) & (right != other)
    }

    #[inline(always)]
    pub fn gaps(&self, state: &PerPoint<u8>, pairs: &[[u8; 2]]) -> usize {
        pairs
            .iter()
            .map(|&pair| usize::from(self.is_gap(|point| state[usize::from(point)], pair)))
            .sum()
    }

    /// Hands `visit` each move that may bring a piece to a neighbour of the goal, and whether it closes
    /// a gap. `place` is the inverse of `piece`. Both must keep [`NO_POINT`].
    #[inline(always)]
    pub fn closing_moves(
        &self,
        piece: impl Fn(u8) -> u8 + Copy,
        place: impl Fn(u8) -> u8,
        mut visit: impl FnMut(u16, bool),
    ) {
        for Hub { point, moves } in &self.hubs {
            for wanted in self.neighbours[usize::from(piece(*point))] {
                let (by, parted) = moves[usize::from(place(wanted))];
                visit(by, self.is_gap(piece, parted));
            }
        }
    }

    /// How many moves close a gap of a state, `except` one. `places` is the inverse of `pieces`.
    #[inline(always)]
    pub fn closing_count(
        &self,
        pieces: &PerPoint<u8>,
        places: &PerPoint<u8>,
        except: u16,
    ) -> usize {
        let mut count = 0;
        self.closing_moves(
            |point| pieces[usize::from(point)],
            |piece| places[usize::from(piece)],
            #[inline(always)]
            |by, closes| count += usize::from(closes & (by != except)),
        );
        count
    }

    #[inline(always)]
    pub fn can_close(&self, piece: impl Fn(u8) -> u8 + Copy, place: impl Fn(u8) -> u8) -> bool {
        let mut can_close = false;
        self.closing_moves(
            piece,
            place,
            #[inline(always)]
            |_, closes| can_close |= closes,
        );
        can_close
    }
}
