//! Proving that no solution is shorter than a bound.

use std::path::PathBuf;

use strata_core::space::Solution;
use strata_kit::Classes;
use strata_run::{Request, Task};

use super::error::{Result, invalid};
use super::info::Info;
use super::options::{Options, option_methods, with_certificate};
use super::pending::Pending;
use super::problem::Problem;
use super::table::Table;

/// Proves that no solution is shorter than a bound, by a breadth-first search that drops every state
/// with g + h at or above it.
#[must_use = "nothing is proved until `run` is called"]
pub struct Prove {
    problem: Problem,
    bound: u32,
    options: Options,
    count_sets: bool,
    classes: Option<Classes>,
    certificate: Option<PathBuf>,
}

impl Problem {
    /// A proof that every solution takes at least `bound` moves.
    pub fn prove(&self, bound: u32) -> Prove {
        Prove {
            problem: self.clone(),
            bound,
            options: Options::default(),
            count_sets: false,
            classes: None,
            certificate: None,
        }
    }
}

impl Prove {
    option_methods!();

    /// Writes a certificate there if the proof succeeds, which [`Check`](crate::Check) verifies
    /// without trusting the search.
    pub fn certificate(mut self, path: impl Into<PathBuf>) -> Self {
        self.certificate = Some(path.into());
        self
    }

    /// For the crystal puzzle: also counts the distinct sets of occupied cells.
    pub fn count_sets(mut self, count: bool) -> Self {
        self.count_sets = count;
        self
    }

    /// For the crystal puzzle: also counts the classes under transposition at each depth.
    pub fn classes(mut self, classes: Classes) -> Self {
        self.classes = Some(classes);
        self
    }

    /// The memory and the disk that the proof would need.
    pub fn info(&self) -> Result<Info> {
        Info::of(&self.request()?)
    }

    /// Starts or resumes the proof, and takes it to its end.
    pub fn run(self) -> Result<Proof> {
        self.run_pending()?.finish()
    }

    /// The same, but returns before the run's files are deleted.
    pub(crate) fn run_pending(self) -> Result<Pending<Proof>> {
        let request = with_certificate(self.request()?, self.certificate.as_deref())?;
        Ok(Table::complete(&request)?.map(Proof))
    }

    fn request(&self) -> Result<Request> {
        if self.classes.is_some() && !self.problem.instance.symmetry().has_classes_in_proofs() {
            invalid!("`classes()` applies to a count of {}, not to a proof", self.problem.name());
        }
        let mut problem = self.problem.with_classes(self.classes)?;
        if self.certificate.is_some() && problem.instance.certifiable().is_some() {
            // A certified proof keeps to the heuristics and the symmetries that the checker knows.
            problem = problem.changed(|given| given.certified = true)?;
        }
        self.options.apply_to_new(problem.request(Task::Prove(self.bound), self.count_sets)?, None)
    }
}

/// The result of a [`Prove`]: proved, or refuted by a solution. One that was given up is neither.
#[derive(Debug)]
pub struct Proof(pub(super) Table);

impl Proof {
    /// True if no solution is shorter than the bound.
    pub fn is_proved(&self) -> bool {
        self.0.is_complete()
    }

    /// A shortest solution, if that is shorter than the bound.
    pub fn refutation(&self) -> Option<&Solution> {
        self.0.report.refutation()
    }

    /// The layers of the search. Their exported forms state the verdict too.
    pub fn table(&self) -> &Table {
        &self.0
    }
}
