//! Distance tables. States are the entries of their vectors, one after another.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use strata::{CancelToken, DistanceTable};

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

fn signed(distances: Vec<Option<u32>>) -> Vec<i32> {
    distances.into_iter().map(|distance| distance.map_or(-1, u32::cast_signed)).collect()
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
        Ok(self.with(py, move |table, _| table.get_many(&states).map(signed))?.into_pyarray(py))
    }

    fn of_vectors<'py>(
        &self,
        py: Python<'py>,
        vectors: PyReadonlyArray1<u32>,
    ) -> PyResult<Bound<'py, PyArray1<i32>>> {
        let vectors = vectors.to_vec()?;
        Ok(self.with(py, move |table, _| table.get_vectors(&vectors).map(signed))?.into_pyarray(py))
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
