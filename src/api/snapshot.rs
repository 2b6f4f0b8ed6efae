//! Problems and results as bytes, which is how Python pickles them. The bytes carry the format version
//! of run directories.

use std::path::Path;

use serde::de::DeserializeOwned;
use strata_kit::Definition;
use strata_report::Report;
use strata_store::{seal, unseal};

use super::error::Result;
use super::problem::Problem;
use super::prove::Proof;
use super::solver::Answer;
use super::table::Table;
use crate::catalogue;

/// A problem or a result as bytes, from which another process or a later release restores it.
/// A puzzle that a program defines cannot be restored.
pub trait Snapshot: Sized {
    /// All that the value is made of.
    fn snapshot(&self) -> Vec<u8>;

    /// The value that gave `snapshot`.
    fn restore(snapshot: &[u8]) -> Result<Self>;
}

fn read<T: DeserializeOwned>(snapshot: &[u8]) -> Result<T> {
    Ok(unseal(snapshot, Path::new("the pickle"))?)
}

impl Problem {
    /// The definition as it was given, and the scrambles that are played on it.
    fn recipe(&self) -> (&Definition, &[String]) {
        (&self.given, &self.scrambles)
    }

    fn of_recipe((given, scrambles): (Definition, Vec<String>)) -> Result<Self> {
        scrambles.iter().try_fold(Self::open(given)?, |problem, scramble| problem.after(scramble))
    }

    /// Whether both have the same rules, starts and goals, however those were written.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.instance.definition() == other.instance.definition()
    }
}

impl Snapshot for Problem {
    fn snapshot(&self) -> Vec<u8> {
        seal(&self.recipe())
    }

    fn restore(snapshot: &[u8]) -> Result<Self> {
        Self::of_recipe(read(snapshot)?)
    }
}

impl Snapshot for Table {
    fn snapshot(&self) -> Vec<u8> {
        seal(&(&self.report, self.report.instance.is_some(), self.is_given_up, &self.warning))
    }

    fn restore(snapshot: &[u8]) -> Result<Self> {
        let (mut report, can_open, is_given_up, warning): (Report, bool, _, _) = read(snapshot)?;
        if can_open && !report.puzzle.from_library {
            report.instance = Some(catalogue::open(report.puzzle.clone())?.into());
        }
        Ok(Self { report, is_given_up, warning })
    }
}

impl Snapshot for Proof {
    fn snapshot(&self) -> Vec<u8> {
        self.0.snapshot()
    }

    fn restore(snapshot: &[u8]) -> Result<Self> {
        Table::restore(snapshot).map(Self)
    }
}

impl Snapshot for Answer {
    fn snapshot(&self) -> Vec<u8> {
        seal(&(&self.findings, self.problem.recipe()))
    }

    fn restore(snapshot: &[u8]) -> Result<Self> {
        let (findings, recipe) = read(snapshot)?;
        Ok(Self { findings, problem: Problem::of_recipe(recipe)? })
    }
}
