//! Coordinate decomposition for the dense engine: splits a state into a row, a word of that row,
//! and a bit of that word.
//!
//! The position within a row encodes the permutations of up to three classes of distinct pieces.
//! The rules treat all pieces of one class alike. A move changes the twists in a way that depends
//! only on the slots, not on their pieces, so if the puzzle has twists, they select the word
//! instead of class 2. The rest of the state is its *row key*. Only the row keys that the moves can
//! reach get a row.

use std::collections::BTreeMap;

use strata_core::group::{OrderedSet, closure};
use strata_core::rank::shuffle::{Classes, Shuffles};

use crate::model::{Model, Move, Puzzle, Value};

/// Limits on using twists to select the word: the most words in a block, and the most entries in
/// the word maps of all moves together.
const MAX_TWIST_WORDS: usize = 1 << 13;
const MAX_MAP_WORDS: usize = 1 << 20;

/// The decomposition of a state into a row key, the order of each class's pieces, and twists.
pub struct Decomposition {
    /// The kinds in each class. In a row key, every piece of a class is replaced by the class's
    /// first kind.
    pub classes: [Vec<usize>; 3],
    /// For each kind that belongs to a class: that class, and the kind's index in it.
    pub class_of: Vec<Option<(usize, usize)>>,
    /// For each slot, its number of twists if its twist selects the word, or 1 if its twist is part
    /// of the row key.
    word_twists: Vec<u16>,
    /// For each word of a block, the twists of all slots that it encodes.
    pub words: OrderedSet<Box<[u8]>>,
}

impl Decomposition {
    pub fn new(puzzle: &Puzzle, inverses: &[Move]) -> Self {
        let (model, first) = (&*puzzle.model, &puzzle.starts[0]);
        let mut this = Self {
            classes: Default::default(),
            class_of: vec![None; model.kinds.len()],
            word_twists: vec![1; model.slots()],
            words: OrderedSet::default(),
        };
        this.words =
            this.reachable_twists(puzzle, inverses).expect("without twists there is one word");
        for (at, set) in model.sets.iter().enumerate() {
            let mut twists =
                model.kinds.iter().filter(|kind| kind.set == at).map(|kind| kind.twists);
            let Some(shared) =
                twists.next().filter(|&shared| shared > 1 && twists.all(|other| other == shared))
            else {
                continue;
            };
            this.word_twists[set.slots.clone()].fill(shared);
            match this.reachable_twists(puzzle, inverses) {
                Some(words) => this.words = words,
                None => this.word_twists[set.slots.clone()].fill(1),
            }
        }

        // Distinct pieces can share a class if they have the same orbit, number of twists and
        // forbidden slots. Bandaged pieces stay in the row key, so that the row alone decides which
        // moves are blocked.
        let mut copies = vec![0; model.kinds.len()];
        first.iter().for_each(|&value| copies[model.split(value).0] += 1);
        let mut peers: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (at, orbit) in puzzle.moves.orbits.iter().enumerate() {
            for kind in orbit
                .iter()
                .map(|&slot| model.split(first[slot]).0)
                .filter(|&kind| copies[kind] == 1 && !model.bandaging.contains(kind))
            {
                let forbidden: Vec<usize> =
                    model.illegal.iter().filter(|rule| rule.1 == kind).map(|rule| rule.0).collect();
                peers.entry((at, model.kinds[kind].twists, forbidden)).or_default().push(kind);
            }
        }
        let sizes = [4, 4, if this.words.len() > 1 { 0 } else { Classes::MAX_WORD_PIECES }];
        for (class, size) in sizes.into_iter().enumerate() {
            let Some(largest) = peers.values_mut().max_by_key(|kinds| kinds.len()) else { break };
            this.classes[class] = largest.drain(..size.min(largest.len())).collect();
            for (place, &kind) in this.classes[class].iter().enumerate() {
                this.class_of[kind] = Some((class, place));
            }
        }
        this
    }

    pub fn twists_of(&self, model: &Model, state: &[Value]) -> Box<[u8]> {
        state
            .iter()
            .zip(&self.word_twists)
            .map(|(&value, twists)| (model.split(value).1 % twists) as u8)
            .collect()
    }

    fn twisted(&self, twists: &[u8], action: &Move) -> Box<[u8]> {
        let moved = action.from.iter().zip(&*action.twist).zip(&self.word_twists);
        moved
            .map(|((&from, &by), most)| {
                ((u16::from(twists[usize::from(from)]) + u16::from(by)) % most) as u8
            })
            .collect()
    }

    /// The twist vectors that `moves` can reach from the starts. `None` if there are too many.
    fn reachable_twists(&self, puzzle: &Puzzle, moves: &[Move]) -> Option<OrderedSet<Box<[u8]>>> {
        let starts = puzzle.starts.iter().map(|start| self.twists_of(&puzzle.model, start));
        let most = MAX_TWIST_WORDS.min(MAX_MAP_WORDS / moves.len().max(1));
        closure(starts, most, |twists, out| {
            out.extend(moves.iter().map(|action| self.twisted(twists, action)))
        })
    }

    pub fn shuffles(&self, inverses: &[Move]) -> Shuffles {
        let classes = Classes { sizes: self.classes.each_ref().map(Vec::len), twins: false };
        if self.words.len() == 1 {
            return Shuffles::new(classes);
        }
        let word = |twists: &[u8], action| {
            self.words.get_index_of(&self.twisted(twists, action)).expect("closed") as u32
        };
        let maps = inverses
            .iter()
            .map(|action| self.words.iter().map(|twists| word(twists, action)).collect());
        Shuffles::with_word_maps(classes, self.words.len(), maps.collect())
    }

    /// The row key of `state`, and the order of each class's pieces in it.
    pub fn decompose(&self, model: &Model, state: &[Value]) -> (Box<[Value]>, [Vec<usize>; 3]) {
        let mut orders: [Vec<usize>; 3] = Default::default();
        let key_value = |(&value, &word_twists): (&Value, &u16)| {
            let (mut kind, twist) = model.split(value);
            if let Some((class, place)) = self.class_of[kind] {
                orders[class].push(place);
                kind = self.classes[class][0];
            }
            model.kinds[kind].first + if word_twists > 1 { 0 } else { twist }
        };
        (state.iter().zip(&self.word_twists).map(key_value).collect(), orders)
    }

    /// The action of a move on row keys, which leaves out the twists that select the word.
    pub fn on_row_keys(&self, action: &Move) -> Move {
        let kept = |(&twist, &word_twists): (&u8, &u16)| if word_twists > 1 { 0 } else { twist };
        Move {
            from: action.from.clone(),
            twist: action.twist.iter().zip(&self.word_twists).map(kept).collect(),
        }
    }
}
