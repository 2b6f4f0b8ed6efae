//! The puzzles. Each turns a [`Definition`] into the spaces that the engines search, and none knows
//! of the disk. A new one implements [`Puzzle`] and adds an entry to the [`CATALOGUE`].

mod batch;
mod catalogue;
mod crystal;
mod definition;
#[cfg(test)]
mod fuzz;
mod grid;
mod hanoi;
mod options;
mod packing;
mod permutation;
pub mod picture;
mod sokoban;
mod tiles;

use memmap2::Mmap;
use num_bigint::BigUint;

use crate::error::{Result, refuse};
use crate::machine::Resources;
use crate::machine::memory::Mapped;
use crate::space::tree::DepthFirst;
use crate::space::{AnySpace, Dense, DenseShape, Family, Ranked, Solution};
pub use batch::batch;
pub use catalogue::{CATALOGUE, STANDARD_INPUT, is_collection, is_file, levels};
use definition::file_name;
pub use definition::{Definition, Levels, decode, tame};
use options::{choose, read_size, read_state, read_states};
#[allow(unused_imports)]
pub use permutation::was_misread;
use picture::Picture;
pub use sokoban::open_level;

pub trait Puzzle {
    /// The definition in full, from which the same puzzle opens again.
    fn definition(&self) -> &Definition;

    /// The number of reachable states, where theory gives it.
    fn states(&self) -> Option<BigUint> {
        None
    }

    /// A number that the reachable states do not exceed, for planning.
    fn states_at_most(&self) -> Option<BigUint> {
        self.states()
    }

    /// The order of the group that the moves generate, if they do.
    fn group_order(&self) -> Option<BigUint> {
        None
    }

    /// Refuses a puzzle with rules for its solutions that no search can follow.
    fn check_can_solve(&self) -> Result<()> {
        Ok(())
    }

    /// Why no start leads to a goal, in words, if theory shows that.
    fn obstacle(&self) -> Option<String> {
        None
    }

    /// A number that the states within `depth` moves do not exceed, for planning.
    fn states_within(&self, _depth: u32) -> Option<f64> {
        None
    }

    /// The space for the dense engine, if there is one. Stored runs rely on which that is.
    fn dense(&self, _resources: Resources) -> Result<Option<Dense>> {
        Ok(None)
    }

    /// The shape of that space. A puzzle whose space is slow to build must estimate it instead.
    fn dense_shape(&self, resources: Resources) -> Result<Option<DenseShape>> {
        Ok(self.dense(resources)?.map(|dense| dense.shape()))
    }

    /// The space for the sorted engine.
    fn keyed(&self, purpose: Purpose) -> Result<AnySpace>;

    /// The levels among which `records` searches, if this is no single puzzle.
    fn family(&self) -> Option<&dyn Family> {
        None
    }

    /// Whether to solve under a rising bound, and not from both ends.
    fn has_useful_bound(&self) -> bool {
        false
    }

    /// The name of the heuristic of its search trees, if it has any.
    fn tree_heuristic(&self) -> Option<&'static str> {
        None
    }

    /// A tree for IDA* from each start to each goal that it can reach.
    fn search_trees(&self, _tables: &dyn Tables) -> Result<Vec<Box<dyn DepthFirst>>> {
        Ok(Vec::new())
    }

    /// The length of every solution modulo 2, if they all agree in that.
    fn solution_parity(&self) -> Option<u32> {
        None
    }

    /// The names of the moves, without their powers and inverses.
    fn generators(&self) -> Vec<String> {
        Vec::new()
    }

    /// The order of the symmetry group that the sorted engine uses, in a search that `has_goals` or not.
    fn symmetry_order(&self, _has_goals: bool) -> usize {
        1
    }

    /// A checksum of what the moves do in the first `layers` layers. It is for a puzzle whose
    /// definition does not hold its rules.
    fn behaviour_checksum(&self, _layers: usize) -> Option<u32> {
        None
    }

    /// The memory that the puzzle and its spaces hold during a search.
    fn memory_held(&self) -> u64 {
        0
    }

    /// What the lower bound takes.
    fn bound_needs(&self) -> TableNeeds {
        TableNeeds::default()
    }

    /// Plays `moves` by the plain rules, which share no code with the spaces.
    fn replay(&self, start: &str, moves: &str) -> Result<Replay>;

    /// The definition with each start replaced by the state that the scramble `moves` leads to.
    fn after(&self, moves: &str) -> Result<Definition> {
        let mut moved = self.definition().clone();
        for start in &mut moved.starts {
            *start = self.replay(start, moves)?.end;
        }
        Ok(moved)
    }

    /// One definition for each scramble in the `text` of a `.scr` file. This puzzle is what `given`
    /// opens as.
    fn scrambles(&self, file_name: &str, _text: &str, _given: Definition) -> Result<Levels> {
        let name = &self.definition().name;
        refuse!("{file_name} holds scrambles, which apply to permutation puzzles, not to {name}")
    }

    /// The single moves of a solution that this puzzle has spelled.
    fn split_moves(&self, moves: &str) -> Vec<String> {
        moves.split_whitespace().map(String::from).collect()
    }

    /// A state that this puzzle has written, as things on a board.
    fn picture(&self, _state: &str) -> Option<Picture> {
        None
    }

    /// What a certificate holds of the puzzle. Without `tables`, it has no lower bound.
    fn evidence(&self, _tables: Option<&dyn Tables>) -> Result<Evidence> {
        refuse!("--certificate does not apply to {}", self.definition().name)
    }

    /// A published solution from the starts.
    fn known_solution(&self) -> Option<Solution> {
        None
    }

    /// Whether several states share a key, so that the keys are worth counting as *sets*.
    fn has_sets(&self) -> bool {
        false
    }

    /// Whether a state and its transpose are counted as one.
    fn counts_up_to_transposition(&self) -> bool {
        false
    }
}

/// What a space for the sorted engine is wanted for.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// The goals do not matter, and no state is looked up, so records may have trails.
    Count,
    /// A count whose states are looked up afterwards.
    Distances,
    /// A search for the goals under a bound.
    Bound(&'a dyn Tables),
    /// A search from both ends, which uses no symmetry.
    Meet,
}

impl Purpose<'_> {
    fn has_goals(self) -> bool {
        !matches!(self, Self::Count | Self::Distances)
    }
}

/// A puzzle in the terms of `docs/certificates.md`.
pub struct Evidence {
    pub rules: serde_json::Value,
    pub starts: Vec<Vec<u16>>,
    pub tables: Vec<Mmap>,
}

pub struct Replay {
    pub end: String,
    /// The number of moves in the puzzle's metric.
    pub length: u32,
    pub solved: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct TableNeeds {
    /// The size of the cached tables.
    pub disk: u64,
    /// The memory in which they are built.
    pub build_memory: u64,
}

/// Keeps the tables of lower bounds for a puzzle.
pub trait Tables {
    /// The table `name` of `bytes` bytes. If it is not kept yet, `build` makes it, on the number of
    /// threads that it is given. A name must change whenever its contents do.
    fn get(
        &self,
        name: &str,
        bytes: usize,
        build: &dyn Fn(usize) -> Result<Mapped<u8>>,
    ) -> Result<Mmap>;

    /// The table `name`, which has a byte for each `1 << shift` consecutive ranks of a space: the
    /// least distance among them.
    fn distances(
        &self,
        name: &str,
        shift: u32,
        space: &dyn Fn() -> Box<dyn Ranked>,
    ) -> Result<Mmap>;
}

/// Each move of a solution, and the state after it.
pub fn steps<'a>(
    puzzle: &'a dyn Puzzle,
    solution: &Solution,
) -> impl Iterator<Item = Result<(String, String)>> + use<'a> {
    let mut state = solution.start.clone();
    puzzle.split_moves(&solution.moves).into_iter().map(move |name| {
        state = puzzle.replay(&state, &name)?.end;
        Ok((name, state.clone()))
    })
}

/// The obstacle between the first start and the first goal, if there is one for every pair.
fn obstacle<S>(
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
