//! Chooses how a puzzle's orbits are shared among the row key, the block and the column.

use std::collections::{BTreeMap, HashMap};

use num_traits::ToPrimitive;
use strata_kit::coordinates::{Map, Share, Split, Views, Workload};

use super::shares::{Sharing, bounded_shares};
use super::views::{twist_offsets, views};
use crate::analysed::Analysed;
use crate::model::Symmetry;
use crate::model::fields::Fields;
use crate::theory::Part;

/// The most entries in the tables of all moves, or of all symmetries.
const MAX_TABLE_ENTRIES: usize = 1 << 22;

/// A split, with its views and the symmetries that keep them.
pub struct Candidate {
    pub split: Split,
    pub sharings: Vec<Sharing>,
    pub views: Views,
    pub symmetries: Vec<Map>,
}

pub struct Splitter<'a> {
    puzzle: &'a Analysed,
    fields: &'a Fields,
    workload: Workload,
    /// The symmetries that a split may use, or none.
    symmetries: &'a [Symmetry],
    maps: Vec<Map>,
}

/// For each orbit, the ways to share it and their sizes.
struct Options {
    sharings: Vec<Vec<Sharing>>,
    shares: Vec<Vec<Share>>,
}

impl Options {
    fn of(&self, split: &Split) -> Vec<Sharing> {
        self.sharings.iter().zip(&split.shares).map(|(all, &at)| all[at].clone()).collect()
    }
}

/// The sets of orbits that some `symmetries` exchange.
pub fn linked_orbits(
    puzzle: &Analysed,
    fields: &Fields,
    symmetries: &[Symmetry],
) -> Vec<Vec<usize>> {
    let mut linked: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (at, orbit) in puzzle.moves.orbits.iter().enumerate() {
        let source = |symmetry: &Symmetry| fields.orbit_of(symmetry.action.from[orbit[0]].into());
        linked.entry(symmetries.iter().map(source).fold(at, usize::min)).or_default().push(at);
    }
    linked.into_values().collect()
}

impl<'a> Splitter<'a> {
    /// For a puzzle with at most so many `states`. `None` if its move tables would be too large.
    pub fn new(puzzle: &'a Analysed, fields: &'a Fields, states: f64) -> Option<Self> {
        let moves = puzzle.moves.actions.len();
        if moves == 0 || fields.codes() * moves > MAX_TABLE_ENTRIES {
            return None;
        }
        let mut symmetries = &[][..];
        if puzzle.may_use_symmetry() && puzzle.cosets().is_none() {
            let found = &puzzle.symmetry_group(false).elements;
            symmetries =
                if fields.codes() * found.len() <= MAX_TABLE_ENTRIES { found } else { &[] };
        }
        let encoding = puzzle.options.encoding;
        let workload =
            Workload { states, moves, symmetry_order: symmetries.len().max(1), encoding };
        let maps =
            symmetries.iter().map(|symmetry| symmetry.to_map(&puzzle.model, fields)).collect();
        Some(Self { puzzle, fields, workload, symmetries, maps })
    }

    pub fn choose(&self) -> Option<Candidate> {
        let orbits = 0..self.puzzle.moves.orbits.len();
        if self.puzzle.cosets().is_some() {
            // A coset's representative mixes all orbits, so only a whole state can be a row key.
            let sharings = vec![Sharing::Row; orbits.len()];
            return self.candidates(Split::all_in_row(self.workload), sharings).pop();
        }
        let options = self.options();
        if self.workload.is_compact() { self.smallest(&options) } else { self.fastest(options) }
    }

    fn options(&self) -> Options {
        let orbits = 0..self.puzzle.moves.orbits.len();
        let (sharings, shares) =
            orbits.map(|at| bounded_shares(self.puzzle, at).into_iter().unzip()).unzip();
        Options { sharings, shares }
    }

    fn splits(&self, options: &Options) -> Vec<Split> {
        let linked = linked_orbits(self.puzzle, self.fields, self.symmetries);
        Split::candidates(&options.shares, &linked, self.workload)
    }

    /// The choice of [`Encoding::Coordinates`](strata_kit::Encoding::Coordinates).
    fn fastest(&self, mut options: Options) -> Option<Candidate> {
        let fastest = |options: &Options| {
            let splits = self.splits(options).into_iter().filter(Split::fits).collect();
            let split = self.workload.best(splits, |split| split)?;
            let sharings = options.of(&split);
            self.candidates(split, sharings).pop()
        };
        let first = fastest(&options)?;
        if first.split.symmetry_order() == self.workload.symmetry_order
            || !first.sharings.iter().any(Sharing::splits_twists)
        {
            return Some(first);
        }
        // Not all symmetries act on those twists alone. All act on whole orbits.
        for (sharing, share) in
            options.sharings.iter().flatten().zip(options.shares.iter_mut().flatten())
        {
            share.is_symmetric &= !sharing.splits_twists();
        }
        Some(
            fastest(&options)
                .filter(|second| second.split.nanos() < first.split.nanos())
                .unwrap_or(first),
        )
    }

    /// A split is first taken to keep all symmetries. That is checked only once it seems the best.
    fn smallest(&self, options: &Options) -> Option<Candidate> {
        let (mut unchecked, mut checked) = (self.linked_splits(options), Vec::<Candidate>::new());
        loop {
            let all = checked.iter().map(|candidate| &candidate.split).chain(&unchecked);
            let (best, _) = self.workload.best(all.enumerate().collect(), |pair| pair.1)?;
            let Some(at) = best.checked_sub(checked.len()) else {
                return Some(checked.swap_remove(best));
            };
            let split = unchecked.remove(at);
            let sharings = options.of(&split);
            checked.extend(self.candidates(split, sharings));
        }
    }

    /// The splits that fit, with the sizes that are left where parities or twists link the orbits.
    fn linked_splits(&self, options: &Options) -> Vec<Split> {
        let (puzzle, mut splits) = (self.puzzle, self.splits(options));
        let states =
            puzzle.states().and_then(|states| states.to_f64()).filter(|_| puzzle.starts.len() == 1);
        let mut known = HashMap::new();
        for split in &mut splits {
            let sharings = options.of(split);
            let has_kinds = sharings.iter().any(|sharing| matches!(sharing, Sharing::Kinds { .. }));
            let bits = split.row_keys * split.blocks * split.columns;
            let Some(states) = states.filter(|&states| bits > states && !has_kinds) else {
                continue;
            };
            let mut values = |with_block: bool| {
                let part = |(orbit, sharing): (usize, &Sharing)| {
                    let is_shown = match sharing {
                        Sharing::Row | Sharing::RowAndTwists => true,
                        Sharing::Block | Sharing::BlockAndTwists => with_block,
                        Sharing::Column | Sharing::Kinds { .. } => false,
                    };
                    is_shown.then_some(Part { orbit, has_twists: !sharing.splits_twists() })
                };
                let parts = Vec::from_iter(sharings.iter().enumerate().filter_map(part));
                *known
                    .entry(parts)
                    .or_insert_with_key(|parts| puzzle.theory().values_at_most(puzzle, parts))
            };
            split.row_keys = split.row_keys.min(values(false));
            if split.blocks > 1.0 {
                split.blocks = split.blocks.min((values(true) / split.row_keys).ceil());
            } else {
                split.keep_fibres_of((states / split.row_keys).ceil());
            }
        }
        splits.retain(Split::fits);
        splits
    }

    /// The `split` with the symmetries that really keep its views, if it then fits. If the block lets
    /// more symmetries act on the column, a candidate with those comes second.
    fn candidates(&self, split: Split, sharings: Vec<Sharing>) -> Vec<Candidate> {
        let (puzzle, fields) = (self.puzzle, self.fields);
        let symmetries = if split.symmetry_order() > 1 { self.symmetries } else { &[] };
        let offsets = twist_offsets(puzzle, fields, &sharings, symmetries);
        let views = views(&puzzle.model, fields, &sharings, &offsets);
        let subgroup = |keeps: &dyn Fn(&Map) -> bool| match symmetries {
            [] => vec![0],
            _ => {
                puzzle.symmetry_group(false).subgroup(&Vec::from_iter(self.maps.iter().map(keeps)))
            }
        };
        let acts = |map: &Map| views.all().iter().all(|view| view.project(fields, map).is_some());
        let mut groups = vec![(subgroup(&acts), split.variants)];
        if groups[0].0.len() < symmetries.len() && sharings.contains(&Sharing::BlockAndTwists) {
            groups.push((subgroup(&|map| views.are_kept_by(fields, map)), split.blocks));
        }
        let candidate = |(group, variants): (Vec<usize>, f64)| {
            let workload = Workload { symmetry_order: group.len(), ..self.workload };
            let split = Split { workload, variants, ..split.clone() };
            let group = if group.len() > 1 { &group[..] } else { &[] };
            (split.fits() && views.fit()).then(|| Candidate {
                split,
                sharings: sharings.clone(),
                views: views.clone(),
                symmetries: group.iter().map(|&at| self.maps[at].clone()).collect(),
            })
        };
        groups.into_iter().filter_map(candidate).collect()
    }

    /// Every split that fits, with each of its groups of symmetries.
    #[cfg(test)]
    pub fn all(&self) -> Vec<Candidate> {
        let options = self.options();
        let candidates = |split: Split| self.candidates(split.clone(), options.of(&split));
        self.linked_splits(&options).into_iter().flat_map(candidates).collect()
    }
}
