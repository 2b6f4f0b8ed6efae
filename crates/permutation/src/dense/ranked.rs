//! The fallback encoding for the dense engine, when neither rows nor a stabiliser chain apply. The
//! rank of a state combines the multiset rank of the pieces in each orbit with their twists.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use strata_core::rank::{Encoder, Multisets};
use strata_core::space::{DenseVectors, Graph, Ranked, Stabilisers};

use super::encoding::{StateClasses, StateEncoding, by_states};
use super::word_ranks::{WordLayout, WordRanks};
use crate::analysed::Analysed;
use crate::model::{Move, State, Value, contents};

/// No disk holds more bits than this.
const MAX_RANKS: u64 = 1 << 50;

pub struct Arrangements {
    puzzle: Analysed,
    /// One component for each distinct distribution of the pieces over the orbits that occurs among
    /// the starts.
    components: Vec<Component>,
    ranks: u64,
    classes: Option<StateClasses>,
    /// If the ranks are those of one orbit that fits a word: that orbit, and its tables once they are needed.
    in_words: Option<(usize, WordLayout, OnceLock<WordRanks>)>,
}

struct Component {
    first_rank: u64,
    /// The kinds in each orbit, ascending, and the encoder of their arrangements.
    orbits: Vec<(Vec<usize>, Multisets)>,
}

thread_local! {
    /// A state, a successor of it and the symbols of an orbit.
    static SCRATCH: RefCell<(State, State, Vec<usize>)> = RefCell::default();
}

impl Arrangements {
    pub fn new(puzzle: &Analysed) -> Option<Self> {
        let model = &*puzzle.model;
        let distribution_of = |start: &State| {
            puzzle.moves.orbits.iter().map(|orbit| contents(model, start, orbit)).collect()
        };
        let mut distributions: Vec<Vec<BTreeMap<usize, usize>>> =
            puzzle.starts.iter().map(distribution_of).collect();
        distributions.sort();
        distributions.dedup();
        let twists = |value: &Value| u64::from(model.kind_of(*value).twists);
        let twistings = model.solved.iter().map(twists).try_fold(1, u64::checked_mul)?;

        let (mut components, mut ranks) = (Vec::new(), 0u64);
        for distribution in distributions {
            let encode = |counts: BTreeMap<usize, usize>| {
                let (kinds, copies): (Vec<_>, Vec<_>) = counts.into_iter().unzip();
                Some((kinds, Multisets::new(&copies).ok()?))
            };
            let orbits: Vec<(_, Multisets)> =
                distribution.into_iter().map(encode).collect::<Option<_>>()?;
            let size = orbits
                .iter()
                .map(|(_, encoder)| encoder.count())
                .try_fold(twistings, u64::checked_mul)?;
            components.push(Component { first_rank: ranks, orbits });
            ranks = ranks.checked_add(size).filter(|&ranks| ranks <= MAX_RANKS)?;
        }
        let only_orbit = components[0].orbits.iter().position(|orbit| orbit.1.count() == ranks);
        let is_free = !model.is_restricted() && !puzzle.moves.actions.is_empty();
        let in_words = only_orbit.filter(|_| is_free).and_then(|orbit| {
            let (kinds, encoder) = &components[0].orbits[orbit];
            Some((orbit, WordLayout::new(encoder.width(), kinds.len(), ranks)?, OnceLock::new()))
        });
        Some(Self {
            puzzle: puzzle.clone(),
            components,
            ranks,
            classes: StateClasses::new(puzzle),
            in_words,
        })
    }

    fn word_ranks(&self) -> Option<&WordRanks> {
        let (orbit, layout, tables) = self.in_words.as_ref()?;
        Some(tables.get_or_init(|| {
            let (puzzle, slots) = (&self.puzzle, &self.puzzle.moves.orbits[*orbit]);
            let copies =
                Vec::from_iter(contents(&puzzle.model, &puzzle.starts[0], slots).into_values());
            let sources = |action: &Move| {
                let source = |&slot: &usize| slots.binary_search(&action.from[slot].into());
                slots.iter().map(|slot| source(slot).expect("within the orbit")).collect()
            };
            WordRanks::new(*layout, &copies, puzzle.moves.actions.iter().map(sources))
        }))
    }

    /// The rank of `state`, or `None` if it belongs to another component. Twists are the high
    /// digits, since their radices depend on the pieces.
    fn rank(
        &self,
        component: &Component,
        state: &[Value],
        symbols: &mut Vec<usize>,
    ) -> Option<u64> {
        let (model, mut rank) = (&*self.puzzle.model, 0);
        for &value in state.iter().rev() {
            let (kind, twist) = model.split(value);
            rank = rank * u64::from(model.kinds[kind].twists) + u64::from(twist);
        }
        for (orbit, (kinds, encoder)) in
            self.puzzle.moves.orbits.iter().zip(&component.orbits).rev()
        {
            symbols.clear();
            for &slot in orbit {
                symbols.push(kinds.binary_search(&model.split(state[slot]).0).ok()?);
            }
            rank = rank * encoder.count() + encoder.rank(symbols).ok()?;
        }
        Some(component.first_rank + rank)
    }

    fn unrank(&self, rank: u64, state: &mut State, symbols: &mut Vec<usize>) -> &Component {
        let component =
            &self.components[self.components.partition_point(|c| c.first_rank <= rank) - 1];
        let (model, mut rank) = (&*self.puzzle.model, rank - component.first_rank);
        state.resize(model.slots(), 0);
        for (orbit, (kinds, encoder)) in self.puzzle.moves.orbits.iter().zip(&component.orbits) {
            symbols.resize(orbit.len(), 0);
            encoder.unrank(rank % encoder.count(), symbols).expect("a rank below the count");
            rank /= encoder.count();
            orbit
                .iter()
                .zip(&*symbols)
                .for_each(|(&slot, &symbol)| state[slot] = model.kinds[kinds[symbol]].first);
        }
        for value in state {
            let twists = u64::from(model.kind_of(*value).twists);
            *value += (rank % twists) as Value;
            rank /= twists;
        }
        component
    }
}

impl Ranked for Arrangements {
    fn ranks(&self) -> u64 {
        self.ranks
    }

    fn graph(&self) -> Graph {
        self.puzzle.moves.graph
    }

    fn successor_nanos(&self) -> f64 {
        if self.in_words.is_some() { 4.0 } else { 20.0 * self.puzzle.model.slots() as f64 }
    }

    fn table_bytes(&self) -> u64 {
        self.in_words.as_ref().map_or(0, |(_, layout, _)| layout.table_bytes())
    }

    fn expand_all(&self, ranks: &[u64], out: &mut Vec<u64>, ends: &mut Vec<usize>) {
        let Some(tables) = self.word_ranks() else { return self.expand_each(ranks, out, ends) };
        let (first, moves) = (out.len(), self.puzzle.moves.actions.len());
        tables.append_successors(ranks, out);
        ends.extend((0..ranks.len()).map(|at| first + (at + 1) * moves));
    }

    fn starts(&self) -> Vec<u64> {
        self.puzzle.starts.iter().filter_map(|start| self.bit(start)).collect()
    }

    fn successors(&self, rank: u64, out: &mut Vec<u64>) {
        SCRATCH.with_borrow_mut(|(state, next, symbols)| {
            let (model, component) = (&*self.puzzle.model, self.unrank(rank, state, symbols));
            // No move leads to a forbidden state, so in a reversible graph none may lead from it.
            if model.illegal_slot(state).is_some() {
                return;
            }
            for (at, action) in self.puzzle.moves.actions.iter().enumerate() {
                if self.puzzle.is_blocked(state, at) {
                    continue;
                }
                model.apply_into(state, action, next);
                if model.illegal_slot(next).is_none() {
                    out.push(
                        self.rank(component, next, symbols)
                            .expect("a move keeps pieces in their orbit"),
                    );
                }
            }
        });
    }

    fn describe(&self, rank: u64) -> String {
        self.puzzle.write(&self.state(rank))
    }

    fn vectors(&self) -> Option<&dyn DenseVectors> {
        Some(self)
    }

    fn stabilisers(&self) -> Option<&dyn Stabilisers> {
        self.as_stabilisers()
    }
}

by_states!(Arrangements);

impl StateEncoding for Arrangements {
    fn puzzle(&self) -> &Analysed {
        &self.puzzle
    }

    fn bit(&self, state: &[Value]) -> Option<u64> {
        self.components.iter().find_map(|component| self.rank(component, state, &mut Vec::new()))
    }

    fn state(&self, rank: u64) -> State {
        let mut state = Vec::new();
        self.unrank(rank, &mut state, &mut Vec::new());
        state
    }

    fn classes(&self) -> Option<&StateClasses> {
        self.classes.as_ref()
    }
}
