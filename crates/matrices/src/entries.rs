//! Matrices without move tables: a key holds the entries, row by row, and a move computes the rows
//! that it changes.

use std::sync::Arc;

use strata_core::space::{
    AnySpace, Capabilities, Goal, Graph, Key, MoveId, Moves, Space, Vector, any_space,
};

use super::arithmetic::{inverse, product};
use super::file::{MAX_SIZE, Matrix};
use super::{Group, write};

fn entry_bits(group: &Group) -> u32 {
    (group.modulus - 1).ilog2() + 1
}

fn key_bits(group: &Group) -> u32 {
    let (rows, columns) = group.shape();
    (rows * columns) as u32 * entry_bits(group)
}

pub fn fit_a_key(group: &Group) -> bool {
    key_bits(group) <= AnySpace::MAX_BITS
}

/// `None` unless the entries [`fit_a_key`].
pub fn space(group: &Arc<Group>) -> Option<AnySpace> {
    any_space!(key_bits(group), Entries::new(Arc::clone(group)))
}

/// A row that a move changes.
struct Row {
    number: usize,
    /// The rows that it is a sum of, each with its factor.
    terms: Vec<(usize, u64)>,
}

struct CompiledMove<K> {
    /// The bits of the other rows.
    unchanged: K,
    rows: Vec<Row>,
}

struct Entries<K> {
    group: Arc<Group>,
    bits: u32,
    width: usize,
    moves: Vec<CompiledMove<K>>,
    /// The inverse moves, if every move has one.
    inverses: Option<Vec<CompiledMove<K>>>,
    goals: Vec<K>,
}

impl<K: Key> Entries<K> {
    fn new(group: Arc<Group>) -> Self {
        let (bits, width) = (entry_bits(&group), group.shape().1);
        let mut this =
            Self { group, bits, width, moves: Vec::new(), inverses: None, goals: Vec::new() };
        let compile = |matrices: &[Matrix]| matrices.iter().map(|by| this.compile(by)).collect();
        (this.moves, this.inverses) =
            (compile(&this.group.moves), this.inverse_moves().as_deref().map(compile));
        this.goals = this.group.goals.iter().map(|goal| this.pack(goal)).collect();
        this
    }

    fn inverse_moves(&self) -> Option<Vec<Matrix>> {
        self.group.moves.iter().map(|matrix| inverse(matrix, self.group.modulus)).collect()
    }

    fn compile(&self, matrix: &Matrix) -> CompiledMove<K> {
        let mut compiled = CompiledMove { unchanged: K::zeroed(), rows: Vec::new() };
        for (number, factors) in matrix.iter().enumerate() {
            let terms = factors.iter().map(|&factor| u64::from(factor)).enumerate();
            let terms: Vec<_> = terms.filter(|term| term.1 != 0).collect();
            if terms != [(number, 1)] {
                compiled.rows.push(Row { number, terms });
                continue;
            }
            for column in 0..self.width {
                compiled.unchanged.or_bits((1 << self.bits) - 1, self.offset(number, column));
            }
        }
        compiled
    }

    #[inline(always)]
    fn offset(&self, row: usize, column: usize) -> u32 {
        (row * self.width + column) as u32 * self.bits
    }

    fn pack(&self, matrix: &Matrix) -> K {
        let mut key = K::zeroed();
        for (at, &entry) in (0..).zip(matrix.iter().flatten()) {
            key.or_bits(entry.into(), at * self.bits);
        }
        key
    }

    #[inline(always)]
    fn entries(&self, key: K) -> impl Iterator<Item = u32> {
        let count = (self.group.shape().0 * self.width) as u32;
        (0..count).map(move |at| (key.bits_from(at * self.bits) & ((1 << self.bits) - 1)) as u32)
    }

    #[inline(always)]
    fn apply(&self, moves: &[CompiledMove<K>], key: K, out: &mut Vec<K>) {
        if self.group.modulus == 2 {
            return self.apply_to_bits(moves, key, out);
        }
        let (mut entries, modulus) = ([0; MAX_SIZE * MAX_SIZE], u64::from(self.group.modulus));
        entries.iter_mut().zip(self.entries(key)).for_each(|(place, entry)| *place = entry);
        for CompiledMove { unchanged, rows } in moves {
            let mut image = key & *unchanged;
            for Row { number, terms } in rows {
                for column in 0..self.width {
                    let term = |&(row, factor): &(usize, u64)| {
                        factor * u64::from(entries[row * self.width + column])
                    };
                    let sum: u64 = terms.iter().map(term).sum();
                    image.or_bits(sum % modulus, self.offset(*number, column));
                }
            }
            out.push(image);
        }
    }

    /// Modulo 2, whole rows are added by XOR.
    #[inline(always)]
    fn apply_to_bits(&self, moves: &[CompiledMove<K>], key: K, out: &mut Vec<K>) {
        let mut old = [0; MAX_SIZE];
        for (number, row) in old.iter_mut().enumerate().take(self.group.shape().0) {
            *row = key.bits_from(self.offset(number, 0)) & ((1 << self.width) - 1);
        }
        for CompiledMove { unchanged, rows } in moves {
            let mut image = key & *unchanged;
            for Row { number, terms } in rows {
                let sum = terms.iter().fold(0, |sum, term| sum ^ old[term.0]);
                image.or_bits(sum, self.offset(*number, 0));
            }
            out.push(image);
        }
    }
}

impl<K: Key> Space for Entries<K> {
    type Key = K;

    fn starts(&self) -> Vec<K> {
        self.group.starts.iter().map(|start| self.pack(start)).collect()
    }

    #[inline(always)]
    fn successors(&self, key: K, out: &mut Vec<K>) {
        self.apply(&self.moves, key, out);
    }

    fn predecessors(&self, key: K) -> Option<Vec<K>> {
        let mut found = Vec::new();
        self.apply(self.inverses.as_ref()?, key, &mut found);
        Some(found)
    }

    fn describe(&self, key: K) -> Vec<String> {
        self.list_entries(key)
    }

    fn graph(&self) -> Graph {
        self.group.graph
    }

    fn branching(&self) -> usize {
        self.moves.len() + 1
    }

    fn capabilities(&self) -> Capabilities<'_, K> {
        Capabilities { goal: Some(self), paths: Some(self), ..Capabilities::default() }
    }
}

impl<K: Key> Goal for Entries<K> {
    fn goal_in(&self, key: K) -> Option<K> {
        self.goals.contains(&key).then_some(key)
    }

    fn reversed(&self) -> Option<Box<dyn Space<Key = K>>> {
        let mut group = Group { moves: self.inverse_moves()?, ..Group::clone(&self.group) };
        std::mem::swap(&mut group.starts, &mut group.goals);
        Some(Box::new(Self::new(group.into())))
    }
}

impl<K: Key> Moves for Entries<K> {
    type State = Matrix;

    fn start_states(&self) -> Vec<Matrix> {
        self.group.starts.clone()
    }

    fn read(&self, text: &str) -> Option<Matrix> {
        self.group.parse(text).ok()
    }

    fn write(&self, state: &Matrix) -> String {
        write(state)
    }

    fn vector(&self, state: &Matrix) -> Vector {
        state.concat()
    }

    fn state_of(&self, vector: &[u32]) -> Option<Matrix> {
        Some(self.group.of_vector(vector))
    }

    fn states(&self, key: K) -> Vec<Matrix> {
        vec![self.group.of_vector(&Vec::from_iter(self.entries(key)))]
    }

    fn key_of(&self, state: &Matrix) -> Option<K> {
        Some(self.pack(state))
    }

    fn moves(&self, state: &Matrix) -> Vec<(MoveId, Matrix)> {
        (0..)
            .zip(self.group.moves.iter().map(|by| product(by, state, self.group.modulus)))
            .collect()
    }

    fn move_name(&self, _state: &Matrix, id: MoveId) -> String {
        self.group.names[id as usize].clone()
    }
}
