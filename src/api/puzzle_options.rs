//! The options of a puzzle, before it has been opened.

use crate::puzzles::Definition;

/// All options of a puzzle at once, for [`Collection`](crate::Collection). Each is described by the
/// method of [`Problem`](crate::Problem) that sets it.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct PuzzleOptions {
    /// See [`Problem::metric`](crate::Problem::metric).
    pub metric: Option<String>,
    /// See [`Problem::moves`](crate::Problem::moves). The generators of all these are used.
    pub moves: Vec<String>,
    /// See [`Problem::no_inverses`](crate::Problem::no_inverses).
    pub no_inverses: bool,
    /// See [`Problem::omit`](crate::Problem::omit). The sets of all these are left out.
    pub omit: Vec<String>,
    /// See [`Problem::subgroup`](crate::Problem::subgroup). The generators of all these are used.
    pub subgroup: Vec<String>,
    /// See [`Problem::starts`](crate::Problem::starts).
    pub starts: Vec<String>,
    /// See [`Problem::goals`](crate::Problem::goals).
    pub goals: Vec<String>,
    /// See [`Problem::heuristic`](crate::Problem::heuristic).
    pub heuristic: Option<String>,
    /// The opposite of [`Problem::symmetry`](crate::Problem::symmetry).
    pub no_symmetry: bool,
    /// The lattice of Sokoban levels, `square` or `hex`, where the file leaves doubt.
    pub grid: Option<String>,
    /// The memory of the job to come. A puzzle that would outgrow it is refused before it is built.
    #[doc(hidden)]
    pub memory: Option<u64>,
}

impl PuzzleOptions {
    pub(super) fn definition(&self, name: &str) -> Definition {
        let Self {
            metric,
            moves,
            no_inverses,
            omit,
            subgroup,
            starts,
            goals,
            heuristic,
            no_symmetry,
            grid,
            memory,
        } = self.clone();
        let (name, symmetry) = (name.into(), !no_symmetry);
        Definition {
            name,
            metric,
            moves,
            no_inverses,
            omit,
            subgroup,
            starts,
            goals,
            heuristic,
            symmetry,
            grid,
            memory,
            ..Definition::default()
        }
    }
}
