//! A result whose run has not been cleaned up yet.

use std::ops::Deref;

use strata_run::Completed;

use super::error::Result;

/// Writes the certificate of a solution.
type Certify = Box<dyn FnOnce() -> strata_core::error::Result<()> + Send>;

/// The result of a job, before its files are deleted. That can take minutes, so a program that
/// prints the result should do so first, and then [`finish`](Self::finish).
///
/// If this is dropped instead, the run stays, and the same job gives the result again at once.
#[must_use = "the run's files stay until `finish` is called"]
pub struct Pending<T> {
    result: T,
    run: Option<Completed>,
    certify: Option<Certify>,
}

impl<T> Pending<T> {
    pub(super) fn new(result: T, run: Option<Completed>, certify: Option<Certify>) -> Self {
        Self { result, run, certify }
    }

    pub(super) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Pending<U> {
        Pending { result: convert(self.result), run: self.run, certify: self.certify }
    }

    /// Writes the certificate of a solution, if one was asked for and is still to be written. That
    /// is a proof of its own, which may take much longer than the solution did.
    pub fn certify(&mut self) -> Result<()> {
        let Some(certify) = self.certify.take() else { return Ok(()) };
        self.run.as_ref().map(Completed::clean_up).transpose()?;
        Ok(certify()?)
    }

    /// Writes any such certificate, deletes the files that are no longer needed, and returns the result.
    pub fn finish(mut self) -> Result<T> {
        self.certify()?;
        self.run.map(Completed::close).transpose()?;
        Ok(self.result)
    }
}

impl<T> Deref for Pending<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.result
    }
}
