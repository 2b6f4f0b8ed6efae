//! The one way in which work is shared among threads.

mod cores;
mod pool;
pub mod span;

use std::sync::Mutex;

use crate::error::Result;
pub use cores::Core;
use cores::Cores;

/// Hands `tasks` out in order, each to the next worker that is free, and returns their results in
/// that order. The first error stops the handing out.
pub fn share<W: Send, T: Send, R: Send>(
    workers: &mut [W],
    tasks: impl IntoIterator<Item = T, IntoIter: Send>,
    work: impl Fn(&mut W, T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    share_cores(workers.len(), workers, tasks, |worker, task, _| work(worker, task))
}

/// [`share`] for workers that keep nothing between tasks.
pub fn map<T: Send, R: Send>(
    threads: usize,
    tasks: impl IntoIterator<Item = T, IntoIter: Send>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    share(&mut vec![(); threads], tasks, |(), task| work(task))
}

/// Drops `values` that are slow to drop, such as the last handles of files.
pub fn drop_all<T: Send>(threads: usize, values: Vec<T>) -> Result<()> {
    let drop_one = |value| {
        drop(value);
        Ok(())
    };
    map(threads, values, drop_one).map(drop)
}

/// [`share`] for tasks that wait for a disk or a network. Only so many workers compute at once as
/// there are `cores`. One that waits [lends](Core::lend_during) its core to another.
pub fn share_cores<W: Send, T: Send, R: Send>(
    cores: usize,
    workers: &mut [W],
    tasks: impl IntoIterator<Item = T, IntoIter: Send>,
    work: impl Fn(&mut W, T, &Core) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let tasks = tasks.into_iter();
    let most = workers.len();
    let threads = tasks.size_hint().1.unwrap_or(usize::MAX).clamp(1, most);
    let queue =
        Mutex::new(Queue { workers: workers.iter_mut(), tasks: Some(tasks), results: Vec::new() });
    let lock = || queue.lock().expect("no task runs under the lock");
    let (phase, cores) = (span::Phase::begin(cores), Cores::new(cores, threads));
    pool::on_threads(threads, most, &|wake_others| {
        let mut wake_others = Some(wake_others);
        let worker = lock().workers.next().expect("there is a worker for each thread");
        let core = cores.take();
        let mut timer = phase.timer();
        let mut finished = None;
        loop {
            core.give_way();
            let mut queue = lock();
            if let Some((number, result)) = finished {
                queue.results[number] = Some(result);
            }
            let Some((number, task)) = timer.serially(|| queue.next_task()) else { return Ok(()) };
            drop(queue);
            wake_others.take().inspect(|wake| wake());
            let result = work(worker, task, &core).inspect_err(|_| lock().tasks = None)?;
            finished = Some((number, result));
            timer.end_task(number);
        }
    })?;
    let results = std::mem::take(&mut lock().results);
    Ok(results.into_iter().map(|result| result.expect("no task has failed")).collect())
}

struct Queue<'a, W, I, R> {
    workers: std::slice::IterMut<'a, W>,
    /// `None` after the last task, or after an error.
    tasks: Option<I>,
    /// One for each task that has been handed out.
    results: Vec<Option<R>>,
}

impl<W, I: Iterator, R> Queue<'_, W, I, R> {
    fn next_task(&mut self) -> Option<(usize, I::Item)> {
        let Some(task) = self.tasks.as_mut()?.next() else {
            self.tasks = None;
            return None;
        };
        self.results.push(None);
        Some((self.results.len() - 1, task))
    }
}

/// Runs `background` on another thread while this one runs `foreground`.
pub fn beside<A: Send, B>(
    background: impl FnOnce() -> A + Send,
    foreground: impl FnOnce() -> B,
) -> Result<(A, B)> {
    let mut first = None;
    let second = pool::with_pool(1, |pool| {
        pool.in_place_scope(|scope| {
            scope.spawn(|_| first = Some(background()));
            foreground()
        })
    })?;
    Ok((first.expect("the scope waits for its job"), second))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::time::Duration;

    use super::*;

    #[test]
    fn later_phases_have_the_threads_of_the_first_also_when_they_are_nested() {
        let threads_of_phase = || {
            let all = Barrier::new(3);
            let task = |_| {
                all.wait();
                let inner = Barrier::new(2);
                map(2, 0..2, |_| Ok(inner.wait()))?;
                Ok(std::thread::current().id())
            };
            HashSet::<_>::from_iter(map(3, 0..3, task).unwrap())
        };
        let first = threads_of_phase();
        assert!(first.len() == 3 && (0..5).all(|_| threads_of_phase() == first));
    }

    #[test]
    fn all_workers_can_wait_at_once_but_only_those_with_a_core_compute() {
        let (computing, waiting) = (AtomicUsize::new(0), Barrier::new(5));
        let compute = || {
            let at_once = computing.fetch_add(1, SeqCst) + 1;
            std::thread::sleep(Duration::from_millis(2));
            computing.fetch_sub(1, SeqCst);
            at_once
        };
        let most = share_cores(2, &mut [(); 5], 0..10, |(), _, core| {
            let before = compute();
            core.lend_during(|| waiting.wait());
            Ok(before.max(compute()))
        });
        assert!(most.unwrap().into_iter().all(|at_once| at_once <= 2));
    }
}
