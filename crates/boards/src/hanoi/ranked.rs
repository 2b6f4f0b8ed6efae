//! The dense encoding of runs that were begun before the puzzle had rows. A rank has one digit per
//! disc, in base `pegs`.

use strata_core::space::{DenseVectors, Graph, Ranked};

use super::{Hanoi, State, write};

pub struct RankedHanoi {
    hanoi: Hanoi,
    weights: Vec<u64>,
}

impl RankedHanoi {
    /// `None` if no disk holds the ranks.
    pub fn new(hanoi: Hanoi) -> Option<Self> {
        let weight =
            |disc| (hanoi.pegs as u64).checked_pow(disc).filter(|&weight| weight < 1 << 50);
        Some(Self { weights: (0..=hanoi.discs as u32).map(weight).collect::<Option<_>>()?, hanoi })
    }

    #[inline(always)]
    fn pegs(&self, rank: u64) -> impl Iterator<Item = u64> {
        let pegs = self.hanoi.pegs as u64;
        (0..self.hanoi.discs).scan(rank, move |rest, _| {
            // Four pegs are the usual case, and need no division.
            let (higher, peg) =
                if pegs == 4 { (*rest / 4, *rest % 4) } else { (*rest / pegs, *rest % pegs) };
            *rest = higher;
            Some(peg)
        })
    }
}

impl Ranked for RankedHanoi {
    fn ranks(&self) -> u64 {
        self.weights[self.hanoi.discs]
    }

    fn graph(&self) -> Graph {
        self.hanoi.graph.kind()
    }

    fn starts(&self) -> Vec<u64> {
        let rank = |state: &State| {
            state.iter().zip(&self.weights).map(|(&peg, weight)| u64::from(peg) * weight).sum()
        };
        self.hanoi.starts.iter().map(rank).collect()
    }

    #[inline(always)]
    fn successors(&self, rank: u64, out: &mut Vec<u64>) {
        self.hanoi.each_move(self.pegs(rank), |disc, from, to| {
            out.push(rank - from * self.weights[disc] + to * self.weights[disc]);
        });
    }

    fn describe(&self, rank: u64) -> String {
        write(&self.pegs(rank).map(|peg| peg as u8).collect::<State>())
    }

    fn vectors(&self) -> Option<&dyn DenseVectors> {
        Some(self)
    }
}

impl DenseVectors for RankedHanoi {
    fn locate(&self, state: &[u32]) -> Option<(usize, u64)> {
        Some((
            0,
            state.iter().zip(&self.weights).map(|(&peg, weight)| u64::from(peg) * weight).sum(),
        ))
    }

    fn append_states(&self, _side: usize, ranks: &[u64], out: &mut Vec<u32>) {
        out.extend(ranks.iter().flat_map(|&rank| self.pegs(rank)).map(|peg| peg as u32));
    }
}
