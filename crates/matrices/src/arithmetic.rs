//! Products and inverses of matrices, modulo m or over the integers.

use std::ops::RangeInclusive;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};

/// Rows of equal length.
pub type Matrix = Vec<Vec<i64>>;
pub type Column = Box<[i64]>;

/// The entries of an integer matrix take at most this many bits, with their sign. The products of a row
/// and a column then have a sum that fits 128 bits.
pub const MAX_ENTRY_BITS: u32 = 62;
pub const MAX_MODULUS: i64 = 1 << (MAX_ENTRY_BITS - 1);

/// What the entries are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ring {
    /// The numbers below this one.
    Modulo(i64),
    /// Integers of at most so many `bits`, with their sign.
    Integers { bits: u32 },
}

pub fn identity(size: usize) -> Matrix {
    (0..size).map(|row| (0..size).map(|column| i64::from(row == column)).collect()).collect()
}

pub fn columns(matrix: &Matrix) -> impl Iterator<Item = Column> {
    (0..matrix[0].len()).map(|column| matrix.iter().map(|row| row[column]).collect())
}

pub fn of_columns(columns: &[impl AsRef<[i64]>]) -> Matrix {
    (0..columns[0].as_ref().len())
        .map(|row| columns.iter().map(|column| column.as_ref()[row]).collect())
        .collect()
}

impl Ring {
    /// The integers, as far as any entry can go.
    pub const WIDEST: Self = Self::Integers { bits: MAX_ENTRY_BITS };

    pub fn entries(self) -> RangeInclusive<i64> {
        match self {
            Self::Modulo(modulus) => 0..=modulus - 1,
            Self::Integers { bits } => -(1 << (bits - 1))..=(1 << (bits - 1)) - 1,
        }
    }

    /// The bits that an entry takes.
    pub fn bits(self) -> u32 {
        self.entries().end().abs_diff(*self.entries().start()).ilog2() + 1
    }

    /// The entry for a `number`, unless it has too many bits.
    #[inline(always)]
    pub fn entry(self, number: i128) -> Option<i64> {
        match (self, i64::try_from(number)) {
            // A division of 64 bits is several times as fast.
            (Self::Modulo(modulus), Ok(small)) => Some(small.rem_euclid(modulus)),
            (Self::Modulo(modulus), Err(_)) => Some(number.rem_euclid(modulus.into()) as i64),
            (Self::Integers { .. }, small) => {
                small.ok().filter(|small| self.entries().contains(small))
            }
        }
    }

    /// `None` if an entry has too many bits.
    pub fn times(self, matrix: &Matrix, column: &[i64]) -> Option<Column> {
        let entry = |row: &Vec<i64>| {
            self.entry(row.iter().zip(column).map(|(&a, &b)| i128::from(a) * i128::from(b)).sum())
        };
        matrix.iter().map(entry).collect()
    }

    pub fn product(self, left: &Matrix, right: &Matrix) -> Option<Matrix> {
        let columns = columns(right).map(|column| self.times(left, &column));
        Some(of_columns(&columns.collect::<Option<Vec<_>>>()?))
    }

    /// The inverse, by row operations. Euclid's algorithm finds each pivot, since the ring need not be
    /// a field.
    pub fn inverse(self, matrix: &Matrix) -> Option<Matrix> {
        let size = matrix.len();
        let modulus = BigInt::from(if let Self::Modulo(modulus) = self { modulus } else { 0 });
        let beside = |(row, unit): (&Vec<i64>, Vec<i64>)| {
            row.iter().chain(&unit).map(|&entry| entry.into()).collect()
        };
        let mut rows: Vec<Vec<BigInt>> = matrix.iter().zip(identity(size)).map(beside).collect();
        let subtract = |rows: &mut Vec<Vec<BigInt>>, to: usize, from: usize, factor: BigInt| {
            let difference = |(own, other): (&BigInt, &BigInt)| match own - &factor * other {
                whole if modulus.is_zero() => whole,
                whole => whole.mod_floor(&modulus),
            };
            if !factor.is_zero() {
                rows[to] = rows[to].iter().zip(&rows[from]).map(difference).collect();
            }
        };
        for pivot in 0..size {
            for other in pivot + 1..size {
                while !rows[other][pivot].is_zero() {
                    let quotient = &rows[pivot][pivot] / &rows[other][pivot];
                    subtract(&mut rows, pivot, other, quotient);
                    rows.swap(pivot, other);
                }
            }
            let bezout = rows[pivot][pivot].extended_gcd(&modulus);
            (bezout.gcd.abs() == 1.into()).then_some(())?;
            subtract(&mut rows, pivot, pivot, 1 - bezout.x * bezout.gcd);
            for other in 0..pivot {
                let factor = rows[other][pivot].clone();
                subtract(&mut rows, other, pivot, factor);
            }
        }
        let entry = |entry: &BigInt| self.entry(entry.try_into().ok()?);
        rows.iter().map(|row| row[size..].iter().map(entry).collect()).collect()
    }
}
