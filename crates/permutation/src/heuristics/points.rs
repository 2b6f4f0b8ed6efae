//! A puzzle and one goal as a [`PointSpace`].
//!
//! A *letter* is a value that the slots of one orbit can hold. Orbits that always look the same are
//! left out.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::IndexMap;
use num_integer::gcd;
use strata_core::group::Permutation;
use strata_core::space::Graph;
use strata_kit::coordinates::Map;
use strata_pdb::abstraction::{MAX_SYMMETRIES, PointSpace, Symmetry};

use crate::analysed::Analysed;
use crate::model::fields::Fields;
use crate::model::{Move, State, Value, contents};

/// The most entries in the tables of all moves.
const MAX_MOVE_ENTRIES: usize = 1 << 21;

pub struct Orbit {
    pub slots: Vec<usize>,
    pub kinds: Vec<Kind>,
    pub letters: Range<usize>,
    /// Whether every move is an even permutation of it.
    pub is_even: bool,
    /// It divides the sum of the twists of every move.
    pub twist_step: usize,
}

pub struct Kind {
    /// One for each twist, in order.
    pub letters: Range<usize>,
    pub copies: usize,
}

pub struct Points {
    /// The puzzle with the goal as its only start and goal.
    puzzle: Analysed,
    fields: Fields,
    pub orbits: Vec<Orbit>,
    /// The slots that have points, and the first point of each slot.
    slots: Vec<usize>,
    first: Vec<usize>,
    /// For each point, the place of its slot in `slots`, and its letter.
    pub places: Vec<u16>,
    pub letters: Vec<u16>,
    pub moves: Vec<Permutation>,
}

impl Points {
    /// `None` if there would be too many points.
    pub fn new(puzzle: &Analysed, goal: &State) -> Option<Self> {
        let puzzle = puzzle.with(puzzle.with_states(vec![goal.clone()], vec![goal.clone()]));
        let (model, fields) = (&*puzzle.model, Fields::new(&puzzle));
        if fields.codes() > u16::MAX.into()
            || fields.codes() * puzzle.moves.actions.len() > MAX_MOVE_ENTRIES
        {
            return None;
        }
        let (mut orbits, mut slots, mut first) =
            (Vec::<Orbit>::new(), Vec::new(), vec![0; model.slots()]);
        let (mut places, mut letters) = (Vec::new(), Vec::new());
        for orbit in puzzle.moves.orbits.iter().filter(|orbit| fields.size(orbit[0]) > 1) {
            let begin = orbits.last().map_or(0, |last| last.letters.end);
            let mut end = begin;
            let kind = |(kind, copies): (usize, usize)| {
                let first = end;
                end += usize::from(model.kinds[kind].twists);
                Kind { letters: first..end, copies }
            };
            let kinds = contents(model, goal, orbit).into_iter().map(kind).collect();
            for &slot in orbit {
                first[slot] = letters.len();
                letters.extend(begin as u16..end as u16);
                places.resize(letters.len(), slots.len() as u16);
                slots.push(slot);
            }
            let twists =
                |action: &Move| orbit.iter().map(|&slot| usize::from(action.twist[slot])).sum();
            orbits.push(Orbit {
                slots: orbit.clone(),
                kinds,
                letters: begin..end,
                is_even: puzzle.moves.actions.iter().all(|action| action.parity_on(orbit) == 0),
                twist_step: puzzle.moves.actions.iter().map(twists).fold(0, gcd),
            });
        }
        let mut this =
            Self { puzzle, fields, orbits, slots, first, places, letters, moves: Vec::new() };
        let map = |action| this.fields.map(&this.puzzle.model, action, |_, value| Some(value));
        this.moves =
            this.puzzle.moves.actions.iter().map(|action| this.permutation(&map(action))).collect();
        Some(this)
    }

    fn point(&self, slot: usize, value: Value) -> Option<u16> {
        Some((self.first[slot] + self.fields.index(slot, value)? as usize) as u16)
    }

    /// `None` if a piece is in an orbit where the goal has none like it.
    pub fn of_state(&self, state: &[Value]) -> Option<Vec<u16>> {
        self.fields.coordinates(state)?;
        self.slots.iter().map(|&slot| self.point(slot, state[slot])).collect()
    }

    pub fn goal(&self) -> Vec<u16> {
        self.of_state(&self.puzzle.goals[0]).expect("the goal's own pieces")
    }

    pub fn state(&self, points: &[u16]) -> State {
        let mut state = self.puzzle.goals[0].clone();
        for point in points.iter().map(|&point| usize::from(point)) {
            let slot = self.slots[usize::from(self.places[point])];
            state[slot] = self.fields.alphabet(slot)[point - self.first[slot]];
        }
        state
    }

    fn permutation(&self, map: &Map) -> Permutation {
        let mut images = Permutation::from(vec![0; self.letters.len()]);
        for &to in &self.slots {
            let from = map.from[to] as usize;
            for (index, &image) in map.values[self.fields.codes_of(from)].iter().enumerate() {
                images[self.first[from] + index] = (self.first[to] + image as usize) as u16;
            }
        }
        images
    }

    pub fn space(&self) -> PointSpace {
        let mut numbers: HashMap<&[u16], u8> = HashMap::new();
        for (number, action) in (0..).zip(&self.moves) {
            numbers.entry(action).or_insert(number);
        }
        let (moves, goal) = (self.moves.clone(), self.goal());
        let (symmetries, inversion) = (self.symmetries(&numbers), self.inversion(&numbers));
        PointSpace { slots: self.places.clone(), moves, goal, symmetries, inversion }
    }

    fn symmetries(&self, numbers: &HashMap<&[u16], u8>) -> Vec<Symmetry> {
        let mut all = vec![Permutation::identity(self.letters.len())];
        if self.puzzle.options.symmetry && !self.slots.is_empty() {
            let found = self.puzzle.symmetry_group(false).elements.iter();
            all.extend(
                found.map(|one| self.permutation(&one.to_map(&self.puzzle.model, &self.fields))),
            );
        }
        let mut by_moves: IndexMap<Vec<u8>, Permutation> = IndexMap::new();
        let mut conjugate = vec![0; self.letters.len()];
        for points in all {
            let image = |action: &Permutation| {
                for (&from, &to) in points.iter().zip(action) {
                    conjugate[usize::from(from)] = points[usize::from(to)];
                }
                numbers[&conjugate[..]]
            };
            by_moves.entry(self.moves.iter().map(image).collect()).or_insert(points);
        }
        // A group that is too large gives way to the stabiliser of some moves.
        for (by, action) in self.moves.iter().enumerate() {
            if by_moves.len() > MAX_SYMMETRIES {
                by_moves.retain(|moves, _| moves[by] == numbers[&action[..]]);
            }
        }
        by_moves.into_iter().map(|(moves, points)| Symmetry { points, moves }).collect()
    }

    /// Where the goal's piece from slot `a` is in slot `b`, the inverse has that from `b` in `a`,
    /// twisted the other way.
    fn inversion(&self, numbers: &HashMap<&[u16], u8>) -> Option<Symmetry> {
        let (model, goal) = (&*self.puzzle.model, &self.puzzle.goals[0]);
        let mut points = Permutation::from(vec![0; self.letters.len()]);
        for Orbit { slots, kinds, .. } in &self.orbits {
            let twists = kinds[0].letters.len() as u16;
            let is_group = kinds
                .iter()
                .all(|kind| kind.copies == 1 && kind.letters.len() == usize::from(twists));
            if !is_group || self.puzzle.moves.graph == Graph::Directed {
                return None;
            }
            for (&home, &slot) in
                slots.iter().flat_map(|home| slots.iter().map(move |slot| (home, slot)))
            {
                for twist in 0..twists {
                    points[usize::from(self.point(slot, model.twisted(goal[home], twist))?)] =
                        self.point(home, model.twisted(goal[slot], twists - twist))?;
                }
            }
        }
        let inverse = |action: &Permutation| numbers[&action.inverse()[..]];
        Some(Symmetry { points, moves: self.moves.iter().map(inverse).collect() })
    }

    /// What each symmetry of `space` does to the letters.
    pub fn renamings(&self, space: &PointSpace) -> Vec<Vec<u16>> {
        space.symmetries.iter().map(|one| self.on_letters(&one.points)).collect()
    }

    /// What a map of the points does to the letters, up to a twist.
    pub fn on_letters(&self, points: &[u16]) -> Vec<u16> {
        let of_orbit = |orbit: &Orbit| &points[self.first[orbit.slots[0]]..][..orbit.letters.len()];
        self.orbits
            .iter()
            .flat_map(of_orbit)
            .map(|&image| self.letters[usize::from(image)])
            .collect()
    }
}
