//! The one way in which work is shared among threads.

use std::sync::Mutex;

use crate::error::{Context, Result};

/// Hands `tasks` out in order, each to the next worker that is free, and returns their results in
/// that order. The first error stops the handing out.
pub fn share<W: Send, T: Send, R: Send>(
    workers: &mut [W],
    tasks: impl IntoIterator<Item = T, IntoIter: Send>,
    work: impl Fn(&mut W, T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let tasks = tasks.into_iter();
    let threads = tasks.size_hint().1.unwrap_or(usize::MAX).clamp(1, workers.len());
    let queue =
        Mutex::new(Queue { workers: workers.iter_mut(), tasks: Some(tasks), results: Vec::new() });
    let lock = || queue.lock().expect("no task runs under the lock");
    on_threads(threads, &|| {
        let worker = lock().workers.next().expect("there is a worker for each thread");
        loop {
            let Some((number, task)) = lock().next_task() else { return Ok(()) };
            let result = work(worker, task).inspect_err(|_| lock().tasks = None)?;
            lock().results[number] = Some(result);
        }
    })?;
    let results = std::mem::take(&mut lock().results);
    Ok(results.into_iter().map(|result| result.expect("no task has failed")).collect())
}

struct Queue<'a, W, I, R> {
    workers: std::slice::IterMut<'a, W>,
    /// `None` after an error.
    tasks: Option<I>,
    /// One for each task that has been handed out.
    results: Vec<Option<R>>,
}

impl<W, I: Iterator, R> Queue<'_, W, I, R> {
    fn next_task(&mut self) -> Option<(usize, I::Item)> {
        let task = self.tasks.as_mut()?.next()?;
        self.results.push(None);
        Some((self.results.len() - 1, task))
    }
}

/// Runs `work` on this thread and on `threads - 1` new ones. It is not generic, so that the code
/// which starts threads is compiled once, and not for every caller and key width.
fn on_threads(threads: usize, work: &(dyn Fn() -> Result<()> + Sync)) -> Result<()> {
    std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work);
        let others: std::io::Result<Vec<_>> = (1..threads).map(spawn).collect();
        let others = others.context("start", "a thread".as_ref())?;
        work()?;
        others.into_iter().try_for_each(|other| {
            other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}

/// [`share`] for workers that keep nothing between tasks.
pub fn map<T: Send, R: Send>(
    threads: usize,
    tasks: impl IntoIterator<Item = T, IntoIter: Send>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    share(&mut vec![(); threads], tasks, |(), task| work(task))
}
