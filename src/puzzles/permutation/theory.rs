//! What group theory says before any search: how many states there are, and which cannot be reached.
//!
//! Each orbit of slots has two *invariants* that add up along a sequence of moves: the parity of
//! its permutation, and the sum of its twists. Most puzzles are *full*: they can do everything that
//! these allow. Then the invariants decide all, even with pieces that are alike. Otherwise a
//! stabiliser chain decides, as long as the pieces that it does not follow are all alike within
//! each orbit. `Illegal` is beyond theory, which then only ever says no.

use std::collections::BTreeMap;

use num_bigint::BigUint;

use super::Permutations;
use super::model::{Model, Move, State, Value};
use crate::group::{self, Chain, Permutation};

/// The most parities that an explanation tries to combine.
const MAX_COMBINED: usize = 12;

pub struct Theory {
    /// The number of values of each invariant: two entries for each orbit.
    moduli: Vec<usize>,
    /// The invariants of each generator.
    invariants: Vec<Vec<usize>>,
    /// The order of the group of all elements with the invariants that the moves allow.
    at_most: Option<BigUint>,
    /// The chain whose base begins with the distinct pieces of the first start.
    followed: Option<Followed>,
}

/// A chain that follows the pieces of one state.
struct Followed {
    chain: Chain,
    points: Points,
    /// The slots of that state whose pieces have no like in their orbit.
    slots: Vec<usize>,
    /// Whether those pieces determine the state.
    decisive: bool,
}

/// The points on which the group acts: a slot with a twist, for each way of telling twists apart.
struct Points {
    /// The first point of each slot and number of twists.
    first: BTreeMap<(usize, u16), usize>,
    degree: usize,
}

/// The kinds in some slots of a state, and how often each occurs.
pub fn contents(model: &Model, state: &[Value], slots: &[usize]) -> BTreeMap<usize, usize> {
    let mut counts = BTreeMap::new();
    slots.iter().for_each(|&slot| *counts.entry(model.split(state[slot]).0).or_default() += 1);
    counts
}

fn factorial(n: usize) -> BigUint {
    (1..=n).product()
}

impl Points {
    fn new(puzzle: &Permutations, state: &[Value]) -> Option<Self> {
        let (model, mut first, mut degree) = (&puzzle.model, BTreeMap::new(), 0);
        for orbit in &puzzle.orbits {
            let kinds =
                contents(model, state, orbit).into_keys().map(|kind| model.kinds[kind].twists);
            let mut moduli: Vec<u16> = kinds.chain([model.set_of(orbit[0]).twists]).collect();
            moduli.sort_unstable();
            moduli.dedup();
            for (&slot, &modulus) in
                orbit.iter().flat_map(|slot| moduli.iter().map(move |m| (slot, m)))
            {
                first.insert((slot, modulus), degree);
                degree += usize::from(modulus);
            }
        }
        (degree < usize::from(u16::MAX)).then_some(Self { first, degree })
    }

    fn of(&self, model: &Model, slot: usize, value: Value) -> u16 {
        let (kind, twist) = model.split(value);
        self.first[&(slot, model.kinds[kind].twists)] as u16 + twist
    }

    fn permutation(&self, action: &Move) -> Permutation {
        let mut images = vec![0; self.degree];
        for (&(slot, modulus), &to) in &self.first {
            let from = self.first[&(action.from[slot].into(), modulus)];
            for twist in 0..usize::from(modulus) {
                images[from + twist] =
                    (to + (twist + usize::from(action.twist[slot])) % usize::from(modulus)) as u16;
            }
        }
        images
    }
}

impl Followed {
    fn new(puzzle: &Permutations, state: &[Value], at_most: Option<&BigUint>) -> Option<Self> {
        let (model, points) = (&puzzle.model, Points::new(puzzle, state)?);
        let (mut slots, mut decisive) = (Vec::new(), true);
        for orbit in &puzzle.orbits {
            let counts = contents(model, state, orbit);
            slots.extend(orbit.iter().filter(|&&slot| counts[&model.split(state[slot]).0] == 1));
            let alike: Vec<_> = counts.iter().filter(|&(_, &count)| count > 1).collect();
            decisive &=
                alike.len() <= 1 && alike.iter().all(|&(&kind, _)| model.kinds[kind].twists == 1);
        }
        let base: Vec<u16> =
            slots.iter().map(|&slot| points.of(model, slot, state[slot])).collect();
        let generators: Vec<_> =
            puzzle.generators.iter().map(|action| points.permutation(action)).collect();
        let chain = Chain::new(points.degree, &generators, &base, at_most)?;
        Some(Self { chain, points, slots, decisive })
    }
}

/// The subgroup that `vectors` generate among all vectors of `moduli`, acting on a cycle for each.
struct Span {
    chain: Chain,
    firsts: Vec<u16>,
}

impl Span {
    fn new(moduli: &[usize], vectors: &[Vec<usize>]) -> Option<Self> {
        let (mut firsts, mut degree) = (Vec::new(), 0);
        for modulus in moduli {
            firsts.push(u16::try_from(degree + modulus).ok()? - *modulus as u16);
            degree += modulus;
        }
        let shift = |vector: &Vec<usize>| {
            let cycle = |at: usize| (0..moduli[at]).map(move |i| (i + vector[at]) % moduli[at]);
            (0..moduli.len())
                .flat_map(|at| cycle(at).map(move |i| (at, i)))
                .map(|(at, i)| firsts[at] + i as u16)
                .collect()
        };
        let generators: Vec<Permutation> = vectors.iter().map(shift).collect();
        // A coordinate with one value says nothing, and would only deepen the chain.
        let base: Vec<u16> =
            (0..moduli.len()).filter(|&at| moduli[at] > 1).map(|at| firsts[at]).collect();
        Some(Self { chain: Chain::new(degree, &generators, &base, None)?, firsts })
    }

    fn contains(&self, moduli: &[usize], vector: &[usize]) -> bool {
        let moving = (0..moduli.len()).filter(|&at| moduli[at] > 1);
        self.chain
            .places(&moving.map(|at| self.firsts[at] + vector[at] as u16).collect::<Vec<_>>())
            .is_ok()
    }
}

/// The parity of the permutation that takes the piece in each slot of `orbit` from `from(slot)`.
fn parity(orbit: &[usize], from: impl Fn(usize) -> usize) -> usize {
    let places: Vec<usize> =
        orbit.iter().map(|&slot| orbit.binary_search(&from(slot)).expect("an orbit")).collect();
    group::exchanges(&places) % 2
}

impl Theory {
    pub fn new(puzzle: &Permutations) -> Self {
        let twists = |orbit: &[usize]| usize::from(puzzle.model.set_of(orbit[0]).twists);
        let moduli: Vec<usize> =
            puzzle.orbits.iter().flat_map(|orbit| [orbit.len().min(2), twists(orbit)]).collect();
        let of_move = |action: &Move| {
            let sum = |orbit: &[usize]| {
                orbit.iter().map(|&slot| usize::from(action.twist[slot])).sum::<usize>()
            };
            let both = |orbit: &Vec<usize>| {
                [parity(orbit, |slot| action.from[slot].into()), sum(orbit) % twists(orbit)]
            };
            puzzle.orbits.iter().flat_map(both).collect()
        };
        let invariants: Vec<Vec<usize>> = puzzle.generators.iter().map(of_move).collect();
        let everything = |orbit: &Vec<usize>| {
            factorial(orbit.len()) * BigUint::from(twists(orbit)).pow(orbit.len() as u32)
        };
        let at_most = Span::new(&moduli, &invariants).map(|span| {
            puzzle.orbits.iter().map(everything).product::<BigUint>() * span.chain.order()
                / moduli.iter().copied().product::<BigUint>()
        });
        let followed = Followed::new(puzzle, &puzzle.starts[0], at_most.as_ref());
        Self { moduli, invariants, at_most, followed }
    }

    pub fn order(&self) -> Option<BigUint> {
        self.followed.as_ref().map(|followed| followed.chain.order())
    }

    fn is_full(&self) -> bool {
        self.order().is_some() && self.order() == self.at_most
    }

    /// The invariants of the moves, and those of the changes that `state` does not show.
    fn unseen(&self, puzzle: &Permutations, state: &[Value]) -> Vec<Vec<usize>> {
        let mut vectors = self.invariants.clone();
        let mut add = |at: usize, value: usize| {
            let unit = (0..self.moduli.len()).map(|other| if other == at { value } else { 0 });
            vectors.extend((!value.is_multiple_of(self.moduli[at])).then(|| unit.collect()));
        };
        for (at, orbit) in puzzle.orbits.iter().enumerate() {
            let counts = contents(&puzzle.model, state, orbit);
            add(2 * at, usize::from(counts.len() < orbit.len()));
            counts.keys().for_each(|&kind| add(2 * at + 1, puzzle.model.kinds[kind].twists.into()));
        }
        vectors
    }

    /// The arrangements of each orbit's pieces within it.
    fn arrangements(puzzle: &Permutations, state: &[Value]) -> BigUint {
        let of_orbit = |orbit: &Vec<usize>| {
            contents(&puzzle.model, state, orbit).into_iter().fold(
                factorial(orbit.len()),
                |ways, (kind, count)| {
                    ways / factorial(count)
                        * BigUint::from(puzzle.model.kinds[kind].twists).pow(count as u32)
                },
            )
        };
        puzzle.orbits.iter().map(of_orbit).product()
    }

    /// Runs `work` on the chain that follows the pieces of `state`.
    fn following<R>(
        &self,
        puzzle: &Permutations,
        state: &State,
        work: impl FnOnce(&Followed) -> R,
    ) -> Option<R> {
        let first = self.followed.as_ref()?;
        if *state == puzzle.starts[0] {
            return Some(work(first));
        }
        Followed::new(puzzle, state, Some(&first.chain.order())).as_ref().map(work)
    }

    /// The number of states that `state` reaches if nothing is forbidden.
    fn component(&self, puzzle: &Permutations, state: &State) -> Option<BigUint> {
        if self.is_full() {
            let span = Span::new(&self.moduli, &self.unseen(puzzle, state))?;
            let all: BigUint = self.moduli.iter().copied().product();
            return Some(Self::arrangements(puzzle, state) * span.chain.order() / all);
        }
        self.following(puzzle, state, |f| f.decisive.then(|| f.chain.arrangements(f.slots.len())))?
    }

    pub fn states(&self, puzzle: &Permutations) -> Option<BigUint> {
        if !puzzle.model.illegal.is_empty() {
            return None;
        }
        // Wherever a component's size is known, so is whether a state lies in it.
        let (mut apart, mut total): (Vec<&State>, _) = (Vec::new(), BigUint::ZERO);
        for start in &puzzle.starts {
            if apart.iter().all(|other| self.obstacle(puzzle, other, start).is_some()) {
                total += self.component(puzzle, start)?;
                apart.push(start);
            }
        }
        Some(total)
    }

    pub fn states_at_most(&self, puzzle: &Permutations) -> BigUint {
        let rough = |start| {
            [self.order(), self.at_most.clone()]
                .into_iter()
                .flatten()
                .fold(Self::arrangements(puzzle, start), BigUint::min)
        };
        puzzle
            .starts
            .iter()
            .map(|start| self.component(puzzle, start).unwrap_or_else(|| rough(start)))
            .sum()
    }

    /// Why no moves lead from `start` to `goal`, if theory shows that.
    pub fn obstacle(&self, puzzle: &Permutations, start: &State, goal: &State) -> Option<String> {
        stranded(puzzle, start, goal)
            .or_else(|| self.broken_invariant(puzzle, start, goal))
            .or_else(|| {
                self.following(puzzle, start, |followed| {
                    unplaceable(puzzle, followed, start, goal)
                })?
            })
    }

    fn broken_invariant(
        &self,
        puzzle: &Permutations,
        start: &State,
        goal: &State,
    ) -> Option<String> {
        let model = &puzzle.model;
        let mut needed = Vec::new();
        for (orbit, moduli) in puzzle.orbits.iter().zip(self.moduli.chunks(2)) {
            let [from, to] = [start, goal].map(|state| {
                let mut slots = orbit.clone();
                slots.sort_by_key(|&slot| model.split(state[slot]).0);
                slots
            });
            let source: BTreeMap<usize, usize> = to.into_iter().zip(from).collect();
            let sum = |state: &State| {
                orbit.iter().map(|&slot| usize::from(model.split(state[slot]).1)).sum::<usize>()
            };
            let twist = (sum(goal) + (moduli[1] - 1) * sum(start)) % moduli[1];
            needed.extend([parity(orbit, |slot| source[&slot]), twist]);
        }
        let unseen = self.unseen(puzzle, start);
        if Span::new(&self.moduli, &unseen)?.contains(&self.moduli, &needed) {
            return None;
        }

        let name = |at: usize| orbit_name(puzzle, &puzzle.orbits[at / 2]);
        for (at, &twists) in self.moduli.iter().enumerate().skip(1).step_by(2) {
            let kept = |&divisor: &usize| {
                twists % divisor == 0 && unseen.iter().all(|vector| vector[at] % divisor == 0)
            };
            if let Some(divisor) =
                (2..=twists).rev().find(kept).filter(|divisor| needed[at] % divisor != 0)
            {
                return Some(format!(
                    "Add up the twists of {}. Every move changes that sum by a multiple of {divisor}, so no \
                     sequence of moves can change its remainder. But the goal's remainder differs from the \
                     start's by {}.",
                    name(at),
                    needed[at] % divisor
                ));
            }
        }
        let parities: Vec<usize> = (0..self.moduli.len())
            .step_by(2)
            .filter(|&at| self.moduli[at] == 2)
            .take(MAX_COMBINED)
            .collect();
        let chosen = |subset: u32| crate::bits::ones(subset).map(|bit| parities[bit as usize]);
        let is_odd =
            |vector: &[usize], subset| chosen(subset).map(|at| vector[at]).sum::<usize>() % 2 == 1;
        let breaks = |&subset: &u32| {
            is_odd(&needed, subset) && unseen.iter().all(|vector| !is_odd(vector, subset))
        };
        Some(match (1..1 << parities.len()).filter(breaks).min_by_key(|subset| subset.count_ones()) {
            Some(subset) => format!(
                "Count the exchanges of two pieces that it takes to rearrange {}. Every move takes an even \
                 number, so every sequence of moves is an even permutation. But from the start to the goal \
                 takes an odd number, and no permutation is both even and odd.",
                chosen(subset).map(name).collect::<Vec<_>>().join(" together with ")
            ),
            None => "Each move changes the parities of the permutations and the sums of the twists in a fixed \
                     way. No combination of those changes adds up to the one from the start to the goal."
                .into(),
        })
    }
}

fn orbit_name(puzzle: &Permutations, orbit: &[usize]) -> String {
    let set = puzzle.model.set_of(orbit[0]);
    let of = if puzzle.model.sets.len() > 1 { format!(" of {}", set.name) } else { String::new() };
    if orbit.len() == set.slots.len() {
        return format!("the pieces{of}");
    }
    let numbers: Vec<_> =
        orbit.iter().map(|slot| (slot - set.slots.start + 1).to_string()).collect();
    format!(
        "the pieces in position{} {}{of}",
        if orbit.len() > 1 { "s" } else { "" },
        numbers.join(", ")
    )
}

/// A piece that would have to leave its orbit.
fn stranded(puzzle: &Permutations, start: &State, goal: &State) -> Option<String> {
    puzzle.orbits.iter().find_map(|orbit| {
        let [before, after] = [start, goal].map(|state| contents(&puzzle.model, state, orbit));
        let (&kind, _) = before.iter().find(|&(kind, count)| after.get(kind).unwrap_or(&0) < count)?;
        Some(format!(
            "The moves never mix {} with the others. The start has a piece {} there that the goal needs elsewhere.",
            orbit_name(puzzle, orbit),
            puzzle.model.kinds[kind].label
        ))
    })
}

/// The first followed piece that cannot be put in its place once those before it are.
fn unplaceable(
    puzzle: &Permutations,
    followed: &Followed,
    start: &State,
    goal: &State,
) -> Option<String> {
    let model = &puzzle.model;
    let place = |&slot: &usize| {
        let orbit = puzzle
            .orbits
            .iter()
            .find(|orbit| orbit.binary_search(&slot).is_ok())
            .expect("every slot");
        let same = |&&to: &&usize| model.split(goal[to]).0 == model.split(start[slot]).0;
        *orbit.iter().find(same).expect("no piece is stranded")
    };
    let places: Vec<usize> = followed.slots.iter().map(place).collect();
    let images: Vec<u16> =
        places.iter().map(|&slot| followed.points.of(model, slot, goal[slot])).collect();
    let placed = followed.chain.places(&images).err()?;
    let which = format!("the piece that belongs in {}", model.slot_name(places[placed]));
    let twisted =
        if model.set_of(places[placed]).twists > 1 { " with the right twist" } else { "" };
    let earlier: Vec<String> = places[..placed].iter().map(|&slot| model.slot_name(slot)).collect();
    Some(match placed {
        0 => format!("No sequence of moves brings {which} there{twisted}."),
        _ => format!(
            "Solve one position at a time. These can all be made right: {}. But no sequence of moves that \
             leaves them right brings {which} there{twisted}. A stabiliser chain lists all that such sequences can do.",
            earlier.join(", ")
        ),
    })
}
