//! A radix sort for records of one word, which is twice as fast as comparing them. On wider records
//! it is not, since few of their bits tell neighbours apart.

use crate::machine::cpu::Isa;

/// A pass sorts by this many bits at most, so that its counts stay in the fastest cache.
const DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << DIGIT_BITS;

/// Up to this many records stay in the processor's cache during a least-significant-digit sort.
const CACHED_RECORDS: usize = 1 << 17;

/// With fewer records than this for each pass, comparing them is quicker.
const RECORDS_PER_PASS: usize = 128;

/// Sorts up to 2³² `records` by all but their `low` bits. `merge` may remove duplicates from each
/// sorted part while it is in the cache. Returns the number of records that remain, at the front.
/// `scratch` must be as long as `records`.
pub fn sort(
    records: &mut [u64],
    scratch: &mut [u64],
    low: u32,
    merge: &impl Fn(&mut [u64]) -> usize,
) -> usize {
    sort_by(records, scratch, u64::MAX << low, merge)
}

/// Only the bits of `differing` matter.
fn sort_by(
    records: &mut [u64],
    scratch: &mut [u64],
    mut differing: u64,
    merge: &impl Fn(&mut [u64]) -> usize,
) -> usize {
    let Some(&first) = records.first() else { return 0 };
    if differing.unbounded_shr(differing.trailing_zeros()) >> (2 * DIGIT_BITS) != 0 {
        differing &= Isa::best().run(
            #[inline(always)]
            || records.iter().fold(0, |all, record| all | (record ^ first)),
        );
    }
    let (bottom, top) = (differing.trailing_zeros(), u64::BITS - differing.leading_zeros());
    let (bits, length) = (top.saturating_sub(bottom), records.len());
    let passes = bits.div_ceil(DIGIT_BITS);

    if length > CACHED_RECORDS * if passes > 2 { 1 } else { 4 } && passes > 1 {
        let width = DIGIT_BITS.min((length / CACHED_RECORDS).ilog2() + 7);
        let (ends, mut begin, mut kept) = (scatter(records, scratch, top - width, width), 0, 0);
        for end in ends[..1 << width].iter().map(|&end| end as usize) {
            let (part, home) = (&mut scratch[begin..end], &mut records[kept..][..end - begin]);
            let left = sort_by(part, home, differing % (1 << (top - width)), merge);
            home[..left].copy_from_slice(&part[..left]);
            (begin, kept) = (end, kept + left);
        }
        return kept;
    }
    if length < (passes * passes) as usize * RECORDS_PER_PASS {
        records.sort_unstable();
        return merge(records);
    }
    let (mut from, mut to, width) = (records, scratch, bits.div_ceil(passes.max(1)));
    for pass in 0..passes {
        scatter(from, to, bottom + pass * width, width);
        (from, to) = (to, from);
    }
    let left = merge(from);
    if passes % 2 == 1 {
        to[..left].copy_from_slice(&from[..left]);
    }
    left
}

/// Copies the records in the order of one digit, and returns the end offset for each value of the
/// digit. The two halves of the input are interleaved, since neighbouring records often share a
/// digit and would stall on its counter.
fn scatter(from: &[u64], to: &mut [u64], offset: u32, width: u32) -> [u32; DIGITS] {
    let mask = (1 << width) - 1;
    let digit = |record: u64| (record >> offset & mask) as usize % DIGITS;
    let (front, back) = from.split_at(from.len() / 2);
    let (last, [mut fronts, mut backs], mut sum) = (&back[front.len()..], [[0; DIGITS]; 2], 0);
    Isa::best().run(
        #[inline(always)]
        || {
            for (&a, &b) in front.iter().zip(back) {
                fronts[digit(a)] += 1;
                backs[digit(b)] += 1;
            }
            last.iter().for_each(|&record| backs[digit(record)] += 1);
            for (front, back) in fronts.iter_mut().zip(&mut backs).take(1 << width) {
                (*front, *back, sum) = (sum, sum + *front, sum + *front + *back);
            }
            for (&a, &b) in front.iter().zip(back) {
                let places = (fronts[digit(a)], backs[digit(b)]);
                (fronts[digit(a)], backs[digit(b)]) = (places.0 + 1, places.1 + 1);
                (to[places.0 as usize], to[places.1 as usize]) = (a, b);
            }
            for &record in last {
                to[backs[digit(record)] as usize] = record;
                backs[digit(record)] += 1;
            }
        },
    );
    backs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_sorts_even_and_skewed_records_of_any_width() {
        let mut random = fastrand::Rng::with_seed(1);
        for case in 0..200 {
            let length = random.usize(..if case % 8 == 0 { 5 * CACHED_RECORDS } else { 5000 });
            let (low, mask, skew) = (
                random.u32(0..20),
                random.u64(..) >> random.u32(..64) << random.u32(..9),
                random.u32(1..40),
            );
            let mut records: Vec<u64> =
                (0..length).map(|_| (random.u64(..) & mask) >> random.u32(..skew)).collect();
            let mut expected = records.clone();
            expected.sort();
            assert_eq!(sort(&mut records, &mut vec![0; length], low, &|part| part.len()), length);
            assert!(records.is_sorted_by_key(|record| record >> low));
            records.sort();
            assert!(records == expected);
        }
    }
}
