//! The symmetries by which rows of piece orders are reduced, and the classes of pieces that they keep.

use std::collections::HashMap;

use strata_core::group::OrderedSet;
use strata_core::rank::shuffle::{BLOCKS, Renaming};
use strata_kit::piece_classes::{Names, PieceClasses};

use super::decomposition::{Decomposition, MAX_MAP_WORDS};
use super::twins::ParityRule;
use crate::analysed::Analysed;
use crate::model::{Model, State, Symmetry, Value};

/// Limits on the search for the best subgroup: its order, and the generators that are tried.
const MAX_ORDER: usize = 128;
const MAX_TRIALS: usize = 64;

/// The tables of the rows are in memory even if the arrays are not. So a larger group is worth smaller
/// classes only up to this many rows.
const MANY_ROWS: f64 = (1 << 25) as f64;

/// One symmetry, and what it does to each part of a decomposed state.
pub struct RowSymmetry {
    pub on_states: Symmetry,
    pub on_row_keys: Symmetry,
    pub renaming: Renaming,
}

impl RowSymmetry {
    /// For each word of a block, the word that it becomes.
    pub fn word_map(&self, puzzle: &Analysed, decomposition: &Decomposition) -> Vec<u32> {
        let (model, start) = (&*puzzle.model, &puzzle.starts[0]);
        let (row_key, orders) =
            (decomposition.row_key(model, start), decomposition.orders(puzzle, start));
        let image = |word: usize| {
            let state =
                decomposition.compose(puzzle, &row_key, orders.clone().expect("a start"), word);
            let twists = decomposition.twists_of(model, &self.on_states.apply(model, &state));
            decomposition.words.get_index_of(&twists).expect("the starts are symmetric") as u32
        };
        (0..decomposition.words.len()).map(image).collect()
    }
}

/// Gives `decomposition` the classes and twins with which the rows take the least space, and returns
/// their symmetries. The identity comes first, and the list is empty if there is no other.
/// The puzzle has at most so many `states`, and `row_bytes` is what a row takes beside its bits.
pub fn reduce(
    puzzle: &Analysed,
    decomposition: &mut Decomposition,
    states: f64,
    row_bytes: usize,
) -> Vec<RowSymmetry> {
    let (model, mut chooser) =
        (&*puzzle.model, Chooser { puzzle, states, row_bytes, rules: HashMap::new() });
    let mut best = chooser.choice(decomposition, &[]).expect("no symmetry is too many");
    let mut chosen: Vec<&Symmetry> = Vec::new();
    if puzzle.may_use_symmetry() {
        let group = puzzle.symmetry_group(false);
        let keeps_words = |symmetry| keeps_words(model, decomposition, symmetry);
        let allowed = Vec::from_iter(group.elements.iter().map(keeps_words));
        group.grow_subgroup(&allowed, (MAX_ORDER, MAX_TRIALS), |numbers| {
            let symmetries = Vec::from_iter(numbers.iter().map(|&at| &group.elements[at]));
            let found = chooser.choice(decomposition, &symmetries);
            let better = found
                .filter(|found| found.bytes < best.bytes && found.rows <= best.rows.max(MANY_ROWS));
            better.map(|better| (best, chosen) = (better, symmetries)).is_some()
        });
    }
    *decomposition = best.decomposition;
    let on_parts = |symmetry: &Symmetry| RowSymmetry {
        on_row_keys: Symmetry {
            action: decomposition.on_row_keys(&symmetry.action),
            names: key_names(model, decomposition, symmetry).expect("checked when it was chosen"),
        },
        renaming: decomposition.classes.renaming(&kind_names(model, symmetry)),
        on_states: symmetry.clone(),
    };
    chosen.into_iter().map(on_parts).collect()
}

/// Replaces `row_key` by its least image, with the last slot most significant. Returns the first
/// symmetry that gives it, and how many do.
pub fn canonicalise(
    model: &Model,
    symmetries: &[RowSymmetry],
    row_key: &mut State,
) -> (usize, usize) {
    let Some((_identity, others)) = symmetries.split_first() else { return (0, 1) };
    let (original, mut first, mut ties) = (row_key.clone(), 0, 1);
    for (at, RowSymmetry { on_row_keys, .. }) in (1..).zip(others) {
        let order = on_row_keys.image(model, &original).rev().cmp(row_key.iter().rev().copied());
        if order.is_lt() {
            row_key.clear();
            row_key.extend(on_row_keys.image(model, &original));
            (first, ties) = (at, 0);
        }
        ties += usize::from(order.is_le());
    }
    (first, ties)
}

struct Chooser<'a> {
    puzzle: &'a Analysed,
    states: f64,
    row_bytes: usize,
    /// The parity rule for each kind that has been a twin.
    rules: HashMap<usize, Option<ParityRule>>,
}

struct Choice {
    decomposition: Decomposition,
    /// Estimates, which are good for comparing choices.
    rows: f64,
    bytes: f64,
}

impl Chooser<'_> {
    /// The decomposition that a group of `symmetries` keeps, unless it would need too many maps.
    fn choice(&mut self, plain: &Decomposition, symmetries: &[&Symmetry]) -> Option<Choice> {
        let (model, order) = (&*self.puzzle.model, symmetries.len().max(1));
        let names = Vec::from_iter(symmetries.iter().map(|symmetry| kind_names(model, symmetry)));
        let classes = plain.classes_under(&names);
        let rule = classes.possible_twins(&names).and_then(|[kind, _]| {
            self.rules.entry(kind).or_insert_with(|| ParityRule::find(self.puzzle, kind)).clone()
        });
        let mut decomposition = plain.clone();
        decomposition.set_classes(classes, rule);

        let (classes, words) = (decomposition.classes.classes(), decomposition.words.len());
        let word_names = names.iter().map(|names| decomposition.classes.renaming(names)[2].clone());
        let word_maps = self.puzzle.moves.actions.len() * order;
        let fits = OrderedSet::from_iter(word_names).len() <= classes.most_renamings()
            && (words == 1
                || order == 1
                || word_maps < u16::MAX.into() && word_maps * words <= 4 * MAX_MAP_WORDS)
            && symmetries
                .iter()
                .all(|symmetry| key_names(model, &decomposition, symmetry).is_some());
        let row_words = classes.row_words().max(BLOCKS * words);
        let rows = self.states / (orders(&decomposition.classes) * (words * order) as f64);
        fits.then_some(Choice {
            decomposition,
            rows,
            bytes: rows * (16 * row_words + self.row_bytes) as f64,
        })
    }
}

/// How many orders the pieces of the classes have together.
fn orders(classes: &PieceClasses) -> f64 {
    classes.pieces.iter().flat_map(|class| 1..=class.len() as u32).map(f64::from).product()
}

fn kind_names(model: &Model, symmetry: &Symmetry) -> Names {
    model.kinds.iter().map(|kind| model.split(symmetry.names[usize::from(kind.first)]).0).collect()
}

/// Whether `symmetry` changes the twists that select the word in a way that no piece affects.
fn keeps_words(model: &Model, decomposition: &Decomposition, symmetry: &Symmetry) -> bool {
    let mut images = HashMap::new();
    (0..).zip(&symmetry.names).all(|(value, &name)| {
        let ((kind, twist), (new_kind, new_twist)) = (model.split(value), model.split(name));
        let in_word = decomposition.has_word_twists(model, kind);
        in_word == decomposition.has_word_twists(model, new_kind)
            && (!in_word
                || *images.entry((model.kinds[kind].set, twist)).or_insert(new_twist) == new_twist)
    })
}

/// The renaming that `symmetry` makes in row keys, if those determine it.
fn key_names(
    model: &Model,
    decomposition: &Decomposition,
    symmetry: &Symmetry,
) -> Option<Vec<Value>> {
    let shown = |value: Value| decomposition.key_value(model, value);
    let names = Vec::from_iter(symmetry.names.iter().map(|&name| shown(name)));
    (0..)
        .zip(&names)
        .all(|(value, &name)| names[usize::from(shown(value))] == name)
        .then_some(names)
}
