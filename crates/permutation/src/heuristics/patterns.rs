//! The trees with pattern databases, and what all positions with the same goals share.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use num_traits::ToPrimitive;
use rustc_hash::{FxBuildHasher, FxHashSet};
use strata_core::error::Result;
use strata_core::group::{Permutation, closure};
use strata_core::space::{Memo, SearchTree, Wanted};
use strata_pdb::abstraction::{MAX_MOVES, PointSpace, Position, Sequences, Trees};
use strata_pdb::{TableSet, Tables, TreeSource};

use super::abstract_goal::AbstractGoal;
use super::databases::DatabaseLadder;
use super::filters::FilterLadder;
use super::labelling::Labelling;
use super::points::Points;
use super::sample::Sample;
use super::{Goal, Pair, canonical};
use crate::model::cosets::Cosets;
use crate::model::{Move, Puzzle, State};
use crate::opened::OpenPuzzle;

/// IDA* is preferred if the layers grow by at least this factor, and if paths that meet again cost it
/// no more than a factor of `MAX_REPETITION` against a bidirectional BFS.
const MIN_GROWTH: f64 = 2.2;
const MAX_REPETITION: f64 = 100.0;

/// A BFS would not finish a space of this many states either.
const ENDLESS_STATES: f64 = 1e14;

/// The most goals that get tables of their own.
const MAX_TARGETS: usize = 64;

/// A coset of up to so many states is searched for state by state, since a mask may show little of it.
const MAX_LISTED_COSET: usize = 24;

/// Distance filters are taken for a space of at least so many states, whose layers grow by at least this factor.
const MIN_FILTERED_STATES: f64 = 1e11;
const MIN_FILTERED_GROWTH: f64 = 8.0;

/// The tables of one goal, in sets of growing size. The methods are those of [`TreeSource`].
pub trait Ladder: Send + Sync {
    fn space(&self) -> &PointSpace;
    fn choice_nanos(&self, set: usize) -> f64;
    fn table_set(&self, set: usize) -> Option<TableSet>;
    fn table_names(&self, set: usize) -> Result<Vec<String>>;
    fn open(&self, set: usize, tables: &Tables) -> Result<Arc<dyn Trees>>;
}

/// A goal, for which tables are made.
struct Target {
    points: Arc<Points>,
    sample: Arc<Sample>,
    is_restricted: bool,
    ladder: OnceLock<Box<dyn Ladder>>,
}

/// All that decides an [`Analysis`].
#[derive(PartialEq, Hash)]
struct Key {
    moves: Vec<Move>,
    moved_slots: Vec<Vec<usize>>,
    twists: Vec<u16>,
    goals: Vec<[Vec<u16>; 2]>,
    flags: [bool; 3],
}

struct Analysis {
    family: u64,
    targets: Vec<Target>,
    sequences: Sequences,
    /// The growth of the canonical sequences.
    branching: f64,
}

pub struct Patterns<'a> {
    puzzle: &'a OpenPuzzle,
    wanted: Wanted,
    analysis: Arc<Option<Analysis>>,
    /// Each pair, the number of its target, and its start in the terms of that.
    roots: Vec<(Pair<'a>, usize, State)>,
    /// False if the tables of some mask take more states for goals than match it.
    is_exact: bool,
    /// Whether one tree will do for roots that are alike under symmetry, as most are under free adjustments.
    may_skip_images: bool,
}

impl<'a> Patterns<'a> {
    /// `None` if the puzzle is too large for them.
    pub fn new(puzzle: &'a OpenPuzzle, wanted: Wanted, memo: &Memo) -> Option<Self> {
        // The states of a coset look alike under its mask. Solutions are checked on the real puzzle.
        let is_small = |cosets: &&Cosets| cosets.size() <= MAX_LISTED_COSET.into();
        let listed = puzzle.cosets().filter(is_small);
        let mask = match puzzle.cosets().filter(|_| listed.is_none()) {
            Some(cosets) => Some(cosets.mask()?),
            None => None,
        };
        let model = &puzzle.model;
        if model.is_restricted() && puzzle.goal_set.is_some() {
            return None;
        }
        let (mut goals, mut roots, mut is_exact) = (IndexMap::new(), Vec::new(), true);
        for pair in Pair::all(puzzle, wanted)? {
            let own = match (pair.goal, listed) {
                (Goal::State(goal), Some(cosets)) => {
                    let members = closure([goal.clone()], MAX_LISTED_COSET, |state, out| {
                        out.extend(cosets.neighbours(state))
                    })?;
                    members
                        .iter()
                        .map(|member| AbstractGoal::of_state(model, None, member))
                        .collect()
                }
                (Goal::State(goal), None) => {
                    vec![AbstractGoal::of_state(model, mask.as_ref(), goal)]
                }
                (Goal::Mask(mask, _), _) => Vec::from_iter(AbstractGoal::of_mask(model, mask)),
            };
            for goal in own {
                is_exact &= goal.is_exact;
                let start = goal.show(pair.start);
                roots.push((pair, goals.insert_full(goal.identity(), goal).0, start));
            }
        }
        let may_skip_images = wanted == Wanted::One
            && is_exact
            && mask.is_none()
            && !model.is_restricted()
            && roots.len() > 1;
        if puzzle.moves.actions.len() > MAX_MOVES || !(1..=MAX_TARGETS).contains(&goals.len()) {
            return None;
        }
        let key = Key {
            moves: puzzle.moves.actions.clone(),
            moved_slots: puzzle.moves.moved_slots.clone(),
            twists: (0..model.slots()).map(|slot| model.set_of(slot).twists).collect(),
            goals: goals.keys().cloned().collect(),
            flags: [model.is_restricted(), puzzle.definition.symmetry, wanted == Wanted::All],
        };
        let family = FxBuildHasher.hash_one(&key);
        let analysis = memo.get(key, || {
            let target = |AbstractGoal { model, goal, .. }: &AbstractGoal| {
                let masked = puzzle.with(Puzzle {
                    model: Arc::clone(model),
                    cosets: None,
                    ..Puzzle::clone(puzzle)
                });
                let points = Arc::new(Points::new(&masked, goal)?);
                let (sample, is_restricted) = (Sample::new(&points).into(), model.is_restricted());
                Some(Target { points, sample, is_restricted, ladder: OnceLock::new() })
            };
            let targets: Vec<Target> = goals.values().map(target).collect::<Option<_>>()?;
            let sequences = canonical::sequences(puzzle, wanted);
            let counts = sequences.counts(targets[0].sample.totals.len().clamp(3, 8) - 1);
            let branching = counts[counts.len() - 1] / counts[counts.len() - 2];
            Some(Analysis { family, targets, sequences, branching })
        });
        analysis.is_some().then_some(Self {
            puzzle,
            wanted,
            analysis,
            roots,
            is_exact,
            may_skip_images,
        })
    }

    fn analysis(&self) -> &Analysis {
        self.analysis.as_ref().as_ref().expect("checked when it was made")
    }

    fn ladders(&self) -> impl Iterator<Item = &dyn Ladder> {
        self.analysis().targets.iter().map(Target::ladder)
    }

    /// About how many paths lead to a state halfway to a random one.
    fn repetition(&self) -> f64 {
        let Analysis { targets, branching, .. } = self.analysis();
        let growth = targets[0].sample.growth();
        let length = self.states_at_most().min(ENDLESS_STATES).ln() / growth.ln();
        (branching / growth).powf(length / 2.0)
    }

    fn states_at_most(&self) -> f64 {
        self.puzzle.states_at_most().and_then(|states| states.to_f64()).unwrap_or(f64::MAX)
    }
}

impl Target {
    fn ladder(&self) -> &dyn Ladder {
        &**self.ladder.get_or_init(|| {
            let (points, sample) = (&self.points, &self.sample);
            let suits_filters = !self.is_restricted
                && sample.growth() >= MIN_FILTERED_GROWTH
                && Labelling::fixed_by(points, &[]).arrangements(points) >= MIN_FILTERED_STATES;
            match suits_filters.then(|| FilterLadder::new(points, sample)).flatten() {
                Some(filters) => Box::new(filters),
                None => Box::new(DatabaseLadder::new(Arc::clone(points), Arc::clone(sample))),
            }
        })
    }
}

/// The least of the states that are as far from the goal as `start`, for symmetry.
fn least_image(space: &PointSpace, start: &[u16]) -> Vec<u16> {
    let image = |action: &Permutation, state: &[u16]| {
        let mut image = Vec::from_iter(state.iter().map(|&point| action[usize::from(point)]));
        image.sort_unstable();
        image
    };
    let inverse = space.inversion.as_ref().map(|inversion| image(&inversion.points, start));
    let states = [start].into_iter().chain(inverse.as_deref());
    let images = states.flat_map(|state| {
        space.symmetries.iter().map(move |symmetry| image(&symmetry.points, state))
    });
    images.min().expect("the identity is a symmetry")
}

impl TreeSource for Patterns<'_> {
    fn heuristic(&self) -> &'static str {
        "patterns"
    }

    fn is_preferred(&self) -> bool {
        let targets = &self.analysis().targets;
        !self.puzzle.model.is_restricted()
            && targets[0].sample.growth() >= MIN_GROWTH
            && self.repetition() <= MAX_REPETITION
            && match self.puzzle.goal_set {
                Some(_) => self.is_exact || self.puzzle.goal_list_bytes().is_none(),
                None => targets.len() == 1,
            }
            && (self.puzzle.states().is_some() || self.states_at_most() >= ENDLESS_STATES)
    }

    fn repeats_states(&self) -> bool {
        self.puzzle.goal_set.is_none()
            && self.states_at_most() < ENDLESS_STATES
            && self.repetition() > MAX_REPETITION
    }

    fn typical_length(&self) -> Option<f64> {
        let growth = self.analysis().targets[0].sample.growth();
        Some(
            (self.puzzle.states()?.to_f64()? / self.puzzle.goal_set_size().unwrap_or(1.0)).ln()
                / growth.max(1.1).ln(),
        )
    }

    fn family(&self) -> u64 {
        self.analysis().family
    }

    fn choice_nanos(&self, number: usize) -> f64 {
        self.ladders().map(|ladder| ladder.choice_nanos(number)).sum()
    }

    fn table_set(&self, number: usize) -> Option<TableSet> {
        let sets: Vec<TableSet> =
            self.ladders().map(|ladder| ladder.table_set(number)).collect::<Option<_>>()?;
        sets.into_iter().reduce(|all, one| TableSet {
            bytes: all.bytes + one.bytes,
            build_memory: (all.build_memory + one.bytes).max(all.bytes + one.build_memory),
            build_nanos: all.build_nanos + one.build_nanos,
            strength: all.strength.min(one.strength),
            node_nanos: all.node_nanos.max(one.node_nanos),
        })
    }

    fn table_names(&self, number: usize) -> Result<Vec<String>> {
        let names: Result<Vec<_>> =
            self.ladders().map(|ladder| ladder.table_names(number)).collect();
        Ok(names?.concat())
    }

    fn trees(&self, number: usize, tables: &Tables) -> Result<Vec<Box<dyn SearchTree + '_>>> {
        let (Analysis { targets, sequences, .. }, puzzle) = (self.analysis(), self.puzzle);
        let open =
            || self.ladders().map(|ladder| ladder.open(number, tables)).collect::<Result<Vec<_>>>();
        let opened = tables.memo().try_get((Same(Arc::clone(&self.analysis)), number), open)?;

        let (mut trees, mut seen) = (Vec::new(), FxHashSet::default());
        for (pair, target, start) in self.roots.iter().filter(|(pair, ..)| pair.may_be_solvable()) {
            let (points, space) = (&*targets[*target].points, targets[*target].ladder().space());
            let Some(start) = points.of_state(start) else { continue };
            if self.may_skip_images && !seen.insert((target, least_image(space, &start))) {
                continue;
            }
            let is_restricted = puzzle.model.is_restricted();
            let is_allowed =
                move |state: &[u16], by| puzzle.play(&points.state(state), by).is_some();
            trees.push(Arc::clone(&opened[*target]).tree(Position {
                start,
                sequences,
                is_two_sided: self.wanted == Wanted::One
                    && !is_restricted
                    && space.inversion.is_some(),
                parity: pair.parity(),
                is_allowed: is_restricted.then(|| Box::new(is_allowed) as _),
                solution: Box::new(|moves| pair.solution(moves)),
            }));
        }
        Ok(trees)
    }
}

/// Equals only its own clones.
struct Same(Arc<Option<Analysis>>);

impl PartialEq for Same {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
