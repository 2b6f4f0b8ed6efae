//! Pausing for a checkpoint in the middle of a layer.
//!
//! A process that paused alone would skip rounds that the others make. So a pause has two types: one
//! that this process wants, and one that all have agreed on. Only [`Peers`] turns the first into the
//! second, and an engine can hand only the second to the layer loop.

use strata_core::error::Error;

use super::Peers;

/// Why work has not finished.
#[derive(Debug)]
pub enum Halt<Pause> {
    /// Repeating the call resumes the work.
    Paused(Pause),
    Failed(Error),
}

impl<Pause> From<Error> for Halt<Pause> {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

#[derive(Debug)]
pub struct LocalPause;

#[derive(Debug)]
pub struct AgreedPause(());

/// The result of work that may pause in this process alone.
pub type Pausable<T> = Result<T, Halt<LocalPause>>;

/// The result of work that pauses in all processes or in none.
pub type JointlyPausable<T> = Result<T, Halt<AgreedPause>>;

impl Peers {
    /// Pauses if any process `wants` to.
    pub fn pause_if_any(&self, wants: bool) -> JointlyPausable<()> {
        if self.any(wants)? { Err(Halt::Paused(AgreedPause(()))) } else { Ok(()) }
    }

    /// Does this process's own `work`, and pauses if any process pauses. `done` keeps the result
    /// across that pause, so that finished work is not repeated.
    pub fn together<T>(
        &self,
        done: &mut Option<T>,
        work: impl FnOnce() -> Pausable<T>,
    ) -> JointlyPausable<T> {
        if done.is_none() {
            *done = match work() {
                Ok(result) => Some(result),
                Err(Halt::Paused(LocalPause)) => None,
                Err(Halt::Failed(error)) => return Err(error.into()),
            };
        }
        self.pause_if_any(done.is_none())?;
        done.take().ok_or_else(|| super::out_of_step().into())
    }
}
