//! An opened puzzle, and the capabilities that it may have.
//!
//! An [`Instance`] is enough to count states with the sorted engine. Each further capability is a
//! small trait that a puzzle may implement and return among its [`Capabilities`]. The
//! default methods of those traits claim nothing, and are used for a puzzle that lacks the
//! capability.

mod capabilities;

pub use capabilities::*;
use strata_core::error::Result;
use strata_core::space::{AnySpace, Family, FromGoals, Solution, VectorForm};
use strata_pdb::Tables;

use crate::definition::{Definition, Encoding};
use crate::vectors::VectorRules;

/// A puzzle with its moves, its starts and its goals chosen.
pub trait Instance: Send + Sync {
    /// The definition in canonical form, from which the same instance opens again.
    fn definition(&self) -> &Definition;

    /// The space for the sorted engine.
    fn keyed(&self, purpose: Purpose) -> Result<AnySpace>;

    /// What the vectors of its states look like.
    fn vector_form(&self) -> VectorForm;

    /// The memory that the puzzle and its spaces hold during a search.
    fn memory_held(&self) -> u64 {
        self.capabilities().symmetry.bytes()
    }

    /// An encoding with smaller tables, if those of this one would take more than `memory`. The call
    /// itself takes no more than that.
    fn leaner_encoding(&self, memory: u64) -> Option<Encoding> {
        (!self.capabilities().symmetry.fits(memory)).then_some(Encoding::Rotations)
    }

    /// The same puzzle with another `encoding`, if that takes less memory than opening it again.
    fn with_encoding(&self, _encoding: Encoding) -> Option<Box<dyn Instance>> {
        None
    }

    /// Whether it has read the costs of its definition. They are refused otherwise.
    fn takes_costs(&self) -> bool {
        false
    }

    /// Whether its counts go from the goals. Otherwise that option is applied to it from outside.
    fn counts_to_goal(&self) -> bool {
        false
    }

    /// How the sorted engine goes on from the goals, if it must first find those that the starts reach. The
    /// spaces for counts then have goals.
    fn way_from_goals(&self) -> Option<FromGoals> {
        None
    }

    /// The optional traits that the puzzle implements. This is called often, and must compute nothing.
    fn capabilities(&self) -> Capabilities<'_> {
        Capabilities::default()
    }

    /// A checksum of what the moves do in the first `layers` layers. It identifies a puzzle whose
    /// rules are not part of its definition.
    fn behaviour_checksum(&self, _layers: usize) -> Option<u32> {
        None
    }

    /// Fails once code of the user's has failed. What the puzzle has answered since then is wrong.
    fn check_user_code(&self) -> Result<()> {
        Ok(())
    }
}

pub struct Capabilities<'a> {
    pub size: &'a dyn Size,
    pub dense: &'a dyn DenseEncoding,
    pub notation: &'a dyn Notation,
    pub solvability: &'a dyn Solvability,
    pub heuristics: &'a dyn Heuristics,
    pub symmetry: &'a dyn Symmetry,
    pub vectors: Option<&'a dyn VectorRules>,
    /// Present if the puzzle has read the masks of its definition's `matching`.
    pub matching: Option<&'a dyn MatchingStates>,
    pub certifiable: Option<&'a dyn Certifiable>,
    /// The levels of a hardest-level search, if the instance is not a single puzzle.
    pub family: Option<&'a dyn Family>,
}

impl Default for Capabilities<'_> {
    fn default() -> Self {
        Self {
            size: &Absent,
            dense: &Absent,
            notation: &Absent,
            solvability: &Absent,
            heuristics: &Absent,
            symmetry: &Absent,
            vectors: None,
            matching: None,
            certifiable: None,
            family: None,
        }
    }
}

impl dyn Instance + '_ {
    pub fn size(&self) -> &dyn Size {
        self.capabilities().size
    }

    /// The dense engine and the heuristics know no costs.
    pub fn dense(&self) -> &dyn DenseEncoding {
        if self.definition().has_costs() { &Absent } else { self.capabilities().dense }
    }

    pub fn notation(&self) -> &dyn Notation {
        self.capabilities().notation
    }

    pub fn solvability(&self) -> &dyn Solvability {
        self.capabilities().solvability
    }

    pub fn heuristics(&self) -> &dyn Heuristics {
        if self.definition().has_costs() { &Absent } else { self.capabilities().heuristics }
    }

    pub fn symmetry(&self) -> &dyn Symmetry {
        self.capabilities().symmetry
    }

    pub fn certifiable(&self) -> Option<&dyn Certifiable> {
        let has_costs = self.definition().has_costs();
        self.capabilities().certifiable.filter(|puzzle| !has_costs || puzzle.certifies_costs())
    }

    pub fn family(&self) -> Option<&dyn Family> {
        self.capabilities().family
    }
}

/// The kind of search for which a keyed space is built.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// A count. Goals do not matter and no state is looked up, so the space may use frontier
    /// search.
    Count,
    /// The first layers of a count, searched in memory to predict the rest. No frontier search.
    Sample,
    /// A count whose states are looked up afterwards.
    Distances,
    /// A search for the goals that prunes by a heuristic.
    Heuristic(&'a Tables<'a>),
    /// Bidirectional search, which uses no symmetry.
    Bidirectional,
}

impl Purpose<'_> {
    pub fn has_goals(self) -> bool {
        matches!(self, Self::Heuristic(_) | Self::Bidirectional)
    }
}

/// Opens a definition, as the catalogue does.
pub type Open = fn(Definition) -> Result<Box<dyn Instance>>;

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

/// The reason for unsolvability of the first start and the first goal, provided that `between`
/// gives a reason for every pair of a start and a goal.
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
