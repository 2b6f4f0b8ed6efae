//! Chooses the distance filters of a goal, for each size.
//!
//! One filter shows the whole state, and so is blind to nothing. If the symmetries keep a labelling that some moves
//! leave as it is, a *coarse* filter of that labelling takes most of the room: it has fewer states at each distance,
//! and needs fewer look-ups. For the cube, that is the cube with three colours.

use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use strata_core::error::Result;
use strata_core::group::orbits;
use strata_core::machine::MIB;
use strata_pdb::abstraction::{
    FilterLayout, FilterPlan, FilterRows, Filters, MAX_LABELS, PointSpace, Trees,
};
use strata_pdb::{TableSet, Tables};

use super::choice::rows;
use super::labelling::Labelling;
use super::parts::{Part, Parts, groups};
use super::patterns::Ladder;
use super::points::Points;
use super::sample::Sample;

/// The sizes of the sets, in KiB. They are fixed, so that searches with different limits share them, and the large
/// ones leave room for building them below round limits.
const SIZES: [u64; 20] = [
    16,
    256,
    1 << 10,
    4 << 10,
    16 << 10,
    48 << 10,
    200 << 10,
    440 << 10,
    900 << 10,
    1840 << 10,
    2816 << 10,
    3760 << 10,
    5700 << 10,
    7600 << 10,
    11 << 20,
    15 << 20,
    22 << 20,
    30 << 20,
    60 << 20,
    120 << 20,
];

/// The labellings are compared for a filter of this size.
const TYPICAL_BYTES: f64 = (256 * MIB) as f64;

/// The filter of the whole state takes this share of a set with a coarse one, but less of a large set.
const WHOLE_SHARE: f64 = 0.25;
const WHOLE_SHARE_OF_LARGE: f64 = 0.08;
const LARGE_BYTES: f64 = (512 * MIB) as f64;

/// The keys of the rows should stay in the cache. With fewer rows than `ENOUGH_ROWS`, one row of a large filter
/// does not.
const MAX_ROW_KEYS: f64 = (1 << 18) as f64;
const MAX_ROWS: f64 = 8192.0;
const ENOUGH_ROWS: f64 = 2048.0;

/// The rows must divide the states by at least this share of the number of symmetries. Otherwise a pattern
/// database is better, since it is looked up under the others.
const MIN_SYMMETRY_SHARE: f64 = 0.2;

/// The most bits that a state sets in its word.
const MAX_BITS: u8 = 48;

/// A filter takes another layer only if that makes a search this much faster, since it takes far longer to build.
const MIN_GAIN: f64 = 1.7;

/// In a search: the time of a look-up, and that to make a node.
const LOOK_UP_NANOS: f64 = 9.0;
const NODE_NANOS: f64 = 10.0;

/// In the builder, for each column: the time to list a successor, and to enter a state. And the time to follow a
/// sequence from a row, and to clear and to store a byte.
const LIST_NANOS: f64 = 3.0;
const ENTER_NANOS: f64 = 0.17;
const SEQUENCE_NANOS: f64 = 15.0;
const BYTE_NANOS: f64 = 1.0;

/// The builder's lists may take this share of the size of its filter, or else `LEAST_LIST_BYTES`.
const LIST_SHARE: f64 = 1.0 / 24.0;
const LEAST_LIST_BYTES: f64 = (4 * MIB) as f64;

/// What is known of the abstract space of a labelling.
#[derive(Clone)]
struct Shown {
    labels: Vec<u16>,
    states: f64,
    /// The states within `depth` moves of the goal, and the factor by which each move adds to them.
    ball: f64,
    depth: i32,
    growth: f64,
    /// The look-ups of its first probe for each child.
    look_ups: f64,
    /// The number of slots that the rows leave open, and of all features.
    columns: f64,
    features: f64,
}

impl Shown {
    fn new(
        points: &Points,
        sample: &Sample,
        space: &PointSpace,
        labelling: &Labelling,
        of_rows: &Labelling,
    ) -> Self {
        let labels = labelling.of_points(points);
        let (ball, growth) = sample.ball(points, &labels);
        let neighbours = sample.neighbours(points, &labels) as f64 / space.moves.len() as f64;
        let count = |labelling: &Labelling, orbit: &super::points::Orbit| {
            orbit.letters.clone().filter(|&letter| labelling.label(letter) == letter).count()
        };
        let columns =
            points.orbits.iter().filter(|orbit| count(labelling, orbit) > count(of_rows, orbit));
        Self {
            labels,
            states: labelling.arrangements(points),
            ball,
            depth: sample.totals.len() as i32 - 1,
            // The idle moves slow the first layers most.
            growth: (growth.min(sample.growth()) * sample.growth().powi(2)).cbrt().max(1.1),
            look_ups: if space.inversion.is_some() { neighbours } else { 1.0 },
            columns: columns.map(|orbit| orbit.slots.len()).sum::<usize>() as f64,
            features: points
                .orbits
                .iter()
                .map(|orbit| orbit.slots.len() * count(labelling, orbit))
                .sum::<usize>() as f64,
        }
    }

    /// The share of all states that is within a `distance` of the goal.
    fn share(&self, distance: usize) -> f64 {
        -(-self.ball * self.growth.powi(distance as i32 - self.depth) / self.states).exp_m1()
    }
}

/// A filter with its estimates.
#[derive(Clone)]
struct Draft {
    plan: FilterPlan,
    /// For each distance, the share of far states that a probe lets pass.
    passes: Vec<f64>,
    look_ups: f64,
    build_nanos: f64,
    list_bytes: f64,
}

/// The rows, and the labellings of the filters.
#[derive(Clone)]
struct Design {
    group: Vec<usize>,
    row_labels: [Vec<u16>; 2],
    row_keys: f64,
    rows: f64,
    whole: Shown,
    coarse: Option<Shown>,
    moves: f64,
    /// The probes of each filter.
    sides: i32,
}

impl Design {
    /// The entries that a filter has for the states within a `distance`.
    fn entries(&self, shown: &Shown, distance: usize) -> f64 {
        (shown.share(distance) * shown.states * self.rows / self.row_keys).max(1.0)
    }

    /// The nodes and the time of an iteration, as shares of the sequences of its length.
    fn search(&self, drafts: &[Draft]) -> [f64; 2] {
        let (branching, top) =
            (self.whole.growth, drafts.iter().map(|draft| draft.passes.len()).max().unwrap_or(0));
        let mut parents = branching.powi(-(top as i32));
        let mut nodes = parents * branching / (branching - 1.0);
        let mut nanos = nodes * NODE_NANOS;
        for left in (0..top).rev() {
            let mut children = parents * branching;
            nodes += children;
            for (draft, pass) in
                drafts.iter().filter_map(|draft| Some((draft, draft.passes.get(left)?)))
            {
                nanos +=
                    children * LOOK_UP_NANOS * (draft.look_ups + pass * f64::from(self.sides - 1));
                children *= pass.powi(self.sides);
            }
            nanos += children * NODE_NANOS;
            parents = children;
        }
        [nodes, nanos]
    }

    /// The filter of so many `bytes` that makes a search fastest.
    fn draft(&self, shown: &Shown, bytes: f64) -> Draft {
        let fits = |&depth: &usize| {
            self.entries(shown, depth) <= 16.0 * bytes && shown.share(depth - 1) < 0.5
        };
        let deepest = (1..).take_while(fits).last().unwrap_or(1);
        let time = |draft: &Draft| self.search(std::slice::from_ref(draft))[1];
        let [shallow, deep] = [deepest - 1, deepest].map(|depth| {
            let choices = (1..=6).flat_map(|last| (1..=4).map(move |step| (last, step)));
            let drafts =
                choices.map(|(last, step)| self.with_bits(shown, bytes, depth, last, step));
            drafts.min_by(|a, b| time(a).total_cmp(&time(b))).expect("some choices")
        });
        self.with_builder(
            shown,
            if MIN_GAIN * time(&deep) < time(&shallow) { deep } else { shallow },
        )
    }

    /// The filter to some `depth`, whose states there set so many bits at `last`, and those before `step` more. Each
    /// earlier layer has far fewer states, so the steps grow.
    fn with_bits(&self, shown: &Shown, bytes: f64, depth: usize, last: u8, step: u8) -> Draft {
        let mut bits = vec![last];
        for step in (step..=4).chain(std::iter::repeat(4)).take(depth) {
            bits.insert(0, MAX_BITS.min(bits[0] + step));
        }
        let more =
            |distance: usize| f64::from(bits[distance] - bits.get(distance + 1).unwrap_or(&0));
        let set: f64 =
            (0..=depth).map(|distance| more(distance) * self.entries(shown, distance)).sum();
        let density = -(-set / (8.0 * bytes)).exp_m1();
        let pass = |(distance, &bits): (usize, &u8)| {
            shown.share(distance) + (1.0 - shown.share(distance)) * density.powi(bits.into())
        };
        let passes = bits.iter().enumerate().map(pass).collect();
        let plan =
            FilterPlan { labels: Vec::new(), bits, listed_depth: 0, words: (bytes / 8.0) as usize };
        Draft { plan, passes, look_ups: shown.look_ups, build_nanos: 0.0, list_bytes: 0.0 }
    }

    /// `draft` with the depth to which its builder should list the states.
    fn with_builder(&self, shown: &Shown, mut draft: Draft) -> Draft {
        let (depth, bytes) = (draft.passes.len() - 1, 8.0 * draft.plan.words as f64);
        let estimate = |listed: usize| {
            let sequences: f64 = (0..depth - listed)
                .map(|more| self.moves * self.whole.growth.powi(more as i32))
                .sum();
            let entries = self.entries(shown, listed);
            // Short lists go without tables of weights.
            let enter = ENTER_NANOS
                * shown.columns
                * if entries / self.rows * shown.columns < 8.0 * shown.features {
                    2.0
                } else {
                    1.0
                };
            let listing = entries / shown.growth * self.moves * LIST_NANOS * shown.columns;
            let nanos = listing
                + sequences * (self.rows * SEQUENCE_NANOS + entries * enter)
                + bytes * BYTE_NANOS;
            (listed, nanos, entries * shown.columns + sequences * shown.features * 6.0)
        };
        let room = (bytes * LIST_SHARE).max(LEAST_LIST_BYTES);
        let rank = |&(_, nanos, bytes): &(usize, f64, f64)| (bytes.max(room) as u64, nanos as u64);
        (draft.plan.listed_depth, draft.build_nanos, draft.list_bytes) =
            (0..=depth).map(estimate).min_by_key(rank).expect("a depth");
        draft.plan.labels.clone_from(&shown.labels);
        draft
    }

    /// The filters of a set of so many `bytes`.
    fn drafts(&self, bytes: f64) -> Vec<Draft> {
        let alone = vec![self.draft(&self.whole, bytes)];
        let Some(coarse) = &self.coarse else { return alone };
        let share = if bytes > LARGE_BYTES { WHOLE_SHARE_OF_LARGE } else { WHOLE_SHARE };
        let both =
            vec![self.draft(coarse, (1.0 - share) * bytes), self.draft(&self.whole, share * bytes)];
        if self.search(&both)[1] < self.search(&alone)[1] { both } else { alone }
    }
}

pub struct FilterLadder {
    space: PointSpace,
    design: Design,
    rows: OnceLock<Arc<FilterRows>>,
    drafts: [OnceLock<Vec<Draft>>; SIZES.len()],
    layouts: [OnceLock<Vec<Arc<FilterLayout>>>; SIZES.len()],
}

/// Two labellings for the rows, with the number of their keys and of their classes.
type RowChoice = ([Labelling; 2], f64, f64);

/// Those of the `parts` that make good rows for a filter that shows `labelling`.
fn best_rows(
    points: &Points,
    sample: &Sample,
    space: &PointSpace,
    parts: &Parts,
    labelling: &Labelling,
) -> Option<RowChoice> {
    let assess = |pair: [Labelling; 2]| {
        let (keys, both) =
            (pair[0].arrangements(points) * pair[1].arrangements(points), pair[0].join(&pair[1]));
        (keys <= MAX_ROW_KEYS && labelling.join(&both) == *labelling).then_some(())?;
        let symmetries = parts.group.iter().map(|&at| &space.symmetries[at].points[..]);
        let (order, keys) = (
            parts.group.len() / sample.idle(points, &both.of_points(points), symmetries),
            both.arrangements(points),
        );
        (rows(keys, order) <= MAX_ROWS).then(|| (pair, keys, rows(keys, order)))
    };
    let worth =
        |&(_, keys, rows): &RowChoice| keys / rows * (rows / ENOUGH_ROWS).min(1.0).powf(0.25);
    let best =
        |choices: Vec<RowChoice>| choices.into_iter().max_by(|a, b| worth(a).total_cmp(&worth(b)));
    let pair = |part: &Part| match part {
        Part::Single(one) => [one.clone(), Labelling::nothing(points)],
        Part::Pair(pair) => pair.clone(),
    };
    let first = best(parts.parts.iter().map(pair).filter_map(assess).collect())?;
    let second = |part: &Part| match part {
        Part::Single(one) => assess([first.0[0].join(&first.0[1]), one.clone()]),
        Part::Pair(_) => None,
    };
    if first.2 >= ENOUGH_ROWS || first.0[1] != Labelling::nothing(points) {
        return Some(first);
    }
    best(parts.parts.iter().filter_map(second).chain([first.clone()]).collect())
}

impl FilterLadder {
    /// `None` if a slot has too many labels, or no rows use most of the symmetries.
    pub fn new(points: &Points, sample: &Sample) -> Option<Self> {
        points.orbits.iter().all(|orbit| orbit.letters.len() <= MAX_LABELS).then_some(())?;
        let (space, whole) = (points.space(), Labelling::fixed_by(points, &[]));
        let names = points.renamings(&space);
        let time = |design: &Design| design.search(&design.drafts(TYPICAL_BYTES))[1];
        let of_group = |group: Vec<usize>| {
            let moves = orbits(space.moves.len(), &group, |&symmetry, by| {
                space.symmetries[symmetry].moves[by].into()
            });
            let powers = moves.iter().flat_map(|moves| {
                [1, 2].map(|power| Labelling::fixed_by_powers(points, moves, power))
            });
            let coarse = IndexSet::<_>::from_iter(powers).into_iter();
            let coarse = Vec::from_iter(coarse.filter(|labelling| {
                *labelling != whole && labelling.arrangements(points) > TYPICAL_BYTES
            }));
            let parts = Parts::new(points, &space, &names, group, &coarse);
            let design = |coarse: Option<Labelling>| {
                let (pair, row_keys, rows) =
                    best_rows(points, sample, &space, &parts, coarse.as_ref().unwrap_or(&whole))?;
                let shown = |labelling: &Labelling| {
                    Shown::new(points, sample, &space, labelling, &pair[0].join(&pair[1]))
                };
                Some(Design {
                    group: parts.group.clone(),
                    row_labels: pair.each_ref().map(|labelling| labelling.of_points(points)),
                    row_keys,
                    rows,
                    whole: shown(&whole),
                    coarse: coarse.as_ref().map(shown),
                    moves: space.moves.len() as f64,
                    sides: 1 + i32::from(space.inversion.is_some()),
                })
            };
            let designs = [None].into_iter().chain(coarse.into_iter().map(Some)).filter_map(design);
            designs.map(|design| (time(&design), design)).min_by(|a, b| a.0.total_cmp(&b.0))
        };
        // A smaller group is tried only if it might divide the states by more, and by enough.
        let (mut best, least) =
            (None::<(f64, Design)>, MIN_SYMMETRY_SHARE * space.symmetries.len() as f64);
        for group in groups(&space) {
            if best.as_ref().map_or(least, |(_, best)| least.max(best.row_keys / best.rows))
                < group.len() as f64
            {
                best = best.into_iter().chain(of_group(group)).min_by(|a, b| a.0.total_cmp(&b.0));
            }
        }
        let (rows, drafts, layouts) = Default::default();
        let (_, design) = best?;
        (design.row_keys / design.rows >= least).then_some(())?;
        Some(Self { design, space, rows, drafts, layouts })
    }

    fn drafts(&self, set: usize) -> &[Draft] {
        self.drafts[set].get_or_init(|| self.design.drafts((SIZES[set] << 10) as f64))
    }

    pub fn plans(&self, set: usize) -> impl Iterator<Item = FilterPlan> {
        self.drafts(set).iter().map(|draft| draft.plan.clone())
    }

    pub fn rows(&self) -> Result<&Arc<FilterRows>> {
        if self.rows.get().is_none() {
            let Design { row_labels, group, .. } = &self.design;
            let _ = self.rows.set(Arc::new(FilterRows::new(
                &self.space,
                row_labels.clone(),
                group.clone(),
            )?));
        }
        Ok(self.rows.get().expect("just set"))
    }

    fn layouts(&self, set: usize) -> Result<&[Arc<FilterLayout>]> {
        let rows = self.rows()?;
        let layout = |plan| Arc::new(FilterLayout::new(&self.space, Arc::clone(rows), plan));
        Ok(self.layouts[set].get_or_init(|| self.plans(set).map(layout).collect()))
    }
}

impl Ladder for FilterLadder {
    fn space(&self) -> &PointSpace {
        &self.space
    }

    fn choice_nanos(&self, _set: usize) -> f64 {
        0.0
    }

    fn table_set(&self, set: usize) -> Option<TableSet> {
        let (drafts, design) = (SIZES.get(set).map(|_| self.drafts(set))?, &self.design);
        let [nodes, nanos] = design.search(drafts);
        let bytes = (SIZES[set] << 10) + (4.0 * design.row_keys + 256.0 * design.rows) as u64;
        Some(TableSet {
            bytes,
            build_memory: bytes
                + drafts.iter().map(|draft| draft.list_bytes as u64).max().unwrap_or(0),
            build_nanos: drafts.iter().map(|draft| draft.build_nanos).sum(),
            strength: 1.0 / nodes,
            node_nanos: nanos / nodes,
        })
    }

    fn table_names(&self, set: usize) -> Result<Vec<String>> {
        Ok(self.layouts(set)?.iter().map(|layout| layout.name.clone()).collect())
    }

    fn open(&self, set: usize, tables: &Tables) -> Result<Arc<dyn Trees>> {
        let open = |layout: &Arc<FilterLayout>| {
            let table = tables.resident(&layout.name, layout.bytes(), &|threads, cancel| {
                layout.build(threads, cancel)
            })?;
            Ok((Arc::clone(layout), table))
        };
        let filters: Vec<_> = self.layouts(set)?.iter().map(open).collect::<Result<_>>()?;
        Ok(Arc::new(Filters::new(&self.space, &filters)))
    }
}
