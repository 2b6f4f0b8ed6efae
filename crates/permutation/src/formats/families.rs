//! The families of Cayley graphs. Places are counted from 0 here, and from 1 in the names of moves.

use strata_core::error::{Error, Result};
use strata_core::group::Permutation;
use strata_core::machine::Resources;

use crate::model::{MAX_NAMED_MOVES, Model, Move, Role, bytes_of_moves};

/// The most pieces whose distinct values fit the widest key, also with signs.
pub const MAX_PIECES: usize = 900;

/// The name of a generator, and the place from which each place gets its piece. A piece from a place
/// beyond the last, p + n, is turned over.
type Generator = (String, Vec<usize>);
type Generators = Box<dyn Iterator<Item = Generator>>;

pub struct Family {
    pub name: &'static str,
    /// Whether the inverses of its generators are no moves, unless they are generators too.
    pub is_directed: bool,
    is_signed: bool,
    /// Whether its pieces have two colours. Its second number is then that of the pieces of the first.
    has_colours: bool,
    /// What follows the colon, as messages show it.
    pub numbers: &'static str,
    /// The number of pieces and the generators, unless the family has no such member.
    member: fn(&[usize]) -> Option<(usize, Generators)>,
}

fn named(letter: &str, places: &[usize], sources: Vec<usize>) -> Generator {
    let numbers: Vec<String> = places.iter().map(|place| (place + 1).to_string()).collect();
    (format!("{letter}{}", numbers.join("_")), sources)
}

/// Each place of a cycle gets its piece from the next.
fn cycles<C: AsRef<[usize]>>(n: usize, cycles: impl IntoIterator<Item = C>) -> Vec<usize> {
    let mut sources = Vec::from_iter(0..n);
    for cycle in cycles {
        let cycle = cycle.as_ref();
        cycle.iter().zip(cycle.iter().cycle().skip(1)).for_each(|(&to, &from)| sources[to] = from);
    }
    sources
}

fn cycle(n: usize, places: impl IntoIterator<Item = usize>) -> Generator {
    let places = Vec::from_iter(places);
    named(if places.len() == 2 { "t" } else { "c" }, &places, cycles(n, [&places]))
}

/// The cycle of the places from `first` to `last`, named by those two.
fn shift(n: usize, first: usize, last: usize) -> Generator {
    named("s", &[first, last], cycle(n, first..=last).1)
}

fn reversal(n: usize, first: usize, last: usize, is_signed: bool) -> Vec<usize> {
    let reversed = (first..=last).rev().map(|place| place + n * usize::from(is_signed));
    (0..first).chain(reversed).chain(last + 1..n).collect()
}

/// Exchanges the blocks `a..b` and `c..d`.
fn exchange(n: usize, [a, b, c, d]: [usize; 4]) -> Vec<usize> {
    (0..a).chain(c..d).chain(b..c).chain(a..b).chain(d..n).collect()
}

/// Exchanges `count` pairs of neighbours, from `first` on.
fn swaps(n: usize, first: usize, count: usize) -> Vec<usize> {
    cycles(n, (0..count).map(|pair| [first + 2 * pair, first + 2 * pair + 1]))
}

/// The ascending lists of `k` numbers from `first` to below `end`.
fn subsets(first: usize, end: usize, k: usize) -> Box<dyn Iterator<Item = Vec<usize>>> {
    let Some(rest) = k.checked_sub(1) else { return Box::new([Vec::new()].into_iter()) };
    let beginning_with =
        move |own| subsets(own + 1, end, rest).map(move |later| [vec![own], later].concat());
    Box::new((first..end.saturating_sub(rest)).flat_map(beginning_with))
}

/// The permutations of at most 9 places that `are_wanted`, each named by its images.
fn among_all(
    n: usize,
    are_wanted: fn(&[Vec<usize>], usize) -> bool,
) -> Option<(usize, Generators)> {
    let next = move |order: &Vec<usize>| {
        let pivot = (1..n).rev().find(|&at| order[at - 1] < order[at])? - 1;
        let mut next = order.clone();
        next.swap(pivot, order.iter().rposition(|&later| later > order[pivot])?);
        next[pivot + 1..].reverse();
        Some(next)
    };
    let on_places =
        |sources: &[usize]| Permutation::from_iter(sources.iter().map(|&source| source as u16));
    let ascending = std::iter::successors(Some(Vec::from_iter(0..n)), next);
    let wanted = ascending.filter(move |sources| are_wanted(&on_places(sources).cycles(), n));
    of(n, wanted.map(|sources| named("p", &sources.clone(), sources))).filter(|_| n <= 9)
}

/// The ways to pair off some `places`.
fn matchings(places: Vec<usize>) -> Box<dyn Iterator<Item = Vec<[usize; 2]>>> {
    let Some(&first) = places.first() else { return Box::new([Vec::new()].into_iter()) };
    Box::new((1..places.len()).flat_map(move |at| {
        let (pair, rest) = ([first, places[at]], [&places[1..at], &places[at + 1..]].concat());
        matchings(rest).map(move |others| [vec![pair], others].concat())
    }))
}

fn of(
    n: usize,
    generators: impl IntoIterator<Item = Generator> + 'static,
) -> Option<(usize, Generators)> {
    Some((n, Box::new(generators.into_iter())))
}

/// `L` and `R` rotate all pieces, and `X` reverses the first `reversed`.
fn ring(n: usize, reversed: usize) -> [Generator; 3] {
    [
        ("L".into(), cycle(n, 0..n).1),
        ("R".into(), cycle(n, (0..n).rev()).1),
        ("X".into(), reversal(n, 0, reversed - 1, false)),
    ]
}

fn flips(n: usize, is_signed: bool) -> Option<(usize, Generators)> {
    of(
        n,
        (usize::from(!is_signed)..n)
            .map(move |last| named("f", &[last], reversal(n, 0, last, is_signed))),
    )
}

/// The flips of all pancakes, and two shorter ones, which the number of the `set` chooses.
fn cubic_pancake(n: usize, set: usize) -> Option<(usize, Generators)> {
    let second = n - if set <= 4 { 1 } else { 2 };
    let third = match set {
        1 | 5 => 2,
        2 | 6 => 3,
        3 => n - 2,
        _ => n.checked_sub(3)?,
    };
    let mut lengths = vec![n, second, third];
    lengths.retain(|&length| length > 1);
    lengths.sort_unstable();
    lengths.dedup();
    let flip = move |length: usize| named("f", &[length - 1], reversal(n, 0, length - 1, false));
    if third <= n { of(n, lengths.into_iter().map(flip)) } else { None }
}

/// Both exchange alternate pairs of neighbours. `S` has a 4-cycle from place `k - 1` in place of two of
/// its pairs, and `A` exchanges the middle of that with the place after it.
fn sheveleva(n: usize, k: usize) -> Option<(usize, Generators)> {
    let pairs = |parity: usize| (parity..n - 1).step_by(2).map(|first| vec![first, first + 1]);
    let outside = |pair: &Vec<usize>| !(k - 1..k + 3).contains(&pair[0]);
    let across = (k + 3 < n).then(|| vec![k + 1, k + 3]);
    let involution = cycles(n, pairs(k % 2).filter(outside).chain(across));
    let square = cycles(n, pairs(1 - k % 2).filter(outside).chain([Vec::from_iter(k - 1..k + 3)]));
    of(n, [("A".into(), involution), ("S".into(), square)])
}

/// `I` and `K` exchange alternate pairs of neighbours. `S` is one exchange, or reverses four pieces.
fn koltsov(n: usize, numbers: &[usize]) -> Option<(usize, Generators)> {
    let or_default = |at: usize, default: usize| numbers.get(at).copied().unwrap_or(default);
    let (k, distance) = (or_default(1, 1), or_default(2, 1));
    let short = match (or_default(0, 2), numbers.len()) {
        (1, ..=3) if distance > 0 && k + distance < n => cycles(n, [[k, k + distance]]),
        (2, ..=2) if k + 3 < n => reversal(n, k, k + 3, false),
        _ => return None,
    };
    of(
        n,
        [
            ("I".into(), swaps(n, 0, n / 2)),
            ("K".into(), swaps(n, 1, (n - 1) / 2)),
            ("S".into(), short),
        ],
    )
}

/// Two rings that share their first place, and also the places `i` of the left and `j` from the end
/// of the right, unless those are 0.
fn hungarian_rings([left, i, right, j]: [usize; 4]) -> Option<(usize, Generators)> {
    if left < 2 || right < 2 || i >= left || j >= right || (i == 0) != (j == 0) {
        return None;
    }
    let n = left + right - 1 - usize::from(i > 0);
    let mut second = Vec::from_iter([0].into_iter().chain(left..n));
    if j > 0 {
        second.insert(right - j, i);
    }
    of(n, [("L".into(), cycle(n, 0..left).1), ("R".into(), cycles(n, [second]))])
}

/// `a + 1` rings of `2b` pieces. `r` turns a ring, and `f` turns half of the globe upside down.
fn globe(a: usize, b: usize) -> Option<(usize, Generators)> {
    let (n, around) = (2 * (a + 1) * b, 2 * b);
    let turns = (0..=a)
        .map(move |ring| named("r", &[ring], cycle(n, ring * around..(ring + 1) * around).1));
    let flip = move |first: usize| {
        let place = move |ring: usize, along: usize| ring * around + (first + along) % around;
        let of_ring = move |ring| {
            (0..b).map(move |along| [place(ring, along), place(a - ring, b - 1 - along)])
        };
        named("f", &[first], cycles(n, (0..a.div_ceil(2)).flat_map(of_ring)))
    };
    of(n, turns.chain((0..around).map(flip)))
}

/// A family whose members have the `numbers` that match a pattern.
macro_rules! family {
    ($name:literal, $numbers:literal, $($flag:ident,)* [$($pattern:tt)*] $(if $guard:expr)? => $member:expr) => {
        Family {
            $($flag: true,)*
            member: |numbers| match *numbers {
                [$($pattern)*] $(if $guard)? => $member,
                _ => None,
            },
            ..Family::plain($name, $numbers)
        }
    };
}

#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    family!("pancake", "N", [n] => flips(n, false)),
    family!("burnt-pancake", "N", is_signed, [n] => flips(n, true)),
    family!("cubic-pancake", "N,S with N from 2 and a set S from 1 to 7", [n @ (2..), set @ (1..=7)] => cubic_pancake(n, set)),
    Family {
        member: |numbers| match *numbers {
            [n @ (2..)] => of(n, ring(n, 2)),
            [n, k @ (1..)] if k < n => of(n, ring(n, 2).into_iter().take(2).chain([("X".into(), cycles(n, [[0, k]]))])),
            _ => None,
        },
        ..Family::plain("lrx", "N from 2, or N,K with K from 1 to below N")
    },
    family!("lx", "N from 2", is_directed, [n @ (2..)] => of(n, ring(n, 2).into_iter().step_by(2))),
    Family {
        member: |numbers| match *numbers {
            [n @ (4..)] => of(n, ring(n, 4)),
            [n, k @ (2..)] if k <= n => of(n, ring(n, k)),
            _ => None,
        },
        ..Family::plain("topspin", "N from 4, or N,K with K from 2 to N")
    },
    family!("lrx-coset", "N from 2, or N,K with K up to N", has_colours, [n @ (2..), ref k @ ..] if k.len() < 2 && k.iter().all(|&k| k <= n) => of(n, ring(n, 2))),
    family!("topspin-coset", "N from 4, or N,K with K up to N", has_colours, [n @ (4..), ref k @ ..] if k.len() < 2 && k.iter().all(|&k| k <= n) => of(n, ring(n, 4))),
    family!("adjacent-transpositions", "N", [n] => of(n, (1..n).map(move |b| cycle(n, [b - 1, b])))),
    family!("cyclic-coxeter", "N", [n] => of(n, (1..n).map(move |b| cycle(n, [b - 1, b])).chain((n > 2).then(|| cycle(n, [0, n - 1]))))),
    family!("transpositions", "N", [n] => of(n, subsets(0, n, 2).map(move |pair| cycle(n, pair)))),
    family!("stars", "N", [n] => of(n, (1..n).map(move |b| cycle(n, [0, b])))),
    family!("generalized-stars", "N, or N,K with K from 1 to below N", [n, ref k @ ..] if k.len() < 2 && k.iter().all(|k| (1..n).contains(k)) => {
        let k = k.first().copied().unwrap_or(1);
        of(n, (0..k).flat_map(move |a| (k..n).map(move |b| cycle(n, [a, b]))))
    }),
    family!("three-cycles", "N from 3", [n @ (3..)] => of(n, subsets(0, n, 3).map(move |places| cycle(n, places)))),
    family!("three-cycles-0ij", "N from 3", [n @ (3..)] => of(n, subsets(1, n, 2).map(move |at| cycle(n, [0, at[0], at[1]])))),
    family!("three-cycles-01i", "N from 3", [n @ (3..)] => of(n, (2..n).map(move |last| cycle(n, [0, 1, last])))),
    family!("reversals", "N", [n] => of(n, subsets(0, n, 2).map(move |at| named("r", &at, reversal(n, at[0], at[1], false))))),
    family!("signed-reversals", "N", is_signed, [n] => {
        of(n, subsets(0, n + 1, 2).map(move |at| named("r", &[at[0], at[1] - 1], reversal(n, at[0], at[1] - 1, true))))
    }),
    family!("block-transpositions", "N", [n] => {
        of(n, subsets(0, n + 1, 3).map(move |at| named("b", &at, exchange(n, [at[0], at[1], at[1], at[2]]))))
    }),
    family!("prefix-transpositions", "N", [n] => {
        of(n, subsets(1, n + 1, 2).map(move |at| named("b", &[0, at[0], at[1]], exchange(n, [0, at[0], at[0], at[1]]))))
    }),
    family!("block-interchange", "N", [n] => {
        let ends = subsets(0, n + 2, 4).map(|at| [at[0], at[1], at[2] - 1, at[3] - 1]);
        of(n, ends.map(move |ends| named("b", &ends, exchange(n, ends))))
    }),
    family!("all-cycles", "N", [n] => among_all(n, |cycles, _| cycles.len() == 1)),
    family!("derangements", "N", [n] => among_all(n, |cycles, n| cycles.iter().map(Vec::len).sum::<usize>() == n)),
    family!("involutive-derangements", "an even N", [n] if n % 2 == 0 => {
        of(n, matchings((0..n).collect()).map(move |pairs| named("m", pairs.as_flattened(), cycles(n, &pairs))))
    }),
    family!("down-cycles", "N", is_directed, [n] => of(n, subsets(0, n, 2).map(move |at| shift(n, at[0], at[1])))),
    family!("prefix-cycles", "N", is_directed, [n] => of(n, (1..n).map(move |last| shift(n, 0, last)))),
    family!("consecutive-k-cycles", "N,K with K from 2 to N", is_directed, [n, k @ (2..)] if k <= n => {
        of(n, (k..=n).map(move |end| shift(n, end - k, end - 1)))
    }),
    family!("wrapped-k-cycles", "N,K with K from 2 to N", is_directed, [n, k @ (2..)] if k <= n => {
        of(n, (0..n).map(move |first| named("s", &[first], cycle(n, (first..first + k).map(|at| at % n)).1)))
    }),
    family!("increasing-k-cycles", "N,K with K from 2 to N", is_directed, [n, k @ (2..)] if k <= n => {
        of(n, subsets(0, n, k).map(move |places| cycle(n, places)))
    }),
    family!("larx", "N from 2", is_directed, [n @ (2..)] => of(n, [("X".into(), swaps(n, 0, 1)), ("A".into(), cycle(n, 1..n).1)])),
    family!("lsl-cycles", "N from 3", [n @ (3..)] => of(n, [("L".into(), cycle(n, 0..n).1), ("S".into(), cycle(n, 1..n).1)])),
    family!("rapaport-m1", "N", [n] => {
        let from = move |first: usize| (1..=(n - first) / 2).map(move |count| named("m", &[first, first + 2 * count - 1], swaps(n, first, count)));
        of(n, from(0).chain(from(1)))
    }),
    family!("rapaport-m2", "N from 2", [n @ (2..)] => {
        of(n, [("X".into(), swaps(n, 0, 1)), ("A".into(), swaps(n, 0, n / 2)), ("B".into(), swaps(n, 1, (n - 1) / 2))])
    }),
    family!("sheveleva2", "N,K with K from 1 to N - 3", is_directed, [n, k @ (1..)] if k + 3 <= n => sheveleva(n, k)),
    family!("koltsov3", "N, N,TYPE, N,TYPE,K or N,1,K,D, with a TYPE of 1 or 2, and with K + D or K + 3 below N", [n, ref rest @ ..] => koltsov(n, rest)),
    family!("hungarian-rings", "LEFT,I,RIGHT,J with I below LEFT and J below RIGHT, both or neither 0", [a, i, b, j] => hungarian_rings([a, i, b, j])),
    family!("globe", "A,B from 1", [a @ (1..), b @ (1..)] => globe(a, b)),
];

impl Family {
    const fn plain(name: &'static str, numbers: &'static str) -> Self {
        Self {
            name,
            numbers,
            is_directed: false,
            is_signed: false,
            has_colours: false,
            member: |_| None,
        }
    }

    /// The model of a member, if that takes no more than `memory`. `None` if there is no such member.
    pub fn model(
        &self,
        name: &str,
        numbers: &[usize],
        memory: Option<u64>,
    ) -> Option<Result<Model>> {
        let too_many = || {
            Error::Input(format!(
                "{name}: it has more than {MAX_NAMED_MOVES} generators, which is the limit"
            ))
        };
        if numbers.first() == Some(&0) || numbers.iter().any(|&number| number > MAX_PIECES) {
            return None;
        }
        let Some((n, generators)) = (self.member)(numbers) else {
            return (self.numbers == "N" && numbers.len() == 1).then(|| Err(too_many()));
        };
        let moves = (n <= MAX_PIECES).then(|| generators.take(MAX_NAMED_MOVES + 1).count())?;
        if moves > MAX_NAMED_MOVES {
            return Some(Err(too_many()));
        }
        let bytes = bytes_of_moves(moves, n, self.is_signed);
        if let Some(Err(error)) =
            memory.map(|memory| Resources::new(Some(memory), Some(1)).check_room(name, bytes))
        {
            return Some(Err(error));
        }
        let (_, generators) = (self.member)(numbers)?;
        let build = || {
            let first_colour = numbers.get(1).copied().unwrap_or(n / 2);
            let label = |place| {
                if self.has_colours { usize::from(place >= first_colour) } else { place + 1 }
            };
            let mut model = Model::of_labels(
                (0..n).map(|place| label(place) as u32),
                1 + u16::from(self.is_signed),
            )?;
            for (name, sources) in generators {
                let action = Move {
                    from: Permutation::from_iter(sources.iter().map(|source| (source % n) as u16))
                        .into(),
                    twist: sources.iter().map(|source| (source / n) as u8).collect(),
                };
                model.add_move(&name, Role::Generator, action)?;
            }
            Ok(model)
        };
        Some(build().map_err(|cause: String| Error::Input(format!("{name}: {cause}"))))
    }
}
