//! Matrices without move tables: a key holds the entries, row by row, and a move computes the rows
//! that it changes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use strata_core::error::{Error, Result};
use strata_core::space::{
    AnySpace, ByCost, Capabilities, Goal, Graph, Key, MoveId, Moves, Space, Vector, any_space,
};

use super::arithmetic::{Matrix, Ring};
use super::group::{Group, write};

pub fn key_bits(group: &Group) -> u32 {
    group.varying_entries().len() as u32 * group.ring.bits()
}

pub fn fit_a_key(group: &Group) -> bool {
    key_bits(group) <= AnySpace::MAX_BITS
}

/// `None` unless the entries [`fit_a_key`].
pub fn space(group: &Arc<Group>) -> Option<AnySpace> {
    any_space!(key_bits(group), Entries::new(Arc::clone(group)))
}

/// An entry that a move changes.
struct Change {
    /// Its place in a key.
    offset: u32,
    /// The entries that it is a sum of, each with its factor.
    terms: Vec<(usize, i64)>,
}

struct CompiledMove<K> {
    /// The bits of the other entries.
    unchanged: K,
    /// Modulo 2, each stands for its whole row.
    changes: Vec<Change>,
}

struct Entries<K> {
    group: Arc<Group>,
    bits: u32,
    /// A key holds an entry less this.
    least: i64,
    /// The numbers of the entries that a key holds, and all entries of some state.
    varying: Vec<usize>,
    example: Vec<i64>,
    /// Whether the sum of an entry's terms always fits 64 bits.
    has_small_sums: bool,
    moves: Vec<CompiledMove<K>>,
    /// The inverse moves, if every move has one.
    inverses: Option<Vec<CompiledMove<K>>>,
    goals: Vec<K>,
    by_cost: Option<ByCost<Self>>,
    /// Whether a successor has been left out, since an entry had too many bits.
    has_overflowed: Arc<AtomicBool>,
}

impl<K: Key> Entries<K> {
    fn new(group: Arc<Group>) -> Self {
        let has_overflowed = Arc::default();
        let with_moves = |moves: &[Matrix], inverses: Option<&[Matrix]>| {
            Self::with_moves(Arc::clone(&group), moves, inverses, Arc::clone(&has_overflowed))
        };
        let part = |numbers: &[usize]| {
            with_moves(&Vec::from_iter(numbers.iter().map(|&at| group.moves[at].clone())), None)
        };
        let by_cost = group.costs.as_ref().map(|costs| ByCost::new(costs, part));
        Self { by_cost, ..with_moves(&group.moves, group.inverses.as_deref()) }
    }

    fn with_moves(
        group: Arc<Group>,
        moves: &[Matrix],
        inverses: Option<&[Matrix]>,
        has_overflowed: Arc<AtomicBool>,
    ) -> Self {
        let rows = moves.iter().chain(inverses.unwrap_or_default()).flatten();
        let weight =
            |row: &Vec<i64>| row.iter().map(|factor| i128::from(factor.abs())).sum::<i128>();
        let mut this = Self {
            bits: group.ring.bits(),
            least: *group.ring.entries().start(),
            varying: group.varying_entries(),
            example: group.starts[0].concat(),
            has_small_sums: rows.map(weight).all(|weight| weight < 1 << (63 - group.ring.bits())),
            moves: Vec::new(),
            inverses: None,
            goals: Vec::new(),
            by_cost: None,
            has_overflowed,
            group,
        };
        let compile = |matrices: &[Matrix]| matrices.iter().map(|by| this.compile(by)).collect();
        (this.moves, this.inverses) = (compile(moves), inverses.map(compile));
        this.goals = this.group.goals.iter().filter_map(|goal| this.key_of(goal)).collect();
        this
    }

    fn compile(&self, matrix: &Matrix) -> CompiledMove<K> {
        let mut compiled = CompiledMove { unchanged: K::zeroed(), changes: Vec::new() };
        let width = self.group.shape().1;
        for (place, &entry) in (0..).zip(&self.varying) {
            let (offset, sources) = (place * self.bits, (entry % width..).step_by(width));
            let terms = sources.zip(matrix[entry / width].iter().copied());
            let terms = Vec::from_iter(terms.filter(|term| term.1 != 0));
            if terms == [(entry, 1)] {
                compiled.unchanged.or_bits(self.mask(), offset);
            } else if self.group.ring != Ring::Modulo(2) || entry % width == 0 {
                compiled.changes.push(Change { offset, terms });
            }
        }
        compiled
    }

    #[inline(always)]
    fn mask(&self) -> u64 {
        (1 << self.bits) - 1
    }

    /// Puts the entries that `key` holds in their places among all `entries`.
    #[inline(always)]
    fn unpack(&self, key: K, entries: &mut [i64]) {
        for (place, &entry) in (0..).zip(&self.varying) {
            entries[entry] = (key.bits_from(place * self.bits) & self.mask()) as i64 + self.least;
        }
    }

    /// Appends the results of `moves` from `keys`. Returns whether all fit a key.
    #[inline(always)]
    fn apply(&self, moves: &[CompiledMove<K>], keys: &[K], out: &mut Vec<K>) -> bool {
        if self.group.ring == Ring::Modulo(2) {
            keys.iter().for_each(|&key| self.apply_to_bits(moves, key, out));
            return true;
        }
        let (mut entries, mut all_fit) = (self.example.clone(), true);
        for &key in keys {
            self.unpack(key, &mut entries);
            for compiled in moves {
                let image = self.image(compiled, key, &entries);
                all_fit &= image.is_some();
                out.extend(image);
            }
        }
        all_fit
    }

    #[inline(always)]
    fn image(&self, compiled: &CompiledMove<K>, key: K, entries: &[i64]) -> Option<K> {
        let mut image = key & compiled.unchanged;
        for Change { offset, terms } in &compiled.changes {
            let terms = terms.iter().map(|&(entry, factor)| (entries[entry], factor));
            let sum = match self.has_small_sums {
                true => terms.map(|(entry, factor)| entry * factor).sum::<i64>().into(),
                false => terms.map(|(entry, factor)| i128::from(entry) * i128::from(factor)).sum(),
            };
            image.or_bits((self.group.ring.entry(sum)? - self.least) as u64, *offset);
        }
        Some(image)
    }

    /// Modulo 2, whole rows are added by XOR.
    #[inline(always)]
    fn apply_to_bits(&self, moves: &[CompiledMove<K>], key: K, out: &mut Vec<K>) {
        let row_mask = (1 << self.group.shape().1) - 1;
        for CompiledMove { unchanged, changes } in moves {
            let mut image = key & *unchanged;
            for Change { offset, terms } in changes {
                let sum = terms.iter().fold(0, |sum, term| sum ^ key.bits_from(term.0 as u32));
                image.or_bits(sum & row_mask, *offset);
            }
            out.push(image);
        }
    }
}

impl<K: Key> Space for Entries<K> {
    type Key = K;

    fn starts(&self) -> Vec<K> {
        self.group.starts.iter().filter_map(|start| self.key_of(start)).collect()
    }

    fn successors(&self, key: K, out: &mut Vec<K>) {
        self.expand_all(&[key], out);
    }

    #[inline(never)]
    fn expand_all(&self, keys: &[K], out: &mut Vec<K>) -> usize {
        if !self.apply(&self.moves, keys, out) {
            self.has_overflowed.store(true, Relaxed);
        }
        0
    }

    fn check(&self) -> Result<()> {
        match self.has_overflowed.load(Relaxed) {
            true => Err(Error::OutOfResources(self.group.overflow())),
            false => Ok(()),
        }
    }

    /// One that does not fit a key is in no layer.
    fn predecessors(&self, key: K) -> Option<Vec<K>> {
        let mut found = Vec::new();
        self.apply(self.inverses.as_ref()?, &[key], &mut found);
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
        let costs = self.by_cost.as_ref().map(ByCost::as_capability);
        Capabilities { goal: Some(self), paths: Some(self), costs, ..Capabilities::default() }
    }
}

impl<K: Key> Goal for Entries<K> {
    fn goal_in(&self, key: K) -> Option<K> {
        self.goals.contains(&key).then_some(key)
    }

    fn reversed(&self) -> Option<Box<dyn Space<Key = K>>> {
        Some(Box::new(Self::new(self.group.reversed()?.into())))
    }
}

impl<K: Key> Moves for Entries<K> {
    type State = Matrix;

    fn start_states(&self) -> Vec<Matrix> {
        self.group.starts.clone()
    }

    fn read(&self, text: &str) -> Option<Matrix> {
        self.group.parse(text).ok().filter(|state| self.group.holds(state))
    }

    fn write(&self, state: &Matrix) -> String {
        write(state)
    }

    fn vector(&self, state: &Matrix) -> Vector {
        self.group.vector(state).expect("states with wider entries are not looked up")
    }

    fn state_of(&self, vector: &[u32]) -> Option<Matrix> {
        Some(self.group.of_vector(vector))
    }

    fn states(&self, key: K) -> Vec<Matrix> {
        let mut entries = self.example.clone();
        self.unpack(key, &mut entries);
        vec![entries.chunks(self.group.shape().1).map(Vec::from).collect()]
    }

    fn key_of(&self, state: &Matrix) -> Option<K> {
        let (mut key, mut entries) = (K::zeroed(), state.concat());
        for (place, &entry) in (0..).zip(&self.varying) {
            let value = std::mem::replace(&mut entries[entry], self.example[entry]);
            key.or_bits(
                (self.group.ring.entry(value.into())? - self.least) as u64,
                place * self.bits,
            );
        }
        (entries == self.example).then_some(key)
    }

    fn moves(&self, state: &Matrix) -> Vec<(MoveId, Matrix)> {
        let results = self.group.moves.iter().map(|by| self.group.ring.product(by, state));
        (0..).zip(results).filter_map(|(id, result)| Some((id, result?))).collect()
    }

    fn move_name(&self, _state: &Matrix, id: MoveId) -> String {
        self.group.names[id as usize].clone()
    }

    fn move_cost(&self, _state: &Matrix, id: MoveId) -> Option<u32> {
        self.group.costs.as_ref().map(|costs| costs[id as usize])
    }
}
