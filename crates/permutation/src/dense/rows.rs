//! Permutation puzzles for the dense engine: one row for each class of reachable row keys (see
//! [`Decomposition`](super::decomposition::Decomposition)), and the edges between the rows.

use std::collections::BTreeSet;
use std::sync::Arc;

use strata_core::error::{Error, Result};
use strata_core::group::OrderedSet;
use strata_core::machine::Resources;
use strata_core::machine::cancel::CancelToken;
use strata_core::space::{
    DenseVectors, Edge, EdgeTable, Graph, Layout, RowMaps, RowSymmetry, Rows, Stabilisers,
};

use super::encoding::{StateClasses, StateEncoding, by_states};
use super::row_plan::{RowPlan, key_bytes};
use super::row_symmetry::canonicalise;
use crate::analysed::Analysed;
use crate::model::{Move, State, Value};

pub struct PermutationRows {
    plan: Arc<RowPlan>,
    row_keys: OrderedSet<Box<[Value]>>,
    table: EdgeTable,
    /// The size of each row's class. Empty without symmetry.
    weights: Vec<u16>,
    classes: Option<StateClasses>,
}

impl PermutationRows {
    /// `None` if rows would be mostly empty. That depends on the puzzle alone, and not on `resources`.
    pub fn new(
        plan: &Arc<RowPlan>,
        resources: Resources,
        cancel: &CancelToken,
    ) -> Result<Option<Self>> {
        let RowPlan { puzzle, decomposition, symmetries, .. } = &**plan;
        let (model, Some(most_rows)) = (&*puzzle.model, plan.most_rows()) else { return Ok(None) };
        let mut this = Self {
            plan: Arc::clone(plan),
            row_keys: OrderedSet::default(),
            table: EdgeTable::default(),
            weights: Vec::new(),
            classes: StateClasses::new(puzzle),
        };
        this.row_keys =
            puzzle.starts.iter().map(|start| this.least_row_key(start).0.into()).collect();
        let on_row_keys =
            |moves: &[Move]| moves.iter().map(|action| decomposition.on_row_keys(action)).collect();
        let inverses: Vec<Move> = on_row_keys(&plan.inverses);
        // The inverse moves alone reach every row key, unless forbidden states block the way in a
        // directed graph.
        let blocked = puzzle.moves.graph == Graph::Directed && !model.illegal.is_empty();
        let forward: Vec<Move> =
            if blocked { on_row_keys(&puzzle.moves.actions) } else { Vec::new() };
        while this.table.spans.len() < this.row_keys.len() {
            if this.table.spans.len().is_multiple_of(1 << 12) {
                cancel.check()?;
            }
            this.expand_next_row(&inverses, &forward);
            if this.row_keys.len() > most_rows {
                return Ok(None);
            }
            if this.table_bytes() > resources.working_memory() {
                return Err(Error::OutOfResources(
                    "the dense engine needs a larger `memory()` for this puzzle".into(),
                ));
            }
        }
        this.sort();
        if !symmetries.is_empty() {
            let stabiliser = |key: &[Value]| canonicalise(model, symmetries, &mut key.to_vec()).1;
            this.weights = this
                .row_keys
                .iter()
                .map(|key| (symmetries.len() / stabiliser(key)) as u16)
                .collect();
        }
        Ok(Some(this))
    }

    /// The least row key of the class of `state`, and the number of a symmetry that gives it.
    fn least_row_key(&self, state: &[Value]) -> (State, usize) {
        let RowPlan { puzzle, decomposition, symmetries, .. } = &*self.plan;
        let mut row_key = decomposition.row_key(&puzzle.model, state);
        let (symmetry, _) = canonicalise(&puzzle.model, symmetries, &mut row_key);
        (row_key, symmetry)
    }

    /// Lists the incoming edges of the next unprocessed row, and adds the new row keys that it
    /// finds.
    fn expand_next_row(&mut self, inverses: &[Move], forward: &[Move]) {
        let RowPlan { puzzle, decomposition, symmetries, shuffles, .. } = &*self.plan;
        let (model, row_key) = (&*puzzle.model, self.row_keys[self.table.spans.len()].clone());
        let mut counts = [0; 3];
        let member = |&value: &Value| {
            let (class, _) = decomposition.class_of[model.split(value).0]?;
            counts[class] += 1;
            Some((class, counts[class] - 1))
        };
        let members: Vec<Option<(usize, usize)>> = row_key.iter().map(member).collect();

        let mut moved = State::new();
        for (at, action) in inverses.iter().chain(forward).enumerate() {
            model.apply_into(&row_key, action, &mut moved);
            if puzzle.is_blocked(&row_key, at % inverses.len())
                || model.illegal_slot(&moved).is_some()
            {
                continue;
            }
            let (symmetry, _) = canonicalise(model, symmetries, &mut moved);
            let known = self.row_keys.get_index_of(&moved[..]);
            let row = known.unwrap_or_else(|| self.row_keys.insert_full(moved[..].into()).0) as u32;
            if at < inverses.len() {
                let via =
                    symmetries.get(symmetry).map(|symmetry| &symmetry.on_row_keys.action.from);
                let source =
                    |slot: usize| action.from.image(via.map_or(slot, |via| via.image(slot)));
                let moved = (0..model.slots()).filter_map(|slot| members[source(slot)]);
                let mut shuffle = shuffles.renamed(shuffles.shuffle_of_move(moved), symmetry);
                if decomposition.words.len() > 1 {
                    shuffle = shuffle.with_word_map(at * self.plan.symmetry_order() + symmetry);
                }
                self.table.edges.push(Edge { row, shuffle });
            }
        }
        self.table.end_row();
    }

    /// Sorts the rows by row key, with the last slot most significant. In many puzzles the moves
    /// mostly change the first slots, so that edges then lead to rows that are near in memory.
    fn sort(&mut self) {
        let mut order: Vec<usize> = (0..self.row_keys.len()).collect();
        let compare = |a: &[Value], b: &[Value]| a.iter().rev().cmp(b.iter().rev());
        order.sort_unstable_by(|&a, &b| compare(&self.row_keys[a], &self.row_keys[b]));
        let mut renumbered = vec![0; order.len()];
        (0..).zip(&order).for_each(|(new, &old)| renumbered[old] = new);
        self.table.edges.iter_mut().for_each(|edge| edge.row = renumbered[edge.row as usize]);
        self.table.spans = order.iter().map(|&old| self.table.spans[old].clone()).collect();
        self.row_keys.sort_unstable_by(|a, b| compare(a, b));
    }

    fn row_bits(&self) -> u64 {
        64 * self.plan.shuffles.row_words() as u64
    }

    /// The images of `state` under all symmetries.
    fn images(&self, state: &[Value]) -> impl Iterator<Item = State> {
        let RowPlan { puzzle, symmetries, .. } = &*self.plan;
        symmetries.iter().map(move |symmetry| symmetry.on_states.apply(&puzzle.model, state))
    }
}

impl Rows for PermutationRows {
    fn layout(&self) -> Layout {
        let (rows, row_words) = (self.row_keys.len() as u64, self.plan.shuffles.row_words() as u64);
        Layout { rows: [rows; 2], row_words, bipartite: false }
    }

    fn row_maps(&self) -> RowMaps<'_> {
        RowMaps::Shuffles(&self.plan.shuffles)
    }

    fn starts(&self) -> Vec<u64> {
        self.puzzle()
            .starts
            .iter()
            .map(|start| self.bit(start).expect("made from the starts"))
            .collect()
    }

    fn edges(&self, _side: usize, row: u32, out: &mut Vec<Edge>) {
        out.extend_from_slice(self.table.of(row as usize));
    }

    fn edge_table(&self, _side: usize) -> Option<&EdgeTable> {
        Some(&self.table)
    }

    fn most_edges(&self) -> usize {
        self.plan.inverses.len()
    }

    fn describe(&self, _side: usize, bit: u64) -> String {
        self.puzzle().write(&self.state(bit))
    }

    fn vectors(&self) -> Option<&dyn DenseVectors> {
        Some(self)
    }

    fn symmetry(&self) -> Option<&dyn RowSymmetry> {
        if self.weights.is_empty() { None } else { Some(self) }
    }

    fn stabilisers(&self) -> Option<&dyn Stabilisers> {
        self.as_stabilisers()
    }

    fn table_bytes(&self) -> u64 {
        (self.row_keys.len() * key_bytes(self.puzzle())) as u64
            + self.table.bytes()
            + self.plan.shuffles.bytes()
    }
}

impl RowSymmetry for PermutationRows {
    fn order(&self) -> usize {
        self.plan.symmetry_order()
    }

    fn weights(&self, _side: usize) -> &[u16] {
        &self.weights
    }

    fn describe_class(&self, _side: usize, bit: u64) -> Vec<String> {
        self.images(&self.state(bit)).map(|image| self.puzzle().write(&image)).collect()
    }
}

by_states!(PermutationRows);

impl StateEncoding for PermutationRows {
    fn puzzle(&self) -> &Analysed {
        &self.plan.puzzle
    }

    fn bit(&self, state: &[Value]) -> Option<u64> {
        let RowPlan { puzzle, decomposition, symmetries, shuffles, .. } = &*self.plan;
        let (row_key, symmetry) = self.least_row_key(state);
        let row = self.row_keys.get_index_of(&row_key[..])? as u64;
        let image =
            (symmetry > 0).then(|| symmetries[symmetry].on_states.apply(&puzzle.model, state));
        let state = image.as_deref().unwrap_or(state);
        let word =
            decomposition.words.get_index_of(&decomposition.twists_of(&puzzle.model, state))?
                as u64;
        let orders = decomposition.orders(puzzle, state)?;
        Some(row * self.row_bits() + 64 * word + shuffles.bit([&orders[0], &orders[1], &orders[2]]))
    }

    fn state(&self, bit: u64) -> State {
        let RowPlan { puzzle, decomposition, shuffles, .. } = &*self.plan;
        let (row_key, bit) =
            (&self.row_keys[(bit / self.row_bits()) as usize], bit % self.row_bits());
        let word = if decomposition.words.len() > 1 { shuffles.word_of(bit) } else { 0 };
        decomposition.compose(puzzle, row_key, shuffles.orders(bit - 64 * word as u64), word)
    }

    fn other_states(&self, state: &[Value]) -> Vec<State> {
        if self.weights.is_empty() {
            return Vec::new();
        }
        let row_key =
            |state: &[Value]| self.plan.decomposition.row_key(&self.puzzle().model, state);
        let mut seen = BTreeSet::from([row_key(state)]);
        self.images(state).filter(|image| seen.insert(row_key(image))).collect()
    }

    fn classes(&self) -> Option<&StateClasses> {
        self.classes.as_ref()
    }

    /// What fixes a state also fixes its row key.
    fn has_trivial_stabilisers(&self, row: usize) -> Option<bool> {
        let is_free = self
            .weights
            .get(row)
            .is_none_or(|&weight| usize::from(weight) == self.plan.symmetry_order());
        self.plan.reduces_by_counted_group().then_some(is_free)
    }
}
