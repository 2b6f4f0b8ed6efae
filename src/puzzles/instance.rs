//! An opened puzzle, and the capabilities that it may have.
//!
//! An [`Instance`] is enough to count states with the sorted engine. Everything else is a small trait
//! that a puzzle may implement, and hands out from the method of that name. Each has defaults that
//! claim nothing, and those serve a puzzle that lacks it.

use num_bigint::BigUint;
use serde::Serialize;

use super::definition::{Definition, Levels};
use super::picture::Picture;
use crate::error::{Result, refuse};
use crate::machine::Resources;
use crate::machine::cancel::CancelToken;
use crate::space::{AnySpace, Dense, DenseShape, DepthFirst, Family, Solution, Table, Tables};

/// A puzzle with its moves, its starts and its goals chosen.
pub trait Instance: Send + Sync {
    /// The definition in canonical form, from which the same instance opens again.
    fn definition(&self) -> &Definition;

    /// The space for the sorted engine.
    fn keyed(&self, purpose: Purpose) -> Result<AnySpace>;

    /// The memory that the puzzle and its spaces hold during a search.
    fn memory_held(&self) -> u64 {
        0
    }

    fn size(&self) -> &dyn Size {
        &Absent
    }

    fn dense(&self) -> &dyn DenseEncoding {
        &Absent
    }

    fn notation(&self) -> &dyn Notation {
        &Absent
    }

    fn solvability(&self) -> &dyn Solvability {
        &Absent
    }

    fn heuristics(&self) -> &dyn Heuristics {
        &Absent
    }

    fn symmetry(&self) -> &dyn Symmetry {
        &Absent
    }

    fn certifiable(&self) -> Option<&dyn Certifiable> {
        None
    }

    /// The levels among which the hardest is sought, if this is no single puzzle.
    fn family(&self) -> Option<&dyn Family> {
        None
    }

    /// A checksum of what the moves do in the first `layers` layers. It is for a puzzle whose
    /// definition does not hold its rules.
    fn behaviour_checksum(&self, _layers: usize) -> Option<u32> {
        None
    }
}

/// What a space for the sorted engine is wanted for.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// The goals do not matter and no state is looked up, so it may use frontier search.
    Count,
    /// The first layers of a count, searched in memory to predict the rest. No frontier search.
    Sample,
    /// A count whose states are looked up afterwards.
    Distances,
    /// A search for the goals that prunes by a heuristic.
    Heuristic(&'a dyn Tables),
    /// Bidirectional search, which uses no symmetry.
    Bidirectional,
}

impl Purpose<'_> {
    pub fn has_goals(self) -> bool {
        matches!(self, Self::Heuristic(_) | Self::Bidirectional)
    }
}

/// What theory says of the number of states.
pub trait Size {
    /// The exact number of reachable states. A complete count that differs from it is an error.
    fn states(&self) -> Option<BigUint> {
        None
    }

    /// An upper bound on the reachable states, for planning.
    fn states_at_most(&self) -> Option<BigUint> {
        self.states()
    }

    /// An estimate of the states within `depth` moves, rather too high than too low, for planning.
    fn states_within(&self, _depth: u32) -> Option<f64> {
        None
    }

    /// The order of the group that the moves generate, if they generate one.
    fn group_order(&self) -> Option<BigUint> {
        None
    }

    /// True if several states share a key, so that the keys are worth counting as *sets*.
    fn has_sets(&self) -> bool {
        false
    }
}

/// The states as the bits of an array.
pub trait DenseEncoding {
    /// The space for the dense engine, if there is one. Stored runs rely on which that is.
    fn build(&self, _resources: Resources, _cancel: &CancelToken) -> Result<Option<Dense>> {
        Ok(None)
    }

    /// The shape of that space. A puzzle whose space is slow to build must estimate it instead.
    fn shape(&self, resources: Resources) -> Result<Option<DenseShape>> {
        Ok(self.build(resources, &CancelToken::new())?.map(|dense| dense.shape()))
    }
}

/// Opens a definition, as the catalogue does.
pub type Open = fn(Definition) -> Result<Box<dyn Instance>>;

/// States and moves as users write them.
pub trait Notation {
    /// The names of the moves, without their powers and inverses.
    fn generators(&self) -> Vec<String> {
        Vec::new()
    }

    /// Plays `moves` by the plain rules, which share no code with the spaces.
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

    /// One definition for each scramble in the `text` of a `.scr` file. This puzzle is what `given`
    /// opens as.
    fn scrambles(
        &self,
        file_name: &str,
        _text: &str,
        given: Definition,
        _open: Open,
    ) -> Result<Levels> {
        refuse!(
            "{file_name} holds scrambles, which apply to permutation puzzles, not to {}",
            given.name
        )
    }

    /// The single moves of a solution that this puzzle has written.
    fn split_moves(&self, moves: &str) -> Vec<String> {
        moves.split_whitespace().map(String::from).collect()
    }

    /// A state that this puzzle has written, as things on a board.
    fn picture(&self, _state: &str) -> Option<Picture> {
        None
    }
}

/// Where some moves lead.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Replay {
    /// The state after the last move.
    pub end: String,
    /// The cost of the moves in the puzzle's metric.
    pub length: u32,
    /// Whether the end is a goal.
    pub solved: bool,
}

/// What is known of the solutions before any search.
pub trait Solvability {
    /// Refuses a puzzle that has no goal, or rules for its solutions that no search can follow.
    fn check_can_solve(&self) -> Result<()> {
        Ok(())
    }

    /// Why no start leads to a goal, in words, if theory shows that.
    fn unsolvability_reason(&self) -> Option<String> {
        None
    }

    /// The length of every solution modulo 2, if they all agree in that.
    fn solution_parity(&self) -> Option<u32> {
        None
    }

    /// Whether its space can be reversed, for bidirectional search.
    fn can_search_backward(&self) -> bool {
        true
    }

    /// A published solution from the starts.
    fn known_solution(&self) -> Option<Solution> {
        None
    }
}

/// The puzzle's heuristics, and their tables. The definition names the one for the sorted engine.
pub trait Heuristics {
    /// True if iterative deepening with that heuristic beats bidirectional search.
    fn is_strong(&self) -> bool {
        false
    }

    fn table_needs(&self) -> TableNeeds {
        TableNeeds::default()
    }

    /// The name of the heuristic of its search trees, if it has any.
    fn tree_heuristic(&self) -> Option<&'static str> {
        None
    }

    /// A tree for IDA* from each start to each goal that it can reach.
    fn search_trees(&self, _tables: &dyn Tables) -> Result<Vec<Box<dyn DepthFirst>>> {
        Ok(Vec::new())
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct TableNeeds {
    /// The size of the cached tables.
    pub disk: u64,
    /// The memory in which they are built.
    pub build_memory: u64,
}

pub trait Symmetry {
    /// The order of the symmetry group that the sorted engine uses, in a search that `has_goals` or not.
    fn symmetry_order(&self, _has_goals: bool) -> usize {
        1
    }

    /// True if a state and its transpose are counted as one.
    fn counts_up_to_transposition(&self) -> bool {
        false
    }
}

/// A puzzle that the checker of certificates knows.
pub trait Certifiable {
    /// What a certificate holds of the puzzle. Without `tables`, it has no heuristic.
    fn evidence(&self, tables: Option<&dyn Tables>) -> Result<Evidence>;
}

/// A puzzle in the terms of `docs/certificates.md`.
pub struct Evidence {
    pub rules: serde_json::Value,
    pub starts: Vec<Vec<u16>>,
    pub tables: Vec<Table>,
}

/// Stands for a capability that a puzzle lacks.
struct Absent;

impl Size for Absent {}
impl DenseEncoding for Absent {}
impl Notation for Absent {}
impl Solvability for Absent {}
impl Heuristics for Absent {}
impl Symmetry for Absent {}

/// Each move of a solution, and the state after it.
pub fn steps<'a>(
    puzzle: &'a dyn Instance,
    solution: &Solution,
) -> impl Iterator<Item = Result<(String, String)>> + use<'a> {
    let mut state = solution.start.clone();
    puzzle.notation().split_moves(&solution.moves).into_iter().map(move |name| {
        state = puzzle.notation().replay(&state, &name)?.end;
        Ok((name, state.clone()))
    })
}

/// Why the first start leads to no first goal, if there is a reason for every pair of a start and a goal.
pub fn reason_for_all_pairs<S>(
    starts: &[S],
    goals: &[S],
    between: impl Fn(&S, &S) -> Option<String>,
) -> Option<String> {
    let pairs = starts.iter().flat_map(|start| goals.iter().map(move |goal| (start, goal)));
    let mut reasons =
        pairs.map(|(start, goal)| between(start, goal)).collect::<Option<Vec<_>>>()?;
    let first = reasons.swap_remove(0);
    Some(if reasons.is_empty() {
        first
    } else {
        format!("No start leads to any goal. For the first of each: {first}")
    })
}
