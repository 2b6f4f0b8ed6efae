//! Packs the states of a Python function into words.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The sizes of the library's states, in words.
const KEY_WORDS: [usize; 5] = [1, 2, 4, 8, 32];

/// A state is a row of entries. An integer is a row of one, which is held as the `i64` of the same bits.
#[pyclass(frozen, from_py_object)]
#[derive(Clone, Copy)]
pub struct Layout {
    pub is_integer: bool,
    pub width: usize,
    pub words: usize,
    least: i64,
    /// The greatest entry minus the least.
    span: u64,
    /// The bits of an entry. No entry is split between two words.
    bits: usize,
}

#[pymethods]
impl Layout {
    #[staticmethod]
    fn of_integers() -> Self {
        Self { is_integer: true, width: 1, words: 1, least: 0, span: u64::MAX, bits: 64 }
    }

    /// Rows whose entries go from `least` to `greatest`. With `widen`, they may go as far beyond as the same
    /// number of words allows, up to 32 bits: upwards, and also downwards if `least` is negative.
    #[staticmethod]
    fn of_rows(width: usize, least: i64, greatest: i64, widen: bool) -> PyResult<Self> {
        let span = greatest.abs_diff(least);
        let bits = span.max(1).ilog2() as usize + 1;
        let Some(words) = KEY_WORDS.into_iter().find(|words| words * (64 / bits) >= width) else {
            return Err(PyValueError::new_err(format!(
                "a state holds at most {} entries from {least} to {greatest}, and `start` has {width}; narrow `values`",
                KEY_WORDS[4] * (64 / bits)
            )));
        };
        let exact = Self { is_integer: false, width, words, least, span, bits };
        let bits = (64 / width.div_ceil(words).max(1)).min(32);
        if !widen || bits < exact.bits {
            return Ok(exact);
        }
        let least = if least < 0 { -1 << (bits - 1) } else { 0 };
        Ok(Self { least, span: (1 << bits) - 1, bits, ..exact })
    }

    /// The least and the greatest entry.
    pub fn entries(&self) -> (i128, i128) {
        (self.least.into(), i128::from(self.least) + i128::from(self.span))
    }
}

impl Layout {
    /// Appends the words of each of the `rows`.
    pub fn pack(&self, rows: &[i64], out: &mut Vec<u64>) -> PyResult<()> {
        if self.is_integer {
            out.extend_from_slice(bytemuck::cast_slice(rows));
            return Ok(());
        }
        let offset = |&entry: &i64| entry.wrapping_sub(self.least) as u64;
        if rows.iter().fold(false, |any, entry| any | (offset(entry) > self.span)) {
            let at = rows.iter().position(|entry| offset(entry) > self.span).unwrap_or(0);
            let ((least, greatest), row) = (self.entries(), at - at % self.width);
            return Err(PyValueError::new_err(format!(
                "the state {:?} does not fit: its entries must be from {least} to {greatest}; give a wider range as `values`",
                &rows[row..row + self.width]
            )));
        }
        let first = out.len();
        out.resize(first + rows.len() / self.width * self.words, 0);
        for (row, words) in rows.chunks(self.width).zip(out[first..].chunks_mut(self.words)) {
            for (entries, word) in row.chunks(64 / self.bits).zip(words) {
                let put = |word: u64, entry| word.unbounded_shl(self.bits as u32) | offset(entry);
                *word = entries.iter().rev().fold(0, put);
            }
        }
        Ok(())
    }

    /// The rows of some states.
    pub fn unpack(&self, states: &[u64]) -> Vec<i64> {
        if self.is_integer {
            return bytemuck::cast_slice(states).to_vec();
        }
        let (mut rows, mask) =
            (vec![0; states.len() / self.words * self.width], u64::MAX >> (64 - self.bits));
        for (row, words) in rows.chunks_mut(self.width).zip(states.chunks(self.words)) {
            for (entries, word) in row.chunks_mut(64 / self.bits).zip(words) {
                for (at, entry) in entries.iter_mut().enumerate() {
                    *entry = self.least.wrapping_add_unsigned(word >> (at * self.bits) & mask);
                }
            }
        }
        rows
    }

    pub fn write(&self, state: &[u64]) -> String {
        if self.is_integer {
            return state[0].to_string();
        }
        Vec::from_iter(self.unpack(state).iter().map(i64::to_string)).join(" ")
    }

    /// Reads what [`write`](Self::write) gives, or a tuple or a list as Python prints it.
    pub fn read(&self, text: &str) -> Option<Vec<u64>> {
        if self.is_integer {
            return Some(vec![text.trim().parse().ok()?]);
        }
        let entries = text.split(|sign: char| sign.is_whitespace() || ",()[]".contains(sign));
        let row: Option<Vec<i64>> =
            entries.filter(|entry| !entry.is_empty()).map(|entry| entry.parse().ok()).collect();
        let mut state = Vec::new();
        self.pack(&row.filter(|row| row.len() == self.width)?, &mut state).ok()?;
        Some(state)
    }
}
