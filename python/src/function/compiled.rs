//! Calls a numba or C function, without the GIL.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::c_int;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The room at `out`, in states.
const MAX_SUCCESSORS: usize = 4096;

/// A function that returns a wider integer puts it in the same register.
type Signature = unsafe extern "C" fn(u64, *mut u64) -> c_int;

thread_local! {
    /// While this thread calls a function: the exception that the function has raised, if any.
    static RAISED: RefCell<Option<Option<PyErr>>> = const { RefCell::new(None) };
}

/// numba and ctypes cannot raise an exception through C. They return as usual, and hand it to
/// `sys.unraisablehook`, which hands it to this. Returns whether it came from a function of a puzzle.
#[pyfunction]
pub fn claim_exception(exception: Bound<PyAny>) -> bool {
    RAISED.with_borrow_mut(|raised| {
        raised.as_mut().map(|slot| slot.get_or_insert(PyErr::from_value(exception))).is_some()
    })
}

pub struct Compiled {
    function: Signature,
    /// The object that keeps the code alive.
    _owner: Py<PyAny>,
}

impl Compiled {
    pub fn new(address: usize, owner: Py<PyAny>) -> PyResult<Self> {
        // SAFETY: the package takes the address from `owner`, a ctypes function, and checks what that says of its
        // signature. The rest is the user's promise. A null address becomes `None`.
        let function = unsafe { std::mem::transmute::<usize, Option<Signature>>(address) };
        let function =
            function.ok_or_else(|| PyValueError::new_err("the C function is a null pointer"))?;
        Ok(Self { function, _owner: owner })
    }

    pub fn call(&self, states: &[u64], out: &mut Vec<u64>) -> PyResult<()> {
        let mut room = [0; MAX_SUCCESSORS];
        RAISED.set(Some(None));
        let called = states.iter().try_for_each(|&state| {
            // SAFETY: the function is documented to write at most `MAX_SUCCESSORS` states, and to be safe on any thread.
            let count = unsafe { (self.function)(state, room.as_mut_ptr()) };
            out.extend_from_slice(room.get(..count as usize).ok_or((state, count))?);
            Ok(())
        });
        RAISED.take().flatten().map_or(Ok(()), Err)?;
        called.map_err(|(state, count): (u64, c_int)| {
            PyValueError::new_err(format!(
                "the function must return a number of successors from 0 to {MAX_SUCCESSORS}, and returned {count} for the state {state}"
            ))
        })
    }
}
