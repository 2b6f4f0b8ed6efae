//! Collects pulls by their column map, until a map has a whole batch for the transposing kernel.

use super::kernel::transpose::{BATCH_PULLS, Batch, Columns, RowPair, Transposer};

/// One thread's pulls that are not done yet.
pub struct Buckets {
    /// [`BATCH_PULLS`] entries for each map, and how many of them are in use.
    pulls: Vec<[RowPair; BATCH_PULLS]>,
    lengths: Vec<u8>,
    /// The maps whose buckets have been used since the last [`finish`](Self::finish), with repeats.
    used: Vec<u16>,
    /// A batch waits here until the next one is known, whose rows it prefetches.
    waiting: Vec<RowPair>,
    waiting_map: usize,
    columns: Columns,
}

/// The rows between which the pulls go.
pub struct Operands<'a> {
    pub transposer: &'a Transposer,
    pub source: &'a [u64],
    pub destination: &'a mut [u64],
}

impl Buckets {
    pub fn new(maps: usize) -> Self {
        Self {
            pulls: vec![[RowPair::default(); BATCH_PULLS]; maps],
            lengths: vec![0; maps],
            used: Vec::new(),
            waiting: Vec::new(),
            waiting_map: 0,
            columns: Columns::new(),
        }
    }

    /// The memory of one thread's buckets, and of its transposed batch.
    pub fn bytes(maps: usize, row_words: u64) -> u64 {
        (maps * size_of::<[RowPair; BATCH_PULLS]>()) as u64 + 2 * 8 * 64 * row_words
    }

    #[inline(always)]
    pub fn add(&mut self, map: u16, pull: RowPair, operands: &mut Operands) {
        let length = &mut self.lengths[usize::from(map)];
        if *length == 0 {
            self.used.push(map);
        }
        self.pulls[usize::from(map)][usize::from(*length) % BATCH_PULLS] = pull;
        *length += 1;
        if usize::from(*length) == BATCH_PULLS {
            self.flush(map.into(), operands);
        }
    }

    /// Performs all remaining pulls.
    pub fn finish(&mut self, operands: &mut Operands) {
        while let Some(map) = self.used.pop() {
            if self.lengths[usize::from(map)] > 0 {
                self.flush(map.into(), operands);
            }
        }
        self.flush(0, operands);
    }

    /// Performs the waiting batch, and lets the bucket of `map` wait in its place.
    #[inline(never)]
    fn flush(&mut self, map: usize, operands: &mut Operands) {
        let next = &self.pulls[map][..std::mem::take(&mut self.lengths[map]).into()];
        if !self.waiting.is_empty() {
            let batch = Batch { map: self.waiting_map, pulls: &self.waiting, next, next_map: map };
            let Operands { transposer, source, destination } = operands;
            transposer.pull(source, destination, batch, &mut self.columns);
        }
        self.waiting.clear();
        self.waiting.extend_from_slice(next);
        self.waiting_map = map;
    }
}
