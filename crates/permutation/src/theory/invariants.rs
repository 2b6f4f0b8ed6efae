//! The invariants of the moves, which are permutation parities and sums of twists, and explanations
//! of why a goal that violates them is unreachable.

use num_bigint::BigUint;
use strata_core::group::{Permutation, StabiliserChain};

use super::{Theory, orbit_name};
use crate::model::{Puzzle, State, Value, parity_in};

/// The most parities that an explanation tries to combine.
const MAX_COMBINED: usize = 12;

/// The subgroup that some vectors generate in a product of cyclic groups, whose orders are the
/// `moduli`. It is held as a permutation group with one cycle of points for each coordinate.
pub struct Span {
    pub chain: StabiliserChain,
    firsts: Vec<u16>,
}

impl Span {
    pub fn new(moduli: &[usize], vectors: &[Vec<usize>]) -> Option<Self> {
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
        // A coordinate of modulus 1 carries no information, and would only lengthen the chain.
        let base: Vec<u16> =
            (0..moduli.len()).filter(|&at| moduli[at] > 1).map(|at| firsts[at]).collect();
        Some(Self { chain: StabiliserChain::new(degree, &generators, &base, None)?, firsts })
    }

    /// The number of sums of `vectors`. Elimination finds it in a fraction of the time of a chain.
    pub fn order_of(moduli: &[usize], mut vectors: Vec<Vec<usize>>) -> BigUint {
        let mut order = BigUint::from(1u8);
        for (at, &modulus) in moduli.iter().enumerate() {
            // Euclid's algorithm leaves one vector with an entry here, which divides the modulus.
            let mut pivot = vec![0; moduli.len()];
            pivot[at] = modulus;
            for vector in &mut vectors {
                while vector[at] > 0 {
                    let times = pivot[at] / vector[at];
                    pivot[at] %= vector[at];
                    for (later, &modulus) in moduli.iter().enumerate().skip(at + 1) {
                        pivot[later] =
                            (pivot[later] + times * (modulus - vector[later] % modulus)) % modulus;
                    }
                    std::mem::swap(&mut pivot, vector);
                }
            }
            // Euclid's steps can be undone, so the other vectors span all sums without an entry here.
            order *= modulus / pivot[at];
        }
        order
    }

    fn contains(&self, moduli: &[usize], vector: &[usize]) -> bool {
        let moving = (0..moduli.len()).filter(|&at| moduli[at] > 1);
        self.chain
            .sift_base_image(
                &moving.map(|at| self.firsts[at] + vector[at] as u16).collect::<Vec<_>>(),
            )
            .is_ok()
    }
}

/// Tells the states whose invariants the moves can produce from a start.
pub struct InvariantTest {
    start: State,
    moduli: Vec<usize>,
    span: Span,
}

impl InvariantTest {
    /// `state` must have the start's pieces in each orbit.
    pub fn passes(&self, puzzle: &Puzzle, state: &[Value]) -> bool {
        self.span.contains(&self.moduli, &changes(puzzle, &self.moduli, &self.start, state))
    }
}

/// By how much each invariant differs between `start` and `goal`.
fn changes(puzzle: &Puzzle, moduli: &[usize], start: &[Value], goal: &[Value]) -> Vec<usize> {
    let of_orbit = |(orbit, moduli): (&Vec<usize>, &[usize])| {
        let [before, after] = [start, goal].map(|state| {
            let twist = |&slot: &usize| usize::from(puzzle.model.split(state[slot]).1);
            (parity_in(&puzzle.model, state, orbit), orbit.iter().map(twist).sum::<usize>())
        });
        [before.0 ^ after.0, (after.1 + (moduli[1] - 1) * before.1) % moduli[1]]
    };
    puzzle.moves.orbits.iter().zip(moduli.chunks(2)).flat_map(of_orbit).collect()
}

impl Theory {
    pub fn invariant_test(&self, puzzle: &Puzzle, start: &State) -> Option<InvariantTest> {
        let span = Span::new(&self.moduli, &self.free_invariant_changes(puzzle, start))?;
        Some(InvariantTest { start: start.clone(), moduli: self.moduli.clone(), span })
    }

    pub(super) fn broken_invariant(
        &self,
        puzzle: &Puzzle,
        start: &State,
        goal: &State,
    ) -> Option<String> {
        if self.invariant_test(puzzle, start)?.passes(puzzle, goal) {
            return None;
        }
        let needed = changes(puzzle, &self.moduli, start, goal);
        let free_changes = self.free_invariant_changes(puzzle, start);

        let name = |at: usize| orbit_name(puzzle, &puzzle.moves.orbits[at / 2]);
        for (at, &twists) in self.moduli.iter().enumerate().skip(1).step_by(2) {
            let kept = |&divisor: &usize| {
                twists % divisor == 0 && free_changes.iter().all(|vector| vector[at] % divisor == 0)
            };
            if let Some(divisor) =
                (2..=twists).rev().find(kept).filter(|divisor| !needed[at].is_multiple_of(*divisor))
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
        let chosen =
            |subset: u32| strata_core::bits::ones(subset).map(|bit| parities[bit as usize]);
        let is_odd =
            |vector: &[usize], subset| chosen(subset).map(|at| vector[at]).sum::<usize>() % 2 == 1;
        let breaks = |&subset: &u32| {
            is_odd(&needed, subset) && free_changes.iter().all(|vector| !is_odd(vector, subset))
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

#[cfg(test)]
#[test]
fn elimination_and_a_chain_give_a_span_the_same_order() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..500 {
        let moduli = Vec::from_iter((0..random.usize(1..6)).map(|_| random.usize(1..13)));
        let count = random.usize(..4);
        let mut vector = |_| Vec::from_iter(moduli.iter().map(|&modulus| random.usize(..modulus)));
        let vectors = Vec::from_iter((0..count).map(&mut vector));
        let expected = Span::new(&moduli, &vectors).unwrap().chain.order();
        assert_eq!(Span::order_of(&moduli, vectors.clone()), expected, "{moduli:?} {vectors:?}");
    }
}
