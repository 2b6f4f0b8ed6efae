//! Set operations on slices of ascending records. `payload` is the mask of the payload bits.
//!
//! The loops are free of unpredictable branches: which of two keys is lower is a coin toss.

use std::hint::select_unpredictable as select;
use std::ops::Range;

use strata_core::machine::cpu::Isa;
use strata_core::space::Key;

use super::radix;

/// A difference passes [`STRIDE`] records at a time of a set that is at least this many times as dense as the other.
const DENSER: usize = 2;
const STRIDE: usize = 8;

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
    #[cfg(target_arch = "x86_64")]
    if let Some(kept) = super::quicksort::sort(Isa::best(), records, payload) {
        return kept;
    }
    sort_by_comparing(records, payload)
}

/// The same, for any processor and any width.
pub fn sort_by_comparing<K: Key>(records: &mut [K], payload: K) -> usize {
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
pub fn minus<K: Key>(left: &[K], right: &[K], masks: [K; 2], out: &mut [K]) -> MergeCounts {
    let probed = left.len().min(right.len() / DENSER).saturating_sub(1);
    let is_right_denser = probed > 0 && right[DENSER * probed] < left[probed];
    if size_of::<K>() == 8 && is_right_denser && right.len() > STRIDE {
        return Isa::best().run(
            #[inline(always)]
            || minus_dense(left, right, masks, out),
        );
    }
    let [payload, _] = masks;
    let (mut l, mut r, mut n) = (0, 0, 0);
    while l < left.len() && r < right.len() && n < out.len() {
        let (a, b) = (left[l], right[r]);
        let (keep_a, keep_b) = (b | payload < a | payload, a | payload < b | payload);
        let is_left;
        (out[n], is_left) = without(a, b, masks);
        n += usize::from(!keep_a & is_left);
        (l, r) = (l + usize::from(!keep_a), r + usize::from(!keep_b));
    }
    (l, r, n)
}

/// The record `a` without the states of `b`, whose key is no lower, and whether any states are left.
#[inline(always)]
fn without<K: Key>(a: K, b: K, [payload, members]: [K; 2]) -> (K, bool) {
    let (is_other, rest) = (a | payload < b | payload, a & !(b & payload));
    (select(is_other, a, rest), is_other | (rest & members != K::zeroed()))
}

/// [`minus`] for a `right` with many more keys in the same range. Each step passes up to a vector of them.
#[inline(always)]
fn minus_dense<K: Key>(left: &[K], right: &[K], masks: [K; 2], out: &mut [K]) -> MergeCounts {
    let (mut l, mut r, mut n) = (0, 0, 0);
    while l < left.len()
        && n < out.len()
        && let Some(next) = right[r..].first_chunk::<{ STRIDE + 1 }>()
    {
        let a = left[l];
        let lower = next[..STRIDE].iter().map(|&b| usize::from(b < a & !masks[0])).sum::<usize>();
        let (is_placed, is_left);
        (is_placed, (out[n], is_left)) = (lower < STRIDE, without(a, next[lower], masks));
        (l, r, n) = (l + usize::from(is_placed), r + lower, n + usize::from(is_placed & is_left));
    }
    (l, r, n)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_difference_is_right_whichever_side_is_denser() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let payload = random.choice([0, 7]).unwrap();
            let members = payload * random.u64(..2);
            let [left, right] = [(); 2].map(|()| {
                let record =
                    |random: &mut fastrand::Rng| (random.u64(..400), random.u64(1..8) & payload);
                BTreeMap::from_iter((0..1 << random.u32(..10)).map(|_| record(&mut random)))
            });
            let rest = |(&key, &own): (&u64, &u64)| match right.get(&key) {
                Some(other) => (own & !other & members != 0).then_some(key << 3 | own & !other),
                None => Some(key << 3 | own),
            };
            let expected = Vec::from_iter(left.iter().filter_map(rest));

            let [left, right] = [&left, &right]
                .map(|set| Vec::from_iter(set.iter().map(|(key, own)| key << 3 | own)));
            let (mut left, mut right, mut found) = (&left[..], &right[..], Vec::new());
            while !left.is_empty() && !right.is_empty() {
                let mut out = vec![0; random.usize(1..50)];
                let (l, r, n) = minus(left, right, [payload, members], &mut out);
                (left, right) = (&left[l..], &right[r..]);
                found.extend(&out[..n]);
            }
            assert_eq!([&found[..], left].concat(), expected);
        }
    }
}
