//! What a puzzle may offer beyond its moves. The default methods claim nothing.

use num_bigint::BigUint;
use serde::Serialize;
use strata_core::error::{Result, refuse};
use strata_core::machine::Resources;
use strata_core::machine::cancel::CancelToken;
use strata_core::space::{BestFirst, Dense, DenseShape, Matching, Memo, Solution, Vector, Wanted};
use strata_pdb::{PatternTable, Tables, TreeSource};

use super::{Instance, Open};
use crate::arrangements::TakeState;
use crate::definition::{Definition, Levels};
use crate::picture::Picture;

/// The number of states, as far as it is known without a search.
pub trait Size {
    /// The exact number of reachable states. A complete count that differs from it is an error.
    fn states(&self) -> Option<BigUint> {
        None
    }

    /// An upper bound on the reachable states, for planning.
    fn states_at_most(&self) -> Option<BigUint> {
        self.states()
    }

    /// An estimate of the number of states within `depth` moves, for planning. It should err on the
    /// high side.
    fn states_within(&self, _depth: u32) -> Option<f64> {
        None
    }

    /// A reachable state, drawn uniformly, if theory can do that. Then it always can.
    fn random_state(&self, _random: &mut fastrand::Rng) -> Option<String> {
        None
    }

    /// True if the states are the elements of a group, so that the radius is the diameter.
    fn is_group(&self) -> bool {
        false
    }

    /// The order of the group that the moves generate, if they generate one.
    fn group_order(&self) -> Option<BigUint> {
        None
    }

    /// Refuses a puzzle that can be solved, and whose states are not what users would want counted.
    fn check_can_count(&self) -> Result<()> {
        Ok(())
    }

    /// True if several states share a key, so that the keys are worth counting as *sets*.
    fn has_sets(&self) -> bool {
        false
    }
}

/// The encoding for the dense engine, in which each state is one bit of an array.
pub trait DenseEncoding {
    /// The space for the dense engine, if there is one. Stored runs depend on which encoding is
    /// returned.
    fn build(&self, _resources: Resources, _cancel: &CancelToken) -> Result<Option<Dense>> {
        Ok(None)
    }

    /// The shape of the space that [`build`](Self::build) returns. A puzzle whose space is slow to
    /// build must override this with an estimate.
    fn shape(&self, resources: Resources) -> Result<Option<DenseShape>> {
        Ok(self.build(resources, &CancelToken::new())?.map(|dense| dense.shape()))
    }
}

/// States and moves as users write them.
pub trait Notation {
    /// The names of the moves, without their powers and inverses.
    fn generators(&self) -> Vec<String> {
        Vec::new()
    }

    /// Plays `moves` by the plain rules, which share no code with the search spaces.
    fn replay(&self, _start: &str, _moves: &str) -> Result<Replay> {
        refuse!("this puzzle has no notation for its moves")
    }

    /// The puzzle's `definition`, with each start replaced by the state that a scramble leads to.
    fn after(&self, mut definition: Definition, scramble: &str) -> Result<Definition> {
        for start in &mut definition.starts {
            *start = self.replay(start, scramble)?.end;
        }
        Ok(definition)
    }

    /// One definition for each scramble in the `text` of a `.scr` file. `given` is the definition
    /// from which this puzzle was opened.
    fn scrambles(
        &self,
        file_name: &str,
        _text: String,
        given: Definition,
        _open: Open,
    ) -> Result<Levels> {
        refuse!(
            "{file_name} holds scrambles, which apply to permutation puzzles, not to {}",
            given.name
        )
    }

    /// True if opening the puzzle may turn a state as a whole, so that one state has several texts
    /// which its spaces do not read alike.
    fn reorients_states(&self) -> bool {
        false
    }

    /// Splits a solution that this puzzle has written into single moves.
    fn split_moves(&self, moves: &str) -> Vec<String> {
        moves.split_whitespace().map(String::from).collect()
    }

    /// How many of the moves of a solution push something, if that is a count of its own.
    fn pushes(&self, _moves: &str) -> Option<usize> {
        None
    }

    /// Opens a level that a search in this puzzle's [family](super::Capabilities::family) has written.
    fn level_of_family(&self, _text: &str) -> Option<Box<dyn Instance>> {
        None
    }

    /// The board and pieces of a state that this puzzle has written, for drawing.
    fn picture(&self, _state: &str) -> Option<Picture> {
        None
    }
}

/// The result of playing a sequence of moves.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Replay {
    /// The state after the last move.
    pub end: String,
    /// The length of the moves in the puzzle's metric.
    pub length: u32,
    /// The sum of their costs, if the moves have costs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<u64>,
    /// Whether the end is a goal.
    pub solved: bool,
}

impl Replay {
    /// Moves of that `length` that lead to `end`.
    pub fn new(end: String, length: u32, solved: bool) -> Self {
        Self { end, length, cost: None, solved }
    }

    /// The same for moves that may have a `cost`.
    pub fn with_cost(self, cost: Option<u64>) -> Self {
        Self { cost, ..self }
    }
}

/// What is known of the solutions before any search.
pub trait Solvability {
    /// Refuses a puzzle that has no goal, or rules for its solutions that no search can follow.
    fn check_can_solve(&self) -> Result<()> {
        Ok(())
    }

    /// The reason for unsolvability, in words, if no start can reach a goal and that can be shown
    /// without a search.
    fn unsolvability_reason(&self) -> Option<String> {
        None
    }

    /// The parity of the solution length, if all solutions have the same parity.
    fn solution_parity(&self) -> Option<u32> {
        None
    }

    /// True if a search from the starts alone is faster than one from both ends.
    fn prefers_forward(&self) -> bool {
        false
    }

    /// Whether its space can be reversed, for bidirectional search.
    fn can_search_backward(&self) -> bool {
        true
    }

    /// True if the goals can be given as starts, and a search backward from them then finds every state
    /// that leads to one.
    fn can_count_from_goals(&self) -> bool {
        false
    }

    /// A published solution from the starts.
    fn known_solution(&self) -> Option<Solution> {
        None
    }
}

/// The puzzle's heuristics, and their tables. The definition names the one for the sorted engine.
pub trait Heuristics {
    /// True if breadth-first iterative deepening with that heuristic is faster than bidirectional
    /// BFS.
    fn is_strong(&self) -> bool {
        false
    }

    fn table_needs(&self) -> TableNeeds {
        TableNeeds::default()
    }

    /// The heuristic that prunes layers best, if that is not the default one.
    fn strongest(&self) -> Option<&'static str> {
        None
    }

    /// True if the definition names a heuristic that only IDA* can use.
    fn is_only_for_trees(&self) -> bool {
        false
    }

    /// True if A* is the best way to solve it.
    fn has_best_first(&self) -> bool {
        false
    }

    /// The space for A*, which may take a part of `memory`.
    fn best_first(&self, _memory: u64) -> Option<Box<dyn BestFirst + '_>> {
        None
    }

    /// The search trees for IDA*, if the puzzle has any. This must be quick if `memo` has served a
    /// position of the same puzzle before.
    fn trees(&self, _wanted: Wanted, _memo: &Memo) -> Option<Box<dyn TreeSource + '_>> {
        None
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct TableNeeds {
    /// The size of the cached tables.
    pub disk: u64,
    /// The memory needed to build them.
    pub build_memory: u64,
}

pub trait Symmetry {
    /// The order of the symmetry group that the sorted engine uses. It may depend on whether the
    /// search has goals.
    fn symmetry_order(&self, _has_goals: bool) -> usize {
        1
    }

    /// The order of the symmetry group that the dense engine uses.
    fn dense_symmetry_order(&self) -> usize {
        1
    }

    /// Whether the symmetries can be found and used in so much `memory`. The call takes no more.
    fn fits(&self, _memory: u64) -> bool {
        true
    }

    /// The memory of the move tables, and of the symmetries that have been found so far.
    fn bytes(&self) -> u64 {
        0
    }

    /// Says why the classes that the definition asks for cannot be counted, if they cannot. The
    /// spaces of a puzzle whose only symmetry is the identity need not report classes.
    fn check_can_count_classes(&self) -> Result<(), String> {
        Err("Strata does not find the symmetries of this kind of puzzle".into())
    }

    /// False if some moves are equal. A symmetry may then change the number of moves between two
    /// states, so solutions must be counted without it.
    fn keeps_move_counts(&self) -> bool {
        true
    }

    /// True if a proof can count classes too, as a count does.
    fn has_classes_in_proofs(&self) -> bool {
        false
    }
}

/// The states that match the masks of a definition. States are given as vectors.
pub trait MatchingStates {
    /// That set, with its images under all symmetries that a count may use.
    fn matching(&self) -> Matching;

    /// What theory knows of those states, if it can list them faster than a search would.
    fn theory(&self) -> Option<&dyn CaseTheory> {
        None
    }

    /// The states that free adjustments make of `state`, which is among them. Some may be repeated.
    fn adjusted(&self, state: &[u32]) -> Result<Vec<Vector>> {
        Ok(vec![state.to_vec()])
    }
}

pub trait CaseTheory {
    fn is_reachable(&self, state: &[u32]) -> bool;

    /// Hands each reachable state that matches to `take`, until that wants no more or the listing `must_stop`.
    fn list(&self, must_stop: &dyn Fn() -> bool, take: &mut TakeState);
}

/// A puzzle that the certificate checker supports.
pub trait Certifiable {
    /// The description of the puzzle that goes into a certificate. Without `tables`, it includes no
    /// heuristic tables.
    fn evidence(&self, tables: Option<&Tables>) -> Result<Evidence>;

    /// Whether the evidence has the costs of the moves.
    fn certifies_costs(&self) -> bool {
        false
    }

    /// The first format of certificates that has this puzzle.
    fn format(&self) -> u32 {
        1
    }

    /// The moves of a solution under their names in the rules of the evidence.
    fn move_names(&self, printed: Vec<String>) -> Vec<String> {
        printed
    }
}

/// A puzzle in the terms of `docs/certificates.md`.
pub struct Evidence {
    pub rules: serde_json::Value,
    pub starts: Vec<Vec<u16>>,
    pub tables: Vec<PatternTable>,
}
