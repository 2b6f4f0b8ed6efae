//! A radix sort for records of one word, which is twice as fast as comparing them. On wider records
//! it is not, since few of their bits tell neighbours apart.

/// A pass sorts by this many bits at most, so that its counts stay in the fastest cache.
const DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << DIGIT_BITS;

/// So many records and their scratch fit a core's own cache.
const CACHED_RECORDS: usize = 1 << 16;

/// With fewer records than this for each pass, comparing them is quicker.
const RECORDS_PER_PASS: usize = 128;

/// Sorts up to 2³² `records` by all but their `low` bits. `scratch` is as long.
pub fn sort(records: &mut [u64], scratch: &mut [u64], low: u32) {
    if sort_into_either(records, scratch, low) {
        records.copy_from_slice(scratch);
    }
}

/// Returns whether the result is in `scratch`.
fn sort_into_either(records: &mut [u64], scratch: &mut [u64], low: u32) -> bool {
    let Some(&first) = records.first() else { return false };
    let differing = records.iter().fold(0, |all, record| all | (record ^ first)) >> low << low;
    let (bottom, top) = (differing.trailing_zeros(), u64::BITS - differing.leading_zeros());
    let (bits, length) = (top.saturating_sub(bottom), records.len());
    let passes = bits.div_ceil(DIGIT_BITS);

    if length > CACHED_RECORDS && passes > 1 {
        let width = DIGIT_BITS.min((length / CACHED_RECORDS).ilog2() + 4);
        let (ends, mut begin) = (scatter(records, scratch, top - width, width), 0);
        for end in ends[..1 << width].iter().map(|&end| end as usize) {
            let (part, home) = (&mut scratch[begin..end], &mut records[begin..end]);
            if !sort_into_either(part, home, low) {
                home.copy_from_slice(part);
            }
            begin = end;
        }
        return false;
    }
    if length < (passes * passes) as usize * RECORDS_PER_PASS {
        records.sort_unstable();
        return false;
    }
    let (mut from, mut to, width) = (records, scratch, bits.div_ceil(passes.max(1)));
    for pass in 0..passes {
        scatter(from, to, bottom + pass * width, width);
        (from, to) = (to, from);
    }
    passes % 2 == 1
}

/// Copies the records in the order of one digit, and returns where those of each value end.
fn scatter(from: &[u64], to: &mut [u64], offset: u32, width: u32) -> [u32; DIGITS] {
    let digit = |record: u64| (record >> offset) as usize % (1 << width) % DIGITS;
    let (mut places, mut sum) = ([0; DIGITS], 0);
    from.iter().for_each(|&record| places[digit(record)] += 1);
    for place in &mut places[..1 << width] {
        (*place, sum) = (sum, sum + *place);
    }
    for &record in from {
        let place = &mut places[digit(record)];
        to[*place as usize] = record;
        *place += 1;
    }
    places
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
            sort(&mut records, &mut vec![0; length], low);
            assert!(records.is_sorted_by_key(|record| record >> low));
            records.sort();
            assert!(records == expected);
        }
    }
}
