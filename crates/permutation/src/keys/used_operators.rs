//! Used-operator bits, as in Korf's frontier search: each record notes the moves that generated it,
//! so that its expansion can skip the moves that lead to states already generated. Moves that would
//! put a piece in a forbidden slot are skipped too.
//!
//! After a move m, the move n is redundant if m·n is a single move or the identity. That holds for
//! the inverse of m, and in the half-turn metric for every power of the same generator. There is
//! one bit for each distinct set of redundant moves.
//!
//! Under symmetry a successor is replaced by an image of it, and its bit by that of the move's image.

use std::collections::{BTreeSet, HashMap, HashSet};

use strata_core::bits::ones;
use strata_core::space::{Graph, Key, Payload};
use strata_kit::coordinates::{ImageTable, Map, SLOTS_AT_ONCE, SymmetricKeys};

use super::compiled_move::{self, CompiledMove};
use super::restrictions::Restriction;
use super::{key_words, maps};
use crate::model::fields::Fields;
use crate::model::{Puzzle, Symmetry};

/// A set of moves, with one bit for each.
pub type MoveSet = u64;

/// The most used-operator bits in a record. More would cost more on disk than they save.
const MAX_BITS: usize = 8;

/// Which moves are redundant after which.
pub struct Redundancy {
    /// The moves that each bit makes redundant, and the mask of the bit that each move sets in its
    /// successor.
    redundant: Vec<MoveSet>,
    bit_of_move: Vec<u64>,
}

impl Redundancy {
    /// `None` if the puzzle is directed or bandaged, has cosets, or needs too many bits.
    pub fn new(puzzle: &Puzzle) -> Option<Self> {
        let (model, moves) = (&*puzzle.model, &puzzle.moves.actions);
        if puzzle.moves.graph == Graph::Directed
            || !(1..=64).contains(&moves.len())
            || !model.bandaging.is_empty()
            || puzzle.cosets().is_some()
        {
            return None;
        }
        let identity = model.identity();
        let within_one_move: HashSet<_> = moves.iter().chain([&identity]).collect();
        let (mut redundant, mut bit_of_move) = (Vec::new(), Vec::new());
        for first in moves {
            let set = set_of(
                moves.iter().map(|second| within_one_move.contains(&model.product(first, second))),
            );
            if !redundant.contains(&set) {
                redundant.push(set);
            }
            bit_of_move.push(1 << redundant.iter().position(|&known| known == set)?);
        }
        (redundant.len() <= MAX_BITS).then_some(Self { redundant, bit_of_move })
    }

    pub fn bits(&self) -> u32 {
        self.redundant.len() as u32
    }

    pub fn payload(&self) -> Payload {
        Payload::UsedOperators(self.bits())
    }

    /// The moves that the bits of `record` do not rule out.
    #[inline(always)]
    fn wanted<K: Key>(&self, record: K) -> MoveSet {
        let (used_bits, mut wanted) =
            (record.bits_from(0), MoveSet::MAX >> (64 - self.bit_of_move.len()));
        for (bit, redundant) in self.redundant.iter().enumerate() {
            wanted &= !((used_bits >> bit & 1) * redundant);
        }
        wanted
    }

    /// `out[first..]` holds a successor of `record` for each move. Keeps the wanted ones, each with its bit.
    #[inline(always)]
    pub fn drop_redundant<K: Key>(&self, record: K, first: usize, out: &mut Vec<K>) {
        let (successors, mut kept) = (&mut out[first..], 0);
        for by in ones(self.wanted(record)).map(|by| by as usize) {
            successors[kept] = successors[by] | K::placed(self.bit_of_move[by], 0);
            kept += 1;
        }
        out.truncate(first + kept);
    }
}

/// The bits for keys that hold the piece of each slot.
pub struct UsedOperators {
    pub redundancy: Redundancy,
    restrictions: Vec<Restriction>,
    /// The slots whose codes the moves look up. They shift the others.
    read_slots: Vec<usize>,
    /// For each symmetry, the mask that each bit becomes.
    images: Vec<[u8; MAX_BITS]>,
}

impl UsedOperators {
    /// `None` without a [`Redundancy`], if the puzzle is too large, or if the bits would need a wider key type.
    pub fn new(puzzle: &Puzzle, fields: &Fields, symmetries: &[Symmetry]) -> Option<Self> {
        let (model, moves) = (&*puzzle.model, &puzzle.moves.actions);
        let redundancy = Redundancy::new(puzzle).filter(|_| model.slots() <= SLOTS_AT_ONCE)?;
        let words = key_words(fields.bits() + redundancy.bits());
        if words > key_words(fields.bits()).min(8)
            || !maps::have_table(fields, moves.len(), 8 * words)
        {
            return None;
        }

        let read_slots = BTreeSet::from_iter(
            moves.iter().flat_map(|action| compiled_move::looked_up_slots(fields, action)),
        );
        Some(Self {
            images: bit_images(puzzle, fields, symmetries, &redundancy.bit_of_move)?,
            restrictions: Restriction::all(puzzle, &fields.clone().above(redundancy.bits())),
            redundancy,
            read_slots: read_slots.into_iter().collect(),
        })
    }

    /// Replaces each of `records`, which have one bit each, by the record of its class.
    #[inline(never)]
    pub fn canonicalise<K: Key>(&self, keys: &SymmetricKeys, records: &mut [K]) {
        if self.images.is_empty() {
            return;
        }
        let before = records.to_vec();
        let found = keys.canonicalise(records);
        for ((record, before), least) in records.iter_mut().zip(before).zip(found) {
            let bit = before.bits_from(0).trailing_zeros() as usize % MAX_BITS;
            let mut mask = self.images[usize::from(least.symmetry)][bit];
            if least.stabiliser > 1 {
                // A symmetric state is also reached by the images of the move under its stabiliser.
                let [from, to] = [before, *record].map(|key| keys.fields().unpack(key));
                keys.mapping(&from, &to).for_each(|symmetry| mask |= self.images[symmetry][bit]);
            }
            *record = *record | K::placed(mask.into(), 0);
        }
    }

    /// Appends the successors of `record` by the legal moves that its used-operator bits do not
    /// rule out. Each successor carries the bit of the move that generated it.
    #[inline(always)]
    pub fn successors<K: Key>(
        &self,
        fields: &Fields,
        (moves, compiled_moves): (&ImageTable<K>, &[CompiledMove<K>]),
        record: K,
        out: &mut Vec<K>,
    ) {
        let mut wanted = self.redundancy.wanted(record);
        for restriction in &self.restrictions {
            wanted &= restriction.legal_moves(record);
        }
        let mut offsets = [0; SLOTS_AT_ONCE];
        for &slot in &self.read_slots {
            let code = fields.code(&record, slot);
            offsets[slot % SLOTS_AT_ONCE] = (code * compiled_moves.len()) as u32;
        }
        for by in ones(wanted).map(|by| by as usize) {
            out.push(
                compiled_moves[by].apply(moves, &offsets, record)
                    | K::placed(self.redundancy.bit_of_move[by], 0),
            );
        }
    }
}

/// For each symmetry, the bits of the images of each bit's moves. `None` if those differ among the
/// moves of one bit.
fn bit_images(
    puzzle: &Puzzle,
    fields: &Fields,
    symmetries: &[Symmetry],
    bit_of_move: &[u64],
) -> Option<Vec<[u8; MAX_BITS]>> {
    let model = &*puzzle.model;
    let moves: Vec<Map> = puzzle
        .moves
        .actions
        .iter()
        .map(|action| fields.map(model, action, |_, value| Some(value)))
        .collect();
    // Moves that differ only in twists that no piece shows have one map.
    let mut masks: HashMap<&Map, u8> = HashMap::new();
    moves
        .iter()
        .zip(bit_of_move)
        .for_each(|(map, &mask)| *masks.entry(map).or_default() |= mask as u8);
    let images = |symmetry: &Symmetry| {
        let (symmetry, mut images) = (symmetry.to_map(model, fields), [0; MAX_BITS]);
        let back = symmetry.inverse(fields)?;
        for (map, mask) in moves.iter().zip(bit_of_move) {
            let image = *masks.get(&back.then(fields, map).then(fields, &symmetry))?;
            if ![0, image].contains(&std::mem::replace(&mut images[mask.ilog2() as usize], image)) {
                return None;
            }
        }
        Some(images)
    };
    symmetries.iter().map(images).collect()
}

pub fn set_of(members: impl Iterator<Item = bool>) -> MoveSet {
    (0..).zip(members).map(|(at, is_member): (u32, _)| MoveSet::from(is_member) << at).sum()
}
