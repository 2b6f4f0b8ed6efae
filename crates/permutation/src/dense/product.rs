//! Splits a puzzle into a row key and a column, for the rows of [`Product`].

use std::collections::BTreeMap;
use std::sync::Arc;

use num_traits::ToPrimitive;
use strata_kit::coordinates::{Coordinates, Map, Product, RowRules, Share, Split, View, Workload};

use super::shares::{InColumn, bounded_shares};
use crate::analysed::{Analysed, InCoordinates};
use crate::model::fields::Fields;
use crate::model::{Model, Move, Symmetry, Value};

/// The most entries in the tables of all moves and symmetries, and the most states.
const MAX_TABLE_ENTRIES: usize = 1 << 22;
const MAX_STATES: f64 = (1u64 << 56) as f64;

/// The most conventions for the twists that are tried.
const MAX_CONVENTIONS: usize = 1 << 15;

/// A split, with its views and the symmetries that act on them.
pub struct Candidate {
    pub split: Split,
    in_column: Vec<InColumn>,
    fields: Fields,
    row: View,
    column: View,
    pub symmetries: Vec<Map>,
}

impl Candidate {
    /// The split that is estimated to be fastest, if there is any.
    pub fn choose(puzzle: &Analysed) -> Option<Self> {
        let states = puzzle.states_at_most()?.to_f64().filter(|&states| states <= MAX_STATES)?;
        let fields = Fields::of_states(puzzle, &puzzle.starts);
        if puzzle.moves.actions.is_empty()
            || fields.codes() * puzzle.moves.actions.len() > MAX_TABLE_ENTRIES
        {
            return None;
        }
        let mut workload =
            Workload { states, moves: puzzle.moves.actions.len(), symmetry_order: 1 };
        if puzzle.cosets().is_some() {
            // A coset's representative mixes all orbits, so only a whole state can be a row key.
            let split = Split::new(Vec::new(), states, 1.0, workload)?;
            return Self::new(
                puzzle,
                &fields,
                split,
                vec![InColumn::Nothing; puzzle.moves.orbits.len()],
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
        for (at, orbit) in puzzle.moves.orbits.iter().enumerate() {
            let source =
                |symmetry: &Symmetry| fields.orbit_of(symmetry.action.from[orbit[0]].into());
            linked.entry(symmetries.iter().map(source).fold(at, usize::min)).or_default().push(at);
        }
        let linked = Vec::from_iter(linked.into_values());
        let (in_column, mut parts): (Vec<Vec<InColumn>>, Vec<Vec<Share>>) = puzzle
            .moves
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
        puzzle: &Analysed,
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

    pub fn product(&self, puzzle: &Analysed) -> Product {
        let (model, fields) = (&*puzzle.model, self.fields.clone());
        let legal_move = |action: &Move| {
            fields.map(model, action, |slot, value| {
                let is_illegal = |slot| model.illegal.contains(&(slot, model.split(value).0));
                (!is_illegal(slot) && !is_illegal(action.from[slot].into())).then_some(value)
            })
        };
        let space = Coordinates {
            fields: (*fields).clone(),
            moves: puzzle.moves.actions.iter().map(legal_move).collect(),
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
    puzzle: &Analysed,
    fields: &Fields,
    in_column: &[InColumn],
    symmetries: &[Symmetry],
) -> Vec<u16> {
    let model = &*puzzle.model;
    let twisted =
        puzzle.moves.orbits.iter().zip(in_column).filter(|(_, shown)| **shown == InColumn::Twists);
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

fn row_rules(puzzle: &Analysed, fields: &Fields) -> Option<RowRules> {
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
