//! Permutation puzzles for the dense engine.
//!
//! Up to three classes of distinct pieces that the rules treat alike are ordered within a row.
//! Twists move with the slots, whichever pieces they belong to, so where there are any they pick the
//! word in the place of class 2. All the rest of a state is its *pattern*, and only the patterns
//! that the moves can reach get a row.

use std::collections::BTreeMap;
use std::ops::Range;

use indexmap::IndexSet;
use num_traits::ToPrimitive;
use rustc_hash::FxBuildHasher;

use super::Permutations;
use super::model::{Model, Move, State, Value};
use crate::error::{Error, Result};
use crate::machine::Resources;
use crate::puzzles::Puzzle;
use crate::space::{Classes, Edge, Graph, Layout, Rows, Shuffle, Shuffles};

/// The most words in a block that twists may pick, and in the maps of all moves together.
const MAX_TWIST_WORDS: usize = 1 << 13;
const MAX_MAP_WORDS: usize = 1 << 20;

const MAX_ROWS: usize = 1 << 25;

/// Rows are used while they take at most so many bits a state, or so few in all.
const MAX_BITS_PER_STATE: f64 = 96.0;
const FEW_BITS: f64 = (1 << 25) as f64;

type Interned<T> = IndexSet<T, FxBuildHasher>;

/// How a state is divided into a pattern, orders and twists.
struct Division {
    /// The kinds of each class. In a pattern all its pieces are of its first kind.
    classes: [Vec<usize>; 3],
    /// The class and the place in it of each kind that has one.
    class_of: Vec<Option<(usize, usize)>>,
    /// For each slot, the number of its twists that pick the word, and not the row.
    word_twists: Vec<u16>,
    /// The twists of all slots that each word stands for.
    words: Interned<Box<[u8]>>,
}

pub struct PatternRows {
    puzzle: Permutations,
    division: Division,
    shuffles: Shuffles,
    patterns: Interned<Box<[Value]>>,
    /// The edges into all rows, and each row's part of them.
    edges: Vec<Edge>,
    spans: Vec<Range<u32>>,
}

impl Division {
    fn new(puzzle: &Permutations, inverses: &[Move]) -> Self {
        let (model, first) = (&*puzzle.model, &puzzle.starts[0]);
        let mut this = Self {
            classes: Default::default(),
            class_of: vec![None; model.kinds.len()],
            word_twists: vec![1; model.slots()],
            words: Interned::default(),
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

        // Distinct pieces are treated alike if they share their orbit, twists and forbidden slots.
        let mut copies = vec![0; model.kinds.len()];
        first.iter().for_each(|&value| copies[model.split(value).0] += 1);
        let mut peers: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (at, orbit) in puzzle.orbits.iter().enumerate() {
            for kind in orbit
                .iter()
                .map(|&slot| model.split(first[slot]).0)
                .filter(|&kind| copies[kind] == 1)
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

    fn twists_of(&self, model: &Model, state: &[Value]) -> Box<[u8]> {
        state
            .iter()
            .zip(&self.word_twists)
            .map(|(&value, twists)| (model.split(value).1 % twists) as u8)
            .collect()
    }

    fn twisted(&self, twists: &[u8], action: &Move) -> Box<[u8]> {
        let moved = action.from.iter().zip(&action.twist).zip(&self.word_twists);
        moved
            .map(|((&from, &by), most)| {
                ((u16::from(twists[usize::from(from)]) + u16::from(by)) % most) as u8
            })
            .collect()
    }

    /// `None` if they are too many.
    fn reachable_twists(
        &self,
        puzzle: &Permutations,
        moves: &[Move],
    ) -> Option<Interned<Box<[u8]>>> {
        let mut words: Interned<_> =
            puzzle.starts.iter().map(|start| self.twists_of(&puzzle.model, start)).collect();
        let mut next = 0;
        while let Some(twists) = words.get_index(next).cloned() {
            words.extend(moves.iter().map(|action| self.twisted(&twists, action)));
            if words.len() > MAX_TWIST_WORDS || words.len() * moves.len() > MAX_MAP_WORDS {
                return None;
            }
            next += 1;
        }
        Some(words)
    }

    fn shuffles(&self, inverses: &[Move]) -> Shuffles {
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

    /// The pattern of a state, and the order of each class in it.
    fn divide(&self, model: &Model, state: &[Value]) -> (Box<[Value]>, [Vec<usize>; 3]) {
        let mut orders: [Vec<usize>; 3] = Default::default();
        let blur = |(&value, &word_twists): (&Value, &u16)| {
            let (mut kind, twist) = model.split(value);
            if let Some((class, place)) = self.class_of[kind] {
                orders[class].push(place);
                kind = self.classes[class][0];
            }
            model.kinds[kind].first + if word_twists > 1 { 0 } else { twist }
        };
        (state.iter().zip(&self.word_twists).map(blur).collect(), orders)
    }

    /// A move without the twists that pick the word, so that it acts on patterns.
    fn on_patterns(&self, action: &Move) -> Move {
        let kept = |(&twist, &word_twists): (&u8, &u16)| if word_twists > 1 { 0 } else { twist };
        Move {
            from: action.from.clone(),
            twist: action.twist.iter().zip(&self.word_twists).map(kept).collect(),
        }
    }
}

impl PatternRows {
    /// `None` if rows would be mostly empty. That depends on the puzzle alone, and not on `resources`.
    pub fn new(puzzle: &Permutations, resources: Resources) -> Result<Option<Self>> {
        let model = &*puzzle.model;
        let inverses: Vec<Move> = puzzle.moves.iter().map(|action| model.inverse(action)).collect();
        let division = Division::new(puzzle, &inverses);
        let shuffles = division.shuffles(&inverses);

        let states =
            puzzle.states_at_most().and_then(|states| states.to_f64()).unwrap_or(f64::INFINITY);
        let least_rows = states / f64::from(shuffles.row_states());
        let most_rows =
            (MAX_BITS_PER_STATE * states).max(FEW_BITS) / (64 * shuffles.row_words()) as f64;
        let most_rows =
            (most_rows as usize).min(MAX_ROWS).min(u32::MAX as usize / inverses.len().max(1));
        if least_rows > most_rows as f64 {
            return Ok(None);
        }

        let patterns = puzzle.starts.iter().map(|start| division.divide(model, start).0).collect();
        let mut this = Self {
            puzzle: puzzle.clone(),
            division,
            shuffles,
            patterns,
            edges: Vec::new(),
            spans: Vec::new(),
        };
        let on_patterns =
            |moves: &[Move]| moves.iter().map(|action| this.division.on_patterns(action)).collect();
        let inverses: Vec<Move> = on_patterns(&inverses);
        // Going backward finds every pattern, unless forbidden ones block the way back.
        let blocked = puzzle.graph == Graph::Directed && !model.illegal.is_empty();
        let forward: Vec<Move> = if blocked { on_patterns(&puzzle.moves) } else { Vec::new() };
        while this.spans.len() < this.patterns.len() {
            this.link_next(&inverses, &forward);
            if this.patterns.len() > most_rows {
                return Ok(None);
            }
            if this.table_bytes() > resources.working_memory() {
                return Err(Error::NoRoom(
                    "the dense engine needs a larger --memory for this puzzle".into(),
                ));
            }
        }
        this.sort();
        Ok(Some(this))
    }

    /// Lists the edges into the first row that has none yet.
    fn link_next(&mut self, inverses: &[Move], forward: &[Move]) {
        let (model, pattern) = (&*self.puzzle.model, self.patterns[self.spans.len()].clone());
        let mut counts = [0; 3];
        let member = |&value: &Value| {
            let (class, _) = self.division.class_of[model.split(value).0]?;
            counts[class] += 1;
            Some((class, counts[class] - 1))
        };
        let members: Vec<Option<(usize, usize)>> = pattern.iter().map(member).collect();

        let (first, mut moved) = (self.edges.len() as u32, State::new());
        for (at, action) in inverses.iter().chain(forward).enumerate() {
            model.apply_into(&pattern, action, &mut moved);
            if model.illegal_slot(&moved).is_some() {
                continue;
            }
            let known = self.patterns.get_index_of(&moved[..]);
            let row = known.unwrap_or_else(|| self.patterns.insert_full(moved[..].into()).0) as u32;
            if at < inverses.len() {
                let (mut sigmas, mut lengths) = ([[0; Classes::MAX_WORD_PIECES]; 3], [0; 3]);
                for (class, nth) in
                    action.from.iter().filter_map(|&from| members[usize::from(from)])
                {
                    sigmas[class][lengths[class]] = nth;
                    lengths[class] += 1;
                }
                let shuffle: Shuffle =
                    self.shuffles.shuffle([0, 1, 2].map(|c| &sigmas[c][..lengths[c]]));
                let shuffle =
                    if self.division.words.len() > 1 { shuffle.with_word_map(at) } else { shuffle };
                self.edges.push(Edge { row, shuffle });
            }
        }
        self.spans.push(first..self.edges.len() as u32);
    }

    /// Renumbers the rows by their last slots first. Many puzzles' moves disturb the first slots
    /// most, and then lead to rows that are near in memory.
    fn sort(&mut self) {
        let mut order: Vec<usize> = (0..self.patterns.len()).collect();
        let compare = |a: &[Value], b: &[Value]| a.iter().rev().cmp(b.iter().rev());
        order.sort_unstable_by(|&a, &b| compare(&self.patterns[a], &self.patterns[b]));
        let mut renumbered = vec![0; order.len()];
        (0..).zip(&order).for_each(|(new, &old)| renumbered[old] = new);
        self.edges.iter_mut().for_each(|edge| edge.row = renumbered[edge.row as usize]);
        self.spans = order.iter().map(|&old| self.spans[old].clone()).collect();
        self.patterns.sort_unstable_by(|a, b| compare(a, b));
    }

    fn row_bits(&self) -> u64 {
        64 * self.shuffles.row_words() as u64
    }
}

impl Rows for PatternRows {
    fn layout(&self) -> Layout {
        let (rows, row_words) = (self.patterns.len() as u64, self.shuffles.row_words() as u64);
        Layout { rows: [rows; 2], row_words, bipartite: false }
    }

    fn shuffles(&self) -> &Shuffles {
        &self.shuffles
    }

    fn starts(&self) -> Vec<u64> {
        let (model, division) = (&*self.puzzle.model, &self.division);
        let bit = |start: &State| {
            let (pattern, orders) = division.divide(model, start);
            let row = self.patterns.get_index_of(&pattern).expect("made from the starts") as u64;
            let word =
                division.words.get_index_of(&division.twists_of(model, start)).expect("likewise")
                    as u64;
            row * self.row_bits()
                + 64 * word
                + self.shuffles.bit([&orders[0], &orders[1], &orders[2]])
        };
        self.puzzle.starts.iter().map(bit).collect()
    }

    fn edges(&self, _side: usize, row: u32, out: &mut Vec<Edge>) {
        let Range { start, end } = self.spans[row as usize];
        out.extend_from_slice(&self.edges[start as usize..end as usize]);
    }

    fn describe(&self, _side: usize, bit: u64) -> String {
        let (model, division) = (&*self.puzzle.model, &self.division);
        let (pattern, bit) =
            (&self.patterns[(bit / self.row_bits()) as usize], bit % self.row_bits());
        let word = if division.words.len() > 1 { self.shuffles.word_of(bit) } else { 0 };
        let mut orders = self.shuffles.orders(bit - 64 * word as u64);
        let restore = |(&value, &word_twist): (&Value, &u8)| {
            let (kind, twist) = model.split(value);
            let kind = division.class_of[kind]
                .map_or(kind, |(class, _)| division.classes[class][orders[class].remove(0)]);
            model.kinds[kind].first + twist + u16::from(word_twist)
        };
        self.puzzle
            .write(&pattern.iter().zip(&division.words[word]).map(restore).collect::<State>())
    }

    /// A pattern's own bytes, and about 80 for the hash table, the allocator and the sort.
    fn table_bytes(&self) -> u64 {
        let pattern = self.puzzle.model.slots() * size_of::<Value>() + 80;
        (self.patterns.len() * pattern + size_of_val(&*self.edges)) as u64 + self.shuffles.bytes()
    }
}
