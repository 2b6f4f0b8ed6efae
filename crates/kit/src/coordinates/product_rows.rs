//! The rows of a product once they are listed, and the way between their bits and their states.

use std::collections::BTreeSet;
use std::sync::Arc;

use strata_core::bits::set_bits;
use strata_core::error::Result;
use strata_core::machine::cpu::Isa;
use strata_core::machine::threads;
use strata_core::rank::shuffle::Shuffle;
use strata_core::space::{
    DenseVectors, Edge, EdgeTable, Layout, Matching, RowCounter, RowMaps, RowSymmetry, Rows,
    Stabilisers, StartRows, ValueMask, Wide,
};

use super::columns::Columns;
use super::composer::Composer;
use super::fibres::Fibres;
use super::pull_maps::PullMaps;
use super::row_classes::{NO_EDGE, RowClasses};
use super::row_filter::{RowFilter, RowTest, StartSet};
use super::{
    ClassGroup, Coordinates, FORBIDDEN, LeastImage, Map, MoveNotation, Values, View, Views,
};

/// The rows whose states a thread counts at a time.
const TASK_ROWS: usize = 1 << 10;

/// The blocks or the columns: all their values, and which of them each row has.
pub struct Axis {
    pub values: Columns,
    pub fibres: Fibres,
}

impl Axis {
    fn values_at(&self, row: usize, place: u64) -> Values {
        self.values.values(self.fibres.column(row, place as usize))
    }

    fn place_of(&self, row: usize, key: Wide<4>) -> Option<u64> {
        Some(self.fibres.place_in(row, self.values.column_of(key)?)? as u64)
    }
}

pub struct ProductRows {
    pub space: Coordinates,
    pub views: Views,
    pub composer: Composer,
    pub notation: Arc<dyn MoveNotation>,
    /// The group under which classes are counted, if they are.
    pub class_group: Option<ClassGroup>,
    pub start_set: Option<StartSet>,
    pub rows: RowClasses,
    pub blocks: Axis,
    pub columns: Axis,
    pub pulls: PullMaps,
    /// The action on row keys of the symmetries that reduce the rows, and of those of `class_group`.
    pub least: Option<LeastImage>,
    pub row_group: Option<LeastImage>,
    pub has_opposite_edges: bool,
    pub is_reversible: bool,
    pub table_bytes: u64,
}

impl ProductRows {
    fn row_bits(&self) -> u64 {
        64 * self.pulls.maps.row_words() as u64
    }

    fn block_bits(&self) -> u64 {
        64 * self.pulls.maps.block_words() as u64
    }

    fn row_key(&self, row: usize) -> Values {
        self.views.row.fields().unpack_words(self.rows.key(row))
    }

    fn state(&self, bit: u64) -> Values {
        self.state_in(&self.row_key((bit / self.row_bits()) as usize), bit)
    }

    /// The state of a `bit` whose row has this key.
    fn state_in(&self, row_key: &[u32], bit: u64) -> Values {
        let (row, place) = ((bit / self.row_bits()) as usize, bit % self.row_bits());
        let block = self.blocks.values_at(row, place / self.block_bits());
        self.composer.compose([
            row_key,
            &block,
            &self.columns.values_at(row, place % self.block_bits()),
        ])
    }

    fn packed_row_key(&self, state: &[u32]) -> Wide<4> {
        self.views.row.key(&self.space.fields, state)
    }

    /// The bit of a state whose row key is the least of its class.
    fn bit(&self, state: &[u32]) -> Option<u64> {
        self.bit_in(self.packed_row_key(state), state)
    }

    fn bit_in(&self, row_key: Wide<4>, state: &[u32]) -> Option<u64> {
        let row = self.rows.row_of(&bytemuck::cast::<_, [u64; 4]>(row_key))?;
        let block = self.blocks.place_of(row, self.views.block.key(&self.space.fields, state))?;
        let column =
            self.columns.place_of(row, self.views.column.key(&self.space.fields, state))?;
        Some(row as u64 * self.row_bits() + block * self.block_bits() + column)
    }

    /// For each other row key of the class of that of `state`, one symmetry that leads there.
    fn transversal(&self, state: &[u32]) -> Vec<&Map> {
        let mut seen = BTreeSet::from([self.packed_row_key(state)]);
        let is_new = |symmetry: &&Map| {
            let image: Values = symmetry.image(&self.space.fields, state).collect();
            seen.insert(self.packed_row_key(&image))
        };
        self.space.symmetries.iter().filter(is_new).collect()
    }

    /// How many states the bits of all rows stand for. Some of those may be out of reach.
    fn states_of_bits(&self, filter: &mut RowFilter, threads: usize) -> Result<u64> {
        let fields = &self.space.fields;
        let all = ValueMask::new(fields.len(), fields.codes(), |at| 0..fields.size(at) as usize);
        let (tests, filter) = ([filter.test(&all)], &*filter);
        let sums = threads::map(threads, (0..self.rows.len()).step_by(TASK_ROWS), |first| {
            let mut bits = vec![0; self.pulls.maps.row_words()];
            let states = |row: usize| {
                bits.fill(0);
                filter.select(&tests, (row, &self.row_key(row)), &mut bits);
                Isa::best().population(&bits) * u64::from(*self.rows.weights.get(row).unwrap_or(&1))
            };
            Ok((first..self.rows.len().min(first + TASK_ROWS)).map(states).sum::<u64>())
        })?;
        Ok(sums.iter().sum())
    }

    fn class_group(&self) -> &ClassGroup {
        self.class_group.as_ref().expect("classes are counted")
    }
}

impl Rows for ProductRows {
    fn layout(&self) -> Layout {
        let (rows, row_words) = (self.rows.len() as u64, self.pulls.maps.row_words() as u64);
        Layout { rows: [rows; 2], row_words, bipartite: false }
    }

    fn row_maps(&self) -> RowMaps<'_> {
        RowMaps::Columns(&self.pulls.maps)
    }

    /// The starts are closed under symmetry, so each class of them has members in a stored row.
    fn starts(&self) -> Vec<u64> {
        self.space.starts.iter().filter_map(|start| self.bit(start)).collect()
    }

    fn start_rows(&self, threads: usize) -> Result<Option<StartRows<'_>>> {
        let Some(StartSet { masks, states, is_reachable }) = &self.start_set else {
            return Ok(None);
        };
        let mut filter = RowFilter::new(self);
        let are_all_reachable = self.states_of_bits(&mut filter, threads)? == *states;
        let tests = Vec::from_iter(masks.iter().map(|mask| filter.test(mask)));
        Ok(Some(Box::new(move |row, bits| {
            let (key, first) = (self.row_key(row), row * bits.len());
            filter.select(&tests, (row, &key), bits);
            for (at, word) in bits.iter_mut().enumerate().filter(|_| !are_all_reachable) {
                for bit in set_bits(first + at, &[*word]) {
                    *word ^= u64::from(!is_reachable(&self.state_in(&key, bit))) << (bit % 64);
                }
            }
        })))
    }

    fn edges(&self, _side: usize, row: u32, out: &mut Vec<Edge>) {
        let (edges, order) = (self.rows.edges(row as usize), self.space.symmetry_order());
        // Either the blocks or the columns have a single fibre.
        let fibre =
            self.blocks.fibres.of_row(row as usize) + self.columns.fibres.of_row(row as usize);
        let numbers = &self.pulls.numbers[fibre * edges.len() * order..];
        let unpack = |(at, &edge): (usize, &u32)| {
            let (row, symmetry) = self.rows.unpack(edge);
            Edge {
                row,
                shuffle: Shuffle { words: numbers[at * order + symmetry], ..Shuffle::default() },
            }
        };
        let edges = edges.iter().enumerate();
        if self.rows.lacks_edges {
            out.extend(edges.filter(|&(_, &edge)| edge != NO_EDGE).map(unpack));
        } else {
            out.extend(edges.map(unpack));
        }
    }

    fn edge_table(&self, _side: usize) -> Option<&EdgeTable> {
        None
    }

    fn most_edges(&self) -> usize {
        self.rows.edges(0).len()
    }

    fn describe(&self, _side: usize, bit: u64) -> String {
        self.notation.write(&self.state(bit))
    }

    fn vectors(&self) -> Option<&dyn DenseVectors> {
        Some(self)
    }

    fn table_bytes(&self) -> u64 {
        self.table_bytes
    }

    fn has_opposite_edges(&self) -> bool {
        self.has_opposite_edges
    }

    fn is_reversible(&self) -> bool {
        self.is_reversible
    }

    fn symmetry(&self) -> Option<&dyn RowSymmetry> {
        if self.space.symmetries.is_empty() { None } else { Some(self) }
    }

    fn stabilisers(&self) -> Option<&dyn Stabilisers> {
        if self.class_group.is_some() { Some(self) } else { None }
    }
}

impl DenseVectors for ProductRows {
    fn locate(&self, state: &[u32]) -> Option<(usize, u64)> {
        self.locate_all(state, state.len())[0]
    }

    fn locate_all(&self, states: &[u32], width: usize) -> Vec<Option<(usize, u64)>> {
        let fields = &self.space.fields;
        // The states that have coordinates: their places among all, their row keys, and those.
        let (mut places, mut row_keys, mut all) = (Vec::new(), Vec::new(), Values::new());
        for (place, state) in states.chunks(width).enumerate() {
            if let Some(state) = self.notation.coordinates(state) {
                places.push(place);
                row_keys.push(self.packed_row_key(&state));
                all.extend(state);
            }
        }
        let least = self.least.as_ref().map(|least| least.canonicalise(&mut row_keys));
        let (mut found, mut image) = (vec![None; states.len() / width], Values::new());
        for (at, mut state) in all.chunks(fields.len()).enumerate() {
            if let Some(least) = &least {
                let symmetry = &self.space.symmetries[usize::from(least[at].symmetry)];
                image.clear();
                image.extend(symmetry.image(fields, state));
                state = &image;
            }
            if !state.contains(&FORBIDDEN) {
                found[places[at]] = self.bit_in(row_keys[at], state).map(|bit| (0, bit));
            }
        }
        found
    }

    fn append_own_states(&self, _side: usize, bits: &[u64], out: &mut Vec<u32>) {
        out.extend(bits.iter().flat_map(|&bit| self.notation.vector(&self.state(bit))));
    }

    fn counter<'a>(&'a self, matching: &'a Matching) -> RowCounter<'a> {
        let mut filter = RowFilter::new(self);
        let images = matching.images.iter().map(|image| {
            let test = |mask| Some(filter.test(&self.notation.mask_of_coordinates(mask)?));
            image.masks()?.iter().map(test).collect()
        });
        let Some(images) = images.collect::<Option<Vec<Vec<RowTest>>>>() else {
            return self.counter_by_states(matching);
        };
        Box::new(move |row, bits| {
            let (key, mut selected) = (self.row_key(row), Vec::new());
            let count = |tests: &Vec<RowTest>| {
                selected.clear();
                selected.resize(bits.len(), 0);
                filter.select(tests, (row, &key), &mut selected);
                selected.iter_mut().zip(bits).for_each(|(word, other)| *word &= other);
                Isa::best().population(&selected)
            };
            images
                .iter()
                .filter(|tests| tests.iter().any(|test| test.may_meet(&key)))
                .map(count)
                .sum()
        })
    }

    fn append_states(&self, _side: usize, bits: &[u64], out: &mut Vec<u32>) {
        let row_bits = self.row_bits();
        for bits in bits.chunk_by(|a, b| a / row_bits == b / row_bits) {
            let row_key = self.row_key((bits[0] / row_bits) as usize);
            let symmetries = self.transversal(&self.state(bits[0]));
            let mut image = Values::new();
            for &bit in bits {
                let state = self.state_in(&row_key, bit);
                out.extend(self.notation.vector(&state));
                for symmetry in &symmetries {
                    image.clear();
                    image.extend(symmetry.image(&self.space.fields, &state));
                    out.extend(self.notation.vector(&image));
                }
            }
        }
    }
}

impl RowSymmetry for ProductRows {
    fn order(&self) -> usize {
        self.space.symmetry_order()
    }

    fn weights(&self, _side: usize) -> &[u16] {
        &self.rows.weights
    }

    fn describe_class(&self, _side: usize, bit: u64) -> Vec<String> {
        let (Coordinates { fields, symmetries, .. }, state) = (&self.space, self.state(bit));
        let class: BTreeSet<Values> =
            symmetries.iter().map(|symmetry| symmetry.image(fields, &state).collect()).collect();
        class.iter().map(|state| self.notation.write(state)).collect()
    }
}

impl Stabilisers for ProductRows {
    fn group_order(&self) -> u64 {
        self.class_group().order()
    }

    fn order(&self, bit: u64) -> u64 {
        self.class_group().stabiliser_order(&self.state(bit))
    }

    /// What fixes a state also fixes its row key and its block, which leaves few symmetries to try.
    fn excess_in(&self, row: usize, bits: &[u64]) -> u64 {
        let (group, fields, first_word) =
            (self.class_group(), &self.space.fields, row * bits.len());
        if self.row_group.is_none() || group.invert.is_some() {
            return set_bits(first_word, bits).map(|bit| Stabilisers::order(self, bit) - 1).sum();
        }
        let row_key = self.row_key(row);
        // A symmetry that does not act on a view by itself may fix any of its values.
        let may_fix = |on_view: &Option<Map>, view: &View, values: &[u32]| {
            on_view
                .as_ref()
                .is_none_or(|map| map.image(view.fields(), values).eq(values.iter().copied()))
        };
        let Views { row: row_view, block: block_view, .. } = &self.views;
        // On cosets, other symmetries may act as the identity too, and those count.
        let identity = group.symmetries.iter().position(|symmetry| symmetry.is_identity(fields));
        let others = group.symmetries.iter().enumerate().filter(|(at, _)| Some(*at) != identity);
        let of_row = others
            .map(|(_, symmetry)| symmetry)
            .filter(|symmetry| may_fix(&row_view.project(fields, symmetry), row_view, &row_key));
        let of_row =
            Vec::from_iter(of_row.map(|symmetry| (symmetry, block_view.project(fields, symmetry))));
        let (block_words, mut excess) = (self.pulls.maps.block_words(), 0);
        for (number, words) in bits.chunks(block_words).enumerate() {
            let mut set = set_bits(first_word + number * block_words, words).peekable();
            let Some(block) = set.peek().map(|_| self.blocks.values_at(row, number as u64)) else {
                continue;
            };
            let of_block = Vec::from_iter(
                of_row.iter().filter(|(_, on_block)| may_fix(on_block, block_view, &block)),
            );
            for bit in set.take_while(|_| !of_block.is_empty()) {
                let state = self.state_in(&row_key, bit);
                let fixes =
                    |symmetry: &Map| symmetry.image(fields, &state).eq(state.iter().copied());
                excess += of_block.iter().filter(|(symmetry, _)| fixes(symmetry)).count() as u64;
            }
        }
        excess
    }

    fn can_skip_rows(&self) -> bool {
        self.row_group.is_some()
    }

    /// What fixes a state also fixes its row key.
    fn are_trivial_in(&self, row: usize) -> bool {
        let Some(group) = &self.row_group else { return false };
        let row_key = self.row_key(row);
        let mut keys: Vec<Wide<4>> = vec![self.views.row.fields().pack(&row_key)];
        if let Some(invert) = &self.class_group().invert {
            let inverse = invert(&self.state_in(&row_key, row as u64 * self.row_bits()));
            keys.push(self.packed_row_key(&inverse));
        }
        group.canonicalise(&mut keys)[0].stabiliser == 1 && keys.get(1) != Some(&keys[0])
    }
}
