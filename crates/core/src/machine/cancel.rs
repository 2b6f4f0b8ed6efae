//! Cancellation: a request to stop, on its way from another thread, a signal or a clock to the job.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::error::StopReason;

/// To save its work, a job begins to stop early by its time limit divided by `EARLY_SHARE`, but by
/// at most `MAX_EARLY`.
const EARLY_SHARE: u32 = 20;
const MAX_EARLY: Duration = Duration::from_secs(5 * 60);

/// Stops the jobs that were given this token or a clone of it.
///
/// A cancelled job saves its work, and fails with `ErrorKind::Cancelled`.
/// The same job with a new token resumes it.
#[derive(Debug, Clone, Default)]
pub struct CancelToken(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    reason: OnceLock<StopReason>,
    /// When jobs should begin to stop, and when they should have ended.
    time_limit: OnceLock<[Instant; 2]>,
    searches: AtomicUsize,
}

impl CancelToken {
    /// A token that is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks the jobs to stop, and returns at once.
    pub fn cancel(&self) {
        self.cancel_for(StopReason::Cancelled);
    }

    /// Like [`cancel`](Self::cancel), with the reason that the jobs' errors will give. Only the
    /// first reason counts.
    pub fn cancel_for(&self, reason: StopReason) {
        self.0.reason.get_or_init(|| reason);
    }

    /// Makes jobs checkpoint and stop in time to end within `limit` from now. Returns how long it is
    /// until they begin to stop. The first limit stands.
    pub fn set_time_limit(&self, limit: Duration) -> Duration {
        let until_stop = limit - (limit / EARLY_SHARE).min(MAX_EARLY);
        if let Some(end) = Instant::now().checked_add(limit) {
            self.0.time_limit.get_or_init(|| [end - (limit - until_stop), end]);
        }
        until_stop
    }

    /// Why the token is cancelled, if it is.
    pub fn reason(&self) -> Option<StopReason> {
        if self.0.time_limit.get().is_some_and(|&[stop, _]| Instant::now() >= stop) {
            self.cancel_for(StopReason::TimeLimit);
        }
        self.0.reason.get().copied()
    }

    /// True while a search is running. At other times, ending the process loses no search's work.
    pub fn has_unsaved_work(&self) -> bool {
        self.0.searches.load(SeqCst) > 0
    }

    /// Fails if the token is cancelled. This is for work that has nothing to save.
    pub fn check(&self) -> Result<(), StopReason> {
        self.reason().map_or(Ok(()), Err)
    }

    /// The time until the limit, if there is one.
    pub fn time_left(&self) -> Option<Duration> {
        self.0.time_limit.get().map(|[_, end]| end.saturating_duration_since(Instant::now()))
    }
}

/// Runs a `search` that saves its work when `token` is cancelled.
pub fn while_searching<R>(token: &CancelToken, search: impl FnOnce() -> R) -> R {
    token.0.searches.fetch_add(1, SeqCst);
    let result = search();
    token.0.searches.fetch_sub(1, SeqCst);
    result
}
