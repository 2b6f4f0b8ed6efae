//! Threads that last from one phase to the next.
//!
//! Each thread that shares work has a pool of its own, which ends with it. So jobs that run side by
//! side never wait for each other's threads, and neither does a phase within a task.

use std::cell::RefCell;
use std::io;
use std::sync::Mutex;

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::span;
use crate::error::{Context, Result};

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

/// Runs `work` on this thread and on `threads - 1` others. It is not generic, so that it is compiled
/// once, and not for every caller and key width.
pub fn on_threads(threads: usize, work: &(dyn Fn() -> Result<()> + Sync)) -> Result<()> {
    if threads == 1 {
        return work();
    }
    let first_error = Mutex::new(None);
    let run = || {
        if let Err(error) = work() {
            first_error.lock().expect("nothing panics under the lock").get_or_insert(error);
        }
    };
    with_pool(threads - 1, |pool| {
        pool.in_place_scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| span::on_pool_thread(&run)));
            run();
        });
    })?;
    first_error.into_inner().expect("nothing panics under the lock").map_or(Ok(()), Err)
}
