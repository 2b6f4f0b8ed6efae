//! Permutation puzzles for the sorted engine: a state is a bit-packed key, and under symmetry
//! reduction each class is represented by its smallest key.

mod base_images;
mod compiled_move;
mod maps;
mod recoded;
mod restrictions;
mod rules;
mod used_operators;

use std::collections::BTreeSet;

use strata_core::error::{Error, Result};
use strata_core::space::{AnySpace, Key, Payload, any_space};
use strata_kit::coordinates::{Expansion, ImageTable, Packed, SymmetricKeys};
use strata_kit::{Encoding, Purpose};

use crate::model::fields::Fields;
use crate::opened::OpenPuzzle;
use compiled_move::CompiledMove;
use rules::Rules;
use used_operators::UsedOperators;

pub fn space(puzzle: &OpenPuzzle, purpose: Purpose) -> Result<AnySpace> {
    let has_costs = puzzle.moves.costs.is_some();
    if !purpose.has_goals()
        && !has_costs
        && let Some(coordinates) = puzzle.coset_coordinates()
    {
        return Ok(recoded::of_cosets(puzzle, coordinates));
    }
    let symmetries = match purpose {
        Purpose::Bidirectional => Vec::new(),
        _ => puzzle.key_symmetries(purpose.has_goals()),
    };
    let fields = Fields::new(puzzle);
    let is_frontier_search = matches!(purpose, Purpose::Count)
        && !has_costs
        && !puzzle.options.starts_at_goal_set
        && (symmetries.is_empty() || puzzle.definition.encoding != Encoding::Rotations);
    if matches!(purpose, Purpose::Count | Purpose::Sample)
        && !has_costs
        && symmetries.is_empty()
        && let Some(space) = base_images::space(puzzle, &fields, is_frontier_search)
    {
        return Ok(space);
    }
    let used_operators =
        if is_frontier_search { UsedOperators::new(puzzle, &fields, &symmetries) } else { None };
    let fields = fields.above(used_operators.as_ref().map_or(0, |used| used.redundancy.bits()));
    let keys = puzzle.symmetric_keys(&fields, &symmetries, purpose.has_goals());
    any_space!(
        fields.bits(),
        Packed::new(KeyMoves::new(puzzle.clone(), fields, used_operators), keys)
    )
    .ok_or_else(|| {
        let name = &puzzle.definition.name;
        Error::Input(format!("a state of {name} takes more than {} bits", AnySpace::MAX_BITS))
    })
}

/// The words of the key type for so many `bits`.
fn key_words(bits: u32) -> usize {
    bits.div_ceil(64).next_power_of_two() as usize
}

struct KeyMoves<K> {
    rules: Rules,
    table: Option<ImageTable<K>>,
    /// Each slot that has forbidden pieces, with a flag for each index in its alphabet that is true
    /// if that piece is forbidden there.
    illegal: Vec<(usize, Vec<bool>)>,
    /// The used-operator bits, if records carry them, and the compiled form of each move.
    used_operators: Option<(UsedOperators, Vec<CompiledMove<K>>)>,
}

impl<K: Key> KeyMoves<K> {
    /// If `used_operators` is given, `fields` must leave the low bits of the key free for them.
    fn new(puzzle: OpenPuzzle, fields: Fields, used_operators: Option<UsedOperators>) -> Self {
        let model = &*puzzle.model;
        let forbidden = |slot| {
            fields
                .alphabet(slot)
                .iter()
                .map(|&v| model.illegal.contains(&(slot, model.split(v).0)))
                .collect()
        };
        let slots: BTreeSet<usize> = model.illegal.iter().map(|rule| rule.0).collect();
        let compile_moves = || {
            (0..)
                .zip(&puzzle.moves.actions)
                .map(|(map, action)| CompiledMove::new(&fields, action, map))
                .collect()
        };
        let table = maps::table(model, &fields, &puzzle.moves.actions);
        let table = if used_operators.is_some() {
            table
        } else {
            table.map(ImageTable::with_fewer_look_ups)
        };
        Self {
            table,
            illegal: slots.into_iter().map(|slot| (slot, forbidden(slot))).collect(),
            used_operators: used_operators.map(|operators| (operators, compile_moves())),
            rules: Rules { puzzle, fields, recoding: None },
        }
    }

    /// Removes the successors that bandaging blocks. `out[first..]` must hold one successor of
    /// `key` for each move.
    fn drop_blocked(&self, key: K, first: usize, out: &mut Vec<K>) {
        let (state, mut kept) = (self.rules.fields.state_of(key), first);
        for at in (0..self.rules.puzzle.moves.actions.len())
            .filter(|&at| !self.rules.puzzle.is_blocked(&state, at))
        {
            out[kept] = out[first + at];
            kept += 1;
        }
        out.truncate(kept);
    }
}

impl<K: Key> Expansion for KeyMoves<K> {
    type Key = K;
    type Rules = Rules;

    fn rules(&self) -> &Rules {
        &self.rules
    }

    fn branching(&self) -> usize {
        self.rules.puzzle.moves.actions.len() + 1
    }

    #[inline(always)]
    fn push_moves(&self, key: K, out: &mut Vec<K>) {
        let (puzzle, first) = (&self.rules.puzzle, out.len());
        match (&self.table, &self.used_operators) {
            (Some(table), Some((used_operators, compiled_moves))) => {
                return used_operators.successors(
                    &self.rules.fields,
                    (table, compiled_moves),
                    key,
                    out,
                );
            }
            (Some(table), None) => table.apply(key, out),
            (None, _) => maps::apply_without_table(
                &puzzle.model,
                &self.rules.fields,
                &puzzle.moves.actions,
                key,
                out,
            ),
        }
        if !puzzle.model.bandaging.is_empty() {
            self.drop_blocked(key, first, out);
        }
        if !self.illegal.is_empty() {
            let mut kept = first;
            for at in first..out.len() {
                let (next, mut legal) = (out[at], true);
                for (slot, forbidden) in &self.illegal {
                    legal &= !forbidden[self.rules.fields.value(&next, *slot)];
                }
                out[kept] = next;
                kept += usize::from(legal);
            }
            out.truncate(kept);
        }
    }

    #[inline(always)]
    fn reduce(&self, keys: &SymmetricKeys, results: &mut [K]) {
        match &self.used_operators {
            Some((used_operators, _)) => used_operators.canonicalise(keys, results),
            None => drop(keys.canonicalise(results)),
        }
    }

    fn payload(&self) -> Payload {
        self.used_operators.as_ref().map_or(Payload::None, |(used, _)| used.redundancy.payload())
    }

    fn predecessors(&self, keys: &SymmetricKeys, key: K) -> Option<Vec<K>> {
        self.rules.predecessors(keys, key)
    }

    fn reversed(&self) -> Option<Self> {
        Some(Self::new(self.rules.puzzle.reversed(), self.rules.fields.clone(), None))
    }

    fn restricted(&self, moves: &[usize]) -> Option<Self> {
        Some(Self::new(self.rules.puzzle.restricted(moves), self.rules.fields.clone(), None))
    }
}
