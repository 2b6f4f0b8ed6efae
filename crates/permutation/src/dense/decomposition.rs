//! Coordinate decomposition for the dense engine: splits a state into a row, a word of that row,
//! and a bit of that word.
//!
//! The position within a row encodes the permutations of up to three classes of distinct pieces.
//! The rules treat all pieces of one class alike. A move changes the twists in a way that depends
//! only on the slots, not on their pieces, so if the puzzle has twists, they select the word
//! instead of class 2. The rest of the state is its *row key*. Only the row keys that the moves can
//! reach get a row.
//!
//! Two pieces of class 2 may be *twins*, whose order is left to a [`ParityRule`].

use std::collections::BTreeMap;

use strata_core::group::{OrderedSet, closure};
use strata_core::rank::shuffle::Classes;
use strata_kit::piece_classes::{Names, PieceClasses};

use super::twins::ParityRule;
use crate::model::{Model, Move, Puzzle, State, Value};

/// Limits on using twists to select the word: the most words in a block, and the most entries in
/// the word maps of all moves together.
const MAX_TWIST_WORDS: usize = 1 << 13;
pub const MAX_MAP_WORDS: usize = 1 << 20;

/// The decomposition of a state into a row key, the order of each class's pieces, and twists.
#[derive(Clone)]
pub struct Decomposition {
    /// The kinds in each class. In a row key, every piece of a class is replaced by the class's
    /// first kind.
    pub classes: PieceClasses,
    /// What orders the twins, if there are any.
    parity: Option<ParityRule>,
    /// The sets of kinds that may share a class.
    peers: Vec<Vec<usize>>,
    /// For each kind that belongs to a class: that class, and the kind's index in it.
    pub class_of: Vec<Option<(usize, usize)>>,
    /// For each slot, its number of twists if its twist selects the word, or 1 if its twist is part
    /// of the row key.
    word_twists: Vec<u16>,
    /// For each word of a block, the twists of all slots that it encodes.
    pub words: OrderedSet<Box<[u8]>>,
}

impl Decomposition {
    /// The decomposition without symmetry and without twins.
    pub fn new(puzzle: &Puzzle, inverses: &[Move]) -> Self {
        let (model, first) = (&*puzzle.model, &puzzle.starts[0]);
        let mut this = Self {
            classes: PieceClasses::default(),
            parity: None,
            peers: Vec::new(),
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
        this.peers = peers.into_values().collect();
        this.set_classes(this.classes_under(&[]), None);
        this
    }

    /// The classes that a group of `symmetries` keeps.
    pub fn classes_under(&self, symmetries: &[Names]) -> PieceClasses {
        let word_pieces = if self.words.len() > 1 { 0 } else { Classes::MAX_WORD_PIECES };
        PieceClasses::new(&self.peers, symmetries, [4, 4, word_pieces])
    }

    /// The classes have twins if there is a `parity` rule for them.
    pub fn set_classes(&mut self, classes: PieceClasses, parity: Option<ParityRule>) {
        self.class_of.fill(None);
        for (class, kinds) in classes.pieces.iter().enumerate() {
            for (place, &kind) in kinds.iter().enumerate() {
                self.class_of[kind] = Some((class, place));
            }
        }
        (self.classes, self.parity) = (PieceClasses { twins: parity.is_some(), ..classes }, parity);
    }

    /// Whether the twists of this `kind` select the word.
    pub fn has_word_twists(&self, model: &Model, kind: usize) -> bool {
        self.word_twists[model.sets[model.kinds[kind].set].slots.start] > 1
    }

    /// What a row key shows of a `value`.
    pub fn key_value(&self, model: &Model, value: Value) -> Value {
        let (kind, twist) = model.split(value);
        let shown = self.class_of[kind].map_or(kind, |(class, _)| self.classes.pieces[class][0]);
        model.kinds[shown].first + if self.has_word_twists(model, kind) { 0 } else { twist }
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

    /// For each word, the word that `action` makes of it.
    pub fn word_map(&self, action: &Move) -> Vec<u32> {
        let image = |twists: &[u8]| self.words.get_index_of(&self.twisted(twists, action));
        self.words.iter().map(|twists| image(twists).expect("closed") as u32).collect()
    }

    pub fn row_key(&self, model: &Model, state: &[Value]) -> State {
        state.iter().map(|&value| self.key_value(model, value)).collect()
    }

    /// The order of each class's pieces in `state`. `None` if its twins are the wrong way round.
    pub fn orders(&self, puzzle: &Puzzle, state: &[Value]) -> Option<[Vec<usize>; 3]> {
        let mut orders: [Vec<usize>; 3] = Default::default();
        let members = state.iter().filter_map(|&value| self.class_of[puzzle.model.split(value).0]);
        members.for_each(|(class, place)| orders[class].push(place));
        self.parity.iter().all(|rule| rule.holds_in(puzzle, state)).then_some(orders)
    }

    /// The state with this row key, these orders and the twists of this `word`. The twins may be given
    /// either way round.
    pub fn compose(
        &self,
        puzzle: &Puzzle,
        row_key: &[Value],
        mut orders: [Vec<usize>; 3],
        word: usize,
    ) -> State {
        let model = &*puzzle.model;
        let with_orders = |orders: &[Vec<usize>; 3]| {
            let mut orders = orders.each_ref().map(|order| order.iter());
            let restore = |(&value, &word_twist): (&Value, &u8)| {
                let (kind, twist) = model.split(value);
                let kind = self.class_of[kind].map_or(kind, |(class, _)| {
                    self.classes.pieces[class][*orders[class].next().expect("one for each piece")]
                });
                model.kinds[kind].first + twist + u16::from(word_twist)
            };
            State::from_iter(row_key.iter().zip(&self.words[word]).map(restore))
        };
        let state = with_orders(&orders);
        if self.parity.iter().all(|rule| rule.holds_in(puzzle, &state)) {
            return state;
        }
        orders[2].iter_mut().filter(|label| **label < 2).for_each(|label| *label ^= 1);
        with_orders(&orders)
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
