//! Coordinates of cosets that are small enough for tables: the cosets of some pieces alone, or the
//! parities of some orbits.

use std::collections::BTreeSet;

use num_traits::ToPrimitive;
use strata_core::group::{OrderedSet, closure};

use crate::analysed::Analysed;
use crate::dense::{linked_orbits, placements};
use crate::model::cosets::Cosets;
use crate::model::fields::Fields;
use crate::model::{Puzzle, State, Value, contents, parity_in, renamed};

/// The most entries in a coordinate's tables of all moves. Each takes about a microsecond to make.
const MAX_MOVE_ENTRIES: f64 = (1 << 17) as f64;

/// The most entries in its tables of all symmetries.
const MAX_SYMMETRY_ENTRIES: f64 = (1 << 19) as f64;

/// A function of cosets on which the moves and the symmetries act.
pub struct Labelling {
    /// The slots that it looks at, and an upper bound on its values.
    slots: Vec<usize>,
    size: f64,
    has_twists: bool,
    kind: Kind,
}

enum Kind {
    /// The coset of a state whose values are replaced by what is `shown` of them.
    Coset {
        shown: Vec<Value>,
        cosets: Cosets,
    },
    Parities {
        orbits: Vec<usize>,
    },
}

impl Labelling {
    /// Small labellings under which the `rivals` all differ, if there are any.
    pub fn that_tell_apart(
        puzzle: &Analysed,
        fields: &Fields,
        rivals: &[State],
    ) -> Option<Vec<Self>> {
        let maps =
            [puzzle.moves.actions.len(), puzzle.coset_symmetries().len()].map(|maps| maps as f64);
        let mut all = Self::all(puzzle, fields);
        all.retain(|one| {
            one.size * maps[0] <= MAX_MOVE_ENTRIES && one.size * maps[1] <= MAX_SYMMETRY_ENTRIES
        });
        all.sort_by(|a, b| a.size.total_cmp(&b.size));
        let distinct = |chosen: &[Self]| {
            let labels =
                |state: &State| Vec::from_iter(chosen.iter().map(|one| one.label(puzzle, state)));
            BTreeSet::from_iter(rivals.iter().map(labels)).len()
        };
        (distinct(&all) == rivals.len()).then_some(())?;
        // The largest are the first to go.
        for at in (0..all.len()).rev() {
            let tried = all.remove(at);
            if distinct(&all) < rivals.len() {
                all.insert(at, tried);
            }
        }
        Some(all)
    }

    fn all(puzzle: &Analysed, fields: &Fields) -> Vec<Self> {
        let (model, symmetries) = (&*puzzle.model, puzzle.coset_symmetry_elements());
        let Some(cosets) = puzzle.cosets() else { return Vec::new() };
        let closed = |kinds: &[usize]| {
            let all = closure(kinds.iter().copied(), usize::MAX, |&kind, out| {
                let first = usize::from(model.kinds[kind].first);
                let mut exchanged = BTreeSet::from([kind]);
                cosets.close(&mut exchanged);
                out.extend(exchanged);
                out.extend(symmetries.iter().map(|symmetry| model.split(symmetry.names[first]).0));
            });
            BTreeSet::from_iter(all.into_iter().flatten())
        };
        let mut groups: Vec<BTreeSet<usize>> = Vec::new();
        for kind in 0..model.kinds.len() {
            if !groups.iter().any(|group| group.contains(&kind)) {
                groups.push(closed(&[kind]));
            }
        }
        let of_set = |set| {
            closed(&Vec::from_iter(
                (0..model.kinds.len()).filter(|&kind| model.kinds[kind].set == set),
            ))
        };
        let groups =
            BTreeSet::from_iter(groups.into_iter().chain((0..model.sets.len()).map(of_set)));
        let of_pieces = |kinds| {
            [false, true].map(|has_twists| Self::of_pieces(puzzle, cosets, kinds, has_twists))
        };
        let of_parities = linked_orbits(puzzle, fields, &symmetries)
            .into_iter()
            .map(|orbits| Self::of_parities(puzzle, cosets, orbits));
        groups.iter().flat_map(of_pieces).chain(of_parities).flatten().collect()
    }

    fn of_pieces(
        puzzle: &Puzzle,
        cosets: &Cosets,
        kinds: &BTreeSet<usize>,
        has_twists: bool,
    ) -> Option<Self> {
        let model = &*puzzle.model;
        let (mut slots, mut arrangements) = (Vec::new(), 1.0);
        for orbit in &puzzle.moves.orbits {
            let mut pieces = contents(model, &puzzle.starts[0], orbit);
            pieces.retain(|kind, _| kinds.contains(kind));
            let twists = |kind: usize| if has_twists { model.kinds[kind].twists } else { 1 };
            arrangements *= placements(
                orbit.len(),
                pieces.iter().map(|(&kind, &copies)| (copies, twists(kind))),
            );
            slots.extend(orbit.iter().filter(|_| !pieces.is_empty()));
        }
        let hidden = (0..model.kinds.len()).find(|kind| !kinds.contains(kind));
        let show = |value: Value| match (model.split(value), hidden) {
            ((kind, _), Some(hidden)) if !kinds.contains(&kind) => model.kinds[hidden].first,
            ((_, twist), _) => value - if has_twists { 0 } else { twist },
        };
        let (shown, cosets) = (
            (0..model.values() as Value).map(show).collect(),
            cosets.restricted(kinds, has_twists)?,
        );
        Some(Self {
            slots,
            size: arrangements / cosets.size().to_f64()?,
            has_twists,
            kind: Kind::Coset { shown, cosets },
        })
    }

    /// `None` unless all states of a coset have the same parities in these `orbits`.
    fn of_parities(puzzle: &Puzzle, cosets: &Cosets, orbits: Vec<usize>) -> Option<Self> {
        let start = &puzzle.starts[0];
        let all_slots = || orbits.iter().map(|&at| &puzzle.moves.orbits[at]);
        let are_distinct =
            all_slots().all(|slots| contents(&puzzle.model, start, slots).len() == slots.len());
        let (slots, size) =
            (all_slots().flatten().copied().collect(), 2f64.powi(orbits.len() as i32));
        let this = Self { slots, size, has_twists: false, kind: Kind::Parities { orbits } };
        let label = this.label(puzzle, start);
        (are_distinct && cosets.neighbours(start).all(|other| this.label(puzzle, &other) == label))
            .then_some(this)
    }

    fn label(&self, puzzle: &Puzzle, state: &[Value]) -> Vec<Value> {
        match &self.kind {
            Kind::Coset { shown, cosets } => cosets.representative(&renamed(state, shown)),
            Kind::Parities { orbits } => orbits
                .iter()
                .map(|&at| parity_in(&puzzle.model, state, &puzzle.moves.orbits[at]) as Value)
                .collect(),
        }
    }
}

/// A labelling with all its values, which are numbered breadth-first from that of the start.
pub struct Tabulated {
    labelling: Labelling,
    labels: OrderedSet<Vec<Value>>,
    /// For each value, what each move makes of it.
    successors: Vec<Vec<u32>>,
    /// For each value but the first, an earlier value and the move that leads from there.
    parents: Vec<(usize, usize)>,
}

impl Tabulated {
    pub fn new(puzzle: &Puzzle, labelling: Labelling) -> Self {
        let mut states = vec![puzzle.starts[0].clone()];
        let mut labels = OrderedSet::from_iter([labelling.label(puzzle, &states[0])]);
        let (mut successors, mut parents, mut next) = (Vec::new(), Vec::new(), State::new());
        while successors.len() < states.len() {
            let value = successors.len();
            let successor = |(at, action)| {
                puzzle.model.apply_into(&states[value], action, &mut next);
                let (successor, is_new) = labels.insert_full(labelling.label(puzzle, &next));
                if is_new {
                    states.push(next.clone());
                    parents.push((value, at));
                }
                successor as u32
            };
            successors.push(puzzle.moves.actions.iter().enumerate().map(successor).collect());
        }
        Self { labelling, labels, successors, parents }
    }

    pub fn size(&self) -> u32 {
        self.labels.len() as u32
    }

    pub fn bytes(&self) -> u64 {
        u64::from(self.size())
            * (2 * self.labels[0].len() + 4 * self.successors[0].len() + 128) as u64
    }

    pub fn shows_twist(&self, slot: usize) -> bool {
        self.labelling.has_twists && self.labelling.slots.contains(&slot)
    }

    pub fn first_slot(&self) -> usize {
        self.labelling.slots[0]
    }

    /// `None` if no reachable state has the label of `state`.
    pub fn value(&self, puzzle: &Puzzle, state: &[Value]) -> Option<u32> {
        Some(self.labels.get_index_of(&self.labelling.label(puzzle, state))? as u32)
    }

    pub fn move_table(&self, number: usize) -> Vec<u32> {
        self.successors.iter().map(|images| images[number]).collect()
    }

    /// The table of a symmetry that keeps the start, and turns each move into its conjugate.
    pub fn symmetry_table(&self, conjugates: &[usize]) -> Vec<u32> {
        let mut images = vec![0];
        for &(parent, by) in &self.parents {
            images.push(self.successors[images[parent] as usize][conjugates[by]]);
        }
        images
    }
}
