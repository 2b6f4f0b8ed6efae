//! Cosets as coordinates with move tables.
//!
//! The *mask* of a subgroup H makes the pieces and twists alike that H exchanges. All states of a coset
//! have the same mask, and often only a few cosets do. [Tabulated coordinates](tabulated) then tell
//! those apart. For the cube's squares group, six cosets share a mask, and one coordinate is enough:
//! the 420 cosets of the corners' permutations.

mod tabulated;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use strata_core::group::{OrderedSet, Permutation};
use strata_core::space::Vector;
use strata_kit::Encoding;
use strata_kit::coordinates::{
    BitFields, ClassGroup, Coordinates, KeyedCoordinates, Map, MoveNotation, Values, View,
};

use crate::analysed::Analysed;
use crate::dense::placements;
use crate::model::cosets::Cosets;
use crate::model::fields::Fields;
use crate::model::{Model, Puzzle, State, Value, renamed};
use crate::theory::InvariantTest;
use tabulated::{Labelling, Tabulated};

/// The most cosets, reachable or not, that may share a mask.
const MAX_ALIKE: usize = 256;

/// The most entries in the tables of all moves, or of all symmetries.
const MAX_TABLE_ENTRIES: usize = 1 << 20;

pub struct CosetCoordinates {
    puzzle: Puzzle,
    /// The slots that the mask leaves come first, and then the tabulated coordinates. It has all
    /// symmetries that the search or its classes need.
    pub space: Coordinates,
    slots: Fields,
    /// For each value, the least that has the same mask.
    masked: Vec<Value>,
    mask: View,
    tabulated: Vec<Tabulated>,
    /// The renamings that lead from a state to each of the cosets with its mask.
    alike: Vec<Permutation>,
    invariants: InvariantTest,
}

impl CosetCoordinates {
    /// `None` unless the states are cosets that small tables can tell apart.
    pub fn new(analysed: &Analysed) -> Option<Self> {
        let (cosets, [start]) = (analysed.cosets()?, &analysed.starts[..]) else { return None };
        let (puzzle, model) = (Puzzle::clone(analysed), &*analysed.model);
        let slots = Fields::of_states(analysed, &analysed.starts);
        let numbers = analysed.coset_symmetries();
        let maps = puzzle.moves.actions.len().max(numbers.len());
        if analysed.options.encoding != Encoding::Compact
            || analysed.states().is_none()
            || slots.codes() * maps > MAX_TABLE_ENTRIES
        {
            return None;
        }
        let masked = cosets.least_values();
        let (mask, alike) = (
            slots.view(|_, value| masked[usize::from(value)]),
            alike(model, cosets, &masked, start)?,
        );
        let invariants = analysed.theory().invariant_test(analysed, start)?;
        let mut rivals = Vec::from_iter(alike.iter().map(|names| renamed(start, names)));
        rivals.retain(|state| invariants.passes(analysed, state));
        let labellings = Labelling::that_tell_apart(analysed, &slots, &rivals)?;
        let tabulated = Vec::from_iter(
            labellings.into_iter().map(|labelling| Tabulated::new(analysed, labelling)),
        );

        let sizes = (0..mask.fields().len()).map(|at| mask.fields().size(at));
        let fields = BitFields::new(sizes.chain(tabulated.iter().map(Tabulated::size)));
        let extended = |of_slots: Map, tables: Vec<Vec<u32>>| {
            let Map { from, values } =
                mask.project(&slots, &of_slots).expect("it keeps the cosets");
            let from = from.iter().copied().chain(from.len() as u32..fields.len() as u32).collect();
            Map { from, values: [values, tables.concat()].concat() }
        };
        let of_move = |(at, action)| {
            let tables = tabulated.iter().map(|coordinate| coordinate.move_table(at)).collect();
            extended(slots.map(model, action, |_, value| Some(value)), tables)
        };
        let of_symmetry = |&number: &usize| {
            let group = analysed.symmetry_group(false);
            let conjugates = group.conjugate_moves(number);
            let tables = tabulated.iter().map(|coordinate| coordinate.symmetry_table(&conjugates));
            extended(group.elements[number].to_map(model, &slots), tables.collect())
        };
        let moves = puzzle.moves.actions.iter().enumerate().map(of_move).collect();
        let symmetries = numbers.iter().map(of_symmetry).collect();
        let space = Coordinates { moves, symmetries, fields, starts: Vec::new() };
        let mut this = Self { puzzle, space, slots, masked, mask, tabulated, alike, invariants };
        this.space.starts = vec![this.coordinates(start)?];
        (this.space.fields.bits() <= KeyedCoordinates::MAX_BITS).then_some(this)
    }

    pub fn bytes(&self) -> u64 {
        let maps = self.space.moves.len() + self.space.symmetries.len();
        let labels: u64 = self.tabulated.iter().map(Tabulated::bytes).sum();
        labels + 32 * (self.space.fields.codes() * maps) as u64
    }

    /// The symmetries that the search of `puzzle` uses.
    pub fn symmetries(&self, puzzle: &Analysed) -> Vec<Map> {
        if puzzle.options.symmetry { self.space.symmetries.clone() } else { Vec::new() }
    }

    /// The group of the classes that `puzzle` counts, if it does.
    pub fn class_group(&self, puzzle: &Analysed) -> Option<ClassGroup> {
        puzzle
            .options
            .classes
            .map(|_| ClassGroup::new(&self.space.fields, self.space.symmetries.clone()))
    }

    /// For each coordinate, one of the slots on which it depends.
    pub fn slot_of_each(&self) -> Vec<usize> {
        let of_mask = (0..self.slots.len()).filter(|&slot| self.mask.place_of(slot).is_some());
        of_mask.chain(self.tabulated.iter().map(Tabulated::first_slot)).collect()
    }

    /// If the coordinates of some `orbits` are twists and pieces that move independently: how many
    /// twists each slot has, and in how many ways the masked pieces can be placed. The value of a slot
    /// is then its piece times that many twists, plus its twist.
    pub fn separate_twists(&self, orbits: &[&Vec<usize>]) -> Option<(u32, f64)> {
        let (model, start) = (&*self.puzzle.model, &self.puzzle.starts[0]);
        let (twists, mut ways) = (model.set_of(orbits.first()?[0]).twists, 1.0);
        for orbit in orbits {
            let mut copies: BTreeMap<Value, usize> = BTreeMap::new();
            for &slot in *orbit {
                let kind = model.kind_of(start[slot]);
                let masked =
                    Vec::from_iter(kind.values().map(|value| self.masked[usize::from(value)]));
                masked.iter().copied().eq(model.kind_of(masked[0]).values()).then_some(())?;
                (kind.twists == twists && !self.tabulated.iter().any(|one| one.shows_twist(slot)))
                    .then_some(())?;
                *copies.entry(masked[0]).or_default() += 1;
            }
            ways *= placements(orbit.len(), copies.into_values().map(|copies| (copies, 1)));
        }
        (twists > 1).then_some((twists.into(), ways))
    }

    /// How many of the coordinates are slots.
    pub fn masked_slots(&self) -> usize {
        self.mask.fields().len()
    }

    /// The coordinates of the coset of `state`. `None` if that is known to be unreachable.
    pub fn coordinates(&self, state: &[Value]) -> Option<Values> {
        let mut values = self.mask.show(&self.slots, &self.slots.coordinates(state)?);
        for coordinate in &self.tabulated {
            values.push(coordinate.value(&self.puzzle, state)?);
        }
        self.invariants.passes(&self.puzzle, state).then_some(values)
    }

    /// The representative of the reachable coset with these `coordinates`.
    pub fn state(&self, coordinates: &[u32]) -> State {
        let (mask, wanted) = coordinates.split_at(self.mask.fields().len());
        let some_state = self.with_mask(mask);
        let is_wanted = |state: &State| {
            let has_value = |(coordinate, &value): (&Tabulated, _)| {
                coordinate.value(&self.puzzle, state) == Some(value)
            };
            self.tabulated.iter().zip(wanted).all(has_value)
                && self.invariants.passes(&self.puzzle, state)
        };
        let found = self.alike.iter().map(|names| renamed(&some_state, names)).find(is_wanted);
        self.puzzle.representative(&found.expect("the coordinates of a coset"))
    }

    /// Some state with this `mask`.
    fn with_mask(&self, mask: &[u32]) -> State {
        let (model, mut unused) = (&*self.puzzle.model, self.puzzle.starts[0].clone());
        let fill = |slot: usize| {
            let shown = self.mask.place_of(slot).map_or(0, |place| mask[place]);
            let index = self
                .mask
                .shown_by_value(&self.slots, slot)
                .iter()
                .position(|&other| other == shown);
            let wanted = self.masked
                [usize::from(self.slots.alphabet(slot)[index.expect("a value of the view")])];
            let twisted = |&piece: &Value| {
                model
                    .kind_of(piece)
                    .values()
                    .find(|&value| self.masked[usize::from(value)] == wanted)
            };
            let (at, value) = unused
                .iter()
                .enumerate()
                .find_map(|(at, piece)| Some((at, twisted(piece)?)))
                .expect("the start's pieces");
            unused.swap_remove(at);
            value
        };
        (0..model.slots()).map(fill).collect()
    }
}

/// One renaming for each coset that has the same mask as `start`, unless they are too many.
fn alike(
    model: &Model,
    cosets: &Cosets,
    masked: &[Value],
    start: &State,
) -> Option<Vec<Permutation>> {
    // These generate all renamings that keep the mask: each takes a value to the least of its like.
    let exchange = |(value, &least): (Value, &Value)| {
        let mut names = Permutation::identity(model.values());
        for twist in 0..model.kind_of(value).twists {
            let [a, b] = [value, least].map(|value| model.twisted(value, twist));
            (names[usize::from(b)], names[usize::from(a)]) = (a, b);
        }
        // Within one kind, the exchange is a twist.
        if model.split(value).0 == model.split(least).0 {
            let by = value - least;
            model
                .kind_of(value)
                .values()
                .for_each(|old| names[usize::from(old)] = model.twisted(old, by));
        }
        names
    };
    let generators = BTreeSet::from_iter((0..).zip(masked).map(exchange));
    let mut seen = OrderedSet::from_iter([cosets.representative(start)]);
    let (mut found, mut next) = (vec![Permutation::identity(model.values())], 0);
    while next < found.len() {
        for generator in &generators {
            let names = generator.then(&found[next]);
            if seen.insert(cosets.representative(&renamed(start, &names))) {
                found.push(names);
            }
        }
        (found.len() <= MAX_ALIKE).then_some(())?;
        next += 1;
    }
    Some(found)
}

/// A puzzle whose states are given as the coordinates of cosets.
pub struct InCosetCoordinates {
    pub puzzle: Analysed,
    pub cosets: Arc<CosetCoordinates>,
}

impl MoveNotation for InCosetCoordinates {
    fn write(&self, state: &[u32]) -> String {
        self.puzzle.write(&self.cosets.state(state))
    }

    fn vector(&self, state: &[u32]) -> Vector {
        self.puzzle.vector(&self.cosets.state(state))
    }

    fn coordinates(&self, vector: &[u32]) -> Option<Values> {
        self.cosets.coordinates(&self.puzzle.state_of(vector))
    }
}
