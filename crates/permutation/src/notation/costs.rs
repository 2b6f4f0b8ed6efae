//! What the moves cost, if the generators have costs. Each power that the metric counts as one move
//! costs what its generator does.

use std::collections::HashMap;

use strata_core::error::Result;

use super::metric::{self, Metric};
use super::vocabulary::Vocabulary;
use crate::model::{Model, Move, Turn};

pub struct TurnCosts {
    generators: Vec<Turn>,
    /// For each move: the names that it is a power of, each with its cost, the cheapest first.
    ways: HashMap<Move, Vec<(usize, u32)>>,
}

impl TurnCosts {
    pub fn new(
        model: &Model,
        vocabulary: &Vocabulary,
        generators: &[Turn],
        costs: Vec<u32>,
        metric: Metric,
    ) -> Result<Self> {
        let mut priced = Vec::from_iter(generators.iter().copied().zip(costs));
        priced.sort_by_key(|&(_, cost)| cost);
        let mut ways = HashMap::<_, Vec<_>>::new();
        for &(generator, cost) in &priced {
            for (turn, action) in metric::moves(model, vocabulary, &[generator], metric)? {
                ways.entry(action).or_default().push((turn.named, cost));
            }
        }
        Ok(Self { generators: priced.into_iter().map(|(generator, _)| generator).collect(), ways })
    }

    /// The generators, the cheapest first.
    pub fn generators(&self) -> &Vec<Turn> {
        &self.generators
    }

    /// The cost of a `turn` whose `action` is one move. Under another name than a generator's, it costs
    /// what the cheapest equal move does.
    pub fn of(&self, turn: Turn, action: &Move) -> u32 {
        let ways = &self.ways[action];
        ways.iter().find(|way| way.0 == turn.named).unwrap_or(&ways[0]).1
    }
}
