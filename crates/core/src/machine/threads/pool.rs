//! Threads that last from one phase to the next.
//!
//! Each thread that shares work has a pool of its own, which ends with it. So jobs that run side by
//! side never wait for each other's threads, and neither does a phase within a task.

use std::cell::RefCell;
use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon_core::{Scope, ThreadPool, ThreadPoolBuilder};

use super::span;
use crate::error::{Context, Error, Result};

struct Pool {
    threads: Option<ThreadPool>,
    /// The process that started them. A fork of it does not have them.
    process: u32,
}

impl Drop for Pool {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            std::mem::forget(self.threads.take());
        }
    }
}

thread_local!(static IDLE: RefCell<Vec<Pool>> = const { RefCell::new(Vec::new()) });

/// Lends `work` a pool of at least so many `threads`, none of which is busy.
pub fn with_pool<R>(threads: usize, work: impl FnOnce(&ThreadPool) -> R) -> Result<R> {
    let pool = take(threads)?;
    let result = work(pool.threads.as_ref().expect("only a dropped pool has none"));
    IDLE.with_borrow_mut(|idle| idle.push(pool));
    Ok(result)
}

fn take(threads: usize) -> Result<Pool> {
    let process = std::process::id();
    let fits = |pool: &Pool| {
        pool.process == process
            && pool.threads.iter().all(|own| own.current_num_threads() >= threads)
    };
    if let Some(pool) = IDLE.with_borrow_mut(Vec::pop).filter(fits) {
        return Ok(pool);
    }
    let built = ThreadPoolBuilder::new().num_threads(threads).build().map_err(io::Error::other);
    Ok(Pool { threads: Some(built.context("start", "a thread".as_ref())?), process })
}

/// One thread's part of a phase. It calls its argument once it has a task, which wakes more threads.
pub type Work<'a> = dyn Fn(&dyn Fn()) -> Result<()> + Sync + 'a;

/// Each thread that finds a task wakes this many others. So no thread wakes them all, and a brief phase
/// wakes few.
const WOKEN_BY_EACH: usize = 2;

struct Team<'a> {
    work: &'a Work<'a>,
    threads: usize,
    woken: AtomicUsize,
    first_error: Mutex<Option<Error>>,
}

impl Team<'_> {
    fn join<'s>(&'s self, scope: &Scope<'s>) {
        let wake_others = || {
            let first = self.woken.fetch_add(WOKEN_BY_EACH, Relaxed);
            for _ in first..self.threads.min(first + WOKEN_BY_EACH) {
                scope.spawn(|scope| span::on_pool_thread(&|| self.join(scope)));
            }
        };
        if let Err(error) = (self.work)(&wake_others) {
            self.first_error.lock().expect("nothing panics under the lock").get_or_insert(error);
        }
    }
}

/// Runs `work` on this thread and on up to `threads - 1` others. It is not generic, so that it is
/// compiled once, and not for every caller and key width. A pool that has to be started gets enough
/// threads for the `most` that a later phase may want.
pub fn on_threads(threads: usize, most: usize, work: &Work) -> Result<()> {
    if threads == 1 {
        return work(&|| {});
    }
    let team = Team { work, threads, woken: 1.into(), first_error: Mutex::new(None) };
    with_pool(most - 1, |pool| pool.in_place_scope(|scope| team.join(scope)))?;
    team.first_error.into_inner().expect("nothing panics under the lock").map_or(Ok(()), Err)
}
