//! A radix sort for records of one word, which is faster than comparing them. On wider records it is
//! not, since few of their bits tell neighbours apart.
//!
//! It divides the records by their most significant digits until a part fits the fastest cache, and
//! sorts that from its least significant digit up.

use std::ops::Range;

use strata_core::machine::cpu::Isa;

/// A pass sorts by this many bits at most, so that its counts stay in the fastest cache.
const DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << DIGIT_BITS;

/// The digits of a least-significant-digit sort, which takes at most so many records and passes.
const LOW_DIGIT_BITS: u32 = 8;
const CACHED_RECORDS: usize = 1 << 12;
const MOST_PASSES: u32 = 3;

/// With fewer records than this for each pass, comparing them is quicker.
const RECORDS_PER_PASS: usize = 32;

/// Records that would take more passes are divided down to this many, and then compared. A division
/// leaves at least `LEAST_PART` records to the average part.
const COMPARED_RECORDS: usize = 128;
const LEAST_PART: usize = 8;

/// The successors of neighbours are often neighbours. So many records are moved at once if they
/// share their digit.
const GROUP: usize = 8;

/// Sorts up to 2³² `records` by all but their `low` bits. `merge` may remove duplicates from each
/// sorted part while it is in the cache. Returns the number of records that remain, at the front.
/// `scratch` must be as long as `records`.
pub fn sort(
    records: &mut [u64],
    scratch: &mut [u64],
    low: u32,
    merge: &impl Fn(&mut [u64]) -> usize,
) -> usize {
    let mut sorter = Sorter { arrays: [records, scratch], merge, kept: 0 };
    sorter.sort(0, 0..sorter.arrays[0].len(), u64::MAX << low);
    sorter.kept
}

struct Sorter<'a, M> {
    /// Each pass moves a part from one to the other. The result grows at the front of the first.
    arrays: [&'a mut [u64]; 2],
    merge: &'a M,
    kept: usize,
}

impl<M: Fn(&mut [u64]) -> usize> Sorter<'_, M> {
    /// Appends a `part` of the array `side` to the result. Only the bits of `differing` matter.
    fn sort(&mut self, mut side: usize, part: Range<usize>, mut differing: u64) {
        let [from, to] = self.arrays.get_disjoint_mut([side, 1 - side]).expect("two arrays");
        let (mut from, mut to) = (&mut from[part.clone()], &mut to[part.clone()]);
        if differing.unbounded_shr(differing.trailing_zeros()) >> (MOST_PASSES * LOW_DIGIT_BITS)
            != 0
        {
            differing &= Isa::best().run(
                #[inline(always)]
                || from.iter().fold(0, |all, record| all | (record ^ from[0])),
            );
        }
        let (bottom, top) = (differing.trailing_zeros(), u64::BITS - differing.leading_zeros());
        let (bits, length) = (top.saturating_sub(bottom), part.len());
        let passes = bits.div_ceil(LOW_DIGIT_BITS);

        let most = match passes {
            0..=1 => usize::MAX,
            2..=MOST_PASSES => CACHED_RECORDS * if passes == 2 { 4 } else { 1 },
            _ => COMPARED_RECORDS,
        };
        if length > most {
            let width = high_digit_bits(length, bits);
            let (ends, mut begin) = (divide(from, to, top - width, width), part.start);
            for end in ends[..1 << width].iter().map(|&end| part.start + end as usize) {
                if end > begin {
                    self.sort(1 - side, begin..end, differing % (1 << (top - width)));
                }
                begin = end;
            }
            return;
        }
        if passes > MOST_PASSES || length < passes as usize * RECORDS_PER_PASS {
            from.sort_unstable();
        } else {
            for pass in 0..passes {
                scatter(from, to, bottom + pass * LOW_DIGIT_BITS);
                (from, to, side) = (to, from, 1 - side);
            }
        }
        let sorted = part.start..part.start + (self.merge)(from);
        let [result, other] = &mut self.arrays;
        match side {
            0 => result.copy_within(sorted.clone(), self.kept),
            _ => result[self.kept..][..sorted.len()].copy_from_slice(&other[sorted.clone()]),
        }
        self.kept += sorted.len();
    }
}

/// The width of the digit that divides so many `records`, which differ in so many `bits`.
fn high_digit_bits(records: usize, bits: u32) -> u32 {
    let widest = (records / LEAST_PART).ilog2().min(DIGIT_BITS).min(bits - LOW_DIGIT_BITS);
    // A narrower digit is better if its parts fit the cache and take no more passes.
    let left = (bits - widest).next_multiple_of(LOW_DIGIT_BITS);
    let fits = left < bits && records >> (bits - left) < CACHED_RECORDS;
    if fits && left <= MOST_PASSES * LOW_DIGIT_BITS { bits - left } else { widest }
}

/// Turns counts into the offsets at which their records begin.
#[inline(always)]
fn accumulate(counts: &mut [u32]) {
    counts.iter_mut().fold(0, |sum, count| sum + std::mem::replace(count, sum));
}

/// Copies the records in the order of a high digit, and returns the end offset for each of its values.
fn divide(from: &[u64], to: &mut [u64], offset: u32, width: u32) -> [u32; DIGITS] {
    Isa::best().run(
        #[inline(always)]
        move || {
            let (mask, mut places) = ((1 << width) - 1, [0u32; DIGITS]);
            let digit = |record: u64| (record >> offset & mask) as usize % DIGITS;
            let is_alike = |group: &[u64; GROUP]| {
                let first = group[0] >> offset;
                group.iter().fold(true, |all, record| all & (record >> offset == first))
            };
            let (groups, rest) = from.as_chunks::<GROUP>();
            for group in groups {
                if is_alike(group) {
                    places[digit(group[0])] += GROUP as u32;
                } else {
                    group.iter().for_each(|&record| places[digit(record)] += 1);
                }
            }
            rest.iter().for_each(|&record| places[digit(record)] += 1);
            accumulate(&mut places[..1 << width]);
            let mut put = |records: &[u64]| {
                let place = &mut places[digit(records[0])];
                to[*place as usize..][..records.len()].copy_from_slice(records);
                *place += records.len() as u32;
            };
            for group in groups {
                if is_alike(group) {
                    put(group);
                } else {
                    group.iter().for_each(|&record| put(&[record]));
                }
            }
            rest.iter().for_each(|&record| put(&[record]));
            places
        },
    )
}

/// Copies the records in the order of a low digit, and keeps their order otherwise.
fn scatter(from: &[u64], to: &mut [u64], offset: u32) {
    Isa::best().run(
        #[inline(always)]
        move || {
            let digit = |record: u64| (record >> offset) as usize % (1 << LOW_DIGIT_BITS);
            let mut places = [0; 1 << LOW_DIGIT_BITS];
            let (groups, rest) = from.as_chunks::<GROUP>();
            for group in groups {
                let digits: [usize; GROUP] = std::array::from_fn(|at| digit(group[at]));
                digits.into_iter().for_each(|digit| places[digit] += 1);
            }
            rest.iter().for_each(|&record| places[digit(record)] += 1);
            accumulate(&mut places);
            let mut next = |record: u64| {
                let place = &mut places[digit(record)];
                std::mem::replace(place, *place + 1) as usize
            };
            // Finding a group's places before any record moves is a fifth faster.
            for &group in groups {
                let mut targets = [0; GROUP];
                for at in 0..GROUP {
                    targets[at] = next(group[at]);
                }
                for at in 0..GROUP {
                    to[targets[at]] = group[at];
                }
            }
            rest.iter().for_each(|&record| to[next(record)] = record);
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_sorts_even_and_skewed_records_of_any_width() {
        let mut random = fastrand::Rng::with_seed(1);
        for case in 0..200 {
            let length = random.usize(..if case % 8 == 0 { 100 * CACHED_RECORDS } else { 5000 });
            let (low, mask, skew) = (
                random.u32(0..20),
                random.u64(..) >> random.u32(..64) << random.u32(..9),
                random.u32(1..40),
            );
            let mut records: Vec<u64> =
                (0..length).map(|_| (random.u64(..) & mask) >> random.u32(..skew)).collect();
            if case % 3 == 0 {
                records.chunks_mut(random.usize(1..3000)).for_each(<[u64]>::sort);
            }
            let mut expected = records.clone();
            expected.sort();
            assert_eq!(sort(&mut records, &mut vec![0; length], low, &|part| part.len()), length);
            assert!(records.is_sorted_by_key(|record| record >> low));
            records.sort();
            assert!(records == expected);
        }
    }
}
