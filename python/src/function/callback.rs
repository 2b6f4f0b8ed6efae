//! A function of the user's that takes states to states, in any of its three forms.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::compiled::Compiled;
use super::layout::Layout;

/// The arrays of a batch should stay in the cache, and still outweigh what NumPy spends on each call.
const BATCH_ENTRIES: usize = 1 << 15;
const SMALL_BATCH: usize = 1 << 10;

enum Form {
    /// Takes and returns the entries of many states, as a flat array.
    Vectorized(Py<PyAny>),
    /// Takes an int or a tuple, and returns an iterable of them.
    Plain(Py<PyAny>),
    Compiled(Compiled),
}

#[pyclass(frozen)]
pub struct Callback(Form);

#[pymethods]
impl Callback {
    #[new]
    fn new(function: Py<PyAny>, vectorized: bool) -> Self {
        Self(if vectorized { Form::Vectorized(function) } else { Form::Plain(function) })
    }

    #[staticmethod]
    fn compiled(address: usize, owner: Py<PyAny>) -> PyResult<Self> {
        Compiled::new(address, owner).map(Form::Compiled).map(Self)
    }
}

impl Callback {
    pub fn batch_size(&self, layout: &Layout) -> usize {
        match self.0 {
            Form::Vectorized(_) => (BATCH_ENTRIES / layout.width).max(SMALL_BATCH),
            _ => SMALL_BATCH,
        }
    }

    /// Appends the results for all `states`, packed like them.
    pub fn call(&self, layout: &Layout, states: &[u64], out: &mut Vec<u64>) -> PyResult<()> {
        match &self.0 {
            _ if states.is_empty() => Ok(()),
            Form::Compiled(function) => function.call(states, out),
            Form::Vectorized(function) => {
                let rows = layout.unpack(states);
                Python::attach(|py| {
                    let results = function.bind(py).call1((rows.into_pyarray(py),))?;
                    layout.pack(results.extract::<PyReadonlyArray1<i64>>()?.as_slice()?, out)
                })
            }
            Form::Plain(function) => {
                let (rows, mut results) = (layout.unpack(states), Vec::new());
                Python::attach(|py| {
                    let mut rows = rows.chunks(layout.width);
                    rows.try_for_each(|row| {
                        call_plain(function.bind(py), layout, row, &mut results)
                    })
                })?;
                layout.pack(&results, out)
            }
        }
    }
}

fn call_plain(
    function: &Bound<PyAny>,
    layout: &Layout,
    row: &[i64],
    out: &mut Vec<i64>,
) -> PyResult<()> {
    let state = match layout.is_integer {
        true => (row[0] as u64).into_pyobject(function.py())?.into_any(),
        false => PyTuple::new(function.py(), row)?.into_any(),
    };
    let wrong = |result: &Bound<PyAny>, needed: &str| {
        PyValueError::new_err(format!(
            "for the state {state}, the function gave {result:?} in place of {needed}"
        ))
    };
    let results = function.call1((&state,))?;
    for result in results.try_iter().map_err(|_| wrong(&results, "a list of states"))? {
        let result = result?;
        append_state(&result, layout, out).ok_or_else(|| match layout.is_integer {
            true => wrong(&result, &format!("a whole number from 0 to {}", u64::MAX)),
            false => wrong(&result, &format!("a tuple of {} small whole numbers", layout.width)),
        })?;
    }
    Ok(())
}

fn append_state(state: &Bound<PyAny>, layout: &Layout, out: &mut Vec<i64>) -> Option<()> {
    let first = out.len();
    if layout.is_integer {
        out.push(state.extract::<u64>().ok()? as i64);
    } else if let Ok(tuple) = state.cast::<PyTuple>() {
        for entry in tuple.iter_borrowed() {
            out.push(entry.extract().ok()?);
        }
    } else {
        out.append(&mut state.extract().ok()?);
    }
    (out.len() - first == layout.width).then_some(())
}
