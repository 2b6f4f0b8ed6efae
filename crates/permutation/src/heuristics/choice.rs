//! Chooses the abstraction for a table of a given size.
//!
//! Parts are added in random orders until the table is full. The drafts that tell the most states apart
//! are then compared by the nodes that a search would generate, after Korf, Reid and Edelkamp. The
//! choice depends only on the puzzle and the size, so a later search finds the table in the cache.

use std::cmp::Reverse;

use indexmap::IndexMap;
use strata_pdb::abstraction::{Abstraction, MAX_COORDINATE, MAX_IMAGES, PointSpace, table_bytes};

use super::labelling::Labelling;
use super::parts::{Part, Parts};
use super::points::Points;
use super::sample::Sample;

/// The most row keys, and the most entries in a row.
const MAX_ROW_KEYS: f64 = (1 << 22) as f64;
const MAX_COLUMNS: f64 = 5e6;

/// A part is added only if the abstract states grow by at least this power of the table's growth.
const MIN_EFFICIENCY: f64 = 0.75;

/// Move tables of this size would cost as much time as a table of twice the size saves.
const CACHE_BYTES: f64 = 3e7;

/// More moves than this share that a look-up ignores make it no more useful.
const MAX_IDLE_SHARE: f64 = 1.0 / 3.0;

/// More look-ups than this are too alike to prune more.
const MAX_INDEPENDENT_LOOKUPS: usize = 6;

/// What a table may take, and how hard to look for the best.
#[derive(Clone, Copy)]
pub struct Budget {
    pub bytes: u64,
    pub entry_bits: u32,
    /// For each group: how many drafts are made, and how many of them are compared.
    pub drafts: usize,
    pub finalists: usize,
}

#[derive(Clone)]
pub struct Choice {
    pub abstraction: Abstraction,
    /// Estimates of the table's size, and of the memory of its move tables.
    pub bytes: f64,
    pub overhead: f64,
    pub strength: f64,
    /// Whether it tells all states apart.
    pub is_complete: bool,
}

#[derive(Clone)]
struct Draft {
    coordinates: [Labelling; 4],
    sizes: [f64; 4],
    whole: Labelling,
    states: f64,
    /// Whether the group acts on the first two coordinates only together.
    has_pair: bool,
}

pub struct Chooser {
    pub space: PointSpace,
    /// What each symmetry does to the letters.
    names: Vec<Vec<u16>>,
    parts: Vec<Parts>,
}

/// The rows that so many `keys` make under a group. Classes with a stabiliser are smaller, and so more.
pub fn rows(keys: f64, order: usize) -> f64 {
    (keys / order as f64 + 2.0 * keys.sqrt()).min(keys)
}

fn bytes([a, b, c, d]: [f64; 4], order: usize, entry_bits: u32) -> f64 {
    table_bytes(rows(a * b, order), [c.min(d), c.max(d)], entry_bits)
}

impl Chooser {
    pub fn new(points: &Points) -> Self {
        let space = points.space();
        let names = points.renamings(&space);
        Self { parts: Parts::of_all_groups(points, &space, &names), space, names }
    }

    pub fn choose(&self, points: &Points, sample: &Sample, budget: Budget) -> Choice {
        let nothing = Labelling::nothing(points);
        let empty = Draft {
            coordinates: [(); 4].map(|()| nothing.clone()),
            sizes: [1.0; 4],
            whole: nothing,
            states: 1.0,
            has_pair: false,
        };
        let mut best = self.assess(points, sample, &empty, &[0], budget);
        let mut random = fastrand::Rng::with_seed(0);
        for Parts { group, parts } in &self.parts {
            let mut order: Vec<&Part> = parts.iter().collect();
            let mut drafts: IndexMap<Labelling, Draft> = IndexMap::new();
            let pairs = Vec::from_iter(parts.iter().filter(|part| matches!(part, Part::Pair(_))));
            for number in 0..budget.drafts {
                random.shuffle(&mut order);
                // A pair has room only in an empty draft.
                let first = pairs.iter().cycle().nth(number / 2).filter(|_| number % 2 == 1);
                let add = |draft: Draft, part: &&Part| {
                    self.with(points, &draft, part, group.len(), budget).unwrap_or(draft)
                };
                let draft = self.rearranged(
                    first.into_iter().chain(&order).fold(empty.clone(), add),
                    group.len(),
                    budget,
                );
                let cost = |draft: &Draft| self.cost(draft.sizes, group.len(), budget);
                if drafts.get(&draft.whole).is_none_or(|known| cost(&draft) < cost(known)) {
                    drafts.insert(draft.whole.clone(), draft);
                }
            }
            drafts.sort_by_cached_key(|whole, draft| {
                Reverse((draft.states / self.kept_share(points, whole)) as u64)
            });
            for draft in drafts.values().take(budget.finalists) {
                let choice = self.assess(points, sample, draft, group, budget);
                if choice.strength > best.strength && choice.bytes <= budget.bytes as f64 {
                    best = choice;
                }
            }
        }
        best
    }

    /// The memory beside the table: the classes of the row keys, and the tables of the coordinates.
    fn overhead(&self, sizes @ [a, b, c, d]: [f64; 4], order: usize) -> f64 {
        let moves = self.space.moves.len() as f64;
        4.0 * a * b
            + (4.0 + 2.0 * order as f64) * rows(a * b, order)
            + sizes.iter().sum::<f64>() * (6.0 * moves + 64.0)
            + (c + d) * 4.0 * order as f64
    }

    /// What is kept small among equal abstractions. The move tables count extra, since they should
    /// stay in the cache, and short rows are slow to build.
    fn cost(&self, sizes @ [a, b, ..]: [f64; 4], order: usize, budget: Budget) -> f64 {
        let for_rows = 16.0 * self.space.moves.len() as f64 * rows(a * b, order);
        bytes(sizes, order, budget.entry_bits)
            + for_rows
            + self.overhead(sizes, order) * (8.0 + budget.bytes as f64 / CACHE_BYTES)
    }

    fn fits(&self, sizes: [f64; 4], order: usize, budget: Budget) -> bool {
        sizes.iter().all(|&size| size <= MAX_COORDINATE as f64)
            && sizes[0] * sizes[1] <= MAX_ROW_KEYS
            && sizes[2] * sizes[3] <= MAX_COLUMNS
            && bytes(sizes, order, budget.entry_bits) <= budget.bytes as f64
            && self.overhead(sizes, order) <= 4.0 * budget.bytes as f64
    }

    /// `draft` with the cheapest choice of the coordinates that select the row.
    fn rearranged(&self, draft: Draft, order: usize, budget: Budget) -> Draft {
        const CHOICES: [[usize; 4]; 6] =
            [[0, 1, 2, 3], [0, 2, 1, 3], [0, 3, 1, 2], [1, 2, 0, 3], [1, 3, 0, 2], [2, 3, 0, 1]];
        let sizes = |places: &[usize; 4]| places.map(|at| draft.sizes[at]);
        let cost = |places: &[usize; 4]| self.cost(sizes(places), order, budget);
        let allowed = CHOICES
            .into_iter()
            .filter(|places| !draft.has_pair && self.fits(sizes(places), order, budget));
        let best = allowed.min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(CHOICES[0]);
        Draft {
            coordinates: best.map(|at| draft.coordinates[at].clone()),
            sizes: sizes(&best),
            ..draft
        }
    }

    /// `draft` with one more part, in the coordinate where that costs least, if it is worth its room.
    fn with(
        &self,
        points: &Points,
        draft: &Draft,
        part: &Part,
        order: usize,
        budget: Budget,
    ) -> Option<Draft> {
        let (whole, places): (Labelling, Vec<Vec<(usize, &Labelling)>>) = match part {
            Part::Single(one) => {
                (draft.whole.join(one), (0..4).map(|at| vec![(at, one)]).collect())
            }
            Part::Pair([a, b]) => (draft.whole.join(a).join(b), vec![vec![(0, a), (1, b)]]),
        };
        let states = whole.arrangements(points);
        let least_bytes = states / order as f64 * f64::from(budget.entry_bits) / 8.0;
        if states <= draft.states || least_bytes > budget.bytes as f64 {
            return None;
        }
        let placed = |place: Vec<(usize, &Labelling)>| {
            let (mut sizes, mut changed) = (draft.sizes, Vec::new());
            for (at, labelling) in place {
                let joined = draft.coordinates[at].join(labelling);
                sizes[at] = joined.arrangements(points);
                changed.push((at, joined));
            }
            let growth = sizes.iter().product::<f64>() / draft.sizes.iter().product::<f64>();
            let fits = self.fits(sizes, order, budget)
                && states / draft.states >= growth.powf(MIN_EFFICIENCY);
            fits.then_some((sizes, changed))
        };
        // What matters is the cost once the table is full.
        let cost = |sizes: [f64; 4]| {
            let waste = sizes.iter().product::<f64>() / states;
            self.cost(sizes, order, budget) + waste * budget.bytes as f64
        };
        let (sizes, changed) =
            places.into_iter().filter_map(placed).min_by(|a, b| cost(a.0).total_cmp(&cost(b.0)))?;
        let mut coordinates = draft.coordinates.clone();
        changed.into_iter().for_each(|(at, joined)| coordinates[at] = joined);
        Some(Draft {
            coordinates,
            sizes,
            whole,
            states,
            has_pair: draft.has_pair || matches!(part, Part::Pair(_)),
        })
    }

    /// The symmetries under which a state is looked up: each shows the most that the earlier ones do
    /// not. Also returns the number of arrangements of what they show together.
    fn images(&self, points: &Points, whole: &Labelling) -> (Vec<usize>, Labelling) {
        let mut others: IndexMap<Labelling, usize> = IndexMap::new();
        for (at, names) in
            self.names.iter().enumerate().filter(|(_, names)| !whole.is_kept_by(names))
        {
            others.entry(whole.after(points, names)).or_insert(at);
        }
        let (mut images, mut shown) = (vec![0], whole.clone());
        while images.len() < MAX_IMAGES && !others.is_empty() {
            let gains = others.keys().map(|other| shown.join(other).arrangements(points));
            let best =
                gains.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |best| best.0);
            let (labelling, image) = others.swap_remove_index(best).expect("one of them");
            shown = shown.join(&labelling);
            images.push(image);
        }
        (images, shown)
    }

    /// About the share of the nodes that is left, since a bound with no move to spare rules out those
    /// that do nothing to the abstract goal.
    fn kept_share(&self, points: &Points, whole: &Labelling) -> f64 {
        let moves = 0..self.space.moves.len();
        let idle =
            moves.clone().filter(|&by| whole.is_fixed_by(points, &self.space.goal, by)).count();
        let kept = 1.0 - (idle as f64 / moves.len().max(1) as f64).min(MAX_IDLE_SHARE);
        kept.powi(if self.space.inversion.is_some() && !whole.is_normal(points) { 3 } else { 1 })
    }

    fn assess(
        &self,
        points: &Points,
        sample: &Sample,
        draft: &Draft,
        group: &[usize],
        budget: Budget,
    ) -> Choice {
        let Draft { mut coordinates, mut sizes, whole, states, .. } = draft.clone();
        if sizes[2] > sizes[3] {
            coordinates.swap(2, 3);
            sizes.swap(2, 3);
        }
        let (images, shown) = self.images(points, &whole);
        let has_inverse = self.space.inversion.is_some() && !whole.is_normal(points);
        let lookups = (images.len() << u32::from(has_inverse)).min(MAX_INDEPENDENT_LOOKUPS);

        // The share of all states that is within k moves of the goal under one look-up, and under all.
        let (ball, growth) = sample.ball(points, &whole.of_points(points));
        let (depth, branching) = (sample.totals.len() as i32 - 1, sample.growth().max(1.1));
        let (all_states, whole_ball) =
            (shown.arrangements(points), sample.totals[depth as usize] as f64);
        let share = |ball: f64, growth: f64, states: f64, k: i32| {
            -(-ball * growth.max(1.1).powi(k - depth) / states).exp_m1()
        };
        let nodes = |k: i32| {
            let by_chance = share(ball, growth, states, k).powi(lookups as i32);
            by_chance.max(share(whole_ball, growth, all_states, k)) * branching.powi(-k)
        };

        let row_labels = coordinates[0].join(&coordinates[1]).of_points(points);
        let symmetries = group.iter().map(|&at| &self.space.symmetries[at].points[..]);
        let order = group.len() / sample.idle(points, &row_labels, symmetries);
        Choice {
            bytes: bytes(sizes, order, budget.entry_bits),
            overhead: self.overhead(sizes, order),
            strength: 1.0 / (0..100).map(nodes).sum::<f64>() / self.kept_share(points, &whole),
            is_complete: whole == Labelling::fixed_by(points, &[]),
            abstraction: Abstraction {
                labels: coordinates.map(|labelling| labelling.of_points(points)),
                symmetries: group.to_vec(),
                images,
                entry_bits: budget.entry_bits,
            },
        }
    }
}
