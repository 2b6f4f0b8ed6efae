//! Matrices as users write them, and the families that need no file.

use strata_kit::grid::split_words;

use super::arithmetic::{MAX_ENTRY_BITS, MAX_MODULUS, Matrix, Ring, identity};

pub const MAX_SIZE: usize = 24;

pub struct Generators {
    /// `None` for the integers, whose entries may be given a number of `bits`.
    pub modulus: Option<i64>,
    pub bits: Option<u32>,
    pub named: Vec<(String, Matrix)>,
}

/// The parts of a line that are rows. Each ends at `]`, `;`, `/` or `|`.
fn rows(line: &str) -> impl Iterator<Item = Vec<&str>> {
    line.split([']', '}', ';', '/', '|'])
        .map(|row| {
            split_words(row)
                .flat_map(|word| word.split('{'))
                .filter(|word| !word.is_empty())
                .collect::<Vec<_>>()
        })
        .filter(|row| !row.is_empty())
}

fn entries(row: &[&str], ring: Ring) -> Result<Vec<i64>, String> {
    let entry = |word: &&str| match word.replace('−', "-").parse::<i128>() {
        Ok(number) => {
            ring.entry(number).ok_or(format!("{word} has more than {} bits", ring.bits()))
        }
        Err(_) => Err(format!("{word:?} is no whole number")),
    };
    row.iter().map(entry).collect()
}

/// Reads a matrix of so many rows, on which the generators act. One row of that length is a column.
pub fn read_state(text: &str, size: usize, ring: Ring) -> Result<Matrix, String> {
    let matrix: Matrix =
        text.lines().flat_map(rows).map(|row| entries(&row, ring)).collect::<Result<_, _>>()?;
    match &matrix[..] {
        [only] if only.len() % size == 0 && only.len() <= size * MAX_SIZE => {
            Ok(only.chunks(only.len() / size).map(Vec::from).collect())
        }
        [first, ..]
            if matrix.len() == size
                && first.len() <= MAX_SIZE
                && matrix.iter().all(|row| row.len() == first.len()) =>
        {
            Ok(matrix)
        }
        _ => Err(format!("it needs {size} rows of equal length, with a / between them")),
    }
}

/// An error has the number of its line.
pub fn read(text: &str) -> Result<Generators, (usize, String)> {
    let (mut modulus, mut named, mut name) = (None, Vec::<(String, Matrix)>::new(), None);
    let (mut open, mut last_line) = (Matrix::new(), 1);
    let mut bits = None;
    for (line, words) in
        (1..).zip(text.lines()).filter(|(_, words)| !strata_kit::drawings::is_comment(words))
    {
        let fault = |cause: String| (line, cause);
        let words = words.split('#').next().unwrap_or("").trim();
        let (word, rest) = words.split_at(
            words.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(words.len()),
        );
        let mut numbers = words;
        if word.starts_with(char::is_alphabetic) {
            numbers = rest.trim_start_matches([' ', '\t', '=', ':']);
            let keyword = word.to_lowercase();
            let is_modulus = ["mod", "modulo", "modulus"].contains(&&*keyword);
            // A matrix may be named `bits`.
            if is_modulus
                || keyword == "bits" && numbers.trim_end_matches(';').parse::<i64>().is_ok()
            {
                let most = if is_modulus { MAX_MODULUS } else { MAX_ENTRY_BITS.into() };
                let number = numbers
                    .trim_end_matches(';')
                    .parse()
                    .ok()
                    .filter(|number| (2..=most).contains(number));
                let number = number.ok_or_else(|| {
                    fault(format!(
                        "the {} must be from 2 to {most}",
                        if is_modulus { "modulus" } else { "bits" }
                    ))
                })?;
                if modulus.is_some() || bits.is_some() {
                    return Err(fault("a file has one modulus, or else one number of bits".into()));
                }
                if is_modulus && (!named.is_empty() || !open.is_empty()) {
                    return Err(fault("the modulus must come before the matrices".into()));
                }
                (modulus, bits) =
                    if is_modulus { (Some(number), None) } else { (None, Some(number as u32)) };
                continue;
            }
            if !open.is_empty() || name.replace(word.to_owned()).is_some() {
                return Err(fault(format!(
                    "the matrix before {word} lacks rows; a title begins with #"
                )));
            }
        }
        for row in rows(numbers) {
            let row = entries(&row, modulus.map_or(Ring::WIDEST, Ring::Modulo))
                .map_err(|cause| fault(format!("{cause}; a title begins with #")))?;
            let size = named
                .first()
                .map(|first| first.1.len())
                .or(open.first().map(Vec::len))
                .unwrap_or(row.len());
            if row.len() != size || size > MAX_SIZE {
                return Err(fault(format!(
                    "this row has {} entries; all rows need the same number, up to {MAX_SIZE}",
                    row.len()
                )));
            }
            open.push(row);
            last_line = line;
            if open.len() == size {
                let name = name.take().unwrap_or_else(|| format!("g{}", named.len()));
                if named.iter().any(|known| known.0 == name) {
                    return Err(fault(format!("there are two matrices named {name}")));
                }
                named.push((name, std::mem::take(&mut open)));
            }
        }
    }
    if !open.is_empty() || name.is_some() || named.is_empty() {
        return Err((last_line, "the file must end with a whole square matrix".into()));
    }
    Ok(Generators { modulus, bits, named })
}

/// A member of a family, or what its numbers must be.
pub fn family(name: &str, numbers: &[usize]) -> Result<Generators, String> {
    let (size, modulus) = match (name, numbers) {
        ("cnot", &[size @ 1..=MAX_SIZE]) => (size, 2),
        ("cnot", _) => return Err(format!("N from 1 to {MAX_SIZE}, such as cnot:4")),
        (_, &[size @ 2..=MAX_SIZE, modulus @ (2..)])
            if modulus <= MAX_MODULUS as usize && (size > 2 || name != "heisenberg") =>
        {
            (size, modulus as i64)
        }
        _ => return Err(format!("a size up to {MAX_SIZE} and a modulus, such as {name}:3,5")),
    };
    // Adds row `from` to row `to`.
    let adding = |(to, from): (usize, usize)| {
        let mut matrix = identity(size);
        matrix[to][from] = 1;
        (format!("e{}_{}", to + 1, from + 1), matrix)
    };
    let named = match name {
        "cnot" => (0..size)
            .flat_map(|to| (0..size).map(move |from| (to, from)))
            .filter(|(to, from)| to != from)
            .map(adding)
            .collect(),
        "heisenberg" => (1..size - 1)
            .map(|at| (0, at))
            .chain((1..size - 1).map(|at| (at, size - 1)))
            .map(adding)
            .collect(),
        "sl-fundamental-roots" => {
            (1..size).flat_map(|at| [(at - 1, at), (at, at - 1)]).map(adding).collect()
        }
        _ => {
            let mut weyl = identity(size);
            weyl.rotate_left(1);
            weyl[size - 1][0] = if size % 2 == 1 { 1 } else { modulus - 1 };
            vec![adding((0, 1)), ("w".into(), weyl)]
        }
    };
    Ok(Generators { modulus: Some(modulus), bits: None, named })
}
