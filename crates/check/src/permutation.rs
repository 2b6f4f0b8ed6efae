//! Permutation puzzles. A state is the *value* in each slot: a kind of piece with a twist.

use std::collections::HashMap;

use serde::Deserialize;

use super::keys::{get, put, width};
use super::{Checked, HeuristicCache, Rules, are_distinct, require};

/// The most points (slots times twists) for which a stabiliser chain is built.
const MAX_POINTS: usize = 256;

#[derive(Deserialize)]
pub struct Definition {
    /// The set of each slot, and the number of twists of each set. No move leaves a set.
    sets: Vec<usize>,
    twists: Vec<usize>,
    /// Each value's text, and the value that it becomes by one twist.
    values: Vec<(String, u16)>,
    /// For each move: its name, the source slot of each slot's piece, and the twist added to that
    /// piece.
    moves: Vec<(String, Vec<u16>, Vec<u8>)>,
    goals: Vec<Vec<u16>>,
    /// Pairs of a slot and a value. A move that would leave that value in that slot is illegal.
    illegal: Vec<(usize, u16)>,
    /// Bandaged pieces, each as its values. A move must move all pieces of a block, or none.
    #[serde(default)]
    blocks: Vec<Vec<Vec<u16>>>,
    /// If there are blocks: for each move, the slots whose pieces it moves.
    #[serde(default)]
    moved_slots: Vec<Vec<usize>>,
    /// Lists of values, and the index of each slot's list. For each slot, a key holds the position
    /// of the slot's value in that list.
    alphabets: Vec<Vec<u16>>,
    alphabet_of: Vec<usize>,
}

impl Definition {
    pub fn rules(self) -> Checked<Self> {
        let slots = self.sets.len();
        let is_sound =
            self.sets.iter().all(|&set| self.twists.get(set).is_some_and(|n| (1..256).contains(n)))
                && self.values.iter().all(|value| usize::from(value.1) < self.values.len())
                && self.alphabet_of.len() == slots
                && self.alphabet_of.iter().all(|&list| list < self.alphabets.len())
                && self.illegal.iter().all(|&(slot, _)| slot < slots)
                && (self.blocks.is_empty() || self.moved_slots.len() == self.moves.len())
                && self.moved_slots.iter().flatten().all(|&slot| slot < slots);
        require(
            is_sound && self.goals.iter().all(|goal| self.is_valid(goal)),
            "its puzzle is malformed",
        )?;
        for (_, from, twist) in &self.moves {
            let stays =
                |(from, set): (&u16, &usize)| self.sets.get(usize::from(*from)) == Some(set);
            let fits = from.len() == slots
                && twist.len() == slots
                && from.iter().zip(&self.sets).all(stays);
            require(fits && are_distinct(from), "a move is not a permutation")?;
        }
        Ok(self)
    }

    fn twisted(&self, value: u16, times: usize) -> u16 {
        (0..times).fold(value, |value, _| self.values[usize::from(value)].1)
    }

    /// Whether move number `at` would split a block.
    fn is_blocked(&self, state: &[u16], at: usize) -> bool {
        let is_moved = |piece: &Vec<u16>| {
            self.moved_slots[at].iter().any(|&slot| piece.contains(&state[slot]))
        };
        self.blocks.iter().any(|block| block.iter().any(is_moved) && !block.iter().all(is_moved))
    }

    /// The list of each slot, from the lowest field of a key up.
    fn fields(&self) -> impl Iterator<Item = &[u16]> {
        self.alphabet_of.iter().rev().map(|&list| &self.alphabets[list][..])
    }

    /// True if a group membership test shows that the moves cannot take `start` to `goal`. It uses
    /// only the sets whose pieces and twists are all distinguishable. A *point* is a pair of a slot
    /// and a twist, and a state assigns a value to each point.
    fn is_unreachable(&self, start: &[u16], goal: &[u16]) -> bool {
        let twists = |slot: usize| self.twists[self.sets[slot]];
        let value = |state: &[u16], (slot, twist): (usize, usize)| self.twisted(state[slot], twist);
        let (mut points, mut wanted) = (Vec::new(), Vec::new());
        for set in 0..self.twists.len() {
            let slots = (0..start.len()).filter(|&slot| self.sets[slot] == set);
            let own: Vec<_> =
                slots.flat_map(|slot| (0..twists(slot)).map(move |twist| (slot, twist))).collect();
            if points.len() + own.len() > MAX_POINTS {
                continue;
            }
            let values: Vec<u16> = own.iter().map(|&point| value(start, point)).collect();
            let is_cyclic =
                own.iter().all(|&(slot, _)| value(start, (slot, twists(slot))) == start[slot]);
            let source =
                |&point| Some(points.len() + values.iter().position(|&v| v == value(goal, point))?);
            if let Some(sources) = own.iter().map(source).collect::<Option<Vec<_>>>()
                && is_cyclic
                && are_distinct(&values)
            {
                wanted.extend(sources.into_iter().map(|point| point as u8));
                points.extend(own);
            }
        }
        let mut chain = StabiliserChain(vec![Default::default(); points.len()]);
        for (_, from, twist) in &self.moves {
            let source = |&(slot, turn): &(usize, usize)| {
                let source =
                    (usize::from(from[slot]), (turn + usize::from(twist[slot])) % twists(slot));
                points.iter().position(|&point| point == source).unwrap_or(0) as u8
            };
            chain.add(0, points.iter().map(source).collect());
        }
        chain.sift(0, wanted).is_some()
    }
}

/// A stabiliser chain, built by Knuth's version of the Schreier-Sims algorithm. Level k has
/// generators that fix the points before k, and a transversal: for each point in the orbit of k, an
/// element that takes k there.
struct StabiliserChain(Vec<(Vec<Element>, HashMap<u8, Element>)>);

type Element = Vec<u8>;

fn product(outer: &[u8], inner: &[u8]) -> Vec<u8> {
    inner.iter().map(|&point| outer[usize::from(point)]).collect()
}

fn inverse(element: &[u8]) -> Vec<u8> {
    let mut inverse = element.to_vec();
    element
        .iter()
        .enumerate()
        .for_each(|(point, &image)| inverse[usize::from(image)] = point as u8);
    inverse
}

impl StabiliserChain {
    /// Sifts `element` through the levels from `first` on. Returns the residue, or `None` if the
    /// element is in their group.
    fn sift(&self, first: usize, mut element: Vec<u8>) -> Option<Vec<u8>> {
        for (level, (_, reached)) in self.0.iter().enumerate().skip(first) {
            match reached.get(&element[level]) {
                _ if usize::from(element[level]) == level => {}
                Some(known) => element = product(&inverse(known), &element),
                None => return Some(element),
            }
        }
        None
    }

    fn add(&mut self, level: usize, element: Vec<u8>) {
        let Some(new) = self.sift(level, element) else { return };
        let (generators, reached) = &mut self.0[level];
        reached.insert(level as u8, (0..new.len()).map(|point| point as u8).collect());
        let mut open: Vec<_> = reached.values().map(|known| product(&new, known)).collect();
        generators.push(new);
        while let Some(element) = open.pop() {
            let (generators, reached) = &mut self.0[level];
            if let Some(known) = reached.get(&element[level]) {
                let fixing = product(&inverse(known), &element);
                self.add(level + 1, fixing);
            } else {
                open.extend(generators.iter().map(|generator| product(generator, &element)));
                reached.insert(element[level], element);
            }
        }
    }
}

impl Rules for Definition {
    fn is_valid(&self, state: &[u16]) -> bool {
        state.len() == self.sets.len()
            && state.iter().all(|&value| usize::from(value) < self.values.len())
    }

    fn is_goal(&self, state: &[u16]) -> bool {
        self.goals.iter().any(|goal| goal == state)
    }

    fn moves(&self, state: &[u16], visit: &mut dyn FnMut(&str, &[u16])) {
        let mut next = state.to_vec();
        for (at, (name, from, twist)) in self.moves.iter().enumerate() {
            if self.is_blocked(state, at) {
                continue;
            }
            for (slot, value) in next.iter_mut().enumerate() {
                *value = self.twisted(state[usize::from(from[slot])], twist[slot].into());
            }
            if self.illegal.iter().all(|&(slot, value)| next[slot] != value) {
                visit(name, &next);
            }
        }
    }

    fn heuristic(&self, _: &[u16], _: &mut HeuristicCache) -> u32 {
        0
    }

    fn invariant(&self, start: &[u16]) -> Option<&'static str> {
        let reason = " A stabiliser chain shows that the group of the moves lacks the permutation that is needed.";
        self.goals.iter().all(|goal| self.is_unreachable(start, goal)).then_some(reason)
    }

    fn key_bits(&self) -> (usize, usize) {
        (self.fields().map(|list| width(list.len())).sum(), 0)
    }

    fn pack(&self, state: &[u16], key: &mut [u64]) -> Option<()> {
        let mut offset = 0;
        for (list, value) in self.fields().zip(state.iter().rev()) {
            put(key, offset, list.binary_search(value).ok()? as u64);
            offset += width(list.len());
        }
        Some(())
    }

    fn unpack(&self, key: &[u64], visit: &mut dyn FnMut(&[u16])) -> Option<()> {
        let (mut state, mut offset) = (Vec::new(), 0);
        for list in self.fields() {
            state.push(*list.get(get(key, offset, width(list.len())) as usize)?);
            offset += width(list.len());
        }
        state.reverse();
        visit(&state);
        Some(())
    }

    fn describe(&self) -> (String, &'static str) {
        let names: Vec<_> = self.moves.iter().map(|(name, ..)| name.as_str()).collect();
        let goals: Vec<_> = self.goals.iter().map(|goal| self.draw(goal)).collect();
        let (slots, names, goals) = (self.sets.len(), names.join(" "), goals.join(" or "));
        let bandaged = if self.blocks.is_empty() { "" } else { ", some of them bandaged" };
        (
            format!(
                "A permutation puzzle of {slots} pieces{bandaged}. Moves: {names}. Goal: {goals}"
            ),
            "moves",
        )
    }

    fn draw(&self, state: &[u16]) -> String {
        let piece = |slot: usize| {
            let gap = if slot == 0 {
                ""
            } else if self.sets[slot] == self.sets[slot - 1] {
                " "
            } else {
                " / "
            };
            format!("{gap}{}", self.values[usize::from(state[slot])].0)
        };
        (0..state.len()).map(piece).collect()
    }

    fn trusted(&self) -> Vec<String> {
        vec!["That the pieces and moves in the certificate's second line are those of the puzzle that you mean.".into()]
    }
}
