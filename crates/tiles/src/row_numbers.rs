//! Numbers the rows of one side, by their row keys and then by the cells of their blanks.

use strata_core::bits::ones;

pub struct RowNumbers {
    row_keys: u32,
    blanks: u32,
    /// Under symmetry, not every row key has a row for every blank. Then each has the number of its
    /// first row here, and a bit for each blank that it has. Otherwise this is empty.
    kept: Vec<(u32, u16)>,
    rows: u32,
}

impl RowNumbers {
    pub fn all(row_keys: u32, blanks: usize) -> Self {
        Self { row_keys, blanks: blanks as u32, kept: Vec::new(), rows: row_keys * blanks as u32 }
    }

    /// Only the rows for whose row key and blank `is_kept` holds. It is called for them in order.
    pub fn filtered(&self, mut is_kept: impl FnMut(u32, usize) -> bool) -> Self {
        let mut rows = 0;
        let of_key = |row_key: u32| {
            let kept = (0..self.blanks as usize).filter(|&blank| is_kept(row_key, blank));
            let (first, blanks) = (rows, kept.fold(0u16, |bits, blank| bits | 1 << blank));
            rows += blanks.count_ones();
            (first, blanks)
        };
        Self { kept: (0..self.row_keys).map(of_key).collect(), rows, ..*self }
    }

    pub fn rows(&self) -> u32 {
        self.rows
    }

    /// The row key and the blank of a `row`.
    #[inline(always)]
    pub fn split(&self, row: u32) -> (u32, usize) {
        if self.kept.is_empty() {
            return (row / self.blanks, (row % self.blanks) as usize);
        }
        let row_key = self.kept.partition_point(|&(first, _)| first <= row) - 1;
        let (first, blanks) = self.kept[row_key];
        let blank = ones(u32::from(blanks)).nth((row - first) as usize).expect("one of the rows");
        (row_key as u32, blank as usize)
    }

    /// The inverse of [`split`](Self::split).
    #[inline(always)]
    pub fn join(&self, row_key: u32, blank: u32) -> u32 {
        match self.kept.get(row_key as usize) {
            Some(&(first, blanks)) => first + (blanks & ((1 << blank) - 1)).count_ones(),
            None => row_key * self.blanks + blank,
        }
    }
}
