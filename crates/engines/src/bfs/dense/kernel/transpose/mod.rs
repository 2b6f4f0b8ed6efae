//! The kernel for rows whose bits a move reorders in any way at all.
//!
//! Pulls that share a column map are done 64 at a time. Their source rows are transposed, so that
//! each word holds one column of all 64. The map then moves whole words, and a second transposition
//! gives rows again. Successive batches with the same destination rows are summed before that second
//! transposition, and so share it.
//!
//! If a row has several blocks, each is a row to this kernel.
//!
//! A transposition has two halves. Three rounds of delta swaps among 8 vectors exchange the index of
//! the row with that of the bit within a byte. Three rounds of byte interleaving among 8 vectors then
//! bring the 8 bytes of each column together.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;

use std::cell::Cell;

use bytemuck::Pod;
use strata_core::machine::cpu::{Isa, prefetch};
use strata_core::space::{ColumnMaps, NO_COLUMN};

pub const BATCH_PULLS: usize = 64;

/// A word for every value of a `u16`, so that looking up a column needs no bounds check.
#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Words([u64; 1 << 16]);

/// One thread's batch in transposed form.
pub struct Columns {
    /// The word at [`NO_COLUMN`] stays zero.
    source: Box<Words>,
    /// What earlier batches have found for the same destination rows, if `has_sum`.
    sum: Box<Words>,
    has_sum: bool,
}

impl Columns {
    pub fn new() -> Self {
        Self { source: bytemuck::zeroed_box(), sum: bytemuck::zeroed_box(), has_sum: false }
    }
}

/// A SIMD register of one or two *lanes* of 16 bytes.
trait Vector: Pod {
    const LANES: usize = size_of::<Self>() / 16;

    /// Its contents with the alignment of a word, as they lie in a row.
    type Words: Pod;

    fn or(self, other: Self) -> Self;

    /// Exchanges the bits of `self` under `mask << SHIFT` with those of `other` under `mask`, in
    /// every byte.
    fn delta_swap<const SHIFT: i32>(self, other: Self, mask: u8) -> (Self, Self);

    /// Interleaves the bytes of the two vectors in each lane: those of the low halves, and those of
    /// the high halves.
    fn zip(self, other: Self) -> (Self, Self);

    /// The words at two `indexes` for each lane, with their bytes interleaved. The first index of
    /// each lane comes before all the second ones.
    fn gather(words: &Words, indexes: &[u16]) -> Self;
}

/// A source row that is to be ORed into a destination row.
#[derive(Debug, Clone, Copy, Default)]
pub struct RowPair {
    pub source: u32,
    pub destination: u32,
}

/// Up to [`BATCH_PULLS`] pulls by one map.
pub struct Batch<'a> {
    pub map: usize,
    pub pulls: &'a [RowPair],
    /// The pulls of the next batch, whose rows are prefetched meanwhile.
    pub next: &'a [RowPair],
    pub next_map: usize,
}

impl Batch<'_> {
    /// True if the next batch can add to this one's result in transposed form.
    #[inline(always)]
    fn is_continued(&self) -> bool {
        let is_same = |(own, next): (&RowPair, &RowPair)| own.destination == next.destination;
        self.next_map != 0
            && self.next.len() == self.pulls.len()
            && self.pulls.iter().zip(self.next).all(is_same)
    }
}

/// Column maps, in the form in which the kernel of one instruction set reads them.
pub struct Transposer {
    isa: Isa,
    row_words: usize,
    /// For each map, the words of the transposed source in the order in which they are gathered.
    gathers: Vec<u16>,
}

impl Transposer {
    pub fn new(isa: Isa, maps: &ColumnMaps) -> Self {
        let (lanes, row_words) = (if isa.has_avx2() { 2 } else { 1 }, maps.block_words());
        // A column is a bit of a byte of a lane of a vector.
        let word_of = |column: usize| {
            let (vector, lane) = (column / 128 / lanes, column / 128 % lanes);
            let (byte, bit) = (column / 8 % 16, column % 8);
            ((((vector * 8 + bit) * 8 + byte / 2) * lanes + lane) * 2 + byte % 2) as u16
        };
        let column_at = |at: usize| {
            let (lane, rest) = (at % lanes, at / lanes);
            let (byte, bit, vector) = (rest % 2 * 8 + rest / 2 % 8, rest / 16 % 8, rest / 128);
            ((vector * lanes + lane) * 16 + byte) * 8 + bit
        };
        let words: Vec<u16> = (0..maps.columns).map(word_of).collect();
        let order: Vec<usize> = (0..64 * row_words).map(column_at).collect();
        let mut gathers = Vec::with_capacity(maps.sources.len() * order.len());
        for sources in &maps.sources {
            let word = |&column: &usize| words.get(usize::from(*sources.get(column)?)).copied();
            gathers.extend(order.iter().map(|column| word(column).unwrap_or(NO_COLUMN)));
        }
        Self { isa, row_words, gathers }
    }

    pub fn bytes(maps: usize, row_words: u64) -> u64 {
        (maps * size_of::<u16>()) as u64 * 64 * row_words
    }

    pub fn maps(&self) -> usize {
        self.gathers.len() / (64 * self.row_words)
    }

    /// Performs the pulls of `batch`. They may wait in `columns` for the next batch, which must then
    /// follow.
    pub fn pull(
        &self,
        source: &[u64],
        destination: &mut [u64],
        batch: Batch,
        columns: &mut Columns,
    ) {
        if batch.map == 0 {
            return self.pull_unchanged(source, destination, batch);
        }
        #[cfg(target_arch = "x86_64")]
        if self.isa.has_avx2() {
            return avx2::pull(self, source, destination, batch, columns);
        }
        #[cfg(target_arch = "aarch64")]
        if self.isa.has_neon() {
            return self.pull_with::<neon::Neon>(source, destination, batch, columns);
        }
        self.pull_with::<portable::Portable>(source, destination, batch, columns);
    }

    /// The pulls of the identity map.
    fn pull_unchanged(&self, source: &[u64], destination: &mut [u64], batch: Batch) {
        let row = |number: u32| number as usize * self.row_words..;
        self.isa.run(
            #[inline(always)]
            || {
                let mut ahead = Prefetcher::new(source, batch.next, self.row_words);
                for pull in batch.pulls {
                    let source = &source[row(pull.source)][..self.row_words];
                    for (word, from) in destination[row(pull.destination)].iter_mut().zip(source) {
                        *word |= from;
                    }
                    (0..self.row_words.div_ceil(8)).for_each(|_| ahead.step());
                }
            },
        );
    }

    #[inline(always)]
    fn pull_with<V: Vector>(
        &self,
        source: &[u64],
        destination: &mut [u64],
        batch: Batch,
        columns: &mut Columns,
    ) {
        let (is_continued, Batch { map, pulls, next, .. }) = (batch.is_continued(), batch);
        let has_sum = std::mem::replace(&mut columns.has_sum, is_continued);
        let sums: &mut [[[V; 8]; 8]] = bytemuck::cast_slice_mut(&mut columns.sum.0);
        let columns = &mut *columns.source;
        let vectors = self.row_words / 2 / V::LANES;
        let (source, destination): (&[V::Words], &[Cell<V::Words>]) = (
            bytemuck::cast_slice(source),
            Cell::from_mut(bytemuck::cast_slice_mut(destination)).as_slice_of_cells(),
        );
        // The last pull is repeated to fill its group of 8, which changes nothing.
        let groups = pulls.len().div_ceil(8);
        let pull = |at: usize| pulls[at.min(pulls.len() - 1)];
        let mut ahead = Prefetcher::new(source, next, vectors);

        let blocks: &mut [[[V; 8]; 8]] = &mut bytemuck::cast_slice_mut(&mut columns.0)[..vectors];
        for group in 0..groups {
            let mut rows = [&source[..vectors]; 8];
            for (at, row) in rows.iter_mut().enumerate() {
                *row = &source[pull(8 * group + at).source as usize * vectors..][..vectors];
                let row = pull(8 * group + at).destination as usize * vectors;
                if !is_continued {
                    destination[row..][..vectors].iter().step_by(4 / V::LANES).for_each(prefetch);
                }
            }
            for (vector, block) in (0..vectors).zip(&mut *blocks) {
                let mut bits = [V::zeroed(); 8];
                (0..8).for_each(|at| bits[at] = bytemuck::cast(rows[at][vector]));
                let bits = transpose_bits(bits);
                (0..8).for_each(|bit| block[bit][group % 8] = bits[bit]);
                ahead.step();
            }
        }
        for bytes in blocks.as_flattened_mut() {
            *bytes = transpose_bytes(*bytes);
            ahead.step();
        }

        let mut rows = [0; BATCH_PULLS];
        for (at, row) in rows.iter_mut().enumerate() {
            *row = pull(at).destination as usize * vectors;
        }
        let gathers = &self.gathers[map * 64 * self.row_words..][..64 * self.row_words];
        let mut block = [[V::zeroed(); 8]; 8];
        for ((vector, gathers), sums) in gathers.chunks_exact(128 * V::LANES).enumerate().zip(sums)
        {
            for (bit, gathers) in (0..8).zip(gathers.chunks_exact(16 * V::LANES)) {
                let mut bytes = [V::zeroed(); 8];
                for (at, bytes) in bytes.iter_mut().enumerate() {
                    *bytes = V::gather(columns, &gathers[2 * at * V::LANES..][..2 * V::LANES]);
                }
                ahead.step();
                if has_sum {
                    (0..8).for_each(|at| bytes[at] = bytes[at].or(sums[bit][at]));
                }
                if is_continued {
                    sums[bit] = bytes;
                    ahead.step();
                } else {
                    let bytes = transpose_bytes(bytes);
                    (0..8).for_each(|group| block[group][bit] = bytes[group]);
                }
            }
            if is_continued {
                continue;
            }
            for (bits, rows) in block.iter().zip(rows.as_chunks::<8>().0).take(groups) {
                let found = transpose_bits(*bits);
                for at in 0..8 {
                    let words = &destination[rows[at] + vector];
                    words.set(bytemuck::cast(found[at].or(bytemuck::cast(words.get()))));
                }
                ahead.step();
            }
        }
    }
}

/// Prefetches the source rows of a batch at an even pace, so that the cache misses overlap with
/// computing.
struct Prefetcher<'a, T> {
    source: &'a [T],
    pulls: &'a [RowPair],
    row_length: usize,
    /// What is left of the current row.
    rest: &'a [T],
}

impl<'a, T> Prefetcher<'a, T> {
    #[inline(always)]
    fn new(source: &'a [T], pulls: &'a [RowPair], row_length: usize) -> Self {
        // A prefetch waits for its address to be translated. In a burst, those waits overlap.
        pulls.iter().for_each(|pull| prefetch(&source[pull.source as usize * row_length]));
        Self { source, pulls, row_length, rest: &[] }
    }

    /// Prefetches 64 bytes.
    #[inline(always)]
    fn step(&mut self) {
        if self.rest.is_empty() {
            let Some(pull) = self.pulls.split_off_first() else { return };
            self.rest = &self.source[pull.source as usize * self.row_length..][..self.row_length];
        }
        prefetch(&self.rest[0]);
        self.rest = self.rest.get(64 / size_of::<T>()..).unwrap_or_default();
    }
}

/// Bit `j` of each byte of vector `i` changes places with bit `i` of that byte of vector `j`.
#[inline(always)]
fn transpose_bits<V: Vector>(mut vectors: [V; 8]) -> [V; 8] {
    for at in [0, 1, 2, 3] {
        (vectors[at], vectors[at + 4]) = vectors[at].delta_swap::<4>(vectors[at + 4], 0x0f);
    }
    for at in [0, 1, 4, 5] {
        (vectors[at], vectors[at + 2]) = vectors[at].delta_swap::<2>(vectors[at + 2], 0x33);
    }
    for at in [0, 2, 4, 6] {
        (vectors[at], vectors[at + 1]) = vectors[at].delta_swap::<1>(vectors[at + 1], 0x55);
    }
    vectors
}

/// Number the bytes of one lane of all vectors by 3 bits for the vector, and then 4 for the byte.
/// Each round rotates those 7 bits left by one.
#[inline(always)]
fn transpose_bytes<V: Vector>(vectors: [V; 8]) -> [V; 8] {
    #[inline(always)]
    fn round<V: Vector>([a, b, c, d, e, f, g, h]: [V; 8]) -> [V; 8] {
        let (ae, bf, cg, dh) = (a.zip(e), b.zip(f), c.zip(g), d.zip(h));
        [ae.0, ae.1, bf.0, bf.1, cg.0, cg.1, dh.0, dh.1]
    }
    round(round(round(vectors)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_moves_each_column_as_its_map_does_on_every_instruction_set() {
        let mut random = fastrand::Rng::with_seed(5);
        for (columns, pulls) in [(1, 1), (100, 64), (256, 9), (257, 63), (2187, 64), (5000, 20)] {
            let mut sources: Vec<u16> = (0..columns as u16).collect();
            random.shuffle(&mut sources);
            sources.iter_mut().filter(|_| random.u8(..5) == 0).for_each(|from| *from = NO_COLUMN);
            let identity = (0..columns as u16).collect();
            let maps = ColumnMaps::new(columns, vec![identity, sources.into()]);
            let (row_words, rows) = (maps.row_words(), 40);
            let [source, before] = [0; 2].map(|_| -> Vec<u64> {
                let word = |at: usize| {
                    let used = columns.saturating_sub(at % row_words * 64).min(64) as u32;
                    random.u64(..)
                        & random.u64(..)
                        & random.u64(..)
                        & u64::MAX.unbounded_shr(64 - used)
                };
                (0..rows as usize * row_words).map(word).collect()
            });
            // Some batches have the destinations of the one before.
            let mut batches: Vec<(usize, Vec<RowPair>)> = Vec::new();
            for (map, is_repeated) in [(1, false), (1, true), (1, true), (0, true), (1, false)] {
                let pull = |at: usize| RowPair {
                    source: random.u32(..rows),
                    destination: if is_repeated {
                        batches[0].1[at].destination
                    } else {
                        random.u32(..rows)
                    },
                };
                batches.push((map, (0..pulls).map(pull).collect()));
            }

            let mut expected = before.clone();
            for (map, pull) in
                batches.iter().flat_map(|(map, pulls)| pulls.iter().map(move |pull| (*map, pull)))
            {
                for (to, &from) in maps.sources[map].iter().enumerate() {
                    let (from, row) = (usize::from(from), pull.source as usize * row_words);
                    if from != usize::from(NO_COLUMN)
                        && source[row + from / 64] >> (from % 64) & 1 == 1
                    {
                        expected[pull.destination as usize * row_words + to / 64] |= 1 << (to % 64);
                    }
                }
            }
            for isa in Isa::all() {
                let (transposer, mut found, mut scratch) =
                    (Transposer::new(isa, &maps), before.clone(), Columns::new());
                for (at, (map, pulls)) in batches.iter().enumerate() {
                    let (next_map, next) =
                        batches.get(at + 1).map_or((0, &[][..]), |(map, next)| (*map, next));
                    transposer.pull(
                        &source,
                        &mut found,
                        Batch { map: *map, pulls, next, next_map },
                        &mut scratch,
                    );
                }
                assert!(found == expected, "{columns} columns, {isa:?}");
            }
        }
    }
}
