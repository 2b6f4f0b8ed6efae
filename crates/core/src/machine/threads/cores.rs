//! Lets more threads wait for a disk than may compute.

use std::sync::{Condvar, Mutex, MutexGuard};

pub struct Cores {
    /// False if every thread has a core of its own.
    are_scarce: bool,
    state: Mutex<State>,
    /// For threads that are between tasks, and for those within one.
    freed: [Condvar; 2],
}

struct State {
    free: usize,
    /// The threads that wait for a core within a task. They go first, since they hold memory.
    returning: usize,
}

/// The right to compute.
pub struct Core<'a>(Option<&'a Cores>);

impl Cores {
    pub fn new(cores: usize, threads: usize) -> Self {
        let state = Mutex::new(State { free: cores, returning: 0 });
        Self { are_scarce: cores < threads, state, freed: Default::default() }
    }

    pub fn take(&self) -> Core<'_> {
        let core = Core(self.are_scarce.then_some(self));
        core.0.inspect(|cores| cores.take_spare());
        core
    }

    fn take_spare(&self) {
        let waited = self.freed[0].wait_while(self.lock(), |state| state.free <= state.returning);
        waited.expect("nothing panics under the lock").free -= 1;
    }

    fn take_back(&self) {
        let mut state = self.lock();
        state.returning += 1;
        let waited = self.freed[1].wait_while(state, |state| state.free == 0);
        let mut state = waited.expect("nothing panics under the lock");
        (state.free, state.returning) = (state.free - 1, state.returning - 1);
    }

    fn release(&self) {
        let mut state = self.lock();
        state.free += 1;
        let is_awaited = state.free <= state.returning;
        drop(state);
        self.freed[usize::from(is_awaited)].notify_one();
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics under the lock")
    }
}

impl Core<'_> {
    /// For work outside [`share_cores`](super::share_cores), whose core nobody else wants.
    pub const OWN: Core<'static> = Core(None);

    /// Between two tasks, lets a worker go first that waits within one.
    pub(super) fn give_way(&self) {
        let is_awaited = |cores: &&Cores| {
            let state = cores.lock();
            state.free < state.returning
        };
        if let Some(cores) = self.0.filter(is_awaited) {
            cores.release();
            cores.take_spare();
        }
    }

    /// Lets another worker compute while this one does something that mostly `waits`.
    pub fn lend_during<R>(&self, waits: impl FnOnce() -> R) -> R {
        self.0.inspect(|cores| cores.release());
        let result = waits();
        self.0.inspect(|cores| cores.take_back());
        result
    }
}

impl Drop for Core<'_> {
    fn drop(&mut self) {
        self.0.inspect(|cores| cores.release());
    }
}
