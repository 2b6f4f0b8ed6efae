//! The error for a state that cannot be read.

use strata_core::error::Error;
use strata_core::text::escape_controls;

/// The most characters of a state that an error message quotes.
const QUOTED_CHARACTERS: usize = 200;

/// The error for the `text` that was given for an `option`.
pub fn refusal(option: &str, text: &str, cause: &str) -> Error {
    let mut quoted: String = text.chars().take(QUOTED_CHARACTERS).collect();
    if quoted.len() < text.len() || text.trim().contains('\n') {
        quoted = escape_controls(quoted.trim().lines().next().unwrap_or("")) + " …";
    }
    Error::Input(format!("{option} {quoted:?}: {cause}"))
}
