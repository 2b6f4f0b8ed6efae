//! Permutation puzzles, built in or read from a file. Each is converted to a [`Model`], and all
//! later code is shared between them.

mod algorithm;
mod bandaging;
mod builtin;
mod compiled_move;
mod cube;
mod decomposition;
mod evidence;
mod fields;
mod forbidden;
mod formats;
mod maps;
mod metric;
mod model;
mod notation;
mod open;
mod orientation;
mod packed;
mod ranked;
mod replay;
mod row_count;
mod rows;
mod scrambles;
mod symmetry;
mod theory;
mod used_operators;
mod vocabulary;

use std::sync::{Arc, OnceLock};

use num_bigint::BigUint;

use super::instance::{
    Certifiable, DenseEncoding, Notation, Open, Size, Solvability, Symmetry, reason_for_all_pairs,
};
use super::picture::Picture;
use super::{Definition, Evidence, Instance, Levels, Purpose, Replay};
use crate::error::{Error, Result};
use crate::machine::Resources;
use crate::machine::cancel::CancelToken;
use crate::space::{AnySpace, Dense, DenseShape, Graph, Tables, any_space};
use cube::Cube;
pub use cube::facelets::resembles_facelets;
use fields::Fields;
pub use formats::gap::was_misread;
pub use formats::scr::is_scramble_file;
use model::Turn;
use model::{Model, Move, State, Value};
pub use open::{open_family, open_gap, open_kpuzzle, open_ksolve, open_twisty, open_tws};
use orientation::Orientation;
use packed::Packed;
use theory::{ChainRanking, Theory};
use used_operators::UsedOperators;
use vocabulary::Vocabulary;

/// A puzzle with its moves, starts and goals chosen.
#[derive(Clone)]
struct PermutationPuzzle {
    definition: Definition,
    model: Arc<Model>,
    /// The group elements that count as one move, and their names.
    moves: Vec<Move>,
    names: Vec<String>,
    /// For each move, the slots that bandaging counts as moved. Empty without blocks.
    moved_slots: Vec<Vec<usize>>,
    graph: Graph,
    starts: Vec<State>,
    goals: Vec<State>,
    /// The orbits of the slots under the generators, each sorted.
    orbits: Vec<Vec<usize>>,
    /// Elements that generate the same group as the moves.
    generators: Vec<Move>,
    /// The same generators, as powers of the named moves in `vocabulary`.
    chosen: Vec<Turn>,
    vocabulary: Arc<Vocabulary>,
    orientation: Arc<Orientation>,
    cube: Option<Cube>,
    theory: Arc<OnceLock<Theory>>,
}

/// The most slots in a picture. More would not fit across a page.
const MOST_DRAWN_SLOTS: usize = 32;

impl PermutationPuzzle {
    /// The dense encoding for puzzles whose rows would be mostly empty: ranking by the stabiliser
    /// chain if possible, and otherwise by the arrangement of each orbit.
    fn ranked(&self) -> Option<Dense> {
        Some(Dense::Ranked(match ChainRanking::new(self) {
            Some(ranking) => Box::new(ranking),
            None => Box::new(ranked::Arrangements::new(self)?),
        }))
    }

    fn theory(&self) -> &Theory {
        self.theory.get_or_init(|| Theory::new(self))
    }

    fn write(&self, state: &[Value]) -> String {
        notation::write(&self.model, state)
    }

    /// Whether bandaging forbids move number `at`, and so its inverse too, in `state`.
    #[inline]
    fn is_blocked(&self, state: &[Value], at: usize) -> bool {
        self.model.bandaging.split_block(state, &self.moved_slots[at]).is_some()
    }

    /// The state after move number `at`, unless the puzzle forbids it.
    fn play(&self, state: &[Value], at: usize) -> Option<State> {
        let next = self.model.apply(state, &self.moves[at]);
        (!self.is_blocked(state, at) && self.model.illegal_slot(&next).is_none()).then_some(next)
    }

    /// The puzzle for a backward search: its moves are inverted, and its starts and goals swapped.
    fn reversed(&self) -> Self {
        let moves = self.moves.iter().map(|action| self.model.inverse(action)).collect();
        Self { moves, starts: self.goals.clone(), goals: self.starts.clone(), ..self.clone() }
    }
}

fn orbits(slots: usize, generators: &[Move]) -> Vec<Vec<usize>> {
    let (mut seen, mut orbits) = (vec![false; slots], Vec::new());
    for first in 0..slots {
        let (mut orbit, mut open) = (Vec::new(), vec![first]);
        while let Some(slot) = open.pop() {
            if !std::mem::replace(&mut seen[slot], true) {
                orbit.push(slot);
                open.extend(
                    generators
                        .iter()
                        .map(|action| usize::from(action.from[slot]))
                        .filter(|&s| !seen[s]),
                );
            }
        }
        orbit.sort_unstable();
        if !orbit.is_empty() {
            orbits.push(orbit);
        }
    }
    orbits
}

impl Instance for PermutationPuzzle {
    fn definition(&self) -> &Definition {
        &self.definition
    }

    fn keyed(&self, purpose: Purpose) -> Result<AnySpace> {
        if purpose.has_goals() {
            self.check_can_solve()?;
        }
        let symmetries = symmetry::find(self, &purpose);
        let fields = Fields::new(self);
        let is_plain_count = matches!(purpose, Purpose::Count) && symmetries.is_empty();
        let used_operators = if is_plain_count { UsedOperators::new(self, &fields) } else { None };
        let fields = fields.above(used_operators.as_ref().map_or(0, UsedOperators::bits));
        any_space!(fields.bits(), Packed::new(self.clone(), fields, symmetries, used_operators))
            .ok_or_else(|| {
                let name = &self.definition.name;
                Error::Input(format!(
                    "a state of {name} takes more than {} bits",
                    AnySpace::MAX_BITS
                ))
            })
    }

    fn memory_held(&self) -> u64 {
        self.theory().bytes()
    }

    fn size(&self) -> &dyn Size {
        self
    }

    fn dense(&self) -> &dyn DenseEncoding {
        self
    }

    fn notation(&self) -> &dyn Notation {
        self
    }

    fn solvability(&self) -> &dyn Solvability {
        self
    }

    fn symmetry(&self) -> &dyn Symmetry {
        self
    }

    fn certifiable(&self) -> Option<&dyn Certifiable> {
        Some(self)
    }
}

impl Size for PermutationPuzzle {
    fn states(&self) -> Option<BigUint> {
        self.theory().states(self)
    }

    fn states_at_most(&self) -> Option<BigUint> {
        self.states().or_else(|| Some(self.theory().states_at_most(self)))
    }

    fn states_within(&self, depth: u32) -> Option<f64> {
        let moves = self.moves.len() as f64;
        let onward = if self.graph == Graph::Directed { moves } else { (moves - 1.0).max(0.0) };
        let depth = f64::from(depth);
        let paths = if onward > 1.0 { (onward.powf(depth) - 1.0) / (onward - 1.0) } else { depth };
        Some(self.starts.len() as f64 * (1.0 + moves * paths))
    }

    fn group_order(&self) -> Option<BigUint> {
        self.theory().order()
    }
}

impl DenseEncoding for PermutationPuzzle {
    fn build(&self, resources: Resources, cancel: &CancelToken) -> Result<Option<Dense>> {
        if let Some(rows) = rows::PermutationRows::new(self, resources, cancel)? {
            return Ok(Some(Dense::Rows(Box::new(rows))));
        }
        Ok(self.ranked())
    }

    fn shape(&self, _resources: Resources) -> Result<Option<DenseShape>> {
        Ok(rows::PermutationRows::shape(self).or_else(|| Some(self.ranked()?.shape())))
    }
}

impl Notation for PermutationPuzzle {
    fn warning(&self) -> Option<String> {
        builtin::notation_warning(&self.definition.name)
    }

    fn generators(&self) -> Vec<String> {
        let name = |&turn: &Turn| match &self.vocabulary.entry(turn).sequence[..] {
            [] => self.vocabulary.name(turn),
            sequence => self.vocabulary.write(sequence),
        };
        self.chosen.iter().map(name).collect()
    }

    fn replay(&self, start: &str, moves: &str) -> Result<Replay> {
        self.replayed(self.read_state("`start()`", start)?, moves)
    }

    fn after(&self, _definition: Definition, moves: &str) -> Result<Definition> {
        self.scrambled(moves)
    }

    fn scrambles(
        &self,
        file_name: &str,
        text: &str,
        given: Definition,
        open: Open,
    ) -> Result<Levels> {
        scrambles::read(self.clone(), file_name, text, given, open)
    }

    fn split_moves(&self, moves: &str) -> Vec<String> {
        algorithm::split(moves)
    }

    fn picture(&self, state: &str) -> Option<Picture> {
        let sets =
            state.split('/').map(|set| set.split_whitespace().map(|piece| Some(piece.into())));
        (self.model.slots() <= MOST_DRAWN_SLOTS).then(|| Picture::of_tiles(sets))
    }
}

impl Solvability for PermutationPuzzle {
    fn check_can_solve(&self) -> Result<()> {
        forbidden::check(self)
    }

    fn unsolvability_reason(&self) -> Option<String> {
        reason_for_all_pairs(&self.starts, &self.goals, |start, goal| {
            self.theory().unsolvability_reason(self, start, goal)
        })
    }
}

impl Symmetry for PermutationPuzzle {
    fn symmetry_order(&self, has_goals: bool) -> usize {
        symmetry::group(self, has_goals).len().max(1)
    }
}

impl Certifiable for PermutationPuzzle {
    fn evidence(&self, _tables: Option<&dyn Tables>) -> Result<Evidence> {
        Ok(Evidence {
            rules: evidence::rules(self),
            starts: self.starts.clone(),
            tables: Vec::new(),
        })
    }
}
