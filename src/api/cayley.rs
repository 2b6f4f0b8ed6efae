//! Cayley graphs whose generators are given as numbers.

use strata_kit::Definition;

use super::error::{Result, invalid};
use super::problem::Problem;
use super::puzzle_options::PuzzleOptions;

impl Problem {
    /// The Cayley graph of permutations of 0, 1, …, n − 1, as CayleyPy writes them: a generator `g`
    /// makes `new[i] = old[g[i]]`. They are named `g0`, `g1` and so on. Each and its inverse cost 1,
    /// unless [`no_inverses`](Self::no_inverses) follows.
    pub fn from_generators<G: AsRef<[usize]>>(generators: &[G]) -> Result<Self> {
        Self::of_permutations(generators, "Solved\nEnd")
    }

    /// Like [`from_generators`](Self::from_generators), with the piece that each place has in the solved
    /// state. Equal pieces are identical, which gives a coset graph.
    pub fn from_generators_on<G: AsRef<[usize]>>(generators: &[G], solved: &[u32]) -> Result<Self> {
        if let Some(first) = generators.first().filter(|first| first.as_ref().len() != solved.len())
        {
            invalid!(
                "the state has {} pieces, and generator 0 has {}",
                solved.len(),
                first.as_ref().len()
            );
        }
        let pieces: Vec<String> = solved.iter().map(u32::to_string).collect();
        Self::of_permutations(generators, &format!("StartState\nPIECES\n{}\nEnd", pieces.join(" ")))
    }

    fn of_permutations<G: AsRef<[usize]>>(generators: &[G], solved: &str) -> Result<Self> {
        let Some(points) = generators.first().map(|first| first.as_ref().len()) else {
            invalid!("there are no generators");
        };
        let mut text = format!("Set PIECES {points} 1\n{solved}\n");
        for (number, generator) in generators.iter().map(AsRef::as_ref).enumerate() {
            let mut sorted = generator.to_vec();
            sorted.sort_unstable();
            if points == 0 || !sorted.into_iter().eq(0..points) {
                invalid!("generator {number} is not a permutation of the {points} numbers from 0");
            }
            let images: Vec<String> = generator.iter().map(usize::to_string).collect();
            text += &format!("MoveTransformation g{number}\nPIECES\n{}\nEnd\n", images.join(" "));
        }
        let given = PuzzleOptions { metric: Some("quarter".into()), ..PuzzleOptions::default() };
        Self::open(Definition { text: Some(text), ..given.definition("generators.tws") })
    }

    /// The Cayley graph of square matrices modulo `modulus`, or over the integers if that is 0, each given by its rows, and named as by
    /// [`from_generators`](Self::from_generators). A move multiplies the state from the left.
    ///
    /// `solved` has the rows of the start and goal, with any number of columns, and is otherwise the
    /// identity. With `inverses`, those of the generators cost 1 too.
    pub fn from_matrices<R: AsRef<[i64]>>(
        generators: &[impl AsRef<[R]>],
        modulus: u32,
        solved: Option<&[R]>,
        inverses: bool,
    ) -> Result<Self> {
        if let Some((first, solved)) = generators.first().zip(solved)
            && first.as_ref().len() != solved.len()
        {
            invalid!(
                "the state has {} rows, and generator 0 has {}",
                solved.len(),
                first.as_ref().len()
            );
        }
        let written = |rows: &[R]| format!("{:?}", Vec::from_iter(rows.iter().map(AsRef::as_ref)));
        let mut text = if modulus == 0 { String::new() } else { format!("modulus {modulus}\n") };
        for (number, rows) in generators.iter().map(AsRef::as_ref).enumerate() {
            let size = generators[0].as_ref().len();
            if rows.len() != size || size == 0 || rows.iter().any(|row| row.as_ref().len() != size)
            {
                invalid!("generator {number} is not a square matrix of the size of the first");
            }
            text += &format!("g{number} = {}\n", written(rows));
        }
        if generators.is_empty() {
            invalid!("there are no generators");
        }
        let starts = Vec::from_iter(solved.map(written));
        let options = PuzzleOptions {
            goals: starts.clone(),
            starts,
            no_inverses: !inverses,
            ..PuzzleOptions::default()
        };
        Self::open(Definition { text: Some(text), ..options.definition("generators.matrices") })
    }
}
