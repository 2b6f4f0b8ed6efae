//! A quicksort in AVX-512 for records of 2 or 4 words, after Blacher, Giesen, Sanders and Wassenberg,
//! "Vectorized and performance-portable Quicksort" (2022).
//!
//! Comparing wide records is cheap beside storing them at places that depend on the comparison. So a
//! partition places a vector of records at a time, and a small part is sorted by counting.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::hint::select_unpredictable as select;
use std::ops::Range;

use bytemuck::{cast, cast_slice, cast_slice_mut, pod_read_unaligned};
use strata_core::bits::ones;
use strata_core::machine::cpu::Isa;
use strata_core::space::Key;

use super::records::sort_by_comparing;

/// The words of a vector.
const LANES: usize = 8;

/// The most words in a record. Wider ones gain nothing.
const MAX_WIDTH: usize = 4;

/// A partition reads so many vectors at a time, and so many words.
const VECTORS: usize = 4;
const BLOCK: usize = VECTORS * LANES;
type Block = [__m512i; VECTORS];

/// A part with up to so many records is sorted by counting. A larger one has two blocks.
const SMALL: usize = 32;

/// For each mask of lanes, a byte for each lane: those in the mask, and then the others.
static MASKED_FIRST: [[u8; LANES]; 256] = {
    let (mut table, mut mask) = ([[0; LANES]; 256], 0);
    while mask < 256 {
        let (mut lane, mut inside, mut outside) = (0, 0, (mask as u8).count_ones() as usize);
        while lane < LANES {
            let place = if mask >> lane & 1 == 1 { &mut inside } else { &mut outside };
            table[mask][*place] = lane as u8;
            *place += 1;
            lane += 1;
        }
        mask += 1;
    }
    table
};

/// Does what [`sort_by_comparing`] does, if the processor and the width allow it.
pub fn sort<K: Key>(isa: Isa, records: &mut [K], payload: K) -> Option<usize> {
    (matches!(size_of::<K>() / 8, 2 | MAX_WIDTH) && isa.has_avx512()).then(|| {
        let (all, levels) = (0..records.len(), 2 * records.len().max(1).ilog2());
        // SAFETY: this level includes AVX-512F, BMI2, LZCNT and POPCNT.
        unsafe { quicksort(records, all, 0, payload, levels) }
    })
}

/// Appends a `part` of the records to the first `kept`, which are finished, and returns how many are then.
/// After so many `levels` the pivots have been bad, and the standard library's sort takes over.
#[target_feature(enable = "avx512f,bmi2,lzcnt,popcnt")]
fn quicksort<K: Key>(
    records: &mut [K],
    mut part: Range<usize>,
    mut kept: usize,
    payload: K,
    mut levels: u32,
) -> usize {
    while part.len() > SMALL {
        let own = &mut records[part.clone()];
        // A pivot without payload keeps the records of a key together.
        let lower = partition(own, pivot(own) & !payload);
        if lower == 0 || levels == 0 {
            let left = sort_by_comparing(own, payload);
            records.copy_within(part.start..part.start + left, kept);
            return kept + left;
        }
        levels -= 1;
        kept = quicksort(records, part.start..part.start + lower, kept, payload, levels);
        part.start += lower;
    }
    let mut merged = [K::zeroed(); SMALL];
    for place in ones(place_by_counting(&records[part], payload, &mut merged)) {
        records[kept] = merged[place as usize];
        kept += 1;
    }
    kept
}

/// A median of medians of three, from a sample that grows with the records.
fn pivot<K: Key>(records: &[K]) -> K {
    let median =
        |[a, b, c]: [K; 3]| select((a < b) != (a < c), a, select((a < b) != (b < c), c, b));
    if records.len() < 4 * SMALL {
        return median([1, 2, 3].map(|quarter| records[records.len() / 4 * quarter]));
    }
    let third = records.len() / 3;
    median([0, 1, 2].map(|at| pivot(&records[at * third..][..third / 4])))
}

/// A vector with its records below the pivot first, and the number of their words.
type Ordered = ([u64; LANES], usize);

#[target_feature(enable = "avx512f,bmi2,lzcnt,popcnt")]
#[inline]
fn order<K: Key>(block: Block, pivots: __m512i) -> [Ordered; VECTORS] {
    let (width, mut below, mut above) = (size_of::<K>() / 8, 0, 0);
    for (at, &vector) in block.iter().enumerate() {
        below |= u32::from(_mm512_cmplt_epu64_mask(vector, pivots)) << (LANES * at);
        above |= u32::from(_mm512_cmpgt_epu64_mask(vector, pivots)) << (LANES * at);
    }
    // A record is lower if taking its bits of `below` from those of `above` borrows.
    let top_lanes = (u32::MAX / ((1 << width) - 1)) << (width - 1);
    let borrows = (below | !above & !((above | top_lanes) - (below & !top_lanes))) & top_lanes;
    let lower = ((borrows >> (width - 1)) * ((1 << width) - 1)).to_le_bytes();
    let mut ordered = [([0; LANES], 0); VECTORS];
    for at in 0..VECTORS {
        let lanes =
            _mm512_cvtepu8_epi64(_mm_cvtsi64_si128(cast(MASKED_FIRST[usize::from(lower[at])])));
        ordered[at] =
            (cast(_mm512_permutexvar_epi64(lanes, block[at])), lower[at].count_ones() as usize);
    }
    ordered
}

/// Moves the records below `pivot` to the front, and returns their number.
#[target_feature(enable = "avx512f,bmi2,lzcnt,popcnt")]
#[inline]
fn partition<K: Key>(records: &mut [K], pivot: K) -> usize {
    let (width, words) = (size_of::<K>() / 8, cast_slice_mut::<K, u64>(records));
    let pivot_word = |lane: usize| pivot.bits_from(64 * (lane % width) as u32);
    let pivots: __m512i = cast(std::array::from_fn::<u64, LANES, _>(pivot_word));
    let read = |words: &[u64], at: usize| -> Block {
        pod_read_unaligned(cast_slice(&words[at..at + BLOCK]))
    };
    // The words from `low` up to `high` are not placed yet. A vector is stored at both ends of those.
    let place = |words: &mut [u64], (ordered, lower): Ordered, (low, high): (usize, usize)| {
        let open = &mut words[low..high];
        *open.first_chunk_mut().expect("room for a vector") = ordered;
        *open.last_chunk_mut().expect("room for a vector") = ordered;
        (low + lower, high + lower - LANES)
    };

    // Setting a block from each end aside makes room, and reading at the end with less room keeps it.
    // A block is placed only once the next is read, so that the two overlap.
    let (aside, mut waiting) =
        (read(words, 0), order::<K>(read(words, words.len() - BLOCK), pivots));
    let (mut open, mut unread) = ((0, words.len()), BLOCK..words.len() - BLOCK);
    while unread.len() >= BLOCK {
        let is_low = unread.start - open.0 <= open.1 - unread.end;
        let next =
            order::<K>(read(words, select(is_low, unread.start, unread.end - BLOCK)), pivots);
        unread = select(is_low, unread.start + BLOCK..unread.end, unread.start..unread.end - BLOCK);
        for vector in std::mem::replace(&mut waiting, next) {
            open = place(words, vector, open);
        }
    }
    let rest = read(words, unread.start);
    let (vectors, odd) = cast_slice::<__m512i, u64>(&rest)[..unread.len()].as_chunks::<LANES>();
    for record in odd.chunks_exact(width) {
        let is_lower = pod_read_unaligned::<K>(cast_slice(record)) < pivot;
        words[select(is_lower, open.0, open.1 - width)..][..width].copy_from_slice(record);
        open = select(is_lower, (open.0 + width, open.1), (open.0, open.1 - width));
    }
    for &vector in &order::<K>(rest, pivots)[..vectors.len()] {
        open = place(words, vector, open);
    }
    for block in [waiting, order::<K>(aside, pivots)] {
        for vector in block {
            open = place(words, vector, open);
        }
    }
    open.0 / width
}

/// ORs each record into `merged`, at the number of records with a lower key. Returns a bit for each place
/// that has one.
#[target_feature(enable = "avx512f,bmi2,lzcnt,popcnt")]
fn place_by_counting<K: Key>(records: &[K], payload: K, merged: &mut [K; SMALL]) -> u32 {
    let (width, mut places) =
        (size_of::<K>() / 8, [[_mm512_setzero_si512(); 2]; SMALL / 2 / LANES]);
    let word = |record: &K, at: usize| cast_slice::<K, u64>(std::slice::from_ref(record))[at];
    for (some, places) in records.chunks(2 * LANES).zip(&mut places) {
        let mut columns = [[0u64; 2 * LANES]; MAX_WIDTH];
        for (lane, &record) in some.iter().enumerate() {
            (0..width).for_each(|at| columns[at][lane] = word(&(record & !payload), at));
        }
        let columns: [[__m512i; 2]; MAX_WIDTH] = cast(columns);
        for other in records {
            for (half, places) in places.iter_mut().enumerate() {
                let mut is_below = 0;
                for (at, column) in columns[..width].iter().enumerate() {
                    let other = _mm512_set1_epi64(word(other, at) as i64);
                    is_below = _mm512_cmplt_epu64_mask(other, column[half])
                        | _mm512_mask_cmpeq_epu64_mask(is_below, other, column[half]);
                }
                *places = _mm512_mask_add_epi64(*places, is_below, *places, _mm512_set1_epi64(1));
            }
        }
    }
    let mut taken = 0;
    for (&record, place) in records.iter().zip(cast::<_, [u64; SMALL]>(places)) {
        merged[place as usize % SMALL] = merged[place as usize % SMALL] | record;
        taken |= 1 << place;
    }
    taken
}

#[cfg(test)]
mod tests {
    use strata_core::space::Wide;

    use super::*;

    fn check<K: Key>(random: &mut fastrand::Rng) {
        // Few values for each word make records tie in their high words, or in all.
        let (length, values) = (random.usize(..) % (1 << random.u32(1..14)), 1 << random.u32(..8));
        let word = |_| random.u64(..values).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let words = Vec::from_iter((0..length * size_of::<K>() / 8).map(word));
        let mut records: Vec<K> = bytemuck::pod_collect_to_vec(&words);
        if random.bool() {
            records.chunks_mut(random.usize(1..300)).for_each(<[K]>::sort);
        }
        let (mut expected, payload) =
            (records.clone(), K::placed(u64::MAX >> random.u32(..64) >> 1, 0));
        let kept = sort_by_comparing(&mut expected, payload);
        for isa in Isa::all() {
            let mut records = records.clone();
            assert_eq!(sort(isa, &mut records, payload), isa.has_avx512().then_some(kept));
            assert!(!isa.has_avx512() || records[..kept] == expected[..kept]);
        }
    }

    #[test]
    fn it_sorts_and_merges_as_the_portable_sort_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..400 {
            check::<u128>(&mut random);
            check::<Wide<4>>(&mut random);
        }
    }
}
