//! Splits a puzzle into a row key and a column, for the rows of [`Product`].
//!
//! Each orbit of slots moves by itself, so it can go whole to either side. Within an orbit, the
//! twists move independently of the pieces, and each kind of piece independently of the others.

use std::collections::BTreeMap;
use std::sync::Arc;

use num_integer::gcd;
use num_traits::ToPrimitive;

use super::PermutationPuzzle;
use super::fields::Fields;
use super::model::{Model, Move, Value};
use super::rotations::Symmetry;
use super::theory::{contents, parity};
use super::vectors::InCoordinates;
use crate::coordinates::{Coordinates, Map, Product, RowRules, Share, Split, View, Workload};
use crate::group::{Permutation, StabiliserChain};
use crate::puzzles::instance::Size;

/// The most entries in the tables of all moves and symmetries, and the most states.
const MAX_TABLE_ENTRIES: usize = 1 << 22;
const MAX_STATES: f64 = (1u64 << 56) as f64;

/// The most kinds of one orbit that go to the column without the rest.
const MAX_COLUMN_KINDS: usize = 8;

/// The most points of an orbit for which the order of its group is computed.
const MAX_CHAIN_POINTS: usize = 64;

/// The most conventions for the twists that are tried.
const MAX_CONVENTIONS: usize = 1 << 15;

/// What the column shows of an orbit. The row key shows the rest.
#[derive(Clone, PartialEq)]
enum InColumn {
    Nothing,
    All,
    Twists,
    /// The pieces of these kinds. Those of the `background` kind are in the slots that are left.
    Kinds {
        kinds: Vec<usize>,
        background: usize,
    },
}

/// A split, with its views and the symmetries that act on them.
pub struct Candidate {
    pub split: Split,
    in_column: Vec<InColumn>,
    fields: Fields,
    row: View,
    column: View,
    pub symmetries: Vec<Map>,
}

/// The number of ways to put `shown` pieces, given as their copies and twists, into so many `slots`.
fn placements(slots: usize, shown: impl Iterator<Item = (usize, u16)>) -> f64 {
    let (mut free, mut ways) = (slots, 1.0);
    for (copies, twists) in shown {
        for placed in 1..=copies {
            ways = ways * free as f64 / placed as f64 * f64::from(twists);
            free -= 1;
        }
    }
    ways.round()
}

/// The ways to share one orbit.
fn shares(puzzle: &PermutationPuzzle, orbit: &[usize]) -> Vec<(InColumn, Share)> {
    let model = &*puzzle.model;
    let mut fillings: Vec<BTreeMap<usize, usize>> =
        puzzle.starts.iter().map(|start| contents(model, start, orbit)).collect();
    fillings.sort();
    fillings.dedup();
    let count = |is_shown: &dyn Fn(usize) -> bool, shows_twists: bool| -> f64 {
        let twists = |kind: usize| if shows_twists { model.kinds[kind].twists } else { 1 };
        let of_filling = |filling: &BTreeMap<usize, usize>| {
            let shown = filling.iter().filter(|(kind, _)| is_shown(**kind));
            placements(orbit.len(), shown.map(|(&kind, &copies)| (copies, twists(kind))))
        };
        fillings.iter().map(of_filling).sum()
    };
    let kinds = || fillings.iter().flat_map(|filling| filling.keys().copied());
    let twists = model.kinds[kinds().next().expect("an orbit has a slot")].twists;
    let has_like_twists = kinds().all(|kind| model.kinds[kind].twists == twists);

    // From a single start, the moves may keep the parity and a remainder of the sum of twists.
    let (mut parities, mut remainders) = (1.0, 1.0);
    if puzzle.starts.len() == 1 {
        let is_even = |action: &Move| parity(orbit, |slot| action.from[slot].into()) == 0;
        if orbit.len() > 1
            && fillings[0].len() == orbit.len()
            && puzzle.generators.iter().all(is_even)
        {
            parities = 2.0;
        }
        let sum = |action: &Move| {
            orbit.iter().map(|&slot| usize::from(action.twist[slot])).sum::<usize>()
        };
        if has_like_twists {
            remainders = puzzle.generators.iter().map(sum).fold(usize::from(twists), gcd) as f64;
        }
    }
    let share = |rows, columns, is_allowed: bool| Share {
        rows,
        columns: if is_allowed { columns } else { f64::INFINITY },
        is_symmetric: true,
    };
    let all = count(&|_| true, true) / parities / remainders;
    let twistings = f64::from(twists).powi(orbit.len() as i32) / remainders;
    let is_free = |kind: usize| !model.bandaging.contains(kind);
    let mut found = vec![
        (InColumn::Nothing, share(all, 1.0, true)),
        (InColumn::All, share(1.0, all, kinds().all(is_free))),
        (
            InColumn::Twists,
            share(count(&|_| true, false) / parities, twistings, has_like_twists && twists > 1),
        ),
    ];

    let mut free: Vec<(usize, usize)> = fillings[0]
        .iter()
        .map(|(&kind, &copies)| (copies, kind))
        .filter(|pair| is_free(pair.1))
        .collect();
    free.sort_unstable();
    let is_plain = |kind: usize| {
        model.kinds[kind].twists == 1 && model.illegal.iter().all(|rule| rule.1 != kind)
    };
    if let Some(at) = free.iter().rposition(|&(_, kind)| is_plain(kind)) {
        let background = free.remove(at).1;
        for length in 1..=free.len().min(MAX_COLUMN_KINDS) {
            let kinds: Vec<usize> = free[..length].iter().map(|&(_, kind)| kind).collect();
            let rows = count(&|kind| kind != background && !kinds.contains(&kind), true);
            let columns = count(&|kind| kinds.contains(&kind), true);
            found.push((
                InColumn::Kinds { kinds, background },
                Share { rows, columns, is_symmetric: false },
            ));
        }
    }
    found
}

/// The order of the group as it acts on one orbit, with so many `twists` for each slot.
fn order_on(puzzle: &PermutationPuzzle, orbit: &[usize], twists: usize) -> Option<f64> {
    let on_points = |action: &Move| {
        let image = |point: usize| {
            let (slot, twist) = (orbit[point / twists], point % twists);
            let from = orbit.binary_search(&action.from[slot].into()).expect("the same orbit");
            (from * twists + (twist + usize::from(action.twist[slot])) % twists) as u16
        };
        (0..orbit.len() * twists).map(image).collect()
    };
    let points = Some(orbit.len() * twists).filter(|&points| points <= MAX_CHAIN_POINTS)?;
    let generators: Vec<Permutation> = puzzle.generators.iter().map(on_points).collect();
    StabiliserChain::new(points, &generators, &[], None)?.order().to_f64()
}

/// The [`shares`] of an orbit on which the group may be smaller than parity and twists explain, as on
/// the corners of the cube's group of two faces.
fn bounded_shares(puzzle: &PermutationPuzzle, orbit: &[usize]) -> Vec<(InColumn, Share)> {
    let mut found = shares(puzzle, orbit);
    let moving = puzzle.orbits.iter().filter(|orbit| orbit.len() > 1).count();
    if moving < 2 || orbit.len() < 2 || puzzle.theory().is_full() {
        return found;
    }
    let bound = |twists: usize| {
        order_on(puzzle, orbit, twists)
            .map_or(f64::INFINITY, |order| order * puzzle.starts.len() as f64)
    };
    let [untwisted, whole] = [1, puzzle.model.set_of(orbit[0]).twists.into()].map(bound);
    for (shown, share) in &mut found {
        match shown {
            InColumn::Nothing => share.rows = share.rows.min(whole),
            InColumn::All if share.columns.is_finite() => share.columns = share.columns.min(whole),
            InColumn::Twists => share.rows = share.rows.min(untwisted),
            _ => {}
        }
    }
    found
}

/// An upper bound on the arrangements of all orbits together.
pub fn arrangements(puzzle: &PermutationPuzzle) -> f64 {
    puzzle.orbits.iter().map(|orbit| shares(puzzle, orbit)[0].1.rows).product()
}

impl Candidate {
    /// The split that is estimated to be fastest, if there is any.
    pub fn choose(puzzle: &PermutationPuzzle) -> Option<Self> {
        let states = puzzle.states_at_most()?.to_f64().filter(|&states| states <= MAX_STATES)?;
        let fields = Fields::of_states(puzzle, &puzzle.starts);
        if puzzle.moves.is_empty() || fields.codes() * puzzle.moves.len() > MAX_TABLE_ENTRIES {
            return None;
        }
        let mut workload = Workload { states, moves: puzzle.moves.len(), symmetry_order: 1 };
        if puzzle.cosets().is_some() {
            // A coset's representative mixes all orbits, so only a whole state can be a row key.
            let split = Split::new(Vec::new(), states, 1.0, workload)?;
            return Self::new(
                puzzle,
                &fields,
                split,
                vec![InColumn::Nothing; puzzle.orbits.len()],
                workload,
            );
        }
        let mut symmetries = &[][..];
        if puzzle.may_use_symmetry() {
            let found = &puzzle.symmetry_group(false).elements;
            symmetries =
                if fields.codes() * found.len() <= MAX_TABLE_ENTRIES { found } else { &[] };
            workload.symmetry_order = symmetries.len().max(1);
        }
        let mut linked: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (at, orbit) in puzzle.orbits.iter().enumerate() {
            let source =
                |symmetry: &Symmetry| fields.orbit_of(symmetry.action.from[orbit[0]].into());
            linked.entry(symmetries.iter().map(source).fold(at, usize::min)).or_default().push(at);
        }
        let linked = Vec::from_iter(linked.into_values());
        let (in_column, mut parts): (Vec<Vec<InColumn>>, Vec<Vec<Share>>) = puzzle
            .orbits
            .iter()
            .map(|orbit| bounded_shares(puzzle, orbit).into_iter().unzip())
            .unzip();
        let cheapest = |parts: &[Vec<Share>]| {
            let split = Split::cheapest(parts, &linked, workload)?;
            let chosen =
                in_column.iter().zip(&split.shares).map(|(all, &at)| all[at].clone()).collect();
            Self::new(puzzle, &fields, split, chosen, workload)
        };
        let first = cheapest(&parts)?;
        if first.split.symmetry_order == workload.symmetry_order
            || !first.in_column.contains(&InColumn::Twists)
        {
            return Some(first);
        }
        // Not all symmetries act on those twists alone. All act on whole orbits.
        for (shown, share) in in_column.iter().flatten().zip(parts.iter_mut().flatten()) {
            share.is_symmetric &= *shown != InColumn::Twists;
        }
        Some(
            cheapest(&parts)
                .filter(|second| second.split.nanos < first.split.nanos)
                .unwrap_or(first),
        )
    }

    /// Estimates the `split` anew, with the symmetries that really act on it. `None` if a key would
    /// be too long.
    fn new(
        puzzle: &PermutationPuzzle,
        fields: &Fields,
        split: Split,
        in_column: Vec<InColumn>,
        workload: Workload,
    ) -> Option<Self> {
        let model = &*puzzle.model;
        let group = (split.symmetry_order > 1).then(|| puzzle.symmetry_group(false));
        let elements = group.map_or(&[][..], |group| &group.elements);
        let (row, column) =
            views(model, fields, &in_column, &twist_offsets(puzzle, fields, &in_column, elements));
        let mut symmetries: Vec<Map> = Vec::new();
        if let Some(group) = group {
            let maps: Vec<Map> =
                elements.iter().map(|element| element.to_map(model, fields)).collect();
            let acts = |map| [&row, &column].iter().all(|view| view.project(fields, map).is_some());
            let kept = group.subgroup(&maps.iter().map(acts).collect::<Vec<bool>>());
            if kept.len() > 1 {
                symmetries = kept.into_iter().map(|at| maps[at].clone()).collect();
            }
        }
        let workload = Workload { symmetry_order: symmetries.len().max(1), ..workload };
        let split = Split::new(split.shares, split.row_keys, split.columns, workload)?;
        Product::fits(&row, &column).then(|| Self {
            split,
            in_column,
            fields: fields.clone(),
            row,
            column,
            symmetries,
        })
    }

    pub fn product(&self, puzzle: &PermutationPuzzle) -> Product {
        let (model, fields) = (&*puzzle.model, self.fields.clone());
        let legal_move = |action: &Move| {
            fields.map(model, action, |slot, value| {
                let is_illegal = |slot| model.illegal.contains(&(slot, model.split(value).0));
                (!is_illegal(slot) && !is_illegal(action.from[slot].into())).then_some(value)
            })
        };
        let space = Coordinates {
            fields: (*fields).clone(),
            moves: puzzle.moves.iter().map(legal_move).collect(),
            starts: puzzle.starts.iter().filter_map(|start| fields.coordinates(start)).collect(),
            symmetries: self.symmetries.clone(),
        };
        let (rules, classes) = (row_rules(puzzle, &fields), puzzle.class_group(&fields));
        Product {
            space,
            row: self.row.clone(),
            column: self.column.clone(),
            rules,
            classes,
            inverts_row_keys: !self
                .in_column
                .iter()
                .any(|shown| matches!(shown, InColumn::Kinds { .. })),
            split: self.split.clone(),
            notation: Arc::new(InCoordinates { puzzle: puzzle.clone(), fields }),
        }
    }
}

/// What the row key and the column show. The column adds `offsets[kind]` to a piece's twist.
fn views(model: &Model, fields: &Fields, in_column: &[InColumn], offsets: &[u16]) -> (View, View) {
    let halves = |slot: usize, value: Value| {
        let (kind, twist) = model.split(value);
        match &in_column[fields.orbit_of(slot)] {
            InColumn::All => [None, Some(value)],
            InColumn::Twists => {
                [Some(value - twist), Some((twist + offsets[kind]) % model.kinds[kind].twists)]
            }
            InColumn::Kinds { kinds, .. } if kinds.contains(&kind) => [None, Some(value)],
            InColumn::Kinds { background, .. } if kind == *background => [None, None],
            _ => [Some(value), None],
        }
    };
    let view = |side: usize| {
        let distinct = |slot: usize| {
            let mut shown: Vec<_> =
                fields.alphabet(slot).iter().map(|&v| halves(slot, v)[side]).collect();
            shown.sort_unstable();
            shown.dedup();
            shown
        };
        let alphabets: Vec<Vec<Option<Value>>> = (0..fields.len()).map(distinct).collect();
        View::new(fields, |slot, index| {
            let shown = halves(slot, fields.alphabet(slot)[index as usize])[side];
            alphabets[slot].binary_search(&shown).expect("listed above") as u32
        })
    };
    (view(0), view(1))
}

/// A file's twist numbers are a convention: each kind of piece could count from another of its
/// stickers. A symmetry acts on the twists alone if it twists all kinds of an orbit alike. This
/// finds the offset for each kind with which the most `symmetries` do.
fn twist_offsets(
    puzzle: &PermutationPuzzle,
    fields: &Fields,
    in_column: &[InColumn],
    symmetries: &[Symmetry],
) -> Vec<u16> {
    let model = &*puzzle.model;
    let twisted =
        puzzle.orbits.iter().zip(in_column).filter(|(_, shown)| **shown == InColumn::Twists);
    let kinds_of = |(orbit, _): (&Vec<usize>, _)| {
        let pieces = fields.alphabet(orbit[0]).iter().map(|&value| model.split(value));
        pieces.filter(|&(_, twist)| twist == 0).map(|(kind, _)| kind).collect()
    };
    let orbits: Vec<Vec<usize>> = twisted.map(kinds_of).collect();
    let acts = |symmetry: &Symmetry, offsets: &[u16]| {
        // The twist of the image of the piece whose twist is 0 in the new convention.
        let image = |&kind: &usize| {
            let (first, twists) = (model.kinds[kind].first, model.kinds[kind].twists);
            let piece = model.twisted(first, twists - offsets[kind]);
            let (renamed, twist) = model.split(symmetry.names[usize::from(piece)]);
            (twist + offsets[renamed]) % twists
        };
        orbits.iter().all(|kinds| kinds[1..].iter().all(|kind| image(kind) == image(&kinds[0])))
    };

    let (mut offsets, mut best) = (vec![0; model.kinds.len()], (0, Vec::new()));
    for _ in 0..MAX_CONVENTIONS {
        let acting = symmetries.iter().filter(|symmetry| acts(symmetry, &offsets)).count();
        if acting > best.0 || best.1.is_empty() {
            best = (acting, offsets.clone());
        }
        // Count up, with a digit for each kind but the first of its orbit.
        let has_next = orbits.iter().flat_map(|kinds| &kinds[1..]).any(|&kind| {
            offsets[kind] = (offsets[kind] + 1) % model.kinds[kind].twists;
            offsets[kind] != 0
        });
        if acting == symmetries.len() || !has_next {
            break;
        }
    }
    best.1
}

fn row_rules(puzzle: &PermutationPuzzle, fields: &Fields) -> Option<RowRules> {
    if puzzle.cosets().is_some() {
        let normalise = puzzle.normalisation(fields);
        return Some(Arc::new(move |_, state| {
            *state = normalise(state);
            true
        }));
    }
    if puzzle.model.bandaging.is_empty() {
        return None;
    }
    let (puzzle, fields) = (puzzle.clone(), fields.clone());
    Some(Arc::new(move |at, state| !puzzle.is_blocked(&fields.state(state), at)))
}
