//! Permutation puzzles, built in or read from a file. Each is converted to a [`Model`], and all
//! later code is shared between them.

mod algorithm;
mod bandaging;
mod builtin;
mod classes;
mod compiled_move;
mod cosets;
mod cube;
mod decomposition;
mod dense;
mod encoding;
mod evidence;
mod families;
mod fields;
mod forbidden;
mod formats;
mod identical;
mod maps;
mod mask;
mod metric;
mod model;
mod notation;
mod open;
mod orientation;
mod packed;
mod product;
mod quotient;
mod ranked;
mod reading;
mod relabelling;
mod replay;
mod rotations;
mod row_count;
mod rows;
mod scrambles;
mod shares;
mod slices;
mod states;
mod symmetry;
mod theory;
mod tips;
mod trees;
mod upgrade;
mod used_operators;
mod vectors;
mod vocabulary;

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use num_bigint::BigUint;

use super::instance::{
    Certifiable, DenseEncoding, Heuristics, Notation, Open, Size, Solvability, Symmetry,
    reason_for_all_pairs,
};
use super::picture::Picture;
use super::{Definition, Encoding, Evidence, Instance, Levels, Purpose, Replay};
use crate::coordinates::Map;
use crate::error::{Error, Result, refuse};
use crate::space::{AnySpace, Graph, Tables, VectorForm, any_space};
use cosets::Cosets;
use cube::Cube;
pub use cube::facelets::resembles_facelets;
use fields::Fields;
pub use formats::gap::{was_misread, with_helpers};
pub use formats::scr::is_scramble_file;
use model::Turn;
use model::{Model, Move, State, Value};
pub use open::{open_family, open_gap, open_kpuzzle, open_ksolve, open_twisty, open_tws};
use orientation::{Orientation, Reference};
use packed::Packed;
use product::Candidate;
use quotient::{Quotient, Reduction};
use relabelling::Relabelling;
use symmetry::SymmetryGroup;
use theory::Theory;
pub use upgrade::upgrade;
use used_operators::UsedOperators;
use vectors::Numbering;
use vocabulary::Vocabulary;

/// A puzzle with its moves, starts and goals chosen.
#[derive(Clone)]
struct PermutationPuzzle {
    definition: Definition,
    model: Arc<Model>,
    /// The group elements that count as one move, and their names.
    moves: Vec<Move>,
    names: Arc<[String]>,
    /// For each move, how many generators give it. A count of solutions tells those apart.
    multiplicities: Vec<usize>,
    /// For each move, the slots that bandaging counts as moved. Empty without blocks.
    moved_slots: Vec<Vec<usize>>,
    graph: Graph,
    starts: Vec<State>,
    goals: Vec<State>,
    /// The orbits of the slots under the generators, each sorted.
    orbits: Vec<Vec<usize>>,
    /// Elements that generate the same group as the moves.
    generators: Vec<Move>,
    /// Those that were chosen, as powers of the named moves in `vocabulary`.
    chosen: Vec<Turn>,
    /// The turns of a cube's middle layers, if they cost 1 too.
    slices: Vec<Turn>,
    vocabulary: Arc<Vocabulary>,
    orientation: Arc<Orientation>,
    cube: Option<Cube>,
    /// The way from the file's model to this one, if sets are omitted.
    omission: Option<Arc<Relabelling>>,
    /// What the states stand for, under a mask or a subgroup.
    quotient: Option<Arc<Quotient>>,
    /// Why there is no goal, if the starts have made pieces identical and no goal is given.
    missing_goal: Option<String>,
    derived: Arc<Derived>,
}

/// What is computed from the starts and the goals when it is first needed.
#[derive(Default)]
struct Derived {
    theory: OnceLock<Theory>,
    reaches_whole_cosets: OnceLock<bool>,
    /// The symmetries of a search without goals, and with them.
    symmetry_groups: [OnceLock<SymmetryGroup>; 2],
    candidate: OnceLock<Option<Candidate>>,
    numbering: OnceLock<Numbering>,
}

/// The most slots in a picture. More would not fit across a page.
const MOST_DRAWN_SLOTS: usize = 32;

impl PermutationPuzzle {
    /// The same puzzle with other starts and goals, which its definition does not get.
    fn with_states(&self, starts: Vec<State>, goals: Vec<State>) -> Self {
        Self { starts, goals, derived: Arc::default(), ..self.clone() }
    }

    /// The cosets, if each state represents one.
    fn cosets(&self) -> Option<&Cosets> {
        match &self.quotient.as_ref()?.reduction {
            Reduction::Represented(cosets) => Some(cosets),
            _ => None,
        }
    }

    /// The state by which a search knows `state`.
    fn representative(&self, state: &[Value]) -> State {
        self.cosets().map_or_else(|| state.to_vec(), |cosets| cosets.representative(state))
    }

    /// True if the moves can take `state` to every state of its coset, as they can within their group.
    /// Otherwise what theory says of one state of a coset need not hold for the others.
    fn reaches_own_coset(&self, state: &State) -> bool {
        let is_reached =
            |other: State| self.theory().unsolvability_reason(self, state, &other).is_none();
        self.cosets().is_none_or(|cosets| cosets.neighbours(state).all(is_reached))
    }

    /// How many of the states that the starts reach are in each coset, if that is known. It is 1
    /// without cosets.
    fn reached_in_coset(&self) -> Option<BigUint> {
        let is_known = || self.starts.iter().all(|start| self.reaches_own_coset(start));
        (self.derived.reaches_whole_cosets.get_or_init(is_known))
            .then(|| self.cosets().map_or(1u32.into(), Cosets::size))
    }

    /// Why no moves lead from `start` to `goal`, if theory shows that.
    fn reason_between(&self, start: &State, goal: &State) -> Option<String> {
        let reason = self.theory().unsolvability_reason(self, start, goal)?;
        (self.reaches_own_coset(goal) || self.reaches_own_coset(start)).then_some(reason)
    }

    /// The solution that makes the moves with these numbers, as it is shown.
    fn write_solution(&self, moves: &[usize]) -> String {
        self.with_slice_names(moves)
            .unwrap_or_else(|| Vec::from_iter(moves.iter().map(|&by| &*self.names[by])).join(" "))
    }

    fn move_bytes(&self) -> u64 {
        let has_twists = self.model.sets.iter().any(|set| set.twists > 1);
        let moves = self.moves.len().max(self.model.moves.len());
        model::bytes_of_moves(moves, self.model.slots(), has_twists)
    }

    fn theory(&self) -> &Theory {
        self.derived.theory.get_or_init(|| Theory::new(self))
    }

    fn write(&self, state: &[Value]) -> String {
        notation::write(&self.model, state)
    }

    /// Writes a state, and a start as the definition has it.
    fn write_start(&self, state: &State) -> String {
        match self.starts.binary_search(state) {
            Ok(at) if self.quotient.is_some() => self.definition.starts[at].clone(),
            _ => self.write(state),
        }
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
        let definition =
            Definition { starts: self.definition.goals.clone(), ..self.definition.clone() };
        Self {
            moves,
            definition,
            starts: self.goals.clone(),
            goals: self.starts.clone(),
            ..self.clone()
        }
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
        let symmetries = match purpose {
            Purpose::Bidirectional => Vec::new(),
            _ => self.key_symmetries(purpose.has_goals()),
        };
        let fields = Fields::new(self);
        let is_frontier_search = matches!(purpose, Purpose::Count)
            && (symmetries.is_empty() || self.definition.encoding != Encoding::Rotations);
        let used_operators =
            if is_frontier_search { UsedOperators::new(self, &fields, &symmetries) } else { None };
        let fields = fields.above(used_operators.as_ref().map_or(0, UsedOperators::bits));
        let keys = self.symmetric_keys(&fields, &symmetries, purpose.has_goals());
        any_space!(fields.bits(), Packed::new(self.clone(), fields, keys, used_operators))
            .ok_or_else(|| {
                let name = &self.definition.name;
                Error::Input(format!(
                    "a state of {name} takes more than {} bits",
                    AnySpace::MAX_BITS
                ))
            })
    }

    fn vector_form(&self) -> VectorForm {
        self.form()
    }

    fn memory_held(&self) -> u64 {
        self.theory().bytes() + self.symmetry_bytes() + self.move_bytes()
    }

    fn with_encoding(&self, encoding: Encoding) -> Option<Box<dyn Instance>> {
        let mut same = self.with_states(self.starts.clone(), self.goals.clone());
        same.definition.encoding = encoding;
        Some(Box::new(same))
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

    fn heuristics(&self) -> &dyn Heuristics {
        self
    }

    fn symmetry(&self) -> &dyn Symmetry {
        self
    }

    fn certifiable(&self) -> Option<&dyn Certifiable> {
        // The checker knows no cosets.
        if self.cosets().is_none() { Some(self) } else { None }
    }
}

impl Size for PermutationPuzzle {
    fn states(&self) -> Option<BigUint> {
        Some(self.theory().states(self)? / self.reached_in_coset()?)
    }

    fn states_at_most(&self) -> Option<BigUint> {
        let in_coset = || self.reached_in_coset().unwrap_or(1u32.into());
        self.states().or_else(|| Some(self.theory().states_at_most(self) / in_coset()))
    }

    fn check_can_count(&self) -> Result<()> {
        if self.orientation.reference == Reference::Nothing {
            refuse!(
                "`moves()`: these generators leave no corner or edge of {} in place, so a count would \
                 have a position in several orientations; count with moves such as U,R,F or M,U, or \
                 write a slice turn that keeps the centres fixed as a sequence, such as \"R L'\"",
                self.definition.name
            );
        }
        Ok(())
    }

    fn states_within(&self, depth: u32) -> Option<f64> {
        let moves = self.moves.len() as f64;
        let onward = if self.graph == Graph::Directed { moves } else { (moves - 1.0).max(0.0) };
        let depth = f64::from(depth);
        let paths = if onward > 1.0 { (onward.powf(depth) - 1.0) / (onward - 1.0) } else { depth };
        Some(self.starts.len() as f64 * (1.0 + moves * paths))
    }

    fn random_state(&self, random: &mut fastrand::Rng) -> Option<String> {
        Some(self.write(&self.representative(&self.theory().random_state(self, random)?)))
    }

    fn is_group(&self) -> bool {
        self.starts.len() == 1
            && self.group_order().is_some_and(|order| Some(order) == self.states())
    }

    fn group_order(&self) -> Option<BigUint> {
        self.theory().order()
    }
}

impl Notation for PermutationPuzzle {
    fn generators(&self) -> Vec<String> {
        let name = |&turn: &Turn| match &self.vocabulary.entry(turn).sequence[..] {
            [] => self.vocabulary.name(turn),
            sequence => self.vocabulary.write(sequence),
        };
        if self.has_slice_names() {
            return self.chosen.iter().map(name).chain(self.slice_names()).collect();
        }
        self.chosen.iter().chain(&self.slices).map(name).collect()
    }

    fn replay(&self, start: &str, moves: &str) -> Result<Replay> {
        match self.with_tips_for(moves)? {
            Some(with_tips) => with_tips.replayed(&tips::with_solved_tips(start), moves),
            None => self.replayed(start, moves),
        }
    }

    fn after(&self, _definition: Definition, moves: &str) -> Result<Definition> {
        self.with_tips_for(moves)?.as_ref().unwrap_or(self).scrambled(moves)
    }

    fn scrambles(
        &self,
        file_name: &str,
        text: String,
        given: Definition,
        open: Open,
    ) -> Result<Levels> {
        scrambles::read(self.clone(), file_name, text, given, open)
    }

    fn reorients_states(&self) -> bool {
        self.orientation.follows_anchor()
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
        if let Some(cause) = &self.missing_goal {
            refuse!("{cause}");
        }
        forbidden::check(self)
    }

    fn unsolvability_reason(&self) -> Option<String> {
        reason_for_all_pairs(&self.starts, &self.goals, |start, goal| {
            self.reason_between(start, goal)
        })
    }
}

impl Symmetry for PermutationPuzzle {
    fn symmetry_order(&self, has_goals: bool) -> usize {
        self.key_symmetries(has_goals).len().max(1)
    }

    fn dense_symmetry_order(&self) -> usize {
        self.candidate().map_or(1, |candidate| candidate.symmetries.len().max(1))
    }

    fn fits(&self, memory: u64) -> bool {
        self.symmetries_fit(memory)
    }

    /// Under a mask, moves that differ only in what it hides are equal too.
    fn keeps_move_counts(&self) -> bool {
        let fields = Fields::new(self);
        let maps = self.moves.iter().map(|action| fields.map(&self.model, action, |_, v| Some(v)));
        let shown = |map: Map| {
            let changing = (0..fields.len()).filter(|&slot| fields.size(slot) > 1);
            (changing.map(|slot| map.from[slot]).collect::<Vec<_>>(), map.values)
        };
        self.multiplicities.iter().all(|&ways| ways == 1)
            && maps.map(shown).collect::<HashSet<_>>().len() == self.moves.len()
    }

    fn check_can_count_classes(&self) -> Result<(), String> {
        self.check_classes()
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

    fn move_names(&self, printed: Vec<String>) -> Vec<String> {
        self.without_slice_names(printed)
    }
}
