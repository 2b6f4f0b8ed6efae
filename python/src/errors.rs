//! The library's errors as exceptions.

use pyo3::PyErr;
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use strata::{ErrorKind, OptionNames};

/// The library names an option by its method, and the keyword has the same name.
pub fn with_keywords(message: &str) -> String {
    OptionNames::Keywords.in_message(message)
}

pub fn exception(error: strata::Error) -> PyErr {
    let message = with_keywords(&error.to_string());
    match error.kind() {
        ErrorKind::InvalidInput => PyValueError::new_err(message),
        ErrorKind::OutOfResources | ErrorKind::Io | ErrorKind::Damaged => {
            PyOSError::new_err(message)
        }
        _ => PyRuntimeError::new_err(message),
    }
}

/// What `name` stands for among the `choices` of an `option`.
pub fn choose<T: Copy>(option: &str, name: &str, choices: &[(&str, T)]) -> Result<T, PyErr> {
    let found = choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(name));
    found.map(|choice| choice.1).ok_or_else(|| {
        let names = Vec::from_iter(choices.iter().map(|choice| choice.0)).join(", ");
        PyValueError::new_err(format!("`{option}` {name:?}: choose one of {names}"))
    })
}
