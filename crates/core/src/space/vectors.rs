//! States as *vectors* of numbers. That form is the same for all spaces of a puzzle, so it leads from
//! a key to a bit and back. It is also what users get as arrays. `docs/distances.md` defines the
//! vector of each puzzle, and the order in which [`VectorRanking`] numbers them.

use crate::error::refuse;
use crate::machine::threads;
use std::ops::RangeInclusive;

use num_bigint::BigUint;

use crate::rank::{Encoder, Multisets, Permutations};

pub type Vector = Vec<u32>;

/// Some entries of a vector.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Factor {
    /// One entry, which is any number below `size`.
    Number { entry: usize, size: u64 },
    /// Entries that hold an arrangement of the pieces of some `kinds`, ascending. Unless
    /// `has_twists`, only arrangements of untwisted pieces are ranked.
    Pieces { entries: Vec<usize>, kinds: Vec<PieceKind>, has_twists: bool },
}

/// Identical pieces. An entry that holds one is `first` plus its twist.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PieceKind {
    pub first: u32,
    pub twists: u32,
    pub copies: usize,
}

/// What the vectors of a puzzle look like.
#[derive(Debug, Clone, Default)]
pub struct VectorForm {
    /// What every valid vector satisfies. Each entry is in one factor.
    pub valid: Vec<Factor>,
    /// The same for the states that are reachable. These are the digits of a rank, the most
    /// significant first.
    pub reachable: Vec<Factor>,
    /// True if the entries are integers in two's complement.
    pub is_signed: bool,
}

impl VectorForm {
    /// Vectors whose entries are independent numbers below these `sizes`.
    pub fn of_numbers(sizes: impl IntoIterator<Item = u64>) -> Self {
        let number = |(entry, size)| Factor::Number { entry, size };
        Self::of_factors(sizes.into_iter().enumerate().map(number).collect())
    }

    /// The rearrangements of one vector.
    pub fn of_arrangements(example: &[u32]) -> Self {
        let mut sorted = example.to_vec();
        sorted.sort_unstable();
        let kind = |alike: &[u32]| PieceKind { first: alike[0], twists: 1, copies: alike.len() };
        Self::of_factors(vec![Factor::Pieces {
            entries: (0..example.len()).collect(),
            kinds: sorted.chunk_by(|a, b| a == b).map(kind).collect(),
            has_twists: false,
        }])
    }

    fn of_factors(factors: Vec<Factor>) -> Self {
        Self { reachable: factors.clone(), valid: factors, is_signed: false }
    }

    /// The number of entries.
    pub fn width(&self) -> usize {
        self.valid.iter().map(|factor| factor.entries().len()).sum()
    }

    /// The greatest value of any entry.
    pub fn max_value(&self) -> u32 {
        let max = |factor: &Factor| match factor {
            Factor::Number { size, .. } => (size - 1) as u32,
            Factor::Pieces { kinds, .. } => {
                kinds.last().map_or(0, |kind| kind.first + kind.twists - 1)
            }
        };
        self.valid.iter().map(max).max().unwrap_or(0)
    }

    /// The least and the greatest number that an entry can stand for.
    pub fn entry_range(&self) -> RangeInclusive<i64> {
        if self.is_signed { i32::MIN.into()..=i32::MAX.into() } else { 0..=self.max_value().into() }
    }

    /// Refuses `states` that are not valid vectors, one after another.
    pub fn check_all(&self, states: &[u32], threads: usize) -> crate::error::Result<()> {
        const TASK_STATES: usize = 1 << 12;
        let width = self.width();
        if !states.len().is_multiple_of(width) {
            refuse!(
                "a state has {width} entries, and {} are no whole number of states",
                states.len()
            );
        }
        let tasks = states.chunks(TASK_STATES * width).enumerate();
        let faults = threads::map(threads, tasks, |(task, states)| {
            let mut scratch = Vec::new();
            let fault = |(at, state)| Some((at, self.check(state, &mut scratch).err()?));
            Ok((task * TASK_STATES..).zip(states.chunks(width)).find_map(fault))
        })?;
        match faults.into_iter().flatten().next() {
            Some((at, cause)) => refuse!("state {at}: {cause}"),
            None => Ok(()),
        }
    }

    /// Says why `vector`, which has the right width, is no state. `scratch` is free to use.
    pub fn check(&self, vector: &[u32], scratch: &mut Vec<usize>) -> Result<(), String> {
        for factor in &self.valid {
            match factor {
                &Factor::Number { entry, size } if u64::from(vector[entry]) >= size => {
                    let value = vector[entry];
                    return Err(format!("entry {entry} is {value}, and must be below {size}"));
                }
                Factor::Number { .. } => {}
                Factor::Pieces { entries, kinds, .. } => {
                    scratch.clear();
                    scratch.extend(kinds.iter().map(|kind| kind.copies));
                    for (&entry, value) in entries.iter().map(|entry| (entry, vector[*entry])) {
                        let cause = match split(kinds, value) {
                            Some((kind, _)) if scratch[kind] > 0 => {
                                scratch[kind] -= 1;
                                continue;
                            }
                            Some(_) => "a piece that is there too often",
                            None => "no piece that can be there",
                        };
                        return Err(format!("entry {entry} is {value}, which is {cause}"));
                    }
                }
            }
        }
        Ok(())
    }

    /// The number of ranks.
    pub fn ranks(&self) -> BigUint {
        self.reachable.iter().map(|factor| factor.arrangements() * factor.twistings()).product()
    }
}

/// The number of the kind of the piece `value`, and its twist.
#[inline(always)]
fn split(kinds: &[PieceKind], value: u32) -> Option<(usize, u32)> {
    let at = kinds.partition_point(|kind| kind.first <= value).checked_sub(1)?;
    let twist = value - kinds[at].first;
    (twist < kinds[at].twists).then_some((at, twist))
}

impl Factor {
    pub fn entries(&self) -> &[usize] {
        match self {
            Self::Number { entry, .. } => std::slice::from_ref(entry),
            Self::Pieces { entries, .. } => entries,
        }
    }

    /// The values of the number, or the arrangements of the pieces.
    pub fn arrangements(&self) -> BigUint {
        let factorial = |n: usize| (1..=n).product::<BigUint>();
        match self {
            Self::Number { size, .. } => (*size).into(),
            Self::Pieces { entries, kinds, .. } => {
                let repeats: BigUint = kinds.iter().map(|kind| factorial(kind.copies)).product();
                factorial(entries.len()) / repeats
            }
        }
    }

    /// The radix of the digit that the twist of each entry has in a rank.
    pub fn twist_radix(&self) -> u32 {
        match self {
            Self::Pieces { kinds, has_twists: true, .. } => {
                kinds.iter().map(|kind| kind.twists).max().unwrap_or(1)
            }
            _ => 1,
        }
    }

    fn twistings(&self) -> BigUint {
        BigUint::from(self.twist_radix()).pow(self.entries().len() as u32)
    }
}

/// Numbers the reachable states of a puzzle in an order that users can compute. It has gaps.
pub struct VectorRanking<'a> {
    digits: Vec<(&'a Factor, u64, Box<dyn Encoder<Index = u64> + Sync>)>,
}

impl<'a> VectorRanking<'a> {
    /// `None` if the ranks need more than 64 bits.
    pub fn new(form: &'a VectorForm) -> Option<Self> {
        u64::try_from(form.ranks()).ok()?;
        let digit = |factor: &'a Factor| {
            let kinds = if let Factor::Pieces { kinds, .. } = factor { &kinds[..] } else { &[] };
            let copies: Vec<usize> = kinds.iter().map(|kind| kind.copies).collect();
            // Both give the same ranks, and the first needs no divisions.
            let encoder: Box<dyn Encoder<Index = u64> + Sync> = match copies.iter().max() {
                Some(1) => Box::new(Permutations::new(copies.len()).ok()?),
                _ => Box::new(Multisets::new(&copies).ok()?),
            };
            Some((factor, factor.twist_radix().into(), encoder))
        };
        Some(Self { digits: form.reachable.iter().map(digit).collect::<Option<_>>()? })
    }

    /// `None` for some states that are not reachable. `scratch` is free to use.
    pub fn rank(&self, vector: &[u32], scratch: &mut Vec<usize>) -> Option<u64> {
        let mut rank = 0;
        for (factor, radix, encoder) in &self.digits {
            match factor {
                Factor::Number { entry, size } => rank = rank * size + u64::from(vector[*entry]),
                Factor::Pieces { entries, kinds, .. } => {
                    let (mut twists, mut twistings) = (0, 1);
                    scratch.clear();
                    for &entry in entries {
                        let (kind, twist) = split(kinds, vector[entry])?;
                        scratch.push(kind);
                        (twists, twistings) =
                            (twists * radix + u64::from(twist), twistings * radix);
                    }
                    rank =
                        (rank * encoder.count() + encoder.rank(scratch).ok()?) * twistings + twists;
                }
            }
        }
        Some(rank)
    }
}
