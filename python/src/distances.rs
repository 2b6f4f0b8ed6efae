//! Distance tables. States are the entries of their vectors, one after another.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use strata::{CancelToken, DistanceTable};

use crate::errors::exception;
use crate::jobs::call;
use crate::results::Table;

#[pyclass(frozen)]
pub struct Distances(Arc<DistanceTable>);

impl Distances {
    pub fn new(table: DistanceTable) -> Self {
        Self(table.into())
    }

    fn with<T: Send + 'static>(
        &self,
        py: Python,
        work: impl FnOnce(&DistanceTable, &CancelToken) -> Result<T, strata::Error> + Send + 'static,
    ) -> PyResult<T> {
        let table = Arc::clone(&self.0);
        call(py, move |cancel| work(&table, cancel))
    }
}

/// What stands for the distance of a state that is in no layer.
const UNREACHABLE: i32 = -1;
const DEEPER: i32 = -2;

/// `are_unreachable` is asked about the indices of the states without a distance, if the table is cut off.
fn signed(
    table: &DistanceTable,
    distances: Vec<Option<u32>>,
    are_unreachable: impl FnOnce(&[usize]) -> Result<Vec<bool>, strata::Error>,
) -> Result<Vec<i32>, strata::Error> {
    let mut signed = Vec::from_iter(
        distances.into_iter().map(|found| found.map_or(UNREACHABLE, u32::cast_signed)),
    );
    if !table.is_complete() {
        let missing = Vec::from_iter((0..signed.len()).filter(|&at| signed[at] == UNREACHABLE));
        for (&at, is_unreachable) in missing.iter().zip(are_unreachable(&missing)?) {
            signed[at] = if is_unreachable { UNREACHABLE } else { DEEPER };
        }
    }
    Ok(signed)
}

#[pymethods]
impl Distances {
    #[new]
    fn open(py: Python, directory: PathBuf) -> PyResult<Self> {
        call(py, |_| DistanceTable::open(directory).map(Self::new))
    }

    fn directory(&self) -> Option<PathBuf> {
        self.0.directory().map(PathBuf::from)
    }

    /// The width of a vector, and the least and the greatest entry.
    fn form(&self) -> (usize, (i64, i64)) {
        (self.0.width(), self.0.entry_range().into_inner())
    }

    fn table(&self, py: Python) -> PyResult<Table> {
        self.with(py, |table, _| table.table().map(Table::of_count))
    }

    fn of_texts<'py>(
        &self,
        py: Python<'py>,
        states: Vec<String>,
    ) -> PyResult<Bound<'py, PyArray1<i32>>> {
        let distances = self.with(py, move |table, _| {
            signed(table, table.get_many(&states)?, |missing| {
                missing.iter().map(|&at| table.is_unreachable(&states[at])).collect()
            })
        })?;
        Ok(distances.into_pyarray(py))
    }

    fn of_vectors<'py>(
        &self,
        py: Python<'py>,
        vectors: PyReadonlyArray1<u32>,
    ) -> PyResult<Bound<'py, PyArray1<i32>>> {
        let vectors = vectors.to_vec()?;
        let distances = self.with(py, move |table, _| {
            let width = table.width();
            signed(table, table.get_vectors(&vectors)?, |missing| {
                let states = missing.iter().flat_map(|&at| &vectors[at * width..][..width]);
                table.are_unreachable(&Vec::from_iter(states.copied()))
            })
        })?;
        Ok(distances.into_pyarray(py))
    }

    fn state(&self, vector: Vec<u32>) -> PyResult<String> {
        self.0.state(&vector).map_err(exception)
    }

    /// The start, the moves and the length.
    fn path(&self, py: Python, state: String) -> PyResult<Option<(String, String, u32)>> {
        let path = self.with(py, move |table, _| table.path(&state))?;
        Ok(path.map(|path| (path.start, path.moves, path.length)))
    }

    /// The bytes of a `.npy` file.
    fn layer<'py>(&self, py: Python<'py>, depth: usize) -> PyResult<Bound<'py, PyArray1<u8>>> {
        let bytes = self.with(py, move |table, cancel| {
            let mut all = Vec::new();
            table.write_layer_npy(depth, |bytes| {
                // A layer that outgrows the memory must not abort the interpreter.
                if cancel.reason().is_some() || all.try_reserve(bytes.len()).is_err() {
                    all = Vec::new();
                    return ControlFlow::Break(());
                }
                all.extend_from_slice(bytes);
                ControlFlow::Continue(())
            })?;
            Ok(all)
        })?;
        if bytes.is_empty() {
            return Err(pyo3::exceptions::PyMemoryError::new_err(format!(
                "layer {depth} does not fit in memory; take a sample of it"
            )));
        }
        Ok(bytes.into_pyarray(py))
    }

    fn sample<'py>(
        &self,
        py: Python<'py>,
        depth: usize,
        number: usize,
        seed: u64,
    ) -> PyResult<Bound<'py, PyArray1<u32>>> {
        Ok(self
            .with(py, move |table, cancel| table.sample(depth, number, seed, cancel))?
            .into_pyarray(py))
    }

    fn save(&self, py: Python, directory: PathBuf) -> PyResult<()> {
        self.with(py, |table, _| table.save(directory))
    }
}
