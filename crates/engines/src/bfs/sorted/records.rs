//! Set operations on slices of ascending records. `payload` is the mask of the payload bits.
//!
//! The loops are free of unpredictable branches: which of two keys is lower is a coin toss.

use std::hint::select_unpredictable as select;
use std::ops::Range;

use strata_core::space::Key;

use super::radix;

/// How many records an operation consumed from its left and right inputs, and how many it wrote.
pub type MergeCounts = (usize, usize, usize);

/// Sorts `records`, merges duplicates, and returns how many records remain at the front. One-word
/// records need a `scratch` of the same length.
pub fn sort<K: Key>(records: &mut [K], scratch: &mut [u64], payload: K) -> usize {
    if size_of::<K>() == 8 {
        let (scratch, low) = (&mut scratch[..records.len()], K::BITS - payload.leading_zeros());
        let merge = |part: &mut [u64]| merge(part, payload.bits_from(0));
        return radix::sort(bytemuck::cast_slice_mut(records), scratch, low, &merge);
    }
    records.sort_unstable();
    merge(records, payload)
}

/// Merges the duplicates among ascending `records`, and returns how many remain at the front.
pub fn merge<K: Key>(records: &mut [K], payload: K) -> usize {
    let Some(mut merged) = records.first().copied() else { return 0 };
    let mut last = 0;
    for at in 1..records.len() {
        let record = records[at];
        let same = record | payload == merged | payload;
        last += usize::from(!same);
        merged = select(same, merged | record, record);
        records[last] = merged;
    }
    last + 1
}

/// Merges the first `length` of `records` with a `descending` run. `records` must have space for
/// both. Returns the range of the result.
pub fn union_in_place<K: Key>(
    records: &mut [K],
    mut length: usize,
    descending: &[K],
    payload: K,
) -> Range<usize> {
    let end = length + descending.len();
    let (mut taken, mut begin) = (0, end);
    while length > 0
        && let Some(&b) = descending.get(taken)
    {
        let a = records[length - 1];
        let (keep_a, keep_b) = (a | payload < b | payload, b | payload < a | payload);
        records[begin - 1] = select(keep_a, K::zeroed(), a) | select(keep_b, K::zeroed(), b);
        (length, taken, begin) =
            (length - usize::from(!keep_a), taken + usize::from(!keep_b), begin - 1);
    }
    for &record in &descending[taken..] {
        begin -= 1;
        records[begin] = record;
    }
    if begin > length {
        records.copy_within(..length, begin - length);
    }
    begin - length..end
}

/// Merges until an input is used up or `out` is full.
pub fn union<K: Key>(left: &[K], right: &[K], payload: K, out: &mut [K]) -> MergeCounts {
    let (mut l, mut r, mut n) = (0, 0, 0);
    while l < left.len() && r < right.len() && n < out.len() {
        let (a, b) = (left[l], right[r]);
        let (keep_a, keep_b) = (b | payload < a | payload, a | payload < b | payload);
        out[n] = select(keep_a, K::zeroed(), a) | select(keep_b, K::zeroed(), b);
        (l, r, n) = (l + usize::from(!keep_a), r + usize::from(!keep_b), n + 1);
    }
    (l, r, n)
}

/// Writes `left` minus the states of `right` to `out`, until an input is used up or `out` is full.
/// `members` equals `payload`, or is zero if the payload is used-operator bits.
pub fn minus<K: Key>(
    left: &[K],
    right: &[K],
    [payload, members]: [K; 2],
    out: &mut [K],
) -> MergeCounts {
    let (mut l, mut r, mut n) = (0, 0, 0);
    while l < left.len() && r < right.len() && n < out.len() {
        let (a, b) = (left[l], right[r]);
        let (keep_a, keep_b) = (b | payload < a | payload, a | payload < b | payload);
        let rest = a & !(b & payload);
        out[n] = select(keep_b, a, rest);
        n += usize::from(keep_b | (!keep_a & (rest & members != K::zeroed())));
        (l, r) = (l + usize::from(!keep_a), r + usize::from(!keep_b));
    }
    (l, r, n)
}
