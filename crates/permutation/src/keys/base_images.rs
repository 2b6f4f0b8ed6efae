//! Short keys for a small group on many pieces. The places of a few pieces, its *base image*, determine a
//! state: 7 of the 24 under the Mathieu group M24.

use std::sync::Arc;

use strata_core::group::{OrderedSet, closure};
use strata_core::machine::MIB;
use strata_core::space::AnySpace;
use strata_kit::Encoding;
use strata_kit::coordinates::{
    BitFields, Coordinates, KeyedCoordinates, Map, SymmetricKeys, Values,
};

use super::recoded::{self, Recoding};
use super::used_operators::Redundancy;
use super::{key_words, maps};
use crate::dense::ChainRanking;
use crate::model::fields::Fields;
use crate::model::{State, Value};
use crate::opened::OpenPuzzle;
use crate::theory::PieceChain;

/// The stabiliser chain must fit this memory. It is not that of the job, since a run must keep its keys
/// whatever memory it is resumed with.
const CHAIN_MEMORY: u64 = 14 * MIB;

/// A larger group has no ranks, by which a base image is turned back into a state.
const MAX_ORDER_BITS: u64 = 64;

struct BaseImages {
    ranking: ChainRanking,
    /// For each base point, the points to which the moves can take it.
    orbits: Vec<OrderedSet<u16>>,
    space: Coordinates,
}

/// The space of a count without symmetry, if base images take fewer words than all `slots`.
pub fn space(puzzle: &OpenPuzzle, slots: &Fields, is_frontier_search: bool) -> Option<AnySpace> {
    let options = &puzzle.options;
    if options.encoding != Encoding::Compact
        || options.classes.is_some()
        || options.starts_at_goal_set
        || puzzle.cosets().is_some()
        || puzzle.model.is_restricted()
        || key_words(slots.bits()) == 1
        || puzzle.theory().order().is_some_and(|order| order.bits() > MAX_ORDER_BITS)
    {
        return None;
    }
    let chain = PieceChain::new(puzzle, &puzzle.starts[0], None, Some(CHAIN_MEMORY))
        .filter(|found| found.chain.order().bits() <= MAX_ORDER_BITS)?;
    let ranking = ChainRanking::with_chain(puzzle, Arc::new(chain))?;
    let orbit =
        |&base: &u16| closure([base], usize::MAX, |&point, out| out.extend(ranking.moved(point)));
    let orbits: Vec<OrderedSet<u16>> = ranking.bases.iter().map(orbit).collect::<Option<_>>()?;
    let fields = BitFields::new(orbits.iter().map(|orbit| orbit.len() as u32));
    let (words, moves) = (key_words(fields.bits()), puzzle.moves.actions.len());
    if words >= key_words(slots.bits())
        || fields.bits() > KeyedCoordinates::MAX_BITS
        || !maps::have_table(&fields, moves, 8 * words)
    {
        return None;
    }

    let redundancy = is_frontier_search.then(|| Redundancy::new(puzzle)).flatten();
    let redundancy = redundancy.filter(|found| key_words(fields.bits() + found.bits()) == words);
    let fields = fields.above(redundancy.as_ref().map_or(0, Redundancy::bits));
    let map = |by: usize| {
        Map::in_place(&fields, |at, value| {
            let image = ranking.moved(orbits[at][value as usize])[by];
            orbits[at].get_index_of(&image).expect("within the orbit") as u32
        })
    };
    let (moves, keys) =
        ((0..moves).map(map).collect(), SymmetricKeys::new(&fields, Vec::new(), None));
    let space = Coordinates { fields, moves, symmetries: Vec::new(), starts: Vec::new() };
    Some(recoded::space(puzzle, Arc::new(BaseImages { ranking, orbits, space }), keys, redundancy))
}

impl Recoding for BaseImages {
    fn space(&self) -> &Coordinates {
        &self.space
    }

    fn coordinates(&self, state: &[Value]) -> Option<Values> {
        let points = self.ranking.base_image(state)?;
        let index =
            |(point, orbit): (&u16, &OrderedSet<u16>)| Some(orbit.get_index_of(point)? as u32);
        points.iter().zip(&self.orbits).map(index).collect()
    }

    fn state(&self, coordinates: &[u32]) -> State {
        let points =
            coordinates.iter().zip(&self.orbits).map(|(&index, orbit)| orbit[index as usize]);
        self.ranking.state_with(points.collect())
    }
}
