//! The pairs of pegs between which a disc may move, and what those moves cost.

use strata_core::bits::ones;
use strata_core::error::{Result, refuse};
use strata_core::space::Graph;
use strata_kit::{Definition, costs, split_words};

use super::MAX_PEGS;

/// The id of a move is its source peg times the number of pegs, plus its target.
#[derive(Clone)]
pub struct PegGraph {
    pegs: usize,
    /// For each peg, a bit for each peg that a disc may go to.
    targets: [u32; MAX_PEGS],
    /// The cost of the move of each id.
    costs: Option<Vec<u32>>,
}

impl PegGraph {
    /// Puts the moves and the costs of `given` in canonical form.
    pub fn read(pegs: usize, given: &mut Definition) -> Result<Self> {
        let complete = Self::with_moves(pegs, 0..pegs * pegs);
        let has_inverses = !given.no_inverses;
        let mut graph = complete.clone();
        if !given.moves.is_empty() {
            let words = given.moves.iter().flat_map(|names| split_words(names));
            let named = words.map(|word| complete.read_move("`moves()`", word));
            let named = named.collect::<Result<Vec<_>>>()?;
            if named.is_empty() {
                refuse!("`moves()` names no move");
            }
            let inverses = named.iter().filter(|_| has_inverses).map(|&id| complete.inverse(id));
            graph = Self::with_moves(pegs, named.iter().copied().chain(inverses));
        }

        let mut named_costs = Vec::new();
        for (name, cost) in costs::entries(given)? {
            named_costs.push((complete.read_move("`cost()`", name)?, cost));
        }
        // A move costs the same both ways, unless each way is named.
        let is_named = |id: usize| named_costs.iter().any(|named| named.0 == id);
        let inverses = named_costs.iter().map(|&(id, cost)| (complete.inverse(id), cost));
        let inverses = inverses.filter(|&(id, _)| has_inverses && !is_named(id));
        let all = named_costs.iter().copied().chain(inverses);
        given.costs = all.map(|(id, cost)| format!("{}={cost}", graph.name(id))).collect();
        if let Some(costs) = costs::read(given, &graph.generators())? {
            let mut by_id = vec![1; pegs * pegs];
            graph.moves().zip(costs).for_each(|(id, cost)| by_id[id] = cost);
            graph.costs = Some(by_id);
        }

        // The canonical form names each way by itself, unless both ways are alike.
        let is_alike = |id: usize| {
            let back = graph.inverse(id);
            graph.has(back) && graph.costs().is_none_or(|costs| costs[id] == costs[back])
        };
        given.no_inverses = !graph.moves().all(is_alike);
        let is_listed = |&id: &usize| {
            graph.targets != complete.targets && (given.no_inverses || id < graph.inverse(id))
        };
        given.moves = graph.moves().filter(is_listed).map(|id| graph.name(id)).collect();
        Ok(graph)
    }

    fn with_moves(pegs: usize, ids: impl Iterator<Item = usize>) -> Self {
        let mut targets = [0; MAX_PEGS];
        ids.filter(|id| id / pegs != id % pegs)
            .for_each(|id| targets[id / pegs] |= 1 << (id % pegs));
        Self { pegs, targets, costs: None }
    }

    /// The id of a move such as `1-2` or `1>2`.
    fn read_move(&self, option: &str, name: &str) -> Result<usize> {
        let marks = name.chars().filter(|&mark| !"->–→ ".contains(mark));
        let peg =
            |mark: char| mark.to_digit(10)?.checked_sub(1).filter(|&peg| peg < self.pegs as u32);
        match Vec::from_iter(marks.map(peg))[..] {
            [Some(from), Some(to)] if from != to => Ok(self.id(from as u8, to as u8)),
            _ => refuse!(
                "{option}: {name:?} is no move between two pegs from 1 to {}, such as 1-2",
                self.pegs
            ),
        }
    }

    pub fn id(&self, from: u8, to: u8) -> usize {
        usize::from(from) * self.pegs + usize::from(to)
    }

    fn inverse(&self, id: usize) -> usize {
        id % self.pegs * self.pegs + id / self.pegs
    }

    pub fn name(&self, id: usize) -> String {
        format!("{}-{}", id / self.pegs + 1, id % self.pegs + 1)
    }

    #[inline(always)]
    pub fn targets(&self, peg: usize) -> u32 {
        self.targets[peg]
    }

    pub fn has(&self, id: usize) -> bool {
        self.targets[id / self.pegs] >> (id % self.pegs) & 1 == 1
    }

    pub fn moves(&self) -> impl Iterator<Item = usize> {
        (0..self.pegs * self.pegs).filter(|&id| self.has(id))
    }

    pub fn generators(&self) -> Vec<String> {
        self.moves().map(|id| self.name(id)).collect()
    }

    pub fn costs(&self) -> Option<&[u32]> {
        self.costs.as_deref()
    }

    /// The same with only the moves among `ids`, and no costs.
    pub fn restricted(&self, ids: &[usize]) -> Self {
        Self::with_moves(self.pegs, ids.iter().copied().filter(|&id| self.has(id)))
    }

    /// The inverse moves, with no costs.
    pub fn reversed(&self) -> Self {
        Self::with_moves(self.pegs, self.moves().map(|id| self.inverse(id)))
    }

    /// The kind of the graph of the states.
    pub fn kind(&self) -> Graph {
        if self.reversed().targets == self.targets { Graph::Reversible } else { Graph::Directed }
    }

    pub fn is_strongly_connected(&self) -> bool {
        let step = |reached: u32, _| {
            ones(reached).fold(reached, |all, peg| all | self.targets(peg as usize))
        };
        (0..self.pegs).all(|peg| (0..self.pegs).fold(1 << peg, step) == (1 << self.pegs) - 1)
    }
}
