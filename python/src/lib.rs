//! `strata._native`: the library's public API as Python objects. The package `strata` gives it keywords,
//! types and docstrings.

mod distances;
mod errors;
mod function;
mod jobs;
mod options;
mod problem;
mod results;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        distances::Distances,
        function::{Callback, Function, Layout, claim_exception},
        jobs::{Progress, finish_saving, forget_parent},
        problem::{Collection, Problem, Solver, check, resume},
        results::{Answer, Table},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn catalogue() -> Vec<(&'static str, &'static str)> {
        strata::catalogue().iter().map(|entry| (entry.example, entry.about)).collect()
    }

    #[pyfunction]
    fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| strata::command::run(arguments))
    }
}
