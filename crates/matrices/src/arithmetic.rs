//! Products and inverses of matrices modulo m.

use super::file::{Matrix, identity};

pub type Column = Box<[u32]>;

pub fn columns(matrix: &Matrix) -> impl Iterator<Item = Column> {
    (0..matrix[0].len()).map(|column| matrix.iter().map(|row| row[column]).collect())
}

pub fn times(matrix: &Matrix, column: &[u32], modulus: u32) -> Column {
    let entry = |row: &Vec<u32>| {
        row.iter().zip(column).map(|(&a, &b)| u64::from(a) * u64::from(b)).sum::<u64>()
    };
    matrix.iter().map(|row| (entry(row) % u64::from(modulus)) as u32).collect()
}

pub fn of_columns(columns: &[impl AsRef<[u32]>]) -> Matrix {
    (0..columns[0].as_ref().len())
        .map(|row| columns.iter().map(|column| column.as_ref()[row]).collect())
        .collect()
}

pub fn product(left: &Matrix, right: &Matrix, modulus: u32) -> Matrix {
    of_columns(&Vec::from_iter(columns(right).map(|column| times(left, &column, modulus))))
}

/// The inverse, by row operations. Euclid's algorithm finds each pivot, since the modulus need not be
/// prime.
pub fn inverse(matrix: &Matrix, modulus: u32) -> Option<Matrix> {
    let (size, m) = (matrix.len(), i64::from(modulus));
    let beside = |(row, unit): (&Vec<u32>, Vec<u32>)| {
        row.iter().chain(&unit).map(|&entry| entry.into()).collect()
    };
    let mut rows: Vec<Vec<i64>> = matrix.iter().zip(identity(size)).map(beside).collect();
    let subtract = |rows: &mut Vec<Vec<i64>>, to: usize, from: usize, factor: i64| {
        rows[to] = rows[to]
            .iter()
            .zip(&rows[from])
            .map(|(own, other)| (own - factor * other).rem_euclid(m))
            .collect();
    };
    for pivot in 0..size {
        for other in pivot + 1..size {
            while rows[other][pivot] != 0 {
                let quotient = rows[pivot][pivot] / rows[other][pivot];
                subtract(&mut rows, pivot, other, quotient);
                rows.swap(pivot, other);
            }
        }
        let bezout = num_integer::Integer::extended_gcd(&rows[pivot][pivot], &m);
        (bezout.gcd == 1).then(|| subtract(&mut rows, pivot, pivot, 1 - bezout.x))?;
        for other in 0..pivot {
            let factor = rows[other][pivot];
            subtract(&mut rows, other, pivot, factor);
        }
    }
    Some(rows.iter().map(|row| row[size..].iter().map(|&entry| entry as u32).collect()).collect())
}
