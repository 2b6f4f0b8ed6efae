//! Tables of layers, and answers.

use std::sync::Arc;

use pyo3::prelude::*;
use serde_json::json;
use strata::Snapshot;
use strata::{Outcome, Scale};

use crate::errors::choose;
use crate::jobs::call;
use strata::command::FORMATS;

enum Source {
    Count(strata::Table),
    Proof(strata::Proof),
}

#[pyclass(frozen, module = "strata._native")]
pub struct Table(Arc<Source>);

impl Table {
    pub fn of_count(table: strata::Table) -> Self {
        Self(Source::Count(table).into())
    }

    pub fn of_proof(proof: strata::Proof) -> Self {
        Self(Source::Proof(proof).into())
    }
}

impl Source {
    fn table(&self) -> &strata::Table {
        match self {
            Self::Count(table) => table,
            Self::Proof(proof) => proof.table(),
        }
    }
}

#[pymethods]
impl Table {
    #[new]
    fn restore(py: Python, snapshot: Vec<u8>, is_proof: bool) -> PyResult<Self> {
        call(py, move |_| match is_proof {
            true => Snapshot::restore(&snapshot).map(Self::of_proof),
            false => Snapshot::restore(&snapshot).map(Self::of_count),
        })
    }

    fn __getnewargs__(&self) -> (Vec<u8>, bool) {
        (self.0.table().snapshot(), self.is_proof())
    }

    fn is_proof(&self) -> bool {
        matches!(*self.0, Source::Proof(_))
    }

    fn is_given_up(&self) -> bool {
        self.0.table().is_given_up()
    }

    fn export(&self, py: Python, format: &str, scale: &str) -> PyResult<String> {
        let (source, format) = (Arc::clone(&self.0), choose("format", format, &FORMATS)?);
        let scale = choose("scale", scale, &[("linear", Scale::Linear), ("log", Scale::Log)])?;
        call(py, move |_| Ok(source.table().export_scaled(format, scale)))
    }
}

#[pyclass(frozen, module = "strata._native")]
pub struct Answer(Arc<strata::Answer>);

impl Answer {
    pub fn new(answer: strata::Answer) -> Self {
        Self(answer.into())
    }
}

#[pymethods]
impl Answer {
    #[new]
    fn restore(py: Python, snapshot: Vec<u8>) -> PyResult<Self> {
        call(py, move |_| Snapshot::restore(&snapshot).map(Self::new))
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (self.0.snapshot(),)
    }

    fn has_problem_of(&self, other: &Self) -> bool {
        self.0.problem().is_same_as(other.0.problem())
    }

    fn json(&self) -> String {
        let answer = &self.0;
        let (solvable, reason, lower_bound) = match answer.outcome() {
            Outcome::Unsolvable(reason) => (Some(false), Some(reason), None),
            Outcome::GivenUp { lower_bound } => (None, None, Some(lower_bound)),
            _ => (Some(true), None, None),
        };
        let fields = json!({
            "solvable": solvable,
            "reason": reason,
            "lower_bound": lower_bound,
            "solution": answer.solution(),
            "solutions": answer.solutions(),
            "solution_count": answer.solution_count(),
            "method": answer.method().map(|method| method.to_string()),
            "nodes": answer.nodes(),
            "seconds": answer.seconds(),
        });
        fields.to_string()
    }

    fn plan(&self) -> Option<String> {
        self.0.plan()
    }

    fn html(&self, py: Python) -> PyResult<String> {
        let answer = Arc::clone(&self.0);
        call(py, move |_| answer.html())
    }
}
